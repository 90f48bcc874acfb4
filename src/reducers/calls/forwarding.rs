//! Calls that only hand their arguments on: `call`, `apply`, bound functions and spread.

use super::{Call, Reason};
use crate::bytecode::{Op, ValueTest};
use crate::heap::{Function, Gc, Protector, Value};
use crate::ir::{DeoptReason, EdgeKind, NodeId, Opcode, Operator, Target, Type, Use};
use crate::reducers::specializing::Certainty;
use crate::reducers::{Dependency, Reducing, Rewrite};
use crate::runtime::{Builtin, Intrinsic};

/// The most values that are taken out of a list.
const MAX_ARGUMENTS: usize = 64;
const BIND: Builtin = Builtin { holder: Some(Intrinsic::FunctionPrototype), name: "bind" };

fn call_instead(
    cx: &mut Reducing,
    op: Operator,
    fixed: &[NodeId],
    arguments: &[NodeId],
    reason: Reason,
) -> Option<Rewrite> {
    cx.fact("count", |_| arguments.len());
    (arguments.len() <= MAX_ARGUMENTS).then(|| Rewrite::to(cx.emit(op, &[fixed, arguments].concat())).because(reason))
}

/// The function that `call` or `apply` is called on. Anything else is left to them, since their error describes it.
fn forwarded_callee(cx: &mut Reducing, call: Call) -> Option<NodeId> {
    let callee = call.receiver(cx);
    let ty = cx.evident_type(callee);
    // The shape in a type says nothing about the primitives in it.
    let may_be_primitive = ty.stable_shape().is_some() && !ty.is(Type::RECEIVER);
    let shapes = cx.shapes_at(callee, cx.graph.effect(call.node)).filter(|_| !may_be_primitive);
    let is_callable = ty.is(Type::CALLABLE)
        || shapes.is_some_and(|known| known.shapes.iter().all(|shape| cx.vm[shape].kind.is_callable()));
    if !is_callable {
        cx.may_speculate(call.node, DeoptReason::WrongKind).then_some(())?;
        let is_function = cx.test_value(callee, ValueTest::Callable);
        cx.emit(Operator::DeoptimizeUnless(DeoptReason::WrongKind), &[is_function]);
    }
    Some(callee)
}

/// The call that `call` or `apply` makes. Only where the site spells them out has it seen their function.
fn forwarded_call(cx: &Reducing, call: Call) -> Operator {
    let is_spelt_out = cx.graph.op(call.node) == Operator::JSCall(Target::FromFeedback);
    Operator::JSCall(if is_spelt_out { Target::Forwarded } else { Target::Unknown })
}

/// `f.call(receiver, ...arguments)` → `f` called on `receiver`.
pub(super) fn function_call(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let fixed = [forwarded_callee(cx, call)?, call.argument(cx, 0)];
    let arguments = call.arguments(cx).get(1..).unwrap_or_default().to_vec();
    call_instead(cx, forwarded_call(cx, call), &fixed, &arguments, Reason::ForwardedCall)
}

/// `f.apply(receiver, list)` → `f` called on `receiver`, with the list or with what it is known to hold.
pub(super) fn function_apply(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let (callee, receiver, list) = (forwarded_callee(cx, call)?, call.argument(cx, 0), call.argument(cx, 1));
    let known = if cx.evident_type(list).is(Type::NULLISH) { Some(&[][..]) } else { cx.untouched_list(list) };
    if let Some(arguments) = known.map(<[NodeId]>::to_vec) {
        return call_instead(cx, forwarded_call(cx, call), &[callee, receiver], &arguments, Reason::KnownArguments);
    }
    let (list, reason) = match cx.list_behind(list).filter(|&own| own != list) {
        Some(own) if cx.is_only_read(own) => (own, Reason::OwnArguments),
        Some(_) => return cx.refuse(Reason::UnknownArguments),
        None => (list, Reason::ForwardedCall),
    };
    let undefined = cx.constant(Value::UNDEFINED);
    Some(Rewrite::to(cx.emit(Operator::JSCallWithArrayLike, &[callee, undefined, receiver, list])).because(reason))
}

/// A call of a bound function → a call of its target, with what was bound in front of the arguments.
pub(super) fn bound_function(cx: &mut Reducing, node: NodeId, function: Gc<Function>) -> Option<Rewrite> {
    if cx.graph.opcode(node) != Opcode::JSCall {
        return None;
    }
    let binding = cx.vm.binding_of(function.into())?;
    let bound = [&[binding.target, binding.this], binding.arguments].concat();
    let fixed: Vec<NodeId> = bound.into_iter().map(|value| cx.constant(value)).collect();
    let arguments = cx.graph.values(node)[2..].to_vec();
    (fixed.len() <= MAX_ARGUMENTS)
        .then(|| call_instead(cx, Operator::JSCall(Target::Unknown), &fixed, &arguments, Reason::ForwardedCall))?
}

