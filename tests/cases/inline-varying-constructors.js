// `new` with constructors that vary, and arguments that travel in lists.
function Plain(...values) {
  this.values = values;
}
class Base {
  constructor(first, second = 7) {
    this.sum = `${first}${second}${new.target.name}`;
  }
}
class Implicit extends Base {}
class Spreading extends Base {
  constructor(...values) {
    super(...values);
    this.count = values.length;
  }
}
class Changing extends Base {
  constructor(...values) {
    values.reverse();
    super(...values);
  }
}
function Replacing() {
  return { replaced: arguments.length };
}
const makers = [Plain, Base, Implicit, Spreading, Changing, Replacing, Array, Plain.bind(null, "bound")];
const lists = [[], [1], [1, "b"], [1.5, 2], [1, , 3], [1, 2, 3, 4, 5, 6], Array(70).fill(1), Object.freeze([4, 5])];
const make = (Maker, list) => new Maker(...list);
const call = (callee, list) => callee.apply("this", list);
function describe(...values) {
  return `${this}:${values.length}:${values[1]}:${values[5]}`;
}

function round() {
  let text = "";
  for (const list of lists) {
    for (const Maker of makers) text += JSON.stringify(list.length === 1 && Maker === Array ? 0 : make(Maker, list));
    for (const callee of [describe, Math.max, describe.bind("bound", 0)]) text += call(callee, list);
    text += describe.bind("fresh", list.length)(...list, 1) + describe.bind(2, 3)(4);
  }
  return [...text].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 0);
}
const rounds = () => console.log(...new Set(Array.from({ length: 12 }, round)));
rounds();
Plain.prototype = { toJSON: () => "another prototype" };
rounds();
Array.prototype[1] = "inherited";
rounds();
delete Array.prototype[1];
const Named = { ["computed" + "Name"]: function (value) { this.value = value; } }.computedName;
console.log(JSON.stringify(make(Named, [3])), Named.name);
for (const wrong of [() => 1, Math.max, {}, 5]) {
  try {
    make(wrong, [1]);
  } catch (error) {
    console.log(error.name);
  }
}

// Looking up the prototype may change the array that was spread.
let spread;
const meddling = new Proxy(Plain, { get: (target, key) => (spread.push(0), target[key]) });
function construct(Maker, list) {
  return new Maker(...list).values.length;
}
let total = 0;
for (let turn = 0; turn < 2000; turn++) total += construct(turn > 1990 ? meddling : Plain, (spread = [1, 2]));
console.log(total);

// Heirs of a known prototype, with more fields than fit inside, and `in` on known shapes.
const parent = { inherited: 1 };
function heir(turn) {
  const object = Object.create(parent);
  for (let bit = 0; bit < 5; bit++) if (turn & (1 << bit)) object.a = object[`b${bit}`] = bit;
  object.c = object.d = object.e = object.f = object.g = object.h = object.i = turn;
  return object;
}
class Marked {
  #mark;
  static has(object) {
    return object.known + (#mark in object) + ("late" in object) * 2 + ("known" in object) * 4;
  }
  known = 0;
}
const marked = new Marked();
total = 0;
for (let turn = 0; turn < 3000; turn++) {
  if (turn === 2000) Marked.prototype.late = undefined;
  if (turn === 2500) delete Marked.prototype.late;
  const object = heir(turn);
  total += object.inherited + object.c + object.i + Marked.has(turn > 2900 ? { known: 1 } : marked);
}
console.log(total);

// `arguments` is passed on as it is by then.
const changes = [
  () => {},
  (list) => (list.length = 1),
  (list) => (list.length = 9),
  (list) => (list.length = "2"),
  (list) => (list.length = -1),
  (list) => delete list[1],
  (list) => delete list.length,
  (list) => Object.defineProperty(list, "length", { get: () => 2 }),
  (list) => Object.defineProperty(list, 1, { get: () => "got" }),
  Object.freeze,
];
function relay() {
  "use strict";
  arguments[0](arguments);
  return describe.apply("this", arguments);
}
let relayed;
for (let turn = 0; turn < 200; turn++) relayed = changes.map((change) => relay(change, 1, 2));
console.log(relayed.join(" "));
