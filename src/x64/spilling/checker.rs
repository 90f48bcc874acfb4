//! Checks the spilled program against the one before, without the spiller's liveness or its decisions.
//!
//! Each new register stands for one value of the old program. A walk to a fixpoint finds, on all paths, which value
//! each slot holds and which registers are intact: a call destroys all registers, and a safepoint every copy of a
//! reference that its stack map leaves out. Each use must then find the value that it had before. From there on,
//! regalloc2's checker takes over.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use regalloc2::{OperandKind, VReg};

use super::super::instruction::{At, Held, Home, Op};
use super::super::program::{Instruction, Program, SLOTS_PER_VECTOR};

/// What is known on all paths to some point.
#[derive(Clone, PartialEq)]
struct State {
    slots: Vec<Option<usize>>,
    intact: FixedBitSet,
}

struct Checker<'a> {
    before: &'a Program,
    after: &'a Program,
    /// The old value that each register stands for, once its definition has been met.
    values: Vec<Option<usize>>,
}

/// Describes the first use in `after` that does not get the value which it had in `before`.
pub fn check(before: &Program, after: &Program) -> Result<(), String> {
    let values = (0..after.registers.len()).map(|value| (value < before.registers.len()).then_some(value)).collect();
    let mut checker = Checker { before, after, values };
    let mut entries = vec![None; after.blocks.len()];
    entries[0] =
        Some(State { slots: vec![None; after.own_slots], intact: FixedBitSet::with_capacity(after.registers.len()) });
    let mut is_stale = FixedBitSet::with_capacity(entries.len());
    is_stale.insert(0);
    while let Some(block) = is_stale.minimum() {
        is_stale.remove(block);
        let mut state = entries[block].clone().expect("a block is reached before it is walked");
        checker.walk(block, &mut state).map_err(|problem| format!("in block {block}, {problem}"))?;
        for successor in after.blocks[block].successors.iter().map(|successor| successor.index()) {
            let mut arriving = state.clone();
            checker
                .pass(block, successor, &mut arriving)
                .map_err(|problem| format!("after block {block}, {problem}"))?;
            if let Some(known) = &entries[successor] {
                arriving.intact.intersect_with(&known.intact);
                arriving
                    .slots
                    .iter_mut()
                    .zip(&known.slots)
                    .for_each(|(slot, known)| _ = slot.take_if(|value| Some(*value) != *known));
            }
            if entries[successor].as_ref() != Some(&arriving) {
                entries[successor] = Some(arriving);
                is_stale.insert(successor);
            }
        }
    }
    Ok(())
}

fn homes(held: &[Held]) -> impl Iterator<Item = Home> {
    held.iter()
        .flat_map(|held| match *held {
            Held::Constant(_) => [None, None],
            Held::Bits { home, .. } => [Some(home), None],
            Held::Heap { cell, index, .. } => [cell, index],
        })
        .flatten()
}

fn expect(found: Option<usize>, wanted: usize) -> Result<(), String> {
    if found == Some(wanted) { Ok(()) } else { Err(format!("v{wanted} is wanted, and {found:?} is there")) }
}

