//! Recognises loops that count in fixed steps towards a fixed limit.

use crate::ir::{BlockId, ControlFlow, Graph, NodeId, Opcode, Type};
use crate::reducers::memory_effects::without_checks;

/// Deeper expressions count as varying.
const MAX_DEPTH: u32 = 12;

/// A loop whose `counter` goes from `first` by `step`, for as long as it has not passed `limit + slack`.
#[derive(Clone, Copy, Debug)]
pub(super) struct CountedLoop {
    pub header: BlockId,
    /// The first block after the test.
    pub body: BlockId,
    pub counter: NodeId,
    pub first: NodeId,
    pub step: i32,
    pub limit: NodeId,
    pub slack: i32,
}

/// Whether `node` has its value before the loop at `header` begins.
pub(super) fn is_invariant(graph: &Graph, flow: &ControlFlow, header: BlockId, node: NodeId) -> bool {
    fn within(graph: &Graph, flow: &ControlFlow, header: BlockId, node: NodeId, depth: u32) -> bool {
        if graph.opcode(node).is_pure() {
            return depth > 0 && graph.values(node).iter().all(|&input| within(graph, flow, header, input, depth - 1));
        }
        let place = if graph.effects(node).is_empty() { graph.controls(node).first().copied() } else { Some(node) };
        place.and_then(|place| flow.block_of(place)).is_some_and(|block| block < header)
    }
    within(graph, flow, header, node, MAX_DEPTH)
}

/// `node` without the checks and labels that leave an int32 as it is.
fn plain(graph: &Graph, node: NodeId) -> NodeId {
    let node = without_checks(graph, node);
    let is_label = graph.opcode(node) == Opcode::NumberToInt32 && graph.ty(graph.value(node, 0)).is(Type::SIGNED32);
    if is_label { plain(graph, graph.value(node, 0)) } else { node }
}

/// `node` as a base plus a small constant, and whether that sum may wrap around.
fn split_constant(graph: &Graph, node: NodeId) -> (NodeId, i32, bool) {
    let node = plain(graph, node);
    let sum = if graph.opcode(node) == Opcode::NumberToInt32 { plain(graph, graph.value(node, 0)) } else { node };
    let sign = match graph.opcode(sum) {
        Opcode::NumberAdd | Opcode::Int32Add | Opcode::CheckedInt32Add => 1,
        Opcode::NumberSubtract | Opcode::Int32Sub | Opcode::CheckedInt32Sub => -1,
        _ => return (node, 0, false),
    };
    let [left, right] = graph.operands(sum);
    match graph.boxed_constant(right).and_then(|constant| constant.as_int32()) {
        Some(constant) if constant.unsigned_abs() < 1 << 16 => {
            let (base, offset) = (plain(graph, left), sign * constant);
            let is_word = sum != node || matches!(graph.opcode(sum), Opcode::Int32Add | Opcode::Int32Sub);
            let ends = [graph.ty(base).min(), graph.ty(base).max()].map(|end| end + f64::from(offset));
            (base, offset, is_word && !Type::integers(ends[0], ends[1]).is(Type::SIGNED32))
        }
        _ => (node, 0, false),
    }
}

/// How much a loop's `phi` grows on each turn, modulo 2^32, if that is a small constant.
pub(super) fn step_of(graph: &Graph, phi: NodeId) -> Option<i32> {
    let (stepped, step, _) = split_constant(graph, graph.value(phi, 1));
    (stepped == phi && step != 0).then_some(step)
}

impl CountedLoop {
    /// The loop at `header`, if the test that ends its first block makes it a counted one.
    pub(super) fn find(graph: &Graph, flow: &ControlFlow, header: BlockId) -> Option<CountedLoop> {
        let branch = flow[header].terminator.filter(|&node| graph.opcode(node) == Opcode::Branch)?;
        let &[body, exit] = flow.successors(header) else { return None };
        let condition = graph.value(branch, 0);
        let is_strict = match graph.opcode(condition) {
            Opcode::Int32LessThan | Opcode::Uint32LessThan | Opcode::NumberLessThan => true,
            Opcode::Int32LessThanOrEqual | Opcode::Uint32LessThanOrEqual | Opcode::NumberLessThanOrEqual => false,
            _ => return None,
        };
        let is_unsigned = matches!(graph.opcode(condition), Opcode::Uint32LessThan | Opcode::Uint32LessThanOrEqual);
        let exact = if is_unsigned { Type::UNSIGNED31 } else { Type::SIGNED32 };
        let [lesser, greater] = graph.operands(condition);
        if exit <= flow.predecessors(header)[1] || !graph.ty(lesser).is(exact) || !graph.ty(greater).is(exact) {
            return None;
        }
        [(lesser, greater, 1), (greater, lesser, -1)].into_iter().find_map(|(moving, limit, direction)| {
            let (counter, ahead, test_wraps) = split_constant(graph, moving);
            let is_counter = graph.opcode(counter) == Opcode::Phi && graph.control(counter) == flow[header].head;
            let [first, next] = (is_counter && !test_wraps).then(|| graph.operands(counter))?;
            let (stepped, step, step_may_wrap) = split_constant(graph, next);
            let slack = -ahead - direction * i32::from(is_strict);
            // A counter that stays this far from an int32 limit cannot wrap.
            let last_step =
                if direction > 0 { graph.ty(limit).max() } else { graph.ty(limit).min() } + f64::from(slack + step);
            let is_exact = !step_may_wrap
                || (Type::of_number(last_step).is(Type::SIGNED32) && graph.ty(counter).is(Type::SIGNED32));
            (stepped == counter && step.signum() == direction && is_exact && is_invariant(graph, flow, header, limit))
                .then_some(CountedLoop { header, body, counter, first, step, limit, slack })
        })
    }
}
