//! What the editor marks in the source.

use std::collections::BTreeMap;

use fanlight::bytecode::Span;
use fanlight::trace::Place;
use fanlight::trace::profile::{percent, tint};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::page::{CURRENT, Page};

/// A range in bytes, its class and its tooltip.
type Mark = (Span, &'static str, String);

/// The byte of `text` at an offset in UTF-16 code units. To the editor, a saved trace's CRLF is one unit.
pub fn byte_offset(text: &str, units: usize) -> u32 {
    let mut passed = 0;
    let found = text.char_indices().find(|&(offset, character)| {
        passed += if text[offset..].starts_with("\r\n") { 0 } else { character.len_utf16() };
        passed > units
    });
    found.map_or(text.len(), |(offset, _)| offset) as u32
}

/// The marks as the editor takes them, with offsets in UTF-16 code units.
fn to_json(text: &str, marks: Vec<Mark>) -> String {
    let mut units: BTreeMap<u32, usize> =
        marks.iter().flat_map(|(span, ..)| [(span.start, 0), (span.end, 0)]).collect();
    let (mut byte, mut unit) = (0, 0);
    for (&offset, slot) in &mut units {
        let next = text.floor_char_boundary(offset as usize);
        unit += text[byte..next].encode_utf16().count() - text[byte..next].matches("\r\n").count();
        (byte, *slot) = (next, unit);
    }
    let marks = marks.into_iter().filter(|(span, ..)| units[&span.start] < units[&span.end]);
    let mark = |(span, class, title): Mark| json!({ "from": units[&span.start], "to": units[&span.end], "class": class, "title": title.replace('`', "") });
    marks.map(mark).collect::<Value>().to_string()
}

/// Cuts inner marks out of those around them, so that `a * b + c` is marked at `*` and at `+`, each with its own story.
fn flatten(text: &str, mut marks: Vec<Mark>) -> Vec<Mark> {
    marks.sort_by_key(|(span, ..)| std::cmp::Reverse(span.end - span.start));
    let mut owners = vec![None; text.len()];
    for (index, (span, ..)) in marks.iter().enumerate() {
        owners[span.start as usize..span.end as usize].fill(Some(index));
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    for run in owners.chunk_by(|a, b| a == b) {
        if let (Some(owner), Some(piece)) = (run[0], text.get(start..start + run.len())) {
            // Of a mark over several lines, such as a call with a callback, the first is enough.
            let first = start + piece.len() - piece.trim_start().len();
            let length = piece.trim_start().lines().next().unwrap_or_default().trim_end().len();
            pieces.push((
                Span { start: first as u32, end: (first + length) as u32 },
                marks[owner].1,
                marks[owner].2.clone(),
            ));
        }
        start += run.len();
    }
    pieces
}

#[wasm_bindgen]
impl Page {
    /// The decisions and deoptimizations, if they are new. While the trace is of an older text, its marks move along.
    pub fn decision_marks(&mut self) -> Option<String> {
        self.settle();
        let is_new = self.runs[CURRENT].is_of(&self.link.source) && !std::mem::replace(&mut self.cache.is_marked, true);
        is_new.then(|| to_json(&self.link.source, flatten(&self.link.source, self.decisions())))
    }

    /// For a saved run, each line that took time: its number, its share as text, and its class.
    pub fn line_shares(&self) -> String {
        let places = self.timing().map_or(&[][..], |(_, heat)| &heat.places);
        let mut lines: BTreeMap<u32, f32> = BTreeMap::new();
        for &(place, share) in places.iter().filter(|(place, _)| place.source == self.script) {
            *lines.entry(self.trace().line(place)).or_default() += share;
        }
        lines.into_iter().map(|(line, share)| json!([line, percent(share), tint(share)])).collect::<Value>().to_string()
    }

    /// The selection, the calls that it was inlined through, the step's source, and the error.
    pub fn attention_marks(&mut self) -> String {
        self.settle();
        let (run, source) = (&self.runs[CURRENT], &self.link.source);
        let mut marks: Vec<Mark> = Vec::new();
        if let Some(moment) = self.moment().filter(|_| run.is_of(source)) {
            let (compilation, attention) = (moment.compilation(), self.attention());
            let mut add = |place: Option<Place>, class, title: &str| {
                marks.extend(
                    place.filter(|place| place.source == self.script).map(|place| (place.span, class, title.into())),
                );
            };
            add(attention.place, "selected", "");
            let site = attention.node.and_then(|id| moment.node(id)).filter(|node| !node.opcode.is_constant());
            for call in site.into_iter().flat_map(|node| compilation.inlining_chain(node.site).skip(1)) {
                add(compilation.own_place(call), "caller", "Inlined through this call");
            }
        }
        let is_current = run.request.as_ref().is_some_and(|request| request.source == *source);
        if let Some((message, Some(span))) = run.ending().and_then(|ending| ending.error.clone()).filter(|_| is_current)
        {
            // An error at the very end, or between two characters, still needs something to underline.
            let start =
                source.floor_char_boundary((span.start as usize).min(source.trim_end().len().saturating_sub(1)));
            let end = source.ceil_char_boundary((span.end as usize).max(start + 1));
            marks.push((Span { start: start as u32, end: end as u32 }, "error", message));
        }
        to_json(source, marks)
    }
}

impl Page {
    /// Each function's last compilation speaks for its source, except where the one on show does.
    fn decisions(&self) -> Vec<Mark> {
        if self.v8().is_some() {
            return Vec::new();
        }
        let (run, trace) = (&self.runs[CURRENT], self.trace());
        let functions = trace.compilations.iter().enumerate();
        let last: BTreeMap<_, _> = functions
            .map(|(index, compilation)| (compilation.bodies[0].place.map(Place::reading_order), index))
            .collect();
        let mut marks = BTreeMap::new();
        let shown = self.cursor.map(|cursor| cursor.compilation);
        for index in last.into_values().filter(|&index| Some(index) != shown).chain(shown) {
            let steps = &trace.compilations[index].steps;
            for finding in run.findings(index).iter().filter(|finding| finding.body == 0 || Some(index) == shown) {
                let mut lines: Vec<&str> = finding.steps.iter().map(|&step| steps[step].sentence.as_str()).collect();
                lines.extend(finding.remark.as_deref());
                let result = format!("→ {}", finding.result());
                lines.push(&result);
                let class = if finding.is_held_back { "held-back" } else { "optimized" };
                marks.insert(finding.place.reading_order(), (finding.place.span, class, lines.join("\n")));
            }
        }
        for event in trace.timeline.iter().filter(|event| event.kind.is_setback()) {
            if let Some(place) = event.place {
                marks.insert(place.reading_order(), (place.span, "deoptimized", event.sentence.clone()));
            }
        }
        marks.into_iter().filter(|((source, ..), _)| *source == self.script).map(|(_, mark)| mark).collect()
    }
}
