//! `WeakRef` and `FinalizationRegistry`.

use super::can_be_held_weakly;
use crate::builtins::receiver::{incompatible, require_new, this_of_kind};
use crate::heap::{Attributes, CellKind, Gc, Table, Value};
use crate::runtime::family::{native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static WEAK_REF: Family =
    Family::class(Intrinsic::WeakRef, Intrinsic::WeakRefPrototype, native("WeakRef", 1, construct_reference))
        .methods(&[native("deref", 0, deref), tag("WeakRef")]);

/// The specification lets an engine never call a registry's callback, and this one never does.
pub static FINALIZATION_REGISTRY: Family = Family::class(
    Intrinsic::FinalizationRegistry,
    Intrinsic::FinalizationRegistryPrototype,
    native("FinalizationRegistry", 1, construct_registry),
)
.methods(&[native("register", 2, register), native("unregister", 1, unregister), tag("FinalizationRegistry")]);

fn require_weak(vm: &mut Vm, value: Value, role: &str) -> JsResult<Value> {
    if can_be_held_weakly(vm, value) {
        Ok(value)
    } else {
        Err(vm.type_error(format!("Invalid {role}: {}", vm.show_value(value))))
    }
}

fn construct_reference(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let target = require_weak(vm, args.get(0), "WeakRef target")?;
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::WeakRefPrototype)?;
    vm.keep_during_job(target);
    Ok(vm.new_wrapper(CellKind::WeakRef, Some(prototype), target).into())
}

fn deref(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = this_of_kind(vm, args, CellKind::WeakRef).map(|reference| vm.wrapped_value(reference))?;
    vm.keep_during_job(target);
    Ok(target)
}

fn construct_registry(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    vm.require_callable(args.get(0))?;
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::FinalizationRegistryPrototype)?;
    let registry = vm.new_object_of(CellKind::Object, Some(prototype), 1);
    let (key, tokens) = (vm.internal_key("tokens"), vm.new_collection(true));
    vm.add_property(registry, key, Value::internal(tokens), Attributes::empty());
    Ok(registry.into())
}

/// The tokens that the receiver has registrations for.
fn this_tokens(vm: &mut Vm, args: Args) -> JsResult<Gc<Table>> {
    let key = vm.internal_key("tokens");
    let tokens = args.this.as_object().and_then(|registry| vm.own_property(registry, key)?.value.as_internal());
    tokens.ok_or_else(|| incompatible(vm, args))
}

fn register(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let tokens = this_tokens(vm, args)?;
    if require_weak(vm, args.get(0), "target")? == args.get(1) {
        return Err(vm.type_error("FinalizationRegistry.prototype.register: target and holdings must not be same"));
    }
    if !args.get(2).is_undefined() {
        let token = require_weak(vm, args.get(2), "unregister token")?;
        vm.collection_set(tokens, token, Value::TRUE);
    }
    Ok(Value::UNDEFINED)
}

fn unregister(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (tokens, token) = (this_tokens(vm, args)?, require_weak(vm, args.get(0), "unregister token")?);
    Ok(vm.collection_delete(tokens, token).into())
}
