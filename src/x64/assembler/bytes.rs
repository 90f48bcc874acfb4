//! The AVX instructions on sixteen bytes at once.

use super::Width::Dword;
use super::{Assembler, Gpr, Memory, Place, Prefix, Xmm, vex};

/// An operation on two vectors, by its map and its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BytesOp {
    /// The words of both as bytes, which saturate.
    PackWords = 0x167,
    Equal = 0x174,
    And = 0x1DB,
    /// Each byte of the second chooses one of the first, or with its highest bit set is 0.
    Shuffle = 0x200,
    MinWords = 0x23A,
}

impl Assembler {
    pub fn on_bytes(&mut self, op: BytesOp, target: Xmm, left: Xmm, right: impl Into<Place>) {
        self.vex(vex(Prefix::X66, (op as u16 >> 8) as u8, op as u8), Dword, [target.0, left.0], right.into(), 0);
    }

    pub fn load_bytes(&mut self, target: Xmm, source: Memory) {
        self.vex(vex(Prefix::XF3, 1, 0x6F), Dword, [target.0, 0], source.into(), 0);
    }

    pub fn shift_words_right(&mut self, target: Xmm, source: Xmm, count: u8) {
        self.vex(vex(Prefix::X66, 1, 0x71), Dword, [2, target.0], source.into(), 1);
        self.bytes(&[count]);
    }

    /// Gathers the highest bit of each byte.
    pub fn mask_of_bytes(&mut self, target: Gpr, source: Xmm) {
        self.vex(vex(Prefix::X66, 1, 0xD7), Dword, [target.0, 0], source.into(), 0);
    }

    pub fn count_trailing_zeros(&mut self, target: Gpr, source: Gpr) {
        self.bytes(&[0xF3]);
        self.legacy(Dword, &[0x0F, 0xBC], target.0, source.into(), 0);
    }
}
