//! Integer and floating-point arithmetic.

use regalloc2::Operand;

use super::super::assembler::Width::{Dword, Qword};
use super::super::assembler::{Alu, Extension, FloatOp, RAX, RCX, RDX, Rounding, Shift, Unary, Width};
use super::super::instruction::{Address, Checking, Division, Op, Source, Transfer};
use super::super::program::integer_register;
use super::Selector;
use super::operands::whole;
use crate::ir::{MinusZero, NodeId, Operator, Type};

const SIGN_BIT: u64 = 1 << 63;

/// Which result of a division is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Quotient,
    Remainder,
}

impl Selector<'_> {
    /// Answers whether `op` is arithmetic with instructions of its own.
    pub(super) fn select_arithmetic(&mut self, op: Operator) -> bool {
        use Checking::{Exit, Wrap};
        use Operator::*;
        use Part::{Quotient, Remainder};
        match op {
            Word32And => self.and(),
            Word32Or => self.alu(Alu::Or, Dword),
            Word32Xor => self.xor(),
            Word32Shl => self.shift(Shift::Left),
            Word32Sar => self.shift(Shift::SignedRight),
            Word32Shr => self.shift(Shift::Right),
            Word32Ror => self.shift(Shift::RotateRight),
            Word32Clz => {
                let op = Op::CountLeadingZeros { value: self.read(self.inputs::<1>()[0]), target: self.define() };
                self.emit(op);
            }
            Int32Add => self.add(Dword),
            Int64Add => self.add(Qword),
            Int32Sub => self.subtract(Dword),
            Int64Sub => self.subtract(Qword),
            Int32Mul => self.multiply(Dword, Wrap),
            Int64Mul => self.multiply(Qword, Wrap),
            CheckedInt32Add => self.checked_alu(Alu::Add),
            CheckedInt32Sub => self.checked_alu(Alu::Subtract),
            CheckedInt32Mul(minus_zero) => self.multiply(Dword, Exit(minus_zero)),
            CheckedInt64Add | CheckedInt64Sub => {
                if op == CheckedInt64Add {
                    self.add(Qword)
                } else {
                    self.subtract(Qword)
                }
                self.require_safe_result();
            }
            CheckedInt64Mul(minus_zero) => {
                self.multiply(Qword, Exit(minus_zero));
                self.require_safe_result();
            }
            Int32Div => self.divide(Type::SIGNED32, Quotient, Wrap),
            Int32Mod => self.divide(Type::SIGNED32, Remainder, Wrap),
            Uint32Div => self.divide(Type::UNSIGNED32, Quotient, Wrap),
            Uint32Mod => self.divide(Type::UNSIGNED32, Remainder, Wrap),
            Int64Mod => self.divide(Type::SAFE_INTEGER, Remainder, Wrap),
            CheckedInt32Div(minus_zero) => self.divide(Type::SIGNED32, Quotient, Exit(minus_zero)),
            CheckedInt32Mod(minus_zero) => self.divide(Type::SIGNED32, Remainder, Exit(minus_zero)),
            CheckedInt64Mod(minus_zero) => self.divide(Type::SAFE_INTEGER, Remainder, Exit(minus_zero)),

            Float64Add | NumberAdd => self.float(FloatOp::Add),
            Float64Sub | NumberSubtract => self.float(FloatOp::Subtract),
            Float64Mul | NumberMultiply => self.float(FloatOp::Multiply),
            Float64Div | NumberDivide => self.float(FloatOp::Divide),
            Float64Mod | NumberModulus => self.float_remainder(),
            NumberMin => self.extremum(FloatOp::Min),
            NumberMax => self.extremum(FloatOp::Max),
            NumberAbs => self.float_with(FloatOp::And, self.inputs::<1>()[0], !SIGN_BIT),
            NumberSqrt | NumberFloor | NumberCeil | NumberTrunc | NumberRound | NumberFround => {
                let value = self.read(self.inputs::<1>()[0]);
                let target = if op == NumberRound { self.define_early() } else { self.define() };
                self.emit(match op {
                    NumberSqrt => {
                        Op::Float { op: FloatOp::SquareRoot, target, left: value, right: Source::Register(value) }
                    }
                    NumberFloor => Op::Round { rounding: Rounding::Down, target, value },
                    NumberCeil => Op::Round { rounding: Rounding::Up, target, value },
                    NumberTrunc => Op::Round { rounding: Rounding::TowardsZero, target, value },
                    NumberRound => Op::RoundHalfUp { target, value },
                    _ => Op::RoundToSingle { target, value },
                });
            }
            _ => return false,
        }
        true
    }

    /// The inputs of a commutative operation, with any that needs no register on the right.
    fn commuted(&self, transfer: Transfer) -> [NodeId; 2] {
        let [left, right] = self.inputs();
        let rank = |node: NodeId| match self.facts[self.facts[node.index()].same_as.index()] {
            _ if self.constant_bits(node).is_some() => 3,
            _ if self.foldable_load(node, transfer).is_some() => 2,
            facts => u8::from(facts.last_use > self.position),
        };
        if rank(left) > rank(right) { [right, left] } else { [left, right] }
    }

    fn alu(&mut self, op: Alu, width: Width) {
        let [left, right] = if op == Alu::Subtract { self.inputs() } else { self.commuted(whole(width)) };
        let (target, right) = (self.define_over(left), self.integer_source(right, width));
        self.emit(Op::Alu { op, width, target, right, exits_on_overflow: false });
    }

    fn unary(&mut self, op: Unary, width: Width, input: NodeId) {
        let target = self.define_over(input);
        self.emit(Op::Unary { op, width, target });
    }

    fn and(&mut self) {
        let [left, right] = self.commuted(whole(Dword));
        let kept = match self.constant_bits(right) {
            Some(0xFF) => Width::Byte,
            Some(0xFFFF) => Width::Word,
            _ => return self.alu(Alu::And, Dword),
        };
        let (source, target) = (self.read_or_load(left, whole(Dword)), self.define());
        self.emit(Op::Extend { extension: Extension::Zero(kept), target, source });
    }

    fn xor(&mut self) {
        match self.commuted(whole(Dword)) {
            [left, right] if self.constant_integer(right, Dword) == Some(-1) => self.unary(Unary::Not, Dword, left),
            _ => self.alu(Alu::Xor, Dword),
        }
    }

    fn shift(&mut self, shift: Shift) {
        let [value, count] = self.inputs();
        let op = match self.constant_bits(count).map(|count| count as u8 & 31) {
            Some(count) if shift == Shift::RotateRight => {
                Op::Rotate { value: self.read(value), target: self.define(), count }
            }
            Some(1) if shift == Shift::Left => return self.lea(Dword, value, Some((value, 0)), 0),
            Some(count) => {
                let target = self.define_over(value);
                Op::Shift { shift, target, value: target, count: Source::Immediate(count.into()) }
            }
            None if shift == Shift::RotateRight => {
                let (value, count) = (self.read(value), Source::Register(self.read_in(count, RCX)));
                Op::Shift { shift, target: self.define_early(), value, count }
            }
            None => Op::Shift {
                shift,
                value: self.read(value),
                count: Source::Register(self.read(count)),
                target: self.define(),
            },
        };
        self.emit(op);
    }

    fn lea(&mut self, width: Width, base: NodeId, index: Option<(NodeId, u8)>, displacement: i32) {
        let (base, shift) = (Some(self.read(base)), index.map_or(0, |(_, shift)| shift));
        let address = Address { base, index: index.map(|(index, _)| self.read(index)), shift, displacement };
        let target = self.define();
        self.emit(Op::Lea { width, target, address });
    }

    fn immediate(&self, node: NodeId, width: Width) -> Option<i32> {
        self.constant_integer(node, width).and_then(|integer| i32::try_from(integer).ok())
    }

    /// `node` as something that an address can scale.
    fn scaled(&self, node: NodeId) -> Option<(NodeId, u8)> {
        let (node, op @ (Operator::Word32Shl | Operator::Int32Mul)) = self.producer(node) else { return None };
        let [value, amount] = self.graph.operands(node);
        let shift = match self.constant_bits(amount).filter(|_| self.covers(node))? {
            factor @ (2 | 4 | 8) if op == Operator::Int32Mul => factor.ilog2() as u8,
            count @ ..=3 if op == Operator::Word32Shl => count as u8,
            _ => return None,
        };
        Some((value, shift))
    }

    /// `left + right` as the base and the index of an address.
    fn sum(&self, [left, right]: [NodeId; 2], width: Width) -> (NodeId, (NodeId, u8)) {
        let scaled = |node| self.scaled(node).filter(|_| width == Dword);
        scaled(right).map(|index| (left, index)).or_else(|| Some((right, scaled(left)?))).unwrap_or((left, (right, 0)))
    }

    /// Adds a constant, together with any doubling or addition that makes `value`.
    fn displace(&mut self, width: Width, value: NodeId, displacement: i32) {
        let (producer, op) = self.producer(value);
        let is_plain =
            |&input: &NodeId| self.constant_bits(input).is_none() && self.foldable_load(input, whole(width)).is_none();
        match self.scaled(value).filter(|_| width == Dword) {
            Some((doubled, 1)) => self.lea(width, doubled, Some((doubled, 0)), displacement),
            _ if op == Operator::Int32Add
                && width == Dword
                && self.covers(producer)
                && self.graph.values(producer).iter().all(is_plain) =>
            {
                let (base, index) = self.sum(self.graph.operands(producer), width);
                self.lea(width, base, Some(index), displacement);
            }
            _ => self.lea(width, value, None, displacement),
        }
    }

    fn add(&mut self, width: Width) {
        let [left, right] = self.commuted(whole(width));
        if let Some(displacement) = self.immediate(right, width) {
            self.displace(width, left, displacement);
        } else if self.foldable_load(right, whole(width)).is_some() {
            self.alu(Alu::Add, width);
        } else {
            let (base, index) = self.sum([left, right], width);
            self.lea(width, base, Some(index), 0);
        }
    }

    fn subtract(&mut self, width: Width) {
        let [left, right] = self.inputs();
        match self.immediate(right, width).and_then(i32::checked_neg) {
            Some(displacement) => self.displace(width, left, displacement),
            None if self.constant_bits(left) == Some(0) => self.unary(Unary::Negate, width, right),
            None => self.alu(Alu::Subtract, width),
        }
    }

    /// Works in place. The way to the exit undoes the operation, so the exit needs no copy of the left side.
    fn checked_alu(&mut self, op: Alu) {
        let [left, right] = if op == Alu::Add { self.commuted(Transfer::Double) } else { self.inputs() };
        if self.producer(left).0 == self.producer(right).0 {
            let (left, right) = (self.read(left), Source::Immediate(if op == Alu::Add { 2 } else { 0 }));
            let target = self.define_early();
            self.add_exit();
            return self.emit(Op::Multiply {
                width: Dword,
                target,
                left,
                right,
                checking: Checking::Exit(MinusZero::Identify),
            });
        }
        let target = self.define_over(left);
        let right = self.constant_source(right, Dword).unwrap_or_else(|| Source::Register(self.read(right)));
        self.add_exit();
        self.emit(Op::Alu { op, width: Dword, target, right, exits_on_overflow: true });
    }

    fn require_safe_result(&mut self) {
        let value = self.read(self.node);
        self.add_exit();
        self.emit(Op::ExitUnlessSafeInteger { value });
    }

    fn multiply(&mut self, width: Width, checking: Checking) {
        let [left, right] = self.commuted(Transfer::Double);
        let limits = if width == Dword { Type::SIGNED32 } else { Type::SAFE_INTEGER };
        let [left_range, right_range] = [left, right].map(|side| self.integer_range(side, limits));
        let makes_minus_zero =
            |(least, greatest): (i64, i64), (other, _): (i64, i64)| least <= 0 && 0 <= greatest && other < 0;
        let checking = match (checking, self.immediate(right, width)) {
            (Checking::Wrap, Some(factor @ (2 | 3 | 5 | 9))) => {
                return self.lea(width, left, Some((left, (factor - 1).ilog2() as u8)), 0);
            }
            (Checking::Wrap, Some(factor @ 4..)) if factor.count_ones() == 1 && width == Dword => {
                let (target, count) = (self.define_over(left), Source::Immediate(factor.ilog2() as i32));
                return self.emit(Op::Shift { shift: Shift::Left, target, value: target, count });
            }
            (Checking::Exit(_), _)
                if !makes_minus_zero(left_range, right_range) && !makes_minus_zero(right_range, left_range) =>
            {
                Checking::Exit(MinusZero::Identify)
            }
            _ => checking,
        };
        let left = self.read(left);
        let right = self.constant_source(right, width).unwrap_or_else(|| Source::Register(self.read(right)));
        let target = match (checking, right) {
            (Checking::Wrap, Source::Immediate(_)) => self.define(),
            (Checking::Wrap, _) => self.define_over_operand(left),
            (Checking::Exit(_), _) => self.define_early(),
        };
        if checking != Checking::Wrap {
            self.add_exit();
        }
        self.emit(Op::Multiply { width, target, left, right, checking });
    }

    fn divide(&mut self, limits: Type, part: Part, checking: Checking) {
        let [left, right] = self.inputs();
        let width = if limits == Type::SAFE_INTEGER { Qword } else { Dword };
        let ((least, greatest), divisors) = (self.integer_range(left, limits), self.integer_range(right, limits));
        let division = Division {
            width,
            wants_remainder: part == Part::Remainder,
            checking,
            dividend_may_be_negative: least < 0,
            divisor_may_be_negative: divisors.0 < 0,
            // A type holds only where its node is used, and a pure division may be computed before that.
            divisor_may_be_zero: (divisors.0 <= 0 && 0 <= divisors.1)
                || (checking == Checking::Wrap
                    && self.graph.opcode(right).is_pure()
                    && self.constant_bits(right).is_none()),
        };
        let divisor = self.constant_integer(right, if limits == Type::SIGNED32 { Dword } else { Qword });
        let left = self.read(left);
        let op = match divisor.map(|divisor| if part == Part::Remainder { divisor.abs() } else { divisor }) {
            Some(divisor @ 2..) => {
                let (divisor, bound) = (divisor as u64, least.unsigned_abs().max(greatest.unsigned_abs()));
                if super::super::encode::needs_wide_product(divisor, bound) {
                    self.overwrite(RDX);
                }
                Op::DivideByConstant { division, target: self.define_early(), left, divisor, bound }
            }
            _ => {
                let [result, other] = if part == Part::Remainder { [RDX, RAX] } else { [RAX, RDX] };
                let (right, register) = (self.read(right), self.home(self.node));
                self.push(Operand::reg_fixed_def_at_start(register, integer_register(result)));
                self.overwrite(other);
                Op::Divide { division, left, right }
            }
        };
        if checking != Checking::Wrap {
            self.add_exit();
        }
        self.emit(op);
    }

    fn float(&mut self, op: FloatOp) {
        let is_commutative = matches!(op, FloatOp::Add | FloatOp::Multiply);
        let [left, right] = if is_commutative { self.commuted(Transfer::Double) } else { self.inputs() };
        match (op, self.constant_bits(right).map(f64::from_bits)) {
            (FloatOp::Multiply, Some(-1.0)) => self.float_with(FloatOp::Xor, left, SIGN_BIT),
            _ => {
                let op =
                    Op::Float { op, left: self.read(left), right: self.float_source(right), target: self.define() };
                self.emit(op);
            }
        }
    }

    fn float_with(&mut self, op: FloatOp, left: NodeId, bits: u64) {
        let op = Op::Float { op, left: self.read(left), right: Source::Constant(bits), target: self.define() };
        self.emit(op);
    }

    fn extremum(&mut self, op: FloatOp) {
        let [left, right] = self.inputs();
        if self.graph.ty(left).union(self.graph.ty(right)).is(Type::PLAIN_NUMBER) {
            return self.float(op);
        }
        let op = Op::Extremum { op, left: self.read(left), right: self.read(right), target: self.define() };
        self.emit(op);
    }

    fn float_remainder(&mut self) {
        let [left, right] = self.inputs();
        let divisor = self.constant_bits(right).map(f64::from_bits);
        let divisor =
            divisor.filter(|&divisor| Type::of_number(divisor).is(Type::integers(1.0, crate::ir::MAX_SAFE_INTEGER)));
        let (left, right) = (self.read(left), divisor.is_none().then(|| self.read(right)));
        self.overwrite(RAX);
        self.overwrite(RDX);
        let target = self.define();
        self.hold_inputs();
        self.emit(Op::FloatRemainder { target, left, right, divisor: divisor.unwrap_or_default() as u64 });
    }
}
