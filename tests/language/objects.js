// Properties, attributes, prototypes and proxies, with the messages of what is refused.
function show(...attempts) {
  for (const attempt of attempts) {
    try {
      console.log(attempt());
    } catch (error) {
      console.log(`${error.name}: ${error.message}`);
    }
  }
}

const names = (object) => Reflect.ownKeys(object).map(String).join();

show(
  () => names({ b: 1, 2: 1, [Symbol.iterator]: 1, a: 1, 1: 1, 4294967295: 1, 4294967294: 1 }),
  () => names(Object.assign(new String("ab"), { 5: 1, x: 1 })),
  () => names(Object.assign([1, , 3], { x: 1 })),
  () => { const o = { a: 1, b: 2, c: 3 }; delete o.a; o.a = 4; return JSON.stringify(o); },
  () => { const o = { a: 1, b: 2 }; Object.defineProperty(o, "a", { get: () => 5 }); return JSON.stringify(o); },
  () => { const o = { get a() { delete this.b; return 1; }, b: 2, c: 3 }; return Object.entries(o).join(";"); },
  () => { const a = [1, 2, 3]; Object.defineProperty(a, 1, { configurable: false }); a.length = 0; return a.join(); },
  () => { const a = []; a[4294967294] = 1; a[4294967295] = 2; return a.length; },
  () => [Object.isFrozen(Object.seal({})), Object.isFrozen(Object.seal({ a: 1 })), Object.isSealed(Object.freeze([1]))].join(),
  () => (function (a, b) { arguments[0] = 7; b = 8; delete arguments[0]; a++; return [a, arguments[0], arguments[1]].join(); })(1, 2),
  () => { class C { #x = 1; bump() { return ++this.#x; } } return Object.freeze(new C()).bump(); },
  () => { const t = new Int8Array(1); t["1.5"] = t["-0"] = t["01"] = 1; return names(t); },
);

show(
  () => { "use strict"; Object.freeze({ a: 1 }).a = 2; },
  () => { "use strict"; Object.preventExtensions({}).a = 2; },
  () => { "use strict"; ({ get a() {} }).a = 2; },
  () => { "use strict"; "text".a = 2; },
  () => { "use strict"; delete Object.seal({ a: 1 }).a; },
  () => Object.defineProperty(Object.freeze({ a: 1 }), "a", { value: 2 }),
  () => Object.defineProperty(Object.freeze({}), "a", { value: 2 }),
  () => Object.defineProperty({}, "a", { get: 1 }),
  () => Object.defineProperty({}, "a", { get() {}, value: 1 }),
  () => Object.defineProperty(1, "a", {}),
  () => { const a = {}; Object.setPrototypeOf(a, Object.create(a)); },
  () => Object.create(1),
  () => Object.keys(null),
  () => Object.fromEntries([1]),
  () => { [].length = -1; },
  () => "a" in "b",
  () => ({}) instanceof ({}),
  () => `${Object.create(null)}`,
  () => Map.prototype.get.call({}),
  () => Map(),
  () => new WeakMap().set(1, 1),
);

const log = [];
const spy = new Proxy({ a: 1 }, new Proxy({}, { get: (_, trap) => void log.push(trap) }));
show(
  () => { spy.b = spy.a; delete spy.a; "a" in spy; ({ ...spy }); return log.splice(0).join(); },
  () => { Object.freeze(spy); return log.splice(0).join(); },
  () => { "use strict"; new Proxy({}, { set: () => false }).a = 1; },
  () => Object.keys(new Proxy(Object.freeze({ a: 1 }), { ownKeys: () => [] })),
  () => { const { proxy, revoke } = Proxy.revocable([], {}); revoke(); return Array.isArray(proxy); },
  () => { const target = {}; Object.setPrototypeOf(target, new Proxy(target, {})); return target.a; },
);
