//! Call reduction: finds out whom a call calls, and replaces calls of builtins by what they do.

mod arrays;
mod collections;
mod cursors;
mod data_views;
mod forwarding;
mod numbers;
mod objects;
mod runtime;
mod strings;

use super::specializing::{APPLY, Certainty, KnownShapes};
use super::{Reducer, Reducing, Rewrite};
use crate::bytecode::RuntimeFunction::{
    AppendSpread, CreateRegExp, CreateRest, CreateSloppyArguments, CreateStrictArguments, ForInHas, IsLazyFunction,
    IsUnrestricted, ProxyHandler, ProxyTarget, ToObject,
};
use crate::heap::{CellKind, Shape, Value};
use crate::ir::{DeoptReason, EdgeKind, NodeId, Opcode, Operator, Target, Type};
use crate::reasons;
use crate::runtime::CallTarget;
use crate::runtime::{Builtin, Intrinsic};

reasons! {
    /// This site has only ever called `{callee}`, so that is checked, and the target is a constant from here on.
    ConstantTarget,
    /// This site has called several closures, all of `{callee}`, so it checks for that code.
    SharedCodeTarget,
    /// `{callee}` only hands its arguments on, so the function behind it is called directly.
    ForwardedCall,
    /// Nothing can have changed this list since it was made, so its {count} values are passed directly.
    KnownArguments,
    /// Nothing can have changed `arguments`, so the list that it was made from is passed on.
    OwnArguments,
    /// The call is inlined, so the values of the rest parameter are known.
    KnownRest,
    /// `arguments` is allocated here, where it may turn out not to be needed.
    InlineArguments,
    /// The pattern of this literal is compiled already, so only its object is allocated here.
    InlineRegularExpression,
    /// The value is an object, or is checked to be one, so nothing is converted.
    AlreadyObject,
    /// An object that still has the shape which `for`-`in` listed has lost no key, so only another is asked.
    KeysOfShape,
    /// `{callee}` is asked about an object, so it becomes an operator, which looks the key up without a call.
    OwnProperty,
    /// This operator has seen objects. For those it calls a built-in function that converts them, which can be inlined.
    ConversionByCall,
    /// What the object keeps for itself is read directly.
    InternalSlot,
    /// `{callee}` with a short constant compares the code units one by one.
    ShortAffix,
    /// `{callee}` on numbers is an operator.
    MathOperator,
    /// `{callee}` only looks at its arguments, which operators do without a call.
    BuiltinTest,
    /// `{callee}` on a string and an integer is a direct access to a code unit.
    StringOperator,
    /// `{callee}` on {shapes} is a direct access to the elements.
    ArrayOperator,
    /// `{callee}` on {shapes} goes straight to the hash table.
    CollectionOperator,
    /// An iteration of {shapes} starts with a place in its table, which is allocated here.
    CursorOpened,
    /// The next entry of the map or set is read straight from its table.
    CursorAdvanced,
    /// `{callee}` on {shapes} is a direct access to the bytes.
    DataViewAccess,
    /// `String` of a number is its digits.
    NumberAsString,
    /// `Number` of a number is that number.
    AlreadyNumber,
    /// `parseInt` of an int32 is that int32.
    IntegerParsed,
    /// The list would only be a copy of {shapes}, so the call takes its arguments from that.
    SpreadInPlace,
    /// What is spread into this list of arguments is not known, so the list is allocated like any literal.
    ListOfArguments,
    /// The prototype is known, so its heir is allocated here, with the shape {shapes}.
    AllocateHeir,
    /// The array's length is a small constant, so it is allocated here.
    SmallArray,

    /// This site has called several different functions.
    ManyTargets,
    /// `{callee}` has had arguments here that must be converted first, which may run code.
    UnusualArguments,
    /// The receiver of `{callee}` is not known to be an array whose elements lie in a row and take this value.
    UnknownArray,
    /// The receiver of `{callee}` is not known to be of the right class.
    UnknownCollection,
    /// What the list of arguments holds is not known here, so they are copied from it on each call.
    UnknownArguments,
}

/// Reduces calls by their feedback and by their known targets.
#[derive(Default)]
pub struct CallReduction {
    /// Spreads and `arguments` objects. They wait until dead paths are gone and `apply` has had its look.
    waiting: Vec<NodeId>,
    /// The nodes of short ways, among which is the generic node for the other cases.
    fallbacks: rustc_hash::FxHashSet<NodeId>,
}

/// A call of a builtin.
#[derive(Clone, Copy)]
struct Call {
    node: NodeId,
    builtin: Builtin,
}

impl Call {
    fn receiver(self, cx: &Reducing) -> NodeId {
        cx.graph.value(self.node, 1)
    }

