//! Escape analysis: puts off each allocation until something needs the cell itself, which may be never.
//!
//! It walks the blocks once, in order. On each path a tracked cell is *virtual*, with its fields as plain values,
//! until it escapes there; it is then allocated at once with its final shape. Each use of a cell is rewritten as the
//! walk passes it, so the uses that are left tell whether the cell is still live.

mod carried;
mod loops;
mod merges;
mod objects;
mod states;

use std::rc::Rc;

pub use carried::carry_fields;
use objects::{Objects, Status, Virtual};
use rustc_hash::FxHashMap;
use states::{Descriptions, discard_unused};

use super::memory_effects::without_checks;
use super::{Outcome, Path, Reducing};
use crate::heap::{Cell, Gc, Value};
use crate::ir::{
    Allocation, BlockId, ControlFlow, EdgeKind, Effects, ElementAccess, FieldAccess, Graph, Inputs, NodeId, Opcode,
    Operator, Slot, Use,
};

crate::reasons! {
    /// This allocation is put off until something needs the object itself. If nothing does, it never happens.
    DelayedAllocation,
    /// The object has not been allocated, so its field is just a value.
    VirtualField,
    /// The object has not been allocated, so its shape is known.
    VirtualShape,
    /// Each path brings a fresh object of one shape, so their fields are merged, and not the objects.
    MergedObjects,
    /// Each turn makes a fresh object for the next, and keeps no other reference to it, so the loop carries its fields.
    CarriedFields,
    /// The object is allocated here, because {user} needs it.
    Escapes,
    /// This allocation stays, because `{user}` needs the object itself, as a comparison does, or the choice of
    /// a constructor's result.
    IdentityUsed,
}

/// No more cells than this are tracked on one path, which keeps the pass linear.
const MAX_TRACKED: usize = 64;

/// Runs the pass again, if folding has left an allocation that nothing needs any more.
pub fn remove_freed_allocations(cx: &mut Reducing) {
    let graph = &*cx.graph;
    let is_harmless = |edge: Use| match graph.opcode(edge.user) {
        _ if edge.kind != EdgeKind::Value => true,
        Opcode::FrameState | Opcode::ObjectState | Opcode::CheckMaps | Opcode::CompareMaps => true,
        _ => edge.index == 0 && fixed_access(graph, edge.user).is_some(),
    };
    if graph.live_nodes().any(|node| graph.opcode(node) == Opcode::Allocate && graph.uses(node).all(is_harmless)) {
        delay_allocations(cx);
    }
}

/// Runs the pass over a trimmed graph.
pub fn delay_allocations(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Allocate) {
        return;
    }
    let flow = cx.graph.control_flow();
    let (births, open_phis, descriptions) = Default::default();
    let mut analysis = Analysis { flow: &flow, births, open_phis, descriptions };
    let mut at_end: Vec<Option<Objects>> = vec![None; flow.block_count()];
    for block in flow.blocks() {
        let mut objects = analysis.enter(cx, block, &mut at_end);
        flow.effects(block).iter().for_each(|&node| analysis.visit(cx, &mut objects, block, node));
        if let Some(exit) = flow[block].terminator.filter(|&node| cx.graph.opcode(node).is_exit()) {
            analysis.keep(cx, &mut objects, exit);
        }
        match *flow.successors(block) {
            [next] if next.index() <= block.index() => analysis.close_loop(cx, next, objects),
            _ => at_end[block.index()] = Some(objects),
        }
    }
}

struct Analysis<'a> {
    flow: &'a ControlFlow,
    /// Where each tracked cell got its name.
    births: FxHashMap<NodeId, BlockId>,
    open_phis: FxHashMap<BlockId, Vec<loops::FieldPhi>>,
    descriptions: Descriptions,
}

