// Guards a callee's parameter that has the same register as its caller's list of arguments.
function nulls(a, b, c, d) { return (a == null) + (b == null) + (c == null) + (d == null); }
function run(...rest) { return nulls(null, null, null, null) + rest.length; }
const results = new Set();
for (let i = 0; i < 2000; i++) results.add(run(1));
console.log([...results].join());
