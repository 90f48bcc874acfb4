//! Diamonds: branches whose two sides meet again at once, with no effect in either.

use smallvec::SmallVec;

use super::Reason;
use crate::ir::{Graph, NodeId, Opcode, Operator};
use crate::reducers::dead_code::{keep_paths, phis};
use crate::reducers::{Change, Reducing, Rewrite};

/// The most paths of a merge that are searched for pairs.
const WIDEST_MERGE: usize = 8;

/// A branch whose sides are both inputs of one merge, and have no other user.
#[derive(Clone, Copy, Debug)]
pub(in crate::reducers) struct Diamond {
    pub branch: NodeId,
    merge: NodeId,
    /// Where the true and the false side stand among the merge's inputs.
    sides: [usize; 2],
}

/// The diamonds that end in `merge`.
pub(in crate::reducers) fn find_diamonds(graph: &Graph, merge: NodeId) -> impl Iterator<Item = Diamond> {
    let paths = Some(graph.controls(merge)).filter(|paths| paths.len() <= WIDEST_MERGE).unwrap_or_default();
    let is_bare =
        move |side: NodeId, opcode| graph.opcode(side) == opcode && graph.users(side).all(|user| user == merge);
    (0..paths.len()).filter(move |&index| is_bare(paths[index], Opcode::IfTrue)).filter_map(move |if_true| {
        let branch = graph.control(paths[if_true]);
        let if_false =
            paths.iter().position(|&side| is_bare(side, Opcode::IfFalse) && graph.control(side) == branch)?;
        (branch != Graph::DEAD).then_some(Diamond { branch, merge, sides: [if_true, if_false] })
    })
}

impl Diamond {
    /// Each phi whose value depends on the side taken, with its values on the true and the false side.
    pub fn choices(self, graph: &Graph) -> impl Iterator<Item = (NodeId, [NodeId; 2])> {
        let phis = graph.phis(self.merge);
        phis.map(move |phi| (phi, self.sides.map(|side| graph.value(phi, side))))
            .filter(|(_, [left, right])| left != right)
    }

    /// Takes the branch out, and lets a Select make each choice.
    pub fn flatten(self, cx: &mut Reducing) -> Change {
        let Diamond { branch, merge, sides } = self;
        let condition = cx.graph.value(branch, 0);
        let choices: SmallVec<[_; 4]> = self.choices(cx.graph).collect();
        for (phi, [if_true, if_false]) in choices {
            let select = cx.held(cx.graph.rep(phi), Operator::Select, &[condition, if_true, if_false]);
            cx.graph.set_type(select, cx.graph.ty(phi));
            cx.graph.set_input(phi, sides[0], select);
        }
        let projections = sides.map(|side| cx.graph.controls(merge)[side]);
        cx.graph.set_input(merge, sides[0], cx.graph.control(branch));
        let kept: SmallVec<[usize; 8]> =
            (0..cx.graph.controls(merge).len()).filter(|&index| index != sides[1]).collect();
        keep_paths(cx, merge, &kept);
        projections.into_iter().chain([branch]).for_each(|node| cx.graph.kill(node));
        phis(cx.graph, merge).into_iter().for_each(|phi| cx.revisit(phi));
        Rewrite::in_place()
    }
}

pub(super) fn remove_empty(cx: &mut Reducing, merge: NodeId) -> Option<Rewrite> {
    let diamond = find_diamonds(cx.graph, merge).find(|diamond| diamond.choices(cx.graph).next().is_none())?;
    Some(diamond.flatten(cx).because(Reason::EmptyDiamond))
}
