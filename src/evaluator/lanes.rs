//! Operators on vectors, done one lane at a time.

use std::cell::Cell;

use smallvec::SmallVec;

use super::memory;
use super::program::slot_count;
use crate::heap::Value;
use crate::ir::{self, Graph, NodeId, Operator, Rep};
use crate::runtime::Vm;

/// Runs `node` on `inputs`, in which a vector has a value for each lane, and sets as many `results` as it has.
///
/// # Safety
/// The graph's checks have established that an access is within bounds in every lane.
pub(super) unsafe fn apply(vm: &mut Vm, graph: &Graph, node: NodeId, inputs: &[Value], results: &[Cell<Value>]) {
    let (op, values) = (graph.op(node), graph.values(node));
    let count = slot_count(graph, node).max(slot_count(graph, values[values.len() - 1]));
    match op {
        Operator::VectorLane(lane) => return results[0].set(inputs[usize::from(lane)]),
        Operator::VectorAny => return results[0].set(inputs.contains(&Value::TRUE).into()),
        Operator::VectorAll => return results[0].set(inputs.iter().all(|&lane| lane == Value::TRUE).into()),
        _ => {}
    }
    for lane in 0..count {
        let mut rest = inputs;
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        for &value in values {
            let own = rest.split_off(..slot_count(graph, value)).expect("each input has its slots");
            operands.push(own[lane % own.len()]);
        }
        let result = match op {
            Operator::VectorPack => Some(operands[lane]),
            Operator::VectorBroadcast | Operator::VectorResize => Some(operands[0]),
            _ if op.opcode().is_pure() => ir::meaning(|| vm, op, &operands),
            _ => {
                let index = &mut operands[values.len() - 1 - usize::from(!op.opcode().has_value())];
                *index = Value::int32(ir::held_as(Rep::Int32, *index).payload() as i32 + lane as i32);
                // SAFETY: the caller promises it.
                unsafe { memory::access(vm, &op, &operands) }
            }
        };
        if op.opcode().has_value() {
            results[lane].set(result.expect("no operator on vectors can fail"));
        }
    }
}
