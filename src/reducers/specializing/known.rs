//! What a node's operator alone says about its value. Specialization runs before the typer, and asks here instead.

use crate::bytecode::ValueTest;
use crate::heap::{Cell, CellKind, Context, Function, Gc, Object, Value};
use crate::ir::{DeoptReason, FieldAccess, MinusZero, NodeId, Opcode, Operator, Target, Type};
use crate::reducers::Reducing;
use crate::reducers::typer::type_with;
use crate::runtime::{CodePoint, Intrinsic, RealmId, SharedCode};

/// How many nodes deep a question about a type is followed.
const SEARCH_DEPTH: u32 = 3;
const WIDEST_PHI: usize = 4;

/// A function written in JavaScript that a node is sure to be.
#[derive(Clone, Copy, Debug)]
pub enum KnownClosure {
    Constant(Gc<Function>),
    /// It is made in this graph.
    Fresh {
        code: Gc<SharedCode>,
        context: NodeId,
    },
}

impl Reducing<'_> {
    /// The instruction that `node` came from, which has its feedback.
    pub fn point_of(&self, node: NodeId) -> CodePoint {
        self.graph.code_point(self.graph.origin(node))
    }

    /// The realm that `node` runs in: its native context. An inlined node answers for its own function.
    pub fn realm_of(&self, node: NodeId) -> RealmId {
        self.vm[self.graph.code_of(node)].realm
    }

    /// An object of the standard library, in the realm of `node`.
    pub fn intrinsic_for(&mut self, node: NodeId, intrinsic: Intrinsic) -> Gc<Object> {
        let realm = self.realm_of(node);
        self.vm.in_realm(realm, |vm| vm.intrinsic(intrinsic))
    }

    /// Calls the function that builtin source calls `name`.
    pub fn call_library(&mut self, name: &'static str, arguments: &[NodeId]) -> NodeId {
        let realm = self.realm_of(self.node);
        let function = self.vm.in_realm(realm, |vm| vm.library_function(name));
        let fixed = [function, Value::UNDEFINED].map(|value| self.constant(value));
        self.emit(Operator::JSCall(Target::Unknown), &[&fixed, arguments].concat())
    }

    /// The context that `node` is sure to be: its specialization context.
    pub fn known_context(&self, node: NodeId) -> Option<Gc<Context>> {
        let cell = self.known_value(node)?.as_internal::<Cell>()?;
        (self.vm[cell].header.kind == CellKind::Context).then(|| cell.cast())
    }

    /// The node that `node` passes on, past any checks and guards.
    pub fn identity(&self, mut node: NodeId) -> NodeId {
        use Opcode::{CheckKinds, CheckReceiver, CheckString, TypeGuard};
        while matches!(self.graph.opcode(node), CheckReceiver | CheckKinds | CheckString | TypeGuard) {
            node = self.graph.value(node, 0);
        }
        node
    }

    /// The constant that `node` is sure to be.
    pub fn known_value(&self, node: NodeId) -> Option<Value> {
        self.graph.constant_value(self.identity(node))
    }

    pub fn known_object(&self, node: NodeId) -> Option<Gc<Object>> {
        self.known_value(node)?.as_object()
    }

    /// The function written in JavaScript that `node` is sure to be.
    pub fn known_closure(&self, node: NodeId) -> Option<KnownClosure> {
        let node = self.identity(node);
        if let Operator::JSCreateClosure(code) = self.graph.op(node) {
            return Some(KnownClosure::Fresh { code, context: self.graph.value(node, 0) });
        }
        let object = self.known_object(node).filter(|&object| self.vm[object].kind() == CellKind::Closure)?;
        Some(KnownClosure::Constant(object.cast()))
    }

    /// The code of a closure.
    pub fn code_of_closure(&self, closure: KnownClosure) -> Gc<SharedCode> {
        match closure {
            KnownClosure::Constant(function) => self.vm.code_of(function),
            KnownClosure::Fresh { code, .. } => code,
        }
    }

    /// The node for the context that a closure closed over.
    pub fn context_of_closure(&mut self, closure: KnownClosure) -> NodeId {
        match closure {
            KnownClosure::Constant(function) => {
                self.constant(Value::internal(self.vm[function].context.expect("a closure has a context")))
            }
            KnownClosure::Fresh { context, .. } => context,
        }
    }

    /// A type of `node` that needs no typer.
    pub fn evident_type(&self, node: NodeId) -> Type {
        self.evident_type_within(node, SEARCH_DEPTH)
    }

    fn evident_type_within(&self, node: NodeId, depth: u32) -> Type {
        let ty = self.graph.ty(node);
        if depth == 0 || (self.graph.opcode(node) == Opcode::Phi && self.graph.values(node).len() > WIDEST_PHI) {
            return ty;
        }
        ty.intersect(type_with(self.graph, node, |input| self.evident_type_within(input, depth - 1)))
    }

    /// `value` as an int32, checked unless it evidently is one.
    pub fn expect_int32(&mut self, value: NodeId, minus_zero: MinusZero) -> NodeId {
        self.check_unless(value, Type::SIGNED32, Operator::CheckSmi(minus_zero))
    }

    /// `value` as a number, checked unless it evidently is one.
    pub fn expect_number(&mut self, value: NodeId) -> NodeId {
        self.check_unless(value, Type::NUMBER, Operator::CheckNumber)
    }

    /// `value` as a string, checked unless it evidently is one.
    pub fn expect_string(&mut self, value: NodeId) -> NodeId {
        self.check_unless(value, Type::STRING, Operator::CheckString)
    }

    /// `value` as an object, checked unless it evidently is one.
    pub fn expect_receiver(&mut self, value: NodeId) -> NodeId {
        self.check_unless(value, Type::RECEIVER, Operator::CheckReceiver)
    }

    /// Applies `check` to `value`, unless that evidently has the type `ty`.
    pub fn check_unless(&mut self, value: NodeId, ty: Type, check: Operator) -> NodeId {
        if !self.evident_type(value).is(ty) {
            return self.emit(check, &[value]);
        }
        // If the typer has run already, nothing else would tell representation selection why there is no check.
        if self.graph.typing_rule.is_some() && !self.graph.ty(value).is(ty) {
            self.record_evident_type(value, SEARCH_DEPTH);
        }
        value
    }

    fn record_evident_type(&mut self, node: NodeId, depth: u32) {
        let ty = self.evident_type_within(node, depth);
        if ty != self.graph.ty(node) {
            (0..self.graph.values(node).len())
                .for_each(|index| self.record_evident_type(self.graph.value(node, index), depth - 1));
            self.graph.set_type(node, ty);
        }
    }

    /// Whether `value` may be taken for a `ty` at `node`: it evidently is one, or that bet has not been lost there.
    pub fn may_expect(&self, node: NodeId, value: NodeId, ty: Type, reason: DeoptReason) -> bool {
        let evident = self.evident_type(value);
        evident.is(ty) || (evident.maybe(ty) && self.may_speculate(node, reason))
    }

    /// Deoptimizes unless `value` is `expected`, with 0 and -0 told apart, and gives the constant.
    pub fn expect_value(&mut self, value: NodeId, expected: Value, reason: DeoptReason) -> NodeId {
        let constant = self.constant(expected);
        if self.identity(value) != constant {
            let comparison = match expected.as_number() {
                Some(number) if number == 0.0 || number.is_nan() => Operator::SameValue,
                _ if expected.is_number() || expected.is_string() || expected.is_bigint() => Operator::StrictEqual,
                _ => Operator::ReferenceEqual,
            };
            let is_same = self.emit(comparison, &[value, constant]);
            self.emit(Operator::DeoptimizeUnless(reason), &[is_same]);
        }
        constant
    }

    /// Deoptimizes unless `callee` is a closure of `code`, and gives it as an object.
    pub fn expect_code(&mut self, callee: NodeId, code: Gc<SharedCode>) -> NodeId {
        let object = self.expect_receiver(callee);
        let is_closure = self.has_class(object, CellKind::Closure);
        self.emit(Operator::DeoptimizeUnless(DeoptReason::WrongCallTarget), &[is_closure]);
        let actual = self.emit(Operator::LoadField(FieldAccess::FUNCTION_CODE), &[object]);
        self.expect_value(actual, Value::internal(code), DeoptReason::WrongCallTarget);
        object
    }

    /// Whether `value` passes `test`.
    pub fn test_value(&mut self, value: NodeId, test: ValueTest) -> NodeId {
        self.emit(Operator::ObjectIs(test), &[value])
    }

    /// Whether `object` is of the class `kind`.
    pub fn has_class(&mut self, object: NodeId, kind: CellKind) -> NodeId {
        let (actual, wanted) = (self.emit(Operator::LoadField(FieldAccess::KIND), &[object]), self.number(kind as u8));
        self.emit(Operator::NumberEqual, &[actual, wanted])
    }

    /// The node for a cell that scripts never see.
    pub fn internal_constant<T>(&mut self, cell: Gc<T>) -> NodeId {
        self.constant(Value::internal(cell))
    }
}
