// Asks every sort of object for keys that it has, lacks or inherits, while its prototypes gain and lose them.
const { hasOwnProperty } = Object.prototype, symbol = Symbol("s");
const dictionary = (prototype) => {
  const made = Object.create(prototype);
  for (let i = 0; i < 300; i++) made["k" + i] = i;
  delete made.k7;
  return made;
};
const parent = { inherited: 1, get lazy() { return 2; } }, watched = { a: 1, gone: 2 }, sparse = { 5: 1, 90000: 2 };
Object.create(watched).missing;
delete watched.gone;
const longer = { a: 1, b: 2, c: 3 };
const objects = [
  {}, { a: 1 }, longer, { [symbol]: 1, "-1": 2, 0: 3 }, watched, sparse, [1, , 3], Object.freeze([1]), new Uint8Array(2),
  new String("ab"), function named() {}, new Proxy({ a: 1 }, {}), dictionary(null), dictionary(Object.prototype),
  dictionary(parent), dictionary([4]), dictionary(new Proxy({}, { has: () => true, get: () => 9 })),
  Object.assign(dictionary(parent), { 0: 1 }),
];
const keys = ["a", "b", "k1", "k7", ["k", 2].join(""), "gone", "missing", "inherited", "lazy", "late", "length", "valueOf",
  "0", "5", 0, 1, 2, 5, 90000, -1, 1.5, symbol, { toString: () => "a" }];
function ask(object, key) {
  return hasOwnProperty.call(object, key) + 2 * Object.hasOwn(object, key) + 4 * (key in object) + 8 * (object[key] !== undefined);
}
function named(object) {
  return object.hasOwnProperty("a") + 2 * object.hasOwnProperty("valueOf") + 4 * object.hasOwnProperty("c");
}
function survey() {
  const answers = new Set();
  for (let round = 0; round < 6; round++) {
    answers.add(objects.map((object) => keys.map((key) => ask(object, key).toString(16)).join("")).join("\n"));
  }
  console.log([...answers].join("\n\n"));
}
survey();
Object.prototype.late = 1;
delete parent.inherited;
parent.missing = 3;
survey();
const few = [{ a: 1 }, longer, { valueOf: 1 }], totals = [0, 0, 0];
for (let i = 0; i < 3000; i++) totals[i % 3] += named(few[i % 3]);
console.log(totals.join(), named(watched), named("text"), ask({ a: 1 }, "a"));
try { ask(null, "a"); } catch (error) { console.log(error.name); }
