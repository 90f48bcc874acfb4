//! Common folding: the rules that need no types, for control flow, phis and constants.

mod constants;
mod diamonds;
mod threading;

pub(super) use diamonds::{Diamond, find_diamonds};
use smallvec::SmallVec;

use super::dead_code::always_fail;
use super::{Reducer, Reducing, Rewrite};
use crate::heap::Value;
use crate::ir::{Graph, Hint, NodeId, Opcode, Operator};
use crate::reasons;

reasons! {
    /// The operands are constants, so the result is computed now.
    ConstantOperands,
    /// The condition is a constant, so only one side can be taken.
    ConstantCondition,
    /// The value is a constant, so only one arm can be taken.
    ConstantSwitch,
    /// The operands are constants, and they fail the check, so the code leaves here.
    ConstantFailsCheck,
    /// Every path brings the same input.
    RedundantPhi,
    /// Both choices are the same value.
    SameChoices,
    /// Choosing between true and false gives the condition, or its opposite.
    BooleanChoice,
    /// Swapping the two sides saves negating the condition.
    NegatedCondition,
    /// Two negations cancel.
    DoubleNegation,
    /// Both sides of the branch do the same: nothing.
    EmptyDiamond,
    /// On some paths the condition is a constant, so those go straight to their side of the branch.
    ThreadedBranch,
    /// This input has just been branched on, as in `a && b`, so on its path it is a constant.
    TestedInput,
}

/// Folds constants, branches and phis. It keeps representations, so it can run in any phase.
#[derive(Debug, Default)]
pub struct CommonFolding;

impl Reducer for CommonFolding {
    fn name(&self) -> &'static str {
        "common-folding"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, Branch | Switch | Merge | Phi) || constants::can_fold(opcode)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        match cx.graph.opcode(node) {
            Opcode::Branch => fold_branch(cx, node),
            Opcode::Switch => fold_switch(cx, node),
            Opcode::Merge => diamonds::remove_empty(cx, node),
            Opcode::Phi => fold_phi(cx, node).or_else(|| threading::settle_conditions(cx, node)),
            Opcode::Select => fold_select(cx, node),
            Opcode::DeoptimizeIf | Opcode::DeoptimizeUnless => {
                constants::fold(cx, node).or_else(|| flip_check(cx, node))
            }
            Opcode::BooleanNot => constants::fold(cx, node).or_else(|| {
                Some(Rewrite::to(negated(cx.graph, cx.graph.value(node, 0))?).because(Reason::DoubleNegation))
            }),
            _ => constants::fold(cx, node),
        }
    }
}

/// What `condition` is the opposite of, if it is a negation.
fn negated(graph: &Graph, condition: NodeId) -> Option<NodeId> {
    (graph.opcode(condition) == Opcode::BooleanNot).then(|| graph.value(condition, 0))
}

fn constant_truth(graph: &Graph, condition: NodeId) -> Option<bool> {
    graph.boxed_constant(condition).and_then(Value::as_boolean)
}

/// Sends control straight to the projection of `split` that `is_taken`, and kills the others.
pub(super) fn take_arm(cx: &mut Reducing, split: NodeId, is_taken: impl Fn(Operator) -> bool) -> super::Change {
    let arms: SmallVec<[NodeId; 4]> = cx.graph.users(split).collect();
    for arm in arms {
        cx.replace(arm, if is_taken(cx.graph.op(arm)) { cx.graph.control(split) } else { Graph::DEAD });
    }
    Rewrite::to(Graph::DEAD)
}

