//! Makes nodes that are held in a given way, for rules that also run after representations are selected.

use super::Reducing;
use crate::heap::Value;
use crate::ir::{CellTag, Float, Inputs, NodeId, Operator, Rep, Type};
use crate::runtime::number;

impl Reducing<'_> {
    /// The constant `value`, held as `rep`. A word is always held as signed.
    pub fn constant_held_as(&mut self, value: Value, rep: Rep) -> NodeId {
        let number = value.as_number().filter(|number| !number.is_nan()).unwrap_or(f64::NAN);
        let (op, ty) = match rep {
            Rep::Tagged | Rep::Address | Rep::Vector(_) => return self.constant(value),
            Rep::Int32 | Rep::Uint32 => return self.word(number::to_int32(number)),
            Rep::Int64 => (Operator::Int64Constant(number as i64), Type::of_number(number as i64 as f64)),
            Rep::Float64 => (Operator::Float64Constant(Float(number)), Type::of_number(number)),
            Rep::Bit if value == Value::TRUE => (Operator::BitConstant(true), Type::TRUE),
            Rep::Bit => (Operator::BitConstant(false), Type::FALSE),
            // Only dead code wants a cell under another tag than its own, and must not change the node that others share.
            Rep::Cell(tag) if CellTag::of(value) != Some(tag) => {
                return self.held(rep, Operator::CellConstant(value), &[]);
            }
            Rep::Cell(_) => (Operator::CellConstant(value), Type::of_value(self.vm, value)),
        };
        self.machine_constant(op, ty, rep)
    }

    /// The Int32Constant `word`.
    pub fn word(&mut self, word: i32) -> NodeId {
        self.machine_constant(Operator::Int32Constant(word), Type::of_number(word.into()), Rep::Int32)
    }

    fn machine_constant(&mut self, op: Operator, ty: Type, rep: Rep) -> NodeId {
        let node = self.graph.constant(op, ty);
        if self.graph.rep(node) != rep {
            self.graph.set_rep(node, rep);
        }
        node
    }

    /// Makes a pure node whose value is held as `rep`.
    pub fn held(&mut self, rep: Rep, op: Operator, values: &[NodeId]) -> NodeId {
        let node = self.graph.pure(op, values);
        self.graph.set_rep(node, rep);
        node
    }

    /// `value`, fit to replace `node` from `control` on. A range that only branches gave `node` stays pinned below
    /// them, or else users that were typed with it could move to where it does not hold.
    pub fn standing_for(&mut self, node: NodeId, value: NodeId, control: NodeId) -> NodeId {
        match self.graph.ty(node) {
            range if self.graph.rep(node) == Rep::Tagged && range.is(Type::NUMBER) => {
                self.guarded(value, range, control)
            }
            _ => self.held_like(node, value),
        }
    }

    /// The boxed `value`, which has the type `ty` from `control` on.
    pub fn guarded(&mut self, value: NodeId, ty: Type, control: NodeId) -> NodeId {
        let graph = &mut *self.graph;
        if ty.is_none() || graph.ty(value).is(ty) {
            return value;
        }
        let guard =
            graph.add(Operator::TypeGuard(ty), Inputs { values: &[value], controls: &[control], ..Inputs::NONE });
        graph.set_type(guard, ty.intersect_boxed(graph.ty(value)));
        guard
    }

    /// `value`, fit to replace `node`. Machine words forget their signedness, so it may need saying again.
    pub fn held_like(&mut self, node: NodeId, value: NodeId) -> NodeId {
        match (self.graph.rep(node), self.graph.rep(value)) {
            (Rep::Int32, Rep::Uint32) => self.held(Rep::Int32, Operator::NumberToInt32, &[value]),
            (Rep::Uint32, Rep::Int32) => self.held(Rep::Uint32, Operator::NumberToUint32, &[value]),
            _ => value,
        }
    }
}
