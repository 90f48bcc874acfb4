// Compares compiled functions with twins that stay in the interpreter. Only differences are printed.
function show(value) {
  if (typeof value === "number") return value === 0 && 1 / value < 0 ? "-0" : "" + value;
  return typeof value === "object" || typeof value === "symbol" ? typeof value : typeof value + " " + value;
}

function attempt(f, a, b) {
  try {
    return show(f(a, b));
  } catch (error) {
    return "throws " + error.name;
  }
}

function forPairs(pool, visit) {
  for (const a of pool) for (const b of pool) visit(a, b);
}

// Functions of the same text share their code, so the one that stays in the interpreter gets a comment.
function twins(body) {
  const twin = Function("a", "b", `${body} // twin`);
  %NeverOptimizeFunction(twin);
  return [Function("a", "b", body), twin];
}

// Compiles `body` with the feedback of `training`, and runs it on all pairs of `pool`.
function compare(body, training, pool = training) {
  const [compiled, twin] = twins(body);
  forPairs(training, (a, b) => attempt(compiled, a, b));
  %OptimizeFunctionOnNextCall(compiled);
  forPairs(pool, (a, b) => {
    const [found, expected] = [attempt(compiled, a, b), attempt(twin, a, b)];
    if (found !== expected) print(`${body} on ${show(a)}, ${show(b)}: ${found}, not ${expected}`);
  });
}
for (const f of [show, attempt, forPairs, twins, compare]) %NeverOptimizeFunction(f);

const SMALL = [1, 2, 3, 7, 100];
const INT32 = [0, 1, -1, 2, -2, 7, -7, 31, 32, 255, 256, 65521, -65521, 46341, 2147483646, 2147483647, -2147483647, -2147483648];
const UINT32 = [0, 1, 6, 7, 2147483647, 2147483648, 3735928559, 4294967294, 4294967295];
const SAFE = [0, 1, -1, 7, -14, 2147483648, -4294967297, 94906267, 4503599627370496, 9007199254740991, -9007199254740991];
const DOUBLES = [0, -0, 1, -1, 0.5, -0.5, 0.49999999999999994, 2.5, -2.5, 254.5, 2147483648, 1e19, -1e19, 1e300, 5e-324, Infinity, -Infinity, NaN];
const LONG_TEXT = "a text that is long enough to be a rope";
const STRINGS = ["", "a", "b", "ab", ["a", "b"].join(""), "\u20ac", "a\u20ac", LONG_TEXT + "a", LONG_TEXT + "a", LONG_TEXT + "b"];
const ANYTHING = [0, 1, -0, 1.5, 0.5 + 0.5, NaN, "", "1", true, false, null, undefined, 0n, 1n, 2n - 1n, Symbol(), {}, [], show];
