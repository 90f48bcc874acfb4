//! The function's own entry, its calls, and the generic nodes that go to a stub.

use std::mem::offset_of;

use regalloc2::{Operand, OperandPos, RegClass, VReg};
use smallvec::SmallVec;

use super::super::assembler::Width::Qword;
use super::super::assembler::{ARGUMENT_REGISTERS, Gpr, Memory, RAX, RDI, RSI};
use super::super::fixed::{self, Stub};
use super::super::instruction::{Address, At, Callee, Op, Source};
use super::super::program::integer_register;
use super::Selector;
use super::operands::whole;
use crate::bytecode::Reg;
use crate::bytecode::RuntimeFunction;
use crate::heap::{CellKind, ElementsKind, Function, Gc, Key, Kinds, Value};
use crate::ir::{Effects, NodeId, Operator, Rep, Target};
use crate::runtime::{Body, CodePoint, EntryData, Observed, SharedCode};

/// The registers that the function reads on entry. When it calls itself, it sets no others.
#[derive(Clone, Copy, Default)]
pub struct EntryNeeds {
    callee: bool,
    receiver: bool,
    count: bool,
}

impl Selector<'_> {
    /// Gives every parameter its register, before anything can overwrite them or the argument buffer.
    pub(super) fn select_entry(&mut self) {
        let register_of = |node| match self.graph.op(node) {
            Operator::Parameter(register) | Operator::OsrValue(register) => Some((node, register)),
            _ => None,
        };
        let parameters: Vec<(NodeId, Reg)> =
            self.schedule.body(self.block).iter().copied().filter_map(register_of).collect();
        if self.options.is_osr {
            for (node, register) in parameters {
                let target = self.home(node);
                let target = self.push(Operand::reg_def(target));
                let transfer = whole(if self.graph.rep(node) == Rep::Tagged {
                    Qword
                } else {
                    super::super::assembler::Width::Dword
                });
                self.emit_as(
                    Op::Load { transfer, target, address: in_region(fixed::argument(register.index())) },
                    true,
                );
            }
            return;
        }

        let bytecode = &self.graph.function(crate::ir::FunctionId::ROOT).bytecode;
        let mut arriving: Vec<(Gpr, VReg)> = Vec::new();
        let mut later = Vec::new();
        let mut arrive = |selector: &mut Self, place: Gpr, node: Option<NodeId>| {
            let known = arriving.iter().find(|(known, _)| *known == place).map(|&(_, register)| register);
            if let Some((register, node)) = known.zip(node) {
                selector.facts[node.index()].register = register;
            }
            known.unwrap_or_else(|| {
                let register = match node {
                    Some(node) => selector.home(node),
                    None => selector.temporary(RegClass::Int),
                };
                arriving.push((place, register));
                register
            })
        };
        let argument_index = |register: Reg| usize::from(register.0 - Reg::FIRST_PARAMETER.0);
        let place_of = |selector: &Self, node, register| match register {
            Reg::CALLEE => Some(RDI).filter(|_| selector.graph.rep(node) != Rep::Tagged),
            Reg::THIS => Some(RSI),
            _ if register < Reg::FIRST_PARAMETER || Some(register) == bytecode.argument_list => None,
            _ => ARGUMENT_REGISTERS.get(argument_index(register)).copied(),
        };
        for &(node, register) in &parameters {
            match place_of(self, node, register) {
                Some(place) => _ = arrive(self, place, Some(node)),
                None => later.push((node, register)),
            }
        }
        let later: Vec<_> = later
            .into_iter()
            .map(|(node, register)| {
                (node, register, arrive(self, if register <= Reg::CONTEXT { RDI } else { RAX }, None))
            })
            .collect();

        let arrives = |place| arriving.iter().any(|&(known, _)| known == place);
        self.entry_needs = EntryNeeds { callee: arrives(RDI), receiver: arrives(RSI), count: arrives(RAX) };
        for &(place, register) in &arriving {
            self.push(Operand::reg_fixed_def(register, integer_register(place)));
        }
        // The list is made from the registers as the caller left them.
        match later.iter().find(|&&(_, register, _)| Some(register) == bytecode.argument_list) {
            Some(&(node, ..)) => {
                let list = self.home(node);
                let target = self.push(Operand::reg_fixed_def(list, integer_register(super::super::assembler::R10)));

                let realm = self.vm.realm(self.vm[self.graph.code_of(node)].realm);
                let shape = realm.array_shapes[ElementsKind::PackedAny as usize].expect("the builder made the shape");
                self.name_cell(Value::internal(shape), shape.offset().into(), "");
                self.emit(Op::ArgumentList { target, rep: self.graph.rep(node), shape: shape.offset() });
            }
            None => self.emit(Op::Entry),
        }
        for (node, register, source) in
            later.into_iter().filter(|&(_, register, _)| Some(register) != bytecode.argument_list)
        {
            let (result, target, input) = (self.home(node), At(0), At(1));
            let is_boxed = self.graph.rep(node) == Rep::Tagged;
            let (op, source) = match register {
                Reg::CONTEXT if !is_boxed => {
                    self.load_link_into(result, source, offset_of!(Function, context));
                    continue;
                }
                Reg::CONTEXT => (
                    Op::AddTag { target, payload: input, tag: Value::TAG_INTERNAL },
                    self.load_link(source, offset_of!(Function, context)),
                ),
                Reg::CALLEE => (Op::AddTag { target, payload: input, tag: Value::TAG_OBJECT }, source),
                Reg::NEW_TARGET => (Op::NewTarget { target, count: input }, source),
                _ => (Op::Argument { target, count: input, index: argument_index(register) as u32 }, source),
            };
            self.emit_first(op, &[Operand::reg_def(result), Operand::reg_use(source)]);
        }
    }

    /// Answers whether `op` may run JavaScript.
    pub(super) fn select_call(&mut self, op: Operator) -> bool {
        let inputs = self.graph.values(self.node);
        match op {
            Operator::JSCall(target) => self.call(target, inputs[0], None, &inputs[1..]),
            Operator::JSConstruct(target) => self.call(target, inputs[0], Some(inputs[1]), &inputs[2..]),
            Operator::JSStrictEqual | Operator::JSStrictNotEqual => {
                let (test, bit) = (self.strictly_equal(self.inputs()), self.temporary(RegClass::Int));
                let target = self.push(Operand::reg_def(bit));
                self.emit(Op::Set { target, test: if op == Operator::JSStrictEqual { test } else { test.negated() } });
                let (payload, target) = (self.push(Operand::reg_use(bit)), self.define());
                self.emit(Op::AddTag { target, payload, tag: Value::TAG_BOOLEAN });
                self.call_result = Some(self.home(self.node));
            }
            _ if op.opcode().effects() == Effects::Calls => self.generic(op),
            _ => return false,
        }
        true
    }

    fn call(&mut self, target: Target, function: NodeId, new_target: Option<NodeId>, values: &[NodeId]) {
        let constant =
            self.graph.boxed_constant(self.producer(function).0).and_then(|value| self.vm.as_callable(value));
        let (callee, code) = match (constant, target) {
            (Some(function), _) => (self.constant_callee(function), Some(self.vm.code_of(function))),
            (None, Target::Code(code)) => (Callee::Function, Some(code)),
            (None, _) if self.graph.ty(function).is(crate::ir::Type::CALLABLE) => (Callee::Function, None),
            (None, _) => (Callee::Unknown(self.kinds(function)), None),
        };
        let everything = EntryNeeds { callee: true, receiver: true, count: true };
        let needs = if matches!(callee, Callee::Own) { self.entry_needs } else { everything };
        let (receiver, arguments) = values.split_first().expect("a call has a receiver");
        let mut passed = self.place_arguments(arguments);
        passed.extend(needs.receiver.then_some((RSI, *receiver, false)));
        let is_object = !matches!(callee, Callee::Unknown(kinds) if kinds != Kinds::OBJECT);
        passed.extend(needs.callee.then_some((RDI, function, is_object)));
        passed.extend(new_target.filter(|_| needs.count).map(|new_target| (RAX, new_target, true)));
        let padded_registers = code.map_or(ARGUMENT_REGISTERS.len(), |code| self.parameters_read(code)) as u8;
        let count = arguments.len() as u32;
        let (result, passing) = (self.define_result(), self.pass(&mut passed));
        self.finish_call(result, Op::Call { callee, count, passing, passes_count: needs.count, padded_registers });
    }

    fn constant_callee(&mut self, function: Gc<Function>) -> Callee {
        let entry = self.vm.entry_of(function);
        let address = u64::from(entry.offset() + EntryData::ADDRESS_OFFSET);
        match self.vm.kind_of(function) {
            CellKind::NativeFunction => Callee::Builtin,
            _ if self.options.entry == Some(entry) && !self.options.is_osr => Callee::Own,
            CellKind::Closure if i32::try_from(address).is_ok() => {
                self.name_cell(function.into(), address, ".entry");
                Callee::Entry(entry.offset())
            }
            _ => Callee::Function,
        }
    }

    /// How many of the argument registers the code may read without asking for the count.
    fn parameters_read(&self, code: Gc<SharedCode>) -> usize {
        match &self.vm[code].body {
            Body::Bytecode(bytecode) => ARGUMENT_REGISTERS.len().min(bytecode.parameter_count.into()),
            // A stub hands a bound function's registers on to its target.
            Body::Uncompiled { .. } | Body::Bound => ARGUMENT_REGISTERS.len(),
            Body::Native(_) | Body::Proxy => 0,
        }
    }

    fn generic(&mut self, op: Operator) {
        use Operator::*;
        let (stub, name): (Stub, Option<Key>) = match op {
            JSLoadGlobal { .. } => (Stub::LoadGlobal, None),
            JSStoreGlobal { .. } => (Stub::StoreGlobal, None),
            JSLoadNamed { name } if self.has_observed(Observed::MEGAMORPHIC) => (Stub::LoadMegamorphic, Some(name)),
            JSStoreNamed { name } if self.has_observed(Observed::MEGAMORPHIC) => (Stub::StoreMegamorphic, Some(name)),
            JSLoadNamed { name } => (Stub::LoadNamed, Some(name)),
            JSStoreNamed { name } | JSDefineNamedOwnProperty { name } => (Stub::StoreNamed, Some(name)),
            JSLoadProperty if self.has_observed(Observed::MANY_KEYS) => (Stub::LoadByName, None),
            JSStoreProperty if self.has_observed(Observed::MANY_KEYS) => (Stub::StoreByName, None),
            JSDefineKeyedOwnProperty if self.has_observed(Observed::MANY_KEYS) => (Stub::DefineByName, None),
            JSCreate if self.vm.call_feedback(self.point()).is_some() => (Stub::Create, None),
            JSLoadProperty => (Stub::LoadKeyed, None),
            JSStoreProperty => (Stub::StoreKeyed, None),
            _ => (stub_of_operator(op), None),
        };
        // A reducer may have made this node for an instruction of another sort, whose slot says nothing about it.
        let is_cached = stub as u8 >= Stub::LoadGlobal as u8 && stub as u8 <= Stub::StoreKeyed as u8;
        let site = self.graph.site_of(self.node).filter(|_| is_cached);
        let slot = site.map_or(0, |site| self.vm[self.graph.code_of(self.node)].slot_offset(site));
        let stub = if is_cached && site.is_none() { Stub::RunOperator } else { stub };
        // Only assignments are in the megamorphic cache, so a definition looks there under no name.
        let name = name.filter(|_| !matches!(op, JSDefineNamedOwnProperty { .. }));
        if let Some(site) = site {
            self.names.give(self.node, slot.into(), || format!("feedback_slot_{}", site.0));
        }
        if let Some(name) = name {
            self.name_cell(name.raw(), name.raw().payload().into(), "");
        }
        let mut passed = self.place_arguments(self.graph.values(self.node));
        let (result, passing) = (self.define_result(), self.pass(&mut passed));
        self.finish_call(
            result,
            Op::Generic { stub, passing, slot, name: name.map_or(0, |name| name.raw().payload()) },
        );
    }

    fn has_observed(&self, what: Observed) -> bool {
        let feedback = self.vm.property_feedback(self.point());
        feedback.is_some_and(|feedback| feedback.observed.contains(what))
    }

    fn point(&self) -> CodePoint {
        self.graph.code_point(self.graph.origin(self.node))
    }

    /// Stores the values after the first few in the buffer, and says which registers those go to.
    fn place_arguments(&mut self, values: &[NodeId]) -> SmallVec<[(Gpr, NodeId, bool); 8]> {
        for (index, &value) in values.iter().enumerate().skip(ARGUMENT_REGISTERS.len()) {
            let source = Source::Register(self.read(value));
            self.emit(Op::Store { transfer: whole(Qword), address: in_region(fixed::argument(index)), source });
        }
        ARGUMENT_REGISTERS.into_iter().zip(values).map(|(register, &value)| (register, value, false)).collect()
    }

    fn define_result(&mut self) -> VReg {
        let has_value = self.graph.opcode(self.node).has_value();
        let result = if has_value { self.home(self.node) } else { self.temporary(RegClass::Int) };
        self.push(Operand::reg_fixed_def(result, integer_register(RAX)));
        result
    }

    fn finish_call(&mut self, result: VReg, op: Op) {
        self.add_exit_at(OperandPos::Late);
        self.emit(op);
        self.call_result = Some(result);
    }
}

