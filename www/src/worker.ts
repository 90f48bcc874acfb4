// Runs scripts in the engine, away from the page, and posts what happens as it happens.
import { initSync, run } from "../generated/fanlight_wasm";

export interface Job {
  module: WebAssembly.Module;
  /** Missing when the Worker is only to get ready. */
  request?: string;
}

/** After `ended` the engine is damaged: it either crashed, or met a limit where it could not return. */
export type Report = { kind: "record"; json: string } | { kind: "idle" } | { kind: "ended"; ending: Ending };
export type Ending = { limit: string } | { crash: string };

function endingOf(error: unknown): Ending {
  const text = String(error);
  if (/call stack|too much recursion/.test(text))
    return { limit: "The script is nested too deeply for the browser's stack" };
  return text.startsWith("Error: The script ") ? { limit: text.slice("Error: ".length) } : { crash: text };
}

const report = (message: Report) => postMessage(message);

addEventListener("message", ({ data }: MessageEvent<Job>) => {
  try {
    initSync({ module: data.module });
    if (data.request === undefined) return;
    run(data.request, (json: string) => report({ kind: "record", json }));
    report({ kind: "idle" });
  } catch (error) {
    report({ kind: "ended", ending: endingOf(error) });
  }
});
