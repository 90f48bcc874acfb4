//! What an operator has seen.

use crate::heap::{Gc, Object, Value};
use crate::runtime::number::MAX_SAFE_INTEGER;

bitflags::bitflags! {
    /// The sorts of value seen in one place.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct Seen: u16 {
        /// Held as an int32.
        const INT32 = 1;
        /// An int32 that was held as a double.
        const INT32_AS_DOUBLE = 1 << 1;
        /// An integer from 2^31 to 2^32 - 1.
        const LARGE_UINT32 = 1 << 2;
        /// Any other safe integer.
        const SAFE_INTEGER = 1 << 3;
        const MINUS_ZERO = 1 << 4;
        /// Any other number. Once a site has seen one, it may count any double as one.
        const ANY_NUMBER = 1 << 5;
        const BOOLEAN = 1 << 6;
        const UNDEFINED = 1 << 7;
        const NULL = 1 << 8;
        const STRING = 1 << 9;
        const SYMBOL = 1 << 10;
        const BIGINT = 1 << 11;
        const RECEIVER = 1 << 12;

        const NUMBER = (1 << 6) - 1;
        const ODDBALL = Self::BOOLEAN.bits() | Self::UNDEFINED.bits() | Self::NULL.bits();
    }
}

/// The narrowest sort of number that holds all those seen, leaving -0 aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NumberClass {
    Int32,
    /// Each was an int32 or a uint32.
    Word32,
    SafeInteger,
    Any,
}

impl Seen {
    /// The sort of `value`.
    #[inline]
    pub fn of(value: Value) -> Seen {
        if value.is_int32() {
            Seen::INT32
        } else if let Some(number) = value.as_number() {
            Seen::of_double(number)
        } else if value.is_object() {
            Seen::RECEIVER
        } else if value.is_string() {
            Seen::STRING
        } else if value.is_null() {
            Seen::NULL
        } else if value.is_boolean() {
            Seen::BOOLEAN
        } else if value.is_symbol() {
            Seen::SYMBOL
        } else if value.is_bigint() {
            Seen::BIGINT
        } else {
            Seen::UNDEFINED
        }
    }

    #[inline]
    fn of_double(number: f64) -> Seen {
        let integer = number as i64;
        if integer as f64 != number || number.abs() > MAX_SAFE_INTEGER {
            Seen::ANY_NUMBER
        } else if number.to_bits() == (-0.0f64).to_bits() {
            Seen::MINUS_ZERO
        } else if i32::try_from(integer).is_ok() {
            Seen::INT32_AS_DOUBLE
        } else if u32::try_from(integer).is_ok() {
            Seen::LARGE_UINT32
        } else {
            Seen::SAFE_INTEGER
        }
    }

    /// Whether something was seen, and nothing outside `allowed`.
    pub fn is_only(self, allowed: Seen) -> bool {
        !self.is_empty() && allowed.contains(self)
    }

    /// The class of the numbers seen, or `None` if there was none. Ask about [`Seen::MINUS_ZERO`] separately.
    pub fn number_class(self) -> Option<NumberClass> {
        let classes = [
            (Seen::ANY_NUMBER, NumberClass::Any),
            (Seen::SAFE_INTEGER, NumberClass::SafeInteger),
            (Seen::LARGE_UINT32, NumberClass::Word32),
            (Seen::NUMBER, NumberClass::Int32),
        ];
        classes.into_iter().find(|(seen, _)| self.intersects(*seen)).map(|(_, class)| class)
    }
}

/// What an operator that has run has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperatorFeedback {
    /// The left operand, or the only one.
    pub left: Seen,
    /// Empty for a unary operator.
    pub right: Seen,
    /// Recorded for arithmetic and bitwise operators. An overflow shows as a wider class than the operands'.
    pub result: Seen,
    /// The right side of an `instanceof` that has had only one.
    pub constructor: Option<Gc<Object>>,
}

/// The slot of an operator.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OperatorSlot {
    /// Three [`Seen`] sets, from the low end: left, right, result.
    pub seen: u64,
    pub constructor: Option<Gc<Object>>,
    /// Not zero once `instanceof` has had a second right side.
    pub has_many_constructors: u32,
}

#[inline(always)]
const fn pack(left: Seen, right: Seen, result: Seen) -> u64 {
    left.bits() as u64 | (right.bits() as u64) << 16 | (result.bits() as u64) << 32
}

impl OperatorSlot {
    #[inline(always)]
    pub(crate) fn record(&mut self, left: Seen, right: Seen, result: Seen) {
        self.seen |= pack(left, right, result);
    }

    /// Whether either operand was ever among `inputs`, or the result among `results`.
    #[inline(always)]
    pub(crate) fn has_seen(&self, inputs: Seen, results: Seen) -> bool {
        self.seen & pack(inputs, inputs, results) != 0
    }

    pub(super) fn feedback(&self) -> Option<OperatorFeedback> {
        let [left, right, result] = [0, 16, 32].map(|shift| Seen::from_bits_retain((self.seen >> shift) as u16));
        (self.seen != 0).then_some(OperatorFeedback { left, right, result, constructor: self.constructor })
    }
}