impl Analysis<'_> {
    fn enter(&mut self, cx: &mut Reducing, block: BlockId, at_end: &mut [Option<Objects>]) -> Objects {
        let head = self.flow[block].head;
        let predecessors = self.flow.predecessors(block);
        let mut arriving = |index: usize| {
            let mut objects = at_end[predecessors[index].index()].take().expect("predecessors come first");
            objects.path.control = cx.graph.controls(head)[index];
            objects
        };
        match cx.graph.opcode(head) {
            Opcode::Start => Objects { entries: Vec::new(), path: Path { effect: head, control: head } },
            Opcode::Merge => {
                let paths = (0..predecessors.len()).map(arriving).collect();
                self.merge(cx, block, paths)
            }
            Opcode::Loop => {
                let objects = arriving(0);
                self.enter_loop(cx, block, objects)
            }
            opcode => {
                let mut objects = at_end[predecessors[0].index()].clone().expect("predecessors come first");
                let effect = if opcode == Opcode::IfException { head } else { objects.path.effect };
                objects.path = Path { effect, control: head };
                objects
            }
        }
    }

    fn visit(&mut self, cx: &mut Reducing, objects: &mut Objects, block: BlockId, node: NodeId) {
        objects.path.control = cx.graph.control(node);
        let removal = match cx.graph.op(node) {
            Operator::Allocate(allocation) if self.track(cx, objects, block, node, allocation) => return,
            _ if objects.entries.is_empty() => None,
            op => self.absorb(cx, objects, node, op),
        };
        let Some((value, reason)) = removal else { return self.keep(cx, objects, node) };
        let state = cx.graph.frame_state(node);
        cx.replace_with_value(node, value, objects.path.effect, objects.path.control);
        cx.graph.kill(node);
        state.into_iter().for_each(|state| discard_unused(cx.graph, state));
        cx.report(node, Outcome::Replaced(value), reason);
    }

    fn track(
        &mut self,
        cx: &mut Reducing,
        objects: &mut Objects,
        block: BlockId,
        node: NodeId,
        allocation: Allocation,
    ) -> bool {
        if let Some(user) = floating_user(cx.graph, node) {
            cx.fact("user", |cx| cx.graph.opcode(user).name());
            cx.report(node, Outcome::Refused, Reason::IdentityUsed);
            return false;
        }
        if objects.entries.len() >= MAX_TRACKED {
            objects.retain(|name| self.is_live(cx.graph, block, name));
        }
        if objects.entries.len() >= MAX_TRACKED {
            return false;
        }
        self.births.insert(node, block);
        objects.entries.push((node, Status::Virtual(Rc::new(Virtual { allocation, fields: Default::default() }))));
        cx.replace_with_value(node, node, objects.path.effect, objects.path.control);
        cx.report(node, Outcome::ChangedInPlace, Reason::DelayedAllocation);
        true
    }

    /// Does what `node` does to a virtual cell, if that needs no real one, and gives the node's value.
    fn absorb(
        &mut self,
        cx: &mut Reducing,
        objects: &mut Objects,
        node: NodeId,
        op: Operator,
    ) -> Option<(NodeId, Reason)> {
        let base = *cx.graph.values(node).first()?;
        let object = objects.virtual_object(base)?;
        let allocation = object.allocation;
        match (op, fixed_access(cx.graph, node)) {
            (Operator::CheckMaps(shapes), _) if shapes.contains(allocation.shape()?) => {
                Some((Graph::DEAD, Reason::VirtualShape))
            }
            (Operator::CheckField(leading), _) if leading.is_in(&cx.vm[allocation.shape()?]) => {
                Some((Graph::DEAD, Reason::VirtualShape))
            }
            (Operator::CompareMaps(shapes), _) => {
                Some((cx.constant(Value::boolean(shapes.contains(allocation.shape()?))), Reason::VirtualShape))
            }
            (_, Some(Access::Load(access))) => {
                let value = match object.field_index(&access) {
                    Some(index) => object.fields[index].1,
                    None => cx.constant(known_field(allocation, access.slot)?),
                };
                Some((self.loaded(cx, objects, node, value), Reason::VirtualField))
            }
            (_, Some(Access::Store(access))) if access.offset < allocation.bytes => {
                let value = *cx.graph.values(node).last()?;
                let index = object.field_index(&access);
                let object = objects.virtual_mut(base)?;
                match index {
                    _ if access.slot == Slot::Shape => {
                        object.allocation.word = cx.graph.constant_value(value)?.payload()
                    }
                    Some(index) => object.fields[index] = (access, value),
                    None => object.fields.push((access, value)),
                }
                Some((Graph::DEAD, Reason::VirtualField))
            }
            _ => None,
        }
    }

    /// What stands for `load`, which read `value` from a virtual cell.
    fn loaded(&mut self, cx: &mut Reducing, objects: &mut Objects, load: NodeId, value: NodeId) -> NodeId {
        if let Some(status) = objects.status(value) {
            let stays_virtual = matches!(status, Status::Virtual(_)) && floating_user(cx.graph, load).is_none();
            return if stays_virtual { value } else { objects.realize(cx, value, load) };
        }
        let ty = cx.graph.ty(load);
        if cx.graph.ty(value).is(ty) {
            return value;
        }
        cx.graph.current_origin = cx.graph.origin(load);
        cx.graph.add(
            Operator::TypeGuard(ty),
            Inputs { values: &[value], controls: &[objects.path.control], ..Inputs::NONE },
        )
    }

    /// Gives `node` real inputs, and puts it on the effect chain.
    fn keep(&mut self, cx: &mut Reducing, objects: &mut Objects, node: NodeId) {
        objects.path.control = cx.graph.control(node);
        if !objects.entries.is_empty() {
            for index in 0..cx.graph.values(node).len() {
                let real = objects.realize(cx, cx.graph.value(node, index), node);
                cx.graph.set_input(node, index, real);
            }
            self.descriptions.update(cx.graph, objects, node);
        }
        cx.graph.set_input_of_kind(node, EdgeKind::Effect, 0, objects.path.effect);
        objects.path.effect = node;
    }
}

