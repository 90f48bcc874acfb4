const held = [], token = {}, kept = {};
const registry = new FinalizationRegistry((value) => held.push(value.name));
(() => {
  registry.register({}, { name: "dropped" });
  registry.register({}, { name: "withdrawn" }, token);
  registry.register(kept, { name: "kept" });
})();
console.log(registry.unregister(token), registry.unregister(token));
let ballast = [];
(function wait(turns) {
  if (held.length > 0 || turns === 0) return console.log(held, typeof kept, typeof registry);
  ballast.push(new Array(200000).fill(0));
  setTimeout(wait, 1, turns - 1);
})(200);
