//! The code for each sort of term.
//!
//! A term's code falls through when it has matched, and jumps to its `fail` label, with the stack as it found it,
//! when it cannot. It gives back the label at which it tries its next way of matching, which is the `fail` of
//! whatever follows. A term with only one way gives its own `fail`. Whoever tries again restores the position.

use std::ops::Range;

use super::writer::{END, POSITION, SPARE, STACK, TEXT_START, Writer, register, stacked};
use crate::runtime::pattern::{Assertion, CharacterSet, Counts, RoughSet, Term, UNLIMITED};
use crate::x64::assembler::Condition::*;
use crate::x64::assembler::Width::{Dword, Qword};
use crate::x64::assembler::{Alu, Extension, Gpr, Label, Memory, Place, RAX, RCX};

/// A longer minimum is matched by a loop.
const MAX_UNROLLED: u32 = 8;
/// How much of an arm is looked at before the way back from it is remembered.
const MAX_LEADING_UNITS: usize = 4;

/// What a term needs to know of the pattern around it.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// What can come next in a match.
    follow: RoughSet,
    /// A match need not pass through the term, so its captures must be undone.
    is_optional: bool,
    /// Nothing after the term can fail.
    is_last: bool,
}

impl Surroundings {
    pub const OUTERMOST: Surroundings = Surroundings { follow: RoughSet::ALL, is_optional: false, is_last: true };
}

impl Writer {
    pub fn term(&mut self, term: &Term, around: Surroundings, fail: Label) -> Label {
        match *term {
            Term::Characters(ref set, counts) => return self.characters(set, counts, around, fail),
            Term::Sequence(ref terms) => return self.sequence(terms, around, fail),
            Term::Choice(ref arms) => return self.choice(arms, Surroundings { is_optional: true, ..around }, fail),
            Term::Capture { number, ref body, is_backward } => {
                let fail = self.mark(register(2 * number + u32::from(is_backward)), around.is_optional, fail);
                let retry = self.term(body, around, fail);
                return self.mark(register(2 * number + u32::from(!is_backward)), around.is_optional, retry);
            }
            Term::Repeat { ref body, counts, ref captures } => {
                return self.repeat(body, counts, captures.clone(), around.follow, fail);
            }
            Term::Lookaround { ref body, ref captures, is_negated, .. } => {
                return self.lookaround(body, captures.clone(), is_negated, fail);
            }
            Term::Previous(ref set) => self.previous(set, fail),
            Term::Assert(assertion) => self.assert(assertion, fail),
            Term::BackReference { is_backward: true, .. } => self.asm.jump(self.declined),
            Term::BackReference { number, ignores_case, .. } => self.back_reference(number, ignores_case, fail),
        }
        fail
    }

    fn jump_if_at(&mut self, edge: impl Into<Place>, target: Label) {
        self.asm.compare(Qword, POSITION, edge);
        self.asm.jump_if(Equal, target);
    }

    /// Puts the position in `place`.
    fn mark(&mut self, place: Memory, must_undo: bool, fail: Label) -> Label {
        let retry = if must_undo { self.save(place, fail) } else { fail };
        self.asm.store(Qword, place, POSITION);
        retry
    }

    fn forget(&mut self, captures: Range<u32>, fail: Label) -> Label {
        (2 * captures.start..2 * captures.end).map(register).fold(fail, |fail, bound| {
            let retry = self.save(bound, fail);
            self.asm.store_immediate(Qword, bound, 0);
            retry
        })
    }

    fn sequence(&mut self, terms: &[Term], around: Surroundings, mut fail: Label) -> Label {
        let mut follows = vec![around.follow; terms.len()];
        for index in (1..terms.len()).rev() {
            follows[index - 1] = terms[index].first(follows[index]);
        }
        let mut index = 0;
        while let Some(term) = terms.get(index) {
            let singles = terms[index..].iter().map_while(|term| match term {
                Term::Characters(set, Counts::ONCE) => self.units_of(set),
                _ => None,
            });
            let run: Vec<Vec<CharacterSet>> = singles.collect();
            if run.is_empty() {
                let is_last = around.is_last && index + 1 == terms.len();
                fail = self.term(term, Surroundings { follow: follows[index], is_last, ..around }, fail);
            } else {
                self.fixed_run(&run.concat(), fail);
            }
            index += run.len().max(1);
        }
        fail
    }

    /// Leaves in `rcx` the position that is `count` units further on, and compares it with the end.
    fn measure(&mut self, count: u32) {
        self.asm.mov_immediate(RCX, u64::from(count) * self.unit as u64);
        self.asm.alu(Alu::Add, Qword, RCX, POSITION);
        self.asm.compare(Qword, RCX, END);
    }

