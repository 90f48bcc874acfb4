//! `Math`, and the builtins that test numbers.

use smallvec::SmallVec;

use super::{Call, Reason};
use crate::bytecode::ValueTest;
use crate::heap::Value;
use crate::ir::{DeoptReason, Hint, MinusZero, NodeId, Operator, Type};
use crate::reducers::{Reducing, Rewrite};
use crate::runtime::Intrinsic;

/// The first `count` arguments as numbers, unless one of them has been something else here.
fn numbers(cx: &mut Reducing, call: Call, count: usize) -> Option<SmallVec<[NodeId; 2]>> {
    let arguments: SmallVec<[NodeId; 2]> = (0..count).map(|index| call.argument(cx, index)).collect();
    if !arguments.iter().all(|&argument| cx.may_expect(call.node, argument, Type::NUMBER, DeoptReason::NotNumber)) {
        return cx.refuse(Reason::UnusualArguments);
    }
    Some(arguments.into_iter().map(|argument| cx.expect_number(argument)).collect())
}

/// `Math.name(..)` → its operator, on arguments that are checked to be numbers.
pub(super) fn math(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let (op, count) = match call.builtin.name {
        "abs" => (Operator::NumberAbs, 1),
        "ceil" => (Operator::NumberCeil, 1),
        "floor" => (Operator::NumberFloor, 1),
        "fround" => (Operator::NumberFround, 1),
        "round" => (Operator::NumberRound, 1),
        "sqrt" => (Operator::NumberSqrt, 1),
        "trunc" => (Operator::NumberTrunc, 1),
        "clz32" => (Operator::Word32Clz, 1),
        "imul" => (Operator::Int32Mul, 2),
        "pow" => (Operator::NumberPow, 2),
        "atan2" => (Operator::NumberAtan2, 2),
        "random" => (Operator::NumberRandom, 0),
        "hypot" => return hypot(cx, call),
        "sign" => return sign(cx, call),
        "max" => return extreme(cx, call, Operator::NumberMax, f64::NEG_INFINITY),
        "min" => return extreme(cx, call, Operator::NumberMin, f64::INFINITY),
        name => (Operator::NumberMath(name.parse().ok()?), 1),
    };
    let mut operands = numbers(cx, call, count)?;
    if matches!(op, Operator::Word32Clz | Operator::Int32Mul) {
        operands.iter_mut().for_each(|operand| *operand = cx.emit(Operator::NumberToInt32, &[*operand]));
    }
    Some(Rewrite::to(cx.emit(op, &operands)).because(Reason::MathOperator))
}

/// A zero in front changes nothing, not even the rounding.
fn hypot(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let count = Some(call.arguments(cx).len()).filter(|count| (2..=3).contains(count))?;
    let mut sides = numbers(cx, call, count)?;
    sides.insert_many(0, (count == 2).then(|| cx.number(0)));
    Some(Rewrite::to(cx.emit(Operator::NumberHypot, &sides)).because(Reason::MathOperator))
}

/// Zeros and NaN are their own sign.
fn sign(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let number = numbers(cx, call, 1)?[0];
    let [minus_one, zero, one] = [-1, 0, 1].map(|constant| cx.number(constant));
    let [is_negative, is_positive] =
        [[number, zero], [zero, number]].map(|sides| cx.emit(Operator::NumberLessThan, &sides));
    let rest = cx.emit(Operator::Select, &[is_negative, minus_one, number]);
    Some(Rewrite::to(cx.emit(Operator::Select, &[is_positive, one, rest])).because(Reason::MathOperator))
}

fn extreme(cx: &mut Reducing, call: Call, op: Operator, of_none: f64) -> Option<Rewrite> {
    let operands = numbers(cx, call, call.arguments(cx).len())?;
    let result = operands.into_iter().reduce(|left, right| cx.emit(op, &[left, right]));
    Some(Rewrite::to(result.unwrap_or_else(|| cx.number(of_none))).because(Reason::MathOperator))
}

/// `isNaN`, `isFinite` and `Number.isInteger` → arithmetic.
pub(super) fn test(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let of_number: fn(&mut Reducing, NodeId) -> NodeId = match call.builtin.name {
        "isNaN" => |cx, number| {
            let is_ordered = cx.emit(Operator::NumberEqual, &[number, number]);
            cx.emit(Operator::BooleanNot, &[is_ordered])
        },
        "isFinite" => |cx, number| differs_by_zero(cx, number, number),
        "isInteger" => |cx, number| {
            let whole = cx.emit(Operator::NumberTrunc, &[number]);
            differs_by_zero(cx, number, whole)
        },
        _ => return None,
    };
    // The global functions convert their argument, and those of `Number` answer false.
    let value =
        if call.builtin.holder == Some(Intrinsic::Global) { numbers(cx, call, 1)?[0] } else { call.argument(cx, 0) };
    if cx.evident_type(value).is(Type::NUMBER) {
        return Some(Rewrite::to(of_number(cx, value)).because(Reason::BuiltinTest));
    }
    let is_number = cx.test_value(value, ValueTest::Number);
    let other = (cx.branch(is_number, Hint::None), cx.constant(Value::FALSE));
    let number = cx.emit(Operator::TypeGuard(Type::NUMBER), &[value]);
    let result = (cx.path(), of_number(cx, number));
    Some(Rewrite::to(cx.join(&[result, other])).because(Reason::BuiltinTest))
}

/// Whether `left - right` is 0, which it is not for NaN or an infinity.
fn differs_by_zero(cx: &mut Reducing, left: NodeId, right: NodeId) -> NodeId {
    let (difference, zero) = (cx.emit(Operator::NumberSubtract, &[left, right]), cx.number(0));
    cx.emit(Operator::NumberEqual, &[difference, zero])
}

/// `Object.is(left, right)` → `SameValue`.
pub(super) fn same_value(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let operands = [call.argument(cx, 0), call.argument(cx, 1)];
    if operands.iter().any(|&operand| !cx.evident_type(operand).maybe(Type::STRING)) {
        return Some(Rewrite::to(cx.emit(Operator::SameValue, &operands)).because(Reason::BuiltinTest));
    }
    // Only for numbers does it differ from `===`, which has quick ways for any values.
    let is_number = cx.test_value(operands[0], ValueTest::Number);
    let other = cx.branch(is_number, Hint::None);
    let number = cx.emit(Operator::TypeGuard(Type::NUMBER), &[operands[0]]);
    let arms = [
        (cx.path(), cx.emit(Operator::SameValue, &[number, operands[1]])),
        (other, cx.emit(Operator::StrictEqual, &operands)),
    ];
    Some(Rewrite::to(cx.join(&arms)).because(Reason::BuiltinTest))
}

/// `parseInt(number)` → the number, if it is an int32. Old code rounds down this way.
pub(super) fn parse_int(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let (value, radix) = (call.argument(cx, 0), call.argument(cx, 1));
    let is_decimal = [Value::UNDEFINED, Value::int32(10)].contains(&cx.known_value(radix)?);
    let is_integer = cx.evident_type(value).is(Type::NUMBER)
        && cx.may_expect(call.node, value, Type::SIGNED32, DeoptReason::NotInt32);
    (is_decimal && is_integer)
        .then(|| Rewrite::to(cx.expect_int32(value, MinusZero::Deoptimize)).because(Reason::IntegerParsed))
}

/// `Number(number)` → the number, where it evidently is one.
pub(super) fn convert(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let number = call.arguments(cx).first().copied().filter(|&value| cx.evident_type(value).is(Type::NUMBER))?;
    Some(Rewrite::to(number).because(Reason::AlreadyNumber))
}
