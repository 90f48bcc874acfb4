// Array's methods on dense, holey and array-like receivers, which take different paths.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

const receivers = [() => [3, 1.5, 2, 1.5], () => [3, , "b", undefined, NaN], () => ({ 0: 3, 2: 1, length: 3 }), () => Object.freeze([2, 1])];
const calls = [
  ["push", 1, "a"], ["pop"], ["shift"], ["unshift", 0.5], ["slice", -2], ["splice", 1, 1, "x", "y"], ["splice", -1],
  ["concat", [, 1], 2], ["fill", 0, 1, -1], ["reverse"], ["indexOf", 1.5], ["lastIndexOf", 1.5, -2], ["includes", NaN],
  ["includes", undefined], ["join", "|"], ["copyWithin", 1, 0], ["at", -1], ["with", 0, 9], ["toSpliced", 1, 1], ["toReversed"],
  ["sort"], ["toSorted", (a, b) => String(b).localeCompare(String(a))], ["map", (v, i) => i], ["filter", () => true],
  ["reduceRight", (a, b) => `${a}${b}`], ["findLastIndex", (v) => v === undefined], ["every", Boolean], ["flatMap", (v) => [v, [v]]],
];
const spell = (value) => (typeof value === "object" ? `{${Object.entries(value).join(" ")}/${value.length}}` : String(value));
for (const [name, ...values] of calls) {
  for (const make of receivers) show(name, () => { const receiver = make(); return spell(Array.prototype[name].apply(receiver, values)) + spell(receiver); });
}
show("stable", () => Array.from({ length: 50 }, (_, i) => i).sort((a, b) => (a % 3) - (b % 3)).join());
show("cyclic", () => { const a = [1]; a.push([a, 2]); return String(a); });
show("queues", () => [100, 5000].map((size) => {
  const queue = Array.from({ length: size }, (_, n) => ({ n }));
  let total = 0;
  for (let turn = 0; turn < size * 2; turn++) { total += queue.shift().n; if (turn % 4) queue.push({ n: turn }); }
  return [total, queue.length, queue[0]];
}));
show("inherited elements", () => { Array.prototype[1] = "p"; try { return [[0, , 2].slice(), [...[0, ,]], [0, ,].pop(), [0, ,].map(String)]; } finally { delete Array.prototype[1]; } });
show("searching", () => { const long = "x".repeat(30); return [[1, 0].indexOf(-0), [1, 2].indexOf(1.5), [0.5, 2].indexOf(2), [2 ** 31 - 1].indexOf(2 ** 40), ["a", long + long].indexOf("x".repeat(60)), [1, 2n].indexOf(2n)]; });
show("a getter that removes itself", () => { const list = Object.defineProperty([0], 1, { get() { list.length = 1; }, configurable: true }); return list.filter(() => true).length; });
show("an iterator passes a getter that throws", () => { const values = Object.defineProperty([1, 2], 0, { get() { throw 0; } }).values(); try { values.next(); } catch {} return values.next().value; });