    /// One code unit of each set in turn.
    fn fixed_run(&mut self, sets: &[CharacterSet], fail: Label) {
        self.look_at(sets, fail);
        self.asm.mov(Qword, POSITION, RCX);
    }

    /// The same without moving. It leaves in `rcx` the position after them.
    fn look_at(&mut self, sets: &[CharacterSet], fail: Label) {
        self.asm.lea(Qword, RCX, self.unit_at(sets.len() as i32));
        self.asm.compare(Qword, RCX, END);
        self.asm.jump_if(Above, fail);
        (0..).zip(sets).for_each(|(offset, set)| self.require(set, offset, fail));
    }

    /// Adds the sets of the first few units that any match of `term` has, and gives whether those are all of it.
    fn add_leading_units(&self, term: &Term, sets: &mut Vec<CharacterSet>) -> bool {
        match term {
            _ if sets.len() >= MAX_LEADING_UNITS => false,
            Term::Characters(set, Counts { min, max, .. }) => self.units_of(set).is_some_and(|units| {
                sets.extend(std::iter::repeat_n(units, MAX_LEADING_UNITS.min(*min as usize)).flatten());
                min == max
            }),
            Term::Sequence(terms) => terms.iter().all(|term| self.add_leading_units(term, sets)),
            Term::Capture { body, .. } => self.add_leading_units(body, sets),
            _ => matches!(term, Term::Assert(_)),
        }
    }

    fn previous(&mut self, set: &CharacterSet, fail: Label) {
        self.jump_if_at(TEXT_START, fail);
        self.retreat(self.is_paired(set));
        self.asm.mov(Qword, RCX, POSITION);
        self.step(set, fail);
        self.asm.mov(Qword, POSITION, RCX);
    }

    fn characters(&mut self, set: &CharacterSet, counts: Counts, around: Surroundings, fail: Label) -> Label {
        let (is_paired, Counts { min, max, is_greedy }) = (self.is_paired(set), counts);
        if is_paired && (min > MAX_UNROLLED || (max != min && max != UNLIMITED)) {
            return self.repeat(&Term::Characters(set.clone(), Counts::ONCE), counts, 0..0, around.follow, fail);
        } else if let Some(units) = self.units_of(set).filter(|_| (1..=MAX_UNROLLED).contains(&min)) {
            self.fixed_run(&vec![units; min as usize].concat(), fail);
        } else if is_paired {
            for _ in 0..min {
                self.jump_if_at(END, fail);
                self.step(set, fail);
            }
        } else if min > MAX_UNROLLED {
            self.measure(min);
            self.asm.jump_if(Above, fail);
            self.scan(set, RCX);
            self.asm.compare(Qword, POSITION, RCX);
            self.asm.jump_if(NotEqual, fail);
        }
        if min == max || (around.is_last && !is_greedy) {
            return fail;
        }
        let limit = if max == UNLIMITED { END } else { RCX };
        if limit == RCX {
            self.measure(max - min);
            self.asm.move_if(Above, Qword, RCX, END);
        }
        // Stopping short would leave a character that nothing after it can match.
        if around.is_last || set.rough().is_disjoint(around.follow) {
            self.scan(set, limit);
            fail
        } else if is_greedy {
            self.greedy_run(set, limit, around.follow, fail)
        } else {
            self.lazy_run(set, limit, around.follow, fail)
        }
    }

    /// The stack has where the run began, and where it ends.
    fn greedy_run(&mut self, set: &CharacterSet, limit: Gpr, follow: RoughSet, fail: Label) -> Label {
        let is_paired = self.is_paired(set);
        self.push(POSITION);
        self.scan(set, limit);
        self.push(POSITION);
        let matched = self.asm.here();
        self.out_of_line(move |writer| {
            let exhausted = writer.asm.label();
            writer.poll();
            writer.asm.mov(Qword, POSITION, stacked(1));
            let again = writer.asm.here();
            writer.jump_if_at(stacked(2), exhausted);
            writer.retreat(is_paired);
            writer.require(&follow.characters(), 0, again);
            writer.asm.store(Qword, stacked(1), POSITION);
            writer.asm.jump(matched);
            writer.asm.bind(exhausted);
            writer.drop_words(2);
            writer.asm.jump(fail);
        })
    }

