//! Replays a compilation's edits, forwards and back, to give the graph at any step.

use std::cell::OnceCell;
use std::rc::Rc;

use super::blocks::{Block, arrange};
use super::{Compilation, Node, Step, StepKind};
use crate::ir::{Graph, NodeId, Opcode};

/// As an index into [`Compilation::versions`], this stands for no node.
const ABSENT: u32 = u32::MAX;

/// A position in one compilation. Moving it costs as much as the edits in between.
#[derive(Clone, Debug, Default)]
pub struct Replay {
    applied: usize,
    versions: Vec<u32>,
    /// The last step that was looked at from both sides, as every pane asks for it.
    sides: Option<(usize, [Rc<Live>; 2], Differences)>,
}

/// The nodes that a step changed, in order.
pub type Differences = Rc<[(NodeId, Difference)]>;

impl Replay {
    /// Applies the first `steps` steps, and no others.
    pub fn seek(&mut self, compilation: &Compilation, steps: usize) {
        let pack = |version: Option<usize>| version.map_or(ABSENT, |version| version as u32);
        for edit in compilation.steps[self.applied.min(steps)..steps].iter().flat_map(|step| &step.edits) {
            if edit.node.index() >= self.versions.len() {
                self.versions.resize(edit.node.index() + 1, ABSENT);
            }
            self.versions[edit.node.index()] = pack(edit.after);
        }
        for edit in compilation.steps[steps..self.applied.max(steps)].iter().rev().flat_map(|step| &step.edits) {
            self.versions[edit.node.index()] = pack(edit.before);
        }
        self.applied = steps;
    }

    /// The graph as `step` found it.
    pub fn before<'a>(&mut self, compilation: &'a Compilation, step: usize) -> Snapshot<'a> {
        self.seek(compilation, step);
        // A callee may be reduced before it is joined to the graph, so the step's own node is a root too.
        let subject = compilation.steps.get(step).and_then(|step| step.subject).map(|(id, _)| id);
        self.snapshot(compilation, subject)
    }

    /// The graph as `step` left it.
    pub fn after<'a>(&mut self, compilation: &'a Compilation, step: usize) -> Snapshot<'a> {
        self.seek(compilation, step + 1);
        self.snapshot(compilation, compilation.steps[step].result())
    }

    /// The graphs before and after `step`, and how they differ if it is a rewrite.
    pub fn around<'a>(&mut self, compilation: &'a Compilation, step: usize) -> ([Snapshot<'a>; 2], Differences) {
        let last = self.sides.take();
        let (_, sides, differences) = last.clone().filter(|last| last.0 == step).unwrap_or_else(|| {
            let after = self.after(compilation, step);
            let is_edit = matches!(compilation.steps[step].kind, StepKind::Replaced(_) | StepKind::Changed);
            let before = if is_edit { self.before(compilation, step) } else { after.clone() };
            let differences = differences(&before, &after);
            // Neighbouring steps have one graph in common, which is then arranged once.
            let known = || last.iter().flat_map(|last| &last.1);
            let share = |new: Rc<Live>| known().find(|old| old.versions == new.versions).cloned().unwrap_or(new);
            (step, [before.live, after.live].map(share), differences)
        });
        self.sides = Some((step, sides.clone(), differences.clone()));
        (sides.map(|live| Snapshot { compilation, live }), differences)
    }

    /// Every node that exists at this position, whether anything needs it or not.
    pub fn existing<'a>(&self, compilation: &'a Compilation) -> impl Iterator<Item = (NodeId, &'a Node)> {
        let node = |(id, &version): (u32, &u32)| Some((NodeId(id), compilation.versions.get(version as usize)?));
        (0..).zip(&self.versions).filter_map(node)
    }

    fn snapshot<'a>(&self, compilation: &'a Compilation, root: Option<NodeId>) -> Snapshot<'a> {
        // Another compiler lists just its live nodes, and numbers its End as it likes.
        let mut live = if compilation.is_foreign() { self.versions.clone() } else { vec![ABSENT; self.versions.len()] };
        let mut pending = Vec::new();
        let mut reach = |id: NodeId, pending: &mut Vec<u32>| {
            if id.index() < live.len() && live[id.index()] != self.versions[id.index()] {
                live[id.index()] = self.versions[id.index()];
                pending.push(self.versions[id.index()]);
            }
        };
        [Graph::END].into_iter().chain(root).for_each(|id| reach(id, &mut pending));
        while let Some(version) = pending.pop() {
            for &input in &compilation.versions[version as usize].inputs {
                reach(input, &mut pending);
            }
        }
        Snapshot { compilation, live: Rc::new(Live { versions: live, blocks: OnceCell::new() }) }
    }
}

impl Step {
    /// The node that stands for the subject afterwards.
    pub fn result(&self) -> Option<NodeId> {
        match self.kind {
            StepKind::Replaced(replacement) => Some(replacement).filter(|&id| id != Graph::DEAD),
            _ => self.subject.map(|(id, _)| id),
        }
    }
}

/// The live nodes at one moment.
#[derive(Clone, Debug)]
pub struct Snapshot<'a> {
    pub compilation: &'a Compilation,
    live: Rc<Live>,
}

#[derive(Debug)]
struct Live {
    versions: Vec<u32>,
    blocks: OnceCell<Rc<[Block]>>,
}

impl<'a> Snapshot<'a> {
    /// The graph as the compilation left it.
    pub fn last(compilation: &'a Compilation) -> Self {
        Replay::default().before(compilation, compilation.steps.len())
    }

    pub fn get(&self, id: NodeId) -> Option<&'a Node> {
        self.compilation.versions.get(*self.live.versions.get(id.index())? as usize)
    }

    pub fn is(&self, id: NodeId, opcode: Opcode) -> bool {
        self.get(id).is_some_and(|node| node.opcode == opcode)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &'a Node)> {
        let (all, numbered) = (&self.compilation.versions, self.live.versions.iter().enumerate());
        numbered.filter_map(|(id, &version)| Some((NodeId(id as u32), all.get(version as usize)?)))
    }

    /// The length for a table by node.
    pub fn capacity(&self) -> usize {
        self.live.versions.len()
    }

    /// Its blocks in reading order, as they are before the compiler has scheduled them.
    pub(super) fn blocks(&self) -> Rc<[Block]> {
        self.live.blocks.get_or_init(|| arrange(self, None).into()).clone()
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
fn differences(before: &Snapshot, after: &Snapshot) -> Differences {
    let difference = |id| match (before.get(id), after.get(id)) {
        (None, None) => None,
        (None, Some(_)) => Some(Difference::Added),
        (Some(_), None) => Some(Difference::Removed),
        (Some(old), Some(new)) => {
            let same = (old.opcode, &old.detail, &old.ty, &old.held_as, old.values())
                == (new.opcode, &new.detail, &new.ty, &new.held_as, new.values());
            Some(if same { Difference::Rewired } else { Difference::Changed })
        }
    };
    let ids = (0..before.capacity().max(after.capacity()) as u32).map(NodeId);
    let ids = ids.filter(|id| before.live.versions.get(id.index()) != after.live.versions.get(id.index()));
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
