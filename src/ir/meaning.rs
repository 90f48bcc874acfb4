//! What each pure operator and each check of a value means, on boxed values.
//!
//! Constant folding, the evaluator and the back end's fallback all ask here. A 32-bit word is any number, read
//! modulo 2^32; a bit is a boolean; a 64-bit integer is a number. No input is an error, since a pure node may be
//! computed ahead of the test that guards its use.

use super::{Effects, MAX_SAFE_INTEGER, MinusZero, Opcode, Operator, Rep};
use crate::heap::{Gc, JsString, Value};
use crate::runtime::{Vm, number};

impl Opcode {
    /// Whether `meaning` covers it.
    #[inline]
    pub fn has_meaning(self) -> bool {
        use Opcode::*;
        match self.effects() {
            Effects::Pure => {
                !self.is_constant()
                    && !matches!(self, FrameState | ObjectState | VectorLane | VectorResize | VectorAny | VectorAll)
            }
            Effects::Checks => !matches!(self, Checkpoint | CheckMaps | CheckField),
            _ => matches!(self, TypeGuard | StringCharCodeAt | NumberToString | StringFromSingleCharCode),
        }
    }
}

/// `value` as a node that is held as `rep` reads it.
#[inline]
pub fn held_as(rep: Rep, value: Value) -> Value {
    match (rep, value.as_number()) {
        (Rep::Int32, Some(_)) => Value::int32(word(value)),
        (Rep::Uint32, Some(_)) => Value::uint32(word(value) as u32),
        (Rep::Float64, Some(double)) => Value::double(double),
        _ => value,
    }
}

#[inline]
fn double(value: Value) -> f64 {
    value.as_number().unwrap_or(f64::NAN)
}

#[inline]
fn word(value: Value) -> i32 {
    value.as_int32().unwrap_or_else(|| number::to_int32(double(value)))
}

/// `result`, if it is an integer from `min` to `max`.
#[inline]
fn integer_within(result: f64, min: f64, max: f64, minus_zero: MinusZero) -> Option<Value> {
    let is_allowed = result != 0.0 || result.is_sign_positive() || minus_zero == MinusZero::Identify;
    (min <= result && result <= max && result as i64 as f64 == result && is_allowed)
        .then(|| Value::number(result + 0.0))
}

fn int32(result: f64, minus_zero: MinusZero) -> Option<Value> {
    integer_within(result, i32::MIN.into(), i32::MAX.into(), minus_zero)
}

fn safe_integer(result: f64, minus_zero: MinusZero) -> Option<Value> {
    integer_within(result, -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER, minus_zero)
}

/// The value of `op` on `inputs`, or `None` if it deoptimizes. A check without a value gives `undefined`.
///
/// Only an operator that looks at cells asks for `vm`.
pub fn meaning<'a>(vm: impl FnOnce() -> &'a mut Vm, op: Operator, inputs: &[Value]) -> Option<Value> {
    use Operator::*;
    let (first, last) = (inputs[0], inputs[inputs.len() - 1]);
    let only_if = |holds: bool| holds.then_some(first);
    let string = |value: Value| -> Gc<JsString> { value.as_string().unwrap_or(JsString::single(0)) };
    Some(match op {
        TypeGuard(_) => first,
        Select => inputs[if first == Value::TRUE { 1 } else { 2 }],
        DeoptimizeIf(_) => return (first != Value::TRUE).then_some(Value::UNDEFINED),
        DeoptimizeUnless(_) => return (first == Value::TRUE).then_some(Value::UNDEFINED),
        CheckSmi(minus_zero) => return int32(first.as_number()?, minus_zero),
        CheckSafeInteger(minus_zero) => return safe_integer(first.as_number()?, minus_zero),
        CheckNumber => return only_if(first.is_number()),
        CheckString => return only_if(first.is_string()),
        CheckReceiver => return only_if(first.is_object()),
        CheckKinds(kinds) => return only_if(kinds.contains(first.kind())),
        HasInPrototypeChain => is_in_prototype_chain(vm(), first, last)?.into(),
        Change { from, to } => change(first, from, to),

        JSToBoolean => vm().to_boolean(first).into(),
        PlainPrimitiveToNumber if first.is_cell() && !first.is_string() => Value::NAN,
        PlainPrimitiveToNumber => vm().plain_to_number(first).into(),
        BooleanToNumber => Value::int32((first == Value::TRUE).into()),
        BooleanNot => (first != Value::TRUE).into(),
        ReferenceEqual => (first == last).into(),
        StrictEqual => vm().strict_equals(first, last).into(),
        SameValue => vm().same_value(first, last).into(),
        ObjectIs(test) => vm().passes_test(first, test).into(),
        TypeOf => vm().type_of(first).into(),

        NumberHypot => number::hypot(&[first, inputs[1], last].map(double)).into(),
        NumberToString => vm().number_to_string(double(first)).into(),
        StringLength => Value::uint32(vm()[string(first)].length()),
        StringCharCodeAt => Value::int32(vm().chars(string(first)).get(word(last) as u32 as usize).unwrap_or(0).into()),
        StringFromSingleCharCode => vm().unit_string(word(first) as u16).into(),
        StringConcat => vm().concat(string(first), string(last)).ok()?.into(),
        StringEqual => vm().strings_equal(string(first), string(last)).into(),
        StringLessThan => vm().compare_strings(string(first), string(last)).is_lt().into(),
        StringLessThanOrEqual => vm().compare_strings(string(first), string(last)).is_le().into(),
        _ if op.input(0) == super::Input::Word32 => return on_words(op, word(first), word(last)),
        _ => return on_numbers(op, double(first), double(last)),
    })
}