    /// The stack has where the run must end at the latest, and where it does.
    fn lazy_run(&mut self, set: &CharacterSet, limit: Gpr, follow: RoughSet, fail: Label) -> Label {
        self.push(limit);
        self.push(POSITION);
        let (longer, passed_over) = (self.asm.here(), set.without(&follow.characters()));
        if !passed_over.is_empty() {
            self.scan(&passed_over, limit);
        }
        self.asm.store(Qword, stacked(1), POSITION);
        let set = set.clone();
        self.out_of_line(move |writer| {
            let exhausted = writer.asm.label();
            writer.poll();
            writer.asm.mov(Qword, POSITION, stacked(1));
            writer.asm.mov(Qword, RCX, stacked(2));
            writer.jump_if_at(RCX, exhausted);
            writer.step(&set, exhausted);
            writer.asm.jump(longer);
            writer.asm.bind(exhausted);
            writer.drop_words(2);
            writer.asm.jump(fail);
        })
    }

    fn assert(&mut self, assertion: Assertion, fail: Label) {
        let (passed, end) = (self.asm.label(), Place::from(END));
        match assertion {
            Assertion::TextStart | Assertion::TextEnd => {
                self.asm.compare(
                    Qword,
                    POSITION,
                    if assertion == Assertion::TextStart { TEXT_START.into() } else { end },
                );
                self.asm.jump_if(NotEqual, fail);
            }
            Assertion::LineStart | Assertion::LineEnd => {
                let (edge, offset) = if assertion == Assertion::LineStart { (TEXT_START.into(), -1) } else { (end, 0) };
                self.jump_if_at(edge, passed);
                self.require(&CharacterSet::line_ends(), offset, fail);
            }
            Assertion::WordBoundary { is_negated, is_folded } => {
                self.asm.clear(RCX);
                for (edge, offset) in [(TEXT_START.into(), -1), (end, 0)] {
                    let other = self.asm.label();
                    self.jump_if_at(edge, other);
                    self.require(&CharacterSet::word(is_folded), offset, other);
                    self.asm.alu_immediate(Alu::Xor, Dword, RCX, 1);
                    self.asm.bind(other);
                }
                self.asm.test(Dword, RCX, RCX);
                self.asm.jump_if(if is_negated { NotEqual } else { Equal }, fail);
            }
        }
        self.asm.bind(passed);
    }

    /// A group that took no part has equal bounds, and so matches nothing. Only the cases of ASCII are known here.
    fn back_reference(&mut self, number: u32, ignores_case: bool, fail: Label) {
        let [same, done] = [(); 2].map(|()| self.asm.label());
        let differs = if !ignores_case {
            fail
        } else {
            self.out_of_line(move |writer| {
                for unit in [RAX, SPARE] {
                    writer.asm.compare_immediate(Dword, unit, 0x80);
                    writer.asm.jump_if(AboveOrEqual, writer.declined);
                    writer.asm.alu_immediate(Alu::Or, Dword, unit, 0x20);
                }
                writer.asm.compare(Dword, RAX, SPARE);
                writer.asm.jump_if(NotEqual, fail);
                writer.asm.alu_immediate(Alu::Subtract, Dword, RAX, b'a'.into());
                writer.asm.compare_immediate(Dword, RAX, 26);
                writer.asm.jump_if(AboveOrEqual, fail);
                writer.asm.jump(same);
            })
        };
        self.asm.mov(Qword, RCX, register(2 * number));
        let next = self.asm.here();
        self.asm.compare(Qword, RCX, register(2 * number + 1));
        self.asm.jump_if(Equal, done);
        self.jump_if_at(END, fail);
        self.asm.extend(Extension::Zero(self.width()), SPARE, Memory::at(RCX, 0));
        self.asm.extend(Extension::Zero(self.width()), RAX, self.unit_at(0));
        self.asm.compare(Dword, RAX, SPARE);
        self.asm.jump_if(NotEqual, differs);
        self.asm.bind(same);
        self.asm.alu_immediate(Alu::Add, Qword, RCX, self.unit);
        self.advance(1);
        self.asm.jump(next);
        self.asm.bind(done);
        self.jump_if_within_pair(fail);
    }

