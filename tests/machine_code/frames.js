var log = "";
function opaque(value) { return value; }
function thrower(value) { if (value === 3) throw new RangeError("three"); return value; }
function seven(a, b, c, d, e, f, g) { return `${a} ${b} ${c} ${d} ${e} ${f} ${g}`; }
function counted() { return arguments.length + ":" + arguments[arguments.length - 1]; }
function Made(a) { this.made = new.target === Made ? a : "other"; }
for (const f of [opaque, thrower]) %NeverOptimizeFunction(f);
for (let i = 0; i < 3000; i++) seven(i), seven(1, 2, 3, 4, 5, 6, 7), counted(i, i), new Made(i), Made.call({}, i);

for (const call of ["seven()", "seven(a, b)", "seven(a, b, a, b, a)", "seven(a, b, a, b, a, b, a, b)", "counted()", "counted(a, b, a, b, a, b)"]) {
  compare("return " + call, SMALL);
  compare(`return opaque(${call.replace("(", ")(")}`, SMALL);
}
compare("return new (opaque(Made))(a).made", SMALL);
compare("return a(b)", [opaque, thrower, Math.abs, opaque.bind(null, 1), 3, {}]);

// More values than registers, of every sort, live across calls, loops, handlers and exits.
for (const count of [3, 14, 40]) {
  const sorts = [n => `a + ${n}`, n => `b * ${n}.5`, n => `{ n: a + ${n} }`, n => `'s' + (b + ${n})`];
  const names = Array.from({ length: count }, (_, index) => "v" + index);
  const declare = names.map((name, index) => `let ${name} = ${sorts[index % 4](index)};`).join(" ");
  const result = `return ${names.map((name, index) => (index % 4 === 2 ? name + ".n" : name)).join(" + ")}`;
  const middles = [
    "",
    "opaque([a]);",
    "if (a > 2) v0 = opaque(v0) + 1; else v1 += 1;",
    "for (let i = 0; i < b % 9; i++) { v0 += i; if (i === 5) v2 = opaque({ n: i }); for (let j = 0; j < i; j++) v1 += j; }",
    "try { v0 = 5; v0 = thrower(a); v1 = thrower(b); } catch (error) { v2 = { n: error.message }; } finally { v0++; }",
    "if (a === 100 && b === 100) %DeoptimizeNow(); opaque(b);",
  ];
  for (const middle of middles) compare(`${declare} ${middle} ${result}`, SMALL, [...SMALL, 2147483647]);
}

// The frames of a recursion lose their code all at once, and then an exception passes through them.
for (const ending of ["return 0", "throw 0"]) {
  globalThis.step = 1;
  compare(`step = 1;
    function down(n) { if (n === 0) { if (a === 100) step = 2; ${ending}; } if (n % 7) return down(n - 1) + step; try { return down(n - 1); } catch (e) { return e + step; } }
    return down(b * 3)`, [1, 2, 7], SMALL);
}
