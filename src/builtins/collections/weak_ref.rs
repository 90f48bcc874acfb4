//! `WeakRef` and `FinalizationRegistry`.

use super::can_be_held_weakly;
use crate::builtins::receiver::{incompatible, require_new, this_of_kind};
use crate::heap::{Array, Attributes, CellKind, Gc, Object, Table, Value};
use crate::runtime::family::{native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static WEAK_REF: Family =
    Family::class(Intrinsic::WeakRef, Intrinsic::WeakRefPrototype, native("WeakRef", 1, construct_reference))
        .methods(&[native("deref", 0, deref), tag("WeakRef")]);

/// A registry has a table from a `WeakRef` of each target to what is held for it, and a weak one from each token to
/// an array of those references.
pub static FINALIZATION_REGISTRY: Family = Family::class(
    Intrinsic::FinalizationRegistry,
    Intrinsic::FinalizationRegistryPrototype,
    native("FinalizationRegistry", 1, construct_registry),
)
.methods(&[native("register", 2, register), native("unregister", 1, unregister), tag("FinalizationRegistry")])
.helpers(&[native("cleanUpRegistry", 1, clean_up)]);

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
    let registry = vm.new_object_of(CellKind::Object, Some(prototype), 3);
    let [targets, tokens] = [false, true].map(|is_weak| Value::internal(vm.new_collection(is_weak)));
    for (name, value) in [("callback", args.get(0)), ("targets", targets), ("tokens", tokens)] {
        let key = vm.internal_key(name);
        vm.add_property(registry, key, value, Attributes::empty());
    }
    let (cleaner, reference) = (vm.library_function("cleanUpRegistry"), weak_reference(vm, registry.into()));
    vm.add_cleanup(cleaner, &[reference]);
    Ok(registry.into())
}

fn weak_reference(vm: &mut Vm, target: Value) -> Value {
    vm.new_wrapper(CellKind::WeakRef, None, target).into()
}

fn target_of(vm: &Vm, reference: Value) -> Value {
    reference.as_object().map_or(Value::UNDEFINED, |reference| vm.wrapped_value(reference))
}

struct Registry {
    callback: Value,
    targets: Gc<Table>,
    tokens: Gc<Table>,
}

fn registry_of(vm: &mut Vm, object: Gc<Object>) -> Option<Registry> {
    let [callback, targets, tokens] = ["callback", "targets", "tokens"].map(|name| {
        let key = vm.internal_key(name);
        vm.own_property(object, key).map(|slot| slot.value)
    });
    Some(Registry { callback: callback?, targets: targets?.as_internal()?, tokens: tokens?.as_internal()? })
}

fn this_registry(vm: &mut Vm, args: Args) -> JsResult<Registry> {
    args.this.as_object().and_then(|object| registry_of(vm, object)).ok_or_else(|| incompatible(vm, args))
}

fn references_of(vm: &mut Vm, registry: &Registry, token: Value) -> Option<Gc<Array>> {
    vm.collection_get(registry.tokens, token).and_then(|references| vm.downcast(references))
}

fn register(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let registry = this_registry(vm, args)?;
    if require_weak(vm, args.get(0), "target")? == args.get(1) {
        return Err(vm.type_error("FinalizationRegistry.prototype.register: target and holdings must not be same"));
    }
    let reference = weak_reference(vm, args.get(0));
    if !args.get(2).is_undefined() {
        let token = require_weak(vm, args.get(2), "unregister token")?;
        let references = references_of(vm, &registry, token).unwrap_or_else(|| vm.new_array(&[]));
        vm.push_element(references, reference);
        vm.collection_set(registry.tokens, token, references.into());
    }
    vm.collection_set(registry.targets, reference, args.get(1));
    Ok(Value::UNDEFINED)
}

fn unregister(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (registry, token) = (this_registry(vm, args)?, require_weak(vm, args.get(0), "unregister token")?);
    let references = references_of(vm, &registry, token).and_then(|array| vm.dense_elements(array.as_object()));
    let references = references.unwrap_or_default().to_vec();
    vm.collection_delete(registry.tokens, token);
    let removed = references.into_iter().filter(|&reference| vm.collection_delete(registry.targets, reference));
    Ok((removed.count() > 0).into())
}

/// Calls back for each target that has died, and gives whether the registry itself still lives.
fn clean_up(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = target_of(vm, args.get(0)).as_object().map(|object| vm.pin(object));
    let Some(registry) = object.and_then(|object| registry_of(vm, object)) else { return Ok(Value::FALSE) };
    let references = vm.table_entries(registry.targets).map(|(_, reference, _)| reference);
    let dead: Vec<Value> = references.filter(|&reference| target_of(vm, reference).is_undefined()).collect();
    vm.new_list_from(&dead);
    for reference in dead {
        // An earlier callback may have unregistered it.
        if let Some(held) = vm.collection_get(registry.targets, reference) {
            vm.collection_delete(registry.targets, reference);
            vm.scope(|vm| {
                vm.new_list_from(&[held]);
                vm.call(registry.callback, Value::UNDEFINED, &[held])
            })?;
        }
    }
    Ok(Value::TRUE)
}
