// Where the user is: the address, the history, the drafts and the tour.
import type { Page } from "../generated/fanlight_wasm";
import { element } from "./dom";
import { drafts, saveDraft } from "./drafts";
import { examples } from "./tour";

/** Kept with each entry of the history. */
interface Place {
  draft?: string;
  example?: number;
}

/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 350;

export class Places {
  private readonly menu = element("tour", HTMLSelectElement);
  private place: Place = {};
  private timer: number | undefined;

  constructor(
    private readonly page: Page,
    private readonly opened: () => void,
  ) {
    this.menu.addEventListener("change", () => {
      // Leaving saves the draft, which redraws the menu.
      const choice = this.menu.value;
      this.go(() => this.choose(choice));
    });
    addEventListener("popstate", () => this.openAddress());
    addEventListener("pagehide", () => this.flush());
  }

  /** Opens what the address holds. Without a usable link, that is the latest draft or the first example. */
  openAddress(): void {
    this.cancel();
    this.place = history.state ?? {};
    // A reload keeps the address that it began with, which may be older than the draft.
    const draft = drafts().find(({ id }) => id === this.place.draft);
    const link = draft?.fragment ?? location.hash;
    const problem = link ? this.page.open(link) : undefined;
    if (!link || problem) this.choose(drafts()[0]?.id ?? "0");
    if (problem) this.page.act("notice", problem);
    this.arrive();
  }

  /** Opens a link or a file. `attempt` gives what is wrong with it, if anything. */
  open(attempt: () => string | undefined): void {
    this.go(() => {
      const problem = attempt();
      if (problem) this.page.act("notice", problem);
      else this.place = {};
    });
  }

  /** The text was edited, so it is now a draft. */
  edited(): void {
    if (this.place.draft) return;
    this.flush();
    this.place = { draft: `draft-${Date.now()}` };
    history.pushState(this.place, "");
    this.showPoint();
    this.changed();
    this.flush();
  }

  /** Brings the address and the draft up to date, soon. */
  changed(): void {
    this.timer ??= window.setTimeout(() => this.flush(), ADDRESS_DELAY_MS);
  }

  private go(open: () => void): void {
    this.flush();
    open();
    history.pushState(this.place, "", `#${this.page.fragment() ?? ""}`);
    this.arrive();
  }

  private choose(choice: string): void {
    const draft = drafts().find(({ id }) => id === choice);
    if (draft) this.page.open(draft.fragment);
    else this.page.open_json(examples[Number(choice)]?.link ?? "");
    this.place = draft ? { draft: draft.id } : { example: Number(choice) };
  }

  private arrive(): void {
    this.showMenu();
    this.showPoint();
    this.opened();
  }

  private showPoint(): void {
    const point = element("point", HTMLElement);
    point.textContent = examples[this.place.example ?? -1]?.point ?? "";
    point.hidden = !point.textContent;
  }

  private cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private flush(): void {
    if (this.timer === undefined) return;
    this.cancel();
    const fragment = this.page.fragment();
    if (!fragment) return;
    history.replaceState(this.place, "", `#${fragment}`);
    if (this.place.draft && saveDraft({ id: this.place.draft, title: this.page.title(), fragment })) this.showMenu();
  }

  private showMenu(): void {
    const group = (label: string, options: HTMLOptionElement[]) => {
      const optgroup = Object.assign(document.createElement("optgroup"), { label, hidden: options.length === 0 });
      optgroup.append(...options);
      return optgroup;
    };
    const tour = examples.map(({ title }, index) => new Option(`${index + 1}. ${title}`, String(index)));
    const own = drafts().map(({ id, title }) => new Option(title, id));
    const prompt = Object.assign(new Option("Examples and drafts", ""), { hidden: true });
    this.menu.replaceChildren(prompt, group("Tour", tour), group("Your drafts", own));
    this.menu.value = this.place.draft ?? String(this.place.example ?? "");
  }
}
