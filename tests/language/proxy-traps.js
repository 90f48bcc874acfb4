// Accesses that have met proxies, in functions that are then compiled and meet every other case.
function attempt(f, ...values) {
  try {
    return String(f(...values));
  } catch (error) {
    return error.name;
  }
}
const log = [];
const logging = {
  get(target, key, receiver) { log.push(typeof key + " " + String(key)); return Reflect.get(target, key, receiver); },
  set(target, key, value, receiver) { log.push("set " + String(key)); return Reflect.set(target, key, value, receiver); },
  has(target, key) { log.push("has " + typeof key); return Reflect.has(target, key); },
};
const lying = { get: () => 7, set: () => 1, has: () => 0 };
const fixed = (descriptor) => Object.defineProperty({}, "a", descriptor);
function revoked() {
  const { proxy, revoke } = Proxy.revocable({ a: 1 }, logging);
  revoke();
  return proxy;
}
function revoking() {
  const { proxy, revoke } = Proxy.revocable({ a: 1 }, { get get() { revoke(); return (target) => target.a; } });
  return proxy;
}
const freezes = (answer) => (target) => (Object.freeze(target), answer);
const subjects = {
  logged: () => new Proxy({ a: 1 }, logging),
  array: () => new Proxy([5, 6], logging),
  getter: () => new Proxy({ get a() { return this.b; }, set a(value) { this.b = value; }, b: 2 }, logging),
  bare: () => new Proxy({ a: 1 }, { get: null }),
  nested: () => new Proxy(new Proxy({ a: 1 }, logging), {}),
  callable: () => new Proxy(Object.assign(() => {}, { a: 3 }), logging),
  heir: () => Object.create(new Proxy({ a: 1 }, logging)),
  lied: () => new Proxy({ a: 1 }, lying),
  liedOfArray: () => new Proxy([1], lying),
  liedOfFrozen: () => new Proxy(Object.freeze({ a: 1 }), lying),
  liedOfFrozenArray: () => new Proxy(Object.freeze([1, 2]), lying),
  liedOfClosed: () => new Proxy(Object.preventExtensions({ a: 1 }), lying),
  liedOfFixed: () => new Proxy(fixed({ value: 1 }), lying),
  liedOfSetter: () => new Proxy(fixed({ set() {} }), lying),
  liedOfElement: () => new Proxy(Object.defineProperty([], 1, { value: 1 }), lying),
  liedOfText: () => new Proxy(new String("xy"), lying),
  frozenMeanwhile: () => new Proxy({ a: 1 }, { get: freezes(2), set: freezes(true), has: freezes(false) }),
  refusing: () => new Proxy({}, { set: () => 0 }),
  defining: () => new Proxy({ a: 1 }, { defineProperty(target, key) { log.push("define " + String(key)); return true; } }),
  uncallable: () => new Proxy({}, { get: 1, set: {}, has: "" }),
  revoked,
  revoking,
  plain: () => ({ a: 4 }),
  text: () => "xy",
  nothing: () => null,
};
class Stamp extends function (object) { return object; } {
  #mark = 9;
  static read(object) { return #mark in object && object.#mark; }
}
const accesses = [
  (object) => object.a,
  (object, key) => object[key],
  (object, key) => key in object,
  (object) => (object.a = 8),
  (object, key) => { "use strict"; object[key] = 1.5; return object[key]; },
  (object) => Stamp.read(new Stamp(object)),
];
const keys = ["a", 1, "length", Symbol.species, { toString: () => (log.push("key"), "a") }];
for (const access of accesses) {
  for (const [name, make] of Object.entries(subjects)) {
    for (let turn = 0; turn < 4; turn++) attempt(access, subjects.logged(), keys[turn]);
    if (name === "logged" || name === "plain") %OptimizeFunctionOnNextCall(access);
    log.length = 0;
    const results = keys.slice(0, access.length === 2 ? 5 : 1).map((key) => attempt(access, make(), key));
    console.log(name, results.join(), log.join());
  }
}
