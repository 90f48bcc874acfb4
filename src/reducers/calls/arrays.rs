//! `push`, `pop`, `indexOf`, `includes`, `Array.isArray` and `new Array`.

use smallvec::SmallVec;

use super::{Call, Reason};
use crate::bytecode::ValueTest;
use crate::heap::{AllocationSite, CellKind, Gc, Kinds, Shape, Value};
use crate::ir::{DeoptReason, ElementAccess, FieldAccess, Hint, NodeId, Operator, Rep, ShapeSet, Type};
use crate::reducers::properties::{
    DenseElements, allocate_at_site, append_elements, if_within, or_else_undefined, prototypes_have_no_elements,
    unless_hole, widest_relative,
};
use crate::reducers::specializing::{Certainty, KnownShapes};
use crate::reducers::{Path, Reducing, Rewrite};

/// The most elements that `new Array` or `push` handles inline.
const MAX_LENGTH: i32 = 16;

fn dense_arrays(cx: &mut Reducing, call: Call) -> Option<KnownShapes> {
    call.receiver_shapes(cx, |shape| shape.kind == CellKind::Array && shape.elements_kind.is_dense())
        .or_else(|| cx.refuse(Reason::UnknownArray))
}

fn elements_of(cx: &Reducing, shape: Gc<Shape>) -> DenseElements {
    DenseElements::of_kind(cx.vm[shape].elements_kind)
}

/// `array.push(values)` → a check of each value for the array's kind, and an append.
pub(super) fn push(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let values = call.arguments(cx).to_vec();
    if !(1..=MAX_LENGTH as usize).contains(&values.len()) {
        return None;
    }
    let mut known = dense_arrays(cx, call)?;
    let may_all_be = |ty, reason| values.iter().all(|&value| cx.may_expect(call.node, value, ty, reason));
    let may_fit = |shape| match elements_of(cx, shape).contents.kinds {
        Kinds::INT32 => may_all_be(Type::SIGNED32, DeoptReason::NotInt32),
        Kinds::DOUBLE => may_all_be(Type::NUMBER, DeoptReason::NotNumber),
        _ => true,
    };
    // An array that the value would widen is widened beforehand, if the site has met such wider arrays.
    let (fitting, narrow): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
        known.shapes.iter().partition(|&shape| may_fit(shape));
    let widen = |&from| {
        Some(Operator::TransitionElementsKind { from, to: widest_relative(cx.vm, from, fitting.iter().copied())? })
    };
    let transitions: Option<SmallVec<[Operator; 3]>> = narrow.iter().map(widen).collect();
    let may_check = narrow.is_empty() || cx.may_speculate(call.node, DeoptReason::WrongShape);
    let Some(transitions) = transitions.filter(|_| may_check && prototypes_have_no_elements(cx, true)) else {
        return cx.refuse(Reason::UnknownArray);
    };

    let array = cx.expect_receiver(call.receiver(cx));
    for transition in transitions {
        cx.emit(transition, &[array]);
        known = KnownShapes { shapes: ShapeSet::collect(fitting.iter().copied())?, certainty: Certainty::Likely };
    }
    cx.confirm_shapes(array, known);
    let mut results = SmallVec::<[(Path, NodeId); 3]>::new();
    let mut rest = fitting;
    while let Some(&first) = rest.first() {
        let dense = elements_of(cx, first);
        let alike: SmallVec<[_; 4]>;
        (alike, rest) = rest.into_iter().partition(|&shape| elements_of(cx, shape).contents == dense.contents);
        let mut otherwise = Path::DEAD;
        if !rest.is_empty() {
            let matches = cx.emit(Operator::CompareMaps(ShapeSet::collect(alike)?), &[array]);
            otherwise = cx.branch(matches, Hint::None);
        }
        let values: Vec<NodeId> = values.iter().map(|&value| dense.contents.guard(cx, value)).collect();
        let length = cx.emit(Operator::LoadField(FieldAccess::ARRAY_LENGTH), &[array]);
        let longer = append_elements(cx, dense, array, length, &values);
        results.push((cx.path(), longer));
        cx.resume(otherwise);
    }
    Some(Rewrite::to(cx.join(&results)).because(Reason::ArrayOperator))
}

