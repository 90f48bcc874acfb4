//! Converts values between representations. All users of one value share each conversion.

use rustc_hash::FxHashMap;

use super::plan::{Form, Need, untagged_rep};
use crate::heap::{Key, Kinds};
use crate::ir::{FunctionId, Graph, Input, Inputs, NodeId, Opcode, Operator, Rep, Type};
use crate::reducers::Reducing;

/// The conversions made so far.
pub(super) struct Changes {
    /// The representation chosen for each of the nodes that were there at the start.
    chosen: Vec<Rep>,
    made: FxHashMap<(NodeId, Rep, bool), NodeId>,
}

impl Changes {
    pub fn new(node_count: usize, reps: impl Iterator<Item = (NodeId, Rep)>) -> Self {
        let mut chosen = vec![Rep::Tagged; node_count];
        reps.for_each(|(node, rep)| chosen[node.index()] = rep);
        Self { chosen, made: FxHashMap::default() }
    }

    fn rep(&self, graph: &Graph, node: NodeId) -> Rep {
        self.chosen.get(node.index()).copied().unwrap_or_else(|| graph.rep(node))
    }

    /// `value`, held as `user` needs it.
    pub fn convert(&mut self, cx: &mut Reducing, user: NodeId, value: NodeId, need: Need) -> NodeId {
        let from = self.rep(cx.graph, value);
        let to = match (need.form, from) {
            (Form::Held(input), _) if input.accepts(from) => return value,
            (Form::Held(Input::Exactly(to)), _) => to,
            (Form::Held(Input::Word32), _) => Rep::Int32,
            (Form::Held(_), _) => cell_rep(cx.graph, value),
            (Form::NumberOrTagged, Rep::Tagged | Rep::Int32 | Rep::Int64 | Rep::Float64) => return value,
            (Form::NumberOrTagged, Rep::Uint32) => Rep::Int64,
            (Form::NumberOrTagged, _) => Rep::Tagged,
        };
        let is_unboxed_cell = from == Rep::Tagged && matches!(to, Rep::Cell(_));
        let value = if is_unboxed_cell { pinned_if_restored(cx.graph, user, value) } else { value };
        self.hold(cx, value, to)
    }

    fn hold(&mut self, cx: &mut Reducing, value: NodeId, to: Rep) -> NodeId {
        use Rep::*;
        let (from, ty) = (self.rep(cx.graph, value), cx.graph.ty(value));
        if from == to {
            return value;
        }
        // No such value is ever used, but its conversion would float out of the dead branch, and pass for a cell.
        let constant = cx.graph.constant_value(value);
        if matches!(to, Cell(_)) && constant.map_or(!ty.kinds().intersects(Kinds::CELL), |known| !known.is_cell()) {
            return cx.constant_held_as(Key::EMPTY.raw(), to);
        }
        if let Some(constant) = constant {
            return cx.constant_held_as(constant, to);
        }
        let is_number = |rep| matches!(rep, Int32 | Uint32 | Int64 | Float64);
        let is_int32 = ty.intersect(Type::NUMBER).is(Type::SIGNED32);
        let by_way_of = match (from, to) {
            (Cell(_), Tagged) if self.has_boxed_input(cx.graph, value) => return cx.graph.value(value, 0),
            (Uint32, Int32) => return self.make(cx, Operator::NumberToInt32, value, to),
            (Int64 | Float64, Int32) => return self.make(cx, Operator::TruncateToWord32 { from }, value, to),
            (Tagged, Int32) if !is_int32 => return self.make(cx, Operator::TruncateToWord32 { from }, value, to),
            (Tagged, Int64 | Float64) | (Uint32 | Int64 | Float64, Tagged) if is_int32 => Int32,
            (Tagged, _) | (_, Tagged) => return self.make(cx, Operator::Change { from, to }, value, to),
            _ if is_number(from) && is_number(to) => return self.make(cx, Operator::Change { from, to }, value, to),
            // Only code that is never reached asks for one of these.
            _ => Tagged,
        };
        let between = self.hold(cx, value, by_way_of);
        self.make(cx, Operator::Change { from: by_way_of, to }, between, to)
    }

    /// Whether `value` is a check that has its very value, still boxed, as its input.
    fn has_boxed_input(&self, graph: &Graph, value: NodeId) -> bool {
        matches!(graph.opcode(value), Opcode::CheckReceiver | Opcode::CheckString)
            && self.rep(graph, graph.value(value, 0)) == Rep::Tagged
    }

    fn make(&mut self, cx: &mut Reducing, op: Operator, value: NodeId, to: Rep) -> NodeId {
        let key = (value, to, op.opcode() == Opcode::Change);
        *self.made.entry(key).or_insert_with(|| cx.held(to, op, &[value]))
    }
}

/// `value`, which `user` takes for a cell. No check vouches for a context that a coroutine has restored, and on the way
/// to other places its register holds anything. So that is unboxed no sooner than `user` runs.
fn pinned_if_restored(graph: &mut Graph, user: NodeId, value: NodeId) -> NodeId {
    let is_sure = match graph.opcode(value) {
        Opcode::OsrValue => !graph.function(FunctionId::ROOT).bytecode.is_resumable,
        opcode => opcode.is_constant() || Kinds::CELL.contains(graph.ty(value).kinds()),
    };
    if is_sure || !graph.opcode(user).effects().is_effectful() {
        return value;
    }
    let (ty, control) = (graph.ty(value), graph.control(user));
    let guard = graph.add(Operator::TypeGuard(ty), Inputs { values: &[value], controls: &[control], ..Inputs::NONE });
    graph.set_type(guard, ty);
    guard
}

/// How the cell `value` is held bare. Without types any tag will do, since whoever needs it boxed takes `value`.
fn cell_rep(graph: &Graph, value: NodeId) -> Rep {
    untagged_rep(graph.ty(value)).filter(|rep| matches!(rep, Rep::Cell(_))).unwrap_or(Rep::OBJECT)
}