impl Checker<'_> {
    fn in_register(&self, state: &State, register: VReg) -> Option<usize> {
        self.values[register.vreg()].filter(|_| state.intact.contains(register.vreg()))
    }

    fn at_home(&self, state: &State, instruction: &Instruction, home: Home) -> Option<usize> {
        match home {
            Home::Operand(At(at)) => self.in_register(state, self.after.operands_of(instruction)[at as usize].vreg()),
            Home::Slot(owner) => {
                let slots = state.slots.get(self.slots_of(owner))?;
                slots[0].filter(|_| slots.iter().all(|slot| *slot == slots[0]))
            }
        }
    }

    fn slots_of(&self, owner: u32) -> Range<usize> {
        let register = self.after.registers[owner as usize];
        let end = register.slot as usize + 1;
        end.saturating_sub(if register.is_vector { SLOTS_PER_VECTOR } else { 1 })..end
    }

    /// Sets the phis of `to`. Those of the old program come first, and each further one stands for one value.
    fn pass(&mut self, from: usize, to: usize, state: &mut State) -> Result<(), String> {
        let Checker { before, after, .. } = *self;
        let old = &before.phi_values[before.blocks[from].arguments.range()];
        let arguments = &after.phi_values[after.blocks[from].arguments.range()];
        let phis = &after.phi_values[after.blocks[to].parameters.range()];
        if arguments.len() != phis.len() {
            return Err(format!("{} values go to {} phis", arguments.len(), phis.len()));
        }
        for (index, (&argument, phi)) in arguments.iter().zip(phis).enumerate() {
            let found = self.in_register(state, argument).ok_or_else(|| format!("{argument} is lost"))?;
            let wanted = old.get(index).map_or_else(|| *self.values[phi.vreg()].get_or_insert(found), |old| old.vreg());
            expect(Some(found), wanted)?;
        }
        state.intact.extend(phis.iter().map(|phi| phi.vreg()));
        Ok(())
    }

    fn walk(&mut self, block: usize, state: &mut State) -> Result<(), String> {
        let Checker { before, after, .. } = *self;
        let mut originals = before.instructions[before.blocks[block].instructions.range()].iter();
        for instruction in &after.instructions[after.blocks[block].instructions.range()] {
            let Op::Move { from, to } = instruction.op else {
                let original = originals.next().ok_or("there is an instruction too many")?;
                self.execute(original, instruction, state)
                    .map_err(|problem| format!("{:?}: {problem}", original.op))?;
                continue;
            };
            let value =
                self.at_home(state, instruction, from).ok_or_else(|| format!("a move reads nothing at {from:?}"))?;
            match to {
                Home::Slot(owner) => state.slots[self.slots_of(owner)].fill(Some(value)),
                Home::Operand(At(at)) => {
                    let register = after.operands_of(instruction)[at as usize].vreg().vreg();
                    expect(Some(value), *self.values[register].get_or_insert(value))?;
                    state.intact.insert(register);
                }
            }
        }
        originals.next().map_or(Ok(()), |missing| Err(format!("{:?} is missing", missing.op)))
    }

    fn execute(&self, original: &Instruction, instruction: &Instruction, state: &mut State) -> Result<(), String> {
        let Checker { before, after, .. } = *self;
        let (old, new) = (before.operands_of(original), after.operands_of(instruction));
        for (old, new) in old.iter().take_while(|operand| super::next_use::takes_register(operand)).zip(new) {
            if old.kind() == OperandKind::Use {
                expect(self.in_register(state, new.vreg()), old.vreg().vreg())?;
            }
        }
        let held = &after.held[instruction.held.range()];
        for (old_home, home) in homes(&before.held[original.held.range()]).zip(homes(held)) {
            let Home::Operand(At(at)) = old_home else { return Err("a slot is used before spilling".to_owned()) };
            expect(self.at_home(state, instruction, home), old[at as usize].vreg().vreg())?;
        }
        if let Some(cell) = instruction.keeps_alive.map(VReg::vreg) {
            let is_kept =
                state.slots.contains(&Some(cell)) || state.intact.ones().any(|at| self.values[at] == Some(cell));
            expect(Some(cell).filter(|_| is_kept), cell)?;
        }
        if instruction.op.is_call() {
            state.intact.clear();
        }
        if instruction.op.is_safepoint() {
            let passed = instruction.op.passing().map_or(0, |passing| passing.registers().count());
            let roots: Vec<usize> =
                homes(&held[passed..]).filter_map(|home| self.at_home(state, instruction, home)).collect();
            let is_lost = |value: usize| before.registers[value].reference.is_some() && !roots.contains(&value);
            state.slots.iter_mut().for_each(|slot| _ = slot.take_if(|value| is_lost(*value)));
            let lost: Vec<usize> = state.intact.ones().filter(|&at| self.values[at].is_some_and(is_lost)).collect();
            lost.into_iter().for_each(|register| state.intact.remove(register));
        }
        let results = new.iter().filter(|operand| operand.kind() == OperandKind::Def);
        state.intact.extend(results.map(|result| result.vreg().vreg()));
        Ok(())
    }
}
