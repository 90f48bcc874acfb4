// Guards a field that was never overwritten, in an object that a call gives other fields and then another value.
const changes = {
  prototype(o) { Object.setPrototypeOf(o, null); o.x = 7; },
  redefined(o) { Object.defineProperty(o, "x", { value: 7, enumerable: false }); },
  neighbour(o) { Object.defineProperty(o, "y", { enumerable: false }); o.x = 7; },
  sealed(o) { Object.seal(o); o.x = 7; },
  deleted(o) { delete o.x; o.x = 7; },
};
for (const name in changes) {
  // Each gets its own code and shapes.
  const make = new Function(`return { ${name}: 0, y: 1, x: 1 };`);
  const read = new Function("o", "change", `const ${name} = o.x; change(o); return ${name} * 10 + o.x;`);
  const change = new Proxy(changes[name], {}), results = new Set();
  for (let i = 0; i < 1000; i++) results.add(read(make(), change));
  console.log(name + " " + [...results]);
}
