// Owns the Worker of one run. A Worker that is stopped or that crashes is replaced.
import type { Ending, Job, Report } from "./worker";

export interface Listener {
  record(json: string): void;
  ended(ending: Ending): void;
}

export class Runner {
  private worker: Worker;
  private busy = false;

  constructor(
    private readonly module: WebAssembly.Module,
    private readonly listener: Listener,
  ) {
    this.worker = this.spawn();
  }

  /** Starts a run, ending the one in progress. */
  start(request: string): void {
    this.stop();
    this.busy = true;
    this.worker.postMessage({ module: this.module, request } satisfies Job);
  }

  stop(): void {
    if (!this.busy) return;
    this.busy = false;
    this.worker.terminate();
    this.worker = this.spawn();
  }

  private spawn(): Worker {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Report>) => this.receive(worker, data));
    worker.addEventListener("error", (event) => {
      this.receive(worker, { kind: "ended", ending: { crash: event.message ?? "it did not load" } });
    });
    worker.postMessage({ module: this.module } satisfies Job);
    return worker;
  }

  private receive(from: Worker, report: Report): void {
    // Messages of a Worker that was ended may still be queued.
    if (from !== this.worker) return;
    if (report.kind === "record") {
      this.listener.record(report.json);
    } else if (report.kind === "idle") {
      this.busy = false;
    } else {
      this.stop();
      this.listener.ended(report.ending);
    }
  }
}
