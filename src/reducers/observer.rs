//! How a trace watches a compilation.

use super::{Explanation, Fact};
use crate::ir::{Graph, NodeId};
use crate::runtime::Vm;

/// What became of the node that a decision was about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Replaced(NodeId),
    ChangedInPlace,
    /// Something was learned or reused, such as a cached conversion, in the course of a rewrite.
    Noted,
    Refused,
}

/// One step of a compilation.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    pub reducer: &'static str,
    pub node: NodeId,
    pub outcome: Outcome,
    pub reason: Explanation,
    pub facts: &'a [Fact],
}

/// Is told of each step as it happens. Without one, no facts are gathered and no journal is kept.
pub trait Observer {
    /// `touched` lists the nodes made, changed or killed since the last report; `graph` has them as they are now.
    ///
    /// A node may be refused for the same reason more than once, and be rewritten later all the same.
    fn decided(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId], decision: Decision);

    /// A phase is over, and the graph trimmed. `touched` has the edits that belong to no decision.
    fn phase_ended(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId], phase: &'static str);
}
