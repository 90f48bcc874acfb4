//! The controls around the graph: compilation, phases, steps, and the selected node.

use std::collections::BTreeSet;

use fanlight::trace::outline::Moment;
use fanlight::trace::quoting::shorten;
use fanlight::trace::{Difference, Step, StepKind, Trigger, history};
use maud::{Markup, html};

use super::{count_of, sentence};
use crate::page::Page;

/// The sign and the class of a step, wherever it is listed.
pub(super) fn outcome(step: &Step) -> Markup {
    let (class, sign) = match step.kind {
        _ if step.holds_back() => ("refused", "✗"),
        StepKind::Noted => ("noted", "•"),
        StepKind::EndOfPhase => ("noted", "■"),
        _ => ("done", "✓"),
    };
    html! { span.outcome.(class) role="img" aria-label=(step.kind.verb()) { (sign) } }
}

impl Page {
    pub(super) fn stepper(&self) -> Option<Markup> {
        let moment = self.moment()?;
        let compilation = moment.compilation();
        let phase = compilation.phase_of(moment.step);
        let visited = self.visited_steps();
        let position = visited.partition_point(|&step| step < moment.step);
        let decisions = compilation.steps.iter().filter(|step| step.kind != StepKind::EndOfPhase);
        let mut reducers: Vec<&String> = Vec::new();
        for step in decisions {
            if !reducers.contains(&&step.reducer) {
                reducers.push(&step.reducer);
            }
        }
        Some(html! {
            @if compilation.is_foreign() {
                p.heading { b { (shorten(compilation.function(), 40)) }
                    @if compilation.trigger == Trigger::HotLoop { "entering a loop" }
                    @if compilation.is_by_v8() { span.where { "V8's decisions, not Fanlight's" } } }
            } @else {
                div.bar {
                    (self.compilation_menu())
                    button data-action="cut" data-value=(phase.name)
                        title="Rerun with the pipeline cut here, and compare with the interpreter" { "Run from this phase" }
                }
                div.phases role="group" aria-label="Phases, with their node counts" {
                    @for each in &compilation.phases {
                        button aria-pressed=(each == phase) data-action="step" data-value=(each.last_step())
                            title={ (each.name) ": " (count_of(each.nodes, "node")) } {
                            span { (each.name) } b { (each.nodes) }
                        }
                    }
                }
            }
            div.bar {
                button data-action="step-by" data-value="-1" aria-label="Previous step" title="Previous step (←)" { "◀" }
                input #slider type="range" aria-label="Step" data-action="slide" min="0" max=(visited.len() - 1)
                    value=(position);
                button data-action="step-by" data-value="1" aria-label="Next step" title="Next step (→)" { "▶" }
                span #position { (visited.len().min(position + 1)) "/" (visited.len()) }
                select #reducer hidden[compilation.is_foreign()] data-action="reducer" aria-label="Step through one reducer" {
                    option value="" selected[visited.len() == compilation.steps.len()] { "all reducers" }
                    @for name in reducers {
                        option value=(name) selected[self.link.view.reducer.as_ref() == Some(name)] { (name) }
                    }
                }
            }
            div #step aria-live="polite" { (self.step_card(&moment)) }
        })
    }

    fn compilation_menu(&self) -> Markup {
        let trace = self.trace();
        let compiled: BTreeSet<_> = trace.compilations.iter().map(|compilation| trace.name_of(compilation)).collect();
        let others =
            trace.names().into_iter().filter(|(name, _)| !compiled.contains(name)).map(|(_, spelling)| spelling);
        html! {
            select #compilation data-action="compilation" aria-label="Function and compilation" {
                @for (index, compilation) in trace.compilations.iter().enumerate() {
                    option value=(index) selected[self.cursor.is_some_and(|cursor| cursor.compilation == index)] {
                        (shorten(&compilation.title(), 48)) " · " (compilation.trigger.phrase())
                        @if compilation.bodies[0].place.is_none() { " · built in" }
                    }
                }
                @for name in others { option value={ "?" (name) } { (shorten(&name, 40)) " · compile it now" } }
            }
        }
    }

    fn step_card(&self, moment: &Moment) -> Markup {
        let compilation = moment.compilation();
        let (step, phase) = (&compilation.steps[moment.step], compilation.phase_of(moment.step));
        let Some((id, _)) = step.subject else {
            return html! {
                p.heading {
                    "After " b { (phase.name) }
                    span.where {
                        @if !compilation.is_foreign() { (count_of(phase.steps.len() - 1, "decision")) ", " }
                        (count_of(phase.nodes, "node"))
                    }
                }
                p {
                    @if !compilation.is_foreign() { (phase.purpose()) " " } (step.sentence) " "
                    @if phase.steps.len() > 1 { span.faint { "Press ← to go back through its decisions." } }
                }
            };
        };
        html! {
            p.heading {
                (outcome(step)) b { (step.reducer) } " " (step.kind.verb()) " "
                code { "v" (id.0) } " " code.reason { (step.reason) }
                span.where {
                    @for (difference, word) in
                        [(Difference::Added, "added"), (Difference::Changed, "changed"), (Difference::Removed, "removed")] {
                        @let count = moment.count(difference);
                        @if count > 0 { span.count.(word) title={ (count_of(count, "node")) " " (word) } { (difference.sign()) (count) } }
                    }
                }
            }
            p { (sentence(&step.sentence)) }
        }
    }

    pub(super) fn graph_modes(&self) -> Markup {
        html! {
            span.segments role="group" aria-label="How the graph is drawn" {
                @for (mode, label) in [("blocks", "Blocks"), ("sea", "Sea of nodes"), ("text", "Text")] {
                    button aria-pressed=(self.graph_mode() == mode) data-action="graph" data-value=(mode) { (label) }
                }
            }
            button aria-pressed=(self.link.view.focus) data-action="focus"
                title="Draw only the neighbourhood of the selected node" { "Focus" }
        }
    }

    pub(super) fn node_details(&self) -> Option<Markup> {
        let moment = self.moment()?;
        let compilation = moment.compilation();
        let Some(id) = self.selection.node else { return Some(self.legend()) };
        let history = if compilation.is_foreign() { Vec::new() } else { history(compilation, id) };
        let node = moment.node(id).or_else(|| history.iter().find_map(|&(_, node)| node))?;
        Some(html! {
            @if self.shows_edges() { (self.legend()) }
            div.details {
                p.heading {
                    code { b { "v" (id.0) " " (shorten(&node.title(), 60)) } }
                    @if moment.node(id).is_none() { span.faint { " is not in the graph at this step" } }
                    (self.line_label(self.selection.place))
                    button data-action="deselect" aria-label="Deselect" { "×" }
                }
                @match &node.foreign {
                    Some(foreign) => p.parameters {
                        (foreign.origin) @if node.title().len() > 45 { " Its parameters are " code { (node.detail) } }
                    },
                    None => p { (sentence(node.opcode.definition().sentence)) },
                }
                @if node.has_value() {
                    p {
                        "Type: " code { (if node.ty.is_empty() { "not known" } else { &node.ty }) }
                        @if !node.held_as.is_empty() { ", held as " code { (node.held_as) } }
                    }
                }
                @for (order, &(index, version)) in history.iter().enumerate() {
                    @let step = &compilation.steps[index];
                    button.row.related[index == moment.step] data-action="step" data-value=(index) {
                        b { (step.reducer) } " "
                        @match version {
                            _ if step.kind == StepKind::Refused => "left it",
                            None => "removed it",
                            Some(version) => {
                                (if order == 0 { "made " } else { "left it as " })
                                code { (version.opcode.name()) @if !version.ty.is_empty() { " : " (version.ty) } }
                            }
                        }
                        @if step.kind != StepKind::EndOfPhase { " " code.reason { (step.reason) } }
                    }
                }
            }
        })
    }

    fn shows_edges(&self) -> bool {
        self.graph_mode() == "sea" || self.link.view.focus
    }

    fn legend(&self) -> Markup {
        html! {
            div.legend.drawing {
                span { i.js { "J" } "JavaScript" } span { i.simplified { "S" } "simplified" } span { i.machine { "M" } "machine" }
                @if self.shows_edges() {
                    span { hr.value; "value" } span { hr.effect; "effect" } span { hr.control; "control" }
                    span { hr.state; "frame state" }
                } @else {
                    span.where { "Click a node for its history" }
                }
            }
        }
    }

    pub(super) fn steps(&self) -> Option<Markup> {
        let (compilation, current) = (self.compilation()?, self.cursor?.step);
        let visited = self.visited_steps();
        Some(self.paged("steps", visited.len(), Some(visited.partition_point(|&step| step < current)), |row| {
            let step = &compilation.steps[visited[row]];
            html! {
                button.row.current[visited[row] == current] data-action="step" data-value=(visited[row]) {
                    (outcome(step))
                    @match compilation.subject(step) {
                        None => b { "end of " (step.reducer) },
                        Some((_, node)) => { code { (shorten(&node.title(), 24)) } " " code.reason { (step.reason) } }
                    }
                }
            }
        }))
    }
}
