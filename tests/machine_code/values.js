const bodies = [
  "a === b", "a !== b", "a == b", "a != b", "a < b", "a >= b", "a ? 1 : 2", "a ?? b", "a === undefined", "a == null", "typeof a",
  "typeof a === 'function'", "typeof a === 'number'", "typeof a === 'object'", "a + b", "a - b", "a * b", "a / b", "a & b", "a << b",
  "++a", "--a", "+a", "a instanceof Array",
];
for (const body of bodies) compare("return " + body, ANYTHING);
for (const body of ["a === b", "a < b", "a + b", "a.length", "a.charCodeAt(a.length - 1)", "a[1]", "a.charAt(0) === b", "!a"]) {
  compare("return " + body, STRINGS);
}
compare("return String.fromCharCode(a)", [0, 65, 255, 256, 8364]);
for (const cases of [[0, 1], [0, 1, 2, 3, 5, 8], [-2147483648, -2147483647, -2147483646, -2147483645, -2147483644]]) {
  const body = `switch (a) { ${cases.map((value, index) => `case ${value}: return ${index};`).join(" ")} } return -1`;
  for (const pool of [[...INT32, ...cases], [...ANYTHING, ...cases]]) compare(body, pool);
}
