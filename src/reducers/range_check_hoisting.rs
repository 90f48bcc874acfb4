//! Replaces the bounds and overflow checks of a counted loop by checks of its first and last turn.
//!
//! An integer that is a linear function of the counter lies between its values on those two turns. So if both pass a
//! test for a range, all do. If one fails before the loop, the back edge is marked, and the checks stay inside.

use rustc_hash::FxHashMap;

use super::counted_loop::{CountedLoop, is_invariant, step_of};
use super::loop_entry::LoopEntry;
use super::memory_effects::LoopWrites;
use super::{Outcome, Reducing, Rewrite};
use crate::ir::{
    BlockId, ControlFlow, DeoptReason, EdgeKind, Graph, Hint, Inputs, MinusZero, NodeId, Opcode, Operator, Type,
};

crate::reasons! {
    /// The index moves steadily with the loop's counter, so only its first and last values are checked, beforehand.
    BoundsAtBothEnds,
    /// The result moves steadily with the loop's counter, so only its first and last values can overflow.
    OverflowAtBothEnds,
    /// The checks stay in this loop, because one failed for its first or last turn.
    FailedAtAnEnd,
}

/// Deeper expressions are left alone.
const MAX_DEPTH: u32 = 12;

/// Runs the pass over the innermost loops.
pub fn hoist_range_checks(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Loop) || !cx.graph.contains(Opcode::CheckBounds) {
        return;
    }
    let flow = cx.graph.control_flow();
    let writes = LoopWrites::new(cx.graph, &flow);
    for header in flow.blocks().filter(|&block| flow[block].is_loop_header() && !writes.has_calls(block)) {
        if flow.loop_blocks(header).all(|block| flow[block].loop_header == Some(header)) {
            reduce_loop(cx, &flow, header);
        }
    }
}

fn reduce_loop(cx: &mut Reducing, flow: &ControlFlow, header: BlockId) -> Option<()> {
    let counted = CountedLoop::find(cx.graph, flow, header)?;
    let entry = LoopEntry::find(cx.graph, flow, header)?;
    let linear = Linear { flow, counted };
    let back_edge = flow.predecessors(header)[1];
    let on_every_turn = |&block: &BlockId| flow.dominates(counted.body, block) && flow.dominates(block, back_edge);
    let effects = flow.loop_blocks(header).filter(on_every_turn).flat_map(|block| flow.effects(block));
    let checks: Vec<NodeId> = effects.copied().filter(|&node| linear.is_range_check(cx.graph, node)).collect();
    let first_check = *checks.iter().find(|&&check| cx.graph.opcode(check) == Opcode::CheckBounds)?;
    if ![DeoptReason::OutOfBounds, DeoptReason::NotInt32]
        .iter()
        .all(|&reason| cx.may_speculate_at(entry.blamed, reason))
    {
        cx.report(first_check, Outcome::Refused, Reason::FailedAtAnEnd);
        return None;
    }
    check_both_ends(cx.graph, entry, &linear, &checks);
    for check in checks {
        cx.rewrite(check, |cx| Some(drop_check(cx, check)));
    }
    Some(())
}

/// Makes `checks` for the first and last turn, in front of the loop, unless it has no turn at all.
fn check_both_ends(graph: &mut Graph, entry: LoopEntry, linear: &Linear, checks: &[NodeId]) {
    let CountedLoop { first, step, limit, slack, .. } = linear.counted;
    let first = match graph.ty(first).is(Type::SIGNED32) {
        true => first,
        false => entry.append(graph, Operator::CheckSmi(MinusZero::Deoptimize), &[first], entry.blamed),
    };
    graph.current_origin = entry.blamed;
    let slack = graph.number(slack.into());
    let bound = graph.pure(Operator::NumberAdd, &[limit, slack]);
    let (low, high) = if step > 0 { (first, bound) } else { (bound, first) };
    let has_turns = graph.pure(Operator::NumberLessThanOrEqual, &[low, high]);
    let last = if step.abs() == 1 {
        bound
    } else {
        let (distance, stride) = (graph.pure(Operator::NumberSubtract, &[high, low]), graph.number(step.abs().into()));
        let distance = graph.pure(Operator::NumberToUint32, &[distance]);
        let short = graph.pure(Operator::Uint32Mod, &[distance, stride]);
        graph.pure(if step > 0 { Operator::NumberSubtract } else { Operator::NumberAdd }, &[bound, short])
    };
    only_if(graph, entry, has_turns, |graph| {
        let last = entry.append(graph, Operator::CheckSmi(MinusZero::Identify), &[last], entry.blamed);
        for counter in [first, last] {
            let mut copies = FxHashMap::from_iter([(linear.counted.counter, counter)]);
            let distance = graph.pure(Operator::NumberSubtract, &[counter, first]);
            let turn = Turn { entry, distance: (counter != first).then_some(distance) };
            checks.iter().for_each(|&check| _ = linear.copy(graph, turn, &mut copies, check));
        }
    });
}

