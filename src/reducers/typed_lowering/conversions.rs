//! Conversions: what a value is as a boolean, a number, a word or a string, given its type.

use smallvec::SmallVec;

use super::cache::Conversion;
use super::{Reason, TypedLowering};
use crate::bytecode::ValueTest;
use crate::heap::Value;
use crate::ir::{EdgeKind, Graph, Inputs, NodeId, Opcode, Operator, Type};
use crate::reducers::typer::{arithmetic, operator_type};
use crate::reducers::{Reducing, Rewrite};

impl TypedLowering {
    /// `input` converted, from the cache or else by `build`.
    fn convert(
        &mut self,
        cx: &mut Reducing,
        conversion: Conversion,
        input: NodeId,
        build: impl FnOnce(&mut Self, &mut Reducing) -> NodeId,
    ) -> NodeId {
        self.cache.find(cx, conversion, input).unwrap_or_else(|| {
            let converted = build(self, cx);
            self.cache.insert(cx, conversion, input, converted);
            converted
        })
    }

    /// The plain primitive `input` as a number.
    pub(super) fn number(&mut self, cx: &mut Reducing, input: NodeId) -> NodeId {
        if cx.graph.ty(input).is(Type::NUMBER) {
            return input;
        }
        self.convert(cx, Conversion::Number, input, |_, cx| {
            number_by_type(cx, input).unwrap_or_else(|| cx.emit(Operator::PlainPrimitiveToNumber, &[input]))
        })
    }

    /// The plain primitive `input` as an int32.
    pub(super) fn int32(&mut self, cx: &mut Reducing, input: NodeId) -> NodeId {
        self.word(cx, input, Conversion::Int32, Operator::NumberToInt32, Type::SIGNED32)
    }

    /// The plain primitive `input` as a uint32.
    pub(super) fn uint32(&mut self, cx: &mut Reducing, input: NodeId) -> NodeId {
        self.word(cx, input, Conversion::Uint32, Operator::NumberToUint32, Type::UNSIGNED32)
    }

    fn word(&mut self, cx: &mut Reducing, input: NodeId, conversion: Conversion, op: Operator, words: Type) -> NodeId {
        let number = self.number(cx, input);
        if cx.graph.ty(number).is(words) {
            return number;
        }
        self.convert(cx, conversion, number, |_, cx| cx.emit(op, &[number]))
    }

    fn boolean(&mut self, cx: &mut Reducing, input: NodeId) -> NodeId {
        if cx.graph.ty(input).is(Type::BOOLEAN) {
            return input;
        }
        self.convert(cx, Conversion::Boolean, input, |_, cx| {
            boolean_by_type(cx, input).unwrap_or_else(|| cx.emit(Operator::JSToBoolean, &[input]))
        })
    }

    pub(super) fn lower_to_boolean(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        self.lower_pure_conversion(cx, node, Conversion::Boolean, Type::BOOLEAN, boolean_by_type, Self::boolean)
    }

    pub(super) fn lower_to_number(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let (input, opcode) = (cx.graph.value(node, 0), cx.graph.opcode(node));
        let ty = cx.graph.ty(input);
        if opcode == Opcode::PlainPrimitiveToNumber {
            return self.lower_pure_conversion(
                cx,
                node,
                Conversion::Number,
                Type::NUMBER,
                number_by_type,
                Self::number,
            );
        }
        if ty.is(if opcode == Opcode::JSToNumeric { Type::NUMERIC } else { Type::NUMBER }) {
            return Some(Rewrite::to(input).because(Reason::AlreadyConverted));
        }
        if !ty.is(Type::PLAIN_PRIMITIVE) {
            return None;
        }
        cx.fact("type", |_| ty);
        Some(Rewrite::to(self.number(cx, input)).because(Reason::PlainConversion))
    }

    fn lower_pure_conversion(
        &mut self,
        cx: &mut Reducing,
        node: NodeId,
        conversion: Conversion,
        results: Type,
        by_type: fn(&mut Reducing, NodeId) -> Option<NodeId>,
        convert_arm: fn(&mut Self, &mut Reducing, NodeId) -> NodeId,
    ) -> Option<Rewrite> {
        let input = cx.graph.value(node, 0);
        let ty = cx.graph.ty(input);
        if ty.is(results) {
            return Some(Rewrite::to(input).because(Reason::AlreadyConverted));
        }
        if let Some(cached) = self.cache.find(cx, conversion, input) {
            return Some(Rewrite::to(cached).because(Reason::CachedConversion));
        }
        cx.fact("type", |_| ty);
        let lowered = match is_worth_pushing(cx.graph, node, input, results) {
            true => Some((self.push_into_arms(cx, input, convert_arm), Reason::ConvertEachPath)),
            false => by_type(cx, input).map(|converted| (converted, Reason::PlainConversion)),
        };
        self.cache.insert(cx, conversion, input, lowered.map_or(node, |(converted, _)| converted));
        lowered.map(|(converted, reason)| Rewrite::to(converted).because(reason))
    }

