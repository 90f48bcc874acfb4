// Guards `typeof value === "object"`, which is one test, for each sort of value and each way of using the answer.
const values = [null, undefined, {}, [], () => {}, class {}, new Proxy({}, {}), new Proxy(() => {}, {}), Math.abs.bind(),
  new Number(1), 0, -1.5, NaN, "object", true, Symbol(), 1n];
function sorts(value) {
  const stored = typeof value === "object";
  let sum = typeof value != "object" ? 0 : 2;
  if ("object" == typeof value && value !== null) sum += 4;
  return sum + stored + 8 * (typeof { value } === "object") + 16 * (typeof undeclared === "object");
}
const answers = new Set();
for (let i = 0; i < 300; i++) answers.add(values.map(sorts).join());
console.log([...answers].join("\n"));
