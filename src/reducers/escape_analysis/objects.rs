//! The cells that one path through the graph has yet to allocate, and how it allocates them.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Reason;
use crate::ir::{Allocation, FieldAccess, Graph, Inputs, NodeId, Operator};
use crate::reducers::{Outcome, Path, Reducing};

/// A cell that exists only in the compiler's mind.
#[derive(Clone, Debug)]
pub(super) struct Virtual {
    /// With the shape that the cell has by now.
    pub allocation: Allocation,
    /// What has been stored so far. A value may be the name of another tracked cell.
    pub fields: SmallVec<[(FieldAccess, NodeId); 6]>,
}

impl Virtual {
    pub(super) fn field_index(&self, access: &FieldAccess) -> Option<usize> {
        self.fields.iter().position(|(field, _)| field.offset == access.offset)
    }

    /// Whether one Allocate and one series of stores could make either.
    pub(super) fn is_laid_out_like(&self, other: &Virtual) -> bool {
        let layout = |(access, _): &(FieldAccess, NodeId)| (access.slot, access.offset, access.storage);
        self.allocation == other.allocation && self.fields.iter().map(layout).eq(other.fields.iter().map(layout))
    }
}

#[derive(Clone, Debug)]
pub(super) enum Status {
    Virtual(Rc<Virtual>),
    /// This node is the cell on this path.
    Allocated(NodeId),
}

/// The state of the walk on one path. A tracked cell is *named* by its original Allocate, or by a Phi of such.
#[derive(Clone, Debug)]
pub(super) struct Objects {
    pub entries: Vec<(NodeId, Status)>,
    pub path: Path,
}

impl Objects {
    pub(super) fn status(&self, name: NodeId) -> Option<&Status> {
        self.entries.iter().find(|(known, _)| *known == name).map(|(_, status)| status)
    }

    fn status_mut(&mut self, name: NodeId) -> Option<&mut Status> {
        self.entries.iter_mut().find(|(known, _)| *known == name).map(|(_, status)| status)
    }

    pub(super) fn virtual_object(&self, name: NodeId) -> Option<&Rc<Virtual>> {
        if let Status::Virtual(object) = self.status(name)? { Some(object) } else { None }
    }

    pub(super) fn virtual_mut(&mut self, name: NodeId) -> Option<&mut Virtual> {
        if let Status::Virtual(object) = self.status_mut(name)? { Some(Rc::make_mut(object)) } else { None }
    }

    /// Whether some virtual cell holds `name` in a field.
    pub(super) fn is_held(&self, name: NodeId) -> bool {
        let holds = |object: &Virtual| object.fields.iter().any(|&(_, value)| value == name);
        self.entries.iter().any(|(_, status)| matches!(status, Status::Virtual(object) if holds(object)))
    }

    /// Forgets the cells that are neither `is_needed` nor held by one that is.
    pub(super) fn retain(&mut self, is_needed: impl Fn(NodeId) -> bool) {
        let mut kept: SmallVec<[NodeId; 16]> =
            self.entries.iter().map(|&(name, _)| name).filter(|&name| is_needed(name)).collect();
        let mut next = 0;
        while let Some(&name) = kept.get(next) {
            next += 1;
            for &(_, value) in self.virtual_object(name).iter().flat_map(|object| &object.fields) {
                if self.status(value).is_some() && !kept.contains(&value) {
                    kept.push(value);
                }
            }
        }
        self.entries.retain(|(name, _)| kept.contains(name));
    }

    /// A real node for `value`: if it names a virtual cell, that is allocated here, because `user` needs it.
    pub(super) fn realize(&mut self, cx: &mut Reducing, value: NodeId, user: NodeId) -> NodeId {
        let object = match self.status(value) {
            None => return value,
            Some(Status::Allocated(node)) => return *node,
            Some(Status::Virtual(object)) => object.clone(),
        };
        cx.graph.current_origin = cx.graph.origin(value);
        let cell = self.append(cx.graph, Operator::Allocate(object.allocation), &[]);
        *self.status_mut(value).expect("the cell is tracked") = Status::Allocated(cell);
        for &(access, field) in &object.fields {
            let field = self.realize(cx, field, cell);
            cx.graph.current_origin = cx.graph.origin(value);
            // Nothing collects between the allocation and these stores, so the cell is still young.
            self.append(cx.graph, Operator::StoreField(access.initializing()), &[cell, field]);
        }
        cx.fact("user", |cx| cx.graph.opcode(user).name());
        cx.report(cell, Outcome::ChangedInPlace, Reason::Escapes);
        cell
    }

    fn append(&mut self, graph: &mut Graph, op: Operator, values: &[NodeId]) -> NodeId {
        let Path { effect, control } = self.path;
        self.path.effect = graph.add(op, Inputs { values, state: None, effects: &[effect], controls: &[control] });
        self.path.effect
    }
}
