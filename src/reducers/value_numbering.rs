//! Value numbering: one node serves for all pure ones with the same operator and inputs.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Reducer, Reducing, Rewrite};
use crate::ir::{Effects, NodeId, Opcode, Rep, Type};
use crate::reasons;

reasons! {
    /// Another node already computes this value.
    SameComputation,
}

/// The nodes met so far, each under the hash that it had then. One that has changed since simply no longer matches.
#[derive(Debug, Default)]
pub struct ValueNumbering {
    table: HashTable<(u64, NodeId)>,
}

impl Reducer for ValueNumbering {
    fn name(&self) -> &'static str {
        "value-numbering"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        matches!(opcode.effects(), Effects::Pure | Effects::Pinned)
            && !opcode.is_constant()
            && !matches!(opcode, Opcode::FrameState | Opcode::ObjectState | Opcode::Parameter | Opcode::OsrValue)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let graph = &*cx.graph;
        let hash = FxBuildHasher.hash_one((graph.opcode(node) as u16, graph.inputs(node)));
        let mut is_listed = false;
        let twin = self.table.iter_hash(hash).find(|&&(other_hash, other)| {
            is_listed |= other == node && other_hash == hash;
            other != node
                && other_hash == hash
                && graph.inputs(other) == graph.inputs(node)
                && graph.op(other) == graph.op(node)
                && graph.rep(other) == graph.rep(node)
        });
        let Some(&(_, twin)) = twin else {
            if !is_listed {
                self.table.insert_unique(hash, (hash, node), |&(hash, _)| hash);
            }
            return None;
        };
        // Each type is known to hold only where its own node is used, but that of a boxed phi holds from its merge on.
        let is_boxed_phi = graph.opcode(node) == Opcode::Phi && graph.rep(node) == Rep::Tagged;
        let ty = if is_boxed_phi { Type::intersect_boxed } else { Type::union }(graph.ty(twin), graph.ty(node));
        if ty != graph.ty(twin) {
            cx.graph.set_type(twin, ty);
        }
        Some(Rewrite::to(twin).because(Reason::SameComputation))
    }
}
