//! The AVX instructions on single doubles.

use super::Width::{Dword, Qword};
use super::{Assembler, FLOAT_SCRATCH, Gpr, Memory, Place, Prefix, SCRATCH, Width, Xmm, vex};

/// An operation on two doubles, by its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    /// Of the second operand, as are the two conversions. The first should be the same register.
    SquareRoot = 0x51,
    And = 0x54,
    Or = 0x56,
    Xor = 0x57,
    Add = 0x58,
    Multiply = 0x59,
    ToSingle = 0x5A,
    Subtract = 0x5C,
    /// The second operand, unless the first is less.
    Min = 0x5D,
    Divide = 0x5E,
    Max = 0x5F,
}

/// A direction of rounding, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardsZero,
}

impl Assembler {
    pub fn float(&mut self, op: FloatOp, target: Xmm, left: Xmm, right: impl Into<Place>) {
        let prefix = if matches!(op, FloatOp::And | FloatOp::Or | FloatOp::Xor) { Prefix::None } else { Prefix::XF2 };
        self.vex(vex(prefix, 1, op as u8), Dword, [target.0, left.0], right.into(), 0);
    }

    pub fn clear_float(&mut self, target: Xmm) {
        self.float(FloatOp::Xor, target, target, target);
    }

    /// Loads a double, or copies one unless it is in place.
    pub fn mov_float(&mut self, target: Xmm, source: impl Into<Place>) {
        match source.into() {
            source if source == target.into() => {}
            source @ Place::Register(_) => self.vex(vex(Prefix::None, 1, 0x28), Dword, [target.0, 0], source, 0),
            source => self.vex(vex(Prefix::XF2, 1, 0x10), Dword, [target.0, 0], source, 0),
        }
    }

    pub fn store_float(&mut self, target: Memory, source: Xmm) {
        self.vex(vex(Prefix::XF2, 1, 0x11), Dword, [source.0, 0], target.into(), 0);
    }

    pub fn load_single(&mut self, target: Xmm, source: Memory) {
        self.vex(vex(Prefix::XF3, 1, 0x10), Dword, [target.0, 0], source.into(), 0);
        self.widen_single(target);
    }

    pub fn store_single(&mut self, target: Memory, source: Xmm) {
        self.float(FloatOp::ToSingle, FLOAT_SCRATCH, source, source);
        self.vex(vex(Prefix::XF3, 1, 0x11), Dword, [FLOAT_SCRATCH.0, 0], target.into(), 0);
    }

    pub fn widen_single(&mut self, register: Xmm) {
        self.vex(vex(Prefix::XF3, 1, 0x5A), Dword, [register.0, register.0], register.into(), 0);
    }

    /// The double whose bits are in a general register or in memory.
    pub fn bits_to_float(&mut self, target: Xmm, source: impl Into<Place>) {
        match source.into() {
            source @ Place::Register(_) => self.vex(vex(Prefix::X66, 1, 0x6E), Qword, [target.0, 0], source, 0),
            source => self.mov_float(target, source),
        }
    }

    pub fn float_to_bits(&mut self, target: Gpr, source: Xmm) {
        self.vex(vex(Prefix::X66, 1, 0x7E), Qword, [source.0, 0], target.into(), 0);
    }

    /// Converts a signed integer, without waiting for what `target` held.
    pub fn integer_to_float(&mut self, width: Width, target: Xmm, source: impl Into<Place>) {
        self.clear_float(target);
        self.vex(vex(Prefix::XF2, 1, 0x2A), width, [target.0, target.0], source.into(), 0);
    }

    /// Rounds towards zero. What does not fit becomes the least integer.
    pub fn truncate_float(&mut self, width: Width, target: Gpr, source: impl Into<Place>) {
        self.vex(vex(Prefix::XF2, 1, 0x2C), width, [target.0, 0], source.into(), 0);
    }

    /// Leaves the double that `value` becomes by way of an integer in both scratch registers.
    pub fn round_trip(&mut self, width: Width, value: Xmm) {
        self.truncate_float(width, SCRATCH, value);
        self.integer_to_float(width, FLOAT_SCRATCH, SCRATCH);
        self.float_to_bits(SCRATCH, FLOAT_SCRATCH);
    }

    pub fn round(&mut self, rounding: Rounding, target: Xmm, source: Xmm) {
        const NO_EXCEPTION: u8 = 8;
        self.vex(vex(Prefix::X66, 3, 0x0B), Dword, [target.0, source.0], source.into(), 1);
        self.bytes(&[NO_EXCEPTION | rounding as u8]);
    }

    /// Sets the flags as an unsigned comparison does. NaN sets those of parity, equal and below.
    pub fn compare_floats(&mut self, left: Xmm, right: impl Into<Place>) {
        self.vex(vex(Prefix::X66, 1, 0x2E), Dword, [left.0, 0], right.into(), 0);
    }

    /// All ones if `left < right`, else zero.
    pub fn mask_if_less(&mut self, target: Xmm, left: Xmm, right: Xmm) {
        self.vex(vex(Prefix::XF2, 1, 0xC2), Dword, [target.0, left.0], right.into(), 1);
        self.bytes(&[1]);
    }
}
