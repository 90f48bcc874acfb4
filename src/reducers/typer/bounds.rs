//! What the branches and bounds checks on the way to a place say about the numbers there.
//!
//! A node has one type, but `i + 1` is smaller under `i < n` than elsewhere. Phis and checks have a place, so they
//! can ask.

use std::rc::Rc;

use super::arithmetic::identify_zeros;
use super::rules::{on_numbers, type_with};
use crate::ir::{BlockId, ControlFlow, Graph, NodeId, Opcode, Type};

/// How deep into an expression the bounds of its operands are followed.
const DEPTH: u32 = 4;
/// The most bounds kept for one value.
const MOST_BOUNDS: u8 = 12;
/// Integers so small that adding an int32 to one is exact.
const SMALL: Type = Type::integers(-1e15, 1e15);
const NO_BOUND: u32 = u32::MAX;

/// A point in the control flow: after `effects` of the effectful nodes of `block`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub block: BlockId,
    pub effects: u32,
}

/// A node, as another plus a constant.
#[derive(Clone, Copy, Debug)]
struct Sum {
    whole: NodeId,
    base: NodeId,
    offset: f64,
}

/// `low < high` or `low <= high`, from some place on.
#[derive(Clone, Copy, Debug)]
struct Inequality {
    low: Sum,
    high: Sum,
    is_strict: bool,
    /// It holds only if both sides have this type.
    domain: Type,
    from: Place,
}

/// One side of an inequality, in the list of those about one value.
#[derive(Clone, Copy, Debug)]
struct Bound {
    inequality: u32,
    is_upper: bool,
    next: u32,
}

/// The inequalities of a graph.
pub(super) struct Bounds {
    pub flow: Rc<ControlFlow>,
    inequalities: Vec<Inequality>,
    bounds: Vec<Bound>,
    /// For each value, its latest bound and how many it has.
    lists: Vec<(u32, u8)>,
    /// The nodes with a bound of their own, or of an operand.
    is_bounded: Vec<bool>,
}

/// The node whose number `node` merely hands on.
fn source(graph: &Graph, mut node: NodeId) -> NodeId {
    while hands_on(graph.opcode(node)) {
        node = graph.value(node, 0);
    }
    node
}

fn hands_on(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, CheckSmi | CheckSafeInteger | CheckNumber | CheckBounds | TypeGuard)
}

fn is_arithmetic(opcode: Opcode) -> bool {
    use Opcode::*;
    on_numbers(opcode).is_some()
        || matches!(opcode, NumberAdd | NumberSubtract | NumberMultiply | NumberModulus | NumberToInt32)
        || matches!(opcode, JSToNumeric | Word32Shl | Word32Sar | Word32Or | Int32Add | Int32Sub | Int32Mul)
}

impl Sum {
    fn of(graph: &Graph, whole: NodeId) -> Sum {
        let node = source(graph, whole);
        let constant = |index| graph.constant_value(graph.value(node, index))?.as_int32().map(f64::from);
        let offset = match graph.opcode(node) {
            Opcode::JSAdd | Opcode::NumberAdd => constant(1),
            Opcode::JSSubtract | Opcode::NumberSubtract => constant(1).map(|offset| -offset),
            Opcode::JSIncrement => Some(1.0),
            Opcode::JSDecrement => Some(-1.0),
            _ => None,
        };
        offset.map_or(Sum::plain(whole), |offset| Sum { whole, base: graph.value(node, 0), offset })
    }

    fn plain(whole: NodeId) -> Sum {
        Sum { whole, base: whole, offset: 0.0 }
    }

    /// Whether the sum is one of real numbers, without rounding or conversion.
    fn is_exact(self, types: &[Type]) -> bool {
        self.base == self.whole || types[self.base.index()].is(SMALL)
    }
}

