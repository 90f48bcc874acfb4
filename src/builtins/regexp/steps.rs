//! A pattern as a list of steps, for the interpreter in `backtracking.rs`.

use std::ops::Range;

use crate::runtime::pattern::{Assertion, CharacterSet, Counts, Pattern, RoughSet, Term};

/// A set that is quick to ask about Latin-1.
pub struct Class {
    rough: RoughSet,
    exact: CharacterSet,
}

impl Class {
    fn of(set: &CharacterSet) -> Class {
        Class { rough: set.rough(), exact: set.clone() }
    }

    #[inline(always)]
    pub fn contains(&self, character: u32) -> bool {
        self.rough.may_contain(character) && (character < 256 || self.exact.contains(character))
    }
}

/// Registers hold the bounds of the captures, and then what the repeats and lookarounds need.
pub enum Step {
    Next(Class),
    Previous(Class),
    Run(Class, Counts),
    /// The class is that of words, or of the ends of lines.
    Assert(Assertion, Class),
    BackReference {
        number: u32,
        ignores_case: bool,
        is_backward: bool,
    },
    /// Goes on, and to the step with this index if that fails, or at once if what comes next is not in the set.
    Fork(u32, RoughSet),
    Jump(u32),
    /// Puts the position in a register.
    Mark(u32),
    /// Unsets the bounds of these captures.
    Forget(Range<u32>),
    ResetCount(u32),
    /// Decides between another turn, which follows, and `exit`.
    Repeat {
        count: u32,
        counts: Counts,
        exit: u32,
    },
    /// The register after the count has the position at which the turn began.
    EndTurn {
        count: u32,
        min: u32,
        repeat: u32,
    },
    /// Notes the position and the height of the stack in a register and the next.
    Look(u32),
    /// Drops the alternatives since the `Look`. It then fails, or goes on from where that was.
    EndLook {
        register: u32,
        fails: bool,
    },
    Accept,
}

/// A whole pattern.
pub struct Steps {
    pub list: Vec<Step>,
    pub register_count: u32,
    pub is_unicode: bool,
    /// See [`Pattern::first_within_text`].
    pub first: RoughSet,
    /// See [`Pattern::leading_run`].
    pub leading_run: Option<Class>,
}

impl Steps {
    pub fn of(pattern: &Pattern) -> Steps {
        let mut steps = Steps {
            list: Vec::with_capacity(pattern.size),
            register_count: 2 * (pattern.capture_count + 1),
            is_unicode: pattern.is_unicode,
            first: pattern.first_within_text(),
            leading_run: pattern.leading_run().map(Class::of),
        };
        steps.term(&pattern.term);
        steps.list.push(Step::Accept);
        steps
    }

    /// Gives the index of the step.
    fn add(&mut self, step: Step) -> u32 {
        self.list.push(step);
        self.list.len() as u32 - 1
    }

    /// Makes the step at `index` lead to the one that is added next.
    fn lead_here(&mut self, index: u32) {
        let here = self.list.len() as u32;
        if let Step::Fork(target, _) | Step::Jump(target) | Step::Repeat { exit: target, .. } =
            &mut self.list[index as usize]
        {
            *target = here;
        }
    }

    fn two_registers(&mut self) -> u32 {
        self.register_count += 2;
        self.register_count - 2
    }

    fn forget(&mut self, captures: &Range<u32>) {
        self.list.extend((!captures.is_empty()).then(|| Step::Forget(captures.clone())));
    }

    fn term(&mut self, term: &Term) {
        match *term {
            Term::Characters(ref set, Counts::ONCE) => _ = self.add(Step::Next(Class::of(set))),
            Term::Characters(ref set, counts) => _ = self.add(Step::Run(Class::of(set), counts)),
            Term::Previous(ref set) => _ = self.add(Step::Previous(Class::of(set))),
            Term::Assert(assertion) => {
                let set = match assertion {
                    Assertion::WordBoundary { is_folded, .. } => CharacterSet::word(is_folded),
                    Assertion::LineStart | Assertion::LineEnd => CharacterSet::line_ends(),
                    Assertion::TextStart | Assertion::TextEnd => CharacterSet::default(),
                };
                self.add(Step::Assert(assertion, Class::of(&set)));
            }
            Term::BackReference { number, ignores_case, is_backward } => {
                self.add(Step::BackReference { number, ignores_case, is_backward });
            }
            Term::Sequence(ref terms) => terms.iter().for_each(|term| self.term(term)),
            Term::Choice(ref arms) => {
                let (last, earlier) = arms.split_last().expect("a choice has arms");
                let mut exits = Vec::new();
                for arm in earlier {
                    let fork = self.add(Step::Fork(0, arm.first(RoughSet::ALL)));
                    self.term(arm);
                    exits.push(self.add(Step::Jump(0)));
                    self.lead_here(fork);
                }
                self.term(last);
                exits.into_iter().for_each(|exit| self.lead_here(exit));
            }
            Term::Capture { number, ref body, is_backward } => {
                self.add(Step::Mark(2 * number + u32::from(is_backward)));
                self.term(body);
                self.add(Step::Mark(2 * number + u32::from(!is_backward)));
            }
            Term::Repeat { ref body, counts, ref captures } => {
                let count = self.two_registers();
                self.add(Step::ResetCount(count));
                let repeat = self.add(Step::Repeat { count, counts, exit: 0 });
                self.forget(captures);
                self.list.extend(body.may_be_empty().then_some(Step::Mark(count + 1)));
                self.term(body);
                self.add(Step::EndTurn { count, min: counts.min, repeat });
                self.lead_here(repeat);
            }
            Term::Lookaround { ref body, ref captures, is_negated, .. } => {
                let register = self.two_registers();
                // The body's own means of undoing its captures are dropped with its alternatives.
                self.forget(captures);
                self.add(Step::Look(register));
                let fork = is_negated.then(|| self.add(Step::Fork(0, RoughSet::ALL)));
                self.term(body);
                self.add(Step::EndLook { register, fails: is_negated });
                fork.into_iter().for_each(|fork| self.lead_here(fork));
            }
        }
    }
}
