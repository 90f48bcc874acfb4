//! Finds the structure of a valid pattern, so that it can be compiled for Latin-1 text.
//!
//! What each single-character atom matches is asked of the general matcher, so classes, escapes and case folding are
//! written once. Lookbehinds, unusual back references, modifiers and the `v` flag are left to that matcher altogether.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::matcher::{Flags, compile};
use crate::runtime::pattern::{Assertion, ByteSet, Pattern, Term};

/// The most terms, with counted repetitions spelled out.
const MAX_TERMS: u32 = 2000;
const MAX_DEPTH: u32 = 40;

/// The names of a pattern's groups, with their numbers.
pub type GroupNames = Vec<(String, usize)>;

/// The structure of `source`, unless it uses something that cannot be compiled.
pub fn outline(source: &[u32], flags: Flags) -> Option<(Pattern, GroupNames)> {
    let (sets, names, ended_groups) = Default::default();
    let mut reader = Reader { rest: source, flags, capture_count: 0, term_count: 0, sets, names, ended_groups };
    let term = reader.choice(0).filter(|_| reader.rest.is_empty() && !flags.contains(Flags::UNICODE_SETS))?;
    Some((Pattern { term, capture_count: reader.capture_count }, reader.names))
}

struct Reader<'source> {
    rest: &'source [u32],
    flags: Flags,
    capture_count: u32,
    term_count: u32,
    sets: FxHashMap<&'source [u32], ByteSet>,
    names: GroupNames,
    ended_groups: Vec<u32>,
}

/// `unit` as a character of the syntax, or else some character that means nothing there.
fn letter(unit: u32) -> char {
    char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)
}

impl<'source> Reader<'source> {
    fn peek(&self, offset: usize) -> Option<char> {
        self.rest.get(offset).copied().map(letter)
    }

