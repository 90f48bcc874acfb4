//! The sea of nodes: an arena of nodes with value, frame state, effect and control edges, and their reverse.
//!
//! Only pure nodes float. Every other node names its place by a control input, and effectful ones are ordered by
//! the effect chain, which forks at a branch without any node and joins in an EffectPhi.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::control_flow::{FlowCache, Staleness};
use super::{Effects, Float, FunctionId, GraphFunction, ObjectLayout, Opcode, Operator, Origin, Rep, Type};
use crate::bytecode::Pc;
use crate::heap::Value;

/// A node's number. Numbers rise as nodes are made, and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an edge carries. A node's inputs come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum EdgeKind {
    Value,
    FrameState,
    Effect,
    Control,
}

/// One input of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: NodeId,
    /// The position among all the user's inputs.
    pub index: usize,
    pub kind: EdgeKind,
}

/// The inputs of a node that is being made or changed.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a> {
    pub values: &'a [NodeId],
    pub state: Option<NodeId>,
    pub effects: &'a [NodeId],
    pub controls: &'a [NodeId],
}

impl<'a> Inputs<'a> {
    pub const NONE: Inputs<'static> = Inputs { values: &[], state: None, effects: &[], controls: &[] };

    pub fn values(values: &'a [NodeId]) -> Self {
        Inputs { values, ..Inputs::NONE }
    }

    pub fn controls(controls: &'a [NodeId]) -> Self {
        Inputs { controls, ..Inputs::NONE }
    }
}

/// Gives a node's type from its operator and the types of its inputs.
pub type TypingRule = fn(&Graph, NodeId) -> Type;

const NO_EDGE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    opcode: Opcode,
    rep: Rep,
    is_killed: bool,
    /// Where its inputs of each kind start among the edges, and then where the last kind ends.
    bounds: [u32; 5],
    /// How far its inputs may grow without moving.
    room_end: u32,
    first_use: u32,
}

/// An edge's place in the list of its target's uses.
#[derive(Clone, Copy, Debug)]
struct Link {
    user: NodeId,
    previous: u32,
    next: u32,
}

/// The graph of one compilation, with all that was inlined into it.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    operators: Vec<Operator>,
    types: Vec<Type>,
    origins: Vec<Origin>,
    targets: Vec<NodeId>,
    links: Vec<Link>,
    constants: FxHashMap<Operator, NodeId>,
    /// The nodes that survived the last trimming, and those made since.
    survivors: Vec<NodeId>,
    /// No node has been made, and no edge removed, since then.
    is_trimmed: bool,
    pub(super) flow: FlowCache,
    /// The nodes made or changed since the observer last asked, if there is an observer.
    journal: Option<Vec<NodeId>>,
    pub functions: Vec<GraphFunction>,
    pub object_layouts: Vec<ObjectLayout>,
    /// The origin that new nodes get.
    pub current_origin: Origin,
    /// Set by the typer, so that later nodes are typed as they are made.
    pub typing_rule: Option<TypingRule>,
}

impl Graph {
    pub const START: NodeId = NodeId(0);
    pub const END: NodeId = NodeId(1);
    /// The one Dead node.
    pub const DEAD: NodeId = NodeId(2);

    /// A graph of Start, End and Dead. With `is_observed`, it keeps a journal.
    pub fn new(is_observed: bool) -> Self {
        // Room that is never touched costs nothing, and growing means copying.
        const NODES: usize = 2000;
        let mut graph = Graph {
            nodes: Vec::with_capacity(NODES),
            operators: Vec::with_capacity(NODES),
            types: Vec::with_capacity(NODES),
            origins: Vec::with_capacity(NODES),
            targets: Vec::with_capacity(4 * NODES),
            links: Vec::with_capacity(4 * NODES),
            constants: FxHashMap::default(),
            survivors: Vec::with_capacity(NODES),
            is_trimmed: false,
            flow: FlowCache::default(),
            journal: is_observed.then(Vec::new),
            functions: Vec::new(),
            object_layouts: Vec::new(),
            current_origin: Origin { function: FunctionId::ROOT, pc: Pc(0) },
            typing_rule: None,
        };
        for op in [Operator::Start, Operator::End, Operator::Dead] {
            graph.add(op, Inputs::NONE);
        }
        graph.set_type(Graph::DEAD, Type::NONE);
        graph
    }

