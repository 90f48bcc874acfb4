// Direct calls, with values of both classes that must outlast them.
for (const call of ["Math.sin(a)", "a ** b", "b ** a", "a ** 3", "Math.atan2(b, a)", "Math.hypot(a, b)", "Math.hypot(b, 2, a)"]) {
  compare(`const x = a * 2, y = b - 1, i = a | 0, j = b >> 1; return ${call} + " " + (x + y) + " " + (i ^ j)`, DOUBLES);
}
compare("const n = a.length * 0.5; return (b + a) + (a + b) + n + a", STRINGS);
for (const operator of ["<", "<=", "==="]) compare(`return a ${operator} b`, [...STRINGS, "\0", "\xff", "\u0100", "length"]);

var bytes = new Uint8Array(24), view = new DataView(bytes.buffer, 3, 16);
for (const kind of ["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64"]) {
  for (const order of ["", ", true"]) {
    const body = `bytes.fill(129); view.set${kind}(b, a${order}); return view.get${kind}(b${order}) + " " + view.get${kind}(1${order}) + bytes`;
    compare(body, [0, 1, 7], [0, 1, 8, 9, 12, 13, 14, 15, 16, -1, 300, -70000]);
    compare(`view.set${kind}(1, a${order}); return view.get${kind}(1${order})`, DOUBLES);
  }
}
compare(
  `const buffer = new ArrayBuffer(8, { maxByteLength: 8 }), own = new DataView(buffer, 2, 4);
  own.setInt8(3, a); buffer.resize(b); return own.byteLength + own.getInt8(3)`,
  [6, 7, 8],
  [0, 5, 6],
);

const wide = Object.fromEntries(Array.from({ length: 12 }, (_, index) => ["p" + index, index / 2]));
const indexed = { x: 1, y: 2 };
indexed[0] = 3;
const sources = [{ x: 1, y: 2 }, { x: 1.5, y: "s" }, wide, indexed, { get x() { return 4 } }, Object.freeze({ x: 5 }), [6], "ab", null];
for (const training of [sources.slice(0, 1), sources.slice(0, 3), sources]) {
  compare("const copy = { ...a, x: b === a, z: 1 }; copy.y = 7; return JSON.stringify([a, copy, { ...b }])", training, sources);
}

for (const training of [sources.slice(0, 2), sources]) {
  compare("return ['x', 'y', 'p' + 11, 'toString', 'length', '0'].map((key) => key in a).join()", training, sources);
  compare("const copy = { ...a, z: 1 }; let keys = ''; for (const key in copy) { keys += key; if (a === b) delete copy.y } return keys", training, sources);
}
for (const operator of ["<", "<=", ">", ">="]) compare(`return a ${operator} b`, [...STRINGS, 1, 2.5, "2", null]);
compare("const x = b * 0.5; return 'k' + a + x + a ** 2", [...INT32, 1.5]);
