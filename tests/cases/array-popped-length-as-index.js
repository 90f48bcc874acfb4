// Guards the length that `pop` leaves, as an index beyond another array's end in a loop.
function count(stack, other) {
  stack.pop();
  const index = stack.length;
  let found = 0;
  for (let i = 0; i < 12; i++) if ((globalThis.kept = [other[index]])[0] !== undefined) found++;
  return found;
}
let total = 0;
for (let i = 0; i < 600; i++) {
  const stack = Array.from({ length: 2 + (i % 30) }, () => 0), other = [{}, , 1];
  // What follows `other` in memory reads as references to no cell.
  globalThis.bytes = new Uint32Array(64).map((_, half) => (half & 1 ? 0xffffff88 : 0xfffffff0));
  total += count(stack, other);
}
console.log(total);
