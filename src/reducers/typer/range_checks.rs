//! Removes the overflow and bounds checks that the conditions on the way to them make needless.
//!
//! It runs after checks and loads have been moved, because what it proves holds only where the check stood.

use super::arithmetic::identify_zeros;
use super::bounds::Place;
use super::{Placing, Typer, checked_type, is_range_check};
use crate::ir::{MinusZero, NodeId, Operator, Type};
use crate::reasons;
use crate::reducers::{Reducing, Rewrite};

reasons! {
    /// Here the value is {range}, so the check cannot fail.
    WithinRange,
    /// Here the value cannot be -0, so the check need not look for it.
    NeverMinusZero,
    /// Here the index is {range}, and the length is greater.
    IndexWithinLength,
    /// The index is not negative, and an earlier test has shown it to be below this very length.
    IndexAlreadyCompared,
    /// Nothing on the way here keeps the index, which is {range}, within the length.
    IndexNotBounded,
}

/// Types a trimmed graph again, with each check seeing the conditions that guard it, and removes those that pass.
pub fn remove_range_checks(cx: &mut Reducing) {
    let graph = &*cx.graph;
    let is_open = |node| is_range_check(graph.opcode(node)) && graph.ty(graph.value(node, 0)).is(Type::NUMBER);
    if !cx.compilation.has_typing || !graph.live_nodes().any(is_open) {
        return;
    }
    let typer = Typer::run(cx.graph, Placing::PhisAndChecks);
    // All are judged first, since the proofs speak of the nodes as they are now.
    let checks = (0..).map(NodeId).zip(&typer.places).filter_map(|(node, place)| Some((node, (*place)?)));
    let verdicts: Vec<_> = checks.filter_map(|(node, place)| Some((node, judge(cx, &typer, node, place)?))).collect();
    for (node, (reason, range)) in verdicts {
        cx.rewrite(node, |cx| {
            cx.fact("range", |_| range);
            match (reason, cx.graph.op(node)) {
                (Reason::IndexNotBounded, _) => return cx.refuse(reason),
                (Reason::NeverMinusZero, Operator::CheckSmi(_)) => {
                    cx.graph.set_op(node, Operator::CheckSmi(MinusZero::Identify))
                }
                (Reason::NeverMinusZero, _) => cx.graph.set_op(node, Operator::CheckSafeInteger(MinusZero::Identify)),
                _ => return Some(Rewrite::to(unchecked(cx, node)).because(reason)),
            }
            Some(Rewrite::in_place().because(reason))
        });
    }
}

fn judge(cx: &Reducing, typer: &Typer, check: NodeId, place: Place) -> Option<(Reason, Type)> {
    let graph = &*cx.graph;
    let value = graph.value(check, 0);
    let range = Some(typer.type_at(graph, value, place)).filter(|range| !range.is_none())?;
    let reason = match graph.op(check) {
        op @ (Operator::CheckSmi(minus_zero) | Operator::CheckSafeInteger(minus_zero)) => {
            let seen = if minus_zero == MinusZero::Identify { identify_zeros(range) } else { range };
            let looks_in_vain = minus_zero == MinusZero::Deoptimize && !range.may_be_minus_zero();
            if seen.is(checked_type(op)?) {
                Reason::WithinRange
            } else {
                looks_in_vain.then_some(Reason::NeverMinusZero)?
            }
        }
        _ => {
            let length = graph.value(check, 1);
            let lengths = typer.type_at(graph, length, place);
            if !range.is(Type::UNSIGNED31) || !lengths.is(Type::SIGNED32) {
                Reason::IndexNotBounded
            } else if range.max() < lengths.min() {
                Reason::IndexWithinLength
            } else if typer.bounds.as_ref()?.is_below(graph, &typer.types, value, length, place) {
                Reason::IndexAlreadyCompared
            } else {
                Reason::IndexNotBounded
            }
        }
    };
    Some((reason, range))
}

/// The input of `check`, with the type that the check gave it.
fn unchecked(cx: &mut Reducing, check: NodeId) -> NodeId {
    let (value, ty) = (cx.graph.value(check, 0), cx.graph.ty(check));
    if cx.graph.ty(value).is(ty) {
        return value;
    }
    let guard = cx.emit(Operator::TypeGuard(ty), &[value]);
    cx.graph.set_type(guard, ty);
    guard
}
