// Leaving statements through finally blocks and open iterators.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

function logged(log, name, count = 9) {
  return { [Symbol.iterator]() { return this; }, next: () => ({ value: count, done: count-- === 0 }), return() { log.push(name); return {}; } };
}
show("every way out", () => [0, 1, 2, 3, 4].map((way) => {
  const log = [];
  const run = () => {
    outer: for (const a of logged(log, "a", 1)) {
      try {
        for (const b of logged(log, "b", 1)) {
          try {
            if (way === 1) break outer;
            if (way === 2) continue outer;
            if (way === 3) return "returned";
            if (way === 4) throw "thrown";
          } finally { log.push("inner"); }
        }
      } finally { log.push("outer"); }
    }
  };
  try { log.push(run() ?? "end"); } catch (error) { log.push(error); }
  return log.join();
}));
show("finally overrides", () => { for (;;) try { throw 1; } finally { break; } try { return 1; } finally { return 2; } });
show("the value is taken first", () => { let a = 1; try { return a; } finally { a = 2; } });
show("patterns close", () => { const log = []; let [a] = logged(log, "short"); [a, a] = logged(log, "exhausted", 1); [...a] = logged(log, "rest", 2); try { [a = null.x] = { [Symbol.iterator]: () => ({ next: () => ({}), return() { log.push("threw"); throw 1; } }) }; } catch (error) { log.push(error.name); } return log; });
show("an array that grows", () => { const list = [1]; for (const n of list) if (n < 4) list.push(n + 1); return list; });
show("short arrays", () => { const [a, , b, c = 4] = [1, 2]; const [d, e] = [5]; return [a, b, c, d, e]; });
show("object rest", () => { const key = "b"; const { a, [key]: b, ...rest } = { a: 1, b: 2, c: 3 }; return [a, b, rest]; });
show("for-in", () => { const o = Object.assign(Object.create({ p: 0, a: 0 }), { a: 1, b: 2, 0: 3 }), keys = []; for (const key in o) { keys.push(key); delete o.b; } for (const key in null) keys.push(key); return keys; });
show("loops that start together", () => { let n = 0; do { do { while (n % 3) n++; } while (++n % 2); } while (n < 9); return n; });
show("for-in sees a prototype change", () => {
  const parent = {}, keysOf = () => { const keys = []; for (const key in Object.assign(Object.create(parent), { own: 1 })) keys.push(key); return keys.join(); };
  const seen = [keysOf(), keysOf()];
  Object.defineProperty(parent, "late", { value: 1, configurable: true });
  seen.push(keysOf());
  Object.defineProperty(parent, "late", { enumerable: true });
  seen.push(keysOf());
  delete parent.late;
  seen.push(keysOf());
  parent.added = 1;
  return [...seen, keysOf()];
});
show("for-in sees a deletion", () => [0, 1, 2].map((turn) => { const o = { a: 1, b: 2 }; let keys = ""; for (const key in o) { keys += key; if (turn === 2) delete o.b; } return keys; }));
show("spreads", () => { const ints = [1, 2]; return [[0.5, ...ints, "a"], [...ints, 0.5, ...ints], [...[], ,], { ...{ a: 1, b: 2 }, a: 3, ...{ b: 4 } }]; });
