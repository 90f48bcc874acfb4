// Spreads, assignments and definitions that follow a plan or a cache, and what must end that.
const show = (object) => Reflect.ownKeys(object).map((key) => {
  const { value, get, writable, enumerable } = Object.getOwnPropertyDescriptor(object, key);
  return `${String(key)}=${get ? "getter" : typeof value === "object" ? "object" : value}${writable ? "" : "!"}${enumerable ? "" : "?"}`;
}).join(" ");
function thrice(label, work) {
  for (let turn = 0; turn < 3; turn++) {
    if (turn === 2) %OptimizeFunctionOnNextCall(work);
    try {
      console.log(label, work(turn));
    } catch (error) {
      console.log(label, error.name);
    }
  }
}
const symbol = Symbol("s");
class Secret { #hidden = 1; open = 2; }
const sources = (n) => [
  { b: n / 2, c: "c", d: 1, e: 2, f: 3, g: 4, h: 5 },
  { [symbol]: n, a: null },
  { get b() { return n; } },
  Object.defineProperty({ c: n }, "d", { value: 1 }),
  Object.freeze({ a: n, z: 1 }),
  { 0: n, b: 1 },
  new Secret(),
  JSON.parse('{"__proto__": 1}'),
];
thrice("spread", (n) => sources(n).map((source) => show({ a: 1, ...source })).join("; "));
thrice("assign", (n) => sources(n).map((source) => show(Object.assign({ a: 1 }, source))).join("; "));
thrice("rest", (n) => sources(n).map(({ [n ? "b" : "c"]: first, a, ...rest }) => show(rest)).join("; "));
thrice("read-only", (n) => show(Object.assign(Object.defineProperty({}, "b", { value: 1 }), { a: n, b: 2 })));
thrice("closed", (n) => show(Object.assign(Object.preventExtensions({ a: 0 }), n ? { b: n } : { a: 1 })));
const parent = {};
thrice("late setter", (n) => {
  if (n === 2) Object.defineProperty(parent, "b", { set(value) { this.c = value; } });
  return show(Object.assign(Object.create(parent), { a: 1, b: n }));
});

const names = ["a", "b", "__proto__", "toString", "b", "c", "d", "e", "f", "0"];
thrice("computed", (n) => names.map((name) => show({ get a() {}, b: 1, [name]: n, [names[n + 5]]: 0.5 })).join("; "));
thrice("growing", (n) => show(names.reduce((all, name) => ((all[name] = n || name), all), {})));

thrice("function", (n) => {
  const functions = [function named(a) {}, () => {}, function* () {}].map((f) => ((f.first = n), (f[symbol] = 1), f));
  const large = () => {};
  for (let index = 0; index < 30; index++) large["k" + index] = index;
  const inherited = () => {};
  inherited.early = 1;
  Object.create(inherited).late = 2;
  const keysOf = (f) => Reflect.ownKeys(f).map(String).filter((key) => key !== "arguments" && key !== "caller").slice(0, 5);
  return [...functions, large, inherited].map((f) => `${f.first} ${f.name} ${keysOf(f)} ${++f.first}`).join("; ");
});

function resize(array, length) { "use strict"; array.length = length; return array; }
for (let turn = 0; turn < 3; turn++) resize([1, 2, 3], 1), resize([0.5, {}], 0);
%OptimizeFunctionOnNextCall(resize);
for (const length of [0, 2, 3, 5, -1, 1.5, "1"]) {
  for (const array of [[1, 2, 3], [0.5, {}, 1], Object.freeze([1, 2, 3]), Array(5000).fill(1)]) {
    try {
      log(resize(array, length).length, (array.length = 4), Object.keys(array).join());
    } catch (error) {
      log(error.name);
    }
  }
}
function log(...values) { console.log(values.join(" ")); }

thrice("own", (n) => [{ a: 1, b: 2, c: 3 }, Object.create({ up: 1 }), [1, , 2], "xy"].map((object) => {
  const answers = [];
  for (const key in object) {
    if (n === 2 && key === "b") delete object.b;
    answers.push(object.hasOwnProperty(key), Object.hasOwn(parent, key), object[key]);
  }
  return answers.join();
}).join("; "));
thrice("split", (n) => [0, 1, 2].map(() => "a.b.c".split(".", n === 2 ? 2 : undefined).reverse().join("")).join() + "a.undefined".split(n ? "undefined" : undefined));
thrice("tag", (n) => [new Map(), new Map(), new Map(), { [Symbol.toStringTag]: "t" + n }].map((it) => ({}).toString.call(it)).join());
thrice("affix", (n) => ["", "a", "ab", "€ab", "ab".repeat(20) + n + "€"].map((text) => [text.startsWith("ab"), text.endsWith("ab"), text.endsWith("€"), text.startsWith("")].map(Number).join("")).join());
