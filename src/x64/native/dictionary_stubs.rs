//! The part of the stubs for keyed accesses and queries that looks a key up in a hash table.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword, Word};
use super::super::assembler::*;
use super::cache_stubs::{ENTRY, NAME, OWNER, SHAPE, TARGET};
use super::stubs::StubWriter;
use crate::heap::{
    Attributes, Bytes, CellKind, CellState, Header, JsString, Object, Shape, Storage, Table, Value, ValueList,
};

const BYTES: usize = Bytes::DATA_OFFSET as usize;
const FIRST_KEY: usize = (ValueList::VALUES_OFFSET + 8 * Table::FIRST_KEY) as usize;

/// The shape of the object whose table is searched. No access that searches has a fourth input.
const HOLDER: Gpr = R9;
const FOUND_VALUE: Memory = Memory::field(SHAPE, FIRST_KEY + 8);

/// A property that was found. `OWNER` is the list that holds its value.
#[derive(Clone, Copy)]
pub struct Entry {
    value: Memory,
    attributes: Memory,
}

impl StubWriter {
    /// If `OWNER` is a dictionary, lets `body` return, given the entry for `NAME`. Where the object neither has nor
    /// inherits that name, it returns `absent`, if there is one. Otherwise it gives up. `key` has the name's tag.
    pub fn for_dictionary(&mut self, key: Gpr, absent: Option<Value>, body: impl FnOnce(&mut Self, Entry)) {
        self.compare_storage(SHAPE, Storage::Dictionary);
        self.when(Equal, |this| {
            let of_table = |offset| Memory::field(OWNER, offset);
            let missing = this.asm.label();
            this.asm.mov(Dword, HOLDER, SHAPE);
            this.asm.mov(Dword, OWNER, Memory::field(OWNER, offset_of!(Object, properties)));
            this.tag_name(key);
            this.find_entry(missing);
            this.asm.mov(Dword, TARGET, of_table(Table::ATTRIBUTES_OFFSET));
            this.require_cell(TARGET);
            this.asm.alu(Alu::Add, Dword, TARGET, ENTRY);
            this.asm.mov(Dword, OWNER, of_table(offset_of!(Table, entries)));
            body(this, Entry { value: FOUND_VALUE, attributes: Memory::field(TARGET, BYTES) });
            this.asm.bind(missing);
            match absent {
                Some(answer) => this.return_unless_inherited(key, answer),
                None => this.give_up(),
            }
        });
    }

    /// Returns `answer` if `HOLDER` and its prototypes are plain objects, and none of the latter has the name.
    fn return_unless_inherited(&mut self, key: Gpr, answer: Value) {
        self.require_name(key);
        let next = self.asm.here();
        self.require_plain(HOLDER);
        self.asm.mov(Dword, OWNER, Memory::field(HOLDER, offset_of!(Shape, prototype)));
        self.asm.test(Dword, OWNER, OWNER);
        self.when(Equal, |this| this.return_value(answer));
        self.asm.mov(Dword, HOLDER, Memory::field(OWNER, offset_of!(Header, word)));
        self.compare_storage(HOLDER, Storage::Watched);
        self.give_up_if(NotEqual);
        self.asm.mov(Dword, OWNER, Memory::field(OWNER, offset_of!(Object, properties)));
        self.find_entry(next);
        self.jump_if_cell_is_absent(next);
        self.give_up();
    }

    /// Whether a plain object has a key of its own, which comes first. An array is asked only for its elements.
    pub fn has_own_property(&mut self) {
        let (key, object) = (RDX, RCX);
        let [present, absent] = [self.asm.label(), self.asm.label()];
        self.asm.mov(Dword, OWNER, object);
        self.asm.mov(Dword, HOLDER, Memory::field(OWNER, offset_of!(Header, word)));
        self.asm.compare_tag(key, Value::TAG_INT32);
        self.when(Equal, |this| this.find_element(key, present, absent));
        self.require_plain(HOLDER);
        self.name_of(key);
        self.require_name(key);
        self.tag_name(key);
        self.asm.mov(Dword, OWNER, Memory::field(OWNER, offset_of!(Object, properties)));
        self.compare_storage(HOLDER, Storage::Fields);
        self.asm.move_if(Equal, Dword, OWNER, Memory::field(HOLDER, Shape::FIELDS_OFFSET));
        self.asm.test(Dword, OWNER, OWNER);
        self.asm.jump_if(Equal, absent);
        self.find_entry(absent);
        self.compare_storage(HOLDER, Storage::Fields);
        self.when(Equal, |this| {
            this.asm.extend(Extension::Zero(Word), SCRATCH, Memory::field(HOLDER, offset_of!(Shape, field_count)));
            this.asm.compare(Dword, ENTRY, SCRATCH);
            this.asm.jump_if(AboveOrEqual, absent);
        });
        self.compare_storage(HOLDER, Storage::Watched);
        self.when(Equal, |this| this.jump_if_cell_is_absent(absent));
        for (label, answer) in [(present, Value::TRUE), (absent, Value::FALSE)] {
            self.asm.bind(label);
            self.return_value(answer);
        }
    }

