//! Encodes the operators on vectors.

use super::super::assembler::Width::{Byte, Dword, Word};
use super::super::assembler::{Extension, FLOAT_SCRATCH, FloatOp, Memory, Packed, Rounding, SCRATCH, Unary, Xmm};
use super::super::instruction::{At, Op, Transfer};
use super::Encoder;
use crate::ir::{Lanes, Operator, Rep};

/// Whether the lanes fill 256 bits.
fn is_long(lanes: Lanes) -> bool {
    lanes != Lanes::FourWords
}

impl Encoder<'_> {
    /// Answers whether `op` works on vectors.
    pub(super) fn encode_vector(&mut self, op: Op) -> bool {
        match op {
            Op::OnVectors => self.encode_node_on_vectors(),
            Op::VectorExtremum { is_min, lanes } => {
                let [left, right, target] = [0, 1, 2].map(|operand| self.xmm(At(operand)));
                self.asm.packed(
                    if is_min { Packed::SIGNED_MIN } else { Packed::SIGNED_MAX },
                    is_long(lanes),
                    target,
                    left,
                    right,
                );
            }
            Op::VectorOfBytes { bytes, lanes, target } => {
                self.name(bytes, || format!("<{:?}>", &bytes.to_le_bytes().map(|byte| byte as i8)[..lanes.count()]));
                let constant = self.asm.constant(bytes);
                self.asm.packed_unary(Packed::FROM_INT8, is_long(lanes), self.xmm(target), constant);
            }
            Op::LoadVector { transfer, lanes, target, address } => {
                let op = match transfer {
                    Transfer::Integer(Extension::Sign(Byte)) => Packed::FROM_INT8,
                    Transfer::Integer(Extension::Zero(Byte)) => Packed::FROM_UINT8,
                    Transfer::Integer(Extension::Sign(Word)) => Packed::FROM_INT16,
                    Transfer::Integer(Extension::Zero(Word)) => Packed::FROM_UINT16,
                    Transfer::Single => Packed::SINGLES_TO_DOUBLES,
                    Transfer::Integer(_) | Transfer::Double => Packed::LOAD,
                };
                self.asm.packed_unary(op, is_long(lanes), self.xmm(target), self.memory(address));
            }
            Op::StoreVector { transfer, lanes, address, value } => {
                self.store_vector(transfer, lanes, self.memory(address), self.xmm(value))
            }
            Op::EndVectors => self.asm.clear_upper_halves(),
            _ => return false,
        }
        true
    }

    fn store_vector(&mut self, transfer: Transfer, lanes: Lanes, target: Memory, value: Xmm) {
        let (is_long, narrow) = (is_long(lanes), FLOAT_SCRATCH);
        match (transfer, transfer.width()) {
            (Transfer::Single, _) => self.asm.packed_unary(Packed::DOUBLES_TO_SINGLES, true, narrow, value),
            (_, width @ (Byte | Word)) => {
                // Narrowing saturates, so the bits that are to be lost are cleared first.
                self.asm.packed_unary(Packed::SHIFT_LEFT_BY.with(32 - width.bits()), is_long, narrow, value);
                self.asm.packed_unary(Packed::SHIFT_RIGHT_BY.with(32 - width.bits()), is_long, narrow, narrow);
                self.asm.packed(Packed::NARROW_TO_UINT16, is_long, narrow, narrow, narrow);
                if is_long {
                    self.asm.packed_unary(Packed::PERMUTE_QWORDS.with(0b1000), true, narrow, narrow);
                }
                if width == Byte {
                    self.asm.packed(Packed::NARROW_TO_UINT8, false, narrow, narrow, narrow);
                }
            }
            _ => return self.asm.packed_unary(Packed::STORE, is_long, value, target),
        }
        let store = match lanes.count() * usize::from(transfer.width().bits()) {
            32 => Packed::STORE_DWORD,
            64 => Packed::STORE_QWORD,
            _ => Packed::STORE,
        };
        self.asm.packed_unary(store, false, narrow, target);
    }

    fn encode_node_on_vectors(&mut self) {
        let node = self.instruction().node;
        let (inputs, op) = (self.graph.values(node), self.graph.op(node));
        let (first, target) = (self.graph.rep(inputs[0]), At(inputs.len() as u32));
        match (op, self.graph.rep(node).lanes()) {
            (Operator::VectorLane(lane), _) => self.extract(first == Rep::Vector(Lanes::FourDoubles), lane),
            (Operator::VectorBroadcast, Some(lanes)) => self.broadcast(first, lanes),
            (Operator::VectorPack, Some(lanes)) => self.pack(lanes, self.xmm(target)),
            (_, lanes) => {
                let operands = [0, 1, 2].map(|index| self.xmm(At(index.min(target.0 - 1))));
                self.lanewise(op, lanes.expect("the result is a vector"), self.xmm(target), operands);
            }
        }
    }

    fn extract(&mut self, is_double: bool, lane: u8) {
        let (mut vector, target) = (self.xmm(At(0)), At(1));
        match (is_double, lane) {
            (true, 0) => self.asm.mov_float(self.xmm(target), vector),
            (true, _) => self.asm.packed_unary(Packed::PERMUTE_QWORDS.with(lane), true, self.xmm(target), vector),
            (false, _) => {
                if lane >= 4 {
                    self.asm.packed_unary(
                        Packed::EXTRACT_UPPER_HALF,
                        true,
                        std::mem::replace(&mut vector, FLOAT_SCRATCH),
                        FLOAT_SCRATCH,
                    );
                }
                self.asm.packed_unary(Packed::EXTRACT_WORD.with(lane % 4), false, vector, self.gpr(target));
            }
        }
    }

    fn broadcast(&mut self, from: Rep, lanes: Lanes) {
        let target = self.xmm(At(1));
        if from == Rep::Float64 {
            return self.asm.packed_unary(Packed::BROADCAST_DOUBLE, true, target, self.xmm(At(0)));
        }
        let mut word = self.gpr(At(0));
        if from == Rep::Bit {
            self.asm.mov(Dword, SCRATCH, std::mem::replace(&mut word, SCRATCH));
            self.asm.unary(Unary::Negate, Dword, SCRATCH);
        }
        self.asm.packed_unary(Packed::FROM_DWORD, false, target, word);
        self.asm.packed_unary(Packed::BROADCAST_WORD, is_long(lanes), target, target);
    }

    fn pack(&mut self, lanes: Lanes, target: Xmm) {
        for (half, register) in (0..).zip([target, FLOAT_SCRATCH]).take(1 + usize::from(is_long(lanes))) {
            if lanes == Lanes::FourDoubles {
                self.asm.packed(
                    Packed::JOIN_DOUBLES,
                    false,
                    register,
                    self.xmm(At(2 * half)),
                    self.xmm(At(2 * half + 1)),
                );
                continue;
            }
            self.asm.packed_unary(Packed::FROM_DWORD, false, register, self.gpr(At(4 * half)));
            for lane in 1..4 {
                self.asm.packed(
                    Packed::INSERT_WORD.with(lane as u8),
                    false,
                    register,
                    register,
                    self.gpr(At(4 * half + lane)),
                );
            }
        }
        if is_long(lanes) {
            self.asm.packed(Packed::INSERT_UPPER_HALF, true, target, target, FLOAT_SCRATCH);
        }
    }

    fn all_ones(&mut self, is_long: bool) -> Xmm {
        self.asm.packed(Packed::EQUAL, is_long, FLOAT_SCRATCH, FLOAT_SCRATCH, FLOAT_SCRATCH);
        FLOAT_SCRATCH
    }

    fn lanewise(&mut self, op: Operator, lanes: Lanes, target: Xmm, [left, right, third]: [Xmm; 3]) {
        use Operator::*;
        let is_long = is_long(lanes);
        if let Some(instruction) = binary_instruction(op) {
            return self.asm.packed(instruction, is_long, target, left, right);
        }
        if let Some(instruction) = unary_instruction(op, lanes) {
            return self.asm.packed_unary(instruction, true, target, left);
        }
        let asm = &mut self.asm;
        match op {
            Select => return asm.packed(Packed::blend(left), is_long, target, third, right),
            Int32LessThan => return asm.packed(Packed::GREATER, is_long, target, right, left),
            VectorResize => {
                asm.packed_unary(Packed::EXTRACT_UPPER_HALF, true, left, FLOAT_SCRATCH);
                return asm.packed(Packed::EVEN_WORDS, false, target, left, FLOAT_SCRATCH);
            }
            NumberFround => {
                asm.packed_unary(Packed::DOUBLES_TO_SINGLES, true, target, left);
                return asm.packed_unary(Packed::SINGLES_TO_DOUBLES, true, target, target);
            }
            // Of two zeros the instructions give the second, so both orders are combined.
            NumberMin | NumberMax => {
                let [extremum, both] =
                    if op == NumberMin { [FloatOp::Min, FloatOp::Or] } else { [FloatOp::Max, FloatOp::And] }
                        .map(Packed::on_doubles);
                asm.packed(extremum, true, FLOAT_SCRATCH, left, right);
                asm.packed(extremum, true, target, right, left);
                return asm.packed(both, true, target, target, FLOAT_SCRATCH);
            }
            Int32LessThanOrEqual | Uint32LessThanOrEqual | Uint32LessThan => {
                let extremum = match op {
                    Int32LessThanOrEqual => Packed::SIGNED_MIN,
                    Uint32LessThanOrEqual => Packed::UNSIGNED_MIN,
                    _ => Packed::UNSIGNED_MAX,
                };
                asm.packed(extremum, is_long, FLOAT_SCRATCH, left, right);
                asm.packed(Packed::EQUAL, is_long, target, FLOAT_SCRATCH, left);
                if op != Uint32LessThan {
                    return;
                }
            }
            _ => {}
        }
        let ones = self.all_ones(is_long);
        if op == NumberAbs {
            self.asm.packed_unary(Packed::SHIFT_QWORDS_RIGHT_BY.with(1), true, ones, ones);
            self.asm.packed(Packed::on_doubles(FloatOp::And), true, target, left, ones);
        } else {
            self.asm.packed(Packed::XOR, is_long, target, if op == BooleanNot { left } else { target }, ones);
        }
    }

    pub(super) fn test_lanes(&mut self, mask: Xmm, lanes: Lanes, wants_all: bool) {
        let other = if wants_all { self.all_ones(is_long(lanes)) } else { mask };
        self.asm.packed_unary(Packed::TEST, is_long(lanes), mask, other);
    }
}

