// Two checks together show a string. When one repeats an earlier check, the comparison must stay below the other.
const record = { text: "a" };
record.text = undefined;
function isSame(left, right) {
  return left == right;
}
function count(text, wanted, turns, from) {
  let matches = isSame(text, wanted) ? 1 : 0;
  for (let i = 0; i < turns; i++) {
    if (i < from) continue;
    record.text = text;
    if (isSame(record.text, wanted)) matches++;
  }
  return matches;
}
%NeverOptimizeFunction(main);
function main() {
  let sum = 0;
  for (let i = 0; i < 2000; i++) sum += count(i & 1 ? "ab" + (i & 3) : null, "ab" + (i & 7), 6, i & 1 ? 2 : 9);
  console.log(sum);
}
main();
