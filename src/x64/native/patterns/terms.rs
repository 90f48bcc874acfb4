//! The code for each sort of term.
//!
//! A term's code falls through when it has matched, and jumps to its `fail` label, with the stack as it found it,
//! when it cannot. It gives back the label at which it tries its next way of matching, which is the `fail` of
//! whatever follows. A term with only one way gives its own `fail`. Whoever tries again restores the position.

use std::mem::offset_of;
use std::ops::Range;

use super::Search;
use super::writer::{END, POSITION, SPARE, STACK, Writer, register, search_field, stacked};
use crate::runtime::pattern::{Assertion, ByteSet, Term};
use crate::x64::assembler::Condition::*;
use crate::x64::assembler::Width::{Byte, Dword, Qword};
use crate::x64::assembler::{Alu, Extension, Label, Memory, RCX};

/// What a term needs to know of the pattern around it.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// The characters that can come next in a match.
    follow: ByteSet,
    /// A match need not pass through the term, so its captures must be undone.
    is_optional: bool,
}

impl Surroundings {
    pub const OUTERMOST: Surroundings = Surroundings { follow: ByteSet::ALL, is_optional: false };
}

/// The set of a term that matches exactly one character.
fn single(term: &Term) -> Option<ByteSet> {
    if let Term::Characters { set, min: 1, max: 1, .. } = term { Some(*set) } else { None }
}

