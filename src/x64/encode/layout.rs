//! The order of the blocks in the code.
//!
//! Cold blocks go last, and those that make no code vanish. The test at the head of a loop goes after its body, so
//! that a turn takes one jump.

use regalloc2::{Block, Output};

use super::super::assembler::{Assembler, Label};
use super::super::instruction::Op;
use super::super::program::Program;
use crate::ir::{BlockId, Schedule};

pub struct Layout {
    pub order: Vec<BlockId>,
    /// For each block: the first on its way that makes code.
    destinations: Vec<BlockId>,
    is_aligned: Vec<bool>,
}

/// Whether the block has one instruction, which `is_wanted`, and no move.
pub fn consists_of(program: &Program, allocation: &Output, block: BlockId, is_wanted: impl Fn(Op) -> bool) -> bool {
    matches!(program.instructions[program.block(block).instructions.range()], [only] if is_wanted(only.op))
        && allocation.block_insts_and_edits(program, Block::new(block.index())).count() == 1
}

impl Layout {
    pub fn new(schedule: &Schedule, program: &Program, allocation: &Output) -> Self {
        let mut destinations: Vec<BlockId> = schedule.blocks().collect();
        for block in
            schedule.blocks().rev().filter(|&block| block != BlockId::ENTRY && !schedule[block].is_loop_header())
        {
            if consists_of(program, allocation, block, |op| matches!(op, Op::Jump)) {
                destinations[block.index()] = destinations[schedule.successors(block)[0].index()];
            }
        }

        let position = |&block: &BlockId| {
            let leaves_loop = |&successor: &BlockId| !schedule.loop_contains(block, successor);
            let is_rotated = schedule[block].is_loop_header()
                && schedule
                    .successors(block)
                    .iter()
                    .any(|successor| leaves_loop(successor) && !schedule[*successor].is_cold);
            let position = if is_rotated { 2 * schedule.predecessors(block)[1].0 + 1 } else { 2 * block.0 };
            (schedule[block].is_cold && block != BlockId::ENTRY, position)
        };
        let mut order: Vec<BlockId> = schedule.blocks().filter(|&block| destinations[block.index()] == block).collect();
        order.sort_by_cached_key(position);

        // Each innermost loop is aligned at the first of its blocks.
        let mut awaits_alignment: Vec<bool> = schedule.blocks().map(|block| schedule[block].is_loop_header()).collect();
        for outer in schedule
            .blocks()
            .filter(|&block| schedule[block].is_loop_header())
            .filter_map(|inner| schedule.outer_loop(inner))
        {
            awaits_alignment[outer.index()] = false;
        }
        let mut is_aligned = vec![false; destinations.len()];
        for &block in order.iter().filter(|&&block| !schedule[block].is_cold) {
            is_aligned[block.index()] =
                schedule[block].loop_header.is_some_and(|header| std::mem::take(&mut awaits_alignment[header.index()]));
        }
        Layout { order, destinations, is_aligned }
    }

    /// The label to jump to for each block.
    pub fn labels(&self, asm: &mut Assembler) -> Vec<Label> {
        let own: Vec<Label> = self.destinations.iter().map(|_| asm.label()).collect();
        self.destinations.iter().map(|destination| own[destination.index()]).collect()
    }

    pub fn starts_hot_loop(&self, block: BlockId) -> bool {
        self.is_aligned[block.index()]
    }
}
