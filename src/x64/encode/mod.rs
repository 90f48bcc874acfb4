//! Turns macro instructions with their registers into machine code.
//!
//! The blocks come first, then the cold paths of single instructions, then the exits, and last the data.

mod arithmetic;
mod calls;
mod conditions;
mod conversions;
mod direct_calls;
mod layout;
mod memory;
mod passing;
mod vectors;

use regalloc2::{Allocation, Block, Edit, Inst, InstOrEdit, Output, RegClass};

pub use arithmetic::needs_wide_product;

use super::assembler::Width::Qword;
use super::assembler::{Alu, Assembler, BASE, Condition, Gpr, Label, Memory, Packed, Place, RBP, RSP, Xmm};
use super::instruction::{Address, At, Home, Op, Source};
use super::listing::Names;
use super::program::{Instruction, Program};
use super::sites::{Location, Sites};
use super::{Assembled, Options};
use crate::heap::Value;
use crate::ir::{BlockId, Graph, Schedule};

/// How many spill slots fit into the 128 bytes below the stack pointer, after the word for the frame pointer.
/// Windows may overwrite those bytes at any time.
const SLOTS_WITHOUT_FRAME: usize = if cfg!(windows) { 0 } else { 15 };
const LOOP_ALIGNMENT: u32 = 32;

/// Encodes a program whose registers are allocated.
pub fn encode(
    graph: &Graph,
    schedule: &Schedule,
    program: &Program,
    allocation: &Output,
    options: Options,
    names: Names,
) -> Assembled {
    let mut asm = Assembler::new(program.instructions.len());
    let slots = program.own_slots + allocation.num_spillslots;
    let layout = layout::Layout::new(schedule, program, allocation);
    let mut encoder = Encoder {
        start: asm.here(),
        block_labels: layout.labels(&mut asm),
        asm,
        graph,
        schedule,
        program,
        allocation,
        options,
        names,
        sites: Sites::default(),
        frame_bytes: (8 * slots).next_multiple_of(16) as i32,
        always_has_frame: slots > SLOTS_WITHOUT_FRAME,
        at: Position { instruction: 0, block: BlockId::ENTRY, has_frame: false },
        next_block: None,
        cold_paths: Vec::new(),
        exit_labels: vec![None; program.instructions.len()],
        exits: Vec::new(),
        jump_tables: Vec::new(),
        live_after: Default::default(),
    };
    if encoder.always_has_frame {
        encoder.names.label(0, || "start".to_owned());
        encoder.push_frame();
    }
    for (index, &block) in layout.order.iter().enumerate() {
        encoder.next_block = layout.order.get(index + 1).map(|&next| encoder.block_labels[next.index()]);
        encoder.encode_block(block, layout.starts_hot_loop(block));
    }
    encoder.encode_cold_paths();
    encoder.encode_exits();
    encoder.finish()
}

/// The instruction that is being encoded.
#[derive(Clone, Copy)]
struct Position {
    instruction: usize,
    block: BlockId,
    has_frame: bool,
}

type ColdPath<'a> = Box<dyn FnOnce(&mut Encoder<'a>) + 'a>;

struct Encoder<'a> {
    asm: Assembler,
    graph: &'a Graph,
    schedule: &'a Schedule,
    program: &'a Program,
    allocation: &'a Output,
    options: Options,
    names: Names,
    sites: Sites,
    frame_bytes: i32,
    always_has_frame: bool,
    start: Label,
    /// A block that makes no code has the label of the one that it leads to.
    block_labels: Vec<Label>,
    at: Position,
    next_block: Option<Label>,
    cold_paths: Vec<(Label, Position, ColdPath<'a>)>,
    /// For each instruction.
    exit_labels: Vec<Option<Label>>,
    exits: Vec<(Label, Position)>,
    jump_tables: Vec<(Label, Vec<Label>)>,
    /// For each instruction, once a direct call has asked.
    live_after: std::cell::OnceCell<Vec<direct_calls::Registers>>,
}

