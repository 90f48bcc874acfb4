//! `Error` and its subclasses.

use crate::heap::{Attributes, CellKind, Gc, JsString, Key, Object, StringBuilder, Value};
use crate::runtime::family::{constant, native, text};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static ERROR: Family = Family::class(
    Intrinsic::Error,
    Intrinsic::ErrorPrototype,
    native("Error", 1, |vm, call| construct(vm, call, Intrinsic::ErrorPrototype, 0).map(Value::from)),
)
.statics(&[
    native("captureStackTrace", 2, capture_stack_trace),
    native("isError", 1, |vm, call| Ok(vm.object_of_kind(call.get(0), CellKind::Error).is_some().into())),
    constant("stackTraceLimit", 10.0).with(Attributes::DEFAULT),
])
.methods(&[text("name", "Error"), text("message", ""), native("toString", 0, to_string)]);

macro_rules! subclass {
    ($family:ident, $class:ident, $prototype:ident) => {
        subclass!($family, $class, $prototype, 1, |vm, call| construct(vm, call, Intrinsic::$prototype, 0)
            .map(Value::from));
    };
    ($family:ident, $class:ident, $prototype:ident, $length:literal, $construct:expr) => {
        pub static $family: Family =
            Family::class(Intrinsic::$class, Intrinsic::$prototype, native(stringify!($class), $length, $construct))
                .extends(Intrinsic::Error, Intrinsic::ErrorPrototype)
                .methods(&[text("name", stringify!($class)), text("message", "")]);
    };
}

subclass!(AGGREGATE_ERROR, AggregateError, AggregateErrorPrototype, 2, construct_aggregate);
subclass!(EVAL_ERROR, EvalError, EvalErrorPrototype);
subclass!(RANGE_ERROR, RangeError, RangeErrorPrototype);
subclass!(REFERENCE_ERROR, ReferenceError, ReferenceErrorPrototype);
subclass!(SYNTAX_ERROR, SyntaxError, SyntaxErrorPrototype);
subclass!(TYPE_ERROR, TypeError, TypeErrorPrototype);
subclass!(URI_ERROR, URIError, URIErrorPrototype);

/// The message is the argument at `message_index`, and the options follow it.
fn construct(vm: &mut Vm, call: Args, fallback: Intrinsic, message_index: usize) -> JsResult<Gc<Object>> {
    let prototype = vm.prototype_from_constructor(call.new_target, fallback)?;
    let message = optional_string(vm, call.get(message_index))?;
    let error = vm.new_error(prototype, message, call.new_target);
    if let Some(options) = call.get(message_index + 1).as_object()
        && vm.has_property(options, Key::CAUSE)?
    {
        let cause = vm.get(options, Key::CAUSE)?;
        vm.add_property(error, Key::CAUSE, cause, Attributes::HIDDEN);
    }
    Ok(error)
}

fn construct_aggregate(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let error = construct(vm, call, Intrinsic::AggregateErrorPrototype, 1)?;
    let errors = vm.new_array(&[]);
    vm.iterate(call.get(0), |vm, value| {
        vm.push_element(errors, value);
        Ok(())
    })?;
    vm.add_property(error, Key::ERRORS, errors.into(), Attributes::HIDDEN);
    Ok(error.into())
}

fn optional_string(vm: &mut Vm, value: Value) -> JsResult<Option<Gc<JsString>>> {
    (!value.is_undefined()).then(|| vm.to_string(value)).transpose()
}

fn capture_stack_trace(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let is_open = |vm: &Vm, object: Gc<Object>| {
        let stack = vm.own_property(object, Key::STACK);
        !vm[object].kind().is_proxy()
            && stack.map_or(vm.shape_of(object).is_extensible(), |stack| {
                stack.attributes.contains(Attributes::CONFIGURABLE)
            })
    };
    let Some(object) = call.get(0).as_object().filter(|&object| is_open(vm, object)) else {
        return Err(vm.type_error(format!("Cannot give {} a stack", vm.describe(call.get(0)))));
    };
    vm.add_stack_accessor(object);
    vm.capture_stack(object, call.get(1));
    Ok(Value::UNDEFINED)
}

fn to_string(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let Some(error) = call.this.as_object() else {
        return Err(vm.type_error(format!("Error.prototype.toString was called on {}", vm.describe(call.this))));
    };
    let mut text = StringBuilder::default();
    for (key, default) in [(Key::NAME, "Error"), (Key::MESSAGE, "")] {
        let value = vm.get(error, key)?;
        let part = optional_string(vm, value)?.unwrap_or_else(|| vm.intern(default));
        if !text.chars().is_empty() && vm[part].length() > 0 {
            text.push_str(": ");
        }
        text.push_chars(vm.chars(part));
    }
    vm.build_string(&text).map(Value::from)
}
