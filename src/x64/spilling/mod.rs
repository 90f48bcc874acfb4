//! Decides which values wait in slots of the frame, and makes the stack maps.
//!
//! Left to itself, the allocator stores a value that outlives a call even on paths that never call, and shuffles in an
//! inner loop to keep what only an exit needs. Here a value is stored at most once on a path: before a call, before a
//! crowded loop, or when its next use is the furthest away. It is loaded into a fresh virtual register when next needed.
//! So the allocator sees nothing live across a call, and seldom more values than registers, which also saves it time.

mod checker;
mod liveness;
mod next_use;
mod slots;

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, RegClass, VReg};
use smallvec::SmallVec;

use super::assembler::{FLOAT_SCRATCH, VALUE_REGISTERS};
use super::instruction::{At, Held, Home, Op};
use super::program::{Instruction, Program, Span};
use crate::ir::{BlockId, Schedule};
use liveness::Liveness;
use next_use::Uses;

/// For integers, and for doubles.
const CAPACITY: [usize; 2] = [VALUE_REGISTERS.len(), FLOAT_SCRATCH.0 as usize];
/// How many registers a crowded loop starts with free, for what it computes.
const WORKING_REGISTERS: usize = 2;

/// A value in a register: its number, and the virtual register that holds it now.
type Resident = (usize, VReg);

/// Where the live values are at some point. One that is not in a register is in its slot.
#[derive(Clone, Default)]
struct State {
    resident: SmallVec<[Resident; 12]>,
    /// Those among them that are not in their slots as well.
    unsaved: SmallVec<[usize; 12]>,
}

impl State {
    #[inline]
    fn register_of(&self, value: usize) -> Option<VReg> {
        self.resident.iter().find(|&&(resident, _)| resident == value).map(|&(_, register)| register)
    }

    fn is_in_slot(&self, value: usize) -> bool {
        !self.unsaved.contains(&value)
    }

    fn count(&self, class: RegClass) -> usize {
        self.resident.iter().filter(|(_, register)| register.class() == class).count()
    }

    fn add(&mut self, value: usize, register: VReg, is_in_slot: bool) {
        self.resident.push((value, register));
        if !is_in_slot {
            self.unsaved.push(value);
        }
    }

    #[inline]
    fn keep(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.resident.retain(|&mut (value, _)| is_kept(value));
        self.unsaved.retain(|&mut value| is_kept(value));
    }
}

/// A block as it is being rewritten.
#[derive(Default)]
struct Draft {
    /// All but the last.
    instructions: Vec<Instruction>,
    last: Option<Instruction>,
    parameters: SmallVec<[VReg; 4]>,
    arguments: SmallVec<[VReg; 4]>,
    /// After its instructions so far.
    state: State,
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
    drafts: Vec<Draft>,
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
        let before = cfg!(debug_assertions).then(|| self.clone());
        let mut spiller = Spiller {
            needed_soon: next_use::needed_soon(self, schedule),
            uses: OnceCell::new(),
            spilled: FixedBitSet::with_capacity(self.registers.len()),
            at: (BlockId::ENTRY, 0),
            drafts: Vec::with_capacity(self.blocks.len()),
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
        if let Some(before) = before {
            checker::check(&before, self).expect("spilling keeps every value where its users look for it");
        }
    }
}