    /// An arm is passed over by its first character, and is the only one to try if no later one can start with that.
    fn choice(&mut self, arms: &[Term], around: Surroundings, fail: Label) -> Label {
        let firsts: Vec<RoughSet> = arms.iter().map(|arm| arm.first(around.follow)).collect();
        let mut later = vec![RoughSet::EMPTY; arms.len()];
        for index in (1..arms.len()).rev() {
            later[index - 1] = later[index].union(firsts[index]);
        }
        let mut exits = Vec::new();
        for (index, arm) in arms.iter().enumerate() {
            let [next, exit] = [(); 2].map(|()| self.asm.label());
            let (is_only_way, mut leading) = (firsts[index].is_disjoint(later[index]), Vec::new());
            if !is_only_way {
                self.add_leading_units(arm, &mut leading);
            }
            if !leading.is_empty() {
                self.look_at(&leading[..leading.len().min(MAX_LEADING_UNITS)], next);
            } else if index + 1 < arms.len() {
                self.guard(firsts[index], next);
            }
            let failed = if is_only_way { fail } else { self.fork(next) };
            exits.push((exit, self.term(arm, around, failed)));
            self.asm.jump(exit);
            self.asm.bind(next);
        }
        if around.is_last || exits.iter().all(|&(_, retry)| retry == fail) {
            exits.into_iter().for_each(|(exit, _)| self.asm.bind(exit));
            return fail;
        }
        let matched = self.asm.label();
        for (exit, retry) in exits {
            self.asm.bind(exit);
            self.asm.lea(Qword, RAX, Place::Label(retry));
            self.asm.jump(matched);
        }
        self.asm.bind(matched);
        self.push(RAX);
        self.popped_label()
    }

    /// Between turns, the top of the stack has the label that tries again what came before.
    fn repeat(
        &mut self,
        body: &Term,
        counts: Counts,
        captures: Range<u32>,
        follow: RoughSet,
        mut fail: Label,
    ) -> Label {
        let (Counts { min, max, is_greedy }, may_be_empty) = (counts, body.may_be_empty());
        let needs_count = !matches!((min, max, may_be_empty), (0, 1 | UNLIMITED, _) | (1, UNLIMITED, false));
        let count = needs_count.then(|| self.new_register());
        let (first, earlier, [turn, exit]) =
            (body.first(RoughSet::ALL), self.popped_label(), [(); 2].map(|()| self.asm.label()));
        if let Some(count) = count {
            fail = self.save(count, fail);
            self.asm.store_immediate(Qword, count, 0);
        }
        self.push_label(fail);
        if min > 0 {
            self.asm.jump(turn);
        }
        let again = self.asm.here();
        self.check_stack();
        for (bound, condition, target) in [(min, Below, turn), (max, AboveOrEqual, exit)] {
            if let Some(count) = count.filter(|_| bound != 0 && bound != UNLIMITED) {
                self.asm.compare_immediate(Dword, count, bound as i32);
                self.asm.jump_if(condition, target);
            }
        }
        self.guard(first, exit);
        if !first.is_disjoint(follow) {
            self.guard(follow, turn);
            let alternative = self.fork(if is_greedy { exit } else { turn });
            self.push_label(alternative);
            if !is_greedy {
                self.asm.jump(exit);
            }
        }

        self.asm.bind(turn);
        let mut failed = self.forget(captures, earlier);
        if let Some(count) = count {
            failed = self.save(count, failed);
            self.asm.alu_immediate(Alu::Add, Qword, count, 1);
        }
        let start = may_be_empty.then(|| self.new_register());
        failed = start.map_or(failed, |start| self.mark(start, true, failed));
        let follow = if max == 1 { follow } else { first.union(follow) };
        let retry = self.term(body, Surroundings { follow, is_optional: false, is_last: false }, failed);
        if let Some(start) = start {
            let is_needed = self.asm.label();
            if let Some(count) = count {
                self.asm.compare_immediate(Dword, count, min as i32);
                self.asm.jump_if(BelowOrEqual, is_needed);
            }
            self.jump_if_at(start, retry);
            self.asm.bind(is_needed);
        }
        if retry != earlier {
            self.push_label(retry);
        }
        if max != 1 {
            self.asm.jump(again);
        }
        self.asm.bind(exit);
        earlier
    }

    fn lookaround(&mut self, body: &Term, captures: Range<u32>, is_negated: bool, fail: Label) -> Label {
        // Once the body has matched, its own means of undoing its captures are dropped with its other choices.
        let fail = self.forget(captures, fail);
        let (position, stack, failed) = (self.new_register(), self.new_register(), self.asm.label());
        self.asm.store(Qword, position, POSITION);
        self.asm.store(Qword, stack, STACK);
        let around = Surroundings { is_optional: is_negated, ..Surroundings::OUTERMOST };
        self.term(body, around, if is_negated { failed } else { fail });
        self.asm.mov(Qword, STACK, stack);
        if is_negated {
            self.asm.jump(fail);
            self.asm.bind(failed);
        }
        self.asm.mov(Qword, POSITION, position);
        fail
    }
}
