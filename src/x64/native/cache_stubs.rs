//! Generic accesses to globals, properties and elements, as far as the inline caches cover them.
//!
//! They do what the interpreter's short ways do, and leave whatever would change feedback, break an assumption or
//! need the barrier to the runtime. Until then they keep the node's inputs and its request.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword, Word};
use super::super::assembler::*;
use super::super::fixed::Stub;
use super::dictionary_stubs::Entry;
use super::stubs::StubWriter;
use crate::heap::{
    AccessorPair, Array, Attributes, CellState, ElementsKind, Field, HOST_DATA_OFFSET, Header, JsString, Kinds, Object,
    PropertyCell, Shape, TypedArray, Value, ValueList,
};
use crate::runtime::{
    CacheEntry, GlobalSlot, Handler, MegamorphicCache, MegamorphicEntry, MoreEntries, Observed, PropertySlot,
    Transition,
};

const RECEIVER: Gpr = RDX;
const KEY: Gpr = RCX;
const SLOT: Gpr = RDI;
/// The offset of the interned string or symbol.
pub const NAME: Gpr = RAX;
pub const SHAPE: Gpr = R10;
pub const ENTRY: Gpr = RBX;
/// The offset of the cell that is read or written.
pub const OWNER: Gpr = R13;
/// The entry's field, cell or transition.
pub const TARGET: Gpr = R12;
/// What is stored.
const VALUE: Gpr = R14;
/// The object that gets a new field. No access has a fourth input.
const GROWING: Gpr = R9;

const HOST: usize = HOST_DATA_OFFSET as usize;
const OBSERVED: Memory = Memory::field(SLOT, offset_of!(PropertySlot, first.observed));
const MORE: Memory = Memory::field(SLOT, offset_of!(PropertySlot, more));
const HANDLER: Memory = Memory::field(ENTRY, offset_of!(CacheEntry, handler));
const CELL_VALUE: Memory = Memory::field(TARGET, offset_of!(PropertyCell, value));

impl StubWriter {
    pub fn load_global(&mut self) {
        self.asm.mov(Dword, OWNER, Memory::field(SLOT, offset_of!(GlobalSlot, value_offset)));
        self.require_cell(OWNER);
        self.return_unless_hole(Memory::field(OWNER, 0));
    }

    pub fn store_global(&mut self) {
        self.asm.mov(Qword, VALUE, RECEIVER);
        self.asm.mov(Dword, OWNER, Memory::field(SLOT, offset_of!(GlobalSlot, holder)));
        self.require_cell(OWNER);
        self.asm.mov(Dword, TARGET, Memory::field(SLOT, offset_of!(GlobalSlot, field)));
        self.asm.test(Dword, TARGET, TARGET);
        self.when(Equal, |this| {
            this.asm.mov(Dword, TARGET, OWNER);
            this.store_cell();
        });
        self.require_overwritten_field();
        self.asm.mov(Dword, ENTRY, Memory::field(SLOT, offset_of!(GlobalSlot, value_offset)));
        self.store_and_return(Memory::field(ENTRY, 0));
    }

    pub fn load_named(&mut self) {
        self.shape_of_receiver();
        self.find_named(MegamorphicCache::Loads);
        self.follow_load();
    }

    pub fn store_named(&mut self) {
        self.asm.mov(Qword, VALUE, RCX);
        self.shape_of_object();
        self.find_named(MegamorphicCache::Stores);
        self.follow_store();
    }

    pub fn load_megamorphic(&mut self) {
        self.shape_of_object_or(Stub::LoadNamed);
        self.probe_shared(MegamorphicCache::Loads, Stub::RunOperator);
        self.follow_load();
    }

    pub fn load_by_name(&mut self) {
        self.find_by_name(MegamorphicCache::Loads, Stub::LoadKeyed);
        self.follow_load();
    }

