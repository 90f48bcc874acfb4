// A warm inline cache notices every change that would make its answer wrong.
function attempt(action) {
  try { return action(); } catch (error) { return error.name; }
}
function warm(action) {
  for (let turn = 0; turn < 3; turn++) attempt(action);
  return attempt(action);
}

const top = { shared: "top" }, middle = Object.create(top), leaf = Object.create(middle);
const read = () => leaf.shared;
const seen = [warm(read)];
top.shared = "changed"; seen.push(warm(read));
middle.shared = "middle"; seen.push(warm(read));
delete middle.shared; seen.push(warm(read));
Object.defineProperty(top, "shared", { get() { return this === leaf; }, configurable: true }); seen.push(warm(read));
Object.setPrototypeOf(middle, { shared: "relinked" }); seen.push(warm(read));
Object.setPrototypeOf(middle, null); seen.push(warm(read));
middle.shared = "back"; seen.push(warm(read));
console.log(...seen);

function Point() {}
const add = () => { "use strict"; const point = new Point(); point.x = 1; return Object.keys(point).length; };
let calls = 0;
console.log(warm(add));
Object.defineProperty(Point.prototype, "x", { set(value) { calls += value; }, configurable: true });
console.log(warm(add), calls);
Object.defineProperty(Point.prototype, "x", { value: 0, writable: false });
console.log(warm(add));
Point.prototype = { x: 5 };
console.log(warm(add), new Point().x);
Point.prototype = 7;
console.log(warm(add), Object.getPrototypeOf(new Point()) === Object.prototype);

const shapes = Array.from({ length: 12 }, (_, index) => ({ ["pad" + index]: 0, value: index }));
const bump = () => { let sum = 0; for (const shape of shapes) sum += shape.value++ + (shape.missing ?? 0); return sum; };
console.log(warm(bump));
Object.prototype.missing = 100;
console.log(bump());
delete Object.prototype.missing;
Object.freeze(shapes[11]);
console.log(bump(), bump());

const pick = (object, key) => object[key];
const put = (object, key, value) => { object[key] = value; return object[key]; };
const record = { a: 1, b: 2, 0: "zero", 1.5: "fraction", "-1": "negative" };
console.log(...["a", "a", "b", 0, "0", -0, 1.5, -1, 0.5 * 2 - 1, "a"].map((key) => pick(record, key)));
console.log(put(record, "a", 3), put(record, "a", 4), put(record, "b", 5), put(record, 0, 6), record.a);
console.log(pick("text", 1), pick("text", 9), pick("text", "length"), pick(5, "toFixed") === Number.prototype.toFixed);

const numbers = [1, , 3];
console.log(warm(() => pick(numbers, 1)), put(numbers, 0, 1.5), put(numbers, 3, "end"), numbers.length);
Object.defineProperty(Array.prototype, 1, { get: () => "inherited", set() {}, configurable: true });
console.log(pick(numbers, 1), put(numbers, 1, "lost"));
delete Array.prototype[1];

const bytes = new Uint8Array(2), size = () => bytes.length;
console.log(put(bytes, 0, 257), put(bytes, 0, "3"), put(bytes, 2, 1), put(bytes, -1, 1), warm(size));
Object.defineProperty(Uint8Array.prototype, "length", { get: () => "replaced" });
console.log(size());

class Secret {
  #value = 1;
  static read(object) { return object.#value; }
  static write(object) { object.#value = 2; }
}
console.log(warm(() => Secret.read(new Secret())), warm(() => Secret.read({})), warm(() => Secret.write({})));

const global = () => late;
console.log(warm(global));
globalThis.late = 1; console.log(warm(global));
Object.defineProperty(globalThis, "late", { get: () => 2 }); console.log(warm(global));
delete globalThis.late; console.log(warm(global));
