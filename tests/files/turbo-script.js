function twice(x) { return x * x }
function total(n) {
  let sum = 0; // é😀
  for (let i = 0; i < n; i++) sum += twice(i);
  return sum;
}
%PrepareFunctionForOptimization(twice);
%PrepareFunctionForOptimization(total);
total(3);
%OptimizeFunctionOnNextCall(total);
console.log(total(4));
