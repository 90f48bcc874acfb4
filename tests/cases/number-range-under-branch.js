// Guards a range that holds only under branches, once the choice that carried it has been folded away.
function hoisted(array, index, turns) {
  index |= 0;
  let sum = array.length;
  for (let i = 0; i < turns; i++) {
    if (index < 5) throw sum + 1;
    if (index > 9) throw sum + 2;
    sum += array[((i & 7) < 8 ? index : 6) + 1];
  }
  return array[5];
}
function aliased(array, real, loops, turns) {
  const index = Math.floor(real);
  if (loops) {
    if (index >= 5) if (index <= 9) for (let i = 0; i < turns; i++) array[((i & 7) < 8 ? index : 6) + 1] = 3;
    return 0;
  }
  array[index + 1] = 1;
  array[0] = 2;
  return array[index + 1];
}
%NeverOptimizeFunction(main);
function main() {
  const long = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
  for (let i = 0; i < 1000; i++) hoisted(long, 5 + (i & 3), i & 3);
  console.log(hoisted([1, 2], 0, 0));
  for (let i = 0; i < 1000; i++) aliased(long, 5.5 + (i & 3), i & 4, 2);
  console.log(aliased(long, -0.5, 0, 0));
}
main();