/// Runs what `emit` appends to `entry` only when `condition` holds.
fn only_if(graph: &mut Graph, entry: LoopEntry, condition: NodeId, emit: impl FnOnce(&mut Graph)) {
    let head = graph.control(entry.effect_phi);
    let skipping = graph.effect(entry.effect_phi);
    let inputs = Inputs { values: &[condition], controls: &[graph.control(head)], ..Inputs::NONE };
    let branch = graph.add(Operator::Branch(Hint::None), inputs);
    let sides = [Operator::IfTrue, Operator::IfFalse].map(|side| graph.add(side, Inputs::controls(&[branch])));
    graph.set_input_of_kind(head, EdgeKind::Control, 0, sides[0]);
    emit(graph);
    let merge = graph.add(Operator::Merge, Inputs::controls(&sides));
    let effects = [graph.effect(entry.effect_phi), skipping];
    let effect = graph.add(Operator::EffectPhi, Inputs { effects: &effects, controls: &[merge], ..Inputs::NONE });
    graph.set_input_of_kind(head, EdgeKind::Control, 0, merge);
    graph.set_input_of_kind(entry.effect_phi, EdgeKind::Effect, 0, effect);
}

fn drop_check(cx: &mut Reducing, check: NodeId) -> Rewrite {
    let input = cx.graph.value(check, 0);
    let (value, reason) = match (cx.graph.opcode(check), word_operator(cx.graph.opcode(input))) {
        (Opcode::CheckBounds, _) => (input, Reason::BoundsAtBothEnds),
        (_, Some(op)) => (cx.emit(op, &cx.graph.operands::<2>(input)), Reason::OverflowAtBothEnds),
        (_, None) => (input, Reason::OverflowAtBothEnds),
    };
    Rewrite::to(cx.emit(Operator::TypeGuard(cx.graph.ty(check)), &[value])).because(reason)
}

/// What computes the same as `opcode` when operands and result are int32s.
fn word_operator(opcode: Opcode) -> Option<Operator> {
    match opcode {
        Opcode::NumberAdd => Some(Operator::Int32Add),
        Opcode::NumberSubtract => Some(Operator::Int32Sub),
        Opcode::NumberMultiply => Some(Operator::Int32Mul),
        _ => None,
    }
}

/// The first or the last turn, as it is tried in front of the loop.
#[derive(Clone, Copy)]
struct Turn {
    entry: LoopEntry,
    /// How far the counter has come, unless this is the first turn.
    distance: Option<NodeId>,
}

/// The integers that are linear functions of one loop's counter.
struct Linear<'a> {
    flow: &'a ControlFlow,
    counted: CountedLoop,
}