    fn arguments<'graph>(self, cx: &'graph Reducing) -> &'graph [NodeId] {
        &cx.graph.values(self.node)[2..]
    }

    /// The shapes of the receiver, if all are `wanted`. Looking the method up has mostly just checked them.
    fn receiver_shapes(self, cx: &mut Reducing, wanted: impl Fn(&Shape) -> bool) -> Option<KnownShapes> {
        let receiver = self.receiver(cx);
        let known = cx.shapes_at(receiver, cx.graph.effect(self.node)).filter(|known| {
            known.shapes.iter().all(|shape| wanted(&cx.vm[shape]))
                && cx.compilation.may_deoptimize
                && (known.certainty > Certainty::Likely || cx.may_speculate(self.node, DeoptReason::WrongShape))
                && cx.may_expect(self.node, receiver, Type::RECEIVER, DeoptReason::NotReceiver)
        })?;
        cx.tell_shapes(known.shapes);
        Some(known)
    }

    /// The argument at `index`, or `undefined`.
    fn argument(self, cx: &mut Reducing, index: usize) -> NodeId {
        self.arguments(cx).get(index).copied().unwrap_or_else(|| cx.constant(Value::UNDEFINED))
    }
}

impl CallReduction {
    /// Applies a rule that keeps a copy of its node, unless `node` is such a copy.
    fn with_fallback(
        &mut self,
        cx: &mut Reducing,
        node: NodeId,
        rule: fn(&mut Reducing, NodeId) -> Option<Rewrite>,
    ) -> Option<Rewrite> {
        let first_new = cx.graph.node_count() as u32;
        let rewrite = if self.fallbacks.contains(&node) { None } else { rule(cx, node) }?;
        self.fallbacks.extend((first_new..cx.graph.node_count() as u32).map(NodeId));
        Some(rewrite)
    }
}

impl Reducer for CallReduction {
    fn name(&self) -> &'static str {
        "call-reduction"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, JSCall | JSConstruct | JSCreate | JSCallWithArrayLike | JSCallRuntime)
            || objects::converter(opcode).is_some()
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        match cx.graph.op(node) {
            Operator::JSCallRuntime(CreateRest) => forwarding::rest(cx, node),
            Operator::JSCallRuntime(ForInHas) => self.with_fallback(cx, node, runtime::still_enumerated),
            op if objects::converter(op.opcode()).is_some() => self.with_fallback(cx, node, objects::convert),
            Operator::JSCallRuntime(ProxyTarget) => objects::proxy_part(cx, node, 0),
            Operator::JSCallRuntime(ProxyHandler) => objects::proxy_part(cx, node, 1),
            Operator::JSCallRuntime(IsUnrestricted) => objects::is_unrestricted(cx, node),
            Operator::JSCallRuntime(IsLazyFunction) => objects::is_lazy_function(cx, node),
            Operator::JSCallRuntime(CreateRegExp) => runtime::regular_expression(cx, node),
            Operator::JSCallRuntime(ToObject) => runtime::to_object(cx, node),
            Operator::JSCallRuntime(AppendSpread | CreateStrictArguments | CreateSloppyArguments) => {
                self.waiting.push(node);
                None
            }
            Operator::JSCallRuntime(_) => None,
            Operator::JSCallWithArrayLike => forwarding::call_with_list(cx, node),
            _ => match cx.known_value(cx.graph.value(node, 0)) {
                Some(callee) => known_target(cx, node, callee),
                None => forwarding::freshly_bound(cx, node).or_else(|| use_feedback(cx, node)),
            },
        }
    }

    fn finalize(&mut self, cx: &mut Reducing) {
        for node in self.waiting.drain(..) {
            if !cx.graph.is_killed(node) {
                retry_applications(cx, node);
                if cx.graph.op(node) != Operator::JSCallRuntime(AppendSpread) {
                    cx.rewrite(node, |cx| runtime::arguments_object(cx, node));
                } else if !cx.rewrite(node, |cx| forwarding::spread(cx, node)) {
                    let list = cx.graph.value(node, 0);
                    cx.rewrite(list, |cx| arrays::list_of_arguments(cx, list));
                }
            }
        }
    }
}

/// An `apply` of `arguments` may have been refused only because a later one was not yet known to be `apply`.
fn retry_applications(cx: &mut Reducing, arguments: NodeId) {
    let calls: Vec<NodeId> =
        cx.graph.users(arguments).filter(|&user| cx.graph.opcode(user) == Opcode::JSCall).collect();
    for call in calls {
        if !cx.graph.is_killed(call) {
            cx.rewrite(call, |cx| known_target(cx, call, cx.known_value(cx.graph.value(call, 0))?));
        }
    }
}

