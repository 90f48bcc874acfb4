// The short ways of arrays, typed arrays and bound functions, and what is just beyond each.
const show = (value) => JSON.stringify(value, (_, part) => (typeof part === "bigint" ? `${part}n` : (part ?? String(part))));
const line = (...values) => console.log(values.map(show).join(" "));
const { slice } = Array.prototype;

const frozen = Object.freeze([1, 2.5, "c", NaN]);
line(frozen.indexOf(2.5), frozen.includes(NaN), frozen.lastIndexOf(1), frozen.join("-"), Object.freeze(["a", "b"]).join());

const found = /(a)(b)?/.exec("a");
line(found.slice(1), Object.keys(found.slice()), Object.keys(found.concat(found)), Object.keys(found.splice(0, 1)));
found.constructor = { [Symbol.species]: function () { this.own = true; } };
line(found.slice(0, 1));
const unspread = Object.assign([1, 2], { [Symbol.isConcatSpreadable]: false });
const spread = { 0: "x", length: 1, [Symbol.isConcatSpreadable]: true };
line([0].concat({ plain: 1 }, unspread, spread, Object.create(spread)));

function rest() {
  "use strict";
  const all = slice.call(arguments, 1);
  arguments.length = 2;
  const shorter = slice.call(arguments);
  arguments.length = 5;
  delete arguments[1];
  return [all, shorter, Object.keys(slice.call(arguments))];
}
line(rest(1, 2.5, "c"), slice.call({ 0: "a", 1: "b", length: 2 }, -1), slice.call({ 0: "a", length: -1 }));
line(slice.call(Object.setPrototypeOf({ 0: "a", length: 2 }, new Proxy({}, { has: () => true, get: () => "p" }))));

const ramp = Array.from({ length: 70 }, (_, index) => index * 997 - 30000.5);
const classes = [Int8Array, Uint8ClampedArray, Int16Array, Uint16Array, Uint32Array, Float32Array, Float64Array];
line(classes.map((To) => classes.reduce((sum, From) => sum + new To(new From(ramp)).reduce((a, b) => a + b), 0)));
line(classes.map((Class) => new Class(ramp).indexOf(new Class(ramp)[66])), new Float32Array(40).fill(1).fill(-0, 35).indexOf(0));
line(new Uint8Array([1, 2, "3", { valueOf: () => 4 }, 5]).join(), String.fromCharCode.apply(null, new Uint16Array([104, 1078])));
const wide = new BigInt64Array(2);
wide[0] = 2n ** 63n;
wide[1] = "5";
wide[2] = 1n;
line(wide[0], wide[1], wide[2], new BigUint64Array(wide)[0], (-3n) ** 79n, 3n ** 81n, BigInt(-(2 ** 53)));

const literal = (last) => eval(`() => [${ramp}, -0, ${ramp.map(Math.round)}, ${last}, ${ramp}]`);
for (const make of [literal("1e21"), literal("'text'"), literal("")]) {
  for (let turn = 0; turn < 30; turn++) make().fill(0);
  line(make().length, Object.is(make()[70], -0), make().slice(139, 143), 141 in make());
}

function report(...values) {
  return new.target ? { isNew: new.target === report } : [this.name, ...values].join();
}
const callIt = (callee) => callee(1, 2, 3, 4, 5);
const newIt = (callee) => new callee();
const bounds = [report.bind({ name: "a" }), report.bind({ name: "b" }, 0), report.bind({ name: "c" }).bind(null), Math.max.bind(null)];
for (let turn = 0; turn < 100; turn++) bounds.map(callIt), bounds.slice(0, 3).map(newIt);
line(bounds.map(callIt), bounds.slice(0, 3).map(newIt), bounds.map((bound) => bound.name + bound.length));
try {
  callIt(class {}.bind(null));
} catch (error) {
  line(error.name);
}
for (let round = 0; round < 3; round++) {
  const made = () => {};
  made.extra = round;
  line(Reflect.ownKeys(made), Reflect.ownKeys(Object.assign(() => {}, { extra: round })));
}

const first = new Uint8Array(8);
const second = first.subarray(4);
first.buffer.transfer();
const orders = (left, right) => [left < right, left <= right, left > right, left >= right, left == right, left === right].map(Number).join("");
for (let turn = 0; turn < 100; turn++) orders(BigInt(turn), 50n);
line(first.length, second.length, orders(-1n, 1n), orders(2n ** 200n, 2n ** 200n), orders(-(2n ** 70n), -3n), orders(1n, 1), orders(2n, "1"));

// Sloppy `arguments` alias the parameters, whichever way they are read.
const gather = (...values) => values;
function aliased(change, first, second) {
  first = "assigned";
  change(arguments);
  return [slice.call(arguments, 1), gather.apply(null, arguments).slice(1), first, second, Object.keys(arguments).join("")];
}
for (const change of [
  () => {},
  (all) => (all[2] = "written"),
  (all) => (all[3] = "beyond"),
  (all) => delete all[1],
  (all) => (all.length = 2),
  (all) => Object.defineProperty(all, 1, { get: () => "got" }),
  (all) => (Object.preventExtensions(all)[7] = 1),
  (all) => (Object.freeze(all)[1] = 1),
]) {
  line(aliased(change, 1, 2, 3), aliased(change, 1));
}
line(gather.apply(null, [1, , 2.5]), gather.apply(null, [0.5, 1]), gather.apply(null, { length: 2, 0: "a", get 1() { return "b"; } }));
class List extends Array {}
line([new List(3), new List(1, 2.5), new List(5000), new List()].map((list) => [list instanceof List, list.length, list[1]]));

const [early, late] = [new Date(0), Object.assign(new Date(5), { valueOf: () => -1 })];
const text = Object.assign(new String("own"), { valueOf: Date.prototype.valueOf });
line(early - new Date(3), early < late, +new Date(NaN), typeof (early + 1), new String("a") + 1, `${text}`);
line(["-0", "007", "-123456789012345", "1234567890123456789"].map((digits) => BigInt(digits).toString(16) + BigInt(digits)));
for (const fails of [() => text + 1, () => BigInt("1.0"), () => BigInt("-")]) {
  try {
    line(fails());
  } catch (error) {
    line(error.name);
  }
}
Object.defineProperty(Number.prototype, Symbol.toStringTag, { get: () => "Tagged" });
line(Object.prototype.toString.call(1), Object.prototype.toString.call(""));

// A parameter shows a write to `arguments` wherever it is used afterwards.
const spoil = (all) => void (all[0] = "spoiled");
line(
  (function (a) { const before = a; spoil(arguments); return [before, arguments[0]]; })(1),
  (function (a) { spoil(arguments); return a; })(1),
  (function (a) { const later = () => a; spoil(arguments); return later(); })(1),
  (function (a) { spoil(arguments); return hoisted(); function hoisted() { return a; } })(1),
  (function (a) { var seen; for (let turn = 0; turn < 2; turn++) { seen = a; spoil(arguments); } return seen; })(1),
  (function (a) { var seen; [seen = a] = [spoil(arguments)]; return seen; })(1),
  (function (a) { switch (0) { default: return a; case spoil(arguments): } })(1),
  (function (a) { var seen; for ([seen = a] of [[spoil(arguments)]]); return seen; })(1),
  (function (a) { var seen; [seen = a] = [(() => { 0; }, spoil(arguments))]; return seen; })(1),
  (function (a) { var seen; [seen = a] = [(() => { spoil(arguments); })()]; return seen; })(1),
  (function (a) { var all = arguments; a = "assigned"; return all[0]; })(1),
  (function* (a) { spoil(arguments); yield a; })(1).next().value,
);
