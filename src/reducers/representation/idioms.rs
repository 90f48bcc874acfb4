//! The rewrites that come before the choice of representations, since they replace one node by others.

use smallvec::SmallVec;

use super::Reason;
use crate::ir::{DeoptReason, EdgeKind, MinusZero, NodeId, Opcode, Operator, Type};
use crate::reducers::typer::arithmetic::identify_zeros;
use crate::reducers::typer::{on_numbers, passes};
use crate::reducers::{Reducing, Rewrite};

/// Applies each rule to each node once.
pub(super) fn prepare(cx: &mut Reducing) {
    use Opcode::*;
    for node in (0..cx.graph.node_count() as u32).map(NodeId) {
        let rule = match cx.graph.opcode(node) {
            _ if cx.graph.is_killed(node) => continue,
            Checkpoint => |_: &mut Reducing, _| Some(Rewrite::remove().because(Reason::SpentCheckpoint)),
            CheckSmi | CheckSafeInteger | CheckNumber => {
                |cx: &mut Reducing, node| drop_check(cx, node).or_else(|| fuse_check(cx, node))
            }
            NumberMin | NumberMax | NumberAbs => choose_among_integers,
            NumberFloor => floor_of_quotient,
            NumberModulus => mask_remainder,
            JSToNumber | JSToNumeric => unbox_loose_result,
            opcode if on_numbers(opcode).is_some() => unbox_loose_result,
            _ => continue,
        };
        cx.rewrite(node, |cx| rule(cx, node));
    }
}

fn drop_check(cx: &mut Reducing, check: NodeId) -> Option<Rewrite> {
    let value = cx.graph.value(check, 0);
    let ty = Some(cx.graph.ty(value)).filter(|&ty| passes(cx.graph.op(check), ty))?;
    cx.fact("type", |_| ty);
    Some(Rewrite::to(value).because(Reason::NeedlessCheck))
}

/// A check for an integer, of arithmetic on integers, becomes arithmetic that checks itself.
fn fuse_check(cx: &mut Reducing, check: NodeId) -> Option<Rewrite> {
    use Operator::*;
    let (graph, check_op) = (&*cx.graph, cx.graph.op(check));
    let (CheckSmi(minus_zero) | CheckSafeInteger(minus_zero)) = check_op else { return None };
    let value = graph.value(check, 0);
    let result = graph.ty(value);
    let minus_zero = if result.may_be_minus_zero() { minus_zero } else { MinusZero::Identify };
    let (word, long) = match graph.op(value) {
        NumberAdd => (CheckedInt32Add, Some(CheckedInt64Add)),
        NumberSubtract => (CheckedInt32Sub, Some(CheckedInt64Sub)),
        NumberMultiply => (CheckedInt32Mul(minus_zero), Some(CheckedInt64Mul(minus_zero))),
        NumberModulus => (CheckedInt32Mod(minus_zero), Some(CheckedInt64Mod(minus_zero))),
        NumberDivide => (CheckedInt32Div(minus_zero), None),
        _ => return None,
    };
    let operands: [NodeId; 2] = graph.operands(value);
    let both = graph.ty(operands[0]).union(graph.ty(operands[1]));
    let both = if minus_zero == MinusZero::Identify { identify_zeros(both) } else { both };
    let is_exact_already =
        if minus_zero == MinusZero::Identify { identify_zeros(result) } else { result }.is(Type::SAFE_INTEGER);
    let wants_int32 = matches!(check_op, CheckSmi(_));
    let fused = if wants_int32 && both.is(Type::SIGNED32) && cx.may_speculate(check, DeoptReason::Overflow) {
        word
    } else if !is_exact_already && both.is(Type::SAFE_INTEGER) && cx.may_speculate(check, DeoptReason::NotSafeInteger) {
        long?
    } else {
        return None;
    };
    let (ty, mut fused_node) = (graph.ty(check), cx.emit(fused, &operands));
    if wants_int32 && !cx.graph.ty(fused_node).is(Type::SIGNED32) && fused != word {
        fused_node = cx.emit(check_op, &[fused_node]);
    }
    cx.graph.set_type(fused_node, ty.intersect(cx.graph.ty(fused_node)));
    Some(Rewrite::to(fused_node).because(Reason::FusedCheck))
}

