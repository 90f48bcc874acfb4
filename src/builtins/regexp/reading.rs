//! From the source of a pattern, by way of oxc's tree, to its terms.

use oxc_allocator::Allocator;
use oxc_regular_expression::ast;
use oxc_regular_expression::visit::{Visit, walk};

use super::classes::{self, Members};
use super::flags::Flags;
use crate::bytecode::parse_pattern;
use crate::heap::Chars;
use crate::limits::{PATTERN_RANGES, PATTERN_TERMS};
use crate::runtime::pattern::{Assertion, CharacterSet, Counts, Pattern, Term, UNLIMITED};

/// No text is long enough to tell a greater count from this one.
const MAX_COUNT: u64 = 1 << 30;

/// Each name of a group once, with the numbers of the groups that have it.
pub type GroupNames = indexmap::IndexMap<String, Vec<u32>, rustc_hash::FxBuildHasher>;

/// The structure of `source`, or what is wrong with it.
pub fn read(source: Chars, flags: Flags) -> Result<(Pattern, GroupNames), String> {
    let allocator = Allocator::default();
    let tree = parse_pattern(&allocator, source.iter(), &flags.letters())?;
    let mut reader = Reader::default();
    reader.visit_pattern(&tree);
    reader.has_ended = vec![false; reader.group_starts.len() + 1];
    let term = reader.choice(&tree.body, Mode { flags, is_backward: false })?;
    let Reader { group_starts, names, has_back_references, size, .. } = reader;
    let capture_count = group_starts.len() as u32;
    Ok((Pattern { term, capture_count, is_unicode: flags.is_unicode(), has_back_references, size }, names))
}

/// A group's name without its escapes, which are well formed.
fn unescape(name: &str) -> String {
    let mut pieces = name.split("\\u");
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let (digits, rest) =
            piece.strip_prefix('{').and_then(|it| it.split_once('}')).unwrap_or_else(|| piece.split_at(4));
        let code = u32::from_str_radix(digits, 16).unwrap_or_default();
        match char::from_u32(code) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
        units.extend(rest.encode_utf16());
    }
    String::from_utf16_lossy(&units)
}

/// How the terms in some part of a pattern match.
#[derive(Clone, Copy)]
struct Mode {
    flags: Flags,
    is_backward: bool,
}

#[derive(Default)]
struct Reader {
    /// Where each capturing group stands in the source.
    group_starts: Vec<u32>,
    names: GroupNames,
    /// By number, the groups that come earlier in the order of matching. A reference to any other is empty.
    has_ended: Vec<bool>,
    has_back_references: bool,
    size: usize,
    edge_count: usize,
}

impl<'tree> Visit<'tree> for Reader {
    fn visit_capturing_group(&mut self, group: &ast::CapturingGroup<'tree>) {
        self.group_starts.push(group.span.start);
        if let Some(name) = group.name {
            self.names.entry(unescape(&name)).or_default().push(self.group_starts.len() as u32);
        }
        walk::walk_capturing_group(self, group);
    }
}

fn joined(mut terms: Vec<Term>, join: fn(Vec<Term>) -> Term) -> Term {
    if terms.len() == 1 { terms.remove(0) } else { join(terms) }
}

impl Reader {
    /// The number of the first group from `position` on.
    fn number_at(&self, position: u32) -> u32 {
        self.group_starts.partition_point(|&start| start < position) as u32 + 1
    }

    fn choice(&mut self, choice: &ast::Disjunction, mode: Mode) -> Result<Term, String> {
        let mut arms = Vec::with_capacity(choice.body.len());
        for arm in &choice.body {
            let mut terms = Vec::with_capacity(arm.body.len());
            for index in 0..arm.body.len() {
                match self.term(&arm.body[if mode.is_backward { arm.body.len() - 1 - index } else { index }], mode)? {
                    Term::Sequence(inner) => terms.extend(inner),
                    term => terms.push(term),
                }
            }
            self.size += 1;
            // Where two arms match one character each, trying the second could only repeat what has failed.
            match (arms.last_mut(), joined(terms, Term::Sequence)) {
                (Some(Term::Characters(earlier, Counts::ONCE)), Term::Characters(set, Counts::ONCE))
                    if earlier.edges().len() < 64 =>
                {
                    *earlier = earlier.combine(&set, |left, right| left || right)
                }
                (_, arm) => arms.push(arm),
            }
        }
        Ok(joined(arms, Term::Choice))
    }

