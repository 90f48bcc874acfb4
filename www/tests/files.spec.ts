// Files: saved runs, the page that `--format html` writes, and V8's graphs.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { type Page, test as plainTest } from "@playwright/test";
import { example, expect, fanlight, finished, node, open, tab, test, type } from "./playground";

const fixture = (name: string) => readFileSync(new URL(`../../tests/files/${name}`, import.meta.url));
const choose = (page: Page, name: string, buffer: Buffer) =>
  page.locator("#file").setInputFiles({ name, mimeType: "application/octet-stream", buffer });

function write(name: string, text: string): string {
  const path = test.info().outputPath(name);
  writeFileSync(path, text);
  return path;
}

const MIX =
  "// é\r\nfunction mix(n) {\r\n  let h = 1;\r\n  for (let i = 0; i < n; i++) h = (h * 31 + i) % 1000003;\r\n  return h;\r\n}\r\n";

test("a saved run shows where its time went, on the source, the graph and the listing", async ({ page }) => {
  test.skip(process.platform !== "linux" || process.arch !== "x64", "only x86-64 Linux takes samples");
  const saved = test.info().outputPath("run.trace");
  const main = write("main.js", "for (let i = 0; i < 400; i++) mix(100000);");
  fanlight("trace", write("first.js", "var unused;"), write("mix.js", MIX), main, "--output", saved);
  await open(page);
  await page.locator("#file").setInputFiles(saved);
  await expect(page.locator("#status")).toContainText("run.trace: a saved run");
  await page.locator("[data-action=hot-source]").first().click();
  await expect(page.locator("#story [data-action=hot-source]").first()).toContainText("mix.js, line 4");
  await expect(page.locator(".cm-line.heat-4")).toContainText("h * 31");
  await expect(page.locator("#editor .selected")).toContainText([/h \* 31|^[(h]/]);
  await expect(page.locator("#graph .node.selected .share")).toContainText("%");
  await expect(page.locator("#detail .own .share", { hasText: "%" }).first()).toBeVisible();

  await type(page, "console.log('live again')");
  await expect(page.locator("#output")).toHaveText("live again");
  await expect(page.locator(".share, [data-share]")).toHaveCount(0);
});

test("a file that cannot be opened says why, and the page stays as it is", async ({ page }) => {
  const saved = test.info().outputPath("run.trace");
  fanlight("trace", write("first.js", example("first")), "--output", saved);
  const whole = readFileSync(saved);
  await open(page);
  for (const [buffer, message] of [
    [whole.subarray(0, -40), "the trace is cut short"],
    [Buffer.concat([whole.subarray(0, -2), Buffer.from("??")]), "the trace is damaged"],
    [Buffer.from("fanlight trace v2\n"), "needs a later Fanlight"],
    [Buffer.from('{"function" : {}, "phases":[{"na'), "it is cut off, before any graph"],
    [Buffer.from("{}"), "it is not a script, nor a trace"],
    [Buffer.alloc(0), "it is empty"],
  ] as const) {
    await choose(page, "<b>odd", buffer);
    await expect(page.locator("#notice")).toContainText(new RegExp(`Could not open <b>odd: .*${message}`));
    await expect(page.locator("#output")).toHaveText("7");
  }
});

test("a file that is too large is refused by its size, and the editor keeps its text", async ({ page }) => {
  await open(page);
  const before = await page.locator(".cm-content").innerText();
  for (const [name, sort, most] of [
    ["huge.js", "script", 256],
    ["huge.trace", "file", 400],
  ] as const) {
    const path = write(name, "");
    truncateSync(path, (most << 20) + 1);
    await page.locator("#file").setInputFiles(path);
    await expect(page.locator("#notice")).toContainText(`${name}: a ${sort} may have at most ${most} MiB`);
    expect(await page.locator(".cm-content").innerText()).toBe(before);
    rmSync(path);
  }
});

test("text that is too large is refused when it is pasted or dropped", async ({ page }) => {
  for (const type of ["paste", "drop"]) {
    await open(page);
    const editor = page.locator(".cm-content");
    const before = await editor.innerText();
    await editor.evaluate((content, type) => {
      const data = Object.assign(new DataTransfer(), { getData: () => "\n".repeat((256 << 20) + 1) });
      const event = new Event(type, { bubbles: true, cancelable: true });
      content.dispatchEvent(Object.assign(event, { clipboardData: data, dataTransfer: data }));
    }, type);
    await expect(page.locator("#notice")).toContainText("Could not paste the text: a script may have at most 256 MiB");
    expect(await editor.innerText()).toBe(before);
    await page.goto("about:blank");
  }
});

test("a file that is dropped on the editor is opened, and not pasted", async ({ page }) => {
  await open(page);
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "turbo-total-0.json"));
    return transfer;
  }, fixture("turbo-node-26.json").toString());
  await page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
  await expect(page.locator("#status")).toContainText("a compilation by V8");
  await expect(page.locator(".cm-content")).toContainText("function total(");
  await expect(page.locator("#detail")).toContainText("compiled this cold");

  await choose(page, "script.js", fixture("turbo-script.js"));
  await expect(page.locator("#detail")).not.toContainText("compiled this cold");
  await page.locator("#story button", { hasText: "Turboshaft" }).click();
  await page.locator("#search").fill("signed mul");
  await node(page, "signed mul").first().locator(".operator").click();
  await expect(page.locator("#editor .selected")).toHaveText("*");
  await expect(page.locator(".preview .related").first()).toBeAttached();
  await tab(page, "V8's code");
  await expect(page.locator("#detail .related", { hasText: "imul" }).first()).toBeVisible();
  await page.getByRole("button", { name: "Close" }).click();
  await expect(page.locator("#compilation")).toContainText("total #1");
});

