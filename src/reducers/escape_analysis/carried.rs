//! Carries the fields of an object around a loop that replaces it on each turn, as `z = z.add(step)` does.
//!
//! Nothing else refers to the object when a turn ends, so the next one may as well start with a copy. This makes that
//! copy, from a phi for each field. Escape analysis, which has to run before and after, then needs neither object.

use smallvec::SmallVec;

use super::{Access, Reason, fixed_access, known_field};
use crate::ir::{
    Allocation, BlockId, ControlFlow, EdgeKind, FieldAccess, Graph, Inputs, NodeId, Opcode, Operator, Rep, Storage,
    Type, Use,
};
use crate::reducers::{Outcome, Reducing};

/// Each field takes a register or a slot throughout the loop.
const MAX_FIELDS: usize = 12;
/// How many phis an object may pass through in one turn.
const MAX_PHIS: usize = 16;

/// A cell as escape analysis leaves one that only a phi needs: an allocation, and one store for each field.
struct Layout {
    allocation: Allocation,
    fields: SmallVec<[FieldAccess; MAX_FIELDS]>,
}

impl Layout {
    fn of(graph: &Graph, cell: NodeId, phi: NodeId) -> Option<Layout> {
        let Operator::Allocate(allocation) = graph.op(cell) else { return None };
        let mut fields = SmallVec::<[FieldAccess; MAX_FIELDS]>::new();
        for edge in value_uses(graph, cell).filter(|edge| edge.user != phi) {
            match graph.op(edge.user) {
                Operator::StoreField(access) if edge.index == 0 && graph.control(edge.user) == graph.control(cell) => {
                    fields.push(access);
                }
                _ => return None,
            }
        }
        fields.sort_unstable_by_key(|access| access.offset);
        let is_plain = fields.iter().all(|access| known_field(allocation, access.slot).is_none());
        (is_plain && fields.len() <= MAX_FIELDS).then_some(Layout { allocation, fields })
    }

    fn is_like(&self, other: &Layout) -> bool {
        let place = |access: &FieldAccess| (access.slot, access.offset, access.storage);
        self.allocation == other.allocation && self.fields.iter().map(place).eq(other.fields.iter().map(place))
    }

    /// Whether the user at `edge` neither keeps such a cell, nor looks at its identity, nor changes its layout.
    fn allows(&self, graph: &Graph, edge: Use) -> bool {
        let field = |access: FieldAccess| self.fields.iter().find(|field| field.offset == access.offset);
        match (graph.opcode(edge.user), fixed_access(graph, edge.user)) {
            (Opcode::FrameState | Opcode::ObjectState | Opcode::CheckMaps | Opcode::CompareMaps, _) => true,
            (_, Some(Access::Load(_))) => edge.index == 0,
            (_, Some(Access::Store(access))) => {
                edge.index == 0 && field(access).is_some_and(|field| field.storage == access.storage)
            }
            _ => false,
        }
    }
}

fn value_uses(graph: &Graph, node: NodeId) -> impl Iterator<Item = Use> {
    graph.uses(node).filter(|edge| edge.kind == EdgeKind::Value)
}

/// Runs the pass over a trimmed graph. Of loops within each other, it gets to one more each time.
pub fn carry_fields(cx: &mut Reducing) {
    let graph = &*cx.graph;
    let starts_fresh = |&phi: &NodeId| graph.opcode(graph.value(phi, 0)) == Opcode::Allocate;
    let loops = graph.live_nodes().filter(|&node| graph.opcode(node) == Opcode::Loop);
    let phis: Vec<NodeId> = loops.flat_map(|head| graph.phis(head)).filter(starts_fresh).collect();
    if phis.is_empty() {
        return;
    }
    let flow = graph.control_flow();
    let plans: Vec<_> = phis.into_iter().filter_map(|phi| Some((phi, plan(graph, &flow, phi)?))).collect();
    plans.into_iter().for_each(|(phi, layout)| split(cx, phi, &layout));
}

/// What all the cells of the loop's `phi` are like, if at the start of a turn nothing else can refer to them.
fn plan(graph: &Graph, flow: &ControlFlow, phi: NodeId) -> Option<Layout> {
    let (head, first) = (graph.control(phi), graph.value(phi, 0));
    let header = flow.block_of(head)?;
    let is_inside = |block: Option<BlockId>| block.is_some_and(|block| flow.loop_contains(header, block));
    // One from before an outer loop would enter more than once.
    let layout = Layout::of(graph, first, phi).filter(|_| graph.value(phi, 1) != first)?;
    (flow[flow.block_of(first)?].loop_header == flow.outer_loop(header)).then_some(())?;

    let (mut phis, mut next) = (SmallVec::<[NodeId; MAX_PHIS]>::from_elem(phi, 1), 0);
    while let Some(&current) = phis.get(next) {
        next += 1;
        for &input in &graph.values(current)[usize::from(current == phi)..] {
            match graph.opcode(input) {
                _ if phis.contains(&input) => {}
                Opcode::Phi if graph.control(input) != head && phis.len() < MAX_PHIS => {
                    is_inside(flow.block_of(graph.control(input))).then(|| phis.push(input))?;
                }
                _ => (Layout::of(graph, input, current)?.is_like(&layout) && is_inside(flow.block_of(input)))
                    .then_some(())?,
            }
        }
    }
    let is_harmless = |edge: Use| match graph.opcode(edge.user) {
        _ if phis.contains(&edge.user) || layout.allows(graph, edge) => true,
        Opcode::Phi => !is_inside(flow.block_of(graph.controls(graph.control(edge.user))[edge.index])),
        _ => flow.block_of(edge.user).is_some_and(|block| !is_inside(Some(block))),
    };
    phis.iter().all(|&phi| value_uses(graph, phi).all(is_harmless)).then_some(layout)
}

/// Reads the fields on both ways into the loop, and makes the copy at its start.
fn split(cx: &mut Reducing, phi: NodeId, Layout { allocation, fields }: &Layout) {
    let graph = &mut *cx.graph;
    let head = graph.control(phi);
    let effect_phi = graph.projection(head, Opcode::EffectPhi).expect("a loop that allocates has effects");
    let followers: Vec<Use> = graph.uses(effect_phi).filter(|edge| edge.kind == EdgeKind::Effect).collect();
    let append = |graph: &mut Graph, op, values: &[NodeId], effect, control| {
        graph.add(op, Inputs { values, state: None, effects: &[effect], controls: &[control] })
    };
    graph.current_origin = graph.origin(graph.value(phi, 0));
    let copy = append(graph, Operator::Allocate(*allocation), &[], effect_phi, head);
    let mut last = copy;
    for &access in fields {
        let ty = if access.storage == Storage::Boxed(Rep::Tagged) { Type::ANY } else { access.ty };
        let values = [0, 1].map(|way| {
            let load = Operator::LoadField(FieldAccess { ty, is_immutable: false, ..access });
            let (effect, control) = (graph.effects(effect_phi)[way], graph.controls(head)[way]);
            let value = append(graph, load, &[graph.value(phi, way)], effect, control);
            graph.set_input_of_kind(effect_phi, EdgeKind::Effect, way, value);
            value
        });
        let field = graph.add(Operator::Phi, Inputs { values: &values, controls: &[head], ..Inputs::NONE });
        graph.set_type(field, ty);
        last = append(graph, Operator::StoreField(access.initializing()), &[copy, field], last, head);
    }
    followers.into_iter().for_each(|edge| graph.set_input(edge.user, edge.index, last));
    cx.replace(phi, copy);
    cx.report(phi, Outcome::Replaced(copy), Reason::CarriedFields);
}
