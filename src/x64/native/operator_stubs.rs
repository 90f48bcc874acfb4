//! The short ways through the generic operators: for numbers, and for equality. The inputs are in `rdx` and `rcx`.

use std::mem::offset_of;

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Byte, Dword, Qword};
use super::super::assembler::*;
use super::super::fixed::{OPERANDS, Stub};
use super::stubs::StubWriter;
use crate::heap::{Header, JsString, Value};
use crate::ir::{MAX_SAFE_INTEGER, MinusZero};

const LEFT: Xmm = Xmm(0);
const RIGHT: Xmm = Xmm(1);
/// Longer strings are compared by the runtime, which is quicker once it has started.
const MAX_COMPARED_LENGTH: i32 = 32;

impl StubWriter {
    pub fn operator(&mut self, stub: Stub) {
        match stub {
            Stub::Add => self.arithmetic(Some(Alu::Add), FloatOp::Add),
            Stub::Subtract => self.arithmetic(Some(Alu::Subtract), FloatOp::Subtract),
            Stub::Multiply => self.arithmetic(None, FloatOp::Multiply),
            Stub::Divide => self.arithmetic(None, FloatOp::Divide),
            Stub::BitwiseAnd => self.bitwise(|asm| asm.alu(Alu::And, Dword, RAX, RCX)),
            Stub::BitwiseOr => self.bitwise(|asm| asm.alu(Alu::Or, Dword, RAX, RCX)),
            Stub::BitwiseXor => self.bitwise(|asm| asm.alu(Alu::Xor, Dword, RAX, RCX)),
            Stub::ShiftLeft => self.bitwise(|asm| asm.shift(Shift::Left, Dword, RAX, RAX, RCX)),
            Stub::ShiftRight => self.bitwise(|asm| asm.shift(Shift::SignedRight, Dword, RAX, RAX, RCX)),
            Stub::Increment | Stub::Decrement => {
                self.asm.compare_tag(RDX, Value::TAG_INT32);
                self.give_up_if(Above);
                self.asm.mov_immediate(RCX, Value::int32(1).bits());
                self.asm.jump(self.label(if stub == Stub::Increment { Stub::Add } else { Stub::Subtract }));
            }
            Stub::ToNumber => self.return_input_unless(Above, Value::TAG_INT32),
            Stub::ToString => self.return_input_unless(NotEqual, Value::TAG_STRING),
            Stub::ToPrimitiveKey => self.return_input_unless(Equal, Value::TAG_OBJECT),
            Stub::ConvertReceiver => self.return_input_unless(NotEqual, Value::TAG_OBJECT),
            Stub::Equal => self.loosely_equal(Equal),
            Stub::NotEqual => self.loosely_equal(NotEqual),
            Stub::LessThan => self.relation([RIGHT, LEFT], Above, Less),
            Stub::LessThanOrEqual => self.relation([RIGHT, LEFT], AboveOrEqual, LessOrEqual),
            Stub::GreaterThan => self.relation([LEFT, RIGHT], Above, Greater),
            Stub::GreaterThanOrEqual => self.relation([LEFT, RIGHT], AboveOrEqual, GreaterOrEqual),
            Stub::CompareValues => self.compare_values(),
            Stub::OrderStrings => self.order_strings(),
            Stub::ExactInt32 => self.exact_integer(Dword, MinusZero::Deoptimize),
            Stub::ExactSafeInteger => self.exact_integer(Qword, MinusZero::Deoptimize),
            Stub::ExactInt32OrMinusZero => self.exact_integer(Dword, MinusZero::Identify),
            Stub::ExactSafeIntegerOrMinusZero => self.exact_integer(Qword, MinusZero::Identify),
            _ => unreachable!("{stub:?} is no operator"),
        }
    }

