const list = (...values) => values.map(String).join();
const count = function () {
  return `${arguments.length} ${1 in arguments}`;
};
const pass = (values) => `${list(...values)} ${count(...values)} ${Math.max(...values)}`;
let last;
for (let turn = 0; turn < 3000; turn++) last = pass(turn % 2 ? [turn, , 2] : [0.5, , ,]);
console.log(last);
Array.prototype[1] = 7;
console.log(pass([1, , 2]));
