//! Which memory a node or a whole loop may change, and which nodes stand for one value.

use rustc_hash::FxHashSet;

use super::Reducing;
use super::typer::type_node;
use crate::bytecode::Reg;
use crate::ir::{
    Allocation, BlockId, ControlFlow, DeoptReason, Effects, FieldAccess, FunctionId, Graph, Lists, NodeId, Opcode,
    Operator, Slot, Type,
};

/// A class of memory. Accesses touch the same bytes only if their classes [overlap](Memory::overlapping).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Memory {
    Field(Slot),
    Elements(Lists),
    TypedElements,
    /// The fields of the tables of collections. Their entries are always read by way of one, so they need no class.
    Tables,
    /// Whatever is not immutable.
    Anything,
}

impl Memory {
    fn of_slot(slot: Slot) -> Memory {
        match slot {
            Slot::Element(_) => Memory::Elements(Lists::Either),
            Slot::TableLength | Slot::TableEntries | Slot::TableFirst | Slot::TableUsed => Memory::Tables,
            _ => Memory::Field(slot),
        }
    }

    /// This class, and any others that share memory with it.
    pub(super) fn overlapping(self) -> impl Iterator<Item = Memory> {
        let others: &[Lists] = match self {
            Memory::Elements(Lists::Either) => &[Lists::OfNumbers, Lists::OfAnything],
            Memory::Elements(_) => &[Lists::Either],
            _ => &[],
        };
        others.iter().copied().map(Memory::Elements).chain([self])
    }

    pub(super) fn overlaps(self, other: Memory) -> bool {
        self.overlapping().any(|class| class == other)
    }

    /// What `op` reads, if it is a load or looks at a shape.
    pub(super) fn read_by(op: &Operator) -> Option<Memory> {
        match op {
            Operator::LoadField(access) => Some(Memory::of_slot(access.slot)),
            Operator::LoadElement(access) => Some(Memory::Elements(access.lists)),
            Operator::LoadTypedElement(_) => Some(Memory::TypedElements),
            // The collector may remove a weak entry whose key only a later lookup would have kept alive.
            Operator::CollectionFind { is_weak: false } => Some(Memory::Tables),
            Operator::CheckMaps(_) | Operator::CheckField(_) | Operator::CompareMaps(_) => {
                Some(Memory::Field(Slot::Shape))
            }
            _ => None,
        }
    }

    /// What `op` may change.
    pub(super) fn written_by(op: &Operator) -> Option<Memory> {
        Some(match op {
            Operator::StoreField(access) => Memory::of_slot(access.slot),
            Operator::StoreElement(access) => Memory::Elements(access.lists),
            Operator::StoreTypedElement(_) | Operator::StoreDataViewElement { .. } => Memory::TypedElements,
            Operator::JSStoreContext { slot, .. } => Memory::Field(Slot::ContextSlot(*slot)),
            // Rewriting int32s as doubles changes no element's value.
            Operator::TransitionElementsKind { .. } => Memory::Field(Slot::Shape),
            Operator::NumberRandom => return None,
            Operator::CollectionAdd | Operator::CollectionDelete => Memory::Tables,
            Operator::MaybeGrowFastElements => Memory::Field(Slot::Elements),
            Operator::ExtendPropertiesBackingStore { .. } => Memory::Field(Slot::Properties),
            _ if matches!(op.opcode().effects(), Effects::Writes | Effects::Calls) => Memory::Anything,
            _ => return None,
        })
    }
}

/// What each loop may change in the cells that existed before it began.
pub(super) struct LoopWrites(FxHashSet<(BlockId, Memory)>);

impl LoopWrites {
    pub(super) fn new(graph: &Graph, flow: &ControlFlow) -> Self {
        let mut writes = FxHashSet::default();
        for block in flow.blocks().filter(|&block| flow[block].loop_header.is_some()) {
            for &node in flow.effects(block) {
                let Some(memory) = Memory::written_by(&graph.op(node)) else { continue };
                let base = graph.values(node).first().filter(|_| memory != Memory::Anything);
                let allocation = base.filter(|&&base| graph.opcode(base) == Opcode::Allocate);
                let birth = allocation.and_then(|&allocation| flow.block_of(allocation));
                let loops = flow.loops_around(block);
                for header in loops.take_while(|header| birth.is_none_or(|birth| birth.index() < header.index())) {
                    writes.extend(memory.overlapping().map(|memory| (header, memory)));
                    if graph.opcode(node) == Opcode::TransitionElementsKind {
                        writes.insert((header, Memory::Elements(Lists::OfNumbers)));
                    }
                }
            }
        }
        LoopWrites(writes)
    }

    /// Whether the loop at `header` has a store to `memory`, leaving calls aside.
    pub(super) fn stores_to(&self, header: BlockId, memory: Memory) -> bool {
        self.0.contains(&(header, memory))
    }

    pub(super) fn has_calls(&self, header: BlockId) -> bool {
        self.stores_to(header, Memory::Anything)
    }
}

