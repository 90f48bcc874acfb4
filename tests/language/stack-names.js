const show = (error) => {
  const lines = error.stack.split("\n").slice(1).filter((line) => !/node:|<anonymous>|Promise\.all/.test(line));
  console.log(lines.flatMap((line) => /at (.+) \(.*:(\d+):\d+\)/.exec(line)?.slice(1).join(":") ?? []).join(", "));
};
class Shop {
  constructor() { this.open(); }
  open() { this.#count(); }
  #count() { Shop.report(); }
  static report() { new Ledger(); }
}
function Ledger() { this.add(); }
Ledger.prototype.add = function () { tools.fail(); };
const tools = { fail() { show(new Error()); } };
new Shop();

async function load() { await null; throw new Error(); }
class Cache {
  async fetch() { return await load().then((value) => value); }
}
async function* pages() { yield await new Cache().fetch(); }
async function all() { await Promise.all([pages().next()]); }
async function main() {
  try {
    await all();
  } catch (error) {
    show(error);
  }
}
main();
