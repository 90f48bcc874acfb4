// Dead zones, contexts for each turn of a loop, parameters, arguments, and functions in blocks.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

show("read early", () => { x; let x; });
show("closure called early", () => { f(); let x = 1; function f() { return x; } });
show("case jumps over", () => { switch (1) { case 0: let x = 1; case 1: return x; } });
show("second turn", () => { for (let i = 0; i < 2; i++) { if (i) x; let x = i; } });
show("loop head", () => { let x = [1]; for (let x of x); });
show("const", () => { const x = 1; x = 2; });
show("each turn", () => { const all = []; for (let i = 0, first = () => i; i < 3; i++) all.push(() => [i, first()]); return all.map((f) => f()); });
show("var in a loop", () => { const all = []; for (const n of [1, 2]) { var v = n; all.push(() => v); } return all.map((f) => f()); });
show("parameter order", () => ((a = b, b) => a)());
show("parameter scope", () => ((a, f = () => a) => { var a; const before = a; a = 2; return [before, a, f()]; })(1));
show("duplicate parameters", () => (function (a, a) { arguments[0] = 7; arguments[1] = 8; return a; })(1, 2));
show("aliased", () => (function (a, b) { a = 3; b = 4; return [arguments[0], arguments[1], arguments.length]; })(1));
show("aliased through a call", () => (function (a) { arguments[1](); return a; })(1, function () { this[0] = 2; }));
show("strict arguments", () => (function (a) { "use strict"; a = 3; return [...arguments]; })(1, 2));
show("strict callee", () => (function () { "use strict"; return arguments.callee; })());
show("own name", () => (function f() { f = 1; return typeof f; })());
show("own name, strict", () => (function f() { "use strict"; f = 1; })());
show("function in a block", () => { const before = typeof f; { function f() {} } return [before, typeof f]; });
show("not past a let", () => { let f = 1; { function f() {} } return f; });
show("catch and var", () => { try { throw 1; } catch (e) { var e = 2; } return String(e); });
show("names", () => { const s = Symbol("s"), o = { [s]() {}, 1: () => {}, get a() {} }; let f; (f) = () => {}; return [o[s].name, o[1].name, Object.getOwnPropertyDescriptor(o, "a").get.name, f.name]; });
show("one template object", () => { const site = () => ((parts) => parts)`a${0}\u`; return [site() === site(), site(), site().raw, Object.isFrozen(site())]; });
