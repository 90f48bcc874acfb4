//! Context specialization: captured variables whose context is known at compile time.

use super::specializing::KnownClosure;
use super::{Reducer, Reducing, Rewrite};
use crate::bytecode::{Reg, ValueTest};
use crate::heap::{Context, Gc, Value};
use crate::ir::{DeoptReason, EdgeKind, FieldAccess, Graph, NodeId, Opcode, Operator, Type};
use crate::reasons;

reasons! {
    /// This code belongs to one closure, so that function and the context that it closed over are constants.
    SpecializedToClosure,
    /// The closure is known, and so is the context that it closed over.
    ContextOfKnownClosure,
    /// `{name}` is never assigned again, and in this context it holds {value}.
    ImmutableSlot,
    /// The context of `{name}` is known, so the {depth} steps up the chain are taken now.
    KnownContext,
    /// The inner context is made right here, so the access to `{name}` starts from its parent.
    SkipFreshContext,
    /// `{name}` is initialized here, and no variable ever goes back.
    AlreadyInitialized,
    /// `{name}` has always been initialized here. If it is not, the interpreter throws.
    ExpectInitialized,

    /// `{name}` can change{where?}, so it is read each time.
    MutableSlot,
    /// `{name}` is kept in the context while the function is suspended, so it is read back when that resumes.
    SavedRegister,
    /// `{name}` holds {value}, as it does before its declaration has run, so it may yet change.
    SlotMayBeUninitialized,
    /// The context of `{name}` is not known: the function has several closures, or makes the context itself.
    UnknownContext,
}

/// Folds captured variables, and shortens the way to those that it cannot fold.
#[derive(Default)]
pub struct ContextSpecialization;

impl Reducer for ContextSpecialization {
    fn name(&self) -> &'static str {
        "context-specialization"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        matches!(opcode, Parameter | LoadField | JSLoadContext | JSStoreContext | JSCheckInitialized)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        match cx.graph.op(node) {
            Operator::Parameter(register) if cx.graph.control(node) == Graph::START => {
                Some(Rewrite::to(fixed_register(cx, register)?).because(Reason::SpecializedToClosure))
            }
            Operator::LoadField(access) if access.slot == FieldAccess::FUNCTION_CONTEXT.slot => {
                let closure = cx.known_closure(cx.graph.value(node, 0))?;
                Some(Rewrite::to(cx.context_of_closure(closure)).because(Reason::ContextOfKnownClosure))
            }
            Operator::JSLoadContext { depth, slot, immutable } => load(cx, node, depth, slot, immutable),
            Operator::JSStoreContext { depth, slot } => {
                tell_name(cx, node);
                shorten(cx, node, depth, slot, |depth| Operator::JSStoreContext { depth, slot })
            }
            Operator::JSCheckInitialized { name } => {
                cx.fact("name", |cx| cx.vm.key_text(name));
                check_initialized(cx, node)
            }
            _ => None,
        }
    }
}

/// The constant in `register` of every frame of the closure that the code is specialized to.
pub(super) fn fixed_register(cx: &mut Reducing, register: Reg) -> Option<NodeId> {
    let closure = cx.compilation.closure?;
    match register {
        Reg::CALLEE => Some(cx.constant(closure.into())),
        Reg::CONTEXT => Some(cx.context_of_closure(KnownClosure::Constant(closure))),
        _ => None,
    }
}

/// `JSLoadContext` → the slot's value, if that can never change; else the same load from a nearer context.
fn load(cx: &mut Reducing, node: NodeId, depth: u16, slot: u32, immutable: bool) -> Option<Rewrite> {
    tell_name(cx, node);
    let value = current_value(cx, node, depth, slot);
    // A closure can escape before the slots that it sees are initialized.
    if let Some(value) = value.filter(|value| immutable && !value.is_undefined() && !value.is_hole()) {
        cx.fact("value", |cx| cx.vm.describe_constant(value));
        return Some(Rewrite::to(cx.constant(value)).because(Reason::ImmutableSlot));
    }
    shorten(cx, node, depth, slot, |depth| Operator::JSLoadContext { depth, slot, immutable }).or_else(|| match value {
        _ if is_saved_register(cx, node) => cx.refuse(Reason::SavedRegister),
        _ if !immutable => {
            cx.fact("where", |cx| {
                let origin = cx.graph.origin(node);
                let bytecode = &cx.graph.function(origin.function).bytecode;
                let position = bytecode.slot_name(origin.pc).and_then(|name| name.last_write);
                position
                    .map(|at| format!(", as it is assigned on line {}", bytecode.source.line_number(at)))
                    .unwrap_or_default()
            });
            cx.refuse(Reason::MutableSlot)
        }
        None => cx.refuse(Reason::UnknownContext),
        Some(value) => {
            cx.fact("value", |_| if value.is_hole() { "nothing" } else { "undefined" });
            cx.refuse(Reason::SlotMayBeUninitialized)
        }
    })
}

