//! Encodes single instructions into a dynasmrt buffer, which resolves the labels.
//!
//! Operands are encoded here rather than by `dynasm!`, which gives a register chosen at run time its longest form.

mod bytes;
mod integer;
mod operands;
mod packed;
#[cfg(test)]
mod round_trip;
mod vector;

use dynasmrt::relocations::{Relocation, RelocationKind, RelocationSize};
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

#[cfg(target_arch = "x86_64")]
pub use bytes::BytesOp;
pub use integer::{Alu, Extension, Shift, Unary};
pub use operands::*;
pub use packed::Packed;
pub use vector::{FloatOp, Rounding};

/// A place in the code, which may not be bound yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

struct LabelState {
    id: DynamicLabel,
    offset: Option<u32>,
    is_near: bool,
}

/// Machine code that is being written.
pub struct Assembler {
    buffer: VecAssembler<X64Relocation>,
    labels: Vec<LabelState>,
    /// Eight-byte constants, which follow the code.
    constants: Vec<(u64, Label)>,
}

impl Assembler {
    /// An empty buffer with room for about `instructions` macro instructions.
    pub fn new(instructions: usize) -> Self {
        let buffer = VecAssembler::new_with_capacity(0, 16 * instructions, 0, 0, instructions, 0, instructions);
        Assembler { buffer, labels: Vec::with_capacity(instructions), constants: Vec::new() }
    }

