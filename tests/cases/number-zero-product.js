// Guards a product or remainder that is -0 and is added at once, where the sum would not tell.
function add(x, a, b) { return x + a * b; }
function subtract(x, a, b) { return x - a * b; }
function addRemainder(x, a, b) { return x + a % (b + 2); }
function kept(x, a, b) { const product = a * b, sum = 1 + product; return Object.is(product, -0) ? -1 : sum; }
function repeated(x, a, b) { const sum = 1 + a * b; return Object.is(a * b, -0) ? -1 : sum; }
for (const [run, a, b] of [[add, 0, -1], [subtract, 0, -1], [addRemainder, -3, 1], [kept, 0, -1], [repeated, 0, -1]]) {
  for (let i = 0; i < 2000; i++) run(i, i % 7, 3);
  console.log(run.name + " " + 1 / run(-0, a, b));
}
