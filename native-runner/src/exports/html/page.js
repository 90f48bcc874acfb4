// Steps through the pictures that `html.rs` has drawn.
const element = (id) => document.getElementById(id);
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const { title, note, phases, steps, shapes, items, source, listing } = JSON.parse(element("data").textContent);

let last = { items: [] };
const pictures = steps.map(({ picture }) => {
  const expand = (part) => (Array.isArray(part) ? last.items.slice(...part) : [part]);
  if (picture) last = { ...picture, items: picture.parts.flatMap(expand) };
  return last;
});
const endOf = (phase) => steps.findLastIndex((step) => step.phase === phase);
let current = -1;

function draw({ width, height, items: numbers }) {
  let top = 0;
  const groups = numbers.map((number) => {
    const [shape, drop] = items[number];
    top += drop;
    return `<g transform="translate(0 ${top})">${shapes[shape]}</g>`;
  });
  const size = `width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`;
  element("graph").innerHTML = `<svg class="drawing" ${size}>${groups.join("")}</svg>`;
}

/** Scrolls the pane alone, and only if it has to. */
function reveal(target) {
  const pane = target?.closest("section");
  if (!pane) return;
  const [inner, outer] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

function show(index) {
  const step = steps[index];
  if (!step) return;
  if (pictures[index] !== pictures[current]) draw(pictures[index]);
  current = index;
  element("slider").value = index;
  element("position").textContent = `${index + 1}/${steps.length}`;
  element("heading").textContent = `${step.isRefusal ? "✗ " : step.reason && "✓ "}${step.heading}`;
  element("reason").textContent = step.reason;
  element("sentence").replaceChildren(
    ...step.sentence.split("`").map((text, at) => (at % 2 ? make("code", text) : text)),
  );
  for (const [phase, button] of buttons.entries()) button.setAttribute("aria-pressed", phase === step.phase);
  const [from, to] = step.at ?? [];
  const pieces = step.at ? [source.slice(0, from), make("mark", source.slice(from, to)), source.slice(to)] : [source];
  element("source").replaceChildren(...pieces);
  reveal(document.querySelector("mark"));
  reveal(
    document.querySelector(".node.removed, .node.refused") ?? document.querySelector(".node.added, .node.changed"),
  );
}

const buttons = phases.map(({ name, nodes }, phase) => {
  const button = make("button", `${name} `);
  button.append(make("b", nodes));
  button.addEventListener("click", () => show(endOf(phase)));
  return button;
});
element("phases").append(...buttons);
document.title = `${title}, compiled by Fanlight`;
document.querySelector("h1").textContent = title;
element("note").textContent = note;
element("listing").textContent = listing || "This compilation ended before it made machine code.";
element("slider").max = steps.length - 1;
element("slider").addEventListener("input", ({ target }) => show(Number(target.value)));
element("back").addEventListener("click", () => show(current - 1));
element("forward").addEventListener("click", () => show(current + 1));
addEventListener("keydown", (event) => {
  const { phase } = steps[current];
  const next = { ArrowLeft: current - 1, ArrowRight: current + 1, "[": endOf(phase - 1), "]": endOf(phase + 1) }[
    event.key
  ];
  if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(next);
});
show(0);
