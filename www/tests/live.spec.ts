// Editing, errors, long runs, and functions that never got hot.
import { runInNewContext } from "node:vm";
import { expect, finished, node, open, phase, test, type } from "./playground";

test("it opens on a compiled example, and an edit reruns it", async ({ page }) => {
  await open(page);
  await expect(page.locator("#output")).toHaveText("7");
  await expect(node(page, "Return")).toBeVisible();
  await expect(page.locator("#detail")).toContainText("executed by fanlight run");
  await expect(page.locator("#point")).toBeVisible();
  await type(page, "function f(a) { return a - 1 } console.log(f(43))");
  await expect(page.locator("#point")).toBeHidden();
  await expect(page.locator("#output")).toHaveText("42");
  await expect(page.locator("#compilation")).toContainText("f #1");
});

test("an error is marked where it is, and the last picture stays", async ({ page }) => {
  await open(page);
  await type(page, "'é😀'; let a = (1 +;");
  await expect(page.locator("#editor .error")).toHaveText(";");
  await expect(page.locator("#output")).toContainText("line 1, column 20");
  await expect(page.locator("#graph .node").first()).toBeVisible();
  await expect(page.locator(".outdated")).toContainText("the last source that parsed");
  await expect(page.locator("#story")).toHaveCSS("opacity", "0.45");
  await type(page, "'é😀';\nnull.key");
  await expect(page.locator("#editor .error")).toHaveText("key");
  await expect(page.locator("#status")).toContainText("TypeError");
  await expect(page.locator(".outdated")).toHaveCount(0);
});

test("results stream in from an endless loop, and Stop works", async ({ page }) => {
  await open(page);
  await type(page, "function spin(x) { return x + 1 & 7 } console.log('begun'); for (let x = 0; ; ) x = spin(x);");
  await expect(page.locator("#output")).toHaveText("begun");
  await expect(page.locator("#compilation")).toContainText("spin #1");
  await page.getByRole("button", { name: "Stop" }).click();
  await expect(page.locator("#status")).toContainText("Stopped");
  await type(page, "console.log('again')");
  await expect(page.locator("#output")).toHaveText("again");
});

test("a flood of output and runaway recursion cost nothing", async ({ page }) => {
  await open(page);
  await type(page, "for (;;) console.log('y')");
  await expect(page.locator("#output")).toContainText("Only the first 1000 lines");
  await type(
    page,
    `const down = () => down(), loop = { valueOf() { return +loop } };
     for (const f of [down, () => +loop]) try { f() } catch (error) { console.log(error.name) }`,
  );
  await expect(page.locator("#output pre")).toHaveText(["RangeError", "RangeError"]);
});

test("a crashed Worker is replaced, and the text kept", async ({ page }) => {
  await open(page);
  const [worker] = page.workers();
  await worker?.evaluate(() => {
    const post = self.postMessage.bind(self);
    self.postMessage = (report) => {
      if (report.kind === "record") throw new Error("broken for the test");
      post(report);
    };
    console.error = () => {};
  });
  await type(page, "console.log('survived')");
  await expect(page.locator("#status")).toContainText("crashed");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.locator("#output")).toHaveText("survived");
});

test("a function that was never called can be picked, however many there are", async ({ page }) => {
  const source = Array.from({ length: 45 }, (_, index) => `function f${index}(a) { return a * ${index + 100} }`);
  await open(page, { source: source.join("\n") });
  await page.locator("#compilation").selectOption({ label: "f44 · compile it now" });
  await finished(page);
  await phase(page, "graph-building");
  await expect(node(page, "JSMultiply")).toContainText("144");
});

test("a script that reads a clock is told what that is worth", async ({ page }) => {
  for (const clock of ["performance.now()", "Date.now()"]) {
    await open(page, { source: `console.log(${clock} >= 0)` });
    await expect(page.locator("#output")).toContainText("Timings here mean little");
  }
  await open(page, {
    source: "const start = Date.now(); setTimeout(() => console.log(Date.now() - start >= 6e5), 6e5)",
  });
  await expect(page.locator("#output pre")).toHaveText("true");
  await expect(page.locator("#output")).toContainText("Timers do not wait here");
});

test("an error keeps its text, and lists its frames", async ({ page }) => {
  await open(page);
  await type(page, "function a() { b() }\nfunction b() { throw new Error('use `x`') }\na()");
  await expect(page.locator("#output")).toContainText(/Error: use `x`.*at b \(script:2:\d+\).*at a \(script:1:/s);
});

test.describe(() => {
  test.use({ timezoneId: "Europe/Berlin" });
  test("dates are in the browser's time zone", async ({ page }) => {
    await open(page, { source: "console.log(new Date(0).toString())" });
    await expect(page.locator("#output")).toContainText("01:00:00 GMT+0100");
  });
});

test("strings are normalized and collated as by the runner", async ({ page }) => {
  const source = `console.log(["NFC", "NFD", "NFKC", "NFKD"].map((form) => "\\ufeffé\\ufb01\\ud800".normalize(form).length).join());
    console.log("é".localeCompare("e\\u0301"), "é".localeCompare("f"), "É".localeCompare("é"))`;
  await open(page, { source });
  await expect(page.locator("#output pre")).toHaveText(["4,5,5,6", "0 -1 1"]);
});

test("a large script with more hot functions than a trace holds runs to its end", async ({ page }) => {
  const hot = (index: number) => `function f${index}(x) { return (x * ${index + 2}) % 1009 } total += warm(f${index});`;
  const source = `let total = 0; const warm = (f) => f(1) + f(2) + f(3); /* ${"padding ".repeat(100_000)} */
    ${Array.from({ length: 1100 }, (_, index) => hot(index)).join("\n")} console.log(total)`;
  await open(page, { source, pipeline: { eager: true }, view: { tabs: ["timeline"] } });
  await expect(page.locator("#output")).toHaveText(String(runInNewContext(source.replace("console.log", ""))));
  await expect(page.locator("#status")).toContainText("1000 compilations, and the trace is full");
});

test("a wide table keeps its rows whole", async ({ page }) => {
  await open(page, { source: "console.table([{ first: 'a'.repeat(40), second: 'b'.repeat(40), third: 1 }])" });
  const overflow = await page.locator("#output").evaluate((pane) => pane.scrollWidth - pane.clientWidth);
  expect(overflow).toBeGreaterThan(100);
});

test("methods of one name are told apart in the menu", async ({ page }) => {
  const source = "class A { run() { return 1 } } class B { run() { return 2 } }";
  await open(page, { source, view: { function: "A.run" } });
  await expect(page.locator("#compilation option:checked")).toContainText("A.run #1");
  await expect(page.locator("#compilation")).toContainText("B.run #2");
});
