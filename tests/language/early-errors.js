// Which sources are refused before they run.
function check(source) {
  try {
    Function(source);
    console.log("accepted", source);
  } catch (error) {
    console.log(error.name, source);
  }
}

[
  "function f() {} { var f; }",
  "'use strict'; function f() {} if (f) { var f = 1; }",
  "if (a) { function f() {} } else { var f; }",
  "{ function f() {} } let f;",
  "{ function f() {} } class f {}",
  "{ function f() {} function f() {} }",
  "try {} catch (f) { { function f() {} } var f; }",
  "'use strict'; [a = arguments] = []; ({ [eval('1')]: a, b = f(arguments) } = {});",

  "{ function f() {} var f; }",
  "{ { var f; } function f() {} }",
  "{ function f() {} } var f; let f;",
  "{ function f() {} } let f; let f;",
  "function f() {} let f;",
  "let f; function f() {}",
  "{ function f() {} function* f() {} }",
  "{ async function f() {} function f() {} }",
  "'use strict'; { function f() {} function f() {} }",
  "switch (0) { case 0: function f() {} default: let f; }",
  "try {} catch (f) { function f() {} }",
  "let f; try {} catch (f) { var f; }",
  "'use strict'; [eval] = [];",
  "'use strict'; for (arguments of []);",

  "for (const row of rows) row.forEach((cell) => { if (!cell) continue; });",
  "while (a) (() => { break; })();",
  "outer: { () => { break outer; }; }",
  "outer: inner: { continue outer; }",
  "async function f(...[a = await 1]) {}",
  "function* f(...[a = yield]) {}",
].forEach(check);

function shared() {
  function f() {}
  const before = typeof f;
  {
    var f = 1;
  }
  return [before, f];
}
function hidden() {
  {
    function f() {}
  }
  let f = 2;
  return f;
}
console.log(shared(), hidden());