/// Replaces `node` by `integers`, which computes the same and so has the same type.
fn spell_out(cx: &mut Reducing, node: NodeId, integers: NodeId) -> Option<Rewrite> {
    cx.graph.set_type(integers, cx.graph.ty(node).intersect(cx.graph.ty(integers)));
    Some(Rewrite::to(integers).because(Reason::IntegerIdiom))
}

fn choose_among_integers(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    if !cx.graph.values(node).iter().all(|&operand| cx.graph.ty(operand).is(Type::SIGNED32)) {
        return None;
    }
    let left = cx.graph.value(node, 0);
    let (right, choices) = match cx.graph.opcode(node) {
        Opcode::NumberMin => (cx.graph.value(node, 1), [left, cx.graph.value(node, 1)]),
        Opcode::NumberMax => (cx.graph.value(node, 1), [cx.graph.value(node, 1), left]),
        _ => {
            let zero = cx.number(0);
            (zero, [cx.emit(Operator::NumberSubtract, &[zero, left]), left])
        }
    };
    let is_less = cx.emit(Operator::Int32LessThan, &[left, right]);
    let select = cx.emit(Operator::Select, &[is_less, choices[0], choices[1]]);
    spell_out(cx, node, select)
}

/// The divisor's exponent, if it is a constant power of two.
fn exponent(divisor: Type) -> Option<u32> {
    let divisor = divisor.only_number().filter(|_| divisor.is(Type::SAFE_INTEGER))? as u64;
    divisor.is_power_of_two().then(|| divisor.ilog2())
}

/// `Math.floor(a / b)` for int32s and a positive `b`. When `a` is not negative either, truncation does it.
fn floor_of_quotient(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let quotient = Some(cx.graph.value(node, 0)).filter(|&input| cx.graph.opcode(input) == Opcode::NumberDivide)?;
    let operands: [NodeId; 2] = cx.graph.operands(quotient);
    let [dividend, divisor] = operands.map(|operand| cx.graph.ty(operand));
    if !dividend.is(Type::SIGNED32) || !divisor.is(Type::UNSIGNED31) || dividend.min() >= 0.0 || divisor.min() <= 0.0 {
        return None;
    }
    let floor = if let Some(exponent) = exponent(divisor) {
        let count = cx.number(exponent);
        cx.emit(Operator::Word32Sar, &[operands[0], count])
    } else {
        let [quotient, remainder] = [Operator::Int32Div, Operator::Int32Mod].map(|op| cx.emit(op, &operands));
        let sign_bit = cx.number(31);
        let borrow = cx.emit(Operator::Word32Sar, &[remainder, sign_bit]);
        cx.emit(Operator::Int32Add, &[quotient, borrow])
    };
    spell_out(cx, node, floor)
}

/// The remainder by a power of two, of an integer that is not negative, is its low bits.
fn mask_remainder(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [dividend, divisor] = cx.graph.operands(node);
    let ty = cx.graph.ty(dividend);
    let exponent = exponent(cx.graph.ty(divisor)).filter(|_| ty.is(Type::SAFE_INTEGER) && ty.min() >= 0.0)?;
    let low_bits = match exponent {
        33.. => return None,
        32 => cx.emit(Operator::NumberToUint32, &[dividend]),
        _ => {
            let mask = cx.number((1u32 << exponent) - 1);
            cx.emit(Operator::Word32And, &[dividend, mask])
        }
    };
    spell_out(cx, node, low_bits)
}

/// Keeps the promise of [`crate::ir::Rep::Tagged`] for arithmetic that stayed generic although its types are known.
fn unbox_loose_result(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let ty = Some(cx.graph.ty(node)).filter(|ty| ty.is(Type::SIGNED32) && !ty.is_none())?;
    let uses: SmallVec<[_; 8]> = cx.graph.uses(node).filter(|edge| edge.kind == EdgeKind::Value).collect();
    cx.graph.set_type(node, Type::NUMBER);
    let word = cx.emit(Operator::NumberToInt32, &[node]);
    cx.graph.set_type(word, ty);
    uses.into_iter().for_each(|edge| cx.graph.set_input(edge.user, edge.index, word));
    Some(Rewrite::in_place().because(Reason::LooselyBoxed))
}