    /// A copy of the phi or select `choice` that chooses among converted values.
    fn push_into_arms(
        &mut self,
        cx: &mut Reducing,
        choice: NodeId,
        convert: fn(&mut Self, &mut Reducing, NodeId) -> NodeId,
    ) -> NodeId {
        let mut values: SmallVec<[NodeId; 4]> = cx.graph.values(choice).into();
        let controls: SmallVec<[NodeId; 1]> = cx.graph.controls(choice).into();
        for arm in &mut values[usize::from(controls.is_empty())..] {
            *arm = convert(self, cx, *arm);
        }
        cx.graph.add(cx.graph.op(choice), Inputs { values: &values, controls: &controls, ..Inputs::NONE })
    }
}

/// Whether `choice` is a phi or select that only `conversion` needs, with an arm whose conversion is free.
fn is_worth_pushing(graph: &Graph, conversion: NodeId, choice: NodeId, results: Type) -> bool {
    let arms = match graph.opcode(choice) {
        Opcode::Phi if graph.opcode(graph.control(choice)) == Opcode::Merge => graph.values(choice),
        Opcode::Select => &graph.values(choice)[1..],
        _ => return false,
    };
    let op = graph.op(conversion);
    let is_free =
        |&arm: &NodeId| graph.ty(arm).is(results) || operator_type(op, graph.ty(arm), Type::ANY).only_value().is_some();
    let computes = |user: NodeId| user != conversion && graph.opcode(user) != Opcode::FrameState;
    // A phi's type may be narrower than those of its inputs.
    let is_convertible = |&arm: &NodeId| op == Operator::JSToBoolean || graph.ty(arm).is(Type::PLAIN_PRIMITIVE);
    arms.iter().any(is_free)
        && arms.iter().all(is_convertible)
        && !graph.uses(choice).any(|edge| edge.kind == EdgeKind::Value && computes(edge.user))
}

fn number_by_type(cx: &mut Reducing, input: NodeId) -> Option<NodeId> {
    let ty = cx.graph.ty(input);
    match arithmetic::to_number(ty).only_number() {
        Some(number) => Some(cx.number(number)),
        None => ty.is(Type::BOOLEAN).then(|| cx.emit(Operator::BooleanToNumber, &[input])),
    }
}

fn boolean_by_type(cx: &mut Reducing, input: NodeId) -> Option<NodeId> {
    let ty = cx.graph.ty(input);
    if let Some(truth) = operator_type(Operator::JSToBoolean, ty, Type::ANY).only_value() {
        return Some(cx.constant(truth));
    }
    let is_zero = |cx: &mut Reducing, number| {
        let zero = cx.number(0);
        cx.emit(Operator::NumberEqual, &[number, zero])
    };
    let is_falsy = if ty.is(Type::ORDERED_NUMBER) {
        is_zero(cx, input)
    } else if ty.is(Type::NUMBER) {
        let (zero, magnitude) = (cx.number(0), cx.emit(Operator::NumberAbs, &[input]));
        return Some(cx.emit(Operator::NumberLessThan, &[zero, magnitude]));
    } else if ty.is(Type::STRING) {
        let length = cx.emit(Operator::StringLength, &[input]);
        is_zero(cx, length)
    } else if ty.is(Type::RECEIVER.union(Type::SYMBOL).union(Type::NULLISH)) {
        cx.emit(Operator::ObjectIs(ValueTest::Nullish), &[input])
    } else {
        return None;
    };
    Some(cx.emit(Operator::BooleanNot, &[is_falsy]))
}

/// Whether [`string`] can convert a value of this type.
pub(super) fn has_plain_string(ty: Type) -> bool {
    [Type::STRING, Type::NUMBER, Type::BOOLEAN, Type::UNDEFINED, Type::NULL].into_iter().any(|sort| ty.is(sort))
}

/// `input` as a string. Its type must pass [`has_plain_string`].
pub(super) fn string(cx: &mut Reducing, input: NodeId) -> NodeId {
    let text = |cx: &mut Reducing, text: &str| {
        let string = cx.vm.intern(text);
        cx.constant(Value::string(string))
    };
    match cx.graph.ty(input) {
        ty if ty.is(Type::STRING) => input,
        ty if ty.is(Type::NUMBER) => cx.emit(Operator::NumberToString, &[input]),
        ty if ty.is(Type::UNDEFINED) => text(cx, "undefined"),
        ty if ty.is(Type::NULL) => text(cx, "null"),
        _ => {
            let choices = [input, text(cx, "true"), text(cx, "false")];
            cx.emit(Operator::Select, &choices)
        }
    }
}

pub(super) fn lower_to_string(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let input = cx.graph.value(node, 0);
    let ty = Some(cx.graph.ty(input)).filter(|&ty| has_plain_string(ty))?;
    cx.fact("type", |_| ty);
    let reason = if ty.is(Type::STRING) { Reason::AlreadyConverted } else { Reason::PlainConversion };
    Some(Rewrite::to(string(cx, input)).because(reason))
}
