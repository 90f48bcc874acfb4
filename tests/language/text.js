// Strings in both encodings, regular expressions, JSON and dates.
function show(...attempts) {
  for (const attempt of attempts) {
    try {
      console.log(attempt());
    } catch (error) {
      console.log(`${error.name}: ${error.message}`);
    }
  }
}

const long = "abc".repeat(60);
show(
  () => [long.indexOf("cab", 100), `€${long}`.indexOf("ca"), "\u0100\u0001".indexOf("\u0101"), "a\u6100\u6200".indexOf("\u0061\u0062"), long.lastIndexOf("ab", 99), "ab".indexOf("", 9)].join(),
  () => [`€${long}`.slice(1) === long, new Map([[long, 1]]).get(`€${long}`.slice(1)), { [long]: 2 }[`€${long}`.slice(1)]].join(),
  () => JSON.stringify(["a,b,".split(","), "".split(""), "".split(","), "abc".split("", 2), "a1b22".split(/(\d)/), "ab".split(/(?:)/)]),
  () => ["abc".replace("b", "[$`|$&|$'|$$|$1]"), "aaa".replaceAll("", "-"), "a-b".replace(/(?<x>a)-(b)/, "$2$<x>$10$<y>")].join(),
  () => ["x".padStart(6, "€a"), "x".padEnd(3), " \u00a0x\n".trim(), "ßΣ ΑΣ".toUpperCase(), "ΑΣ".toLowerCase(), "e\u0301".normalize().length].join("|"),
  () => ["b", "A", "a", "é", "B", "10", "_", "e", "ab", "Ab"].sort((a, b) => a.localeCompare(b)).join(),
  () => [encodeURIComponent("a b/€😀"), decodeURI("%2F%E2%82%AC"), escape("é€"), unescape("%u20AC%E9%")].join(),
  () => { const sticky = /b+/y; sticky.lastIndex = 1; return [sticky.test("abbc"), sticky.lastIndex, sticky.test("abbcb"), sticky.lastIndex].join(); },
  () => JSON.stringify([[..."é1é22".matchAll(/é(\d+)/g)].map((match) => match.index), /(?<n>b)/d.exec("ab").indices.groups.n, RegExp.$1]),
  () => String(new RegExp("a/b[/]\n", "gi")),
  () => "x".repeat(2 ** 30),
  () => "x".repeat(-1),
  () => decodeURIComponent("%C0%80"),
  () => "a".replaceAll(/a/, ""),
  () => new RegExp("a", "gg"),
);

show(
  () => JSON.stringify({ a: [NaN, undefined, () => {}], b: undefined, 1: new Number(-0), c: '"\\\n\u0001 a long tail \ud800😀' }),
  () => JSON.stringify({ a: [1, {}, []], b: { c: null } }, null, 1),
  () => JSON.stringify({ a: 1, b: { a: 2, c: 3 } }, ["b", "a"]) + JSON.stringify([1, [2]], (_, value) => (value === 2 ? "two" : value)),
  () => JSON.stringify([{ toJSON: (key) => `at ${key}` }, Object.create({ toJSON: () => 1 }), new Date(0)]),
  () => { try { return JSON.stringify([{ get a() { Array.prototype.toJSON = () => "late"; } }, []]); } finally { delete Array.prototype.toJSON; } },
  () => JSON.stringify(JSON.parse('[{"ab":1,"ac":2},{"ab":"x","ac":0.5},{"ac":1,"ab":2},{"ab":1,"ab":2},{"ab":1,"7":2},{"__proto__":1}]')),
  () => JSON.parse(' [-0, 1e2, 123456789, 12345678901, "\\u20ac\\n and then plain text"] ', (_, value) => (Object.is(value, -0) ? "-0" : value)).join(),
  () => JSON.parse("[".repeat(20000) + "]".repeat(20000)).length,
  ...["", "{a:1}", "[1,]", '{"a":1,}', '{"a" 1}', "[1 2]", "01", '"\n"', "1 2", undefined].map((text) => () => JSON.parse(text)),
  () => JSON.stringify(1n),
);

show(
  () => [new Date(0), new Date(8.64e15), new Date(Date.UTC(-1, 13, 30, 25)), new Date(Date.UTC(2000, 1, 29))].map((date) => date.toISOString()).join(),
  () => ["2020-02", "2020-02-30T24:00+01:30", "2020-13-01", "Tue, 01 Jan 2019 10:00:00 GMT", "March 7, 99 3:04 pm EST", "nonsense"].map(Date.parse).join(),
  () => { const date = new Date(NaN); return [date.setUTCHours(1), date.setUTCFullYear(1999, 11), date.getUTCDay(), date.toUTCString()].join(); },
  () => new Date(8.64e15 + 1).toISOString(),
);
console.log(encodeURIComponent("a-Z_9 /é€😀"), encodeURI("a?b=[1]#~"), decodeURIComponent("%41%2f%c3%a9"), decodeURI("%41%2f"));
console.log("😀é\udc00\ud83d".toUpperCase() === "😀É\udc00\ud83d", "😀\u{10400}".toLowerCase() === "😀\u{10428}");
for (const text of ["\ud83d", "\ude00a"]) try { encodeURI(text); } catch (error) { console.log(error.name); }
