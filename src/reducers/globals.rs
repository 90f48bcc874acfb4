//! Global specialization: top-level `let`, `const` and `class`, and the properties of the global object.

use super::specializing::Contents;
use super::specializing::cells::CellAccess;
use super::{Dependency, Reducer, Reducing, Rewrite};
use crate::heap::{Attributes, Gc, Key, Lookup, PropertyCell, Value};
use crate::ir::{FieldAccess, NodeId, Opcode, Operator};
use crate::reasons;
use crate::runtime::{GlobalBinding, GlobalLexical, Intrinsic};

reasons! {
    /// {reassigned?}`{name}` is declared at the top level of a script, so it is read from that script's context.
    LoadScriptContext,
    /// `{name}` is a top-level `let` that may hold anything, so it is written to its script's context.
    StoreScriptContext,
    /// `{name}` is a top-level `let` or `class` that has never been assigned since it became {value}. Assigning it discards
    /// this code.
    ConstantLet,
    /// {reassigned?}`{name}` is a top-level `let` that has only ever held {contents}, so it is read from its script's
    /// context with that type. Storing anything else discards this code.
    LoadTypedLet,
    /// `{name}` is a top-level `let` that has only ever held {contents}, so the store checks for that and writes its
    /// script's context.
    StoreTypedLet,
    /// There is no global `{name}`, so `typeof` sees `undefined`. Defining it discards this code.
    AbsentGlobal,

    /// `{name}` is not initialized yet, so the access may throw.
    UninitializedBinding,
    /// `{name}` is a `const`, so the store throws.
    StoreToConst,
    /// `{name}` has never been assigned. The first store must tell the code that took it for a constant.
    FirstStoreToLet,
    /// What `{name}` has held is recorded, and without deoptimization only the generic store keeps that record true.
    LetNeedsDeoptimization,
    /// The global object has no property `{name}` of its own.
    MissingGlobal,
    /// `{name}` is an accessor of the global object.
    AccessorGlobal,
}

/// How the sentence starts for a load that a reassignment kept from being folded.
pub const NOT_FOLDED: &str = "Not folded";

/// Folds global variables, and turns the rest into plain loads and stores.
#[derive(Default)]
pub struct GlobalSpecialization;

impl Reducer for GlobalSpecialization {
    fn name(&self) -> &'static str {
        "global-specialization"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::JSLoadGlobal | Opcode::JSStoreGlobal)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let (Operator::JSLoadGlobal { name, .. } | Operator::JSStoreGlobal { name }) = cx.graph.op(node) else {
            return None;
        };
        cx.fact("name", |cx| cx.vm.explained_key(name));
        cx.fact("reassigned", |cx| {
            let line = cx.vm.line_of_reassignment(name);
            line.map(|line| format!("{NOT_FOLDED}, as it was reassigned on line {line}: ")).unwrap_or_default()
        });
        let stored = cx.graph.values(node).first().copied();
        match (cx.vm.resolve_global(cx.graph.code_of(node), name), stored) {
            // An initialized slot never goes back to the hole.
            (GlobalBinding::Lexical(lexical), _) if cx.vm.context_slot(lexical.context, lexical.slot).is_hole() => {
                cx.refuse(Reason::UninitializedBinding)
            }
            (GlobalBinding::Lexical(lexical), None) => Some(load_lexical(cx, lexical)),
            (GlobalBinding::Lexical(lexical), Some(value)) => store_lexical(cx, lexical, value),
            (GlobalBinding::Cell(cell), _) if cx.vm[cell].is_absent() => absent(cx, node, name, cell),
            (GlobalBinding::Cell(cell), _) if cx.vm[cell].attributes.contains(Attributes::ACCESSOR) => {
                cx.refuse(Reason::AccessorGlobal)
            }
            (GlobalBinding::Cell(cell), None) => match CellAccess::load(cx, cell, true) {
                Ok(load) => Some(Rewrite::to(load.emit_load(cx)).because(load.reason)),
                Err(reason) => cx.refuse(reason),
            },
            (GlobalBinding::Cell(cell), Some(value)) => match CellAccess::store(cx, cell) {
                Ok(store) => {
                    store.emit_store(cx, value);
                    Some(Rewrite::remove().because(store.reason))
                }
                Err(reason) => cx.refuse(reason),
            },
        }
    }
}

