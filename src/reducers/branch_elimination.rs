//! Branch elimination: a condition that a branch or check on every way here has decided is not tested again.

use smallvec::{SmallVec, smallvec};

use super::common::take_arm;
use super::{Reducer, Reducing, Rewrite};
use crate::ir::{EdgeKind, Graph, NodeId, Opcode, Operator};
use crate::reasons;

reasons! {
    /// Every path to here has already found this condition to be {truth}.
    AlreadyDecided,
}

/// How many users of one condition are looked at.
const MOST_USERS: usize = 16;
/// How many control nodes are passed on the ways back from one test.
const SEARCH_LIMIT: u32 = 128;

/// Searches backwards from each branch or check whose condition something else tests too.
#[derive(Debug, Default)]
pub struct BranchElimination;

fn is_test(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Branch | Opcode::DeoptimizeIf | Opcode::DeoptimizeUnless)
}

impl Reducer for BranchElimination {
    fn name(&self) -> &'static str {
        "branch-elimination"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        is_test(opcode)
    }

    fn reduce(&mut self, cx: &mut Reducing, test: NodeId) -> Option<Rewrite> {
        let truth = truth_at(cx.graph, test)?;
        cx.fact("truth", |_| truth);
        let change = match cx.graph.opcode(test) {
            Opcode::Branch => take_arm(cx, test, |arm| (arm == Operator::IfTrue) == truth),
            opcode if (opcode == Opcode::DeoptimizeUnless) == truth => Rewrite::remove(),
            _ => return None,
        };
        Some(change.because(Reason::AlreadyDecided))
    }
}

/// The control nodes at whose end the condition of `test` is known, each with its truth.
fn deciders(graph: &Graph, test: NodeId) -> SmallVec<[(NodeId, bool); 4]> {
    let mut found = SmallVec::new();
    // A generic comparison is on the control chain too, so it has users that do not test it.
    let edges = graph.uses(graph.value(test, 0)).take(MOST_USERS).filter(|edge| edge.kind == EdgeKind::Value);
    for other in edges.map(|edge| edge.user).filter(|&other| other != test) {
        match graph.opcode(other) {
            Opcode::Branch => found.extend(graph.users(other).map(|side| (side, graph.opcode(side) == Opcode::IfTrue))),
            // Of two checks in one stretch of control, either may come first.
            _ if graph.opcode(test) != Opcode::Branch && graph.controls(other) == graph.controls(test) => {}
            opcode if is_test(opcode) => found.push((graph.control(other), opcode == Opcode::DeoptimizeUnless)),
            _ => {}
        }
    }
    found
}

/// What the condition of `test` is known to be on every path to it.
fn truth_at(graph: &Graph, test: NodeId) -> Option<bool> {
    let deciders = Some(deciders(graph, test)).filter(|deciders| !deciders.is_empty())?;
    let (mut pending, mut merges): (SmallVec<[NodeId; 8]>, SmallVec<[NodeId; 8]>) =
        (smallvec![graph.control(test)], smallvec![]);
    let (mut known, mut budget) = (None, SEARCH_LIMIT);
    while let Some(control) = pending.pop() {
        budget = budget.checked_sub(1)?;
        match deciders.iter().find(|(decider, _)| *decider == control) {
            Some(&(_, truth)) if *known.get_or_insert(truth) != truth => return None,
            Some(_) => {}
            None if graph.opcode(control) != Opcode::Merge => pending.push(*graph.controls(control).first()?),
            None if merges.contains(&control) => {}
            None => {
                merges.push(control);
                pending.extend_from_slice(graph.controls(control));
            }
        }
    }
    known
}
