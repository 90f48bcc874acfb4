//! Makes checks fail that would pass, so that a test reaches frame states which the program itself never would.

use std::num::NonZeroU16;

use super::Reducing;
use crate::heap::Value;
use crate::ir::{DeoptReason, EdgeKind, FieldAccess, Inputs, NodeId, Operator, Rep, Type};

/// Puts a countdown in front of checks, in a graph that has its representations. Every `interval`th one leaves.
pub fn force_exits(cx: &mut Reducing, interval: NonZeroU16) {
    let (graph, interval) = (&mut *cx.graph, i32::from(interval.get()));
    // The other checks stay next to their operands, so that the back end still selects them together.
    let is_chosen = |node: NodeId| (node.index() + interval as usize).is_multiple_of(2);
    let can_fail = |node| graph.op(node).deopt_reason().is_some_and(|reason| reason != DeoptReason::NeverRan);
    let checks: Vec<NodeId> = graph.live_nodes().filter(|&node| can_fail(node) && is_chosen(node)).collect();

    let counter = Value::internal(cx.vm.new_list_from(&[Value::int32(0)]));
    let counter = graph.constant(Operator::CellConstant(counter), Type::INTERNAL);
    graph.set_rep(counter, Rep::INTERNAL);
    let field = FieldAccess::element(0).holding(Rep::Int32, Type::SIGNED32);
    for check in checks {
        graph.current_origin = graph.origin(check);
        let (effect, controls, state) = (graph.effect(check), &[graph.control(check)], graph.frame_state(check));
        let mut add = |op, values: &[NodeId], effect: Option<NodeId>, state, rep| {
            let controls: &[NodeId] = if effect.is_some() { controls } else { &[] };
            let node = graph.add(op, Inputs { values, state, effects: effect.as_slice(), controls });
            graph.set_rep(node, rep);
            node
        };
        let [zero, one, limit] =
            [0, 1, interval].map(|number| add(Operator::Int32Constant(number), &[], None, None, Rep::Int32));
        let count = add(Operator::LoadField(field), &[counter], Some(effect), None, Rep::Int32);
        let next = add(Operator::Int32Add, &[count, one], None, None, Rep::Int32);
        let is_due = add(Operator::Word32Equal, &[next, limit], None, None, Rep::Bit);
        let next = add(Operator::Select, &[is_due, zero, next], None, None, Rep::Int32);
        let store = add(Operator::StoreField(field), &[counter, next], Some(count), None, Rep::Tagged);
        let exit = add(Operator::DeoptimizeIf(DeoptReason::Forced), &[is_due], Some(store), state, Rep::Tagged);
        graph.set_input_of_kind(check, EdgeKind::Effect, 0, exit);
    }
    graph.trim();
}
