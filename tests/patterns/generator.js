// Prints what `rounds` random patterns make of random texts, and then a digest of it all. `seed` starts the sequence.
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const pick = (choices) => choices[below(choices.length)];
const several = (most, make) => Array.from({ length: below(most + 1) }, make);
const atoms = String.raw`a b c a b A . . \w \W \s \S \d [ab] [^a] [^] [a-z] [^\n1] \n \xe9 é ж [а-я\s] 😀 [^😀] ab abc \1 \2`.split(" ");
const counts = ["", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}"];
const letters = [..."aaabbcA1 \néÉ", "ж", "Ж", "\u2003", "\u2028", "😀", "\ud83d", "\ude00"];
function term(depth) {
  const kind = below(depth > 0 ? 13 : 7);
  if (kind < 6) return pick(atoms) + (below(30) ? pick(counts) : pick(["{9,}", "{9,20}", "{0,17}?"]));
  if (kind < 7) return pick(["^", "$", "\\b", "\\B"]);
  if (kind < 11) return pick(["(", "(", "(?:"]) + choice(depth - 1) + ")" + (below(depth) ? "" : pick(counts));
  return pick(["(?=", "(?!", "(?<=", "(?<!"]) + choice(depth - 1) + ")";
}
const choice = (depth) => [0, ...several(1), ...(below(4) ? [] : [0])].map(() => several(3, () => term(depth)).join("")).join("|");
let digest = 0;
for (let round = 0; round < rounds; round++) {
  const source = term(2) + term(below(3)) + "()()".repeat(below(2));
  const flags = pick(["", "g", "y", "i", "m", "s", "gi", "u", "gu", "iu", "msu"]);
  // A back reference needs its group. V8 also tries assertions between the halves of a pair.
  if (flags.includes("u") && /\\[12B]|\(\?<?!/.test(source) && !(source.endsWith("()()") && !/\\B|!/.test(source))) continue;
  const regexp = new RegExp(source, "d" + flags), results = [];
  const mayBeSlow = /\)[*+{]/.test(source);
  for (let turn = 0; turn < 80; turn++) {
    const letter = () => letters[below(turn & 1 ? letters.length : 12)].repeat(mayBeSlow || below(9) ? 1 : 19);
    const text = several(mayBeSlow ? 5 : 8, letter).join("");
    regexp.lastIndex = flags.includes("u") ? 0 : below(3);
    results.push(regexp.exec(text)?.indices ?? 0, regexp.lastIndex);
    if (turn > 74) results.push(text.replace(regexp, "<$1$&>"), text.split(regexp, 9), text.replace(regexp, (...all) => all.length));
  }
  const line = JSON.stringify([String(regexp), results]);
  for (let index = 0; index < line.length; index++) digest = (Math.imul(digest, 31) + line.charCodeAt(index)) | 0;
  console.log(line);
}
console.log(digest);
