//! The place in front of a loop, where several passes put what they move out of it.

use crate::bytecode::{Op, Pc};
use crate::ir::{BlockId, ControlFlow, EdgeKind, Graph, Inputs, NodeId, Opcode, Operator, Origin};

/// Where moved nodes go.
#[derive(Clone, Copy)]
pub(super) struct LoopEntry {
    pub effect_phi: NodeId,
    /// Where a check that fails there resumes.
    pub state: NodeId,
    /// The back edge's instruction, which has no checks of its own, and takes the blame for those moved here.
    pub blamed: Origin,
}

impl LoopEntry {
    pub(super) fn find(graph: &Graph, flow: &ControlFlow, header: BlockId) -> Option<LoopEntry> {
        let effect_phi = graph.projection(flow[header].head, Opcode::EffectPhi)?;
        let before = flow.effects(flow.predecessors(header)[0]);
        let state = graph.frame_state(*before.iter().rfind(|&&node| graph.opcode(node) == Opcode::Checkpoint)?)?;
        let at = graph.state_info(state).at;
        let body = &graph.function(at.function).bytecode.ops[at.pc.index()..];
        let length = body.iter().position(|&op| op == Op::JumpLoop { header: at.pc })?;
        Some(LoopEntry { effect_phi, state, blamed: Origin { pc: Pc(at.pc.0 + length as u32), ..at } })
    }

    /// Makes an effectful node that runs just before the loop. `origin` serves unless it can deoptimize.
    pub(super) fn append(self, graph: &mut Graph, op: Operator, values: &[NodeId], origin: Origin) -> NodeId {
        let state = op.opcode().effects().needs_frame_state().then_some(self.state);
        let (effect, control) = (graph.effect(self.effect_phi), graph.control(graph.control(self.effect_phi)));
        graph.current_origin = if state.is_some() { self.blamed } else { origin };
        let node = graph.add(op, Inputs { values, state, effects: &[effect], controls: &[control] });
        graph.set_input_of_kind(self.effect_phi, EdgeKind::Effect, 0, node);
        node
    }
}
