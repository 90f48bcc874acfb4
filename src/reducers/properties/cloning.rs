//! `{ ...source }`, as an allocation and a copy of each field.

use super::creation::{allocate_object, initialize};
use super::dispatch::Receivers;
use super::{Access, Reason};
use crate::heap::{Field, Gc, Place, Shape, ValueList};
use crate::ir::{Allocation, DeoptReason, FieldAccess, Hint, NodeId, Operator};
use crate::reducers::specializing::Contents;
use crate::reducers::{Dependency, Reducing, Rewrite};
use crate::runtime::{Intrinsic, Receiver};

const MAX_FIELDS: u16 = 24;

/// `JSCloneObject(source)` → a test of its shape, and for each shape a copy that has it too.
pub(super) fn specialize(cx: &mut Reducing, access: Access) -> Option<Rewrite> {
    let prototype = cx.intrinsic_for(access.node, Intrinsic::ObjectPrototype);
    let mut receivers = Receivers::of(cx, access)?;
    let plan_for = |cx: &mut Reducing, receiver| match receiver {
        Receiver::Object(shape)
            if cx.vm[shape].field_count <= MAX_FIELDS && cx.vm.is_copied_as_it_is(shape, prototype) =>
        {
            cx.vm.finish_slack_tracking(shape);
            (cx.vm.instance_size(shape) <= Allocation::MAX_BYTES).then_some(shape).ok_or(Reason::NotPlainData.into())
        }
        _ => Err(Reason::NotPlainData.into()),
    };
    let arms = receivers.plan(cx, plan_for, |_, _| None)?;
    let clone = receivers.dispatch(
        cx,
        access,
        &arms,
        |_, _| {},
        |cx, source, arm, slow| {
            // A shape does not tell whether its object has elements.
            let elements = [
                cx.emit(Operator::LoadField(FieldAccess::ELEMENTS), &[source]),
                cx.internal_constant(ValueList::EMPTY),
            ];
            let has_none = cx.emit(Operator::ReferenceEqual, &elements);
            if cx.may_speculate(access.node, DeoptReason::WrongValue) {
                cx.emit(Operator::DeoptimizeUnless(DeoptReason::WrongValue), &[has_none]);
            } else {
                slow.push(cx.branch(has_none, Hint::True));
            }
            copy(cx, source, arm.plan)
        },
    );
    Some(Rewrite::to(clone).because(Reason::CloneFields))
}

fn copy(cx: &mut Reducing, source: NodeId, shape: Gc<Shape>) -> NodeId {
    let fields: Vec<Gc<Field>> = cx.vm.fields(shape).collect();
    let (mut inline, mut outline) = (Vec::new(), Vec::new());
    for field in fields {
        cx.rely_on(Dependency::Field(field));
        let Field { key, place, .. } = cx.vm[field];
        let contents = Contents::of_field(cx.vm, field);
        let (holder, stores) = match place {
            Place::Inline(_) => (source, &mut inline),
            Place::Outline(_) => (cx.emit(Operator::LoadField(FieldAccess::PROPERTIES), &[source]), &mut outline),
        };
        let access = FieldAccess::property(key, place);
        let loading = contents.loading(cx, access);
        stores.push((contents.storing(access), cx.emit(Operator::LoadField(loading), &[holder])));
    }
    let properties = (!outline.is_empty()).then(|| {
        let capacity = (outline.len() as u32).next_power_of_two().max(4);
        let list = cx.emit(Operator::Allocate(Allocation::list(capacity)), &[]);
        outline.into_iter().for_each(|(access, value)| initialize(cx, list, access, value));
        list
    });
    let clone = allocate_object(cx, shape, None);
    properties.into_iter().for_each(|list| initialize(cx, clone, FieldAccess::PROPERTIES, list));
    inline.into_iter().for_each(|(access, value)| initialize(cx, clone, access, value));
    clone
}
