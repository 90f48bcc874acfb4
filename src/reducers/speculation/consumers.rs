//! Looks ahead at what a result is used for. The answers only steer bets, so they need not be certain.

use crate::ir::{EdgeKind, Graph, Input, NodeId, Opcode, Use};
use crate::reducers::typer::on_numbers;

/// How many uses one question looks at.
const BUDGET: u32 = 48;

pub(super) fn is_bitwise(opcode: Opcode) -> bool {
    on_numbers(opcode).is_some_and(|(op, _)| op.input(0) == Input::Word32)
}

fn is_additive(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::JSAdd | Opcode::JSSubtract)
}

/// The uses that compute with `node`.
fn consumers(graph: &Graph, node: NodeId) -> impl Iterator<Item = Use> {
    graph.uses(node).filter(|edge| edge.kind == EdgeKind::Value && graph.opcode(edge.user) != Opcode::FrameState)
}

fn truncates(graph: &Graph, edge: Use) -> bool {
    let opcode = graph.opcode(edge.user);
    is_bitwise(opcode) || matches!(opcode, Opcode::NumberToInt32 | Opcode::NumberToUint32 | Opcode::Int32Mul)
}

/// Whether only the low 32 bits of `node` matter, to bitwise operators or to sums that they wrap.
pub(super) fn is_only_truncated(graph: &Graph, node: NodeId) -> bool {
    fn all(graph: &Graph, node: NodeId, budget: &mut u32) -> bool {
        let mut uses = consumers(graph, node).peekable();
        uses.peek().is_some()
            && uses.all(|edge| {
                *budget = budget.saturating_sub(1);
                *budget > 0
                    && (truncates(graph, edge)
                        || (is_additive(graph.opcode(edge.user)) && all(graph, edge.user, budget)))
            })
    }
    all(graph, node, &mut { BUDGET })
}

/// Whether `node` has one user, which needs no check and cannot tell 0 from -0: a bitwise operator with a constant
/// or, if `may_compare`, a comparison with one.
pub(super) fn is_consumed_at_once(graph: &Graph, node: NodeId, may_compare: bool) -> bool {
    use Opcode::*;
    let mut uses = consumers(graph, node);
    let (Some(Use { user, .. }), None) = (uses.next(), uses.next()) else { return false };
    let compares = matches!(
        graph.opcode(user),
        JSEqual | JSNotEqual | JSStrictEqual | JSStrictNotEqual | JSLessThan | JSGreaterThan | JSToBoolean
    );
    // A value that is kept in a variable is in the frame states of other instructions.
    let is_own_state = |state| graph.opcode(state) != FrameState || Some(state) == graph.frame_state(user);
    (is_bitwise(graph.opcode(user)) || (may_compare && compares))
        && graph.values(user).iter().all(|&operand| operand == node || graph.opcode(operand) == NumberConstant)
        && graph.users(node).all(is_own_state)
}

/// Whether `node` is held across an instruction that is likely to keep a check, whose exit then needs it exactly.
pub(super) fn outlasts_a_check(graph: &Graph, node: NodeId) -> bool {
    let is_of_consumer = |state| consumers(graph, node).any(|edge| graph.frame_state(edge.user) == Some(state));
    let mut states = graph.users(node).take(BUDGET as usize).filter(|&user| graph.opcode(user) == Opcode::FrameState);
    let is_checked = |state| {
        graph.users(state).any(|user| {
            matches!(
                graph.opcode(user),
                Opcode::JSLoadProperty | Opcode::JSLoadNamed | Opcode::JSMultiply | Opcode::CheckBounds
            )
        })
    };
    states.any(|state| !is_of_consumer(state) && is_checked(state))
}

/// Whether `node`, or a sum or product of it, goes into a bitwise operator, a remainder or an index.
pub(super) fn feeds_integer_code(graph: &Graph, node: NodeId) -> bool {
    fn any(graph: &Graph, node: NodeId, budget: &mut u32) -> bool {
        consumers(graph, node).any(|edge| {
            *budget = budget.saturating_sub(1);
            match graph.opcode(edge.user) {
                Opcode::JSModulus | Opcode::CheckSmi | Opcode::CheckSafeInteger => true,
                Opcode::JSLoadProperty | Opcode::JSStoreProperty => edge.index == 1,
                Opcode::JSAdd | Opcode::JSSubtract | Opcode::JSMultiply => *budget > 0 && any(graph, edge.user, budget),
                _ => truncates(graph, edge),
            }
        })
    }
    any(graph, node, &mut { BUDGET })
}
