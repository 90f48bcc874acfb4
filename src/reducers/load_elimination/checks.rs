//! Removes value checks that an earlier check or a branch has already decided.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Reason;
use super::identity::Identities;
use crate::ir::{BlockId, ControlFlow, Graph, NodeId, Opcode, Operator, Type};
use crate::reducers::{Reducing, Rewrite};

/// Only so many of the latest places where a fact was established are tried.
const MAX_PLACES: usize = 8;

/// A statement about representatives, which stays true wherever its place dominates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    Passed(Operator, NodeId, NodeId),
    Less(NodeId, NodeId),
}

#[derive(Default)]
pub(super) struct PassedChecks {
    places: FxHashMap<Claim, SmallVec<[(BlockId, NodeId); 1]>>,
}

impl PassedChecks {
    fn witness(&self, flow: &ControlFlow, block: BlockId, claim: Claim) -> Option<NodeId> {
        let mut latest = self.places.get(&claim)?.iter().rev().take(MAX_PLACES);
        latest.find(|(place, _)| flow.dominates(*place, block)).map(|&(_, node)| node)
    }

    /// Learns that `condition` has the value `holds` from `block` on.
    pub(super) fn assume(
        &mut self,
        graph: &Graph,
        identities: &mut Identities,
        block: BlockId,
        condition: NodeId,
        holds: bool,
    ) {
        use Opcode::*;
        let &[left, right] = graph.values(condition) else { return };
        let is_exact = |ty: Type| graph.ty(left).is(ty) && graph.ty(right).is(ty);
        let (lesser, greater) = match (graph.opcode(condition), holds) {
            (NumberLessThan, true) => (left, right),
            (Int32LessThan, true) if is_exact(Type::SIGNED32) => (left, right),
            (Uint32LessThan, true) if is_exact(Type::UNSIGNED32) => (left, right),
            (Int32LessThanOrEqual, false) if is_exact(Type::SIGNED32) => (right, left),
            (Uint32LessThanOrEqual, false) if is_exact(Type::UNSIGNED32) => (right, left),
            _ => return,
        };
        let claim = Claim::Less(identities.of(graph, lesser), identities.of(graph, greater));
        self.places.entry(claim).or_default().push((block, condition));
    }

    /// Removes the value check `node` if it cannot fail, and otherwise remembers that it passed.
    pub(super) fn reduce(
        &mut self,
        cx: &mut Reducing,
        flow: &ControlFlow,
        identities: &mut Identities,
        block: BlockId,
        node: NodeId,
    ) -> Option<Rewrite> {
        let op = cx.graph.op(node);
        let (input, last) = (cx.graph.value(node, 0), *cx.graph.values(node).last()?);
        let (first, second) = (identities.of(cx.graph, input), identities.of(cx.graph, last));
        let claim = Claim::Passed(op, first, second);
        if let Some(earlier) = self.witness(flow, block, claim) {
            let change = if op.opcode().has_value() { Rewrite::to(earlier) } else { Rewrite::remove() };
            return Some(change.because(Reason::CheckedBefore));
        }
        if op == Operator::CheckBounds
            && cx.graph.ty(input).is(Type::UNSIGNED31)
            && self.witness(flow, block, Claim::Less(first, second)).is_some()
        {
            let index = cx.emit(Operator::TypeGuard(cx.graph.ty(node)), &[input]);
            return Some(Rewrite::to(index).because(Reason::BranchBoundsIndex));
        }
        self.places.entry(claim).or_default().push((block, node));
        None
    }
}
