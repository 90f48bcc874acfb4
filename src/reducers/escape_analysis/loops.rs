//! Carries virtual cells around loops. A cell that is virtual on entry stays so throughout, so one pass is enough.

use super::objects::{Objects, Virtual};
use super::{Access, Analysis, fixed_access, known_field};
use crate::ir::{BlockId, EdgeKind, Graph, Inputs, NodeId, Opcode, Operator, Slot, Type, Use};
use crate::reducers::{Path, Reducing};

/// A phi that waits for the value which a virtual cell's field has on the back edge.
pub(super) struct FieldPhi {
    name: NodeId,
    field: usize,
    phi: NodeId,
}

/// What a loop does to a virtual cell.
enum Touch {
    Nothing,
    Reads(usize),
    Writes(usize),
    Escapes(NodeId),
}

fn touch(graph: &Graph, object: &Virtual, edge: Use) -> Touch {
    let escapes = Touch::Escapes(edge.user);
    match (graph.op(edge.user), fixed_access(graph, edge.user)) {
        _ if edge.index != 0 => escapes,
        (_, Some(Access::Load(access))) => match object.field_index(&access) {
            Some(index) => Touch::Reads(index),
            None if known_field(object.allocation, access.slot).is_some() => Touch::Nothing,
            None => escapes,
        },
        (_, Some(Access::Store(access))) if access.slot != Slot::Shape => {
            let index = object.field_index(&access).filter(|&index| object.fields[index].0.storage == access.storage);
            index.map_or(escapes, Touch::Writes)
        }
        (Operator::CheckMaps(shapes), _) if object.allocation.shape().is_some_and(|shape| shapes.contains(shape)) => {
            Touch::Nothing
        }
        (Operator::CompareMaps(_), _) => Touch::Nothing,
        _ => escapes,
    }
}

impl Analysis<'_> {
    /// The state at the start of the loop at `header`, from the state on its entry.
    pub(super) fn enter_loop(&mut self, cx: &mut Reducing, header: BlockId, mut objects: Objects) -> Objects {
        let head = self.flow[header].head;
        self.realize_phi_inputs(cx, &mut objects, head, 0);
        let mut written = Vec::new();
        for name in objects.entries.iter().map(|&(name, _)| name).collect::<Vec<_>>() {
            let Some(object) = objects.virtual_object(name).cloned() else { continue };
            let inside = cx.graph.uses(name).filter(|&edge| self.is_inside(cx.graph, header, edge));
            for touch in inside.map(|edge| touch(cx.graph, &object, edge)).collect::<Vec<_>>() {
                match touch {
                    Touch::Nothing => {}
                    Touch::Escapes(user) => _ = objects.realize(cx, name, user),
                    // What the loop does with a cell that it loads is not known yet.
                    Touch::Reads(field) => _ = objects.realize(cx, object.fields[field].1, head),
                    Touch::Writes(field) => {
                        objects.realize(cx, object.fields[field].1, head);
                        written.push((name, field));
                    }
                }
            }
        }
        written.sort_unstable();
        written.dedup();
        let phis = written
            .into_iter()
            .filter_map(|(name, field)| open_field_phi(cx, &mut objects, head, name, field))
            .collect();
        self.open_phis.insert(header, phis);
        let effect = set_loop_effect(cx.graph, head, 0, objects.path.effect);
        Objects { path: Path { effect, control: head }, ..objects }
    }

    /// Gives the phis of the loop at `header` their values on the back edge.
    pub(super) fn close_loop(&mut self, cx: &mut Reducing, header: BlockId, mut objects: Objects) {
        let head = self.flow[header].head;
        for FieldPhi { name, field, phi } in self.open_phis.remove(&header).unwrap_or_default() {
            let value = objects.virtual_object(name).expect("it stays virtual in the loop").fields[field].1;
            cx.graph.set_input(phi, 1, value);
        }
        self.realize_phi_inputs(cx, &mut objects, head, 1);
        set_loop_effect(cx.graph, head, 1, objects.path.effect);
    }

    fn realize_phi_inputs(&self, cx: &mut Reducing, objects: &mut Objects, head: NodeId, index: usize) {
        if !objects.entries.is_empty() {
            for phi in cx.graph.phis(head).collect::<Vec<_>>() {
                let real = objects.realize(cx, cx.graph.value(phi, index), phi);
                cx.graph.set_input(phi, index, real);
            }
        }
    }

    /// Whether `edge` is a use of a value by a node in the loop. Frame states take anything, so they do not count.
    fn is_inside(&self, graph: &Graph, header: BlockId, edge: Use) -> bool {
        let place = match graph.opcode(edge.user) {
            _ if edge.kind != EdgeKind::Value => return false,
            Opcode::FrameState | Opcode::ObjectState => return false,
            Opcode::Phi => graph.controls(graph.control(edge.user))[edge.index],
            _ => edge.user,
        };
        self.flow.block_of(place).is_some_and(|block| self.flow.loop_contains(header, block))
    }
}

fn open_field_phi(
    cx: &mut Reducing,
    objects: &mut Objects,
    head: NodeId,
    name: NodeId,
    field: usize,
) -> Option<FieldPhi> {
    let initial = objects.virtual_object(name)?.fields[field].1;
    let initial = objects.realize(cx, initial, head);
    cx.graph.current_origin = cx.graph.origin(head);
    let phi = cx.graph.add(Operator::Phi, Inputs { values: &[initial, initial], controls: &[head], ..Inputs::NONE });
    cx.graph.set_type(phi, Type::ANY);
    objects.virtual_mut(name)?.fields[field].1 = phi;
    Some(FieldPhi { name, field, phi })
}

/// Makes `effect` the input at `index` of the loop's effect phi, and gives the effect at the loop's start.
fn set_loop_effect(graph: &mut Graph, head: NodeId, index: usize, effect: NodeId) -> NodeId {
    let Some(effect_phi) = graph.projection(head, Opcode::EffectPhi) else { return effect };
    graph.set_input_of_kind(effect_phi, EdgeKind::Effect, index, effect);
    effect_phi
}
