// Guards the variables of an inlined closure, which must not be read ahead of a loop from another one's smaller context.
function small() {
  let count = 1;
  return () => count++;
}
function large(swaps) {
  let a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p = 0;
  globalThis.assign = () => a = b = c = d = e = f = g = h = i = j = k = l = m = n = o = p = 0;
  return swaps ? () => { const old = p; p = 1; return old; } : () => p;
}
function readIf(callee, isWanted) { return isWanted ? callee() : [isWanted]; }
function swapIf(callee, isWanted) { return isWanted ? callee() : [isWanted]; }
var last;
function hoists(callee, isWanted, turns) {
  const first = callee();
  for (let i = 0; i < turns; i++) last = readIf(callee, isWanted);
  return first;
}
function promotes(callee, isWanted, turns) {
  const first = callee();
  for (let i = 0; i < turns; i++) last = swapIf(callee, isWanted);
  return first;
}
%NeverOptimizeFunction(main);
function main() {
  for (let i = 0; i < 6; i++) readIf(large(false), i & 1), swapIf(large(true), i & 1);
  // What follows each context looks like references to nowhere.
  const digits = BigInt('0x' + 'ffffff88fffffff9'.repeat(40));
  for (const run of [hoists, promotes]) {
    let sum = 0;
    for (let i = 0; i < 700; i++) sum += run(small(), false, 2);
    for (let i = 0; i < 10; i++) {
      const callee = small(), neighbour = -digits;
      sum += run(callee, false, 200) + (neighbour < 0);
    }
    console.log(sum);
  }
}
main();
