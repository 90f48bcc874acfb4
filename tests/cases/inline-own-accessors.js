// Accessors that each object has its own of are inlined for as long as their code is the same.
function counter(count) {
  return {
    get value() {
      return count;
    },
    set value(next) {
      count = next & 255;
    },
  };
}
// Deleting and adding the last property leads back to the same shape.
function shaped(accessors) {
  const object = counter(0);
  delete object.value;
  return Object.defineProperty(object, "value", { ...accessors, enumerable: true, configurable: true });
}
shaped({});
const newcomers = {
  other: shaped({ get: () => 1000, set() {} }),
  readOnly: shaped({ get: () => 7 }),
  writeOnly: shaped({ set() {} }),
  builtIn: shaped({ get: Number, set: Math.abs }),
};
for (const [name, newcomer] of Object.entries(newcomers)) {
  const bump = Function("object", `"use strict"; object.value += 3; return object.value; // ${name}`);
  const counters = [counter(1), counter(2)];
  let total = 0;
  for (let turn = 0; turn < 2000; turn++) total += bump(counters[turn & 1]);
  try {
    console.log(name, total, bump(newcomer), bump(counters[0]));
  } catch (error) {
    console.log(name, total, error.name);
  }
}
