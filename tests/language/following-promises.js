// A promise that is resolved with another follows it in the same steps, whatever a script has done to the other.
const log = [];
const follow = (name, leader) =>
  new Promise((resolve) => resolve(leader)).then(
    (value) => log.push(`${name} gave ${value}`),
    (reason) => log.push(`${name} threw ${reason?.name ?? reason}`),
  );
const withConstructor = (get) => Object.defineProperty(Promise.resolve("value"), "constructor", { get });
class Derived extends Promise {
  constructor(executor) {
    log.push("derived");
    super(executor);
  }
}

follow("plain", Promise.resolve(1));
follow("rejected", Promise.reject(2));
follow("pending", Promise.resolve().then(() => 3));
follow("derived", Derived.resolve(4));
follow("watched", withConstructor(() => (log.push("constructor"), Promise)));
follow("throwing", withConstructor(() => null.x));
follow("borrowed", { then: Promise.prototype.then });
const late = {};
const leader = Promise.resolve(late);
late.then = (resolve) => resolve("late");
follow("late", leader);

let ticks = Promise.resolve();
for (let tick = 0; tick < 6; tick++) ticks = ticks.then(() => log.push(tick));
ticks.then(() => console.log(log.join("\n")));
