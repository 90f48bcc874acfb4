// A jump table takes only exact integers, however near another number is to one.
function arm(value) {
  switch (value) {
    case -1: return "minus one";
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "none";
  }
}
const values = [-1, -0, 0, 3, 4, -2, 5e-324, -5e-324, 1e-20, 1 + 2 ** -52, 2 ** 32, 2 ** 31 - 1, -(2 ** 31), NaN, "1"];
for (let turn = 0; turn < 2; turn++) console.log(values.map(arm).join());
