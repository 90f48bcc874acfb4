//! Load elimination: removes loads whose value is at hand, and checks that cannot fail.
//!
//! It walks the blocks once, in order. At a loop it forgets whatever the loop may write, so it needs no fixpoint.

mod checks;
mod identity;
mod knowledge;

use checks::PassedChecks;
use identity::Identities;
use knowledge::{Knowledge, KnownValue, Location};

use super::memory_effects::{LoopWrites, Memory, is_value_check};
use super::{Reducing, Rewrite};
use crate::heap::{ArrayBuffer, CellKind, Gc, Shape, TypedArray, Value};
use crate::ir::{BlockId, ControlFlow, Graph, LeadingField, Lists, NodeId, Opcode, Operator, ShapeSet, Slot, Type};
use crate::runtime::Loan;

crate::reasons! {
    /// This was loaded or stored before, and nothing since can have changed it.
    KnownValue,
    /// The same value is already there.
    RedundantStore,
    /// The object's shape is known, and nothing since can have changed it.
    KnownShape,
    /// The object's shape was known earlier, and no object has ever left it. One that does discards this code.
    StableShape,
    /// The same check of the same value has already passed.
    CheckedBefore,
}

/// Runs the pass over the whole graph.
pub fn eliminate_loads(cx: &mut Reducing) {
    let flow = cx.graph.control_flow();
    let loop_writes = LoopWrites::new(cx.graph, &flow);
    let mut walk = Walk { identities: Identities::new(cx.graph), known: Knowledge::default() };
    let mut passed = PassedChecks::default();
    let mut at_end = vec![Knowledge::default(); flow.block_count()];
    for block in flow.blocks() {
        let head = flow[block].head;
        walk.identities.pass(head);
        walk.known = knowledge_on_entry(cx.graph, &flow, &loop_writes, &mut at_end, block);
        if cx.graph.opcode(head) == Opcode::IfTrue {
            let condition = cx.graph.value(cx.graph.control(head), 0);
            if flow.effects(flow[block].dominator).last() == Some(&condition) {
                walk.assume(cx.graph, condition);
            }
        }
        for &node in flow.effects(block) {
            walk.identities.pass(node);
            if is_value_check(cx.graph.opcode(node)) {
                cx.rewrite(node, |cx| passed.reduce(cx, &flow, &mut walk.identities, block, node));
            } else {
                cx.rewrite(node, |cx| walk.reduce(cx, node));
            }
        }
        at_end[block.index()] = std::mem::take(&mut walk.known);
    }
}

fn knowledge_on_entry(
    graph: &Graph,
    flow: &ControlFlow,
    loop_writes: &LoopWrites,
    at_end: &mut [Knowledge],
    block: BlockId,
) -> Knowledge {
    let Some((&first, others)) = flow.predecessors(block).split_first() else { return Knowledge::default() };
    let is_last_reader = flow.successors(first).iter().all(|successor| successor.index() <= block.index());
    let mut known =
        if is_last_reader { std::mem::take(&mut at_end[first.index()]) } else { at_end[first.index()].clone() };
    if graph.opcode(flow[block].head) != Opcode::Loop {
        others.iter().for_each(|other| known.meet(&at_end[other.index()]));
        return known;
    }
    if loop_writes.has_calls(block) {
        known.forget_mutable();
    }
    known.values.retain(|value| !loop_writes.stores_to(block, value.memory));
    known.doubt_shapes(|_| loop_writes.stores_to(block, Memory::Field(Slot::Shape)));
    known
}

struct Walk {
    identities: Identities,
    known: Knowledge,
}