    /// Sets `NAME` to a symbol or string, or to the string's interned twin if it has one.
    pub fn name_of(&mut self, key: Gpr) {
        self.asm.mov(Dword, NAME, key);
        self.asm.compare_tag(key, Value::TAG_SYMBOL);
        self.when(NotEqual, |this| {
            this.require_tag(key, Value::TAG_STRING);
            this.asm.test_immediate(Byte, Memory::field(NAME, offset_of!(JsString, flags)), JsString::HAS_TWIN as i32);
            this.when(NotEqual, |this| this.asm.mov(Dword, NAME, Memory::field(NAME, offset_of!(JsString, owner))));
        });
    }

    pub fn compare_cell_state(&mut self, state: CellState) {
        self.asm.compare_immediate(Byte, Memory::field(TARGET, offset_of!(PropertyCell, state)), state as i32);
    }

    pub fn require_absent(&mut self) {
        self.compare_cell_state(CellState::Deleted);
        self.give_up_if(Above);
    }

    pub fn store_by_name(&mut self) {
        self.asm.mov(Qword, VALUE, R8);
        self.find_by_name(MegamorphicCache::Stores, Stub::StoreKeyed);
        self.follow_store();
    }

    /// The straight way for a key that is an interned string or a symbol.
    fn find_by_name(&mut self, cache: MegamorphicCache, otherwise: Stub) {
        self.shape_of_object();
        self.asm.rotate_right(Qword, SCRATCH, KEY, 32);
        self.asm.alu_immediate(Alu::Subtract, Dword, SCRATCH, Value::TAG_STRING as i32);
        self.asm.compare_immediate(Dword, SCRATCH, (Value::TAG_SYMBOL - Value::TAG_STRING) as i32);
        self.asm.jump_if(Above, self.label(otherwise));
        self.asm.mov(Dword, NAME, KEY);
        self.probe_shared(cache, otherwise);
    }

    pub fn store_megamorphic(&mut self) {
        self.asm.mov(Qword, VALUE, RCX);
        self.shape_of_object();
        self.probe_shared(MegamorphicCache::Stores, Stub::RunOperator);
        self.follow_store();
    }

    pub fn load_keyed(&mut self) {
        self.shape_of_object();
        self.asm.compare_tag(KEY, Value::TAG_INT32);
        self.when(Equal, |this| {
            let element = this.present_element();
            this.asm.mov(Qword, RAX, element);
            this.asm.ret();
        });
        self.load_by_spelled_index();
        self.find_keyed(MegamorphicCache::Loads, Self::load_entry);
        self.follow_load();
    }

    /// Returns a dense element, if the key is a string that is known to be its index.
    fn load_by_spelled_index(&mut self) {
        self.asm.compare_tag(KEY, Value::TAG_STRING);
        self.when(Equal, |this| {
            this.asm.mov(Dword, NAME, KEY);
            let flags = Memory::field(NAME, offset_of!(JsString, flags));
            this.asm.test_immediate(Byte, flags, JsString::ARRAY_INDEX as i32);
            this.when(NotEqual, |this| {
                this.require_flag(OBSERVED, Observed::MANY_KEYS.bits());
                this.asm.mov(Dword, NAME, Memory::field(NAME, offset_of!(JsString, hash)));
                let element = this.dense_element(NAME);
                this.asm.mov(Qword, RAX, element);
                this.asm.ret();
            });
        });
    }

    pub fn store_keyed(&mut self) {
        self.asm.mov(Qword, VALUE, R8);
        self.shape_of_object();
        self.asm.compare_tag(KEY, Value::TAG_INT32);
        self.when(Equal, Self::store_element);
        self.find_keyed(MegamorphicCache::Stores, Self::store_entry);
        self.follow_store();
    }

