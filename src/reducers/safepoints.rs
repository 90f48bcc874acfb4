//! Removes the safepoint of each loop that cannot allocate.

use super::counted_loop::CountedLoop;
use super::{Reducing, Rewrite};
use crate::ir::{BlockId, Effects, Opcode};

crate::reasons! {
    /// This loop allocates nothing, so it need not stop for the collector.
    NoAllocation,
    /// This loop may never end, and the host has asked to be able to stop the script.
    MayBeStopped,
}

/// Runs the pass over the whole graph.
pub fn remove_safepoints(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Safepoint) {
        return;
    }
    let flow = cx.graph.control_flow();
    let mut allocates = vec![false; flow.block_count()];
    let mut has_inner_loop = vec![false; flow.block_count()];
    for block in flow.blocks() {
        if let Some(outer) = flow[block].loop_header.and_then(|header| flow.outer_loop(header)) {
            has_inner_loop[outer.index()] = true;
        }
        let can_allocate = |&node| match cx.graph.opcode(node) {
            Opcode::MaybeGrowFastElements
            | Opcode::ExtendPropertiesBackingStore
            | Opcode::StringConcat
            | Opcode::CollectionAdd
            | Opcode::CollectionDelete => true,
            opcode => matches!(opcode.effects(), Effects::Allocates | Effects::Calls),
        };
        if flow.effects(block).iter().any(can_allocate) {
            // An inner loop may be left before its first back edge, so the loops around it need theirs too.
            for header in flow.loops_around(block) {
                allocates[header.index()] = true;
            }
        }
    }
    for block in flow.blocks().filter(|&block| flow[block].loop_header.is_none_or(|header| !allocates[header.index()]))
    {
        for &node in flow.effects(block) {
            if cx.graph.opcode(node) == Opcode::Safepoint {
                let may_not_end = |header: BlockId| {
                    flow.outer_loop(header).is_none()
                        || has_inner_loop[header.index()]
                        || CountedLoop::find(cx.graph, &flow, header).is_none()
                };
                let must_stay = cx.compilation.may_be_stopped && flow[block].loop_header.is_some_and(may_not_end);
                cx.rewrite(node, |cx| match must_stay {
                    true => cx.refuse(Reason::MayBeStopped),
                    false => Some(Rewrite::remove().because(Reason::NoAllocation)),
                });
            }
        }
    }
}
