//! Compares two compilations of one function.

use super::{Compilation, Snapshot, Trace};
use crate::ir::{Effects, Layer, Opcode};

/// How much is left when a compilation ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figures {
    pub nodes: usize,
    /// Nodes that may deoptimize.
    pub checks: usize,
    /// Operators that may run any JavaScript.
    pub generic: usize,
    pub inlined: usize,
    pub code_bytes: usize,
}

impl Figures {
    pub fn of(compilation: &Compilation) -> Self {
        let opcodes: Vec<Opcode> = Snapshot::last(compilation).iter().map(|(_, node)| node.opcode).collect();
        let count = |is_counted: fn(&&Opcode) -> bool| opcodes.iter().filter(is_counted).count();
        Self {
            nodes: opcodes.len(),
            checks: count(|&&opcode| opcode.effects() == Effects::Checks && opcode != Opcode::Checkpoint),
            generic: count(|opcode| opcode.effects() == Effects::Calls && opcode.layer() == Layer::Js),
            inlined: compilation.bodies.len() - 1,
            code_bytes: compilation.code_bytes,
        }
    }
}

/// What decisions are matched by. That is not their position, so that two sources can be compared.
struct Decision<'a> {
    step: usize,
    reducer: &'a str,
    reason: &'a str,
    opcode: Opcode,
    source: Option<&'a str>,
}

impl Decision<'_> {
    fn is_like(&self, other: &Self) -> bool {
        (self.reason, self.opcode) == (other.reason, other.opcode)
    }

    fn has_subject_of(&self, other: &Self) -> bool {
        (self.reducer, self.opcode, self.source) == (other.reducer, other.opcode, other.source)
    }
}

fn decisions<'a>((trace, compilation): (&'a Trace, &'a Compilation)) -> Vec<Decision<'a>> {
    let decisions = compilation.steps.iter().enumerate().filter_map(|(index, step)| {
        let opcode = compilation.subject(step)?.1.opcode;
        let source = compilation.step_place(step).map(|place| trace.text(place));
        Some(Decision { step: index, reducer: &step.reducer, reason: &step.reason, opcode, source })
    });
    decisions.collect()
}

/// The step of the first decision that one side does not share, and the step in which the other side's same reducer
/// decides about that operation, if it does. `None` if they decide alike throughout.
pub fn first_difference(sides: [(&Trace, &Compilation); 2]) -> Option<[Option<usize>; 2]> {
    let [left, right] = sides.map(decisions);
    let shared = left.iter().zip(&right).take_while(|(left, right)| left.is_like(right)).count();
    let rests = [&left[shared..], &right[shared..]];
    // Where one side skips a decision, its next one is about something else, and the other side makes that later.
    let is_unmatched = |first: &Decision| {
        let [left, right] = rests.map(|rest| rest.iter().filter(|other| other.is_like(first)).count());
        left > right
    };
    let side = usize::from(!rests[1].is_empty() && !rests[0].first().is_some_and(is_unmatched));
    let first = rests[side].first()?;
    let mut steps = [Some(first.step); 2];
    steps[1 - side] = rests[1 - side].iter().find(|other| other.has_subject_of(first)).map(|other| other.step);
    Some(steps)
}
