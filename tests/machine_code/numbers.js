const bodies = [
  "a + b", "a - b", "a * b", "a + a", "a * 3", "a * -5", "-a", "0 - a", "a / 4", "(a + b * 4) | 0", "Math.imul(a, 9) ^ ~b",
  "a << b", "a >> b", "a >>> b", "a << 1 | b >>> 31", "a << b | a >>> 32 - b", "a & 255 | b & 65535", "(a & 8) === 0",
  "a < b", "a <= b", "a === b", "a !== b", "a < 1.5", "!(a >= b) ? a : b", "!a", "Math.min(a, b)", "Math.max(a, b)", "Math.abs(a)",
  "Math.floor(a)", "Math.ceil(a)", "Math.trunc(a)", "Math.round(a)", "Math.fround(a)", "Math.sqrt(a)", "Math.clz32(a)", "a ** b",
  "Math.sin(a) + b",
];
for (const body of bodies) {
  for (const pool of [INT32, SAFE, DOUBLES]) compare("return " + body, pool);
  compare("return " + body, SMALL, [0, -3, 2147483647, -0]);
}
for (const edge of [2147483648, -2147483649, 0.5, -0, NaN, 9007199254740992, "1", undefined]) {
  compare("return (a + 1) | 0", SMALL, [0.5 + 0.5, edge]);
  compare("return a + 1", SAFE.slice(0, 7), [0.5 + 0.5, edge]);
}
