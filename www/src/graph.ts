// The window onto the graph: panning, zooming, and asking the engine to draw only what is in sight.
import type { Page } from "../generated/fanlight_wasm";
import { element } from "./dom";
import { Shapes } from "./shapes";

const MARGIN = 120;
const [LEAST_ZOOM, MOST_ZOOM] = [0.15, 2.5];
/** A new graph is shrunk to fit the pane's width, but stays readable. */
const LEAST_FITTED_ZOOM = 0.72;

export class GraphView {
  private readonly pane = element("graph", HTMLElement);
  private readonly drawing = element("drawing", HTMLElement);
  private chosenZoom: number | undefined;
  private zoom = 1;
  private readonly shapes = new Shapes();
  private shownText = "";

  constructor(private readonly page: Page) {
    this.pane.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.update()).observe(this.pane);
    element("zoom-in", HTMLElement).addEventListener("click", () => this.zoomBy(1.25));
    element("zoom-out", HTMLElement).addEventListener("click", () => this.zoomBy(0.8));
    this.pane.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const box = this.pane.getBoundingClientRect();
      this.zoomBy(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
    });
    this.pane.addEventListener("pointermove", (event) => {
      const onText = event.target instanceof Element && event.target.closest("pre");
      if (event.pointerType !== "mouse" || event.buttons !== 1 || onText) return;
      this.pane.scrollBy(-event.movementX, -event.movementY);
    });
  }

  update(): void {
    const [width = 0, height = 0] = this.page.graph_size();
    const text = width ? "" : this.page.graph_text();
    if (text && text !== this.shownText) this.drawing.innerHTML = text;
    if (!text && !this.shapes.svg.isConnected) this.drawing.replaceChildren(this.shapes.svg);
    this.shownText = text;
    this.zoom = this.chosenZoom ?? Math.max(LEAST_FITTED_ZOOM, Math.min(1, this.pane.clientWidth / width));
    this.drawing.style.width = width ? `${Math.floor(width * this.zoom)}px` : "";
    this.drawing.style.height = width ? `${Math.floor(height * this.zoom)}px` : "";
    this.shapes.scale(this.zoom);
    const [x, y] = this.page.take_point_of_interest();
    if (x !== undefined && y !== undefined) this.reveal(x * this.zoom, y * this.zoom);
    this.draw();
  }

  private reveal(x: number, y: number): void {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.pane;
    if (x < scrollLeft || x > scrollLeft + clientWidth - 80) this.pane.scrollLeft = x - clientWidth / 2;
    if (y < scrollTop + 20 || y > scrollTop + clientHeight * 0.7) this.pane.scrollTop = y - clientHeight / 3;
  }

  private zoomBy(factor: number, x = 0, y = this.pane.clientHeight / 2): void {
    const [pointX, pointY] = [(this.pane.scrollLeft + x) / this.zoom, (this.pane.scrollTop + y) / this.zoom];
    this.chosenZoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, this.zoom * factor));
    this.update();
    this.pane.scrollTo(pointX * this.zoom - x, pointY * this.zoom - y);
  }

  private draw(): void {
    if (this.shownText) return;
    // The window moves in strides, so that most scrolling redraws nothing.
    const start = (scrolled: number) => (Math.floor(scrolled / MARGIN) - 1) * (MARGIN / this.zoom);
    const length = (visible: number) => (visible + 3 * MARGIN) / this.zoom;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.pane;
    this.shapes.show(this.page.draw(start(scrollLeft), start(scrollTop), length(clientWidth), length(clientHeight)));
  }
}
