// Guards the error for a BigInt, where only a conversion is left of the operator.
function times(x) { try { return x * 1; } catch (e) { return e.message; } }
function or(x) { try { return x | 0; } catch (e) { return e.message; } }
const results = new Set();
for (let i = 0; i < 500; i++) for (const x of [{}, "2", 1n, Object(1n)]) results.add(times(x)).add(or(x));
console.log([...results].join());
