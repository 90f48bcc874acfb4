//! The methods that combine a set with anything that has `size`, `has` and `keys`.

use super::{new_collection, store, this_table};
use crate::builtins::receiver::object_argument;
use crate::heap::{CellKind, Gc, Key, Object, Table, Value};
use crate::runtime::{Args, Intrinsic, JsResult, Vm};

/// The receiver's table, and the argument.
#[derive(Clone, Copy)]
struct Operands {
    table: Gc<Table>,
    other: Value,
    other_size: f64,
    has: Value,
    keys: Value,
}

/// The argument's keys, part of the way through.
struct Keys {
    iterator: Gc<Object>,
    next: Value,
}

impl Operands {
    fn of(vm: &mut Vm, args: Args) -> JsResult<Operands> {
        let (table, other) = (this_table(vm, args, CellKind::Set)?, object_argument(vm, args)?);
        let other_size = vm.get(other, Key::SIZE).and_then(|size| vm.to_number(size))?.trunc();
        if other_size.is_nan() {
            return Err(vm.type_error("The .size property must not be NaN"));
        }
        if other_size < 0.0 {
            return Err(vm.range_error(format!("'{other_size}' is an invalid size")));
        }
        let mut method = |key| vm.get(other, key).and_then(|method| vm.require_callable(method)).map(Value::object);
        Ok(Operands { table, other: other.into(), other_size, has: method(Key::HAS)?, keys: method(Key::KEYS)? })
    }

    fn is_no_larger(self, vm: &Vm) -> bool {
        f64::from(vm[self.table].len()) <= self.other_size
    }

    fn keys(self, vm: &mut Vm) -> JsResult<Keys> {
        let iterator = vm.call(self.keys, self.other, &[])?;
        let iterator = iterator.as_object().ok_or_else(|| vm.type_error("The result of keys() is not an object"))?;
        Ok(Keys { iterator, next: vm.get(iterator, Key::NEXT)? })
    }

    /// Tells `visit` of each item of `table`, and whether the argument has it, for as long as it answers `true`.
    fn ask_about_each(
        self,
        vm: &mut Vm,
        table: Gc<Table>,
        mut visit: impl FnMut(&mut Vm, Value, bool) -> JsResult<bool>,
    ) -> JsResult<bool> {
        let mut cursor = vm.collection_start(table);
        while let Some((item, _)) = vm.collection_next(table, &mut cursor) {
            let goes_on = vm.scope(|vm| {
                vm.pin(cursor.entries);
                vm.pin_value(item);
                let answer = vm.call(self.has, self.other, &[item])?;
                visit(vm, item, vm.to_boolean(answer))
            })?;
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn copy(self, vm: &mut Vm) -> (Value, Gc<Table>) {
        let (set, copy) = new_set(vm);
        vm.collection_copy(copy, self.table);
        (set, copy)
    }
}

impl Keys {
    /// Tells `visit` of each key for as long as it answers `true`, and closes the iterator if it does not.
    fn all(self, vm: &mut Vm, mut visit: impl FnMut(&mut Vm, Value) -> JsResult<bool>) -> JsResult<bool> {
        while let Some(goes_on) =
            vm.scope(|vm| vm.iterator_step(self.iterator, self.next)?.map(|key| visit(vm, key)).transpose())?
        {
            if !goes_on {
                return vm.close_iterator(self.iterator).map(|()| false);
            }
        }
        Ok(true)
    }
}

fn new_set(vm: &mut Vm) -> (Value, Gc<Table>) {
    let prototype = vm.intrinsic(Intrinsic::SetPrototype);
    new_collection(vm, CellKind::Set, prototype)
}

fn add(vm: &mut Vm, table: Gc<Table>, item: Value) -> JsResult<bool> {
    store(vm, CellKind::Set, table, item, item).map(|()| true)
}

fn remove(vm: &mut Vm, table: Gc<Table>, item: Value) -> JsResult<bool> {
    vm.collection_delete(table, item);
    Ok(true)
}

fn contains(vm: &mut Vm, table: Gc<Table>, item: Value) -> bool {
    vm.collection_get(table, item).is_some()
}

pub(super) fn union(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let operands = Operands::of(vm, args)?;
    let (keys, (set, result)) = (operands.keys(vm)?, operands.copy(vm));
    keys.all(vm, |vm, key| add(vm, result, key)).map(|_| set)
}

pub(super) fn intersection(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (operands, (set, result)) = (Operands::of(vm, args)?, new_set(vm));
    let keep = |vm: &mut Vm, item, is_shared| if is_shared { add(vm, result, item) } else { Ok(true) };
    if operands.is_no_larger(vm) {
        operands.ask_about_each(vm, operands.table, keep)?;
    } else {
        operands.keys(vm)?.all(vm, |vm, key| {
            let is_shared = contains(vm, operands.table, key);
            keep(vm, key, is_shared)
        })?;
    }
    Ok(set)
}

pub(super) fn difference(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let operands = Operands::of(vm, args)?;
    let (set, result) = operands.copy(vm);
    if operands.is_no_larger(vm) {
        operands.ask_about_each(
            vm,
            result,
            |vm, item, is_shared| if is_shared { remove(vm, result, item) } else { Ok(true) },
        )?;
    } else {
        operands.keys(vm)?.all(vm, |vm, key| remove(vm, result, key))?;
    }
    Ok(set)
}

pub(super) fn symmetric_difference(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let operands = Operands::of(vm, args)?;
    let (keys, (set, result)) = (operands.keys(vm)?, operands.copy(vm));
    keys.all(
        vm,
        |vm, key| if contains(vm, operands.table, key) { remove(vm, result, key) } else { add(vm, result, key) },
    )
    .map(|_| set)
}

pub(super) fn is_subset_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let operands = Operands::of(vm, args)?;
    Ok((operands.is_no_larger(vm) && operands.ask_about_each(vm, operands.table, |_, _, is_shared| Ok(is_shared))?)
        .into())
}

pub(super) fn is_superset_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let operands = Operands::of(vm, args)?;
    let is_large_enough = f64::from(vm[operands.table].len()) >= operands.other_size;
    Ok((is_large_enough && operands.keys(vm)?.all(vm, |vm, key| Ok(contains(vm, operands.table, key)))?).into())
}

pub(super) fn is_disjoint_from(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let operands = Operands::of(vm, args)?;
    if operands.is_no_larger(vm) {
        return operands.ask_about_each(vm, operands.table, |_, _, is_shared| Ok(!is_shared)).map(Value::boolean);
    }
    operands.keys(vm)?.all(vm, |vm, key| Ok(!contains(vm, operands.table, key))).map(Value::boolean)
}
