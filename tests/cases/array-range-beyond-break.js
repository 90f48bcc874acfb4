// Guards the checks of a loop's last turn, where a `break` keeps that turn, and only that one, from happening.
function missing(bytes, count) {
  let found = 0;
  for (let i = 0; i < count; i++) {
    if (bytes[i * 65536] === undefined) found++;
    if (i >= 20) break;
  }
  return found;
}
const large = new Uint8Array(21 * 65536);
for (let i = 0; i < 500; i++) missing(large, 21);
console.log(missing(new Uint8Array(4), 65537));

function product(row, factor, end) {
  let last = 1;
  for (let i = 15; i > end; i--) {
    last = i * factor;
    row[i + 20] = 1;
    if (i <= 0) break;
  }
  return last;
}
const row = new Int32Array(40);
for (let i = 0; i < 500; i++) product(row, -1, 0);
console.log(1 / product(row, -1, -10));
