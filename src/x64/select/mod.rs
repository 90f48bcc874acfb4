//! Instruction selection: one forward pass over the schedule.
//!
//! Every node gets its instructions where it stands. A user that can do a node's work itself (a comparison in a
//! branch, a load in an addition) just does, and the instructions that nothing needs are removed afterwards.

mod arithmetic;
mod calls;
mod conditions;
mod control;
mod conversions;
mod exits;
mod memory;
mod operands;
mod survey;
mod vectors;

use regalloc2::{Operand, VReg};

use super::Options;
use super::instruction::{Held, Op};
use super::listing::Names;
use super::program::{Instruction, Program, Span};
use crate::ir::{BlockId, Effects, Graph, NodeId, Operator, Schedule};
use crate::runtime::Loan;
use survey::Facts;

/// Turns a scheduled graph into macro instructions.
pub fn select(vm: &mut dyn Loan, graph: &Graph, schedule: &Schedule, options: Options, names: &mut Names) -> Program {
    let mut selector = Selector {
        vm,
        graph,
        schedule,
        options,
        names,
        program: Program::default(),
        facts: survey::survey(graph, schedule),
        block: BlockId::ENTRY,
        node: Graph::START,
        position: 0,
        epoch: 0,
        calls: 0,
        pending: Pending::default(),

        call_result: None,
        entry_needs: calls::EntryNeeds::default(),
    };
    let nodes: usize = schedule.blocks().map(|block| schedule.nodes(block).len() + 1).sum();
    selector.program.instructions.reserve(2 * nodes);
    selector.program.operands.reserve(8 * nodes);
    schedule.blocks().for_each(|block| selector.select_block(block));
    selector.program
}

/// The parts of the instruction that is being put together.
#[derive(Default)]
struct Pending {
    operands: Vec<Operand>,
    held: Vec<Held>,
    exit_values: u32,
    keeps_alive: Option<VReg>,
    /// Tells it from earlier ones.
    serial: u32,
}

struct Selector<'a> {
    vm: &'a mut dyn Loan,
    graph: &'a Graph,
    schedule: &'a Schedule,
    options: Options,
    names: &'a mut Names,
    program: Program,
    facts: Vec<Facts>,
    block: BlockId,
    node: NodeId,
    /// How many nodes come before this one in the schedule.
    position: u32,
    /// Changes with the block and at each write. A load can move to a user in the same epoch.
    epoch: u32,
    /// How many calls have been selected.
    calls: u32,
    pending: Pending,
    /// What the latest generic node gave, be it a value or not.
    call_result: Option<VReg>,
    entry_needs: calls::EntryNeeds,
}

impl Selector<'_> {
    fn select_node(&mut self, node: NodeId) {
        self.node = node;
        self.facts[node.index()].epoch = self.epoch;
        let op = self.graph.op(node);
        let is_selected = self.select_vector(op)
            || self.select_arithmetic(op)
            || self.select_memory(op)
            || self.select_conversion(op)
            || self.select_condition(op)
            || self.select_call(op);
        if !is_selected && self.facts[node.index()].same_as == node {
            self.operate();
        }
        self.vm.give_back();
        self.define_address(node);
        if matches!(op.opcode().effects(), Effects::Writes | Effects::Calls) {
            self.epoch += 1;
            self.current_block().writes = true;
        }
    }

    /// Leaves the node to the runtime, which has its meaning.
    fn operate(&mut self) {
        let opcode = self.graph.opcode(self.node);
        let target = opcode.has_value().then(|| self.define());
        if opcode.effects() == Effects::Checks {
            self.add_exit();
        }
        self.hold_inputs();
        self.emit(Op::Operate { target, only_if: None });
    }

    fn current_block(&mut self) -> &mut super::program::ProgramBlock {
        &mut self.program.blocks[self.block.index()]
    }

    /// Appends an instruction of the current node, with the operands that were given since the last one.
    fn emit(&mut self, op: Op) {
        let effects = self.graph.opcode(self.node).effects();
        let is_removable = matches!(effects, Effects::Pure | Effects::Pinned | Effects::Reads);
        self.emit_as(op, is_removable && !op.is_safepoint() && !op.is_branch());
    }

    fn emit_as(&mut self, op: Op, is_pure: bool) {
        let (program, pending) = (&mut self.program, &mut self.pending);
        let (operands_start, held_start) = (program.operands.len(), program.held.len());
        program.operands.append(&mut pending.operands);
        program.held.append(&mut pending.held);
        program.instructions.push(Instruction {
            op,
            node: self.node,
            operands: Span::since(operands_start, &program.operands),
            held: Span::since(held_start, &program.held),
            exit_values: std::mem::take(&mut pending.exit_values),
            keeps_alive: pending.keeps_alive.take(),
            is_pure,
        });
        pending.serial += 1;
        self.current_block().calls |= op.is_call();
        self.calls += u32::from(op.is_call());
    }

    /// Appends a pure instruction ahead of the one that is being put together.
    fn emit_first(&mut self, op: Op, operands: &[Operand]) {
        let operands = Span::append(&mut self.program.operands, operands.iter().copied());
        self.program.instructions.push(Instruction { operands, is_pure: true, ..Instruction::bare(op, self.node) });
    }

    fn inputs<const N: usize>(&self) -> [NodeId; N] {
        self.graph.operands(self.node)
    }

    /// The operator of the node that really computes `node`.
    fn producer(&self, node: NodeId) -> (NodeId, Operator) {
        let node = self.facts[node.index()].same_as;
        (node, self.graph.op(node))
    }

    /// Whether the current node is the only user of `node`, and in the same block.
    fn covers(&self, node: NodeId) -> bool {
        self.facts[node.index()].use_count == 1 && self.schedule.block_of(node) == Some(self.block)
    }
}
