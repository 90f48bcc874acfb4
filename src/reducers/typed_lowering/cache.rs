//! The conversion cache: finds the node that already converts a value.
//!
//! It holds only conversions that are functions of their input alone, with no frame state, effect or control.

use rustc_hash::FxHashMap;

use super::Reason;
use crate::ir::{NodeId, Opcode};
use crate::reducers::Reducing;

/// What a value is converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Conversion {
    Boolean,
    Number,
    Int32,
    Uint32,
}

/// A conversion's node, and what it was when it was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    node: NodeId,
    opcode: Opcode,
    first_input: Option<NodeId>,
}

impl Entry {
    fn of(cx: &Reducing, node: NodeId) -> Entry {
        Entry { node, opcode: cx.graph.opcode(node), first_input: cx.graph.values(node).first().copied() }
    }
}

#[derive(Debug)]
pub(super) struct ConversionCache {
    /// `None` when the cache is switched off.
    entries: Option<FxHashMap<(Conversion, NodeId), Entry>>,
}

impl ConversionCache {
    pub fn new(is_on: bool) -> Self {
        Self { entries: is_on.then(FxHashMap::default) }
    }

    /// The node that converts `input`, unless that is the node being reduced.
    pub fn find(&self, cx: &mut Reducing, conversion: Conversion, input: NodeId) -> Option<NodeId> {
        let entry = *self.entries.as_ref()?.get(&(conversion, input))?;
        if entry.node == cx.node || cx.graph.is_killed(entry.node) || entry != Entry::of(cx, entry.node) {
            return None;
        }
        let reducer = std::mem::replace(&mut cx.reducer, "conversion-cache");
        cx.note(Reason::CachedConversion);
        cx.reducer = reducer;
        Some(entry.node)
    }

    pub fn insert(&mut self, cx: &Reducing, conversion: Conversion, input: NodeId, node: NodeId) {
        if let Some(entries) = self.entries.as_mut().filter(|_| node != input && !cx.graph.opcode(node).is_constant()) {
            entries.insert((conversion, input), Entry::of(cx, node));
        }
    }
}
