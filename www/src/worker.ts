// Runs scripts in the engine, away from the page, and posts what happens as it happens.
import { initSync, run } from "../generated/fanlight_wasm";

export interface Job {
  module: WebAssembly.Module;
  /** Missing when the Worker is only to get ready. */
  request?: string;
}

export type Report = { kind: "record"; json: string } | { kind: "idle" } | { kind: "crashed"; cause: string };

const report = (message: Report) => postMessage(message);

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  try {
    initSync({ module: data.module });
    if (data.request === undefined) return;
    run(data.request, (json: string) => report({ kind: "record", json }));
    report({ kind: "idle" });
  } catch (error) {
    report({ kind: "crashed", cause: String(error) });
  }
});
