//! The nodes for each instruction.

use smallvec::SmallVec;

use super::Builder;
use crate::bytecode::{ConstantIndex, Op, Reg, RegList, ValueTest};
use crate::heap::{Key, Value};
use crate::ir::{DeoptReason, Effects, FrameStateInfo, Inputs, NodeId, Operator, Resume, Target};
use crate::runtime::CodePoint;

const NO_LIST: RegList = RegList { first: Reg(0), count: 0 };

impl Builder<'_> {
    pub(super) fn build_instruction(&mut self, op: Op) {
        if self.is_left_out() {
            let state = self.frame_state();
            return self.exit(Operator::Deoptimize(DeoptReason::NeverRan), &[], Some(state));
        }
        let value = match op {
            Op::Jump { target } => return self.jump(target),
            Op::JumpIfTrue { condition, target } | Op::JumpIfFalse { condition, target } => {
                let truth = self.apply(Operator::JSToBoolean, &[condition]);
                return self.branch(truth, matches!(op, Op::JumpIfTrue { .. }), target);
            }
            Op::Switch { value, table } => return self.switch(self.read(value), table),
            Op::Return { value } => return self.give_back(self.read(value)),
            Op::Throw { value } => return self.throw(self.read(value)),
            _ => self.build_operation(op),
        };
        if op.can_throw() {
            self.catch_from(value);
        }
        if let Some(dst) = op.dst() {
            self.registers[dst.index()] = value;
        }
    }

    /// Whether the current instruction becomes an exit, because it never ran.
    fn is_left_out(&self) -> bool {
        // What follows a running loop is sure to run next. Only another loop is worth leaving for, to get feedback.
        let follows_osr_loop =
            || self.osr_end.is_some_and(|end| self.pc > end) && self.loops.around(self.pc).next().is_none();
        self.prunes
            && self.vm.has_run(CodePoint { code: self.code, pc: self.pc }) == Some(false)
            && !self.vm[self.code].failed_checks.contains(self.pc, DeoptReason::NeverRan as u32)
            && !follows_osr_loop()
    }

    /// The node that gives the result, or does the work, of an instruction that falls through.
    fn build_operation(&mut self, op: Op) -> NodeId {
        use Operator::*;
        if let Some((operator, operands)) = op.as_binary() {
            return self.apply(operator.into(), &[operands.left, operands.right]);
        }
        if let Some((operator, operands)) = op.as_unary() {
            return self.apply(operator.into(), &[operands.src]);
        }
        match op {
            Op::Move { src, .. } => self.read(src),
            Op::LoadInt { value, .. } => self.graph.number(value.into()),
            Op::LoadLiteral { literal, .. } => self.constant(literal.value()),
            Op::LoadConstant { constant, .. } => self.constant(self.vm[self.code].constant(constant)),

            Op::LoadGlobal { name, inside_typeof, .. } => {
                self.apply(JSLoadGlobal { name: self.key(name), inside_typeof }, &[])
            }
            Op::StoreGlobal { src, name, .. } => self.apply(JSStoreGlobal { name: self.key(name) }, &[src]),
            Op::CreateContext { parent, scope, .. } => self.apply(JSCreateContext { scope }, &[parent]),
            Op::LoadContext { context, depth, slot, immutable, .. } => {
                self.apply(JSLoadContext { depth, slot, immutable }, &[context])
            }
            Op::StoreContext { src, context, depth, slot, .. } => {
                self.apply(JSStoreContext { depth, slot }, &[context, src])
            }
            Op::CheckInitialized { value, name } => self.apply(JSCheckInitialized { name: self.key(name) }, &[value]),

            Op::GetNamed { object, name, .. } => self.apply(JSLoadNamed { name: self.key(name) }, &[object]),
            Op::GetSuper { object, receiver, name, .. } => {
                self.apply(JSLoadNamedFromSuper { name: self.key(name) }, &[object, receiver])
            }
            Op::SetNamed { object, name, value, .. } => {
                self.apply(JSStoreNamed { name: self.key(name) }, &[object, value])
            }
            Op::DefineNamed { object, name, value, .. } => {
                self.apply(JSDefineNamedOwnProperty { name: self.key(name) }, &[object, value])
            }
            Op::GetKeyed { object, key, .. } => self.apply(JSLoadProperty, &[object, key]),
            Op::SetKeyed { object, key, value, .. } => self.apply(JSStoreProperty, &[object, key, value]),
            Op::DefineKeyed { object, key, value, .. } => self.apply(JSDefineKeyedOwnProperty, &[object, key, value]),

            Op::Not { src, .. } => {
                let truth = self.apply(JSToBoolean, &[src]);
                self.emit(BooleanNot, &[truth])
            }
            Op::TypeOf { src, .. } => self.apply(TypeOf, &[src]),
            Op::Is { src, test, .. } => self.apply(ObjectIs(test), &[src]),

            Op::CreateClosure { context, function, .. } => {
                let code = self.vm.nested_code(self.code, function);
                self.apply(JSCreateClosure(code), &[context])
            }
            Op::CloneObject { source, .. } => self.apply(JSCloneObject, &[source]),
            Op::CreateObject { capacity, .. } => self.apply(JSCreateEmptyLiteralObject { capacity }, &[]),
            Op::CreateArray { elements, .. } => self.apply_to_list(JSCreateLiteralArray, &[], elements),

            Op::Call { callee, args, .. } => self.apply_to_list(JSCall(Target::FromFeedback), &[callee], args),
            Op::CreateThis { callee, new_target, .. } => self.apply(JSCreate, &[callee, new_target]),
            Op::Construct { callee, new_target, args, .. } => {
                self.apply_to_list(JSConstruct(Target::FromFeedback), &[callee, new_target], args)
            }
            Op::ConstructResult { result, receiver, .. } => {
                let is_object = self.apply(ObjectIs(ValueTest::Receiver), &[result]);
                self.emit(Select, &[is_object, self.read(result), self.read(receiver)])
            }
            Op::CallWithList { callee, receiver, new_target, list, .. } => {
                self.apply(JSCallWithArrayLike, &[callee, new_target, receiver, list])
            }
            Op::CallRuntime { function, args, .. } => self.apply_to_list(JSCallRuntime(function), &[], args),
            _ => unreachable!("{op:?} is an operator or a jump"),
        }
    }

    fn read(&self, register: Reg) -> NodeId {
        self.registers[register.index()]
    }

    fn key(&self, name: ConstantIndex) -> Key {
        self.vm[self.code].key(name)
    }

    fn constant(&mut self, value: Value) -> NodeId {
        self.graph.value_constant(self.vm, value)
    }

    fn apply(&mut self, op: Operator, operands: &[Reg]) -> NodeId {
        self.apply_to_list(op, operands, NO_LIST)
    }

    fn apply_to_list(&mut self, op: Operator, first: &[Reg], rest: RegList) -> NodeId {
        let values: SmallVec<[NodeId; 8]> =
            first.iter().copied().chain(rest.iter()).map(|register| self.read(register)).collect();
        self.emit(op, &values)
    }

    /// Makes a node with the edges that its operator needs, on the current path.
    pub(super) fn emit(&mut self, op: Operator, values: &[NodeId]) -> NodeId {
        let effects = op.opcode().effects();
        if effects == Effects::Pure {
            return self.graph.pure(op, values);
        }
        let state = effects.needs_frame_state().then(|| self.frame_state());
        self.effect = self.graph.add(op, Inputs { values, state, effects: &[self.effect], controls: &[self.control] });
        if effects == Effects::Calls {
            self.control = self.effect;
        }
        self.effect
    }

    /// The state before the current instruction.
    fn frame_state(&mut self) -> NodeId {
        let values: SmallVec<[NodeId; 32]> =
            self.liveness.live_in(self.pc).iter().map(|register| self.read(register)).collect();
        let info = FrameStateInfo { at: self.graph.current_origin, resume: Resume::Before };
        self.graph.add(Operator::FrameState(info), Inputs { values: &values, state: self.outer_state, ..Inputs::NONE })
    }
}
