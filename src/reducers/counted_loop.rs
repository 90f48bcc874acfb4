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

/// `node` as a base plus a small constant.
fn split_constant(graph: &Graph, node: NodeId) -> (NodeId, i32) {
    let node = without_checks(graph, node);
    let sign = match graph.opcode(node) {
        Opcode::NumberAdd => 1,
        Opcode::NumberSubtract => -1,
        _ => return (node, 0),
    };
    let [left, right] = graph.operands(node);
    match graph.constant_value(right).and_then(|constant| constant.as_int32()) {
        Some(constant) if constant.unsigned_abs() < 1 << 16 => (without_checks(graph, left), sign * constant),
        _ => (node, 0),
    }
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
            let (counter, ahead) = split_constant(graph, moving);
            let is_counter = graph.opcode(counter) == Opcode::Phi && graph.control(counter) == flow[header].head;
            let [first, next] = is_counter.then(|| graph.operands(counter))?;
            let (stepped, step) = split_constant(graph, next);
            let slack = -ahead - direction * i32::from(is_strict);
            (stepped == counter && step.signum() == direction && is_invariant(graph, flow, header, limit))
                .then_some(CountedLoop { header, body, counter, first, step, limit, slack })
        })
    }
}
