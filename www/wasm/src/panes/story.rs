//! The panes under the editor: decisions, the timeline and the heap.

use fanlight::pipeline::Order;
use fanlight::trace::StepKind;
use fanlight::trace::quoting::shorten;
use maud::{Markup, html};

use super::stepper::outcome;
use super::{sentence, source_value};
use crate::page::{CURRENT, Page};

impl Page {
    pub(super) fn decision_list(&self) -> Option<Markup> {
        let (trace, cursor, compilation) = (self.trace(), self.cursor?, self.compilation()?);
        let findings = self.runs[CURRENT].findings(cursor.compilation);
        let attention = self.attention();
        let of_step = findings.iter().position(|finding| finding.steps.contains(&cursor.step));
        let of_place = findings.iter().position(|finding| Some(finding.place) == attention.place);
        let current = of_step.filter(|&index| Some(findings[index].place) == attention.place).or(of_place);
        let switched_off = self.link.pipeline.disable.join(", ");
        let inlines_first = self.link.pipeline.order.as_deref() == Some(Order::AfterInlining.into());
        let list = self.paged("decisions", findings.len(), current, |index| {
            let finding = &findings[index];
            html! {
                div.finding.current[current == Some(index)].held-back[finding.is_held_back] {
                    button.row.heading data-action="select-source" data-value=(source_value(finding.place)) {
                        code.quote { (shorten(trace.text(finding.place), 32)) }
                        span.result { "→ " (finding.result()) }
                        (self.line_label(Some(finding.place)))
                    }
                    @if let Some(context) = finding.context(trace, compilation) { p.context { (context) } }
                    @for &step in &finding.steps {
                        button.row.decision.related[step == cursor.step] data-action="decision" data-value=(step)
                            data-reason=(compilation.steps[step].reason) {
                            (outcome(&compilation.steps[step])) span { (sentence(&compilation.steps[step].sentence)) }
                        }
                    }
                    @let is_refused = finding.steps.iter().any(|&step| compilation.steps[step].kind == StepKind::Refused);
                    @if finding.is_held_back && !is_refused && !switched_off.is_empty() {
                        p.context { "Switched off in this pipeline: " (switched_off) "." }
                    } @else if finding.is_held_back && finding.steps.is_empty() && inlines_first {
                        p.context { "In this order, the inliner ran before anything was specialized." }
                    } @else if let Some(remark) = &finding.remark {
                        p.row.remark { span.outcome.refused { "✗" } span { (sentence(remark)) } }
                    }
                }
            }
        });
        Some(html! {
            (list)
            @if findings.is_empty() { p.empty { "There was nothing to decide in " code { (compilation.function()) } "." } }
        })
    }

    pub(super) fn timeline(&self) -> Markup {
        let trace = self.trace();
        let list = self.paged("timeline", trace.timeline.len(), None, |index| {
            let event = &trace.timeline[index];
            let is_shown =
                event.compilation.is_some() && event.compilation == self.cursor.map(|cursor| cursor.compilation);
            let kind: &str = event.kind.into();
            html! {
                button.row.event.(kind).shown[is_shown] data-action="event" data-value=(index) {
                    span.heading {
                        @if let Some(compilation) = event.compilation {
                            b { (trace.compilations[compilation].title()) }
                            @if trace.compilations[compilation].bodies[0].place.is_none() { span.faint { "built in," } }
                        }
                        span.kind { (kind) }
                        (self.line_label(event.place))
                    }
                    span {
                        (sentence(&event.sentence))
                        @if let Some(place) = event.place.filter(|_| event.kind.is_setback()) {
                            br; code.quote { (shorten(trace.line_text(place), 48)) }
                        }
                    }
                    @for detail in &event.details { span.faint { (sentence(detail)) } }
                }
            }
        });
        html! { (list) @if trace.timeline.is_empty() { p.empty { "Nothing has been compiled." } } }
    }

    pub(super) fn heap(&self) -> Option<Markup> {
        let compilation = self.compilation()?;
        let (facts, attention) = (&compilation.heap, self.attention());
        let place = |index: usize| compilation.place(facts[index].site?);
        let current = (0..facts.len()).find(|&index| attention.place.is_some() && place(index) == attention.place);
        let list = self.paged("heap", facts.len(), current, |index| {
            let fact = &facts[index];
            html! {
                @if index == 0 || facts[index - 1].group != fact.group { h3 { (fact.group) } }
                button.row.fact.current[current == Some(index)] data-action="select-source"
                    data-value=[place(index).map(source_value)] {
                    @if !fact.name.is_empty() { code.quote { (fact.name) } } span { (sentence(&fact.text)) } (self.line_label(place(index)))
                }
            }
        });
        Some(html! { p.caption { "The heap as " (compilation.title()) " saw it." } (list) })
    }
}
