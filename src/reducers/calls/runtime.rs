//! The runtime functions on hot paths.

use super::{Call, Reason};
use crate::bytecode::{RuntimeFunction, ValueTest};
use crate::heap::{ElementsKind, Value};
use crate::ir::{DeoptReason, FieldAccess, Graph, Hint, NodeId, Opcode, Operator, Rep, Type};
use crate::reducers::properties::{
    DenseElements, MAX_INLINE_ELEMENTS, allocate_list, allocate_object, allocate_plain, initialize,
};
use crate::reducers::specializing::Contents;
use crate::reducers::{Dependency, Reducing, Rewrite};

/// `ToObject(value)` → the value, which builtins nearly always get as an object.
pub(super) fn to_object(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let value = cx.graph.value(node, 0);
    cx.may_expect(node, value, Type::RECEIVER, DeoptReason::NotReceiver)
        .then(|| Rewrite::to(cx.expect_receiver(value)).because(Reason::AlreadyObject))
}

/// `ForInHas(object, key, keys)` → true, while the object has the shape that the keys were listed from.
pub(super) fn still_enumerated(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [subject, _, keys] = cx.graph.operands(node);
    let is_object = cx.test_value(subject, ValueTest::Receiver);
    let primitive = cx.branch(is_object, Hint::True);
    let changed = super::objects::if_listed_from(cx, subject, keys);
    let (unchanged, yes) = (cx.path(), cx.constant(Value::TRUE));
    cx.resume(changed);
    let answer = cx.emit(Operator::JSCallRuntime(RuntimeFunction::ForInHas), &cx.graph.operands::<3>(node));
    let arms = [(unchanged, yes), (primitive, yes), (cx.path(), answer)];
    Some(Rewrite::to(cx.join(&arms)).because(Reason::KeysOfShape))
}

/// `arguments` → a copy of the realm's template, with its own length, callee and elements.
///
/// Where the call is not inlined, it takes over the elements of the list, if nothing will copy that later.
pub(super) fn arguments_object(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (list, callee) = (cx.graph.value(node, 0), cx.graph.values(node).get(1).copied());
    let values = cx.untouched_list(list).filter(|values| values.len() <= MAX_INLINE_ELEMENTS).map(<[NodeId]>::to_vec);
    let has_rest =
        cx.graph.users(list).any(|user| cx.graph.op(user) == Operator::JSCallRuntime(RuntimeFunction::CreateRest));
    let is_own_list = cx.graph.opcode(list) == Opcode::Parameter && !has_rest && cx.graph.control(list) == Graph::START;
    if !cx.compilation.may_deoptimize || (values.is_none() && !is_own_list) {
        return None;
    }
    let (length, elements) = match &values {
        Some(values) => (cx.number(values.len() as u32), allocate_list(cx, ElementsKind::HoleyAny, values)),
        None => {
            let array = cx.emit(Operator::TypeGuard(Type::OTHER_OBJECT), &[list]);
            let (elements, length) = DenseElements::of_kind(ElementsKind::PackedAny).storage(cx, array);
            (length, Some(elements))
        }
    };
    let realm = cx.realm_of(node);
    let template = cx.vm.in_realm(realm, |vm| vm.arguments_template(callee.is_none()));
    let shape = cx.vm[template].shape();
    let mut stores = Vec::new();
    for (position, own) in (0..).zip([Some(length), callee, None]) {
        let field = cx.vm.field_at(shape, position);
        let access = FieldAccess::property(cx.vm[field].key, cx.vm[field].place);
        let shared: Value = cx.vm.load(template, cx.vm[field].place);
        stores.push(match own {
            None => (access.holding(Rep::Tagged, Type::of_kinds(shared.kind())), cx.constant(shared)),
            Some(value) => {
                cx.rely_on(Dependency::Field(field));
                let contents = Contents::of_field(cx.vm, field);
                (contents.storing(access), contents.guard(cx, value))
            }
        });
    }
    let object = allocate_object(cx, shape, elements);
    stores.into_iter().for_each(|(access, value)| initialize(cx, object, access, value));
    Some(Rewrite::to(object).because(Reason::InlineArguments))
}

/// `/pattern/flags` → a copy of one that is made now, with which it shares the compiled pattern.
pub(super) fn regular_expression(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [pattern, flags] = cx.graph.operands(node).map(|text| cx.known_value(text));
    let (texts, realm) = ([pattern?, flags?], cx.realm_of(node));
    // Installing `RegExp` would change shapes under the compiler's hands.
    cx.vm.realm(realm).regexp_memory.filter(|_| cx.compilation.may_deoptimize)?;
    let made = cx.vm.in_realm(realm, |vm| vm.run_runtime_function(RuntimeFunction::CreateRegExp, &texts));
    let template = made.ok()?.as_object()?;
    let (shape, program) = (cx.vm[template].shape(), cx.vm.wrapped_value(template));
    let field = cx.vm.last_field(shape);
    cx.rely_on(Dependency::Field(field));
    let (contents, zero) = (Contents::of_field(cx.vm, field), cx.number(0));
    let (last_index, program) = (contents.guard(cx, zero), cx.constant(program));
    let access = contents.storing(FieldAccess::property(cx.vm[field].key, cx.vm[field].place));
    let object = allocate_object(cx, shape, None);
    initialize(cx, object, FieldAccess::HIDDEN_VALUE.holding(Rep::INTERNAL, Type::INTERNAL), program);
    initialize(cx, object, access, last_index);
    Some(Rewrite::to(object).because(Reason::InlineRegularExpression))
}

/// `Object.create(prototype)` → a fresh object, where the prototype is known.
pub(super) fn heir(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let &[prototype] = call.arguments(cx) else { return None };
    let prototype = match cx.known_value(prototype)? {
        Value::NULL => None,
        value => Some(value.as_object().filter(|&object| cx.vm.has_heirs(object))?),
    };
    let shape = cx.vm.heir_shape(prototype);
    Some(Rewrite::to(allocate_plain(cx, shape)?).because(Reason::AllocateHeir))
}
