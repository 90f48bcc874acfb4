// Wires the engine's `Page`, which holds all state and logic, to the editor, the panes and the Workers.
import init, { Page } from "../generated/fanlight_wasm";
import { element } from "./dom";
import { Editor } from "./editor";
import { loadEngine } from "./engine";
import { admitPaste, onFile } from "./files";
import { GraphView } from "./graph";
import { onShortcut } from "./keys";
import { onAction, showPanes } from "./panes";
import { Places } from "./places";
import { Runner } from "./runner";
import { wireSharing } from "./sharing";

/** Typing must pause this long before the script is run again. */
const EDIT_DELAY_MS = 25;
/** While a run streams in, the page is redrawn this often. */
const STREAM_DELAY_MS = 120;

const module = await loadEngine().catch((error: Error) => {
  element("status", HTMLElement).textContent = `The engine did not load: ${error.message}.`;
  throw error;
});
await init({ module_or_path: module });

const page = new Page();
const graph = new GraphView(page);
const runners = new Map<number, Runner>();
let renderTimer: number | undefined;
let editTimer: number | undefined;

const editor = new Editor(element("editor", HTMLElement), {
  edited(text) {
    page.act("edit", text);
    places.edited();
    places.changed();
    clearTimeout(editTimer);
    editTimer = window.setTimeout(startRuns, EDIT_DELAY_MS);
  },
  // The editor cannot be updated from within its own update.
  pointed: (offset) => queueMicrotask(() => act("point", String(offset))),
  admits: (length) => admitPaste(length, (message) => act("notice", message)),
});

const places = new Places(page, () => {
  editor.show(page.source());
  startRuns();
  render();
});

function render(): void {
  clearTimeout(renderTimer);
  renderTimer = undefined;
  editor.mark(page.decision_marks(), page.attention_marks());
  editor.showShares(page.line_shares());
  showPanes((pane) => page.render(pane));
  graph.update();
}

function renderSoon(): void {
  renderTimer ??= window.setTimeout(render, STREAM_DELAY_MS);
}

function runner(side: number): Runner {
  const existing = runners.get(side);
  if (existing) return existing;
  const created = new Runner(module, {
    record: (json) => (page.receive(side, json) ? render() : renderSoon()),
    ended(ending) {
      if ("limit" in ending) page.reached_limit(side, ending.limit);
      else page.crashed(side, ending.crash);
      render();
    },
  });
  runners.set(side, created);
  return created;
}

function startRuns(): void {
  for (const side of page.take_stopped_sides()) runners.get(side)?.stop();
  for (const side of page.stale_sides()) runner(side).start(page.start(side));
  renderSoon();
}

function act(action: string, value: string): void {
  if (page.act(action, value)) editor.show(page.source());
  startRuns();
  render();
  places.changed();
}

onAction(act);
onShortcut(act);
wireSharing(page, (message) => act("notice", message));
onFile(
  (name, bytes) => places.open(() => page.open_file(name, bytes)),
  (message) => act("notice", message),
);

const search = element("search", HTMLInputElement);
search.addEventListener("input", () => act("search", search.value));
search.addEventListener("keydown", ({ key }) => key === "Enter" && act("search-next", ""));

const pasted = element("paste-link", HTMLInputElement);
const openPasted = () => {
  if (pasted.value) places.open(() => page.open(pasted.value));
  pasted.value = "";
};
pasted.addEventListener("change", openPasted);
pasted.addEventListener("paste", () => setTimeout(openPasted));

places.openAddress();
