//! Passes over many characters, sixteen at a time: to the end of a run, or to where a match could start.
//!
//! A vector may be read beyond the end of the text, but never beyond the page of a character that is in it.

use super::writer::{END, LAST_START, POSITION, SPARE, Writer};
use crate::runtime::pattern::{CODE_POINTS, CharacterSet, Pattern, RoughSet, Term};
use crate::x64::assembler::Condition::*;
use crate::x64::assembler::Width::{Dword, Qword};
use crate::x64::assembler::{Alu, BytesOp, Gpr, Label, Memory, RAX, RCX, Unary, Xmm};

const LANES: i32 = 16;
const PAGE_BYTES: i32 = 4096;
/// How many of a match's first characters the search knows, and how many of those it looks at.
const PREFIX_LENGTH: usize = 8;
const PROBE_COUNT: usize = 2;
/// The same for a pattern that starts with a choice, whose arms it tells apart.
const ARM_PROBE_COUNT: usize = 5;

/// What can stand at each of the first positions of a match.
type Prefix = [RoughSet; PREFIX_LENGTH];
const UNKNOWN: Prefix = [RoughSet::ALL; PREFIX_LENGTH];

fn either(left: Prefix, right: Prefix) -> Prefix {
    std::array::from_fn(|offset| left[offset].union(right[offset]))
}

/// That of `term` and then of what has the prefix `follow`.
fn prefix_of(term: &Term, follow: Prefix, has_pairs: bool) -> Prefix {
    match term {
        Term::Characters(set, counts) => {
            let (rough, is_paired) = (set.rough(), has_pairs && set.meets_pairs());
            let run = |count: usize| {
                std::array::from_fn(|offset| match offset {
                    1.. if is_paired && count > 0 => RoughSet::ALL,
                    _ if offset < count => rough,
                    _ => follow[offset - count],
                })
            };
            let [min, max] = [counts.min, counts.max].map(|count| (count as usize).min(PREFIX_LENGTH));
            (min..=max).map(run).reduce(either).unwrap_or(UNKNOWN)
        }
        Term::Assert(_) | Term::Lookaround { .. } => follow,
        Term::Previous(_) | Term::BackReference { .. } => UNKNOWN,
        Term::Sequence(terms) => terms.iter().rfold(follow, |follow, term| prefix_of(term, follow, has_pairs)),
        Term::Choice(arms) => {
            arms.iter().map(|arm| prefix_of(arm, follow, has_pairs)).reduce(either).unwrap_or(UNKNOWN)
        }
        Term::Capture { body, .. } => prefix_of(body, follow, has_pairs),
        Term::Repeat { body, counts, .. } => {
            let turn = prefix_of(body, if counts.max == 1 { follow } else { UNKNOWN }, has_pairs);
            if counts.min == 0 { either(turn, follow) } else { turn }
        }
    }
}

/// The same for each arm of the choice that `term` starts with.
fn prefixes_of_arms(term: &Term, follow: Prefix, has_pairs: bool) -> Vec<Prefix> {
    match term {
        Term::Choice(arms) => arms.iter().map(|arm| prefix_of(arm, follow, has_pairs)).collect(),
        Term::Capture { body, .. } => prefixes_of_arms(body, follow, has_pairs),
        Term::Sequence(terms) => {
            let mut rest = terms.iter().skip_while(|term| matches!(term, Term::Assert(_)));
            let Some(first) = rest.next() else { return Vec::new() };
            let rest: Vec<&Term> = rest.collect();
            let follow = rest.into_iter().rfold(follow, |follow, term| prefix_of(term, follow, has_pairs));
            prefixes_of_arms(first, follow, has_pairs)
        }
        _ => Vec::new(),
    }
}

/// For one offset, the arms that each low and each high half of a byte allows. Every eighth arm has the same bit.
type ArmProbe = (i32, [[u8; 16]; 2]);

/// The offsets at which each arm allows only a few characters, all in ASCII, if there are enough of them to pay.
fn arm_probes(arms: &[Prefix]) -> Vec<ArmProbe> {
    const MAX_MEMBERS: u32 = 12;
    let probe = |offset: usize| {
        let mut tables = [[0; 16]; 2];
        for (number, arm) in arms.iter().enumerate() {
            let set = Some(arm[offset]).filter(|set| set.ascii_count() <= MAX_MEMBERS)?.characters();
            for member in Some(set).filter(|set| !set.meets(0x80..CODE_POINTS))?.ranges().flatten() {
                tables[0][member as usize % 16] |= 1 << (number % 8);
                tables[1][member as usize / 16] |= 1 << (number % 8);
            }
        }
        Some((offset as i32, tables))
    };
    let probes: Vec<ArmProbe> = (0..PREFIX_LENGTH).filter_map(probe).take(ARM_PROBE_COUNT).collect();
    if arms.len() > 1 && probes.len() > 1 { probes } else { Vec::new() }
}

