// Opens files, from the button or dropped anywhere on the page, and refuses what is too large.
import { element } from "./dom";

/** The page holds a file twice while it reads it, and has 4 GiB in all. */
const MOST_MEBIBYTES = 400;
/** The engine's `SOURCE_BYTES`. */
const MOST_SCRIPT_MEBIBYTES = 256;

/** Whether pasted text may make the script `length` code units long. Each of those takes at least a byte. */
export function admitPaste(length: number, notify: (message: string) => void): boolean {
  const fits = length <= MOST_SCRIPT_MEBIBYTES << 20;
  if (!fits) notify(`Could not paste the text: a script may have at most ${MOST_SCRIPT_MEBIBYTES} MiB.`);
  return fits;
}

export function onFile(open: (name: string, bytes: Uint8Array) => void, notify: (message: string) => void): void {
  const read = async (files: File[]) => {
    // A script comes last, so that it joins V8's file instead of being replaced by it.
    const isScript = (file: File) => Number(/\.[cm]?js$/.test(file.name));
    for (const file of files.toSorted((a, b) => isScript(a) - isScript(b))) {
      const [sort, most] = isScript(file) ? ["script", MOST_SCRIPT_MEBIBYTES] : ["file", MOST_MEBIBYTES];
      if (file.size > most << 20) return notify(`Could not open ${file.name}: a ${sort} may have at most ${most} MiB.`);
      const content = await file.arrayBuffer().catch(() => undefined);
      if (!content) return notify(`Could not open ${file.name}: it is a folder, or cannot be read.`);
      open(file.name, new Uint8Array(content));
    }
    const traces = files.filter((file) => !isScript(file));
    if (traces.length > 1)
      notify(`The page shows one trace at a time: of those ${traces.length}, the last that it could open.`);
  };

  const chooser = element("file", HTMLInputElement);
  element("open-file", HTMLElement).addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    void read([...(chooser.files ?? [])]);
    chooser.value = "";
  });

  // These come before the editor's own, which would paste a dropped file's text.
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    const listener = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") void read([...event.dataTransfer.files]);
    };
    addEventListener(type, listener, { capture: true });
  }
}
