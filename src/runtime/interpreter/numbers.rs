//! The operators on numbers, as the inner loop runs them. Each answers `None` if an operand is anything else.

use crate::heap::Value;
use crate::runtime::number;
use crate::runtime::{OperatorSlot, Seen};

#[inline(always)]
fn both_int32(left: Value, right: Value) -> Option<(i32, i32)> {
    left.as_int32().zip(right.as_int32())
}

/// `on_int32` answers `None` where the result is no int32.
#[inline(always)]
pub(super) fn arithmetic(
    slot: &mut OperatorSlot,
    (left, right): (Value, Value),
    on_int32: impl FnOnce(i32, i32) -> Option<i32>,
    on_doubles: impl FnOnce(f64, f64) -> f64,
) -> Option<Value> {
    if let Some(result) = both_int32(left, right).and_then(|(left, right)| on_int32(left, right)) {
        slot.record(Seen::INT32, Seen::INT32, Seen::INT32);
        return Some(Value::int32(result));
    }
    let result = number::to_value(on_doubles(left.as_number()?, right.as_number()?));
    slot.record_numbers(left, right, Some(result));
    Some(result)
}

#[inline(always)]
pub(super) fn bitwise(
    slot: &mut OperatorSlot,
    (left, right): (Value, Value),
    operate: impl FnOnce(i32, i32) -> i32,
) -> Option<Value> {
    let (left, right) = to_words(slot, left, right)?;
    slot.record(Seen::empty(), Seen::empty(), Seen::INT32);
    Some(Value::int32(operate(left, right)))
}

#[inline(always)]
pub(super) fn shift_right_logical(slot: &mut OperatorSlot, (left, right): (Value, Value)) -> Option<Value> {
    let (left, right) = to_words(slot, left, right)?;
    let result = (left as u32).wrapping_shr(right as u32);
    slot.record(Seen::empty(), Seen::empty(), if result as i32 >= 0 { Seen::INT32 } else { Seen::LARGE_UINT32 });
    Some(Value::uint32(result))
}

#[inline(always)]
fn to_words(slot: &mut OperatorSlot, left: Value, right: Value) -> Option<(i32, i32)> {
    if let Some(words) = both_int32(left, right) {
        slot.record(Seen::INT32, Seen::INT32, Seen::empty());
        return Some(words);
    }
    (left.is_number() && right.is_number()).then(|| truncate_numbers(slot, left, right))
}

#[inline(never)]
fn truncate_numbers(slot: &mut OperatorSlot, left: Value, right: Value) -> (i32, i32) {
    slot.record(Seen::of(left), Seen::of(right), Seen::empty());
    let truncate = |value: Value| value.as_double().map_or(value.payload() as i32, number::to_int32);
    (truncate(left), truncate(right))
}

#[inline(always)]
pub(super) fn compare(
    slot: &mut OperatorSlot,
    (left, right): (Value, Value),
    on_int32: impl FnOnce(&i32, &i32) -> bool,
    on_doubles: impl FnOnce(&f64, &f64) -> bool,
) -> Option<bool> {
    if let Some((left, right)) = both_int32(left, right) {
        slot.record(Seen::INT32, Seen::INT32, Seen::empty());
        return Some(on_int32(&left, &right));
    }
    let result = on_doubles(&left.as_number()?, &right.as_number()?);
    slot.record_numbers(left, right, None);
    Some(result)
}

/// Adds `step` to a number.
#[inline(always)]
pub(super) fn count(slot: &mut OperatorSlot, value: Value, step: i32) -> Option<Value> {
    let result = value.as_int32()?.checked_add(step)?;
    slot.record(Seen::INT32, Seen::empty(), Seen::INT32);
    Some(Value::int32(result))
}

#[inline(always)]
pub(super) fn multiply(left: i32, right: i32) -> Option<i32> {
    left.checked_mul(right).filter(|&product| product != 0 || left | right >= 0)
}

#[inline(always)]
pub(super) fn remainder(left: i32, right: i32) -> Option<i32> {
    (left >= 0 && right > 0).then(|| (left as u32 % right as u32) as i32)
}

#[inline(always)]
pub(super) fn divide(slot: &mut OperatorSlot, (left, right): (Value, Value)) -> Option<Value> {
    let result = number::to_value(left.as_number()? / right.as_number()?);
    slot.record_numbers(left, right, Some(result));
    Some(result)
}
