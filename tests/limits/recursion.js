// Each way to recurse without end throws a RangeError, after which the script goes on.

function chain(first, wrap) {
  for (let i = 0; i < 110000; i++) first = wrap(first);
  return first;
}
const deepArray = chain([], (inner) => [inner]);
const proxies = chain(function () {}, (inner) => new Proxy(inner, {}));
const bound = chain(() => 1, (inner) => Object.defineProperty(inner.bind(), "name", { value: "" }));

const ways = {
  call: function again() { again(); },
  apply: function again() { again.apply(null, [1]); },
  construct() { new (class Again { field = new Again(); })(); },
  getter() { ({ get x() { return this.x; } }).x; },
  setter() { ({ set x(value) { this.x = value; } }).x = 1; },
  toString() { `${{ toString() { return `${this}`; } }}`; },
  valueOf() { +{ valueOf() { return +this; } }; },
  toJSON() { JSON.stringify({ toJSON() { return [this]; } }); },
  trap() { const proxy = new Proxy({}, { get: () => proxy.x }); proxy.x; },
  map: function again() { [1].map(again); },
  sort: function again() { [2, 1].sort(again); },
  replace: function again() { "a".replace(/a/, again); },
  generator() { [...(function* again() { yield* again(); })()]; },
  eval: function again() { eval("again()"); },
  flat() { const loop = []; loop.push(loop); loop.flat(Infinity); },
  join() { [{ toString() { return [this].join(); } }].join(); },
  inspect() { console.log(Object.assign(/a/, { toString() { console.log(this); } })); },
  boundCycle() { const list = []; list.push(Reflect.apply.bind(null, Reflect.apply, null, list), null, []); list[0](); },
  proxyCall: () => proxies(),
};
// These end if the stack is large enough.
const finite = [() => proxies.x, () => Object.keys(proxies), () => Object.getPrototypeOf(proxies), () => JSON.stringify(deepArray)];

for (const [name, way] of [...Object.entries(ways), ...finite.map((way) => ["", way])]) {
  try {
    way();
    if (name) print(`${name} returned`);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

const heir = chain({ x: 1 }, Object.create);
const sum = (n) => (n ? n + sum(n - 1) : 0);
// A chain of bound functions has no limit, from the interpreter or from optimized code.
const callBound = () => bound();
callBound();
%OptimizeFunctionOnNextCall(callBound);
print(bound() + callBound() === 2 && heir.x === 1 && heir instanceof Object && sum(10000) === 50005000 ? "ok" : "wrong");
