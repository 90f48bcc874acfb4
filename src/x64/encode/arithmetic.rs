//! Encodes integer and floating-point arithmetic.

use super::super::assembler::Condition::*;
use super::super::assembler::Width::{Dword, Qword};
use super::super::assembler::{
    Alu, FLOAT_SCRATCH, FloatOp, Gpr, Label, Memory, Place, RAX, RDX, Rounding, SCRATCH, Shift, Unary, Width, Xmm,
};
use super::super::instruction::{Checking, Division, Op, Source};
use super::Encoder;
use crate::ir::{MAX_SAFE_INTEGER, MinusZero};

const MINDS_MINUS_ZERO: Checking = Checking::Exit(MinusZero::Deoptimize);

/// The least `shift` from `least` up, with a factor such that `n * factor >> shift` is `n / divisor` up to `bound`.
fn reciprocal(divisor: u64, bound: u64, least: u32) -> (u128, u32) {
    let (divisor, bound) = (u128::from(divisor), u128::from(bound));
    let candidates = (least..u128::BITS).map(|shift| ((1u128 << shift).div_ceil(divisor), shift));
    let is_exact = |&(factor, shift): &(u128, u32)| (factor * divisor - (1 << shift)) * bound < 1 << shift;
    candidates.into_iter().find(is_exact).expect("two safe integers have fewer than 128 bits together")
}

/// Whether dividing numbers up to `bound` by `divisor` takes a product of 128 bits.
pub fn needs_wide_product(divisor: u64, bound: u64) -> bool {
    let (factor, shift) = reciprocal(divisor, bound, 0);
    !divisor.is_power_of_two() && (shift >= 64 || factor * u128::from(bound) > u128::from(u64::MAX))
}

