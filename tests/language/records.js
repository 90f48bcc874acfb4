// Deleting, freezing, copying and listing, often enough to take the remembered ways, and then what breaks those.
const show = (value) => JSON.stringify(value);

function without(key, round) {
  const record = { a: round, b: "b", c: 0.5, d: null };
  record.e = { round };
  record.f = [round];
  delete record[key];
  return record;
}
for (const key of ["a", "c", "e", "f", "g"]) {
  for (let round = 0; round < 4; round++) {
    const record = without(key, round);
    const before = show(record);
    record[key] = "back";
    if (round % 3 === 0) console.log(before, show(record));
  }
}

// A field that only ever had one value gets another by way of a deletion.
const settings = { mode: 1, level: 2 };
const read = () => `${settings.mode} ${settings.level}`;
for (let round = 0; round < 3; round++) delete { mode: 0, level: 0 }.mode, delete { level: 0, mode: 0 }.level;
for (let round = 0; round < 4; round++) {
  for (let turn = 0; turn < 300; turn++) read();
  const key = Object.keys(settings)[0];
  delete settings[key];
  const between = read();
  settings[key] = round + 10;
  console.log(between, read());
}

for (let round = 0; round < 3; round++) {
  const record = { p: 1, get q() { return this.r; }, r: round, [Symbol.iterator]: 4 };
  record[0] = "first";
  const seen = [];
  for (const key in record) {
    seen.push(key);
    delete record.p;
  }
  console.log(seen.join(), record.q, Reflect.ownKeys(record).length);
}

