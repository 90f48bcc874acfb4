//! Unboxes loop variables. One that enters as any value would be boxed and checked again on every turn, although
//! the loop itself only ever gives it numbers, or objects. So its first value is checked once, before the loop.

use smallvec::{SmallVec, smallvec};

use super::{Reason, evident_type, may_bet, publish_type};
use crate::ir::{Graph, MinusZero, NodeId, Opcode, Operator, Type};
use crate::reducers::typer::{checked_type, passes};
use crate::reducers::{Reducing, Rewrite};

/// The most phis that are looked through.
const MOST_PHIS: usize = 32;

const CHECKS: [(Operator, &str); 5] = [
    (Operator::CheckSmi(MinusZero::Deoptimize), "an int32"),
    (Operator::CheckSafeInteger(MinusZero::Deoptimize), "an integer"),
    (Operator::CheckNumber, "a number"),
    (Operator::CheckReceiver, "an object"),
    (Operator::CheckString, "a string"),
];

/// The evident types of the values that reach `start` through phis other than `phi`.
fn sources(graph: &Graph, phi: NodeId, start: NodeId) -> Option<SmallVec<[Type; 4]>> {
    let (mut seen, mut pending): (SmallVec<[NodeId; 8]>, SmallVec<[NodeId; 8]>) = (smallvec![phi], smallvec![start]);
    let mut types = SmallVec::new();
    while let Some(node) = pending.pop() {
        if graph.opcode(node) != Opcode::Phi {
            types.push(evident_type(graph, node));
        } else if !seen.contains(&node) {
            seen.push(node);
            pending.extend_from_slice(graph.values(node));
        }
        if seen.len() > MOST_PHIS {
            return None;
        }
    }
    Some(types)
}

pub(super) fn check_entry(cx: &mut Reducing, phi: NodeId) -> Option<()> {
    let graph = &*cx.graph;
    let &[entry, back_edge] = graph.values(phi) else { return None };
    let effect_phi = graph.projection(graph.control(phi), Opcode::EffectPhi)?;
    let checkpoint = Some(graph.effect(effect_phi)).filter(|&effect| graph.opcode(effect) == Opcode::Checkpoint)?;
    let in_loop = sources(graph, phi, back_edge)?.into_iter().reduce(Type::union)?;
    CHECKS.iter().find(|(check, _)| passes(*check, in_loop))?;

    // The loop's own checks tell what it has seen of the variable, its first value included.
    let checks = graph.users(phi).filter_map(|user| checked_type(graph.op(user)));
    let expected =
        checks.reduce(Type::intersect).or_else(|| (graph.opcode(entry) == Opcode::OsrValue).then_some(in_loop))?;
    let firsts = sources(graph, phi, entry)?;
    let is_known = |ty: &Type| !Type::VALUE.is(*ty);
    let is_word = in_loop.is(Type::SIGNED32.union(Type::UNSIGNED32)) && expected == Type::NUMBER;
    let expected = if is_word { Type::SAFE_INTEGER } else { expected };
    let wanted = firsts.iter().copied().filter(is_known).fold(in_loop.union(expected), Type::union);
    let &(check, kind) = CHECKS.iter().find(|(check, _)| passes(*check, wanted) && may_bet(cx, checkpoint, *check))?;
    if firsts.iter().all(is_known) {
        return None;
    }
    let has_changed = cx.rewrite(checkpoint, |cx| {
        let checked = cx.emit(check, &[entry]);
        publish_type(cx, checked);
        cx.graph.set_input(phi, 0, checked);
        cx.fact("kind", |_| kind);
        Some(Rewrite::in_place().because(Reason::UnboxedLoopVariable))
    });
    has_changed.then_some(())
}