fn in_region(place: Memory) -> Address {
    Address { base: None, index: None, shift: 0, displacement: place.displacement }
}

/// The stub with a short way for the usual inputs of a generic operator.
fn stub_of_operator(op: Operator) -> Stub {
    use Operator::*;
    match op {
        JSCallWithArrayLike => Stub::CallWithList,
        JSAdd => Stub::Add,
        JSSubtract => Stub::Subtract,
        JSMultiply => Stub::Multiply,
        JSDivide => Stub::Divide,
        JSBitwiseAnd => Stub::BitwiseAnd,
        JSBitwiseOr => Stub::BitwiseOr,
        JSBitwiseXor => Stub::BitwiseXor,
        JSShiftLeft => Stub::ShiftLeft,
        JSShiftRight => Stub::ShiftRight,
        JSIncrement => Stub::Increment,
        JSDecrement => Stub::Decrement,
        JSToNumber | JSToNumeric => Stub::ToNumber,
        JSToString => Stub::ToString,
        JSToPrimitiveKey => Stub::ToPrimitiveKey,
        JSEqual => Stub::Equal,
        JSNotEqual => Stub::NotEqual,
        JSLessThan => Stub::LessThan,
        JSLessThanOrEqual => Stub::LessThanOrEqual,
        JSGreaterThan => Stub::GreaterThan,
        JSGreaterThanOrEqual => Stub::GreaterThanOrEqual,
        JSConvertReceiver => Stub::ConvertReceiver,
        JSHasProperty => Stub::HasProperty,
        JSHasOwnProperty => Stub::HasOwnProperty,
        JSCallRuntime(RuntimeFunction::ForInKeys) => Stub::ForInKeys,
        _ => Stub::RunOperator,
    }
}
