//! A matcher's frame: its registers, its backtracking stack, its tests of characters, and the search for a start.

use std::mem::offset_of;

use super::{MATCH, NO_MATCH, STACK_FULL, Search};
use crate::runtime::pattern::{ByteSet, Pattern};
use crate::x64::assembler::Condition::{self, *};
use crate::x64::assembler::Width::{Byte, Dword, Qword};
use crate::x64::assembler::*;

pub const SEARCH: Gpr = RDI;
pub const END: Gpr = RSI;
pub const POSITION: Gpr = RDX;
/// The first free word of the backtracking stack, which grows upwards.
pub const STACK: Gpr = R8;
/// Free within a term, like `rax` and `rcx`.
pub const SPARE: Gpr = SCRATCH;
const REGISTERS: Gpr = R9;
const TABLES: Gpr = R10;

/// A matcher that is ready to be placed.
pub struct Written {
    pub code: Vec<u8>,
    /// 256 bytes for each eight sets.
    pub tables: Vec<u8>,
    pub slack: usize,
}

type Postponed = Box<dyn FnOnce(&mut Writer)>;

pub struct Writer {
    pub asm: Assembler,
    pub stack_full: Label,
    sets: Vec<ByteSet>,
    register_count: u32,
    push_count: usize,
    /// The code that runs only on backtracking, which goes after the rest.
    later: Vec<(Label, Postponed)>,
}

pub fn search_field(offset: usize) -> Memory {
    Memory::at(SEARCH, offset as i32)
}

pub fn register(number: u32) -> Memory {
    Memory::at(REGISTERS, 8 * number as i32)
}

/// The word that is `depth` below the top of the stack, the top one being 1.
pub fn stacked(depth: i32) -> Memory {
    Memory::at(STACK, -8 * depth)
}

pub fn write(pattern: &Pattern) -> Written {
    let mut asm = Assembler::new(256);
    let [stack_full, set_up, search, attempt, failed, no_match] = [(); 6].map(|()| asm.label());
    let bound_count = 2 * (pattern.capture_count + 1);
    let mut writer =
        Writer { asm, stack_full, sets: Vec::new(), register_count: bound_count, push_count: 0, later: Vec::new() };
    writer.asm.jump(set_up);
    writer.asm.bind(search);
    let is_anchored = pattern.term.is_anchored();
    writer.skip_to_candidate(if is_anchored { ByteSet::ALL } else { pattern.term.first(ByteSet::ALL) }, attempt);
    writer.asm.bind(attempt);
    writer.asm.store(Qword, register(0), POSITION);
    writer.term(&pattern.term, super::terms::Surroundings::OUTERMOST, failed);
    writer.asm.store(Qword, register(1), POSITION);
    writer.answer(MATCH);

    writer.asm.bind(failed);
    if !is_anchored {
        writer.asm.mov(Qword, POSITION, register(0));
        writer.asm.alu_immediate(Alu::Add, Qword, POSITION, 1);
        writer.asm.compare(Qword, POSITION, search_field(offset_of!(Search, last_start)));
        writer.asm.jump_if(BelowOrEqual, search);
    }
    writer.asm.bind(no_match);
    writer.answer(NO_MATCH);
    writer.asm.bind(stack_full);
    writer.answer(STACK_FULL);
    while let Some((label, write)) = writer.later.pop() {
        writer.asm.bind(label);
        write(&mut writer);
    }

    writer.asm.bind(set_up);
    let given = [
        (END, offset_of!(Search, end)),
        (POSITION, offset_of!(Search, start)),
        (REGISTERS, offset_of!(Search, registers)),
        (TABLES, offset_of!(Search, tables)),
    ];
    given.into_iter().for_each(|(target, offset)| writer.asm.mov(Qword, target, search_field(offset)));
    writer.asm.lea(Qword, STACK, register(writer.register_count));
    (2..bound_count).for_each(|bound| writer.asm.store_immediate(Qword, register(bound), 0));
    writer.asm.jump(search);

    let table = |sets: &[ByteSet]| {
        let bits = |byte| sets.iter().rfold(0, |bits, set| bits << 1 | u8::from(set.contains(byte)));
        (0..=u8::MAX).map(bits).collect::<Vec<u8>>()
    };
    let tables = writer.sets.chunks(8).flat_map(table).collect();
    Written { code: writer.asm.finish(), tables, slack: writer.register_count as usize + 2 * writer.push_count + 1 }
}

impl Writer {
    fn answer(&mut self, answer: u32) {
        self.asm.mov_immediate(RAX, answer.into());
        self.asm.ret();
    }

