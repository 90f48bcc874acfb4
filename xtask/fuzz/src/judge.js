// Runs each line of the input, a script as a JSON string, in a fresh context, and answers with what it printed.
const { createInterface } = require("node:readline");
const { format } = require("node:util");
const vm = require("node:vm");

createInterface({ input: process.stdin }).on("line", (line) => {
  const lines = [];
  // An ordinary global object: the usual one of a context treats `delete` and `defineProperty` in its own way.
  const context = vm.createContext(vm.constants.DONT_CONTEXTIFY, { microtaskMode: "afterEvaluate" });
  context.console = { log: (...values) => lines.push(format(...values).toWellFormed()) };
  try {
    vm.runInContext(JSON.parse(line).replace(/%\w+Function\(/g, "void ("), context);
  } catch {
    // What was printed until then is compared.
  }
  console.log(JSON.stringify(lines));
});
