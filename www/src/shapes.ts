// Keeps an SVG element up to date. Laying out SVG text is slow, so a shape that stays or only moves keeps its element.

const SVG = "http://www.w3.org/2000/svg";

function transform(element: Element, wanted: string): void {
  if (element.getAttribute("transform") !== wanted) element.setAttribute("transform", wanted);
}

export class Shapes {
  readonly svg = document.createElementNS(SVG, "svg");
  private readonly sheet = this.svg.appendChild(document.createElementNS(SVG, "g"));
  private readonly markups = new WeakMap<Element, string>();

  constructor() {
    this.svg.classList.add("drawing");
  }

  scale(zoom: number): void {
    transform(this.sheet, `scale(${zoom})`);
  }

  /** Each piece is the top of a shape, a space, and the markup that the engine wrote for it. */
  show(pieces: string[]): void {
    const spare = Map.groupBy([...this.sheet.children].reverse(), (group) => this.markups.get(group));
    const groups = pieces.map((piece) => {
      const space = piece.indexOf(" ");
      const markup = piece.slice(space + 1);
      const group = spare.get(markup)?.pop() ?? this.create(markup);
      transform(group, `translate(0 ${piece.slice(0, space)})`);
      return group;
    });
    for (const group of [...spare.values()].flat()) group.remove();
    let next = this.sheet.firstElementChild;
    for (const group of groups) {
      if (group === next) next = group.nextElementSibling;
      else this.sheet.insertBefore(group, next);
    }
  }

  private create(markup: string): Element {
    const group = Object.assign(document.createElementNS(SVG, "g"), { innerHTML: markup });
    this.markups.set(group, markup);
    return group;
  }
}
