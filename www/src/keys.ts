// Keyboard shortcuts. They apply wherever the keys do not already mean something.

type Action = [action: string, value: string];

const ANYWHERE: Record<string, Action> = {
  ArrowRight: ["step-by", "1"],
  ArrowLeft: ["step-by", "-1"],
  "]": ["phase-by", "1"],
  "[": ["phase-by", "-1"],
  Escape: ["deselect", ""],
};

const IN_GRAPH: Record<string, Action> = {
  ArrowDown: ["select-by", "1"],
  ArrowUp: ["select-by", "-1"],
};

/** A listing is one stop for Tab; up and down then move along its rows. */
function moveAlongRows(target: Element, key: string): boolean {
  const way = key === "ArrowDown" ? "nextElementSibling" : key === "ArrowUp" ? "previousElementSibling" : undefined;
  if (!way || !target.matches("button.row")) return false;
  let row = target[way];
  while (row && !(row instanceof HTMLButtonElement)) row = row[way];
  row?.focus();
  return row !== null;
}

export function onShortcut(act: (action: string, value: string) => void): void {
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(target instanceof Element)) return;
    const inField = target.closest("input, select, .cm-editor") || event.ctrlKey || event.metaKey || event.altKey;
    const plain = inField ? undefined : (ANYWHERE[key] ?? (target.closest("#graph") ? IN_GRAPH[key] : undefined));
    if (!inField && moveAlongRows(target, key)) return event.preventDefault();
    const action: Action | undefined = key === "Enter" && (event.ctrlKey || event.metaKey) ? ["run", ""] : plain;
    if (!action) return;
    event.preventDefault();
    act(...action);
  });
}
