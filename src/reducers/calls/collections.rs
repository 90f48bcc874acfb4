//! The methods of `Map` and `Set` that look one key up.

use super::{Call, Reason};
use crate::heap::{CellKind, Value};
use crate::ir::{DeoptReason, ElementAccess, FieldAccess, Hint, Lists, NodeId, Operator, Rep, Type};
use crate::reducers::properties::or_else_undefined;
use crate::reducers::{Reducing, Rewrite};

const ENTRY_VALUE: ElementAccess =
    ElementAccess { lists: Lists::OfAnything, ..ElementAccess::new(Rep::Tagged, Type::VALUE) };

/// `map.get(key)` and the like → a search of the table, which later ones for the same key can share, and an access.
pub(super) fn method(cx: &mut Reducing, call: Call, class: CellKind) -> Option<Rewrite> {
    let name = call.builtin.name;
    let is_reduced = matches!(name, "get" | "has" | "set" | "add" | "delete" | "get size");
    if !is_reduced || !cx.may_speculate(call.node, DeoptReason::Overflow) {
        return None;
    }
    let Some(known) = call.receiver_shapes(cx, |shape| shape.kind == class) else {
        return cx.refuse(Reason::UnknownCollection);
    };
    let collection = cx.expect_receiver(call.receiver(cx));
    cx.confirm_shapes(collection, known);
    let (table, key) = (table_of(cx, collection), call.argument(cx, 0));
    let find = Operator::CollectionFind { is_weak: matches!(class, CellKind::WeakMap | CellKind::WeakSet) };
    let look_up = |cx: &mut Reducing| {
        let (zero, place) = (cx.number(0), cx.emit(find, &[table, key]));
        (place, cx.emit(Operator::NumberLessThanOrEqual, &[zero, place]))
    };
    let result = match name {
        "get size" => cx.emit(Operator::LoadField(FieldAccess::TABLE_LENGTH), &[table]),
        "delete" => cx.emit(Operator::CollectionDelete, &[table, key]),
        "has" => look_up(cx).1,
        "get" => {
            let (place, is_present) = look_up(cx);
            let absent = cx.branch(is_present, Hint::None);
            let entry = entry_at(cx, table, place);
            let value = cx.emit(Operator::LoadElement(ENTRY_VALUE), &entry);
            or_else_undefined(cx, value, &[absent])
        }
        _ => {
            let value = if name == "set" { call.argument(cx, 1) } else { cx.constant(Value::HOLE) };
            let (place, is_present) = look_up(cx);
            let absent = cx.branch(is_present, Hint::None);
            if name == "set" {
                let [entries, index] = entry_at(cx, table, place);
                cx.emit(
                    Operator::StoreElement(ElementAccess { has_barrier: true, ..ENTRY_VALUE }),
                    &[entries, index, value],
                );
            }
            let present = cx.path();
            cx.resume(absent);
            let has_fitted = cx.emit(Operator::CollectionAdd, &[table, key, value]);
            cx.emit(Operator::DeoptimizeUnless(DeoptReason::Overflow), &[has_fitted]);
            let arms = [(present, collection), (cx.path(), collection)];
            cx.join(&arms)
        }
    };
    Some(Rewrite::to(result).because(Reason::CollectionOperator))
}

/// The list and the index of the value that was found at `place`.
fn entry_at(cx: &mut Reducing, table: NodeId, place: NodeId) -> [NodeId; 2] {
    let entries = cx.emit(Operator::LoadField(FieldAccess::TABLE_ENTRIES), &[table]);
    [entries, cx.emit(Operator::TypeGuard(FieldAccess::CAPACITY.ty), &[place])]
}

pub(super) fn table_of(cx: &mut Reducing, collection: NodeId) -> NodeId {
    let table = FieldAccess::HIDDEN_VALUE.holding(Rep::INTERNAL, Type::INTERNAL).immutable();
    cx.emit(Operator::LoadField(table), &[collection])
}