    fn term(&mut self, term: &ast::Term, mode: Mode) -> Result<Term, String> {
        let Mode { flags, is_backward } = mode;
        self.size += 1;
        if self.size > PATTERN_TERMS || self.edge_count > 2 * PATTERN_RANGES {
            return Err("Regular expression too large".into());
        }
        Ok(match term {
            ast::Term::Character(character) => self.one(classes::of_character(character.value, flags), mode),
            ast::Term::Dot(_) if flags.contains(Flags::DOT_ALL) => self.one(CharacterSet::default().complement(), mode),
            ast::Term::Dot(_) => self.one(CharacterSet::line_ends().complement(), mode),
            ast::Term::CharacterClassEscape(escape) => self.one(classes::of_escape(escape, flags), mode),
            ast::Term::UnicodePropertyEscape(escape) => self.members(classes::of_property(escape, flags)?, mode),
            ast::Term::CharacterClass(class) => self.members(classes::of_class(class, flags)?, mode),
            ast::Term::BoundaryAssertion(assertion) => Term::Assert(boundary(assertion.kind, flags)),
            ast::Term::Quantifier(quantifier) => self.repeat(quantifier, mode)?,
            ast::Term::LookAroundAssertion(look) => {
                use ast::LookAroundAssertionKind::*;
                let is_behind = matches!(look.kind, Lookbehind | NegativeLookbehind);
                Term::Lookaround {
                    body: Box::new(self.choice(&look.body, Mode { flags, is_backward: is_behind })?),
                    captures: self.number_at(look.span.start)..self.number_at(look.span.end),
                    is_negated: matches!(look.kind, NegativeLookahead | NegativeLookbehind),
                    is_behind,
                }
            }
            ast::Term::CapturingGroup(group) => {
                let (number, body) = (self.number_at(group.span.start), Box::new(self.choice(&group.body, mode)?));
                self.has_ended[number as usize] = true;
                Term::Capture { number, body, is_backward }
            }
            ast::Term::IgnoreGroup(group) => {
                let modify = |it: &ast::Modifiers| (flags | flags_of(it.enabling)) - flags_of(it.disabling);
                self.choice(&group.body, Mode { flags: group.modifiers.as_ref().map_or(flags, modify), is_backward })?
            }
            // oxc counts a group with modifiers among those that capture.
            ast::Term::IndexedReference(reference) if reference.index as usize > self.group_starts.len() => {
                let digit = Some(reference.index).filter(|&digit| digit < 8 && !flags.is_unicode());
                self.one(classes::of_character(digit.ok_or("Invalid indexed reference")?, flags), mode)
            }
            ast::Term::IndexedReference(reference) => self.back_references(&[reference.index], mode),
            ast::Term::NamedReference(reference) => {
                let numbers = self.names.get(&unescape(&reference.name)).ok_or("Invalid named reference")?.clone();
                self.back_references(&numbers, mode)
            }
        })
    }

    fn one(&mut self, set: CharacterSet, mode: Mode) -> Term {
        self.edge_count += set.edges().len();
        if mode.is_backward { Term::Previous(set) } else { Term::Characters(set, Counts::ONCE) }
    }

    /// The longest member that matches comes first.
    fn members(&mut self, Members { characters, strings }: Members, mode: Mode) -> Term {
        let mut arms = vec![(1, self.one(characters, mode))];
        for mut string in strings {
            if mode.is_backward {
                string.reverse();
            }
            self.size += string.len() + 1;
            let terms = string.iter().map(|&character| self.one(classes::of_character(character, mode.flags), mode));
            arms.push((string.len(), Term::Sequence(terms.collect())));
        }
        let mut order: Vec<(u32, u32)> =
            arms.iter().zip(0..).map(|((length, _), at)| (!(*length as u32), at)).collect();
        order.sort_unstable();
        let take = |&(_, at): &(u32, u32)| std::mem::replace(&mut arms[at as usize].1, Term::Sequence(Vec::new()));
        joined(order.iter().map(take).collect(), Term::Choice)
    }

    fn repeat(&mut self, quantifier: &ast::Quantifier, mode: Mode) -> Result<Term, String> {
        let min = quantifier.min.min(MAX_COUNT) as u32;
        let max = quantifier.max.filter(|&max| max < MAX_COUNT).map_or(UNLIMITED, |max| max as u32);
        let counts = Counts { min, max, is_greedy: quantifier.greedy || min == max };
        let captures = self.number_at(quantifier.span.start)..self.number_at(quantifier.span.end);
        Ok(match self.term(&quantifier.body, mode)? {
            _ if max == 0 => Term::Sequence(Vec::new()),
            Term::Sequence(terms) if terms.is_empty() => Term::Sequence(terms),
            Term::Characters(set, Counts::ONCE) => Term::Characters(set, counts),
            body if counts == Counts::ONCE => body,
            body => {
                self.size += captures.len();
                Term::Repeat { body: Box::new(body), counts, captures }
            }
        })
    }

    /// At most one of the groups that share a name has taken part, and the others match nothing.
    fn back_references(&mut self, numbers: &[u32], Mode { flags, is_backward }: Mode) -> Term {
        self.has_back_references = true;
        self.size += numbers.len();
        let ended = numbers.iter().filter(|&&number| self.has_ended.get(number as usize) == Some(&true));
        let ignores_case = flags.contains(Flags::IGNORE_CASE);
        joined(ended.map(|&number| Term::BackReference { number, ignores_case, is_backward }).collect(), Term::Sequence)
    }
}

fn flags_of(modifier: ast::Modifier) -> Flags {
    let pairs = [
        (ast::Modifier::I, Flags::IGNORE_CASE),
        (ast::Modifier::M, Flags::MULTILINE),
        (ast::Modifier::S, Flags::DOT_ALL),
    ];
    pairs.into_iter().filter(|&(wanted, _)| modifier.contains(wanted)).map(|(_, flag)| flag).collect()
}

fn boundary(kind: ast::BoundaryAssertionKind, flags: Flags) -> Assertion {
    use ast::BoundaryAssertionKind::*;
    match (kind, flags.contains(Flags::MULTILINE)) {
        (Start, false) => Assertion::TextStart,
        (Start, true) => Assertion::LineStart,
        (End, false) => Assertion::TextEnd,
        (End, true) => Assertion::LineEnd,
        _ => Assertion::WordBoundary { is_negated: kind == NegativeBoundary, is_folded: flags.folds_unicode() },
    }
}
