// Shows the HTML that the engine writes for each pane, and reports the controls that are used in it.
import morphdom from "morphdom";

const shown = new WeakMap<HTMLElement, string>();
const revealed = new WeakMap<HTMLElement, string>();
const openTabs = new WeakMap<HTMLElement, string | undefined>();

/** Updates every pane in place, so that focus, scrolling and a dragged slider survive. */
export function showPanes(html: (pane: string) => string): void {
  const changed = [...document.querySelectorAll<HTMLElement>("[data-pane]")].filter((pane) => {
    const wanted = html(pane.dataset.pane ?? "");
    if (shown.get(pane) === wanted) return false;
    shown.set(pane, wanted);
    morphdom(pane, `<div>${wanted}</div>`, {
      childrenOnly: true,
      onBeforeElUpdated: (from, to) =>
        !from.isEqualNode(to) || from.querySelector("input, select") !== null || from.matches("input, select"),
    });
    return true;
  });
  for (const pane of changed) {
    rewindNewTab(pane);
    revealCurrent(pane);
  }
}

/** The tabs of a group share one pane, and each opens at its top. */
function rewindNewTab(pane: HTMLElement): void {
  const tab = pane.previousElementSibling?.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.dataset.value;
  if (openTabs.get(pane) === tab) return;
  openTabs.set(pane, tab);
  pane.scrollTo(0, 0);
}

/** Scrolls a pane to its current row, when that is a different one. */
function revealCurrent(pane: HTMLElement): void {
  const row = pane.querySelector<HTMLElement>(".current");
  const key = row?.outerHTML ?? "";
  if (revealed.get(pane) === key) return;
  revealed.set(pane, key);
  if (!row) return;
  const [inner, outer] = [row.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

/** A control names its action in `data-action`. Its value is its own, or else in `data-value`. */
export function onAction(act: (action: string, value: string) => void): void {
  const listen = (type: string, selector: string) =>
    document.addEventListener(type, ({ target }) => {
      const control = target instanceof Element ? target.closest<HTMLElement>(selector) : null;
      if (!control) return;
      const own = control instanceof HTMLInputElement || control instanceof HTMLSelectElement ? control.value : "";
      act(control.dataset.action ?? "", control.dataset.value ?? own);
    });
  listen("click", "[data-action]:not(input, select)");
  listen("input", "input[data-action], select[data-action]");
}
