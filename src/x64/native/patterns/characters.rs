//! Tests of single characters. They overwrite `rax`, and those of surrogate pairs the spare register too.

use super::writer::{END, POSITION, SPARE, TABLES, TEXT_START, Writer};
use crate::runtime::pattern::{CODE_POINTS, CharacterSet, RoughSet};
use crate::x64::assembler::Condition::*;
use crate::x64::assembler::Width::{self, Byte, Dword, Qword, Word};
use crate::x64::assembler::{Alu, Extension, Label, Memory, RAX, RSP, Shift};

const LEAD: i32 = 0xD800;
const TRAIL: i32 = 0xDC00;

/// The data of a matcher.
#[derive(Default)]
pub struct Tables {
    pub bytes: Vec<u8>,
    /// Each set of Latin-1 characters with the offset of its table, of which it has one bit in each byte.
    sets: Vec<(CharacterSet, usize)>,
    vectors: Vec<([u8; 16], usize)>,
    /// The subroutine for each set beyond Latin-1.
    searches: Vec<(CharacterSet, Label)>,
}

impl Tables {
    /// The table that tells the members of `set`, and their bit in it.
    fn members(&mut self, set: CharacterSet) -> (usize, u8) {
        let number = self.sets.iter().position(|(known, _)| *known == set).unwrap_or_else(|| {
            let number = self.sets.len();
            let offset = if number.is_multiple_of(8) { self.bytes.len() } else { self.sets[number - 1].1 };
            self.bytes.resize(self.bytes.len().max(offset + 256), 0);
            set.ranges().flatten().for_each(|member| self.bytes[offset + member as usize] |= 1 << (number % 8));
            self.sets.push((set, offset));
            number
        });
        (self.sets[number].1, 1 << (number % 8))
    }

    pub fn vector(&mut self, bytes: [u8; 16]) -> Memory {
        let known = self.vectors.iter().find(|(known, _)| *known == bytes).map(|&(_, offset)| offset);
        let offset = known.unwrap_or_else(|| {
            self.vectors.push((bytes, self.bytes.len()));
            self.bytes.extend(bytes);
            self.bytes.len() - 16
        });
        Memory::at(TABLES, offset as i32)
    }
}

impl Writer {
    pub fn width(&self) -> Width {
        if self.unit == 1 { Byte } else { Word }
    }

    /// One more than the greatest code unit.
    pub fn unit_limit(&self) -> u32 {
        1 << (8 * self.unit)
    }

    /// The code unit that is `offset` units after the position.
    pub fn unit_at(&self, offset: i32) -> Memory {
        Memory::at(POSITION, offset * self.unit)
    }

    /// Whether the characters of `set` may differ in length.
    pub fn is_paired(&self, set: &CharacterSet) -> bool {
        self.has_pairs && set.meets_pairs()
    }

    /// The set for each code unit of a character of `set`, if they all have one unit, or all the same first of two.
    pub fn units_of(&self, set: &CharacterSet) -> Option<Vec<CharacterSet>> {
        if !self.is_paired(set) {
            return Some(vec![set.clone()]);
        }
        let block = set.edges()[0].checked_sub(0x1_0000)? >> 10;
        let (start, lead) = (0x1_0000 + (block << 10), LEAD as u32 + block);
        let trail = |edge: u32| edge - start + TRAIL as u32;
        let trails = || set.ranges().map(|range| trail(range.start)..trail(range.end)).collect();
        (!set.meets(start + 0x400..CODE_POINTS + 1)).then(|| vec![CharacterSet::range(lead..lead + 1), trails()])
    }

    /// Jumps to `fail` unless the code unit at `offset`, which exists, is in `set`.
    pub fn require(&mut self, set: &CharacterSet, offset: i32, fail: Label) {
        let set = set.within(0..self.unit_limit());
        match *set.edges() {
            [0, end] if end == self.unit_limit() => {}
            [only, end] if self.unit == 1 && end == only + 1 => {
                self.asm.compare_immediate(Byte, self.unit_at(offset), (only as i8).into());
                self.asm.jump_if(NotEqual, fail);
            }
            _ => {
                self.asm.extend(Extension::Zero(self.width()), RAX, self.unit_at(offset));
                self.require_loaded(&set, self.unit_limit(), fail);
            }
        }
    }

    /// The same for the character in `rax`. That and all of `set` are below `limit`.
    fn require_loaded(&mut self, set: &CharacterSet, limit: u32, fail: Label) {
        let (start, end, outside) = match *set.edges() {
            [] => return self.asm.jump(fail),
            [start, end] => (start, end, AboveOrEqual),
            [0, start, end, last] if last == limit => (start, end, Below),
            // A set within one alphabet has a table of its own.
            [start, .., end] if start >= 256 && end - start <= 256 => {
                self.require_loaded(&CharacterSet::range(start..end), limit, fail);
                let moved = set.ranges().map(|range| range.start - start..range.end - start).collect();
                return self.look_up(&moved, 256, fail);
            }
            _ => return self.look_up(set, limit, fail),
        };
        self.asm.alu_immediate(Alu::Subtract, Dword, RAX, start as i32);
        self.asm.compare_immediate(Dword, RAX, (end - start) as i32);
        self.asm.jump_if(outside, fail);
    }

