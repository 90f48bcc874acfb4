//! The builtins that go between strings and code units.

use super::{Call, Reason};
use crate::heap::{Key, Value};
use crate::ir::{DeoptReason, Hint, MinusZero, NodeId, Operator, Type};
use crate::reducers::properties::if_within;
use crate::reducers::{Reducing, Rewrite};

/// `string.charCodeAt(index)`, `charAt` and `codePointAt` → a test of the index, and the code unit.
pub(super) fn character(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let (string, index) = (call.receiver(cx), call.arguments(cx).first().copied().unwrap_or_else(|| cx.number(0)));
    let wants_code_point = call.builtin.name == "codePointAt";
    if !cx.may_expect(call.node, string, Type::STRING, DeoptReason::NotString)
        || !cx.may_expect(call.node, index, Type::SIGNED32, DeoptReason::NotInt32)
        || !cx.compilation.may_deoptimize
    {
        return cx.refuse(Reason::UnusualArguments);
    }
    let (string, index) = (cx.expect_string(string), cx.expect_int32(index, MinusZero::Identify));
    let length = cx.emit(Operator::StringLength, &[string]);
    // Either way gives a string, so `charAt` gains nothing from betting on its index.
    let wants_string = call.builtin.name == "charAt";
    let (index, outside) =
        if_within(cx, index, length, wants_string || !cx.may_speculate(call.node, DeoptReason::OutOfBounds));
    let code = cx.emit(Operator::StringCharCodeAt, &[string, index]);
    let (found, missing) = match wants_string {
        true => (cx.emit(Operator::StringFromSingleCharCode, &[code]), Key::EMPTY.raw()),
        false if wants_code_point => (code_point(cx, call, [string, length, index, code]), Value::UNDEFINED),
        false => (code, Value::NAN),
    };
    let arms = [(cx.path(), found), (outside, cx.constant(missing))];
    Some(Rewrite::to(cx.join(&arms)).because(Reason::StringOperator))
}

/// The code point that starts with the unit `code` at `index`. It bets that there is no pair, until it has met one.
fn code_point(cx: &mut Reducing, call: Call, [string, length, index, code]: [NodeId; 4]) -> NodeId {
    let with = |cx: &mut Reducing, op: Operator, left: NodeId, right: i32| {
        let right = cx.number(right);
        cx.emit(op, &[left, right])
    };
    let is_half = |cx: &mut Reducing, unit: NodeId, first: i32| {
        let upper_bits = with(cx, Operator::Word32And, unit, 0xFC00);
        with(cx, Operator::NumberEqual, upper_bits, first)
    };
    let starts_pair = is_half(cx, code, 0xD800);
    if cx.may_speculate(call.node, DeoptReason::WrongValue) {
        cx.emit(Operator::DeoptimizeIf(DeoptReason::WrongValue), &[starts_pair]);
        return code;
    }
    let single = cx.branch(starts_pair, Hint::None);
    let next = with(cx, Operator::NumberAdd, index, 1);
    let (next, at_end) = if_within(cx, next, length, true);
    let trail = cx.emit(Operator::StringCharCodeAt, &[string, next]);
    let ends_pair = is_half(cx, trail, 0xDC00);
    let lone = cx.branch(ends_pair, Hint::True);
    let upper = with(cx, Operator::NumberMultiply, code, 0x400);
    let sum = cx.emit(Operator::NumberAdd, &[upper, trail]);
    let pair = with(cx, Operator::NumberAdd, sum, 0x1_0000 - 0xD800 * 0x400 - 0xDC00);
    let arms = [(cx.path(), pair), (single, code), (at_end, code), (lone, code)];
    cx.join(&arms)
}

/// `string.startsWith("ab")` or `endsWith` → a test of the length, and one of each code unit.
pub(super) fn affix(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    const MAX_UNITS: u32 = 3;
    let &[affix] = call.arguments(cx) else { return None };
    let affix = cx.known_value(affix)?.as_string().filter(|&affix| cx.vm[affix].length() <= MAX_UNITS)?;
    let (string, units) = (call.receiver(cx), cx.vm.string_units(affix));
    if !cx.may_expect(call.node, string, Type::STRING, DeoptReason::NotString) || !cx.compilation.may_deoptimize {
        return cx.refuse(Reason::UnusualArguments);
    }
    let (string, no) = (cx.expect_string(string), cx.constant(Value::FALSE));
    let length = cx.emit(Operator::StringLength, &[string]);
    let mut arms = Vec::new();
    for (position, &unit) in (0..).zip(&units) {
        let index = if call.builtin.name == "startsWith" {
            cx.number(position)
        } else {
            let distance = cx.number(units.len() as u32 - position);
            cx.emit(Operator::NumberSubtract, &[length, distance])
        };
        let (index, outside) = if_within(cx, index, length, true);
        let sides = [cx.emit(Operator::StringCharCodeAt, &[string, index]), cx.number(unit)];
        let is_same = cx.emit(Operator::NumberEqual, &sides);
        arms.extend([(outside, no), (cx.branch(is_same, Hint::None), no)]);
    }
    arms.push((cx.path(), cx.constant(Value::TRUE)));
    Some(Rewrite::to(cx.join(&arms)).because(Reason::ShortAffix))
}

/// `String.fromCharCode(number)` → the string of its low 16 bits.
pub(super) fn from_char_code(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let &[code] = call.arguments(cx) else { return None };
    if !cx.may_expect(call.node, code, Type::NUMBER, DeoptReason::NotNumber) {
        return cx.refuse(Reason::UnusualArguments);
    }
    let number = cx.expect_number(code);
    let operands = [cx.emit(Operator::NumberToInt32, &[number]), cx.number(u16::MAX)];
    let unit = cx.emit(Operator::Word32And, &operands);
    Some(Rewrite::to(cx.emit(Operator::StringFromSingleCharCode, &[unit])).because(Reason::StringOperator))
}

/// `String(number)` → its digits, where the argument is evidently a number.
pub(super) fn convert(cx: &mut Reducing, call: Call) -> Option<Rewrite> {
    let number = call.arguments(cx).first().copied().filter(|&value| cx.evident_type(value).is(Type::NUMBER))?;
    Some(Rewrite::to(cx.emit(Operator::NumberToString, &[number])).because(Reason::NumberAsString))
}
