//! Questions about a value that its shape, or the way in which it is made, can answer.

use super::dispatch::{Arm, Receivers};
use super::named::assume_property;
use super::{Access, Reason};
use crate::bytecode::{RuntimeFunction, ValueTest};
use crate::heap::{CellKind, ElementsKind, Gc, Key, Lookup, Object, Protector, Shape, Storage, Value};
use crate::ir::{DeoptReason, Hint, NodeId, Operator, ShapeSet, Type};
use crate::reducers::specializing::{Certainty, KnownShapes};
use crate::reducers::{Dependency, Reducing, Rewrite};
use crate::runtime::{Builtin, Intrinsic};
use crate::runtime::{Observed, Receiver, Seen};

const HAS_INSTANCE: Builtin = Builtin { holder: Some(Intrinsic::FunctionPrototype), name: "[Symbol.hasInstance]" };

fn answer(cx: &mut Reducing, truth: bool, reason: Reason) -> Option<Rewrite> {
    Some(Rewrite::to(cx.constant(truth.into())).because(reason))
}

/// `ObjectIs(value)` → its answer, without waiting for the typer: `new` and `super()` lead to their receiver this way.
pub(super) fn evident_kind(cx: &mut Reducing, node: NodeId, test: ValueTest) -> Option<Rewrite> {
    let (ty, tested) = (cx.evident_type(cx.graph.value(node, 0)), Type::from(test));
    (ty.is(tested) == ty.maybe(tested)).then(|| answer(cx, ty.is(tested), Reason::EvidentKind))?
}

/// `JSConvertReceiver(value)` → the value if it is an object, or the global object if it is nullish.
pub(super) fn convert_receiver(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let value = cx.graph.value(node, 0);
    let ty = cx.evident_type(value);
    if ty.is(Type::RECEIVER) {
        return Some(Rewrite::to(value).because(Reason::ReceiverIsObject));
    }
    if ty.is(Type::NULLISH) {
        let global = cx.intrinsic_for(node, Intrinsic::Global);
        return Some(Rewrite::to(cx.constant(global.into())).because(Reason::ReceiverIsGlobal));
    }
    let seen = cx.vm.operator_feedback(cx.point_of(node))?.left;
    (seen.is_only(Seen::RECEIVER) && cx.may_expect(node, value, Type::RECEIVER, DeoptReason::NotReceiver))
        .then(|| Rewrite::to(cx.expect_receiver(value)).because(Reason::ReceiverWasObject))
}

/// `GetPrototype(constant)` → its prototype, for as long as it keeps its shape.
pub(super) fn constant_prototype(cx: &mut Reducing, node: NodeId, function: RuntimeFunction) -> Option<Rewrite> {
    if function != RuntimeFunction::GetPrototype || !cx.may_speculate(node, DeoptReason::WrongShape) {
        return None;
    }
    let object = cx.graph.value(node, 0);
    let shape = cx.vm[cx.known_object(object)?].shape();
    cx.expect_shape(object, shape);
    let prototype = cx.vm[shape].prototype.map_or(Value::NULL, Value::from);
    Some(Rewrite::to(cx.constant(prototype)).because(Reason::ConstantPrototype))
}

/// `value instanceof F` → whether `F.prototype` is on the value's chain.
pub(super) fn instance_of(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [value, target] = cx.graph.operands(node);
    let seen = || {
        cx.vm
            .operator_feedback(cx.point_of(node))?
            .constructor
            .filter(|_| cx.may_speculate(node, DeoptReason::WrongValue))
    };
    let Some(constructor) = cx.known_object(target).or_else(seen) else { return cx.refuse(Reason::ConstructorVaries) };
    cx.fact("callee", |cx| cx.vm.describe(constructor.into()));
    let is_plain = matches!(cx.vm[constructor].kind(), CellKind::Closure | CellKind::NativeFunction);
    if !is_plain || !cx.may_speculate(node, DeoptReason::Proxy) {
        return cx.refuse(Reason::CustomInstanceOf);
    }
    cx.expect_value(target, constructor.into(), DeoptReason::WrongValue);
    let handler = assume_property(cx, constructor, Key::SYMBOL_HAS_INSTANCE, Value::is_object);
    let is_built_in = handler.and_then(|handler| cx.vm.builtin_of(handler)) == Some(HAS_INSTANCE);
    let Some(prototype) =
        is_built_in.then(|| assume_property(cx, constructor, Key::PROTOTYPE, Value::is_object)).flatten()
    else {
        return cx.refuse(Reason::CustomInstanceOf);
    };
    if let Some(truth) = inherits(cx, value, prototype.as_object()?) {
        return answer(cx, truth, Reason::InstanceOfKnownShape);
    }
    let prototype = cx.constant(prototype);
    Some(Rewrite::to(cx.emit(Operator::HasInPrototypeChain, &[value, prototype])).because(Reason::InstanceOfPrototype))
}

