//! What asks about objects, or converts them.

use super::{Call, Reason};
use crate::bytecode::{RuntimeFunction, ValueTest};
use crate::heap::{CellKind, ShapeFlags, Value};
use crate::ir::{DeoptReason, FieldAccess, Hint, NodeId, Opcode, Operator, Rep, Type};
use crate::reducers::{Path, Reducing, Rewrite};
use crate::runtime::{Intrinsic, Seen};

/// The function of the library that does for objects what `opcode` does, and the type of its result.
pub(super) fn converter(opcode: Opcode) -> Option<(&'static str, Type)> {
    Some(match opcode {
        Opcode::JSToString => ("convertToString", Type::STRING),
        Opcode::JSToNumber => ("convertToNumber", Type::NUMBER),
        Opcode::JSAdd => ("convertAndAdd", Type::VALUE),
        Opcode::JSSubtract => ("convertAndSubtract", Type::VALUE),
        Opcode::JSMultiply => ("convertAndMultiply", Type::VALUE),
        Opcode::JSLessThan => ("convertAndIsLess", Type::BOOLEAN),
        Opcode::JSLessThanOrEqual => ("convertAndIsAtMost", Type::BOOLEAN),
        Opcode::JSGreaterThan => ("convertAndIsGreater", Type::BOOLEAN),
        Opcode::JSGreaterThanOrEqual => ("convertAndIsAtLeast", Type::BOOLEAN),
        _ => return None,
    })
}

/// An operator that has seen objects → for an object, a call of a function that converts it.
pub(super) fn convert(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let feedback = cx.vm.operator_feedback(cx.point_of(node)).filter(|_| cx.compilation.may_deoptimize)?;
    let sides = [feedback.left, feedback.right];
    if !(sides[0] | sides[1]).contains(Seen::RECEIVER) {
        return None;
    }
    let (op, inputs) = (cx.graph.op(node), cx.graph.values(node).to_vec());
    let (helper, ty) = converter(op.opcode())?;
    let may_be_object = |&(&input, seen): &(&NodeId, Seen)| {
        seen.contains(Seen::RECEIVER) && cx.evident_type(input).maybe(Type::RECEIVER)
    };
    let suspects: Vec<(&NodeId, Seen)> = inputs.iter().zip(sides).filter(may_be_object).collect();
    suspects.first()?;
    let mut arms = Vec::new();
    if suspects.iter().all(|&(_, seen)| seen != Seen::RECEIVER) {
        let mut objects = Vec::new();
        for (&input, _) in suspects {
            let is_object = cx.test_value(input, ValueTest::Receiver);
            let primitive = cx.branch(is_object, Hint::None);
            objects.push((cx.path(), inputs[0]));
            cx.resume(primitive);
        }
        let generic = cx.emit(op, &inputs);
        arms.push((cx.path(), generic));
        cx.join(&objects);
    }
    let result = cx.call_library(helper, &inputs);
    let result = cx.emit(Operator::TypeGuard(ty), &[result]);
    arms.push((cx.path(), result));
    Some(Rewrite::to(cx.join(&arms)).because(Reason::ConversionByCall))
}

/// Goes on where `object` still has the shape that `keys` were listed from, and gives the other path.
pub(super) fn if_listed_from(cx: &mut Reducing, object: NodeId, keys: NodeId) -> Path {
    let sides = [of_shape(cx, object, FieldAccess::ENUMERATED), cx.emit(Operator::TypeGuard(Type::RECEIVER), &[keys])];
    let is_unchanged = cx.emit(Operator::ReferenceEqual, &sides);
    cx.branch(is_unchanged, Hint::True)
}

/// `object.hasOwnProperty(key)` → an operator. For a key of `for`-`in` it is true, if the keys are those of the object's shape.
pub(super) fn has_own(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let first = if call.builtin.holder == Some(Intrinsic::Object) { 2 } else { 1 };
    let &[subject, key] = cx.graph.values(call.node).get(first..)? else { return None };
    let object = cx
        .may_expect(call.node, subject, Type::RECEIVER, DeoptReason::NotReceiver)
        .then(|| cx.expect_receiver(subject))?;
    let Some(keys) = listing_of(cx, key) else {
        return Some(Rewrite::to(cx.emit(Operator::JSHasOwnProperty, &[key, object])).because(Reason::OwnProperty));
    };
    let changed = if_listed_from(cx, object, keys);
    let listed = (cx.path(), cx.constant(Value::TRUE));
    cx.resume(changed);
    let answer = cx.emit(Operator::JSHasOwnProperty, &[key, object]);
    let arms = [listed, (cx.path(), answer)];
    Some(Rewrite::to(cx.join(&arms)).because(Reason::KeysOfShape))
}

