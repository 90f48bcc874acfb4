//! The frame of a loop that is entered while it runs.

use super::contexts::fixed_register;
use super::{Reducer, Reducing, Rewrite};
use crate::ir::{NodeId, Opcode, Operator};
use crate::reasons;

reasons! {
    /// This code belongs to one closure, so the running frame's function and context are known.
    OsrClosure,
}

/// Folds the registers of the interpreter's frame that every run of this closure shares.
#[derive(Default)]
pub struct OsrFrame;

impl Reducer for OsrFrame {
    fn name(&self) -> &'static str {
        "osr-frame"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        opcode == Opcode::OsrValue
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let Operator::OsrValue(register) = cx.graph.op(node) else { return None };
        Some(Rewrite::to(fixed_register(cx, register)?).because(Reason::OsrClosure))
    }
}
