//! Tells when two nodes are one value, and when two cells cannot be the same.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, NodeId, Opcode, Operator, Type};
use crate::reducers::memory_effects::without_checks;

/// Deeper expressions count as distinct.
const MAX_DEPTH: u32 = 8;

/// Gives equal values one representative, as loads are replaced and so expressions become equal.
pub(super) struct Identities {
    known: Vec<Option<NodeId>>,
    expressions: FxHashMap<(Operator, NodeId, NodeId), NodeId>,
    /// The representatives whose own types hold only for some of the nodes that they stand for.
    wider_types: FxHashMap<NodeId, Type>,
    /// For each node that the walk has passed, how many came before it.
    ages: Vec<u32>,
    clock: u32,
}

impl Identities {
    pub(super) fn new(graph: &Graph) -> Self {
        let count = graph.node_count();
        let (expressions, wider_types) = Default::default();
        Self { known: vec![None; count], expressions, wider_types, ages: vec![0; count], clock: 0 }
    }

    /// The representative of `node`, whose effectful inputs the walk has passed.
    pub(super) fn of(&mut self, graph: &Graph, node: NodeId) -> NodeId {
        self.within(graph, node, MAX_DEPTH)
    }

    fn within(&mut self, graph: &Graph, node: NodeId, depth: u32) -> NodeId {
        let node = without_checks(graph, node);
        let (Some(&memo), &[left, ref rest @ ..]) = (self.known.get(node.index()), graph.values(node)) else {
            return node;
        };
        if memo.is_some() || depth == 0 || rest.len() > 1 || !graph.opcode(node).is_pure() {
            return memo.unwrap_or(node);
        }
        let [left, right] = [left, *rest.first().unwrap_or(&left)].map(|input| self.within(graph, input, depth - 1));
        let representative = *self.expressions.entry((graph.op(node), left, right)).or_insert(node);
        self.known[node.index()] = Some(representative);
        let ty = self.type_of(graph, representative);
        if !graph.ty(node).is(ty) {
            self.wider_types.insert(representative, ty.union(graph.ty(node)));
        }
        representative
    }

    /// The type of all that `representative` has stood for. Each had its own checks, perhaps on another path.
    pub(super) fn type_of(&self, graph: &Graph, representative: NodeId) -> Type {
        self.wider_types.get(&representative).copied().unwrap_or_else(|| graph.ty(representative))
    }

    /// Notes that the walk has reached `node`, an effectful node or the head of a block.
    pub(super) fn pass(&mut self, node: NodeId) {
        self.clock += 1;
        self.ages[node.index()] = self.clock;
    }

    /// Whether two representatives, both available here, may be the same cell.
    pub(super) fn may_alias(&self, graph: &Graph, left: NodeId, right: NodeId) -> bool {
        let are_constants = graph.opcode(left).is_constant() && graph.opcode(right).is_constant();
        left == right || !(are_constants || self.is_newer(graph, left, right) || self.is_newer(graph, right, left))
    }

    /// Whether `fresh` is an allocation that was made when `other` already had its value.
    fn is_newer(&self, graph: &Graph, fresh: NodeId, other: NodeId) -> bool {
        let age = |node: NodeId| self.ages.get(node.index()).copied().filter(|&age| age != 0);
        let other_age = || match graph.opcode(other) {
            Opcode::HeapConstant | Opcode::Parameter | Opcode::OsrValue => Some(0),
            Opcode::Phi => age(graph.control(other)),
            _ => age(other),
        };
        graph.opcode(fresh) == Opcode::Allocate
            && other_age().zip(age(fresh)).is_some_and(|(other, fresh)| other < fresh)
    }
}
