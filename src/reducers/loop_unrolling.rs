//! Spells out loops with a small, constant number of turns, so that their counters become constants.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counted_loop::CountedLoop;
use super::{Outcome, Reducing};
use crate::heap::Value;
use crate::ir::{BlockId, ControlFlow, EdgeKind, Effects, Graph, Inputs, NodeId, Opcode};

crate::reasons! {
    /// This loop always makes {turns} turns, so its body is written out that often.
    FewTurns,
    /// This loop always makes {turns} turns, but written out it would have {size} blocks and effects, and the limit is {limit}.
    TooLargeToUnroll,
}

const MAX_TURNS: i64 = 8;
const MAX_SIZE: usize = 320;

/// Runs the pass over the innermost loops that have no calls, and no exit but their test.
pub fn unroll_loops(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Loop) {
        return;
    }
    let flow = cx.graph.control_flow();
    for header in flow.blocks().filter(|&block| flow[block].is_loop_header()) {
        let Some(counted) = CountedLoop::find(cx.graph, &flow, header) else { continue };
        let Some((turns, size)) = turn_count(cx.graph, counted).zip(body_size(cx.graph, &flow, header)) else {
            continue;
        };
        let head = flow[header].head;
        cx.fact("turns", |_| turns);
        if size * turns > MAX_SIZE {
            cx.fact("size", |_| size * turns);
            cx.fact("limit", |_| MAX_SIZE);
            cx.report(head, Outcome::Refused, Reason::TooLargeToUnroll);
        } else if unroll(cx, &flow, counted, turns).is_some() {
            cx.report(head, Outcome::ChangedInPlace, Reason::FewTurns);
        }
    }
}

fn turn_count(graph: &Graph, counted: CountedLoop) -> Option<usize> {
    let integer = |node| graph.constant_value(node)?.as_int32().map(i64::from);
    let distance = (integer(counted.limit)? + i64::from(counted.slack) - integer(counted.first)?)
        * i64::from(counted.step.signum());
    let turns = distance.div_euclid(counted.step.abs().into()) + 1;
    (1..=MAX_TURNS).contains(&turns).then_some(turns as usize)
}

/// The blocks and effects of the loop at `header`, if it is of a sort that can be written out.
fn body_size(graph: &Graph, flow: &ControlFlow, header: BlockId) -> Option<usize> {
    let is_inside = |block: &BlockId| flow[*block].loop_header == Some(header);
    let is_plain = |block: BlockId| {
        is_inside(&block)
            && (block == header || flow.successors(block).iter().all(is_inside))
            && flow.effects(block).iter().all(|&node| graph.opcode(node).effects() != Effects::Calls)
    };
    flow.loop_blocks(header).map(|block| is_plain(block).then(|| 1 + flow.effects(block).len())).sum()
}

/// Puts all the turns in front of the loop, whose test is then sure to fail.
fn unroll(cx: &mut Reducing, flow: &ControlFlow, counted: CountedLoop, turns: usize) -> Option<()> {
    let (head, test) = (flow[counted.header].head, flow[counted.header].terminator?);
    cx.graph.projection(head, Opcode::EffectPhi)?;
    let is_phi = |&user: &NodeId| matches!(cx.graph.opcode(user), Opcode::Phi | Opcode::EffectPhi);
    // Each of these has its entry as input 0, and its back edge as input 1.
    let carriers: Vec<NodeId> = cx.graph.users(head).filter(is_phi).chain([head]).collect();
    for _ in 0..turns {
        let on_entry = |&carrier: &NodeId| match (cx.graph.opcode(carrier), cx.graph.inputs(carrier)[0]) {
            (Opcode::Phi, value) => (carrier, cx.standing_for(carrier, value, cx.graph.control(head))),
            (_, input) => (carrier, input),
        };
        let copies = carriers.iter().map(on_entry).collect();
        let mut turn = Turn { flow, header: counted.header, copies };
        let before_test = turn.copy(cx.graph, cx.graph.control(test));
        turn.copies.insert(flow[counted.body].head, before_test);
        // In order, so that no copy recurses far.
        for block in flow.loop_blocks(counted.header) {
            turn.copy(cx.graph, flow[block].head);
            flow.effects(block).iter().for_each(|&node| _ = turn.copy(cx.graph, node));
        }
        let next: Vec<NodeId> = carriers.iter().map(|&carrier| turn.copy_input(cx.graph, carrier, 1)).collect();
        carriers.iter().zip(next).for_each(|(&carrier, next)| cx.graph.set_input(carrier, 0, next));
    }
    let never = cx.constant(Value::FALSE);
    cx.graph.set_input(test, 0, never);
    // Its state is from before the first turn, so nothing may be moved to it any more.
    let before = flow.effects(flow.predecessors(counted.header)[0]);
    if let Some(&checkpoint) = before.iter().rfind(|&&node| cx.graph.opcode(node) == Opcode::Checkpoint) {
        cx.replace_with_value(checkpoint, Graph::DEAD, cx.graph.effect(checkpoint), cx.graph.control(checkpoint));
        cx.kill(checkpoint);
    }
    Some(())
}

/// The copy of a loop's body for one turn.
struct Turn<'a> {
    flow: &'a ControlFlow,
    header: BlockId,
    copies: FxHashMap<NodeId, NodeId>,
}

impl Turn<'_> {
    fn copy_input(&mut self, graph: &mut Graph, node: NodeId, index: usize) -> NodeId {
        let input = graph.inputs(node)[index];
        self.copy(graph, input)
    }

    fn copy(&mut self, graph: &mut Graph, node: NodeId) -> NodeId {
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        let opcode = graph.opcode(node);
        let is_pinned = opcode.effects() == Effects::Pinned || opcode == Opcode::EffectPhi;
        let block = self.flow.block_of(if is_pinned { graph.control(node) } else { node });
        if !opcode.is_pure() && block.is_none_or(|block| self.flow[block].loop_header != Some(self.header)) {
            return node;
        }
        let kinds = [EdgeKind::Value, EdgeKind::FrameState, EdgeKind::Effect, EdgeKind::Control];
        let mut groups = kinds.map(|kind| SmallVec::<[NodeId; 4]>::from_slice(graph.inputs_of_kind(node, kind)));
        groups.iter_mut().flatten().for_each(|input| *input = self.copy(graph, *input));
        let [values, state, effects, controls] = &groups;
        let copy = match opcode {
            Opcode::Safepoint => effects[0],
            _ if opcode.is_pure() && groups.iter().flatten().eq(graph.inputs(node)) => node,
            _ => {
                graph.current_origin = graph.origin(node);
                graph.add(graph.op(node), Inputs { values, state: state.first().copied(), effects, controls })
            }
        };
        // The branches that gave a phi its range are copied with it.
        if opcode == Opcode::Phi {
            graph.set_type(copy, graph.ty(copy).intersect(graph.ty(node)));
        }
        self.copies.insert(node, copy);
        copy
    }
}