    /// Moves on until the next character is one of `first`, or the last start is reached.
    fn skip_to_candidate(&mut self, first: ByteSet, found: Label) {
        if first != ByteSet::ALL {
            self.asm.mov(Qword, RCX, search_field(offset_of!(Search, last_start)));
            self.scan(first.complement(), RCX, found);
        }
    }

    /// Passes over characters of `set`, but not beyond the position in `limit`. It ends at `done`, which must follow.
    pub fn scan(&mut self, set: ByteSet, limit: Gpr, done: Label) {
        self.asm.compare(Qword, POSITION, limit);
        self.asm.jump_if(AboveOrEqual, done);
        if set == ByteSet::ALL {
            return self.asm.mov(Qword, POSITION, limit);
        }
        let next = self.asm.here();
        self.require(set, 0, done);
        self.asm.alu_immediate(Alu::Add, Qword, POSITION, 1);
        self.asm.compare(Qword, POSITION, limit);
        self.asm.jump_if(Below, next);
    }

    /// Jumps to `fail` unless the character `offset` after the position, which exists, is in `set`.
    pub fn require(&mut self, set: ByteSet, offset: i32, fail: Label) {
        if set != ByteSet::ALL {
            let is_member = self.test(set, offset);
            self.asm.jump_if(is_member.negated(), fail);
        }
    }

    /// Looks at a character, and gives the condition that holds if it is in `set`. It may overwrite `rax`.
    pub fn test(&mut self, set: ByteSet, offset: i32) -> Condition {
        let character = Memory::at(POSITION, offset);
        let single = set.only().map(|byte| (byte, Equal)).or(set.complement().only().map(|byte| (byte, NotEqual)));
        if let Some((byte, condition)) = single {
            self.asm.compare_immediate(Byte, character, (byte as i8).into());
            return condition;
        }
        let number = self.sets.iter().position(|&known| known == set).unwrap_or_else(|| {
            self.sets.push(set);
            self.sets.len() - 1
        });
        self.asm.extend(Extension::Zero(Byte), RAX, character);
        let entry = Memory::indexed(TABLES, RAX, 0, 256 * (number / 8) as i32);
        self.asm.test_immediate(Byte, entry, ((1u8 << (number % 8)) as i8).into());
        NotEqual
    }

    pub fn new_register(&mut self) -> Memory {
        self.register_count += 1;
        register(self.register_count - 1)
    }

    pub fn push(&mut self, value: Gpr) {
        self.push_count += 1;
        self.asm.store(Qword, stacked(0), value);
        self.asm.alu_immediate(Alu::Add, Qword, STACK, 8);
    }

    pub fn drop_words(&mut self, count: i32) {
        self.asm.alu_immediate(Alu::Subtract, Qword, STACK, 8 * count);
    }

    pub fn pop(&mut self, target: Gpr) {
        self.drop_words(1);
        self.asm.mov(Qword, target, stacked(0));
    }

    pub fn push_label(&mut self, label: Label) {
        self.asm.lea(Qword, RAX, Place::Label(label));
        self.push(RAX);
    }

    /// A label that goes on at the one which was pushed last.
    pub fn popped_label(&mut self) -> Label {
        self.on_backtrack(|writer| {
            writer.drop_words(1);
            writer.asm.jump_through(stacked(0));
        })
    }

    /// A label for code that `write` supplies later, and that does not fall through.
    pub fn on_backtrack(&mut self, write: impl FnOnce(&mut Writer) + 'static) -> Label {
        let label = self.asm.label();
        self.later.push((label, Box::new(write)));
        label
    }

    /// Saves the word at `place`, and gives the label that restores it on the way to `fail`.
    pub fn save(&mut self, place: Memory, fail: Label) -> Label {
        self.asm.mov(Qword, RAX, place);
        self.push(RAX);
        self.on_backtrack(move |writer| {
            writer.pop(RAX);
            writer.asm.store(Qword, place, RAX);
            writer.asm.jump(fail);
        })
    }

    /// Sets `target` to 1 if the character `offset` after the position is in `set`, and to 0 if the text ends at `edge`.
    pub fn classify(&mut self, target: Gpr, set: ByteSet, offset: i32, edge: Memory) {
        let done = self.asm.near_label();
        self.asm.clear(target);
        self.asm.compare(Qword, POSITION, edge);
        self.asm.jump_if(Equal, done);
        self.require(set, offset, done);
        self.asm.alu_immediate(Alu::Add, Dword, target, 1);
        self.asm.bind(done);
    }
}