    fn store_element(&mut self) {
        let (element, kind) = (self.present_element(), Memory::field(SHAPE, offset_of!(Shape, elements_kind)));
        self.asm.compare_immediate(Byte, kind, ElementsKind::Frozen as i32);
        self.give_up_if(Equal);
        self.asm.compare_immediate(Byte, kind, ElementsKind::PackedDouble as i32);
        self.when(Below, |this| this.require_tag(VALUE, Value::TAG_INT32));
        self.asm.compare_immediate(Byte, kind, ElementsKind::PackedDouble as i32);
        self.when(AboveOrEqual, |this| {
            this.asm.compare_immediate(Byte, kind, ElementsKind::PackedAny as i32);
            this.when(Below, |this| {
                this.asm.compare_tag(VALUE, Value::TAG_INT32);
                this.give_up_if(Above);
                this.when(Equal, |this| {
                    this.asm.integer_to_float(Dword, FLOAT_SCRATCH, VALUE);
                    this.asm.float_to_bits(VALUE, FLOAT_SCRATCH);
                });
            });
        });
        self.store_and_return(element);
    }

    pub fn require_cell(&mut self, cell: Gpr) {
        self.asm.test(Dword, cell, cell);
        self.give_up_if(Equal);
    }

    pub fn require_flag(&mut self, byte: Memory, flag: u8) {
        self.asm.test_immediate(Byte, byte, flag.into());
        self.give_up_if(Equal);
    }

    fn return_unless_hole(&mut self, place: Memory) {
        self.asm.compare_tag(place, Value::TAG_HOLE);
        self.give_up_if(Equal);
        self.asm.mov(Qword, RAX, place);
        self.asm.ret();
    }

    fn return_undefined(&mut self) {
        self.return_value(Value::UNDEFINED);
    }

    pub fn return_value(&mut self, value: Value) {
        self.asm.mov_immediate(RAX, value.bits());
        self.asm.ret();
    }

    /// Sets `OWNER` and `SHAPE`.
    pub fn shape_of_object(&mut self) {
        self.shape_of_object_or(Stub::RunOperator);
    }

    fn shape_of_object_or(&mut self, for_primitive: Stub) {
        self.asm.compare_tag(RECEIVER, Value::TAG_OBJECT);
        self.asm.jump_if(NotEqual, self.label(for_primitive));
        self.asm.mov(Dword, OWNER, RECEIVER);
        self.asm.mov(Dword, SHAPE, Memory::field(OWNER, offset_of!(Header, word)));
    }

    /// The same for any value, as [`CacheEntry::shape_of`] has it. A double is left to the runtime.
    fn shape_of_receiver(&mut self) {
        self.asm.mov(Dword, OWNER, RECEIVER);
        self.asm.compare_tag(RECEIVER, Value::TAG_INT32);
        self.give_up_if(Below);
        self.asm.mov(Dword, SHAPE, SCRATCH);
        self.asm.compare_immediate(Dword, SCRATCH, Value::TAG_OBJECT as i32);
        self.when(Equal, |this| this.asm.mov(Dword, SHAPE, Memory::field(OWNER, offset_of!(Header, word))));
    }

    /// Jumps to `found` with `ENTRY` set, if the site has one for the shape.
    fn probe_site(&mut self, found: Label) {
        self.asm.mov(Dword, ENTRY, SLOT);
        self.asm.compare(Dword, SHAPE, Memory::field(ENTRY, offset_of!(CacheEntry, shape)));
        self.asm.jump_if(Equal, found);
        self.asm.mov(Dword, SCRATCH, MORE);
        self.require_cell(SCRATCH);
        let entries = HOST + offset_of!(MoreEntries, entries)..HOST + size_of::<MoreEntries>();
        let shared = self.asm.label();
        for (position, offset) in entries.step_by(size_of::<CacheEntry>()).take(MoreEntries::CAPACITY).enumerate() {
            if position == MoreEntries::KEPT_IF_MEGAMORPHIC {
                self.asm.test_immediate(Byte, OBSERVED, Observed::MEGAMORPHIC.bits().into());
                self.asm.jump_if(NotEqual, shared);
            }
            self.asm.lea(Dword, ENTRY, Memory::at(SCRATCH, offset as i32));
            self.asm.compare(Dword, SHAPE, Memory::field(SCRATCH, offset + offset_of!(CacheEntry, shape)));
            self.asm.jump_if(Equal, found);
        }
        self.require_flag(OBSERVED, Observed::MEGAMORPHIC.bits());
        self.asm.bind(shared);
    }

