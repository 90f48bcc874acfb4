// Operators that have seen objects convert them in the same order once they are compiled.
const log = [];
const noting = (name, result) => function (hint) { log.push(name + (hint ?? "")); return result; };
const operands = [
  { valueOf: noting("v", 2), toString: noting("s", "3") },
  { valueOf: noting("V", {}), toString: noting("S", "4") },
  { valueOf: noting("w", 5n), toString: null },
  { valueOf: noting("y", Symbol()), toString: noting("Y", Symbol()) },
  { [Symbol.toPrimitive]: noting("p-", null) },
  { [Symbol.toPrimitive]: noting("P-", []) },
  { [Symbol.toPrimitive]: 1 },
  Object.create(null),
  Object.assign(new Date(6), { toString: noting("d", "date") }),
  [7],
  "8",
  undefined,
];
const operators = [
  (a, b) => a + b, (a, b) => a - b, (a, b) => a * b, (a, b) => a < b, (a, b) => a <= b, (a, b) => a > b,
  (a, b) => (a >= b ? "yes" : "no"), (a, b) => `${a}|${b}`, (a, b) => [+a, +b].join(),
];
for (const operator of operators) {
  operator(operands[0], operands[0]);
  operator(operands[0], 1);
  %OptimizeFunctionOnNextCall(operator);
  for (const left of operands) {
    const results = operands.map((right) => {
      log.length = 0;
      try {
        return operator(left, right) + ":" + log.join("");
      } catch (error) {
        return error.name[0] + ":" + log.join("");
      }
    });
    console.log(results.join(" "));
  }
}

function timeOf(date) { try { return date.getTime(); } catch (error) { return error.name; } }
const date = new Date(1);
timeOf(date);
%OptimizeFunctionOnNextCall(timeOf);
console.log(timeOf(date), date.setTime(2 ** 40), timeOf(date), timeOf(new Date(NaN)), timeOf(Object.create(date)));