    pub fn offset(&self) -> u32 {
        self.buffer.offset().0 as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState { id: self.buffer.new_dynamic_label(), offset: None, is_near: false });
        Label(self.labels.len() as u32 - 1)
    }

    /// A label that will be bound within 127 bytes of every jump to it.
    pub fn near_label(&mut self) -> Label {
        let label = self.label();
        self.labels[label.0 as usize].is_near = true;
        label
    }

    pub fn bind(&mut self, label: Label) {
        let offset = self.offset();
        let state = &mut self.labels[label.0 as usize];
        state.offset = Some(offset);
        self.buffer.dynamic_label(state.id);
    }

    /// A new label, bound here.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.labels[label.0 as usize].offset.expect("the label is bound")
    }

    /// Memory that holds `bits`.
    pub fn constant(&mut self, bits: u64) -> Place {
        // Looking at the latest few keeps the cost linear.
        if let Some(&(_, label)) = self.constants.iter().rev().take(64).find(|(known, _)| *known == bits) {
            return Place::Label(label);
        }
        let label = self.label();
        self.constants.push((bits, label));
        Place::Label(label)
    }

    /// Appends a table of the distances from its start to `targets`, which are bound.
    pub fn jump_table(&mut self, start: Label, targets: &[Label]) {
        self.buffer.align(4, 0);
        self.bind(start);
        for &target in targets {
            self.buffer.push_u32(self.offset_of(target).wrapping_sub(self.offset_of(start)));
        }
    }

    /// Appends the constants, and resolves the labels.
    pub fn finish(mut self) -> Vec<u8> {
        if !self.constants.is_empty() {
            self.buffer.align(8, 0);
            for (bits, label) in std::mem::take(&mut self.constants) {
                self.bind(label);
                self.buffer.push_u64(bits);
            }
            // A bitwise operation on doubles reads 16 bytes.
            self.buffer.push_u64(0);
        }
        self.buffer.finalize().expect("every label is bound within reach of its jumps")
    }

    /// Pads with the fewest instructions that do nothing.
    pub fn align(&mut self, alignment: u32) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0F, 0x1F, 0],
            &[0x0F, 0x1F, 0x40, 0],
            &[0x0F, 0x1F, 0x44, 0, 0],
            &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
            &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
            &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        ];
        while !self.offset().is_multiple_of(alignment) {
            let missing = (alignment - self.offset() % alignment) as usize;
            self.bytes(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }

    pub fn jump(&mut self, target: Label) {
        self.branch(0xEB, &[0xE9], target);
    }

    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        self.branch(0x70 | condition as u8, &[0x0F, 0x80 | condition as u8], target);
    }

    pub fn call_label(&mut self, target: Label) {
        self.bytes(&[0xE8]);
        self.refer(target, RelocationSize::DWord, 0);
    }

    fn branch(&mut self, short: u8, long: &[u8], target: Label) {
        let state = &self.labels[target.0 as usize];
        if state.offset.map_or(state.is_near, |offset| self.offset() + 2 - offset <= 128) {
            self.bytes(&[short]);
            self.refer(target, RelocationSize::Byte, 0);
        } else {
            self.bytes(long);
            self.refer(target, RelocationSize::DWord, 0);
        }
    }

    /// Appends the distance to `target` from the end of an instruction that has `trailing` more bytes.
    fn refer(&mut self, target: Label, size: RelocationSize, trailing: u8) {
        self.bytes(&[0; 4][..size.size()]);
        let relocation = X64Relocation::from_size(RelocationKind::Relative, size);
        let id = self.labels[target.0 as usize].id;
        self.buffer.dynamic_relocation(id, -isize::from(trailing), size.size() as u8, 0, relocation);
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.buffer.extend(bytes);
    }

    /// An instruction without a VEX prefix, up to its immediate of `trailing` bytes.
    fn legacy(&mut self, width: Width, opcode: &[u8], register: u8, place: Place, trailing: u8) {
        if width == Width::Word {
            self.buffer.push(0x66);
        }
        let rex = u8::from(width == Width::Qword) << 3 | (register >> 3) << 2 | place.high_bits();
        // Without a prefix, the byte registers 4 to 7 are the second bytes of others.
        let names_low_byte = width == Width::Byte && (register >= 4 || matches!(place, Place::Register(4..)));
        if rex != 0 || names_low_byte {
            self.buffer.push(0x40 | rex);
        }
        self.bytes(opcode);
        self.operands(register, place, trailing);
    }

    /// An instruction with a VEX prefix, up to its immediate of `trailing` bytes.
    fn vex(&mut self, form: Vex, width: Width, registers: [u8; 2], place: Place, trailing: u8) {
        self.vex_of_length(form, width, false, registers, place, trailing);
    }

    /// The same, on 256 bits if `is_long`.
    fn vex_of_length(
        &mut self,
        form: Vex,
        width: Width,
        is_long: bool,
        [register, second]: [u8; 2],
        place: Place,
        trailing: u8,
    ) {
        let high_bits = (register >> 3) << 2 | place.high_bits();
        let last = (!second & 15) << 3 | u8::from(is_long) << 2 | form.prefix as u8;
        let is_wide = width == Width::Qword;
        if form.map == 1 && high_bits & 3 == 0 && !is_wide {
            self.bytes(&[0xC5, (!high_bits & 4) << 5 | last, form.opcode]);
        } else {
            self.bytes(&[0xC4, (!high_bits & 7) << 5 | form.map, u8::from(is_wide) << 7 | last, form.opcode]);
        }
        self.operands(register, place, trailing);
    }

    /// The ModRM byte and all that it calls for.
    fn operands(&mut self, register: u8, place: Place, trailing: u8) {
        let field = (register & 7) << 3;
        match place {
            Place::Register(other) => self.buffer.push(0xC0 | field | other & 7),
            Place::Label(label) => {
                self.buffer.push(field | 5);
                self.refer(label, RelocationSize::DWord, trailing);
            }
            Place::Memory(Memory { base, index, shift, displacement }) => {
                let base = base.0 & 7;
                let (mode, size) = match displacement {
                    0 if base != 5 => (0, 0),
                    -128..=127 => (0x40, 1),
                    _ => (0x80, 4),
                };
                match index {
                    Some(index) => self.bytes(&[mode | field | 4, shift << 6 | (index.0 & 7) << 3 | base]),
                    None if base == 4 => self.bytes(&[mode | field | 4, 0x24]),
                    None => self.buffer.push(mode | field | base),
                }
                self.bytes(&displacement.to_le_bytes()[..size]);
            }
        }
    }
}

/// The legacy prefix that a VEX prefix stands for.
#[derive(Clone, Copy)]
enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

/// What names an instruction with a VEX prefix.
#[derive(Clone, Copy)]
struct Vex {
    prefix: Prefix,
    /// 1 for `0F`, 2 for `0F 38`, 3 for `0F 3A`.
    map: u8,
    opcode: u8,
}

const fn vex(prefix: Prefix, map: u8, opcode: u8) -> Vex {
    Vex { prefix, map, opcode }
}
