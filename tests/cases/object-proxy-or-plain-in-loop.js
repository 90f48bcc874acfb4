// Guards the parts of a proxy, in a loop whose one object may as well be a plain one.
const proxy = new Proxy({}, { get: () => 2 });
const plain = { x: 1.5, y: 1.23456789, z: 1.3333333333, w: 1.7777777777, v: 3.14159265 };
function sum() {
  let total = 0;
  for (let i = 0; i < 10; i++) { total += this.x; globalThis.kept = new Array(50).fill(i).join(); }
  return total;
}
let total = 0;
for (let i = 0; i < 300; i++) total += sum.call(i & 1 ? proxy : plain);
console.log(total);
