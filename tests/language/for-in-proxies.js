// `for`-`in` asks a proxy about each key when its turn comes, and never springs `has`.
function keysOf(object, visit = () => {}) {
  const keys = [];
  for (const key in object) {
    keys.push(key);
    visit();
  }
  return keys.join();
}

const shrinking = new Proxy({ a: 1, b: 2, c: 3 }, {});
console.log(keysOf(shrinking, () => delete shrinking.b));

const virtual = new Proxy({}, {
  ownKeys: () => ["a", "hidden", "b"],
  getOwnPropertyDescriptor: (_, key) => ({ value: 1, enumerable: key !== "hidden", configurable: true }),
});
console.log(keysOf(virtual), keysOf(Object.create(virtual)));

const sprung = [];
const watcher = new Proxy({}, { get: (_, trap) => void sprung.push(trap) });
keysOf(new Proxy({ a: 1, b: 2 }, watcher), () => sprung.push("body"));
console.log(sprung.join());
