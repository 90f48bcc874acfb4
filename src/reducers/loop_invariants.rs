//! Moves loads and checks that are the same on every turn out of their loops.
//!
//! A moved check runs even if the loop would not have reached it. If it then fails, the loop's back edge is marked,
//! and checks of that sort stay in that loop from then on. A load is guarded only by the checks on its own object,
//! so it moves only if none of those before it had to stay.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loop_entry::LoopEntry;
use super::memory_effects::{
    LoopWrites, Memory, has_lost_owner, is_code_check, is_value_check, owner, resuming_loops, without_checks,
};
use super::{Outcome, Reducing};
use crate::ir::{BlockId, ControlFlow, Graph, NodeId, Opcode, Operator, Slot};

crate::reasons! {
    /// Nothing in the loop changes this, so it is loaded once, before the loop.
    InvariantLoad,
    /// This check has the same outcome on every turn, so it is made once, before the loop.
    InvariantCheck,
    /// This is loaded on every turn, because a call in the loop could change it.
    LoopHasCall,
    /// This stays in the loop, because a check of its sort failed after it was moved out.
    FailedBeforeLoop,
}

/// Deeper expressions count as varying.
const MAX_DEPTH: u32 = 32;

/// Runs the pass over the whole graph.
pub fn hoist_invariants(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Loop) {
        return;
    }
    let flow = cx.graph.control_flow();
    let headers = flow.blocks().filter(|&block| flow[block].loop_header == Some(block));
    let entries: FxHashMap<_, _> =
        headers.filter_map(|header| Some((header, LoopEntry::find(cx.graph, &flow, header)?))).collect();
    let mut pass = Hoisting {
        writes: LoopWrites::new(cx.graph, &flow),
        flow: &flow,
        entries,
        ready_in: vec![None; cx.graph.node_count()],
        unsettled: FxHashSet::default(),
        checks_code: FxHashSet::default(),
        resuming: resuming_loops(cx.graph, &flow),
        decided_in: vec![None; flow.block_count()],
    };
    for block in flow.blocks().filter(|&block| flow[block].loop_header.is_some()) {
        pass.note_branch(cx.graph, block);
        flow.effects(block).iter().for_each(|&node| pass.visit(cx, block, node));
    }
}

struct Hoisting<'a> {
    flow: &'a ControlFlow,
    writes: LoopWrites,
    entries: FxHashMap<BlockId, LoopEntry>,
    /// The first block in which a moved or pure node's value can be had.
    ready_in: Vec<Option<BlockId>>,
    /// The objects that a loop has a test of, which had to stay in it.
    unsettled: FxHashSet<(BlockId, NodeId)>,
    /// The loops in which a check of a closure's code had to stay.
    checks_code: FxHashSet<BlockId>,
    resuming: FxHashSet<BlockId>,
    /// For each block, the innermost loop throughout which some branch to it always goes the same way.
    decided_in: Vec<Option<BlockId>>,
}