    /// A value that is no double is a NaN, and fails as one.
    fn exact_integer(&mut self, width: Width, minus_zero: MinusZero) {
        self.asm.bits_to_float(FLOAT_SCRATCH, SCRATCH);
        self.asm.store(Qword, OPERANDS[0], SCRATCH);
        let (least, greatest) =
            if width == Dword { (i32::MIN.into(), i32::MAX.into()) } else { (-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER) };
        for (limit, beyond) in [(greatest, Above), (least, Below)] {
            let limit = self.asm.constant(limit.to_bits());
            self.asm.compare_floats(FLOAT_SCRATCH, limit);
            self.when(beyond, |this| {
                this.asm.test(Qword, RSP, RSP);
                this.asm.ret();
            });
        }
        self.asm.round_trip(width, FLOAT_SCRATCH);
        self.asm.alu(Alu::Xor, Qword, SCRATCH, OPERANDS[0]);
        if minus_zero == MinusZero::Identify {
            // Only -0 comes back with nothing changed but its sign.
            self.asm.alu(Alu::Add, Qword, SCRATCH, SCRATCH);
        }
        self.asm.truncate_float(width, SCRATCH, FLOAT_SCRATCH);
        self.asm.ret();
    }

    fn return_input_unless(&mut self, condition: Condition, tag: u32) {
        self.asm.compare_tag(RDX, tag);
        self.give_up_if(condition);
        self.asm.mov(Qword, RAX, RDX);
        self.asm.ret();
    }

    /// Whatever is no number becomes a NaN, and leaves the flags above.
    fn unbox_number(&mut self, target: Xmm, value: Gpr) {
        self.asm.bits_to_float(target, value);
        self.asm.compare_tag(value, Value::TAG_INT32);
        self.when(Equal, |this| this.asm.integer_to_float(Dword, target, value));
    }

    fn unbox_numbers(&mut self) {
        for (target, value) in [(LEFT, RDX), (RIGHT, RCX)] {
            self.unbox_number(target, value);
            self.give_up_if(Above);
        }
    }

    fn arithmetic(&mut self, on_integers: Option<Alu>, on_floats: FloatOp) {
        if let Some(op) = on_integers {
            let floats = self.asm.near_label();
            for value in [RDX, RCX] {
                self.asm.compare_tag(value, Value::TAG_INT32);
                self.asm.jump_if(NotEqual, floats);
            }
            self.asm.mov(Dword, RAX, RDX);
            self.asm.alu(op, Dword, RAX, RCX);
            self.asm.jump_if(Overflow, floats);
            self.return_tagged(Value::TAG_INT32);
            self.asm.bind(floats);
        }
        self.unbox_numbers();
        self.asm.float(on_floats, LEFT, LEFT, RIGHT);
        self.asm.float_to_bits(RAX, LEFT);
        self.asm.truncate_float(Dword, RCX, LEFT);
        self.asm.integer_to_float(Dword, RIGHT, RCX);
        self.asm.float_to_bits(RDX, RIGHT);
        self.asm.add_tag(SCRATCH, RCX, Value::TAG_INT32);
        self.asm.compare(Qword, RAX, RDX);
        self.asm.move_if(Equal, Qword, RAX, SCRATCH);
        self.asm.ret();
    }

    fn bitwise(&mut self, work: impl FnOnce(&mut Assembler)) {
        self.require_tag(RDX, Value::TAG_INT32);
        self.require_tag(RCX, Value::TAG_INT32);
        self.asm.mov(Dword, RAX, RDX);
        work(&mut self.asm);
        self.return_tagged(Value::TAG_INT32);
    }

    fn return_boolean(&mut self, condition: Condition) {
        self.asm.set_if(condition, RAX);
        self.return_tagged(Value::TAG_BOOLEAN);
    }

