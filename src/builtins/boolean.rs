//! `Boolean`.

use super::receiver::{primitive_or_wrapper, this_primitive, wrapper_prototype};
use crate::heap::{CellKind, Value};
use crate::runtime::family::native;
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static BOOLEAN: Family =
    Family::class(Intrinsic::Boolean, Intrinsic::BooleanPrototype, native("Boolean", 1, construct))
        .exotic_prototype(|vm| wrapper_prototype(vm, Value::FALSE))
        .methods(&[
            native("toString", 0, |vm, args| value_of(vm, args).map(|flag| vm.primitive_to_string(flag).into())),
            native("valueOf", 0, value_of),
        ]);

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    primitive_or_wrapper(vm, args, vm.to_boolean(args.get(0)).into(), Intrinsic::BooleanPrototype)
}

fn value_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    this_primitive(vm, args, CellKind::BooleanObject, Value::as_boolean).map(Value::boolean)
}
