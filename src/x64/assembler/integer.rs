//! The instructions on general registers.

use super::Width::{Byte, Dword, Qword, Word};
use super::{Assembler, Condition, Gpr, Memory, Place, Prefix, SCRATCH, Width, vex};

/// An operation on two integers, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

/// A shift or rotation, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    RotateRight = 1,
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// An operation with one explicit operand, by its number in the encoding. The divisions use `rax` and `rdx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not = 2,
    Negate = 3,
    Divide = 6,
    SignedDivide = 7,
}

/// How an integer that is narrower than its register gets there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Zero(Width),
    /// A byte or a word becomes 32 bits, and 32 bits become 64.
    Sign(Width),
}

/// The opcode for `width`, of a pair whose first is for bytes.
fn sized(opcode: u8, width: Width) -> [u8; 1] {
    [opcode | u8::from(width != Byte)]
}

impl Assembler {
    pub fn mov(&mut self, width: Width, target: Gpr, source: impl Into<Place>) {
        self.legacy(width, &sized(0x8A, width), target.0, source.into(), 0);
    }

    /// A move of a value that is already zero-extended, left out if it is in place.
    pub fn copy(&mut self, width: Width, target: Gpr, source: impl Into<Place>) {
        let source = source.into();
        if source != target.into() {
            self.mov(width, target, source);
        }
    }

    pub fn extend(&mut self, extension: Extension, target: Gpr, source: impl Into<Place>) {
        let (width, opcode): (Width, &[u8]) = match extension {
            Extension::Zero(Byte) => (Byte, &[0x0F, 0xB6]),
            Extension::Zero(Word) => (Dword, &[0x0F, 0xB7]),
            Extension::Sign(Byte) => (Byte, &[0x0F, 0xBE]),
            Extension::Sign(Word) => (Dword, &[0x0F, 0xBF]),
            Extension::Sign(Dword) => (Qword, &[0x63]),
            Extension::Zero(width) | Extension::Sign(width) => (width, &[0x8B]),
        };
        match source.into() {
            register @ Place::Register(_) => self.legacy(width, opcode, target.0, register, 0),
            memory => self.legacy(if width == Byte { Dword } else { width }, opcode, target.0, memory, 0),
        }
    }

    /// The shortest move of a constant that leaves the flags alone.
    pub fn mov_immediate(&mut self, target: Gpr, bits: u64) {
        if let Ok(word) = u32::try_from(bits) {
            self.with_register_in_opcode(0xB8, target);
            self.bytes(&word.to_le_bytes());
        } else if let Ok(negative) = i32::try_from(bits as i64) {
            self.store_immediate(Qword, target, negative);
        } else {
            self.mov_wide_immediate(target, bits);
        }
    }

    /// A move of a constant that takes ten bytes, whatever it is.
    pub fn mov_wide_immediate(&mut self, target: Gpr, bits: u64) {
        self.bytes(&[0x48 | target.0 >> 3, 0xB8 | target.0 & 7]);
        self.bytes(&bits.to_le_bytes());
    }

    /// Zeroes a register, and overwrites the flags.
    pub fn clear(&mut self, target: Gpr) {
        self.alu(Alu::Xor, Dword, target, target);
    }

    pub fn store(&mut self, width: Width, target: Memory, source: Gpr) {
        self.legacy(width, &sized(0x88, width), source.0, target.into(), 0);
    }

    /// Loads with the bytes in the opposite order. A word leaves the rest of `target` as it was.
    pub fn load_reversed(&mut self, width: Width, target: Gpr, source: Memory) {
        self.legacy(width, &[0x0F, 0x38, 0xF0], target.0, source.into(), 0);
    }

    pub fn store_reversed(&mut self, width: Width, target: Memory, source: Gpr) {
        self.legacy(width, &[0x0F, 0x38, 0xF1], source.0, target.into(), 0);
    }

    pub fn store_immediate(&mut self, width: Width, target: impl Into<Place>, value: i32) {
        self.with_immediate(width, &sized(0xC6, width), 0, target.into(), value, width);
    }

    pub fn lea(&mut self, width: Width, target: Gpr, address: impl Into<Place>) {
        self.legacy(width, &[0x8D], target.0, address.into(), 0);
    }

    pub fn alu(&mut self, op: Alu, width: Width, target: Gpr, source: impl Into<Place>) {
        self.legacy(width, &sized((op as u8) << 3 | 2, width), target.0, source.into(), 0);
    }

    pub fn alu_immediate(&mut self, op: Alu, width: Width, target: impl Into<Place>, value: i32) {
        let (opcode, size) = match width {
            Byte => (0x80, Byte),
            _ if i8::try_from(value).is_ok() => (0x83, Byte),
            _ => (0x81, width),
        };
        self.with_immediate(width, &[opcode], op as u8, target.into(), value, size);
    }

    pub fn compare(&mut self, width: Width, left: Gpr, right: impl Into<Place>) {
        self.alu(Alu::Compare, width, left, right);
    }

    pub fn compare_immediate(&mut self, width: Width, left: impl Into<Place>, right: i32) {
        self.alu_immediate(Alu::Compare, width, left, right);
    }

    pub fn test(&mut self, width: Width, left: Gpr, right: impl Into<Place>) {
        self.legacy(width, &sized(0x84, width), left.0, right.into(), 0);
    }

    pub fn test_immediate(&mut self, width: Width, left: impl Into<Place>, mask: i32) {
        self.with_immediate(width, &sized(0xF6, width), 0, left.into(), mask, width);
    }

