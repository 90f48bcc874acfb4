//! Carries virtual cells across the places where paths meet.

use std::rc::Rc;

use smallvec::SmallVec;

use super::objects::{Objects, Status, Virtual};
use super::{Analysis, Reason, floating_user, is_still_used};
use crate::ir::{BlockId, EdgeKind, Graph, Inputs, NodeId, Opcode, Operator};
use crate::reducers::{Outcome, Path, Reducing};

type Column = SmallVec<[NodeId; 4]>;

/// The one value of `column`, or else a new phi of it.
fn phi(graph: &mut Graph, merge: NodeId, column: &[NodeId]) -> NodeId {
    if column.iter().all(|&value| value == column[0]) {
        return column[0];
    }
    graph.current_origin = graph.origin(merge);
    graph.add(Operator::Phi, Inputs { values: column, controls: &[merge], ..Inputs::NONE })
}

/// The cell `name` on each of `paths`, if it is virtual and laid out alike on all.
fn alike(paths: &[Objects], mut name_on: impl FnMut(usize) -> NodeId) -> Option<Vec<Rc<Virtual>>> {
    let objects = paths.iter().enumerate().map(|(index, path)| path.virtual_object(name_on(index)).cloned());
    let objects: Vec<_> = objects.collect::<Option<_>>()?;
    objects
        .iter()
        .all(|object| Rc::ptr_eq(object, &objects[0]) || object.is_laid_out_like(&objects[0]))
        .then_some(objects)
}

fn field_column(objects: &[Rc<Virtual>], index: usize) -> Column {
    objects.iter().map(|object| object.fields[index].1).collect()
}

impl Analysis<'_> {
    /// The state at the start of `block`, a Merge, from the states at the ends of its predecessors.
    pub(super) fn merge(&mut self, cx: &mut Reducing, block: BlockId, mut paths: Vec<Objects>) -> Objects {
        let merge = self.flow[block].head;
        if paths.iter().any(|path| !path.entries.is_empty()) {
            for phi in cx.graph.phis(merge).collect::<Vec<_>>() {
                if self.join_into_phi(cx, block, &mut paths, phi).is_none() {
                    realize_inputs(cx, &mut paths, phi);
                }
            }
        }
        paths.iter_mut().for_each(|path| path.retain(|name| self.is_live(cx.graph, block, name)));
        let mut names: Vec<NodeId> = paths[0].entries.iter().map(|&(name, _)| name).collect();
        names.retain(|&name| paths.iter().all(|path| path.status(name).is_some()));
        while names.iter().fold(false, |changed, &name| reconcile(cx, &mut paths, name, merge) | changed) {}

        let entries = names.into_iter().map(|name| (name, merged_status(cx, &mut paths, name, merge))).collect();
        let effects: Column = paths.iter().map(|path| path.path.effect).collect();
        let inputs = Inputs { effects: &effects, controls: &[merge], ..Inputs::NONE };
        let effect = match cx.graph.projection(merge, Opcode::EffectPhi) {
            Some(effect_phi) if cx.graph.effects(effect_phi) == &effects[..] => effect_phi,
            Some(effect_phi) => {
                cx.graph.set_inputs(effect_phi, inputs);
                effect_phi
            }
            None if effects.iter().all(|&effect| effect == effects[0]) => effects[0],
            None => cx.graph.add(Operator::EffectPhi, inputs),
        };
        Objects { entries, path: Path { effect, control: merge } }
    }

    /// Whether the cell `name` can matter from `block` on. One from before the current loop matters on its next turn.
    pub(super) fn is_live(&self, graph: &Graph, block: BlockId, name: NodeId) -> bool {
        let header = self.flow[block].loop_header;
        is_still_used(graph, name) || header.is_some_and(|header| self.births[&name].index() < header.index())
    }

    /// Lets `phi` name one virtual cell, if each path brings one of its own that has no other future.
    fn join_into_phi(&mut self, cx: &mut Reducing, block: BlockId, paths: &mut [Objects], phi: NodeId) -> Option<()> {
        let names = Column::from_slice(cx.graph.values(phi));
        alike(paths, |index| names[index])?;
        let header = self.flow[block].loop_header.unwrap_or(BlockId::ENTRY);
        let ends_here = |(name, path): (&NodeId, &Objects)| {
            let is_used_elsewhere = cx.graph.uses(*name).any(|edge| edge.kind == EdgeKind::Value && edge.user != phi);
            !is_used_elsewhere && !path.is_held(*name) && self.births[name].index() >= header.index()
        };
        if !names.iter().zip(paths.iter()).all(ends_here) || floating_user(cx.graph, phi).is_some() {
            return None;
        }
        for (index, path) in paths.iter_mut().enumerate() {
            path.entries.iter_mut().filter(|(name, _)| *name == names[index]).for_each(|(name, _)| *name = phi);
            cx.graph.set_input(phi, index, Graph::DEAD);
        }
        self.births.insert(phi, block);
        cx.report(phi, Outcome::ChangedInPlace, Reason::MergedObjects);
        Some(())
    }
}

fn realize_inputs(cx: &mut Reducing, paths: &mut [Objects], phi: NodeId) {
    for (index, path) in paths.iter_mut().enumerate() {
        let real = path.realize(cx, cx.graph.value(phi, index), phi);
        cx.graph.set_input(phi, index, real);
    }
}

/// Allocates whatever keeps `name` from having one status after the merge. Tells whether there was anything.
fn reconcile(cx: &mut Reducing, paths: &mut [Objects], name: NodeId, merge: NodeId) -> bool {
    let columns: Vec<Column> = match alike(paths, |_| name) {
        None => vec![Column::from_elem(name, paths.len())],
        Some(objects) => {
            let columns = (0..objects[0].fields.len()).map(|index| field_column(&objects, index));
            columns.filter(|column| column.iter().any(|&value| value != column[0])).collect()
        }
    };
    let mut has_allocated = false;
    for column in columns {
        for (path, value) in paths.iter_mut().zip(column) {
            has_allocated |= path.virtual_object(value).is_some();
            path.realize(cx, value, merge);
        }
    }
    has_allocated
}

fn merged_status(cx: &mut Reducing, paths: &mut [Objects], name: NodeId, merge: NodeId) -> Status {
    let objects = alike(paths, |_| name);
    let mut real_phi = |cx: &mut Reducing, column: Column| {
        let reals: Column = paths.iter_mut().zip(column).map(|(path, value)| path.realize(cx, value, merge)).collect();
        phi(cx.graph, merge, &reals)
    };
    let Some(objects) = objects else {
        let count = cx.graph.controls(merge).len();
        return Status::Allocated(real_phi(cx, Column::from_elem(name, count)));
    };
    let mut merged = objects[0].clone();
    for index in 0..merged.fields.len() {
        let column = field_column(&objects, index);
        if column.iter().any(|&value| value != column[0]) {
            Rc::make_mut(&mut merged).fields[index].1 = real_phi(cx, column);
        }
    }
    Status::Virtual(merged)
}
