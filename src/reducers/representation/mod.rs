//! Representation selection: decides how each value is held, and converts it where a user needs it otherwise.
//!
//! 1. `idioms` fuses checks with the arithmetic that they check, and spells out a few operators for integers.
//! 2. What each user needs of its inputs flows backwards to a fixpoint: often only the low 32 bits.
//! 3. `plan` picks each node's operator and representation from its types and from what is needed of it.
//! 4. `changes` puts a conversion on each edge whose ends disagree.
//!
//! No check is dropped because its result is only truncated: types that were derived from it would turn false.
//! Speculation leaves such checks out in the first place.

mod changes;
mod idioms;
mod plan;

use changes::Changes;
use plan::{Demand, Plan, plan};

use super::typer::arithmetic::identify_zeros;
use super::typer::inputs_first;
use super::{Outcome, Reducing};
use crate::ir::{Graph, Inputs, Layer, NodeId, Operator, Output, Rep, Type};
use crate::reasons;

reasons! {
    /// The operands are integers, so the processor's own test for overflow does the checking.
    FusedCheck,
    /// The operands are int32s, so integer instructions do this.
    IntegerIdiom,
    /// The value is {type}, so the check cannot fail.
    NeedlessCheck,
    /// No more checks will be moved here.
    SpentCheckpoint,
    /// The result is an int32, but the runtime may box it as a double, so it is unboxed before use.
    LooselyBoxed,
    /// The result is {type}, which 32 bits hold.
    FitsWord,
    /// Every user wants only the low 32 bits.
    Truncated,
    /// The result is {type}, which a 64-bit register holds exactly.
    FitsInt64,
    /// The result is {type}, which takes a double.
    NeedsDouble,
    /// The operands are {type}, and are compared as such.
    ComparedUnboxed,
    /// The value is {type}, so it needs no tag.
    NeedsNoTag,
    /// An input is held in another way than this node needs it.
    ConvertedInputs,
}

/// Gives every node of a trimmed graph its representation.
pub fn select_representations(cx: &mut Reducing) {
    cx.reducer = "representation";
    idioms::prepare(cx);
    cx.graph.trim();
    let order = inputs_first(cx.graph, |_| true);
    let plans = propagate(cx.graph, &order);
    let mut changes =
        Changes::new(cx.graph.node_count(), order.iter().zip(&plans).map(|(&node, plan)| (node, plan.rep)));
    for (&node, plan) in order.iter().zip(&plans) {
        lower(cx, &mut changes, node, plan);
    }
}

/// The plan for each node of `order`, once all that its users need of it is known.
fn propagate(graph: &Graph, order: &[NodeId]) -> Vec<Plan> {
    let mut demands = vec![Demand::default(); graph.node_count()];
    // The position of each node that has a plan.
    let mut positions = vec![u32::MAX; graph.node_count()];
    let mut plans = vec![Plan::NONE; order.len()];
    let mut pending: Vec<u32> = (0..order.len() as u32).collect();
    while let Some(position) = pending.pop() {
        let node = order[position as usize];
        let chosen = plan(graph, node, demands[node.index()]);
        positions[node.index()] = position;
        for (index, input) in graph.values(node).iter().enumerate() {
            let demand = &mut demands[input.index()];
            if demand.raise(chosen.need(index)) && positions[input.index()] != u32::MAX {
                pending.push(std::mem::replace(&mut positions[input.index()], u32::MAX));
            }
        }
        plans[position as usize] = chosen;
    }
    plans
}

fn lower(cx: &mut Reducing, changes: &mut Changes, node: NodeId, plan: &Plan) {
    let (op, ty) = (cx.graph.op(node), cx.graph.ty(node));
    if matches!(op, Operator::FrameState(_)) {
        return;
    }
    cx.graph.current_origin = cx.graph.origin(node);
    let mut has_changes = false;
    for index in 0..cx.graph.values(node).len() {
        let input = cx.graph.value(node, index);
        let converted = changes.convert(cx, node, input, plan.need(index));
        has_changes |= converted != input;
        cx.graph.set_input(node, index, converted);
    }
    if plan.op != op {
        cx.graph.set_op(node, plan.op);
        if matches!(op, Operator::TypeGuard(_)) {
            cx.graph.set_inputs(node, Inputs::values(&cx.graph.operands::<1>(node)));
        }
    }
    if plan.rep != Rep::Tagged {
        cx.graph.set_rep(node, plan.rep);
    }
    let is_chosen = plan.op != op || (plan.rep != Rep::Tagged && op.output() == Output::Selected);
    let held = held_type(ty, plan.rep);
    if is_chosen && held != ty {
        cx.graph.set_type(node, held);
    }
    let reason = match plan.rep {
        _ if !is_chosen && !has_changes => return,
        _ if !is_chosen => Reason::ConvertedInputs,
        Rep::Int32 | Rep::Uint32 if held == identify_zeros(ty) => Reason::FitsWord,
        Rep::Int32 | Rep::Uint32 => Reason::Truncated,
        Rep::Int64 => Reason::FitsInt64,
        Rep::Float64 => Reason::NeedsDouble,
        Rep::Bit if plan.op.opcode().layer() == Layer::Machine => Reason::ComparedUnboxed,
        _ => Reason::NeedsNoTag,
    };
    cx.fact("type", |cx| match reason {
        Reason::ComparedUnboxed => cx.graph.ty(cx.graph.value(node, 0)).union(cx.graph.ty(cx.graph.value(node, 1))),
        _ => ty,
    });
    cx.report(node, Outcome::ChangedInPlace, reason);
}

/// What a node of type `ty` really holds when it is held as `rep`.
fn held_type(ty: Type, rep: Rep) -> Type {
    let integers = Type::held_in(rep);
    if !integers.is(Type::SAFE_INTEGER) {
        return ty;
    }
    Some(identify_zeros(ty)).filter(|ty| ty.is(integers)).unwrap_or(integers)
}
