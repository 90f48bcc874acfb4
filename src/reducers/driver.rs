//! The graph reducer: runs reducers over a graph to a fixpoint, inputs before their users. It knows no rules.

use std::collections::VecDeque;

use super::{Explanation, Outcome, Reducing};
use crate::ir::{Graph, NodeId, Opcode};

/// A small rewriter that looks at one node at a time.
///
/// A rule must keep or narrow the node's type, and must simplify, so that the fixpoint is reached.
pub trait Reducer {
    /// The name that `--disable` and traces use.
    fn name(&self) -> &'static str;

    /// Whether it has a rule for this opcode. It is offered no other node.
    fn wants(&self, opcode: Opcode) -> bool;

    /// Rewrites `node`, or gives `None` and leaves the existing graph as it was. Nodes that it made are then dropped.
    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite>;

    /// Runs when nothing else is left to do. It rewrites through [`Reducing::rewrite`], which starts another round.
    fn finalize(&mut self, _cx: &mut Reducing) {}
}

/// What is to become of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    InPlace,
    Replace(NodeId),
    Remove,
}

/// A change with its reason.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite {
    pub change: Change,
    pub reason: Explanation,
}

impl Rewrite {
    /// Value users get `node`. If the old node was effectful, its place in the effect and control chains goes to
    /// what the rule emitted, and its exception edge to the calls among that. Otherwise all users get `node`.
    pub fn to(node: NodeId) -> Change {
        Change::Replace(node)
    }

    /// The rule has changed the node itself. What it emitted goes in front of the node.
    pub fn in_place() -> Change {
        Change::InPlace
    }

    /// As [`Rewrite::to`], for an effectful node that has no value.
    pub fn remove() -> Change {
        Change::Remove
    }
}

impl Change {
    pub fn because(self, reason: impl Into<Explanation>) -> Rewrite {
        Rewrite { change: self, reason: reason.into() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    Unvisited,
    OnStack,
    Visited,
    Revisit,
}

/// Which nodes are still to be reduced.
#[derive(Debug, Default)]
pub(super) struct Worklist {
    marks: Vec<Mark>,
    /// Each node with the index of the next input to look at.
    stack: Vec<(NodeId, usize)>,
    queue: VecDeque<NodeId>,
}

impl Worklist {
    #[inline]
    fn mark(&mut self, node: NodeId) -> &mut Mark {
        if node.index() >= self.marks.len() {
            self.marks.resize(2 * node.index() + 64, Mark::Unvisited);
        }
        &mut self.marks[node.index()]
    }

    /// Pushes `node` if it wants reducing and is not on the stack.
    #[inline]
    pub(super) fn descend(&mut self, node: NodeId) -> bool {
        let mark = self.mark(node);
        let is_wanted = matches!(mark, Mark::Unvisited | Mark::Revisit);
        if is_wanted {
            *mark = Mark::OnStack;
            self.stack.push((node, 0));
        }
        is_wanted
    }

    #[inline]
    pub(super) fn revisit(&mut self, node: NodeId) {
        let mark = self.mark(node);
        if *mark == Mark::Visited {
            *mark = Mark::Revisit;
            self.queue.push_back(node);
        }
    }

    /// Pushes an input of the top node that wants reducing, if there is one.
    fn descend_into_inputs(&mut self, graph: &Graph) -> bool {
        let top = self.stack.len() - 1;
        let (node, next) = self.stack[top];
        let inputs = graph.inputs(node);
        if self.marks.len() < graph.node_count() {
            self.marks.resize(2 * graph.node_count(), Mark::Unvisited);
        }
        let is_wanted = |input: &NodeId| matches!(self.marks[input.index()], Mark::Unvisited | Mark::Revisit);
        let (passed, rest) = inputs.split_at(next.min(inputs.len()));
        let later = rest.iter().position(is_wanted).map(|index| passed.len() + index);
        // Inputs that were passed may have been replaced since.
        let Some(index) = later.or_else(|| passed.iter().position(is_wanted)) else { return false };
        self.stack[top].1 = index + 1;
        self.descend(inputs[index])
    }

    fn pop(&mut self) {
        if let Some((node, _)) = self.stack.pop() {
            *self.mark(node) = Mark::Visited;
        }
    }
}

/// Reduces the whole graph until no reducer has anything to change.
pub fn reduce_graph(cx: &mut Reducing, reducers: &mut [&mut dyn Reducer]) {
    reduce_from(cx, &[Graph::END], reducers);
}

/// Reduces `roots` and all that they need, to a fixpoint.
pub fn reduce_from(cx: &mut Reducing, roots: &[NodeId], reducers: &mut [&mut dyn Reducer]) {
    assert!(reducers.len() <= 32, "a phase has at most 32 reducers");
    let mut interested = [None; Opcode::ALL.len()];
    let outer = std::mem::take(&mut cx.worklist);
    for &root in roots.iter().rev() {
        cx.worklist.descend(root);
    }
    loop {
        if let Some(&(node, _)) = cx.worklist.stack.last() {
            if cx.graph.is_killed(node) {
                cx.worklist.pop();
            } else if !cx.worklist.descend_into_inputs(cx.graph) {
                reduce_top(cx, node, reducers, &mut interested);
            }
        } else if let Some(node) = cx.worklist.queue.pop_front() {
            if *cx.worklist.mark(node) == Mark::Revisit {
                cx.worklist.descend(node);
            }
        } else {
            for reducer in reducers.iter_mut() {
                cx.reducer = reducer.name();
                reducer.finalize(cx);
            }
            if cx.worklist.stack.is_empty() && cx.worklist.queue.is_empty() {
                break;
            }
        }
    }
    cx.worklist = outer;
}

/// The set of the reducers that want `opcode`. They are asked only once.
#[inline]
fn interest(opcode: Opcode, reducers: &[&mut dyn Reducer], known: &mut [Option<u32>]) -> u32 {
    let ask = || reducers.iter().rev().fold(0, |set, reducer| set << 1 | u32::from(reducer.wants(opcode)));
    *known[opcode as usize].get_or_insert_with(ask)
}

/// Offers `node`, which is on top of the stack, to the reducers in order.
fn reduce_top(cx: &mut Reducing, node: NodeId, reducers: &mut [&mut dyn Reducer], interested: &mut [Option<u32>]) {
    let mut waiting = interest(cx.graph.opcode(node), reducers, interested);
    let mut has_changed = false;
    while waiting != 0 {
        let index = waiting.trailing_zeros();
        waiting &= waiting - 1;
        let reducer = &mut reducers[index as usize];
        cx.reducer = reducer.name();
        let first_new = cx.graph.node_count();
        match cx.step(node, |cx| reducer.reduce(cx, node)) {
            None => {}
            Some(Outcome::Replaced(replacement)) => {
                cx.worklist.pop();
                if replacement.index() >= first_new {
                    cx.worklist.descend(replacement);
                }
                return;
            }
            Some(_) => {
                has_changed = true;
                waiting = interest(cx.graph.opcode(node), reducers, interested) & !(1 << index);
            }
        }
    }
    if has_changed && cx.worklist.descend_into_inputs(cx.graph) {
        cx.revisit_users(node);
        return;
    }
    cx.worklist.pop();
    if has_changed {
        cx.revisit_users(node);
    }
}
