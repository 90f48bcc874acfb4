//! A matcher's frame: its registers, its backtracking stack, and its attempts at one start after another.

use std::mem::offset_of;

use super::Search;
use super::characters::Tables;
use super::terms::Surroundings;
use crate::heap::FixedArea;
use crate::runtime::pattern::{Pattern, RoughSet, Verdict};
use crate::x64::assembler::Condition::*;
use crate::x64::assembler::Width::{Dword, Qword};
use crate::x64::assembler::*;

pub const SEARCH: Gpr = RDI;
pub const END: Gpr = RSI;
pub const POSITION: Gpr = RDX;
/// The first free word of the backtracking stack, which grows upwards.
pub const STACK: Gpr = R9;
/// Free within a term, like `rax` and `rcx`.
pub const SPARE: Gpr = SCRATCH;
const REGISTERS: Gpr = R8;
pub const TABLES: Gpr = R10;

pub const TEXT_START: Memory = Memory::at(SEARCH, offset_of!(Search, text) as i32);
pub const LAST_START: Memory = Memory::at(SEARCH, offset_of!(Search, last_start) as i32);

/// A matcher that is ready to be placed.
pub struct Written {
    pub code: Vec<u8>,
    pub tables: Vec<u8>,
    pub slack: usize,
}

type Postponed = Box<dyn FnOnce(&mut Writer)>;

pub struct Writer {
    pub asm: Assembler,
    /// The bytes of a code unit.
    pub unit: i32,
    /// Whether a surrogate pair is one character.
    pub has_pairs: bool,
    pub tables: Tables,
    pub declined: Label,
    stack_full: Label,
    interrupted: Label,
    register_count: u32,
    push_count: usize,
    /// The code that seldom runs, which goes after the rest.
    later: Vec<(Label, Postponed)>,
}

pub fn register(number: u32) -> Memory {
    Memory::at(REGISTERS, 8 * number as i32)
}

/// The word that is `depth` below the top of the stack, the top one being 1.
pub fn stacked(depth: i32) -> Memory {
    Memory::at(STACK, -8 * depth)
}

pub fn write(pattern: &Pattern, is_wide: bool) -> Written {
    let mut asm = Assembler::new(256);
    let [declined, stack_full, interrupted, no_match] = [(); 4].map(|()| asm.label());
    let [set_up, search, attempt, failed, next_start] = [(); 5].map(|()| asm.label());
    let bound_count = 2 * (pattern.capture_count + 1);
    let mut writer = Writer {
        asm,
        unit: 1 + i32::from(is_wide),
        has_pairs: is_wide && pattern.is_unicode,
        tables: Tables::default(),
        declined,
        stack_full,
        interrupted,
        register_count: bound_count,
        push_count: 0,
        later: Vec::new(),
    };
    let first = pattern.first_within_text();
    writer.asm.jump(set_up);
    writer.asm.bind(search);
    if first != RoughSet::EMPTY {
        writer.skip_to_candidate(pattern, first);
        writer.jump_if_within_pair(next_start);
    }
    writer.asm.bind(attempt);
    writer.asm.store(Qword, register(0), POSITION);
    writer.term(&pattern.term, Surroundings::OUTERMOST, failed);
    writer.asm.store(Qword, register(1), POSITION);
    writer.answer(Verdict::Match);

    writer.asm.bind(failed);
    if first != RoughSet::EMPTY {
        writer.poll();
        writer.asm.mov(Qword, POSITION, register(0));
        if let Some(set) = pattern.leading_run() {
            writer.asm.compare(Qword, POSITION, LAST_START);
            writer.asm.jump_if(AboveOrEqual, no_match);
            writer.scan(set, END);
        }
        writer.asm.bind(next_start);
        writer.advance(1);
        writer.asm.compare(Qword, POSITION, LAST_START);
        writer.asm.jump_if(BelowOrEqual, search);
    }
    let endings = [
        (no_match, Verdict::NoMatch),
        (declined, Verdict::Declined),
        (stack_full, Verdict::StackFull),
        (interrupted, Verdict::Interrupted),
    ];
    for (label, verdict) in endings {
        writer.asm.bind(label);
        writer.answer(verdict);
    }
    while let Some((label, write)) = writer.later.pop() {
        writer.asm.bind(label);
        write(&mut writer);
    }

    writer.asm.bind(set_up);
    writer.asm.mov(Qword, TABLES, RCX);
    writer.asm.lea(Qword, STACK, register(writer.register_count));
    (2..bound_count).for_each(|bound| writer.asm.store_immediate(Qword, register(bound), 0));
    if first != pattern.term.first(RoughSet::ALL) {
        writer.asm.compare(Qword, POSITION, TEXT_START);
        writer.asm.jump_if(Equal, attempt);
    }
    writer.asm.jump(search);
    let slack = writer.register_count as usize + 2 * writer.push_count + 1;
    Written { code: writer.asm.finish(), tables: writer.tables.bytes, slack }
}

impl Writer {
    fn answer(&mut self, verdict: Verdict) {
        self.asm.mov_immediate(RAX, verdict as u64);
        self.asm.ret();
    }

    /// Ends the search if the script is to be stopped. Every way of trying again passes one.
    pub fn poll(&mut self) {
        self.asm.mov(Qword, RAX, Memory::at(SEARCH, offset_of!(Search, interrupt) as i32));
        self.asm.test_immediate(Dword, Memory::at(RAX, 0), FixedArea::TERMINATION_WANTED as i32);
        self.asm.jump_if(NotEqual, self.interrupted);
    }

    pub fn check_stack(&mut self) {
        self.asm.compare(Qword, STACK, Memory::at(SEARCH, offset_of!(Search, stack_limit) as i32));
        self.asm.jump_if(AboveOrEqual, self.stack_full);
    }

    /// Moves the position by some code units.
    pub fn advance(&mut self, units: i32) {
        self.asm.alu_immediate(Alu::Add, Qword, POSITION, units * self.unit);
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
        self.out_of_line(|writer| {
            writer.drop_words(1);
            writer.asm.jump_through(stacked(0));
        })
    }

    /// Pushes the position, and gives the label that comes back to it and goes on at `target`.
    pub fn fork(&mut self, target: Label) -> Label {
        self.push(POSITION);
        self.out_of_line(move |writer| {
            writer.poll();
            writer.pop(POSITION);
            writer.asm.jump(target);
        })
    }

    /// A label for code that `write` supplies later, and that does not fall through.
    pub fn out_of_line(&mut self, write: impl FnOnce(&mut Writer) + 'static) -> Label {
        let label = self.asm.label();
        self.later.push((label, Box::new(write)));
        label
    }

    /// Saves the word at `place`, and gives the label that restores it on the way to `fail`.
    pub fn save(&mut self, place: Memory, fail: Label) -> Label {
        self.asm.mov(Qword, RAX, place);
        self.push(RAX);
        self.out_of_line(move |writer| {
            writer.pop(RAX);
            writer.asm.store(Qword, place, RAX);
            writer.asm.jump(fail);
        })
    }
}