impl<'a> Encoder<'a> {
    fn encode_block(&mut self, block: BlockId, is_aligned: bool) {
        if is_aligned {
            self.names.origin(self.asm.offset(), None, || None);
            self.asm.align(LOOP_ALIGNMENT);
        }
        self.asm.bind(self.block_labels[block.index()]);
        self.names.label(self.asm.offset(), || format!("B{}", block.0));
        self.at.block = block;
        self.at.has_frame = self.always_has_frame || self.program.block(block).has_frame;
        for step in self.allocation.block_insts_and_edits(self.program, Block::new(block.index())) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.encode_move(self.allocated(from), self.allocated(to), self.program.block(block).has_vectors)
                }
                InstOrEdit::Inst(instruction) => {
                    self.at.instruction = instruction.index();
                    self.names.origin(self.asm.offset(), Some(self.instruction().node), || None);
                    self.encode_instruction(self.instruction().op);
                }
            }
        }
    }

    fn encode_move(&mut self, from: Location, to: Location, may_be_vector: bool) {
        self.names.origin(self.asm.offset(), None, || None);
        match (from, to) {
            (Location::Float(from), Location::Float(to)) if may_be_vector => {
                self.asm.packed_unary(Packed::LOAD, true, to, from)
            }
            (Location::Slot(from), Location::Float(to)) if may_be_vector => {
                self.asm.packed_unary(Packed::LOAD, true, to, self.slot(from))
            }
            (Location::Float(from), Location::Slot(to)) if may_be_vector => {
                self.asm.packed_unary(Packed::STORE, true, from, self.slot(to))
            }
            _ => self.move_between(from, to),
        }
    }

    fn move_between(&mut self, from: Location, to: Location) {
        match (from, to) {
            (Location::Register(from), Location::Register(to)) => self.asm.mov(Qword, to, from),
            (Location::Register(from), Location::Slot(to)) => self.asm.store(Qword, self.slot(to), from),
            (Location::Slot(from), Location::Register(to)) => self.asm.mov(Qword, to, self.slot(from)),
            (Location::Float(from), Location::Float(to)) => self.asm.mov_float(to, from),
            (Location::Float(from), Location::Slot(to)) => self.asm.store_float(self.slot(to), from),
            (Location::Slot(from), Location::Float(to)) => self.asm.mov_float(to, self.slot(from)),
            _ => unreachable!("a move stays within a class, and has a register at one end"),
        }
    }

    fn encode_instruction(&mut self, op: Op) {
        let is_encoded = self.encode_arithmetic(op)
            || self.encode_memory(op)
            || self.encode_condition(op)
            || self.encode_conversion(op)
            || self.encode_call(op)
            || self.encode_vector(op);
        assert!(is_encoded, "{op:?} belongs to no topic");
    }

    fn encode_cold_paths(&mut self) {
        while !self.cold_paths.is_empty() {
            for (label, position, path) in std::mem::take(&mut self.cold_paths) {
                self.at = position;
                self.asm.bind(label);
                self.names.origin(self.asm.offset(), Some(self.instruction().node), || None);
                path(self);
            }
        }
    }

    fn finish(mut self) -> Assembled {
        let length = self.asm.offset() as usize;
        for (number, (start, targets)) in self.jump_tables.iter().enumerate() {
            self.asm.jump_table(*start, targets);
            self.names.label(self.asm.offset_of(*start), || format!("jump_table_{number}"));
        }
        let code = self.asm.finish();
        Assembled { listing: self.names.into_listing(&code, length), code, sites: self.sites }
    }

    fn instruction(&self) -> &'a Instruction {
        &self.program.instructions[self.at.instruction]
    }

    fn allocations(&self) -> &'a [Allocation] {
        self.allocation.inst_allocs(Inst::new(self.at.instruction))
    }

    /// A label for code that is out of the way. `path` must end in a jump.
    fn cold(&mut self, path: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.asm.label();
        self.cold_paths.push((label, self.at, Box::new(path)));
        label
    }

    /// If `condition` holds, runs `path` out of the way, and goes on at the label that this returns.
    fn detour(&mut self, condition: Condition, path: impl FnOnce(&mut Self, Label) + 'a) -> Label {
        let back = self.asm.label();
        let label = self.cold(move |this| {
            path(this, back);
            this.asm.jump(back);
        });
        self.asm.jump_if(condition, label);
        back
    }

    /// A detour that comes straight back.
    fn rarely(&mut self, condition: Condition, path: impl FnOnce(&mut Self) + 'a) {
        let back = self.detour(condition, |this, _| path(this));
        self.asm.bind(back);
    }

    /// The label of the current instruction's exit.
    fn exit(&mut self) -> Label {
        *self.exit_labels[self.at.instruction].get_or_insert_with(|| {
            let label = self.asm.label();
            self.exits.push((label, self.at));
            label
        })
    }

    fn exit_if(&mut self, condition: Condition) {
        let exit = self.exit();
        self.asm.jump_if(condition, exit);
    }

    fn push_frame(&mut self) {
        const PAGE: i32 = 4096;
        self.asm.push(RBP);
        self.asm.mov(Qword, RBP, RSP);
        // Windows grows a stack one page at a time.
        for depth in (PAGE..self.frame_bytes).step_by(PAGE as usize) {
            self.asm.compare_immediate(Qword, Memory::at(RBP, -depth), 0);
        }
        if self.frame_bytes > 0 {
            self.asm.alu_immediate(Alu::Subtract, Qword, RSP, self.frame_bytes);
        }
    }

    fn pop_frame(&mut self) {
        if self.frame_bytes > 0 { self.asm.leave() } else { self.asm.pop(RBP) }
    }

    fn slot(&self, slot: u32) -> Memory {
        if self.at.has_frame { Memory::at(RBP, -8 - 8 * slot as i32) } else { Memory::at(RSP, -16 - 8 * slot as i32) }
    }

    fn allocated(&self, allocation: Allocation) -> Location {
        match allocation.as_reg() {
            Some(register) if register.class() == RegClass::Int => Location::Register(Gpr(register.hw_enc() as u8)),
            Some(register) => Location::Float(Xmm(register.hw_enc() as u8)),
            None => Location::Slot((self.program.own_slots + allocation.index()) as u32),
        }
    }

    fn location(&self, home: Home) -> Location {
        match home {
            Home::Operand(operand) => self.allocated(self.allocations()[operand.0 as usize]),
            Home::Slot(value) => Location::Slot(self.program.registers[value as usize].slot),
        }
    }

    fn register_number(&self, operand: At) -> u8 {
        self.allocations()[operand.0 as usize].as_reg().expect("the operand asked for a register").hw_enc() as u8
    }

    fn gpr(&self, operand: At) -> Gpr {
        Gpr(self.register_number(operand))
    }

    fn xmm(&self, operand: At) -> Xmm {
        Xmm(self.register_number(operand))
    }

    fn memory(&self, Address { base, index, shift, displacement }: Address) -> Memory {
        Memory {
            base: base.map_or(BASE, |base| self.gpr(base)),
            index: index.map(|index| self.gpr(index)),
            shift,
            displacement,
        }
    }

    fn place(&mut self, source: Source) -> Place {
        match source {
            Source::Register(operand) => Place::Register(self.register_number(operand)),
            Source::Memory(address) => self.memory(address).into(),
            Source::Constant(bits) => self.asm.constant(bits),
            Source::Immediate(value) => self.asm.constant(i64::from(value) as u64),
        }
    }

    fn float_place(&mut self, source: Source) -> Place {
        match source {
            Source::Constant(bits) => self.float_constant(f64::from_bits(bits)),
            source => self.place(source),
        }
    }

    fn float_constant(&mut self, number: f64) -> Place {
        self.name(number.to_bits(), || match number.to_bits() {
            bits if bits == u64::MAX >> 1 => "<all but the sign>".to_owned(),
            _ => format!("<{number:?}>"),
        });
        self.asm.constant(number.to_bits())
    }

    fn name(&mut self, number: u64, name: impl FnOnce() -> String) {
        self.names.give(self.program.instructions[self.at.instruction].node, number, name);
    }

    fn name_tag(&mut self, tag: u32, number: u64) {
        self.name(number, || format!("{}_tag", Value::from_parts(tag, 0).kind()));
    }

    fn compare_tag(&mut self, value: impl Into<Place>, tag: u32) {
        self.name_tag(tag, tag.into());
        self.asm.compare_tag(value, tag);
    }

    fn add_tag(&mut self, target: Gpr, payload: Gpr, tag: u32) {
        self.name_tag(tag, u64::from(tag) << 32);
        self.asm.add_tag(target, payload, tag);
    }

    fn load_undefined(&mut self, target: Gpr) {
        self.name(Value::UNDEFINED.bits(), || "<undefined>".to_owned());
        self.asm.mov_immediate(target, Value::UNDEFINED.bits());
    }
}
