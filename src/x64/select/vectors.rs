//! Operators on vectors.

use super::super::assembler::Condition;
use super::super::instruction::{Comparison, Op, Test, Transfer};
use super::Selector;
use super::memory::element_transfer;
use crate::ir::{NodeId, Opcode, Operator};

impl Selector<'_> {
    /// Answers whether the current node works on vectors, other than by testing one.
    pub(super) fn select_vector(&mut self, op: Operator) -> bool {
        let (graph, node) = (self.graph, self.node);
        match op {
            Operator::BeginVectors => return true,
            Operator::EndVectors => {
                self.current_block().has_vectors = false;
                self.emit(Op::EndVectors);
                return true;
            }
            Operator::VectorAny | Operator::VectorAll => return false,
            _ if !graph.is_on_vectors(node) => return false,
            _ => self.current_block().has_vectors = true,
        }
        let last = graph.values(node)[graph.values(node).len() - 1];
        let lanes = graph.rep(node).lanes().or(graph.rep(last).lanes()).expect("the node is on vectors");
        let transfer = match op {
            Operator::LoadTypedElement(kind) | Operator::StoreTypedElement(kind) => element_transfer(kind),
            Operator::LoadElement(_) | Operator::StoreElement(_) => Some(Transfer::Double),
            _ => None,
        };
        let instruction = match (transfer, self.extremum_of(node)) {
            (Some(transfer), _) if op.opcode().has_value() => {
                Op::LoadVector { transfer, lanes, address: self.address_of(node), target: self.define() }
            }
            (Some(transfer), _) => {
                Op::StoreVector { transfer, lanes, value: self.read(last), address: self.address_of(node) }
            }
            (None, Some((sides, is_min))) => {
                _ = (sides.map(|side| self.read(side)), self.define());
                Op::VectorExtremum { is_min, lanes }
            }
            (None, None) if let Some(bytes) = self.small_constants(node) => {
                Op::VectorOfBytes { bytes, lanes, target: self.define() }
            }
            (None, None) => {
                graph.values(node).iter().for_each(|&input| _ = self.read(input));
                _ = if op == Operator::VectorPack { self.define_early() } else { self.define() };
                Op::OnVectors
            }
        };
        self.emit(instruction);
        true
    }

    /// The lanes of `pack` as signed bytes, if they are all constants that small.
    fn small_constants(&self, pack: NodeId) -> Option<u64> {
        (self.graph.op(pack) == Operator::VectorPack).then_some(())?;
        self.graph.values(pack).iter().rev().try_fold(0, |bytes, &lane| match self.graph.op(lane) {
            Operator::Int32Constant(word) => Some(bytes << 8 | u64::from(i8::try_from(word).ok()? as u8)),
            _ => None,
        })
    }

    /// The words that `select` takes the lesser or the greater of, and whether it is the lesser.
    fn extremum_of(&self, select: NodeId) -> Option<([NodeId; 2], bool)> {
        let [condition, if_true, if_false] =
            (self.graph.opcode(select) == Opcode::Select).then(|| self.graph.operands(select))?;
        let is_order = matches!(self.graph.opcode(condition), Opcode::Int32LessThan | Opcode::Int32LessThanOrEqual);
        let sides: [NodeId; 2] = is_order.then(|| self.graph.operands(condition))?;
        (sides == [if_true, if_false] || sides == [if_false, if_true]).then_some((sides, sides[0] == if_true))
    }

    pub(super) fn test_lanes(&mut self, mask: NodeId, wants_all: bool) -> Test {
        let lanes = self.graph.rep(mask).lanes().expect("the input is a vector");
        let condition = if wants_all { Condition::Below } else { Condition::NotEqual };
        Test { comparison: Comparison::Lanes { mask: self.read(mask), lanes, wants_all }, condition }
    }
}
