//! The routines that all generated code shares, and those among them that cross the border with Rust.

use std::mem::offset_of;
use std::ops::Range;

use strum::VariantArray;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword};
use super::super::assembler::*;
use super::super::fixed::{self, MACHINE, SHARED_WORDS, Stub};
use super::super::sites::Request;
use super::allocation_stubs::MOST_ARGUMENTS;
use super::entries;
use super::memory::Placed;
use crate::heap::{
    Array, CellKind, ElementsKind, Field, FixedArea, Function, Header, Key, Object, Shape, Value, ValueList,
};
use crate::runtime::EntryData;

/// The frame of the stub through which generated code last called Rust.
pub const EXIT_FRAME: Memory = Memory::region(offset_of!(FixedArea, exit_frame) + 8 * SHARED_WORDS);

const _: () = assert!(Stub::CallInterpreted as usize == 0);

const SAVED_BYTES: i32 = 256;
/// The registers that Rust functions keep, but for `rbp`.
const KEPT_BY_RUST: [Gpr; 5] = [RBX, R12, R13, R14, BASE];

/// Where a stub that keeps all registers saves one.
pub const fn saved_register(register: Gpr) -> Memory {
    Memory::at(RBP, -SAVED_BYTES / 2 + 8 * register.0 as i32)
}

pub const fn saved_float(number: u8) -> Memory {
    Memory::at(RBP, -SAVED_BYTES + 8 * number as i32)
}

/// Calls `code` with the first arguments from the buffer.
type Trampoline = unsafe extern "sysv64" fn(base: *mut u8, receiver: u64, callee: u64, count: u64, code: u64) -> u64;

/// The shared routines, in place.
pub struct Routines {
    pub trampoline: Trampoline,
    /// Where code returns to in the trampoline.
    pub return_to_rust: u64,
    /// What the return addresses of invalidated frames become.
    pub lazy_exit: u64,
    pub stubs: Vec<(Stub, Range<u64>)>,
}

/// Writes the routines.
pub struct StubWriter {
    pub asm: Assembler,
    labels: Vec<Label>,
    /// The address of the request that compares two values.
    pub compare_values: u64,
    /// The same for the one that orders two strings.
    pub order_strings: u64,
}

impl Routines {
    /// More than they take.
    pub const BYTES: usize = 16 << 10;

    /// Writes them. [`Stub::CallInterpreted`] comes first.
    pub fn new(placed: &Placed, comparisons: &[Request; 2]) -> Routines {
        let mut asm = Assembler::new(512);
        let labels = Stub::VARIANTS.iter().map(|_| asm.label()).collect();
        let [compare_values, order_strings] =
            comparisons.each_ref().map(|request| std::ptr::from_ref(request).expose_provenance() as u64);
        let mut writer = StubWriter { asm, labels, compare_values, order_strings };

        let write = |&stub: &Stub| {
            writer.asm.align(16);
            let start = writer.asm.offset();
            writer.asm.bind(writer.label(stub));
            writer.write(stub);
            (stub, start, writer.asm.offset())
        };
        let stubs: Vec<(Stub, u32, u32)> = Stub::VARIANTS.iter().map(write).collect();
        let trampoline = writer.asm.offset();
        let return_to_rust = writer.trampoline();
        let lazy_exit = writer.lazy_exit();
        placed.write(&writer.asm.finish());
        let address = |offset: u32| placed.address + u64::from(offset);
        Routines {
            // SAFETY: the trampoline is there, and has this signature.
            trampoline: unsafe {
                std::mem::transmute::<*const u8, Trampoline>(std::ptr::with_exposed_provenance(
                    address(trampoline) as usize
                ))
            },
            return_to_rust: address(return_to_rust),
            lazy_exit: address(lazy_exit),
            stubs: stubs.into_iter().map(|(stub, start, end)| (stub, address(start)..address(end))).collect(),
        }
    }
}

impl StubWriter {
    pub fn label(&self, stub: Stub) -> Label {
        self.labels[stub as usize]
    }

