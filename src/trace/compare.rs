//! Compares two compilations of one function.

use super::{Compilation, Snapshot};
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

/// The first decision of each side that the other does not share; a side has none if it ran out of decisions. `None`
/// if they decide alike throughout.
///
/// Decisions are matched by reason and operator, not by position, so that two sources can be compared.
pub fn first_difference(sides: [&Compilation; 2]) -> Option<[Option<usize>; 2]> {
    let [mut left, mut right] = sides.map(|compilation| {
        let decisions = compilation.steps.iter().enumerate();
        decisions.filter_map(|(index, step)| Some((index, (&step.reason, compilation.subject(step)?.1.opcode))))
    });
    loop {
        match (left.next(), right.next()) {
            (None, None) => return None,
            (Some(a), Some(b)) if a.1 == b.1 => {}
            (a, b) => return Some([a, b].map(|step| step.map(|(index, _)| index))),
        }
    }
}
