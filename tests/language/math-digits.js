// A digest of each function's results, to the last bit.
const bits = new Int32Array(2), number = new Float64Array(bits.buffer);
const edges = [0, -0, 1, -1, 2, 0.5, 1e-9, 5e-324, 1e15, 22, 710, -710.4, 711, 1000, Math.PI, Math.PI / 2, Infinity, -Infinity, NaN];
for (const name of "acosh asinh atanh cbrt cos cosh log log1p log10 sin sinh tanh".split(" ")) {
  let digest = 0;
  const spread = Array.from({ length: 400 }, (_, index) => (((index * 7919) % 1009) / 500 - 0.7) * [1, 3, 40, 1e-3, 1e5][index % 5]);
  for (const input of [...edges, ...spread]) {
    number[0] = Math[name](input);
    digest = (Math.imul(digest, 31) + (number[0] === number[0] ? bits[0] ^ bits[1] : 1)) | 0;
  }
  console.log(name, digest);
}
