//! Dead code elimination: spreads Dead along every edge, and trims the merges, loops and phis that it reaches.

use smallvec::SmallVec;

use super::{Path, Reducer, Reducing, Rewrite};
use crate::ir::{EdgeKind, Effects, Graph, Inputs, NodeId, Opcode};
use crate::reasons;

reasons! {
    /// Nothing reaches this node any more.
    Unreachable,
    /// Some of the paths that met here are never taken.
    DeadPaths,
    /// Only one path still leads here.
    SinglePath,
    /// The loop's body never comes round again.
    LoopRunsOnce,
    /// Some ways out of the function are never taken.
    DeadExits,
    /// No value can pass this check, so the code leaves here.
    AlwaysFails,
    /// Nothing uses the value, and getting it changes nothing.
    Unused,
}

/// Removes what cannot run, and reads whose values nothing uses.
#[derive(Debug, Default)]
pub struct DeadCodeElimination;

impl Reducer for DeadCodeElimination {
    fn name(&self) -> &'static str {
        "dead-code"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        !opcode.is_constant()
            && !matches!(opcode, Opcode::Start | Opcode::Dead | Opcode::FrameState | Opcode::ObjectState)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        match cx.graph.opcode(node) {
            Opcode::End => trim_end(cx),
            Opcode::Merge | Opcode::Loop => trim_merge(cx, node),
            Opcode::Phi | Opcode::EffectPhi => (cx.graph.control(node) == Graph::DEAD).then(|| die(cx, node)),
            _ if cx.graph.inputs(node).contains(&Graph::DEAD) => Some(die(cx, node)),
            opcode => match opcode.effects() {
                Effects::Checks if cx.graph.ty(node).is_none() => {
                    Some(always_fail(cx, node)?.because(Reason::AlwaysFails))
                }
                Effects::Reads | Effects::Allocates if opcode.has_value() => remove_unused(cx, node),
                _ => None,
            },
        }
    }
}

fn die(cx: &mut Reducing, node: NodeId) -> Rewrite {
    match cx.graph.opcode(node).effects() {
        Effects::Calls => cx.resume(Path::DEAD),
        effects if effects.is_effectful() => cx.resume(Path { effect: Graph::DEAD, control: cx.graph.control(node) }),
        _ => {}
    }
    Rewrite::to(Graph::DEAD).because(Reason::Unreachable)
}

/// Turns `check` into an exit, and cuts off all that follows it.
pub(super) fn always_fail(cx: &mut Reducing, check: NodeId) -> Option<super::Change> {
    let (reason, control) = (cx.graph.op(check).deopt_reason()?, cx.graph.control(check));
    // Behind a check that has become an exit already, this one would cut that exit off, and then die itself.
    let graph = &*cx.graph;
    let is_in_line = |node: NodeId| graph.opcode(node) != Opcode::EffectPhi && graph.controls(node) == [control];
    let earlier = |&node: &NodeId| graph.effects(node).first().copied().filter(|_| is_in_line(node));
    if std::iter::successors(Some(check), earlier).any(|node| node == Graph::DEAD) {
        return None;
    }
    let goes_on = |user: NodeId| {
        let opcode = cx.graph.opcode(user);
        matches!(opcode.effects(), Effects::Control | Effects::Calls)
            && !matches!(opcode, Opcode::EffectPhi | Opcode::Terminate)
    };
    let successors: SmallVec<[_; 2]> =
        cx.graph.uses(control).filter(|edge| edge.kind == EdgeKind::Control && goes_on(edge.user)).collect();
    for edge in successors {
        cx.graph.set_input(edge.user, edge.index, Graph::DEAD);
        cx.revisit(edge.user);
    }
    cx.deoptimize(reason);
    cx.resume(Path { effect: Graph::DEAD, control });
    Some(Rewrite::to(Graph::DEAD))
}

fn remove_unused(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    if cx.graph.uses(node).any(|edge| edge.kind == EdgeKind::Value) {
        return None;
    }
    if let Some(&base) = cx.graph.values(node).first() {
        cx.revisit(base);
    }
    Some(Rewrite::remove().because(Reason::Unused))
}

fn trim_end(cx: &mut Reducing) -> Option<Rewrite> {
    let exits = cx.graph.controls(Graph::END);
    if !exits.contains(&Graph::DEAD) {
        return None;
    }
    let live: Vec<NodeId> = exits.iter().copied().filter(|&exit| exit != Graph::DEAD).collect();
    cx.graph.set_inputs(Graph::END, Inputs::controls(&live));
    Some(Rewrite::in_place().because(Reason::DeadExits))
}

/// The value phis and the effect phi of `merge`.
pub(super) fn phis(graph: &Graph, merge: NodeId) -> SmallVec<[NodeId; 8]> {
    graph.users(merge).filter(|&user| matches!(graph.opcode(user), Opcode::Phi | Opcode::EffectPhi)).collect()
}

fn trim_merge(cx: &mut Reducing, merge: NodeId) -> Option<Rewrite> {
    let paths = cx.graph.controls(merge);
    if paths.len() > 1 && !paths.contains(&Graph::DEAD) {
        return None;
    }
    let is_loop = cx.graph.opcode(merge) == Opcode::Loop;
    let live: SmallVec<[usize; 8]> = (0..paths.len()).filter(|&index| paths[index] != Graph::DEAD).collect();
    if live.is_empty() || (is_loop && live[0] != 0) {
        return Some(die(cx, merge));
    }
    if let [only] = live[..] {
        let path = paths[only];
        for phi in phis(cx.graph, merge) {
            let input = cx.graph.inputs(phi)[only];
            let input = if cx.graph.opcode(phi) == Opcode::Phi { cx.standing_for(phi, input, path) } else { input };
            cx.replace(phi, input);
        }
        if let Some(terminate) = cx.graph.projection(merge, Opcode::Terminate).filter(|_| is_loop) {
            cx.replace(terminate, Graph::DEAD);
        }
        return Some(Rewrite::to(path).because(if is_loop { Reason::LoopRunsOnce } else { Reason::SinglePath }));
    }
    keep_paths(cx, merge, &live);
    Some(Rewrite::in_place().because(Reason::DeadPaths))
}

/// Leaves `merge` and its phis with only the inputs at the positions `kept`.
pub(super) fn keep_paths(cx: &mut Reducing, merge: NodeId, kept: &[usize]) {
    let pick =
        |graph: &Graph, node| kept.iter().map(|&index| graph.inputs(node)[index]).collect::<SmallVec<[NodeId; 8]>>();
    let at_merge = Inputs::controls(std::slice::from_ref(&merge));
    for phi in phis(cx.graph, merge) {
        let inputs = pick(cx.graph, phi);
        let is_value = cx.graph.opcode(phi) == Opcode::Phi;
        cx.graph.set_inputs(
            phi,
            if is_value { Inputs { values: &inputs, ..at_merge } } else { Inputs { effects: &inputs, ..at_merge } },
        );
    }
    let paths = pick(cx.graph, merge);
    cx.graph.set_inputs(merge, Inputs::controls(&paths));
}