    fn write(&mut self, stub: Stub) {
        match stub {
            Stub::CallInterpreted => self.call_interpreted(),
            Stub::CallBuiltin => self.call_builtin(),
            Stub::NotCallable => self.call_rust(entries::not_callable as *const ()),
            Stub::RunOperator => self.call_rust(entries::run_operator as *const ()),
            Stub::Serve => self.serve(true),
            Stub::ServeWithoutFloats => self.serve(false),
            Stub::Deoptimize => {
                self.save_registers(true);
                self.enter_rust(entries::describe_exit as *const ());
                self.asm.mov(Qword, RBP, Memory::at(RBP, 0));
                self.asm.leave();
                self.call_rust(entries::finish_exit as *const ());
            }
            Stub::CallWithList => self.call_with_list(),
            Stub::Create => self.create_receiver(),
            Stub::ListArguments => self.list_arguments(),
            Stub::LoadGlobal => self.load_global(),
            Stub::StoreGlobal => self.store_global(),
            Stub::LoadNamed => self.load_named(),
            Stub::StoreNamed => self.store_named(),
            Stub::LoadMegamorphic => self.load_megamorphic(),
            Stub::StoreMegamorphic => self.store_megamorphic(),
            Stub::LoadByName => self.load_by_name(),
            Stub::StoreByName => self.store_by_name(),
            Stub::DefineByName => self.define_by_name(),
            Stub::HasProperty => self.has_property(),
            Stub::HasOwnProperty => self.has_own_property(),
            Stub::ForInKeys => self.for_in_keys(),
            Stub::LoadKeyed => self.load_keyed(),
            Stub::StoreKeyed => self.store_keyed(),
            operator => self.operator(operator),
        }
    }

    /// Answers with the offset that code returns to.
    fn trampoline(&mut self) -> u32 {
        self.open_frame();
        KEPT_BY_RUST.into_iter().for_each(|register| self.asm.push(register));
        // One more word aligns the stack.
        self.asm.push(RAX);
        for (target, source) in [(BASE, RDI), (RDI, RDX), (RAX, RCX), (SCRATCH, R8)] {
            self.asm.mov(Qword, target, source);
        }
        self.load_arguments();
        self.asm.call(SCRATCH);
        let return_offset = self.asm.offset();
        self.asm.pop(SCRATCH);
        KEPT_BY_RUST.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.pop(RBP);
        self.asm.ret();
        return_offset
    }

    /// Puts the return address back, so that the frame seems to have called the exit.
    fn lazy_exit(&mut self) -> u32 {
        let start = self.asm.here();
        self.asm.lea(Qword, SCRATCH, Place::Label(start));
        self.asm.push(SCRATCH);
        self.asm.mov(Qword, SCRATCH, RAX);
        self.asm.jump(self.label(Stub::Deoptimize));
        self.asm.offset_of(start)
    }

    fn open_frame(&mut self) {
        self.asm.push(RBP);
        self.asm.mov(Qword, RBP, RSP);
    }

    /// Calls `function` from a frame that is open, with the machine as its first argument.
    fn enter_rust(&mut self, function: *const ()) {
        self.asm.store(Qword, EXIT_FRAME, RBP);
        self.asm.mov(Qword, RDI, MACHINE);
        self.asm.mov_wide_immediate(RAX, function.expose_provenance() as u64);
        self.asm.call(RAX);
    }

    /// Returns from the frame that an [`Answer`](entries::Answer) names.
    fn return_answer(&mut self) {
        self.asm.mov(Qword, RSP, RDX);
        self.asm.pop(RBP);
        self.asm.ret();
    }

    fn call_rust(&mut self, function: *const ()) {
        self.open_frame();
        self.enter_rust(function);
        self.return_answer();
    }

    fn call_interpreted(&mut self) {
        self.asm.compare_immediate(Byte, Memory::field(RDI, offset_of!(Header, kind)), CellKind::NativeFunction as i32);
        self.asm.jump_if(Equal, self.label(Stub::CallBuiltin));
        self.forward_bound_call();
        for (index, register) in ARGUMENT_REGISTERS.into_iter().enumerate() {
            self.asm.store(Qword, fixed::argument(index), register);
        }
        self.asm.mov(Dword, RDX, RDI);
        self.asm.mov(Qword, RCX, RAX);
        self.call_rust(entries::call_interpreted as *const ());
    }

