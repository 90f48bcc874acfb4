//! Machine folding: identities and cheaper instructions, once representations are selected. Results stay bit-exact.

use super::common::{Diamond, find_diamonds};
use super::typer::is_loop_phi;
use super::{Reducer, Reducing, Rewrite};
use crate::ir::{DeoptReason, Float, Graph, Hint, Inputs, Layer, NodeId, Opcode, Operator, Rep, Type};
use crate::reasons;

reasons! {
    /// The operands may be swapped, and a constant belongs on the right.
    ConstantToTheRight,
    /// The operation leaves its operand as it is.
    Identity,
    /// The result does not depend on the other operand.
    Absorbed,
    /// Two operations with constants make one.
    CombinedConstants,
    /// A cheaper instruction gives the same bits.
    CheaperInstruction,
    /// The processor uses only the low five bits of a shift count anyway.
    ImplicitShiftMask,
    /// Shifting a word both ways and joining the halves rotates it.
    Rotation,
    /// The user reads only the bits, so their signedness need not be said.
    SameBits,
    /// The second conversion undoes the first, or both make one.
    CombinedChanges,
    /// The type of this node holds only one value.
    SingletonType,
    /// The loop only ever puts a word in this variable, so the word goes round by itself, without conversions.
    NarrowTwin,
    /// The same question can be asked of the operands directly.
    DirectComparison,
    /// Both values are cheap, so choosing one costs less than a branch that may be mispredicted.
    ConditionalMove,
}

/// The most values that one branch is turned into conditional moves for.
const MOST_MOVES: usize = 3;
/// The most instructions that are then run although their results may not be needed.
const MOST_WASTED: u32 = 3;

/// Simplifies machine operators.
#[derive(Debug, Default)]
pub struct MachineFolding;

impl Reducer for MachineFolding {
    fn name(&self) -> &'static str {
        "machine-folding"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        (opcode.layer() == Layer::Machine && !opcode.is_constant())
            || matches!(opcode, NumberToInt32 | NumberToUint32 | BooleanNot | Merge | Phi | TypeGuard | CheckSmi)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        use Opcode::*;
        if let Some(constant) = fold_singleton(cx, node) {
            return Some(Rewrite::to(constant).because(Reason::SingletonType));
        }
        let (result, reason) = match cx.graph.opcode(node) {
            Phi => return drop_labels(cx, node).then(|| Rewrite::in_place().because(Reason::SameBits)),
            Merge => return choose_without_branching(cx, node),
            NumberToInt32 | NumberToUint32 | TypeGuard | CheckSmi => fold_label(cx, node)?,
            TruncateToWord32 if is_loop_phi(cx.graph, cx.graph.value(node, 0)) => {
                (narrow_phi(cx, node)?, Reason::NarrowTwin)
            }
            Change | TruncateToWord32 => (fold_change(cx, node)?, Reason::CombinedChanges),
            BooleanNot => (negate_comparison(cx, node)?, Reason::DirectComparison),
            _ if cx.graph.values(node).len() != 2 => return None,
            _ => match canonicalize(cx, node) {
                Some(reason) => return fold_binary(cx, node).or(Some(Rewrite::in_place().because(reason))),
                None => return fold_binary(cx, node),
            },
        };
        Some(Rewrite::to(cx.held_like(node, result)).because(reason))
    }
}

fn fold_singleton(cx: &mut Reducing, node: NodeId) -> Option<NodeId> {
    let rep = Some(cx.graph.rep(node))
        .filter(|rep| matches!(rep, Rep::Bit | Rep::Int32) && cx.graph.opcode(node).is_pure())?;
    Some(cx.constant_held_as(cx.graph.ty(node).only_value()?, rep))
}

