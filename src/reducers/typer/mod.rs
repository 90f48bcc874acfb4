//! The range typer: gives every value a type, through loops to a fixpoint.
//!
//! Types start empty and rise. A loop phi whose range keeps growing is widened to the next natural limit, so that the
//! rise ends soon; a few sweeps without widening then win back what the loop's condition allows. A type only ever
//! narrows from one run to the next. It holds wherever its node is used, though a pure node may be computed earlier.

pub mod arithmetic;
mod bounds;
mod range_checks;
mod rules;

use bounds::{Bounds, Place};
pub use range_checks::{Reason, remove_range_checks};
pub use rules::{checked_type, on_numbers, operator_type, passes, type_node, type_with};

use super::Reducing;
use crate::ir::{Graph, MAX_SAFE_INTEGER, NodeId, Opcode, Type};

/// After this many sweeps, a loop phi that still grows is given up on.
const PATIENCE: u32 = 12;
const NARROWING_SWEEPS: u32 = 3;
const LOWER_LIMITS: [f64; 3] = [0.0, i32::MIN as f64, -MAX_SAFE_INTEGER];
const UPPER_LIMITS: [f64; 3] = [i32::MAX as f64, u32::MAX as f64, MAX_SAFE_INTEGER];

/// Types every node of a trimmed graph, and has later nodes typed as they are made.
pub fn type_graph(cx: &mut Reducing) {
    Typer::run(cx.graph, Placing::Phis);
}

/// Narrows the types again after edits. It is quicker than the first run, since it looks at no conditions.
pub fn retype_graph(cx: &mut Reducing) {
    Typer::run(cx.graph, Placing::Nothing);
}

/// Which nodes profit from the conditions on the way to them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placing {
    Nothing,
    Phis,
    PhisAndChecks,
}