    /// Sets `ENTRY`.
    pub fn probe_shared(&mut self, cache: MegamorphicCache, on_miss: Stub) {
        self.asm.rotate_right(Dword, ENTRY, NAME, 32 - 13);
        self.asm.alu(Alu::Xor, Dword, ENTRY, SHAPE);
        self.asm.multiply_immediate(Dword, ENTRY, ENTRY, MegamorphicCache::MULTIPLIER as i32);
        self.asm.shift_immediate(Shift::Right, Dword, ENTRY, (32 - MegamorphicCache::INDEX_BITS) as u8);
        self.asm.shift_immediate(Shift::Left, Dword, ENTRY, size_of::<MegamorphicEntry>().ilog2() as u8);
        self.asm.alu_immediate(Alu::Add, Dword, ENTRY, cache.offset() as i32);
        for (expected, offset) in
            [(SHAPE, offset_of!(MegamorphicEntry, entry.shape)), (NAME, offset_of!(MegamorphicEntry, key))]
        {
            self.asm.compare(Dword, expected, Memory::field(ENTRY, offset));
            self.asm.jump_if(NotEqual, self.label(on_miss));
        }
    }

    fn find_named(&mut self, cache: MegamorphicCache) {
        let found = self.asm.label();
        self.probe_site(found);
        self.probe_shared(cache, Stub::RunOperator);
        self.asm.bind(found);
    }

    /// The same for a key that is a symbol, or a string that is interned or has an interned twin.
    fn find_keyed(&mut self, cache: MegamorphicCache, use_entry: fn(&mut Self, Entry)) {
        let found = self.asm.label();
        self.name_of(KEY);
        // A string that is still not interned, or is an index, matches no entry.
        self.asm.test_immediate(Byte, OBSERVED, Observed::MANY_KEYS.bits().into());
        self.when(Equal, |this| {
            let only_key = Memory::field(SCRATCH, HOST + offset_of!(MoreEntries, key));
            this.asm.mov(Dword, SCRATCH, MORE);
            this.require_cell(SCRATCH);
            this.asm.compare(Dword, NAME, only_key);
            this.give_up_if(NotEqual);
            this.probe_site(found);
        });
        self.for_dictionary(KEY, (cache == MegamorphicCache::Loads).then_some(Value::UNDEFINED), use_entry);
        self.probe_shared(cache, Stub::RunOperator);
        self.asm.bind(found);
    }

    /// The place of the dense element at the int32 `KEY`, if it is no hole. `OWNER` becomes the list.
    fn present_element(&mut self) -> Memory {
        let found = self.asm.label();
        self.probe_site(found);
        self.asm.bind(found);
        self.asm.compare_immediate(
            Byte,
            Memory::field(SLOT, offset_of!(PropertySlot, first.handler)),
            Handler::Element as i32,
        );
        self.give_up_if(NotEqual);
        self.dense_element(KEY)
    }

    /// The same at any `index`, whatever the site has seen.
    fn dense_element(&mut self, index: Gpr) -> Memory {
        self.asm.compare_immediate(
            Byte,
            Memory::field(SHAPE, offset_of!(Shape, elements_kind)),
            ElementsKind::Sparse as i32,
        );
        self.give_up_if(Equal);
        self.asm.mov(Dword, OWNER, Memory::field(OWNER, offset_of!(Object, elements)));
        self.asm.compare(Dword, index, Memory::field(OWNER, offset_of!(Header, word)));
        self.give_up_if(AboveOrEqual);
        self.asm.lea(Dword, ENTRY, Memory::indexed(OWNER, index, 3, ValueList::VALUES_OFFSET as i32));
        let element = Memory::field(ENTRY, 0);
        self.asm.compare_tag(element, Value::TAG_HOLE);
        self.give_up_if(Equal);
        element
    }

