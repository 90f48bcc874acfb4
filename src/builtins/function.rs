//! `Function` and its prototype.

use crate::bytecode::FunctionKind;
use crate::heap::{Attributes, Function, Gc, Key, Object, ShapeFlags, Value};
use crate::runtime::family::native;
use crate::runtime::{Args, Binding, Family, Intrinsic, JsResult, Vm, number};

pub static FUNCTION: Family =
    Family::class(Intrinsic::Function, Intrinsic::FunctionPrototype, native("Function", 1, construct))
        .exotic_prototype(Vm::new_empty_function)
        .methods(&[
            native("apply", 2, apply),
            native("bind", 1, bind),
            native("call", 1, |vm, call| vm.tail_call(call.this, call.get(0), call.from(1))),
            native("toString", 0, to_string),
            native("[Symbol.hasInstance]", 1, |vm, call| {
                vm.ordinary_has_instance(call.this, call.get(0)).map(Value::from)
            })
            .with(Attributes::empty()),
        ])
        .finish(add_restricted_properties);

pub static THROW_TYPE_ERROR: Family = Family::prototype(Intrinsic::ThrowTypeError).exotic_prototype(make_thrower);

fn make_thrower(vm: &mut Vm) -> Gc<Object> {
    let throw = |vm: &mut Vm, call: Args| {
        // Old code reads `caller` and `arguments` of sloppy functions, and copes with getting nothing.
        let bytecode = vm.as_callable(call.this).and_then(|function| vm[vm.code_of(function)].try_bytecode());
        if call.is_empty() && bytecode.is_some_and(|code| !code.is_strict && code.kind == FunctionKind::Normal) {
            return Ok(Value::UNDEFINED);
        }
        Err(vm.type_error(
            "'caller', 'callee' and 'arguments' may not be accessed on strict functions or their arguments",
        ))
    };
    let thrower = vm.new_native_closure("", 0, throw, &[]).as_object().expect("a function is an object");
    vm.materialize_all(thrower);
    vm.restrict(thrower, Attributes::CONFIGURABLE);
    thrower
}

fn add_restricted_properties(vm: &mut Vm) {
    let (prototype, thrower) =
        (vm.intrinsic(Intrinsic::FunctionPrototype), vm.intrinsic(Intrinsic::ThrowTypeError).into());
    let pair = vm.new_accessor_pair(thrower, thrower);
    for key in [Key::ARGUMENTS, Key::CALLER] {
        vm.add_property(prototype, key, pair, Attributes::ACCESSOR | Attributes::CONFIGURABLE);
    }
}

fn construct(vm: &mut Vm, call: Args) -> JsResult<Value> {
    super::dynamic_function(vm, call, FunctionKind::Normal)
}

fn apply(vm: &mut Vm, call: Args) -> JsResult<Value> {
    vm.require_callable(call.this)?;
    let values = if call.get(1).is_nullish() { Default::default() } else { vm.list_from_array_like(call.get(1))? };
    vm.tail_call(call.this, call.get(0), &values)
}

fn bind(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let target = vm.require_callable(call.this)?.as_object();
    let prototype = vm.get_prototype_of(target)?;
    let binding = Binding { target: call.this, this: call.get(0), arguments: call.from(1) };
    let shape = vm.shape_of(target);
    // The data of a bound function or of one with a computed name has a say in its name.
    let is_untouched = shape.flags.contains(ShapeFlags::LAZY_FUNCTION)
        && shape.field_count == 0
        && vm[target.cast::<Function>()].data.is_none();
    let bound = vm.new_bound_function(binding, prototype, is_untouched).as_object();
    if is_untouched {
        return Ok(bound.into());
    }

    let length = match vm.get_own_property(target, Key::LENGTH)? {
        Some(own) if own.accessors().is_none() && !vm[target].kind().is_proxy() => own.value.as_number(),
        Some(_) => vm.get(target, Key::LENGTH)?.as_number(),
        None => None,
    };
    let length = (number::to_integer(length.unwrap_or(0.0)) - binding.arguments.len() as f64).max(0.0);
    vm.add_property(bound, Key::LENGTH, length.into(), Attributes::CONFIGURABLE);

    let name = vm.get_cached(call.this, Key::NAME)?.as_string().unwrap_or(Key::EMPTY.text());
    let name = vm.concat_strings(Key::BOUND.text(), name)?;
    vm.add_property(bound, Key::NAME, name.into(), Attributes::CONFIGURABLE);
    Ok(bound.into())
}

fn to_string(vm: &mut Vm, call: Args) -> JsResult<Value> {
    let function = vm.require_callable(call.this)?;
    let code = &vm[vm.code_of(function)];
    let text = match code.try_bytecode().filter(|bytecode| !bytecode.source.is_builtin) {
        Some(bytecode) => bytecode.source.slice(bytecode.span).to_owned(),
        None => {
            // The text must parse, which it would not with a name such as `get $&`.
            let name = code.builtin.map(|builtin| builtin.name).filter(|name| !name.contains(['&', '+', '`', '\'']));
            format!("function {}() {{ [native code] }}", name.unwrap_or_default())
        }
    };
    Ok(vm.new_string(&text).into())
}
