//! What is known about the heap at one point of the program.

use crate::heap::CellKind;
use crate::ir::{LeadingField, NodeId, ShapeSet, Slot};
use crate::reducers::memory_effects::Memory;

/// The oldest facts are forgotten beyond this many, which keeps the pass linear.
const MAX_FACTS: usize = 48;

/// One field or element of one cell. Its nodes are representatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    Field {
        base: NodeId,
        slot: Slot,
    },
    Element {
        base: NodeId,
        index: NodeId,
    },
    TypedElement {
        base: NodeId,
        index: NodeId,
        kind: CellKind,
    },
    /// A field of the cell's shape, which is known to be there.
    Leading {
        base: NodeId,
        leading: LeadingField,
    },
}

impl Location {
    pub(super) fn base(self) -> NodeId {
        match self {
            Location::Field { base, .. }
            | Location::Element { base, .. }
            | Location::TypedElement { base, .. }
            | Location::Leading { base, .. } => base,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct KnownValue {
    pub location: Location,
    pub memory: Memory,
    pub value: NodeId,
    pub is_immutable: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct KnownShapes {
    pub object: NodeId,
    pub shapes: ShapeSet,
    /// Something that can change a shape has run since, so this holds only for shapes that are stable.
    pub is_stale: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Knowledge {
    pub values: Vec<KnownValue>,
    pub shapes: Vec<KnownShapes>,
}

fn remember<T>(facts: &mut Vec<T>, fact: T) {
    if facts.len() == MAX_FACTS {
        facts.remove(0);
    }
    facts.push(fact);
}

impl Knowledge {
    pub(super) fn value_at(&self, location: Location) -> Option<NodeId> {
        self.values.iter().rfind(|known| known.location == location).map(|known| known.value)
    }

    pub(super) fn learn_value(&mut self, known: KnownValue) {
        remember(&mut self.values, known);
    }

    pub(super) fn shapes_of(&self, object: NodeId) -> Option<KnownShapes> {
        self.shapes.iter().find(|known| known.object == object).copied()
    }

    pub(super) fn learn_shapes(&mut self, object: NodeId, shapes: ShapeSet) {
        self.shapes.retain(|known| known.object != object);
        remember(&mut self.shapes, KnownShapes { object, shapes, is_stale: false });
    }

    /// Forgets what a call can change.
    pub(super) fn forget_mutable(&mut self) {
        self.values.retain(|known| known.is_immutable);
        self.doubt_shapes(|_| true);
    }

    pub(super) fn doubt_shapes(&mut self, may_have_changed: impl Fn(&KnownShapes) -> bool) {
        self.shapes.iter_mut().for_each(|known| known.is_stale |= may_have_changed(known));
    }

    /// Keeps what also holds on the path that `other` describes.
    pub(super) fn meet(&mut self, other: &Knowledge) {
        self.values.retain(|known| other.values.contains(known));
        self.shapes.retain_mut(|known| {
            let Some(there) = other.shapes_of(known.object) else { return false };
            let Some(either) = ShapeSet::collect(known.shapes.iter().chain(there.shapes.iter())) else { return false };
            (known.shapes, known.is_stale) = (either, known.is_stale || there.is_stale);
            true
        });
    }
}