    pub fn for_handler(&mut self, handler: Handler, body: impl FnOnce(&mut Self)) {
        self.asm.compare_immediate(Byte, HANDLER, handler as i32);
        self.when(Equal, body);
    }

    /// The place that the entry's offset names in `OWNER`. It overwrites `ENTRY`.
    fn place_in_owner(&mut self) -> Memory {
        self.asm.extend(Extension::Zero(Word), ENTRY, Memory::field(ENTRY, offset_of!(CacheEntry, offset)));
        self.asm.alu(Alu::Add, Dword, ENTRY, OWNER);
        Memory::field(ENTRY, 0)
    }

    /// Runs `body` for either of two neighbouring handlers, with `OWNER` as the cell that has the field.
    pub fn for_own_field(&mut self, [inline, outline]: [Handler; 2], body: impl FnOnce(&mut Self)) {
        assert_eq!(inline as u8 + 1, outline as u8);
        self.asm.extend(Extension::Zero(Byte), SCRATCH, HANDLER);
        self.asm.alu_immediate(Alu::Subtract, Dword, SCRATCH, inline as i32);
        self.asm.compare_immediate(Dword, SCRATCH, 1);
        self.when(BelowOrEqual, |this| {
            this.asm.move_if(Equal, Dword, OWNER, Memory::field(OWNER, offset_of!(Object, properties)));
            body(this);
        });
    }

    fn return_length(&mut self, offset: usize) {
        self.asm.mov(Dword, RAX, Memory::field(OWNER, offset));
        self.asm.test(Dword, RAX, RAX);
        self.give_up_if(Sign);
        self.return_tagged(Value::TAG_INT32);
    }

    fn follow_load(&mut self) {
        self.for_own_field([Handler::LoadInline, Handler::LoadOutline], |this| {
            let place = this.place_in_owner();
            this.asm.mov(Qword, RAX, place);
            this.asm.ret();
        });
        self.asm.mov(Dword, TARGET, Memory::field(ENTRY, offset_of!(CacheEntry, target)));
        self.for_handler(Handler::LoadCell, |this| this.return_unless_hole(CELL_VALUE));
        self.for_handler(Handler::LoadAbsent, |this| {
            this.require_absent();
            this.return_undefined();
        });
        self.for_handler(Handler::LoadMissing, Self::return_undefined);
        self.for_handler(Handler::ArrayLength, |this| this.return_length(offset_of!(Array, length)));
        self.for_handler(Handler::StringLength, |this| this.return_length(offset_of!(Header, word)));
        self.for_handler(Handler::TypedArrayLength, |this| {
            this.require_tag(CELL_VALUE, Value::TAG_INTERNAL);
            this.return_length(offset_of!(TypedArray, length));
        });
        self.for_handler(Handler::Accessor, Self::call_getter);
        self.give_up();
    }

    fn call_getter(&mut self) {
        let getter = Memory::field(TARGET, offset_of!(AccessorPair, getter));
        self.require_tag(CELL_VALUE, Value::TAG_INTERNAL);
        self.asm.mov(Dword, TARGET, CELL_VALUE);
        self.require_tag(getter, Value::TAG_OBJECT);
        self.asm.mov(Dword, RDI, getter);
        self.asm.mov(Qword, RSI, RECEIVER);
        self.asm.clear(RAX);
        ARGUMENT_REGISTERS.into_iter().for_each(|register| self.asm.mov_immediate(register, Value::UNDEFINED.bits()));
        self.enter_callee();
    }

    fn follow_store(&mut self) {
        self.asm.mov(Dword, TARGET, Memory::field(ENTRY, offset_of!(CacheEntry, target)));
        self.for_own_field([Handler::StoreInline, Handler::StoreOutline], Self::replace_field);
        self.follow_addition();
        self.for_handler(Handler::StoreCell, Self::store_cell);
        self.for_handler(Handler::ArrayLength, Self::shorten_array);
        self.give_up();
    }

