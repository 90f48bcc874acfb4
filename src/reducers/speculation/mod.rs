//! Speculation: what an operator has seen enters the graph as checks around its generic node.
//!
//! The node stays, and typed lowering later acts on the checks' types alone. Once its operands are checked, the
//! operation has no effects, so a check on its result may deoptimize to the state before it.

mod bets;
mod consumers;
mod loop_entries;

use bets::{Bets, Operand};
use smallvec::SmallVec;

use super::typer::{on_numbers, passes, type_node};
use super::{Reducer, Reducing, Rewrite};
use crate::ir::{Graph, NodeId, Opcode, Operator, Type};
use crate::reasons;

reasons! {
    /// This operator has only seen int32s, and only given them. Checks now make sure of both.
    SawInt32Results,
    /// This operator has only given integers that a double holds exactly, and its result is used as an integer.
    SawSafeIntegerResults,
    /// This operator has only seen integers. Checks now make sure of that.
    SawIntegers,
    /// This operator has only seen numbers. Checks now make sure of that.
    SawNumbers,
    /// This operator has only seen values that convert to numbers without running code.
    SawPlainPrimitives,
    /// This operator has only seen strings, or joined strings with numbers.
    SawStrings,
    /// This comparison has only seen values that are equal just when they are identical.
    SawIdentities,
    /// This variable is {kind} on every turn of the loop, so its first value is checked to be one too.
    UnboxedLoopVariable,
    /// This operator has never run, so nothing is known of its operands.
    NeverRan,
    /// This operator has seen {operands}, which no cheap check covers.
    MixedOperands,
    /// A check here has failed before, or the code may not deoptimize.
    MayNotBet,
}

/// Puts checks on the operands and results of generic operators.
#[derive(Debug, Default)]
pub struct Speculation {
    /// The loop phis whose back edges are still to be looked at.
    loop_phis: Vec<NodeId>,
}

impl Reducer for Speculation {
    fn name(&self) -> &'static str {
        "speculation"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        on_numbers(opcode).is_some()
            || (opcode.as_binary().is_some() && !matches!(opcode, JSInstanceOf | JSHasProperty))
            || matches!(opcode, JSToNumber | JSToNumeric | JSToString | JSToPrimitiveKey | Phi)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        if cx.graph.opcode(node) == Opcode::Phi {
            self.loop_phis.extend(Some(node).filter(|&phi| super::typer::is_loop_phi(cx.graph, phi)));
            return None;
        }
        speculate(cx, node)
    }

    fn finalize(&mut self, cx: &mut Reducing) {
        self.loop_phis.sort_unstable();
        self.loop_phis.dedup();
        for phi in self.loop_phis.drain(..) {
            if !cx.graph.is_killed(phi) {
                loop_entries::check_entry(cx, phi);
            }
        }
    }
}

/// What can be seen of the type of `node` before the typer has run.
fn evident_type(graph: &Graph, node: NodeId) -> Type {
    graph.ty(node).intersect(type_node(graph, node))
}

/// Lets the users of `node` see its evident type, so that they add no needless checks.
fn publish_type(cx: &mut Reducing, node: NodeId) {
    let ty = evident_type(cx.graph, node);
    if cx.compilation.has_typing && ty != cx.graph.ty(node) {
        cx.graph.set_type(node, ty);
    }
}

fn may_bet(cx: &Reducing, node: NodeId, check: Operator) -> bool {
    check.deopt_reason().is_some_and(|reason| cx.may_speculate(node, reason))
}

fn speculate(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (graph, op) = (&*cx.graph, cx.graph.op(node));
    let checks_result = |user: NodeId| {
        matches!(graph.opcode(user), Opcode::CheckSmi | Opcode::CheckSafeInteger)
            && graph.frame_state(user) == graph.frame_state(node)
    };
    if graph.users(node).any(checks_result) {
        return None;
    }
    let Some(feedback) = cx.vm.operator_feedback(graph.code_point(graph.origin(node))) else {
        return cx.refuse(Reason::NeverRan);
    };
    let mut values: SmallVec<[NodeId; 2]> = graph.values(node).into();
    let operands: SmallVec<[Operand; 2]> = values
        .iter()
        .zip([feedback.left, feedback.right])
        .map(|(&value, seen)| Operand::new(graph, value, seen))
        .collect();
    let Some(Bets { operands: checks, result, reason }) = bets::choose(cx, node, &operands, feedback.result) else {
        cx.fact("operands", |_| match [feedback.left, feedback.right].map(bets::describe) {
            [left, right] if left == right || feedback.right.is_empty() => left.to_string(),
            [left, right] => format!("{left} on the left and {right} on the right"),
        });
        return cx.refuse(Reason::MixedOperands);
    };
    let needed = |(operand, check): (&Operand, Option<Operator>)| check.filter(|&check| !passes(check, operand.ty));
    let checks: SmallVec<[Option<Operator>; 2]> = operands.iter().zip(checks).map(needed).collect();
    if !checks.iter().flatten().all(|&check| may_bet(cx, node, check)) {
        return cx.refuse(Reason::MayNotBet);
    }
    for (index, check) in checks.iter().enumerate() {
        publish_type(cx, values[index]);
        match *check {
            Some(_) if index == 1 && checks[0] == *check && cx.graph.value(node, 0) == values[1] => {
                values[1] = values[0]
            }
            Some(check) => {
                values[index] = cx.emit(check, &[values[index]]);
                publish_type(cx, values[index]);
            }
            None => {}
        }
    }
    if let Some(check) = result {
        let copy = cx.emit(op, &values);
        publish_type(cx, copy);
        let checked = cx.emit(check, &[copy]);
        publish_type(cx, checked);
        let is_int32 = matches!(check, Operator::CheckSmi(_));
        return Some(Rewrite::to(checked).because(if is_int32 {
            Reason::SawInt32Results
        } else {
            Reason::SawSafeIntegerResults
        }));
    }
    values.iter().enumerate().for_each(|(index, &value)| cx.graph.set_input(node, index, value));
    checks.iter().any(Option::is_some).then(|| {
        publish_type(cx, node);
        Rewrite::in_place().because(reason)
    })
}
