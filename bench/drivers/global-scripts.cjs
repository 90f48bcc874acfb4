// Makes Node or Bun run its arguments as classic scripts in one realm, so that their globals are global.
const { readFileSync } = require("node:fs");
const { runInThisContext } = require("node:vm");
for (const filename of process.argv.slice(2)) runInThisContext(readFileSync(filename, "utf8"), { filename });
