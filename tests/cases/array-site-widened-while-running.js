// Guards code that discards itself by widening an array, with no call under way, and then loses another assumption.
let limit = 1;
function raise(isDue) { if (isDue) limit = 2; }
%NeverOptimizeFunction(raise);
function put(array, value) { array[0] = value; }
for (let i = 0; i < 4; i++) { put([1, 2].slice(), 0.5); put([0.5], 0.5); }
const other = [0.5];
function run(isDue) {
  const own = [1, 2];
  put(isDue ? own : other, 0.5);
  raise(isDue);
  return limit;
}
for (let i = 0; i < 2000; i++) run(false);
console.log(run(true));
