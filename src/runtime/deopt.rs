//! Rebuilds interpreter frames from what optimized code knew. The evaluator and machine code both come here.

use std::ptr;

use super::{CodePoint, Flow, Vm};
use crate::bytecode::Reg;
use crate::heap::{CellKind, Value};

/// A value in a frame or in a cell that was never allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeoptValue {
    /// A context or other cell that scripts never see is [`Value::internal`].
    Value(Value),
    /// The cell at this index of [`Deoptimization::cells`].
    Cell(usize),
}

/// What is at some offset of a cell that was never allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeoptField {
    /// A whole value.
    Value(DeoptValue),
    /// The 32-bit payload of a value: a cell's offset, or an int32.
    Payload(DeoptValue),
}

/// A cell that optimized code did without. Cells may refer to each other in any way.
#[derive(Clone, Debug)]
pub struct VirtualCell {
    /// Any kind but a host cell's.
    pub kind: CellKind,
    /// The header's word: an object's shape, or a length.
    pub word: u32,
    pub bytes: u32,
    /// Each with its offset in the cell. What is not listed is zero.
    pub fields: Vec<(u32, DeoptField)>,
}

/// One function's frame.
#[derive(Clone, Debug)]
pub struct DeoptFrame {
    pub point: CodePoint,
    /// The live registers. The others become `undefined`.
    pub registers: Vec<(Reg, DeoptValue)>,
}

/// How the innermost frame goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resumption {
    /// It runs its instruction.
    Before,
    /// Its instruction is done, and this goes to the instruction's `dst`, if it has one.
    After(DeoptValue),
    /// The same, after ToInt32 of a value that is already a number.
    AfterToInt32(Value),
    /// Its instruction throws the pending exception.
    Throwing,
}

/// All that it takes to go on in the interpreter.
#[derive(Clone, Debug)]
pub struct Deoptimization {
    /// Outermost first. All but the last are suspended in the instruction that called the next.
    pub frames: Vec<DeoptFrame>,
    pub resumption: Resumption,
    pub cells: Vec<VirtualCell>,
}

impl Vm {
    /// Pushes the frames that `description` lists. Hand the answer to the driver, or to [`Vm::run_frames`].
    ///
    /// Nothing is collected meanwhile, so the description need not be rooted.
    pub fn rebuild_frames(&mut self, description: &Deoptimization) -> Flow {
        self.scope(|vm| {
            description.frames.iter().for_each(|frame| vm.prepare(frame.point.code));
            let sizes = description.frames.iter().map(|frame| vm[frame.point.code].layout.register_count);
            if !vm.stack.has_reserve(description.frames.len(), sizes.sum()) {
                return vm.stack_overflow().into();
            }
            let cells = vm.materialize_cells(&description.cells);
            for frame in &description.frames {
                vm.push_rebuilt(frame, &cells);
            }
            match description.resumption {
                Resumption::Before => Flow::Start,
                Resumption::After(result) => Flow::Value(result.resolve(&cells)),
                Resumption::AfterToInt32(number) => vm.to_int32(number).map(Value::int32).into(),
                Resumption::Throwing => Flow::Throw,
            }
        })
    }

    fn push_rebuilt(&mut self, frame: &DeoptFrame, cells: &[Value]) {
        let code = &self.heap[frame.point.code];
        let instruction = ptr::from_ref(&code.bytecode().ops[frame.point.pc.index()]);
        let count = code.layout.register_count;
        // SAFETY: the caller checked the room and prepared the code, and every register is written here.
        let registers = unsafe {
            let registers = self.stack.push(code, ptr::null_mut());
            (*self.stack.top).instruction = instruction;
            (0..count).for_each(|index| registers.add(index).write(Value::UNDEFINED));
            std::slice::from_raw_parts_mut(registers, count)
        };
        for &(register, value) in &frame.registers {
            registers[register.index()] = value.resolve(cells);
        }
    }

    /// Allocates all cells before it fills any, which lets them form cycles.
    fn materialize_cells(&mut self, cells: &[VirtualCell]) -> Vec<Value> {
        let allocate = |cell: &VirtualCell| {
            let tag = if cell.kind.is_object() { Value::TAG_OBJECT } else { Value::TAG_INTERNAL };
            Value::from_parts(tag, self.allocate(cell.kind, cell.word, cell.bytes))
        };
        let values: Vec<Value> = cells.iter().map(allocate).collect();
        for (cell, value) in cells.iter().zip(&values) {
            for &(offset, field) in &cell.fields {
                let width = if matches!(field, DeoptField::Value(_)) { 8 } else { 4 };
                assert!(offset.is_multiple_of(width) && offset + width <= cell.bytes, "a field lies within its cell");
                let place = self.address(value.payload() + offset);
                // SAFETY: the place is aligned and within a fresh cell, which needs no barrier.
                unsafe {
                    match field {
                        DeoptField::Value(content) => place.cast::<Value>().write(content.resolve(&values)),
                        DeoptField::Payload(content) => place.cast::<u32>().write(content.resolve(&values).payload()),
                    }
                }
            }
        }
        values
    }
}

impl DeoptValue {
    fn resolve(self, cells: &[Value]) -> Value {
        match self {
            DeoptValue::Value(value) => value,
            DeoptValue::Cell(index) => cells[index],
        }
    }
}