/// Whether `value` has `prototype` on its chain, if its shape is sure and no link up to there has ever changed.
fn inherits(cx: &mut Reducing, value: NodeId, prototype: Gc<Object>) -> Option<bool> {
    let known = cx.shapes_at(value, cx.graph.effect(cx.node)).filter(|known| known.certainty > Certainty::Likely)?;
    let mut shape = known.shapes.single().filter(|_| cx.evident_type(value).is(Type::RECEIVER))?;
    let mut links = Vec::new();
    let truth = loop {
        match cx.vm[shape].prototype {
            _ if cx.vm[shape].kind.is_proxy() => return None,
            None => break false,
            Some(next) if next == prototype => break true,
            Some(next) => shape = Some(cx.vm[next].shape()).filter(|&shape| cx.vm[shape].is_stable)?,
        }
        links.push(shape);
    };
    links.into_iter().for_each(|link| cx.rely_on(Dependency::StableShape(link)));
    cx.confirm_shapes(value, known);
    cx.tell_shapes(known.shapes);
    Some(truth)
}

/// `JSIsPristineArray(value)` → true, once the value is known to be a plain array.
pub(super) fn is_pristine_array(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let value = cx.graph.value(node, 0);
    if !cx.evident_type(value).maybe(Type::OTHER_OBJECT) {
        return answer(cx, false, Reason::NotAnArray);
    }
    if !cx.vm.is_intact(Protector::ArrayIteration) {
        return None;
    }
    if cx.untouched_list(value).is_some() || (cx.is_own_list(value) && cx.is_only_read(value)) {
        cx.fact("shapes", |_| "an array of arguments");
    } else {
        let may_guess = cx.may_speculate(node, DeoptReason::WrongShape);
        let shown =
            cx.shapes_at(value, cx.graph.effect(node)).filter(|known| may_guess || known.certainty > Certainty::Likely);
        let seen = cx.vm.operator_feedback(cx.point_of(node)).map(|feedback| feedback.result);
        if let Some(known) = shown.filter(|known| known.shapes.iter().all(|shape| is_frozen_array(cx, shape)))
            && cx.may_expect(node, value, Type::RECEIVER, DeoptReason::NotReceiver)
        {
            let object = cx.expect_receiver(value);
            cx.confirm_shapes(object, known);
            return answer(cx, false, Reason::FrozenIteration);
        }
        // The test's feedback has `undefined` for the answer false.
        let may_be_array = |known: KnownShapes| known.shapes.iter().any(|shape| cx.vm[shape].kind == CellKind::Array);
        if !shown.is_some_and(may_be_array) && seen == Some(Seen::UNDEFINED) {
            return no_array(cx, node, value);
        }
        let is_likely = may_guess && seen == Some(Seen::BOOLEAN);
        let known = shown.or_else(|| is_likely.then(|| likely_arrays(cx, node, value)))?;
        if !known.shapes.iter().all(|shape| is_plain_array(cx, node, shape))
            || !cx.may_expect(node, value, Type::RECEIVER, DeoptReason::NotReceiver)
        {
            return None;
        }
        let object = cx.expect_receiver(value);
        cx.confirm_shapes(object, known);
        cx.tell_shapes(known.shapes);
    }
    cx.rely_on(Dependency::Intact(Protector::ArrayIteration));
    answer(cx, true, Reason::PristineArray)
}

fn is_frozen_array(cx: &Reducing, shape: Gc<Shape>) -> bool {
    cx.vm[shape].elements_kind == ElementsKind::Frozen
}

