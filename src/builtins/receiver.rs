//! The checks that builtins make of their receiver, and of how they were called.

use crate::heap::{CellKind, Gc, Object, Value};
use crate::runtime::{Args, Intrinsic, JsResult, Thrown, Vm};

/// The running builtin as messages name it, such as `Map.prototype.get`.
pub(super) fn name_of(vm: &Vm, args: Args) -> String {
    vm.builtin_of(args.callee).map(|builtin| builtin.to_string()).unwrap_or_default()
}

#[cold]
pub(super) fn incompatible(vm: &mut Vm, args: Args) -> Thrown {
    vm.type_error(format!("Method {} called on incompatible receiver {}", name_of(vm, args), vm.show_value(args.this)))
}

/// The receiver, which must be of the class `kind`.
#[inline]
pub(super) fn this_of_kind(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Gc<Object>> {
    vm.object_of_kind(args.this, kind).ok_or_else(|| incompatible(vm, args))
}

/// The receiver, which must be an object.
#[inline]
pub(super) fn this_object(vm: &mut Vm, args: Args) -> JsResult<Gc<Object>> {
    args.this.as_object().ok_or_else(|| incompatible(vm, args))
}

/// The receiver's primitive, which may be wrapped in an object of the class `kind`.
#[inline]
pub(super) fn this_primitive<T>(
    vm: &mut Vm,
    args: Args,
    kind: CellKind,
    unpack: fn(Value) -> Option<T>,
) -> JsResult<T> {
    let value = vm.object_of_kind(args.this, kind).map_or(args.this, |wrapper| vm.wrapped_value(wrapper));
    unpack(value).ok_or_else(|| {
        vm.type_error(format!(
            "{} requires that 'this' be a {}",
            name_of(vm, args),
            kind.name().trim_end_matches("Object")
        ))
    })
}

/// The first argument, which must be an object.
#[inline]
pub(super) fn object_argument(vm: &mut Vm, args: Args) -> JsResult<Gc<Object>> {
    args.get(0).as_object().ok_or_else(|| vm.type_error(format!("{} called on non-object", name_of(vm, args))))
}

/// Throws if the receiver is `undefined` or `null`.
#[inline]
pub(super) fn require_receiver(vm: &mut Vm, args: Args) -> JsResult<()> {
    if args.this.is_nullish() {
        Err(vm.type_error(format!("{} called on null or undefined", name_of(vm, args))))
    } else {
        Ok(())
    }
}

/// Throws unless the call comes from `new`.
#[inline]
pub(super) fn require_new(vm: &mut Vm, args: Args) -> JsResult<()> {
    if args.is_construct() {
        Ok(())
    } else {
        Err(vm.type_error(format!("Constructor {} requires 'new'", name_of(vm, args))))
    }
}

/// What `String`, `Number` and `Boolean` give: `value`, which `new` wraps.
#[inline]
pub(super) fn primitive_or_wrapper(vm: &mut Vm, args: Args, value: Value, prototype: Intrinsic) -> JsResult<Value> {
    if !args.is_construct() {
        return Ok(value);
    }
    let prototype = vm.prototype_from_constructor(args.new_target, prototype)?;
    Ok(vm.wrap_primitive(value, prototype).into())
}

/// A prototype that is itself a wrapper of `value`.
pub(super) fn wrapper_prototype(vm: &mut Vm, value: Value) -> Gc<Object> {
    let parent = vm.intrinsic(Intrinsic::ObjectPrototype);
    vm.wrap_primitive(value, parent)
}

/// The key and the value of an entry that an iterator gave.
#[inline(always)]
pub(super) fn entry_parts(vm: &mut Vm, entry: Value) -> JsResult<[Value; 2]> {
    match entry.as_object() {
        Some(entry) => Ok([vm.get_index(entry, 0)?, vm.get_index(entry, 1)?]),
        None => Err(vm.type_error(format!("Iterator value {} is not an entry object", vm.show_value(entry)))),
    }
}
