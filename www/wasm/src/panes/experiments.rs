//! Changing the pipeline, and comparing two runs.

use fanlight::pipeline::{Order, Part};
use fanlight::trace::compare::{Figures, first_difference};
use fanlight::trace::drawing::{Drawing, Highlights, Rect};
use fanlight::trace::outline::Moment;
use fanlight::trace::quoting::shorten;
use fanlight::trace::settings::LIMITS;
use fanlight::trace::{Compilation, Replay, Selection};
use maud::{Markup, PreEscaped, html};
use strum::{EnumMessage, VariantArray};

use super::stepper::outcome;
use super::{count_of, sentence};
use crate::page::{CURRENT, PINNED, Page};
use crate::run::Status;

/// The pinned graph is a preview, and is drawn down to this height. Swapping the sides shows all of it.
const PREVIEW_HEIGHT: f32 = 4_000.0;

fn choice(kind: &str, action: &str, name: &str, is_on: bool, meaning: &str) -> Markup {
    html! {
        label.choice {
            input type=(kind) name=(action) checked[is_on] data-action=(action) data-value=(name);
            span { b { (name) } " " span.faint { (sentence(meaning)) } }
        }
    }
}

impl Page {
    pub(super) fn pipeline(&self) -> Markup {
        let settings = &self.link.pipeline;
        let order = settings.order.clone().unwrap_or_else(|| Order::default().to_string());
        let parts = |are_flags: bool| {
            html! {
                @for part in Part::VARIANTS {
                    @if matches!(part, Part::Deoptimization | Part::Typing) == are_flags {
                        @let (name, meaning) = (part.to_string(), part.get_documentation().unwrap_or_default());
                        (choice("checkbox", "toggle", &name, !settings.disable.contains(&name), meaning))
                    }
                }
            }
        };
        html! {
            p.caption { (settings.summary()) @if !settings.departures().is_empty() { " " button data-action="reset" { "Reset" } } }
            h3 { "Flags" }
            (parts(true))
            h3 { "Order" }
            @for each in Order::VARIANTS {
                (choice("radio", "order", each.into(), each.to_string() == order, each.get_documentation().unwrap_or_default()))
            }
            h3 { "Inliner, in bytecode instructions" }
            @for limit in LIMITS {
                label.limit {
                    (limit.meaning)
                    input type="number" min="0" max=(limit.most) data-action=(limit.name)
                        value=(settings.limits.get(limit.name).copied().unwrap_or_else(|| limit.default_value()));
                }
            }
            h3 { "Reducers" }
            (parts(false))
            h3 { "Tiering" }
            (choice("checkbox", "eager", "eager", settings.eager, "Optimizes everything after its first call."))
        }
    }

    pub(super) fn comparison(&self) -> Markup {
        let Some(pinned) = &self.link.comparison else {
            return html! {
                div.empty.invitation {
                    p { "Pin what you have now. Then change the pipeline or the source, and see both side by side." }
                    p { button data-action="pin" data-value="pipeline" { "Pin the pipeline" } }
                    p { button data-action="pin" data-value="source" { "Pin the pipeline and the source" } }
                }
            };
        };
        let other = &self.runs[PINNED];
        let counterpart = self.compilation().and_then(|own| {
            let index =
                other.trace.find(own.function(), Some(own.ordinal)).or_else(|| other.trace.find(own.function(), None));
            Some([own, &other.trace.compilations[index?]])
        });
        html! {
            div.sides {
                p { b { "Current: " } (self.link.pipeline.summary()) }
                p { b { "Pinned: " } (pinned.pipeline.summary()) @if pinned.source.is_some() { ", with its own source" } }
                p { button data-action="swap" { "Swap sides" } " " button data-action="unpin" { "Unpin" } }
            }
            @match counterpart {
                Some(sides) => (self.side_by_side(sides)),
                None if other.status == Status::Running => p.empty { "Running…" },
                None => p.empty { "The pinned run did not compile this function." },
            }
        }
    }

    fn side_by_side(&self, sides: [&Compilation; 2]) -> Markup {
        let figures = sides.map(Figures::of);
        let rows = [
            ("Nodes", figures.map(|side| side.nodes)),
            ("Checks", figures.map(|side| side.checks)),
            ("Generic operators", figures.map(|side| side.generic)),
            ("Inlined calls", figures.map(|side| side.inlined)),
            ("Code bytes", figures.map(|side| side.code_bytes)),
        ];
        html! {
            table {
                tr { th { (shorten(sides[0].function(), 18)) } th { "Current" } th { "Pinned" } }
                @for (name, [current, pinned]) in rows {
                    tr.differs[current != pinned] { th { (name) } td { (current) } td { (pinned) } }
                }
            }
            h3 { "First decision that differs" }
            (self.difference(sides).unwrap_or_else(|| html! { p.caption { "None: both decide alike." } }))
            (self.pinned_graph(sides).unwrap_or_default())
        }
    }

    fn difference(&self, sides: [&Compilation; 2]) -> Option<Markup> {
        let traced = [CURRENT, PINNED].map(|side| (&self.runs[side].trace, sides[side]));
        let indices = first_difference(traced)?;
        let steps = [CURRENT, PINNED].map(|side| indices[side].map(|index| &sides[side].steps[index]));
        let settings = [&self.link.pipeline, &self.link.comparison.as_ref()?.pipeline];
        let deciding = if steps[CURRENT].is_some() { CURRENT } else { PINNED };
        let ((trace, compilation), first) = (traced[deciding], steps[deciding]?);
        Some(html! {
            div #difference {
                @if let Some(place) = compilation.step_place(first) {
                    p.heading.caption {
                        code.quote { (shorten(trace.text(place), 32)) } span.where { "line " (trace.line(place)) }
                    }
                }
                @for (side, label) in [(CURRENT, "Current: "), (PINNED, "Pinned: ")] {
                    @if let Some(step) = steps[side] {
                        button.row.decision.difference data-action="decision" data-value=[indices[CURRENT]] {
                            (outcome(step)) span { b { (label) } (sentence(&step.sentence)) }
                        }
                    } @else {
                        p.row.decision {
                            span.outcome { "–" }
                            span {
                                b { (label) } (first.reducer)
                                @if settings[side].disable.contains(&first.reducer) { " is switched off." }
                                @else { " makes no such decision." }
                            }
                        }
                    }
                }
            }
        })
    }

    fn pinned_graph(&self, [current, pinned]: [&Compilation; 2]) -> Option<Markup> {
        self.preview("Pinned", pinned, &current.phase_of(self.cursor?.step).name, Selection::default())
    }

    /// The graph of one of the pinned run's compilations, after `phase` or else after its last.
    pub(super) fn preview(
        &self,
        title: &str,
        pinned: &Compilation,
        phase: &str,
        selection: Selection,
    ) -> Option<Markup> {
        let phase = pinned.phase_named(phase).or(pinned.phases.last())?;
        let moment = Moment::new(&mut Replay::default(), pinned, phase.last_step());
        let mut drawing = Drawing::blocks(&self.runs[PINNED].trace, &moment);
        drawing.height = drawing.height.min(PREVIEW_HEIGHT);
        let window = Rect { x: 0.0, y: 0.0, width: drawing.width, height: drawing.height };
        Some(html! {
            h3 { (title) ", after " (phase.name) ": " (count_of(phase.nodes, "node")) }
            div.preview { (PreEscaped(drawing.to_inline_svg(&moment, Highlights { selection, ..Highlights::default() }, window))) }
        })
    }
}
