// Guards the keys that a shape keeps for `for`-`in`, while objects and their prototypes gain elements and properties.
const top = {}, middle = Object.create(top);
const make = () => Object.assign(Object.create(middle), { a: 1, b: 2 });
function list(subject) {
  let keys = "";
  for (const key in subject) keys += key;
  return keys;
}
const changes = [
  () => {}, (o) => { o[0] = 1; }, () => { top.c = 1; }, () => { delete top.c; }, () => { middle[3] = 1; },
  () => { delete middle[3]; }, () => { Object.setPrototypeOf(top, { d: 1 }); }, () => { Object.setPrototypeOf(top, null); },
];
for (const change of changes) {
  const seen = new Set();
  for (let i = 0; i < 200; i++) seen.add(list(make()));
  const object = make();
  change(object);
  console.log([...seen].join(), list(object), list("xy"), list(null));
}
