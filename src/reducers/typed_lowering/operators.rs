//! Arithmetic, comparisons and equality.

use super::conversions::{has_plain_string, string};
use super::{Reason, TypedLowering};
use crate::bytecode::ValueTest;
use crate::heap::Value;
use crate::ir::{DeoptReason, Input, NodeId, Opcode, Operator, Resume, Type};
use crate::reducers::typer::on_numbers;
use crate::reducers::{Reducing, Rewrite};

/// The two operands of a node, with their types.
#[derive(Clone, Copy)]
struct Operands {
    nodes: [NodeId; 2],
    types: [Type; 2],
}

impl Operands {
    fn new(cx: &Reducing, nodes: [NodeId; 2]) -> Self {
        Self { nodes, types: nodes.map(|node| cx.graph.ty(node)) }
    }

    fn both_are(self, ty: Type) -> bool {
        self.types.iter().all(|operand| operand.is(ty))
    }

    /// The operand across from one that has the type `ty`.
    fn opposite(self, ty: Type) -> Option<NodeId> {
        self.types.iter().rposition(|operand| operand.is(ty)).map(|side| self.nodes[1 - side])
    }

    /// Whether one operand has the type `ty`, and the other has it too or is nullish.
    fn is_one_with_optional(self, ty: Type) -> bool {
        self.opposite(ty).is_some() && self.both_are(ty.union(Type::NULLISH))
    }

    fn maybe_strings(self) -> [bool; 2] {
        self.types.map(|ty| ty.maybe(Type::STRING))
    }

    fn refuse(self, cx: &mut Reducing, reason: Reason) -> Option<Rewrite> {
        cx.fact("left", |_| self.types[0]);
        cx.fact("right", |_| self.types[1]);
        cx.refuse(reason)
    }
}

impl TypedLowering {
    pub(super) fn lower_arithmetic(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let opcode = cx.graph.opcode(node);
        let (op, constant) = on_numbers(opcode)?;
        let right = match constant {
            Some(constant) => cx.number(constant),
            None => cx.graph.value(node, 1),
        };
        let operands = Operands::new(cx, [cx.graph.value(node, 0), right]);
        let [left, right] = operands.nodes;
        if !operands.both_are(Type::PLAIN_PRIMITIVE) {
            return convert_only(cx, node, operands).or_else(|| operands.refuse(cx, Reason::MayRunCode));
        }
        if opcode == Opcode::JSAdd && operands.maybe_strings() != [false, false] {
            return concatenate(cx, node, operands);
        }
        if op.input(0) != Input::Word32 {
            let numbers = [self.number(cx, left), self.number(cx, right)];
            return Some(Rewrite::to(cx.emit(op, &numbers)).because(Reason::NumberArithmetic));
        }
        let left = if op == Operator::Word32Shr { self.uint32(cx, left) } else { self.int32(cx, left) };
        let is_shift = matches!(op, Operator::Word32Shl | Operator::Word32Sar | Operator::Word32Shr);
        let right = if is_shift { self.shift_count(cx, right) } else { self.int32(cx, right) };
        Some(Rewrite::to(cx.emit(op, &[left, right])).because(Reason::WordArithmetic))
    }

    fn shift_count(&mut self, cx: &mut Reducing, count: NodeId) -> NodeId {
        let count = self.uint32(cx, count);
        if cx.graph.ty(count).is(Type::integers(0.0, 31.0)) {
            return count;
        }
        let mask = cx.number(31);
        cx.emit(Operator::Word32And, &[count, mask])
    }

    pub(super) fn lower_comparison(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        use Operator::*;
        let (opcode, operands) = (cx.graph.opcode(node), Operands::new(cx, cx.graph.operands(node)));
        let ([strict, lenient], reason) = if operands.both_are(Type::STRING) {
            ([StringLessThan, StringLessThanOrEqual], Reason::StringComparison)
        } else if operands.both_are(Type::UNSIGNED32) {
            ([Uint32LessThan, Uint32LessThanOrEqual], Reason::WordComparison)
        } else if operands.both_are(Type::SIGNED32) {
            ([Int32LessThan, Int32LessThanOrEqual], Reason::WordComparison)
        } else if !operands.both_are(Type::PLAIN_PRIMITIVE) {
            return operands.refuse(cx, Reason::MayRunCode);
        } else if operands.maybe_strings() == [true, true] {
            return operands.refuse(cx, Reason::MayBeStrings);
        } else {
            ([NumberLessThan, NumberLessThanOrEqual], Reason::NumberComparison)
        };
        let mut sides = operands.nodes;
        if reason == Reason::NumberComparison {
            sides = sides.map(|side| self.number(cx, side));
        }
        // Negating instead would be wrong for NaN.
        if matches!(opcode, Opcode::JSGreaterThan | Opcode::JSGreaterThanOrEqual) {
            sides.reverse();
        }
        let op = if matches!(opcode, Opcode::JSLessThan | Opcode::JSGreaterThan) { strict } else { lenient };
        Some(Rewrite::to(cx.emit(op, &sides)).because(reason))
    }

