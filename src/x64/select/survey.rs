//! What selection wants to know of each node before it starts.

use regalloc2::VReg;

use super::super::instruction::At;
use crate::ir::{BlockId, Graph, NodeId, Opcode, Operator, Rep, Schedule, Type};

/// What is known of one node.
#[derive(Clone, Copy)]
pub struct Facts {
    /// The node that has the same bits, and so lends its register. The other facts are kept there.
    pub same_as: NodeId,
    /// Leaving frame states aside.
    pub use_count: u32,
    /// Some user needs more than its tag or its payload.
    pub is_used_whole: bool,
    /// It is a list that is indexed by a variable, for which its address is better than its offset.
    pub is_indexed: bool,
    /// The latest block in which it was the index of an access.
    pub index_since: Option<BlockId>,
    /// The register with that address, whose low half is still the offset.
    pub address: Option<VReg>,
    /// The position of its last user, again leaving frame states aside.
    pub last_use: u32,
    /// It may be a NaN from a typed array, which can look like a tag.
    pub may_be_wild_nan: bool,
    /// Some instruction needs it in a register of its own.
    pub is_needed: bool,
    pub register: VReg,
    pub epoch: u32,
    /// A node that holds the same value unboxed, which exits can take instead.
    pub unboxed: Option<NodeId>,
    /// How many calls had been selected by then.
    pub calls_when_unboxed: u32,
    /// The latest instruction that has it as an operand, and where.
    pub operand: (u32, At),
}

/// The facts of every node.
pub fn survey(graph: &Graph, schedule: &Schedule) -> Vec<Facts> {
    let blank = |node| Facts {
        same_as: NodeId(node),
        use_count: 0,
        is_used_whole: false,
        is_indexed: false,
        index_since: None,
        address: None,
        last_use: 0,
        may_be_wild_nan: false,
        is_needed: false,
        register: VReg::invalid(),
        epoch: u32::MAX,
        unboxed: None,
        calls_when_unboxed: 0,
        operand: (u32::MAX, At(0)),
    };
    let mut facts: Vec<Facts> = (0..graph.node_count() as u32).map(blank).collect();
    let nodes = || schedule.blocks().flat_map(|block| schedule.nodes(block)).copied();
    let mut wild = Vec::new();
    for node in nodes() {
        if keeps_bits(graph, node) {
            facts[node.index()].same_as = facts[graph.value(node, 0).index()].same_as;
        } else if matches!(
            graph.opcode(node),
            Opcode::LoadTypedElement | Opcode::LoadDataViewElement | Opcode::VectorLane
        ) && graph.rep(node) == Rep::Float64
        {
            wild.push(node);
        }
    }
    for (position, node) in nodes().enumerate() {
        if matches!(graph.opcode(node), Opcode::LoadElement | Opcode::StoreElement) {
            let [list, index] = graph.operands(node).map(|input| facts[input.index()].same_as);
            facts[list.index()].is_indexed |= !graph.opcode(index).is_constant();
        }
        let is_free = facts[node.index()].same_as != node && !graph.opcode(node).effects().is_effectful();
        for input in graph.values(node).iter().filter(|_| !is_free && !is_boxed_at_each_use(graph, node)) {
            let mut input = facts[input.index()].same_as;
            if is_boxed_at_each_use(graph, input) {
                input = facts[graph.value(input, 0).index()].same_as;
            }
            facts[input.index()].use_count += 1;
            facts[input.index()].is_used_whole |= !reads_half(graph, node);
            facts[input.index()].last_use = position as u32;
        }
    }
    while let Some(node) = wild.pop() {
        if graph.ty(node).maybe(Type::NAN) && !std::mem::replace(&mut facts[node.index()].may_be_wild_nan, true) {
            let passes_it_on =
                |edge: &crate::ir::Use| edge.kind == crate::ir::EdgeKind::Value && graph.rep(edge.user) == Rep::Float64;
            wild.extend(graph.uses(node).filter(passes_it_on).map(|edge| edge.user));
        }
    }
    facts
}

/// Whether the node reads only the tag or the payload of a boxed value, which it can do as well from memory.
fn reads_half(graph: &Graph, node: NodeId) -> bool {
    match graph.opcode(node) {
        Opcode::CheckKinds | Opcode::CheckReceiver | Opcode::CheckString | Opcode::CheckSmi => true,
        Opcode::Change => graph.rep(node) != Rep::Float64,
        _ => false,
    }
}

/// Whether the node only adds a tag. That is cheaper to do again than to keep both forms of the value.
pub fn is_boxed_at_each_use(graph: &Graph, node: NodeId) -> bool {
    graph.opcode(node) == Opcode::Change
        && matches!(graph.op(node), Operator::Change { from: Rep::Int32 | Rep::Bit | Rep::Cell(_), to: Rep::Tagged })
}

/// Whether the node gives its first input back as it is held, perhaps after checking it.
fn keeps_bits(graph: &Graph, node: NodeId) -> bool {
    use Rep::{Bit, Int32, Int64, Uint32};
    let same_bits = |from: Rep, to: Rep| match (from, to) {
        (Int32 | Uint32 | Bit, Int32 | Uint32) | (Uint32 | Bit, Int64) | (Rep::Cell(_), Rep::Cell(_)) => true,
        (Int32, Int64) => graph.ty(graph.value(node, 0)).is(Type::UNSIGNED31),
        (Int64, Int32 | Uint32) => graph.ty(graph.value(node, 0)).is(Type::UNSIGNED32),
        _ => from == to,
    };
    match graph.opcode(node) {
        _ if graph.rep(node).lanes().is_some() => false,
        Opcode::TypeGuard
        | Opcode::NumberToInt32
        | Opcode::NumberToUint32
        | Opcode::BooleanToNumber
        | Opcode::CheckBounds => true,
        Opcode::Change
        | Opcode::CheckKinds
        | Opcode::TruncateToWord32
        | Opcode::CheckNumber
        | Opcode::CheckSmi
        | Opcode::CheckSafeInteger => same_bits(graph.rep(graph.value(node, 0)), graph.rep(node)),
        _ => false,
    }
}
