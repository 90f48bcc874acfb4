// The same text, evaluated again, acts as if it had been compiled again.
function inScope(text, x) {
  return eval(text);
}
function inOtherScope(text, y) {
  "use strict";
  const x = "other";
  {
    let x = "block";
    if (y) return eval(text);
  }
  return eval(text);
}
var x = "global";
const attempt = (run) => {
  try {
    return run();
  } catch (error) {
    return error.name;
  }
};
for (let round = 0; round < 3; round++) {
  console.log(inScope("x", round), inOtherScope("x", 0), inOtherScope("x", 1), (0, eval)("x"));
  console.log(attempt(() => inScope("with ({}) 1")), attempt(() => inOtherScope("with ({}) 1")));
}

const counters = [10, 20, 30].map((start) => inScope("let count = x; () => count++", start));
for (let turn = 0; turn < 500; turn++) counters.forEach((counter) => counter());
console.log(counters.map((counter) => counter()));

const tag = (strings) => strings;
const twice = (text) => inScope(text) === inScope(text);
console.log(["tag`a`", "/a/", "[]", "(class {})", "(function () {}).prototype"].map(twice));
const [First, Second] = [0, 1].map(() => inScope("(class { #p; static has(o) { return #p in o; } })"));
console.log(First.has(new First()), First.has(new Second()));

for (let round = 0; round < 3; round++) {
  console.log((0, eval)("var declared; function made() {} typeof declared"), delete globalThis.made);
  if (round === 0) declared = 1;
  else delete globalThis.declared;
}
function declares() {
  eval("var fresh = (fresh | 0) + 1");
  return fresh;
}
console.log(declares(), declares());

let sum = 0;
for (let turn = 0; turn < 400; turn++) sum += inScope("x + " + (turn % 150), turn);
console.log(sum);

const twins = [0, 1].map(() => new Function("a", "return a + 1"));
console.log(twins[0] === twins[1], twins[1](1), (0, eval)(String(twins[0])), typeof anonymous);
