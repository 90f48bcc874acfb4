//! Which shapes an object has at some point, as far as the graph itself shows.

use crate::heap::{Gc, Shape, Value};
use crate::ir::{Effects, NodeId, Opcode, Operator, ShapeSet, Slot};
use crate::reducers::{Dependency, Reducing};

/// How many effects one search looks at.
const SEARCH_BUDGET: u32 = 96;

/// How far some shapes can be trusted, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The object had one of them, and may have left it since.
    Likely,
    /// The object had one of them, and no object has ever left any.
    WhileStable,
    Proven,
}

/// The shapes that an object may have.
#[derive(Clone, Copy, Debug)]
pub struct KnownShapes {
    pub shapes: ShapeSet,
    pub certainty: Certainty,
}

/// A walk up the effect chain, to wherever the object's shape was last set or checked.
struct Search {
    object: NodeId,
    budget: u32,
    /// Nothing on the way could have changed the shape.
    is_undisturbed: bool,
}

impl Reducing<'_> {
    /// The shapes of `object` that follow from its being a constant, or from its type.
    pub fn evident_shapes(&self, object: NodeId) -> Option<KnownShapes> {
        let (shape, certainty) = match self.known_object(object).map(|object| self.vm[object].shape()) {
            Some(shape) if self.vm[shape].is_stable => (shape, Certainty::WhileStable),
            Some(shape) => (shape, Certainty::Likely),
            None => (self.evident_type(object).stable_shape()?, Certainty::WhileStable),
        };
        Some(KnownShapes { shapes: ShapeSet::of(shape), certainty })
    }

    /// The shapes of `object` just after `effect`.
    pub fn shapes_at(&self, object: NodeId, effect: NodeId) -> Option<KnownShapes> {
        let evident = self.evident_shapes(object);
        if evident.is_some_and(|known| known.certainty > Certainty::Likely) {
            return evident;
        }
        let mut search = Search { object: self.identity(object), budget: SEARCH_BUDGET, is_undisturbed: true };
        let Some(shapes) = self.search_from(&mut search, effect) else { return evident };
        let certainty = match search.is_undisturbed {
            true => Certainty::Proven,
            false if shapes.iter().all(|shape| self.vm[shape].is_stable) => Certainty::WhileStable,
            false => Certainty::Likely,
        };
        Some(KnownShapes { shapes, certainty })
    }

    fn search_from(&self, search: &mut Search, mut effect: NodeId) -> Option<ShapeSet> {
        loop {
            search.budget = search.budget.checked_sub(1)?;
            let subject = || self.identity(self.graph.value(effect, 0));
            match self.graph.op(effect) {
                Operator::Allocate(allocation) if effect == search.object => {
                    return allocation.shape().map(ShapeSet::of);
                }
                _ if effect == search.object => return None,
                Operator::CheckMaps(shapes) if subject() == search.object => return Some(shapes),
                Operator::StoreField(access) if access.slot == Slot::Shape => {
                    if subject() == search.object {
                        return self
                            .known_value(self.graph.value(effect, 1))
                            .and_then(Value::as_internal)
                            .map(ShapeSet::of);
                    }
                    search.is_undisturbed &= self.is_fresh(subject()) && self.is_fresh(search.object);
                }
                Operator::TransitionElementsKind { .. } => search.is_undisturbed = false,
                Operator::EffectPhi if self.graph.opcode(self.graph.control(effect)) == Opcode::Loop => {
                    search.is_undisturbed = false;
                }
                Operator::EffectPhi => return self.search_arms(search, effect),
                op => search.is_undisturbed &= op.opcode().effects() != Effects::Calls,
            }
            effect = *self.graph.effects(effect).first()?;
        }
    }

    fn search_arms(&self, search: &mut Search, effect_phi: NodeId) -> Option<ShapeSet> {
        self.graph.effects(effect_phi).iter().try_fold(ShapeSet::default(), |all, &arm| {
            ShapeSet::collect(all.iter().chain(self.search_from(search, arm)?.iter()))
        })
    }

    /// Whether `object` is allocated in this graph.
    pub fn is_fresh(&self, object: NodeId) -> bool {
        self.graph.opcode(self.identity(object)) == Opcode::Allocate
    }

    /// Makes sure of what `known` says about `object`, by a dependency or a check as needed.
    pub fn confirm_shapes(&mut self, object: NodeId, known: KnownShapes) {
        match known.certainty {
            Certainty::Proven => {}
            Certainty::WhileStable => {
                known.shapes.iter().for_each(|shape| self.rely_on(Dependency::StableShape(shape)))
            }
            Certainty::Likely => {
                self.emit(Operator::CheckMaps(known.shapes), &[object]);
            }
        }
    }

    /// Deoptimizes unless `object` has `shape`.
    pub fn expect_shape(&mut self, object: NodeId, shape: Gc<Shape>) {
        let shapes = ShapeSet::of(shape);
        let evident = self.evident_shapes(object).filter(|known| known.shapes == shapes);
        self.confirm_shapes(object, evident.unwrap_or(KnownShapes { shapes, certainty: Certainty::Likely }));
    }

    /// The fact `{shapes}`.
    pub fn tell_shapes(&mut self, shapes: ShapeSet) {
        self.fact("shapes", |cx| {
            shapes.iter().map(|shape| cx.vm.describe_shape(shape)).collect::<Vec<_>>().join(" or ")
        });
    }
}
