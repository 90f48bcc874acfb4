// Guards a global that was inherited while it was configurable, which an heir's own property then shadows.
globalThis.level = 1;
level = "a";
level = {};
level = 5;
const child = Object.create(globalThis), grandchild = Object.create(child);
function inherited(object) { return object.level; }
inherited(grandchild);
inherited(grandchild);
Object.defineProperty(globalThis, "level", { configurable: false });

function read() { return level; }
for (let i = 0; i < 1000; i++) read();
Object.defineProperty(child, "level", { value: 2 });
console.log(read() + " " + inherited(grandchild));
level = 6;
console.log(read() + " " + inherited(grandchild));
