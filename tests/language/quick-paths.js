// Each short way beside the general one: around the edges of what it takes.
let digest = 0;
const note = (value) => { for (const unit of String(value)) digest = (Math.imul(digest, 31) + unit.charCodeAt(0)) | 0; };
const report = (name) => console.log(name, digest);

const magnitudes = [0n, 1n, 7n, 63n, 64n, 65n, 130n, 2n ** 63n - 1n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 64n, 2n ** 128n - 1n, 3n ** 200n];
const integers = magnitudes.flatMap((magnitude) => [magnitude, -magnitude]);
for (const left of integers) {
  for (const right of integers) {
    note([left + right, left - right, left * right, left & right, left | right, left ^ right, left < right, left - right === 0n, Number(left)]);
    if (right !== 0n) note([left / right, left % right]);
    if (right < 200n && right > -200n) note([left << right, left >> right]);
  }
}
report("bigints");

for (const scale of [1, 10, 1e4, 1e5, 7]) for (const number of [1, -1, 3, 1005, 99999, 123456789012345, 1e15 - 1, 1e15 + 1]) note(number / scale);
for (const text of ["1", "-0", "0.5", ".5", "5.", "-.5", ".", "-", "1.2.3", "007", "1e3", " 1", "1234567.1234567", "999999999999999", "0.1234567890123456", ""]) {
  note([Number(text), 1 / parseFloat(text), 1 / parseInt(text), parseInt(text, 16)]);
}
report("numbers");

for (const text of ["", "a", 'a"', "\\bcd", "abcdef\n", "abcdefgh\x1f", 'abcdefgh"abcdefg', "é\x7f", "abcdefghijklmnopq", "ж"]) note(JSON.stringify({ [text]: text }, null, "ж"));
for (const part of ["", "ж", "x".repeat(300)]) note(`${part}${""}-${1.5}${part + part}${null}`);
note([[1.25, null, "ж", 2n, true, , -0].join("é"), "aBé".toUpperCase(), "a".toUpperCase(), "AB".toLowerCase(), "aжb".indexOf("жb"), "a,b,".lastIndexOf(",", 2)]);
report("text");

const log = [];
const target = { set a(value) { log.push(value); }, __proto__: { set b(value) { log.push(-value); } } };
for (let turn = 0; turn < 3; turn++) Object.assign(target, { a: 1, b: 2, c: 3 });
try { Object.assign(Object.freeze({ c: 1 }), { c: 2 }); } catch (error) { log.push(error.name); }
const record = { x: 1, y: 2 };
Object.keys(record).pop();
console.log(log, Object.keys(record), Object.keys(target), Object.hasOwn({ 1: 0 }, "1"), record.hasOwnProperty("toString"));

const map = new Map([[0, 0]]);
for (const [key, value] of map) if (key < 2000) map.set(key + 1, value + key).delete(key - 3);
console.log([...map]);

class NotFound extends Error {}
const error = new NotFound("gone");
error.stack = "Error: gone";
console.log(error, ["\ud800"], new (class Tagged { get [Symbol.toStringTag]() { return "Z"; } })());
console.log("%s", { toString: () => "own" });

const documents = ['{"ab":1,"abc":2}', '{"abc":1,"ab":2}', '{"abc\\"":1,"a":2}', '{"abc":1,"abc":2}', '{"":1,"0":2}', '{"ab":1,"abc":2}'];
console.log(JSON.stringify(documents.map((text) => JSON.parse(text))));
const haystack = "x".repeat(31) + "ab" + "xa".repeat(9) + "c";
console.log(["a", "b", "c", "ac", "ab", "xx", "cx", "d"].map((needle) => [0, 30, 45].map((start) => haystack.indexOf(needle, start))).join(" "));

// Each evaluation of a literal is an object of its own, even one that is made only when code deoptimizes.
function literal(step) {
  const regexp = /a/g;
  regexp.lastIndex += step;
  return step === 1 ? regexp.lastIndex : [regexp.exec("aba")?.index, regexp.lastIndex];
}
for (let turn = 0; turn < 2000; turn++) literal(1);
console.log(literal(0.5), literal(2), literal(1));
