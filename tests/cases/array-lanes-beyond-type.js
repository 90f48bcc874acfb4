// Guards the lanes that are never used, where only the type of a counter or of a fixed index keeps a read in its array.
const table = new Float64Array(128), results = new Float64Array(64);
function nearOverflow(count, start) {
  let position = start & 0x7fffffff;
  for (let i = 0; i < count; i++) {
    const value = table[position >> 24];
    results[i] = Math.sqrt(value + 4) / (value + 2) / (value + 5);
    position++;
  }
}
for (let i = 0; i < 1000; i++) nearOverflow(8, i);
nearOverflow(40, 0x7ffffffe);
console.log(results[1], results[2]);

function longEnough(array, count) {
  if (array.length > 1 << 20) {
    for (let i = 0; i < count; i++) {
      const value = array[i << 20];
      results[i] = Math.sqrt(value + 9) / (value + 2) / (value + 5);
      if (i >= 1) break;
    }
  }
}
const wide = new Float64Array((1 << 20) + 1);
for (let i = 0; i < 1000; i++) longEnough(i & 1 ? wide : table, 2);
longEnough(wide, 60);
console.log(results[1], results[2]);

const source = new Float64Array(64);
function underBranch(row, count) {
  row |= 0;
  for (let i = 0; i < count; i++) {
    let value = source[i];
    if (row >= 0 && row < 50) value += table[(row + 1) * 2 + 3];
    results[i] = Math.sqrt(value + 16) / (value + 2) / (value + 5);
  }
}
for (let i = 0; i < 1000; i++) underBranch(i % 3 ? 5 : i & 1 ? 200 : -50, 12);
underBranch(-2, 40);
console.log(results[1], results[39]);
