//! `Reflect` and `Proxy`.

use super::object::{describe, prototype_of, to_prototype};
use super::receiver::{object_argument, require_new};
use crate::heap::{Gc, Key, Object, Value};
use crate::runtime::family::{native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static REFLECT: Family = Family::namespace(Intrinsic::Reflect).statics(&[
    native("defineProperty", 3, define_property),
    native("deleteProperty", 2, |vm, args| keyed(vm, args, Vm::delete)),
    native("apply", 3, apply),
    native("construct", 2, construct),
    native("get", 2, get),
    native("getOwnPropertyDescriptor", 2, |vm, args| {
        object_argument(vm, args).and_then(|object| describe(vm, object, args.get(1)))
    }),
    native("getPrototypeOf", 1, |vm, args| {
        object_argument(vm, args).and_then(|object| prototype_of(vm, object.into()))
    }),
    native("has", 2, |vm, args| {
        keyed(vm, args, |vm, object, key| vm.has_cached(object, key).map_or_else(|| vm.has_property(object, key), Ok))
    }),
    native("isExtensible", 1, |vm, args| {
        object_argument(vm, args).and_then(|object| vm.is_extensible(object)).map(Value::boolean)
    }),
    native("ownKeys", 1, own_keys),
    native("preventExtensions", 1, |vm, args| {
        object_argument(vm, args).and_then(|object| vm.prevent_extensions(object)).map(Value::boolean)
    }),
    native("set", 3, set),
    native("setPrototypeOf", 2, set_prototype_of),
    tag("Reflect"),
]);

pub static PROXY: Family = Family::constructor(
    Intrinsic::Proxy,
    native("Proxy", 2, |vm, args| require_new(vm, args).and_then(|()| new_proxy(vm, args))),
)
.statics(&[native("revocable", 2, revocable)])
.helpers(&[
    native("getFromTarget", 3, get),
    native("setOnTarget", 4, set),
    native("checkGetTrap", 3, |vm, args| {
        check(vm, args, |vm, target, key| vm.check_get_trap(target, key, args.get(2)))
    }),
    native("checkSetTrap", 3, |vm, args| {
        check(vm, args, |vm, target, key| vm.check_set_trap(target, key, args.get(2)))
    }),
    native("checkHasTrap", 2, |vm, args| check(vm, args, Vm::check_has_trap)),
    native("refuseAssignment", 2, |vm, args| check(vm, args, |vm, _, key| Err(vm.trap_refused("set", key)))),
])
.sources(&[include_str!("proxy.js")]);

fn check(vm: &mut Vm, args: Args, test: impl FnOnce(&mut Vm, Gc<Object>, Key) -> JsResult<()>) -> JsResult<Value> {
    keyed(vm, args, |vm, object, key| test(vm, object, key).map(|()| Value::UNDEFINED))
}

fn get(vm: &mut Vm, args: Args) -> JsResult<Value> {
    keyed(vm, args, |vm, object, key| vm.get_cached_for(object, key, receiver(args, 2)))
}

fn set(vm: &mut Vm, args: Args) -> JsResult<Value> {
    keyed(vm, args, |vm, object, key| vm.try_set(object, key, args.get(2), receiver(args, 3)))
}

#[inline(always)]
fn keyed<T: Into<Value>>(
    vm: &mut Vm,
    args: Args,
    operate: impl FnOnce(&mut Vm, Gc<Object>, Key) -> JsResult<T>,
) -> JsResult<Value> {
    let (object, key) = (object_argument(vm, args)?, vm.to_key(args.get(1))?);
    operate(vm, object, key).map(T::into)
}

/// The argument at `position`, or else the target.
fn receiver(args: Args, position: usize) -> Value {
    args.get(if args.len() > position { position } else { 0 })
}

fn define_property(vm: &mut Vm, args: Args) -> JsResult<Value> {
    keyed(vm, args, |vm, object, key| {
        vm.to_descriptor(args.get(2)).and_then(|change| vm.define_own_property(object, key, &change))
    })
}

fn apply(vm: &mut Vm, args: Args) -> JsResult<Value> {
    vm.require_callable(args.get(0))?;
    let arguments = vm.list_from_array_like(args.get(2))?;
    vm.tail_call(args.get(0), args.get(1), &arguments)
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    vm.require_constructor(args.get(0))?;
    vm.require_constructor(receiver(args, 2))?;
    let arguments = vm.list_from_array_like(args.get(1))?;
    vm.tail_construct(args.get(0), &arguments, receiver(args, 2))
}

fn own_keys(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = object_argument(vm, args)?;
    if vm.is_record(object) {
        return super::object::keys(vm, args);
    }
    let keys = vm.own_keys(object)?;
    Ok(vm.new_array_of_keys(keys).into())
}

fn set_prototype_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, prototype) = (object_argument(vm, args)?, to_prototype(vm, args.get(1))?);
    vm.set_prototype_of(object, prototype).map(Value::boolean)
}

fn new_proxy(vm: &mut Vm, args: Args) -> JsResult<Value> {
    match args.get(0).as_object().zip(args.get(1).as_object()) {
        Some((target, handler)) => Ok(vm.new_proxy(target, handler).into()),
        None => Err(vm.type_error("Cannot create proxy with a non-object as target or handler")),
    }
}

fn revocable(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let proxy = new_proxy(vm, args)?;
    let revoke = |vm: &mut Vm, args: Args| {
        vm.captured(args, 0).as_object().inspect(|&proxy| vm.revoke_proxy(proxy));
        Ok(Value::UNDEFINED)
    };
    let properties = [(vm.key("proxy"), proxy), (vm.key("revoke"), vm.new_native_closure("", 0, revoke, &[proxy]))];
    Ok(vm.new_record(&properties).into())
}
