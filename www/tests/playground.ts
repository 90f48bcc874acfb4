// What the tests share: a page that fails the test if it logs an error or fetches from elsewhere, and the runner.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { test as base, expect, type Page } from "@playwright/test";

export { expect };

export const test = base.extend({
  page: async ({ page, baseURL }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => {
      if (!request.url().startsWith(baseURL ?? "") && !request.url().startsWith("blob:")) faults.push(request.url());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const example = (name: string) => readFileSync(new URL(`../tour/${name}.js`, import.meta.url), "utf8");

/** A version 1 link, written without the engine's codec. */
export const linkTo = (link: object) => `#v1.${deflateSync(JSON.stringify(link)).toString("base64url")}`;

export function fanlight(...args: string[]): string {
  const runner = process.env.FANLIGHT_RUNNER;
  if (!runner) throw new Error("Set FANLIGHT_RUNNER to the fanlight command, as cargo xtask test does.");
  return execFileSync(runner, args, { encoding: "utf8" });
}

export const finished = (page: Page) => expect(page.locator("#status [data-state=done]")).toBeVisible();

export async function open(page: Page, link?: object): Promise<void> {
  await page.goto(link ? `./${linkTo(link)}` : "./");
  await finished(page);
}

export async function type(page: Page, source: string): Promise<void> {
  await page.locator(".cm-content").focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

export const tab = (page: Page, name: string) => page.getByRole("tab", { name }).click();
export const phase = (page: Page, name: string) => page.locator(`.phases button[title^="${name}:"]`).click();
export const node = (page: Page, text: string) => page.locator("#graph .node", { hasText: text });

export async function copied(page: Page, button: string): Promise<string> {
  await page.getByRole("button", { name: button }).click();
  await expect(page.locator("#notice")).toContainText("Copied");
  const text = await page.evaluate(() => navigator.clipboard.readText());
  await page.getByRole("button", { name: "Dismiss" }).click();
  return text;
}
