//! The panes of an open file: where a saved run's time went, and V8's phases beside Fanlight's graph.

use fanlight::trace::profile::{percent, tint};
use fanlight::trace::quoting::shorten;
use fanlight::trace::{Compilation, Place, Selection, Trigger, v8};
use maud::{Markup, html};

use super::{count_of, source_value};
use crate::page::{Content, OpenFile, PINNED, Page};
use crate::run::Status;

/// How many compilations, and how many operations, the time is listed for.
const MOST_LISTED: usize = 40;
/// Below this many samples, one more or less moves a share by a percent.
const FEW_SAMPLES: u64 = 100;

/// A share of the run's time, as a figure on a tint.
pub(super) fn share(share: Option<f32>) -> Markup {
    html! { span.share.(share.map_or("", tint)) { (share.map(percent).unwrap_or_default()) } }
}

impl Page {
    pub(super) fn file_status(&self, file: &OpenFile) -> Markup {
        let is_running = self.v8().is_some() && self.runs[PINNED].status == Status::Running;
        html! {
            button #run data-action="close-file" title="Close the file, and run the script here" { "Close" }
            @if is_running { button data-action="stop" { "Stop" } }
            span data-state=(if is_running { "running" } else { "done" }) {
                b { (file.name) } ": "
                @match file.content {
                    Content::Saved { .. } => { "a saved run, " (count_of(self.trace().compilations.len(), "compilation")) },
                    Content::V8(_) if self.trace().compilations.iter().all(|shown| shown.is_by_v8()) => "a compilation by V8",
                    Content::V8(_) => "a compilation that Fanlight exported",
                }
            }
        }
    }

    pub(super) fn saved_output(error: Option<&str>) -> Markup {
        html! {
            p.note { "This run was made by " code { "fanlight trace" } ", and printed to its terminal." }
            @if let Some(error) = error { pre.error.current { (error) } }
        }
    }

    pub(super) fn time(&self) -> Option<Markup> {
        let (trace, (milliseconds, heat)) = (self.trace(), self.timing()?);
        let mut code: Vec<_> = heat.code.iter().map(|code| code.total).enumerate().filter(|row| row.1 > 0.0).collect();
        code.sort_by(|a, b| b.1.total_cmp(&a.1));
        let shown = self.cursor.map(|cursor| cursor.compilation);
        Some(html! {
            p.caption {
                (milliseconds) " ms natively, " (count_of(heat.samples as usize, "sample")) ". "
                @if heat.samples < FEW_SAMPLES { "That is too few to trust: make the script run longer." }
            }
            @for &(index, total) in code.iter().take(MOST_LISTED) {
                @let compilation = &trace.compilations[index];
                button.row.timed.related[shown == Some(index)] data-action="compilation" data-value=(index) {
                    (share(Some(total))) b { (shorten(&compilation.title(), 40)) } span.where { (compilation.trigger.phrase()) }
                }
            }
            p.row.timed { (share(Some(heat.runtime))) "interpreter, runtime and collector" }
            p.row.timed { (share(Some(heat.compiling))) "optimizer, slowed down by the trace" }
            @if !heat.places.is_empty() { h3 { "Machine code, by operation" } }
            @for &(place, total) in heat.places.iter().take(MOST_LISTED) {
                button.row.timed.related[self.selection.place == Some(place)] data-action="hot-source"
                    data-value=(source_value(place)) {
                    (share(Some(total))) code.quote { (shorten(trace.text(place), 30)) } (self.line_label(Some(place)))
                }
            }
        })
    }

    pub(super) fn v8_phases(&self) -> Option<Markup> {
        let (file, compilation, current) = (self.v8()?, self.compilation()?, self.cursor?.step);
        Some(html! {
            @if let Some(why) = &file.shortfall { p.note #shortfall { "The file is shown as far as it goes: " (why) "." } }
            @for (index, phase) in compilation.phases.iter().enumerate() {
                button.row.fact.current[index == current] data-action="step" data-value=(index) {
                    (phase.name) span.where { (count_of(phase.nodes, "node")) }
                }
            }
        })
    }

    pub(super) fn fanlights_side(&self) -> Markup {
        let run = &self.runs[PINNED];
        let failure = run.ending().and_then(|ending| ending.error.as_ref());
        let Some((own, theirs)) = self.fanlights_own().zip(self.compilation()) else {
            return html! {
                p.empty {
                    @if run.status == Status::Running { "Running…" }
                    @else if self.v8().is_some_and(|file| !file.is_in(&self.link.source)) {
                        "The editor no longer holds the text that V8 compiled."
                    } @else {
                        "Fanlight did not compile this function. "
                        @if let Some((message, _)) = failure { (message) }
                    }
                }
            };
        };
        let step = self.cursor.map_or(0, |cursor| cursor.step);
        let phase = v8::counterpart(&theirs.phase_of(step).name);
        html! {
            @if own.trigger == Trigger::Forced {
                p.note {
                    "Fanlight compiled this cold, without V8's feedback. "
                    @if failure.is_some() { "The script failed here before it got hot: see Output." }
                    @else { "Open or paste a script that makes it hot." }
                }
            }
            @let title = if own.trigger == Trigger::HotLoop { own.title() + ", entering a loop" } else { own.title() };
            (self.preview(&title, own, phase, self.selection_in(own)).unwrap_or_default())
        }
    }

    /// The innermost of Fanlight's operations that holds the point which is selected in V8's graph.
    fn selection_in(&self, own: &Compilation) -> Selection {
        let innermost = |selected: Place| {
            let bodies = own.bodies.iter().filter(|body| body.place.is_some());
            let spans = bodies.flat_map(|body| &own.bytecode[body.bytecode]).map(|&(_, span)| span);
            let around = spans.filter(|span| span.start <= selected.span.start && selected.span.end <= span.end);
            Some(Place { span: around.min_by_key(|span| span.end - span.start)?, ..selected })
        };
        Selection { node: None, place: self.selection.place.and_then(innermost) }
    }
}