    fn relation(&mut self, [greater, lesser]: [Xmm; 2], condition: Condition, on_strings: Condition) {
        self.asm.compare_tag(RDX, Value::TAG_STRING);
        self.when(Equal, |this| {
            this.require_tag(RCX, Value::TAG_STRING);
            [RDX, RCX].into_iter().zip(OPERANDS).for_each(|(string, operand)| this.asm.store(Qword, operand, string));
            // The word that is pushed aligns the stack.
            this.asm.push(RAX);
            this.asm.call_label(this.label(Stub::OrderStrings));
            this.asm.pop(RAX);
            this.return_boolean(on_strings);
        });
        self.unbox_numbers();
        self.asm.compare_floats(greater, lesser);
        self.return_boolean(condition);
    }

    /// Bits decide between two values with the same tag, unless that is of a string or a BigInt, and between an
    /// object and what is nullish.
    fn loosely_equal(&mut self, condition: Condition) {
        let by_bits = self.asm.label();
        self.asm.rotate_right(Qword, RAX, RDX, 32);
        self.asm.rotate_right(Qword, RBX, RCX, 32);
        for [object, other] in [[RAX, RBX], [RBX, RAX]] {
            self.asm.compare_immediate(Dword, object, Value::TAG_OBJECT as i32);
            self.when(Equal, |this| {
                for tag in [Value::TAG_NULL, Value::TAG_UNDEFINED] {
                    this.asm.compare_immediate(Dword, other, tag as i32);
                    this.asm.jump_if(Equal, by_bits);
                }
            });
        }
        self.asm.compare(Dword, RAX, RBX);
        self.give_up_if(NotEqual);
        self.asm.compare_immediate(Dword, RAX, Value::TAG_INT32 as i32);
        self.give_up_if(Below);
        self.compare_with_string_or_bigint(RAX);
        self.give_up_if(Equal);
        self.asm.bind(by_bits);
        self.asm.compare(Qword, RDX, RCX);
        self.return_boolean(condition);
    }

    /// Overwrites `tag`.
    fn compare_with_string_or_bigint(&mut self, tag: Gpr) {
        self.asm.alu_immediate(Alu::Or, Dword, tag, (Value::TAG_STRING ^ Value::TAG_BIGINT) as i32);
        self.asm.compare_immediate(Dword, tag, Value::TAG_BIGINT as i32);
    }

    fn compare_values(&mut self) {
        const BORROWED: [Gpr; 3] = [RAX, RCX, RDX];
        let [numbers, done, ask_runtime] = [(); 3].map(|()| self.asm.label());
        let word = |cell, offset| Memory::field(cell, offset);
        BORROWED.into_iter().for_each(|register| self.asm.push(register));
        self.asm.mov(Qword, RAX, OPERANDS[0]);
        self.asm.mov(Qword, RCX, OPERANDS[1]);
        self.asm.compare_tag(RAX, Value::TAG_INT32);
        self.asm.jump_if(BelowOrEqual, numbers);
        self.asm.compare(Qword, RAX, RCX);
        self.asm.jump_if(Equal, done);
        self.asm.compare(Dword, SCRATCH, OPERANDS[1].upper_half());
        self.asm.jump_if(NotEqual, done);
        self.asm.compare_immediate(Dword, SCRATCH, Value::TAG_BIGINT as i32);
        self.asm.jump_if(Equal, ask_runtime);
        self.asm.compare_immediate(Dword, SCRATCH, Value::TAG_STRING as i32);
        self.asm.jump_if(NotEqual, done);

        [RAX, RCX].into_iter().for_each(|string| self.asm.mov(Dword, string, string));
        self.asm.mov(Dword, RDX, word(RAX, offset_of!(Header, word)));
        self.asm.compare(Dword, RDX, word(RCX, offset_of!(Header, word)));
        self.asm.jump_if(NotEqual, done);
        self.asm.compare_immediate(Dword, RDX, MAX_COMPARED_LENGTH);
        self.asm.jump_if(Above, ask_runtime);
        for string in [RAX, RCX] {
            self.asm.test_immediate(
                Byte,
                word(string, offset_of!(JsString, flags)),
                (JsString::WIDE | JsString::ROPE) as i32,
            );
            self.asm.jump_if(NotEqual, ask_runtime);
            self.asm.mov(Dword, string, word(string, offset_of!(JsString, data)));
            self.asm.alu(Alu::Add, Qword, string, BASE);
        }
        let next = self.asm.here();
        self.asm.test(Dword, RDX, RDX);
        self.asm.jump_if(Equal, done);
        self.asm.alu_immediate(Alu::Subtract, Dword, RDX, 1);
        self.asm.extend(Extension::Zero(Byte), SCRATCH, Memory::indexed(RAX, RDX, 0, 0));
        self.asm.compare(Byte, SCRATCH, Memory::indexed(RCX, RDX, 0, 0));
        self.asm.jump_if(Equal, next);
        self.asm.jump(done);

        self.asm.bind(numbers);
        self.unbox_number(FLOAT_SCRATCH, RAX);
        self.asm.store_float(OPERANDS[0], FLOAT_SCRATCH);
        self.unbox_number(FLOAT_SCRATCH, RCX);
        self.asm.compare_floats(FLOAT_SCRATCH, OPERANDS[0]);
        self.when(Parity, |this| this.asm.test(Qword, RSP, RSP));
        self.asm.bind(done);
        BORROWED.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.ret();

        self.asm.bind(ask_runtime);
        BORROWED.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.mov_wide_immediate(SCRATCH, self.compare_values);
        self.asm.jump(self.label(Stub::Serve));
    }