/// The keys of the `for`-`in` that `key` comes from.
fn listing_of(cx: &Reducing, key: NodeId) -> Option<NodeId> {
    let input_of = |node, opcode| {
        Some(cx.identity(node)).filter(|&node| cx.graph.opcode(node) == opcode).map(|node| cx.graph.value(node, 0))
    };
    let keys = cx.identity(input_of(input_of(key, Opcode::LoadElement)?, Opcode::LoadField)?);
    (cx.graph.op(keys) == Operator::JSCallRuntime(RuntimeFunction::ForInKeys)).then_some(keys)
}

/// `date.getTime()` → a check of the class, and a load.
pub(super) fn time_of_date(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let date = expect_class(cx, call, call.receiver(cx), CellKind::Date)?;
    let time = FieldAccess::HIDDEN_VALUE.holding(Rep::Tagged, Type::NUMBER);
    Some(Rewrite::to(cx.emit(Operator::LoadField(time), &[date])).because(Reason::InternalSlot))
}

/// Deoptimizes unless `value` is an object of `class`, if that bet has not been lost.
pub(super) fn expect_class(cx: &mut Reducing, call: Call, value: NodeId, class: CellKind) -> Option<NodeId> {
    let may_bet = cx.may_speculate(call.node, DeoptReason::WrongKind)
        && cx.may_expect(call.node, value, Type::RECEIVER, DeoptReason::NotReceiver);
    let object = may_bet.then(|| cx.expect_receiver(value))?;
    let is_of_class = cx.has_class(object, class);
    cx.emit(Operator::DeoptimizeUnless(DeoptReason::WrongKind), &[is_of_class]);
    Some(object)
}

/// `ProxyTarget(proxy)` or `ProxyHandler(proxy)` → a load of the part at `index`.
pub(super) fn proxy_part(cx: &mut Reducing, node: NodeId, index: u32) -> Option<Rewrite> {
    let proxy = cx.emit(Operator::TypeGuard(Type::RECEIVER), &[cx.graph.value(node, 0)]);
    let parts = cx.emit(Operator::LoadField(FieldAccess::PROXY_PARTS), &[proxy]);
    let part = FieldAccess::element(index).holding(Rep::Tagged, Type::VALUE);
    Some(Rewrite::to(cx.emit(Operator::LoadField(part), &[parts])).because(Reason::InternalSlot))
}

/// `IsUnrestricted(object)` → a look at its shape.
pub(super) fn is_unrestricted(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let sides = [of_shape(cx, cx.graph.value(node, 0), FieldAccess::IS_UNRESTRICTED), cx.number(1)];
    Some(Rewrite::to(cx.emit(Operator::NumberEqual, &sides)).because(Reason::InternalSlot))
}

/// `IsLazyFunction(function)` → false for a constant that has its properties, and otherwise a look at its shape.
pub(super) fn is_lazy_function(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let function = cx.graph.value(node, 0);
    if cx.known_object(function).is_some_and(|known| !cx.vm.shape_of(known).flags.contains(ShapeFlags::LAZY_FUNCTION)) {
        return Some(Rewrite::to(cx.constant(Value::FALSE)).because(Reason::InternalSlot));
    }
    let (flags, lazy) = (of_shape(cx, function, FieldAccess::SHAPE_FLAGS), cx.number(ShapeFlags::LAZY_FUNCTION.bits()));
    let flag = cx.emit(Operator::Word32And, &[flags, lazy]);
    Some(Rewrite::to(cx.emit(Operator::NumberEqual, &[flag, lazy])).because(Reason::InternalSlot))
}

fn of_shape(cx: &mut Reducing, object: NodeId, field: FieldAccess) -> NodeId {
    let object = cx.emit(Operator::TypeGuard(Type::RECEIVER), &[object]);
    let shape = cx.emit(Operator::LoadField(FieldAccess::SHAPE), &[object]);
    cx.emit(Operator::LoadField(field), &[shape])
}
