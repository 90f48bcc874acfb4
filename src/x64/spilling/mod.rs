//! Decides which values wait in slots of the frame, and makes the stack maps.
//!
//! Left to itself, the allocator stores a value that outlives a call even on paths that never call, and shuffles in an
//! inner loop to keep what only an exit needs. Here a value is stored at most once on a path: before a call, before a
//! crowded loop, or when its next use is the furthest away. It is loaded into a fresh virtual register when next needed.
//! So the allocator sees nothing live across a call, and seldom more values than registers, which also saves it time.

mod liveness;
mod next_use;
mod slots;

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, VReg};
use smallvec::SmallVec;

use super::assembler::{FLOAT_SCRATCH, VALUE_REGISTERS};
use super::instruction::{At, Held, Home, Op};
use super::program::{Instruction, Program, Register, Span};
use crate::ir::{BlockId, Schedule};
use liveness::Liveness;
use next_use::Uses;

/// For integers, and for doubles.
const CAPACITY: [usize; 2] = [VALUE_REGISTERS.len(), FLOAT_SCRATCH.0 as usize];
/// How many registers a crowded loop starts with free, for what it computes.
const WORKING_REGISTERS: usize = 2;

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
    /// In `ends`: the values that are live at its end, in order.
    end: Span,
    /// In a loop's header: the values that were given a phi.
    carried: SmallVec<[usize; 4]>,
}

struct Spiller<'a> {
    program: &'a mut Program,
    schedule: &'a Schedule,
    liveness: &'a Liveness,
    needed_soon: Vec<FixedBitSet>,
    uses: OnceCell<Uses>,
    spilled: FixedBitSet,
    /// The block and the position of the instruction that is being rewritten.
    at: (BlockId, u32),
    current: Vec<Whereabouts>,
    /// For each class: the live values that are in registers now.
    resident: [Vec<usize>; 2],
    drafts: Vec<Draft>,
    ends: Vec<(usize, Whereabouts)>,
}

impl Program {
    /// Adds the spills and reloads, and makes each safepoint hold the live references.
    pub fn spill(&mut self, schedule: &Schedule) {
        let has_safepoints = self.instructions.iter().any(|instruction| instruction.op.is_safepoint());
        if !has_safepoints {
            self.instructions.iter_mut().for_each(|instruction| instruction.keeps_alive = None);
            if self.registers.len() <= CAPACITY[0] {
                return;
            }
        }
        let liveness = Liveness::new(self);
        let is_crowded =
            liveness.pressure.iter().any(|pressure| pressure[0] > CAPACITY[0] || pressure[1] > CAPACITY[1]);
        if !has_safepoints && !is_crowded {
            return;
        }
        let at_home = |(number, register): (usize, &Register)| Whereabouts {
            register: Some(VReg::new(number, register.class)),
            is_in_slot: false,
        };
        let mut spiller = Spiller {
            needed_soon: next_use::needed_soon(self, schedule),
            uses: OnceCell::new(),
            spilled: FixedBitSet::with_capacity(self.registers.len()),
            at: (BlockId::ENTRY, 0),
            current: self.registers.iter().enumerate().map(at_home).collect(),
            resident: Default::default(),
            drafts: Vec::with_capacity(self.blocks.len()),
            ends: Vec::new(),
            program: self,
            schedule,
            liveness: &liveness,
        };
        schedule.blocks().for_each(|block| spiller.rewrite_block(block));

        let Spiller { drafts, spilled, .. } = spiller;
        self.assign_slots(&liveness, &spilled);
        self.instructions.clear();
        self.phi_values.clear();
        for (block, draft) in self.blocks.iter_mut().zip(drafts) {
            block.instructions = Span::append(&mut self.instructions, draft.instructions.into_iter().chain(draft.last));
            block.parameters = Span::append(&mut self.phi_values, draft.parameters);
            block.arguments = Span::append(&mut self.phi_values, draft.arguments);
        }
    }
}

