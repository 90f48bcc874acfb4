// Guards the spread of a rest parameter, which is compiled after arrays have got an iterator of the script's own.
function count(...all) { return all.length; }
function forward(...rest) { return count(...rest); }
function run(isUsed) { return isUsed ? forward(1, 2) : 0; }
for (let i = 0; i < 60; i++) run(true);
Array.prototype[Symbol.iterator] = function () {
  let index = 0;
  return { next: () => ({ done: index >= 3, value: this[index++] }) };
};
for (let i = 0; i < 3000; i++) run(false);
console.log(run(true));