/// A load of a top-level binding → a load from its script context, with whatever its field knows.
fn load_lexical(cx: &mut Reducing, GlobalLexical { context, slot, field }: GlobalLexical) -> Rewrite {
    let immutable = !cx.vm[field].attributes.contains(Attributes::WRITABLE);
    let contents = Contents::of_field(cx.vm, field);
    if !immutable && !cx.vm[field].is_overwritten && cx.depend_on(Dependency::Field(field)).is_some() {
        let value = cx.vm.context_slot(context, slot);
        cx.fact("value", |cx| cx.vm.describe_constant(value));
        return Rewrite::to(cx.constant(value)).because(Reason::ConstantLet);
    }
    let context = cx.internal_constant(context);
    let is_worth_typing = !immutable && !contents.is_unlimited() && cx.compilation.has_typing;
    if is_worth_typing && cx.depend_on(Dependency::Field(field)).is_some() {
        contents.tell(cx);
        let access = contents.loading(cx, FieldAccess::context_slot(slot));
        return Rewrite::to(cx.emit(Operator::LoadField(access), &[context])).because(Reason::LoadTypedLet);
    }
    Rewrite::to(cx.emit(Operator::JSLoadContext { depth: 0, slot, immutable }, &[context]))
        .because(Reason::LoadScriptContext)
}

/// A store to a top-level `let` → a store to its script context that keeps its field true.
fn store_lexical(
    cx: &mut Reducing,
    GlobalLexical { context, slot, field }: GlobalLexical,
    value: NodeId,
) -> Option<Rewrite> {
    if !cx.vm[field].attributes.contains(Attributes::WRITABLE) {
        return cx.refuse(Reason::StoreToConst);
    }
    if !cx.vm[field].is_overwritten {
        return cx.refuse(Reason::FirstStoreToLet);
    }
    let (contents, context) = (Contents::of_field(cx.vm, field), cx.internal_constant(context));
    if contents.is_unlimited() {
        cx.emit(Operator::JSStoreContext { depth: 0, slot }, &[context, value]);
        return Some(Rewrite::remove().because(Reason::StoreScriptContext));
    }
    if cx.depend_on(Dependency::Field(field)).is_none() {
        return cx.refuse(Reason::LetNeedsDeoptimization);
    }
    contents.tell(cx);
    let value = contents.guard(cx, value);
    cx.emit(Operator::StoreField(contents.storing(FieldAccess::context_slot(slot)).overwriting()), &[context, value]);
    Some(Rewrite::remove().because(Reason::StoreTypedLet))
}

/// `typeof name` of a name that neither the global object nor its prototypes have → `undefined`.
fn absent(cx: &mut Reducing, node: NodeId, name: Key, own: Gc<PropertyCell>) -> Option<Rewrite> {
    let is_inside_typeof = matches!(cx.graph.op(node), Operator::JSLoadGlobal { inside_typeof: true, .. });
    if is_inside_typeof && cx.compilation.may_deoptimize {
        let global = cx.intrinsic_for(node, Intrinsic::Global);
        let shape = cx.vm[global].shape();
        if let Lookup::Absent(inherited) = cx.vm.lookup_for_cache(shape, name) {
            [own, inherited].into_iter().for_each(|cell| cx.rely_on(Dependency::Cell(cell)));
            return Some(Rewrite::to(cx.constant(Value::UNDEFINED)).because(Reason::AbsentGlobal));
        }
    }
    cx.refuse(Reason::MissingGlobal)
}
