// Suspending inside loops, try blocks and expressions, and delegating.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

function* nested(limit) {
  let total = 0;
  for (let i = 0; i < limit; i++) {
    const label = `row ${i}`;
    for (const j of [0, 1]) {
      try { total += (yield [label, j, total]) ?? 1; } catch (error) { yield error; } finally { if (j) yield "finally"; }
    }
  }
  return total;
}
show("nested loops", () => [...nested(2)]);
show("throw and return", () => { const g = nested(2); return [g.next(), g.throw("e"), g.next(), g.return(7), g.next(), g.next()]; });
show("operands survive", () => { const g = (function* (a) { return [a, yield, Math.max(a, yield), { a, b: yield }]; })(5); g.next(); g.next(1); g.next(9); return g.next(2); });
show("a register is reused", () => [...(function* () { for (const n of [1, 2]) { { let a = n; for (let i = 0; i < 2; i++) yield a; } { let b = -n; for (let i = 0; i < 2; i++) yield b; } } })()]);
show("parameters come first", () => { (function* ({ a }) {})(); });
show("before the start", () => { const g = nested(1); return [g.return(1), g.next()]; });
show("running", () => { const g = (function* () { g.next(); })(); g.next(); });
show("delegating", () => { const result = { value: 1 }, g = (function* () { yield* { [Symbol.iterator]: () => ({ next: () => result }) }; })(); return g.next() === result; });
show("delegated return", () => { const g = (function* () { yield yield* nested(1); })(); g.next(); g.next(); return [g.next(), g.return(4), g.next()]; });
show("helpers", () => nested(9).filter(Array.isArray).drop(1).flatMap((row) => row).map(String).take(4).toArray());
show("helpers close", () => { const log = []; const source = (function* () { try { yield 1; yield 2; } finally { log.push("closed"); } })(); return [source.find((n) => n === 1), log]; });
show("Iterator.from", () => Iterator.from({ n: 0, next() { return { value: this.n, done: this.n++ > 2 }; } }).reduce((a, b) => a + b));
show("collections", () => { const map = new Map([[1, 2], [3, 4]]), seen = []; for (const [key] of map) { seen.push(key); map.delete(3); if (key < 9) map.set(key + 5, 0); } return [seen, [...new Set("a😀a").entries()], [...Map.groupBy([1, 2, 3], (n) => n % 2)]]; });
