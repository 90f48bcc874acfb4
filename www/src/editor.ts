// The CodeMirror editor, and the marks that the engine puts on the source.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { Annotation, EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** A range of UTF-16 code units. */
interface Mark {
  from: number;
  to: number;
  class: string;
  title: string;
}

export interface Listener {
  edited(text: string): void;
  pointed(offset: number): void;
  /** Whether pasted or dropped text may make the whole this long. */
  admits(length: number): boolean;
}

const fromPage = Annotation.define<true>();

/** Marks that are replaced together, and that move with the text in between. */
class Layer {
  readonly replace = StateEffect.define<Mark[]>();
  readonly field = StateField.define({
    create: () => Decoration.none,
    update: (current, transaction) => {
      const wanted = transaction.effects.find((effect) => effect.is(this.replace));
      if (!wanted) return current.map(transaction.changes);
      const ranges = (wanted.value as Mark[]).map((mark) =>
        Decoration.mark({ class: mark.class, attributes: mark.title ? { title: mark.title } : {} }).range(
          mark.from,
          mark.to,
        ),
      );
      return Decoration.set(ranges, true);
    },
    provide: (field) => EditorView.decorations.from(field),
  });
  shown = "";
}

/** For a saved run, each line that took time: its number, its share as text, and its class. */
const setShares = StateEffect.define<[number, string, string][]>();
const shares = StateField.define({
  create: () => Decoration.none,
  update: (current, { effects, changes, newDoc }) => {
    const wanted = effects.find((effect) => effect.is(setShares))?.value as [number, string, string][] | undefined;
    const ranges = wanted
      ?.filter(([line]) => line <= newDoc.lines)
      .map(([line, share, tint]) =>
        Decoration.line({ class: tint, attributes: { "data-share": share } }).range(newDoc.line(line).from),
      );
    return ranges ? Decoration.set(ranges) : current.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Left to itself, Chromium takes many seconds to type over a selection of some thousand tokens. */
function typeOverSelection({ inputType, data, isComposing }: InputEvent, view: EditorView): boolean {
  if (inputType !== "insertText" || !data || isComposing || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export class Editor {
  private readonly view: EditorView;
  private readonly decisions = new Layer();
  private readonly attention = new Layer();
  private shownShares = "[]";

  constructor(parent: HTMLElement, listener: Listener) {
    const refuses = (data: DataTransfer | null, kept: number) =>
      !listener.admits(kept + (data?.getData("text/plain").length ?? 0));
    const extensions = [
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      javascriptLanguage,
      syntaxHighlighting(classHighlighter),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      this.decisions.field,
      this.attention.field,
      shares,
      EditorView.lineWrapping,
      EditorView.domEventHandlers({
        beforeinput: typeOverSelection,
        paste: ({ clipboardData }, { state: { doc, selection } }) =>
          refuses(clipboardData, doc.length - (selection.main.to - selection.main.from)),
        drop: ({ dataTransfer }, { state }) => refuses(dataTransfer, state.doc.length),
      }),
      EditorView.contentAttributes.of({ "aria-label": "JavaScript source" }),
      EditorView.updateListener.of((update) => {
        if (update.transactions.some((transaction) => transaction.annotation(fromPage))) return;
        if (update.docChanged) this.decisions.shown = this.attention.shown = "";
        if (update.docChanged) listener.edited(update.state.doc.toString());
        else if (update.selectionSet) listener.pointed(update.state.selection.main.head);
      }),
    ];
    this.view = new EditorView({ parent, state: EditorState.create({ extensions }) });
  }

  /** Replaces the text, as an edit that can be undone. */
  show(text: string): void {
    const { doc } = this.view.state;
    if (doc.eq(this.view.state.toText(text))) return;
    this.mark("[]", "[]");
    this.showShares("[]");
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      annotations: fromPage.of(true),
    });
    this.view.scrollDOM.scrollTop = 0;
  }

  mark(decisions: string | undefined, attention: string): void {
    this.fill(this.decisions, decisions);
    const selected = this.fill(this.attention, attention).find((mark) => mark.class === "selected");
    if (selected && !this.view.hasFocus) this.reveal(selected.from);
  }

  showShares(json: string): void {
    if (json === this.shownShares) return;
    this.shownShares = json;
    this.view.dispatch({ effects: setShares.of(JSON.parse(json)), annotations: fromPage.of(true) });
    const lines: [number, string][] = JSON.parse(json);
    const [hottest] = lines.toSorted((a, b) => (Number.parseFloat(b[1]) || 0) - (Number.parseFloat(a[1]) || 0));
    const { doc } = this.view.state;
    if (hottest && hottest[0] <= doc.lines) this.reveal(doc.line(hottest[0]).from);
  }

  /** Returns the marks, if they are new. */
  private fill(layer: Layer, json: string | undefined): Mark[] {
    if (json === undefined || json === layer.shown) return [];
    layer.shown = json;
    const marks: Mark[] = JSON.parse(json);
    this.view.dispatch({ effects: layer.replace.of(marks), annotations: fromPage.of(true) });
    return marks;
  }

  /** Scrolls the editor alone: on a phone, the page itself must stay where it is. */
  private reveal(offset: number): void {
    const { top, bottom } = this.view.lineBlockAt(offset);
    const scroller = this.view.scrollDOM;
    if (top < scroller.scrollTop || bottom > scroller.scrollTop + scroller.clientHeight) {
      scroller.scrollTop = top - scroller.clientHeight / 2;
    }
  }
}