/// The roots and all that they compute with, each after its value inputs but for those on the back edges of loops.
pub(super) fn inputs_first(graph: &Graph, is_root: impl Fn(Opcode) -> bool) -> Vec<NodeId> {
    let mut is_seen = vec![false; graph.node_count()];
    let (mut order, mut stack) = (Vec::with_capacity(graph.node_count()), Vec::new());
    for root in graph.live_nodes().filter(|&node| is_root(graph.opcode(node))) {
        if !std::mem::replace(&mut is_seen[root.index()], true) {
            stack.push((root, 0));
        }
        while let Some((node, next)) = stack.last_mut() {
            let inputs = if is_loop_phi(graph, *node) { &graph.values(*node)[..1] } else { graph.values(*node) };
            match inputs[*next..].iter().position(|input| !is_seen[input.index()]) {
                Some(skipped) => {
                    let input = inputs[*next + skipped];
                    *next += skipped + 1;
                    is_seen[input.index()] = true;
                    stack.push((input, 0));
                }
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

pub(super) fn is_loop_phi(graph: &Graph, node: NodeId) -> bool {
    graph.opcode(node) == Opcode::Phi && graph.opcode(graph.control(node)) == Opcode::Loop
}

fn is_range_check(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::CheckSmi | Opcode::CheckSafeInteger | Opcode::CheckBounds)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    Rising,
    GivingUp,
    Narrowing,
}

struct Typer {
    types: Vec<Type>,
    is_stale: Vec<bool>,
    bounds: Option<Bounds>,
    /// Where each check stands whose type is to depend on that.
    places: Vec<Option<Place>>,
}

impl Typer {
    fn run(graph: &mut Graph, placing: Placing) -> Typer {
        let order = inputs_first(graph, |opcode| opcode.has_value() && opcode != Opcode::ObjectState);
        let loop_phis: Vec<NodeId> = order.iter().copied().filter(|&node| is_loop_phi(graph, node)).collect();
        let has_places = placing == Placing::PhisAndChecks || (placing == Placing::Phis && !loop_phis.is_empty());
        let (count, bounds) = (graph.node_count(), has_places.then(|| Bounds::new(graph, &order)));
        let mut typer =
            Typer { types: vec![Type::NONE; count], is_stale: vec![false; count], bounds, places: Vec::new() };
        if placing == Placing::PhisAndChecks {
            typer.place_checks(graph);
        }
        for &node in &order {
            typer.types[node.index()] = typer.compute(graph, node).intersect(graph.ty(node));
        }
        let mut unsettled = loop_phis;
        if has_places {
            unsettled.extend(order.iter().filter(|&&node| typer.depends_on_place(graph, node)));
        }
        if !unsettled.is_empty() {
            let mut sweeps = 0;
            while typer.sweep(
                graph,
                &order,
                &unsettled,
                if sweeps < PATIENCE { Sweep::Rising } else { Sweep::GivingUp },
            ) {
                sweeps += 1;
            }
            let mut sweeps = if sweeps == 0 { NARROWING_SWEEPS } else { 0 };
            while sweeps < NARROWING_SWEEPS && typer.sweep(graph, &order, &unsettled, Sweep::Narrowing) {
                sweeps += 1;
            }
        }
        for node in order {
            if graph.ty(node) != typer.types[node.index()] {
                graph.set_type(node, typer.types[node.index()]);
            }
        }
        graph.typing_rule = Some(type_node);
        typer
    }

    fn place_checks(&mut self, graph: &Graph) {
        let Some(Bounds { flow, .. }) = &self.bounds else { return };
        self.places = vec![None; graph.node_count()];
        for block in flow.blocks() {
            for (effects, &node) in (0..).zip(flow.effects(block)) {
                if is_range_check(graph.opcode(node)) {
                    self.places[node.index()] = Some(Place { block, effects });
                }
            }
        }
    }

    fn place(&self, node: NodeId) -> Option<Place> {
        *self.places.get(node.index())?
    }

    /// Whether the type of `node` can change although those of its inputs do not.
    fn depends_on_place(&self, graph: &Graph, node: NodeId) -> bool {
        (graph.opcode(node) == Opcode::Phi || self.place(node).is_some())
            && self.bounds.as_ref().is_some_and(|bounds| graph.values(node).iter().any(|&input| bounds.concern(input)))
    }

    /// Types each stale node again, and says whether any type changed.
    fn sweep(&mut self, graph: &Graph, order: &[NodeId], unsettled: &[NodeId], sweep: Sweep) -> bool {
        unsettled.iter().for_each(|node| self.is_stale[node.index()] = true);
        let mut has_changed = false;
        for &node in order {
            if !std::mem::take(&mut self.is_stale[node.index()]) {
                continue;
            }
            let (old, computed) = (self.types[node.index()], self.compute(graph, node));
            let new = match sweep {
                Sweep::Narrowing => old.intersect(computed),
                _ if computed.is(old) => continue,
                _ if old.is_none() || !is_loop_phi(graph, node) => old.union(computed),
                Sweep::Rising => widen(old, old.union(computed)),
                Sweep::GivingUp => Type::ANY,
            };
            let new = new.intersect(graph.ty(node));
            if new != old {
                self.types[node.index()] = new;
                graph.users(node).for_each(|user| self.is_stale[user.index()] = true);
                has_changed = true;
            }
        }
        has_changed
    }

    fn type_at(&self, graph: &Graph, node: NodeId, place: Place) -> Type {
        self.bounds.as_ref().map_or(self.types[node.index()], |bounds| bounds.type_at(graph, &self.types, node, place))
    }

    fn compute(&self, graph: &Graph, node: NodeId) -> Type {
        match (graph.opcode(node), self.place(node)) {
            (Opcode::Phi, _) => self.join(graph, node),
            (_, Some(place)) => rules::type_with(graph, node, |input| self.type_at(graph, input, place)),
            (_, None) => rules::type_with(graph, node, |input| self.types[input.index()]),
        }
    }

    fn join(&self, graph: &Graph, phi: NodeId) -> Type {
        let inputs = graph.values(phi);
        let all = inputs.iter().map(|input| self.types[input.index()]).fold(Type::NONE, Type::union);
        // A phi of more than numbers stays boxed, and must not claim int32s that are boxed as doubles.
        let Some(bounds) = self.bounds.as_ref().filter(|_| all.is(Type::NUMBER)) else { return all };
        let Some(block) = bounds.flow.block_of(graph.control(phi)) else { return all };
        let arriving = |(&input, &block)| self.type_at(graph, input, Place { block, effects: u32::MAX });
        inputs.iter().zip(bounds.flow.predecessors(block)).map(arriving).fold(Type::NONE, Type::union)
    }
}

/// `new`, with each bound that has moved since `old` pushed on to the next limit.
fn widen(old: Type, new: Type) -> Type {
    let (Some((old_min, old_max)), Some((min, max))) = (old.range(), new.range()) else { return new };
    let is_whole = !new.may_be_fraction();
    let lower = LOWER_LIMITS.into_iter().find(|&limit| limit <= min && (is_whole || limit == 0.0));
    let upper = UPPER_LIMITS.into_iter().find(|&limit| limit >= max && is_whole);
    let min = if min < old_min { lower.unwrap_or(f64::NEG_INFINITY) } else { min };
    let max = if max > old_max { upper.unwrap_or(f64::INFINITY) } else { max };
    new.union(if is_whole { Type::integers(min, max) } else { Type::numbers(min, max) })
}