impl<'a> Spiller<'a> {
    fn arriving(&self, block: BlockId) -> fixedbitset::Ones<'a> {
        self.liveness.live_in[block.index()].ones()
    }

    fn class_of(&self, value: usize) -> usize {
        self.program.registers[value].class as usize
    }

    fn at_end_of(&self, block: BlockId, value: usize) -> Whereabouts {
        let known = &self.ends[self.drafts[block.index()].end.range()];
        known[known.binary_search_by_key(&value, |&(known, _)| known).expect("a live value is somewhere")].1
    }

    fn distance(&self, value: usize) -> u32 {
        let uses = self.uses.get_or_init(|| Uses::new(self.program));
        uses.distance(self.program, self.schedule, &self.liveness.live_in, value, self.at)
    }

    fn rewrite_block(&mut self, block: BlockId) {
        let original = self.program.block(block);
        let (range, arguments) = (original.instructions.range(), original.arguments.range());
        let parameters: SmallVec<[VReg; 4]> = self.program.phi_values[original.parameters.range()].into();
        self.resident.iter_mut().for_each(Vec::clear);
        parameters.iter().for_each(|phi| self.resident[phi.class() as usize].push(phi.vreg()));
        self.drafts.push(Draft { parameters, instructions: Vec::with_capacity(range.len() + 4), ..Draft::default() });
        self.at = (block, range.start as u32);
        match *self.schedule.predecessors(block) {
            [only] => self.arriving(block).for_each(|value| self.arrive(value, self.at_end_of(only, value))),
            [entry, _] if self.schedule[block].is_loop_header() => self.enter_loop(block, entry),
            _ => self.arriving(block).for_each(|value| self.merge(block, value)),
        }
        range.for_each(|position| self.rewrite_instruction(position));
        let draft = &mut self.drafts[block.index()];
        draft.last = draft.instructions.pop();

        let successors = self.schedule.successors(block);
        let passed = arguments.map(|index| self.program.phi_values[index].vreg());
        let carried = successors
            .iter()
            .filter_map(|header| self.drafts.get(header.index()))
            .flat_map(|header| header.carried.clone());
        for value in passed.chain(carried).collect::<SmallVec<[usize; 8]>>() {
            let mut now = self.current[value];
            let register = self.ensure_in_register(block, value, &mut now);
            self.current[value] = now;
            self.drafts[block.index()].arguments.push(register);
        }
        let mut leaving: SmallVec<[usize; 32]> =
            successors.iter().flat_map(|&successor| self.arriving(successor)).collect();
        if successors.len() > 1 {
            leaving.sort_unstable();
            leaving.dedup();
        }
        self.drafts[block.index()].end =
            Span::append(&mut self.ends, leaving.into_iter().map(|value| (value, self.current[value])));
    }

    fn arrive(&mut self, value: usize, whereabouts: Whereabouts) {
        self.current[value] = whereabouts;
        if let Some(register) = whereabouts.register {
            self.resident[register.class() as usize].push(value);
        }
    }

    /// What the loop needs is loaded before it. If it calls or is crowded, all that it does not change is stored there.
    fn enter_loop(&mut self, header: BlockId, entry: BlockId) {
        let blocks = self.schedule.loop_blocks(header);
        let calls = blocks.clone().any(|block| self.program.block(block).calls);
        let is_crowded = [0, 1]
            .map(|class| blocks.clone().any(|block| self.liveness.pressure[block.index()][class] > CAPACITY[class]));
        let mut values: Vec<usize> = self.arriving(header).collect();
        if is_crowded != [false; 2] {
            values.sort_by_cached_key(|&value| self.distance(value));
        }
        for value in values {
            let (mut now, class) = (self.at_end_of(entry, value), self.class_of(value));
            let may_lose_register = calls || is_crowded[class];
            if may_lose_register {
                self.ensure_in_slot(entry, value, &mut now);
            }
            let has_room = !is_crowded[class] || self.resident[class].len() + WORKING_REGISTERS < CAPACITY[class];
            if has_room && self.needed_soon[header.index()].contains(value) {
                let register = self.ensure_in_register(entry, value, &mut now);
                if may_lose_register {
                    self.drafts[entry.index()].arguments.push(register);
                    self.drafts[header.index()].carried.push(value);
                    now.register = Some(self.add_phi(header, register));
                }
            } else if now.is_in_slot {
                now = IN_SLOT;
            }
            self.arrive(value, now);
        }
    }

    /// Makes the paths into a merge agree on where a value is, at the least cost to those that are hot.
    fn merge(&mut self, block: BlockId, value: usize) {
        let (predecessors, class) = (self.schedule.predecessors(block), self.class_of(value));
        let mut ends: SmallVec<[Whereabouts; 4]> =
            predecessors.iter().map(|&from| self.at_end_of(from, value)).collect();
        let has_hot_path = predecessors.iter().any(|&from| !self.schedule[from].is_cold);
        let is_hot = |from: BlockId| !has_hot_path || !self.schedule[from].is_cold;
        let hot = || ends.iter().zip(predecessors).filter(|(_, from)| is_hot(**from)).map(|(end, _)| end);
        let is_in_slot = hot().all(|end| end.is_in_slot);
        let is_needed = self.needed_soon[block.index()].contains(value);
        let keeps_register = if hot().all(|end| end.register.is_some()) {
            is_needed || !is_in_slot
        } else {
            let has_room = self.liveness.pressure[block.index()][class] <= CAPACITY[class] || !is_in_slot;
            is_needed && has_room && hot().any(|end| end.register.is_some())
        };
        let keeps_slot = !keeps_register || is_in_slot;
        for (&from, end) in predecessors.iter().zip(&mut ends) {
            if keeps_slot {
                self.ensure_in_slot(from, value, end);
            }
            if keeps_register {
                self.ensure_in_register(from, value, end);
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
        self.arrive(value, Whereabouts { register, is_in_slot: keeps_slot });
    }

    fn add_phi(&mut self, block: BlockId, like: VReg) -> VReg {
        let phi = self.program.new_register(like.class());
        self.drafts[block.index()].parameters.push(phi);
        phi
    }

    fn append(&mut self, block: BlockId, op: Op, operand: Operand) {
        let operands = Span::append(&mut self.program.operands, [operand]);
        self.drafts[block.index()]
            .instructions
            .push(Instruction { operands, ..Instruction::bare(op, self.schedule[block].head) });
    }

    fn ensure_in_slot(&mut self, block: BlockId, value: usize, now: &mut Whereabouts) {
        if let Some(register) = now.register.filter(|_| !std::mem::replace(&mut now.is_in_slot, true)) {
            self.spilled.insert(value);
            self.append(
                block,
                Op::Move { from: Home::Operand(At(0)), to: Home::Slot(value as u32) },
                Operand::reg_use(register),
            );
        }
    }

    fn ensure_in_register(&mut self, block: BlockId, value: usize, now: &mut Whereabouts) -> VReg {
        *now.register.get_or_insert_with(|| {
            let register = self.program.new_register(self.program.registers[value].class);
            self.append(
                block,
                Op::Move { from: Home::Slot(value as u32), to: Home::Operand(At(0)) },
                Operand::reg_def(register),
            );
            register
        })
    }

    fn evict(&mut self, value: usize) {
        let mut now = std::mem::replace(&mut self.current[value], IN_SLOT);
        self.ensure_in_slot(self.at.0, value, &mut now);
    }

    /// Counts `value` as resident, in place of those that are needed last, other than the instruction's own.
    fn make_room_for(&mut self, value: usize, operands: &[Operand]) {
        let class = self.class_of(value);
        while self.resident[class].len() >= CAPACITY[class] {
            let is_own = |other: usize| {
                operands
                    .iter()
                    .any(|operand| operand.vreg().vreg() == other && operand.constraint() != OperandConstraint::Any)
            };
            let others = self.resident[class].iter().enumerate().filter(|&(_, &other)| !is_own(other));
            let Some((index, _)) =
                others.max_by_key(|&(_, &other)| (self.distance(other), self.current[other].is_in_slot))
            else {
                break;
            };
            let evicted = self.resident[class].swap_remove(index);
            self.evict(evicted);
        }
        self.resident[class].push(value);
    }

    fn release(&mut self, value: usize) {
        let class = self.class_of(value);
        self.resident[class].retain(|&other| other != value);
    }

    fn rewrite_instruction(&mut self, position: usize) {
        let (block, liveness) = (self.at.0, self.liveness);
        self.at.1 = position as u32;
        let mut instruction = self.program.instructions[position];
        let original: SmallVec<[Operand; 16]> = self.program.operands_of(&instruction).into();
        let (deaths, survivors) = (liveness.deaths(position), liveness.survivors(position));

        // Those that take no register come last, so the others keep their positions.
        let mut operands = SmallVec::<[Operand; 16]>::new();
        for &operand in original.iter().take_while(|operand| operand.constraint() != OperandConstraint::Any) {
            let value = operand.vreg().vreg();
            let mut now = self.current[value];
            if now.register.is_none() {
                self.make_room_for(value, &original);
            }
            let register = self.ensure_in_register(block, value, &mut now);
            self.current[value] = now;
            operands.push(Operand::new(register, operand.constraint(), operand.kind(), operand.pos()));
        }
        if instruction.op.is_call() {
            survivors.iter().for_each(|&value| self.evict(value as usize));
            self.resident.iter_mut().for_each(Vec::clear);
        }
        for result in original.iter().filter(|operand| operand.kind() == OperandKind::Def) {
            // A result may take the place of what dies, unless it is written while that is still being read.
            let is_replaced = |&&value: &&u32| match result.constraint() {
                OperandConstraint::Reuse(input) => original[input].vreg().vreg() == value as usize,
                _ => result.pos() == OperandPos::Late,
            };
            deaths.iter().filter(is_replaced).for_each(|&value| self.release(value as usize));
            self.make_room_for(result.vreg().vreg(), &original);
        }
        deaths.iter().for_each(|&value| self.release(value as usize));

        let own = operands.len();
        let homes: SmallVec<[Home; 16]> =
            original[own..].iter().map(|operand| self.home(operand.vreg().vreg(), &mut operands)).collect();
        let moved = |home| match home {
            Home::Operand(At(at)) if at as usize >= own => homes[at as usize - own],
            home => home,
        };
        self.program.held[instruction.held.range()].iter_mut().for_each(|held| *held = held.map(moved));
        if !survivors.is_empty() {
            let start = self.program.held.len();
            self.program.held.extend_from_within(instruction.held.range());
            for &value in survivors {
                if let Some(rep) = self.program.registers[value as usize].reference {
                    let home = self.home(value as usize, &mut operands);
                    self.program.held.push(Held::Bits { home, rep });
                }
            }
            instruction.held = Span::since(start, &self.program.held);
        }
        if operands != original {
            instruction.operands = Span::append(&mut self.program.operands, operands);
        }
        self.drafts[block.index()].instructions.push(instruction);
    }

    /// Where the runtime can find a value, for which it may have to become an operand.
    fn home(&self, value: usize, operands: &mut SmallVec<[Operand; 16]>) -> Home {
        match self.current[value] {
            Whereabouts { register: Some(register), is_in_slot: false } => {
                operands.push(Operand::any_use(register));
                Home::Operand(At(operands.len() as u32 - 1))
            }
            _ => Home::Slot(value as u32),
        }
    }
}