impl Walk {
    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let op = cx.graph.op(node);
        match op {
            Operator::CheckMaps(shapes) => self.check_shape(cx, node, shapes),
            Operator::CheckField(leading) => self.check_field(cx, node, leading),
            Operator::CompareMaps(shapes) => self.compare_shape(cx, node, shapes),
            Operator::LoadField(_)
            | Operator::LoadElement(_)
            | Operator::LoadTypedElement(_)
            | Operator::CollectionFind { is_weak: false } => self.load(cx, node),
            Operator::StoreField(access) if access.slot == Slot::Shape => {
                let shape = cx.graph.constant_value(cx.graph.value(node, 1)).and_then(Value::as_internal);
                self.change_shape(cx.graph, node, |_| shape);
                None
            }
            Operator::TransitionElementsKind { from, to } => self.transition(cx, node, from, to),
            Operator::StoreField(_) | Operator::StoreElement(_) | Operator::StoreTypedElement(_) => {
                self.store(cx, node)
            }
            Operator::Allocate(allocation) => {
                self.known.learn_shapes(node, ShapeSet::of(allocation.shape()?));
                None
            }
            _ => {
                self.overwrite(cx.graph, node, Memory::written_by(&op)?);
                None
            }
        }
    }

    fn operand(&mut self, graph: &Graph, node: NodeId, index: usize) -> NodeId {
        self.identities.of(graph, graph.value(node, index))
    }

    fn location(&mut self, graph: &Graph, node: NodeId) -> Option<Location> {
        let base = self.operand(graph, node, 0);
        Some(match graph.op(node) {
            Operator::LoadField(access) | Operator::StoreField(access) => Location::Field { base, slot: access.slot },
            Operator::LoadElement(_) | Operator::StoreElement(_) | Operator::CollectionFind { .. } => {
                Location::Element { base, index: self.operand(graph, node, 1) }
            }
            Operator::LoadTypedElement(kind) | Operator::StoreTypedElement(kind) => {
                Location::TypedElement { base: self.operand(graph, node, 1), index: self.operand(graph, node, 2), kind }
            }
            _ => return None,
        })
    }

    fn learn(&mut self, graph: &Graph, access: NodeId, location: Location, memory: Memory, value: NodeId) {
        let is_immutable = matches!(graph.op(access), Operator::LoadField(access) if access.is_immutable);
        self.known.learn_value(KnownValue { location, memory, value, is_immutable });
    }

    /// `load(place)` → what was last loaded from it or stored to it.
    fn load(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let location = self.location(cx.graph, node)?;
        let Some(value) = self.known.value_at(location) else {
            self.learn(cx.graph, node, location, Memory::read_by(&cx.graph.op(node))?, node);
            return None;
        };
        Some(Rewrite::to(cx.in_place_of_load(node, value)).because(Reason::KnownValue))
    }

    fn store(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let op = cx.graph.op(node);
        let (location, memory) = (self.location(cx.graph, node)?, Memory::written_by(&op)?);
        let value = *cx.graph.values(node).last()?;
        if self.known.value_at(location) == Some(value) {
            return Some(Rewrite::remove().because(Reason::RedundantStore));
        }
        let (graph, identities) = (&*cx.graph, &self.identities);
        self.known.values.retain(|known| {
            !known.memory.overlaps(memory) || !may_overlap(cx.vm, graph, identities, known.location, location)
        });
        let is_kept_exactly = match op {
            Operator::StoreTypedElement(CellKind::Int32Array) => graph.ty(value).is(Type::SIGNED32),
            Operator::StoreTypedElement(kind) => kind == CellKind::Float64Array,
            _ => true,
        };
        if is_kept_exactly {
            self.learn(graph, node, location, memory, value);
        }
        None
    }

    /// Forgets what `node`, which is no plain store, may change.
    fn overwrite(&mut self, graph: &Graph, node: NodeId, memory: Memory) {
        self.known.values.retain(|known| known.memory != memory);
        match memory {
            Memory::Anything => self.known.forget_mutable(),
            // These give the list that the object has afterwards.
            Memory::Field(slot @ (Slot::Elements | Slot::Properties)) => {
                let base = self.operand(graph, node, 0);
                self.learn(graph, node, Location::Field { base, slot }, memory, node);
            }
            _ => {}
        }
    }

    /// The shapes that the first input of `node` is sure to have, if `is_useful` finds that they settle something.
    fn sure_shapes(
        &mut self,
        cx: &mut Reducing,
        node: NodeId,
        is_useful: impl Fn(ShapeSet) -> bool,
    ) -> Option<(ShapeSet, Reason)> {
        let object = self.operand(cx.graph, node, 0);
        let typed = cx.graph.ty(cx.graph.value(node, 0)).stable_shape().map(ShapeSet::of);
        if let Some(shapes) = typed.filter(|&shapes| is_useful(shapes)) {
            return Some((shapes, Reason::StableShape));
        }
        let known = self.known.shapes_of(object).filter(|known| is_useful(known.shapes))?;
        if !known.is_stale {
            return Some((known.shapes, Reason::KnownShape));
        }
        cx.depend_on_stability(known.shapes)?;
        Some((known.shapes, Reason::StableShape))
    }

    fn check_shape(&mut self, cx: &mut Reducing, node: NodeId, wanted: ShapeSet) -> Option<Rewrite> {
        if let Some((_, reason)) = self.sure_shapes(cx, node, |shapes| shapes.is_subset(wanted)) {
            return Some(Rewrite::remove().because(reason));
        }
        let object = self.operand(cx.graph, node, 0);
        self.known.learn_shapes(object, wanted);
        None
    }

    fn check_field(&mut self, cx: &mut Reducing, node: NodeId, leading: LeadingField) -> Option<Rewrite> {
        let vm = &*cx.vm;
        let known = self.known.shapes_of(self.identities.of(cx.graph, cx.graph.value(node, 0)));
        if known.is_some_and(|known| !known.is_stale && known.shapes.iter().all(|shape| leading.is_in(&vm[shape]))) {
            return Some(Rewrite::remove().because(Reason::KnownShape));
        }
        let location = Location::Leading { base: self.operand(cx.graph, node, 0), leading };
        if self.known.value_at(location).is_some() {
            return Some(Rewrite::remove().because(Reason::CheckedBefore));
        }
        self.learn(cx.graph, node, location, Memory::Field(Slot::Shape), Graph::DEAD);
        None
    }

    fn compare_shape(&mut self, cx: &mut Reducing, node: NodeId, wanted: ShapeSet) -> Option<Rewrite> {
        let is_decided =
            |shapes: ShapeSet| shapes.is_subset(wanted) || !shapes.iter().any(|shape| wanted.contains(shape));
        let (shapes, reason) = self.sure_shapes(cx, node, is_decided)?;
        Some(Rewrite::to(cx.constant(Value::boolean(shapes.is_subset(wanted)))).because(reason))
    }

    /// Learns from `condition`, the latest effect, having been found true.
    fn assume(&mut self, graph: &Graph, condition: NodeId) {
        if let Operator::CompareMaps(shapes) = graph.op(condition) {
            let object = self.operand(graph, condition, 0);
            self.known.learn_shapes(object, shapes);
        }
    }

    fn transition(&mut self, cx: &mut Reducing, node: NodeId, from: Gc<Shape>, to: Gc<Shape>) -> Option<Rewrite> {
        if let Some((_, reason)) = self.sure_shapes(cx, node, |shapes| !shapes.contains(from)) {
            return Some(Rewrite::remove().because(reason));
        }
        // Stores of the other class can now reach the list.
        self.known.values.retain(|known| known.memory != Memory::Elements(Lists::OfNumbers));
        self.change_shape(cx.graph, node, |old| old.map(|old| if old == from { to } else { old }));
        None
    }

    /// Records that `node` gives its first input a new shape, which may depend on the one that it is known to have.
    fn change_shape(
        &mut self,
        graph: &Graph,
        node: NodeId,
        new_shape: impl Fn(Option<Gc<Shape>>) -> Option<Gc<Shape>>,
    ) {
        let object = self.operand(graph, node, 0);
        let old = self.known.shapes_of(object).filter(|known| !known.is_stale).map(|known| known.shapes);
        let could_be_it = |shapes: ShapeSet| old.is_none_or(|old| shapes.iter().any(|shape| old.contains(shape)));
        let identities = &self.identities;
        self.known.doubt_shapes(|known| could_be_it(known.shapes) && identities.may_alias(graph, known.object, object));
        self.known.values.retain(|known| known.memory != Memory::Field(Slot::Shape));
        if let Some(shape) = new_shape(old.and_then(ShapeSet::single)) {
            self.known.learn_shapes(object, ShapeSet::of(shape));
        }
    }
}