impl Writer {
    pub fn term(&mut self, term: &Term, around: Surroundings, fail: Label) -> Label {
        let optional = Surroundings { is_optional: true, ..around };
        match term {
            &Term::Characters { set, min, max, is_greedy } => {
                self.characters(set, min..max, is_greedy, around.follow, fail)
            }
            Term::Assert(assertion) => self.assert(*assertion, fail),
            Term::BackReference(number) => self.back_reference(*number, fail),
            Term::Sequence(terms) => self.sequence(terms, around, fail),
            Term::Choice(arms) => self.choice(arms, optional, fail),
            Term::Capture(number, body) => {
                let fail = self.mark(register(2 * number), around.is_optional, fail);
                let retry = self.term(body, around, fail);
                self.mark(register(2 * number + 1), around.is_optional, retry)
            }
            Term::Turn { body, captures, is_optional } => {
                let fail = self.forget(captures.clone(), fail);
                if !(*is_optional && body.may_be_empty()) {
                    return self.term(body, optional, fail);
                }
                let start = self.new_register();
                let fail = self.mark(start, true, fail);
                let retry = self.term(body, Surroundings { follow: ByteSet::ALL, ..optional }, fail);
                self.asm.compare(Qword, POSITION, start);
                self.asm.jump_if(Equal, retry);
                retry
            }
            Term::Star { turn, is_greedy } => self.star(turn, *is_greedy, around, fail),
            Term::Lookahead { body, captures, is_negated } => self.lookahead(body, captures.clone(), *is_negated, fail),
        }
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
            let run: Vec<ByteSet> = terms[index..].iter().map_while(single).collect();
            if run.is_empty() {
                fail = self.term(term, Surroundings { follow: follows[index], ..around }, fail);
            } else {
                self.fixed_run(&run, fail);
            }
            index += run.len().max(1);
        }
        fail
    }

    /// One character of each set in turn.
    fn fixed_run(&mut self, sets: &[ByteSet], fail: Label) {
        self.asm.lea(Qword, RCX, Memory::at(POSITION, sets.len() as i32));
        self.asm.compare(Qword, RCX, END);
        self.asm.jump_if(Above, fail);
        (0..).zip(sets).for_each(|(offset, &set)| self.require(set, offset, fail));
        self.asm.mov(Qword, POSITION, RCX);
    }

    /// Characters of `set`, as many as `counts` allows, both ends included.
    fn characters(&mut self, set: ByteSet, counts: Range<u32>, is_greedy: bool, follow: ByteSet, fail: Label) -> Label {
        if counts.start > 0 {
            self.fixed_run(&vec![set; counts.start as usize], fail);
        }
        if counts.is_empty() {
            return fail;
        }
        // No text is long enough to tell a huge limit from none.
        let limit = if counts.len() > 1 << 30 { END } else { RCX };
        if limit == RCX {
            self.asm.lea(Qword, RCX, Memory::at(POSITION, counts.len() as i32));
            self.asm.compare(Qword, RCX, END);
            self.asm.move_if(Above, Qword, RCX, END);
        }
        let (scanned, matched) = (self.asm.label(), self.asm.label());
        // Stopping short would leave a character that nothing after it can match.
        let has_one_way = set.is_disjoint(follow);
        if !has_one_way {
            self.push(if is_greedy { POSITION } else { limit });
        }
        if is_greedy || has_one_way {
            self.scan(set, limit, scanned);
        }
        self.asm.bind(scanned);
        if has_one_way {
            return fail;
        }
        self.push(POSITION);
        self.asm.bind(matched);
        self.on_backtrack(move |writer| {
            let exhausted = writer.asm.label();
            writer.asm.mov(Qword, POSITION, stacked(1));
            let again = writer.asm.here();
            writer.asm.compare(Qword, POSITION, stacked(2));
            writer.asm.jump_if(Equal, exhausted);
            if is_greedy {
                writer.asm.alu_immediate(Alu::Subtract, Qword, POSITION, 1);
                writer.require(follow, 0, again);
            } else {
                writer.require(set, 0, exhausted);
                writer.asm.alu_immediate(Alu::Add, Qword, POSITION, 1);
            }
            writer.asm.store(Qword, stacked(1), POSITION);
            writer.asm.jump(matched);
            writer.asm.bind(exhausted);
            writer.drop_words(2);
            writer.asm.jump(fail);
        })
    }

    fn assert(&mut self, assertion: Assertion, fail: Label) -> Label {
        let (start, end) = (search_field(offset_of!(Search, text)), search_field(offset_of!(Search, end)));
        let is_start = matches!(assertion, Assertion::TextStart | Assertion::LineStart);
        let (edge, offset) = if is_start { (start, -1) } else { (end, 0) };
        match assertion {
            Assertion::TextStart | Assertion::TextEnd => self.asm.compare(Qword, POSITION, edge),
            Assertion::LineStart | Assertion::LineEnd => {
                self.classify(RCX, ByteSet::from_iter(*b"\n\r").complement(), offset, edge);
                self.asm.test(Dword, RCX, RCX);
            }
            Assertion::WordBoundary | Assertion::NotWordBoundary => {
                let word = (0..0x80).filter(|&byte: &u8| byte.is_ascii_alphanumeric() || byte == b'_').collect();
                self.classify(RCX, word, -1, start);
                self.classify(SPARE, word, 0, end);
                self.asm.compare(Dword, RCX, SPARE);
            }
        }
        self.asm.jump_if(if assertion == Assertion::WordBoundary { Equal } else { NotEqual }, fail);
        fail
    }

    /// A group that took no part has equal bounds, and so matches nothing.
    fn back_reference(&mut self, number: u32, fail: Label) -> Label {
        let done = self.asm.label();
        self.asm.mov(Qword, RCX, register(2 * number));
        let next = self.asm.here();
        self.asm.compare(Qword, RCX, register(2 * number + 1));
        self.asm.jump_if(Equal, done);
        self.asm.compare(Qword, POSITION, END);
        self.asm.jump_if(Equal, fail);
        self.asm.extend(Extension::Zero(Byte), SPARE, Memory::at(RCX, 0));
        self.asm.compare(Byte, SPARE, Memory::at(POSITION, 0));
        self.asm.jump_if(NotEqual, fail);
        [RCX, POSITION].into_iter().for_each(|cursor| self.asm.alu_immediate(Alu::Add, Qword, cursor, 1));
        self.asm.jump(next);
        self.asm.bind(done);
        fail
    }

    fn choice(&mut self, arms: &[Term], around: Surroundings, fail: Label) -> Label {
        let matched = self.asm.label();
        self.push(POSITION);
        for arm in arms {
            let next = self.asm.label();
            let retry = self.term(arm, around, next);
            self.push_label(retry);
            self.asm.jump(matched);
            self.asm.bind(next);
            self.asm.mov(Qword, POSITION, stacked(1));
        }
        self.drop_words(1);
        self.asm.jump(fail);
        self.asm.bind(matched);
        self.popped_label()
    }

    /// Below each attempt at a turn lies the label that tries again what came before it.
    fn star(&mut self, turn: &Term, is_greedy: bool, around: Surroundings, fail: Label) -> Label {
        let inside = Surroundings { follow: turn.first(around.follow).union(around.follow), is_optional: true };
        let (earlier, [without, with]) = (self.popped_label(), [(); 2].map(|()| self.asm.label()));
        self.push_label(fail);
        let again = self.asm.here();
        self.asm.compare(Qword, STACK, search_field(offset_of!(Search, stack_limit)));
        self.asm.jump_if(AboveOrEqual, self.stack_full);
        self.push(POSITION);
        if !is_greedy {
            self.asm.jump(without);
            self.asm.bind(with);
            self.pop(POSITION);
        }
        let retry = self.term(turn, inside, if is_greedy { without } else { earlier });
        self.push_label(retry);
        self.asm.jump(again);
        self.asm.bind(without);
        if is_greedy {
            self.pop(POSITION);
        }
        if is_greedy { earlier } else { with }
    }

    fn lookahead(&mut self, body: &Term, captures: Range<u32>, is_negated: bool, fail: Label) -> Label {
        // Once the body has matched, its own means of undoing its captures are dropped with its other choices.
        let fail = self.forget(captures, fail);
        let (position, stack, failed) = (self.new_register(), self.new_register(), self.asm.label());
        self.asm.store(Qword, position, POSITION);
        self.asm.store(Qword, stack, STACK);
        self.term(
            body,
            Surroundings { follow: ByteSet::ALL, is_optional: true },
            if is_negated { failed } else { fail },
        );
        self.asm.mov(Qword, STACK, stack);
        if is_negated {
            self.asm.jump(fail);
            self.asm.bind(failed);
        }
        self.asm.mov(Qword, POSITION, position);
        fail
    }
}
