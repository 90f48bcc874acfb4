// Direct and indirect eval, with, the Function constructor, and completion values.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

show("adds a variable", () => { var x = "outer"; return (function () { const read = () => x; eval("var x = 'inner'"); const seen = read(); delete x; return [seen, read()]; })(); });
show("strict keeps its own", () => { eval("'use strict'; var kept = 1"); return typeof kept; });
show("inherits strictness", () => { "use strict"; eval("with ({}) {}"); });
show("conflict", () => { let x; eval("var x"); });
show("dead zone", () => { eval("x"); let x; });
show("writes", () => { let x = 1; eval("eval('x++')"); return x; });
show("indirect", () => { const local = 1; return (0, eval)("typeof local"); });
show("this, super and private names", () => { class A { m() { return 1; } } return new (class extends A { #p = 2; constructor() { eval("super()"); this.all = eval("[super.m(), this.#p, typeof new.target]"); } })().all; });
show("super out of place", () => eval("super.x"));
show("with", () => { let a = "local", b = "local"; const o = { a: 1, f() { return this === o; } }; with (o) { a = 2; b = 3; return [o.a, b, f(), (() => a)()]; } });
show("unscopables", () => { const keys = "local"; with ([]) return keys; });
show("Function", () => [new Function("a", "b", "return a + b")(1, 2), String(Function("a", "//")), Function("return typeof anonymous")()]);
show("Function with a leak", () => Function("/*", "*/){"));
show("completions", () => ["1; var a", "1; if (0);", "1; do { 2; continue; } while (0)", "1; try { 2 } finally { 3 }", "a: { 4; break a; }", "'use strict'", "5; function f() {}"].map((text) => String((0, eval)(text))));
show("lone surrogates", () => [eval("'\ud800'"), eval("'\\\udc00\\\\\ud801'"), Function("return /\ud800/")().test("\ud800")]);