    /// A definition goes the way of an assignment, if that adds a field or replaces a plain one.
    pub fn define_by_name(&mut self) {
        self.asm.mov(Qword, VALUE, R8);
        self.shape_of_object();
        self.require_tag(KEY, Value::TAG_STRING);
        self.name_of(KEY);
        self.probe_shared(MegamorphicCache::Stores, Stub::RunOperator);
        self.asm.mov(Dword, TARGET, Memory::field(ENTRY, offset_of!(CacheEntry, target)));
        self.follow_addition();
        self.for_own_field([Handler::StoreInline, Handler::StoreOutline], |this| {
            let attributes = Memory::field(TARGET, offset_of!(Field, attributes));
            this.asm.compare_immediate(Byte, attributes, Attributes::DEFAULT.bits().into());
            this.give_up_if(NotEqual);
            this.replace_field();
        });
        self.give_up();
    }

    fn replace_field(&mut self) {
        self.require_overwritten_field();
        let place = self.place_in_owner();
        self.store_and_return(place);
    }

    fn shorten_array(&mut self) {
        let (list, length) = (TARGET, Memory::field(OWNER, offset_of!(Array, length)));
        self.require_tag(VALUE, Value::TAG_INT32);
        self.asm.mov(Dword, ENTRY, length);
        self.asm.compare(Dword, VALUE, ENTRY);
        self.give_up_if(Above);
        self.asm.mov(Dword, list, Memory::field(OWNER, offset_of!(Object, elements)));
        // The runtime gives back the room of a long array that is mostly empty.
        self.asm.mov(Dword, SCRATCH, Memory::field(list, offset_of!(Header, word)));
        self.asm.shift_immediate(Shift::Right, Dword, SCRATCH, 2);
        self.asm.compare_immediate(Dword, SCRATCH, 256);
        self.when(Above, |this| {
            this.asm.compare(Dword, VALUE, SCRATCH);
            this.give_up_if(Below);
        });
        self.asm.store(Dword, length, VALUE);
        self.asm.alu(Alu::Add, Qword, list, BASE);
        self.asm.mov_immediate(RAX, Value::HOLE.bits());
        let next = self.asm.here();
        self.asm.compare(Dword, ENTRY, VALUE);
        self.when(Above, |this| {
            this.asm.alu_immediate(Alu::Subtract, Dword, ENTRY, 1);
            this.asm.store(Qword, Memory::indexed(list, ENTRY, 3, ValueList::VALUES_OFFSET as i32), RAX);
            this.asm.jump(next);
        });
        self.return_undefined();
    }

    /// Returns if the entry adds a field, and there is room for it.
    fn follow_addition(&mut self) {
        self.asm.mov(Dword, GROWING, OWNER);
        self.for_handler(Handler::AddInline, Self::add_field);
        self.for_handler(Handler::AddOutline, |this| {
            this.require_no_barrier();
            let properties = Memory::field(GROWING, offset_of!(Object, properties));
            this.asm.mov(Dword, OWNER, properties);
            this.asm.compare_immediate(Dword, OWNER, ValueList::EMPTY.offset() as i32);
            this.when(Equal, |this| {
                this.allocate_properties(OWNER, SHAPE);
                this.asm.store(Dword, properties, OWNER);
            });
            // The offset of slot `n` is that of `n + 1` words.
            this.asm.extend(Extension::Zero(Word), SCRATCH, Memory::field(ENTRY, offset_of!(CacheEntry, offset)));
            this.asm.shift_immediate(Shift::Right, Dword, SCRATCH, 3);
            this.asm.compare(Dword, SCRATCH, Memory::field(OWNER, offset_of!(Header, word)));
            this.give_up_if(Above);
            this.add_field();
        });
    }