fn known_target(cx: &mut Reducing, node: NodeId, callee: Value) -> Option<Rewrite> {
    let function = cx.vm.as_callable(callee)?;
    let code = cx.vm.code_of(function);
    cx.fact("callee", |cx| cx.vm[code].display_name());
    if cx.vm[function].object.kind() == CellKind::BoundFunction {
        return forwarding::bound_function(cx, node, function);
    }
    // Another realm's builtin makes that realm's objects and errors.
    let builtin = cx.vm[code].builtin.filter(|_| cx.vm[code].realm == cx.realm_of(node))?;
    let call = Call { node, builtin };
    if builtin.holder.is_none() && cx.graph.opcode(node) == Opcode::JSCall {
        return cursors::helper(cx, call);
    }
    match (cx.graph.opcode(node), builtin.holder?, builtin.name) {
        (Opcode::JSConstruct, Intrinsic::Global, "Array") => arrays::construct(cx, node),
        (Opcode::JSCreate | Opcode::JSConstruct, ..) => None,
        (_, Intrinsic::FunctionPrototype, "call") => forwarding::function_call(cx, call),
        _ if builtin == APPLY => forwarding::function_apply(cx, call),
        (_, Intrinsic::Global, "Boolean") => {
            let value = call.argument(cx, 0);
            Some(Rewrite::to(cx.emit(Operator::JSToBoolean, &[value])).because(Reason::BuiltinTest))
        }
        (_, Intrinsic::Global, "Number") => numbers::convert(cx, call),
        (_, Intrinsic::Global, "String") => strings::convert(cx, call),
        (_, Intrinsic::Global | Intrinsic::Number, "parseInt") => numbers::parse_int(cx, call),
        (_, Intrinsic::Math, _) => numbers::math(cx, call),
        (_, Intrinsic::Number | Intrinsic::Global, _) => numbers::test(cx, call),
        (_, Intrinsic::Object, "create") => runtime::heir(cx, call),
        (_, Intrinsic::Object, "is") => numbers::same_value(cx, call),
        (_, Intrinsic::StringPrototype, "charCodeAt" | "charAt" | "codePointAt") => strings::character(cx, call),
        (_, Intrinsic::StringPrototype, "startsWith" | "endsWith") => strings::affix(cx, call),
        (_, Intrinsic::Object, "hasOwn") | (_, Intrinsic::ObjectPrototype, "hasOwnProperty") => {
            objects::has_own(cx, call)
        }
        (_, Intrinsic::DatePrototype, "getTime" | "valueOf") => objects::time_of_date(cx, call),
        (_, Intrinsic::String, "fromCharCode") => strings::from_char_code(cx, call),
        (_, Intrinsic::ArrayPrototype, "push") => arrays::push(cx, call),
        (_, Intrinsic::ArrayPrototype, "pop") => arrays::pop(cx, call),
        (_, Intrinsic::ArrayPrototype, "indexOf" | "includes") => arrays::search(cx, call),
        (_, Intrinsic::MapPrototype, _) => collections::method(cx, call, CellKind::Map),
        (_, Intrinsic::SetPrototype, _) => collections::method(cx, call, CellKind::Set),
        (_, Intrinsic::WeakMapPrototype, "get" | "has") => collections::method(cx, call, CellKind::WeakMap),
        (_, Intrinsic::WeakSetPrototype, "has") => collections::method(cx, call, CellKind::WeakSet),
        (_, Intrinsic::DataViewPrototype, _) => data_views::method(cx, call),
        (_, Intrinsic::Array, "isArray") => arrays::is_array(cx, call),
        _ => None,
    }
}

/// A call of an unknown target → the same call, after a check for the function or the code that it has always called.
///
/// It is a new node, so that this reducer gets to see the target that it has found.
fn use_feedback(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (op, callee) = (cx.graph.op(node), cx.graph.value(node, 0));
    let with_target = |target| match op {
        Operator::JSCall(Target::FromFeedback | Target::Forwarded) => Some(Operator::JSCall(target)),
        Operator::JSConstruct(Target::FromFeedback) => Some(Operator::JSConstruct(target)),
        _ => (op == Operator::JSCreate).then_some(op),
    };
    let settled = with_target(Target::Unknown)?;
    let is_choice_of_constants = cx.graph.opcode(callee) == Opcode::Phi
        && cx
            .graph
            .values(callee)
            .iter()
            .all(|&choice| cx.graph.constant_value(choice).is_some_and(|value| cx.vm.is_callable(value)));
    if !cx.compilation.may_deoptimize || is_choice_of_constants || cx.known_closure(callee).is_some() {
        return None;
    }
    let feedback = cx.vm.call_feedback(cx.point_of(node))?;
    match if op == Operator::JSCall(Target::Forwarded) { feedback.forwarded? } else { feedback.target } {
        _ if !cx.may_speculate(node, DeoptReason::WrongCallTarget) => cx.refuse(Reason::ManyTargets),
        CallTarget::Function(function) => {
            cx.fact("callee", |cx| cx.vm[cx.vm.code_of(function)].display_name());
            let constant = cx.expect_value(callee, function.into(), DeoptReason::WrongCallTarget);
            let substitute = |&value: &NodeId| if value == callee { constant } else { value };
            let values: Vec<NodeId> = cx.graph.values(node).iter().map(substitute).collect();
            Some(Rewrite::to(cx.emit(settled, &values)).because(Reason::ConstantTarget))
        }
        CallTarget::Code(code) if op != Operator::JSCreate && cx.may_speculate(node, DeoptReason::NotReceiver) => {
            cx.fact("callee", |cx| cx.vm[code].display_name());
            let closure = cx.expect_code(callee, code);
            cx.graph.set_op(node, with_target(Target::Code(code))?);
            cx.graph.set_input_of_kind(node, EdgeKind::Value, 0, closure);
            Some(Rewrite::in_place().because(Reason::SharedCodeTarget))
        }
        _ => cx.refuse(Reason::ManyTargets),
    }
}