/// A load or store at an offset that is known.
#[derive(Clone, Copy)]
enum Access {
    Load(FieldAccess),
    Store(FieldAccess),
}

fn fixed_access(graph: &Graph, node: NodeId) -> Option<Access> {
    let element = |access: ElementAccess| {
        let index = graph.constant_value(without_checks(graph, graph.value(node, 1)))?.as_int32()?;
        let index = u32::try_from(index).ok().filter(|&index| index < Allocation::MAX_BYTES)?;
        Some(FieldAccess::element(index).holding(access.rep, access.ty))
    };
    match graph.op(node) {
        Operator::LoadField(access) => Some(Access::Load(access)),
        Operator::StoreField(access) => Some(Access::Store(access)),
        Operator::LoadElement(access) => element(access).map(Access::Load),
        Operator::StoreElement(access) => element(access).map(Access::Store),
        _ => None,
    }
}

/// What the header of a cell made by `allocation` holds in `slot`.
fn known_field(allocation: Allocation, slot: Slot) -> Option<Value> {
    match slot {
        Slot::Shape => Gc::<Cell>::from_offset(allocation.word).map(Value::internal),
        Slot::Capacity => Some(Value::uint32(allocation.word)),
        Slot::Kind => Some(Value::int32(allocation.kind as i32)),
        _ => None,
    }
}

fn is_still_used(graph: &Graph, name: NodeId) -> bool {
    graph.uses(name).any(|edge| edge.kind == EdgeKind::Value)
}

/// Some user of `node` that the walk does not pass, and so could not give the right cell.
fn floating_user(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let edge = graph.uses(node).find(|edge| match graph.opcode(edge.user) {
        _ if edge.kind != EdgeKind::Value => false,
        Opcode::FrameState | Opcode::ObjectState | Opcode::Phi | Opcode::Return | Opcode::Throw => false,
        opcode => matches!(opcode.effects(), Effects::Pure | Effects::Pinned | Effects::Control),
    });
    Some(edge?.user)
}