impl Linear<'_> {
    fn is_invariant(&self, graph: &Graph, node: NodeId) -> bool {
        is_invariant(graph, self.flow, self.counted.header, node)
    }

    fn is_range_check(&self, graph: &Graph, node: NodeId) -> bool {
        matches!(graph.opcode(node), Opcode::CheckBounds | Opcode::CheckSmi) && self.moves(graph, node, MAX_DEPTH)
    }

    /// Whether `node` is a linear function of the counter, by way of int32s only.
    fn moves(&self, graph: &Graph, node: NodeId, depth: u32) -> bool {
        let moves = |input: NodeId| depth > 0 && self.moves(graph, input, depth - 1);
        let is_int32 = |input: NodeId| graph.ty(input).is(Type::SIGNED32);
        match (graph.opcode(node), graph.values(node)) {
            _ if node == self.counted.counter => true,
            (Opcode::Phi, _) => self.pace_of(graph, node).is_some(),
            (Opcode::CheckSmi | Opcode::TypeGuard, &[input]) => moves(input),
            (Opcode::CheckBounds, &[index, length]) => {
                is_int32(index) && moves(index) && self.is_invariant(graph, length)
            }
            (_, &[left, right]) if !is_int32(left) || !is_int32(right) => false,
            (Opcode::NumberAdd | Opcode::NumberSubtract, &[left, right]) => match [left, right].map(moves) {
                [true, true] => true,
                [true, false] => self.is_invariant(graph, right),
                [false, true] => self.is_invariant(graph, left),
                [false, false] => false,
            },
            // A factor that passes through 0 between the ends could give -0 there.
            (Opcode::NumberMultiply, &[left, right]) if graph.ty(left).min() >= 0.0 || graph.ty(right).min() >= 0.0 => {
                (moves(left) && self.is_invariant(graph, right)) || (moves(right) && self.is_invariant(graph, left))
            }
            _ => false,
        }
    }

    /// How far another counter of the loop moves for each unit that the loop's own does. Where it wraps around, its
    /// value on the last turn is no int32, and so is refused.
    fn pace_of(&self, graph: &Graph, phi: NodeId) -> Option<i32> {
        let is_own = graph.control(phi) == self.flow[self.counted.header].head && graph.ty(phi).is(Type::SIGNED32);
        let step = is_own.then(|| step_of(graph, phi))??;
        (step % self.counted.step == 0).then(|| step / self.counted.step)
    }

    /// `node` on the turn whose counter is in `copies`.
    fn copy(
        &self,
        graph: &mut Graph,
        turn @ Turn { entry, distance }: Turn,
        copies: &mut FxHashMap<NodeId, NodeId>,
        node: NodeId,
    ) -> NodeId {
        if let Some(&copy) = copies.get(&node) {
            return copy;
        }
        if self.is_invariant(graph, node) {
            return node;
        }
        let op = graph.op(node);
        let mut values = graph.values(node).to_vec();
        if op != Operator::Phi {
            values.iter_mut().for_each(|value| *value = self.copy(graph, turn, copies, *value));
        }
        let copy = match op.opcode() {
            Opcode::Phi => {
                let pace = graph.number(self.pace_of(graph, node).expect("the phi moves").into());
                let moved = distance.map_or(values[0], |distance| {
                    let way = graph.pure(Operator::NumberMultiply, &[distance, pace]);
                    graph.pure(Operator::NumberAdd, &[values[0], way])
                });
                entry.append(graph, Operator::CheckSmi(MinusZero::Identify), &[moved], entry.blamed)
            }
            Opcode::TypeGuard if graph.ty(values[0]).is(Type::SIGNED32) => values[0],
            // What made the guard true may not hold for a turn that the loop never reaches.
            Opcode::TypeGuard => entry.append(graph, Operator::CheckSmi(MinusZero::Identify), &values, entry.blamed),
            opcode if opcode.is_pure() => copy_arithmetic(graph, entry, node, &values),
            _ => entry.append(graph, op, &values, entry.blamed),
        };
        copies.insert(node, copy);
        copy
    }
}

/// `node` on other operands, with checks of what its types promised. Those may rest on a `break` before the last turn.
fn copy_arithmetic(graph: &mut Graph, entry: LoopEntry, node: NodeId, operands: &[NodeId]) -> NodeId {
    if graph.opcode(node) == Opcode::NumberMultiply && graph.ty(node).may_be_minus_zero() {
        for (index, &factor) in operands.iter().enumerate() {
            if graph.ty(graph.value(node, index)).min() >= 0.0 && graph.ty(factor).min() < 0.0 {
                let zero = graph.number(0.0);
                let keeps_sign = graph.pure(Operator::NumberLessThanOrEqual, &[zero, factor]);
                entry.append(graph, Operator::DeoptimizeUnless(DeoptReason::OutOfBounds), &[keeps_sign], entry.blamed);
            }
        }
    }
    let copy = graph.pure(graph.op(node), operands);
    match graph.ty(node).is(Type::SIGNED32) && !graph.ty(copy).is(Type::SIGNED32) {
        true => entry.append(graph, Operator::CheckSmi(MinusZero::Identify), &[copy], entry.blamed),
        false => copy,
    }
}
