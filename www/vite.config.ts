// Builds the playground as a static folder that works under any path, and serves only that folder.
import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  appType: "mpa",
  build: { target: "es2023", chunkSizeWarningLimit: 700, modulePreload: { polyfill: false } },
  worker: { format: "es" },
  preview: { host: "127.0.0.1", strictPort: true, cors: false },
});
