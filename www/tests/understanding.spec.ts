// Decisions, the timeline, stepping, the graph, and the one selection.
import { readFileSync } from "node:fs";
import { copied, example, expect, fanlight, node, open, phase, tab, test } from "./playground";

const first = { source: example("first"), view: { function: "energy", compilation: 1 } };

test("the source shows each decision, and a click goes to its step", async ({ page }) => {
  await open(page, first);
  await expect(page.locator("#program")).toContainText("not V8's");
  const mark = page.locator("#editor .optimized", { hasText: /^scale$/ }).first();
  await expect(mark).toHaveAttribute("title", /scale/);
  await mark.click();
  await page.locator(".finding.current .decision").first().click();
  await expect(page.locator("#step")).toContainText("global-specialization");
  await expect(page.locator("#graph .removed")).toContainText(["JSLoadGlobal [scale]"]);
});

test("the timeline blames the store, and the heap is shown as each compilation saw it", async ({ page }) => {
  await open(page, { source: first.source, view: { function: "energy", compilation: 2 } });
  await tab(page, "Heap");
  await expect(page.locator(".fact", { hasText: "0.5" })).toContainText("constant-type");
  await tab(page, "Timeline");
  await expect(page.locator(".event.compiled", { hasText: "energy #1" })).toContainText("assumes that");
  await page.locator(".event.invalidated", { hasText: "energy #1" }).click();
  await expect(page.locator("#editor .cm-line", { has: page.locator(".selected") })).toHaveText("scale = 0.5;");
  await tab(page, "Heap");
  await expect(page.locator(".fact", { hasText: "scale" }).first()).toContainText(
    "2, in a cell whose state is constant",
  );
});

test("steps go forwards and back by key and slider, and can be filtered", async ({ page }) => {
  await open(page, first);
  await phase(page, "graph-building");
  const start = await page.locator("#drawing").innerHTML();
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("#position")).toHaveText(/^2\//);
  await page.keyboard.press("ArrowLeft");
  expect(await page.locator("#drawing").innerHTML()).toBe(start);
  await page.locator("#slider").fill("4");
  await expect(page.locator("#position")).toHaveText(/^5\//);
  await page.locator("#reducer").selectOption("inlining");
  await page.getByRole("button", { name: "Next step" }).click();
  await expect(page.locator("#step")).toContainText("square");
  await expect(page.locator("#graph .added")).toContainText(["JSMultiply"]);
  await expect(page.locator("#graph .removed")).toContainText(["JSCall"]);
  await node(page, "JSCall").locator(".operator").click();
  await expect(page.locator("#node button.row").first()).toContainText("graph-building made JSCall");
  await expect(page.locator("#node button.row").last()).toContainText("inlining removed it");
});

test("the graph is blocks, a sea or text, and can be zoomed, searched and focused", async ({ page }) => {
  await open(page, first);
  await phase(page, "specialization");
  await expect(page.locator("#graph .region.loop")).toHaveText(/loop on line 6/);
  await expect(page.locator("#graph .region.inlined")).toHaveText(/square, inlined on line 7/);
  await expect(page.locator("#graph")).not.toContainText("FrameState");
  await page.getByRole("button", { name: "Text", exact: true }).click();
  await expect(page.locator("#graph pre")).toContainText("│ ┌ square, inlined");

  await page.getByRole("button", { name: "Sea of nodes" }).click();
  for (const kind of ["value", "effect", "control"])
    await expect(page.locator(`#graph .edge.${kind}`).first()).toBeAttached();
  const width = async () => (await page.locator("#drawing").boundingBox())?.width ?? 0;
  const before = await width();
  await page.getByRole("button", { name: "Zoom in" }).click();
  expect(await width()).toBeGreaterThan(before);
  await page.locator("#search").fill("return");
  await expect(page.locator("#graph .node.selected")).toBeInViewport();
  await page.getByRole("button", { name: "Focus" }).click();
  await expect(node(page, "Return")).toBeVisible();
  await expect(node(page, "CheckBounds")).toHaveCount(0);
});

test("nodes stay where they are from step to step", async ({ page }) => {
  await open(page, { ...first, view: { ...first.view, phase: "graph-building", graph: "sea" } });
  const places = () =>
    page
      .locator("#graph .node")
      .evaluateAll((nodes) =>
        Object.fromEntries(nodes.map((each) => [each.getAttribute("data-value"), each.firstElementChild?.outerHTML])),
      );
  await page.keyboard.press("ArrowRight");
  const before = await places();
  await page.keyboard.press("ArrowRight");
  const kept = Object.entries(await places()).filter(([id]) => id in before);
  expect(kept.length).toBeGreaterThan(5);
  for (const [id, box] of kept) expect(box).toBe(before[id]);
});

test("the export is the runner's SVG, and a user's text stays text in both", async ({ page }) => {
  const source = "function f(a) { return a['<img src=x>'] + '</svg><b>' } console.log('<img src=x onerror=1>')";
  await open(page, { source, view: { function: "f", phase: "graph-building" } });
  await expect(page.locator("#graph")).toContainText("</svg><b>");
  await expect(page.locator("#output")).toHaveText("<img src=x onerror=1>");
  await expect(page.locator("main img")).toHaveCount(0);
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "SVG", exact: true }).click();
  const svg = readFileSync(await (await download).path(), "utf8");
  expect(svg).toBe(fanlight("trace", await copied(page, "Copy link"), "--format", "svg"));
  // The playground's policy would refuse the style sheet in the file.
  const blank = await page.context().newPage();
  const parsed = await blank.evaluate(
    (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement.textContent,
    svg,
  );
  expect(parsed).toContain("</svg><b>");
});

