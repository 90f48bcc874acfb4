// The first generator of a closure must behave as if the closure's `prototype` had been there from the start.
const make = () => function* named(a) { yield 1; };
const Shared = Object.getPrototypeOf(make()).prototype;
const cases = {
  asked: (f, g) => [Object.getPrototypeOf(g) === f.prototype, Object.getPrototypeOf(f.prototype) === Shared],
  askedLater: (f, g) => [f.prototype === g.__proto__, g instanceof f, g instanceof make()],
  extended: (f, g) => ((f.prototype.extra = 2), [g.extra, make()().extra]),
  overridden: (f, g) => ((f.prototype.next = () => ({ value: "own" })), [g.next().value]),
  replaced: (f, g) => ((f.prototype = {}), [g instanceof f, f() instanceof f, g.next().value]),
  second: (f, g) => [Object.getPrototypeOf(f()) === Object.getPrototypeOf(g)],
  others: (f, g) => [Object.getPrototypeOf(make()()) === Object.getPrototypeOf(g)],
  moved: (f, g) => (Object.setPrototypeOf(g, null), [f.name, Object.getPrototypeOf(g)]),
  frozen: (f, g) => (Object.freeze(g), [Reflect.setPrototypeOf(g, f.prototype), Object.isFrozen(g), ...g]),
  inherited: (f, g) => { const heir = Object.create(g); f.prototype.extra = 3; return [heir.extra, heir instanceof f]; },
  proxied: (f, g) => [Object.getPrototypeOf(new Proxy(g, {})) === f.prototype],
  unasked: (f, g) => [Shared.isPrototypeOf(g), g instanceof Iterator, String(g), Reflect.ownKeys(g).length, ...g],
  given: (f, g) => ((f.own = 1), (g.own = 2), [Reflect.ownKeys(f), g.own, g instanceof f]),
};
for (const [name, check] of Object.entries(cases)) {
  const results = new Set();
  for (let turn = 0; turn < 40; turn++) {
    const f = make();
    results.add(JSON.stringify(check(f, f())));
  }
  console.log(name, ...results);
}

// The closure must not keep it alive.
const lasting = make();
let isFreed = false;
const registry = new FinalizationRegistry(() => (isFreed = true)), ballast = [];
(() => registry.register(lasting()))();
(function wait(turns) {
  if (isFreed || turns === 0) return console.log("freed", isFreed, lasting() instanceof lasting, typeof registry);
  ballast.push(new Array(200000).fill(0));
  setTimeout(wait, 1, turns - 1);
})(200);
