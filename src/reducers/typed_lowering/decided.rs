//! Checks, tests and operations whose outcome the types decide.

use super::Reason;
use crate::heap::Value;
use crate::ir::{Effects, NodeId, Opcode, Operator, Type};
use crate::reducers::typer::{checked_type, passes};
use crate::reducers::{Reducing, Rewrite};

const TYPE_NAMES: [(Type, &str); 8] = [
    (Type::NUMBER, "number"),
    (Type::STRING, "string"),
    (Type::BOOLEAN, "boolean"),
    (Type::UNDEFINED, "undefined"),
    (Type::SYMBOL, "symbol"),
    (Type::BIGINT, "bigint"),
    (Type::CALLABLE, "function"),
    (Type::OTHER_OBJECT, "object"),
];

/// A node without effects whose type holds one value becomes that constant.
pub(super) fn fold_singleton(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let opcode = cx.graph.opcode(node);
    let is_effect_free = matches!(opcode.effects(), Effects::Pure | Effects::Pinned | Effects::Reads)
        || matches!(opcode, Opcode::JSStrictEqual | Opcode::JSStrictNotEqual);
    let value = is_effect_free.then(|| cx.graph.ty(node).only_value())??;
    Some(Rewrite::to(cx.constant(value)).because(Reason::SingletonType))
}

pub(super) fn fold(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    use Operator::*;
    let (op, values) = (cx.graph.op(node), cx.graph.values(node));
    let (value, other) = (*values.first()?, *values.last()?);
    let (ty, other_type) = (cx.graph.ty(value), cx.graph.ty(other));
    let is_below = |low: Type, high: Type| !low.may_be_nan() && !high.may_be_nan() && low.max() < high.min();
    let (result, reason) = match op {
        JSCheckInitialized { .. } if !ty.maybe(Type::HOLE) => {
            return Some(Rewrite::remove().because(Reason::AlwaysInitialized));
        }
        TypeGuard(guarded) if ty.is(guarded) => (value, Reason::NeedlessGuard),
        CheckBounds if ty.is(Type::UNSIGNED31) && is_below(ty, other_type) && other_type.is(Type::UNSIGNED32) => {
            (value, Reason::CheckAlwaysPasses)
        }
        JSConvertReceiver if ty.is(Type::RECEIVER) => (value, Reason::AlreadyConverted),
        JSToPrimitiveKey if !ty.maybe(Type::RECEIVER) => (value, Reason::AlreadyConverted),
        NumberToInt32 if ty.is(Type::SIGNED32) => (value, Reason::AlreadyConverted),
        NumberToUint32 if ty.is(Type::UNSIGNED32) => (value, Reason::AlreadyConverted),
        NumberToUint8Clamped if ty.is(Type::integers(0.0, 255.0)) => (value, Reason::AlreadyConverted),
        Word32Or | Word32Xor | Word32Shl | Word32Sar
            if ty.is(Type::SIGNED32) && other_type.only_number() == Some(0.0) =>
        {
            (value, Reason::AlreadyInt32)
        }
        NumberFloor | NumberCeil | NumberTrunc | NumberRound if ty.is(Type::NUMBER) && !ty.may_be_fraction() => {
            (value, Reason::AlreadyWhole)
        }
        NumberPow if other_type.only_number() == Some(2.0) => {
            (cx.emit(NumberMultiply, &[value, value]), Reason::Square)
        }
        NumberAbs if ty.is(Type::NUMBER) && ty.min() >= 0.0 && !ty.may_be_minus_zero() => (value, Reason::RangesDecide),
        NumberMin if is_below(ty, other_type) => (value, Reason::RangesDecide),
        NumberMax if is_below(other_type, ty) => (value, Reason::RangesDecide),
        NumberMin if is_below(other_type, ty) => (other, Reason::RangesDecide),
        NumberMax if is_below(ty, other_type) => (other, Reason::RangesDecide),
        TypeOf => {
            let ty = if ty.maybe(Type::NULL) { ty.without(Type::NULL).union(Type::OTHER_OBJECT) } else { ty };
            let name = cx.vm.intern(TYPE_NAMES.iter().find(|(sort, _)| ty.is(*sort))?.1);
            (cx.constant(Value::string(name)), Reason::KnownTypeOf)
        }
        SameValue if ty.is(Type::IDENTITY) || other_type.is(Type::IDENTITY) => {
            (cx.emit(ReferenceEqual, &[value, other]), Reason::IdentityComparison)
        }
        SameValue if ty.is(Type::PLAIN_NUMBER) && other_type.is(Type::PLAIN_NUMBER) => {
            (cx.emit(NumberEqual, &[value, other]), Reason::NumberComparison)
        }
        ReferenceEqual if value == other => (cx.constant(Value::TRUE), Reason::EqualsItself),
        _ if checked_type(op).is_some() && passes(op, ty) => (value, Reason::CheckAlwaysPasses),
        _ => return None,
    };
    cx.fact("type", |_| ty);
    Some(Rewrite::to(result).because(reason))
}