impl Bounds {
    /// Gathers the inequalities. `order` has inputs before their users.
    pub fn new(graph: &Graph, order: &[NodeId]) -> Bounds {
        let (count, flow) = (graph.node_count(), graph.control_flow());
        let (lists, is_bounded) = (vec![(NO_BOUND, 0); count], vec![false; count]);
        let mut bounds = Bounds { flow, inequalities: Vec::new(), bounds: Vec::new(), lists, is_bounded };
        for block in bounds.flow.blocks() {
            bounds.learn_from_head(graph, block);
            for index in 0..bounds.flow.effects(block).len() {
                let node = bounds.flow.effects(block)[index];
                if graph.opcode(node) == Opcode::CheckBounds {
                    let from = Place { block, effects: index as u32 + 1 };
                    bounds.learn(graph, graph.operands(node), true, Type::SIGNED32, from);
                }
            }
        }
        for &node in order {
            let opcode = graph.opcode(node);
            if hands_on(opcode) || is_arithmetic(opcode) {
                let has_bounded_operand = graph.values(node).iter().any(|input| bounds.is_bounded[input.index()]);
                bounds.is_bounded[node.index()] |= has_bounded_operand;
            }
        }
        bounds
    }

    fn learn_from_head(&mut self, graph: &Graph, block: BlockId) {
        let (head, from) = (self.flow[block].head, Place { block, effects: 0 });
        let mut holds = match graph.opcode(head) {
            Opcode::IfTrue => true,
            Opcode::IfFalse => false,
            Opcode::Loop => return self.learn_from_countdowns(graph, head, from),
            _ => return,
        };
        let mut condition = graph.value(graph.control(head), 0);
        while matches!(graph.opcode(condition), Opcode::JSToBoolean | Opcode::BooleanNot) {
            holds ^= graph.opcode(condition) == Opcode::BooleanNot;
            condition = graph.value(condition, 0);
        }
        let numbers = if holds { Type::NUMBER } else { Type::ORDERED_NUMBER };
        let (is_reversed, is_strict, domain) = match graph.opcode(condition) {
            Opcode::JSLessThan | Opcode::NumberLessThan => (false, true, numbers),
            Opcode::JSLessThanOrEqual | Opcode::NumberLessThanOrEqual => (false, false, numbers),
            Opcode::JSGreaterThan => (true, true, numbers),
            Opcode::JSGreaterThanOrEqual => (true, false, numbers),
            Opcode::Int32LessThan => (false, true, Type::SIGNED32),
            Opcode::Int32LessThanOrEqual => (false, false, Type::SIGNED32),
            Opcode::Uint32LessThan => (false, true, Type::UNSIGNED32),
            Opcode::Uint32LessThanOrEqual => (false, false, Type::UNSIGNED32),
            _ => return,
        };
        let [left, right] = graph.operands(condition);
        let sides = if is_reversed == holds { [right, left] } else { [left, right] };
        self.learn(graph, sides, is_strict == holds, domain, from);
    }

    /// A loop variable that only counts down never exceeds its first value.
    fn learn_from_countdowns(&mut self, graph: &Graph, header: NodeId, from: Place) {
        for phi in graph.phis(header) {
            let step = Sum::of(graph, graph.value(phi, 1));
            if step.offset < 0.0 && source(graph, step.base) == phi {
                self.learn(graph, [phi, graph.value(phi, 0)], false, Type::SIGNED32, from);
            }
        }
    }

    fn learn(&mut self, graph: &Graph, [low, high]: [NodeId; 2], is_strict: bool, domain: Type, from: Place) {
        let (low, high) = (Sum::of(graph, low), Sum::of(graph, high));
        let inequality = self.inequalities.len() as u32;
        self.inequalities.push(Inequality { low, high, is_strict, domain, from });
        for (side, is_upper) in [(low, true), (high, false)] {
            let subject = source(graph, side.base);
            let (latest, count) = &mut self.lists[subject.index()];
            if *count < MOST_BOUNDS && !graph.opcode(subject).is_constant() {
                let next = std::mem::replace(latest, self.bounds.len() as u32);
                *count += 1;
                self.bounds.push(Bound { inequality, is_upper, next });
                self.is_bounded[subject.index()] = true;
            }
        }
    }

