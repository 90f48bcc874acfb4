//! What became of each piece of source, and why: the steps that a person would ask about, by their place.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::text::{self, printable, shorten};
use super::{Compilation, Node, Place, Site, Snapshot, StepKind, Trace};
use crate::ir::{Effects, Layer};

/// Said wherever decisions are shown.
pub const DISCLAIMER: &str = "These are Fanlight's decisions. V8 and other engines decide differently.";

/// The decisions about one operation in the source.
#[derive(Debug)]
pub struct Finding {
    pub place: Place,
    /// The function itself, or the inlining that it is part of.
    pub body: usize,
    /// Indices into [`Compilation::steps`]. A refusal that its reducer later took back is left out.
    pub steps: Vec<usize>,
    /// The operators that it ends as.
    pub becomes: Vec<&'static str>,
    /// Whether some optimization was refused, or it ends as a generic operator.
    pub is_held_back: bool,
}

/// The findings of a compilation, in the order of the source.
pub fn findings(compilation: &Compilation) -> Vec<Finding> {
    let mut found = BTreeMap::new();
    let mut rewritten = FxHashSet::default();
    let mut said = FxHashSet::default();
    for (index, step) in compilation.steps.iter().enumerate().rev() {
        let Some((id, node)) = compilation.subject(step) else { continue };
        let is_told = match step.kind {
            StepKind::Refused => !rewritten.contains(&(id, &step.reducer)),
            StepKind::Noted => true,
            _ => {
                rewritten.insert((id, &step.reducer));
                let drops_check = node.opcode.effects() == Effects::Checks && step.kind != StepKind::Changed;
                node.opcode.layer() == Layer::Js || (drops_check && step.reducer != "representation")
            }
        };
        if is_told
            && let Some(finding) = entry(&mut found, compilation, node.site)
            && said.insert((finding.place, finding.body, &step.sentence))
        {
            finding.steps.insert(0, index);
            finding.is_held_back |= step.kind == StepKind::Refused;
        }
    }
    for (_, node) in Snapshot::last(compilation).iter().filter(|(_, node)| does_work(node)) {
        let is_generic = node.opcode.layer() == Layer::Js && node.opcode.effects() == Effects::Calls;
        let key = compilation.own_place(node.site).map(|place| (place.reading_order(), node.site.body));
        if (is_generic || key.is_some_and(|key| found.contains_key(&key)))
            && let Some(finding) = entry(&mut found, compilation, node.site)
        {
            finding.is_held_back |= is_generic && finding.steps.is_empty();
            if !finding.becomes.contains(&node.opcode.name()) {
                finding.becomes.push(node.opcode.name());
            }
        }
    }
    found.into_values().collect()
}

type Findings = BTreeMap<((usize, u32, u32), usize), Finding>;

fn entry<'a>(found: &'a mut Findings, compilation: &Compilation, site: Site) -> Option<&'a mut Finding> {
    let place = compilation.own_place(site)?;
    let empty = || Finding { place, body: site.body, steps: Vec::new(), becomes: Vec::new(), is_held_back: false };
    Some(found.entry((place.reading_order(), site.body)).or_insert_with(empty))
}

fn does_work(node: &Node) -> bool {
    let is_check = node.opcode.effects() == Effects::Checks && node.opcode != crate::ir::Opcode::Checkpoint;
    !node.opcode.is_constant() && (node.opcode.layer() != Layer::Common || is_check)
}

impl Finding {
    /// What is left of the operation in the end.
    pub fn result(&self) -> String {
        if self.becomes.is_empty() { "no code of its own".into() } else { self.becomes.join(", ") }
    }

    /// Which inlining it is in, if any.
    pub fn context(&self, trace: &Trace, compilation: &Compilation) -> Option<String> {
        let call = compilation.place(compilation.bodies[self.body].call_site?)?;
        Some(format!("inlined on line {}", trace.line(call)))
    }
}

/// What `fanlight explain` prints: the timeline, and each compilation's decisions and fate under their source lines.
pub fn report(trace: &Trace, function: Option<&str>) -> String {
    let is_wanted = |compilation: &Compilation| function.is_none_or(|name| compilation.function() == name);
    let mut out = format!("{DISCLAIMER}\n");
    let mut fates = vec![Vec::new(); trace.compilations.len()];
    for event in trace.timeline.iter().filter(|event| event.kind.is_setback()) {
        if let (Some(index), Some(place)) = (event.compilation, event.place) {
            fates[index].push((place, format!("    ! {}", event.sentence)));
        }
    }
    for (compilation, fates) in trace.compilations.iter().zip(fates).filter(|(compilation, _)| is_wanted(compilation)) {
        let _ = writeln!(out, "\n== {} ({})", compilation.title(), compilation.trigger.phrase());
        let mut notes: Vec<(Place, String)> =
            findings(compilation).iter().map(|finding| note(trace, compilation, finding)).collect();
        notes.extend(
            fates.into_iter().map(|(place, text)| (place, format!("{}\n{text}", shorten(trace.text(place), 40)))),
        );
        notes.sort_by_key(|(place, _)| place.reading_order());
        let mut quoted = None;
        for (place, note) in notes {
            let (source, line) = (&trace.sources[place.source], trace.line(place));
            if quoted.replace((place.source, line)) != Some((place.source, line)) {
                let _ = writeln!(out, "\n{}:{line}: {}", source.name, shorten(source.line(line).trim(), 100));
            }
            let _ = writeln!(out, "  {note}");
        }
    }
    out += "\n== Timeline\n\n";
    let events = trace.timeline.iter();
    for event in events.filter(|event| event.compilation.is_none_or(|index| is_wanted(&trace.compilations[index]))) {
        let _ = writeln!(out, "{}", text::event(trace, event));
    }
    if trace.timeline.is_empty() {
        out += "Nothing was compiled.\n";
    }
    printable(&out).into()
}

fn note(trace: &Trace, compilation: &Compilation, finding: &Finding) -> (Place, String) {
    let context = finding.context(trace, compilation).map(|context| format!(" ({context})")).unwrap_or_default();
    let mut note = format!("{}{context} → {}", shorten(trace.text(finding.place), 40), finding.result());
    for step in finding.steps.iter().map(|&index| &compilation.steps[index]) {
        let sign = if step.kind == StepKind::Refused { '✗' } else { '✓' };
        let _ = write!(note, "\n    {sign} {} [{}]", step.sentence, step.reason);
    }
    (finding.place, note)
}
