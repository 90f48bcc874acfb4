//! Keeps the globals, captured variables and fields that a loop both reads and writes in registers.
//!
//! Every store still happens, so memory is right whenever the loop is left. Only the loads go: each becomes the value
//! that was stored last, by way of phis, which also lets the typer see such a variable count.

use smallvec::SmallVec;

use super::counted_loop::is_invariant;
use super::loop_entry::LoopEntry;
use super::memory_effects::{LoopWrites, Memory, has_lost_owner, is_code_check, owner, resuming_loops};
use super::{Reducing, Rewrite};
use crate::ir::{BlockId, ControlFlow, FieldAccess, Graph, Inputs, NodeId, Opcode, Operator, Slot, Type};

crate::reasons! {
    /// Only this loop's own stores change this, so its value is carried from turn to turn and not loaded again.
    CarriedInRegister,
}

/// More would only be spilled.
const MAX_VARIABLES: usize = 8;

type Values = SmallVec<[NodeId; MAX_VARIABLES]>;

/// One field of one cell.
#[derive(Clone, Copy)]
struct Variable {
    base: NodeId,
    access: FieldAccess,
}

/// Runs the pass over the outermost loops that have no calls.
pub fn promote_variables(cx: &mut Reducing) {
    if !cx.graph.contains(Opcode::Loop) {
        return;
    }
    let flow = cx.graph.control_flow();
    let (writes, resuming) = (LoopWrites::new(cx.graph, &flow), resuming_loops(cx.graph, &flow));
    for header in flow.blocks().filter(|&block| flow[block].is_loop_header() && !writes.has_calls(block)) {
        if flow.outer_loop(header).is_none_or(|outer| writes.has_calls(outer)) {
            let variables = find_variables(cx, &flow, &writes, header, resuming.contains(&header));
            if let Some(entry) = LoopEntry::find(cx.graph, &flow, header).filter(|_| !variables.is_empty()) {
                promote(cx, &flow, header, entry, &variables);
            }
        }
    }
}

/// The variables of the loop at `header`, those of inner loops first.
fn find_variables(
    cx: &Reducing,
    flow: &ControlFlow,
    writes: &LoopWrites,
    header: BlockId,
    resumes: bool,
) -> Vec<Variable> {
    /// Each is compared with all the loop's effects.
    const MAX_TRIED: usize = 4 * MAX_VARIABLES;
    let graph = &*cx.graph;
    let mut blocks: Vec<BlockId> = flow.loop_blocks(header).collect();
    blocks.sort_by_key(|&block| std::cmp::Reverse(flow[block].loop_depth));
    let effects = || blocks.iter().flat_map(|&block| flow.effects(block)).copied();
    let checks_code = effects().any(|node| is_code_check(graph, node));
    let mut tried: Vec<Variable> = Vec::new();
    for node in effects() {
        if let Operator::LoadField(access) = graph.op(node)
            && matches!(access.slot, Slot::CellValue(_) | Slot::ContextSlot(_) | Slot::Property(_) | Slot::ArrayLength)
            && writes.stores_to(header, Memory::Field(access.slot))
            && tried.len() < MAX_TRIED
            && position(graph, &tried, node).is_none()
            && is_invariant(graph, flow, header, graph.value(node, 0))
            && !has_lost_owner(graph, node)
            && !(checks_code && cx.may_rest_on_code_check(node))
            && !(resumes && cx.may_rest_on_resumption(node))
        {
            tried.push(Variable { base: graph.value(node, 0), access });
        }
    }
    tried.retain(|&variable| !effects().any(|node| interferes(graph, variable, node)));
    tried.truncate(MAX_VARIABLES);
    tried
}

/// Whether `node` may write `variable` by another name, or is the test that makes it safe to load.
fn interferes(graph: &Graph, variable: Variable, node: NodeId) -> bool {
    let (op, Some(&base)) = (graph.op(node), graph.values(node).first()) else { return false };
    let is_other_constant = graph.opcode(base).is_constant() && graph.opcode(variable.base).is_constant();
    match op {
        Operator::CheckMaps(_) | Operator::CheckField(_) | Operator::CompareMaps(_) => {
            owner(graph, base) == owner(graph, variable.base)
        }
        Operator::StoreField(access) if access.slot == Slot::Shape => owner(graph, base) == owner(graph, variable.base),
        Operator::StoreField(_) if base == variable.base || is_other_constant => false,
        _ => Memory::written_by(&op) == Some(Memory::Field(variable.access.slot)),
    }
}

/// Which of `variables` is loaded or stored by `node`.
fn position(graph: &Graph, variables: &[Variable], node: NodeId) -> Option<usize> {
    let (Operator::LoadField(access) | Operator::StoreField(access)) = graph.op(node) else { return None };
    variables.iter().position(|variable| variable.access.slot == access.slot && variable.base == graph.value(node, 0))
}

fn promote(cx: &mut Reducing, flow: &ControlFlow, header: BlockId, entry: LoopEntry, variables: &[Variable]) {
    let load = |variable: &Variable| {
        entry.append(cx.graph, Operator::LoadField(variable.access), &[variable.base], entry.blamed)
    };
    let initial: Values = variables.iter().map(load).collect();
    // Both are indexed from the header on.
    let (mut at_start, mut at_end): (Vec<Values>, Vec<Values>) = Default::default();
    for block in flow.loop_blocks(header) {
        let arriving =
            |from: &BlockId| from.index().checked_sub(header.index()).map_or(&initial, |index| &at_end[index]);
        let predecessors = flow.predecessors(block);
        let is_loop = flow[block].is_loop_header();
        let paths: Vec<&Values> = match is_loop {
            true => vec![arriving(&predecessors[0]); 2],
            false => predecessors.iter().map(arriving).collect(),
        };
        let mut values: Values =
            (0..variables.len()).map(|index| join(cx.graph, flow[block].head, &paths, index)).collect();
        at_start.push(values.clone());
        for &node in flow.effects(block) {
            match position(cx.graph, variables, node) {
                Some(index) if cx.graph.opcode(node) == Opcode::StoreField => values[index] = cx.graph.value(node, 1),
                Some(index) => {
                    _ = cx.rewrite(node, |cx| {
                        Some(Rewrite::to(cx.in_place_of_load(node, values[index])).because(Reason::CarriedInRegister))
                    })
                }
                None => {}
            }
        }
        if let &[next] = flow.successors(block)
            && next <= block
        {
            let phis = &at_start[next.index() - header.index()];
            phis.iter().zip(&values).for_each(|(&phi, &value)| cx.graph.set_input(phi, 1, value));
        }
        at_end.push(values);
    }
}

/// The value of the variable at `index` where `paths` meet at `head`.
fn join(graph: &mut Graph, head: NodeId, paths: &[&Values], index: usize) -> NodeId {
    let column: SmallVec<[NodeId; 4]> = paths.iter().map(|values| values[index]).collect();
    if graph.opcode(head) != Opcode::Loop && column.iter().all(|&value| value == column[0]) {
        return column[0];
    }
    graph.current_origin = graph.origin(head);
    let phi = graph.add(Operator::Phi, Inputs { values: &column, controls: &[head], ..Inputs::NONE });
    graph.set_type(phi, Type::ANY);
    phi
}
