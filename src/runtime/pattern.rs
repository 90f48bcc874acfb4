//! A regular expression over Latin-1 text, in the form that the library hands to an optimizer.

use std::ops::Range;

/// A set of Latin-1 characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const EMPTY: ByteSet = ByteSet([0; 4]);
    pub const ALL: ByteSet = ByteSet([u64::MAX; 4]);

    pub fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    pub fn union(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    pub fn complement(self) -> ByteSet {
        ByteSet(self.0.map(|word| !word))
    }

    pub fn is_disjoint(self, other: ByteSet) -> bool {
        self.0.iter().zip(other.0).all(|(word, other)| word & other == 0)
    }

    /// The member, if there is exactly one.
    pub fn only(self) -> Option<u8> {
        let count: u32 = self.0.iter().map(|word| word.count_ones()).sum();
        let index = self.0.iter().position(|&word| word != 0).filter(|_| count == 1)?;
        Some(64 * index as u8 + self.0[index].trailing_zeros() as u8)
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<T: IntoIterator<Item = u8>>(bytes: T) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte / 64)] |= 1 << (byte % 64));
        set
    }
}

/// A test of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    WordBoundary,
    NotWordBoundary,
}

/// A part of a pattern.
#[derive(Clone, Debug)]
pub enum Term {
    /// From `min` to `max` characters of one set. A `max` of `u32::MAX` is no limit.
    Characters {
        set: ByteSet,
        min: u32,
        max: u32,
        is_greedy: bool,
    },
    Assert(Assertion),
    /// What the group with this number, which has ended, captured.
    BackReference(u32),
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    /// The group with this number, counted from 1.
    Capture(u32, Box<Term>),
    /// One turn of a repetition, which first forgets the captures within it. An optional turn may not be empty.
    Turn {
        body: Box<Term>,
        captures: Range<u32>,
        is_optional: bool,
    },
    /// Any number of an optional turn.
    Star {
        turn: Box<Term>,
        is_greedy: bool,
    },
    Lookahead {
        body: Box<Term>,
        captures: Range<u32>,
        is_negated: bool,
    },
}

impl Term {
    /// The characters with which a match can start, if those of `follow` can come after the term.
    pub fn first(&self, follow: ByteSet) -> ByteSet {
        match self {
            Term::Characters { set, min: 0, .. } => set.union(follow),
            Term::Characters { set, .. } => *set,
            Term::Assert(Assertion::TextEnd) => ByteSet::EMPTY,
            Term::BackReference(_) => ByteSet::ALL,
            Term::Assert(_) | Term::Lookahead { .. } => follow,
            Term::Sequence(terms) => terms.iter().rfold(follow, |follow, term| term.first(follow)),
            Term::Choice(terms) => terms.iter().fold(ByteSet::EMPTY, |all, term| all.union(term.first(follow))),
            Term::Capture(_, body) | Term::Turn { body, .. } => body.first(follow),
            Term::Star { turn, .. } => turn.first(follow).union(follow),
        }
    }

    pub fn may_be_empty(&self) -> bool {
        match self {
            Term::Characters { min, .. } => *min == 0,
            Term::Assert(_) | Term::BackReference(_) | Term::Lookahead { .. } | Term::Star { .. } => true,
            Term::Sequence(terms) => terms.iter().all(Term::may_be_empty),
            Term::Choice(terms) => terms.iter().any(Term::may_be_empty),
            Term::Capture(_, body) => body.may_be_empty(),
            Term::Turn { body, is_optional, .. } => !is_optional && body.may_be_empty(),
        }
    }

    /// Whether it can match only at the start of the text.
    pub fn is_anchored(&self) -> bool {
        match self {
            Term::Assert(Assertion::TextStart) => true,
            Term::Sequence(terms) => terms.first().is_some_and(Term::is_anchored),
            Term::Choice(terms) => terms.iter().all(Term::is_anchored),
            Term::Capture(_, body) => body.is_anchored(),
            _ => false,
        }
    }
}

/// A whole pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub term: Term,
    pub capture_count: u32,
}

/// A pattern that an optimizer has compiled.
pub trait CompiledPattern {
    /// Looks for a match from `start` on, or with `is_sticky` right there, and tells whether it found one. `None`
    /// means that it ran out of room.
    ///
    /// On a match, `bounds` has the start and end of it and of each capture, or `u32::MAX` for one that took no part.
    fn find(&self, text: &[u8], start: usize, is_sticky: bool, bounds: &mut [u32]) -> Option<bool>;
}