/// The low bits of a loop phi that is wide only for its first value, as a phi of their own.
fn narrow_phi(cx: &mut Reducing, truncation: NodeId) -> Option<NodeId> {
    let phi = cx.graph.value(truncation, 0);
    let [entry, back_edge] = cx.graph.operands(phi);
    let Operator::Change { from: Rep::Int32 | Rep::Uint32, .. } = cx.graph.op(back_edge) else { return None };
    let values = [cx.held(Rep::Int32, cx.graph.op(truncation), &[entry]), cx.graph.value(back_edge, 0)];
    let twin =
        cx.graph.add(Operator::Phi, Inputs { values: &values, controls: &[cx.graph.control(phi)], ..Inputs::NONE });
    cx.graph.set_rep(twin, Rep::Int32);
    cx.graph.set_type(twin, cx.graph.ty(truncation));
    Some(twin)
}

fn word_of(graph: &Graph, node: NodeId) -> Option<i32> {
    if let Operator::Int32Constant(word) = graph.op(node) { Some(word) } else { None }
}

/// The operands of `node`, if it is `opcode` with a constant on the right.
fn with_word(graph: &Graph, node: NodeId, opcode: Opcode) -> Option<(NodeId, i32)> {
    (graph.opcode(node) == opcode).then(|| Some((graph.value(node, 0), word_of(graph, graph.value(node, 1))?)))?
}

fn is_label(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.opcode(node), Opcode::NumberToInt32 | Opcode::NumberToUint32)
}

/// Looks through the labels of signedness on the inputs of `node`, and says whether there were any.
fn drop_labels(cx: &mut Reducing, node: NodeId) -> bool {
    let mut has_changed = false;
    for index in 0..cx.graph.values(node).len() {
        let operand = cx.graph.value(node, index);
        if is_label(cx.graph, operand) {
            cx.graph.set_input(node, index, cx.graph.value(operand, 0));
            has_changed = true;
        }
    }
    has_changed
}

/// Puts a constant on the right, and drops labels.
fn canonicalize(cx: &mut Reducing, node: NodeId) -> Option<Reason> {
    use Opcode::*;
    let mut reason = drop_labels(cx, node).then_some(Reason::SameBits);
    let commutes = matches!(
        cx.graph.opcode(node),
        Word32And
            | Word32Or
            | Word32Xor
            | Word32Equal
            | Int32Add
            | Int32Mul
            | CheckedInt32Add
            | CheckedInt32Mul
            | Int64Add
            | Int64Mul
            | Word64Equal
            | CheckedInt64Add
            | CheckedInt64Mul
            | Float64Add
            | Float64Mul
            | Float64Equal
    );
    let [left, right] = cx.graph.operands(node);
    if commutes && cx.graph.opcode(left).is_constant() && !cx.graph.opcode(right).is_constant() {
        cx.graph.set_input(node, 0, right);
        cx.graph.set_input(node, 1, left);
        reason = Some(Reason::ConstantToTheRight);
    }
    reason
}

fn fold_binary(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [left, right] = cx.graph.operands(node);
    let (result, reason) = match cx.graph.op(right) {
        Operator::Int32Constant(word) => fold_with_word(cx, node, left, word)?,
        Operator::Float64Constant(Float(double)) => fold_with_double(cx, node, left, double)?,
        _ => fold_words(cx, node, left, right)?,
    };
    Some(Rewrite::to(cx.held_like(node, result)).because(reason))
}

/// A node that computes what `node` does, and so is held and typed alike.
fn instead(cx: &mut Reducing, node: NodeId, op: Operator, operands: [NodeId; 2]) -> NodeId {
    let replacement = cx.held(cx.graph.rep(node), op, &operands);
    cx.graph.set_type(replacement, cx.graph.ty(node));
    replacement
}

