//! Blocks: their phis, their bodies and their ends.

use regalloc2::{Block, Operand, RegClass};

use super::super::assembler::{Condition, RAX, Width};
use super::super::fixed::THROWN;
use super::super::instruction::{At, Comparison, Op, Otherwise, Source, Test};
use super::super::program::{ProgramBlock, Span};
use super::Selector;
use crate::ir::{BlockId, MinusZero, NodeId, Opcode, Operator, Rep};

impl Selector<'_> {
    pub(super) fn select_block(&mut self, block: BlockId) {
        let schedule = self.schedule;
        let convert = |blocks: &[BlockId]| blocks.iter().map(|block| Block::new(block.index())).collect();
        let start = self.program.instructions.len();
        let follows_vectors = |before: &BlockId| *before < block && self.program.block(*before).has_vectors;
        self.program.blocks.push(ProgramBlock {
            has_vectors: schedule.predecessors(block).iter().any(follows_vectors),
            predecessors: convert(schedule.predecessors(block)),
            successors: convert(schedule.successors(block)),
            is_cold: schedule[block].is_cold,
            ..ProgramBlock::default()
        });
        (self.block, self.node) = (block, schedule[block].head);
        self.epoch += 1;

        let first_parameter = self.program.phi_values.len();
        for &phi in schedule.phis(block) {
            let register = self.home(phi);
            self.program.phi_values.push(register);
            self.position += 1;
        }
        self.current_block().parameters = Span::since(first_parameter, &self.program.phi_values);
        schedule.phis(block).iter().for_each(|&phi| self.define_address(phi));
        match self.graph.opcode(self.node) {
            Opcode::Start => self.select_entry(),
            Opcode::IfException => {
                let target = self.define();
                self.emit(Op::Catch { target });
            }
            _ => {}
        }
        // A counter's step comes after all that reads the counter, so that both can have one register.
        let mut steps = smallvec::SmallVec::<[NodeId; 4]>::new();
        for &node in schedule.body(block) {
            match self.graph.opcode(node) {
                Opcode::Int32Add if self.is_step(node) => steps.push(node),
                Opcode::Parameter | Opcode::OsrValue | Opcode::Checkpoint => {}
                Opcode::Safepoint => {
                    self.node = node;
                    self.emit(Op::Poll);
                }
                _ => self.select_node(node),
            }
            self.position += 1;
        }
        steps.into_iter().for_each(|step| self.select_node(step));
        match schedule[block].terminator {
            Some(terminator) => {
                self.select_terminator(terminator);
                self.position += 1;
            }
            None => self.select_jump(),
        }
        self.current_block().instructions = Span::since(start, &self.program.instructions);
    }

    fn is_step(&self, sum: NodeId) -> bool {
        let is_phi = |node| self.graph.opcode(node) == Opcode::Phi;
        is_phi(self.graph.value(sum, 0))
            && self.constant_bits(self.graph.value(sum, 1)).is_some()
            && self.graph.users(sum).all(is_phi)
    }

    fn select_jump(&mut self) {
        let successor = self.schedule.successors(self.block)[0];
        let (index, start) = (self.schedule.predecessor_index(self.block), self.program.phi_values.len());
        self.node = self.schedule[successor].head;
        for &phi in self.schedule.phis(successor) {
            let register = self.register_like(self.graph.value(phi, index), phi);
            self.program.phi_values.push(register);
        }
        self.current_block().arguments = Span::since(start, &self.program.phi_values);
        self.emit(Op::Jump);
    }

    /// A register with the value of `input`, of the class that `user` has. Only a Dead input could have another.
    pub(super) fn register_like(&mut self, input: NodeId, user: NodeId) -> regalloc2::VReg {
        match self.graph.opcode(input) {
            Opcode::Dead => self.constant_register(0, self.graph.rep(user) == Rep::Float64),
            _ => self.register_of(input),
        }
    }

    fn select_terminator(&mut self, node: NodeId) {
        self.node = node;
        match self.graph.opcode(node) {
            Opcode::Branch => {
                let test = self.test_of(self.graph.value(node, 0));
                self.emit(Op::Branch(test));
            }
            Opcode::Switch => self.select_switch(),
            Opcode::Return => {
                let passing = self.pass(&mut [(RAX, self.graph.value(node, 0), false)]);
                self.emit(Op::Return(passing));
            }
            Opcode::Throw => {
                self.hold_inputs();
                self.emit(Op::Throw);
            }
            Opcode::Deoptimize => {
                self.add_exit();
                self.emit(Op::Exit);
            }
            _ => {
                self.select_node(node);
                let result = self.call_result.expect("only a generic node has an exception edge");
                let left = Source::Register(self.push(Operand::reg_use(result)));
                self.names.give(node, THROWN, || "thrown".to_owned());
                let comparison =
                    Comparison::Integers { width: Width::Qword, left, right: Source::Immediate(THROWN as i32) };
                self.emit(Op::Branch(Test { comparison, condition: Condition::NotEqual }));
            }
        }
    }

    fn select_switch(&mut self) {
        let [input] = self.inputs();
        let mut value = self.register_of(input);
        if self.graph.rep(input) == Rep::Tagged {
            let heads = self.schedule.successors(self.block).iter().map(|&arm| self.graph.op(self.schedule[arm].head));
            let mut cases: Vec<i32> =
                heads.filter_map(|head| if let Operator::IfValue(case) = head { Some(case) } else { None }).collect();
            cases.sort_unstable();
            let no_case = cases.into_iter().fold(i32::MIN, |free, case| free + i32::from(case == free));
            let (boxed, otherwise) = (value, Otherwise::Give(no_case));
            value = self.temporary(RegClass::Int);
            let (target, source) = (At(0), Source::Register(At(1)));
            let op =
                Op::UnboxInteger { width: Width::Dword, target, source, minus_zero: MinusZero::Identify, otherwise };
            self.emit_first(op, &[Operand::reg_def(value), Operand::reg_use(boxed)]);
        }
        let spare = self.temporary(RegClass::Int);
        let op = Op::Switch { value: self.push(Operand::reg_use(value)), spare: self.push(Operand::reg_def(spare)) };
        self.emit(op);
    }
}