impl Encoder<'_> {
    /// Answers whether `op` is arithmetic.
    pub(super) fn encode_arithmetic(&mut self, op: Op) -> bool {
        match op {
            Op::Constant { target, bits: 0 } => self.asm.clear(self.gpr(target)),
            Op::Constant { target, bits } => self.asm.mov_immediate(self.gpr(target), bits),
            Op::FloatConstant { target, bits: 0 } => self.asm.clear_float(self.xmm(target)),
            Op::FloatConstant { target, bits } => {
                let constant = self.float_constant(f64::from_bits(bits));
                self.asm.mov_float(self.xmm(target), constant);
            }
            Op::Alu { op, width, target, right, exits_on_overflow } => {
                let target = self.gpr(target);
                self.alu(op, width, target, right);
                if exits_on_overflow {
                    let undo = self.cold(move |this| {
                        this.alu(if op == Alu::Add { Alu::Subtract } else { Alu::Add }, width, target, right);
                        let exit = this.exit();
                        this.asm.jump(exit);
                    });
                    self.asm.jump_if(Overflow, undo);
                }
            }
            Op::Unary { op, width, target } => self.asm.unary(op, width, self.gpr(target)),
            Op::Lea { width, target, address } => self.lea(width, self.gpr(target), self.memory(address)),
            Op::Multiply { width, target, left, right, checking } => {
                self.multiply(width, self.gpr(target), self.gpr(left), right, checking)
            }
            Op::Shift { shift, target, count: Source::Immediate(count), .. } => {
                self.asm.shift_immediate(shift, Dword, self.gpr(target), count as u8)
            }
            Op::Shift { shift, target, value, count: Source::Register(count) } => {
                if shift == Shift::RotateRight {
                    self.asm.copy(Dword, self.gpr(target), self.gpr(value));
                }
                self.asm.shift(shift, Dword, self.gpr(target), self.gpr(value), self.gpr(count));
            }
            Op::Rotate { target, value, count } => {
                self.asm.rotate_right(Dword, self.gpr(target), self.gpr(value), count)
            }
            Op::CountLeadingZeros { target, value } => self.asm.count_leading_zeros(self.gpr(target), self.gpr(value)),
            Op::Divide { division, left, right } if division.wants_remainder => {
                self.remainder(division, self.gpr(left), self.gpr(right))
            }
            Op::Divide { division, left, right } => self.quotient(division, self.gpr(left), self.gpr(right)),
            Op::DivideByConstant { division, target, left, divisor, bound } => {
                self.divide_by_constant(division, self.gpr(target), self.gpr(left), divisor, bound);
            }
            Op::ExitUnlessSafeInteger { value } => {
                let exit = self.exit();
                self.jump_unless_safe(self.gpr(value), exit);
            }

            Op::Float { op, target, left, right } => {
                let right = self.float_place(right);
                self.asm.float(op, self.xmm(target), self.xmm(left), right);
            }
            Op::Round { rounding, target, value } => self.asm.round(rounding, self.xmm(target), self.xmm(value)),
            Op::RoundHalfUp { target, value } => self.round_half_up(self.xmm(target), self.xmm(value)),
            Op::RoundToSingle { target, value } => {
                self.asm.float(FloatOp::ToSingle, self.xmm(target), self.xmm(value), self.xmm(value));
                self.asm.widen_single(self.xmm(target));
            }
            Op::Extremum { op, target, left, right } => {
                self.extremum(op, self.xmm(target), self.xmm(left), self.xmm(right))
            }
            Op::FloatRemainder { target, left, right, divisor } => {
                self.float_remainder(self.xmm(target), self.xmm(left), right.map(|right| self.xmm(right)), divisor);
            }
            _ => return false,
        }
        true
    }

    pub(super) fn alu(&mut self, op: Alu, width: Width, target: Gpr, right: Source) {
        match right {
            Source::Immediate(value) => self.asm.alu_immediate(op, width, target, value),
            right => {
                let right = self.place(right);
                self.asm.alu(op, width, target, right);
            }
        }
    }

    fn lea(&mut self, width: Width, target: Gpr, address: Memory) {
        match address {
            Memory { base, index: None, displacement, .. } if base == target => {
                self.asm.alu_immediate(Alu::Add, width, target, displacement)
            }
            Memory { base, index: Some(index), shift: 0, displacement: 0 } if base == target || index == target => {
                self.asm.alu(Alu::Add, width, target, if base == target { index } else { base });
            }
            _ => self.asm.lea(width, target, address),
        }
    }

    fn multiply(&mut self, width: Width, target: Gpr, left: Gpr, right: Source, checking: Checking) {
        self.product(width, target, left, right);
        if checking != Checking::Wrap {
            self.exit_if(Overflow);
        }
        if checking == MINDS_MINUS_ZERO {
            self.asm.test(width, target, target);
            self.rarely(Equal, move |this| {
                this.asm.mov(width, SCRATCH, left);
                this.alu(Alu::Or, width, SCRATCH, right);
                this.exit_if(Sign);
            });
        }
    }

    fn product(&mut self, width: Width, target: Gpr, left: Gpr, right: Source) {
        if let Source::Immediate(factor) = right {
            return self.asm.multiply_immediate(width, target, left, factor);
        }
        let right = self.place(right);
        self.asm.copy(width, target, left);
        self.asm.multiply(width, target, right);
    }

    /// Overwrites the scratch register, which `value` may not be.
    pub(super) fn jump_unless_safe(&mut self, value: Gpr, unsafe_integer: Label) {
        let span = self.asm.constant(2 * MAX_SAFE_INTEGER as u64);
        self.asm.mov_immediate(SCRATCH, MAX_SAFE_INTEGER as u64);
        self.asm.alu(Alu::Add, Qword, SCRATCH, value);
        self.asm.compare(Qword, SCRATCH, span);
        self.asm.jump_if(Above, unsafe_integer);
    }

    /// Leaves the result in `rdx`.
    fn remainder(&mut self, division: Division, left: Gpr, right: Gpr) {
        let (width, back) = (division.width, self.asm.label());
        let is_signed = division.dividend_may_be_negative || division.divisor_may_be_negative;
        let unusual = (is_signed || division.divisor_may_be_zero).then(|| {
            self.cold(move |this| {
                this.asm.clear(RDX);
                this.asm.test(width, right, right);
                let by_zero = if division.checking == Checking::Wrap { back } else { this.exit() };
                if !is_signed {
                    return this.asm.jump(by_zero);
                }
                this.asm.jump_if(Equal, by_zero);
                for (magnitude, value) in [(RAX, left), (SCRATCH, right)] {
                    this.asm.mov(width, magnitude, value);
                    this.asm.unary(Unary::Negate, width, magnitude);
                    this.asm.move_if(Sign, width, magnitude, value);
                }
                this.asm.unary(Unary::Divide, width, SCRATCH);
                this.asm.test(width, left, left);
                this.asm.jump_if(NoSign, back);
                this.negate_result(division, RDX);
                this.asm.jump(back);
            })
        });
        if let Some(unusual) = unusual {
            if division.dividend_may_be_negative {
                self.asm.test(width, left, left);
                self.asm.jump_if(Sign, unusual);
            }
            if division.divisor_may_be_negative || division.divisor_may_be_zero {
                self.asm.test(width, right, right);
                self.asm.jump_if(if is_signed { LessOrEqual } else { Equal }, unusual);
            }
        }
        self.asm.mov(width, RAX, left);
        self.asm.clear(RDX);
        self.asm.unary(Unary::Divide, width, right);
        self.asm.bind(back);
    }

    /// Gives the result for a negative dividend its sign.
    fn negate_result(&mut self, division: Division, result: Gpr) {
        self.asm.unary(Unary::Negate, division.width, result);
        if division.checking == MINDS_MINUS_ZERO {
            self.exit_if(Equal);
        }
    }

    /// Leaves the result in `rax`.
    fn quotient(&mut self, division: Division, left: Gpr, right: Gpr) {
        let is_checked = division.checking != Checking::Wrap;
        if division.checking == MINDS_MINUS_ZERO && division.divisor_may_be_negative {
            self.asm.test(Dword, left, left);
            self.rarely(Equal, move |this| {
                this.asm.test(Dword, right, right);
                this.exit_if(Sign);
            });
        }
        self.asm.mov(Dword, RAX, left);
        // The processor refuses 0, and may refuse -1. Multiplying gives what is wanted for both.
        let is_signed = division.dividend_may_be_negative || division.divisor_may_be_negative;
        let is_refused = if is_signed {
            self.asm.lea(Dword, SCRATCH, Memory::at(right, 1));
            self.asm.compare_immediate(Dword, SCRATCH, 1);
            BelowOrEqual
        } else {
            self.asm.test(Dword, right, right);
            Equal
        };
        let back = self.detour(is_refused, move |this, _| {
            this.asm.multiply(Dword, RAX, right);
            if is_checked {
                this.exit_if(Overflow);
                this.asm.test(Dword, right, right);
                this.exit_if(Equal);
            }
        });
        if is_signed {
            self.asm.spread_sign(Dword);
            self.asm.unary(Unary::SignedDivide, Dword, right);
        } else {
            self.asm.clear(RDX);
            self.asm.unary(Unary::Divide, Dword, right);
        }
        if is_checked {
            self.asm.test(Dword, RDX, RDX);
            self.exit_if(NotEqual);
        }
        self.asm.bind(back);
    }

    fn divide_by_constant(&mut self, division: Division, target: Gpr, left: Gpr, divisor: u64, bound: u64) {
        let width = division.width;
        let back = division.dividend_may_be_negative.then(|| {
            self.asm.test(width, left, left);
            self.detour(Sign, move |this, _| {
                this.asm.mov(width, target, left);
                this.asm.unary(Unary::Negate, width, target);
                this.divide_magnitude(division, target, target, divisor, bound);
                this.negate_result(division, target);
            })
        });
        self.divide_magnitude(division, target, left, divisor, bound);
        back.into_iter().for_each(|back| self.asm.bind(back));
        if division.checking != Checking::Wrap && !division.wants_remainder {
            self.product(width, SCRATCH, target, constant(width, divisor));
            self.asm.compare(width, SCRATCH, left);
            self.exit_if(NotEqual);
        }
    }

    /// `target` may be `value`.
    fn divide_magnitude(&mut self, division: Division, target: Gpr, value: Gpr, divisor: u64, bound: u64) {
        let width = division.width;
        if divisor.is_power_of_two() {
            self.asm.copy(width, target, value);
            return match division.wants_remainder {
                true => self.alu(Alu::And, width, target, constant(width, divisor - 1)),
                false => self.asm.shift_immediate(Shift::Right, width, target, divisor.ilog2() as u8),
            };
        }
        if division.wants_remainder && bound / 2 < divisor {
            self.asm.copy(width, target, value);
            self.asm.mov(width, SCRATCH, value);
            self.alu(Alu::Subtract, width, SCRATCH, constant(width, divisor));
            return self.asm.move_if(AboveOrEqual, width, target, SCRATCH);
        }
        let shift = if needs_wide_product(divisor, bound) {
            let (factor, shift) = reciprocal(divisor, bound, 64);
            self.asm.mov_immediate(RDX, factor as u64);
            self.asm.multiply_high(SCRATCH, value);
            shift - 64
        } else {
            let (factor, shift) = reciprocal(divisor, bound, 0);
            self.asm.mov_immediate(SCRATCH, factor as u64);
            self.asm.multiply(Qword, SCRATCH, value);
            shift
        };
        if shift > 0 {
            self.asm.shift_immediate(Shift::Right, Qword, SCRATCH, shift as u8);
        }
        if division.wants_remainder {
            self.product(width, SCRATCH, SCRATCH, constant(width, divisor));
            self.asm.copy(width, target, value);
            self.asm.alu(Alu::Subtract, width, target, SCRATCH);
        } else {
            self.asm.mov(width, target, SCRATCH);
        }
    }

    /// Rounds up, and takes one off again if that went more than half way.
    fn round_half_up(&mut self, target: Xmm, value: Xmm) {
        let [half, one] = [0.5, 1.0].map(|number| self.float_constant(number));
        self.asm.round(Rounding::Up, target, value);
        self.asm.float(FloatOp::Subtract, FLOAT_SCRATCH, target, half);
        self.asm.mask_if_less(FLOAT_SCRATCH, value, FLOAT_SCRATCH);
        self.asm.float(FloatOp::And, FLOAT_SCRATCH, FLOAT_SCRATCH, one);
        self.asm.float(FloatOp::Subtract, target, target, FLOAT_SCRATCH);
    }

    fn extremum(&mut self, op: FloatOp, target: Xmm, left: Xmm, right: Xmm) {
        self.asm.compare_floats(left, right);
        let back = self.detour(Equal, move |this, back| {
            // Of equal numbers only the zeros differ, and in their sign alone.
            let is_nan = this.asm.near_label();
            this.asm.jump_if(Parity, is_nan);
            this.asm.float(if op == FloatOp::Min { FloatOp::Or } else { FloatOp::And }, target, left, right);
            this.asm.jump(back);
            this.asm.bind(is_nan);
            this.asm.float(FloatOp::Add, target, left, right);
        });
        self.asm.float(op, target, left, right);
        self.asm.bind(back);
    }

    /// Divides as integers if both sides are whole and positive, and otherwise asks the runtime.
    fn float_remainder(&mut self, target: Xmm, left: Xmm, right: Option<Xmm>, divisor: u64) {
        if divisor.is_power_of_two() {
            return self.remainder_by_power_of_two(target, left, divisor as f64);
        }
        let back = self.asm.label();
        let general = self.cold(move |this| {
            this.call_directly();
            this.asm.mov_float(target, FLOAT_SCRATCH);
            this.asm.jump(back);
        });
        self.whole_or_jump(Qword, RDX, left, general);
        self.asm.mov(Qword, RAX, RDX);
        self.asm.unary(Unary::Negate, Qword, RAX);
        self.asm.move_if(Sign, Qword, RAX, RDX);
        match right {
            Some(right) => {
                self.whole_or_jump(Qword, SCRATCH, right, general);
                self.asm.test(Qword, SCRATCH, SCRATCH);
                self.asm.jump_if(LessOrEqual, general);
            }
            None => self.asm.mov_immediate(SCRATCH, divisor),
        }
        self.asm.clear(RDX);
        self.asm.unary(Unary::Divide, Qword, SCRATCH);
        // The result has the dividend's sign, even when it is 0.
        self.asm.float_to_bits(RAX, left);
        self.asm.integer_to_float(Qword, target, RDX);
        self.take_sign(target);
        self.asm.bind(back);
    }

    /// Every step is exact, for fractions too.
    fn remainder_by_power_of_two(&mut self, target: Xmm, left: Xmm, divisor: f64) {
        let [inverse, divisor] = [1.0 / divisor, divisor].map(|number| self.float_constant(number));
        self.asm.float_to_bits(RAX, left);
        self.asm.float(FloatOp::Multiply, FLOAT_SCRATCH, left, inverse);
        self.asm.round(Rounding::TowardsZero, FLOAT_SCRATCH, FLOAT_SCRATCH);
        self.asm.float(FloatOp::Multiply, FLOAT_SCRATCH, FLOAT_SCRATCH, divisor);
        self.asm.float(FloatOp::Subtract, target, left, FLOAT_SCRATCH);
        self.take_sign(target);
    }

    /// Makes `target` negative if the double whose bits are in `rax` is.
    fn take_sign(&mut self, target: Xmm) {
        self.asm.test(Qword, RAX, RAX);
        self.rarely(Sign, move |this| {
            this.asm.float_to_bits(RAX, target);
            this.asm.mov_immediate(RDX, 1 << 63);
            this.asm.alu(Alu::Or, Qword, RAX, RDX);
            this.asm.bits_to_float(target, RAX);
        });
    }

    /// Converts a double that is an integer of this width, or -0.
    pub(super) fn whole_or_jump(
        &mut self,
        width: Width,
        target: Gpr,
        value: impl Into<Place> + Copy,
        otherwise: Label,
    ) {
        self.asm.truncate_float(width, target, value);
        self.asm.integer_to_float(width, FLOAT_SCRATCH, target);
        self.asm.compare_floats(FLOAT_SCRATCH, value);
        self.asm.jump_if(NotEqual, otherwise);
        self.asm.jump_if(Parity, otherwise);
    }
}

fn constant(width: Width, integer: u64) -> Source {
    match i32::try_from(integer) {
        Err(_) if width == Qword => Source::Constant(integer),
        _ => Source::Immediate(integer as i32),
    }
}

#[cfg(test)]
mod tests {
    use super::{needs_wide_product, reciprocal};

    #[test]
    fn reciprocals_divide_exactly_at_the_edges() {
        for bound in [255, 1 << 31, u64::from(u32::MAX), (1 << 53) - 1] {
            for divisor in [3, 7, 10, 641, 65_521, (1 << 31) - 1, (1 << 53) - 1] {
                let is_wide = needs_wide_product(divisor, bound);
                let (factor, shift) = reciprocal(divisor, bound, if is_wide { 64 } else { 0 });
                assert!(u64::try_from(factor).is_ok());
                let last_multiple = bound / divisor * divisor;
                for dividend in [0, last_multiple.saturating_sub(1), last_multiple, bound] {
                    let product = u128::from(dividend) * factor;
                    assert!(is_wide || u64::try_from(product).is_ok());
                    assert_eq!((product >> shift) as u64, dividend / divisor, "{dividend} / {divisor}");
                }
            }
        }
    }
}
