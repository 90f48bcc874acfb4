//! Turns a chain of comparisons of one integer with constants into a Switch, which can use a jump table.
//!
//! A `switch` over named constants is such a chain in bytecode, since only specialization finds their values.

use super::{Outcome, Reducing};
use crate::ir::{Graph, Hint, Inputs, NodeId, Opcode, Operator, Rep};

crate::reasons! {
    /// These {count} tests compare one integer with constants, so a single jump can choose among them.
    ChainOfTests,
}

/// A shorter chain is as quick as a table.
const MIN_CASES: usize = 6;

/// A branch on whether `value` is `constant`.
#[derive(Clone, Copy)]
struct Case {
    branch: NodeId,
    value: NodeId,
    constant: i32,
}

fn as_case(graph: &Graph, branch: NodeId) -> Option<Case> {
    let condition = (graph.op(branch) == Operator::Branch(Hint::None)).then(|| graph.value(branch, 0))?;
    let [left, right] = (graph.opcode(condition) == Opcode::Word32Equal).then(|| graph.operands(condition))?;
    [(left, right), (right, left)].into_iter().find_map(|(value, other)| match graph.op(other) {
        Operator::Int32Constant(constant) if graph.rep(value) == Rep::Int32 => Some(Case { branch, value, constant }),
        _ => None,
    })
}

/// The test of the same value that comes straight after `case` has failed.
fn next_case(graph: &Graph, case: &Case) -> Option<Case> {
    let mut users = graph.users(graph.projection(case.branch, Opcode::IfFalse)?);
    let only_user = users.next().filter(|_| users.next().is_none())?;
    as_case(graph, only_user).filter(|next| next.value == case.value)
}

fn continues_a_chain(graph: &Graph, case: &Case) -> bool {
    let before = graph.control(case.branch);
    let previous = (graph.opcode(before) == Opcode::IfFalse).then(|| as_case(graph, graph.control(before))).flatten();
    previous.is_some_and(|previous| next_case(graph, &previous).is_some())
}

/// Runs the pass over a graph that has its representations.
pub fn recover_switches(cx: &mut Reducing) {
    let graph = &*cx.graph;
    let cases =
        graph.live_nodes().filter(|&node| graph.opcode(node) == Opcode::Branch).filter_map(|node| as_case(graph, node));
    let chain_from = |first| std::iter::successors(Some(first), |case| next_case(graph, case)).collect::<Vec<Case>>();
    let chains: Vec<Vec<Case>> = cases.filter(|case| !continues_a_chain(graph, case)).map(chain_from).collect();
    for mut chain in chains {
        let mut seen = rustc_hash::FxHashSet::default();
        chain.truncate(chain.iter().take_while(|case| seen.insert(case.constant)).count());
        if chain.len() >= MIN_CASES {
            make_switch(cx, &chain);
        }
    }
}

fn make_switch(cx: &mut Reducing, chain: &[Case]) {
    let (first, last) = (chain[0], chain[chain.len() - 1]);
    let graph = &mut *cx.graph;
    graph.current_origin = graph.origin(first.branch);
    let inputs = Inputs { values: &[first.value], controls: &[graph.control(first.branch)], ..Inputs::NONE };
    let switch = graph.add(Operator::Switch, inputs);
    let arms = chain.iter().map(|case| (case.branch, Opcode::IfTrue, Operator::IfValue(case.constant)));
    for (branch, side, op) in arms.chain([(last.branch, Opcode::IfFalse, Operator::IfDefault)]) {
        let arm = graph.projection(branch, side).expect("a branch has both sides");
        graph.set_op(arm, op);
        graph.set_input(arm, 0, switch);
    }
    cx.fact("count", |_| chain.len());
    cx.report(first.branch, Outcome::Replaced(switch), Reason::ChainOfTests);
}
