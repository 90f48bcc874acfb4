// Plain promises take a short cut, which must keep the order and the reads of the long way.
const seen = [];
const note = (label) => (value) => seen.push(`${label} ${JSON.stringify(value?.errors ?? value)}`);
class Derived extends Promise {}
const watched = Promise.resolve("watched");
let reads = 0;
Object.defineProperty(watched, "constructor", { get: () => (++reads % 2 ? Promise : Derived) });
const own = Promise.resolve("ignored");
own.then = (fulfill) => (fulfill("first"), fulfill("second"));
for (const method of ["all", "allSettled", "any", "race"]) {
  Promise[method]([1, Promise.resolve(2), watched, own]).then(note(method), note(`${method} failed`));
  Promise[method]([Promise.reject(3), Promise.reject(4)]).then(note(method), note(`${method} failed`));
  Derived[method]([5]).then(note(`derived ${method}`));
}
setTimeout(() => console.log(`${seen.join("\n")}\n${reads}`));
