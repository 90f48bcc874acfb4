// Times the playground. It prints figures and asserts none, as they depend on the machine.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import manifest from "../tour/tour.json" with { type: "json" };
import { expect, finished, open, test } from "./playground";

const median = (figures: number[]) => figures.toSorted((a, b) => a - b)[figures.length >> 1] ?? Number.NaN;
const report = (what: string, figures: number[]) =>
  console.log(`${what}: median ${median(figures).toFixed(1)} ms, worst ${Math.max(...figures).toFixed(1)} ms`);

let edits = 0;

/** From pasting `text` at the cursor until the run has ended and its picture is laid out. */
function timeEdit(page: Page, text: string): Promise<number> {
  return page.evaluate(
    ([source, token]) =>
      new Promise<number>((resolve) => {
        const observer = new MutationObserver(() => {
          if (
            !document.querySelector("[data-state=done]") ||
            !document.getElementById("output")?.textContent?.includes(token)
          )
            return;
          observer.disconnect();
          document.getElementById("drawing")?.getBoundingClientRect();
          resolve(performance.now() - start);
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", `${source}console.log("${token}");`);
        const start = performance.now();
        document
          .querySelector(".cm-content")
          ?.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      }),
    [text, `edit ${++edits}.`] as const,
  );
}

/** From pressing an arrow key until the page is laid out again. */
function timeSteps(page: Page): Promise<number[]> {
  return page.evaluate(async () => {
    const times = [];
    for (let step = 0; step < 20; step++) {
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const start = performance.now();
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
      document.getElementById("drawing")?.getBoundingClientRect();
      times.push(performance.now() - start);
    }
    return times;
  });
}

test("first load", async ({ page }) => {
  const dist = new URL("../dist/", import.meta.url);
  const files = ["index.html", ...readdirSync(new URL("assets", dist)).map((name) => `assets/${name}`)];
  const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(new URL(file, dist))).length, 0);
  console.log(`first load: ${(bytes / 1e6).toFixed(2)} MB gzipped`);
  await page.goto("./");
  const shown = await page.waitForFunction(() => document.querySelector("#graph .node") && performance.now());
  console.log(`from opening the page to its first picture: ${Number(await shown.jsonValue()).toFixed(0)} ms`);
});

test("the tour", async ({ page }) => {
  await open(page);
  await page.locator(".phases button").last().click();
  report("a step in the first example", await timeSteps(page));
  const times = [];
  for (const index of manifest.keys()) {
    await page.locator("#tour").selectOption(String(index));
    await finished(page);
    await page.locator(".cm-content").focus();
    await page.keyboard.press("ControlOrMeta+End");
    times.push(median([await timeEdit(page, ""), await timeEdit(page, ""), await timeEdit(page, "")]));
  }
  report("edit to picture, over the examples", times);
});

for (const statements of [200, 600]) {
  test(`a function of ${statements} statements`, async ({ page }) => {
    const statement = (_: unknown, index: number) => `  if (a[${index & 7}] > s) s += k * ${index + 2}; else s ^= x;\n`;
    const body = Array.from({ length: statements }, statement).join("");
    await open(page, { source: "", view: { function: "large", phase: "specialization" } });
    const source = `var k = 3;\nfunction large(a, x) {\n  let s = 0;\n${body}  return s;\n}\nlarge([9, 8, 7, 6, 5, 4, 3, 2], 1);\n`;
    const time = await timeEdit(page, source);
    const nodes = await page.locator(".phases [aria-pressed=true] b").textContent();
    console.log(`${nodes} nodes, traced, laid out and drawn: ${time.toFixed(0)} ms`);
    report(`a step among ${nodes} nodes`, await timeSteps(page));
    await page.getByRole("button", { name: "Sea of nodes" }).click();
    report("the same as a sea of nodes", await timeSteps(page));
  });
}

test("a file of V8's", async ({ page }) => {
  const statement = (_: unknown, index: number) => `if (a[${index & 7}] > s) s += k * ${index + 2}; else s ^= x;\n`;
  const source = `var k = 3; function large(a, x) { let s = 0;\n${Array.from({ length: 100 }, statement).join("")} return s }
    %PrepareFunctionForOptimization(large);
    for (const value of [-1e8, 1e8]) for (let i = 0; i < 9; i++) large([0, 0, 0, 0, 0, 0, 0, 0].fill(value), 1);
    %OptimizeFunctionOnNextCall(large); large([9, 8, 7, 6, 5, 4, 3, 2], 1);`;
  const [script, cwd] = [test.info().outputPath("large.js"), test.info().outputDir];
  writeFileSync(script, source);
  execFileSync(process.execPath, ["--trace-turbo", "--trace-turbo-filter=large", "--allow-natives-syntax", script], {
    cwd,
  });
  const file = `${cwd}/${readdirSync(cwd).find((name) => name.startsWith("turbo-large"))}`;
  await open(page);
  const start = performance.now();
  await page.locator("#file").setInputFiles(file);
  await page.waitForFunction(() => document.getElementById("status")?.textContent?.includes("V8"));
  const time = performance.now() - start;
  await expect(page.locator("#graph .node").first()).toBeAttached();
  console.log(`${(statSync(file).size / 1e6).toFixed(1)} MB from V8, read and drawn: ${time.toFixed(0)} ms`);
});