    /// Copies a bit of `bits` to the carry flag.
    pub fn test_bit(&mut self, bits: Gpr, position: Gpr) {
        self.legacy(Dword, &[0x0F, 0xA3], position.0, bits.into(), 0);
    }

    pub fn multiply(&mut self, width: Width, target: Gpr, source: impl Into<Place>) {
        self.legacy(width, &[0x0F, 0xAF], target.0, source.into(), 0);
    }

    pub fn multiply_immediate(&mut self, width: Width, target: Gpr, source: impl Into<Place>, factor: i32) {
        let (opcode, size) = if i8::try_from(factor).is_ok() { (0x6B, Byte) } else { (0x69, Dword) };
        self.with_immediate(width, &[opcode], target.0, source.into(), factor, size);
    }

    /// The upper half of the unsigned product of `rdx` and `source`.
    pub fn multiply_high(&mut self, target: Gpr, source: Gpr) {
        self.vex(vex(Prefix::XF2, 2, 0xF6), Qword, [target.0, target.0], source.into(), 0);
    }

    pub fn unary(&mut self, op: Unary, width: Width, operand: Gpr) {
        self.legacy(width, &[0xF7], op as u8, operand.into(), 0);
    }

    /// Fills `rdx` with the sign of `rax`.
    pub fn spread_sign(&mut self, width: Width) {
        self.bytes(if width == Qword { &[0x48, 0x99] } else { &[0x99] });
    }

    pub fn count_leading_zeros(&mut self, target: Gpr, source: Gpr) {
        self.bytes(&[0xF3]);
        self.legacy(Dword, &[0x0F, 0xBD], target.0, source.into(), 0);
    }

    pub fn shift_immediate(&mut self, shift: Shift, width: Width, target: Gpr, count: u8) {
        self.with_immediate(width, &[0xC1], shift as u8, target.into(), count.into(), Byte);
    }

    /// A rotation takes its count in `rcx`, and works in place.
    pub fn shift(&mut self, shift: Shift, width: Width, target: Gpr, source: Gpr, count: Gpr) {
        let prefix = match shift {
            Shift::RotateRight => return self.legacy(width, &[0xD3], shift as u8, target.into(), 0),
            Shift::Left => Prefix::X66,
            Shift::Right => Prefix::XF2,
            Shift::SignedRight => Prefix::XF3,
        };
        self.vex(vex(prefix, 2, 0xF7), width, [target.0, count.0], source.into(), 0);
    }

    pub fn rotate_right(&mut self, width: Width, target: Gpr, source: impl Into<Place>, count: u8) {
        self.vex(vex(Prefix::XF2, 3, 0xF0), width, [target.0, 0], source.into(), 1);
        self.bytes(&[count]);
    }

    /// Compares the tag of a boxed value with `tag`. That of a register is left in the scratch register.
    pub fn compare_tag(&mut self, value: impl Into<Place>, tag: u32) {
        match value.into() {
            Place::Memory(memory) => self.compare_immediate(Dword, memory.upper_half(), tag as i32),
            value => {
                self.rotate_right(Qword, SCRATCH, value, 32);
                self.compare_immediate(Dword, SCRATCH, tag as i32);
            }
        }
    }

    /// Boxes a zero-extended payload.
    pub fn add_tag(&mut self, target: Gpr, payload: Gpr, tag: u32) {
        let bits = u64::from(tag) << 32;
        if target == payload {
            let tag = self.constant(bits);
            self.alu(Alu::Or, Qword, target, tag);
        } else {
            self.mov_wide_immediate(target, bits);
            self.alu(Alu::Or, Qword, target, payload);
        }
    }

    pub fn move_if(&mut self, condition: Condition, width: Width, target: Gpr, source: impl Into<Place>) {
        self.legacy(width, &[0x0F, 0x40 | condition as u8], target.0, source.into(), 0);
    }

    /// Makes `target` 1 or 0.
    pub fn set_if(&mut self, condition: Condition, target: Gpr) {
        self.legacy(Byte, &[0x0F, 0x90 | condition as u8], 0, SCRATCH.into(), 0);
        self.extend(Extension::Zero(Byte), target, SCRATCH);
    }

    pub fn push(&mut self, source: Gpr) {
        self.with_register_in_opcode(0x50, source);
    }

    pub fn pop(&mut self, target: Gpr) {
        self.with_register_in_opcode(0x58, target);
    }

    pub fn call(&mut self, target: impl Into<Place>) {
        self.legacy(Dword, &[0xFF], 2, target.into(), 0);
    }

    pub fn jump_through(&mut self, target: impl Into<Place>) {
        self.legacy(Dword, &[0xFF], 4, target.into(), 0);
    }

    pub fn leave(&mut self) {
        self.bytes(&[0xC9]);
    }

    pub fn ret(&mut self) {
        self.bytes(&[0xC3]);
    }

    /// Marks a place that is never reached.
    pub fn trap(&mut self) {
        self.bytes(&[0xCC]);
    }

    fn with_register_in_opcode(&mut self, opcode: u8, register: Gpr) {
        if register.0 >= 8 {
            self.bytes(&[0x41]);
        }
        self.bytes(&[opcode | register.0 & 7]);
    }

    fn with_immediate(&mut self, width: Width, opcode: &[u8], register: u8, place: Place, value: i32, size: Width) {
        let size = size.bits().min(32) / 8;
        // With memory, the register field is part of the opcode, and names no byte register.
        let width = if width == Byte && !matches!(place, Place::Register(_)) { Dword } else { width };
        self.legacy(width, opcode, register, place, size);
        self.bytes(&value.to_le_bytes()[..size.into()]);
    }
}
