// Classes made by one piece of code share their fields, and so do the subclasses of one base.
function makeClass() {
  return class {
    constructor(x) {
      this.x = x;
      this.y = 2;
    }
  };
}
class Base {
  constructor(x) {
    this.x = x;
    this.y = 2;
  }
}
const twins = Array.from({ length: 12 }, makeClass);
const heirs = twins.map(
  (_, index) =>
    class extends Base {
      constructor(x) {
        super(x);
        this[`own${index}`] = index;
      }
    },
);

const changes = {
  nothing() {},
  widened: (object) => (object.x = "7"),
  frozen: Object.freeze,
  deleted: (object) => delete object.x,
  accessor: (object) => Object.defineProperty(object, "y", { get: () => 100, set() {} }),
  reordered: (object, all) => (all[5] = { y: 1, x: 50 }),
  primitive: (object, all) => (all[5] = 3),
  proxy: (object, all) => (all[5] = new Proxy(object, { get: () => 9 })),
  newcomer: (object, all) => (all[5] = new (makeClass())(0.5)),
};
let pending = null;
const between = (object) => pending?.(object);
%NeverOptimizeFunction(between);

for (const classes of [twins, heirs]) {
  for (const [name, change] of Object.entries(changes)) {
    const sum = Function(
      "all",
      "between",
      `// ${name} ${classes === twins}
      let total = 0;
      for (const object of all) {
        const before = object.x;
        between(object);
        object.y++;
        total += before * object.y - object.x;
      }
      return total;`,
    );
    const all = classes.map((Class, index) => new Class(index));
    for (let turn = 0; turn < 300; turn++) sum(all, between);
    pending = (object) => object === all[5] && change(object, all);
    const during = sum(all, between);
    pending = null;
    console.log(name, during, sum(all, between));
  }
}
