//! Encodes boxing and unboxing.

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Dword, Qword};
use super::super::assembler::{
    Alu, Extension, FLOAT_SCRATCH, FloatOp, Gpr, Place, Rounding, SCRATCH, Shift, Unary, Width, Xmm,
};
use super::super::fixed::{OPERANDS, Stub};
use super::super::instruction::{At, Op, Otherwise};
use super::super::sites::Task;
use super::Encoder;
use crate::heap::{Kinds, Value};
use crate::ir::{MinusZero, Rep};

const FRACTION_BITS: u8 = 52;
const EXPONENT_BIAS: i32 = 1023;

impl Encoder<'_> {
    /// Answers whether `op` changes how a value is held.
    pub(super) fn encode_conversion(&mut self, op: Op) -> bool {
        match op {
            Op::Extend { extension, target, source } => {
                let source = self.place(source);
                self.asm.extend(extension, self.gpr(target), source);
            }
            Op::AddTag { target, payload, tag } => self.add_tag(self.gpr(target), self.gpr(payload), tag),
            Op::BoxInteger { target, value } => {
                let (target, value) = (self.gpr(target), self.gpr(value));
                self.compare_with_low_half(value);
                let back = self.detour(NotEqual, move |this, _| {
                    this.asm.integer_to_float(Qword, FLOAT_SCRATCH, value);
                    this.asm.float_to_bits(target, FLOAT_SCRATCH);
                });
                self.asm.mov(Dword, SCRATCH, value);
                self.add_tag(target, SCRATCH, Value::TAG_INT32);
                self.asm.bind(back);
            }
            Op::BoxWord { target, value } => self.box_word(self.gpr(target), self.gpr(value)),
            Op::UnboxWord { target, source, kinds, minus_zero } => {
                let source = self.place(source);
                self.unbox_word(target, source, kinds, minus_zero);
            }
            Op::OddballToNumber { target, value } => {
                let (target, value) = (self.gpr(target), self.gpr(value));
                self.asm.copy(Qword, target, value);
                self.compare_tag(target, Value::TAG_INT32);
                self.rarely(Above, move |this| {
                    this.compare_tag(target, Value::TAG_UNDEFINED);
                    let nan = this.asm.constant(Value::NAN.bits());
                    let back = this.detour(Equal, move |this, _| this.asm.mov(Qword, target, nan));
                    this.asm.mov(Dword, SCRATCH, target);
                    this.add_tag(target, SCRATCH, Value::TAG_INT32);
                    this.asm.bind(back);
                });
            }
            Op::BoxFloat { target, value, prefers_int32 } => {
                self.box_float(self.gpr(target), self.xmm(value), prefers_int32)
            }
            Op::Canonicalize { target } => {
                let target = self.xmm(target);
                self.asm.compare_floats(target, target);
                self.rarely(Parity, move |this| {
                    let nan = this.float_constant(f64::from_bits(Value::NAN.bits()));
                    this.asm.mov_float(target, nan);
                });
            }
            Op::IntegerToFloat { width, target, source } => {
                let source = self.place(source);
                self.asm.integer_to_float(width, self.xmm(target), source);
            }
            Op::FloatToInteger { width, target, value } => {
                self.asm.truncate_float(width, self.gpr(target), self.xmm(value))
            }
            Op::WrapFloat { target, value, may_be_huge } => {
                self.wrap_float(self.gpr(target), self.xmm(value), may_be_huge)
            }
            Op::UnboxNumber { to, target, source, kinds } => {
                let source = self.place(source);
                self.unbox_number(to, target, source, kinds);
            }
            Op::UnboxInteger { width, target, source, minus_zero, otherwise } => {
                let source = self.place(source);
                self.unbox_integer(width, self.gpr(target), source, minus_zero, otherwise);
            }
            Op::ExactInteger { width, target, value, minus_zero } => {
                let (target, value, exit) = (self.gpr(target), self.xmm(value), self.exit());
                self.whole_or_jump(width, target, value, exit);
                if width == Qword {
                    self.jump_unless_safe(target, exit);
                }
                if minus_zero == MinusZero::Deoptimize {
                    self.asm.test(width, target, target);
                    self.rarely(Equal, move |this| {
                        this.asm.float_to_bits(SCRATCH, value);
                        this.asm.test(Qword, SCRATCH, SCRATCH);
                        this.exit_if(Sign);
                    });
                }
            }
            Op::UnboxCell { target, source, tag } => {
                let source = self.place(source);
                self.compare_tag(source, tag);
                self.exit_if(NotEqual);
                self.asm.mov(Dword, self.gpr(target), source);
            }
            Op::ClampToByte { target, value, from } => self.clamp_to_byte(self.gpr(target), value, from),
            _ => return false,
        }
        true
    }

    /// Crossing to the vector registers and back takes three times as long, which a hash or a generator waits for.
    fn box_word(&mut self, target: Gpr, value: Gpr) {
        self.asm.count_leading_zeros(SCRATCH, value);
        let back = self.detour(Below, move |this, _| this.asm.clear(target));
        self.asm.alu_immediate(Alu::Add, Dword, SCRATCH, i32::from(FRACTION_BITS) - 31);
        self.asm.shift(Shift::Left, Qword, target, value, SCRATCH);
        self.asm.shift_immediate(Shift::Left, Qword, SCRATCH, FRACTION_BITS);
        self.asm.alu(Alu::Subtract, Qword, target, SCRATCH);
        // The leading bit adds one more to the exponent.
        let exponent = self.asm.constant((EXPONENT_BIAS as u64 + u64::from(FRACTION_BITS) - 1) << FRACTION_BITS);
        self.asm.alu(Alu::Add, Qword, target, exponent);
        self.asm.bind(back);
    }

    fn unbox_word(&mut self, result: At, source: Place, kinds: Kinds, minus_zero: Option<MinusZero>) {
        let (target, back) = (self.gpr(result), self.asm.label());
        let otherwise = self.cold(move |this| {
            match minus_zero {
                Some(minus_zero) => this.unbox_integer(Qword, target, source, minus_zero, Otherwise::Exit),
                None => this.unbox_number(Rep::Int32, result, source, kinds),
            }
            this.asm.jump(back);
        });
        self.asm.mov(Qword, target, source);
        self.asm.mov(Qword, SCRATCH, target);
        self.asm.shift_immediate(Shift::Right, Qword, SCRATCH, FRACTION_BITS);
        self.asm.alu_immediate(Alu::Subtract, Dword, SCRATCH, EXPONENT_BIAS);
        // Signs and tags make the exponent too large.
        self.asm.compare_immediate(Dword, SCRATCH, 31);
        self.asm.jump_if(Above, otherwise);
        self.asm.unary(Unary::Not, Dword, SCRATCH);
        self.asm.shift_immediate(Shift::Left, Qword, target, 63 - FRACTION_BITS);
        let leading_bit = self.asm.constant(1 << 63);
        self.asm.alu(Alu::Or, Qword, target, leading_bit);
        self.asm.shift(Shift::Right, Qword, target, target, SCRATCH);
        if minus_zero.is_some() {
            self.asm.shift(Shift::Left, Qword, SCRATCH, target, SCRATCH);
            self.asm.shift_immediate(Shift::Right, Qword, SCRATCH, 63 - FRACTION_BITS);
            self.asm.alu(Alu::Xor, Qword, SCRATCH, source);
            self.asm.shift_immediate(Shift::Left, Qword, SCRATCH, 64 - FRACTION_BITS);
            self.asm.jump_if(NotEqual, otherwise);
        }
        self.asm.bind(back);
    }

    fn box_float(&mut self, target: Gpr, value: Xmm, prefers_int32: bool) {
        self.asm.float_to_bits(target, value);
        if prefers_int32 {
            // Comparing bits keeps -0 and NaN as doubles.
            let done = self.asm.near_label();
            self.asm.round_trip(Dword, value);
            self.asm.compare(Qword, SCRATCH, target);
            self.asm.jump_if(NotEqual, done);
            self.asm.truncate_float(Dword, SCRATCH, value);
            self.add_tag(target, SCRATCH, Value::TAG_INT32);
            self.asm.bind(done);
        }
    }

    fn wrap_float(&mut self, target: Gpr, value: Xmm, may_be_huge: bool) {
        self.asm.truncate_float(Qword, SCRATCH, value);
        if may_be_huge {
            // Only the least integer, which stands for failure, overflows here.
            self.asm.compare_immediate(Qword, SCRATCH, 1);
            self.rarely(Overflow, move |this| {
                // Its low half is 0, which is right for NaN.
                this.asm.compare_floats(value, value);
                this.rarely(NoParity, move |this| {
                    this.asm.store_float(OPERANDS[0], value);
                    this.serve(Task::WrapFloat, &[]);
                });
            });
        }
        self.asm.mov(Dword, target, SCRATCH);
    }

    fn unbox_number(&mut self, to: Rep, target: At, source: Place, kinds: Kinds) {
        let is_checked = !Kinds::NUMBER.contains(kinds);
        let from_int32 = move |this: &mut Self| match to {
            Rep::Float64 => this.asm.integer_to_float(Dword, this.xmm(target), source),
            Rep::Int64 => this.asm.extend(Extension::Sign(Dword), this.gpr(target), source),
            _ => this.asm.mov(Dword, this.gpr(target), source),
        };
        if Kinds::INT32.contains(kinds) {
            return from_int32(self);
        }
        self.compare_tag(source, Value::TAG_INT32);
        let back = self.detour(if to == Rep::Float64 { AboveOrEqual } else { NotEqual }, move |this, _| {
            if is_checked {
                this.exit_if(Above);
            }
            if to == Rep::Float64 {
                return from_int32(this);
            }
            this.asm.bits_to_float(FLOAT_SCRATCH, source);
            match to {
                Rep::Int64 => this.asm.truncate_float(Qword, this.gpr(target), FLOAT_SCRATCH),
                _ => this.wrap_float(this.gpr(target), FLOAT_SCRATCH, true),
            }
        });
        if to == Rep::Float64 {
            self.asm.bits_to_float(self.xmm(target), source)
        } else {
            from_int32(self)
        }
        self.asm.bind(back);
    }

    fn unbox_integer(&mut self, width: Width, target: Gpr, source: Place, minus_zero: MinusZero, otherwise: Otherwise) {
        self.compare_tag(source, Value::TAG_INT32);
        let back = self.detour(NotEqual, move |this, _| {
            let stub = match (width, minus_zero) {
                (Dword, MinusZero::Deoptimize) => Stub::ExactInt32,
                (Dword, MinusZero::Identify) => Stub::ExactInt32OrMinusZero,
                (_, MinusZero::Deoptimize) => Stub::ExactSafeInteger,
                (_, MinusZero::Identify) => Stub::ExactSafeIntegerOrMinusZero,
            };
            this.asm.mov(Qword, SCRATCH, source);
            this.asm.call(stub.address());
            match otherwise {
                Otherwise::Exit => this.exit_if(NotEqual),
                Otherwise::Give(instead) => {
                    let instead = this.asm.constant(u64::from(instead as u32));
                    this.asm.move_if(NotEqual, Qword, SCRATCH, instead);
                }
            }
            this.asm.mov(width, target, SCRATCH);
        });
        self.asm.extend(if width == Qword { Extension::Sign(Dword) } else { Extension::Zero(Dword) }, target, source);
        self.asm.bind(back);
    }

    fn clamp_to_byte(&mut self, target: Gpr, value: At, from: Rep) {
        if from == Rep::Float64 {
            let [least, greatest] = [0.0, 255.0].map(|number| self.float_constant(number));
            self.asm.float(FloatOp::Max, FLOAT_SCRATCH, self.xmm(value), least);
            self.asm.float(FloatOp::Min, FLOAT_SCRATCH, FLOAT_SCRATCH, greatest);
            self.asm.round(Rounding::NearestEven, FLOAT_SCRATCH, FLOAT_SCRATCH);
            return self.asm.truncate_float(Dword, target, FLOAT_SCRATCH);
        }
        self.asm.copy(Dword, target, self.gpr(value));
        for (limit, beyond) in [(0, Less), (255, Greater)] {
            self.asm.mov_immediate(SCRATCH, limit);
            self.asm.compare(Dword, target, SCRATCH);
            self.asm.move_if(beyond, Dword, target, SCRATCH);
        }
    }
}