fn binary_instruction(op: Operator) -> Option<Packed> {
    use Operator::*;
    Some(match op {
        Float64Add => Packed::on_doubles(FloatOp::Add),
        Float64Sub => Packed::on_doubles(FloatOp::Subtract),
        Float64Mul => Packed::on_doubles(FloatOp::Multiply),
        Float64Div => Packed::on_doubles(FloatOp::Divide),
        Float64Equal => Packed::DOUBLES_EQUAL,
        Float64LessThan => Packed::DOUBLES_LESS,
        Float64LessThanOrEqual => Packed::DOUBLES_LESS_OR_EQUAL,
        Int32Add => Packed::ADD,
        Int32Sub => Packed::SUBTRACT,
        Int32Mul => Packed::MULTIPLY,
        Word32And => Packed::AND,
        Word32Or => Packed::OR,
        Word32Xor => Packed::XOR,
        Word32Shl => Packed::SHIFT_LEFT,
        Word32Shr => Packed::SHIFT_RIGHT,
        Word32Sar => Packed::SHIFT_SIGNED_RIGHT,
        Word32Equal => Packed::EQUAL,
        _ => return None,
    })
}

/// Each of these has four doubles as its operand or its result.
fn unary_instruction(op: Operator, lanes: Lanes) -> Option<Packed> {
    use Operator::*;
    const NO_EXCEPTION: u8 = 8;
    let round = |rounding: Rounding| Packed::ROUND.with(NO_EXCEPTION | rounding as u8);
    Some(match op {
        NumberSqrt => Packed::on_doubles(FloatOp::SquareRoot),
        NumberFloor => round(Rounding::Down),
        NumberCeil => round(Rounding::Up),
        NumberTrunc => round(Rounding::TowardsZero),
        NumberToUint8Clamped => Packed::ROUND_TO_WORDS,
        Change { to: Rep::Float64, .. } => Packed::WORDS_TO_DOUBLES,
        Change { .. } => Packed::TRUNCATE_TO_WORDS,
        VectorResize if lanes == Lanes::FourDoubles => Packed::WORDS_TO_QWORDS,
        _ => return None,
    })
}
