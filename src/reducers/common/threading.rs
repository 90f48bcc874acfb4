//! Threads a branch on a phi of constants, as `&&`, `||` and inlined predicates make, back into the paths before it.

use smallvec::SmallVec;

use super::{Reason, constant_truth};
use crate::ir::{Graph, Inputs, NodeId, Opcode, Operator, Use};
use crate::reducers::{Reducing, Rewrite};

/// How many control nodes are passed in search of the side that a node is on.
const SEARCH_LIMIT: u32 = 32;

/// `Phi(condition, ...)`, on a side of a branch on `condition` → `Phi(true or false, ...)`.
pub(super) fn settle_conditions(cx: &mut Reducing, phi: NodeId) -> Option<Rewrite> {
    let mut rewrite = None;
    for index in 0..cx.graph.values(phi).len() {
        let (input, side) = (cx.graph.value(phi, index), *cx.graph.controls(cx.graph.control(phi)).get(index)?);
        let is_true = cx.graph.opcode(side) == Opcode::IfTrue;
        let branch = (is_true || cx.graph.opcode(side) == Opcode::IfFalse).then(|| cx.graph.control(side));
        if let Some(branch) = branch.filter(|&branch| cx.graph.values(branch) == [input])
            && constant_truth(cx.graph, input).is_none()
        {
            let truth = cx.constant_held_as(is_true.into(), cx.graph.rep(phi));
            cx.graph.set_input(phi, index, truth);
            // With one user fewer, its own condition may be a phi to thread.
            cx.revisit(branch);
            rewrite = Some(Rewrite::in_place().because(Reason::TestedInput));
        }
    }
    rewrite
}

pub(super) fn thread(cx: &mut Reducing, branch: NodeId) -> Option<Rewrite> {
    let graph = &*cx.graph;
    let (phi, merge) = (graph.value(branch, 0), graph.control(branch));
    if graph.opcode(phi) != Opcode::Phi || graph.opcode(merge) != Opcode::Merge || graph.control(phi) != merge {
        return None;
    }
    let is_needed = |user: NodeId| user != branch && graph.is_used(user);
    if graph.users(phi).any(is_needed) || graph.values(phi).iter().all(|&value| constant_truth(graph, value).is_none())
    {
        return None;
    }
    let effect_phi = graph.projection(merge, Opcode::EffectPhi);
    if graph.users(merge).any(|user| user != phi && Some(user) != effect_phi && is_needed(user)) {
        return None;
    }
    let sides = [graph.projection(branch, Opcode::IfTrue)?, graph.projection(branch, Opcode::IfFalse)?];
    let placed = |edge: Use| {
        let place = graph.control(edge.user);
        let is_joined = graph.opcode(edge.user) == Opcode::EffectPhi;
        let place = if is_joined { *graph.controls(place).get(edge.index)? } else { place };
        Some((edge, side_of(graph, place, sides, &mut { SEARCH_LIMIT })?))
    };
    let effect_uses: SmallVec<[(Use, usize); 4]> =
        effect_phi.iter().flat_map(|&phi| graph.uses(phi)).map(placed).collect::<Option<_>>()?;

    let mut paths: [SmallVec<[NodeId; 4]>; 2] = Default::default();
    for index in 0..graph.controls(merge).len() {
        let (condition, control) = (cx.graph.value(phi, index), cx.graph.controls(merge)[index]);
        let copy =
            cx.graph.add(cx.graph.op(branch), Inputs { values: &[condition], controls: &[control], ..Inputs::NONE });
        for (paths, side) in paths.iter_mut().zip([Operator::IfTrue, Operator::IfFalse]) {
            paths.push(cx.graph.add(side, Inputs::controls(&[copy])));
        }
    }
    let effects: SmallVec<[NodeId; 4]> = effect_phi.iter().flat_map(|&phi| cx.graph.effects(phi)).copied().collect();
    for (index, side) in sides.into_iter().enumerate() {
        let joined = cx.graph.add(Operator::Merge, Inputs::controls(&paths[index]));
        if effect_phi.is_some() {
            let effect =
                cx.graph.add(Operator::EffectPhi, Inputs { effects: &effects, controls: &[joined], ..Inputs::NONE });
            for (edge, _) in effect_uses.iter().filter(|(_, side)| *side == index) {
                cx.graph.set_input(edge.user, edge.index, effect);
                cx.revisit(edge.user);
            }
        }
        cx.replace(side, joined);
    }
    effect_phi.into_iter().chain([phi, merge]).for_each(|node| cx.graph.kill(node));
    Some(Rewrite::to(Graph::DEAD).because(Reason::ThreadedBranch))
}

/// Which of `sides` every path to `control` goes through.
fn side_of(graph: &Graph, mut control: NodeId, sides: [NodeId; 2], budget: &mut u32) -> Option<usize> {
    loop {
        if let Some(side) = sides.iter().position(|&side| side == control) {
            return Some(side);
        }
        *budget = budget.checked_sub(1)?;
        let (&first, others) = graph.controls(control).split_first()?;
        if graph.opcode(control) == Opcode::Merge {
            let side = side_of(graph, first, sides, budget)?;
            return others.iter().all(|&other| side_of(graph, other, sides, budget) == Some(side)).then_some(side);
        }
        control = first;
    }
}
