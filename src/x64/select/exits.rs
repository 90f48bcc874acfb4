//! Tells an instruction where the values are that the runtime may read. None is boxed or loaded just for that.

use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos};
use smallvec::SmallVec;

use super::super::assembler::{Gpr, Width};
use super::super::fixed::Direct;
use super::super::instruction::{Held, Home, Op, Passing, Test};
use super::Selector;
use super::operands::whole;
use super::survey::is_boxed_at_each_use;
use crate::ir::{Effects, NodeId, Operator, Rep};

impl Selector<'_> {
    /// Adds the values of the current check's exit. The instruction must jump there before it writes a late result.
    pub(super) fn add_exit(&mut self) {
        self.add_exit_at(OperandPos::Early);
    }

    pub(super) fn add_exit_at(&mut self, when: OperandPos) {
        if when == OperandPos::Late {
            // The operands so far are gone by then, and cannot be shared.
            self.pending.serial += 1;
        }
        self.graph.for_each_exit_value(self.node, |value| self.hold(value, when));
        self.pending.exit_values = self.pending.held.len() as u32;
    }

    pub(super) fn exit_if(&mut self, test: Test) {
        self.add_exit();
        self.emit(Op::ExitIf(test));
    }

    /// Adds the current node's inputs, for the runtime to execute it.
    pub(super) fn hold_inputs(&mut self) {
        let inputs = self.graph.values(self.node);
        match Direct::of(self.graph.op(self.node)).map(Direct::parameters).unwrap_or_default() {
            [] => inputs.iter().for_each(|&input| self.hold(input, OperandPos::Early)),
            parameters => {
                let passed = parameters.iter().map(|&(register, input, is_bare)| (register, inputs[input], is_bare));
                self.pass(&mut passed.collect::<SmallVec<[_; 3]>>());
            }
        }
    }

    /// Holds boxed values for their registers, or just their payloads where the flag says so.
    pub(super) fn pass(&mut self, values: &mut [(Gpr, NodeId, bool)]) -> Passing {
        values.sort_unstable_by_key(|(register, ..)| register.0);
        let mut passing = Passing::default();
        for &mut (register, node, wants_payload) in values {
            passing.add(register, wants_payload);
            let (producer, _) = self.producer(node);
            let unboxed = is_boxed_at_each_use(self.graph, producer).then(|| self.graph.value(producer, 0));
            let node = unboxed.or_else(|| self.cell_for(producer)).unwrap_or(node);
            let rep = self.graph.rep(node);
            let held = match self.constant_bits(node).map(|bits| super::super::sites::boxed(bits, rep)) {
                Some(value) => {
                    self.name_cell(value, if wants_payload { value.payload().into() } else { value.bits() }, "");
                    Held::Constant(value)
                }
                None => Held::Bits { home: self.anywhere(node, OperandPos::Early), rep },
            };
            self.pending.held.push(held);
        }
        passing
    }

    /// The cell that stands in for `boxed`, once a call has come between, so that only one of them is kept across it.
    pub(super) fn cell_for(&self, boxed: NodeId) -> Option<NodeId> {
        let facts = &self.facts[boxed.index()];
        facts.unboxed.filter(|&cell| facts.calls_when_unboxed < self.calls && self.is_available_cell(cell))
    }

    fn is_available_cell(&self, node: NodeId) -> bool {
        matches!(self.graph.rep(node), Rep::Cell(_)) && self.is_available(node)
    }

    /// Lets later exits take the current node in place of `boxed`, whose value it has.
    pub(super) fn stand_in_for(&mut self, boxed: NodeId) {
        let boxed = self.facts[boxed.index()].same_as;
        let known = self.facts[boxed.index()].unboxed;
        if known.is_none_or(|known| !self.is_available(known)) {
            self.facts[boxed.index()].unboxed = Some(self.node);
            self.facts[boxed.index()].calls_when_unboxed = self.calls;
        }
    }

    /// Whether boxing what `change` has unboxed gives it the tag that it had. Without types it may not.
    pub(super) fn keeps_tag(&self, change: NodeId) -> bool {
        super::super::sites::boxed(0, self.graph.rep(change)).kind() == self.kinds(self.graph.value(change, 0))
    }

    fn is_available(&self, earlier: NodeId) -> bool {
        self.schedule.block_of(earlier).is_some_and(|block| self.schedule.dominates(block, self.block))
    }

    fn hold(&mut self, node: NodeId, when: OperandPos) {
        let node = self.cheapest_form(node);
        let held = if let Some(bits) = self.constant_bits(node) {
            let constant = self.graph.boxed_constant(self.facts[node.index()].same_as);
            let rep = self.graph.rep(node);
            Held::Constant(
                constant.filter(|_| !rep.is_word32()).unwrap_or_else(|| super::super::sites::boxed(bits, rep)),
            )
        } else if let Some(load) = self.unloaded_value(node).filter(|_| when == OperandPos::Early) {
            let (cell, index, offset) = self.parts_of(load);
            let [cell, index] = [cell, index].map(|part| part.map(|part| self.anywhere(part, when)));
            Held::Heap { cell, index, offset }
        } else {
            Held::Bits { home: self.anywhere(node, when), rep: self.graph.rep(node) }
        };
        self.pending.held.push(held);
    }

    /// The load that gives the boxed `node`, if its one user may yet do without it.
    fn unloaded_value(&self, node: NodeId) -> Option<NodeId> {
        let load = self.foldable_load(node, whole(Width::Qword))?;
        (self.facts[load.index()].last_use >= self.position).then_some(load)
    }

    /// The node with the value of `node` that is the least trouble to keep.
    fn cheapest_form(&self, node: NodeId) -> NodeId {
        let (producer, op) = self.producer(node);
        let is_used_later =
            |node: NodeId| self.facts[self.facts[node.index()].same_as.index()].last_use > self.position;
        match (op, self.facts[producer.index()].unboxed) {
            (Operator::Change { to: Rep::Tagged, .. }, _) => self.graph.value(producer, 0),
            (Operator::Change { from: Rep::Tagged, to: Rep::Cell(_) }, _) if !self.keeps_tag(producer) => {
                self.graph.value(producer, 0)
            }
            (_, Some(cell))
                if self.is_available_cell(cell)
                    && (self.cell_for(producer).is_some()
                        || self.graph.opcode(self.node).effects() == Effects::Calls) =>
            {
                cell
            }
            (_, Some(unboxed)) if self.is_available(unboxed) && (is_used_later(unboxed) || !is_used_later(node)) => {
                unboxed
            }
            _ => node,
        }
    }

    /// The node's value in a register or in the frame.
    fn anywhere(&mut self, node: NodeId, when: OperandPos) -> Home {
        let producer = self.facts[node.index()].same_as;
        let (serial, at) = self.facts[producer.index()].operand;
        if serial == self.pending.serial {
            return Home::Operand(at);
        }
        let register = self.facts[producer.index()].address.unwrap_or_else(|| self.register_of(node));
        let at = self.push(Operand::new(register, OperandConstraint::Any, OperandKind::Use, when));
        self.facts[producer.index()].operand = (self.pending.serial, at);
        Home::Operand(at)
    }
}
