//! Compares two compilations of one function.

use rustc_hash::FxHashMap;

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

/// Removes the decisions that both sides make, in whatever order.
fn cancel_shared<'a>(sides: &mut [Vec<Decision<'a>>; 2], needs_same_source: bool) {
    let key =
        |decision: &Decision<'a>| (decision.reason, decision.opcode, decision.source.filter(|_| needs_same_source));
    let [left, right] = sides.each_ref().map(|side| {
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        side.iter().for_each(|decision| *counts.entry(key(decision)).or_default() += 1);
        counts
    });
    for (side, mut partners) in sides.iter_mut().zip([right, left]) {
        side.retain(|decision| match partners.get_mut(&key(decision)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
    }
}

/// The step of the first decision that one side does not share, and the step in which the other side's same reducer
/// decides otherwise about that operation, if it does. `None` if they decide alike throughout.
pub fn first_difference(sides: [(&Trace, &Compilation); 2]) -> Option<[Option<usize>; 2]> {
    let mut unshared = sides.map(decisions);
    cancel_shared(&mut unshared, true);
    cancel_shared(&mut unshared, false);
    let firsts = (0..2).filter_map(|side| Some((side, unshared[side].first()?)));
    let (side, first) = firsts.min_by_key(|(_, first)| first.step)?;
    let mut steps = [Some(first.step); 2];
    steps[1 - side] = unshared[1 - side].iter().find(|other| other.has_subject_of(first)).map(|other| other.step);
    Some(steps)
}
