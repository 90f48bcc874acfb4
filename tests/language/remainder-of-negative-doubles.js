// A remainder has the sign of its dividend, also in hot code that holds whole numbers as doubles.
const remainders = (a, b) => [a % b, a % 8, a % 10007];
for (let i = 0; i < 2000; i++) remainders(i + 0.5, 2.5);
for (const a of [-0, 0, -7, -16, -10007, 9, -(2 ** 63), 2 ** 63, -(2 ** 53) + 1, -1.5, -Infinity]) {
  console.log(remainders(a, 7), remainders(a, -4)[0], remainders(a, 0)[0]);
}
