// Makes Node or Bun run its arguments as Fanlight does: as classic scripts in one realm, or else as modules.
const { readFileSync } = require("node:fs");
const { runInThisContext } = require("node:vm");

globalThis.print ??= console.log;

async function main() {
  for (const filename of process.argv.slice(2)) {
    const text = readFileSync(filename, "utf8");
    try {
      runInThisContext(text, { filename });
    } catch (error) {
      if (error?.name !== "SyntaxError" || !/^\s*(import|export)\b/m.test(text)) throw error;
      await import(require("node:url").pathToFileURL(filename));
    }
  }
}

main();