fn fold_with_word(cx: &mut Reducing, node: NodeId, left: NodeId, word: i32) -> Option<(NodeId, Reason)> {
    use Operator::*;
    let (graph, op) = (&*cx.graph, cx.graph.op(node));
    let exponent = (word as u32).is_power_of_two().then(|| word.trailing_zeros() as i32);
    let inner = with_word(graph, left, op.opcode());
    let is_low_mask = word >= 0 && word & word.wrapping_add(1) == 0;
    let (op, left, word, reason) = match (op, word) {
        (Word32Or | Word32Xor | Int32Add | Int32Sub | CheckedInt32Add | CheckedInt32Sub, 0)
        | (Int32Mul | Int32Div | Uint32Div | CheckedInt32Mul(_) | CheckedInt32Div(_), 1)
        | (Word32And, -1) => return Some((left, Reason::Identity)),
        (Word32Shl | Word32Sar | Word32Shr | Word32Ror, _) if word & 31 == 0 => return Some((left, Reason::Identity)),
        (Word32And, _) if is_low_mask && graph.ty(left).is(Type::integers(0.0, word.into())) => {
            return Some((left, Reason::Identity));
        }
        (Word32Sar | Word32Shr, 1..32) => {
            let (value, _) = with_word(graph, left, Opcode::Word32Shl).filter(|&(_, count)| count == word)?;
            if op == Word32Sar {
                let fits = Type::integers((i32::MIN >> word).into(), (i32::MAX >> word).into());
                return graph.ty(value).is(fits).then_some((value, Reason::Identity));
            }
            (Word32And, value, (u32::MAX >> word) as i32, Reason::CheaperInstruction)
        }
        (Word32And | Int32Mul, 0) | (Word32Or, -1) => return Some((cx.word(word), Reason::Absorbed)),
        (Word32Equal, 0) => return compare_with_zero(cx, node, left).map(|direct| (direct, Reason::DirectComparison)),
        (CheckedInt32Div(_), 2..) => {
            return Some((divide_exactly(cx, node, left, exponent?)?, Reason::CheaperInstruction));
        }
        (Int32Sub, _) => (Int32Add, left, word.wrapping_neg(), Reason::CheaperInstruction),
        (Int32Mul, _) => (Word32Shl, left, exponent?, Reason::CheaperInstruction),
        (Uint32Div, _) => (Word32Shr, left, exponent?, Reason::CheaperInstruction),
        (Uint32Mod, _) if exponent.is_some() => (Word32And, left, word.wrapping_sub(1), Reason::CheaperInstruction),
        (Int32Add, _) => (op, inner?.0, inner?.1.wrapping_add(word), Reason::CombinedConstants),
        (Word32And, _) => (op, inner?.0, inner?.1 & word, Reason::CombinedConstants),
        (Word32Or, _) => (op, inner?.0, inner?.1 | word, Reason::CombinedConstants),
        (Word32Xor, _) => (op, inner?.0, inner?.1 ^ word, Reason::CombinedConstants),
        _ => return None,
    };
    let word = cx.word(word);
    Some((instead(cx, node, op, [left, word]), reason))
}

/// A division by a power of two that must leave no remainder.
fn divide_exactly(cx: &mut Reducing, node: NodeId, dividend: NodeId, exponent: i32) -> Option<NodeId> {
    let [mask, zero, count] = [(1 << exponent) - 1, 0, exponent].map(|word| cx.word(word));
    let remainder = cx.held(Rep::Int32, Operator::Word32And, &[dividend, mask]);
    let is_exact = cx.held(Rep::Bit, Operator::Word32Equal, &[remainder, zero]);
    cx.emit(Operator::DeoptimizeUnless(DeoptReason::Overflow), &[is_exact]);
    Some(instead(cx, node, Operator::Word32Sar, [dividend, count]))
}

