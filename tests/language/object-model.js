// Changes a small world of objects at random, and reads it back through sites that have cached what they saw.
function play(seed, steps) {
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const pick = (list) => list[below(list.length)];
  const keys = ["a", "b", "c", "length", "0", "1", "5000"];
  const values = [1, 2, 0.5, "s", undefined, null, {}, { p: 1 }];
  const makers = [() => ({}), () => ({ a: 1, b: 2 }), () => [1, 2], () => function () {}, () => Object.create(null)];
  const world = [];
  for (let i = 0; i < 6; i++) world.push(below(2) && i ? Object.create(pick(world)) : pick(makers)());

  // Each object has sites of its own, which stay monomorphic for a while.
  const access = (key) => (key < "a" ? `o[${key}]` : `o.${key}`);
  const sites = (body) => world.map((_, i) => keys.map((key) => Function("o", "v", `${body(key)} // ${i}`)));
  const loads = sites((key) => `return ${access(key)}`);
  const stores = sites((key) => `"use strict"; ${access(key)} = v`);

  let hash = 0;
  const note = (value) => {
    const text = typeof value === "object" && value ? `#${values.indexOf(value)}` : String(value);
    for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  };
  const attributes = () => ({ configurable: below(12) > 0, enumerable: below(2) > 0 });
  const changes = [
    (o, key) => Reflect.deleteProperty(o, key),
    (o, key, value) => Reflect.defineProperty(o, key, { value, writable: below(3) > 0, ...attributes() }),
    (o, key, value) => Reflect.defineProperty(o, key, { get: () => value, set: pick([note, undefined]), ...attributes() }),
    (o) => Reflect.setPrototypeOf(o, below(6) ? pick(world) : null),
    (o) => void (below(5) || pick([Object.freeze, Object.seal, Object.preventExtensions])(o)),
    (o) => void (world[below(world.length)] = below(2) ? Object.create(o) : pick(makers)()),
    (o) => Object.keys(o).join(),
  ];
  for (let step = 0; step < steps; step++) {
    const [i, k, choice] = [below(world.length), below(keys.length), below(10)];
    const value = keys[k] === "length" ? below(3) : pick(values);
    try {
      if (choice < 6) note(loads[i][k](world[i]));
      else if (choice < 9) stores[i][k](world[i], value);
      else note(pick(changes)(world[i], keys[k], value));
    } catch (error) {
      note(error.name);
    }
  }
  return hash;
}

for (let seed = 1; seed <= 3; seed++) console.log(play(seed, 700));
