//! Carries values across calls in slots of the frame, and makes the stack maps.
//!
//! A call keeps no register. Left to itself, the allocator would store each such value soon after it is made, even for
//! paths that never call. Here a value is stored once, just before the first call on a path, and loaded into a fresh
//! virtual register when it is next needed. So the allocator sees nothing live across a call, which also saves it time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use regalloc2::{Operand, OperandConstraint, VReg};
use smallvec::SmallVec;

use super::instruction::{At, Held, Home, Op};
use super::liveness::{Liveness, needed_soon};
use super::program::{Instruction, Program, Span};
use crate::ir::{BlockId, NodeId, Schedule};

/// Where a value is at some point. A live one is in at least one of the two.
#[derive(Clone, Copy)]
struct Whereabouts {
    register: Option<VReg>,
    is_in_slot: bool,
}

const IN_SLOT: Whereabouts = Whereabouts { register: None, is_in_slot: true };

/// A block as it is being rewritten.
#[derive(Default)]
struct Draft {
    /// All but the last.
    instructions: Vec<Instruction>,
    last: Option<Instruction>,
    parameters: SmallVec<[VReg; 4]>,
    arguments: SmallVec<[VReg; 4]>,
    /// At its end, for each value that crosses a call and is live, in the order of their numbers.
    whereabouts: Vec<(usize, Whereabouts)>,
    /// In a loop's header: the values that were given a phi.
    carried: SmallVec<[usize; 4]>,
}

struct Spiller<'a> {
    program: &'a mut Program,
    schedule: &'a Schedule,
    liveness: &'a Liveness,
    needed_soon: Vec<FixedBitSet>,
    /// For each value that crosses a call.
    slots: Vec<u32>,
    /// At the instruction that is being rewritten.
    current: Vec<Whereabouts>,
    drafts: Vec<Draft>,
}

impl Program {
    /// Rewrites the program so that no register is live across a call, and each safepoint holds the live references.
    pub fn spill_around_calls(&mut self, schedule: &Schedule) {
        if !self.instructions.iter().any(|instruction| instruction.op.is_safepoint()) {
            return;
        }
        let liveness = Liveness::new(self);
        let at_home = |(number, register): (usize, &super::program::Register)| Whereabouts {
            register: Some(VReg::new(number, register.class)),
            is_in_slot: false,
        };
        let mut spiller = Spiller {
            needed_soon: if liveness.crosses_call.is_clear() { Vec::new() } else { needed_soon(self, schedule) },
            slots: self.assign_slots(&liveness),
            current: self.registers.iter().enumerate().map(at_home).collect(),
            drafts: Vec::with_capacity(self.blocks.len()),
            program: self,
            schedule,
            liveness: &liveness,
        };
        schedule.blocks().for_each(|block| spiller.rewrite_block(block));

        let drafts = spiller.drafts;
        self.instructions.clear();
        self.phi_values.clear();
        for (block, draft) in self.blocks.iter_mut().zip(drafts) {
            block.instructions = Span::append(&mut self.instructions, draft.instructions.into_iter().chain(draft.last));
            block.parameters = Span::append(&mut self.phi_values, draft.parameters);
            block.arguments = Span::append(&mut self.phi_values, draft.arguments);
        }
    }

    /// Values whose lives do not overlap in the order of the blocks share a slot.
    fn assign_slots(&mut self, liveness: &Liveness) -> Vec<u32> {
        let mut lives = vec![(usize::MAX, 0); self.registers.len()];
        let mut meet = |number: usize, position: usize| lives[number] = (lives[number].0.min(position), position);
        for block in &self.blocks {
            let range = block.instructions.range();
            self.phi_values[block.parameters.range()].iter().for_each(|phi| meet(phi.vreg(), range.start));
            for (position, instruction) in range.clone().zip(&self.instructions[range.clone()]) {
                let registers =
                    self.operands_of(instruction).iter().map(|operand| operand.vreg()).chain(instruction.keeps_alive);
                registers.for_each(|register| meet(register.vreg(), position));
            }
            self.phi_values[block.arguments.range()].iter().for_each(|value| meet(value.vreg(), range.end));
            for successor in &block.successors {
                liveness.live_in[successor.index()]
                    .intersection(&liveness.crosses_call)
                    .for_each(|number| meet(number, range.end));
            }
        }
        let mut values: Vec<usize> = liveness.crosses_call.ones().collect();
        values.sort_unstable_by_key(|&number| (lives[number].0, number));
        let (mut slots, mut by_end) = (vec![0; lives.len()], BinaryHeap::new());
        for number in values {
            let (start, end) = lives[number];
            let has_free_slot = by_end.peek().is_some_and(|&Reverse((free_from, _))| free_from <= start);
            let free_slot = has_free_slot.then(|| by_end.pop()).flatten().map(|Reverse((_, slot))| slot);
            slots[number] = free_slot.unwrap_or(by_end.len() as u32);
            by_end.push(Reverse((end, slots[number])));
        }
        self.call_slots = by_end.len();
        slots
    }
}

