// What a stranger's link cannot do to the page: its policy, its limits, and Stop.
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { test as plainTest } from "@playwright/test";
import { expect, finished, linkTo, open, test, type } from "./playground";

plainTest("the policy allows nothing but the site's own files", async ({ page, baseURL }) => {
  await open(page);
  const policy = await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content");
  expect(policy).toMatch(/^default-src 'none';/);
  expect(policy?.replace("style-src-attr 'unsafe-inline'", "")).not.toMatch(
    /'unsafe-(inline|eval)'|\*|https?:|data:|blob:/,
  );

  const refused = await page.evaluate(async (site) => {
    const directives = new Set<string>();
    addEventListener("securitypolicyviolation", (event) => directives.add(event.effectiveDirective));
    // This is no file of the site's, and needs no network.
    const elsewhere = "data:,";
    const holder = document.body.appendChild(document.createElement("div"));
    holder.innerHTML = `<img src="${elsewhere}"><iframe src="${elsewhere}"></iframe><style>body { display: none }</style>
      <b onclick="document.title = 'taken'"></b><base href="${site}">`;
    holder.querySelector("b")?.click();
    holder.append(Object.assign(document.createElement("script"), { textContent: "document.title = 'taken'" }));
    setTimeout("document.title = 'taken'");
    await fetch(elsewhere).catch(() => {});
    for (let wait = 0; directives.size < 8 && wait < 500; wait++)
      await new Promise((resolve) => setTimeout(resolve, 20));
    return [...directives].sort();
  }, baseURL ?? "");
  const sources = ["connect-src", "frame-src", "img-src", "script-src", "script-src-attr", "script-src-elem"];
  expect(refused).toEqual(["base-uri", ...sources, "style-src-elem"]);
  await expect(page).not.toHaveTitle("taken");
});

test("Stop ends a regular expression that backtracks without end", async ({ page }) => {
  await page.goto(`./${linkTo({ source: `console.log("begun"); /(a+)+b/.test("${"a".repeat(80)}")` })}`);
  await expect(page.locator("#output")).toHaveText("begun");
  await page.getByRole("button", { name: "Stop" }).click();
  await expect(page.locator("#status")).toContainText("Stopped");
  await type(page, "console.log('again')");
  await expect(page.locator("#output")).toHaveText("again");
});

for (const name of ["nesting", "recursion", "sizes", "builtins"]) {
  test(`the limits on ${name} hold in a Worker`, async ({ page }) => {
    const source = readFileSync(new URL(`../../tests/limits/${name}.js`, import.meta.url), "utf8");
    await page.goto(`./${linkTo({ source })}`);
    await expect(page.locator("[data-state=done], [data-state=failed]")).toBeVisible({ timeout: 80_000 });
    await expect(page.locator("#output pre")).toHaveText("ok");
  });
}

test("a limit that ends the script is named, and the next run works", async ({ page }) => {
  await open(page);
  for (const [source, message] of [
    ["(".repeat(5_000), /nested too deeply/],
    [`eval("x = {} / '/' + " + "(".repeat(1e6))`, /nested too deeply/],
    ["function down() { down() } down()", /RangeError: Maximum call stack/],
    ["const all = []; for (;;) all.push(new Uint8Array(1e7))", /heap's limit of 256 MiB/],
    ["const t = 'a'.repeat(1e8); Math.max(...Array.from({ length: 99 }, (_, i) => t + i))", /heap's limit of 256 MiB/],
  ] as const) {
    await type(page, source);
    await expect(page.locator("#status [data-state=failed]")).toContainText(message);
    await expect(page.locator("#output")).not.toContainText("crashed");
    await type(page, "console.log('fine')");
    await expect(page.locator("#output")).toHaveText("fine");
  }
});

test("a link that inflates beyond its limit is refused, and a script too large for one still runs", async ({
  page,
}) => {
  await page.goto(`./#v1.${deflateSync(Buffer.alloc(200 << 20, " ")).toString("base64url")}`);
  await expect(page.locator("#notice")).toContainText("a link holds at most 4 MiB");
  await finished(page);
  const buffer = Buffer.from(`console.log("large")\n${`// ${"-".repeat(1_000)}\n`.repeat(5_000)}`);
  await page.locator("#file").setInputFiles({ name: "large.js", mimeType: "text/javascript", buffer });
  await expect(page.locator("#output")).toHaveText("large");
  await page.getByRole("button", { name: "Copy link" }).click();
  await expect(page.locator("#notice")).toContainText("Nothing was copied: a link holds at most 4 MiB");
});
