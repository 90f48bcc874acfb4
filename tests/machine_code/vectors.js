// Loops that get a vector form, on odd lengths, awkward values, and arrays that overlap by `b` elements.
const POOLS = [[1, 2, 3, 5, 8, 13, 21], [1.5, -2.25, 300.5, 0, -0, 254.5, 7, -1e9], [...DOUBLES, ...INT32]];

function filled(array, pool, start) {
  for (let i = 0; i < array.length; i++) array[i] = pool[(i * 5 + start) % pool.length];
  return array;
}

// With `b` below 0 the arrays are apart. Otherwise `x` and `y` share a buffer, and `b` says how far apart they start.
function arrays(kind, a, b) {
  const pool = POOLS[a % 3];
  if (kind === "Array") {
    const x = filled(Array.from({ length: 48 }), pool, 0);
    return [x, b > 8 ? x : filled([...x], pool, 1), filled([...x], pool, 2)];
  }
  const make = (length, start) => filled(new globalThis[kind](length), pool, start);
  const both = make(70, 0);
  return [both.subarray(10, 58), b < 0 ? make(48, 1) : both.subarray(b, b + 48), make(48, 2)];
}
const text = (array) => Array.from(array, show).join();
for (const f of [filled, arrays, text]) %NeverOptimizeFunction(f);

function compareLoop(kind, loop) {
  const body = `const [x, y, z] = arrays("${kind}", a, b), n = 8 + a; let s = 0; ${loop} return s + text(x) + text(y) + text(z)`;
  const [compiled, twin] = twins(body);
  for (const a of [1, 3, 4]) compiled(a, -1);
  %OptimizeFunctionOnNextCall(compiled);
  for (const [a, b] of [[3, -1], [13, -1], [24, 1], [9, 7], [10, 9], [15, 10], [16, 11], [12, 13], [29, -1], [17, 9], [42, -1]]) {
    if (attempt(compiled, a, b) !== attempt(twin, a, b)) print(`${loop} on ${kind}, ${a}, ${b}`);
  }
}
%NeverOptimizeFunction(compareLoop);

const EACH = "for (let i = 0; i < n; i++)";
for (const kind of ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64"]) {
  compareLoop(kind + "Array", `${EACH} x[i] = y[i] + z[i];`);
  compareLoop(kind + "Array", `${EACH} x[i] = y[i] * 1.5 - i;`);
}
for (const kind of ["Array", "Int32Array", "Float32Array", "Float64Array"]) {
  for (const loop of [
    "for (let i = n; i > 1; i--) x[i] = y[i - 1] - x[i];",
    `${EACH} { x[i] += y[i] * 0.5; y[i] -= x[i]; z[i] = x[i] + y[i + 1]; }`,
    `${EACH} if (y[i] < x[i]) x[i] = y[i] + 0.5; else if (z[i] > 2) y[i] = -z[i];`,
    `${EACH} x[i] = Math.max(Math.abs(x[i]), Math.min(y[i], z[i]));`,
    `${EACH} { if (y[i] === 7) break; x[i] = y[i] / z[i]; }`,
    `${EACH} x[i] = x[i] * 0.25 + y[5];`,
    `${EACH} s += Math.sqrt(x[i] * x[i] + 1) / (y[i] + i);`,
    "for (let i = 0; i < n >> 2; i++) { x[3 * i] /= Math.sqrt(y[3 * i + 1]); x[3 * i + 1] /= z[i]; }",
    `${EACH} { let t = 0.5; for (let k = 0; k < (a & 7); k++) t += z[k] * y[k + i]; x[i] = t; }`,
  ]) {
    compareLoop(kind, loop);
  }
}
for (const value of [
  "(y[i] << z[i]) ^ (y[i] >> 3) ^ (z[i] >>> i)",
  "y[i] * z[i]",
  "Math.imul(y[i], 31) & z[i] | 5",
  "(y[i] >>> 0) < (z[i] >>> 0) ? y[i] : ~i",
  "(y[i] <= z[i]) + (y[i] === i)",
  "Math.floor(y[i] / 3.5) + Math.ceil(z[i] * 0.25) + Math.fround(y[i] * 0.1)",
  "y[i] * 0.5 < z[i] ? i : y[i] > 2 ? 1 : z[i]",
]) {
  compareLoop("Int32Array", `${EACH} x[i] = ${value};`);
}
compareLoop("Int32Array", `${EACH} { s += Math.abs(y[i] - i); s -= z[i] >> 1; x[i] = (y[i] + z[i]) >> 1; }`);
const factors = Array.from({ length: 20 }, (_, index) => `y[i] * ${index + 0.5}`);
compareLoop("Float64Array", `${EACH} x[i] = ${factors.reduce((sum, factor) => `(${factor} + ${sum} / 3)`)};`);

// Arrays of rows, among which is the one that is stored to.
const ROWS = "const rows = Array.from(x, (_, i) => (i === 5 ? y : i & 1 ? z : [...z]));";
const COSTLY = (value) => `Math.sqrt(Math.abs(${value})) / (${value} + 0.3) / 1.1`;
compareLoop("Array", `${ROWS} ${EACH} { let t = 0.5; for (let k = 0; k < n; k++) t += z[k] * rows[k][i + 1]; x[i + 2] = t }`);
compareLoop("Array", `${ROWS} ${EACH} rows[i + 1][i + 1] = ${COSTLY("rows[i][i]")};`);
compareLoop("Array", `${ROWS} ${EACH} x[i] = ${COSTLY("rows[i][4]")};`);