    /// Goes straight to the target of a bound function, unless the call comes from `new`, or bound arguments would
    /// push others out of the registers.
    fn forward_bound_call(&mut self) {
        let other = self.asm.label();
        let bound = |index: u32| Memory::field(R10, (ValueList::VALUES_OFFSET + 8 * index) as usize);
        self.asm.compare_immediate(Byte, Memory::field(RDI, offset_of!(Header, kind)), CellKind::BoundFunction as i32);
        self.asm.jump_if(NotEqual, other);
        self.asm.mov(Dword, R10, Memory::field(RDI, offset_of!(Function, data)));
        self.asm.mov(Dword, SCRATCH, RAX);
        self.asm.compare(Qword, SCRATCH, RAX);
        self.asm.jump_if(NotEqual, other);
        self.asm.mov(Dword, RBX, Memory::field(R10, offset_of!(Header, word)));
        self.asm.alu_immediate(Alu::Subtract, Dword, RBX, 2);
        self.when(NotEqual, |this| {
            this.asm.alu(Alu::Add, Dword, SCRATCH, RBX);
            this.asm.compare_immediate(Dword, SCRATCH, ARGUMENT_REGISTERS.len() as i32);
            this.asm.jump_if(Above, other);
            this.asm.mov(Dword, RAX, SCRATCH);
            this.asm.lea(Qword, R12, bound(2));
            this.count_down(RBX, |this| {
                ARGUMENT_REGISTERS.windows(2).rev().for_each(|pair| this.asm.mov(Qword, pair[1], pair[0]));
                this.asm.mov(Qword, ARGUMENT_REGISTERS[0], Memory::indexed(R12, RBX, 3, 0));
            });
        });
        self.asm.mov(Dword, RDI, bound(0));
        self.asm.mov(Qword, RSI, bound(1));
        self.enter_callee();
        self.asm.bind(other);
    }

    fn call_builtin(&mut self) {
        self.open_frame();
        ARGUMENT_REGISTERS.into_iter().rev().for_each(|register| self.asm.push(register));
        self.asm.mov(Dword, RDX, RDI);
        self.asm.mov(Qword, RCX, RAX);
        self.asm.mov(Qword, R8, RSP);
        self.enter_rust(entries::call_builtin as *const ());
        self.return_answer();
    }

    fn call_with_list(&mut self) {
        let ([callee, new_target, receiver, list], array, count) = (ARGUMENT_REGISTERS, RBX, R12);
        let class = |cell| Memory::field(cell, offset_of!(Header, kind));
        for (cell, value) in [(R13, callee), (array, list)] {
            self.require_tag(value, Value::TAG_OBJECT);
            self.asm.mov(Dword, cell, value);
        }
        self.asm.compare_immediate(Byte, class(R13), CellKind::FIRST_CALLABLE as i32);
        self.give_up_if(Below);
        self.asm.mov(Dword, R10, Memory::field(array, offset_of!(Header, word)));
        self.asm.compare_immediate(Byte, class(array), CellKind::Array as i32);
        self.when(Equal, |this| this.asm.mov(Dword, count, Memory::field(array, offset_of!(Array, length))));
        self.when(NotEqual, |this| this.length_of_arguments(count, array, R10));
        // The runtime turns doubles back into the integers that they may be.
        self.asm.extend(Extension::Zero(Byte), R10, Memory::field(R10, offset_of!(Shape, elements_kind)));
        let copied = ElementsKind::DENSE.into_iter().filter(|kind| !kind.is_double());
        self.asm.mov_immediate(SCRATCH, copied.map(|kind| 1 << kind as u8).sum());
        self.asm.test_bit(SCRATCH, R10);
        self.give_up_if(AboveOrEqual);
        self.asm.compare_immediate(Dword, count, MOST_ARGUMENTS);
        self.give_up_if(Above);
        self.asm.mov(Dword, array, Memory::field(array, offset_of!(Object, elements)));
        self.asm.compare(Dword, count, Memory::field(array, offset_of!(Header, word)));
        self.give_up_if(Above);

        self.asm.clear(RAX);
        self.asm.compare_tag(new_target, Value::TAG_OBJECT);
        self.asm.move_if(Equal, Dword, RAX, new_target);
        self.asm.shift_immediate(Shift::Left, Qword, RAX, 32);
        self.asm.alu(Alu::Or, Qword, RAX, count);
        self.asm.mov_immediate(R10, Value::UNDEFINED.bits());
        (0..ARGUMENT_REGISTERS.len()).for_each(|index| self.asm.store(Qword, fixed::argument(index), R10));
        self.asm.alu(Alu::Add, Qword, array, BASE);
        self.count_down(count, |this| {
            this.asm.mov(Qword, R10, Memory::indexed(array, count, 3, ValueList::VALUES_OFFSET as i32));
            this.asm.compare_tag(R10, Value::TAG_HOLE);
            this.give_up_if(Equal);
            this.asm.store(Qword, Memory::indexed(BASE, count, 3, fixed::argument(0).displacement), R10);
        });
        self.asm.mov(Qword, RDI, R13);
        self.asm.mov(Qword, RSI, receiver);
        self.load_arguments();
        self.enter_callee();
    }

