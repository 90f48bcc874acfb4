//! Which virtual registers are live at the starts of blocks and across safepoints, and which are needed soon.

use fixedbitset::FixedBitSet;
use regalloc2::{OperandConstraint, OperandKind, OperandPos};

use super::program::{Instruction, Program, Span};
use crate::ir::Schedule;

/// Sets of virtual registers, by their numbers.
pub struct Liveness {
    /// For each block, leaving its phis aside.
    pub live_in: Vec<FixedBitSet>,
    /// Those that some call has to keep.
    pub crosses_call: FixedBitSet,
    /// For each safepoint, by its position: where in `survivors` the registers are that outlive it.
    safepoints: Vec<Span>,
    survivors: Vec<u32>,
}

impl Liveness {
    pub fn new(program: &Program) -> Self {
        let mut live = FixedBitSet::with_capacity(program.registers.len());
        let mut liveness = Liveness {
            live_in: vec![live.clone(); program.blocks.len()],
            crosses_call: live.clone(),
            safepoints: vec![Span::default(); program.instructions.len()],
            survivors: Vec::new(),
        };
        // One backward pass misses only what stays live round a loop, and that is all live at its header.
        for (index, block) in program.blocks.iter().enumerate().rev() {
            liveness.start_at_end(program, index, &mut live);
            program.instructions[block.instructions.range()]
                .iter()
                .rev()
                .for_each(|instruction| step_back(program, instruction, &mut live));
            program.phi_values[block.parameters.range()].iter().for_each(|phi| live.remove(phi.vreg()));
            let loop_end = block.predecessors.iter().map(|block| block.index()).fold(index, usize::max);
            liveness.live_in[index..=loop_end].iter_mut().for_each(|inside| inside.union_with(&live));
        }
        for (index, block) in program.blocks.iter().enumerate() {
            let range = block.instructions.range();
            let Some(first) = range.clone().find(|&at| program.instructions[at].op.is_safepoint()) else { continue };
            liveness.start_at_end(program, index, &mut live);
            for position in (first..range.end).rev() {
                let instruction = &program.instructions[position];
                if instruction.op.is_safepoint() {
                    liveness.note_safepoint(program, position, &mut live);
                }
                step_back(program, instruction, &mut live);
            }
        }
        liveness
    }

    fn start_at_end(&self, program: &Program, index: usize, live: &mut FixedBitSet) {
        let block = &program.blocks[index];
        live.clear();
        block.successors.iter().for_each(|successor| live.union_with(&self.live_in[successor.index()]));
        live.extend(program.phi_values[block.arguments.range()].iter().map(|value| value.vreg()));
    }

    fn note_safepoint(&mut self, program: &Program, position: usize, live: &mut FixedBitSet) {
        let instruction = &program.instructions[position];
        for operand in program.operands_of(instruction).iter().filter(|operand| operand.pos() == OperandPos::Late) {
            live.set(operand.vreg().vreg(), operand.kind() == OperandKind::Use);
        }
        let start = self.survivors.len();
        self.survivors.extend(live.ones().map(|number| number as u32));
        self.safepoints[position] = Span::since(start, &self.survivors);
        if instruction.op.is_call() {
            self.crosses_call.union_with(live);
        }
    }

    /// The registers that outlive the safepoint at `position`, those of its exit included.
    pub fn survivors(&self, position: usize) -> impl Iterator<Item = usize> + Clone {
        self.survivors[self.safepoints[position].range()].iter().map(|&number| number as usize)
    }
}

fn step_back(program: &Program, instruction: &Instruction, live: &mut FixedBitSet) {
    for operand in program.operands_of(instruction) {
        live.set(operand.vreg().vreg(), operand.kind() == OperandKind::Use);
    }
    live.extend(instruction.keeps_alive.map(|cell| cell.vreg()));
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
            let operands = program.operands_of(instruction).iter();
            for operand in operands.filter(|operand| operand.constraint() != OperandConstraint::Any) {
                needed.set(operand.vreg().vreg(), operand.kind() == OperandKind::Use);
            }
        }
        program.phi_values[block.parameters.range()].iter().for_each(|phi| needed.remove(phi.vreg()));
        needed_in[id.index()].clone_from(&needed);
    }
    needed_in
}
