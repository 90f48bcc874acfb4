//! Registers, memory operands and condition codes.

use super::Label;

/// A general register, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpr(pub u8);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);
pub const R9: Gpr = Gpr(9);
pub const R10: Gpr = Gpr(10);
/// Never allocated: any macro instruction may overwrite it.
pub const SCRATCH: Gpr = Gpr(11);
pub const R12: Gpr = Gpr(12);
pub const R13: Gpr = Gpr(13);
pub const R14: Gpr = Gpr(14);
/// The start of the heap's region.
pub const BASE: Gpr = Gpr(15);

/// Where a call's first arguments go.
pub const ARGUMENT_REGISTERS: [Gpr; 4] = [RDX, RCX, R8, R9];
/// The general registers that can hold a value.
pub const VALUE_REGISTERS: [Gpr; 12] = [RAX, RCX, RDX, RBX, RSI, RDI, R8, R9, R10, R12, R13, R14];

/// A vector register. A double is in its lowest lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xmm(pub u8);

/// Never allocated, unlike all below it.
pub const FLOAT_SCRATCH: Xmm = Xmm(15);

/// The size of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Width {
    pub fn bits(self) -> u8 {
        8 << self as u8
    }
}

/// `[base + (index << shift) + displacement]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Gpr,
    pub index: Option<Gpr>,
    pub shift: u8,
    pub displacement: i32,
}

impl Memory {
    pub const fn at(base: Gpr, displacement: i32) -> Memory {
        Memory { base, index: None, shift: 0, displacement }
    }

    pub const fn indexed(base: Gpr, index: Gpr, shift: u8, displacement: i32) -> Memory {
        Memory { base, index: Some(index), shift, displacement }
    }

    /// What is at a constant offset in the region.
    pub const fn region(offset: usize) -> Memory {
        Memory::at(BASE, offset as i32)
    }

    /// A field of the cell whose offset is in `cell`.
    pub const fn field(cell: Gpr, offset: usize) -> Memory {
        Memory::indexed(BASE, cell, 0, offset as i32)
    }

    /// The tag of the value that is here.
    pub const fn upper_half(self) -> Memory {
        Memory { displacement: self.displacement + 4, ..self }
    }
}

/// An operand that may be a register or memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    Memory(Memory),
    /// The bytes at a label.
    Label(Label),
}

impl Place {
    /// The bits that a prefix holds: that of the index, then that of the base or register.
    pub(super) fn high_bits(self) -> u8 {
        match self {
            Place::Register(register) => register >> 3,
            Place::Memory(memory) => memory.index.map_or(0, |index| index.0 >> 3) << 1 | memory.base.0 >> 3,
            Place::Label(_) => 0,
        }
    }
}

impl From<Gpr> for Place {
    fn from(register: Gpr) -> Place {
        Place::Register(register.0)
    }
}

impl From<Xmm> for Place {
    fn from(register: Xmm) -> Place {
        Place::Register(register.0)
    }
}

impl From<Memory> for Place {
    fn from(memory: Memory) -> Place {
        Place::Memory(memory)
    }
}

/// A question about the flags, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    pub fn negated(self) -> Condition {
        Condition::from_repr(self as u8 ^ 1).expect("conditions come in pairs")
    }

    /// The condition that holds when the operands of the comparison change places.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Below => Above,
            Above => Below,
            BelowOrEqual => AboveOrEqual,
            AboveOrEqual => BelowOrEqual,
            Less => Greater,
            Greater => Less,
            LessOrEqual => GreaterOrEqual,
            GreaterOrEqual => LessOrEqual,
            symmetric => symmetric,
        }
    }
}