/// An access `depth` contexts up → the same access from the nearest context that is known.
fn shorten(
    cx: &mut Reducing,
    node: NodeId,
    depth: u16,
    slot: u32,
    with_depth: impl Fn(u16) -> Operator,
) -> Option<Rewrite> {
    let (context, remaining) = skip_fresh_contexts(cx, cx.graph.value(node, 0), depth);
    let (context, remaining, reason) = match known_holder(cx, context, remaining, slot) {
        Some(known) if depth > 0 => (cx.internal_constant(known), 0, Reason::KnownContext),
        _ if remaining < depth => (context, remaining, Reason::SkipFreshContext),
        _ => return None,
    };
    cx.fact("depth", |_| depth);
    cx.graph.set_op(node, with_depth(remaining));
    cx.graph.set_input_of_kind(node, EdgeKind::Value, 0, context);
    Some(Rewrite::in_place().because(reason))
}

fn skip_fresh_contexts(cx: &Reducing, mut context: NodeId, mut depth: u16) -> (NodeId, u16) {
    while depth > 0 && cx.graph.opcode(context) == Opcode::JSCreateContext {
        (context, depth) = (cx.graph.value(context, 0), depth - 1);
    }
    (context, depth)
}

/// The context `depth` steps above `context`, if it is known and has `slot`. It may lack it where a coroutine goes on,
/// if no run resumes there: the register then holds whatever it held before, such as another scope.
fn known_holder(cx: &Reducing, context: NodeId, depth: u16, slot: u32) -> Option<Gc<Context>> {
    let holder = (0..depth).try_fold(cx.known_context(context)?, |inner, _| cx.vm[inner].parent)?;
    (slot < cx.vm[holder].slot_count()).then_some(holder)
}

/// What the slot that `node` accesses holds now, if its context is known.
fn current_value(cx: &Reducing, node: NodeId, depth: u16, slot: u32) -> Option<Value> {
    let (context, depth) = skip_fresh_contexts(cx, cx.graph.value(node, 0), depth);
    Some(cx.vm.context_slot(known_holder(cx, context, depth, slot)?, slot))
}

/// `JSCheckInitialized(value)` → nothing if the value cannot be the hole; else a check that cannot throw.
fn check_initialized(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let value = cx.graph.value(node, 0);
    let is_initialized = match cx.graph.op(value) {
        // A saved register holds one variable after another, so it can go back to the hole.
        Operator::JSLoadContext { depth, slot, .. } if !is_saved_register(cx, value) => {
            current_value(cx, value, depth, slot).is_some_and(|now| !now.is_hole())
        }
        _ => !cx.evident_type(value).maybe(Type::HOLE),
    };
    if is_initialized {
        return Some(Rewrite::remove().because(Reason::AlreadyInitialized));
    }
    if !cx.may_speculate(node, DeoptReason::Hole) {
        return None;
    }
    let is_hole = cx.test_value(value, ValueTest::Hole);
    cx.emit(Operator::DeoptimizeIf(DeoptReason::Hole), &[is_hole]);
    Some(Rewrite::remove().because(Reason::ExpectInitialized))
}

/// Tells the name of the variable that `node` accesses.
fn tell_name(cx: &mut Reducing, node: NodeId) {
    cx.fact("name", |cx| {
        let origin = cx.graph.origin(node);
        let bytecode = &cx.graph.function(origin.function).bytecode;
        // The only other way to a slot is by the name of a top-level `let`.
        let global = || {
            Some(cx.vm.key_text(cx.vm[cx.graph.function(origin.function).code].key(bytecode.op(origin.pc).constant()?)))
        };
        bytecode.slot_name(origin.pc).map(|name| name.text.to_string()).or_else(global).unwrap_or_default()
    });
}

fn is_saved_register(cx: &Reducing, node: NodeId) -> bool {
    let origin = cx.graph.origin(node);
    cx.graph.function(origin.function).bytecode.slot_name(origin.pc).is_some_and(|name| name.is_saved_register)
}