impl Spiller<'_> {
    fn state(&mut self, block: BlockId) -> &mut State {
        &mut self.drafts[block.index()].state
    }

    fn distance(&self, value: usize) -> u32 {
        let uses = self.uses.get_or_init(|| Uses::new(self.program));
        uses.distance(self.program, self.schedule, &self.liveness.live_in, value, self.at)
    }

    fn rewrite_block(&mut self, block: BlockId) {
        let (original, live) = (self.program.block(block), &self.liveness.live_in[block.index()]);
        let (range, arguments) = (original.instructions.range(), original.arguments.range());
        let parameters: SmallVec<[VReg; 4]> = self.program.phi_values[original.parameters.range()].into();
        let mut state = State::default();
        if let [only] = *self.schedule.predecessors(block) {
            state.clone_from(&self.drafts[only.index()].state);
            state.keep(|value| live.contains(value));
        }
        parameters.iter().for_each(|&phi| state.add(phi.vreg(), phi, false));
        self.drafts.push(Draft {
            parameters,
            state,
            instructions: Vec::with_capacity(range.len() + 4),
            ..Draft::default()
        });
        self.at = (block, range.start as u32);
        match *self.schedule.predecessors(block) {
            [] | [_] => {}
            [entry, _] if self.schedule[block].is_loop_header() => self.enter_loop(block, entry),
            ref predecessors => {
                let residents = predecessors.iter().flat_map(|from| &self.drafts[from.index()].state.resident);
                let mut values: SmallVec<[usize; 32]> =
                    residents.map(|&(value, _)| value).filter(|&value| live.contains(value)).collect();
                values.sort_unstable();
                values.dedup();
                values.into_iter().for_each(|value| self.merge(block, value));
            }
        }
        range.for_each(|position| self.rewrite_instruction(position));
        let draft = &mut self.drafts[block.index()];
        draft.last = draft.instructions.pop();

        let passed = arguments.map(|index| self.program.phi_values[index].vreg());
        let header = self.schedule.successors(block).first().and_then(|header| self.drafts.get(header.index()));
        let values: SmallVec<[usize; 8]> =
            passed.chain(header.into_iter().flat_map(|header| header.carried.iter().copied())).collect();
        values.into_iter().for_each(|value| _ = self.pass_on(block, value));
    }

    /// Makes the value the next argument of the block's jump.
    fn pass_on(&mut self, block: BlockId, value: usize) -> VReg {
        let register = self.ensure_in_register(block, value);
        self.drafts[block.index()].arguments.push(register);
        register
    }

    /// What the loop needs is loaded before it. If it calls or is crowded, all that it does not change is stored there.
    fn enter_loop(&mut self, header: BlockId, entry: BlockId) {
        let blocks = self.schedule.loop_blocks(header);
        let calls = blocks.clone().any(|block| self.program.block(block).calls);
        let is_crowded = [0, 1]
            .map(|class| blocks.clone().any(|block| self.liveness.pressure[block.index()][class] > CAPACITY[class]));
        let mut values: Vec<usize> = self.liveness.live_in[header.index()].ones().collect();
        if is_crowded != [false; 2] {
            values.sort_by_cached_key(|&value| self.distance(value));
        }
        let mut wanted = SmallVec::<[(usize, bool); 16]>::new();
        let mut counts = [RegClass::Int, RegClass::Float].map(|class| self.state(header).count(class));
        for value in values {
            let class = self.program.registers[value].class as usize;
            let may_lose_register = calls || is_crowded[class];
            if may_lose_register {
                self.ensure_in_slot(entry, value);
            }
            let has_room = !is_crowded[class] || counts[class] + WORKING_REGISTERS < CAPACITY[class];
            if !self.state(entry).is_in_slot(value) || (has_room && self.needed_soon[header.index()].contains(value)) {
                counts[class] += 1;
                wanted.push((value, may_lose_register));
            }
        }
        // The loads come after all the stores, which free their registers.
        for (value, needs_phi) in wanted {
            let register = if needs_phi {
                self.drafts[header.index()].carried.push(value);
                let first = self.pass_on(entry, value);
                self.add_phi(header, first)
            } else {
                self.ensure_in_register(entry, value)
            };
            let is_in_slot = self.state(entry).is_in_slot(value);
            self.state(header).add(value, register, is_in_slot);
        }
    }

    /// Makes the paths into a merge agree on where a value is, at the least cost to those that are hot.
    fn merge(&mut self, block: BlockId, value: usize) {
        let (predecessors, class) = (self.schedule.predecessors(block), self.program.registers[value].class as usize);
        let has_hot_path = predecessors.iter().any(|&from| !self.schedule[from].is_cold);
        let is_hot = |from: &&BlockId| !has_hot_path || !self.schedule[**from].is_cold;
        let hot = || predecessors.iter().filter(is_hot).map(|from| &self.drafts[from.index()].state);
        let is_in_slot = hot().all(|end| end.is_in_slot(value));
        let is_needed = self.needed_soon[block.index()].contains(value);
        let keeps_register = if hot().all(|end| end.register_of(value).is_some()) {
            is_needed || !is_in_slot
        } else {
            let has_room = self.liveness.pressure[block.index()][class] <= CAPACITY[class] || !is_in_slot;
            is_needed && has_room && hot().any(|end| end.register_of(value).is_some())
        };
        if !keeps_register || is_in_slot {
            predecessors.iter().for_each(|&from| self.ensure_in_slot(from, value));
        }
        if keeps_register {
            let mut register = self.ensure_in_register(predecessors[0], value);
            if predecessors.iter().any(|&from| self.ensure_in_register(from, value) != register) {
                predecessors.iter().for_each(|&from| _ = self.pass_on(from, value));
                register = self.add_phi(block, register);
            }
            self.state(block).add(value, register, is_in_slot);
        }
    }

    fn add_phi(&mut self, block: BlockId, like: VReg) -> VReg {
        let phi = self.program.new_register(like.class());
        self.drafts[block.index()].parameters.push(phi);
        phi
    }

    fn append(&mut self, block: BlockId, [from, to]: [Home; 2], operand: Operand) {
        let (op, operands) = (Op::Move { from, to }, Span::append(&mut self.program.operands, [operand]));
        self.drafts[block.index()]
            .instructions
            .push(Instruction { operands, ..Instruction::bare(op, self.schedule[block].head) });
    }

    fn ensure_in_slot(&mut self, block: BlockId, value: usize) {
        let state = self.state(block);
        if let Some(index) = state.unsaved.iter().position(|&unsaved| unsaved == value) {
            state.unsaved.swap_remove(index);
            let register = state.register_of(value).expect("a live value is somewhere");
            self.spilled.insert(value);
            self.append(block, [Home::Operand(At(0)), Home::Slot(value as u32)], Operand::reg_use(register));
        }
    }

    fn ensure_in_register(&mut self, block: BlockId, value: usize) -> VReg {
        self.state(block).register_of(value).unwrap_or_else(|| {
            let register = self.program.new_register(self.program.registers[value].class);
            self.append(block, [Home::Slot(value as u32), Home::Operand(At(0))], Operand::reg_def(register));
            self.state(block).add(value, register, true);
            register
        })
    }

    /// Frees a register of the class if none is, at the cost of what is needed last and not by the instruction.
    #[inline]
    fn make_room(&mut self, class: RegClass, own: &[Operand]) {
        let (block, capacity) = (self.at.0, CAPACITY[class as usize]);
        while self.state(block).resident.len() >= capacity && self.state(block).count(class) >= capacity {
            let state = &self.drafts[block.index()].state;
            let is_other = |&&(value, register): &&Resident| {
                register.class() == class && own.iter().all(|operand| operand.vreg().vreg() != value)
            };
            let others = state.resident.iter().filter(is_other).map(|&(value, _)| value);
            let Some(evicted) = others.max_by_key(|&value| (self.distance(value), state.is_in_slot(value))) else {
                break;
            };
            self.ensure_in_slot(block, evicted);
            self.state(block).keep(|value| value != evicted);
        }
    }

    fn rewrite_instruction(&mut self, position: usize) {
        let (block, liveness) = (self.at.0, self.liveness);
        self.at.1 = position as u32;
        let mut instruction = self.program.instructions[position];
        let (deaths, survivors) = (liveness.deaths(position), liveness.survivors(position));
        // Those that take no register come last, so the others keep their positions.
        let own: SmallVec<[Operand; 8]> =
            self.program.operands_of(&instruction).iter().copied().take_while(next_use::takes_register).collect();
        let mut renamed = own.clone();
        for (index, operand) in own.iter().enumerate().filter(|(_, operand)| operand.kind() == OperandKind::Use) {
            let value = operand.vreg().vreg();
            let register = self.state(block).register_of(value).unwrap_or_else(|| {
                self.make_room(operand.class(), &own);
                self.ensure_in_register(block, value)
            });
            renamed[index] = Operand::new(register, operand.constraint(), operand.kind(), operand.pos());
        }
        if instruction.op.is_call() {
            survivors.iter().for_each(|&value| self.ensure_in_slot(block, value as usize));
        }
        let results = || own.iter().filter(|operand| operand.kind() == OperandKind::Def);
        for result in results() {
            // A result may take the place of what dies, unless it is written while that is still being read.
            let replaces_dying = |operand: &Operand| {
                operand.class() == result.class()
                    && operand.kind() == OperandKind::Use
                    && deaths.contains(&(operand.vreg().vreg() as u32))
            };
            let has_place = match result.constraint() {
                OperandConstraint::Reuse(input) => replaces_dying(&own[input]),
                _ => result.pos() == OperandPos::Late && own.iter().any(replaces_dying),
            };
            if !has_place && !instruction.op.is_call() {
                self.make_room(result.class(), &own);
            }
            self.state(block).add(result.vreg().vreg(), result.vreg(), false);
        }
        if own.len() < instruction.operands.range().len() || !survivors.is_empty() {
            self.place_held_values(&mut instruction, &renamed, survivors);
        } else if renamed != own {
            instruction.operands = Span::append(&mut self.program.operands, renamed);
        }
        if instruction.op.is_call() {
            self.state(block).keep(|value| value == own[0].vreg().vreg());
        }
        if !deaths.is_empty() {
            self.state(block).keep(|value| !deaths.contains(&(value as u32)));
        }
        self.drafts[block.index()].instructions.push(instruction);
    }

    /// Adds the references among `survivors` to the held values. Only those that are not in slots stay operands.
    fn place_held_values(&mut self, instruction: &mut Instruction, renamed: &[Operand], survivors: &[u32]) {
        let own = renamed.len();
        let Program { operands, held, registers, .. } = &mut *self.program;
        let (state, old, start) = (&self.drafts[self.at.0.index()].state, instruction.operands.range(), operands.len());
        operands.extend_from_slice(renamed);
        let home_of = |operands: &mut Vec<Operand>, value: usize, is_passed: bool| match state
            .register_of(value)
            .filter(|_| is_passed || !state.is_in_slot(value))
        {
            Some(register) => {
                operands.push(Operand::any_use(register));
                Home::Operand(At((operands.len() - 1 - start) as u32))
            }
            None => Home::Slot(value as u32),
        };
        let passes = instruction.op.passing().is_some();
        let homes: SmallVec<[Home; 32]> = (old.start + own..old.end)
            .map(|index| {
                let operand = operands[index];
                home_of(operands, operand.vreg().vreg(), passes && operand.pos() == OperandPos::Early)
            })
            .collect();
        let moved = |home| match home {
            Home::Operand(At(at)) if at as usize >= own => homes[at as usize - own],
            home => home,
        };
        held[instruction.held.range()].iter_mut().for_each(|held| *held = held.map(moved));
        // What its exit holds is a root already.
        let in_exit: SmallVec<[VReg; 32]> = operands[old]
            .iter()
            .filter(|operand| operand.pos() == OperandPos::Late)
            .map(|operand| operand.vreg())
            .collect();
        let is_held = |value: usize| in_exit.iter().any(|register| register.vreg() == value);
        let mut roots = survivors
            .iter()
            .filter_map(|&value| Some((value as usize, registers[value as usize].reference?)))
            .filter(|&(value, _)| !is_held(value))
            .peekable();
        if roots.peek().is_some() {
            let first = held.len();
            held.extend_from_within(instruction.held.range());
            held.extend(roots.map(|(value, rep)| Held::Bits { home: home_of(operands, value, false), rep }));
            instruction.held = Span::since(first, held);
        }
        instruction.operands = Span::since(start, operands);
    }
}