    /// Jumps as `OWNER`, a plain object or an array, has an element at `index` or not.
    fn find_element(&mut self, index: Gpr, present: Label, absent: Label) {
        self.asm.compare_immediate(Byte, Memory::field(HOLDER, offset_of!(Shape, kind)), CellKind::Array as i32);
        self.when(NotEqual, |this| this.require_plain(HOLDER));
        self.asm.test(Dword, index, index);
        self.give_up_if(Sign);
        self.asm.mov(Dword, OWNER, Memory::field(OWNER, offset_of!(Object, elements)));
        self.asm.compare_immediate(Byte, Memory::field(OWNER, offset_of!(Header, kind)), CellKind::Table as i32);
        self.when(Equal, |this| {
            this.asm.mov(Qword, NAME, index);
            this.find_entry(absent);
            this.asm.jump(present);
        });
        self.asm.compare(Dword, index, Memory::field(OWNER, offset_of!(Header, word)));
        self.asm.jump_if(AboveOrEqual, absent);
        self.asm.lea(Dword, ENTRY, Memory::indexed(OWNER, index, 3, ValueList::VALUES_OFFSET as i32));
        self.asm.compare_tag(Memory::field(ENTRY, 0), Value::TAG_HOLE);
        self.asm.jump_if(Equal, absent);
        self.asm.jump(present);
    }

    fn compare_storage(&mut self, shape: Gpr, storage: Storage) {
        self.asm.compare_immediate(Byte, Memory::field(shape, offset_of!(Shape, storage)), storage as i32);
    }

    fn require_plain(&mut self, shape: Gpr) {
        self.asm.compare_immediate(Byte, Memory::field(shape, offset_of!(Shape, kind)), CellKind::Object as i32);
        self.give_up_if(NotEqual);
    }

    /// Gives up unless `NAME` is an interned string that is no index. Only then does a miss in a table mean anything.
    fn require_name(&mut self, key: Gpr) {
        self.require_tag(key, Value::TAG_STRING);
        self.asm.mov(Dword, SCRATCH, NAME);
        self.asm.mov(Dword, SCRATCH, Memory::field(SCRATCH, offset_of!(JsString, flags)));
        self.asm.alu_immediate(Alu::And, Dword, SCRATCH, (JsString::INTERNED | JsString::ARRAY_INDEX) as i32);
        self.asm.compare_immediate(Dword, SCRATCH, JsString::INTERNED as i32);
        self.give_up_if(NotEqual);
    }

    fn tag_name(&mut self, key: Gpr) {
        self.asm.rotate_right(Qword, SCRATCH, key, 32);
        self.asm.shift_immediate(Shift::Left, Qword, SCRATCH, 32);
        self.asm.alu(Alu::Or, Qword, NAME, SCRATCH);
    }

    /// For the entry that was found in a watched object's table.
    fn jump_if_cell_is_absent(&mut self, absent: Label) {
        self.asm.mov(Dword, TARGET, FOUND_VALUE);
        self.compare_cell_state(CellState::Deleted);
        self.asm.jump_if(BelowOrEqual, absent);
    }

    /// Sets `ENTRY` to the number of the key `NAME` in the table `OWNER`, and `SHAPE` as [`Self::try_entry`] does.
    fn find_entry(&mut self, missing: Label) {
        let found = self.asm.label();
        self.asm.mov(Dword, TARGET, Memory::field(OWNER, Table::INDEX_OFFSET));
        self.asm.test(Dword, TARGET, TARGET);
        self.when(Equal, |this| {
            this.asm.mov(Dword, ENTRY, Memory::field(OWNER, offset_of!(Table, used)));
            let earlier = this.asm.here();
            this.try_entry(earlier, missing);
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
        self.try_entry(next, missing);
        self.asm.bind(found);
    }

    /// Counts `ENTRY` down, or jumps to `missing` if it is 0, and jumps to `other` unless that entry has the key. `SHAPE` becomes
    /// the offset of the list, moved on by the entries before that one.
    fn try_entry(&mut self, other: Label, missing: Label) {
        self.asm.alu_immediate(Alu::Subtract, Dword, ENTRY, 1);
        self.asm.jump_if(Below, missing);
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
