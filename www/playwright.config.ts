// Tests the built site in Chromium, under a sub-path. `cargo xtask test` sets the variables that are read here.
import { defineConfig } from "@playwright/test";

const port = Number(process.env.FANLIGHT_TEST_PORT ?? 8643);
const baseURL = `http://127.0.0.1:${port}/some/folder/`;
const executablePath = process.env.FANLIGHT_CHROMIUM;

export default defineConfig({
  testDir: "tests",
  projects: [
    { name: "page", testMatch: "*.spec.ts" },
    { name: "browsers", testMatch: "*.smoke.ts" },
    { name: "speed", testMatch: "*.bench.ts" },
  ],
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    baseURL,
    viewport: { width: 1280, height: 720 },
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: executablePath ? { executablePath } : {},
  },
  webServer: { command: `vite preview --port ${port} --base /some/folder/`, url: baseURL },
});
