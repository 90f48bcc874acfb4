// The buttons that take things out of the page.
import type { Page } from "../generated/fanlight_wasm";
import { element } from "./dom";

export function wireSharing(page: Page, notify: (message: string) => void): void {
  const copy = async (asCommand: boolean) => {
    const [text, message = ""] = page.share(location.origin + location.pathname, location.hostname, asCommand);
    try {
      if (text) await navigator.clipboard.writeText(text);
      notify(message);
    } catch {
      notify(`The browser did not allow copying. Here it is: ${text}`);
    }
  };
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    if (target.closest("#copy-link")) void copy(false);
    if (target.closest("#copy-command, .copy-command")) void copy(true);
  });
  element("export", HTMLElement).addEventListener("click", () => {
    const svg = page.export_svg();
    if (!svg) return notify("There is no graph to save yet.");
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: "graph.svg" }).click();
    URL.revokeObjectURL(href);
  });
}
