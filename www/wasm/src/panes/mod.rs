//! Writes the HTML of each pane. maud escapes all text, so a user's stays text.

mod code;
mod experiments;
mod files;
mod status;
mod stepper;
mod story;

use fanlight::trace::Place;
use fanlight::trace::explain::DISCLAIMER;
use fanlight::trace::quoting::{count_of, shorten};
use maud::{Markup, html};
use wasm_bindgen::prelude::*;

use crate::page::{CURRENT, Page};

/// The tabs under the editor, and those on the right, each as its name in links and its label.
const TAB_GROUPS: [&[(&str, &str)]; 2] = [
    &[("decisions", "Decisions"), ("timeline", "Timeline"), ("heap", "Heap")],
    &[
        ("x64", "x86-64"),
        ("bytecode", "Bytecode"),
        ("steps", "Steps"),
        ("pipeline", "Pipeline"),
        ("compare", "Compare"),
    ],
];

const TIMED_TABS: &[(&str, &str)] =
    &[("time", "Time"), ("decisions", "Decisions"), ("timeline", "Timeline"), ("heap", "Heap")];
const V8_TAB_GROUPS: [&[(&str, &str)]; 2] = [
    &[("v8-phases", "V8's phases")],
    &[("fanlight", "Fanlight's graph"), ("x64", "V8's code"), ("bytecode", "V8's bytecode")],
];

/// How many rows a list shows at a time, so that a step stays quick in a huge function.
fn rows_per_page(list: &str) -> usize {
    if list == "decisions" { 30 } else { 150 }
}

#[wasm_bindgen]
impl Page {
    /// The content of the element whose `data-pane` is `pane`.
    pub fn render(&mut self, pane: &str) -> String {
        self.settle();
        let markup = match pane {
            "story" => self.pane(self.open_tab(0)),
            "detail" => self.pane(self.open_tab(1)),
            _ => self.pane(pane),
        };
        markup.unwrap_or_default().into()
    }
}

impl Page {
    fn pane(&self, name: &str) -> Option<Markup> {
        match name {
            "status" => Some(self.status()),
            "notice" => self.notice(),
            "output" => Some(self.output()),
            "story-tabs" => Some(html! {
                (self.tabs(0))
                @if self.runs[CURRENT].is_outdated {
                    span.where.outdated { "Out of date: this is from the last source that parsed." }
                } @else if self.v8().is_none() {
                    span.where { (DISCLAIMER) }
                }
            }),
            "detail-tabs" => Some(self.tabs(1)),
            "stepper" => self.stepper(),
            "graph-modes" => Some(self.graph_modes()),
            "node" => self.node_details(),
            "steps" => self.steps(),
            "decisions" => self.decision_list(),
            "timeline" => Some(self.timeline()),
            "heap" => self.heap(),
            "x64" => self.listing(),
            "bytecode" => self.bytecode(),
            "pipeline" => Some(self.pipeline()),
            "time" => self.time(),
            "v8-phases" => self.v8_phases(),
            "fanlight" => Some(self.fanlights_side()),
            "compare" => Some(self.comparison()),
            _ => None,
        }
    }

    pub(crate) fn tab_groups(&self) -> [&'static [(&'static str, &'static str)]; 2] {
        match self.timing() {
            _ if self.v8().is_some() => V8_TAB_GROUPS,
            Some(_) => [TIMED_TABS, TAB_GROUPS[1]],
            None => TAB_GROUPS,
        }
    }

    fn open_tab(&self, group: usize) -> &'static str {
        let mut names = self.tab_groups()[group].iter().map(|&(name, _)| name);
        names.find(|name| self.link.view.tabs.iter().any(|tab| tab == name)).unwrap_or(self.tab_groups()[group][0].0)
    }

    fn tabs(&self, group: usize) -> Markup {
        html! {
            div role="tablist" {
                @for &(name, label) in self.tab_groups()[group] {
                    button role="tab" aria-selected=(name == self.open_tab(group)) data-action="tab" data-value=(name) {
                        (label)
                        @if let Some(count) = self.badge(name) { " " span.badge { (count) } }
                    }
                }
            }
        }
    }

    fn badge(&self, tab: &str) -> Option<String> {
        let count = match tab {
            "timeline" => self.trace().timeline.iter().filter(|event| event.kind.is_setback()).count(),
            "pipeline" => self.link.pipeline.departures().len(),
            _ => 0,
        };
        (count > 0).then(|| count.to_string())
    }

    /// The page of a list of `count` rows that holds the `current` one, with buttons for the other pages.
    fn paged(&self, list: &str, count: usize, current: Option<usize>, row: impl Fn(usize) -> Markup) -> Markup {
        let size = rows_per_page(list);
        let turned = if self.paging.0 == list { self.paging.1 } else { 0 };
        let page = (current.unwrap_or(0) / size).saturating_add_signed(turned).min(count / size);
        let rows = page * size..count.min((page + 1) * size);
        html! {
            @if rows.start > 0 {
                button.more data-action="page" data-value={ (list) " " (turned - 1) } { (rows.start) " earlier" }
            }
            @for index in rows.clone() { (row(index)) }
            @if rows.end < count {
                button.more data-action="page" data-value={ (list) " " (turned + 1) } { (count - rows.end) " more" }
            }
        }
    }

    /// Which script `place` is in, if the trace has several.
    fn script_name(&self, place: Place) -> String {
        let sources = &self.trace().sources;
        let name = sources[place.source].name.rsplit(['/', '\\']).next().filter(|_| sources.len() > 1);
        name.map(|name| format!("{}, ", shorten(name, 20))).unwrap_or_default()
    }

    fn line_label(&self, place: Option<Place>) -> Markup {
        html! { @if let Some(place) = place { span.where { (self.script_name(place)) "line " (self.trace().line(place)) } } }
    }
}

/// The value of a `select-source` control.
fn source_value(place: Place) -> String {
    format!("{} {} {}", place.source, place.span.start, place.span.end)
}

/// A sentence in which `code` is marked by backticks.
fn sentence(text: &str) -> Markup {
    html! {
        @for (index, piece) in text.split('`').enumerate() {
            @if index % 2 == 1 { code.inline { (piece) } } @else { (piece) }
        }
    }
}