    fn look_up(&mut self, set: &CharacterSet, limit: u32, fail: Label) {
        let passed = self.asm.label();
        if limit > 256 {
            let wide = set.within(256..limit);
            let target = match *wide.edges() {
                [] => fail,
                [256, end] if end == limit => passed,
                _ => {
                    let search = self.search_for(wide);
                    self.out_of_line(move |writer| {
                        writer.asm.call_label(search);
                        writer.asm.jump_if(Equal, fail);
                        writer.asm.jump(passed);
                    })
                }
            };
            self.asm.compare_immediate(Dword, RAX, 256);
            self.asm.jump_if(AboveOrEqual, target);
        }
        let (offset, bit) = self.tables.members(set.within(0..256));
        self.asm.test_immediate(Byte, Memory::indexed(TABLES, RAX, 0, offset as i32), (bit as i8).into());
        self.asm.jump_if(Equal, fail);
        self.asm.bind(passed);
    }

    /// A subroutine that clears the zero flag if `rax` is in `set`. It branches, as text keeps to few ranges.
    fn search_for(&mut self, set: CharacterSet) -> Label {
        if let Some(&(_, label)) = self.tables.searches.iter().find(|(known, _)| *known == set) {
            return label;
        }
        let edges = set.edges().to_vec();
        let label = self.out_of_line(move |writer| writer.search_among(&edges, false));
        self.tables.searches.push((set, label));
        label
    }

    fn search_among(&mut self, edges: &[u32], starts_inside: bool) {
        let middle = edges.len() / 2;
        let Some(&edge) = edges.get(middle) else {
            if starts_inside {
                self.asm.test(Qword, RSP, RSP)
            } else {
                self.asm.clear(RAX)
            }
            return self.asm.ret();
        };
        let upper = self.asm.label();
        self.asm.compare_immediate(Dword, RAX, edge as i32);
        self.asm.jump_if(AboveOrEqual, upper);
        self.search_among(&edges[..middle], starts_inside);
        self.asm.bind(upper);
        self.search_among(&edges[middle + 1..], starts_inside ^ middle.is_multiple_of(2));
    }

    /// Jumps to `fail` unless what is at the position, which may be the end, is in `set`.
    pub fn guard(&mut self, set: RoughSet, fail: Label) {
        if set != RoughSet::ALL {
            let passed = self.asm.label();
            self.asm.compare(Qword, POSITION, END);
            self.asm.jump_if(Equal, if set.has_end() { passed } else { fail });
            self.require(&set.characters(), 0, fail);
            self.asm.bind(passed);
        }
    }

    /// Jumps to `other` unless the unit at `offset` is a surrogate of the sort that starts at `first`. It leaves the
    /// surrogate's ten bits in the spare register.
    fn require_half(&mut self, offset: i32, first: i32, other: Label) {
        self.asm.extend(Extension::Zero(Word), SPARE, self.unit_at(offset));
        self.asm.alu_immediate(Alu::Subtract, Dword, SPARE, first);
        self.asm.compare_immediate(Dword, SPARE, 0x400);
        self.asm.jump_if(AboveOrEqual, other);
    }

    /// Jumps to `target` if the position is between the halves of one character.
    pub fn jump_if_within_pair(&mut self, target: Label) {
        if self.has_pairs {
            let outside = self.asm.label();
            self.asm.compare(Qword, POSITION, END);
            self.asm.jump_if(Equal, outside);
            self.require_half(0, TRAIL, outside);
            self.asm.compare(Qword, POSITION, TEXT_START);
            self.asm.jump_if(Equal, outside);
            self.require_half(-1, LEAD, outside);
            self.asm.jump(target);
            self.asm.bind(outside);
        }
    }

    /// Moves back over one character, which exists.
    pub fn retreat(&mut self, is_paired: bool) {
        let again = self.asm.here();
        self.advance(-1);
        if is_paired {
            self.jump_if_within_pair(again);
        }
    }

    /// Moves over the next character, which exists, if it is in `set`. Otherwise it jumps to `fail` without moving.
    pub fn step(&mut self, set: &CharacterSet, fail: Label) {
        let done = self.asm.label();
        if self.is_paired(set) {
            let (single, astral) = (self.asm.label(), set.within(0x1_0000..CODE_POINTS));
            let lead = self.out_of_line(move |writer| {
                writer.asm.lea(Qword, RAX, writer.unit_at(1));
                writer.asm.compare(Qword, RAX, END);
                writer.asm.jump_if(Equal, single);
                writer.asm.lea(Dword, RAX, Memory::at(SPARE, 0x40));
                writer.require_half(1, TRAIL, single);
                writer.asm.shift_immediate(Shift::Left, Dword, RAX, 10);
                writer.asm.alu(Alu::Or, Dword, RAX, SPARE);
                writer.require_loaded(&astral, CODE_POINTS, fail);
                writer.advance(2);
                writer.asm.jump(done);
            });
            self.asm.extend(Extension::Zero(Word), SPARE, self.unit_at(0));
            self.asm.alu_immediate(Alu::Subtract, Dword, SPARE, LEAD);
            self.asm.compare_immediate(Dword, SPARE, 0x400);
            self.asm.jump_if(Below, lead);
            self.asm.bind(single);
        }
        self.require(set, 0, fail);
        self.advance(1);
        self.asm.bind(done);
    }
}