fn change(value: Value, from: Rep, to: Rep) -> Value {
    match (from, to) {
        (Rep::Float64, Rep::Tagged) => held_as(from, value),
        (Rep::Int32 | Rep::Uint32, _) => held_as(from, value),
        (_, Rep::Int64) => Value::number(double(value) as i64 as f64),
        (Rep::Int64, _) => value.normalized(),
        // Only the payload is read, so a double where an int32 was promised shows here too.
        (Rep::Tagged, Rep::Int32) => Value::int32(value.payload() as i32),
        _ => value,
    }
}

/// `None` if a proxy is in the way.
fn is_in_prototype_chain(vm: &Vm, value: Value, prototype: Value) -> Option<bool> {
    let mut next = value.as_object();
    while let Some(object) = next {
        if vm[object].kind().is_proxy() {
            return None;
        }
        next = vm[vm[object].shape()].prototype;
        if next.map(Value::object) == Some(prototype) {
            return Some(true);
        }
    }
    Some(false)
}

/// A unary operator gets its operand on both sides.
fn on_words(op: Operator, left: i32, right: i32) -> Option<Value> {
    use Operator::*;
    let (unsigned_left, unsigned_right) = (left as u32, right as u32);
    let (exact_left, exact_right) = (f64::from(left), f64::from(right));
    Some(match op {
        NumberToInt32 => left.into(),
        NumberToUint32 => unsigned_left.into(),
        CheckBounds => return (left >= 0 && unsigned_left < unsigned_right).then_some(left.into()),
        Word32And => (left & right).into(),
        Word32Or => (left | right).into(),
        Word32Xor => (left ^ right).into(),
        Word32Shl => left.wrapping_shl(unsigned_right).into(),
        Word32Sar => left.wrapping_shr(unsigned_right).into(),
        Word32Shr => unsigned_left.wrapping_shr(unsigned_right).into(),
        Word32Ror => left.rotate_right(unsigned_right).into(),
        Word32Clz => left.leading_zeros().into(),
        Int32Add => left.wrapping_add(right).into(),
        Int32Sub => left.wrapping_sub(right).into(),
        Int32Mul => left.wrapping_mul(right).into(),
        Int32Div | Int32Mod | Uint32Div | Uint32Mod if right == 0 => Value::int32(0),
        Int32Div => left.wrapping_div(right).into(),
        Int32Mod => left.wrapping_rem(right).into(),
        Uint32Div => (unsigned_left / unsigned_right).into(),
        Uint32Mod => (unsigned_left % unsigned_right).into(),
        Word32Equal => (left == right).into(),
        Int32LessThan => (left < right).into(),
        Int32LessThanOrEqual => (left <= right).into(),
        Uint32LessThan => (unsigned_left < unsigned_right).into(),
        Uint32LessThanOrEqual => (unsigned_left <= unsigned_right).into(),
        CheckedInt32Add => left.checked_add(right)?.into(),
        CheckedInt32Sub => left.checked_sub(right)?.into(),
        CheckedInt32Mul(minus_zero) => return int32(exact_left * exact_right, minus_zero),
        CheckedInt32Div(minus_zero) => return int32(exact_left / exact_right, minus_zero),
        CheckedInt32Mod(minus_zero) => return int32(number::modulus(exact_left, exact_right), minus_zero),
        _ => unreachable!("{op:?} has no meaning of its own"),
    })
}

/// A unary operator gets its operand on both sides.
fn on_numbers(op: Operator, left: f64, right: f64) -> Option<Value> {
    use Operator::*;
    let (long_left, long_right) = (left as i64, right as i64);
    let result = match op {
        NumberAdd | Float64Add => left + right,
        NumberSubtract | Float64Sub => left - right,
        NumberMultiply | Float64Mul => left * right,
        NumberDivide | Float64Div => left / right,
        NumberModulus | Float64Mod => number::modulus(left, right),
        NumberAtan2 => libm::atan2(left, right),
        NumberPow => number::power(left, right),
        NumberMin => number::min(left, right),
        NumberMax => number::max(left, right),
        NumberAbs => left.abs(),
        NumberFloor => left.floor(),
        NumberCeil => left.ceil(),
        NumberTrunc => left.trunc(),
        NumberRound => number::round(left),
        NumberFround => f64::from(left as f32),
        NumberSqrt => left.sqrt(),
        NumberMath(function) => function.apply(left),
        NumberToUint8Clamped => number::to_uint8_clamped(left).into(),
        TruncateToWord32 { .. } => number::to_int32(left).into(),
        Int64Add => long_left.wrapping_add(long_right) as f64,
        Int64Sub => long_left.wrapping_sub(long_right) as f64,
        Int64Mul => long_left.wrapping_mul(long_right) as f64,
        Int64Mod => long_left.checked_rem(long_right).unwrap_or(0) as f64,
        NumberEqual | Float64Equal | Word64Equal => return Some((left == right).into()),
        NumberLessThan | Float64LessThan | Int64LessThan => return Some((left < right).into()),
        NumberLessThanOrEqual | Float64LessThanOrEqual | Int64LessThanOrEqual => return Some((left <= right).into()),
        CheckedInt64Add => return safe_integer(left + right, MinusZero::Identify),
        CheckedInt64Sub => return safe_integer(left - right, MinusZero::Identify),
        CheckedInt64Mul(minus_zero) => return safe_integer(left * right, minus_zero),
        CheckedInt64Mod(minus_zero) => return safe_integer(number::modulus(left, right), minus_zero),
        _ => unreachable!("{op:?} has no meaning of its own"),
    };
    Some(if result.is_nan() { Value::NAN } else { Value::number(result) })
}
