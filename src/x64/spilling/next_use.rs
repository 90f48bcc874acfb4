//! How soon a value is next needed in a register. An exit needs none, and what a cold block needs hardly counts.

use fixedbitset::FixedBitSet;
use regalloc2::{Operand, OperandConstraint, OperandKind};

use super::super::program::Program;
use crate::ir::{BlockId, Schedule};

/// What leaving a loop adds to a distance.
const LOOP_EXIT: u32 = 1 << 20;

pub fn takes_register(operand: &Operand) -> bool {
    operand.constraint() != OperandConstraint::Any
}

/// For each block: what some path from its start needs in a register before it calls, leaves a loop or turns cold.
pub fn needed_soon(program: &Program, schedule: &Schedule) -> Vec<FixedBitSet> {
    let mut needed = FixedBitSet::with_capacity(program.registers.len());
    let mut needed_in = vec![needed.clone(); program.blocks.len()];
    // The second pass carries needs round the back edges.
    let has_loops = schedule.blocks().any(|block| schedule[block].is_loop_header());
    for id in std::iter::repeat_n(schedule.blocks().rev(), 1 + usize::from(has_loops)).flatten() {
        let block = program.block(id);
        needed.clear();
        for &successor in schedule.successors(id) {
            let stays_in_loop = schedule[id].loop_header.is_none_or(|header| schedule.loop_contains(header, successor));
            if stays_in_loop && (block.is_cold || !schedule[successor].is_cold) {
                needed.union_with(&needed_in[successor.index()]);
            }
        }
        needed.extend(program.phi_values[block.arguments.range()].iter().map(|value| value.vreg()));
        for instruction in program.instructions[block.instructions.range()].iter().rev() {
            if instruction.op.is_call() {
                needed.clear();
            }
            for operand in program.operands_of(instruction).iter().filter(|operand| takes_register(operand)) {
                needed.set(operand.vreg().vreg(), operand.kind() == OperandKind::Use);
            }
        }
        program.phi_values[block.parameters.range()].iter().for_each(|phi| needed.remove(phi.vreg()));
        needed_in[id.index()].clone_from(&needed);
    }
    needed_in
}

/// Each value with the position of a use, in order.
pub struct Uses(Vec<(u32, u32)>);

impl Uses {
    pub fn new(program: &Program) -> Self {
        let mut uses = Vec::with_capacity(2 * program.instructions.len());
        for block in program.blocks.iter().filter(|block| !block.is_cold) {
            for position in block.instructions.start..block.instructions.end {
                let operands = program
                    .operands_of(&program.instructions[position as usize])
                    .iter()
                    .filter(|operand| takes_register(operand));
                let read = operands.filter(|operand| operand.kind() == OperandKind::Use);
                uses.extend(read.map(|operand| (operand.vreg().vreg() as u32, position)));
            }
            uses.extend(
                program.phi_values[block.arguments.range()]
                    .iter()
                    .map(|value| (value.vreg() as u32, block.instructions.end - 1)),
            );
        }
        uses.sort_unstable();
        Uses(uses)
    }

    fn first_from(&self, value: u32, position: u32) -> Option<u32> {
        let found = self.0.get(self.0.partition_point(|&entry| entry < (value, position)));
        found.filter(|&&(user, _)| user == value).map(|&(_, position)| position)
    }

    /// About how many instructions run from `position`, which is in `block`, until one needs `value`.
    pub fn distance(
        &self,
        program: &Program,
        schedule: &Schedule,
        live_in: &[FixedBitSet],
        value: usize,
        (block, position): (BlockId, u32),
    ) -> u32 {
        let later = self.first_from(value as u32, position);
        let mut penalty = 0u32;
        for header in schedule.loops_around(block) {
            let (start, end) = (
                program.block(header).instructions.start,
                program.block(schedule.predecessors(header)[1]).instructions.end,
            );
            let next_turn = || {
                self.first_from(value as u32, start).filter(|&at| at < end && live_in[header.index()].contains(value))
            };
            if let Some(at) = later.filter(|&at| at < end).or_else(|| next_turn().map(|at| at + end - start)) {
                return penalty.saturating_add(at - position);
            }
            penalty = penalty.saturating_add(LOOP_EXIT);
        }
        later.map_or(u32::MAX, |at| penalty.saturating_add(at - position))
    }
}
