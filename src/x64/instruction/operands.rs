//! Where an instruction finds what it reads, and where the runtime finds the values that it holds.

use crate::heap::Value;
use crate::ir::Rep;

/// The position of an operand among those of its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct At(pub u32);

/// `[base + (index << shift) + displacement]`, where no base means the region's.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Option<At>,
    pub index: Option<At>,
    pub shift: u8,
    pub displacement: i32,
}

/// Where an instruction reads an input.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Register(At),
    Immediate(i32),
    Memory(Address),
    /// Eight bytes that follow the code.
    Constant(u64),
}

/// Where an instruction has some bits that the runtime may read.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    /// Wherever the allocator puts the operand.
    Operand(At),
    /// The slot of the virtual register with this number.
    Slot(u32),
}

/// A value that the runtime may have to read.
#[derive(Clone, Copy, Debug)]
pub enum Held<H = Home> {
    Constant(Value),
    Bits {
        home: H,
        rep: Rep,
    },
    /// Boxed, and still where it was to be loaded from: at `cell + 8 * index + offset` in the region.
    Heap {
        cell: Option<H>,
        index: Option<H>,
        offset: u32,
    },
}

impl<H> Held<H> {
    #[inline]
    pub fn map<T>(self, convert: impl Fn(H) -> T) -> Held<T> {
        match self {
            Held::Constant(value) => Held::Constant(value),
            Held::Bits { home, rep } => Held::Bits { home: convert(home), rep },
            Held::Heap { cell, index, offset } => {
                Held::Heap { cell: cell.map(&convert), index: index.map(&convert), offset }
            }
        }
    }
}