fn compare_with_zero(cx: &mut Reducing, node: NodeId, word: NodeId) -> Option<NodeId> {
    match cx.graph.opcode(word) {
        Opcode::Int32Sub | Opcode::Word32Xor => Some(instead(cx, node, Operator::Word32Equal, cx.graph.operands(word))),
        Opcode::BooleanToNumber => Some(cx.held(Rep::Bit, Operator::BooleanNot, &[cx.graph.value(word, 0)])),
        _ => None,
    }
    .or_else(|| {
        // A remainder by a power of two is 0 just when the low bits are, whatever the sign.
        let (dividend, divisor) =
            with_word(cx.graph, word, Opcode::Int32Mod).filter(|&(_, divisor)| divisor.count_ones() == 1)?;
        let [mask, zero] = [divisor.wrapping_sub(1), 0].map(|word| cx.word(word));
        let low_bits = cx.held(Rep::Int32, Operator::Word32And, &[dividend, mask]);
        Some(instead(cx, node, Operator::Word32Equal, [low_bits, zero]))
    })
}

fn fold_words(cx: &mut Reducing, node: NodeId, left: NodeId, right: NodeId) -> Option<(NodeId, Reason)> {
    use Operator::*;
    match cx.graph.op(node) {
        Word32And | Word32Or if left == right => Some((left, Reason::Identity)),
        Word32Xor | Int32Sub if left == right => Some((cx.word(0), Reason::Absorbed)),
        op @ (Word32Shl | Word32Sar | Word32Shr | Word32Ror) => {
            let (count, _) = with_word(cx.graph, right, Opcode::Word32And).filter(|(_, mask)| mask & 31 == 31)?;
            Some((instead(cx, node, op, [left, count]), Reason::ImplicitShiftMask))
        }
        op @ (Word32Or | Word32Xor | Int32Add) => {
            let graph = &*cx.graph;
            let operands = rotation(graph, op, left, right).or_else(|| rotation(graph, op, right, left))?;
            Some((instead(cx, node, Word32Ror, operands), Reason::Rotation))
        }
        _ => None,
    }
}

/// The word and the count, if `join` of these two shifts is a rotation to the right.
fn rotation(graph: &Graph, join: Operator, high: NodeId, low: NodeId) -> Option<[NodeId; 2]> {
    if graph.opcode(high) != Opcode::Word32Shl || graph.opcode(low) != Opcode::Word32Shr {
        return None;
    }
    let ([word, up], [same_word, down]) = (graph.operands(high), graph.operands(low));
    let is_complement = |count: NodeId, other: NodeId| {
        graph.opcode(count) == Opcode::Int32Sub
            && word_of(graph, graph.value(count, 0)).is_some_and(|width| width & 31 == 0)
            && graph.value(count, 1) == other
    };
    let fills_word = match (word_of(graph, up), word_of(graph, down)) {
        (Some(up), Some(down)) => (up & 31) + (down & 31) == 32,
        // With a count of 0 both halves are the whole word, which only `|` joins to itself.
        _ => join == Operator::Word32Or && (is_complement(up, down) || is_complement(down, up)),
    };
    (word == same_word && fills_word).then_some([word, down])
}

fn fold_with_double(cx: &mut Reducing, node: NodeId, left: NodeId, double: f64) -> Option<(NodeId, Reason)> {
    let is_power_of_two = |double: f64| double.is_normal() && double.to_bits() << 12 == 0;
    let (op, right) = match cx.graph.op(node) {
        Operator::Float64Mul | Operator::Float64Div if double == 1.0 => return Some((left, Reason::Identity)),
        Operator::Float64Sub if double.to_bits() == 0 => return Some((left, Reason::Identity)),
        Operator::Float64Mul if double == 2.0 => (Operator::Float64Add, left),
        Operator::Float64Div if is_power_of_two(double) && is_power_of_two(double.recip()) => {
            (Operator::Float64Mul, cx.constant_held_as(double.recip().into(), Rep::Float64))
        }
        _ => return None,
    };
    Some((instead(cx, node, op, [left, right]), Reason::CheaperInstruction))
}

