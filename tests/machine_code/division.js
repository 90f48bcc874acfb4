for (const divisor of [1, -1, 2, 3, -3, 7, 8, 641, 65521, 2147483647]) {
  compare(`return (a % ${divisor}) | 0`, SMALL, INT32);
  compare(`return a % ${divisor}`, SMALL, INT32);
  compare(`return (a / ${divisor}) | 0`, INT32);
  compare(`return a / ${divisor}`, [divisor, 0].filter(n => n || divisor > 0), [-divisor, 2 * divisor, ...INT32]);
  compare(`return (a >>> 0) % ${divisor} + ((b >>> 0) / ${divisor} >>> 0)`, UINT32);
}
for (const divisor of [3, 1000003, 2147483647, 4294967295, 4294967296, 9007199254740991]) {
  compare(`return a % ${divisor}`, SAFE);
  compare(`return ((a >>> 0) * 16807 + (b & 255)) % ${divisor}`, UINT32);
  compare(`return a % ${divisor}`, DOUBLES);
}
compare("return ((a & 255) + (b & 255)) % 300", INT32);
for (const pool of [INT32, UINT32, SAFE, DOUBLES]) {
  for (const body of ["a % b", "a / b", "(a % b) | 0", "(a / b) | 0", "(a >>> 0) % (b >>> 0) >>> 0", "(a >>> 0) / (b >>> 0) >>> 0"]) {
    compare("return " + body, pool);
  }
}
for (const edge of [[0, -1], [-2147483648, -1], [5, 0], [-4, 2], [-3, 2]]) {
  for (const operator of "/%") compare(`return b === ${edge[1]} && a !== b || a === 6 ? a ${operator} b : 0`, [6, 3], edge);
}
