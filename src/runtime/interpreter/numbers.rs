//! The operators on numbers, as the inner loop runs them. Each answers `None` if an operand is anything else.

use crate::heap::Value;
use crate::runtime::number;
use crate::runtime::{OperatorSlot, Seen};

#[inline(always)]
fn both_int32(left: Value, right: Value) -> Option<(i32, i32)> {
    Some((left.as_int32()?, right.as_int32()?))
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
    let ((first, left_seen), (second, right_seen)) = (coarsely(left)?, coarsely(right)?);
    let result = on_doubles(first, second);
    // An int32 leaves this many bits of a double unused, so a result that uses them needs no closer look.
    const SPARE_BITS: u32 = 22;
    if slot.has_seen(Seen::empty(), Seen::ANY_NUMBER) && result.to_bits().trailing_zeros() < SPARE_BITS {
        slot.record(left_seen, right_seen, Seen::empty());
        return Some(Value::double(result));
    }
    Some(record_precisely(slot, left, right, result))
}

/// A number, and its sort as a site that has seen any number records it.
#[inline(always)]
fn coarsely(value: Value) -> Option<(f64, Seen)> {
    match value.as_double() {
        Some(number) => Some((number, Seen::ANY_NUMBER)),
        None => Some((value.as_int32()?.into(), Seen::INT32)),
    }
}

#[inline(never)]
fn record_precisely(slot: &mut OperatorSlot, left: Value, right: Value, result: f64) -> Value {
    let result = number::to_value(result);
    slot.record(Seen::of(left), Seen::of(right), Seen::of(result));
    result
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
    record_operands(slot, left, right);
    let truncate = |value: Value| value.as_double().map_or(value.payload() as i32, number::to_int32);
    (truncate(left), truncate(right))
}

#[inline(always)]
pub(super) fn compare(
    slot: &mut OperatorSlot,
    (left, right): (Value, Value),
    on_int32: impl FnOnce(i32, i32) -> bool,
    on_doubles: impl FnOnce(f64, f64) -> bool,
) -> Option<bool> {
    if let Some((left, right)) = both_int32(left, right) {
        slot.record(Seen::INT32, Seen::INT32, Seen::empty());
        return Some(on_int32(left, right));
    }
    let ((first, left_seen), (second, right_seen)) = (coarsely(left)?, coarsely(right)?);
    if slot.has_seen(Seen::ANY_NUMBER, Seen::empty()) {
        slot.record(left_seen, right_seen, Seen::empty());
    } else {
        record_operands(slot, left, right);
    }
    Some(on_doubles(first, second))
}

#[inline(never)]
pub(super) fn record_operands(slot: &mut OperatorSlot, left: Value, right: Value) {
    slot.record(Seen::of(left), Seen::of(right), Seen::empty());
}

/// Negates a number.
#[inline(never)]
pub(super) fn negate(slot: &mut OperatorSlot, value: Value) -> Option<Value> {
    let result = number::to_value(-value.as_number()?);
    slot.record(Seen::of(value), Seen::empty(), Seen::of(result));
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
