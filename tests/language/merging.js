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

const holders = [new String("xy"), [1, , 2], Object.assign([7], { a: 1 }), { 1: 0, a: 1 }, Object.create([5]), new Uint8Array(1), [3, 4]];
thrice("index", () => holders.map((it) => ["0", "1", 0, 1, -1, "length"].map((key) => +Object.hasOwn(it, key) + 2 * (key in it)).join("")).join());
thrice("keys", () => [...holders, { a: 1, [symbol]: 2 }, { get a() { return 1; } }, Object.freeze({ b: 2 })].map((it) => {
  const visited = [];
  for (const key in it) visited.push(key, it[key]);
  return [visited, Object.keys(it), Object.entries(it), Reflect.ownKeys(it).length, Object.getOwnPropertySymbols(it).length].join("/");
}).join(" "));
thrice("names", (n) => {
  const object = { [symbol]() {}, [Symbol()]: () => {}, [n]: function () {}, *["g" + n]() {}, get ["x" + n]() {}, [-n]: class {} };
  new object[n](), object["g" + n]();
  return Object.values(Object.getOwnPropertyDescriptors(object)).concat([{ value: object[symbol] }]).map((it) => (it.value ?? it.get).name).join();
});
thrice("sparse", (n) => {
  const [table, wide] = [{ 5000: 1, get 9000() { return 2; }, "-1": 3, 4294967295: 4 }, new BigInt64Array(2)];
  return [5000, 9000, -1, 7, 1, 2].map((key) => ((wide[key] = 2n ** 63n + BigInt(n)), `${table[key]} ${wide[key]}`)).join();
});
thrice("same", (n) => [NaN, 0, -0, "ab", "a" + "b".repeat(n), 1n].map((a, _, all) => all.map((b) => +Object.is(a, b)).join("")).join());
thrice("arguments", (n) => [[], [1], [0.5, , "x"]].map((rest) => Array.of(n, ...rest).join()).join("; "));

function gather(...all) { all.push(all.length); return all; }
gather(1), gather();
%OptimizeFunctionOnNextCall(gather);
const passed = [1, 2];
console.log(gather(...passed), gather.apply(null, passed), passed, gather());

const byId = (n) => ({ 3: n, 1: "a", name: 0.5 });
thrice("elements", (n) => {
  const source = byId(n), { 3: taken, ...rest } = source;
  const copies = [{ ...source }, { 0: 1, ...source }, Object.assign({}, source), Object.assign(() => {}, source, { x: 1 }), rest];
  copies[0][1] = "changed";
  return [...copies, source, Object.seal(byId(n))].map((it) => Object.entries(it).join(" ")).join("; ");
});
thrice("dictionary", (n) => {
  const table = Object.defineProperty({ a: 1, b: 2, c: 3, [symbol]: 4 }, "hidden", { value: 5 });
  for (let index = 0; index < 30; index++) table["k" + index] = index;
  for (let index = n; index < 30; index++) delete table["k" + index];
  const visited = [];
  for (const key in table) visited.push(key, delete table.c);
  return Object.keys(table).concat(visited).join();
});
thrice("frozen", () => [{ a: 1 }, { get a() {} }, new Secret(), {}].map((it) => [Object.isSealed(Object.seal(it)), Object.isFrozen(it), Object.isFrozen(Object.freeze(it))]).join(" "));
thrice("from a map", (n) => {
  const map = new Map([[{ toString: () => (map.clear(), map.set("late", n), "first") }, 1], ["gone", 2]]);
  return show(Object.fromEntries(map)) + " " + new Uint8Array(new Set([n, 7])) + " " + "a".concat(n, [1, 2], null) + "".concat();
});
thrice("inherited element", (n) => {
  Object.defineProperty(parent, 3, { set(value) { this.got = value; }, configurable: true });
  return show(Object.assign(Object.create(parent), byId(n)));
});

function joined(...values) { return `${this}:${values}`; }
thrice("bound", (n) => [[], [1], [1, 2], [1, 2, 3, 4]].map((first) => joined.bind("t", ...first)).map((f) => [f(), f(n), f(n, 8, 9), f.bind(0, 5)(6)].join(" ")).join("; "));
