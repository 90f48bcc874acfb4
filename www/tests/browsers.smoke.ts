// The page in Firefox and WebKit as a system installs them, through their WebDriver servers. It leaves screenshots in
// test-results.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "@playwright/test";
import manifest from "../tour/tour.json" with { type: "json" };
import { linkTo } from "./playground";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const HEADERS = { "Content-Type": "application/json" };
const browsers = [
  { name: "Firefox", port: 8644, command: ["geckodriver"], options: { "moz:firefoxOptions": { args: ["-headless"] } } },
  {
    name: "WebKit",
    port: 8645,
    command: ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", "WebKitWebDriver"],
    options: {},
  },
];

for (const { name, port, command, options } of browsers) {
  test(`the page works in ${name}`, async ({ baseURL }) => {
    test.setTimeout(600_000);
    const [program = "", ...rest] = command;
    const driver = spawn(program, [...rest, `--port=${port}`], { detached: true, stdio: "ignore" });
    let session = `http://127.0.0.1:${port}`;
    const send = async (path: string, body?: object, method = body ? "POST" : "GET") => {
      const { value } = await (
        await fetch(session + path, { method, headers: HEADERS, body: JSON.stringify(body) })
      ).json();
      if (value?.error) throw new Error(`${path}: ${value.message}`);
      return value;
    };
    const run = (script: string, ...args: unknown[]) => send("/execute/sync", { script, args });
    const shows = (selector: string, text: string) =>
      expect
        .poll(() => run("return document.querySelector(arguments[0])?.textContent ?? ''", selector), {
          timeout: 90_000,
        })
        .toContain(text);
    const act = async (value: string, action: string, body = {}) =>
      send(`/element/${(await send("/element", { using: "css selector", value }))[ELEMENT]}/${action}`, body);
    const photograph = async (title: string) =>
      writeFileSync(test.info().outputPath(`${title}.png`), await send("/screenshot"), "base64");
    const visit = (source: string) => send("/url", { url: baseURL + linkTo({ source }) });

    try {
      await expect(() => send("/status")).toPass();
      session += `/session/${(await send("/session", { capabilities: { alwaysMatch: options } })).sessionId}`;
      await send("/window/rect", { width: 1280, height: 800 });
      await send("/url", { url: baseURL });
      await shows("#output", "7");
      await shows("#graph", "JSMultiply");
      const underline = 'return getComputedStyle(document.querySelector("#editor .optimized")).textDecorationLine';
      expect(await run(underline)).toBe("underline");
      await photograph("first");
      await act("[data-action=step-by][data-value='1']", "click");
      await act("[data-action=graph][data-value=sea]", "click");
      await shows("#graph .bubble", "v");
      await photograph("sea");

      for (const [index, { title, point }] of manifest.entries()) {
        await act(`#tour option[value='${index}']`, "click");
        await shows("#point", point);
        await shows("[data-state=done]", "compilation");
        await shows("#graph", "v");
        if (title === "Order: fixpoint") await photograph("compare");
      }

      await visit("console.log('begun'); for (;;);");
      await shows("#output", "begun");
      await act("#run", "click");
      await shows("#status", "Stopped");
      await visit("const loop = { valueOf: () => +loop }; try { +loop } catch (error) { console.log(error.name) }");
      await shows("#output", "RangeError");
      await visit(`console.log("nested", ${"[".repeat(200)}${"]".repeat(200)}.length)`);
      await shows("#output", "nested 1");
      await act(".cm-content", "click");
      await act(".cm-content", "value", { text: ";console.log(6 * 7)" });
      await shows("#output", "42");

      const file = fileURLToPath(new URL("../../tests/files/turbo-node-26.json", import.meta.url));
      await act("#file", "value", { text: file });
      await shows(".preview", "Return");
      await photograph("v8");
    } finally {
      await send("", undefined, "DELETE").catch(() => {});
      if (driver.pid) process.kill(-driver.pid);
    }
  });
}
