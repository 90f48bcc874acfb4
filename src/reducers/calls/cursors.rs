//! The helpers with which the iterators of maps and sets walk a table.

use super::collections::table_of;
use super::{Call, Reason};
use crate::bytecode::ValueTest;
use crate::heap::{CellKind, Cursor, CursorPart, ElementsKind, Table, Value};
use crate::ir::{Allocation, DeoptReason, ElementAccess, FieldAccess, Hint, NodeId, Operator, Rep, Target, Type};
use crate::reducers::properties::{allocate_object, if_within, initialize};
use crate::reducers::{Path, Reducing, Rewrite};

pub(super) fn helper(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    match call.builtin.name {
        _ if !cx.compilation.may_deoptimize => None,
        "openMapCursor" => open(cx, call, CellKind::Map),
        "openSetCursor" => open(cx, call, CellKind::Set),
        // The call that `advance` leaves for rare cases has a second argument, by which it is told apart.
        "advanceCursor" if call.arguments(cx).len() == 1 => advance(cx, call),
        _ => None,
    }
}

fn access(part: CursorPart) -> FieldAccess {
    let element = FieldAccess::element(part as u32);
    match part {
        CursorPart::Key | CursorPart::Value => element.holding(Rep::Tagged, Type::VALUE),
        CursorPart::Table | CursorPart::Entries => element.holding(Rep::INTERNAL, Type::INTERNAL),
        CursorPart::Position => FieldAccess { has_barrier: false, ..element.holding(Rep::Int32, Type::UNSIGNED31) },
    }
}

/// `openMapCursor(map)` → a check of the class, and the allocation of a cursor.
fn open(cx: &mut Reducing, call: Call, class: CellKind) -> Option<Rewrite> {
    let collection = call.argument(cx, 0);
    let collection = super::objects::expect_class(cx, call, collection, class)?;
    cx.fact("shapes", |_| class.name());
    let table = table_of(cx, collection);
    let entries = cx.emit(Operator::LoadField(FieldAccess::TABLE_ENTRIES), &[table]);
    let (undefined, start) = (cx.constant(Value::UNDEFINED), cx.number(0));
    let parts = [
        (CursorPart::Key, undefined),
        (CursorPart::Value, undefined),
        (CursorPart::Table, table),
        (CursorPart::Entries, entries),
        (CursorPart::Position, start),
    ];
    let list = cx.emit(Operator::Allocate(Allocation::list(parts.len() as u32)), &[]);
    parts.into_iter().for_each(|(part, value)| initialize(cx, list, access(part), value));
    let shape = cx.array_shape_for(call.node, ElementsKind::PackedAny);
    let (cursor, length) = (allocate_object(cx, shape, Some(list)), cx.number(parts.len() as u32));
    initialize(cx, cursor, FieldAccess::ARRAY_LENGTH, length);
    Some(Rewrite::to(cursor).because(Reason::CursorOpened))
}

/// `advanceCursor(cursor)` → loads of the next entry, unless that was removed or the entries have moved.
fn advance(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let may_bet = cx.may_speculate(call.node, DeoptReason::WrongValue);
    let mut slow = Vec::new();
    let mut require = |cx: &mut Reducing, condition| match may_bet {
        true => _ = cx.emit(Operator::DeoptimizeUnless(DeoptReason::WrongValue), &[condition]),
        false => slow.push(cx.branch(condition, Hint::True)),
    };
    let argument = call.argument(cx, 0);
    let cursor = cx.emit(Operator::TypeGuard(Type::OTHER_OBJECT), &[argument]);
    let list = cx.emit(Operator::LoadField(FieldAccess::ELEMENTS), &[cursor]);
    let [table, old_entries, position] = [CursorPart::Table, CursorPart::Entries, CursorPart::Position]
        .map(|part| cx.emit(Operator::LoadField(access(part)), &[list]));
    let [entries, first, used] = [FieldAccess::TABLE_ENTRIES, FieldAccess::TABLE_FIRST, FieldAccess::TABLE_USED]
        .map(|field| cx.emit(Operator::LoadField(field), &[table]));
    let is_current = cx.emit(Operator::ReferenceEqual, &[old_entries, entries]);
    require(cx, is_current);

    let position = cx.emit(Operator::NumberMax, &[position, first]);
    let (position, ended) = if_within(cx, position, used, true);
    let position = cx.emit(Operator::TypeGuard(FieldAccess::TABLE_USED.ty), &[position]);
    let [key, value] = [0, 1].map(|part| entry_part(cx, entries, position, part));
    let is_removed = cx.test_value(key, ValueTest::Hole);
    let is_live = cx.emit(Operator::BooleanNot, &[is_removed]);
    require(cx, is_live);
    let one = cx.number(1);
    let parts = [
        (CursorPart::Key, cx.emit(Operator::TypeGuard(Type::VALUE), &[key])),
        (CursorPart::Value, cx.emit(Operator::TypeGuard(Type::VALUE), &[value])),
        (CursorPart::Position, cx.emit(Operator::NumberAdd, &[position, one])),
    ];
    parts.into_iter().for_each(|(part, value)| _ = cx.emit(Operator::StoreField(access(part)), &[list, value]));
    let mut arms = vec![(cx.path(), cx.constant(Value::TRUE))];

    cx.resume(ended);
    let exhausted = cx.number(Cursor::EXHAUSTED);
    cx.emit(Operator::StoreField(access(CursorPart::Position)), &[list, exhausted]);
    arms.push((cx.path(), cx.constant(Value::FALSE)));
    if !slow.is_empty() {
        arms.push(call_anyway(cx, call, &slow));
    }
    Some(Rewrite::to(cx.join(&arms)).because(Reason::CursorAdvanced))
}

/// The key of the entry at `position`, or for `part` 1 its value. It is the hole if the entry was removed.
fn entry_part(cx: &mut Reducing, entries: NodeId, position: NodeId, part: u32) -> NodeId {
    let (twice, offset) = (cx.emit(Operator::NumberAdd, &[position, position]), cx.number(Table::FIRST_KEY + part));
    let index = cx.emit(Operator::NumberAdd, &[twice, offset]);
    let access = ElementAccess::new(Rep::Tagged, Type::VALUE.union(Type::HOLE));
    cx.emit(Operator::LoadElement(access), &[entries, index])
}

fn call_anyway(cx: &mut Reducing, call: Call, paths: &[Path]) -> (Path, NodeId) {
    let undefined = cx.constant(Value::UNDEFINED);
    cx.join(&paths.iter().map(|&path| (path, undefined)).collect::<Vec<_>>());
    let values = [cx.graph.values(call.node), &[undefined]].concat();
    let answer = cx.emit(Operator::JSCall(Target::Unknown), &values);
    (cx.path(), answer)
}
