//! Vectorization: runs four or eight turns of a counted loop at once, in a new loop in front of it.
//!
//! 1. `flatten` restates one turn as terms, without branches. A check, or a way out of the loop, becomes a *bail*.
//! 2. `accesses` moves the stores behind all bails, and adds a bail for each way in which turns could overlap.
//! 3. `widen` writes the new loop. A term is computed once, in lanes, or once for each turn, as suits it.
//!
//! Until it stores, the new loop has changed nothing. So on a bail it just ends, and the old loop does the remaining
//! turns, checks and all. A value that one turn hands to the next is computed in order, so no sum is rearranged.

mod accesses;
mod checks;
mod flatten;
mod terms;
mod widen;

use rustc_hash::FxHashSet;

use super::counted_loop::CountedLoop;
use super::typer::type_node;
use super::{Outcome, Reducing};
use crate::ir::{BlockId, ControlFlow, Effects, Graph, NodeId, Opcode, Type};

crate::reasons! {
    /// A new loop runs {turns} turns at once, for about {cost}% of their cost. This one does the turns that are left.
    TurnsAtOnce,
    /// Running {turns} turns at once would have about {cost}% of their cost, which is not worth a second loop.
    NotWorthIt,
    /// The loop does not count in fixed steps towards a fixed limit.
    NotCounted,
    /// The loop has {operator}, which cannot be done for several turns at once.
    ScalarOperator,
    /// A turn may use what an earlier one stored, or the place of a store does not move steadily.
    TurnsDependOnEachOther,
    /// The loop has too few turns, or its arrays are known to overlap.
    NeverTaken,
    /// A loop within this one stores, does not run on every turn, or does not make the same turns each time.
    IrregularInnerLoop,
}

/// A new loop must cost less than this percentage of the old one, which leaves room for its tests on entry.
const MAX_COST: u32 = 75;
/// Larger loops are left alone.
const MAX_BLOCKS: usize = 48;

/// Why a loop stays as it is, and the node that is to blame.
#[derive(Clone, Copy)]
struct Refusal(Reason, NodeId);

type Attempt<T> = Result<T, Refusal>;

/// Runs the pass over a graph whose representations are selected.
pub fn vectorize_loops(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Loop) {
        return;
    }
    let flow = cx.graph.control_flow();
    let mut borrowed = Vec::new();
    // A new loop goes in front of its old one, so the blocks of the later loops stay as they are.
    for header in flow.blocks().filter(|&block| flow[block].is_loop_header()) {
        if !is_candidate(cx.graph, &flow, header) {
            continue;
        }
        let (head, first_new) = (flow[header].head, cx.graph.node_count());
        match vectorize(cx, &flow, header) {
            Ok(outside) => {
                borrowed.extend(outside);
                cx.report(head, Outcome::ChangedInPlace, Reason::TurnsAtOnce);
            }
            Err(Refusal(reason, culprit)) => {
                let made = (first_new..cx.graph.node_count()).map(|index| NodeId(index as u32));
                made.rev().for_each(|node| cx.graph.kill(node));
                cx.fact("operator", |cx| cx.graph.opcode(culprit).name());
                cx.report(head, Outcome::Refused, reason);
            }
        }
    }
    // Only now, since a later loop may need those types to count as counted.
    let mut seen = FxHashSet::default();
    borrowed.into_iter().for_each(|node| forget_local_range(cx.graph, node, &mut seen));
}

/// A new loop uses the old one's fixed values without its branches and checks. So they, and what they are computed
/// from, lose any range that does not follow from their inputs, which the back end would trust.
fn forget_local_range(graph: &mut Graph, node: NodeId, seen: &mut FxHashSet<NodeId>) {
    if !graph.opcode(node).is_pure() || !seen.insert(node) {
        return;
    }
    (0..graph.values(node).len()).for_each(|index| forget_local_range(graph, graph.value(node, index), seen));
    let held = Type::held_in(graph.rep(node));
    if held.is(Type::NUMBER.union(Type::BOOLEAN)) && !type_node(graph, node).is(graph.ty(node)) {
        graph.set_type(node, held);
    }
}

/// Whether the loop is hot, makes no call, and works on elements.
fn is_candidate(graph: &Graph, flow: &ControlFlow, header: BlockId) -> bool {
    let opcodes = || flow.loop_blocks(header).flat_map(|block| flow.effects(block)).map(|&node| graph.opcode(node));
    let is_access = |opcode| {
        matches!(
            opcode,
            Opcode::LoadTypedElement | Opcode::StoreTypedElement | Opcode::LoadElement | Opcode::StoreElement
        )
    };
    !flow[header].is_cold
        && flow.loop_blocks(header).count() <= MAX_BLOCKS
        && opcodes().any(is_access)
        && opcodes().all(|opcode| opcode.effects() != Effects::Calls)
}

/// Gives the nodes from before the loop that the new one uses.
fn vectorize(cx: &mut Reducing, flow: &ControlFlow, header: BlockId) -> Attempt<Vec<NodeId>> {
    let head = flow[header].head;
    let counted =
        CountedLoop::find(cx.graph, flow, header).filter(|counted| counted.slack * counted.step.signum() <= 0);
    let turn = flatten::flatten(cx, flow, counted.ok_or(Refusal(Reason::NotCounted, head))?)?;
    let wide_loop = widen::widen(cx, &turn)?;
    cx.fact("turns", |_| turn.lane_count);
    cx.fact("cost", |_| wide_loop.relative_cost);
    if wide_loop.relative_cost > MAX_COST {
        return Err(Refusal(Reason::NotWorthIt, head));
    }
    wide_loop.connect(cx.graph, head);
    Ok(turn.terms.outside_nodes().collect())
}
