//! Constant folding, by the one function that gives each operator's meaning.

use smallvec::SmallVec;

use super::Reason;
use crate::heap::Value;
use crate::ir::{CellTag, Effects, NodeId, Opcode, Operator, Rep};
use crate::reducers::typer::on_numbers;
use crate::reducers::{Reducing, Rewrite};

/// The longest string that is made at compile time.
const LONGEST_STRING: u32 = 256;

pub(super) fn can_fold(opcode: Opcode) -> bool {
    // A prototype chain can change.
    (opcode.has_meaning() && opcode != Opcode::HasInPrototypeChain)
        || (opcode.effects() == Effects::Calls && (on_numbers(opcode).is_some() || comparison(opcode).is_some()))
        || matches!(opcode, Opcode::JSCheckInitialized | Opcode::JSToNumber | Opcode::JSToNumeric)
}

/// A generic comparison as one on numbers, and whether its operands are swapped and its answer negated.
fn comparison(opcode: Opcode) -> Option<(Operator, bool, bool)> {
    Some(match opcode {
        Opcode::JSLessThan => (Operator::NumberLessThan, false, false),
        Opcode::JSLessThanOrEqual => (Operator::NumberLessThanOrEqual, false, false),
        Opcode::JSGreaterThan => (Operator::NumberLessThan, true, false),
        Opcode::JSGreaterThanOrEqual => (Operator::NumberLessThanOrEqual, true, false),
        Opcode::JSEqual | Opcode::JSStrictEqual => (Operator::StrictEqual, false, false),
        Opcode::JSNotEqual | Opcode::JSStrictNotEqual => (Operator::StrictEqual, false, true),
        _ => return None,
    })
}

pub(super) fn fold(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (graph, op) = (&*cx.graph, cx.graph.op(node));
    if !graph.values(node).iter().all(|&input| graph.opcode(input).is_constant()) {
        return None;
    }
    let operands: SmallVec<[Value; 3]> =
        graph.values(node).iter().filter_map(|&input| graph.boxed_constant(input)).collect();
    let result = match op.opcode().effects() {
        Effects::Calls => generic_result(cx, op.opcode(), operands)?,
        _ if op == Operator::StringConcat && is_long(cx, &operands) => return None,
        _ => match cx.meaning(op, &operands) {
            Some(result) => result,
            None => return super::fail(cx, node),
        },
    };
    if !op.opcode().has_value() {
        return Some(Rewrite::remove().because(Reason::ConstantOperands));
    }
    let rep = cx.graph.rep(node);
    if matches!(rep, Rep::Cell(tag) if CellTag::of(result) != Some(tag)) || rep == Rep::Address {
        return None;
    }
    // An unsigned constant is a signed one with this very label.
    if rep == Rep::Uint32 && op == Operator::NumberToUint32 {
        return None;
    }
    let constant = cx.constant_held_as(result, rep);
    Some(Rewrite::to(cx.held_like(node, constant)).because(Reason::ConstantOperands))
}

fn is_long(cx: &Reducing, strings: &[Value]) -> bool {
    strings.iter().filter_map(|string| string.as_string()).any(|string| cx.vm[string].length() > LONGEST_STRING)
}

fn generic_result(cx: &mut Reducing, opcode: Opcode, mut operands: SmallVec<[Value; 3]>) -> Option<Value> {
    match opcode {
        Opcode::JSCheckInitialized => return (!operands[0].is_hole()).then_some(Value::UNDEFINED),
        Opcode::JSStrictEqual | Opcode::JSStrictNotEqual => {}
        _ if !operands.iter().all(|operand| operand.is_number()) => return None,
        _ => {}
    }
    if let Some((op, constant)) = on_numbers(opcode) {
        operands.extend(constant.map(Value::number));
        return cx.meaning(op, &operands);
    }
    let Some((op, is_swapped, is_negated)) = comparison(opcode) else { return Some(operands[0]) };
    if is_swapped {
        operands.reverse();
    }
    Some(Value::boolean(cx.meaning(op, &operands)?.as_boolean()? != is_negated))
}