    fn take(&mut self, length: usize) -> Option<&'source [u32]> {
        self.rest.split_off(..length)
    }

    fn eat(&mut self, text: &str) -> bool {
        text.chars().enumerate().all(|(offset, wanted)| self.peek(offset) == Some(wanted))
            && self.take(text.len()).is_some()
    }

    /// The length of what is left up to and including the first `last`.
    fn length_through(&self, last: char) -> Option<usize> {
        self.rest.iter().position(|&unit| letter(unit) == last).map(|position| position + 1)
    }

    fn spend(&mut self, terms: u32) -> Option<()> {
        self.term_count = self.term_count.saturating_add(terms);
        (self.term_count <= MAX_TERMS).then_some(())
    }

    fn choice(&mut self, depth: u32) -> Option<Term> {
        let mut arms = Vec::new();
        loop {
            let mut terms = Vec::new();
            while !matches!(self.peek(0), None | Some('|' | ')')) {
                terms.push(self.repeated(depth)?);
            }
            self.spend(1)?;
            arms.push(if terms.len() == 1 { terms.remove(0) } else { Term::Sequence(terms) });
            if !self.eat("|") {
                return Some(if arms.len() == 1 { arms.remove(0) } else { Term::Choice(arms) });
            }
        }
    }

    fn repeated(&mut self, depth: u32) -> Option<Term> {
        let (first_capture, terms_before) = (self.capture_count + 1, self.term_count);
        self.spend(1)?;
        let atom = self.atom(depth)?;
        let Some((min, max)) = self.quantifier() else { return Some(atom) };
        let is_greedy = !self.eat("?");
        match atom {
            Term::Characters { set, min: 1, max: 1, .. } => {
                (min <= MAX_TERMS).then_some(Term::Characters { set, min, max, is_greedy })
            }
            Term::Lookahead { .. } => None,
            body => {
                let copies = if max == u32::MAX { min } else { max };
                self.spend((self.term_count - terms_before + 2).saturating_mul(copies))?;
                (copies <= MAX_DEPTH)
                    .then(|| spell_out(body, first_capture..self.capture_count + 1, min..max, is_greedy))
            }
        }
    }

    fn quantifier(&mut self) -> Option<(u32, u32)> {
        let (length, bounds) = match self.peek(0)? {
            '*' => (1, (0, u32::MAX)),
            '+' => (1, (1, u32::MAX)),
            '?' => (1, (0, 1)),
            '{' => {
                let length = self.length_through('}')?;
                let text: String = self.rest[1..length - 1].iter().copied().map(letter).collect();
                let (min, max) = text.split_once(',').unwrap_or((&text, &text));
                let count = |digits: &str| {
                    let is_number = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
                    is_number.then(|| digits.parse().unwrap_or(u32::MAX))
                };
                (length, (count(min)?, if max.is_empty() { u32::MAX } else { count(max)? }))
            }
            _ => return None,
        };
        self.take(length).map(|_| bounds)
    }

    fn atom(&mut self, depth: u32) -> Option<Term> {
        let is_multiline = self.flags.contains(Flags::MULTILINE);
        let assertions = [
            ("^", if is_multiline { Assertion::LineStart } else { Assertion::TextStart }),
            ("$", if is_multiline { Assertion::LineEnd } else { Assertion::TextEnd }),
            ("\\b", Assertion::WordBoundary),
            ("\\B", Assertion::NotWordBoundary),
        ];
        if let Some((_, assertion)) = assertions.into_iter().find(|(spelling, _)| self.eat(spelling)) {
            return Some(Term::Assert(assertion));
        }
        if self.eat("(") {
            return self.group(depth + 1).filter(|_| self.eat(")"));
        }
        let digit = |offset| self.peek(offset)?.to_digit(10);
        if let (Some('\\'), Some(number), None) = (self.peek(0), digit(1), digit(2))
            && self.ended_groups.contains(&number)
            && !self.flags.contains(Flags::IGNORE_CASE)
        {
            return self.take(2).map(|_| Term::BackReference(number));
        }
        let length = match self.peek(0)? {
            '[' => self.class_length()?,
            '\\' => self.escape_length()?,
            _ => 1,
        };
        let atom = self.take(length)?;
        Some(Term::Characters { set: self.set_of(atom)?, min: 1, max: 1, is_greedy: true })
    }

    fn group(&mut self, depth: u32) -> Option<Term> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.eat("?:") {
            return self.choice(depth);
        }
        let number = self.capture_count + 1;
        let is_negated = self.eat("?!");
        if is_negated || self.eat("?=") {
            let body = Box::new(self.choice(depth)?);
            return Some(Term::Lookahead { body, captures: number..self.capture_count + 1, is_negated });
        }
        if self.eat("?") {
            let length = self.eat("<").then(|| self.length_through('>'))??;
            let name: String = self.take(length)?[..length - 1].iter().copied().map(letter).collect();
            let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter));
            (is_plain && self.names.iter().all(|(known, _)| *known != name)).then_some(())?;
            self.names.push((name, number as usize));
        }
        self.capture_count = number;
        let body = self.choice(depth)?;
        self.ended_groups.push(number);
        Some(Term::Capture(number, Box::new(body)))
    }

    fn class_length(&self) -> Option<usize> {
        let mut length = 1;
        while self.peek(length)? != ']' {
            length += if self.peek(length)? == '\\' { 2 } else { 1 };
        }
        Some(length + 1)
    }

    fn escape_length(&self) -> Option<usize> {
        let has_digits = |count: usize| {
            (2..2 + count).all(|offset| self.peek(offset).is_some_and(|digit| digit.is_ascii_hexdigit()))
        };
        match self.peek(1)? {
            'p' | 'P' if self.flags.is_unicode() => self.length_through('}'),
            'u' if self.flags.is_unicode() => None,
            'u' if has_digits(4) => Some(6),
            'x' if has_digits(2) => Some(4),
            '0'..='9' | 'k' | 'c' => None,
            _ => Some(2),
        }
    }

    /// The Latin-1 characters that `atom` matches.
    fn set_of(&mut self, atom: &'source [u32]) -> Option<ByteSet> {
        if let &[unit] = atom
            && letter(unit) != '.'
            && let Ok(byte @ ..0x80) = u8::try_from(unit)
        {
            let other_case =
                if self.flags.contains(Flags::IGNORE_CASE) && byte.is_ascii_alphabetic() { byte ^ 0x20 } else { byte };
            return Some(ByteSet::from_iter([byte, other_case]));
        }
        if let Some(&set) = self.sets.get(atom) {
            return Some(set);
        }
        let every_character: [u16; 256] = std::array::from_fn(|unit| unit as u16);
        let runs = compile(atom.iter().copied().chain(['+'.into()]), self.flags).ok()?;
        let set = runs.find_from_ucs2(&every_character, 0).flat_map(|run| run.range()).map(|unit| unit as u8).collect();
        self.sets.insert(atom, set);
        Some(set)
    }
}

/// `body` repeated as often as `counts` allows, both ends included.
fn spell_out(body: Term, captures: Range<u32>, counts: Range<u32>, is_greedy: bool) -> Term {
    let turn = |is_optional| Term::Turn { body: Box::new(body.clone()), captures: captures.clone(), is_optional };
    let nothing = || Term::Sequence(Vec::new());
    let one_more = |rest: Term, _| {
        let more = Term::Sequence(vec![turn(true), rest]);
        Term::Choice(if is_greedy { vec![more, nothing()] } else { vec![nothing(), more] })
    };
    let optional = match counts.end {
        u32::MAX => Term::Star { turn: Box::new(turn(true)), is_greedy },
        _ => counts.clone().fold(nothing(), one_more),
    };
    Term::Sequence((0..counts.start).map(|_| turn(false)).chain([optional]).collect())
}
