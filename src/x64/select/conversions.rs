//! Boxing, unboxing, and the checks that do so.

use regalloc2::{Operand, RegClass, VReg};

use super::super::assembler::Width::{Dword, Qword};
use super::super::assembler::{Condition, Extension, Width};
use super::super::instruction::{At, Comparison, Op, Otherwise, Source, Test, Transfer};
use super::Selector;
use super::operands::whole;
use super::survey::is_boxed_at_each_use;
use crate::heap::{Kinds, Value};
use crate::ir::{Effects, MinusZero, NodeId, Opcode, Operator, Rep, Type};
use crate::runtime::Seen;

/// The doubles that one instruction wraps to 32 bits. So it does NaN, -0 and the infinities, which all give 0.
const FITS_INT64: f64 = 9.2e18;

/// How many phis and conversions may lie between a value and the feedback that tells how to box it.
const MAX_STEPS_TO_FEEDBACK: u32 = 3;

impl Selector<'_> {
    /// Answers whether `op` changes how a value is held.
    pub(super) fn select_conversion(&mut self, op: Operator) -> bool {
        let keeps_bits = self.facts[self.node.index()].same_as != self.node;
        match op {
            Operator::Change { .. } | Operator::TruncateToWord32 { .. }
                if keeps_bits || is_boxed_at_each_use(self.graph, self.node) => {}
            _ if !keeps_bits && self.unbox_word(op) => {}
            Operator::Change { from, to: Rep::Tagged } => {
                let (target, ty) = (self.home(self.node), self.graph.ty(self.node));
                self.box_into(target, self.inputs::<1>()[0], from, ty);
            }
            Operator::Change { from, to } => return self.change(from, to),
            Operator::TruncateToWord32 { from: Rep::Float64 } => self.wrap_float(),
            Operator::TruncateToWord32 { from } => return self.change(from, Rep::Int32),
            Operator::CheckNumber if keeps_bits => self.require_kinds(Kinds::NUMBER),
            Operator::CheckNumber => self.unbox_number(self.graph.rep(self.node), self.kinds(self.inputs::<1>()[0])),
            Operator::CheckKinds(kinds) => match self.graph.rep(self.node) {
                Rep::Tagged => self.require_kinds(kinds),
                Rep::Float64 => self.unbox_number(Rep::Float64, self.kinds(self.inputs::<1>()[0])),
                Rep::Cell(tag) => self.check_tag(tag.bits()),
                _ => self.check_tag(Value::TAG_INT32),
            },
            Operator::CheckString => self.check_tag(Value::TAG_STRING),
            Operator::CheckReceiver => self.check_tag(Value::TAG_OBJECT),
            Operator::CheckSmi(minus_zero) => return self.check_integer(Dword, minus_zero),
            Operator::CheckSafeInteger(minus_zero) => return self.check_integer(Qword, minus_zero),
            Operator::NumberToUint8Clamped => {
                let [input] = self.inputs();
                let op =
                    Op::ClampToByte { value: self.read(input), target: self.define(), from: self.graph.rep(input) };
                self.emit(op);
            }
            _ => return false,
        }
        true
    }

    /// A register with the node's value in it, read as `rep` and boxed.
    pub(super) fn boxed_register(&mut self, node: NodeId, rep: Rep) -> VReg {
        if rep == Rep::Tagged {
            return self.register_of(node);
        }
        if let Some(value) = self.constant_bits(node).map(|bits| super::super::sites::boxed(bits, rep)) {
            self.name_cell(value, value.bits(), "");
            return self.constant_register(value.bits(), false);
        }
        let target = self.temporary(RegClass::Int);
        // On its way to a phi it may meet the poll of a frame that is entered late.
        self.program.registers[target.vreg()].reference = rep.may_be_cell().then_some(Rep::Tagged);
        self.box_into(target, node, rep, self.graph.ty(node));
        target
    }

    fn box_into(&mut self, result: VReg, input: NodeId, rep: Rep, ty: Type) {
        let (target, value) = (At(0), At(1));
        let is_wide = matches!(rep, Rep::Uint32 | Rep::Int64 | Rep::Float64) && !ty.is(Type::SIGNED32);
        // Half of all hashes fit an int32, so no branch on that could be predicted, here or where they are read.
        let stays_double = is_wide && self.has_been_large_uint32(input, MAX_STEPS_TO_FEEDBACK);
        let prefers_int32 = !ty.may_be_fraction() && !stays_double;
        let mut register = if rep == Rep::Float64 { self.canonical_register(input) } else { self.register_of(input) };
        let tagged = |tag| Op::AddTag { target, payload: value, tag };
        let op = match rep {
            Rep::Cell(tag) => tagged(tag.bits()),
            Rep::Bit => tagged(Value::TAG_BOOLEAN),
            Rep::Float64 => Op::BoxFloat { target, value, prefers_int32 },
            Rep::Uint32 if stays_double => Op::BoxWord { target, value },
            Rep::Int64 if stays_double => {
                let integer = std::mem::replace(&mut register, self.temporary(RegClass::Float));
                let op = Op::IntegerToFloat { width: Qword, target, source: Source::Register(value) };
                self.emit_first(op, &[Operand::reg_def(register), Operand::reg_use(integer)]);
                Op::BoxFloat { target, value, prefers_int32 }
            }
            Rep::Uint32 | Rep::Int64 if is_wide => Op::BoxInteger { target, value },
            Rep::Int64 if !ty.is(Type::UNSIGNED31) => {
                register = self.low_half(register);
                tagged(Value::TAG_INT32)
            }
            _ => tagged(Value::TAG_INT32),
        };
        self.emit_first(op, &[Operand::reg_def(result), Operand::reg_use(register)]);
    }

    /// Answers whether `op` makes an integer of a boxed number for an operator that has met large uint32s.
    fn unbox_word(&mut self, op: Operator) -> bool {
        let minus_zero = match op {
            Operator::TruncateToWord32 { .. } | Operator::CheckNumber if self.graph.rep(self.node) == Rep::Int32 => {
                None
            }
            Operator::CheckSafeInteger(minus_zero) => Some(minus_zero),
            _ => return false,
        };
        let [input] = self.inputs();
        let is_checked = op.opcode().effects() == Effects::Checks;
        let feedback = self.vm.operator_feedback(self.graph.code_point(self.graph.origin(self.node)));
        if !feedback.is_some_and(|feedback| (feedback.left | feedback.right).contains(Seen::LARGE_UINT32))
            || !self.kinds(input).contains(Kinds::DOUBLE)
            || !(is_checked || self.graph.ty(input).is(Type::NUMBER))
        {
            return false;
        }
        let is_tagged = self.graph.rep(input) == Rep::Tagged;
        let source = match self.foldable_load(input, Transfer::Double) {
            _ if is_tagged => self.read_or_load(input, whole(Qword)),
            // A typed array's NaN may look like a tag.
            Some(load) if self.graph.opcode(load) != Opcode::LoadTypedElement => Source::Memory(self.address_of(load)),
            _ => return false,
        };
        let (kinds, target) = (self.kinds(input), self.define_early());
        if is_checked {
            self.add_exit();
        }
        self.emit(Op::UnboxWord { target, source, kinds, minus_zero });
        true
    }

    /// Whether the operator that `node` comes from has given integers from 2^31 to 2^32 - 1.
    fn has_been_large_uint32(&self, node: NodeId, steps: u32) -> bool {
        match self.graph.opcode(node) {
            Opcode::Phi | Opcode::Change | Opcode::TypeGuard if steps > 0 => {
                self.graph.values(node).iter().take(2).any(|&input| self.has_been_large_uint32(input, steps - 1))
            }
            _ => {
                let feedback = self.vm.operator_feedback(self.graph.code_point(self.graph.origin(node)));
                feedback.is_some_and(|feedback| feedback.result.contains(Seen::LARGE_UINT32))
            }
        }
    }

    pub(super) fn low_half(&mut self, register: VReg) -> VReg {
        let half = self.temporary(RegClass::Int);
        let op = Op::Extend { extension: Extension::Zero(Dword), target: At(0), source: Source::Register(At(1)) };
        self.emit_first(op, &[Operand::reg_def(half), Operand::reg_use(register)]);
        half
    }

    /// A register with the node's double in it, which is fit to be a boxed value.
    pub(super) fn canonical_register(&mut self, node: NodeId) -> VReg {
        let register = self.register_of(node);
        if !self.facts[node.index()].may_be_wild_nan {
            return register;
        }
        let canonical = self.temporary(RegClass::Float);
        self.emit_first(
            Op::Canonicalize { target: At(0) },
            &[Operand::reg_reuse_def(canonical, 1), Operand::reg_use(register)],
        );
        canonical
    }

    fn change(&mut self, from: Rep, to: Rep) -> bool {
        let [input] = self.inputs();
        let is_exact = matches!(self.graph.op(self.node), Operator::Change { .. });
        match (from, to) {
            (Rep::Tagged, Rep::Cell(_) | Rep::Bit) => self.extend(Extension::Zero(Dword)),
            (Rep::Tagged, Rep::Int32) if is_exact => self.extend(Extension::Zero(Dword)),
            (Rep::Tagged, _) if self.graph.ty(input).is(Type::NUMBER) || is_exact => {
                self.unbox_number(to, self.kinds(input) & Kinds::NUMBER)
            }
            (Rep::Int32, Rep::Int64) => self.extend(Extension::Sign(Dword)),
            (Rep::Int64, Rep::Int32 | Rep::Uint32) => self.extend(Extension::Zero(Dword)),
            (Rep::Int32 | Rep::Uint32 | Rep::Int64 | Rep::Bit, Rep::Float64) => {
                let (width, source) = match from {
                    Rep::Int32 => (Dword, self.read_or_load(input, whole(Dword))),
                    _ => (Qword, Source::Register(self.read(input))),
                };
                let target = self.define();
                self.emit(Op::IntegerToFloat { width, target, source });
            }
            (Rep::Float64, Rep::Int32 | Rep::Int64) => {
                let width = if to == Rep::Int32 { Dword } else { Qword };
                let op = Op::FloatToInteger { width, value: self.read(input), target: self.define() };
                self.emit(op);
            }
            (Rep::Float64, Rep::Uint32) => self.wrap_float(),
            _ => return false,
        }
        if from == Rep::Tagged && matches!(to, Rep::Cell(_) | Rep::Int32 | Rep::Bit) && self.keeps_tag(self.node) {
            self.stand_in_for(input);
        }
        true
    }

    fn extend(&mut self, extension: Extension) {
        let [input] = self.inputs();
        let loaded = if self.graph.rep(input).is_word32() { Dword } else { Qword };
        let (source, target) = (self.read_or_load(input, whole(loaded)), self.define());
        self.emit_as(Op::Extend { extension, target, source }, true);
    }

    fn wrap_float(&mut self) {
        let [input] = self.inputs();
        let ty = self.graph.ty(input);
        let may_be_huge = ty.min() < -FITS_INT64 || ty.max() > FITS_INT64;
        let op = Op::WrapFloat { value: self.read(input), target: self.define_early(), may_be_huge };
        self.emit(op);
    }

    /// Unboxes the current node's input, which has one of `kinds`, and exits if that is no number.
    fn unbox_number(&mut self, to: Rep, kinds: Kinds) {
        let [input] = self.inputs();
        let (source, target) = (self.read_or_load(input, whole(Qword)), self.define());
        if !Kinds::NUMBER.contains(kinds) {
            self.add_exit();
        }
        self.emit(Op::UnboxNumber { to, target, source, kinds });
        // Without a check, this may run ahead of the branch that shows the input to be a number.
        if to == Rep::Float64 && kinds == self.kinds(input) {
            self.stand_in_for(input);
        }
    }

    fn check_tag(&mut self, tag: u32) {
        let [input] = self.inputs();
        if self.kinds(input) == Value::from_parts(tag, 0).kind() {
            self.extend(Extension::Zero(Dword));
        } else {
            let (source, target) = (self.read_or_load(input, whole(Qword)), self.define());
            self.add_exit();
            self.emit(Op::UnboxCell { target, source, tag });
        }
        self.stand_in_for(input);
    }

    fn check_integer(&mut self, width: Width, minus_zero: MinusZero) -> bool {
        let [input] = self.inputs();
        let ty = self.graph.ty(input);
        let may_be_minus_zero = ty.maybe(Type::MINUS_ZERO);
        let is_exact = minus_zero == MinusZero::Deoptimize || !may_be_minus_zero;
        let widening = if width == Dword { Extension::Zero(Dword) } else { Extension::Sign(Dword) };
        let keeps_bits = self.facts[self.node.index()].same_as != self.node;
        match self.graph.rep(input) {
            Rep::Tagged if self.kinds(input) == Kinds::INT32 => self.extend(widening),
            Rep::Tagged => {
                let (source, target) = (self.read_or_load(input, whole(Qword)), self.define());
                self.add_exit();
                self.emit(Op::UnboxInteger { width, target, source, minus_zero, otherwise: Otherwise::Exit });
            }
            Rep::Float64 => {
                let (value, target) = (self.read(input), self.define_early());
                self.add_exit();
                let minus_zero = if may_be_minus_zero { minus_zero } else { MinusZero::Identify };
                self.emit(Op::ExactInteger { width, target, value, minus_zero });
            }
            Rep::Uint32 | Rep::Int64 if width == Dword => {
                let left = self.read(input);
                let comparison = match keeps_bits {
                    true => Comparison::Bits { left, right: Source::Register(left) },
                    false => Comparison::FitsInt32 { value: left },
                };
                self.exit_if(Test {
                    comparison,
                    condition: if keeps_bits { Condition::Sign } else { Condition::NotEqual },
                });
                if !keeps_bits {
                    self.extend(widening);
                }
            }
            Rep::Int32 if !keeps_bits => self.extend(widening),
            Rep::Int32 | Rep::Uint32 | Rep::Int64 => {}
            _ => return false,
        }
        if is_exact && self.graph.rep(input) == Rep::Tagged {
            self.stand_in_for(input);
        }
        true
    }
}
