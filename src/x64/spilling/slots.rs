//! Gives each spilled value a slot. Those whose lives do not overlap in the order of the blocks share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::super::program::{Program, SLOTS_PER_VECTOR};
use super::liveness::Liveness;

impl Program {
    pub(super) fn assign_slots(&mut self, liveness: &Liveness, spilled: &FixedBitSet) {
        if spilled.is_clear() {
            return;
        }
        let mut lives = vec![(usize::MAX, 0); spilled.len()];
        let mut meet = |value: usize, position: usize| lives[value] = (lives[value].0.min(position), position);
        for block in &self.blocks {
            let range = block.instructions.range();
            self.phi_values[block.parameters.range()].iter().for_each(|phi| meet(phi.vreg(), range.start));
            for (position, instruction) in range.clone().zip(&self.instructions[range.clone()]) {
                let registers =
                    self.operands_of(instruction).iter().map(|operand| operand.vreg()).chain(instruction.keeps_alive);
                registers.for_each(|register| meet(register.vreg(), position));
            }
            self.phi_values[block.arguments.range()].iter().for_each(|value| meet(value.vreg(), range.end - 1));
            for successor in &block.successors {
                liveness.live_in[successor.index()].intersection(spilled).for_each(|value| meet(value, range.end - 1));
            }
        }
        let (vectors, mut values): (Vec<usize>, Vec<usize>) =
            spilled.ones().partition(|&value| self.registers[value].is_vector);
        values.sort_unstable_by_key(|&value| (lives[value].0, value));
        let mut by_end = BinaryHeap::new();
        for value in values {
            let (start, end) = lives[value];
            let has_free_slot = by_end.peek().is_some_and(|&Reverse((last_use, _))| last_use < start);
            let free_slot = has_free_slot.then(|| by_end.pop()).flatten().map(|Reverse((_, slot))| slot);
            self.registers[value].slot = free_slot.unwrap_or(by_end.len() as u32);
            by_end.push(Reverse((end, self.registers[value].slot)));
        }
        self.own_slots = by_end.len();
        for vector in vectors {
            self.own_slots += SLOTS_PER_VECTOR;
            self.registers[vector].slot = self.own_slots as u32 - 1;
        }
    }
}
