// Deep recursion fits by every way of calling, and runaway recursion is a RangeError that can be caught.
let left;
const bound = (() => (left-- ? bound() + 1 : 0)).bind(null);
const accessors = {
  get down() { return left-- ? this.down + 1 : 0; },
  set up(count) { if (left--) this.up = count + 1; else this.count = count; },
};
function Nested() { this.depth = left-- ? new Nested().depth + 1 : 0; }
const ways = {
  plain: function plain() { return left-- ? plain() + 1 : 0; },
  call: function call() { return left-- ? call.call(null) + 1 : 0; },
  apply: function apply() { return left-- ? apply.apply(null, []) + 1 : 0; },
  reflect: function reflect() { return left-- ? Reflect.apply(reflect, null, []) + 1 : 0; },
  spread: function spread(...rest) { return left-- ? spread(...rest) + 1 : 0; },
  bound,
  getter: () => accessors.down,
  setter: () => { accessors.up = 0; return accessors.count; },
  construct: () => new Nested().depth,
};
function overflow(action) {
  try { return action(); } catch (error) { return error instanceof RangeError; }
}
for (const name in ways) {
  left = 2000;
  console.log(name, ways[name]());
}
left = -1;
console.log(overflow(ways.plain), overflow(ways.getter), overflow(ways.bound));

const converts = { valueOf: () => +converts };
console.log(overflow(() => +converts));

class Base { constructor(a, b) { this.sum = a + b; this.target = new.target.name; } }
const BoundBase = Base.bind(null, 1);
console.log(new BoundBase(2), BoundBase.name, BoundBase.length, Reflect.construct(BoundBase, [3], Nested).target);
console.log(Object.getOwnPropertyNames(function () { "use strict"; }), Object.getOwnPropertyNames(() => {}));
