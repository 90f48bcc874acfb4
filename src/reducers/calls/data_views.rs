//! The methods of `DataView` that read and write numbers.

use super::{Call, Reason};
use crate::heap::{CellKind, Value};
use crate::ir::{DeoptReason, MinusZero, Operator, Type};
use crate::reducers::properties::{TypedView, element_for};
use crate::reducers::{Reducing, Rewrite};

fn kind_named(name: &str) -> Option<CellKind> {
    use CellKind::*;
    let kinds = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
    kinds.into_iter().find(|kind| kind.name().strip_suffix("Array") == Some(name))
}

/// `view.getInt32(offset, true)` and the like → a check of the offset, and one access.
pub(super) fn method(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let (verb, subject) = call.builtin.name.split_at_checked(3)?;
    let kind = if subject == " byteLength" { None } else { Some(kind_named(subject)?) };
    let Some(known) = call.receiver_shapes(cx, |shape| shape.kind == CellKind::DataView) else {
        return cx.refuse(Reason::UnknownCollection);
    };
    let is_store = verb == "set";
    let [offset, value, order] = [0, 1, 1 + usize::from(is_store)].map(|index| call.argument(cx, index));
    let is_little_endian = cx.known_value(order).map(|order| cx.vm.to_boolean(order));
    let is_usual = cx.may_speculate(call.node, DeoptReason::OutOfBounds)
        && (kind.is_none() || cx.may_expect(call.node, offset, Type::SIGNED32, DeoptReason::NotInt32))
        && (!is_store || cx.may_expect(call.node, value, Type::NUMBER, DeoptReason::NotNumber));
    let Some(is_little_endian) = is_little_endian.filter(|_| is_usual) else {
        return cx.refuse(Reason::UnusualArguments);
    };

    let object = cx.expect_receiver(call.receiver(cx));
    cx.confirm_shapes(object, known);
    let view = TypedView::of(cx, object);
    let length = view.length(cx);
    let Some(kind) = kind else {
        // A view that is out of bounds has the length 0, and throws.
        let zero = cx.number(0);
        cx.emit(Operator::CheckBounds, &[zero, length]);
        return Some(Rewrite::to(length).because(Reason::DataViewAccess));
    };
    let offset = cx.expect_int32(offset, MinusZero::Identify);
    let stored = is_store.then(|| element_for(cx, kind, value));
    let [zero, spare] = [0, (1 << kind.element_shift()) - 1].map(|number| cx.number(number));
    let room = cx.emit(Operator::NumberSubtract, &[length, spare]);
    let room = cx.emit(Operator::NumberMax, &[room, zero]);
    let (offset, data) = (cx.emit(Operator::CheckBounds, &[offset, room]), view.data(cx));
    let result = match stored {
        None => cx.emit(Operator::LoadDataViewElement { kind, is_little_endian }, &[object, data, offset]),
        Some(value) => {
            cx.emit(Operator::StoreDataViewElement { kind, is_little_endian }, &[object, data, offset, value]);
            cx.constant(Value::UNDEFINED)
        }
    };
    Some(Rewrite::to(result).because(Reason::DataViewAccess))
}
