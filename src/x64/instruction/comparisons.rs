//! The questions that instructions ask by way of the flags.

use super::super::assembler::{Condition, Width};
use super::{Address, At, Source};
use crate::heap::Kinds;
use crate::ir::{Lanes, ShapeSet};

/// Something that sets the flags.
#[derive(Clone, Copy, Debug)]
pub enum Comparison {
    /// `left` is a register or memory.
    Integers {
        width: Width,
        left: Source,
        right: Source,
    },
    /// Tests the bits that both have.
    Bits {
        left: At,
        right: Source,
    },
    /// Sets the zero flag if a 64-bit integer is an int32.
    FitsInt32 {
        value: At,
    },
    Floats {
        left: At,
        right: Source,
    },
    /// Sets the zero flag only if they are equal, and so not for NaN.
    FloatsEqual {
        left: At,
        right: Source,
    },
    Tag {
        value: Source,
        tag: u32,
    },
    /// Sets the zero flag if the value is of one of the kinds.
    Kinds {
        value: Source,
        kinds: Kinds,
    },
    /// Sets the zero flag if the word is one of the shapes.
    Shapes {
        word: Address,
        shapes: ShapeSet,
    },
    /// Sets the zero flag if the shape in the word has `expected` at this offset.
    InShape {
        word: Address,
        offset: u32,
        expected: u32,
    },
    /// Sets the carry flag unless the value is a function.
    Callable {
        value: At,
    },
    /// Sets the carry flag if the value is `null`, or an object that is no function.
    TypeOfObject {
        value: At,
    },
    /// Sets the zero flag if the value, which is of one of the kinds, is falsy.
    Falsy {
        value: At,
        kinds: Kinds,
    },
    /// Sets the zero flag if two strings, as cells, have the same code units.
    Strings {
        left: At,
        right: At,
    },
    /// Sets the zero flag if a string, as a cell or with `is_boxed` any value, is the interned string at the offset
    /// `constant`, whose `length` characters are `text`.
    Text {
        value: At,
        is_boxed: bool,
        constant: u32,
        length: u8,
        text: [u8; 8],
    },
    /// Orders two strings, as cells, into the flags as if they were signed integers.
    StringOrder {
        left: At,
        right: At,
    },
    /// Sets the zero flag if a condition holds in no lane, or with `wants_all` the carry flag if it does in each.
    Lanes {
        mask: At,
        lanes: Lanes,
        wants_all: bool,
    },
    /// Sets the zero flag if `===` holds.
    Values {
        left: At,
        right: At,
        /// What the left one may be.
        kinds: Kinds,
    },
}

/// A question that a branch, a check or a conditional move asks.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub comparison: Comparison,
    pub condition: Condition,
}

impl Test {
    pub fn negated(self) -> Test {
        Test { condition: self.condition.negated(), ..self }
    }
}
