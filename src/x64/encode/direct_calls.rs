//! Calls the Rust function of a frequent operator directly, and saves only the registers that are in use.
//!
//! These functions run no JavaScript, throw nothing and never collect, so such a call needs no site.

use regalloc2::{Allocation, Block, Edit, InstOrEdit, OperandKind, RegClass};
use smallvec::SmallVec;

use super::super::assembler::Width::Qword;
use super::super::assembler::*;
use super::super::fixed::{Direct, MACHINE};
use super::super::instruction::{Held, Passing};
use super::super::sites::Location;
use super::Encoder;
use crate::ir::{Effects, Operator};

/// The general registers that a Rust function may overwrite. It may overwrite every vector register.
const OVERWRITTEN: [Gpr; 8] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10];

/// A set of registers: the general ones, and from bit 16 on the vector ones.
pub(super) type Registers = u32;

fn register_in(allocation: Allocation) -> Registers {
    allocation
        .as_reg()
        .map_or(0, |register| 1 << (register.hw_enc() + 16 * usize::from(register.class() != RegClass::Int)))
}

impl Encoder<'_> {
    /// Computes the current node, if it has a function. The result is left in the scratch register of its class.
    pub(super) fn call_directly(&mut self) -> Option<Direct> {
        let op = self.graph.op(self.instruction().node);
        let direct = Direct::of(op)?;
        let saved = self.registers_to_save(op.opcode().effects() == Effects::Checks);
        let bytes = (8 * saved.len()).next_multiple_of(16) as i32;
        if !self.at.has_frame {
            self.push_frame();
        }
        self.asm.alu_immediate(Alu::Subtract, Qword, RSP, bytes);
        let places = || (0..).map(|position| Memory::at(RSP, 8 * position));
        for (&register, place) in saved.iter().zip(places()) {
            match register {
                Location::Float(register) => self.asm.store_float(place, register),
                Location::Register(register) => self.asm.store(Qword, place, register),
                Location::Slot(_) => {}
            }
        }
        let had_frame = std::mem::replace(&mut self.at.has_frame, true);
        self.pass_inputs(op, direct);
        self.at.has_frame = had_frame;
        self.asm.call(direct.address());
        if direct.gives_float() {
            self.asm.mov_float(FLOAT_SCRATCH, Xmm(0))
        } else {
            self.asm.mov(Qword, SCRATCH, RAX)
        }
        for (&register, place) in saved.iter().zip(places()) {
            match register {
                Location::Float(register) => self.asm.mov_float(register, place),
                Location::Register(register) => self.asm.mov(Qword, register, place),
                Location::Slot(_) => {}
            }
        }
        if self.at.has_frame {
            self.asm.alu_immediate(Alu::Add, Qword, RSP, bytes)
        } else {
            self.asm.leave()
        }
        Some(direct)
    }

    fn pass_inputs(&mut self, op: Operator, direct: Direct) {
        let instruction = self.instruction();
        let held = &self.program.held[instruction.held.range()][instruction.exit_values as usize..];
        if !direct.gives_float() {
            let mut passing = Passing::default();
            direct.parameters().iter().for_each(|&(register, _, is_bare)| passing.add(register, is_bare));
            self.pass_held(passing, held);
            return self.asm.mov(Qword, RDI, MACHINE);
        }
        let inputs = held.iter().map(|held| held.map(|home| self.location(home)));
        self.pass_floats((0..).map(Xmm).zip(inputs).collect());
        if let Operator::NumberMath(function) = op {
            self.name(function as u64, || <&str>::from(function).to_owned());
            self.asm.mov_immediate(RDI, function as u64);
        } else if op == Operator::NumberRandom {
            self.asm.mov(Qword, RDI, MACHINE);
        }
    }

    /// Moves doubles to their registers, all as if at once.
    fn pass_floats(&mut self, mut moves: SmallVec<[(Xmm, Held<Location>); 3]>) {
        let reads = |held: &Held<Location>, register| matches!(*held, Held::Bits { home: Location::Float(source), .. } if source == register);
        while let Some(&(first, _)) = moves.first() {
            let is_free =
                |&(target, _): &(Xmm, _)| moves.iter().all(|(other, held)| *other == target || !reads(held, target));
            match moves.iter().position(is_free).map(|index| moves.remove(index)) {
                Some((target, Held::Constant(value))) => {
                    let constant = self.float_constant(value.as_number().unwrap_or(f64::NAN));
                    self.asm.mov_float(target, constant);
                }
                Some((target, Held::Bits { home, .. })) => self.move_between(home, Location::Float(target)),
                Some((_, Held::Heap { .. })) => unreachable!("a double is not boxed"),
                None => {
                    self.asm.mov_float(FLOAT_SCRATCH, first);
                    let readers = moves.iter_mut().filter(|(_, held)| reads(held, first));
                    readers.for_each(|(_, held)| *held = held.map(|_| Location::Float(FLOAT_SCRATCH)));
                }
            }
        }
    }

    /// What the callee could overwrite, and is needed afterwards or, with `may_exit`, by the exit.
    fn registers_to_save(&self, may_exit: bool) -> SmallVec<[Location; 8]> {
        let (read, written) = self.operand_registers(self.at.instruction);
        let live_after = self.live_after.get_or_init(|| self.find_live_registers())[self.at.instruction];
        let needed = live_after & !written | if may_exit { read } else { 0 };
        let general = OVERWRITTEN.into_iter().filter(|register| needed >> register.0 & 1 != 0).map(Location::Register);
        let floats =
            (0..FLOAT_SCRATCH.0).filter(|number| needed >> (16 + number) & 1 != 0).map(Xmm).map(Location::Float);
        general.chain(floats).collect()
    }

    /// The registers that an instruction reads, and those that it writes.
    fn operand_registers(&self, instruction: usize) -> (Registers, Registers) {
        let operands = self.program.operands_of(&self.program.instructions[instruction]);
        let allocations = self.allocation.inst_allocs(regalloc2::Inst::new(instruction));
        operands.iter().zip(allocations).fold((0, 0), |(read, written), (operand, &allocation)| match operand.kind() {
            OperandKind::Use => (read | register_in(allocation), written),
            OperandKind::Def => (read, written | register_in(allocation)),
        })
    }

    /// For each instruction, the registers whose values something later reads.
    fn find_live_registers(&self) -> Vec<Registers> {
        let mut live_after = vec![0; self.program.instructions.len()];
        let mut live_in: Vec<Registers> = vec![0; self.program.blocks.len()];
        let mut steps = Vec::new();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, block) in self.program.blocks.iter().enumerate().rev() {
                let mut live = block.successors.iter().fold(0, |live, next| live | live_in[next.index()]);
                steps.extend(self.allocation.block_insts_and_edits(self.program, Block::new(index)));
                for step in steps.drain(..).rev() {
                    let (read, written) = match step {
                        InstOrEdit::Edit(&Edit::Move { from, to }) => (register_in(from), register_in(to)),
                        InstOrEdit::Inst(instruction) => {
                            live_after[instruction.index()] = live;
                            self.operand_registers(instruction.index())
                        }
                    };
                    live = live & !written | read;
                }
                has_changed |= std::mem::replace(&mut live_in[index], live) != live;
            }
        }
        live_after
    }
}