/// The node that `node` merely gives a narrower type to, through any number of checks.
pub(super) fn without_checks(graph: &Graph, mut node: NodeId) -> NodeId {
    use Opcode::*;
    while matches!(
        graph.opcode(node),
        TypeGuard | CheckSmi | CheckSafeInteger | CheckNumber | CheckString | CheckReceiver | CheckKinds | CheckBounds
    ) {
        node = graph.value(node, 0);
    }
    node
}

/// The object whose shape makes it safe to read `cell`, which is that object or one of its lists.
pub(super) fn owner(graph: &Graph, cell: NodeId) -> NodeId {
    let cell = without_checks(graph, cell);
    match graph.op(cell) {
        Operator::LoadField(access) if matches!(access.slot, Slot::Properties | Slot::Elements) => {
            without_checks(graph, graph.value(cell, 0))
        }
        _ => cell,
    }
}

/// Whether `load` reads a list of properties or a table that was stored earlier, and so no longer leads to its
/// [`owner`]. The checks that would make it safe cannot be found.
pub(super) fn has_lost_owner(graph: &Graph, load: NodeId) -> bool {
    let cell = without_checks(graph, graph.value(load, 0));
    matches!(Memory::read_by(&graph.op(load)), Some(Memory::Field(Slot::Property(_)) | Memory::Tables))
        && graph.opcode(cell) != Opcode::LoadField
        && graph.ty(cell).intersect(type_node(graph, cell)).is(Type::INTERNAL)
}

/// Whether `node` makes sure of a closure's code, and so of the layout of its contexts.
pub(super) fn is_code_check(graph: &Graph, node: NodeId) -> bool {
    let is_code = |&operand: &NodeId| graph.constant_value(operand).is_some() && graph.ty(operand).is(Type::INTERNAL);
    graph.op(node) == Operator::DeoptimizeUnless(DeoptReason::WrongCallTarget)
        && graph.values(graph.value(node, 0)).iter().any(is_code)
}

/// The loops in which a coroutine, inlined or not, chooses where to go on.
pub(super) fn resuming_loops(graph: &Graph, flow: &ControlFlow) -> FxHashSet<BlockId> {
    let is_dispatch = |node: NodeId| {
        let origin = graph.origin(node);
        graph.function(origin.function).bytecode.is_dispatch(origin.pc)
    };
    let in_loops = flow.blocks().filter(|&block| flow[block].loop_header.is_some());
    let dispatches = in_loops.filter(|&block| flow[block].terminator.is_some_and(is_dispatch));
    dispatches.flat_map(|block| flow.loops_around(block)).collect()
}

impl Reducing<'_> {
    /// Whether `load` could read what is no context, if it ran ahead of one of the [`resuming_loops`]. On the way to
    /// one place where a coroutine goes on, the registers that only other places need hold anything.
    pub(super) fn may_rest_on_resumption(&self, load: NodeId) -> bool {
        let slot_of =
            |node| if let Operator::LoadField(access) = self.graph.op(node) { Some(access.slot) } else { None };
        if !matches!(slot_of(load), Some(Slot::ContextSlot(_) | Slot::Parent)) {
            return false;
        }
        let mut context = self.graph.value(load, 0);
        while slot_of(context) == Some(Slot::Parent) {
            context = self.graph.value(context, 0);
        }
        let is_closed_over = slot_of(context) == Some(Slot::Context)
            || matches!(self.graph.op(context), Operator::Parameter(Reg::CONTEXT) | Operator::OsrValue(Reg::CONTEXT));
        !is_closed_over && self.known_context(context).is_none()
    }

    /// Whether `load` could read beyond its context, if it ran ahead of a [check of code](is_code_check). No edge
    /// need tie the two, since the context may have been loaded for other code, or be one of several fresh ones.
    pub(super) fn may_rest_on_code_check(&self, load: NodeId) -> bool {
        let Operator::LoadField(FieldAccess { slot: Slot::ContextSlot(_) | Slot::Parent, offset, .. }) =
            self.graph.op(load)
        else {
            return false;
        };
        let context = self.graph.value(load, 0);
        let bytes = || match self.graph.op(context) {
            Operator::Allocate(allocation) => Some(allocation.bytes),
            _ => self.known_context(context).map(|known| Allocation::context(self.vm[known].slot_count()).bytes),
        };
        self.graph.origin(load).function != FunctionId::ROOT && bytes().is_none_or(|bytes| bytes <= offset)
    }

    /// `value`, with all that was known of what `load` gives.
    pub(super) fn in_place_of_load(&mut self, load: NodeId, value: NodeId) -> NodeId {
        let loaded = self.graph.ty(load);
        if self.graph.ty(value).is(loaded) { value } else { self.emit(Operator::TypeGuard(loaded), &[value]) }
    }
}

/// Whether `opcode` is a check whose outcome depends on its value inputs alone.
pub(super) fn is_value_check(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        CheckSmi
            | CheckSafeInteger
            | CheckNumber
            | CheckString
            | CheckReceiver
            | CheckKinds
            | CheckBounds
            | DeoptimizeIf
            | DeoptimizeUnless
    )
}
