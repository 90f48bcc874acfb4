//! Matches a pattern by interpreting its steps. It never recurses, and can be interrupted.

use std::sync::atomic::Ordering;

use smallvec::{SmallVec, smallvec};

use super::steps::{Class, Step, Steps};
use super::unicode::canonical;
use crate::heap::{Chars, FixedArea};
use crate::limits::BACKTRACKING_BYTES;
use crate::runtime::pattern::{Assertion, Counts, Query, RoughSet, UNLIMITED, UNSET, Verdict};

/// What to do when the match fails further on.
#[derive(Clone, Copy)]
enum Entry {
    Restore {
        register: u32,
        value: u32,
    },
    Resume {
        step: u32,
        position: u32,
    },
    /// A greedy run gives up a character, as long as it stays at or above `floor`.
    Shorten {
        step: u32,
        position: u32,
        floor: u32,
    },
    /// A lazy run takes another character, of at most `room` more.
    Lengthen {
        step: u32,
        position: u32,
        room: u32,
    },
}

struct Attempt<'run> {
    steps: &'run Steps,
    text: Chars<'run>,
    query: &'run Query<'run>,
    registers: SmallVec<[u32; 32]>,
    stack: SmallVec<[Entry; 32]>,
}

/// Whether `position` is between the halves of a surrogate pair.
#[inline]
pub fn splits_pair(text: Chars, position: usize) -> bool {
    matches!(text, Chars::Utf16(units) if matches!(units.get(position.wrapping_sub(1)..position + 1), Some([0xD800..0xDC00, 0xDC00..0xE000])))
}

/// Only on a match, it writes to `bounds` the start and end of that and of each capture.
pub fn find(steps: &Steps, query: &Query, bounds: &mut [u32]) -> Verdict {
    let registers = smallvec![UNSET; steps.register_count as usize];
    let mut attempt = Attempt { steps, text: query.text, query, registers, stack: SmallVec::new() };
    let mut start = query.start as u32;
    loop {
        if start == 0 || attempt.admits(&steps.first, start) {
            attempt.registers[0] = start;
            match attempt.run(start) {
                Verdict::NoMatch => {}
                Verdict::Match => break bounds.copy_from_slice(&attempt.registers[..bounds.len()]),
                other => return other,
            }
            if let Some(class) = steps.leading_run.as_ref().filter(|_| !query.is_sticky) {
                start = attempt.pass(class, start, UNLIMITED).0;
            }
        }
        match attempt.next(start) {
            Some((_, later)) if !query.is_sticky && steps.first != RoughSet::EMPTY => start = later,
            _ => return Verdict::NoMatch,
        }
    }
    Verdict::Match
}

