//! Replays a compilation's edits, forwards and back, to give the graph at any step.

use super::{Compilation, Node, Step};
use crate::ir::{Graph, NodeId, Opcode};

/// A position in one compilation. Moving it costs as much as the edits in between.
#[derive(Clone, Debug, Default)]
pub struct Replay {
    applied: usize,
    versions: Vec<Option<usize>>,
}

impl Replay {
    /// The graph as `step` found it.
    pub fn before<'a>(&mut self, compilation: &'a Compilation, step: usize) -> Snapshot<'a> {
        for edit in compilation.steps[self.applied.min(step)..step].iter().flat_map(|step| &step.edits) {
            if edit.node.index() >= self.versions.len() {
                self.versions.resize(edit.node.index() + 1, None);
            }
            self.versions[edit.node.index()] = edit.after;
        }
        for edit in compilation.steps[step..self.applied.max(step)].iter().rev().flat_map(|step| &step.edits) {
            self.versions[edit.node.index()] = edit.before;
        }
        self.applied = step;

        // A callee may be reduced before it is joined to the graph, so the step's own node is a root too.
        let subject = compilation.steps.get(step).and_then(|step| step.subject).map(|(id, _)| id);
        self.snapshot(compilation, subject)
    }

    /// The graph as `step` left it.
    pub fn after<'a>(&mut self, compilation: &'a Compilation, step: usize) -> Snapshot<'a> {
        self.before(compilation, step + 1);
        self.snapshot(compilation, compilation.steps[step].result())
    }

    /// Every node that exists at this position, whether anything needs it or not.
    pub fn existing<'a>(&self, compilation: &'a Compilation) -> impl Iterator<Item = (NodeId, &'a Node)> {
        (0..).zip(&self.versions).filter_map(|(id, &version)| Some((NodeId(id), &compilation.versions[version?])))
    }

    fn snapshot<'a>(&self, compilation: &'a Compilation, root: Option<NodeId>) -> Snapshot<'a> {
        let mut nodes = vec![None; self.versions.len()];
        let mut pending: Vec<NodeId> = [Graph::END].into_iter().chain(root).collect();
        while let Some(id) = pending.pop() {
            if let Some(&Some(version)) = self.versions.get(id.index())
                && nodes[id.index()].is_none()
            {
                let node = &compilation.versions[version];
                nodes[id.index()] = Some(node);
                pending.extend(&node.inputs);
            }
        }
        Snapshot { compilation, nodes }
    }
}

impl Step {
    /// The node that stands for the subject afterwards.
    pub fn result(&self) -> Option<NodeId> {
        match self.kind {
            super::StepKind::Replaced(replacement) => Some(replacement).filter(|&id| id != Graph::DEAD),
            _ => self.subject.map(|(id, _)| id),
        }
    }
}

/// The live nodes at one moment.
#[derive(Clone, Debug)]
pub struct Snapshot<'a> {
    pub compilation: &'a Compilation,
    nodes: Vec<Option<&'a Node>>,
}

impl<'a> Snapshot<'a> {
    /// The graph as the compilation left it.
    pub fn last(compilation: &'a Compilation) -> Self {
        Replay::default().before(compilation, compilation.steps.len())
    }

    pub fn get(&self, id: NodeId) -> Option<&'a Node> {
        *self.nodes.get(id.index())?
    }

    pub fn is(&self, id: NodeId, opcode: Opcode) -> bool {
        self.get(id).is_some_and(|node| node.opcode == opcode)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &'a Node)> {
        self.nodes.iter().enumerate().filter_map(|(index, &node)| Some((NodeId(index as u32), node?)))
    }

    /// The length for a table by node.
    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }
}

/// What a step did to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Added,
    Removed,
    /// It has another operator, type or value input.
    Changed,
    /// Only its frame state, effect or control inputs differ.
    Rewired,
}

/// The nodes that differ between two snapshots, in order.
pub fn differences(before: &Snapshot, after: &Snapshot) -> Vec<(NodeId, Difference)> {
    let difference = |id| match (before.get(id), after.get(id)) {
        (None, None) => None,
        (None, Some(_)) => Some(Difference::Added),
        (Some(_), None) => Some(Difference::Removed),
        (Some(old), Some(new)) if std::ptr::eq(old, new) => None,
        (Some(old), Some(new)) => {
            let same = (old.opcode, &old.detail, &old.ty, &old.held_as, old.values())
                == (new.opcode, &new.detail, &new.ty, &new.held_as, new.values());
            Some(if same { Difference::Rewired } else { Difference::Changed })
        }
    };
    let ids = (0..before.capacity().max(after.capacity()) as u32).map(NodeId);
    ids.filter_map(|id| Some((id, difference(id)?))).collect()
}

/// The steps that made, changed or removed `id`, or decided about it, each with the node as it left it.
pub fn history(compilation: &Compilation, id: NodeId) -> Vec<(usize, Option<&Node>)> {
    let mut current: Option<&Node> = None;
    let mut found = Vec::new();
    for (index, step) in compilation.steps.iter().enumerate() {
        let previous = current;
        if let Ok(position) = step.edits.binary_search_by_key(&id, |edit| edit.node) {
            current = step.edits[position].after.map(|version| &compilation.versions[version]);
        }
        let [old, new] = [previous, current].map(|node| node.map(|node| (node.opcode, &node.detail, &node.ty)));
        if old != new || step.subject.is_some_and(|(subject, _)| subject == id) {
            found.push((index, current));
        }
    }
    found
}
