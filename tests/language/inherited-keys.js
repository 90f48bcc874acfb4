// What `for`-`in` has listed for a shape must end with any change to the keys of a prototype.
const top = { t: 1 }, middle = Object.create(top, { m: { value: 1, enumerable: true, configurable: true } });
function list(during) {
  const object = Object.create(middle), visited = [];
  object.own = 1;
  for (const key in object) {
    visited.push(key + (Object.hasOwn(object, key) ? "!" : ""));
    during?.(object);
  }
  return visited.join();
}
const changes = [
  () => (top.u = 2),
  () => Object.defineProperty(middle, "t", { value: 0, configurable: true }),
  () => delete middle.t,
  () => Object.defineProperty(top, "u", { enumerable: false }),
  () => Object.setPrototypeOf(middle, { other: 1, last: 2 }),
  (object) => object && Object.setPrototypeOf(object, { m: 1 }),
  (object) => object && delete Object.getPrototypeOf(middle).last,
  () => (middle[0] = 1),
];
for (const change of changes) {
  const before = [list(), list()];
  %OptimizeFunctionOnNextCall(list);
  change();
  console.log(...before, list(), list(), list(change), list());
}