/// `array.pop()` → the last element, with the hole put in its place.
pub(super) fn pop(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let known = dense_arrays(cx, call)?;
    let mut kinds = known.shapes.iter().map(|shape| elements_of(cx, shape));
    let dense = kinds.next().and_then(|first| kinds.try_fold(first, |all, next| all.join(next, false)))?;
    drop(kinds);
    if dense.is_holey && !prototypes_have_no_elements(cx, true) {
        return cx.refuse(Reason::UnknownArray);
    }
    let array = cx.expect_receiver(call.receiver(cx));
    cx.confirm_shapes(array, known);
    let (list, length) = dense.storage(cx, array);
    let one = cx.number(1);
    let shorter = cx.emit(Operator::NumberSubtract, &[length, one]);
    let may_be_empty = !cx.may_speculate(call.node, DeoptReason::OutOfBounds);
    let (last, empty) = if_within(cx, shorter, length, may_be_empty);
    let mut element = cx.emit(Operator::LoadElement(dense.loading()), &[list, last]);
    let hole = cx.constant(Value::HOLE);
    cx.emit(
        Operator::StoreElement(ElementAccess { rep: Rep::Tagged, ty: Type::HOLE, ..dense.loading() }),
        &[list, last, hole],
    );
    // Read back, the checked index would pass for one that is within the bounds of any array.
    cx.emit(Operator::StoreField(FieldAccess::ARRAY_LENGTH), &[array, shorter]);
    let mut missing = Path::DEAD;
    if dense.is_holey {
        missing = unless_hole(cx, element);
        element = cx.emit(Operator::TypeGuard(Type::of_kinds(dense.contents.kinds)), &[element]);
    }
    Some(Rewrite::to(or_else_undefined(cx, element, &[empty, missing])).because(Reason::ArrayOperator))
}

/// `array.indexOf(value)` or `array.includes(value)` → a search that is known to change nothing.
pub(super) fn search(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let &[wanted] = call.arguments(cx) else { return None };
    let known = dense_arrays(cx, call)?;
    if known.shapes.iter().any(|shape| elements_of(cx, shape).is_holey) && !prototypes_have_no_elements(cx, true) {
        return cx.refuse(Reason::UnknownArray);
    }
    let (array, is_includes) = (cx.expect_receiver(call.receiver(cx)), call.builtin.name == "includes");
    cx.confirm_shapes(array, known);
    let (index, zero) = (cx.emit(Operator::ArrayFind { is_includes }, &[array, wanted]), cx.number(0));
    let result = if is_includes { cx.emit(Operator::NumberLessThanOrEqual, &[zero, index]) } else { index };
    Some(Rewrite::to(result).because(Reason::ArrayOperator))
}

/// `Array.isArray(value)` → a look at the value's class. A proxy answers for its target, so that deoptimizes.
pub(super) fn is_array(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    if !cx.may_speculate(call.node, DeoptReason::Proxy) {
        return None;
    }
    let value = call.argument(cx, 0);
    let is_object = cx.test_value(value, ValueTest::Receiver);
    let primitive = (cx.branch(is_object, Hint::None), cx.constant(Value::FALSE));
    let object = cx.emit(Operator::TypeGuard(Type::RECEIVER), &[value]);
    for proxy in [CellKind::Proxy, CellKind::CallableProxy] {
        let is_proxy = cx.has_class(object, proxy);
        cx.emit(Operator::DeoptimizeIf(DeoptReason::Proxy), &[is_proxy]);
    }
    let result = cx.has_class(object, CellKind::Array);
    let arms = [(cx.path(), result), primitive];
    Some(Rewrite::to(cx.join(&arms)).because(Reason::BuiltinTest))
}

/// `new Array()`, `new Array(3)` and `new Array(a, b)` → an allocation, as for a literal.
pub(super) fn construct(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [_, _, receiver, arguments @ ..] = cx.graph.values(node) else { return None };
    let site: Gc<AllocationSite> =
        cx.known_value(*receiver)?.as_internal().filter(|_| cx.compilation.may_deoptimize)?;
    let values = match *arguments {
        [length] => {
            let length = cx.known_value(length)?.as_int32().filter(|length| (0..=MAX_LENGTH).contains(length))?;
            let has_room_for_holes = length == 0 || cx.vm[site].elements_kind.is_holey();
            has_room_for_holes.then(|| vec![cx.constant(Value::HOLE); length as usize])?
        }
        _ => (arguments.len() <= MAX_LENGTH as usize).then(|| arguments.to_vec())?,
    };
    Some(Rewrite::to(allocate_at_site(cx, site, values)).because(Reason::SmallArray))
}

/// The literal that a call's arguments are spread into → an allocation, once it is clear that it stays.
pub(super) fn list_of_arguments(cx: &mut Reducing, list: NodeId) -> Option<Rewrite> {
    let is_literal = cx.graph.op(list) == Operator::JSCreateLiteralArray && cx.compilation.may_deoptimize;
    let values =
        Some(cx.graph.values(list).to_vec()).filter(|values| is_literal && values.len() <= MAX_LENGTH as usize)?;
    let site = cx.vm.allocation_feedback(cx.point_of(list))?.1?;
    Some(Rewrite::to(allocate_at_site(cx, site, values)).because(Reason::ListOfArguments))
}
