//! A graph as JSON, for other programs. `docs/formats.md` describes it.

use serde_json::{Value, json};

use super::{Phase, Replay, Trace};
use crate::ir::EdgeKind;

/// The live nodes after `phase` of a compilation, and the steps that led there.
pub fn phase(trace: &Trace, compilation: &super::Compilation, phase: &Phase) -> Value {
    let position = |place: Option<super::Place>| {
        place.map(|place| json!(trace.sources[place.source].position(place.span.start))).unwrap_or_default()
    };
    let graph = Replay::default().after(compilation, phase.last_step());
    let nodes = graph.iter().map(|(id, node)| {
        json!({
            "id": id,
            "op": node.opcode.name(),
            "layer": node.opcode.layer(),
            "parameters": node.detail,
            "type": Some(&node.ty).filter(|ty| !ty.is_empty()),
            "representation": Some(&node.held_as).filter(|held_as| !held_as.is_empty()),
            "values": node.values(),
            "frame_state": node.inputs_of_kind(EdgeKind::FrameState).first(),
            "effects": node.inputs_of_kind(EdgeKind::Effect),
            "controls": node.controls(),
            "function": compilation.bodies[node.site.body].name,
            "position": position(compilation.place(node.site)),
        })
    });
    let steps = compilation.steps[phase.steps.start..phase.last_step()].iter().map(|step| {
        json!({
            "reducer": step.reducer,
            "outcome": step.kind.verb(),
            "reason": step.reason,
            "sentence": step.sentence,
            "node": step.subject.map(|(id, _)| id),
            "position": position(compilation.step_place(step)),
        })
    });
    let is_last = phase.steps.end == compilation.steps.len();
    json!({
        "function": compilation.function(),
        "compilation": compilation.ordinal,
        "trigger": compilation.trigger,
        "phase": phase.name,
        "nodes": nodes.collect::<Value>(),
        "steps": steps.collect::<Value>(),
        "listing": Some(&compilation.listing).filter(|_| is_last),
    })
}
