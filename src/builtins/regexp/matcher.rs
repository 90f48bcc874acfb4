//! Matches one pattern: by interpreting it at first, and in machine code once it is hot.

use std::cell::{Cell, OnceCell};

use super::backtracking::{self, splits_pair};
use super::steps::Steps;
use crate::heap::Chars;
use crate::runtime::Vm;
use crate::runtime::pattern::{CompiledPattern, Pattern, Query, RoughSet, Verdict};

/// A pattern is compiled once its searches have cost this many characters' worth of work, and more for each term.
const HOT_WORK: usize = 1500;
const HOT_WORK_PER_TERM: usize = 30;
const WORK_PER_SEARCH: usize = 50;
/// A pattern with more terms is only ever interpreted.
const MAX_COMPILED_SIZE: usize = 20_000;

pub struct Matcher {
    pub pattern: Pattern,
    /// What can stand where a match starts, and whether that can only be at the start of the text.
    first: RoughSet,
    is_anchored: bool,
    steps: OnceCell<Steps>,
    work: Cell<usize>,
    /// For Latin-1 and for UTF-16.
    compiled: [OnceCell<Option<Box<dyn CompiledPattern>>>; 2],
}

impl Matcher {
    pub fn new(pattern: Pattern) -> Matcher {
        let (first, is_anchored) = (pattern.term.first(RoughSet::ALL), pattern.first_within_text() == RoughSet::EMPTY);
        Matcher {
            pattern,
            first,
            is_anchored,
            steps: OnceCell::new(),
            work: Cell::new(0),
            compiled: Default::default(),
        }
    }

    /// How many bounds a match has: a start and an end for the whole and for each capture.
    #[inline(always)]
    pub fn bound_count(&self) -> usize {
        2 * (self.pattern.capture_count as usize + 1)
    }

    /// Whether one look shows that there is no match. A tokenizer's patterns mostly fail so.
    #[inline(always)]
    pub fn fails_at_once(&self, text: Chars, start: usize, is_sticky: bool) -> bool {
        let is_only_start = is_sticky || self.is_anchored || start + 1 == text.len() && !self.first.has_end();
        is_only_start && text.get(start).is_some_and(|unit| !self.first.may_contain(unit.into()))
    }

    /// Only on a match, it writes to `bounds`. It never declines.
    #[inline(always)]
    pub fn find(&self, vm: &Vm, mut query: Query, bounds: &mut [u32]) -> Verdict {
        let is_wide = matches!(query.text, Chars::Utf16(_));
        if is_wide && self.pattern.is_unicode && splits_pair(query.text, query.start) {
            query.start -= 1;
        }
        match self.compiled[usize::from(is_wide)].get() {
            Some(Some(code)) => match code.find(&query, bounds) {
                Verdict::Declined => self.interpret(&query, bounds),
                verdict => verdict,
            },
            Some(None) => self.interpret(&query, bounds),
            None => self.warm_up(vm, &query, is_wide, bounds),
        }
    }

    #[inline(never)]
    fn interpret(&self, query: &Query, bounds: &mut [u32]) -> Verdict {
        backtracking::find(self.steps.get_or_init(|| Steps::of(&self.pattern)), query, bounds)
    }

    #[cold]
    fn warm_up(&self, vm: &Vm, query: &Query, is_wide: bool, bounds: &mut [u32]) -> Verdict {
        self.work.set(self.work.get() + WORK_PER_SEARCH + query.text.len() - query.start);
        if self.work.get() < HOT_WORK + HOT_WORK_PER_TERM * self.pattern.size {
            return self.interpret(query, bounds);
        }
        let optimizer = vm.any_optimizer().filter(|_| self.pattern.size <= MAX_COMPILED_SIZE);
        _ = self.compiled[usize::from(is_wide)]
            .set(optimizer.and_then(|it| it.compile_pattern(&self.pattern, is_wide)));
        self.find(vm, *query, bounds)
    }
}
