// Changing the pipeline, comparing two runs, and cutting the pipeline.
import { example, expect, node, open, phase, tab, test, type } from "./playground";

const first = { source: example("first"), view: { function: "energy", compilation: 1, phase: "specialization" } };

test("reducers, the order and the inliner's limits change the graph", async ({ page }) => {
  await open(page, first);
  await tab(page, "Pipeline");
  await expect(node(page, "JSLoadGlobal")).toHaveCount(0);
  await page.getByRole("checkbox", { name: /^global-specialization/ }).uncheck();
  await expect(node(page, "JSLoadGlobal")).toHaveCount(2);
  await page.getByRole("button", { name: "Reset" }).click();
  await expect(page.getByRole("checkbox", { name: /^global-specialization/ })).toBeChecked();
  await page.getByLabel("Largest callee").fill("1");
  await expect(node(page, "JSCall")).toHaveCount(1);
  await page.getByRole("radio", { name: /^after-inlining/ }).check();
  await expect(page.locator(".phases button span").nth(1)).toHaveText("inlining");
});

test("two pipelines are compared, down to the first decision that differs", async ({ page }) => {
  await open(page, first);
  await tab(page, "Compare");
  await page.getByRole("button", { name: "Pin the pipeline", exact: true }).click();
  await expect(page.locator("#detail")).toContainText("both decide alike");
  await tab(page, "Pipeline");
  await page.getByRole("checkbox", { name: /^inlining/ }).uncheck();
  await expect(page.locator(".finding", { hasText: "JSCall" })).toContainText("off in this pipeline: inlining");
  await tab(page, "Compare");
  const inlined = page.getByRole("row", { name: "Inlined calls" }).getByRole("cell");
  await expect(inlined).toHaveText(["0", "1"]);
  await expect(page.locator("#detail")).toHaveJSProperty("scrollTop", 0);
  await expect(page.locator("#difference p")).toHaveText([/^square\(.*line \d/, /Current: inlining is switched off/]);
  await expect(page.locator(".difference")).toContainText(["takes the place of the call"]);
  await expect(page.locator(".preview")).toContainText("square, inlined");
  await page.getByRole("button", { name: "Swap sides" }).click();
  await expect(inlined).toHaveText(["1", "0"]);
  await page.locator(".difference").first().click();
  await expect(page.locator("#step")).toContainText("inlining");
});

test("two sources are compared", async ({ page }) => {
  await open(page, { source: "var k = 1; function f() { return k }", view: { tabs: ["compare"] } });
  await page.getByRole("button", { name: "Pin the pipeline and the source" }).click();
  await type(page, "var k = 1; k = 'two'; function f() { return k }");
  await expect(page.locator(".difference")).toHaveCount(2);
  await page.getByRole("button", { name: "Swap sides" }).click();
  await expect(page.locator(".cm-content")).toHaveText("var k = 1; function f() { return k }");
});

test("a run from one phase is compared with the interpreter", async ({ page }) => {
  await open(page, first);
  await phase(page, "typing");
  await page.getByRole("button", { name: "Run from this phase" }).click();
  await expect(page.locator("#verdict")).toContainText("the same output as the interpreter");
  await expect(page.locator(".phases button span").last()).toHaveText("typing");
  await page.getByRole("button", { name: "Run all phases" }).click();
  await expect(page.locator(".phases button span").last()).toHaveText("code");
});

test("a decision that only comes later is no difference", async ({ page }) => {
  await open(page);
  await page.locator("#tour").selectOption({ label: "10. Order: before inlining" });
  await expect(page.locator("#detail")).toContainText("order before-inlining");
  await expect(page.locator("#detail")).toContainText("First decision that differs");
  await expect(page.locator("#detail")).not.toContainText("takes the place of the call");
});
