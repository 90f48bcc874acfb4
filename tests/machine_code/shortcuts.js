// Short ways for frequent operations, beside the cases that must not take them.
function expect(found, expected, what) {
  if (!Object.is(found, expected)) print(`${what}: ${show(found)}, not ${show(expected)}`);
}

// Each text is there as a constant, a copy, a slice, a wide string and with its last character changed.
const copy = (text) => [...text].join("");
for (const text of ["", "a", "\xe9", "ab", "ab\xff", "abcd", "abcde", "abcdefgh", "abcdefghi"]) {
  const texts = [text, copy(text), (text + LONG_TEXT).slice(0, text.length), ("\u20ac" + text).slice(1)];
  texts.push(copy(text.slice(0, -1) + "z"), copy("z" + text.slice(1)), copy(text + "z"));
  compare(`return a === ${JSON.stringify(text)}`, texts);
  compare(`return ${JSON.stringify(text)} !== a ? 1 : 2`, [...texts, 1, null], [...texts, ...ANYTHING]);
}

const FRACTIONS = [...DOUBLES, 6.283, -6.283, 0.1, 0.3, 360, -4, 1e15 + 0.5, 2 ** 53 + 2, -(2 ** 64), 1e-310];
for (const divisor of ["b", "1", "2", "2147483648", "2 ** 52", "360", "0.1"]) compare(`return a % ${divisor}`, FRACTIONS);

const BIGINTS = [0n, 1n, -1n, 7n, -7n, 64n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 64n, 2n ** 127n - 1n, -(2n ** 127n), 2n ** 130n];
for (const operator of ["+", "-", "*", "/", "%", "&", "|", "^"]) compare(`return a ${operator} b`, BIGINTS, [...BIGINTS, 1]);
expect((2n ** 64n - 1n) * (2n ** 64n - 1n), 2n ** 128n - 2n ** 65n + 1n, "a product of 128 bits");

const FROZEN = [[], [1, 2], [1.5, 2.5], ["a", {}], [1, , 3]].map(Object.freeze);
const ARRAYS = [...FROZEN, Object.seal([1, 2]), [1, 2]];
for (const body of [
  "return a[b.length]",
  "return a[b.length - 1]",
  "return b.length - 1 in a",
  "let text = ''; for (const item of a) text += item; return text",
  "const [x, y] = a; return [x, y, ...b].join()",
  "'use strict'; if (Object.isFrozen(a)) a[0] = 5; return a[0]",
  "if (Object.isFrozen(a)) { a[0] = 5; a[2] = 1; a.length = 0; } return a.join()",
  "return Object.isFrozen(a) && a.push(1)",
  "return a.concat(b).slice(1).includes(2)",
]) {
  compare(body, [FROZEN[1]], ARRAYS);
  compare(body, ARRAYS);
}
compare("return FROZEN[1][0] + FROZEN[2][1] + FROZEN[1][2]", SMALL);
expect(FROZEN.join(";"), ";1,2;1.5,2.5;a,[object Object];1,,3", "frozen arrays");
for (const change of [Object.seal, Object.freeze, Object.create, (array) => Object.defineProperty(array, 0, { value: 1 })]) {
  const array = Object.freeze([1, 2]);
  change(array);
  const descriptor = JSON.stringify(Object.getOwnPropertyDescriptor(array, 1));
  expect(descriptor, '{"value":2,"writable":false,"enumerable":true,"configurable":false}', "a frozen element");
  expect(Reflect.ownKeys(array).join() + Object.isFrozen(array) + Reflect.deleteProperty(array, 0), "0,1,lengthtruefalse", "its array");
}

const numbers = Array.from({ length: 40 }, (_, index) => index % 20);
for (const items of [numbers, numbers.map((number) => number + 0.5), numbers.map(String), numbers.map((number) => number || null)]) {
  for (let index = 0; index < 20; index++) {
    const found = [items.indexOf(items[index]), items.indexOf(items[index], 20), items.lastIndexOf(items[index], -21)];
    expect(found.join(), [index, index + 20, index].join(), "a search");
  }
  expect(items.includes(false), false, "a value with the payload of another");
}
expect([1].concat([2.5], 3, [, 4], [5]).join(), "1,2.5,3,,4,5", "concat");

