// Guards a variable that is not initialized, in a generator's saved register that held another variable before.
function* steps(start) {
  { let early = 1; for (let i = 0; i < 3000; i++) yield early; yield early; }
  switch (start) {
    case 0: let late = 1;
    case 1: yield 2; try { yield typeof late; } catch (e) { yield e.name; }
  }
}
console.log([...new Set(steps(1))].join());