    /// Gives back the room that a finished graph does not need, since it lives as long as its code.
    pub fn shrink(&mut self) {
        self.constants = FxHashMap::default();
        self.nodes.shrink_to_fit();
        self.operators.shrink_to_fit();
        self.types.shrink_to_fit();
        self.origins.shrink_to_fit();
        self.targets.shrink_to_fit();
        self.links.shrink_to_fit();
        self.survivors.shrink_to_fit();
    }

    /// Keeps only what the exits of machine code read: operators, representations, origins and inputs.
    pub fn strip(&mut self) {
        (self.types, self.links, self.survivors, self.flow) = Default::default();
    }

    /// How many nodes were ever made: the length for a side table.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node that has not been killed. After [`Graph::trim`], those are the ones that End needs.
    pub fn live_nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.survivors.iter().copied().filter(|&node| !self.is_killed(node))
    }

    /// Whether some node that has not been killed has this opcode.
    pub fn contains(&self, opcode: Opcode) -> bool {
        self.live_nodes().any(|node| self.opcode(node) == opcode)
    }

    #[inline]
    pub fn op(&self, node: NodeId) -> Operator {
        self.operators[node.index()]
    }

    #[inline]
    pub fn opcode(&self, node: NodeId) -> Opcode {
        self.nodes[node.index()].opcode
    }

    /// What the node's value can be. Constants always know; other nodes may be anything until they are typed.
    #[inline]
    pub fn ty(&self, node: NodeId) -> Type {
        self.types[node.index()]
    }

    /// How the node's value is held: tagged, until representations are selected.
    #[inline]
    pub fn rep(&self, node: NodeId) -> Rep {
        self.nodes[node.index()].rep
    }

    /// Whether the node gives a vector, or takes one as its last input.
    #[inline]
    pub fn is_on_vectors(&self, node: NodeId) -> bool {
        [node].iter().chain(self.values(node).last()).any(|&value| self.rep(value).lanes().is_some())
    }

    #[inline]
    pub fn origin(&self, node: NodeId) -> Origin {
        self.origins[node.index()]
    }

    #[inline]
    pub fn is_killed(&self, node: NodeId) -> bool {
        self.nodes[node.index()].is_killed
    }

    #[inline]
    fn edges(&self, node: NodeId, kind: EdgeKind) -> Range<usize> {
        let bounds = &self.nodes[node.index()].bounds;
        bounds[kind as usize] as usize..bounds[kind as usize + 1] as usize
    }

    #[inline]
    fn all_edges(&self, node: NodeId) -> Range<usize> {
        let bounds = &self.nodes[node.index()].bounds;
        bounds[0] as usize..bounds[4] as usize
    }

    /// All inputs: values, frame state, effects, controls.
    #[inline]
    pub fn inputs(&self, node: NodeId) -> &[NodeId] {
        &self.targets[self.all_edges(node)]
    }

    #[inline]
    pub fn inputs_of_kind(&self, node: NodeId, kind: EdgeKind) -> &[NodeId] {
        &self.targets[self.edges(node, kind)]
    }

    #[inline]
    pub fn values(&self, node: NodeId) -> &[NodeId] {
        self.inputs_of_kind(node, EdgeKind::Value)
    }

    #[inline]
    pub fn effects(&self, node: NodeId) -> &[NodeId] {
        self.inputs_of_kind(node, EdgeKind::Effect)
    }

    #[inline]
    pub fn controls(&self, node: NodeId) -> &[NodeId] {
        self.inputs_of_kind(node, EdgeKind::Control)
    }

    #[inline]
    pub fn value(&self, node: NodeId, index: usize) -> NodeId {
        self.values(node)[index]
    }

    /// The first `N` value inputs, for `let [left, right] = graph.operands(node)`.
    #[inline]
    pub fn operands<const N: usize>(&self, node: NodeId) -> [NodeId; N] {
        std::array::from_fn(|index| self.value(node, index))
    }

    #[inline]
    pub fn frame_state(&self, node: NodeId) -> Option<NodeId> {
        self.inputs_of_kind(node, EdgeKind::FrameState).first().copied()
    }

    /// The first effect input, which the node must have.
    #[inline]
    pub fn effect(&self, node: NodeId) -> NodeId {
        self.effects(node)[0]
    }

    /// The first control input, which the node must have.
    #[inline]
    pub fn control(&self, node: NodeId) -> NodeId {
        self.controls(node)[0]
    }

    /// The edges that point at `node`, newest first.
    pub fn uses(&self, node: NodeId) -> impl Iterator<Item = Use> {
        self.use_edges(node).map(|edge| {
            let user = self.links[edge as usize].user;
            let bounds = &self.nodes[user.index()].bounds;
            let kind = match edge {
                _ if edge < bounds[1] => EdgeKind::Value,
                _ if edge < bounds[2] => EdgeKind::FrameState,
                _ if edge < bounds[3] => EdgeKind::Effect,
                _ => EdgeKind::Control,
            };
            Use { user, index: (edge - bounds[0]) as usize, kind }
        })
    }

    /// The nodes that have `node` as an input, once for each edge.
    pub fn users(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.use_edges(node).map(|edge| self.links[edge as usize].user)
    }

    /// The phis of values at a merge or a loop.
    pub fn phis(&self, merge: NodeId) -> impl Iterator<Item = NodeId> {
        self.users(merge).filter(|&user| self.opcode(user) == Opcode::Phi)
    }

    fn use_edges(&self, node: NodeId) -> impl Iterator<Item = u32> {
        let present = |edge: u32| (edge != NO_EDGE).then_some(edge);
        let first = present(self.nodes[node.index()].first_use);
        std::iter::successors(first, move |&edge| present(self.links[edge as usize].next))
    }

    pub fn is_used(&self, node: NodeId) -> bool {
        self.nodes[node.index()].first_use != NO_EDGE
    }

    /// The user of `node` with this opcode, such as a branch's IfTrue or a loop's EffectPhi.
    pub fn projection(&self, node: NodeId, opcode: Opcode) -> Option<NodeId> {
        let is_projection = |edge: &Use| edge.kind == EdgeKind::Control && self.opcode(edge.user) == opcode;
        self.uses(node).find(is_projection).map(|edge| edge.user)
    }

    /// Makes a node at [`Graph::current_origin`].
    pub fn add(&mut self, op: Operator, inputs: Inputs) -> NodeId {
        let node = NodeId(self.nodes.len() as u32);
        let start = self.targets.len() as u32;
        self.nodes.push(Node {
            opcode: op.opcode(),
            rep: Rep::Tagged,
            is_killed: false,
            bounds: [start; 5],
            room_end: start,
            first_use: NO_EDGE,
        });
        self.operators.push(op);
        self.types.push(Type::ANY);
        self.origins.push(self.current_origin);
        self.survivors.push(node);
        self.is_trimmed = false;
        self.set_inputs(node, inputs);
        if let Some(rule) = self.typing_rule.filter(|_| op.opcode().has_value()) {
            self.types[node.index()] = rule(self, node);
        }
        node
    }

    /// Makes a node that has only value inputs.
    pub fn pure(&mut self, op: Operator, values: &[NodeId]) -> NodeId {
        debug_assert_eq!(op.opcode().effects(), Effects::Pure);
        self.add(op, Inputs::values(values))
    }

    /// The one node for the constant operator `op`, whose value has the type `ty`.
    pub fn constant(&mut self, op: Operator, ty: Type) -> NodeId {
        if let Some(&node) = self.constants.get(&op).filter(|&&node| !self.is_killed(node)) {
            return node;
        }
        let rule = self.typing_rule.take();
        let node = self.pure(op, &[]);
        self.typing_rule = rule;
        self.types[node.index()] = ty;
        self.constants.insert(op, node);
        node
    }

    pub fn number(&mut self, number: f64) -> NodeId {
        let number = if number.is_nan() { f64::NAN } else { number };
        self.constant(Operator::NumberConstant(Float(number)), Type::of_number(number))
    }

    /// The value of `node`, if it is a NumberConstant or a HeapConstant.
    pub fn constant_value(&self, node: NodeId) -> Option<Value> {
        match self.operators[node.index()] {
            Operator::NumberConstant(Float(number)) => Some(Value::number(number)),
            Operator::HeapConstant(value) => Some(value),
            _ => None,
        }
    }

    /// Makes `exit` one of End's inputs.
    pub fn add_exit(&mut self, exit: NodeId) {
        self.append_input(Graph::END, EdgeKind::Control, exit);
    }

    /// Changes the operator, and keeps the inputs and the type.
    pub fn set_op(&mut self, node: NodeId, op: Operator) {
        self.operators[node.index()] = op;
        self.outdate_flow(node);
        self.nodes[node.index()].opcode = op.opcode();
        self.outdate_flow(node);
        self.touch(node);
    }

    pub fn set_type(&mut self, node: NodeId, ty: Type) {
        self.types[node.index()] = ty;
        self.touch(node);
    }

    pub fn set_rep(&mut self, node: NodeId, rep: Rep) {
        self.nodes[node.index()].rep = rep;
        self.touch(node);
    }

    /// Points the input at `index`, counted over all kinds, at `target`.
    pub fn set_input(&mut self, node: NodeId, index: usize, target: NodeId) {
        let edge = self.all_edges(node).nth(index).expect("the node has that input");
        if self.targets[edge] != target {
            self.unlink(edge);
            self.link(edge, node, target);
            self.outdate_flow_at(node, edge);
            self.touch(node);
        }
    }

    /// Points the input at `index` among those of its kind at `target`.
    pub fn set_input_of_kind(&mut self, node: NodeId, kind: EdgeKind, index: usize, target: NodeId) {
        debug_assert!(index < self.edges(node, kind).len());
        self.set_input(node, self.edges(node, kind).start - self.all_edges(node).start + index, target);
    }

    /// Replaces all the inputs.
    pub fn set_inputs(&mut self, node: NodeId, inputs: Inputs) {
        let groups = [inputs.values, inputs.state.as_slice(), inputs.effects, inputs.controls];
        self.all_edges(node).for_each(|edge| self.unlink(edge));
        let count = groups.iter().map(|group| group.len()).sum();
        let Node { bounds, room_end, .. } = self.nodes[node.index()];
        let mut edge = bounds[0] as usize;
        if edge + count > room_end as usize {
            edge = self.reserve_edges(node, count);
        }
        let mut bounds = [edge as u32; 5];
        for (group, end) in groups.into_iter().zip(&mut bounds[1..]) {
            for &target in group {
                self.link(edge, node, target);
                edge += 1;
            }
            *end = edge as u32;
        }
        self.nodes[node.index()].bounds = bounds;
        self.outdate_flow(node);
        self.touch(node);
    }

    /// Adds an input after the others of its kind, in amortized constant time for merges and phis.
    pub fn append_input(&mut self, node: NodeId, kind: EdgeKind, target: NodeId) {
        let edges = self.all_edges(node);
        if edges.end == self.nodes[node.index()].room_end as usize {
            let start = self.reserve_edges(node, 2 * edges.len() + 1);
            edges.clone().enumerate().for_each(|(offset, edge)| self.move_edge(edge, start + offset));
            let shift = (start - edges.start) as u32;
            self.nodes[node.index()].bounds.iter_mut().for_each(|bound| *bound += shift);
        }
        let place = self.edges(node, kind).end;
        (place..self.all_edges(node).end).rev().for_each(|edge| self.move_edge(edge, edge + 1));
        self.link(place, node, target);
        self.nodes[node.index()].bounds[kind as usize + 1..].iter_mut().for_each(|bound| *bound += 1);
        self.outdate_flow(node);
        self.touch(node);
    }

    /// Points every edge that points at `old` at `new`.
    pub fn replace_uses(&mut self, old: NodeId, new: NodeId) {
        while old != new && self.is_used(old) {
            let edge = self.nodes[old.index()].first_use as usize;
            let user = self.links[edge].user;
            self.unlink(edge);
            self.link(edge, user, new);
            self.outdate_flow_at(user, edge);
            self.touch(user);
        }
    }

    /// Takes `node` out of the graph. Any users that it still has must be on their way out too.
    pub fn kill(&mut self, node: NodeId) {
        if node > Graph::DEAD {
            self.all_edges(node).for_each(|edge| self.unlink(edge));
            let killed = &mut self.nodes[node.index()];
            (killed.bounds, killed.is_killed) = ([killed.bounds[0]; 5], true);
            self.touch(node);
        }
    }

    /// Kills every node that End does not need.
    pub fn trim(&mut self) {
        if self.is_trimmed {
            return;
        }
        let mut is_needed = vec![false; self.nodes.len()];
        is_needed[..=Graph::DEAD.index()].fill(true);
        // Each input is written to the top, and kept only if it is new: a branch here would often be mispredicted.
        let (mut pending, mut count) = (vec![Graph::END; self.nodes.len() + 1], 1);
        while count > 0 {
            count -= 1;
            for &input in self.inputs(pending[count]) {
                pending[count] = input;
                count += usize::from(!std::mem::replace(&mut is_needed[input.index()], true));
            }
        }
        let mut survivors = std::mem::take(&mut self.survivors);
        survivors.retain(|&node| {
            if !is_needed[node.index()] && !self.is_killed(node) {
                self.kill(node);
            }
            is_needed[node.index()]
        });
        (self.survivors, self.is_trimmed) = (survivors, true);
    }

    /// Notes that the operator of `node`, or any of its edges, has changed. Killing a node that End does not need
    /// changes no block.
    #[inline]
    fn outdate_flow(&mut self, node: NodeId) {
        self.flow.outdate(match self.opcode(node).effects() {
            Effects::Pure | Effects::Pinned => Staleness::Fresh,
            Effects::Calls => Staleness::Blocks,
            Effects::Control if self.opcode(node) != Opcode::EffectPhi => Staleness::Blocks,
            _ => Staleness::Effects,
        });
    }

    #[inline]
    fn outdate_flow_at(&mut self, node: NodeId, edge: usize) {
        let bounds = &self.nodes[node.index()].bounds;
        if edge >= bounds[EdgeKind::Control as usize] as usize {
            self.outdate_flow(node);
        } else if edge >= bounds[EdgeKind::Effect as usize] as usize {
            self.flow.outdate(Staleness::Effects);
        }
    }

    /// The nodes made, changed or killed since the last call, each once and in order.
    pub fn take_journal(&mut self) -> Vec<NodeId> {
        let mut touched = self.journal.as_mut().map(std::mem::take).unwrap_or_default();
        touched.sort_unstable();
        touched.dedup();
        touched
    }

    #[inline]
    fn touch(&mut self, node: NodeId) {
        if let Some(journal) = &mut self.journal {
            journal.push(node);
        }
    }

    fn reserve_edges(&mut self, node: NodeId, count: usize) -> usize {
        let start = self.targets.len();
        self.targets.resize(start + count, Graph::DEAD);
        self.links.resize(start + count, Link { user: node, previous: NO_EDGE, next: NO_EDGE });
        self.nodes[node.index()].room_end = (start + count) as u32;
        start
    }

    fn move_edge(&mut self, from: usize, to: usize) {
        self.unlink(from);
        self.link(to, self.links[from].user, self.targets[from]);
    }

    #[inline]
    fn link(&mut self, edge: usize, user: NodeId, target: NodeId) {
        let next = std::mem::replace(&mut self.nodes[target.index()].first_use, edge as u32);
        if next != NO_EDGE {
            self.links[next as usize].previous = edge as u32;
        }
        self.targets[edge] = target;
        self.links[edge] = Link { user, previous: NO_EDGE, next };
    }

    #[inline]
    fn unlink(&mut self, edge: usize) {
        let Link { previous, next, .. } = self.links[edge];
        self.is_trimmed = false;
        if next != NO_EDGE {
            self.links[next as usize].previous = previous;
        }
        match previous {
            NO_EDGE => self.nodes[self.targets[edge].index()].first_use = next,
            _ => self.links[previous as usize].next = next,
        }
    }
}