/// A call of what `f.bind(receiver, ...)` gave in this same graph → a call of `f`.
pub(super) fn freshly_bound(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let binding = cx.graph.value(node, 0);
    let is_call = |call| cx.graph.opcode(call) == Opcode::JSCall;
    if !is_call(node)
        || !is_call(binding)
        || cx.vm.builtin_of(cx.known_value(cx.graph.value(binding, 0))?) != Some(BIND)
    {
        return None;
    }
    let fixed = cx.graph.values(binding).get(1..).filter(|fixed| (2..=MAX_ARGUMENTS).contains(&fixed.len()))?.to_vec();
    let arguments = cx.graph.values(node)[2..].to_vec();
    cx.fact("callee", |_| "bind");
    call_instead(cx, Operator::JSCall(Target::Unknown), &fixed, &arguments, Reason::ForwardedCall)
}

/// `JSCallWithArrayLike` of a list that is known → a plain call.
pub(super) fn call_with_list(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [callee, new_target, receiver, list] = cx.graph.operands(node);
    let Some(arguments) = cx.untouched_list(list).map(<[NodeId]>::to_vec) else {
        return cx.refuse(Reason::UnknownArguments);
    };
    let is_own_site = matches!(cx.graph.instruction(cx.graph.origin(node)), Op::CallWithList { .. });
    let target = if is_own_site { Target::FromFeedback } else { Target::Forwarded };
    if cx.known_value(new_target) == Some(Value::UNDEFINED) {
        call_instead(cx, Operator::JSCall(target), &[callee, receiver], &arguments, Reason::KnownArguments)
    } else {
        call_instead(
            cx,
            Operator::JSConstruct(target),
            &[callee, new_target, receiver],
            &arguments,
            Reason::KnownArguments,
        )
    }
}

/// `CreateRest(list, start)` of an inlined call → the array of the arguments from `start` on.
pub(super) fn rest(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [list, start] = cx.graph.operands(node);
    let start = cx.known_value(start)?.as_int32()? as usize;
    let values = cx.untouched_list(list)?.get(start..).unwrap_or_default().to_vec();
    Some(Rewrite::to(cx.emit(Operator::JSCreateArgumentList, &values)).because(Reason::KnownRest))
}

/// `AppendSpread(list, more)`, just before `list` is passed → the call gets a list that is whole from the start.
///
/// That is the known values of both, or for `f(...more)` the array itself, if any holes read as `undefined`.
pub(super) fn spread(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [list, more] = cx.graph.operands(node);
    let call = cx.graph.users(list).find(|&user| cx.graph.opcode(user) == Opcode::JSCallWithArrayLike)?;
    let is_expected = |edge: Use| {
        edge.kind != EdgeKind::Value
            || edge.user == node
            || edge.user == call
            || cx.graph.opcode(edge.user) == Opcode::FrameState
    };
    let is_literal = cx.graph.opcode(list) == Opcode::JSCreateLiteralArray && cx.graph.uses(list).all(is_expected);
    // A literal that `apply` gets is the script's own: it may have holes, and outlive the call.
    let is_spread = matches!(cx.graph.instruction(cx.graph.origin(call)), Op::CallWithList { .. });
    if !is_literal
        || !is_spread
        || cx.graph.value(call, 3) != list
        || cx.graph.origin(call).function != cx.graph.origin(node).function
    {
        return None;
    }
    let mut later_states = Vec::new();
    let mut effect = call;
    while effect != node {
        later_states.extend(cx.graph.frame_state(effect));
        [effect] = cx.graph.effects(effect).try_into().ok()?;
    }
    let first = cx.graph.values(list).to_vec();
    let (whole, reason) = if let Some(known) = cx.untouched_list(more) {
        let values = [&first, known].concat();
        cx.fact("count", |_| values.len());
        (cx.emit(Operator::JSCreateArgumentList, &values), Reason::KnownArguments)
    } else if first.is_empty() && cx.is_own_list(more) && cx.is_only_read(more) {
        cx.fact("shapes", |_| "an array of arguments");
        (more, Reason::SpreadInPlace)
    } else {
        // Making the receiver of `new` may run code, which may change the array.
        let is_next = cx.graph.effect(call) == node;
        let known = cx.shapes_at(more, cx.graph.effect(node)).filter(|known| {
            is_next && first.is_empty() && known.certainty > Certainty::Likely && cx.compilation.may_deoptimize
        })?;
        if known.shapes.iter().any(|shape| cx.vm[shape].elements_kind.is_holey()) {
            cx.depend_on(Dependency::Intact(Protector::NoArrayPrototypeElements))?;
        }
        cx.confirm_shapes(more, known);
        cx.tell_shapes(known.shapes);
        (more, Reason::SpreadInPlace)
    };

    // Other frame states keep the literal, to which the interpreter has yet to append, perhaps by way of an iterator.
    let is_later =
        |edge: &Use| edge.kind == EdgeKind::Value && (edge.user == call || later_states.contains(&edge.user));
    for Use { user, index, .. } in cx.graph.uses(list).filter(is_later).collect::<Vec<_>>() {
        cx.graph.set_input_of_kind(user, EdgeKind::Value, index, whole);
    }
    cx.revisit(call);
    cx.revisit(list);
    Some(Rewrite::remove().because(reason))
}