    fn add_field(&mut self) {
        let transition = |offset| Memory::field(TARGET, HOST + offset);
        self.require_no_barrier();
        self.asm.mov(Dword, SCRATCH, transition(offset_of!(Transition, guard)));
        self.asm.test(Dword, SCRATCH, SCRATCH);
        self.when(NotEqual, |this| this.require_writable(SCRATCH));
        self.asm.mov(Dword, RAX, transition(offset_of!(Transition, shape)));
        self.asm.mov(Dword, TARGET, transition(offset_of!(Transition, field)));
        self.require_admitted();
        self.asm.store(Dword, Memory::field(GROWING, offset_of!(Header, word)), RAX);
        let place = self.place_in_owner();
        self.asm.store(Qword, place, VALUE);
        self.return_undefined();
    }

    /// To the property cell `TARGET`, if that leaves its state as it is.
    fn store_cell(&mut self) {
        self.require_writable(TARGET);
        self.asm.compare_immediate(
            Byte,
            Memory::field(TARGET, offset_of!(PropertyCell, state)),
            CellState::Mutable as i32,
        );
        self.when(NotEqual, |this| {
            this.require_kind_among(Memory::field(TARGET, offset_of!(PropertyCell, kinds)));
            this.give_up_if(Equal);
        });
        self.asm.mov(Dword, OWNER, TARGET);
        self.store_and_return(CELL_VALUE);
    }

    fn require_writable(&mut self, cell: Gpr) {
        self.require_flag(Memory::field(cell, offset_of!(PropertyCell, attributes)), Attributes::WRITABLE.bits());
    }

    fn require_overwritten_field(&mut self) {
        self.require_flag(Memory::field(TARGET, offset_of!(Field, is_overwritten)), 1);
        self.require_admitted();
    }

    /// Gives up unless the field `TARGET` is as wide as the value needs.
    fn require_admitted(&mut self) {
        self.require_kind_among(Memory::field(TARGET, offset_of!(Field, kinds)));
        self.when(Equal, |this| {
            this.asm.mov(Dword, SHAPE, Memory::field(TARGET, offset_of!(Field, value_shape)));
            this.asm.test(Dword, SHAPE, SHAPE);
            this.when(NotEqual, |this| {
                this.asm.mov(Dword, SCRATCH, VALUE);
                this.asm.compare(Dword, SHAPE, Memory::field(SCRATCH, offset_of!(Header, word)));
                this.give_up_if(NotEqual);
            });
        });
    }

    /// Overwrites `SHAPE`, and sets the zero flag if the value is an object.
    fn require_kind_among(&mut self, kinds: Memory) {
        self.asm.clear(SHAPE);
        self.asm.rotate_right(Qword, SCRATCH, VALUE, 32);
        self.asm.alu_immediate(Alu::Subtract, Dword, SCRATCH, (Value::TAG_INT32 - 1) as i32);
        self.asm.move_if(Below, Dword, SCRATCH, SHAPE);
        self.asm.extend(Extension::Zero(Word), SHAPE, kinds);
        self.asm.test_bit(SHAPE, SCRATCH);
        self.give_up_if(AboveOrEqual);
        self.asm.compare_immediate(Dword, SCRATCH, Kinds::OBJECT.bits().ilog2() as i32);
    }

    fn require_no_barrier(&mut self) {
        self.asm.test_immediate(
            Byte,
            Memory::field(OWNER, offset_of!(Header, collector)),
            Header::NEEDS_BARRIER.into(),
        );
        self.give_up_if(NotEqual);
    }

    /// `place` lies in `OWNER`.
    pub fn store_and_return(&mut self, place: Memory) {
        self.asm.compare_tag(VALUE, Value::TAG_STRING);
        self.when(AboveOrEqual, Self::require_no_barrier);
        self.asm.store(Qword, place, VALUE);
        self.return_undefined();
    }
}

const _: () = assert!(size_of::<MegamorphicEntry>().is_power_of_two());
const _: () = assert!(
    MegamorphicCache::index(0, 1)
        == (1u32 << 13).wrapping_mul(MegamorphicCache::MULTIPLIER) >> (32 - MegamorphicCache::INDEX_BITS)
);