const logged = [];
const withSetter = { set b(value) { logged.push(value); } };
for (let turn = 0; turn < 3; turn++) {
  expect(Object.keys(Object.assign(Object.create(withSetter), { a: 1, b: turn })).join(), "a", "an inherited setter");
  expect(attempt(Object.assign, Object.freeze({ a: 1 }), { a: 2 }), "throws TypeError", "a frozen target");
  expect(Object.keys({ x: 1, y: 2 }).push("z"), 3, "keys that are the caller's own");
}
expect(logged.join(), "0,1,2", "what the setter got");

const weak = [new WeakMap([[show, 1]]), new WeakSet([show])];
compare("return weak[0].get(a) + weak[0].has(b) + weak[1].has(a)", [show, attempt], ANYTHING);

compare("return a.codePointAt(b.length)", ["", "ab"], ["", "a", "ab", "\u{1F600}", "a\u{1F600}", "\ud800a", "\udc00\ud800"]);
compare("const box = { hash: (a * b) >>> 0 }; globalThis.kept = box; return [0, 1, 2][box.hash] ?? box.hash", INT32);

// The collection changes when the iteration has come to its `a`th entry.
for (const change of [
  "",
  "items.delete(b)",
  "items.delete(b); items.add(b)",
  "items.clear(); items.add(b)",
  "for (let item = 10; item < 10 + 4 * b; item++) items.add(item)",
]) {
  const walk = `
    const items = new Set([0, 1, 2, 3, 4]), rest = items.values();
    let text = "", count = 0;
    for (const item of items) { text += item; if (count++ === a) { ${change} } }
    items.delete(0);
    items.forEach((item) => (text += rest.next().value + item));
    text += rest.next().done;
    items.add(-1);
    return text + rest.next().done`;
  compare(walk, [9], [0, 1, 3, 4, 9]);
  compare(walk, [0, 1, 3, 4, 9]);
}
compare(
  `const map = new Map([[a, 1]]), [before] = map.values();
   map.set(a, b);
   for (const [key, value] of map) return before + key + value + map.values().next().value`,
  SMALL,
);
compare("return Map.prototype.keys.call(b ? new Map([[a, 1]]) : new Set([a])).next().value", SMALL, [0, 1]);

compare("return typeof a + Boolean(b) + Boolean() + Number(+a) + Number(b)", ANYTHING);
compare("return a < b ? -1 : a > b ? 1 : 0", [1, 2.5, "a", "b"], [...DOUBLES, "1", "a", true, null]);
compare("const array = new Array(a); array[0] = b; return array.length + Object.keys(array).join() + array[1]", [1, 2, 20, 4096, 4097], [0, 1, 20, 0.5, -1, "a"]);

