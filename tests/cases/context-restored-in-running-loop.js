// Code that is entered in the first loop must have no way to the yield, which is in a branch that is folded away. On that
// way the register of the innermost scope holds an earlier scope, and the loads of `far` would walk off its chain.
function make() {
  const far = 5;
  return function* (turns, rounds) {
    let sum = 0;
    for (var turn = 0; turn < turns; turn++) sum = (sum + turn) & 255;
    {
      let a = sum, b = sum, c = sum, d = sum, e = sum, f = sum, g = sum, h = sum, captured = sum;
      sum += (() => captured)();
    }
    for (var round = 0; round < rounds; round++) {
      if (typeof later === "undefined") {
        let a = sum, b = sum, c = sum, d = sum, first = 1;
        () => first;
        {
          let second = 2;
          () => second;
          {
            let third = 3;
            () => third;
            {
              let fourth = 4;
              () => fourth;
              {
                let fifth = 5;
                () => fifth;
                sum = yield sum;
                sum = (() => far)();
              }
            }
          }
        }
      }
      sum = (sum + 1) & 255;
    }
    return sum;
  };
}
const numbers = make();
console.log([...numbers(2, 3)].join());
globalThis.later = () => {};
console.log(numbers(2, 3).next().value, numbers(30000, 30).next().value);
