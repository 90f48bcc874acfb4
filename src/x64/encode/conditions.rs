//! Encodes comparisons, and the jumps and conditional moves that follow them.

use std::mem::offset_of;

use regalloc2::RegClass;

use super::super::assembler::Condition::{self, *};
use super::super::assembler::Width::{Byte, Dword, Qword};
use super::super::assembler::{Alu, Extension, FLOAT_SCRATCH, Gpr, Label, Memory, Place, RSP, SCRATCH};
use super::super::fixed::{OPERANDS, Stub};
use super::super::instruction::{Comparison, Op, Source, Test};
use super::Encoder;
use crate::heap::{CellKind, Header, JsString, Key, Kinds, SINGLE_CHARACTER_STRIDE, SINGLE_CHARACTER_STRINGS, Value};
use crate::ir::Operator;

/// A switch with fewer cases compares them one by one.
const MIN_TABLE_CASES: usize = 4;
/// How many entries a jump table may have for each case.
const MAX_TABLE_SPARSENESS: i64 = 16;

impl Encoder<'_> {
    /// Answers whether `op` tests or jumps.
    pub(super) fn encode_condition(&mut self, op: Op) -> bool {
        match op {
            Op::Set { target, test } => {
                let condition = self.test(test);
                self.asm.set_if(condition, self.gpr(target));
            }
            Op::Select { target, test, value } => {
                let condition = self.test(test);
                if self.program.operands_of(self.instruction())[target.0 as usize].class() == RegClass::Int {
                    self.asm.move_if(condition, Qword, self.gpr(target), self.gpr(value));
                } else {
                    let done = self.asm.near_label();
                    self.asm.jump_if(condition.negated(), done);
                    self.asm.mov_float(self.xmm(target), self.xmm(value));
                    self.asm.bind(done);
                }
            }
            Op::ExitIf(test) => {
                let condition = self.test(test);
                self.exit_if(condition);
            }
            Op::Exit => {
                let exit = self.exit();
                self.asm.jump(exit);
            }
            Op::Jump if Some(self.successor(0)) != self.next_block && self.leads_to_bare_return() => {
                let next = self.schedule.successors(self.at.block)[0];
                self.at.instruction = self.program.block(next).instructions.start as usize;
                self.names.origin(self.asm.offset(), Some(self.instruction().node), || None);
                self.encode_call(self.instruction().op);
            }
            Op::Jump => self.go_to(self.successor(0)),
            Op::Branch(test) => {
                let (condition, if_true, if_false) = (self.test(test), self.successor(0), self.successor(1));
                let first = self.schedule.successors(self.at.block)[0];
                let stays_in_loop = self.schedule[first].loop_depth >= self.schedule[self.at.block].loop_depth;
                let falls_to_true =
                    Some(if_true) == self.next_block || (Some(if_false) != self.next_block && !stays_in_loop);
                let (condition, taken, other) = if falls_to_true {
                    (condition.negated(), if_false, if_true)
                } else {
                    (condition, if_true, if_false)
                };
                self.asm.jump_if(condition, taken);
                self.go_to(other);
            }
            Op::Switch { value, spare } => self.switch(self.gpr(value), self.gpr(spare)),
            _ => return false,
        }
        true
    }

    fn successor(&self, index: usize) -> Label {
        self.block_labels[self.schedule.successors(self.at.block)[index].index()]
    }

    fn leads_to_bare_return(&self) -> bool {
        let next = self.schedule.successors(self.at.block)[0];
        super::layout::consists_of(self.program, self.allocation, next, |op| matches!(op, Op::Return(_)))
    }

    fn go_to(&mut self, target: Label) {
        if Some(target) != self.next_block {
            self.asm.jump(target);
        }
    }

    fn switch(&mut self, value: Gpr, spare: Gpr) {
        let arms = self.schedule.successors(self.at.block);
        let default = self.successor(arms.len() - 1);
        let case_of = |(index, &arm): (usize, &crate::ir::BlockId)| match self.graph.op(self.schedule[arm].head) {
            Operator::IfValue(case) => Some((case, self.successor(index))),
            _ => None,
        };
        let mut cases: Vec<(i32, Label)> = arms.iter().enumerate().filter_map(case_of).collect();
        cases.sort_unstable_by_key(|&(case, _)| case);
        let first = cases.first().map_or(0, |&(case, _)| case);
        let length = cases.last().map_or(0, |&(last, _)| i64::from(last) - i64::from(first) + 1);
        if cases.len() < MIN_TABLE_CASES || length > MAX_TABLE_SPARSENESS * cases.len() as i64 {
            for (case, target) in cases {
                self.asm.compare_immediate(Dword, value, case);
                self.asm.jump_if(Equal, target);
            }
            return self.go_to(default);
        }
        let (table, mut targets) = (self.asm.label(), vec![default; length as usize]);
        cases.into_iter().for_each(|(case, target)| targets[case.abs_diff(first) as usize] = target);
        self.jump_tables.push((table, targets));
        self.asm.lea(Dword, SCRATCH, Memory::at(value, first.wrapping_neg()));
        self.asm.compare_immediate(Dword, SCRATCH, length as i32);
        self.asm.jump_if(AboveOrEqual, default);
        self.asm.lea(Qword, spare, Place::Label(table));
        self.asm.extend(Extension::Sign(Dword), SCRATCH, Memory::indexed(spare, SCRATCH, 2, 0));
        self.asm.alu(Alu::Add, Qword, SCRATCH, spare);
        self.asm.jump_through(SCRATCH);
    }

    /// Sets the flags, and answers with what they say if the test holds.
    pub(super) fn test(&mut self, test: Test) -> Condition {
        match test.comparison {
            Comparison::Integers { width, left, right } => match (self.place(left), right) {
                (Place::Register(left), Source::Immediate(0)) => self.asm.test(width, Gpr(left), Gpr(left)),
                (left, Source::Immediate(right)) => self.asm.compare_immediate(width, left, right),
                (Place::Register(left), right) => {
                    let right = self.place(right);
                    self.asm.compare(width, Gpr(left), right);
                }
                _ => unreachable!("memory is only compared with an immediate"),
            },
            Comparison::Bits { left, right: Source::Immediate(mask) } => {
                self.asm.test_immediate(Dword, self.gpr(left), mask)
            }
            Comparison::Bits { left, right } => {
                let right = self.place(right);
                self.asm.test(Dword, self.gpr(left), right);
            }
            Comparison::FitsInt32 { value } => self.compare_with_low_half(self.gpr(value)),
            Comparison::Floats { left, right } | Comparison::FloatsEqual { left, right } => {
                let right = self.float_place(right);
                self.asm.compare_floats(self.xmm(left), right);
                if matches!(test.comparison, Comparison::FloatsEqual { .. }) {
                    self.rarely(Parity, |this| this.asm.test(Qword, RSP, RSP));
                }
            }
            Comparison::Tag { value, tag } => {
                let value = self.place(value);
                self.compare_tag(value, tag);
            }
            Comparison::Kinds { value, kinds } => {
                let (value, double) = (self.place(value), Value::TAG_INT32 - 1);
                self.asm.rotate_right(Qword, SCRATCH, value, 32);
                if kinds.contains(Kinds::DOUBLE) {
                    let tag = self.asm.constant(double.into());
                    self.asm.compare(Dword, SCRATCH, tag);
                    self.asm.move_if(Below, Dword, SCRATCH, tag);
                }
                let tags: Vec<u32> = kinds.iter().map(|kind| double + kind.bits().ilog2()).collect();
                tags.iter().for_each(|&tag| self.name_tag(tag, tag.into()));
                self.compare_with_each(SCRATCH.into(), &tags);
            }
            Comparison::Shapes { word, shapes } => {
                let shapes: smallvec::SmallVec<[u32; 4]> = shapes.iter().map(|shape| shape.offset()).collect();
                self.compare_with_each(self.memory(word).into(), &shapes);
            }
            Comparison::InShape { word, offset, expected } => {
                self.asm.mov(Dword, SCRATCH, self.memory(word));
                self.compare_with_each(Memory::field(SCRATCH, offset as usize).into(), &[expected]);
            }
            Comparison::Callable { value } => {
                let done = self.asm.near_label();
                self.compare_tag(self.gpr(value), Value::TAG_OBJECT);
                self.asm.jump_if(NotEqual, done);
                self.asm.mov(Dword, SCRATCH, self.gpr(value));
                self.compare_kind(SCRATCH, CellKind::FIRST_CALLABLE);
                self.asm.bind(done);
            }
            Comparison::TypeOfObject { value } => {
                let (primitive, done) = (self.asm.near_label(), self.asm.near_label());
                self.compare_tag(self.gpr(value), Value::TAG_OBJECT);
                self.asm.jump_if(NotEqual, primitive);
                self.asm.mov(Dword, SCRATCH, self.gpr(value));
                self.compare_kind(SCRATCH, CellKind::FIRST_CALLABLE);
                self.asm.jump(done);
                self.asm.bind(primitive);
                self.name_tag(Value::TAG_NULL, Value::TAG_NULL.into());
                self.asm.alu_immediate(Alu::Subtract, Dword, SCRATCH, Value::TAG_NULL as i32);
                self.asm.compare_immediate(Dword, SCRATCH, 1);
                self.asm.bind(done);
            }
            Comparison::Lanes { mask, lanes, wants_all } => self.test_lanes(self.xmm(mask), lanes, wants_all),
            Comparison::Falsy { value, kinds } => self.falsy(self.gpr(value), kinds),
            Comparison::Strings { left, right } => self.compare_strings(self.gpr(left), self.gpr(right)),
            Comparison::Text { value, is_boxed, constant, length, text } => {
                self.compare_with_text(self.gpr(value), is_boxed, constant, (text, length.into()))
            }
            Comparison::StringOrder { left, right } => self.order_strings(self.gpr(left), self.gpr(right)),
            Comparison::Values { left, right, kinds } => self.compare_values(self.gpr(left), self.gpr(right), kinds),
        }
        test.condition
    }

    pub(super) fn compare_with_low_half(&mut self, value: Gpr) {
        self.asm.extend(Extension::Sign(Dword), SCRATCH, value);
        self.asm.compare(Qword, SCRATCH, value);
    }

    pub(super) fn compare_kind(&mut self, cell: Gpr, kind: CellKind) {
        self.name(kind as u64, || format!("{}_kind", kind.name()));
        self.asm.compare_immediate(Byte, Memory::field(cell, offset_of!(Header, kind)), kind as i32);
    }

    pub(super) fn type_of(&mut self, target: Gpr, value: Gpr) {
        let (primitive, done) = (self.asm.near_label(), self.asm.near_label());
        let answer = |this: &mut Self, name: Key| this.asm.mov_immediate(target, name.text().offset().into());
        self.compare_tag(value, Value::TAG_OBJECT);
        self.asm.jump_if(NotEqual, primitive);
        self.asm.mov(Dword, SCRATCH, value);
        self.compare_kind(SCRATCH, CellKind::FIRST_CALLABLE);
        answer(self, Key::OBJECT);
        self.asm.jump_if(Below, done);
        answer(self, Key::FUNCTION);
        self.asm.jump(done);
        self.asm.bind(primitive);
        for (tag, condition, name) in [
            (Value::TAG_STRING, Equal, Key::STRING),
            (Value::TAG_INT32, BelowOrEqual, Key::NUMBER),
            (Value::TAG_BOOLEAN, Equal, Key::BOOLEAN),
            (Value::TAG_NULL, Equal, Key::OBJECT),
            (Value::TAG_SYMBOL, Equal, Key::SYMBOL),
            (Value::TAG_BIGINT, Equal, Key::BIGINT),
        ] {
            answer(self, name);
            self.name_tag(tag, tag.into());
            self.asm.compare_immediate(Dword, SCRATCH, tag as i32);
            self.asm.jump_if(condition, done);
        }
        answer(self, Key::UNDEFINED);
        self.asm.bind(done);
    }

    /// Sets the zero flag if the word is one of the candidates.
    fn compare_with_each(&mut self, word: Place, candidates: &[u32]) {
        let Some((&last, others)) = candidates.split_last() else { return self.asm.test(Qword, RSP, RSP) };
        let done = self.asm.near_label();
        for &candidate in others {
            self.asm.compare_immediate(Dword, word, candidate as i32);
            self.asm.jump_if(Equal, done);
        }
        self.asm.compare_immediate(Dword, word, last as i32);
        self.asm.bind(done);
    }

    /// But for doubles, strings and BigInts, a value is falsy if its payload is 0.
    fn falsy(&mut self, value: Gpr, kinds: Kinds) {
        let done = self.asm.label();
        if kinds.intersects(Kinds::DOUBLE | Kinds::STRING | Kinds::BIGINT) {
            self.compare_tag(value, Value::TAG_INT32);
        }
        if kinds.contains(Kinds::DOUBLE) {
            let double = self.cold(move |this| {
                let zero = this.float_constant(0.0);
                this.asm.bits_to_float(FLOAT_SCRATCH, value);
                this.asm.compare_floats(FLOAT_SCRATCH, zero);
                this.asm.jump(done);
            });
            self.asm.jump_if(Below, double);
        }
        if kinds.intersects(Kinds::STRING | Kinds::BIGINT) {
            let counted = self.cold(move |this| {
                this.asm.mov(Dword, SCRATCH, value);
                this.asm.compare_immediate(Dword, Memory::field(SCRATCH, offset_of!(Header, word)), 0);
                this.asm.jump(done);
            });
            self.name_tag(Value::TAG_BIGINT, Value::TAG_BIGINT.into());
            self.asm.alu_immediate(Alu::Or, Dword, SCRATCH, (Value::TAG_STRING ^ Value::TAG_BIGINT) as i32);
            self.asm.compare_immediate(Dword, SCRATCH, Value::TAG_BIGINT as i32);
            self.asm.jump_if(Equal, counted);
        }
        self.asm.test(Dword, value, value);
        self.asm.bind(done);
    }

    /// A label for the slow way of a comparison, which leaves its answer in the flags and goes on at `done`.
    fn comparison_by(&mut self, stub: Stub, [left, right]: [Gpr; 2], done: Label) -> Label {
        self.cold(move |this| {
            this.asm.store(Qword, OPERANDS[0], left);
            this.asm.store(Qword, OPERANDS[1], right);
            this.call_keeping_registers(stub);
            this.asm.jump(done);
        })
    }

    /// The strings of single characters lie in the order of their codes.
    fn order_strings(&mut self, left: Gpr, right: Gpr) {
        let done = self.asm.label();
        let slow = self.comparison_by(Stub::OrderStrings, [left, right], done);
        for string in [left, right] {
            self.asm.lea(Dword, SCRATCH, Memory::at(string, -(SINGLE_CHARACTER_STRINGS as i32)));
            self.asm.compare_immediate(Dword, SCRATCH, 256 * SINGLE_CHARACTER_STRIDE as i32);
            self.asm.jump_if(AboveOrEqual, slow);
        }
        self.asm.compare(Dword, left, right);
        self.asm.bind(done);
    }

    /// Bits decide, but for numbers, BigInts, and two strings that are not both interned.
    fn compare_values(&mut self, left: Gpr, right: Gpr, kinds: Kinds) {
        let (by_bits, is_string, done) = (self.asm.near_label(), self.asm.near_label(), self.asm.label());
        let slow = self.comparison_by(Stub::CompareValues, [left, right], done);
        if kinds != Kinds::INT32 {
            self.compare_tag(left, Value::TAG_INT32);
            self.asm.jump_if(Below, slow);
        }
        for (kind, tag, target) in
            [(Kinds::STRING, Value::TAG_STRING, is_string), (Kinds::BIGINT, Value::TAG_BIGINT, slow)]
        {
            if kinds.contains(kind) {
                self.name_tag(tag, tag.into());
                self.asm.compare_immediate(Dword, SCRATCH, tag as i32);
                self.asm.jump_if(Equal, target);
            }
        }
        self.compare_tag(right, Value::TAG_INT32);
        if !kinds.contains(Kinds::STRING) {
            self.asm.jump_if(Below, slow);
        } else {
            self.asm.jump_if(AboveOrEqual, by_bits);
            self.asm.jump(slow);
            self.asm.bind(is_string);
            self.compare_tag(right, Value::TAG_STRING);
            self.asm.jump_if(NotEqual, by_bits);
            for string in [left, right] {
                self.asm.mov(Dword, SCRATCH, string);
                let flags = Memory::field(SCRATCH, offset_of!(JsString, flags));
                self.asm.test_immediate(Byte, flags, JsString::INTERNED as i32);
                self.asm.jump_if(Equal, slow);
            }
        }
        self.asm.bind(by_bits);
        self.asm.compare(Qword, left, right);
        self.asm.bind(done);
    }

    fn compare_with_text(&mut self, value: Gpr, is_boxed: bool, constant: u32, (text, length): ([u8; 8], usize)) {
        let (string, done) = (if is_boxed { SCRATCH } else { value }, self.asm.label());
        let flags = Memory::field(string, offset_of!(JsString, flags));
        if is_boxed {
            self.compare_tag(value, Value::TAG_STRING);
            self.asm.jump_if(NotEqual, done);
            self.asm.mov(Dword, SCRATCH, value);
        }
        self.asm.compare_immediate(Dword, value, constant as i32);
        self.asm.jump_if(Equal, done);
        self.asm.test_immediate(Byte, flags, JsString::INTERNED as i32);
        let by_content = self.cold(move |this| {
            this.asm.compare_immediate(Dword, Memory::field(string, offset_of!(Header, word)), length as i32);
            this.asm.jump_if(NotEqual, done);
            let unusual = this.asm.near_label();
            this.asm.test_immediate(Byte, flags, (JsString::WIDE | JsString::ROPE) as i32);
            this.asm.jump_if(NotEqual, unusual);
            this.asm.mov(Dword, SCRATCH, Memory::field(string, offset_of!(JsString, data)));
            let (width, starts) = if length < 4 { (Byte, (0..length).collect()) } else { (Dword, vec![0, length - 4]) };
            for start in starts {
                let units = text[start..].first_chunk().expect("the word lies within the text");
                let units = if width == Byte { (text[start] as i8).into() } else { i32::from_le_bytes(*units) };
                this.asm.compare_immediate(width, Memory::field(SCRATCH, start), units);
                this.asm.jump_if(NotEqual, done);
            }
            this.asm.jump(done);
            this.asm.bind(unusual);
            this.add_tag(SCRATCH, string, Value::TAG_STRING);
            this.asm.store(Qword, OPERANDS[0], SCRATCH);
            this.asm.mov_immediate(SCRATCH, u64::from(Value::TAG_STRING) << 32 | u64::from(constant));
            this.asm.store(Qword, OPERANDS[1], SCRATCH);
            this.call_keeping_registers(Stub::CompareValues);
            this.asm.jump(done);
        });
        self.asm.jump_if(Equal, by_content);
        self.asm.bind(done);
    }

    fn compare_strings(&mut self, left: Gpr, right: Gpr) {
        let flags = |string| Memory::field(string, offset_of!(JsString, flags));
        let done = self.asm.near_label();
        self.asm.compare(Dword, left, right);
        self.asm.jump_if(Equal, done);
        self.asm.mov(Dword, SCRATCH, flags(left));
        self.asm.alu(Alu::And, Dword, SCRATCH, flags(right));
        self.asm.test_immediate(Byte, SCRATCH, JsString::INTERNED as i32);
        let back = self.detour(Equal, move |this, back| {
            let length = |string| Memory::field(string, offset_of!(Header, word));
            this.asm.mov(Dword, SCRATCH, length(left));
            this.asm.compare(Dword, SCRATCH, length(right));
            this.asm.jump_if(NotEqual, back);
            for (operand, string) in OPERANDS.into_iter().zip([left, right]) {
                this.add_tag(SCRATCH, string, Value::TAG_STRING);
                this.asm.store(Qword, operand, SCRATCH);
            }
            this.call_keeping_registers(Stub::CompareValues);
        });
        self.asm.bind(back);
        self.asm.bind(done);
    }
}

const _: () = assert!(Value::TAG_STRING | 2 == Value::TAG_BIGINT, "one test finds both");