/// Whether two locations in the same class of memory may share bytes.
fn may_overlap(vm: &dyn Loan, graph: &Graph, identities: &Identities, left: Location, right: Location) -> bool {
    let indices_differ = |left: NodeId, right: NodeId| {
        let [left, right] = [left, right].map(|index| identities.type_of(graph, index));
        left.is(Type::SIGNED32) && right.is(Type::SIGNED32) && !left.maybe(right)
    };
    match (left, right) {
        (
            Location::TypedElement { base, index, kind },
            Location::TypedElement { base: other, index: at, kind: as_kind },
        ) => {
            let same_view = base == other && kind == as_kind;
            let buffers = buffer_of(vm, graph, base).zip(buffer_of(vm, graph, other));
            !(same_view && indices_differ(index, at)) && buffers.is_none_or(|(left, right)| left == right)
        }
        (Location::Element { index, .. }, Location::Element { index: other, .. }) if indices_differ(index, other) => {
            false
        }
        (Location::Field { slot, .. }, Location::Field { slot: other, .. }) if slot != other => false,
        _ => identities.may_alias(graph, left.base(), right.base()),
    }
}

/// The buffer that `data` points into, if that is a constant.
fn buffer_of(vm: &dyn Loan, graph: &Graph, data: NodeId) -> Option<Gc<ArrayBuffer>> {
    let Operator::DataConstant { array, .. } = graph.op(data) else { return None };
    Some(vm[array.as_object()?.cast::<TypedArray>()].buffer)
}
