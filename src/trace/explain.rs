//! What became of each piece of source, and why: the steps that a person would ask about, by their place.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::quoting::{printable, shorten};
use super::{Compilation, Event, EventKind, Node, Place, Site, Snapshot, Step, StepKind, Trace, text};
use crate::ir::{Effects, Layer, Opcode};
use crate::reducers::added;
use crate::reducers::globals::NOT_FOLDED;

/// Said wherever decisions are shown.
pub const DISCLAIMER: &str = "Fanlight's decisions, not V8's.";

/// The decisions about one operation in the source.
#[derive(Debug)]
pub struct Finding {
    pub place: Place,
    /// The function itself, or the inlining that it is part of.
    pub body: usize,
    /// How many later inlinings had the very same decisions.
    pub repeats: usize,
    /// Indices into [`Compilation::steps`]. A refusal that its reducer later took back is left out.
    pub steps: Vec<usize>,
    /// The operators that it ends as.
    pub becomes: Vec<&'static str>,
    /// Whether some optimization was refused, or it ends as a generic operator.
    pub is_held_back: bool,
    /// Why it stays generic, if no reducer said so.
    pub remark: Option<String>,
}

/// The findings of a compilation, in the order of the source.
pub fn findings(compilation: &Compilation) -> Vec<Finding> {
    let mut found = BTreeMap::new();
    let (mut rewritten, mut replaced) = (FxHashSet::default(), FxHashSet::default());
    let mut said = FxHashSet::default();
    for (index, step) in compilation.steps.iter().enumerate().rev() {
        let Some((id, node)) = compilation.subject(step) else { continue };
        let is_told = match step.kind {
            _ if is_bookkeeping(step) => false,
            StepKind::Refused if step.reason == "native-callee" => !replaced.contains(&id),
            StepKind::Refused => !rewritten.contains(&(id, &step.reducer)),
            StepKind::Noted => true,
            _ => {
                rewritten.insert((id, &step.reducer));
                replaced.extend(matches!(step.kind, StepKind::Replaced(_)).then_some(id));
                is_of_interest(node.opcode, step)
            }
        };
        if is_told
            && let Some(finding) = entry(&mut found, compilation, node.site)
            && said.insert((finding.place, finding.body, &step.sentence))
        {
            finding.steps.insert(0, index);
            // A loop goes by the first operation in it, which is not to blame for what the loop was refused.
            finding.is_held_back |= step.holds_back() && node.opcode != Opcode::Loop;
        }
    }
    for (_, node) in Snapshot::last(compilation).iter().filter(|(_, node)| does_work(node)) {
        let is_generic = node.opcode.layer() == Layer::Js && node.opcode.effects() == Effects::Calls;
        let site = as_written(compilation, node.site);
        let key = compilation.own_place(site).map(|place| (place.reading_order(), site.body));
        if (is_generic || key.is_some_and(|key| found.contains_key(&key)))
            && let Some(finding) = entry(&mut found, compilation, node.site)
        {
            if is_generic && !std::mem::replace(&mut finding.is_held_back, true) {
                finding.remark = Some(remark(node));
            }
            if !finding.becomes.contains(&node.opcode.name()) {
                finding.becomes.push(node.opcode.name());
            }
        }
    }
    let mut findings: Vec<Finding> = found.into_values().collect();
    findings.sort_by_key(|finding| finding.body != 0);
    // A function that is inlined many times mostly fares alike each time.
    let story =
        |finding: &Finding| finding.steps.iter().map(|&step| &compilation.steps[step].sentence).collect::<Vec<_>>();
    findings.dedup_by(|later, earlier| {
        let is_alike =
            (later.place, &later.becomes) == (earlier.place, &earlier.becomes) && story(later) == story(earlier);
        earlier.repeats += usize::from(is_alike);
        is_alike
    });
    findings
}

/// Whether a step is about something that the engine made up, whose name is in parentheses, and not about the script.
fn is_bookkeeping(step: &Step) -> bool {
    let mut made_up = step.sentence.split('`').skip(1).step_by(2).filter(|name| name.starts_with('('));
    step.reason == "unreachable" || made_up.any(|name| name != "(anonymous)")
}

/// An import is read by a call of a function in its module, which nobody wrote. What that does counts for the use.
fn as_written(compilation: &Compilation, site: Site) -> Site {
    let body = &compilation.bodies[site.body];
    body.call_site.filter(|_| body.name.starts_with("(export ")).unwrap_or(site)
}