    fn order_strings(&mut self) {
        const BORROWED: [Gpr; 4] = [RAX, RCX, RDX, RSI];
        let [lengths, done, ask_runtime] = [(); 3].map(|()| self.asm.label());
        let length = |string| Memory::field(string, offset_of!(Header, word));
        let strings = [RAX, RCX];
        BORROWED.into_iter().for_each(|register| self.asm.push(register));
        for (string, operand) in strings.into_iter().zip(OPERANDS) {
            self.asm.mov(Dword, string, operand);
            let flags = Memory::field(string, offset_of!(JsString, flags));
            self.asm.test_immediate(Byte, flags, (JsString::WIDE | JsString::ROPE) as i32);
            self.asm.jump_if(NotEqual, ask_runtime);
        }
        self.asm.mov(Dword, RDX, length(RAX));
        self.asm.compare(Dword, RDX, length(RCX));
        self.asm.move_if(Above, Dword, RDX, length(RCX));
        self.asm.compare_immediate(Dword, RDX, MAX_COMPARED_LENGTH);
        self.asm.jump_if(Above, ask_runtime);
        strings
            .into_iter()
            .for_each(|string| self.asm.mov(Dword, string, Memory::field(string, offset_of!(JsString, data))));
        self.asm.alu(Alu::Add, Dword, RDX, RAX);
        let next = self.asm.here();
        self.asm.compare(Dword, RAX, RDX);
        self.asm.jump_if(Equal, lengths);
        for (unit, string) in [RSI, SCRATCH].into_iter().zip(strings) {
            self.asm.extend(Extension::Zero(Byte), unit, Memory::field(string, 0));
            self.asm.alu_immediate(Alu::Add, Dword, string, 1);
        }
        self.asm.compare(Dword, RSI, SCRATCH);
        self.asm.jump_if(Equal, next);
        self.asm.jump(done);

        self.asm.bind(lengths);
        strings.into_iter().zip(OPERANDS).for_each(|(string, operand)| self.asm.mov(Dword, string, operand));
        self.asm.mov(Dword, RAX, length(RAX));
        self.asm.compare(Dword, RAX, length(RCX));
        self.asm.bind(done);
        BORROWED.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.ret();

        self.asm.bind(ask_runtime);
        BORROWED.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.mov_wide_immediate(SCRATCH, self.order_strings);
        self.asm.jump(self.label(Stub::Serve));
    }
}