fn fold_branch(cx: &mut Reducing, branch: NodeId) -> Option<Rewrite> {
    let condition = cx.graph.value(branch, 0);
    if let Some(truth) = constant_truth(cx.graph, condition) {
        return Some(take_arm(cx, branch, |arm| (arm == Operator::IfTrue) == truth).because(Reason::ConstantCondition));
    }
    let Some(opposite) = negated(cx.graph, condition) else { return threading::thread(cx, branch) };
    let sides: SmallVec<[NodeId; 2]> = cx.graph.users(branch).collect();
    for side in sides {
        cx.graph
            .set_op(side, if cx.graph.opcode(side) == Opcode::IfTrue { Operator::IfFalse } else { Operator::IfTrue });
    }
    let hint = match cx.graph.op(branch) {
        Operator::Branch(Hint::True) => Hint::False,
        Operator::Branch(Hint::False) => Hint::True,
        _ => Hint::None,
    };
    cx.graph.set_op(branch, Operator::Branch(hint));
    cx.graph.set_input(branch, 0, opposite);
    // The new condition may be a phi to thread.
    threading::thread(cx, branch).or(Some(Rewrite::in_place().because(Reason::NegatedCondition)))
}

fn fold_switch(cx: &mut Reducing, switch: NodeId) -> Option<Rewrite> {
    let number = cx.graph.boxed_constant(cx.graph.value(switch, 0))?.as_number();
    let matches = |arm: &Operator| matches!(*arm, Operator::IfValue(value) if Some(f64::from(value)) == number);
    let taken = cx.graph.users(switch).map(|arm| cx.graph.op(arm)).find(matches).unwrap_or(Operator::IfDefault);
    Some(take_arm(cx, switch, |arm| arm == taken).because(Reason::ConstantSwitch))
}

fn fold_phi(cx: &mut Reducing, phi: NodeId) -> Option<Rewrite> {
    let (inputs, first) = (cx.graph.values(phi), cx.graph.value(phi, 0));
    if first == phi || !inputs.iter().all(|&input| input == first || input == phi) {
        return None;
    }
    let merge = cx.graph.control(phi);
    cx.revisit(merge);
    let control = if cx.graph.opcode(merge) == Opcode::Loop { cx.graph.control(merge) } else { merge };
    Some(Rewrite::to(cx.standing_for(phi, first, control)).because(Reason::RedundantPhi))
}

fn fold_select(cx: &mut Reducing, select: NodeId) -> Option<Rewrite> {
    let [condition, if_true, if_false] = cx.graph.operands(select);
    let (chosen, reason) = match [condition, if_true, if_false].map(|input| constant_truth(cx.graph, input)) {
        [Some(truth), ..] => (if truth { if_true } else { if_false }, Reason::ConstantCondition),
        _ if if_true == if_false => (if_true, Reason::SameChoices),
        [_, Some(true), Some(false)] if cx.graph.rep(select) == cx.graph.rep(condition) => {
            (condition, Reason::BooleanChoice)
        }
        [_, Some(false), Some(true)] if cx.graph.rep(select) == cx.graph.rep(condition) => {
            (cx.held(cx.graph.rep(select), Operator::BooleanNot, &[condition]), Reason::BooleanChoice)
        }
        _ => {
            let opposite = negated(cx.graph, condition)?;
            cx.graph.set_inputs(select, crate::ir::Inputs::values(&[opposite, if_false, if_true]));
            return Some(Rewrite::in_place().because(Reason::NegatedCondition));
        }
    };
    Some(Rewrite::to(cx.held_like(select, chosen)).because(reason))
}

fn flip_check(cx: &mut Reducing, check: NodeId) -> Option<Rewrite> {
    let opposite = negated(cx.graph, cx.graph.value(check, 0))?;
    let flipped = match cx.graph.op(check) {
        Operator::DeoptimizeIf(reason) => Operator::DeoptimizeUnless(reason),
        op => Operator::DeoptimizeIf(op.deopt_reason()?),
    };
    cx.graph.set_op(check, flipped);
    cx.graph.set_input(check, 0, opposite);
    Some(Rewrite::in_place().because(Reason::NegatedCondition))
}

fn fail(cx: &mut Reducing, check: NodeId) -> Option<Rewrite> {
    Some(always_fail(cx, check)?.because(Reason::ConstantFailsCheck))
}