fn is_plain_array(cx: &mut Reducing, node: NodeId, shape: Gc<Shape>) -> bool {
    let kind = cx.vm[shape].elements_kind;
    cx.vm[shape].kind == CellKind::Array && kind.is_dense() && shape == cx.array_shape_for(node, kind)
}

/// The test has always been false, so it checks that the value is still no array.
fn no_array(cx: &mut Reducing, node: NodeId, value: NodeId) -> Option<Rewrite> {
    if !cx.may_speculate(node, DeoptReason::WrongKind) {
        return None;
    }
    let is_object = cx.test_value(value, ValueTest::Receiver);
    let primitive = cx.branch(is_object, Hint::None);
    let object = cx.emit(Operator::TypeGuard(Type::RECEIVER), &[value]);
    let is_array = cx.has_class(object, CellKind::Array);
    cx.emit(Operator::DeoptimizeIf(DeoptReason::WrongKind), &[is_array]);
    let checked = cx.path();
    cx.join(&[(checked, value), (primitive, value)]);
    answer(cx, false, Reason::NeverAnArray)
}

/// The test records no shapes. They are those of the read of `length` that follows it, or else all that are plain.
fn likely_arrays(cx: &mut Reducing, node: NodeId, value: NodeId) -> KnownShapes {
    let plain = ElementsKind::DENSE.map(|kind| cx.array_shape_for(node, kind));
    let origin = cx.graph.origin(node);
    let is_step = |&user: &NodeId| {
        let at = cx.graph.origin(user);
        cx.graph.op(user) == Operator::JSLoadNamed { name: Key::LENGTH }
            && at.function == origin.function
            && at.pc > origin.pc
    };
    let next = cx.graph.users(value).filter(is_step).min_by_key(|&user| cx.graph.origin(user).pc);
    let feedback = next.and_then(|next| cx.vm.property_feedback(cx.point_of(next)));
    let seen = feedback
        .filter(|feedback| !feedback.observed.contains(Observed::MEGAMORPHIC) && !feedback.receivers.is_empty());
    let is_seen =
        |&shape: &Gc<Shape>| seen.as_ref().is_none_or(|seen| seen.receivers.contains(&Receiver::Object(shape)));
    let shapes = ShapeSet::collect(plain.into_iter().filter(is_seen)).filter(|&shapes| shapes != ShapeSet::default());
    KnownShapes {
        shapes: shapes.or(ShapeSet::collect(plain)).expect("a set holds every kind"),
        certainty: Certainty::Likely,
    }
}

/// `name in object` or `Object.hasOwn(object, name)` → the answer, where the graph shows the object's shapes. The instruction records none.
pub(super) fn has_name(cx: &mut Reducing, access: Access, name: Key) -> Option<Rewrite> {
    cx.fact("name", |cx| cx.vm.explained_key(name));
    let mut receivers = Receivers::of(cx, access)?;
    let is_own = cx.graph.op(access.node) == Operator::JSHasOwnProperty;
    let plan_for = |cx: &mut Reducing, receiver| match receiver {
        Receiver::Object(shape) if is_own => match cx.vm[shape] {
            Shape { kind: CellKind::Object, storage: Storage::Fields, .. } => {
                Ok((cx.vm.find_field(shape, name).is_some(), None))
            }
            _ => Err(Reason::ExoticProperty.into()),
        },
        Receiver::Object(shape) => match cx.vm.lookup_for_cache(shape, name) {
            Lookup::Field(_) | Lookup::ArrayLength => Ok((true, None)),
            Lookup::Cell { cell, .. } => Ok((true, Some(cell))),
            Lookup::Absent(cell) => Ok((false, Some(cell))),
            Lookup::Missing => Ok((false, None)),
            Lookup::Uncacheable(_) => Err(Reason::ExoticProperty.into()),
        },
        _ => Err(Reason::ExoticProperty.into()),
    };
    let arms = receivers.plan(cx, plan_for, |one, other| (one == other).then_some(one))?;
    let value = receivers.dispatch(
        cx,
        access,
        &arms,
        |_, _| {},
        |cx, _, &Arm { plan: (is_present, guard), .. }, _| {
            guard.into_iter().for_each(|cell| cx.rely_on(Dependency::Cell(cell)));
            cx.constant(Value::boolean(is_present))
        },
    );
    Some(Rewrite::to(value).because(Reason::HasName))
}
