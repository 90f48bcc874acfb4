// Links, history and drafts, and the agreement of the page with the runner.
import { copied, example, expect, fanlight, finished, linkTo, node, open, tab, test, type } from "./playground";

test("a link restores source, pipeline, comparison, step and selection", async ({ page, context }) => {
  await open(page, { source: example("first"), pipeline: { disable: ["value-numbering"] }, comparison: {} });
  await page.locator("#compilation").selectOption({ label: "energy #1 · hot from calls" });
  await page.locator(".decision").nth(3).click();
  await node(page, "Phi").first().locator(".operator").click();
  await tab(page, "Compare");
  await page.getByRole("button", { name: "Copy link" }).click();
  await expect(page.locator("#notice")).toContainText("loopback");
  const other = await context.newPage();
  await other.goto(await copied(page, "Copy link"));
  await finished(other);
  for (const part of ["#stepper", "#node", "#detail", ".cm-content"]) {
    await expect(other.locator(part)).toHaveText((await page.locator(part).textContent()) ?? "");
  }
});

for (const name of ["first", "inlined-deopt", "typed-array", "hot-loop"]) {
  test(`the browser and the runner agree on the listing, the decisions and the output of ${name}`, async ({ page }) => {
    await open(page, { source: example(name), view: { phase: "code" } });
    await page.keyboard.press("Escape");
    const [, link = ""] = /^fanlight run "(.*)"$/.exec(await copied(page, "Copy command")) ?? [];
    expect(fanlight("run", link).trimEnd().split("\n")).toEqual(await page.locator("#output pre").allTextContents());

    const { listing } = JSON.parse(fanlight("trace", link, "--format", "json"));
    const lines = listing.map(({ text, comment }: Record<string, string>) => (comment ? `${text} ; ${comment}` : text));
    expect(lines.length).toBeGreaterThan(10);
    expect(await page.locator(".instruction > span:last-child").allTextContents()).toEqual(lines);

    const phases = await page.locator(".phases button span").allTextContents();
    const steps = phases.flatMap(
      (phase) => JSON.parse(fanlight("trace", link, "--format", "json", "--phase", phase)).steps,
    );
    const explained = fanlight("explain", link).replaceAll("`", "");
    for (const decision of await page.locator(".decision > span:last-child").allTextContents()) {
      expect(explained).toContain(decision);
    }
    await tab(page, "Steps");
    expect(await page.locator("#detail .reason").allTextContents()).toEqual(steps.map(({ reason }) => reason));
  });
}

test("back and reload lose nothing, and a link does not destroy the draft", async ({ page }) => {
  const text = page.locator(".cm-content");
  await open(page);
  await type(page, "console.log('mine')");
  await page.reload();
  await expect(page.locator("#output")).toHaveText("mine");

  await page
    .locator("#paste-link")
    .fill(`https://example.org/elsewhere/${linkTo({ source: "console.log('theirs')" })}`);
  await page.keyboard.press("Enter");
  await expect(page.locator("#output")).toHaveText("theirs");
  await page.goBack();
  await expect(text).toHaveText("console.log('mine')");
  await page.goForward();
  await expect(text).toHaveText("console.log('theirs')");

  await type(page, "console.log('theirs, edited')");
  await page.locator("#tour").selectOption({ label: "console.log('mine')" });
  await expect(page.locator("#output")).toHaveText("mine");
});

test("a broken link, or one whose step is gone, says so", async ({ page }) => {
  const source = "function f(a) { return a }";
  const view = { function: "f", phase: "typing", step: { at: [1, 2], name: "bygone" } };
  for (const [link, message] of [
    [linkTo({ source }).slice(0, -9), "cut short"],
    ["#v1.AAAAAAAAAAAAAAAA", "damaged"],
    ["#v2.abc", "later Fanlight"],
    [linkTo({ source, view }), "the step bygone, which no longer exists"],
  ] as const) {
    await page.goto(`./${link}`);
    await expect(page.locator("#notice")).toContainText(message);
  }
  await page.goto(`./${linkTo({ source, pipeline: { disable: ["bygone"] } })}`);
  await expect(page.locator("#output")).toContainText("no reducer or flag named `bygone`");
});
