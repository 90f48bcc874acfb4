//! Removes value checks that have already passed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Reason;
use super::identity::Identities;
use crate::ir::{BlockId, ControlFlow, MinusZero, NodeId, Operator};
use crate::reducers::{Reducing, Rewrite};

/// Only so many of the latest places where a check passed are tried.
const MAX_PLACES: usize = 8;

/// A check with the representatives of its first and last input.
type Claim = (Operator, NodeId, NodeId);

/// The checks that make `check` needless, and give back the same value.
fn stricter_checks(check: Operator) -> &'static [Operator] {
    const INTEGERS: [Operator; 2] =
        [Operator::CheckSmi(MinusZero::Deoptimize), Operator::CheckSafeInteger(MinusZero::Deoptimize)];
    match check {
        Operator::CheckSmi(MinusZero::Identify) | Operator::CheckSafeInteger(_) => &INTEGERS[..1],
        Operator::CheckNumber => &INTEGERS,
        _ => &[],
    }
}

/// The checks that the walk has passed. Each holds wherever its block dominates.
#[derive(Default)]
pub(super) struct PassedChecks(FxHashMap<Claim, SmallVec<[(BlockId, NodeId); 1]>>);

impl PassedChecks {
    /// Removes the value check `node`, in `block`, if its twin has passed, and otherwise remembers it.
    pub(super) fn reduce(
        &mut self,
        cx: &mut Reducing,
        flow: &ControlFlow,
        identities: &mut Identities,
        block: BlockId,
        node: NodeId,
    ) -> Option<Rewrite> {
        let op = cx.graph.op(node);
        let inputs = [cx.graph.value(node, 0), *cx.graph.values(node).last()?];
        let [first, last] = inputs.map(|input| identities.of(cx.graph, input));
        let passed = |check: Operator| {
            let mut places = self.0.get(&(check, first, last))?.iter().rev().take(MAX_PLACES);
            places.find(|(place, _)| flow.dominates(*place, block)).map(|&(_, twin)| twin)
        };
        let Some(twin) = stricter_checks(op).iter().copied().chain([op]).find_map(passed) else {
            self.0.entry((op, first, last)).or_default().push((block, node));
            return None;
        };
        let change = match op.opcode().has_value() {
            true => Rewrite::to(cx.guarded(twin, cx.graph.ty(node), cx.graph.control(node))),
            false => Rewrite::remove(),
        };
        Some(change.because(Reason::CheckedBefore))
    }
}