test("one selection joins source, bytecode, graph and x86-64, through inlining", async ({ page }) => {
  await open(page, { ...first, view: { ...first.view, phase: "code" } });
  const source = page.locator("#editor .cm-line", { has: page.locator(".selected") });
  const multiply = node(page, "Int32Mul").first();
  await multiply.locator(".operator").click();
  await expect(source).toContainText("return x * x");
  await expect(page.locator("#editor .cm-line", { has: page.locator(".caller") })).toContainText("square(speeds[i])");
  await expect(page.locator(".instruction.own")).toContainText(["imul"]);

  await page.keyboard.press("Escape");
  await page.locator(".instruction", { hasText: "imul" }).first().click();
  await expect(multiply).toHaveClass(/selected/);
  await tab(page, "Bytecode");
  await expect(page.locator(".instruction.related")).toContainText(["Multiply"]);

  await page.locator(".instruction", { hasText: "= Call" }).click();
  await expect(source).toContainText("square(speeds[i])");
  await expect(multiply).toHaveClass(/related/);

  await page.locator("#editor .cm-line", { hasText: "i++" }).getByText("++").click();
  await expect(page.locator(".instruction.related")).toContainText(["Increment"]);
  await tab(page, "x86-64");
  await expect(page.locator(".instruction.related").first()).toBeVisible();
});

test("it fits a small laptop, and a phone without sideways scrolling", async ({ page }) => {
  const overflow = () =>
    page.evaluate(() => [
      document.documentElement.scrollWidth - innerWidth,
      document.documentElement.scrollHeight - innerHeight,
    ]);
  await open(page);
  expect(await overflow()).toEqual([0, 0]);
  await page.setViewportSize({ width: 375, height: 740 });
  expect((await overflow())[0]).toBe(0);
});

test("an instruction whose node is not made yet leads to the final graph", async ({ page }) => {
  await open(page);
  await page.locator(".instruction", { hasText: "imul" }).first().click();
  await expect(page.locator("#graph .node.selected")).toContainText("Int32Mul");
  await expect(page.locator("#node")).toContainText("unless the result is an int32");
  await page.goto(await copied(page, "Copy link"));
  await page.reload();
  await expect(page.locator("#graph .node.selected")).toContainText("Int32Mul");
});

test("on a phone, headings are whole and the output follows the program", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await open(page);
  const codes = page.locator("#step .heading code");
  expect(await codes.evaluateAll((all) => all.map((code) => code.scrollWidth - code.clientWidth))).toEqual([0, 0]);
  const top = (id: string) => page.locator(id).evaluate((pane) => pane.getBoundingClientRect().top);
  expect(await top("#output")).toBeLessThan(await top("#graph"));
});

test("a slot is not named after the word that happens to come first", async ({ page }) => {
  const source = `class V { #x = 1; read() { return (() => this.#x)() } }
    async function go() { for (let i = 0; i < 3000; i++) await new V().read() } go();`;
  await open(page, { source, view: { function: "read" } });
  await expect(page.locator("#story")).toContainText("#x is never assigned again");
  await expect(page.locator("#story")).not.toContainText(/this is never assigned again[^.]*Symbol/);
  await open(page, { source, view: { function: "go" } });
  await expect(page.locator("#story")).toContainText("i is kept in the context while the function is suspended");
  await expect(page.locator("#story")).not.toContainText("resumePoint");
  await expect(page.locator("#compilation")).toContainText("go #1 · hot from resuming");
  await expect(page.locator("#compilation")).toContainText("(built-in resumeAsyncFunction) #1");
  await tab(page, "Heap");
  await expect(page.locator("#story")).toContainText("(i) =");
});

test("a long type stays inside its card", async ({ page }) => {
  const source = `function area(s) { return s.w * s.h }
    function total(a) { let t = 0; for (const s of a) t += area(s); return t }
    for (let i = 0; i < 600; i++) total([{ w: 1, h: 2 }, { w: 3, h: 4 }]);`;
  await open(page, { source, comparison: {}, view: { function: "total", tabs: ["compare"] } });
  const line = page.locator(".preview .node", { hasText: "NumberMultiply" });
  const right = (part: string) => line.locator(part).evaluate((shape) => shape.getBoundingClientRect().right);
  expect(await right(".type")).toBeLessThanOrEqual(await right(".box"));
});

test("a click on underlined code brings up its reason", async ({ page }) => {
  await open(page);
  const line = (text: string) => page.locator("#editor .cm-line", { hasText: text });
  const callee = line("square(speeds[i])").getByText("square", { exact: true });
  await expect(page.locator("#editor [title*='`']")).toHaveCount(0);
  await callee.click();
  await expect(page.locator("#step")).toContainText("square");
  await line("scale = 0.5").getByText("scale").click();
  await expect(page.locator(".event.invalidated").first()).toContainText("scale = 0.5");
});
