//! The AVX2 instructions on whole vectors.

use super::Prefix::{None as Plain, X66, XF2, XF3};
use super::Width::{Dword, Qword};
use super::{Assembler, Place, Vex, Width, Xmm, vex};

/// An instruction on vectors.
#[derive(Clone, Copy)]
pub struct Packed {
    form: Vex,
    width: Width,
    immediate: Option<u8>,
    /// The second operand is a fixed part of the opcode, and the target takes its place.
    extension: Option<u8>,
}

const fn packed(form: Vex) -> Packed {
    Packed { form, width: Dword, immediate: None, extension: None }
}

/// Each row has a name, the prefix, map and opcode of its encoding, and any other field that is not the usual.
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident = $prefix:ident $map:literal $opcode:literal $(, $field:ident: $value:expr)?;)+) => {
        impl Packed {
            $($(#[$doc])* pub const $name: Packed = Packed { $($field: $value,)? ..packed(vex($prefix, $map, $opcode)) };)+
        }
    };
}

instructions! {
    LOAD = XF3 1 0x6F;
    STORE = XF3 1 0x7F;
    STORE_QWORD = X66 1 0xD6;
    STORE_DWORD = X66 1 0x7E;
    FROM_DWORD = X66 1 0x6E;
    BROADCAST_WORD = X66 2 0x58;
    BROADCAST_DOUBLE = X66 2 0x19;
    JOIN_DOUBLES = X66 1 0x14;
    INSERT_WORD = X66 3 0x22;
    EXTRACT_WORD = X66 3 0x16;
    INSERT_UPPER_HALF = X66 3 0x18, immediate: Some(1);
    EXTRACT_UPPER_HALF = X66 3 0x19, immediate: Some(1);
    PERMUTE_QWORDS = X66 3 0x01, width: Qword;
    /// Takes the even words of both operands.
    EVEN_WORDS = Plain 1 0xC6, immediate: Some(0x88);

    FROM_INT8 = X66 2 0x21;
    FROM_UINT8 = X66 2 0x31;
    FROM_INT16 = X66 2 0x23;
    FROM_UINT16 = X66 2 0x33;
    WORDS_TO_QWORDS = X66 2 0x25;
    NARROW_TO_UINT16 = X66 2 0x2B;
    NARROW_TO_UINT8 = X66 1 0x67;
    SINGLES_TO_DOUBLES = Plain 1 0x5A;
    DOUBLES_TO_SINGLES = X66 1 0x5A;
    WORDS_TO_DOUBLES = XF3 1 0xE6;
    TRUNCATE_TO_WORDS = X66 1 0xE6;
    ROUND_TO_WORDS = XF2 1 0xE6;

    ROUND = X66 3 0x09;
    DOUBLES_EQUAL = X66 1 0xC2, immediate: Some(0);
    DOUBLES_LESS = X66 1 0xC2, immediate: Some(1);
    DOUBLES_LESS_OR_EQUAL = X66 1 0xC2, immediate: Some(2);

    ADD = X66 1 0xFE;
    SUBTRACT = X66 1 0xFA;
    MULTIPLY = X66 2 0x40;
    AND = X66 1 0xDB;
    OR = X66 1 0xEB;
    XOR = X66 1 0xEF;
    SHIFT_LEFT = X66 2 0x47;
    SHIFT_RIGHT = X66 2 0x45;
    SHIFT_SIGNED_RIGHT = X66 2 0x46;
    SHIFT_LEFT_BY = X66 1 0x72, extension: Some(6);
    SHIFT_RIGHT_BY = X66 1 0x72, extension: Some(2);
    SHIFT_QWORDS_RIGHT_BY = X66 1 0x73, extension: Some(2);
    EQUAL = X66 1 0x76;
    GREATER = X66 1 0x66;
    SIGNED_MIN = X66 2 0x39;
    SIGNED_MAX = X66 2 0x3D;
    UNSIGNED_MIN = X66 2 0x3B;
    UNSIGNED_MAX = X66 2 0x3F;
    /// Sets the zero flag if the operands share no bit, and the carry flag if the first has all of the second's.
    TEST = X66 2 0x17;
}

impl Packed {
    /// `op` on doubles.
    pub const fn on_doubles(op: super::FloatOp) -> Packed {
        packed(vex(X66, 1, op as u8))
    }

    /// Takes each byte from the second operand where `mask` is set, and else from the first.
    pub const fn blend(mask: Xmm) -> Packed {
        packed(vex(X66, 3, 0x4C)).with(mask.0 << 4)
    }

    pub const fn with(self, immediate: u8) -> Packed {
        Packed { immediate: Some(immediate), ..self }
    }
}

impl Assembler {
    /// `target = op(left, right)`, on 256 bits if `is_long`.
    pub fn packed(&mut self, op: Packed, is_long: bool, target: Xmm, left: Xmm, right: impl Into<Place>) {
        let registers = op.extension.map_or([target.0, left.0], |extension| [extension, target.0]);
        self.vex_of_length(op.form, op.width, is_long, registers, right.into(), op.immediate.is_some().into());
        self.bytes(op.immediate.as_slice());
    }

    /// An instruction with two operands. A store or an extraction writes to `place`.
    pub fn packed_unary(&mut self, op: Packed, is_long: bool, register: Xmm, place: impl Into<Place>) {
        self.packed(op, is_long, register, Xmm(0), place);
    }

    pub fn clear_upper_halves(&mut self) {
        self.bytes(&[0xC5, 0xF8, 0x77]);
    }
}
