// Guards the entry of each builtin: optimized code calls it before anything else has.
function attempt(builtin) {
  try { builtin(); } catch {}
  return 1;
}
for (let i = 0; i < 2000; i++) attempt([Math.abs, Math.sign, () => {}, null][i & 3]);
const classes = [Object, Function, Array, String, Number, Boolean, Symbol, BigInt, Error, Map, Set, WeakMap, RegExp, Date,
  ArrayBuffer, DataView, Object.getPrototypeOf(Int8Array), Math, JSON, Reflect];
const builtins = classes.flatMap((holder) => [holder, holder.prototype ?? {}])
  .flatMap((holder) => Reflect.ownKeys(holder).map((key) => Object.getOwnPropertyDescriptor(holder, key)))
  .flatMap(({ value, get }) => [value, get].filter((part) => typeof part === "function"));
console.log(builtins.includes(Object.groupBy), builtins.map(attempt).length > 350);
