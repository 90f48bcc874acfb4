// Guards the error of `call` and `apply` for what is no function, which describes that value.
const { call, apply } = Function.prototype;
function attempt(target) {
  const results = [];
  try { results.push(call.call(target)); } catch (e) { results.push(e.message.includes("5")); }
  try { results.push(apply.call(target, null, [])); } catch (e) { results.push(e.message.includes("5")); }
  return results.join();
}
const results = new Set(), one = () => 1;
for (let i = 0; i < 2000; i++) results.add(attempt(i < 1500 ? one : 5));
console.log([...results].join(" "));
