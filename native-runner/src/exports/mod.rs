//! Writes compilations in the formats of other people's viewers. `docs/formats.md` describes them.

pub mod graphviz;
pub mod iongraph;
pub mod turbolizer;

use fanlight::ir::{EdgeKind, NodeId};
use fanlight::trace::Node;

/// A node's inputs in order, each with its kind.
fn inputs(node: &Node) -> impl Iterator<Item = (NodeId, EdgeKind)> {
    node.edges(|_| false).map(|(input, kind, _)| (input, kind))
}