impl Writer {
    /// Puts the sixteen units from `offset` on in `xmm0`, each as a byte of at most 255. It overwrites `xmm1`.
    fn load_units(&mut self, offset: i32) {
        let [units, rows] = [Xmm(0), Xmm(1)];
        if self.unit == 1 {
            self.asm.load_bytes(units, self.unit_at(offset));
        } else {
            self.asm.load_bytes(rows, self.tables.vector(std::array::from_fn(|index| [0xFF, 0][index % 2])));
            self.asm.on_bytes(BytesOp::MinWords, units, rows, self.unit_at(offset));
            self.asm.on_bytes(BytesOp::MinWords, rows, rows, self.unit_at(offset + LANES / 2));
            self.asm.on_bytes(BytesOp::PackWords, units, units, rows);
        }
    }

    /// Sets a bit in `rax` for each of the next sixteen positions at which some arm passes all of `probes`.
    fn mask_arms(&mut self, probes: &[ArmProbe]) {
        let [units, allowed, arms] = [Xmm(0), Xmm(1), Xmm(2)];
        self.asm.on_bytes(BytesOp::Equal, arms, arms, arms);
        for &(offset, tables) in probes {
            self.load_units(offset);
            for (half, table) in tables.into_iter().enumerate() {
                if half == 1 {
                    self.asm.shift_words_right(units, units, 4);
                    self.asm.on_bytes(BytesOp::And, units, units, self.tables.vector([7; 16]));
                }
                self.asm.load_bytes(allowed, self.tables.vector(table));
                self.asm.on_bytes(BytesOp::Shuffle, allowed, allowed, units);
                self.asm.on_bytes(BytesOp::And, arms, arms, allowed);
            }
        }
        self.asm.clear_float(units);
        self.asm.on_bytes(BytesOp::Equal, arms, arms, units);
        self.asm.mask_of_bytes(RAX, arms);
        self.asm.unary(Unary::Not, Dword, RAX);
    }

    /// Sets a bit in `target` for each of the sixteen units from `offset` on that is no ASCII member of `set`.
    fn mask_others(&mut self, target: Gpr, set: &CharacterSet, offset: i32) {
        let [units, rows, columns] = [Xmm(0), Xmm(1), Xmm(2)];
        self.load_units(offset);
        let ascii = set.within(0..0x80);
        if let [only, end] = *ascii.edges()
            && end == only + 1
        {
            self.asm.on_bytes(BytesOp::Equal, units, units, self.tables.vector([only as u8; 16]));
            self.asm.mask_of_bytes(target, units);
            return self.asm.unary(Unary::Not, Dword, target);
        }
        // The low half of a character chooses a byte, and the high half a bit in it.
        let mut table = [0; 16];
        ascii.ranges().flatten().for_each(|member| table[member as usize % 16] |= 1 << (member / 16));
        self.asm.load_bytes(rows, self.tables.vector(table));
        self.asm.on_bytes(BytesOp::Shuffle, rows, rows, units);
        self.asm.shift_words_right(units, units, 4);
        self.asm.on_bytes(BytesOp::And, units, units, self.tables.vector([7; 16]));
        self.asm.load_bytes(columns, self.tables.vector(std::array::from_fn(|index| 1 << (index % 8))));
        self.asm.on_bytes(BytesOp::Shuffle, columns, columns, units);
        self.asm.on_bytes(BytesOp::And, rows, rows, columns);
        self.asm.clear_float(units);
        self.asm.on_bytes(BytesOp::Equal, rows, rows, units);
        self.asm.mask_of_bytes(target, rows);
    }

    /// Moves on to the first unit whose bit `mask` sets in `rax`, and falls through, or to `limit`, and jumps to `done`.
    /// Near the end of a page it jumps to `slow` instead. The unit before the position exists.
    fn skip_vectors(&mut self, limit: Gpr, reach: i32, [slow, done]: [Label; 2], mask: impl FnOnce(&mut Writer)) {
        let too_far = self.out_of_line(move |writer| {
            writer.asm.mov(Qword, POSITION, limit);
            writer.asm.jump(done);
        });
        let (next, found) = (self.asm.here(), self.asm.near_label());
        self.asm.lea(Dword, RAX, Memory::at(POSITION, -1));
        self.asm.alu_immediate(Alu::And, Dword, RAX, PAGE_BYTES - 1);
        self.asm.compare_immediate(Dword, RAX, PAGE_BYTES - (LANES + reach) * self.unit);
        self.asm.jump_if(AboveOrEqual, slow);
        mask(self);
        self.asm.alu_immediate(Alu::And, Dword, RAX, (1 << LANES) - 1);
        self.asm.jump_if(NotEqual, found);
        self.advance(LANES);
        self.asm.compare(Qword, POSITION, limit);
        self.asm.jump_if(Below, next);
        self.asm.jump(too_far);
        self.asm.bind(found);
        self.asm.count_trailing_zeros(RAX, RAX);
        self.asm.lea(Qword, POSITION, Memory::indexed(POSITION, RAX, self.unit as u8 - 1, 0));
        self.asm.compare(Qword, POSITION, limit);
        self.asm.jump_if(AboveOrEqual, too_far);
    }