    pub(super) fn lower_loose_equality(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        const IS_NULLISH: Operator = Operator::ObjectIs(ValueTest::Nullish);
        let operands = Operands::new(cx, cx.graph.operands(node));
        let (equal, reason) = if operands.both_are(Type::STRING) {
            (cx.emit(Operator::StringEqual, &operands.nodes), Reason::StringComparison)
        } else if [Type::RECEIVER, Type::BOOLEAN, Type::SYMBOL].into_iter().any(|ty| operands.both_are(ty)) {
            (cx.emit(Operator::ReferenceEqual, &operands.nodes), Reason::IdentityComparison)
        } else if operands.both_are(Type::NUMBER.union(Type::BOOLEAN)) {
            let numbers = operands.nodes.map(|side| self.number(cx, side));
            (cx.emit(Operator::NumberEqual, &numbers), Reason::NumberComparison)
        } else if let Some(other) = operands.opposite(Type::NULLISH) {
            (cx.emit(IS_NULLISH, &[other]), Reason::NullishComparison)
        } else if [Type::NUMBER, Type::STRING].into_iter().any(|ty| operands.is_one_with_optional(ty)) {
            (cx.emit(Operator::StrictEqual, &operands.nodes), Reason::NothingToConvert)
        } else if operands.both_are(Type::RECEIVER.union(Type::NULLISH)) {
            let identical = cx.emit(Operator::ReferenceEqual, &operands.nodes);
            if operands.opposite(Type::RECEIVER).is_some() {
                (identical, Reason::IdentityComparison)
            } else {
                let [left, right] = operands.nodes.map(|side| cx.emit(IS_NULLISH, &[side]));
                (cx.emit(Operator::Select, &[left, right, identical]), Reason::NullishComparison)
            }
        } else {
            return operands.refuse(cx, Reason::MayRunCode);
        };
        Some(answer(cx, node, equal, reason))
    }
}

/// Replaces the equality `node`, which may be a negated one, given whether its operands are `equal`.
fn answer(cx: &mut Reducing, node: NodeId, equal: NodeId, reason: Reason) -> Rewrite {
    let is_negated = matches!(cx.graph.opcode(node), Opcode::JSNotEqual | Opcode::JSStrictNotEqual);
    Rewrite::to(if is_negated { cx.emit(Operator::BooleanNot, &[equal]) } else { equal }).because(reason)
}

/// Disjoint types need no rule here: they give the node a type of one value.
pub(super) fn lower_strict_equality(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let operands = Operands::new(cx, cx.graph.operands(node));
    let (op, reason) = if operands.nodes[0] == operands.nodes[1] && !operands.types[0].may_be_nan() {
        let equal = cx.constant(Value::TRUE);
        return Some(answer(cx, node, equal, Reason::EqualsItself));
    } else if operands.opposite(Type::IDENTITY).is_some() {
        (Operator::ReferenceEqual, Reason::IdentityComparison)
    } else if operands.both_are(Type::STRING) {
        (Operator::StringEqual, Reason::StringComparison)
    } else if operands.both_are(Type::NUMBER) {
        (Operator::NumberEqual, Reason::NumberComparison)
    } else if cx.graph.opcode(node) == Opcode::StrictEqual {
        return None;
    } else {
        (Operator::StrictEqual, Reason::PureStrictEquality)
    };
    let equal = cx.emit(op, &operands.nodes);
    Some(answer(cx, node, equal, reason))
}

/// `x * 1` and `x | 0` on anything: the conversion keeps its place among the effects, and nothing else is left.
fn convert_only(cx: &mut Reducing, node: NodeId, operands: Operands) -> Option<Rewrite> {
    let (neutral, resume) = match cx.graph.opcode(node) {
        Opcode::JSMultiply => (1.0, Resume::After),
        Opcode::JSBitwiseOr => (0.0, Resume::AfterToInt32),
        _ => return None,
    };
    let value = operands.opposite(Type::of_number(neutral))?;
    let state = cx.graph.state_after(cx.graph.frame_state(node)?, resume);
    let number = cx.emit_with_state(Operator::JSToNumber, &[value], Some(state));
    let result = if resume == Resume::After { number } else { cx.emit(Operator::NumberToInt32, &[number]) };
    Some(Rewrite::to(result).because(Reason::OnlyConversion))
}

fn concatenate(cx: &mut Reducing, node: NodeId, operands: Operands) -> Option<Rewrite> {
    if operands.opposite(Type::STRING).is_none() || !operands.types.into_iter().all(has_plain_string) {
        return operands.refuse(cx, Reason::MayBeStrings);
    }
    let is_empty =
        |side| cx.graph.constant_value(side).and_then(Value::as_string).is_some_and(|text| cx.vm[text].length() == 0);
    if let Some(empty) = operands.nodes.into_iter().position(is_empty) {
        return Some(Rewrite::to(string(cx, operands.nodes[1 - empty])).because(Reason::EmptyString));
    }
    if !cx.may_speculate(node, DeoptReason::StringTooLong) {
        return cx.refuse(Reason::MayBeTooLong);
    }
    let strings = operands.nodes.map(|side| string(cx, side));
    Some(Rewrite::to(cx.emit(Operator::StringConcat, &strings)).because(Reason::Concatenation))
}
