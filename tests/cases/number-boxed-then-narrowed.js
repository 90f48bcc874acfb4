// A branch that is only folded on machine operators leaves a boxed uint32. It is below 100, but still a double.
const end = { next: null };
function choose(condition, first, second) {
  return condition ? first : second;
}
function isSame(left, right) {
  return left === right;
}
function onTheLeft(word, list, other) {
  while (list) list = list.next;
  const unsigned = word >>> 0;
  if (unsigned < 100) return isSame(choose((word ^ word) === 0, unsigned, 0.5), other);
}
function onTheRight(word, list, other) {
  while (list) list = list.next;
  const unsigned = word >>> 0;
  if (unsigned < 100) return isSame(other, choose((word ^ word) === 0, unsigned, 0.5));
}
%NeverOptimizeFunction(main);
function main() {
  for (let i = 0; i < 50; i++) [choose(i & 1, 1, 2), isSame(i, "a"), isSame("a", i), isSame({}, 1.5)];
  for (const compare of [onTheLeft, onTheRight]) {
    for (let i = 0; i < 1500; i++) compare(i & 1 ? -i : i & 63, end, i & 2 ? "a" : i);
    console.log(compare.name, compare(40, end, 40));
  }
}
main();
