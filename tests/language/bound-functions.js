// A bound function has the length and name that its target had when it was bound.
function target(a, b, c) {}
const early = target.bind(null, 1);
Object.defineProperty(target, "name", { value: "renamed" });
Object.defineProperty(target, "length", { value: 9 });
const late = target.bind(null, 1);
const given = ((a) => a).bind(null, 1, 2);
given.extra = 1;
const twice = Math.max.bind(null).bind(null, 1);
const computed = { ["com" + "puted"]() {} }.computed.bind();
for (const bound of [computed, early, late, given, twice, class Named {}.bind(), function* steps() {}.bind()]) {
  console.log(JSON.stringify(bound.name), bound.length, Reflect.ownKeys(bound).join(), "prototype" in bound);
}

// These are printed before anything has asked for their names.
const fresh = () => function inner() {};
const renamed = fresh(), before = renamed.bind();
Object.defineProperty(renamed, "name", { value: "other" });
console.log(fresh().bind(), before, Math.min.bind(), { ["a" + 1]() {}, [Symbol("b")]: () => {}, [Symbol()]() {} });
