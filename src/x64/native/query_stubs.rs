//! The short ways through `in` and the start of `for`-`in`.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::Dword;
use super::super::assembler::*;
use super::super::fixed::Stub;
use super::cache_stubs::{ENTRY, OWNER, SHAPE, TARGET};
use super::stubs::StubWriter;
use crate::heap::{Header, Object, Shape, Value, ValueList};
use crate::runtime::{CacheEntry, Handler, MegamorphicCache};

impl StubWriter {
    /// `in`, whose key comes first, asks the cache what a load would find.
    pub fn has_property(&mut self) {
        let (key, object) = (RDX, RCX);
        self.require_tag(object, Value::TAG_OBJECT);
        self.asm.mov(Dword, OWNER, object);
        self.asm.mov(Dword, SHAPE, Memory::field(OWNER, offset_of!(Header, word)));
        self.name_of(key);
        let answer = |is_present: bool| move |this: &mut Self| this.return_value(is_present.into());
        self.for_dictionary(key, Some(Value::FALSE), |this, _| answer(true)(this));
        self.probe_shared(MegamorphicCache::Loads, Stub::RunOperator);
        self.for_own_field([Handler::LoadInline, Handler::LoadOutline], answer(true));
        self.for_handler(Handler::LoadMissing, answer(false));
        self.asm.mov(Dword, TARGET, Memory::field(ENTRY, offset_of!(CacheEntry, target)));
        self.for_handler(Handler::LoadAbsent, |this| {
            this.require_absent();
            answer(false)(this);
        });
        self.give_up();
    }

    /// The keys that the shape has listed, as [`Vm::known_for_in_keys`](crate::runtime::Vm::known_for_in_keys) gives them.
    pub fn for_in_keys(&mut self) {
        self.shape_of_object();
        self.asm.mov(Dword, RAX, Memory::field(SHAPE, offset_of!(Shape, enumerated)));
        self.require_cell(RAX);
        let next = self.asm.here();
        let elements = Memory::field(OWNER, offset_of!(Object, elements));
        self.asm.compare_immediate(Dword, elements, ValueList::EMPTY.offset() as i32);
        self.give_up_if(NotEqual);
        self.asm.mov(Dword, OWNER, Memory::field(SHAPE, offset_of!(Shape, prototype)));
        self.asm.test(Dword, OWNER, OWNER);
        self.when(Equal, |this| this.return_tagged(Value::TAG_OBJECT));
        self.asm.mov(Dword, SHAPE, Memory::field(OWNER, offset_of!(Header, word)));
        self.require_flag(Memory::field(SHAPE, offset_of!(Shape, has_nothing_enumerable)), 1);
        self.asm.jump(next);
    }
}
