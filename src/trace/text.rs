//! A trace as plain text.

use std::fmt::Write;

use super::outline::{Moment, Outline};
use super::quoting::{printable, shorten};
use super::{Compilation, Difference, Event, Instruction, Phase, Replay, Step, StepKind, Trace};

impl Difference {
    /// The sign in front of a line, so that no one has to rely on its colour.
    pub fn sign(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '−',
            Self::Changed => '~',
            Self::Rewired => ' ',
        }
    }
}

impl Phase {
    /// What the phase is for, in a sentence.
    pub fn purpose(&self) -> &'static str {
        match self.name.as_str() {
            "graph-building" => "Each bytecode has become a generic node, which is right for any value.",
            "specialization" => "What the live heap and the feedback say has become constants and checks.",
            "inlining" => "The bodies of known callees have taken the place of their calls.",
            "typing" => "Each node has the type of all the values that it can give.",
            "typed-lowering" => "Generic operators have become cheaper ones, where the types allow it.",
            "simplification" => "Work that was repeated, or whose result nothing sees, is gone.",
            "representation" => "Each value is held as an integer, a double or a tagged word.",
            "schedule" => "Each node has its place in a block.",
            "code" => "Instructions are selected, registers allocated, and the x86-64 is encoded.",
            _ => "",
        }
    }
}

impl StepKind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Replaced(crate::ir::Graph::DEAD) => "removed",
            Self::Replaced(_) => "replaced",
            Self::Changed => "changed",
            Self::Noted => "noted",
            Self::Refused => "refused",
            Self::EndOfPhase => "done",
        }
    }
}

/// The graph at one step, a node to a line, indented by loops and inlined callees.
pub fn graph(trace: &Trace, moment: &Moment) -> String {
    let outline = Outline::new(moment);
    let mut out = String::new();
    let mut open = &[][..];
    for card in &outline.cards {
        let shared = open.iter().zip(&card.regions).take_while(|(a, b)| a == b).count();
        for (depth, region) in card.regions.iter().enumerate().skip(shared) {
            let _ = writeln!(out, "  {}┌ {}", "│ ".repeat(depth), region.title(trace, moment.compilation()));
        }
        open = &card.regions;
        let indent = "│ ".repeat(open.len());
        if card.is_first {
            let _ = writeln!(out, "  {indent}{}", Outline::heading(&outline.blocks, &moment.after, card.block));
        }
        for (id, node) in card.nodes.iter().filter_map(|&id| Some((id, moment.node(id)?))) {
            let words: Vec<_> = moment.line(id, node).into_iter().map(|word| word.to_string()).collect();
            let sign = moment.difference(id).map_or(' ', Difference::sign);
            let _ = writeln!(out, "{sign} {indent}  {}", words.join(" "));
        }
    }
    printable(&out).into()
}

/// A step on one line.
pub fn step(trace: &Trace, compilation: &Compilation, step: &Step) -> String {
    let subject = compilation.subject(step).map(|(id, node)| format!(" v{} {}", id.0, shorten(&node.title(), 48)));
    let line = compilation.step_place(step).map(|place| format!(", line {}", trace.line(place)));
    let (subject, line) = (subject.unwrap_or_default(), line.unwrap_or_default());
    format!("{} {}{subject}{line}: {} [{}]", step.reducer, step.kind.verb(), step.sentence, step.reason)
}

/// The x86-64 code.
pub fn listing(instructions: &[Instruction]) -> String {
    let line = |Instruction { offset, text, comment, .. }: &Instruction| match offset {
        None if comment.is_empty() => format!("{text}\n"),
        None => format!("{text:46} ; {comment}\n"),
        Some(offset) if comment.is_empty() => format!("{offset:5x}  {text}\n"),
        Some(offset) => format!("{offset:5x}  {text:39} ; {comment}\n"),
    };
    printable(&instructions.iter().map(line).collect::<String>()).into()
}

/// The steps of each of `phases`, and the graph that it leaves. The last phase of all leaves the listing.
pub fn phases(trace: &Trace, compilation: &Compilation, phases: &[Phase]) -> String {
    let mut out = String::new();
    let mut replay = Replay::default();
    for phase in phases {
        let _ = writeln!(out, "== {}, {}: {} nodes", compilation.title(), phase.name, phase.nodes);
        for decision in &compilation.steps[phase.steps.start..phase.last_step()] {
            let _ = writeln!(out, "- {}", step(trace, compilation, decision));
        }
        if phase.steps.end == compilation.steps.len() && !compilation.listing.is_empty() {
            out += &listing(&compilation.listing);
        } else {
            out += &graph(trace, &Moment::new(&mut replay, compilation, phase.last_step()));
        }
        out.push('\n');
    }
    printable(&out).into()
}

/// An entry of the timeline, with its details on lines of their own.
pub fn event(trace: &Trace, event: &Event) -> String {
    let title = event.compilation.map(|index| format!("{}: ", trace.compilations[index].title()));
    let place =
        event.place.map(|place| format!(" (line {}: {})", trace.line(place), shorten(trace.line_text(place), 60)));
    let details: String = event.details.iter().map(|detail| format!("\n    {detail}")).collect();
    let text = format!("{}{}{}{details}", title.unwrap_or_default(), event.sentence, place.unwrap_or_default());
    printable(&text).into()
}
