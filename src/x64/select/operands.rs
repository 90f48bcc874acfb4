//! Gives the instruction that is being put together its operands. Constants are made anew for each use.

use regalloc2::{Operand, OperandConstraint, RegClass, VReg};

use super::super::assembler::{Extension, Gpr, Width};
use super::super::instruction::{At, Op, Source, Transfer};
use super::super::program::integer_register;
use super::super::sites::unbox;
use super::Selector;
use super::survey::is_boxed_at_each_use;
use crate::heap::{Kinds, Value};
use crate::ir::{NodeId, Operator, Rep, Type};

impl Selector<'_> {
    /// A register that holds no reference.
    pub(super) fn temporary(&mut self, class: RegClass) -> VReg {
        self.program.new_register(class)
    }

    /// The register that belongs to a node that is no constant.
    pub(super) fn home(&mut self, node: NodeId) -> VReg {
        if self.facts[node.index()].register == VReg::invalid() {
            let rep = self.graph.rep(node);
            let is_vector = rep.lanes().is_some();
            let register =
                self.temporary(if rep == Rep::Float64 || is_vector { RegClass::Float } else { RegClass::Int });
            self.program.registers[register.vreg()].is_vector = is_vector;
            self.program.uses_vectors |= is_vector;
            let is_reference =
                if rep == Rep::Tagged { self.kinds(node).intersects(Kinds::CELL) } else { rep.may_be_cell() };
            self.program.registers[register.vreg()].reference = is_reference.then_some(rep);
            self.facts[node.index()].register = register;
        }
        self.facts[node.index()].register
    }

    /// A register with the node's value in it.
    pub(super) fn register_of(&mut self, node: NodeId) -> VReg {
        let (producer, op) = self.producer(node);
        if let Operator::DataConstant { array, offset } = op {
            let data = self.temporary(RegClass::Int);
            self.name_cell(array, offset.into(), ".data");
            self.emit_first(Op::Constant { target: At(0), bits: offset.into() }, &[Operand::reg_def(data)]);
            return self.address_in_register(data);
        }
        let unboxed = is_boxed_at_each_use(self.graph, producer).then(|| self.graph.value(producer, 0));
        if let Some(input) = unboxed.or_else(|| self.cell_for(producer)) {
            return self.boxed_register(input, self.graph.rep(input));
        }
        match self.constant_bits(node) {
            Some(bits) => {
                self.name_constant(node, bits);
                self.constant_register(
                    bits,
                    self.graph.rep(node) == Rep::Float64 || matches!(op, Operator::Float64Constant(_)),
                )
            }
            None => {
                self.facts[producer.index()].is_needed = true;
                self.home(producer)
            }
        }
    }

    pub(super) fn constant_register(&mut self, bits: u64, is_float: bool) -> VReg {
        let register = self.temporary(if is_float { RegClass::Float } else { RegClass::Int });
        let op =
            if is_float { Op::FloatConstant { target: At(0), bits } } else { Op::Constant { target: At(0), bits } };
        self.emit_first(op, &[Operand::reg_def(register)]);
        register
    }

    /// What a register would hold for the node, if that is a constant. For an address it is the offset.
    pub(super) fn constant_bits(&self, node: NodeId) -> Option<u64> {
        let producer = self.facts[node.index()].same_as;
        let opcode = self.graph.opcode(producer);
        if !opcode.is_constant() && producer != crate::ir::Graph::DEAD {
            return None;
        }
        Some(match self.graph.op(producer) {
            Operator::Int32Constant(word) => u64::from(word as u32),
            Operator::Int64Constant(integer) => integer as u64,
            Operator::Float64Constant(number) => number.0.to_bits(),
            Operator::BitConstant(bit) => bit.into(),
            Operator::CellConstant(value) => value.payload().into(),
            Operator::DataConstant { offset, .. } => offset.into(),
            _ => unbox(self.graph.boxed_constant(producer)?, self.graph.rep(producer)),
        })
    }

    /// The value of a constant that is held as an integer of this width.
    pub(super) fn constant_integer(&self, node: NodeId, width: Width) -> Option<i64> {
        self.constant_bits(node).map(|bits| if width == Width::Qword { bits as i64 } else { (bits as i32).into() })
    }

    /// Makes a listing show `number` as the constant `node`, unless it explains itself.
    pub(super) fn name_constant(&mut self, node: NodeId, number: u64) {
        let (producer, op) = self.producer(node);
        if matches!(op, Operator::NumberConstant(_) | Operator::HeapConstant(_) | Operator::CellConstant(_))
            && let Some(value) = self.graph.boxed_constant(producer)
        {
            self.name_cell(value, number, "");
        }
    }

    pub(super) fn name_cell(&mut self, value: Value, number: u64, suffix: &str) {
        self.names.give(self.node, number, || match crate::ir::describe_value(self.vm, value) {
            text if text.starts_with(['<', '"']) => text + suffix,
            text => format!("<{text}>{suffix}"),
        });
    }

    pub(super) fn push(&mut self, operand: Operand) -> At {
        if let OperandConstraint::FixedReg(register) = operand.constraint() {
            self.program.fixed_registers.add(register);
        }
        self.pending.operands.push(operand);
        At(self.pending.operands.len() as u32 - 1)
    }

    /// The node's value, in any register.
    pub(super) fn read(&mut self, node: NodeId) -> At {
        let register = self.register_of(node);
        let at = self.push(Operand::reg_use(register));
        let producer = self.facts[node.index()].same_as;
        self.facts[producer.index()].operand = (self.pending.serial, at);
        at
    }

    pub(super) fn read_in(&mut self, node: NodeId, place: Gpr) -> At {
        let register = self.register_of(node);
        self.push(Operand::reg_fixed_use(register, integer_register(place)))
    }

    /// The node's value in a register, or in the memory that it would be loaded from in this way.
    pub(super) fn read_or_load(&mut self, node: NodeId, transfer: Transfer) -> Source {
        match self.foldable_load(node, transfer) {
            Some(load) => Source::Memory(self.address_of(load)),
            None => Source::Register(self.read(node)),
        }
    }

    /// An integer or a boxed value, wherever an instruction can take it from.
    pub(super) fn integer_source(&mut self, node: NodeId, width: Width) -> Source {
        self.constant_source(node, width).unwrap_or_else(|| self.read_or_load(node, whole(width)))
    }

    pub(super) fn constant_source(&mut self, node: NodeId, width: Width) -> Option<Source> {
        let (integer, bits) = self.constant_integer(node, width).zip(self.constant_bits(node))?;
        self.name_constant(node, bits);
        Some(i32::try_from(integer).map_or(Source::Constant(bits), Source::Immediate))
    }

    pub(super) fn float_source(&mut self, node: NodeId) -> Source {
        self.constant_bits(node).map_or_else(|| self.read_or_load(node, Transfer::Double), Source::Constant)
    }

    /// The current node's result, which is written after all inputs are read and all exits are passed.
    pub(super) fn define(&mut self) -> At {
        let register = self.home(self.node);
        self.push(Operand::reg_def(register))
    }

    /// The current node's result, in a register that no input or value of its exit shares.
    pub(super) fn define_early(&mut self) -> At {
        let register = self.home(self.node);
        self.push(Operand::reg_def_at_start(register))
    }

    /// The current node's result, in a register that starts with the value of `input`.
    pub(super) fn define_over(&mut self, input: NodeId) -> At {
        let input = self.read(input);
        self.define_over_operand(input)
    }

    pub(super) fn define_over_operand(&mut self, input: At) -> At {
        let register = self.home(self.node);
        self.push(Operand::reg_reuse_def(register, input.0 as usize))
    }

    /// Keeps all inputs out of `place`, which the instruction overwrites.
    pub(super) fn overwrite(&mut self, place: Gpr) {
        let register = self.temporary(RegClass::Int);
        self.push(Operand::reg_fixed_def_at_start(register, integer_register(place)));
    }

    /// The tags that the node's value may have when it is boxed.
    pub(super) fn kinds(&self, node: NodeId) -> Kinds {
        self.graph.ty(node).kinds()
    }

    /// The least and the greatest that the node's integer can be, given that it lies within `limits`.
    pub(super) fn integer_range(&self, node: NodeId, limits: Type) -> (i64, i64) {
        let ty = self.graph.ty(node);
        let ty = if ty.is(limits.union(Type::MINUS_ZERO)) && !ty.is_none() { ty } else { limits };
        (ty.min() as i64, ty.max() as i64)
    }
}

/// The transfer of a whole register of this width.
pub(super) fn whole(width: Width) -> Transfer {
    Transfer::Integer(Extension::Zero(width))
}
