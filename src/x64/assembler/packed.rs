//! The AVX2 instructions on whole vectors.

use super::Prefix::{None as Plain, X66, XF3};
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

impl Packed {
    pub const LOAD: Packed = packed(vex(XF3, 1, 0x6F));
    pub const STORE: Packed = packed(vex(XF3, 1, 0x7F));
    pub const STORE_QWORD: Packed = packed(vex(X66, 1, 0xD6));
    pub const STORE_DWORD: Packed = packed(vex(X66, 1, 0x7E));
    pub const FROM_DWORD: Packed = packed(vex(X66, 1, 0x6E));
    pub const BROADCAST_WORD: Packed = packed(vex(X66, 2, 0x58));
    pub const BROADCAST_DOUBLE: Packed = packed(vex(X66, 2, 0x19));
    pub const JOIN_DOUBLES: Packed = packed(vex(X66, 1, 0x14));
    pub const INSERT_WORD: Packed = packed(vex(X66, 3, 0x22));
    pub const EXTRACT_WORD: Packed = packed(vex(X66, 3, 0x16));
    pub const INSERT_UPPER_HALF: Packed = packed(vex(X66, 3, 0x18)).with(1);
    pub const EXTRACT_UPPER_HALF: Packed = packed(vex(X66, 3, 0x19)).with(1);
    pub const PERMUTE_QWORDS: Packed = Packed { width: Qword, ..packed(vex(X66, 3, 0x01)) };
    /// Takes the even words of both operands.
    pub const EVEN_WORDS: Packed = packed(vex(Plain, 1, 0xC6)).with(0x88);

    pub const FROM_INT8: Packed = packed(vex(X66, 2, 0x21));
    pub const FROM_UINT8: Packed = packed(vex(X66, 2, 0x31));
    pub const FROM_INT16: Packed = packed(vex(X66, 2, 0x23));
    pub const FROM_UINT16: Packed = packed(vex(X66, 2, 0x33));
    pub const WORDS_TO_QWORDS: Packed = packed(vex(X66, 2, 0x25));
    pub const NARROW_TO_UINT16: Packed = packed(vex(X66, 2, 0x2B));
    pub const NARROW_TO_UINT8: Packed = packed(vex(X66, 1, 0x67));
    pub const SINGLES_TO_DOUBLES: Packed = packed(vex(Plain, 1, 0x5A));
    pub const DOUBLES_TO_SINGLES: Packed = packed(vex(X66, 1, 0x5A));
    pub const WORDS_TO_DOUBLES: Packed = packed(vex(XF3, 1, 0xE6));
    pub const TRUNCATE_TO_WORDS: Packed = packed(vex(X66, 1, 0xE6));
    pub const ROUND_TO_WORDS: Packed = packed(vex(super::Prefix::XF2, 1, 0xE6));

    pub const ROUND: Packed = packed(vex(X66, 3, 0x09));
    pub const DOUBLES_EQUAL: Packed = packed(vex(X66, 1, 0xC2)).with(0);
    pub const DOUBLES_LESS: Packed = Packed::DOUBLES_EQUAL.with(1);
    pub const DOUBLES_LESS_OR_EQUAL: Packed = Packed::DOUBLES_EQUAL.with(2);

    pub const ADD: Packed = packed(vex(X66, 1, 0xFE));
    pub const SUBTRACT: Packed = packed(vex(X66, 1, 0xFA));
    pub const MULTIPLY: Packed = packed(vex(X66, 2, 0x40));
    pub const AND: Packed = packed(vex(X66, 1, 0xDB));
    pub const OR: Packed = packed(vex(X66, 1, 0xEB));
    pub const XOR: Packed = packed(vex(X66, 1, 0xEF));
    pub const SHIFT_LEFT: Packed = packed(vex(X66, 2, 0x47));
    pub const SHIFT_RIGHT: Packed = packed(vex(X66, 2, 0x45));
    pub const SHIFT_SIGNED_RIGHT: Packed = packed(vex(X66, 2, 0x46));
    pub const SHIFT_LEFT_BY: Packed = Packed { extension: Some(6), ..packed(vex(X66, 1, 0x72)) };
    pub const SHIFT_RIGHT_BY: Packed = Packed { extension: Some(2), ..packed(vex(X66, 1, 0x72)) };
    pub const SHIFT_QWORDS_RIGHT_BY: Packed = Packed { extension: Some(2), ..packed(vex(X66, 1, 0x73)) };
    pub const EQUAL: Packed = packed(vex(X66, 1, 0x76));
    pub const GREATER: Packed = packed(vex(X66, 1, 0x66));
    pub const SIGNED_MIN: Packed = packed(vex(X66, 2, 0x39));
    pub const SIGNED_MAX: Packed = packed(vex(X66, 2, 0x3D));
    pub const UNSIGNED_MIN: Packed = packed(vex(X66, 2, 0x3B));
    pub const UNSIGNED_MAX: Packed = packed(vex(X66, 2, 0x3F));
    /// Sets the zero flag if the operands share no bit, and the carry flag if the first has all of the second's.
    pub const TEST: Packed = packed(vex(X66, 2, 0x17));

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