/// Drops a node that gives back the bits of its input.
fn fold_label(cx: &mut Reducing, node: NodeId) -> Option<(NodeId, Reason)> {
    let (input, rep) = (cx.graph.value(node, 0), cx.graph.rep(node));
    match cx.graph.opcode(node) {
        Opcode::TypeGuard if rep.may_be_cell() => None,
        _ if cx.graph.rep(input) == rep => Some((input, Reason::Identity)),
        _ if is_label(cx.graph, node) && is_label(cx.graph, input) => {
            Some((cx.graph.value(input, 0), Reason::SameBits))
        }
        _ => None,
    }
}

/// A conversion of a conversion that lost nothing.
fn fold_change(cx: &mut Reducing, node: NodeId) -> Option<NodeId> {
    use Rep::*;
    let input = cx.graph.value(node, 0);
    let Operator::Change { from, .. } = cx.graph.op(input) else { return None };
    let (source, to) = (cx.graph.value(input, 0), cx.graph.rep(node));
    match (from, to) {
        // Unboxing and boxing again may have been done to turn a double into an int32.
        (Tagged, _) => None,
        (Int32 | Uint32, Int32 | Uint32) => Some(source),
        (Int32 | Uint32, Int64 | Float64) if cx.graph.ty(input).is(Type::SAFE_INTEGER) => {
            Some(cx.held(to, Operator::Change { from, to }, &[source]))
        }
        (Bit | Cell(_), _) => (from == to).then_some(source),
        _ => None,
    }
}

fn negate_comparison(cx: &mut Reducing, node: NodeId) -> Option<NodeId> {
    use Operator::*;
    let comparison = cx.graph.value(node, 0);
    let opposite = match cx.graph.op(comparison) {
        Int32LessThan => Int32LessThanOrEqual,
        Int32LessThanOrEqual => Int32LessThan,
        Uint32LessThan => Uint32LessThanOrEqual,
        Uint32LessThanOrEqual => Uint32LessThan,
        _ => return None,
    };
    let [left, right] = cx.graph.operands(comparison);
    Some(instead(cx, node, opposite, [right, left]))
}

fn choose_without_branching(cx: &mut Reducing, merge: NodeId) -> Option<Rewrite> {
    let diamond = find_diamonds(cx.graph, merge).find(|&diamond| pays_to_move(cx.graph, diamond))?;
    Some(diamond.flatten(cx).because(Reason::ConditionalMove))
}

fn pays_to_move(graph: &Graph, diamond: Diamond) -> bool {
    let mut budget = MOST_WASTED;
    graph.op(diamond.branch) == Operator::Branch(Hint::None)
        && diamond.choices(graph).count() <= MOST_MOVES
        && diamond.choices(graph).all(|(phi, values)| {
            graph.rep(phi) != Rep::Float64 && values.into_iter().all(|value| is_cheap(graph, value, &mut budget))
        })
}

/// Whether computing `value` before the branch wastes no more than `budget` quick instructions.
fn is_cheap(graph: &Graph, value: NodeId, budget: &mut u32) -> bool {
    use Opcode::*;
    let opcode = graph.opcode(value);
    let is_quick = matches!(
        opcode,
        Word32And
            | Word32Or
            | Word32Xor
            | Word32Shl
            | Word32Sar
            | Word32Shr
            | Int32Add
            | Int32Sub
            | Int64Add
            | Int64Sub
            | NumberToInt32
            | NumberToUint32
            | Select
            | Word32Equal
            | Int32LessThan
            | Int32LessThanOrEqual
            | Uint32LessThan
    ) || (opcode == Change && graph.rep(value) != Rep::Float64);
    // What something else needs too is most likely computed anyway.
    if !opcode.is_pure() || opcode.is_constant() || (is_quick && graph.users(value).nth(1).is_some()) {
        return true;
    }
    let Some(rest) = budget.checked_sub(1).filter(|_| is_quick) else { return false };
    *budget = rest;
    graph.values(value).iter().all(|&input| is_cheap(graph, input, budget))
}
