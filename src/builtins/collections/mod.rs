//! `Map`, `Set`, `WeakMap` and `WeakSet`. Each is a wrapper whose value is its table; a set's values are its keys.

mod set_algebra;
mod weak_ref;

pub use weak_ref::{FINALIZATION_REGISTRY, WEAK_REF};

use super::receiver::{entry_parts, require_new, this_of_kind};
use crate::heap::CellKind::{self, Map, Set, WeakMap, WeakSet};
use crate::heap::{Gc, Key, Object, Protector, SymbolKind, Table, Value};
use crate::runtime::family::{alias, getter, native, script, script_getter, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static MAP: Family = Family::class(
    Intrinsic::Map,
    Intrinsic::MapPrototype,
    native("Map", 0, |vm, args| construct(vm, args, Map, Intrinsic::MapPrototype)),
)
.statics(&[script("groupBy", 2, "mapGroupBy"), script_getter("get [Symbol.species]", "speciesGetter")])
.methods(&[
    native("get", 1, |vm, args| get(vm, args, Map)),
    native("set", 2, |vm, args| insert(vm, args, Map)),
    native("has", 1, |vm, args| has(vm, args, Map)),
    native("delete", 1, |vm, args| delete(vm, args, Map)),
    native("clear", 0, |vm, args| clear(vm, args, Map)),
    script("entries", 0, "mapEntries"),
    script("forEach", 1, "mapForEach"),
    script("keys", 0, "mapKeys"),
    getter("get size", |vm, args| size(vm, args, Map)),
    script("values", 0, "mapValues"),
    native("getOrInsert", 2, |vm, args| get_or_insert(vm, args, Map, false)),
    native("getOrInsertComputed", 2, |vm, args| get_or_insert(vm, args, Map, true)),
    tag("Map"),
    alias("[Symbol.iterator]", Intrinsic::MapPrototype, "entries"),
]);

pub static SET: Family = Family::class(
    Intrinsic::Set,
    Intrinsic::SetPrototype,
    native("Set", 0, |vm, args| construct(vm, args, Set, Intrinsic::SetPrototype)),
)
.statics(&[script_getter("get [Symbol.species]", "speciesGetter")])
.methods(&[
    native("has", 1, |vm, args| has(vm, args, Set)),
    native("add", 1, |vm, args| insert(vm, args, Set)),
    native("delete", 1, |vm, args| delete(vm, args, Set)),
    native("clear", 0, |vm, args| clear(vm, args, Set)),
    script("entries", 0, "setEntries"),
    script("forEach", 1, "setForEach"),
    getter("get size", |vm, args| size(vm, args, Set)),
    script("values", 0, "setValues"),
    alias("keys", Intrinsic::SetPrototype, "values"),
    native("union", 1, set_algebra::union),
    native("intersection", 1, set_algebra::intersection),
    native("difference", 1, set_algebra::difference),
    native("symmetricDifference", 1, set_algebra::symmetric_difference),
    native("isSubsetOf", 1, set_algebra::is_subset_of),
    native("isSupersetOf", 1, set_algebra::is_superset_of),
    native("isDisjointFrom", 1, set_algebra::is_disjoint_from),
    tag("Set"),
    alias("[Symbol.iterator]", Intrinsic::SetPrototype, "values"),
]);

pub static WEAK_MAP: Family = Family::class(
    Intrinsic::WeakMap,
    Intrinsic::WeakMapPrototype,
    native("WeakMap", 0, |vm, args| construct(vm, args, WeakMap, Intrinsic::WeakMapPrototype)),
)
.methods(&[
    native("delete", 1, |vm, args| delete(vm, args, WeakMap)),
    native("get", 1, |vm, args| get(vm, args, WeakMap)),
    native("set", 2, |vm, args| insert(vm, args, WeakMap)),
    native("has", 1, |vm, args| has(vm, args, WeakMap)),
    native("getOrInsert", 2, |vm, args| get_or_insert(vm, args, WeakMap, false)),
    native("getOrInsertComputed", 2, |vm, args| get_or_insert(vm, args, WeakMap, true)),
    tag("WeakMap"),
]);

pub static WEAK_SET: Family = Family::class(
    Intrinsic::WeakSet,
    Intrinsic::WeakSetPrototype,
    native("WeakSet", 0, |vm, args| construct(vm, args, WeakSet, Intrinsic::WeakSetPrototype)),
)
.methods(&[
    native("delete", 1, |vm, args| delete(vm, args, WeakSet)),
    native("has", 1, |vm, args| has(vm, args, WeakSet)),
    native("add", 1, |vm, args| insert(vm, args, WeakSet)),
    tag("WeakSet"),
]);

fn can_be_held_weakly(vm: &Vm, value: Value) -> bool {
    value.is_object() || value.as_symbol().is_some_and(|symbol| vm[symbol].kind != SymbolKind::Registered)
}

fn new_collection(vm: &mut Vm, kind: CellKind, prototype: Gc<Object>) -> (Value, Gc<Table>) {
    let table = vm.new_collection(matches!(kind, WeakMap | WeakSet));
    (vm.new_wrapper(kind, Some(prototype), Value::internal(table)).into(), table)
}

fn construct(vm: &mut Vm, args: Args, kind: CellKind, holder: Intrinsic) -> JsResult<Value> {
    require_new(vm, args)?;
    let prototype = vm.prototype_from_constructor(args.new_target, holder)?;
    let (collection, table) = new_collection(vm, kind, prototype);
    if args.get(0).is_nullish() {
        return Ok(collection);
    }
    let is_map = matches!(kind, Map | WeakMap);
    let adder = vm.get_cached(collection, if is_map { Key::SET } else { Key::ADD })?;
    vm.require_callable(adder)?;
    let is_pristine = vm.is_builtin(adder, holder, if is_map { "set" } else { "add" });
    let add = |vm: &mut Vm, entry: &[Value]| match is_pristine {
        true => store(vm, kind, table, entry[0], entry[entry.len() - 1]),
        false => vm.call(adder, collection, entry).map(drop),
    };
    let (source, method) = (args.get(0), vm.get_cached(args.get(0), Key::SYMBOL_ITERATOR)?);
    let is_copy = is_pristine
        && vm.is_intact(Protector::CollectionIteration)
        && vm.is_builtin(method, holder, if is_map { "entries" } else { "values" });
    match vm.object_of_kind(source, kind).filter(|_| is_copy).and_then(|source| vm.wrapped_value(source).as_internal())
    {
        Some(original) => vm.collection_copy(table, original),
        None if is_map => {
            vm.iterate_with(source, method, |vm, entry| entry_parts(vm, entry).and_then(|entry| add(vm, &entry)))?
        }
        None => vm.iterate_with(source, method, |vm, item| add(vm, &[item]))?,
    }
    Ok(collection)
}

#[inline(always)]
fn this_table(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Gc<Table>> {
    this_of_kind(vm, args, kind).map(|collection| Gc::at(vm.wrapped_value(collection).payload()))
}

/// 0 in place of -0.
#[inline(always)]
fn canonical(key: Value) -> Value {
    if key == Value::double(-0.0) { Value::int32(0) } else { key }
}

#[inline(always)]
fn check_key(vm: &mut Vm, kind: CellKind, key: Value) -> JsResult<()> {
    match kind {
        WeakMap if !can_be_held_weakly(vm, key) => Err(vm.type_error("Invalid value used as weak map key")),
        WeakSet if !can_be_held_weakly(vm, key) => Err(vm.type_error("Invalid value used in weak set")),
        _ => Ok(()),
    }
}

#[inline(always)]
fn store(vm: &mut Vm, kind: CellKind, table: Gc<Table>, key: Value, value: Value) -> JsResult<()> {
    check_key(vm, kind, key)?;
    let value = if matches!(kind, Map | WeakMap) { value } else { canonical(key) };
    if vm.collection_set(table, key, value) {
        Ok(())
    } else {
        Err(vm.range_error(format!("{} maximum size exceeded", kind.name())))
    }
}

#[inline(always)]
fn get(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_table(vm, args, kind).map(|table| vm.collection_get(table, args.get(0)).unwrap_or(Value::UNDEFINED))
}

#[inline(always)]
fn has(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_table(vm, args, kind).map(|table| vm.collection_get(table, args.get(0)).is_some().into())
}

#[inline(always)]
fn insert(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    let table = this_table(vm, args, kind)?;
    store(vm, kind, table, args.get(0), args.get(1)).map(|()| args.this)
}

fn get_or_insert(vm: &mut Vm, args: Args, kind: CellKind, is_computed: bool) -> JsResult<Value> {
    let (table, key) = (this_table(vm, args, kind)?, canonical(args.get(0)));
    check_key(vm, kind, key)?;
    if is_computed {
        vm.require_callable(args.get(1))?;
    }
    if let Some(value) = vm.collection_get(table, key) {
        return Ok(value);
    }
    let value = if is_computed { vm.call(args.get(1), Value::UNDEFINED, &[key])? } else { args.get(1) };
    store(vm, kind, table, key, value).map(|()| value)
}

fn delete(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_table(vm, args, kind).map(|table| vm.collection_delete(table, args.get(0)).into())
}

fn clear(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_table(vm, args, kind).map(|table| vm.collection_clear(table))?;
    Ok(Value::UNDEFINED)
}

fn size(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_table(vm, args, kind).map(|table| vm[table].len().into())
}
