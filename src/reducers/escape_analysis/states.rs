//! Writes virtual cells into frame states, so that deoptimization can allocate them after all.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::objects::{Objects, Status, Virtual};
use crate::ir::{Allocation, EdgeKind, FieldAccess, Graph, Inputs, NodeId, ObjectLayout, Opcode, Operator};

type Nodes = SmallVec<[NodeId; 12]>;

/// Shares the nodes and layouts of descriptions that come out the same.
#[derive(Default)]
pub(super) struct Descriptions {
    nodes: FxHashMap<(Operator, Nodes, Option<NodeId>), NodeId>,
    layouts: FxHashMap<(NodeId, Allocation, Vec<FieldAccess>), u32>,
    /// The cells met in the current chain of states, each with its layout and, once complete, its description.
    met: SmallVec<[(NodeId, u32, Option<NodeId>); 8]>,
}

impl Descriptions {
    /// Makes the frame state of `user` describe the tracked cells as they are in `objects`.
    pub(super) fn update(&mut self, graph: &mut Graph, objects: &Objects, user: NodeId) {
        let Some(state) = graph.frame_state(user).filter(|_| !objects.entries.is_empty()) else { return };
        self.met.clear();
        let described = self.describe(graph, objects, state);
        graph.set_input_of_kind(user, EdgeKind::FrameState, 0, described);
        discard_unused(graph, state);
    }

    fn describe(&mut self, graph: &mut Graph, objects: &Objects, node: NodeId) -> NodeId {
        match graph.opcode(node) {
            Opcode::FrameState | Opcode::ObjectState => {}
            Opcode::Allocate | Opcode::Phi => {
                return match objects.status(node) {
                    None => node,
                    Some(Status::Allocated(cell)) => *cell,
                    Some(Status::Virtual(object)) => self.describe_virtual(graph, objects, node, object),
                };
            }
            _ => return node,
        }
        let mut values = Nodes::from_slice(graph.values(node));
        values.iter_mut().for_each(|value| *value = self.describe(graph, objects, *value));
        let outer = graph.frame_state(node).map(|outer| self.describe(graph, objects, outer));
        if values[..] == *graph.values(node) && outer == graph.frame_state(node) {
            return node;
        }
        graph.current_origin = graph.origin(node);
        self.share(graph, graph.op(node), values, outer)
    }

    fn describe_virtual(&mut self, graph: &mut Graph, objects: &Objects, name: NodeId, object: &Virtual) -> NodeId {
        if let Some(&(_, layout, description)) = self.met.iter().find(|(met, ..)| *met == name) {
            return description
                .unwrap_or_else(|| self.share(graph, Operator::ObjectState { layout }, Nodes::new(), None));
        }
        let fields: Vec<FieldAccess> = object.fields.iter().map(|&(access, _)| access).collect();
        let layout =
            *self.layouts.entry((name, object.allocation, fields)).or_insert_with_key(|(_, allocation, fields)| {
                graph.object_layouts.push(ObjectLayout { allocation: *allocation, fields: fields.clone() });
                graph.object_layouts.len() as u32 - 1
            });
        let place = self.met.len();
        self.met.push((name, layout, None));
        let values = object.fields.iter().map(|&(_, value)| self.describe(graph, objects, value)).collect();
        graph.current_origin = graph.origin(name);
        let description = self.share(graph, Operator::ObjectState { layout }, values, None);
        self.met[place].2 = Some(description);
        description
    }

    fn share(&mut self, graph: &mut Graph, op: Operator, values: Nodes, state: Option<NodeId>) -> NodeId {
        let key = (op, values, state);
        if let Some(&node) = self.nodes.get(&key).filter(|&&node| !graph.is_killed(node)) {
            return node;
        }
        let node = graph.add(op, Inputs { values: &key.1, state, ..Inputs::NONE });
        self.nodes.insert(key, node);
        node
    }
}

/// Kills descriptions that nothing needs, so that a cell's remaining uses tell whether it is still live.
pub(super) fn discard_unused(graph: &mut Graph, node: NodeId) {
    if matches!(graph.opcode(node), Opcode::FrameState | Opcode::ObjectState) && !graph.is_used(node) {
        let inputs = Nodes::from_slice(graph.inputs(node));
        graph.kill(node);
        inputs.into_iter().for_each(|input| discard_unused(graph, input));
    }
}
