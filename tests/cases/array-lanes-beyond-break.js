// Guards the turns of a vectorized loop that come after a `break`, whose indices lie far beyond a constant array.
const wide = new Float64Array(2 << 20), results = new Float64Array(64);
function run(count) {
  for (let i = 0; i < count; i++) {
    const value = wide[i << 20];
    results[i] = Math.sqrt(value + 4) / (value + 2) / (value + 5);
    if (i >= 1) break;
  }
}
for (let i = 0; i < 1000; i++) run(2);
run(60);
console.log(results.slice(0, 3).join());
