//! The methods of `Map` and `Set` that look one key up.

use super::{Call, Reason};
use crate::bytecode::ValueTest;
use crate::heap::{CellKind, Value};
use crate::ir::{DeoptReason, FieldAccess, NodeId, Operator, Rep, Type};
use crate::reducers::{Reducing, Rewrite};

/// `map.get(key)` and the like → an operation on the table, which is known to touch nothing else.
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
    let result = match name {
        "get size" => cx.emit(Operator::LoadField(FieldAccess::TABLE_LENGTH), &[table]),
        "delete" => cx.emit(Operator::CollectionDelete, &[table, key]),
        "get" => {
            let undefined = cx.constant(Value::UNDEFINED);
            cx.emit(Operator::CollectionGet, &[table, key, undefined])
        }
        "has" => {
            let hole = cx.constant(Value::HOLE);
            let found = cx.emit(Operator::CollectionGet, &[table, key, hole]);
            let is_missing = cx.test_value(found, ValueTest::Hole);
            cx.emit(Operator::BooleanNot, &[is_missing])
        }
        _ => {
            let value = if name == "set" { call.argument(cx, 1) } else { cx.constant(Value::HOLE) };
            let has_fitted = cx.emit(Operator::CollectionSet, &[table, key, value]);
            cx.emit(Operator::DeoptimizeUnless(DeoptReason::Overflow), &[has_fitted]);
            collection
        }
    };
    Some(Rewrite::to(result).because(Reason::CollectionOperator))
}

pub(super) fn table_of(cx: &mut Reducing, collection: NodeId) -> NodeId {
    let table = FieldAccess::HIDDEN_VALUE.holding(Rep::INTERNAL, Type::INTERNAL).immutable();
    cx.emit(Operator::LoadField(table), &[collection])
}
