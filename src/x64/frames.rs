//! Decides where a function has a frame, and what the collector must find in it.
//!
//! A path that makes no call needs no frame and no stack check: its few spills go below the stack pointer. The check
//! comes before anything that a script could see, so running out of stack there is the same as doing so on entry.

use fixedbitset::FixedBitSet;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, RegClass, VReg};

use super::instruction::{At, Held, Op};
use super::program::{Instruction, Program, ProgramBlock, Span};
use crate::ir::{Graph, Rep};

impl Program {
    /// Puts [`Op::EnterFrame`] and [`Op::LeaveFrame`] on the edges where the need for a frame changes.
    pub fn place_frames(&mut self) {
        let leads_to_call = self.spread(|block| block.calls, false);
        if !leads_to_call[0] {
            return;
        }
        let follows_effect = self.spread(|block| block.calls || block.writes, true);
        let needs_frame: Vec<bool> =
            leads_to_call.iter().zip(follows_effect).map(|(&leads, follows)| leads && follows).collect();
        let is_merge: Vec<bool> = self.blocks.iter().map(|block| block.predecessors.len() > 1).collect();
        let old = std::mem::take(&mut self.instructions);
        self.instructions.reserve(old.len() + 8);
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let instructions = &old[block.instructions.range()];
            let change = |from: bool, to: bool, beside: &Instruction| {
                let op = if to { Op::EnterFrame } else { Op::LeaveFrame };
                let (operands, held) = (Span::default(), Span::default());
                let node = beside.node;
                (from != to).then_some(Instruction {
                    op,
                    node,
                    operands,
                    held,
                    exit_values: 0,
                    keeps_alive: None,
                    is_pure: false,
                })
            };
            let inside = needs_frame[index];
            // An edge is served at its end, unless it leads to a merge.
            block.has_frame = match block.predecessors[..] {
                [] => false,
                [only] => needs_frame[only.index()],
                _ => inside,
            };
            let after = match block.successors[..] {
                [only] if is_merge[only.index()] => needs_frame[only.index()],
                _ => inside,
            };
            // The arguments are fetched first, since whatever a poll runs may overwrite their buffer.
            let is_prologue = |instruction: &&Instruction| index == 0 && instruction.node == Graph::START;
            let prologue_length = instructions[..instructions.len() - 1].iter().take_while(is_prologue).count();
            let (prologue, rest) = instructions.split_at(prologue_length);
            let (last, body) = rest.split_last().expect("a block ends in a jump");
            let start = self.instructions.len();
            self.instructions.extend(prologue);
            self.instructions.extend(change(block.has_frame, inside, &rest[0]));
            self.instructions.extend(body);
            self.instructions.extend(change(inside, after, last));
            self.instructions.push(*last);
            block.instructions = Span::since(start, &self.instructions);
        }
    }

    /// The blocks that are seeds, or that come after one (or else before one).
    fn spread(&self, is_seed: impl Fn(&ProgramBlock) -> bool, is_forward: bool) -> Vec<bool> {
        let mut is_reached: Vec<bool> = self.blocks.iter().map(is_seed).collect();
        let mut pending: Vec<usize> = (0..self.blocks.len()).filter(|&index| is_reached[index]).collect();
        while let Some(index) = pending.pop() {
            let block = &self.blocks[index];
            let neighbours = if is_forward { &block.successors } else { &block.predecessors };
            let indices = neighbours.iter().map(|neighbour| neighbour.index());
            pending.extend(indices.filter(|&index| !std::mem::replace(&mut is_reached[index], true)));
        }
        is_reached
    }

    /// Makes each reference that is live across a safepoint one of its operands, so that its place is known.
    pub fn add_stack_maps(&mut self) {
        if !self.instructions.iter().any(|instruction| instruction.op.is_safepoint()) {
            return;
        }
        let mut references = Vec::new();
        let mut number = |(register, rep): (usize, &Option<_>)| {
            rep.map(|rep| {
                references.push((VReg::new(register, RegClass::Int), rep));
                references.len() as u32 - 1
            })
        };
        let numbers: Vec<Option<u32>> = self.references.iter().enumerate().map(&mut number).collect();
        let mut live = FixedBitSet::with_capacity(references.len());
        let mut live_in = vec![live.clone(); self.blocks.len()];

        // In one backward pass, all that is missed is what stays live round a loop, which is all live at its header.
        for index in (0..self.blocks.len()).rev() {
            self.live_at_end(index, &live_in, &numbers, &mut live);
            for instruction in self.instructions[self.blocks[index].instructions.range()].iter().rev() {
                self.step_back(instruction, &numbers, &mut live);
            }
            let block = &self.blocks[index];
            self.phi_values[block.parameters.range()].iter().for_each(|&phi| set(&numbers, &mut live, phi, false));
            let loop_end = block.predecessors.iter().map(|block| block.index()).fold(index, usize::max);
            live_in[index..=loop_end].iter_mut().for_each(|inside| inside.union_with(&live));
        }

        for index in 0..self.blocks.len() {
            let range = self.blocks[index].instructions.range();
            let Some(first) = range.clone().find(|&at| self.instructions[at].op.is_safepoint()) else { continue };
            self.live_at_end(index, &live_in, &numbers, &mut live);
            for position in (first..range.end).rev() {
                let instruction = self.instructions[position];
                if instruction.op.is_safepoint() {
                    self.add_roots(position, live.ones().map(|number| references[number]));
                }
                self.step_back(&instruction, &numbers, &mut live);
            }
        }
    }

    fn live_at_end(&self, index: usize, live_in: &[FixedBitSet], numbers: &[Option<u32>], live: &mut FixedBitSet) {
        let block = &self.blocks[index];
        live.clear();
        block.successors.iter().for_each(|successor| live.union_with(&live_in[successor.index()]));
        self.phi_values[block.arguments.range()].iter().for_each(|&value| set(numbers, live, value, true));
    }

    fn step_back(&self, instruction: &Instruction, numbers: &[Option<u32>], live: &mut FixedBitSet) {
        for operand in self.operands_of(instruction) {
            set(numbers, live, operand.vreg(), operand.kind() == OperandKind::Use);
        }
        instruction.keeps_alive.into_iter().for_each(|cell| set(numbers, live, cell, true));
    }

    /// Moves the instruction's operands and held values to the ends of their lists, and appends the roots.
    fn add_roots(&mut self, position: usize, roots: impl Iterator<Item = (VReg, Rep)>) {
        let instruction = &mut self.instructions[position];
        let (operands_start, held_start) = (self.operands.len(), self.held.len());
        self.operands.extend_from_within(instruction.operands.range());
        self.held.extend_from_within(instruction.held.range());
        let when = if instruction.op.is_call() { OperandPos::Late } else { OperandPos::Early };
        for (register, rep) in roots {
            // A late operand is the result, or a value of the exit, which is a root already.
            let own = &self.operands[instruction.operands.range()];
            if !own.iter().any(|operand| operand.vreg() == register && operand.pos() == OperandPos::Late) {
                self.held.push(Held::Operand { at: At((self.operands.len() - operands_start) as u32), rep });
                self.operands.push(Operand::new(register, OperandConstraint::Any, OperandKind::Use, when));
            }
        }
        instruction.operands = Span::since(operands_start, &self.operands);
        instruction.held = Span::since(held_start, &self.held);
    }
}

fn set(numbers: &[Option<u32>], live: &mut FixedBitSet, register: VReg, is_live: bool) {
    if let Some(number) = numbers[register.vreg()] {
        live.set(number as usize, is_live);
    }
}
