//! A function as macro instructions over virtual registers, and the allocation of real ones.

use std::cell::RefCell;
use std::ops::Range;

use regalloc2::checker::Checker;
use regalloc2::{
    Block, Ctx, Function, Inst, InstRange, MachineEnv, Operand, OperandKind, Output, PReg, PRegSet, RegClass,
    RegallocOptions, VReg,
};

use super::Unsupported;
use super::assembler::{FLOAT_SCRATCH, Gpr, VALUE_REGISTERS};
use super::instruction::{Held, Op};
use crate::ir::{BlockId, NodeId, Rep};

pub const SLOTS_PER_VECTOR: usize = 4;

/// A range of positions in one of a program's lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From `start` to the end of `list`.
    pub fn since<T>(start: usize, list: &[T]) -> Span {
        Span { start: start as u32, end: list.len() as u32 }
    }

    /// Appends `items` to `list`, and says where.
    pub fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
        let start = list.len();
        list.extend(items);
        Span::since(start, list)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A macro instruction with its operands.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    pub node: NodeId,
    pub operands: Span,
    /// What it passes, the values of its exit, then any inputs for the runtime, or at a safepoint the other live references.
    pub held: Span,
    /// How many of the held values belong to its exit.
    pub exit_values: u32,
    /// A cell that must outlive every safepoint before it, although it is no operand.
    pub keeps_alive: Option<VReg>,
    /// It can go if nothing uses its result.
    pub is_pure: bool,
}

impl Instruction {
    /// An instruction without operands, which is never removed.
    pub fn bare(op: Op, node: NodeId) -> Self {
        let (operands, held) = (Span::default(), Span::default());
        Instruction { op, node, operands, held, exit_values: 0, keeps_alive: None, is_pure: false }
    }
}

/// A virtual register.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub class: RegClass,
    /// How it holds a reference, if it may.
    pub reference: Option<Rep>,
    pub is_vector: bool,
    /// Where its value waits, if it is ever spilled. A vector also takes the slots before that.
    pub slot: u32,
}

/// What the program knows of a block of the schedule.
#[derive(Clone, Debug, Default)]
pub struct ProgramBlock {
    pub instructions: Span,
    pub predecessors: smallvec::SmallVec<[Block; 2]>,
    pub successors: smallvec::SmallVec<[Block; 2]>,
    /// In `phi_values`: the registers of its phis.
    pub parameters: Span,
    /// In `phi_values`: what it passes to the phis of its one successor.
    pub arguments: Span,
    pub is_cold: bool,
    pub calls: bool,
    /// Vectors may be live in it, so the allocator's moves take whole registers.
    pub has_vectors: bool,
    /// It changes something that a script could see.
    pub writes: bool,
    /// Whether it starts with a frame, in a function that makes one only when it must.
    pub has_frame: bool,
}

/// The instructions of one function. Its blocks are those of the schedule.
#[derive(Clone, Default)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    pub held: Vec<Held>,
    pub blocks: Vec<ProgramBlock>,
    pub phi_values: Vec<VReg>,
    pub registers: Vec<Register>,
    /// How many slots spilling has used. Any of the allocator follow them.
    pub own_slots: usize,
    pub uses_floats: bool,
    pub uses_vectors: bool,
    /// The registers that some operand asks for by name.
    pub fixed_registers: PRegSet,
}

impl Program {
    pub fn block(&self, block: BlockId) -> &ProgramBlock {
        &self.blocks[block.index()]
    }

    /// A virtual register that holds no reference.
    pub fn new_register(&mut self, class: RegClass) -> VReg {
        self.uses_floats |= class == RegClass::Float;
        self.registers.push(Register { class, reference: None, is_vector: false, slot: 0 });
        VReg::new(self.registers.len() - 1, class)
    }

    pub fn operands_of(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.operands.range()]
    }

    /// Drops the pure instructions whose results went unused, since their users did the work themselves.
    pub fn remove_unused(&mut self) {
        let mut is_used = vec![false; self.registers.len()];
        let mut is_kept = vec![true; self.instructions.len()];
        for block in &self.blocks {
            self.phi_values[block.arguments.range()].iter().for_each(|value| is_used[value.vreg()] = true);
        }
        for (instruction, is_kept) in self.instructions.iter().zip(&mut is_kept).rev() {
            let operands = self.operands_of(instruction);
            let defines_used = |operand: &Operand| operand.kind() == OperandKind::Def && is_used[operand.vreg().vreg()];
            *is_kept = !instruction.is_pure || operands.iter().any(defines_used);
            if *is_kept {
                let values = operands.iter().map(|operand| operand.vreg()).chain(instruction.keeps_alive);
                values.for_each(|value| is_used[value.vreg()] = true);
            }
        }
        let mut count = 0;
        for block in &mut self.blocks {
            let start = count as u32;
            for index in block.instructions.range().filter(|&index| is_kept[index]) {
                self.instructions[count] = self.instructions[index];
                count += 1;
            }
            block.instructions = Span { start, end: count as u32 };
        }
        self.instructions.truncate(count);
    }

    /// Runs the register allocator, and hands its answer to `then`.
    pub fn allocate_registers<T>(&self, then: impl FnOnce(&Output) -> T) -> Result<T, Unsupported> {
        thread_local! {
            /// The allocator's tables, kept from one compilation to the next.
            static CONTEXT: RefCell<Ctx> = RefCell::default();
        }
        // A value that took a register which another must have would make that one move.
        let integers =
            VALUE_REGISTERS.into_iter().map(integer_register).collect::<PRegSet>() & self.fixed_registers.invert();
        let floats = (0..FLOAT_SCRATCH.0).map(float_register).collect();
        let environment = MachineEnv {
            preferred_regs_by_class: [integers, floats, PRegSet::empty()],
            non_preferred_regs_by_class: [self.fixed_registers, PRegSet::empty(), PRegSet::empty()],
            scratch_by_class: [
                Some(integer_register(super::assembler::SCRATCH)),
                Some(float_register(FLOAT_SCRATCH.0)),
                None,
            ],
            fixed_stack_slots: Vec::new(),
        };
        let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
        CONTEXT.with_borrow_mut(|context| {
            let output =
                regalloc2::run_with_ctx(self, &environment, &options, context).map_err(Unsupported::Allocation)?;
            if cfg!(debug_assertions) {
                let mut checker = Checker::new(self, &environment);
                checker.prepare(output);
                checker.run().expect("the allocation keeps every value where its users look for it");
            }
            Ok(then(output))
        })
    }
}

pub const fn integer_register(register: Gpr) -> PReg {
    PReg::new(register.0 as usize, RegClass::Int)
}

const fn float_register(number: u8) -> PReg {
    PReg::new(number as usize, RegClass::Float)
}

impl Function for Program {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let Span { start, end } = self.blocks[block.index()].instructions;
        InstRange::new(Inst(start), Inst(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.phi_values[self.blocks[block.index()].parameters.range()]
    }

    fn is_ret(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].op.leaves_function()
    }

    fn is_branch(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].op.is_branch()
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.phi_values[self.blocks[block.index()].arguments.range()]
    }

    fn inst_operands(&self, instruction: Inst) -> &[Operand] {
        self.operands_of(&self.instructions[instruction.index()])
    }

    /// Nothing is live across a call, and other instructions name what they overwrite.
    fn inst_clobbers(&self, _: Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.registers.len()
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float && self.uses_vectors { SLOTS_PER_VECTOR } else { 1 }
    }

    /// Later slots have lower addresses.
    fn multi_spillslot_named_by_last_slot(&self) -> bool {
        true
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
