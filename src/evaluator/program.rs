//! A scheduled graph laid out as a list of steps over numbered slots.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use crate::heap::{CodeId, Value};
use crate::ir::{BlockId, FieldAccess, Graph, Lanes, NodeId, Opcode, Operator, Schedule};
use crate::runtime::CodePoint;

/// Takes the results that nothing reads.
const UNUSED_SLOT: u32 = 0;

/// One node, or with the operator Merge a jump that sets the phis of its target.
pub(super) struct Step {
    pub op: Operator,
    pub node: NodeId,
    pub point: CodePoint,
    pub block: BlockId,
    pub has_meaning: bool,
    pub is_on_vectors: bool,
    /// Its block ends with it.
    pub is_last: bool,
    /// The slot of its value. For a jump, the first of the consecutive slots of the phis.
    pub result: u32,
    inputs: Range<u32>,
}

/// A graph that is ready to be evaluated.
pub struct Program {
    pub(super) id: CodeId,
    pub(super) graph: Rc<Graph>,
    pub(super) schedule: Schedule,
    pub(super) steps: Vec<Step>,
    /// The first step of each block.
    pub(super) starts: Vec<u32>,
    /// The slots of a fresh frame, with the constants in place.
    pub(super) template: Vec<Value>,
    /// For each slot, whether the collector looks at it.
    pub(super) is_root: Vec<bool>,
    /// The Parameter or OsrValue nodes.
    pub(super) incoming: Vec<NodeId>,
    /// Its frames must leave for the interpreter as their calls return.
    pub(super) is_invalid: Cell<bool>,
    node_slots: Vec<u32>,
    operands: Vec<u32>,
}

/// A vector has a slot for each lane.
pub(super) fn slot_count(graph: &Graph, node: NodeId) -> usize {
    graph.rep(node).lanes().map_or(1, Lanes::count)
}

/// Its object keeps such a list alive while it is in use. Afterwards `unshift` may write values over its header.
fn gives_elements(op: Operator) -> bool {
    op == Operator::MaybeGrowFastElements || op == Operator::LoadField(FieldAccess::ELEMENTS)
}

impl Program {
    /// Lays out `graph`, as it stands after any phase, as the code `id`.
    pub fn new(id: CodeId, graph: Rc<Graph>, schedule: Schedule) -> Self {
        let mut node_slots = vec![UNUSED_SLOT; graph.node_count()];
        let mut template = vec![Value::UNDEFINED];
        let mut slot_of = |node: NodeId| {
            let slot = &mut node_slots[node.index()];
            if *slot == UNUSED_SLOT && graph.opcode(node).has_value() {
                *slot = template.len() as u32;
                template.resize(
                    template.len() + slot_count(&graph, node),
                    graph.boxed_constant(node).unwrap_or(Value::UNDEFINED),
                );
            }
            *slot
        };
        for block in schedule.blocks() {
            slot_of(schedule[block].head);
            schedule.phis(block).iter().for_each(|&phi| _ = slot_of(phi));
        }

        let (mut steps, mut starts, mut operands, mut incoming) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for block in schedule.blocks() {
            starts.push(steps.len() as u32);
            let mut add =
                |op: Operator, node: NodeId, result: NodeId, values: &mut dyn Iterator<Item = NodeId>, is_last| {
                    let start = operands.len() as u32;
                    for value in values {
                        operands.extend((slot_of(value)..).take(slot_count(&graph, value)));
                    }
                    let (inputs, point) = (start..operands.len() as u32, graph.code_point(graph.origin(node)));
                    let is_on_vectors = op != Operator::Merge && graph.is_on_vectors(node);
                    let has_meaning = op.opcode().has_meaning() && !is_on_vectors;
                    steps.push(Step {
                        op,
                        node,
                        point,
                        block,
                        has_meaning,
                        is_on_vectors,
                        is_last,
                        result: slot_of(result),
                        inputs,
                    });
                };
            let terminator = schedule[block].terminator;
            for &node in schedule.body(block).iter().chain(&terminator) {
                if matches!(graph.opcode(node), Opcode::Parameter | Opcode::OsrValue) {
                    incoming.push(node);
                }
                add(graph.op(node), node, node, &mut graph.values(node).iter().copied(), Some(node) == terminator);
            }
            if terminator.is_none() {
                let target = schedule.successors(block)[0];
                let (phis, head) = (schedule.phis(target), schedule[target].head);
                let mut values = phis.iter().map(|&phi| graph.value(phi, schedule.predecessor_index(block)));
                add(Operator::Merge, head, phis.first().copied().unwrap_or(head), &mut values, true);
            }
        }
        let mut is_root = vec![true; template.len()];
        steps.iter().filter(|step| gives_elements(step.op)).for_each(|step| is_root[step.result as usize] = false);
        let is_invalid = Cell::new(false);
        Program { id, graph, schedule, steps, starts, template, is_root, incoming, is_invalid, node_slots, operands }
    }

    /// Makes its frames deoptimize when they are next resumed.
    pub fn invalidate(&self) {
        self.is_invalid.set(true);
    }

    #[inline]
    pub(super) fn slot_of(&self, node: NodeId) -> usize {
        self.node_slots[node.index()] as usize
    }

    /// The slots of the value inputs of `step`.
    #[inline]
    pub(super) fn inputs(&self, step: &Step) -> &[u32] {
        &self.operands[step.inputs.start as usize..step.inputs.end as usize]
    }
}
