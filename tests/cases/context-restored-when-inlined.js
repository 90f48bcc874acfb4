// Guards the scopes of an inlined generator that are never made, and must not be read ahead of the loop that resumes it.
var kept;
function* optional(isWanted, value) {
  if (isWanted) {
    let x = 1;
    kept = () => x++;
    { let y = 1; const read = () => x + y++; kept = read; yield 1; kept = (() => x)(); }
  }
  for (;;) yield value;
}
function resumes(value) {
  let count = 0;
  const run = optional(false, value);
  for (let i = 0; i < 20; i++) { kept = [run.next().value]; count++; }
  return count;
}
for (let i = 0; i < 20; i++) { const run = optional(true, 3); run.next(); run.next(); run.next(); }
let sum = 0;
for (let i = 0; i < 700; i++) sum += resumes(i);
console.log(sum);