impl Attempt<'_> {
    fn pair_at(&self, middle: u32) -> Option<u32> {
        let half = |position: u32| u32::from(self.text.at(position as usize)) & 0x3FF;
        (self.steps.is_unicode && splits_pair(self.text, middle as usize))
            .then(|| 0x1_0000 + (half(middle - 1) << 10 | half(middle)))
    }

    /// The character at `position`, and the position after it.
    #[inline(always)]
    fn next(&self, position: u32) -> Option<(u32, u32)> {
        let unit = self.text.get(position as usize)?;
        let pair = (unit >= 0xD800).then(|| self.pair_at(position + 1)).flatten();
        Some(pair.map_or((unit.into(), position + 1), |pair| (pair, position + 2)))
    }

    /// The character before `position`, and its own position.
    fn previous(&self, position: u32) -> Option<(u32, u32)> {
        let unit = self.text.at(position.checked_sub(1)? as usize);
        Some(self.pair_at(position - 1).map_or((unit.into(), position - 1), |pair| (pair, position - 2)))
    }

    #[inline(always)]
    fn admits(&self, set: &RoughSet, position: u32) -> bool {
        self.text.get(position as usize).map_or(set.has_end(), |unit| set.may_contain(unit.into()))
    }

    /// Passes over at most `most` characters of `class`. Gives the position after them, and their number.
    #[inline(always)]
    fn pass(&self, class: &Class, mut position: u32, most: u32) -> (u32, u32) {
        let mut count = 0;
        while count < most
            && let Some((_, later)) = self.next(position).filter(|&(character, _)| class.contains(character))
        {
            (position, count) = (later, count + 1);
        }
        (position, count)
    }

    #[inline(always)]
    fn set(&mut self, register: u32, value: u32) {
        let old = std::mem::replace(&mut self.registers[register as usize], value);
        if old != value {
            self.stack.push(Entry::Restore { register, value: old });
        }
    }

    fn holds(&self, assertion: Assertion, class: &Class, position: u32) -> bool {
        let [before, after] = [position.wrapping_sub(1), position]
            .map(|position| self.text.get(position as usize).map(|unit| class.contains(unit.into())));
        match assertion {
            Assertion::TextStart | Assertion::LineStart => before != Some(false),
            Assertion::TextEnd | Assertion::LineEnd => after != Some(false),
            Assertion::WordBoundary { is_negated, .. } => {
                ((before == Some(true)) == (after == Some(true))) == is_negated
            }
        }
    }

    /// Passes over what the group `number` captured.
    fn repeat_capture(&self, number: u32, ignores_case: bool, is_backward: bool, mut position: u32) -> Option<u32> {
        let bound = |is_end: bool| self.registers[2 * number as usize + usize::from(is_end)];
        let step = |position| if is_backward { self.previous(position) } else { self.next(position) };
        let fold = |character| canonical(character, self.steps.is_unicode);
        let mut cursor = bound(is_backward);
        while cursor != bound(!is_backward) {
            let (wanted, found);
            ((wanted, cursor), (found, position)) = (step(cursor)?, step(position)?);
            (wanted == found || (ignores_case && fold(wanted) == fold(found))).then_some(())?;
        }
        Some(position)
    }

    /// Matches a run from `position` on, and leaves its other lengths on the stack.
    #[inline(always)]
    fn start_run(&mut self, class: &Class, counts: Counts, step: u32, position: u32) -> Option<u32> {
        let (floor, _) = Some(self.pass(class, position, counts.min)).filter(|&(_, count)| count == counts.min)?;
        let room = counts.max - counts.min;
        if !counts.is_greedy {
            self.stack.push(Entry::Lengthen { step, position: floor, room });
            return Some(floor);
        }
        let (position, count) = self.pass(class, floor, room);
        if count > 0 {
            self.stack.push(Entry::Shorten { step, position, floor });
        }
        Some(position)
    }

    fn run(&mut self, mut position: u32) -> Verdict {
        let (steps, mut next) = (&self.steps.list[..], 0);
        loop {
            let step = &steps[next as usize];
            next += 1;
            let member = |found: Option<(u32, u32)>, class: &Class| Some(found.filter(|it| class.contains(it.0))?.1);
            let reached = match *step {
                Step::Next(ref class) => member(self.next(position), class),
                Step::Previous(ref class) => member(self.previous(position), class),
                Step::Run(ref class, counts) => self.start_run(class, counts, next, position),
                Step::Assert(assertion, ref class) => self.holds(assertion, class, position).then_some(position),
                Step::BackReference { number, ignores_case, is_backward } => {
                    self.repeat_capture(number, ignores_case, is_backward, position)
                }
                Step::Fork(step, ref first) if self.admits(first, position) => {
                    self.stack.push(Entry::Resume { step, position });
                    continue;
                }
                Step::Fork(step, _) | Step::Jump(step) => {
                    next = step;
                    continue;
                }
                Step::Mark(register) => {
                    self.set(register, position);
                    continue;
                }
                Step::Forget(ref captures) => {
                    for bound in 2 * captures.start..2 * captures.end {
                        self.stack.push(Entry::Restore { register: bound, value: self.registers[bound as usize] });
                        self.registers[bound as usize] = UNSET;
                    }
                    continue;
                }
                Step::ResetCount(count) => {
                    self.set(count, 0);
                    continue;
                }
                Step::Repeat { .. } if self.stack.len() >= BACKTRACKING_BYTES / size_of::<Entry>() - 1024 => {
                    return Verdict::StackFull;
                }
                Step::Repeat { .. } if self.is_interrupted() => return Verdict::Interrupted,
                Step::Repeat { count, counts, exit } => {
                    match self.registers[count as usize] {
                        turns if turns < counts.min => {}
                        turns if turns >= counts.max => next = exit,
                        _ => {
                            let step = if counts.is_greedy { exit } else { std::mem::replace(&mut next, exit) };
                            self.stack.push(Entry::Resume { step, position });
                        }
                    }
                    continue;
                }
                Step::EndTurn { count, min, repeat } => {
                    let [turns, start] = [count, count + 1].map(|register| self.registers[register as usize]);
                    let is_unlimited =
                        matches!(steps[repeat as usize], Step::Repeat { counts: Counts { max: UNLIMITED, .. }, .. });
                    // Past the minimum, only a maximum needs the count.
                    self.set(count, turns + u32::from(turns < min || !is_unlimited));
                    next = repeat;
                    (turns < min || start != position).then_some(position)
                }
                Step::Look(register) => {
                    self.registers[register as usize..][..2].copy_from_slice(&[position, self.stack.len() as u32]);
                    continue;
                }
                Step::EndLook { register, fails } => {
                    self.stack.truncate(self.registers[register as usize + 1] as usize);
                    (!fails).then(|| self.registers[register as usize])
                }
                Step::Accept => {
                    self.registers[1] = position;
                    return Verdict::Match;
                }
            };
            (next, position) = match reached {
                Some(position) => (next, position),
                None if self.is_interrupted() => return Verdict::Interrupted,
                None => match self.backtrack() {
                    Some(resumed) => resumed,
                    None => return Verdict::NoMatch,
                },
            };
        }
    }

    #[inline(always)]
    fn is_interrupted(&self) -> bool {
        self.query.interrupt.load(Ordering::Relaxed) & FixedArea::TERMINATION_WANTED != 0
    }

    /// The step and the position of the latest alternative.
    #[inline(always)]
    fn backtrack(&mut self) -> Option<(u32, u32)> {
        loop {
            match self.stack.pop()? {
                Entry::Restore { register, value } => self.registers[register as usize] = value,
                Entry::Resume { step, position } => return Some((step, position)),
                Entry::Shorten { step, position, floor } => {
                    let (_, position) = self.previous(position)?;
                    if position > floor {
                        self.stack.push(Entry::Shorten { step, position, floor });
                    }
                    return Some((step, position));
                }
                Entry::Lengthen { step, position, room } => {
                    if let Step::Run(class, _) = &self.steps.list[step as usize - 1]
                        && let (position, 1) = self.pass(class, position, room.min(1))
                    {
                        self.stack.push(Entry::Lengthen { step, position, room: room - 1 });
                        return Some((step, position));
                    }
                }
            }
        }
    }
}