test("every phase that this Node writes is drawn, beside Fanlight's graph", async ({ page }) => {
  const [script, cwd] = [write("script.js", fixture("turbo-script.js").toString()), test.info().outputDir];
  execFileSync(process.execPath, ["--trace-turbo", "--trace-turbo-filter=total", "--allow-natives-syntax", script], {
    cwd,
  });
  const written = readdirSync(cwd).find((name) => name.startsWith("turbo-total"));
  await open(page);
  await page.locator("#file").setInputFiles([script, `${cwd}/${written}`]);
  await expect(page.locator(".preview")).toBeVisible();
  await finished(page);
  for (const row of await page.locator("#story button").all()) {
    await row.click();
    await expect(page.locator("#graph .node").first()).toBeAttached();
  }
  await tab(page, "V8's bytecode");
  await expect(page.locator("#detail")).toContainText("JumpLoop");
});

plainTest("the page that --format html writes steps through a compilation from a file", async ({ page }) => {
  const source = `${example("first").replace("let sum", "'</script><!--'; let sum")}`;
  const script = write("first.js", source);
  const view = ["--function", "energy", "--compilation", "1"];
  const address = pathToFileURL(write("first.html", fanlight("trace", script, ...view, "--format", "html"))).href;
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("request", (request) => request.url() !== address && faults.push(request.url()));
  await page.goto(address);
  await expect(page.locator("#source")).toContainText("</script><!--");
  while ((await page.locator("#reason").textContent()) !== "constant-cell") await page.keyboard.press("ArrowRight");
  await expect(page.locator("mark")).toHaveText(/^(scale|square)$/);
  await expect(page.locator(".node.removed")).toContainText(["JSLoadGlobal"]);

  await page.getByRole("button", { name: "typed-lowering" }).click();
  const svg = fanlight("trace", script, ...view, "--format", "svg", "--phase", "typed-lowering");
  const tops = await page.locator("#graph svg > g").evaluateAll((all) => all.map((g) => g.getAttribute("transform")));
  expect(tops).toEqual(svg.match(/translate\([^)]*\)/g));
  await expect(page.locator("#listing")).toContainText("ret");
  expect(faults).toEqual([]);
});

test("an export for Turbolizer is not credited to V8", async ({ page }) => {
  const script = write("exported.js", "function f(x) { return x + 1 } for (let i = 0; i < 1000; i++) f(i)");
  await open(page);
  await choose(page, "f.json", Buffer.from(fanlight("trace", script, "--function", "f", "--format", "turbolizer")));
  await expect(page.locator("#status")).toContainText("a compilation that Fanlight exported");
  await expect(page.locator("body")).not.toContainText("V8's decisions");
  await expect(page.locator("#unserved")).toBeHidden();
});

plainTest("opened from disk, the page says that it needs a server", async ({ page }) => {
  await page.goto(new URL("../dist/index.html", import.meta.url).href);
  await expect(page.locator("#unserved")).toBeVisible();
});
