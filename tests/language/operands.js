// Variables are operands in place, and results go straight to their register: neither may ever be seen.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

show("a later operand assigns", () => { let a = 1; return [a + (a = 10), a, (a = 2) * (a = 3), a++ + a++, a]; });
show("compound", () => { let a = 1; a += a += 5; return a; });
show("object and key", () => {
  let o = { v: 1 }, i = 0;
  const first = o, list = [0, 0];
  o.v = o = { v: 2 };
  list[i] = ++i;
  return [first, o, list];
});
show("callee", () => { let f = () => "old"; return f((f = () => "new")); });
show("own value in a literal", () => { let a = 1; a = { a, b: [a] }; let b = 0; b = b || [b]; return [a, b]; });
show("postfix to itself", () => { let a = 5; a = a++; return a; });
show("kept when the right side throws", () => {
  let a = "kept";
  for (const fail of [0, 1, 2, 3]) {
    try {
      if (fail === 0) a = { x: 1, y: null.y };
      if (fail === 1) a = `${1}${Symbol()}`;
      if (fail === 2) a = late;
      if (fail === 3) a = [1, ...null];
    } catch {}
  }
  let late = () => late;
  return a;
});
show("a pattern overwrites its source", () => { var a = { a: 1, b: 2 }; var { a, b } = a; let p = [3, 4], q; [p, q] = p; return [a, b, p, q]; });
show("a case assigns the subject", () => { let a = 1; switch (a) { case (a = 2): return "new"; case 1: return "old"; } });
show("folding", () => [1 / -0 < 0, -1 >>> 0, 2 ** 31 | 0, 1 << 33, -7 % 7 === 0, Object.is(-7 % 7, -0), ~1e21, ((undefined) => undefined)(1)]);
show("switch tables", () => [-1, 0, -0, 1, 1.5, 2, "2", 3, 4, 5, NaN].map((n) => {
  switch (n) { case 0: return "a"; case 1: case 2: return "b"; default: return "-"; case 4: return "c"; case 1: return "never"; }
}).join(""));
show("long literals", () => { const a = eval(`[${"1,,".repeat(200)}...[2,3],,]`); return [a.length, 1 in a, a[401], Math.max(...a.flat())]; });
show("many arguments", () => eval(`((...all) => all.length)(${"0,".repeat(1000)})`));
show("chains", () => { const o = { f() { return this === o; } }; return [o.g?.(), o?.f(), (o?.f)(), o.a?.b.c(), delete o.a?.b]; });
