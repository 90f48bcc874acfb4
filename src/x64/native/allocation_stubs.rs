//! The stubs that allocate. Each leaves it to the runtime when the current run of memory is used up.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword};
use super::super::assembler::*;
use super::super::fixed::{self, ALLOCATION_LIMIT, ALLOCATION_TOP, Stub};
use super::stubs::StubWriter;
use crate::heap::{
    Array, CellKind, Function, HOST_DATA_OFFSET, Header, Heap, Object, PropertyCell, Shape, Value, ValueList,
};
use crate::runtime::{Code, Construction, NewReceiver};

const HOST: usize = HOST_DATA_OFFSET as usize;
const VALUES: i32 = ValueList::VALUES_OFFSET as i32;
/// The most values that a stub copies between a list and the arguments.
pub const MOST_ARGUMENTS: i32 = 64;

impl StubWriter {
    /// Sets `target` to as many bytes as the scratch register says.
    fn allocate(&mut self, target: Gpr, no_room: Label) {
        self.asm.mov(Dword, target, ALLOCATION_TOP);
        self.asm.alu(Alu::Add, Dword, SCRATCH, target);
        self.asm.compare(Dword, SCRATCH, ALLOCATION_LIMIT);
        self.asm.jump_if(Above, no_room);
        self.asm.store(Dword, ALLOCATION_TOP, SCRATCH);
    }

    /// Heads a cell of `fixed_bytes` and as many values as `values` says. It overwrites the scratch register.
    fn write_header(&mut self, cell: Gpr, word: Gpr, kind: CellKind, fixed_bytes: usize, values: Option<Gpr>) {
        self.asm.mov_immediate(SCRATCH, Header::bits(0, kind, fixed_bytes as u32));
        self.asm.alu(Alu::Or, Qword, SCRATCH, word);
        self.asm.store(Qword, Memory::field(cell, 0), SCRATCH);
        if let Some(values) = values {
            self.asm.lea(Dword, SCRATCH, Memory::at(values, fixed_bytes as i32 / 8));
            self.asm.store(Width::Word, Memory::field(cell, offset_of!(Header, size)), SCRATCH);
        }
    }

    fn store_empty_lists(&mut self, object: Gpr) {
        for offset in [offset_of!(Object, properties), offset_of!(Object, elements)] {
            self.asm.store_immediate(Dword, Memory::field(object, offset), ValueList::EMPTY.offset() as i32);
        }
    }

    /// Sets the scratch register to `fixed_bytes` and the bytes of `values`.
    fn size_of_cell(&mut self, fixed_bytes: usize, values: Gpr) {
        self.asm.multiply_immediate(Dword, SCRATCH, values, 8);
        self.asm.alu_immediate(Alu::Add, Dword, SCRATCH, fixed_bytes as i32);
    }

    pub fn create_receiver(&mut self) {
        let (callee, new_target, cell, shape, slots) = (RDX, RCX, RBX, R10, R12);
        for value in [new_target, callee] {
            self.require_tag(value, Value::TAG_OBJECT);
            self.asm.mov(Dword, cell, value);
            self.asm.compare_immediate(Byte, Memory::field(cell, offset_of!(Header, kind)), CellKind::Closure as i32);
            self.give_up_if(NotEqual);
        }
        self.asm.mov(Dword, cell, Memory::field(cell, offset_of!(Function, code)));
        let new_receiver = Memory::field(cell, HOST + offset_of!(Code, new_receiver));
        self.asm.compare_immediate(Byte, new_receiver, NewReceiver::Fresh as i32);
        self.give_up_if(Below);
        self.when(Above, |this| {
            this.asm.mov_immediate(RAX, Value::HOLE.bits());
            this.asm.ret();
        });

        let construction = |offset| Memory::field(cell, HOST + offset);
        self.asm.mov(Dword, cell, new_target);
        self.asm.mov(Dword, cell, Memory::field(cell, offset_of!(Function, data)));
        self.asm.compare_immediate(Byte, Memory::field(cell, offset_of!(Header, kind)), CellKind::Host as i32);
        self.give_up_if(NotEqual);
        self.asm.mov(Dword, SCRATCH, construction(offset_of!(Construction, cell)));
        self.asm.mov(Qword, SCRATCH, Memory::field(SCRATCH, offset_of!(PropertyCell, value)));
        self.asm.compare(Qword, SCRATCH, construction(offset_of!(Construction, prototype)));
        self.give_up_if(NotEqual);
        self.asm.mov(Dword, shape, construction(offset_of!(Construction, shape)));
        self.asm.compare_immediate(Byte, Memory::field(shape, offset_of!(Shape, slack_countdown)), 0);
        self.give_up_if(NotEqual);

        self.asm.extend(Extension::Zero(Byte), slots, Memory::field(shape, offset_of!(Shape, inline_capacity)));
        self.size_of_cell(size_of::<Object>(), slots);
        self.allocate(RAX, self.label(Stub::RunOperator));
        self.write_header(RAX, shape, CellKind::Object, size_of::<Object>(), Some(slots));
        self.store_empty_lists(RAX);
        self.return_tagged(Value::TAG_OBJECT);
    }

    pub fn list_arguments(&mut self) {
        let (shape, array, list, count, refused) = (R10, RBX, R12, R13, self.asm.label());
        self.asm.mov(Dword, count, RAX);
        self.asm.compare_immediate(Dword, count, MOST_ARGUMENTS);
        self.asm.jump_if(Above, refused);
        self.size_of_cell(size_of::<Array>() + VALUES as usize, count);
        self.allocate(array, refused);
        self.write_header(array, shape, CellKind::Array, size_of::<Array>(), None);
        self.store_empty_lists(array);
        self.asm.lea(Dword, list, Memory::at(array, size_of::<Array>() as i32));
        self.write_header(list, count, CellKind::ValueList, VALUES as usize, Some(count));
        self.asm.store(Dword, Memory::field(array, offset_of!(Object, elements)), list);
        self.asm.store(Dword, Memory::field(array, offset_of!(Array, length)), count);

        for (index, register) in ARGUMENT_REGISTERS.into_iter().enumerate() {
            self.asm.store(Qword, fixed::argument(index), register);
        }
        self.asm.alu(Alu::Add, Qword, list, BASE);
        self.count_down(count, |this| {
            this.asm.mov(Qword, SCRATCH, Memory::indexed(BASE, count, 3, fixed::argument(0).displacement));
            this.asm.store(Qword, Memory::indexed(list, count, 3, VALUES), SCRATCH);
        });
        self.asm.mov(Dword, R10, array);
        self.asm.ret();
        self.asm.bind(refused);
        self.asm.clear(R10);
        self.asm.ret();
    }

    /// Sets `list` to the first out-of-line properties of an object, all holes. It overwrites `spare`.
    pub fn allocate_properties(&mut self, list: Gpr, spare: Gpr) {
        let capacity = Heap::FIRST_PROPERTIES_CAPACITY as usize;
        let bytes = VALUES as usize + 8 * capacity;
        self.asm.mov_immediate(SCRATCH, bytes as u64);
        self.allocate(list, self.label(Stub::RunOperator));
        self.asm.mov_immediate(spare, capacity as u64);
        self.write_header(list, spare, CellKind::ValueList, bytes, None);
        self.asm.mov_immediate(SCRATCH, Value::HOLE.bits());
        for offset in (VALUES as usize..bytes).step_by(8) {
            self.asm.store(Qword, Memory::field(list, offset), SCRATCH);
        }
    }
}
