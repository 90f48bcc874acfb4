// Calls every function of the library with extreme receivers and arguments. Each call may throw, and none may crash.

function libraryFunctions() {
  const found = new Set(), seen = new Set();
  const visit = (object) => {
    if (Object(object) !== object || seen.has(object)) return;
    seen.add(object);
    if (typeof object === "function") found.add(object);
    for (const key of Reflect.ownKeys(object)) {
      const { value, get, set } = Reflect.getOwnPropertyDescriptor(object, key);
      for (const member of [value, get, set]) visit(member);
    }
    visit(Object.getPrototypeOf(object));
  };
  const own = new Set(["libraryFunctions", "sweep", "extremes", "receivers", "setInterval", "setTimeout", "queueMicrotask", "print", "console"]);
  seen.add(globalThis);
  for (const name of Object.getOwnPropertyNames(globalThis)) if (!own.has(name)) visit(globalThis[name]);
  const hidden = [[].values(), ""[Symbol.iterator](), new Map().keys(), new Set().keys(), "".matchAll(/a/g)];
  hidden.push([].values().drop(0), (function* () {})(), (async function* () {})());
  hidden.forEach(visit);
  return found;
}

function extremes() {
  const numbers = [-Infinity, -(2 ** 53), -(2 ** 31) - 1, -(2 ** 31), -1, -0, 0, 1, 2, 37, 101, 2 ** 31 - 1, 2 ** 31];
  numbers.push(2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1, 8.64e15, 2 ** 64, 1e308, 5e-324, Infinity, NaN);
  const texts = ["", "\ud800", "%", "$<$'$99", "9".repeat(400), "1e99999999999999999999", "-275760-99-99T99:99+99:99"];
  return [...numbers, ...texts, 2n ** 64n, -(2n ** 200n), undefined, null, Symbol()].map((value) => () => value);
}

function receivers() {
  const detached = (make) => { const buffer = new ArrayBuffer(16), view = make(buffer); buffer.transfer(); return view; };
  const resizable = () => new ArrayBuffer(16, { maxByteLength: 64 });
  const shrunk = (make) => { const buffer = resizable(), view = make(buffer); buffer.resize(3); return view; };
  const revoked = (target) => { const { proxy, revoke } = Proxy.revocable(target, {}); revoke(); return proxy; };
  return [
    () => "ab\ud800é", () => 1e21, () => -5e-324, () => 2n ** 70n, () => [3, , 1.5], () => Object.freeze([1]),
    () => ({ length: 2, size: 2 ** 53, has() {}, keys: () => [1].values(), raw: "ab" }), () => Object.create(null),
    () => function () {}, () => new Date(8.64e15), () => new Date(NaN), () => Object.assign(/(?<a>a)|/gy, { lastIndex: 2 ** 53 }),
    () => new Map([[1, 2]]), () => new Set([1]), () => new WeakMap(), () => new Error(), () => [1].values(),
    () => new Float64Array(3), () => new BigInt64Array(3), () => new Uint8Array(resizable(), 8), resizable,
    () => new DataView(resizable(), 1), () => detached((buffer) => buffer), () => detached((buffer) => new Int32Array(buffer)),
    () => shrunk((buffer) => new Int16Array(buffer, 4, 4)), () => shrunk((buffer) => new DataView(buffer, 4)),
    () => revoked([]), () => class extends Uint8Array {}, () => class extends Array {},
  ];
}

/** Makes about `rounds` calls of each function, chosen by `seed`. Gives how many functions there were. */
function sweep(seed, rounds) {
  const pick = (choices) => choices[((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % choices.length];
  const objects = receivers(), values = [...extremes(), ...extremes(), ...objects];
  const functions = libraryFunctions();
  const attempt = (call) => {
    try {
      const result = call();
      if (result instanceof Promise) result.catch(() => {});
      return true;
    } catch (error) {
      return !(error instanceof TypeError);
    }
  };
  for (const target of functions) {
    const accepts = (make) => [0, () => {}, 1n, []].some((value) => attempt(() => Reflect.apply(target, make(), [value, value])));
    const fitting = [...objects.filter(accepts), pick(objects)];
    for (let round = 0; round < rounds; round++) {
      const list = Array.from({ length: pick([1, 2, 2, 3, 3, 4, 7]) }, () => pick(values)());
      attempt(() => Reflect.apply(target, pick(fitting)(), list));
      attempt(() => Reflect.construct(target, list));
    }
  }
  return functions.size;
}

print(sweep(globalThis.seed ?? 1, globalThis.rounds ?? 20) > 500 ? "ok" : "the library was not found");
