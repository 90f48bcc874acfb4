// Guards the missing arguments of a bound function that is found to be the target only after specialization.
function types(a, b, c, d) { return [a, b, c, d].map(x => typeof x).join(); }
const bound = types.bind(null);
function relay(callee) { return callee(); }
for (let i = 0; i < 10; i++) { relay(() => 1); relay(Math.random); relay(function () {}); }
function run(x, y) { const holder = { callee: null }; holder.callee = bound; let sum = x + y; return relay([bound][0]); }
const results = new Set();
for (let i = 0; i < 30000; i++) results.add(run(i, i));
console.log([...results].join(" "));
