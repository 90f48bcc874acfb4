//! Encodes loads, stores, the barrier, allocation, and the walks through strings and prototypes.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword, Word};
use super::super::assembler::{Alu, BASE, Extension, FLOAT_SCRATCH, FloatOp, Gpr, Memory, SCRATCH, Shift};
use super::super::fixed::{ALLOCATION_LIMIT, ALLOCATION_TOP, CARD_TABLE};
use super::super::instruction::{At, Held, Home, Op, Source, Transfer};
use super::super::sites::Task;
use super::Encoder;
use crate::heap::{CellKind, FixedArea, Header, JsString, Kinds, Shape, Value};
use crate::ir::Rep;

impl Encoder<'_> {
    /// Answers whether `op` touches the heap.
    pub(super) fn encode_memory(&mut self, op: Op) -> bool {
        match op {
            Op::Load { transfer, target, address } => match transfer {
                Transfer::Integer(extension) => self.asm.extend(extension, self.gpr(target), self.memory(address)),
                Transfer::Double => self.asm.mov_float(self.xmm(target), self.memory(address)),
                Transfer::Single => self.asm.load_single(self.xmm(target), self.memory(address)),
            },
            Op::Store { transfer, address, source } => self.store(transfer, self.memory(address), source),
            Op::LoadReversed { transfer, target, address } => {
                self.load_reversed(transfer, target, self.memory(address))
            }
            Op::StoreReversed { transfer, address, value } => {
                self.store_reversed(transfer, self.memory(address), value)
            }
            Op::Barrier { owner, slot } => self.barrier(self.memory(owner), slot.map(|slot| self.memory(slot))),
            Op::Allocate { target, header, bytes } => self.allocate(self.gpr(target), header, bytes),
            Op::CharCodeAt { target, string, index } => self.char_code_at(self.gpr(target), string, self.gpr(index)),
            Op::TypeOf { target, value } => self.type_of(self.gpr(target), self.gpr(value)),
            Op::HasInPrototypeChain { target, value, prototype, kinds } => {
                self.has_in_prototype_chain(self.gpr(target), self.gpr(value), prototype, kinds);
            }
            _ => return false,
        }
        true
    }

    fn store(&mut self, transfer: Transfer, target: Memory, source: Source) {
        match (transfer, source) {
            (Transfer::Integer(Extension::Zero(width) | Extension::Sign(width)), Source::Immediate(value)) => {
                self.asm.store_immediate(width, target, value);
            }
            (Transfer::Integer(Extension::Zero(width) | Extension::Sign(width)), Source::Register(value)) => {
                self.asm.store(width, target, self.gpr(value));
            }
            (Transfer::Double, Source::Register(value)) => self.asm.store_float(target, self.xmm(value)),
            (Transfer::Single, Source::Register(value)) => self.asm.store_single(target, self.xmm(value)),
            _ => unreachable!("a store takes a register, or an integer as an immediate"),
        }
    }

    fn load_reversed(&mut self, transfer: Transfer, target: At, source: Memory) {
        self.asm.load_reversed(transfer.width(), SCRATCH, source);
        match transfer {
            Transfer::Integer(extension) => self.asm.extend(extension, self.gpr(target), SCRATCH),
            Transfer::Double | Transfer::Single => self.asm.bits_to_float(self.xmm(target), SCRATCH),
        }
        if transfer == Transfer::Single {
            self.asm.widen_single(self.xmm(target));
        }
    }

    fn store_reversed(&mut self, transfer: Transfer, target: Memory, value: At) {
        match transfer {
            Transfer::Integer(_) => return self.asm.store_reversed(transfer.width(), target, self.gpr(value)),
            Transfer::Double => self.asm.float_to_bits(SCRATCH, self.xmm(value)),
            Transfer::Single => {
                self.asm.float(FloatOp::ToSingle, FLOAT_SCRATCH, self.xmm(value), self.xmm(value));
                self.asm.float_to_bits(SCRATCH, FLOAT_SCRATCH);
            }
        }
        self.asm.store_reversed(transfer.width(), target, SCRATCH);
    }

    fn barrier(&mut self, owner: Memory, slot: Option<Memory>) {
        let header = move |offset: usize| Memory { displacement: owner.displacement + offset as i32, ..owner };
        self.asm.test_immediate(Byte, header(offset_of!(Header, collector)), Header::NEEDS_BARRIER.into());
        let back = self.detour(NotEqual, move |this, back| {
            // A large list always asks for the barrier, so its cards are looked at here.
            if let Some(slot) = slot {
                let remember = this.asm.near_label();
                this.asm.compare_immediate(Word, header(offset_of!(Header, size)), 0);
                this.asm.jump_if(NotEqual, remember);
                this.asm.lea(Dword, SCRATCH, slot);
                this.asm.shift_immediate(Shift::Right, Dword, SCRATCH, FixedArea::CARD_BYTES.ilog2() as u8);
                this.asm.alu(Alu::Add, Qword, SCRATCH, CARD_TABLE);
                this.asm.compare_immediate(Byte, Memory::at(SCRATCH, 0), 0);
                this.asm.jump_if(NotEqual, back);
                this.asm.bind(remember);
            }
            this.serve(Task::Remember { owner, slot: slot.unwrap_or(owner) }, &[]);
        });
        self.asm.bind(back);
    }

    fn allocate(&mut self, target: Gpr, header: u64, bytes: u32) {
        self.asm.mov(Dword, target, ALLOCATION_TOP);
        self.asm.lea(Dword, SCRATCH, Memory::at(target, bytes as i32));
        self.asm.compare(Dword, SCRATCH, ALLOCATION_LIMIT);
        let back = self.detour(Above, move |this, _| {
            this.serve(Task::Refill(bytes), &[]);
            this.asm.mov(Dword, target, SCRATCH);
        });
        self.asm.store(Dword, ALLOCATION_TOP, SCRATCH);
        self.asm.bind(back);
        self.asm.mov_wide_immediate(SCRATCH, header);
        self.asm.store(Qword, Memory::field(target, 0), SCRATCH);
    }

    fn char_code_at(&mut self, target: Gpr, string: At, index: Gpr) {
        let field = |offset| Memory::field(self.gpr(string), offset);
        let (flags, data) = (field(offset_of!(JsString, flags)), field(offset_of!(JsString, data)));
        let start = self.asm.here();
        self.asm.mov(Dword, SCRATCH, data);
        self.asm.alu(Alu::Add, Qword, SCRATCH, BASE);
        self.asm.test_immediate(Byte, flags, (JsString::WIDE | JsString::ROPE) as i32);
        let back = self.detour(NotEqual, move |this, _| {
            let rope = this.cold(move |this| {
                this.serve(Task::Flatten, &[Held::Bits { home: Home::Operand(string), rep: Rep::STRING }]);
                this.asm.jump(start);
            });
            this.asm.test_immediate(Byte, flags, JsString::ROPE as i32);
            this.asm.jump_if(NotEqual, rope);
            this.asm.extend(Extension::Zero(Word), target, Memory::indexed(SCRATCH, index, 1, 0));
        });
        self.asm.extend(Extension::Zero(Byte), target, Memory::indexed(SCRATCH, index, 0, 0));
        self.asm.bind(back);
    }

    fn has_in_prototype_chain(&mut self, target: Gpr, value: Gpr, prototype: Source, kinds: Kinds) {
        let done = self.asm.near_label();
        self.asm.clear(target);
        if kinds != Kinds::OBJECT {
            self.compare_tag(value, Value::TAG_OBJECT);
            self.asm.jump_if(NotEqual, done);
        }
        self.asm.mov(Dword, SCRATCH, value);
        let next = self.asm.here();
        self.compare_kind(SCRATCH, CellKind::Proxy);
        self.rarely(AboveOrEqual, |this| {
            this.compare_kind(SCRATCH, CellKind::CallableProxy);
            this.exit_if(BelowOrEqual);
        });
        self.asm.mov(Dword, SCRATCH, Memory::field(SCRATCH, offset_of!(Header, word)));
        self.asm.mov(Dword, SCRATCH, Memory::field(SCRATCH, offset_of!(Shape, prototype)));
        self.asm.test(Dword, SCRATCH, SCRATCH);
        self.asm.jump_if(Equal, done);
        self.alu(Alu::Compare, Dword, SCRATCH, prototype);
        self.asm.jump_if(NotEqual, next);
        self.asm.mov_immediate(target, 1);
        self.asm.bind(done);
    }
}
