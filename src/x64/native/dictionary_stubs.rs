//! The part of the stubs for keyed accesses that looks a name up in a dictionary's own table.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword};
use super::super::assembler::*;
use super::cache_stubs::{ENTRY, NAME, OWNER, SHAPE, TARGET};
use super::stubs::StubWriter;
use crate::heap::{Attributes, Bytes, Header, Object, Shape, Storage, Table, ValueList};

const BYTES: usize = Bytes::DATA_OFFSET as usize;
const FIRST_KEY: usize = (ValueList::VALUES_OFFSET + 8 * Table::FIRST_KEY) as usize;

/// A property that was found. `OWNER` is the list that holds its value.
#[derive(Clone, Copy)]
pub struct Entry {
    value: Memory,
    attributes: Memory,
}

impl StubWriter {
    /// If `OWNER` is a dictionary, lets `body` return, given the entry for `NAME`, or else gives up. `key` has the
    /// name's tag.
    pub fn for_dictionary(&mut self, key: Gpr, body: impl FnOnce(&mut Self, Entry)) {
        self.asm.compare_immediate(Byte, Memory::field(SHAPE, offset_of!(Shape, storage)), Storage::Dictionary as i32);
        self.when(Equal, |this| {
            let of_table = |offset| Memory::field(OWNER, offset);
            this.asm.mov(Dword, OWNER, Memory::field(OWNER, offset_of!(Object, properties)));
            this.asm.rotate_right(Qword, SCRATCH, key, 32);
            this.asm.shift_immediate(Shift::Left, Qword, SCRATCH, 32);
            this.asm.alu(Alu::Or, Qword, NAME, SCRATCH);
            this.find_entry();
            this.asm.mov(Dword, TARGET, of_table(Table::ATTRIBUTES_OFFSET));
            this.require_cell(TARGET);
            this.asm.alu(Alu::Add, Dword, TARGET, ENTRY);
            this.asm.mov(Dword, OWNER, of_table(offset_of!(Table, entries)));
            body(this, Entry { value: Memory::field(SHAPE, FIRST_KEY + 8), attributes: Memory::field(TARGET, BYTES) });
        });
    }

    /// Sets `ENTRY` to the number of the key `NAME` in the table `OWNER`, and `SHAPE` as [`Self::try_entry`] does.
    fn find_entry(&mut self) {
        let found = self.asm.label();
        self.asm.mov(Dword, TARGET, Memory::field(OWNER, Table::INDEX_OFFSET));
        self.asm.test(Dword, TARGET, TARGET);
        self.when(Equal, |this| {
            this.asm.mov(Dword, ENTRY, Memory::field(OWNER, offset_of!(Table, used)));
            let earlier = this.asm.here();
            this.try_entry(earlier);
            this.asm.jump(found);
        });
        self.asm.mov(Qword, SCRATCH, NAME);
        self.asm.shift_immediate(Shift::Right, Qword, SCRATCH, 32);
        self.asm.alu(Alu::Xor, Qword, SCRATCH, NAME);
        self.asm.mov_immediate(SHAPE, Table::MULTIPLIER);
        self.asm.multiply(Qword, SCRATCH, SHAPE);
        // From here on it counts bytes in the index.
        self.asm.shift_immediate(Shift::Right, Qword, SCRATCH, 32 - 3);
        let next = self.asm.here();
        self.asm.mov(Dword, SHAPE, Memory::field(TARGET, offset_of!(Header, word)));
        self.asm.alu_immediate(Alu::Subtract, Dword, SHAPE, 8);
        self.asm.alu(Alu::And, Dword, SHAPE, SCRATCH);
        self.asm.alu_immediate(Alu::Add, Dword, SCRATCH, 8);
        self.asm.alu(Alu::Add, Dword, SHAPE, TARGET);
        self.asm.mov(Dword, ENTRY, Memory::field(SHAPE, BYTES));
        self.try_entry(next);
        self.asm.bind(found);
    }

    /// Counts `ENTRY` down, or gives up if it is 0, and jumps to `other` unless that entry has the key. `SHAPE` becomes
    /// the offset of the list, moved on by the entries before that one.
    fn try_entry(&mut self, other: Label) {
        self.asm.alu_immediate(Alu::Subtract, Dword, ENTRY, 1);
        self.give_up_if(Below);
        self.asm.mov(Dword, SHAPE, ENTRY);
        self.asm.shift_immediate(Shift::Left, Dword, SHAPE, 4);
        self.asm.alu(Alu::Add, Dword, SHAPE, Memory::field(OWNER, offset_of!(Table, entries)));
        self.asm.compare(Qword, NAME, Memory::field(SHAPE, FIRST_KEY));
        self.asm.jump_if(NotEqual, other);
    }

    pub fn load_entry(&mut self, entry: Entry) {
        self.asm.test_immediate(Byte, entry.attributes, Attributes::ACCESSOR.bits().into());
        self.give_up_if(NotEqual);
        self.asm.mov(Qword, RAX, entry.value);
        self.asm.ret();
    }

    pub fn store_entry(&mut self, entry: Entry) {
        self.asm.test_immediate(Byte, entry.attributes, Attributes::WRITABLE.bits().into());
        self.give_up_if(Equal);
        self.store_and_return(entry.value);
    }
}
