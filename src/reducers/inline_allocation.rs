//! Spells out the making of contexts, closures and argument lists as an Allocate and stores.

use super::{Reducer, Reducing, Rewrite};
use crate::heap::{CellKind, ElementsKind, Gc, Shape, Value, ValueList};
use crate::ir::{Allocation, FieldAccess, NodeId, Opcode, Operator};
use crate::runtime::SharedCode;

crate::reasons! {
    /// A context is a pointer bump and a store for each slot.
    InlineContext,
    /// All further closures of this function start out alike, so one is a pointer bump and a few stores.
    InlineClosure,
    /// The arguments of an inlined call are known, so their list is made like a literal.
    InlineArgumentList,
    /// The runtime makes this closure, because it still counts the function's closures.
    FewClosures,
    /// The runtime makes this, because it takes more than {limit} bytes.
    TooLarge,
}

/// The reducer `inline-allocation`.
#[derive(Default)]
pub struct InlineAllocation;

impl Reducer for InlineAllocation {
    fn name(&self) -> &'static str {
        "inline-allocation"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::JSCreateContext | Opcode::JSCreateClosure | Opcode::JSCreateArgumentList)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        match cx.graph.op(node) {
            Operator::JSCreateContext { scope } => context(cx, node, scope),
            Operator::JSCreateClosure(code) => closure(cx, node, code),
            _ => argument_list(cx, node),
        }
    }
}

fn context(cx: &mut Reducing, node: NodeId, scope: u32) -> Option<Rewrite> {
    let layout = &cx.graph.function(cx.graph.origin(node).function).bytecode.scopes[scope as usize];
    let (slot_count, lexical_count) = (layout.names.len() as u32, layout.lexical_count);
    let context = allocate(cx, Allocation::context(slot_count))?;
    let native = cx.vm.realm(cx.vm[cx.graph.code_of(node)].realm).native_context;
    store(cx, context, FieldAccess::CONTEXT_PARENT, cx.graph.value(node, 0));
    store_constant(cx, context, FieldAccess::NATIVE_CONTEXT, Value::internal(native));
    for slot in 0..slot_count {
        let initial = if slot < lexical_count { Value::HOLE } else { Value::UNDEFINED };
        store_constant(cx, context, FieldAccess::context_slot(slot), initial);
    }
    Some(Rewrite::to(context).because(Reason::InlineContext))
}

fn closure(cx: &mut Reducing, node: NodeId, code: Gc<SharedCode>) -> Option<Rewrite> {
    let Some((shape, entry)) = cx.vm[code].closure_template() else { return cx.refuse(Reason::FewClosures) };
    let closure = object(cx, CellKind::Closure, shape, None)?;
    store_constant(cx, closure, FieldAccess::FUNCTION_CODE, Value::internal(code));
    store(cx, closure, FieldAccess::FUNCTION_CONTEXT, cx.graph.value(node, 0));
    store_constant(cx, closure, FieldAccess::FUNCTION_ENTRY, Value::internal(entry));
    Some(Rewrite::to(closure).because(Reason::InlineClosure))
}

fn argument_list(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let arguments = cx.graph.values(node).to_vec();
    let count = arguments.len() as u32;
    let elements = if count == 0 { None } else { Some(allocate(cx, Allocation::list(count))?) };
    for (index, argument) in (0..).zip(arguments) {
        store(cx, elements?, FieldAccess::element(index), argument);
    }
    let realm = cx.vm[cx.graph.code_of(node)].realm;
    let shape = cx.vm.in_realm(realm, |vm| vm.plain_array_shape(ElementsKind::PackedAny));
    let list = object(cx, CellKind::Array, shape, elements)?;
    store_constant(cx, list, FieldAccess::ARRAY_LENGTH, Value::uint32(count));
    Some(Rewrite::to(list).because(Reason::InlineArgumentList))
}

fn allocate(cx: &mut Reducing, allocation: Allocation) -> Option<NodeId> {
    if allocation.bytes > Allocation::MAX_BYTES {
        cx.fact("limit", |_| Allocation::MAX_BYTES);
        return cx.refuse(Reason::TooLarge);
    }
    Some(cx.emit(Operator::Allocate(allocation), &[]))
}

/// An object without named properties.
fn object(cx: &mut Reducing, kind: CellKind, shape: Gc<Shape>, elements: Option<NodeId>) -> Option<NodeId> {
    let object = allocate(cx, Allocation::object(kind, shape, cx.vm.instance_size(shape)))?;
    let empty = cx.constant(Value::internal(ValueList::EMPTY));
    store(cx, object, FieldAccess::PROPERTIES, empty);
    store(cx, object, FieldAccess::ELEMENTS, elements.unwrap_or(empty));
    Some(object)
}

fn store(cx: &mut Reducing, cell: NodeId, access: FieldAccess, value: NodeId) {
    cx.emit(Operator::StoreField(FieldAccess { has_barrier: false, ..access }), &[cell, value]);
}

fn store_constant(cx: &mut Reducing, cell: NodeId, access: FieldAccess, value: Value) {
    let value = cx.constant(value);
    store(cx, cell, access, value);
}