impl Hoisting<'_> {
    fn ready_in(&mut self, graph: &Graph, node: NodeId, depth: u32) -> Option<BlockId> {
        if let Some(&Some(block)) = self.ready_in.get(node.index()) {
            return Some(block);
        }
        if !graph.opcode(node).is_pure() {
            let place = if graph.effects(node).is_empty() { *graph.controls(node).first()? } else { node };
            return self.flow.block_of(place);
        }
        let block = self.operands_ready_in(graph, node, depth.checked_sub(1)?)?;
        self.remember(node, block);
        Some(block)
    }

    fn operands_ready_in(&mut self, graph: &Graph, node: NodeId, depth: u32) -> Option<BlockId> {
        let mut blocks = graph.values(node).iter().map(|&input| self.ready_in(graph, input, depth));
        blocks.try_fold(BlockId::ENTRY, |latest, block| Some(BlockId(latest.0.max(block?.0))))
    }

    fn remember(&mut self, node: NodeId, block: BlockId) {
        if self.ready_in.len() <= node.index() {
            self.ready_in.resize(node.index() + 1, None);
        }
        self.ready_in[node.index()] = Some(block);
    }

    /// A check under a test that never varies, as in `if (options) options.size`, may well fail without that test.
    fn note_branch(&mut self, graph: &Graph, block: BlockId) {
        let head = self.flow[block].head;
        // A test that has only ever gone one way is as good as a check.
        let sides = self.flow.successors(self.flow[block].dominator).iter();
        let has_two_ways = sides.filter(|&&side| !self.flow[side].is_cold).count() > 1;
        let mut decided_in = self.decided_in[self.flow[block].dominator.index()];
        if matches!(graph.opcode(head), Opcode::IfTrue | Opcode::IfFalse | Opcode::IfValue | Opcode::IfDefault)
            && has_two_ways
            && let Some(ready) = self.operands_ready_in(graph, graph.control(head), MAX_DEPTH)
        {
            decided_in = self.flow[block].loop_header.filter(|header| ready.index() < header.index()).or(decided_in);
        }
        self.decided_in[block.index()] = decided_in;
    }

    fn visit(&mut self, cx: &mut Reducing, block: BlockId, node: NodeId) {
        let opcode = cx.graph.opcode(node);
        let is_check = is_value_check(opcode) || matches!(opcode, Opcode::CheckMaps | Opcode::CheckField);
        if !is_check && Memory::read_by(&cx.graph.op(node)).is_none() {
            return;
        }
        let ready = self.operands_ready_in(cx.graph, node, MAX_DEPTH);
        let decided_in = self.decided_in[block.index()].filter(|_| is_check);
        let loops: Vec<BlockId> = self.flow.loops_around(block).collect();
        let may_leave = |&&header: &&BlockId| {
            !self.flow[block].is_cold
                && decided_in.is_none_or(|decided_in| decided_in.index() < header.index())
                && ready.is_some_and(|ready| ready.index() < header.index())
                && self.may_leave(cx, header, node)
        };
        let left = loops.iter().take_while(may_leave).count();
        if is_check || opcode == Opcode::CompareMaps {
            let tested = tested_objects(cx.graph, node);
            self.unsettled
                .extend(loops[left..].iter().flat_map(|&header| tested.iter().map(move |&object| (header, object))));
        }
        if is_code_check(cx.graph, node) {
            self.checks_code.extend(&loops[left..]);
        }
        if let Some(&header) = loops[..left].last() {
            self.hoist(cx, header, node, if is_check { Reason::InvariantCheck } else { Reason::InvariantLoad });
        }
    }

    /// Whether `node`, whose operands do not vary in the loop at `header`, can run before it.
    fn may_leave(&self, cx: &mut Reducing, header: BlockId, node: NodeId) -> bool {
        let Some(entry) = self.entries.get(&header) else { return false };
        let op = cx.graph.op(node);
        if op.deopt_reason().is_some_and(|reason| !cx.may_speculate_at(entry.blamed, reason)) {
            cx.report(node, Outcome::Refused, Reason::FailedBeforeLoop);
            return false;
        }
        let Some(memory) = Memory::read_by(&op) else { return true };
        if self.unsettled.contains(&(header, owner(cx.graph, cx.graph.value(node, 0))))
            || has_lost_owner(cx.graph, node)
            || (self.checks_code.contains(&header) && cx.may_rest_on_code_check(node))
            || (self.resuming.contains(&header) && cx.may_rest_on_resumption(node))
        {
            return false;
        }
        let (is_stored, has_calls) = (self.writes.stores_to(header, memory), self.writes.has_calls(header));
        match op {
            Operator::CheckMaps(shapes) if is_stored || has_calls => cx.depend_on_stability(shapes).is_some(),
            Operator::CompareMaps(_) => false,
            // Only a branch on its class shows that the object has this field.
            Operator::LoadField(access) if access.slot == Slot::Data => false,
            Operator::LoadField(access) if access.is_immutable => !is_stored,
            Operator::LoadElement(_) | Operator::LoadTypedElement(_) if !has_checked_index(cx.graph, node) => false,
            Operator::LoadField(access) if matches!(access.slot, Slot::Element(_)) => false,
            _ if has_calls && !is_stored => {
                cx.report(node, Outcome::Refused, Reason::LoopHasCall);
                false
            }
            _ => !is_stored,
        }
    }

    fn hoist(&mut self, cx: &mut Reducing, header: BlockId, node: NodeId, reason: Reason) {
        let (values, origin) = (cx.graph.values(node).to_vec(), cx.graph.origin(node));
        let moved = self.entries[&header].append(cx.graph, cx.graph.op(node), &values, origin);
        cx.graph.set_type(moved, cx.graph.ty(node));
        self.remember(moved, self.flow.predecessors(header)[0]);
        cx.replace_with_value(node, moved, cx.graph.effect(node), cx.graph.control(node));
        cx.kill(node);
        cx.report(node, Outcome::Replaced(moved), reason);
    }
}

/// An index that a branch or a type keeps within bounds may be outside them before the loop.
fn has_checked_index(graph: &Graph, load: NodeId) -> bool {
    graph.values(load).last().is_some_and(|&index| graph.opcode(index) == Opcode::CheckBounds)
}

/// The objects that `test` looks at, itself or by way of a comparison of one of their fields.
fn tested_objects(graph: &Graph, test: NodeId) -> Vec<NodeId> {
    let subject = graph.value(test, 0);
    if !matches!(graph.opcode(test), Opcode::DeoptimizeIf | Opcode::DeoptimizeUnless) {
        return vec![without_checks(graph, subject)];
    }
    let looked_at = |&operand: &NodeId| match graph.op(operand) {
        Operator::LoadField(access) if matches!(access.slot, Slot::Kind | Slot::Code | Slot::Shape) => {
            owner(graph, graph.value(operand, 0))
        }
        _ => without_checks(graph, operand),
    };
    graph.values(subject).iter().map(looked_at).collect()
}
