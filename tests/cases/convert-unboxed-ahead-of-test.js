// Guards a value that is unboxed before its loop, ahead of the test for a number, and that an exit then needs.
function count(value, turns, marks) {
  let found = 0;
  for (let i = 0; i < turns; i++) {
    if (Number.isFinite(value)) found++;
    if (marks[i] === 9) return value + '!';
  }
  return found;
}
%NeverOptimizeFunction(main);
function main() {
  for (let i = 0; i < 1000; i++) count(i & 1 ? 1.5 : 'ab', 3, [1, 2, 3]);
  console.log(count('ab', 3, [1, 9, 3]));
}
main();