    /// Passes over characters of `set`, but not beyond the position in `limit`, which is the end if there can be pairs.
    pub fn scan(&mut self, set: &CharacterSet, limit: Gpr) {
        /// Runs of a smaller set tend to be short.
        const MIN_MEMBERS: u32 = 11;
        let (units, done) = (set.within(0..self.unit_limit()), self.asm.label());
        if units.edges() == [0, self.unit_limit()] && (!self.has_pairs || set.complement().is_empty()) {
            return self.asm.mov(Qword, POSITION, limit);
        }
        self.asm.compare(Qword, POSITION, limit);
        self.asm.jump_if(AboveOrEqual, done);
        let (next, check) = (self.asm.here(), self.asm.label());
        self.step(set, done);
        if set.rough().ascii_count() >= MIN_MEMBERS {
            let goes_beyond_ascii = units.meets(0x80..self.unit_limit()) || self.is_paired(set);
            if goes_beyond_ascii {
                self.require(&CharacterSet::range(0..0x80), -1, check);
            }
            self.skip_vectors(limit, 0, [check, done], |writer| writer.mask_others(RAX, set, 0));
            if goes_beyond_ascii {
                self.require(&CharacterSet::range(0..0x80), 0, next);
            }
            self.asm.jump(done);
        }
        self.asm.bind(check);
        self.asm.compare(Qword, POSITION, limit);
        self.asm.jump_if(Below, next);
        self.asm.bind(done);
    }

    /// Moves on until a match could start, or to the last start. `first` is what a match has at its own.
    pub fn skip_to_candidate(&mut self, pattern: &Pattern, first: RoughSet) {
        let mut prefix = prefix_of(&pattern.term, UNKNOWN, self.has_pairs);
        prefix[0] = first;
        // The smallest sets tell the most, and among equals those that are furthest apart.
        let mut probes: Vec<(i32, RoughSet)> = (0..).zip(prefix).filter(|(_, set)| set.ascii_count() < 120).collect();
        probes.sort_by_key(|&(offset, set)| (set.ascii_count(), if offset == 0 { i32::MIN } else { -offset }));
        probes.truncate(PROBE_COUNT);
        let Some(reach) = probes.iter().map(|&(offset, _)| offset).max() else { return };
        let probes: Vec<(i32, CharacterSet)> =
            probes.into_iter().map(|(offset, set)| (offset, set.characters())).collect();

        let [rejected, found] = [(); 2].map(|()| self.asm.label());
        self.asm.mov(Qword, RCX, LAST_START);
        let again = self.asm.here();
        self.asm.compare(Qword, POSITION, RCX);
        self.asm.jump_if(AboveOrEqual, found);
        if reach > 0 {
            self.asm.lea(Qword, RAX, self.unit_at(reach));
            self.asm.compare(Qword, RAX, END);
            self.asm.jump_if(AboveOrEqual, rejected);
        }
        probes.iter().for_each(|(offset, set)| self.require(set, *offset, rejected));
        self.asm.jump(found);
        self.asm.bind(rejected);
        self.advance(1);
        let by_arm = arm_probes(&prefixes_of_arms(&pattern.term, UNKNOWN, self.has_pairs));
        if let Some(&(reach, _)) = by_arm.last() {
            self.skip_vectors(RCX, reach, [again, found], |writer| writer.mask_arms(&by_arm));
            return self.asm.bind(found);
        }
        let goes_beyond_ascii = |set: &CharacterSet| set.meets(0x80..self.unit_limit());
        let inverted: Vec<bool> = probes.iter().map(|(_, set)| goes_beyond_ascii(set)).collect();
        self.skip_vectors(RCX, reach, [again, found], |writer| {
            for (((offset, set), &is_inverted), target) in probes.iter().zip(&inverted).zip([RAX, SPARE]) {
                // Either way, a set bit says that the unit could be a member.
                writer.mask_others(target, &if is_inverted { set.complement() } else { set.clone() }, *offset);
                if !is_inverted {
                    writer.asm.unary(Unary::Not, Dword, target);
                }
                if target == SPARE {
                    writer.asm.alu(Alu::And, Dword, RAX, SPARE);
                }
            }
        });
        if inverted.contains(&true) {
            self.asm.jump(again);
        }
        self.asm.bind(found);
    }
}
