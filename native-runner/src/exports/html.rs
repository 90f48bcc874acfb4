//! One page that steps through a compilation, and needs nothing else.
//!
//! Every picture is drawn here. Few shapes differ from one step to the next, so each is written once, and a picture is
//! written as the runs that it shares with the one before.

use std::collections::HashMap;
use std::ops::Range;

use fanlight::trace::drawing::{Drawing, Highlights, Rect, STYLES};
use fanlight::trace::explain::DISCLAIMER;
use fanlight::trace::outline::Moment;
use fanlight::trace::quoting::printable;
use fanlight::trace::text;
use fanlight::trace::{Compilation, Phase, Place, Replay, StepKind, Trace};
use serde_json::{Value, json};

/// Drawing each step takes steps times nodes. Beyond this, the steps of a phase share the picture of its end.
const MOST_NODES_DRAWN: usize = 4_000_000;

pub fn page(trace: &Trace, compilation: &Compilation, phases: &[Phase]) -> String {
    let draws_each = phases.iter().map(|phase| phase.steps.len() * phase.nodes).sum::<usize>() <= MOST_NODES_DRAWN;
    let (mut replay, mut pictures) = (Replay::default(), Pictures::default());
    let quotes = Quotes::new(trace, compilation);
    let mut steps = Vec::new();
    for (number, phase) in phases.iter().enumerate() {
        for index in phase.steps.clone() {
            let step = &compilation.steps[index];
            let is_drawn = draws_each || index == phase.steps.start;
            let picture = is_drawn.then(|| {
                let moment = Moment::new(&mut replay, compilation, if draws_each { index } else { phase.last_step() });
                pictures.add(&Drawing::blocks(trace, &moment), &moment)
            });
            let (heading, sentence) = match step.subject {
                Some((id, _)) => (format!("{} {} v{}", step.reducer, step.kind.verb(), id.0), step.sentence.clone()),
                None => (format!("After {}", phase.name), format!("{} {}", phase.purpose(), step.sentence)),
            };
            steps.push(json!({
                "phase": number,
                "heading": heading,
                "reason": step.reason,
                "isRefusal": step.kind == StepKind::Refused,
                "sentence": printable(&sentence),
                "at": compilation.step_place(step).and_then(|place| quotes.range(place)),
                "picture": picture,
            }));
        }
    }
    let too_large = " This function is too large to draw at each step, so a step shows the end of its phase.";
    let data = json!({
        "title": printable(&compilation.title()),
        "note": format!("{}. {DISCLAIMER}{}", compilation.trigger.phrase(), if draws_each { "" } else { too_large }),
        "phases": phases.iter().map(|phase| json!({ "name": phase.name, "nodes": phase.nodes })).collect::<Value>(),
        "steps": steps,
        "shapes": pictures.shapes,
        "items": pictures.items,
        "source": quotes.text,
        "listing": text::listing(&compilation.listing),
    });
    // Nothing in the data may end its element, or start a comment there.
    let data = data.to_string().replace('<', "\\u003c");
    let page =
        include_str!("html/page.html").replace("/* styles */", &[STYLES, include_str!("html/page.css")].concat());
    page.replace("/* script */", include_str!("html/page.js")).replacen("/* data */", &data, 1)
}

/// The shapes of all pictures. An item is a shape, and how far its top lies below that of the item before.
#[derive(Default)]
struct Pictures {
    shapes: Vec<String>,
    shape_numbers: HashMap<String, usize>,
    items: Vec<(usize, i32)>,
    item_numbers: HashMap<(usize, i32), usize>,
    last: Vec<usize>,
}

fn number_of<T: Clone + Eq + std::hash::Hash>(value: T, list: &mut Vec<T>, numbers: &mut HashMap<T, usize>) -> usize {
    *numbers.entry(value).or_insert_with_key(|value| {
        list.push(value.clone());
        list.len() - 1
    })
}

impl Pictures {
    /// Each part of the picture is the number of an item, or the start and end of a run of the picture before.
    fn add(&mut self, drawing: &Drawing, moment: &Moment) -> Value {
        let mut top = 0;
        let items = drawing.pieces(moment, Highlights::default(), Rect::EVERYWHERE).map(|piece| {
            let shape = number_of(piece.markup, &mut self.shapes, &mut self.shape_numbers);
            let drop = piece.top - std::mem::replace(&mut top, piece.top);
            number_of((shape, drop), &mut self.items, &mut self.item_numbers)
        });
        let items: Vec<usize> = items.collect();
        let places: HashMap<usize, usize> = self.last.iter().copied().zip(0..).collect();
        let (mut parts, mut rest) = (Vec::new(), &items[..]);
        while let Some(first) = rest.first() {
            let start = places.get(first).copied().unwrap_or(self.last.len());
            let length = self.last[start..].iter().zip(rest).take_while(|(old, new)| old == new).count();
            parts.push(if length > 1 { json!([start, start + length]) } else { json!(first) });
            rest = &rest[length.max(1)..];
        }
        self.last = items;
        json!({ "width": drawing.width.ceil(), "height": drawing.height.ceil(), "parts": parts })
    }
}

/// The source of a function and of those inlined into it, with the numbers of its lines.
struct Quotes<'a> {
    trace: &'a Trace,
    text: String,
    /// For each script and line, its bytes in the script, and where they start in `text`, in UTF-16 code units.
    lines: HashMap<(usize, u32), (Range<usize>, usize)>,
}

impl<'a> Quotes<'a> {
    fn new(trace: &'a Trace, compilation: &Compilation) -> Self {
        let places = compilation.bodies.iter().filter_map(|body| body.place);
        let numbers = places.flat_map(|Place { source, span }| {
            let line = |offset| trace.sources[source].line_number(offset);
            (line(span.start)..=line(span.end.max(1) - 1)).map(move |line| (source, line))
        });
        let (mut text, mut lines, mut units) = (String::new(), HashMap::new(), 0);
        for (source, line) in numbers.collect::<std::collections::BTreeSet<_>>() {
            let gap = if lines.is_empty() || lines.contains_key(&(source, line - 1)) { "" } else { "\n" };
            let (margin, span) = (format!("{gap}{line:3}  "), trace.sources[source].line_span(line));
            lines.insert((source, line), (span.start as usize..span.end as usize, units + margin.len()));
            let quoted = format!("{margin}{}\n", printable(trace.sources[source].slice(span)));
            units += quoted.encode_utf16().count();
            text += &quoted;
        }
        Self { trace, text, lines }
    }

    /// Where the first line of `place` is in the text.
    fn range(&self, place: Place) -> Option<[usize; 2]> {
        let (bytes, start) = self.lines.get(&(place.source, self.trace.line(place)))?;
        let script = &self.trace.sources[place.source].text;
        let before = |offset: u32| script.get(bytes.start..bytes.end.min(offset as usize)).unwrap_or_default();
        Some([place.span.start, place.span.end].map(|offset| start + printable(before(offset)).encode_utf16().count()))
    }
}