class Point {
  constructor(x) {
    this.x = x;
    if (x === 3) this.extra = true;
  }
}
class Given { constructor(object) { return object; } }
class Stamped extends Given {
  #first = 1;
  #second = 2;
  static sum(object) { return object.#first + object.#second; }
}
const readX = (point) => point.x;
const kept = [];
for (const x of [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0.5, "text", {}]) {
  const [frozen, sealed] = [Object.freeze(new Point(x)), Object.seal(new Point(x))];
  kept.push(frozen, { after: x });
  frozen.x = sealed.x = "changed";
  delete sealed.x;
  for (let turn = 0; turn < 100; turn++) readX(frozen);
  if (typeof x !== "number" || x < 2) console.log(readX(frozen), sealed.x, Object.isFrozen(frozen), Object.isFrozen(sealed));
}
for (let round = 0; round < 3; round++) {
  const indexed = { v: round };
  if (round === 2) indexed[0] = "element";
  Object.freeze(indexed)[0] = "changed";
  console.log(show(indexed));
}
console.log(Stamped.sum(new Stamped(new Point(1))), kept.length);

function table(count) {
  const result = {};
  for (let index = 0; index < count; index++) result["k" + index] = index;
  delete result.k1;
  return result;
}
const summary = (object) => Reflect.ownKeys(object).map(String).join().replace(/k3,.*k38/, "…");
{
  const source = table(40);
  const { k2, 5: five, missing, ...rest } = source;
  const copy = { ...source, k0: "mine", last: 1 };
  rest.own = delete source.k39;
  console.log(summary(source), summary(rest), summary(copy), copy.k0, source.k0, k2, five, missing);
  console.log(summary({ first: 0, ...source }), summary({ 7: 0, ...source }));
  for (const spoil of [
    (object) => (object[3] = "index"),
    (object) => (object[Symbol("s")] = 1),
    (object) => Object.defineProperty(object, "k0", { enumerable: false }),
    (object) => Object.defineProperty(object, "k0", { get: () => delete object.k2 }),
    (object) => Object.freeze(object),
    (object) => Object.setPrototypeOf(object, { inherited: 1 }),
  ]) {
    const source = table(40);
    spoil(source);
    const copy = { ...source };
    console.log(summary(copy), show(Object.getOwnPropertyDescriptor(copy, "k0")), copy.inherited);
  }
}

// Computed names on a dictionary, with whatever a prototype can put in their way.
const load = (object, key) => object[key];
const store = (object, key, value) => void (object[key] = value);
{
  const dictionary = table(40);
  for (let turn = 0; turn < 300; turn++) store(dictionary, "k" + (turn % 50), load(dictionary, "k" + (turn % 60)));
  const parent = { get got() { return this.k2; }, set put(value) { this.k2 = value; } };
  Object.defineProperty(parent, "fixed", { value: "fixed" });
  const parents = [parent, null, [1, 2], new Proxy({}, { get: (_, key) => key, set: () => true }), function named() {}];
  for (const parent of [...parents, new Uint8Array(1), globalThis, new String("ab")]) {
    const dictionary = Object.setPrototypeOf(table(40), parent);
    const attempt = (key) => {
      try {
        return typeof load(dictionary, key) + (store(dictionary, key, 7), +Object.hasOwn(dictionary, key));
      } catch (error) {
        return error.name;
      }
    };
    console.log(["got", "put", "fixed", "length", "name", "1", "-0", "Reflect", "k5", "new"].map(attempt).join());
  }
  Object.preventExtensions(dictionary);
  store(dictionary, "refused", 1);
  console.log(load(dictionary, "refused"), load(dictionary, "toString") === {}.toString);
}

// A key lower in a chain hides one above, enumerable or not, however long the chain is.
for (const depth of [1, 7, 12]) {
  let object = { top: 1, hidden: 1, shared: 1, 0: 1, length: 1 };
  for (let level = 0; level < depth; level++) {
    object = Object.create(object);
    object["level" + (level % 5)] = object.shared = level;
    if (level === 0) Object.defineProperty(object, "hidden", { value: 2 });
  }
  const keys = [];
  for (const key in Object.setPrototypeOf([5], object)) keys.push(key);
  console.log(keys.join());
}

// The same names again and again, which machine code finds by itself.
const has = (object, key) => key in object;
for (const count of [4, 40, 3000]) {
  const [dictionary, symbol] = [table(count), Symbol()];
  const keys = ["k0", "k1", "k2", "k3", "k" + (count - 1), "toString", symbol];
  dictionary[symbol] = 1;
  const visit = (turn) => keys.map((key) => (has(dictionary, key) && store(dictionary, key, [turn]), String(load(dictionary, key))));
  for (let turn = 0; turn < 200; turn++) visit(turn);
  Object.defineProperty(dictionary, "k0", { writable: false });
  Object.defineProperty(dictionary, "k2", { get: () => "got", set() {} });
  delete dictionary.k3;
  console.log(visit("last").join(), Object.values(dictionary).length, Object.entries(table(count))[1]);
}

const thin = {};
for (let index = 0; index < 40; index++) thin[index * 900] = index;
console.log(Object.keys(thin).slice(-2), thin[900], thin[901]);

// What `for`-`in` and JSON have learned about a prototype does not outlast a change to it.
const keysOf = (object) => {
  const keys = [];
  for (const key in object) keys.push(key);
  return keys.join();
};
class Plain { own = [1]; }
for (const change of [
  () => {},
  () => (Plain.prototype.added = 1),
  () => (delete Plain.prototype.added, (Plain.prototype[0] = 1)),
  () => (delete Plain.prototype[0], (Array.prototype.toJSON = () => "array")),
  () => (delete Array.prototype.toJSON, Object.setPrototypeOf(Plain.prototype, { toJSON: () => "plain" })),
]) {
  for (let turn = 0; turn < 20; turn++) keysOf(new Plain()), show(new Plain());
  change();
  console.log(keysOf(new Plain()), keysOf(Object.assign(new Plain(), [1])), show(new Plain()));
}

// Far-flung indices, and then a prototype that has one.
{
  const far = { 1e6: "own", get 2e6() { return "got"; } };
  Object.defineProperty(far, 3e6, { value: "fixed" });
  const visit = (object) => [1e6, 2e6, 3e6, 4e6].map((index) => `${load(object, index)}>${(store(object, index, 0), load(object, index))}`).join();
  console.log(visit(far), visit(Object.preventExtensions({ 1e6: 1 })));
  console.log(visit(Object.setPrototypeOf({ 1e6: 1 }, new Proxy({}, { get: () => "trapped", set: () => true }))));
  console.log(visit(Object.setPrototypeOf({ 1e6: 1 }, Object.freeze({ 4e6: "inherited" }))));
}
