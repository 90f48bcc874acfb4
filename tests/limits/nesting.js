// Each form of nesting works at a depth that people reach, and is refused with a SyntaxError far beyond that.

const forms = [
  ["(", "1", ")"], ["[", "1", "]"], ["{", "1", "}"], ["({a:", "1", "})"], ["`${", "1", "}`"], ["f(", "1", ")"],
  ["x=>", "1", ""], ["async x=>", "1", ""], ["(function(){", "1", "})()"], ["(class{m(){", "1", "}})"],
  ["!", "1", ""], ["- ", "1", ""], ["typeof ", "1", ""], ["new ", "f", ""], ["1+", "1", ""], ["1**", "1", ""],
  ["0||", "1", ""], ["x=", "1", ""], ["0?0:", "1", ""], ["1?", "1", ":0"], ["", "f", ".f"], ["", "f", "()"],
  ["", "f", "?.f"], ["", "f", "[0]"], ["", "f", "``"], ["[...", "[]", "]"], ["if(1)", "1", ""], ["if(0);else ", "1", ""],
  ["while(0)", "1", ""], ["for(;0;)", "1", ""], ["do ", "1;", "while(0);"], ["with(f)", "1", ""],
  ["try{", "1", "}finally{}"], ["switch(1){case 1:", "1", "}"], ["if(0)do;while(0);else ", "1", ""],
  ["function\nf(){}+", "1", "", "1+"], ["class extends ", "f", "{}", "x="], ["class A\nextends ", "f", "{}", "x="],
  ["[", "x=1", "]=[]", "x=()=>"], ["(", "1", ")", "<!-- `\n"], ["(", "1", ")", "x={}/"],
  ["(?:", "a", ")", "/", "/"], ["[", "a", "]", "/", "/v"],
];

var x, f = function () { return f; };
f.f = f[0] = f;

function refuses(what, attempt, ...kinds) {
  try {
    attempt();
  } catch (error) {
    if (kinds.some((kind) => error instanceof kind)) return;
    throw error;
  }
  throw new Error(`${what} was accepted`);
}

for (const [open, middle, close, before = "", after = ""] of forms) {
  const nested = (depth) => before + open.repeat(depth) + middle + close.repeat(depth) + after;
  (0, eval)(nested(50));
  const deep = nested(21000);
  for (const compile of [eval, Function, (text) => eval(text)]) refuses(nested(2), () => compile(deep), SyntaxError);
}

const deeper = "() => eval(deeper)";
refuses("eval within eval", () => { for (let step = eval(deeper); ; ) step = step(); }, SyntaxError);

const brackets = (depth) => "[".repeat(depth) + "]".repeat(depth);
JSON.stringify(JSON.parse(brackets(100), (key, value) => value));
// A reviver can put a value before itself for ever, which no size of stack would hold.
const endless = function (key, value) { if (key === "0") this[1] = [0, 0]; return value; };
refuses("JSON with a reviver", () => JSON.parse("[0, 0]", endless), RangeError);
if (!Array.isArray(JSON.parse(brackets(1e5)))) throw new Error("JSON.parse does not recurse, and takes any depth");
refuses("`with`", () => eval("with(f)".repeat(300) + "1"), SyntaxError);
refuses("assignments", () => eval("(x=".repeat(300) + "1" + ")".repeat(300)), SyntaxError);
refuses("groups", () => new RegExp("(?:".repeat(1e5) + ")".repeat(1e5)), SyntaxError);
refuses("classes", () => new RegExp(brackets(1e5), "v"), SyntaxError);
print("ok");
