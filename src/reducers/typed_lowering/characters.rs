//! Strings of one character, as `text[i]` gives them, are handled as their codes.

use super::Reason;
use crate::ir::{NodeId, Opcode, Operator, Type};
use crate::reducers::{Reducing, Rewrite};

const CODE_UNIT: Type = Type::integers(0.0, u16::MAX as f64);

/// The code of `string`, if it is sure to have exactly one unit.
fn only_unit(cx: &mut Reducing, string: NodeId) -> Option<NodeId> {
    let string = cx.identity(string);
    if cx.graph.opcode(string) == Opcode::StringFromSingleCharCode {
        return Some(cx.graph.value(string, 0)).filter(|&code| cx.graph.ty(code).is(CODE_UNIT));
    }
    let constant = cx.graph.constant_value(string)?.as_string().filter(|&constant| cx.vm[constant].length() == 1)?;
    let unit = cx.vm.chars(constant).at(0);
    Some(cx.number(unit))
}

/// `text[i] < "a"` → `text.charCodeAt(i) < 97`.
pub(super) fn lower_comparison(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [left, right] = cx.graph.operands(node);
    let codes = [only_unit(cx, left)?, only_unit(cx, right)?];
    let op = match cx.graph.opcode(node) {
        Opcode::StringEqual => Operator::Word32Equal,
        Opcode::StringLessThan => Operator::Int32LessThan,
        _ => Operator::Int32LessThanOrEqual,
    };
    Some(Rewrite::to(cx.emit(op, &codes)).because(Reason::CharacterComparison))
}

/// `text[i].length` → 1, and `text[i].charCodeAt(0)` → `text.charCodeAt(i)`.
pub(super) fn look_into(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let code = only_unit(cx, cx.graph.value(node, 0))?;
    let result = if cx.graph.opcode(node) == Opcode::StringLength { cx.number(1) } else { code };
    Some(Rewrite::to(result).because(Reason::KnownCharacter))
}
