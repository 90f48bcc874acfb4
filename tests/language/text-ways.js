// The short ways of strings, numbers and patterns, at their edges.
const line = (...values) => console.log(values.join(" "));

line(...[0, 7, -1, 10, 99, -100, 1005, 9999, 10000, -9999999, -1e7, 12345678, 99999999, 1e8].map(String));
line(...[0.5, 1.5, 2.5, -2.5, 1.005, -0.001, 0.000001, 999.995, 8.345, 2 ** 52 - 0.5, 2 ** 53, 1e-30].map((x) => x.toFixed(2)));
line(...[0.5, 1.5, -0.4, 9.5, 123456.789].flatMap((x) => [0, 1, 13, 19, 20].map((places) => x.toFixed(places))));
for (const count of [1, 3, 17]) {
  const values = [0, 0.25, 2.5, 9.995, 999.5, 1000, -0.00001, 0.000001, 9.9999e-7, 1 - 2 ** -53, 123456, 1e15 - 0.125];
  line(...values.map((x) => x.toPrecision(count)));
}
line(...[2, 8, 16, 32, 36].map((radix) => (-(2 ** 53 - 1)).toString(radix)));
line(Object.keys({ 0: 1, 9: 1, 10: 1, 4294967294: 1 }), Object.keys([1, 2]).map((key) => [5, 6][key]));

const rope = "a rope of some length, " + "that is not yet flat".repeat(2);
const wide = "ρ".repeat(14) + (rope + "ω");
for (const separator of ["", "-", "—", rope]) {
  for (const parts of [[], ["a"], ["", ""], [rope + "!", "b", wide], ["a", , "c"], ["a", 1], [wide.slice(14, 40), "é"]]) {
    const joined = parts.join(separator);
    const added = Array.from(parts).reduce((all, part, index) => all + (index ? separator : "") + (part ?? ""), "");
    if (joined !== added || !new Set([joined]).has(added)) line("differs", joined);
  }
}
line(`${rope + 1}|${wide}|${""}|${1}`);
line(JSON.stringify([["", ","], ["", ""], [",a,,", ","], ["ab", ""], ["aρb", "ρ"], ["a,b", ",", 1], ["ab"], ["a", "a", 0]].map(([text, ...rest]) => text.split(...rest))));
line(wide.indexOf("ω"), wide.indexOf("f"), wide.indexOf("z"), wide.replaceAll("ρ", "").length, "ab".replaceAll("", "-"), "x".padStart(4, "é"));

const words = ["resume", "résumé", "Resume", "resumes", "rés", "Zoë", "zoe", "a b", "a_b", "ab", "a1", "A", "a", "", "ñu", "nz", "Ç", "d"];
line(words.sort((left, right) => left.localeCompare(right)));
line(..."NFC NFD NFKC NFKD".split(" ").map((form) => "é½a".normalize(form).length));

const pointAt = (text, index) => text.codePointAt(index);
for (let turn = 0; turn < 600; turn++) pointAt(turn < 200 ? "plain" : "😀", 0);
line(...[0, 1, 2, 3, 4, 5, 6].map((index) => String(pointAt("\u{10FFFF}\ud800a\udc00\ud83d", index))));

line(/[\ca-\cz]/.test("\n"), /[\ca-\cz]/u.test("a"));
for (const text of ["() => /(/", "() => /[b-a]/", "() => /a/uv", "() => /\\k<a>(?<b>)/"]) {
  try {
    line(eval(text));
  } catch (error) {
    line(error.name);
  }
}

// Each text is long enough to have its pattern compiled, and puts what is sought at each place in a vector.
const cards = "🂡🂮🂭🂱🂾🃁🃑😀\ud83c\udca1\ud83cя\udca1ёж";
const pieces = ["agggtaaa", "TTTACCCT", "aggg", "tttaccc", "if", "else", "iffy", " ", "for", "fo", "é", "g", "1", "elsa"];
const patterns = [
  /agggtaaa|tttaccct/gi, /[cgt]gggtaaa|tttaccc[acg1]/gi, /\b(if|else|for)\b/g, /(?:i|el|fo)(f|s|r)?[a-z]/g,
  /(if|iffy|else|elsa|for|fo|ag|tt|TT|g1)( |$)/g, /(?<=f)(?:fy|or)/g, /if|é1/g, /(if)?els[ae]|iff/g, /if|fo|/g,
  /[🂡🂱🃁🃑]{2,4}|[🂮🂾]🂭|[🂡😀]{2}/gu, /(?:🂡|🂡🂮)[🂭-🂱]/gu, /[🂡🂭🃑]{3}|\ud83c[яёж]/gu, /[абёя]+ж|[ёж]\udca1/g, /(?<=[🂡🂱])🂮+/gu,
];
let seed = 1;
const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
for (const list of [pieces, [...pieces, ...cards, ...cards]]) {
  const text = Array.from({ length: 1200 }, () => pick(list)).join("");
  line(...patterns.map((pattern) => [...text.matchAll(pattern)].reduce((sum, found) => sum + found.index + found[0].length, 0)));
}
line("a1b22".replace(/(?<digits>\d+)|(x)/g, (...values) => JSON.stringify(values)));
line("abcdefghijkl".replace(/(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)/, (...values) => values.join()));

line("Café Straße µÿ Привет Ёж ǅ 日本 İ".toUpperCase(), "CAFÉ ×Þ ПРИВЕТ ЁЖ İ".toLowerCase(), "ΟΔΟΣ ΣΑ 𐐀".toLowerCase());
line(["мир", "Мир", "миру", "май", "мак", "maк", "mir", "e\u0301", "e", "ea"].sort((left, right) => left.localeCompare(right)));
for (const filler of ["ab", "аб"]) {
  const places = [0, 1, 7, 8, 127, 128, 129, 400];
  const textAt = (place) => filler.repeat(place) + "axb" + filler + "ayb";
  line(...places.map((place) => ["ayb", "y", "aяb", "ayb!", "š"].map((needle) => textAt(place).indexOf(needle, 1))));
  line(...places.map((place) => ["axb", "", filler].map((needle) => textAt(place).lastIndexOf(needle, 300))));
}

const testAt = (pattern, text, index) => ((pattern.lastIndex = index), `${pattern.test(text)}${pattern.lastIndex}`);
line(testAt(/b|$/y, "ab", 0), testAt(/b*/y, "ab", 0), testAt(/x|$/g, "ab", 1), testAt(/(?<=b)/g, "ab", 1), testAt(/^b/gm, "a\nb", 0));
line(testAt(/^a|b/g, "xb", 0), testAt(/😀/uy, "😀", 0), testAt(/\B/y, "ab", 1), testAt(/(?!a)/g, "a", 0), testAt(/É/iy, "é", 0));
