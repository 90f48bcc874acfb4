// Whatever is missing or no number counts as 0 or NaN.
const values = [3, undefined, null, true, false, 2.5, -0, NaN, Infinity, 2 ** 63, 2 ** 64 + 4096, -(2 ** 63)];
const mix = (left, right) => [left | right, (left << 1) ^ 5, left * 2, 1 / -right, left - right].join();
let results;
for (let turn = 0; turn < 100; turn++) results = values.map((value, index) => mix(value, values.at(index - 3)));
console.log(results.join("\n"));
