//! Branch elimination: a condition that a branch or check on the way here has already decided is not tested again.

use super::common::take_arm;
use super::{Reducer, Reducing, Rewrite};
use crate::ir::{ControlFlow, EdgeKind, Graph, NodeId, Opcode, Operator};
use crate::reasons;

reasons! {
    /// Every path to here has already found this condition to be {truth}.
    AlreadyDecided,
}

/// How many other tests of one condition are looked at.
const MOST_TESTS: usize = 16;

/// The branches and checks whose condition something else tests too. They wait until control flow has settled.
#[derive(Debug, Default)]
pub struct BranchElimination {
    repeated: Vec<NodeId>,
}

fn is_test(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Branch | Opcode::DeoptimizeIf | Opcode::DeoptimizeUnless)
}

fn other_tests(graph: &Graph, test: NodeId) -> impl Iterator<Item = NodeId> {
    let users = graph.uses(graph.value(test, 0)).filter(|edge| edge.kind == EdgeKind::Value).map(|edge| edge.user);
    users.take(MOST_TESTS).filter(move |&user| user != test && is_test(graph.opcode(user)))
}

impl Reducer for BranchElimination {
    fn name(&self) -> &'static str {
        "branch-elimination"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        is_test(opcode)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        if let Some(other) = other_tests(cx.graph, node).next() {
            self.repeated.extend([node, other]);
        }
        None
    }

    fn finalize(&mut self, cx: &mut Reducing) {
        self.repeated.retain(|&test| !cx.graph.is_killed(test));
        if self.repeated.is_empty() || !cx.is_settled() {
            return;
        }
        self.repeated.sort_unstable();
        self.repeated.dedup();
        let flow = ControlFlow::new(cx.graph);
        let decided: Vec<_> =
            self.repeated.drain(..).filter_map(|test| Some((test, truth_at(cx.graph, &flow, test)?))).collect();
        for (test, truth) in decided {
            cx.rewrite(test, |cx| {
                cx.fact("truth", |_| truth);
                let change = match cx.graph.opcode(test) {
                    Opcode::Branch => take_arm(cx, test, |arm| (arm == Operator::IfTrue) == truth),
                    opcode if (opcode == Opcode::DeoptimizeUnless) == truth => Rewrite::remove(),
                    _ => return None,
                };
                Some(change.because(Reason::AlreadyDecided))
            });
        }
    }
}

/// What the condition of `test` is known to be on every path to it.
fn truth_at(graph: &Graph, flow: &ControlFlow, test: NodeId) -> Option<bool> {
    let block = flow.block_of(test)?;
    let dominates = |node| flow.block_of(node).is_some_and(|other| flow.dominates(other, block));
    let comes_first = |check: NodeId| {
        let mut effects = flow.effects(block).iter();
        flow.block_of(check) != Some(block) || effects.find(|&&node| node == check || node == test) == Some(&check)
    };
    other_tests(graph, test).find_map(|other| match graph.opcode(other) {
        Opcode::Branch => {
            graph.users(other).find(|&side| dominates(side)).map(|side| graph.opcode(side) == Opcode::IfTrue)
        }
        opcode => (dominates(other) && comes_first(other)).then_some(opcode == Opcode::DeoptimizeUnless),
    })
}