    /// Gives up unless `object` is an `arguments` that aliases nothing, and whose first field is an int32 `length`.
    fn length_of_arguments(&mut self, length: Gpr, object: Gpr, shape: Gpr) {
        let first_value = Memory::field(object, size_of::<Object>());
        self.asm.compare_immediate(Byte, Memory::field(object, offset_of!(Header, kind)), CellKind::Arguments as i32);
        self.give_up_if(NotEqual);
        self.asm.mov(Dword, length, Memory::field(shape, offset_of!(Shape, leading_fields)));
        self.require_cell(length);
        self.asm.compare_immediate(
            Dword,
            Memory::field(length, offset_of!(Field, key)),
            Key::LENGTH.raw().payload() as i32,
        );
        self.give_up_if(NotEqual);
        self.require_tag(first_value, Value::TAG_INT32);
        self.asm.mov(Dword, length, first_value);
    }

    /// Writes a loop that runs `body` with each lower value of `counter`, down to 0.
    pub fn count_down(&mut self, counter: Gpr, body: impl FnOnce(&mut Self)) {
        let next = self.asm.here();
        self.asm.alu_immediate(Alu::Subtract, Dword, counter, 1);
        self.when(AboveOrEqual, |this| {
            body(this);
            this.asm.jump(next);
        });
    }

    /// From the buffer to their registers.
    fn load_arguments(&mut self) {
        for (index, register) in ARGUMENT_REGISTERS.into_iter().enumerate() {
            self.asm.mov(Qword, register, fixed::argument(index));
        }
    }

    /// Jumps to the function in `edi`, which then returns straight to the site.
    pub fn enter_callee(&mut self) {
        self.asm.mov(Dword, SCRATCH, Memory::field(RDI, offset_of!(Function, entry)));
        self.asm.jump_through(Memory::field(SCRATCH, EntryData::ADDRESS_OFFSET as usize));
    }

    fn save_registers(&mut self, with_floats: bool) {
        self.open_frame();
        self.asm.alu_immediate(Alu::Subtract, Qword, RSP, SAVED_BYTES);
        for register in VALUE_REGISTERS.into_iter().chain([SCRATCH]) {
            self.asm.store(Qword, saved_register(register), register);
        }
        for number in (0..FLOAT_SCRATCH.0).filter(|_| with_floats) {
            self.asm.store_float(saved_float(number), Xmm(number));
        }
    }

    /// Also sets the zero flag from the answer.
    fn serve(&mut self, with_floats: bool) {
        let threw = self.asm.label();
        self.save_registers(with_floats);
        self.asm.mov(Qword, RSI, SCRATCH);
        self.enter_rust(entries::serve as *const ());
        self.asm.compare(Qword, RDX, RBP);
        self.asm.jump_if(NotEqual, threw);
        self.asm.mov(Qword, SCRATCH, RAX);
        for register in VALUE_REGISTERS.into_iter().filter(|register| !KEPT_BY_RUST.contains(register)) {
            self.asm.mov(Qword, register, saved_register(register));
        }
        for number in (0..FLOAT_SCRATCH.0).filter(|_| with_floats) {
            self.asm.mov_float(Xmm(number), saved_float(number));
        }
        self.asm.test(Qword, SCRATCH, SCRATCH);
        self.asm.leave();
        self.asm.ret();
        self.asm.bind(threw);
        self.return_answer();
    }

    /// Leaves the generic node to the runtime if `condition` holds.
    pub fn give_up_if(&mut self, condition: Condition) {
        self.asm.jump_if(condition, self.label(Stub::RunOperator));
    }

    pub fn give_up(&mut self) {
        self.asm.jump(self.label(Stub::RunOperator));
    }

    pub fn require_tag(&mut self, value: impl Into<Place>, tag: u32) {
        self.asm.compare_tag(value, tag);
        self.give_up_if(NotEqual);
    }

    /// Returns the zero-extended payload in `rax`, boxed.
    pub fn return_tagged(&mut self, tag: u32) {
        self.asm.add_tag(RAX, RAX, tag);
        self.asm.ret();
    }

    /// Writes `body`, to be skipped unless `condition` holds.
    pub fn when(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let after = self.asm.label();
        self.asm.jump_if(condition.negated(), after);
        body(self);
        self.asm.bind(after);
    }
}