impl<'a> Spiller<'a> {
    /// The values that cross a call and are live at the start of `block`.
    fn arriving(&self, block: BlockId) -> impl Iterator<Item = usize> + use<'a> {
        self.liveness.live_in[block.index()].intersection(&self.liveness.crosses_call)
    }

    fn at_end_of(&self, block: BlockId, number: usize) -> Whereabouts {
        let known = &self.drafts[block.index()].whereabouts;
        known[known.binary_search_by_key(&number, |&(known, _)| known).expect("a live value is somewhere")].1
    }

    fn rewrite_block(&mut self, block: BlockId) {
        let original = self.program.block(block).clone();
        let parameters = self.program.phi_values[original.parameters.range()].into();
        let instructions = Vec::with_capacity(original.instructions.range().len() + 4);
        self.drafts.push(Draft { parameters, instructions, ..Draft::default() });
        match *self.schedule.predecessors(block) {
            [only] => self.arriving(block).for_each(|number| self.current[number] = self.at_end_of(only, number)),
            [entry, _] if self.schedule[block].is_loop_header() => self.enter_loop(block, entry),
            _ => self.arriving(block).for_each(|number| self.merge(block, number)),
        }
        original.instructions.range().for_each(|position| self.rewrite_instruction(block, position));
        let draft = &mut self.drafts[block.index()];
        draft.last = draft.instructions.pop();

        let successors = self.schedule.successors(block);
        let passed = original.arguments.range().map(|index| self.program.phi_values[index].vreg());
        let carried = successors
            .iter()
            .filter_map(|header| self.drafts.get(header.index()))
            .flat_map(|header| header.carried.clone());
        for number in passed.chain(carried).collect::<SmallVec<[usize; 8]>>() {
            let register = self.register_now(block, number);
            self.drafts[block.index()].arguments.push(register);
        }
        let mut leaving: Vec<usize> = successors.iter().flat_map(|&successor| self.arriving(successor)).collect();
        leaving.sort_unstable();
        leaving.dedup();
        self.drafts[block.index()].whereabouts =
            leaving.into_iter().map(|number| (number, self.current[number])).collect();
    }

    /// What the loop needs is loaded before it, and what its calls must keep is stored before it.
    fn enter_loop(&mut self, header: BlockId, entry: BlockId) {
        let calls = self.schedule.loop_blocks(header).any(|block| self.program.block(block).calls);
        for number in self.arriving(header) {
            let mut now = self.at_end_of(entry, number);
            if calls {
                self.ensure_in_slot(entry, number, &mut now);
            }
            if self.needed_soon[header.index()].contains(number) {
                let register = self.ensure_in_register(entry, number, &mut now);
                if calls {
                    self.drafts[entry.index()].arguments.push(register);
                    self.drafts[header.index()].carried.push(number);
                    now.register = Some(self.add_phi(header, register));
                }
            } else if now.is_in_slot {
                now = IN_SLOT;
            }
            self.current[number] = now;
        }
    }

    /// Makes the paths into a merge agree on where a value is, at the least cost to those that are hot.
    fn merge(&mut self, block: BlockId, number: usize) {
        let predecessors = self.schedule.predecessors(block);
        let mut ends: SmallVec<[Whereabouts; 4]> =
            predecessors.iter().map(|&from| self.at_end_of(from, number)).collect();
        let is_hot = |from: BlockId| !self.schedule[from].is_cold || self.schedule[block].is_cold;
        let hot = || ends.iter().zip(predecessors).filter(|(_, from)| is_hot(**from)).map(|(end, _)| end);
        let keeps_register = match self.needed_soon[block.index()].contains(number) {
            true => hot().any(|end| end.register.is_some()),
            false => hot().all(|end| end.register.is_some()) && !hot().all(|end| end.is_in_slot),
        };
        let keeps_slot = !keeps_register || hot().all(|end| end.is_in_slot);
        for (&from, end) in predecessors.iter().zip(&mut ends) {
            if keeps_slot {
                self.ensure_in_slot(from, number, end);
            }
            if keeps_register {
                self.ensure_in_register(from, number, end);
            }
        }
        let register = ends[0].register.filter(|_| keeps_register).map(|first| {
            if ends.iter().all(|end| end.register == Some(first)) {
                return first;
            }
            predecessors
                .iter()
                .zip(&ends)
                .for_each(|(from, end)| self.drafts[from.index()].arguments.extend(end.register));
            self.add_phi(block, first)
        });
        self.current[number] = Whereabouts { register, is_in_slot: keeps_slot };
    }

    fn add_phi(&mut self, block: BlockId, like: VReg) -> VReg {
        let phi = self.program.new_register(like.class());
        self.drafts[block.index()].parameters.push(phi);
        phi
    }

    fn append(&mut self, block: BlockId, op: Op, operand: Operand) {
        let operands = Span::append(&mut self.program.operands, [operand]);
        let node: NodeId = self.schedule[block].head;
        self.drafts[block.index()].instructions.push(Instruction { operands, ..Instruction::bare(op, node) });
    }

    fn ensure_in_slot(&mut self, block: BlockId, number: usize, now: &mut Whereabouts) {
        if let Some(register) = now.register.filter(|_| !std::mem::replace(&mut now.is_in_slot, true)) {
            self.append(block, Op::Spill { value: At(0), slot: self.slots[number] }, Operand::reg_use(register));
        }
    }

    fn ensure_in_register(&mut self, block: BlockId, number: usize, now: &mut Whereabouts) -> VReg {
        *now.register.get_or_insert_with(|| {
            let register = self.program.new_register(self.program.registers[number].class);
            self.append(block, Op::Reload { target: At(0), slot: self.slots[number] }, Operand::reg_def(register));
            register
        })
    }

    fn register_now(&mut self, block: BlockId, number: usize) -> VReg {
        let mut now = self.current[number];
        let register = self.ensure_in_register(block, number, &mut now);
        self.current[number] = now;
        register
    }

    fn rewrite_instruction(&mut self, block: BlockId, position: usize) {
        let mut instruction = self.program.instructions[position];
        let (survivors, is_call) = (self.liveness.survivors(position), instruction.op.is_call());
        let is_concerned = |operand: &Operand| self.liveness.crosses_call.contains(operand.vreg().vreg());
        if instruction.op.is_safepoint() || self.program.operands_of(&instruction).iter().any(is_concerned) {
            for number in survivors.clone().filter(|_| is_call) {
                let mut now = self.current[number];
                self.ensure_in_slot(block, number, &mut now);
                self.current[number] = now;
            }
            self.rewrite_operands(block, &mut instruction, survivors.clone());
            survivors.filter(|_| is_call).for_each(|number| self.current[number] = IN_SLOT);
        }
        self.drafts[block.index()].instructions.push(instruction);
    }

    /// A held value that is in its slot needs no operand. Those come last, so the others keep their positions.
    fn rewrite_operands(
        &mut self,
        block: BlockId,
        instruction: &mut Instruction,
        survivors: impl Iterator<Item = usize>,
    ) {
        let mut operands = SmallVec::<[Operand; 16]>::new();
        let mut homes = SmallVec::<[Home; 16]>::new();
        for index in instruction.operands.range() {
            let operand = self.program.operands[index];
            let number = operand.vreg().vreg();
            homes.push(match operand.constraint() {
                OperandConstraint::Any => self.home(number, &mut operands),
                constraint => {
                    let register = self.register_now(block, number);
                    operands.push(Operand::new(register, constraint, operand.kind(), operand.pos()));
                    Home::Operand(At(operands.len() as u32 - 1))
                }
            });
        }
        let moved = |home| if let Home::Operand(at) = home { homes[at.0 as usize] } else { home };
        let start = self.program.held.len();
        for index in instruction.held.range() {
            self.program.held.push(self.program.held[index].map(moved));
        }
        for number in survivors {
            if let Some(rep) = self.program.registers[number].reference {
                let home = self.home(number, &mut operands);
                self.program.held.push(Held::Bits { home, rep });
            }
        }
        instruction.held = Span::since(start, &self.program.held);
        instruction.operands = Span::append(&mut self.program.operands, operands);
    }

    /// Where the runtime can find a value, for which it may have to become an operand.
    fn home(&self, number: usize, operands: &mut SmallVec<[Operand; 16]>) -> Home {
        match self.current[number] {
            Whereabouts { register: Some(register), is_in_slot: false } => {
                operands.push(Operand::any_use(register));
                Home::Operand(At(operands.len() as u32 - 1))
            }
            _ => Home::Slot(self.slots[number]),
        }
    }
}