class Stamped extends function (object) { return object; } { #mark = 1; }
expect(attempt(() => new Stamped(new Stamped({}))), "throws TypeError", "a private field that is added twice");

for (const list of ["[a, b]", "[]", "[a, , b]", "[a, b, 0.5]", "Array(70).fill(a)", "[a, 1, 2, 3, 4, b]", "{ length: 2, 0: a, get 1() { return b } }", "a", "null"]) {
  compare(
    `const lists = [${list}], callees = [function () { "use strict"; return [this, arguments.length, ...arguments].join() }, Math.max, class {}, {}];
     return Function.prototype.apply.call(callees[b & 3], 7, lists[0]) + callees[0](...Array.from(lists[0] ?? []))`,
    [0, 4],
    [0, 1, 2, 3, 4, "text", undefined],
  );
}

for (const between of ["", "map.delete(a)", "map.set(b, 5)", "map.clear()", "for (let i = 0; i < 40; i++) map.set(i + 0.5, i)", "other.delete(a)"]) {
  compare(
    `const map = new Map([[1, "one"], ["ab", "two"]]), other = [map][0], had = map.has(a), before = map.get(a);
     ${between};
     const after = map.get(a);
     map.set(a, b);
     return [had, before, after, map.get(a), map.size, ...map.keys()].map(show).join()`,
    [1, 2, -0, 0.5 + 0.5, NaN, "ab", ["a", "b"].join("")],
  );
}

for (const [start, turn, end] of [
  ["{ x: a }", "p = { x: p.x + b }", "p.x"],
  ["first", "p.x++; p = { x: p.x + b }", "[first.x, p.x, p === first]"],
  ["{ x: a }", "if (i & 1) p = { x: p.x + b }; p.x++", "p.x"],
  ["{ x: a }", "first = p; if (i & 1) p = { x: p.x + b }; first.x++", "[first.x, p.x]"],
  ["{ x: a }", "first = p = { x: p.x + b }", "p === first"],
  ["{ x: a }", "kept.push(p); if (i & 1) p = { x: p.x + b }", "new Set(kept).size"],
  ["{ x: a }", "p = { x: p.x + b }; if (b > 2) p.y = 1", "Object.entries(p)"],
  ["{ x: a }", "for (let j = 0; j < i; j++) p = { x: p.x * b }", "p.x"],
  ["{ x: a }", "let q = p; for (let j = 0; j < (i & 1); j++) q = { x: q.x + 1 }; q.x += b", "p.x"],
  ["[a, b]", "p = [p[1], p[0] + p[1]]", "p"],
  ["{ x: { y: a } }", "p = { x: i & 1 ? p.x : { y: p.x.y + b } }; p.x.y++", "p.x.y"],
]) {
  const body = `let first = { x: a }, p = ${start}; const kept = []; for (let i = 0; i < (a & 63); i++) { ${turn} } return String(${end})`;
  compare(body, [1, 2, 7], [0, 1, 2, 7, 40, 0.5, 2147483647, "a"]);
}

for (const array of ["[1, 2, 1]", "[0.5, NaN, -0]", "[1, , null, 'a' + LONG_TEXT, 1n, show]", "Array(3).fill(b)"]) {
  compare(`const all = ${array}, found = all.indexOf(a); all.push(b); return [found, all.indexOf(a), all.includes(a)].join()`, [1, 2], ANYTHING);
}

// The rows of a table are read once, unless a row may be the table.
for (const change of ["row[0] = b", "rows[0][0] = b", "row[i] = [b]", "row.pop()", "rows.fill(row)"]) {
  compare(
    `const rows = [Array(3).fill(a), [a, a]], row = a === 7 ? rows : rows[0];
     let text = "";
     for (let i = 0; i < 3; i++) { text += typeof rows[0] + row[0]; ${change}; text += typeof rows[0][0] + row[0] }
     return text`,
    [1, 2, "a"],
    [1, 7, 0.5, "a", null],
  );
}
compare("const row = Array(2).fill(a, b & 1); row[b] = a; return [0 in row, 2 in row, row[0], row[2]].join()", [0], [0, 1, 2, 3, 0.5]);

compare("return [a === b, b !== a].join() + ([1][a] === b)", [0, 1], ANYTHING);
compare("const is = a > 0 && b > 0 || a < b; return (is && a < 7 ? 1 : 2) + show(is)", SMALL, INT32);
compare("const cells = [[1], null][a & 1]; let seen = 0; try { cells[b > 2 ? { toString: () => seen++ } : 0] += 1 } catch { seen += 9 } return seen", SMALL);

// An index may be negative before something is added to it.
for (const array of ["new Int32Array([5, 6, 7, 8, 9])", "[5, 6, 7, 8, 9]"]) {
  compare(`const all = ${array}, i = a | 0, j = i + 1 | 0; return (b > 2 ? all[i] : 0) + all[j + 1 | 0] + all[j - 1 | 0]`, [0, 1, 3], [-3, -2, -1, 0, 1, 3, 2147483647]);
}
