//! A regular expression as a tree, which the library interprets or hands to an optimizer.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

pub use super::character_set::{CODE_POINTS, CharacterSet, RoughSet};
use crate::heap::Chars;

/// The `max` of a repetition that has none.
pub const UNLIMITED: u32 = u32::MAX;
/// The bounds of a capture that took no part.
pub const UNSET: u32 = u32::MAX;

/// A test of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    /// See [`CharacterSet::word`].
    WordBoundary {
        is_negated: bool,
        is_folded: bool,
    },
}

/// How often something repeats, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts {
    pub min: u32,
    pub max: u32,
    pub is_greedy: bool,
}

impl Counts {
    pub const ONCE: Counts = Counts { min: 1, max: 1, is_greedy: true };
}

/// A part of a pattern. Within a lookbehind, the terms of a sequence are in reverse.
#[derive(Clone, Debug)]
pub enum Term {
    Characters(CharacterSet, Counts),
    /// One step back over a character.
    Previous(CharacterSet),
    Assert(Assertion),
    /// What a group, which has ended, captured.
    BackReference {
        number: u32,
        ignores_case: bool,
        is_backward: bool,
    },
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    /// Groups are counted from 1.
    Capture {
        number: u32,
        body: Box<Term>,
        is_backward: bool,
    },
    /// Each turn first forgets `captures`. One beyond the minimum may not be empty.
    Repeat {
        body: Box<Term>,
        counts: Counts,
        captures: Range<u32>,
    },
    Lookaround {
        body: Box<Term>,
        captures: Range<u32>,
        is_negated: bool,
        is_behind: bool,
    },
}

impl Term {
    /// What can stand where the term starts to match, if `follow` is what can where it ends.
    pub fn first(&self, follow: RoughSet) -> RoughSet {
        self.first_at(follow, true)
    }

    fn first_at(&self, follow: RoughSet, may_start_text: bool) -> RoughSet {
        let first = |term: &Term, follow| term.first_at(follow, may_start_text);
        match self {
            Term::Characters(set, Counts { min: 0, .. }) => set.rough().union(follow),
            Term::Characters(set, _) => set.rough(),
            Term::Assert(Assertion::TextStart) if !may_start_text => RoughSet::EMPTY,
            Term::Assert(Assertion::TextEnd) => follow.intersection(RoughSet::END),
            Term::Assert(Assertion::LineEnd) => {
                follow.intersection(CharacterSet::line_ends().rough().union(RoughSet::END))
            }
            Term::BackReference { .. } | Term::Previous(_) => RoughSet::ALL,
            Term::Lookaround { body, is_negated: false, is_behind: false, .. } => {
                follow.intersection(first(body, RoughSet::ALL))
            }
            Term::Assert(_) | Term::Lookaround { .. } => follow,
            Term::Sequence(terms) => {
                let count = terms.iter().position(|term| !term.may_be_empty()).map_or(terms.len(), |last| last + 1);
                let follow = if count < terms.len() { RoughSet::ALL } else { follow };
                terms[..count].iter().rfold(follow, |follow, term| first(term, follow))
            }
            Term::Choice(terms) => terms.iter().fold(RoughSet::EMPTY, |all, term| all.union(first(term, follow))),
            Term::Capture { body, .. } => first(body, follow),
            Term::Repeat { body, counts, .. } => {
                first(body, RoughSet::ALL).union(if counts.min == 0 { follow } else { RoughSet::EMPTY })
            }
        }
    }

    pub fn may_be_empty(&self) -> bool {
        match self {
            Term::Characters(_, counts) => counts.min == 0,
            Term::Previous(_) => false,
            Term::Assert(_) | Term::BackReference { .. } | Term::Lookaround { .. } => true,
            Term::Sequence(terms) => terms.iter().all(Term::may_be_empty),
            Term::Choice(terms) => terms.iter().any(Term::may_be_empty),
            Term::Capture { body, .. } => body.may_be_empty(),
            Term::Repeat { body, counts, .. } => counts.min == 0 || body.may_be_empty(),
        }
    }
}

/// A whole pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub term: Term,
    pub capture_count: u32,
    /// Whether it sees code points, rather than code units.
    pub is_unicode: bool,
    pub has_back_references: bool,
    /// How many terms it has.
    pub size: usize,
}

impl Pattern {
    /// What can stand at the start of a match, other than at that of the text.
    pub fn first_within_text(&self) -> RoughSet {
        self.term.first_at(RoughSet::ALL, false)
    }

    /// The set of an unlimited run with which it starts. Once a match has failed there, so would any within that run.
    pub fn leading_run(&self) -> Option<&CharacterSet> {
        let mut term = Some(&self.term).filter(|_| !self.has_back_references)?;
        loop {
            term = match term {
                Term::Characters(set, Counts { max: UNLIMITED, .. }) => return Some(set),
                Term::Sequence(terms) => terms.first()?,
                Term::Capture { body, .. } => body,
                _ => return None,
            };
        }
    }
}

/// A search for a pattern.
#[derive(Clone, Copy)]
pub struct Query<'text> {
    pub text: Chars<'text>,
    /// At most the text's length.
    pub start: usize,
    /// Whether a match must be right at the start.
    pub is_sticky: bool,
    /// The heap's interrupt flag. A wish to end the script ends the search.
    pub interrupt: &'text AtomicU32,
}

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Verdict {
    NoMatch,
    Match,
    Interrupted,
    StackFull,
    /// Machine code met a rare case that it leaves to the interpreter.
    Declined,
}

/// A pattern that an optimizer has compiled for one width of text.
pub trait CompiledPattern {
    /// Only on a match, it writes to `bounds` the start and end of that and of each capture.
    fn find(&self, query: &Query, bounds: &mut [u32]) -> Verdict;
}
