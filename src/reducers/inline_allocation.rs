//! Spells out the making of contexts, closures and argument lists as an Allocate and stores.

use super::properties::{allocate_array, allocate_object, initialize};
use super::{Reducer, Reducing, Rewrite};
use crate::heap::{ElementsKind, Gc, Value};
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
    let allocation = require_small(cx, Allocation::context(slot_count))?;
    let context = cx.emit(Operator::Allocate(allocation), &[]);
    let native = cx.vm.realm(cx.vm[cx.graph.code_of(node)].realm).native_context;
    initialize(cx, context, FieldAccess::CONTEXT_PARENT, cx.graph.value(node, 0));
    store_constant(cx, context, FieldAccess::NATIVE_CONTEXT, Value::internal(native));
    for slot in 0..slot_count {
        let initial = if slot < lexical_count { Value::HOLE } else { Value::UNDEFINED };
        store_constant(cx, context, FieldAccess::context_slot(slot), initial);
    }
    Some(Rewrite::to(context).because(Reason::InlineContext))
}

fn closure(cx: &mut Reducing, node: NodeId, code: Gc<SharedCode>) -> Option<Rewrite> {
    let Some((shape, entry)) = cx.vm[code].closure_template() else { return cx.refuse(Reason::FewClosures) };
    let closure = allocate_object(cx, shape, None);
    store_constant(cx, closure, FieldAccess::FUNCTION_CODE, Value::internal(code));
    initialize(cx, closure, FieldAccess::FUNCTION_CONTEXT, cx.graph.value(node, 0));
    store_constant(cx, closure, FieldAccess::FUNCTION_ENTRY, Value::internal(entry));
    Some(Rewrite::to(closure).because(Reason::InlineClosure))
}

fn argument_list(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let arguments = cx.graph.values(node).to_vec();
    require_small(cx, Allocation::list(arguments.len() as u32))?;
    let shape = cx.array_shape_for(node, ElementsKind::PackedAny);
    Some(Rewrite::to(allocate_array(cx, shape, &arguments, None, 0)).because(Reason::InlineArgumentList))
}

fn require_small(cx: &mut Reducing, allocation: Allocation) -> Option<Allocation> {
    cx.fact("limit", |_| Allocation::MAX_BYTES);
    if allocation.bytes > Allocation::MAX_BYTES { cx.refuse(Reason::TooLarge) } else { Some(allocation) }
}

fn store_constant(cx: &mut Reducing, cell: NodeId, access: FieldAccess, value: Value) {
    let value = cx.constant(value);
    initialize(cx, cell, access, value);
}
