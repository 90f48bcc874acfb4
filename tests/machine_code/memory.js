for (const kind of ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64"]) {
  globalThis.view = new globalThis[kind + "Array"](4);
  for (const pool of [INT32, DOUBLES]) {
    compare("view[1] = a; view[b & 3] = 200; return view[1] + view[b & 3] * 0", pool);
    compare(`const own = new ${kind}Array(2); own[b & 1] = a; return own[0] + own[1]`, pool.slice(0, 9));
  }
}

// A NaN whose bits are those of an object must not become one.
var doubles = new Float64Array(1), words = new Int32Array(doubles.buffer), box = { held: 0.5 }, list = [0.5];
compare("words[0] = a; words[1] = -120; box.held = list[0] = doubles[0] + b; return typeof box.held + typeof list[0] + doubles[0]", SMALL);

class Point { x = 1; get double() { return 2 * this.x; } method() {} }
const shapes = [new Point(), { x: 2 }, { y: 1, x: 3 }, { z: 1, x: 4.5 }, { w: 1, x: "s" }, { __proto__: { x: 6 } }, {}, [1, , 3], [1.5], "text", 5, null];
for (const body of ["a.x", "a.length", "a.double", "typeof a.method", "a[0]", "a[1]", "a[b === a ? 'x' : 'y']", "(a.x = b, a.x)", "(a[0] = 2, a[0])"]) {
  compare("return " + body, shapes);
}
compare("const o = {}; for (let i = 0; i < a; i++) o['k' + i % 9] = i; const l = []; for (let i = 0; i < b; i++) l[i] = o; return l[b - 1].k0", SMALL);

// A constant that is added to an index goes into the address, whatever the sign of the rest.
var counts = new Int32Array([1, 2, 3, 4, 5, 6, 7, 8]), names = ["a", "b", "c", "d", "e", "f", "g", "h"];
compare("let all = ''; for (let i = a; i < b; i++) all += counts[i + 3] + names[i + 3]; return all", [-3, -1, 2, 5]);
compare("let all = ''; for (let i = a; i < b; i++) all += counts[i - 3] + names[i - 3]; return all", [3, 4, 11]);
