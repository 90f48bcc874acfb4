//! The runtime functions on hot paths.

use super::Reason;
use crate::heap::{ElementsKind, Value};
use crate::ir::{DeoptReason, FieldAccess, NodeId, Rep, Type};
use crate::reducers::properties::{MAX_INLINE_ELEMENTS, allocate_list, allocate_object, initialize};
use crate::reducers::specializing::Contents;
use crate::reducers::{Dependency, Reducing, Rewrite};

/// `ToObject(value)` → the value, which builtins nearly always get as an object.
pub(super) fn to_object(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let value = cx.graph.value(node, 0);
    cx.may_expect(node, value, Type::RECEIVER, DeoptReason::NotReceiver)
        .then(|| Rewrite::to(cx.expect_receiver(value)).because(Reason::AlreadyObject))
}

/// The `arguments` of an inlined call → a copy of the realm's template, with its own length, callee and elements.
pub(super) fn arguments_object(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (list, callee) = (cx.graph.value(node, 0), cx.graph.values(node).get(1).copied());
    let values = cx.untouched_list(list).filter(|values| values.len() <= MAX_INLINE_ELEMENTS)?.to_vec();
    if !cx.compilation.may_deoptimize {
        return None;
    }
    let realm = cx.realm_of(node);
    let template = cx.vm.in_realm(realm, |vm| vm.arguments_template(callee.is_none()));
    let shape = cx.vm[template].shape();
    let mut stores = Vec::new();
    for (position, own) in (0..).zip([Some(cx.number(values.len() as u32)), callee, None]) {
        let field = cx.vm.field_at(shape, position);
        let access = FieldAccess::property(field, cx.vm[field].place);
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
    let elements = allocate_list(cx, ElementsKind::HoleyAny, &values);
    let object = allocate_object(cx, shape, elements);
    stores.into_iter().for_each(|(access, value)| initialize(cx, object, access, value));
    Some(Rewrite::to(object).because(Reason::InlineArguments))
}