    /// Whether the type of `node` may differ from place to place.
    pub fn concern(&self, node: NodeId) -> bool {
        self.is_bounded[node.index()]
    }

    /// The inequalities about `subject` that hold at `place`, each with whether it bounds `subject` from above.
    fn in_force(&self, subject: NodeId, place: Place, types: &[Type]) -> impl Iterator<Item = (&Inequality, bool)> {
        let bound_at = |index: u32| self.bounds.get(index as usize);
        let list = std::iter::successors(bound_at(self.lists[subject.index()].0), move |bound| bound_at(bound.next));
        list.filter_map(move |bound| {
            let inequality = &self.inequalities[bound.inequality as usize];
            let Inequality { low, high, domain, from, .. } = *inequality;
            let is_reached = match from.block == place.block {
                true => from.effects <= place.effects,
                false => self.flow.dominates(from.block, place.block),
            };
            let is_valid = |side: Sum| types[side.whole.index()].is(domain);
            let holds = is_reached
                && is_valid(low)
                && is_valid(high)
                && if bound.is_upper { low } else { high }.is_exact(types);
            holds.then_some((inequality, bound.is_upper))
        })
    }

    /// The type that `node` has at `place`.
    pub fn type_at(&self, graph: &Graph, types: &[Type], node: NodeId, place: Place) -> Type {
        self.narrow(graph, types, node, place, DEPTH)
    }

    fn narrow(&self, graph: &Graph, types: &[Type], node: NodeId, place: Place, depth: u32) -> Type {
        let mut ty = types[node.index()];
        if !self.concern(node) || !ty.is(Type::NUMBER) {
            return ty;
        }
        let subject = source(graph, node);
        if depth > 0 && is_arithmetic(graph.opcode(subject)) {
            let computed = type_with(graph, subject, |input| self.narrow(graph, types, input, place, depth - 1));
            // A check on the way may have turned -0 into 0.
            ty = ty.intersect(computed.union(identify_zeros(computed)));
        }
        for (inequality, is_upper) in self.in_force(subject, place, types) {
            let Inequality { low, high, is_strict, .. } = *inequality;
            let (low_type, high_type) = (types[low.whole.index()], types[high.whole.index()]);
            let are_small = low_type.is(SMALL) && high_type.is(SMALL);
            let gap = if is_strict && are_small { 1.0 } else { 0.0 };
            let (min, max) = match is_upper {
                true if are_small || low.offset == 0.0 => (f64::NEG_INFINITY, high_type.max() - gap - low.offset),
                false if are_small || high.offset == 0.0 => (low_type.min() + gap - high.offset, f64::INFINITY),
                _ => continue,
            };
            let allowed = Type::numbers(min, max);
            ty = ty.intersect(if min <= 0.0 && 0.0 <= max { allowed.union(Type::MINUS_ZERO) } else { allowed });
        }
        ty
    }

    /// Whether `index < length` at `place`, whatever the length is. Both are int32s.
    pub fn is_below(&self, graph: &Graph, types: &[Type], index: NodeId, length: NodeId, place: Place) -> bool {
        let (index, length) = (Sum::of(graph, index), source(graph, length));
        let base = source(graph, index.base);
        let implies = |&Inequality { low, high, is_strict, .. }: &Inequality| {
            let high = if source(graph, high.whole) == length { Sum::plain(high.whole) } else { high };
            let are_integers = types[low.whole.index()].is(SMALL) && high.is_exact(types);
            let excess = index.offset - low.offset + high.offset - f64::from(u8::from(is_strict));
            are_integers && source(graph, high.base) == length && excess < 0.0
        };
        index.is_exact(types)
            && ((base == length && index.offset < 0.0)
                || self.in_force(base, place, types).any(|(inequality, is_upper)| is_upper && implies(inequality)))
    }
}
