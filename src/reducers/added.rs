//! Runs the reducers that a program which embeds Fanlight has added to the pipeline.

use std::fmt;
use std::sync::Arc;

use super::{Reducer, Reducing, Rewrite};
use crate::ir::{Layer, NodeId, Opcode};

/// The name that their decisions are reported under.
const NAME: &str = "added";

/// One added reducer.
pub type Rule = dyn Fn(&mut Reducing, NodeId) -> Option<Rewrite> + Send + Sync;

/// The added reducers of a pipeline, in the order in which they are asked.
#[derive(Clone, Default)]
pub struct AddedReducers(pub Vec<Arc<Rule>>);

/// Whether a decision under this name came from an added reducer.
pub fn is_added(reducer: &str) -> bool {
    reducer == NAME
}

impl Reducer for AddedReducers {
    fn name(&self) -> &'static str {
        NAME
    }

    fn wants(&self, opcode: Opcode) -> bool {
        !self.0.is_empty() && opcode.has_value() && matches!(opcode.layer(), Layer::Js | Layer::Simplified)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        // Rules that undo each other make nodes without end. Stopping here has the compilation abandoned.
        if cx.graph.node_count() > crate::limits::GRAPH_NODES {
            return None;
        }
        self.0.iter().find_map(|rule| rule(cx, node))
    }
}

impl PartialEq for AddedReducers {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(one, other)| Arc::ptr_eq(one, other))
    }
}

impl Eq for AddedReducers {}

impl fmt::Debug for AddedReducers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} added reducers", self.0.len())
    }
}
