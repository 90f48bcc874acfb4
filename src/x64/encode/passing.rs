//! Moves a call's arguments, or a result, to their registers, and boxes them on the way.
//!
//! The allocator is not told where they go. Its fixed operands would split the values that are also used elsewhere.

use smallvec::SmallVec;

use super::super::assembler::Width::{Dword, Qword};
use super::super::assembler::{Alu, Gpr, Place, SCRATCH};
use super::super::instruction::{Held, Passing};
use super::super::sites::{Location, boxed};
use super::Encoder;
use crate::ir::Rep;

impl Encoder<'_> {
    /// Moves the current instruction's first held values, all as if at once.
    pub(super) fn pass(&mut self, passing: Passing) {
        self.pass_held(passing, &self.program.held[self.instruction().held.range()]);
    }

    pub(super) fn pass_held(&mut self, passing: Passing, held: &[Held]) {
        let held = held.iter();
        let mut moves: SmallVec<[(Gpr, Held<Location>); 8]> =
            passing.registers().zip(held.map(|held| held.map(|home| self.location(home)))).collect();
        let reads = |held: &Held<Location>, register: Gpr| matches!(held, Held::Bits { home: Location::Register(source), .. } if *source == register);
        while let Some(&(first, _)) = moves.first() {
            let is_free =
                |&(target, _): &(Gpr, _)| moves.iter().all(|(other, held)| *other == target || !reads(held, target));
            match moves.iter().position(is_free) {
                Some(index) => {
                    let (target, held) = moves.remove(index);
                    self.pass_one(target, held, passing.wants_payload(target));
                }
                // Only cycles are left.
                None => {
                    self.asm.mov(Qword, SCRATCH, first);
                    moves
                        .iter_mut()
                        .filter(|(_, held)| reads(held, first))
                        .for_each(|(_, held)| *held = held.map(|_| Location::Register(SCRATCH)));
                }
            }
        }
    }

    fn pass_one(&mut self, target: Gpr, held: Held<Location>, wants_payload: bool) {
        let (source, rep): (Place, _) = match held {
            Held::Constant(value) => {
                return self
                    .asm
                    .mov_immediate(target, if wants_payload { value.payload().into() } else { value.bits() });
            }
            Held::Bits { home: Location::Register(register), rep } => (register.into(), rep),
            Held::Bits { home: Location::Slot(slot), rep } => (self.slot(slot).into(), rep),
            _ => unreachable!("what is passed needs at most a tag"),
        };
        let tag = boxed(0, rep).tag();
        match rep {
            Rep::Tagged if wants_payload => self.asm.mov(Dword, target, source),
            _ if wants_payload || rep == Rep::Tagged => self.asm.copy(Qword, target, source),
            _ if source == target.into() => self.add_tag(target, target, tag),
            _ => {
                self.name_tag(tag, u64::from(tag) << 32);
                self.asm.mov_wide_immediate(target, u64::from(tag) << 32);
                self.asm.alu(Alu::Or, Qword, target, source);
            }
        }
    }
}