fn remark(generic: &Node) -> String {
    match generic.opcode {
        Opcode::JSCallRuntime => {
            format!("No rule turns this `{}` into operators, so the runtime does it.", generic.detail)
        }
        Opcode::JSCall | Opcode::JSConstruct => "The call was not inlined, so it may run any code.".into(),
        opcode => format!("No rule covers what is known here, so `{}` stays generic.", opcode.name()),
    }
}

impl Step {
    /// Whether it is a refusal, or a rewrite that makes do with less because of one.
    pub fn holds_back(&self) -> bool {
        self.kind == StepKind::Refused || self.sentence.starts_with(NOT_FOLDED)
    }
}

/// People ask about what they wrote, and about the costs that they have heard of. The rest is left to the steps.
fn is_of_interest(opcode: Opcode, step: &Step) -> bool {
    match opcode {
        _ if step.reducer == "representation" => false,
        _ if added::is_added(&step.reducer) => true,
        _ if step.reason == "cheaper-instruction" => true,
        Opcode::LoadField => matches!(step.reducer.as_str(), "load-elimination" | "loop-invariant-motion"),
        Opcode::Loop => step.reducer == "vectorization",
        Opcode::JSToBoolean | Opcode::JSCheckInitialized => false,
        Opcode::Allocate if step.reducer == "escape-analysis" => true,
        Opcode::CheckBounds | Opcode::CheckMaps | Opcode::CheckField | Opcode::Allocate => {
            step.kind != StepKind::Changed
        }
        _ => opcode.layer() == Layer::Js,
    }
}

type Findings = BTreeMap<((usize, u32, u32), usize), Finding>;

fn entry<'a>(found: &'a mut Findings, compilation: &Compilation, site: Site) -> Option<&'a mut Finding> {
    let site = as_written(compilation, site);
    let place = compilation.own_place(site)?;
    let empty = || Finding {
        place,
        body: site.body,
        repeats: 0,
        steps: Vec::new(),
        becomes: Vec::new(),
        is_held_back: false,
        remark: None,
    };
    Some(found.entry((place.reading_order(), site.body)).or_insert_with(empty))
}

fn does_work(node: &Node) -> bool {
    let is_check = node.opcode.effects() == Effects::Checks && node.opcode != Opcode::Checkpoint;
    let only_converts = matches!(node.opcode, Opcode::Change | Opcode::TruncateToWord32);
    !node.opcode.is_constant() && !only_converts && (node.opcode.layer() != Layer::Common || is_check)
}

impl Finding {
    /// What is left of the operation in the end.
    pub fn result(&self) -> String {
        if self.becomes.is_empty() { "no code of its own".into() } else { self.becomes.join(", ") }
    }

    /// Which inlining it is in, if any.
    pub fn context(&self, trace: &Trace, compilation: &Compilation) -> Option<String> {
        let call = compilation.place(compilation.bodies[self.body].call_site?)?;
        let repeats = if self.repeats > 0 { format!(", and {}× more", self.repeats) } else { String::new() };
        Some(format!("inlined on line {}{repeats}", trace.line(call)))
    }
}

/// What `fanlight explain` prints: the timeline, and each compilation's decisions and fate under their source lines.
pub fn report(trace: &Trace, function: Option<&str>) -> String {
    let is_wanted = |compilation: &Compilation| function.is_none_or(|name| trace.name_of(compilation).is(name));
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
        notes.sort_by_key(|&(place, _)| (place.source, trace.line(place), place.reading_order()));
        let mut quoted = None;
        for (place, note) in notes {
            let (source, line) = (&trace.sources[place.source], trace.line(place));
            if quoted.replace((place.source, line)) != Some((place.source, line)) {
                let _ = writeln!(out, "\n{}:{line}: {}", source.name, shorten(trace.line_text(place), 100));
            }
            let _ = writeln!(out, "  {note}");
        }
    }
    out += "\n== Timeline\n\n";
    // A function that was abandoned while it ran is tried again when the script ends, and is told of once.
    let mut abandoned = rustc_hash::FxHashSet::default();
    let is_told = |event: &&Event| match event.compilation {
        Some(index) => is_wanted(&trace.compilations[index]),
        None if event.kind == EventKind::Abandoned => {
            function.is_none_or(|name| trace.abandons(event, name))
                && abandoned.insert((event.place, event.sentence.clone()))
        }
        None => true,
    };
    for event in trace.timeline.iter().filter(is_told) {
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
        let sign = if step.holds_back() { '✗' } else { '✓' };
        let _ = write!(note, "\n    {sign} {} [{}]", step.sentence, step.reason);
    }
    note.extend(finding.remark.iter().map(|remark| format!("\n    ✗ {remark}")));
    (finding.place, note)
}
