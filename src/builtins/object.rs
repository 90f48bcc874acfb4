//! `Object`.

use super::receiver::{entry_parts, object_argument, require_receiver};
use crate::heap::{Attributes, CellKind, Field, Gc, Key, Merging, Object, Value};
use crate::runtime::family::{getter, native, script, setter};
use crate::runtime::{Args, Descriptor, Family, Integrity, Intrinsic, JsResult, Vm};

pub static OBJECT: Family =
    Family::class(Intrinsic::Object, Intrinsic::ObjectPrototype, native("Object", 1, construct))
        .statics(&[
            native("assign", 2, assign),
            native("getOwnPropertyDescriptor", 2, |vm, args| {
                vm.to_object(args.get(0)).and_then(|object| describe(vm, object, args.get(1)))
            }),
            native("getOwnPropertyDescriptors", 1, describe_all),
            native("getOwnPropertyNames", 1, |vm, args| own_keys(vm, args, false)),
            native("getOwnPropertySymbols", 1, |vm, args| own_keys(vm, args, true)),
            native("hasOwn", 2, has_own),
            native("is", 2, |vm, args| Ok(vm.same_value(args.get(0), args.get(1)).into())),
            native("preventExtensions", 1, |vm, args| change(vm, args, Vm::prevent_extensions_or_throw)),
            native("seal", 1, |vm, args| {
                change(vm, args, |vm, object| vm.set_integrity_level(object, Integrity::Sealed))
            }),
            native("create", 2, create),
            native("defineProperties", 2, |vm, args| {
                object_argument(vm, args).and_then(|object| define_all(vm, object, args.get(1)))
            }),
            native("defineProperty", 3, define_property),
            native("freeze", 1, |vm, args| {
                change(vm, args, |vm, object| vm.set_integrity_level(object, Integrity::Frozen))
            }),
            native("getPrototypeOf", 1, |vm, args| prototype_of(vm, args.get(0))),
            native("setPrototypeOf", 2, set_prototype_of),
            native("isExtensible", 1, |vm, args| {
                args.get(0).as_object().map_or(Ok(false), |object| vm.is_extensible(object)).map(Value::boolean)
            }),
            native("isFrozen", 1, |vm, args| has_level(vm, args, Integrity::Frozen)),
            native("isSealed", 1, |vm, args| has_level(vm, args, Integrity::Sealed)),
            native("keys", 1, keys),
            native("entries", 1, |vm, args| list(vm, args, entry)),
            native("fromEntries", 1, from_entries),
            native("values", 1, |vm, args| list(vm, args, |_, _, value| value)),
            script("groupBy", 2, "objectGroupBy"),
        ])
        .methods(&[
            native("__defineGetter__", 2, |vm, args| define_accessor(vm, args, Some(args.get(1)), None)),
            native("__defineSetter__", 2, |vm, args| define_accessor(vm, args, None, Some(args.get(1)))),
            native("hasOwnProperty", 1, |vm, args| {
                quickly_has(vm, args.this, args.get(0)).map_or_else(|| test_own(vm, args, Vm::has_own_property), Ok)
            }),
            native("__lookupGetter__", 1, |vm, args| Ok(look_up(vm, args)?.getter.unwrap_or(Value::UNDEFINED))),
            native("__lookupSetter__", 1, |vm, args| Ok(look_up(vm, args)?.setter.unwrap_or(Value::UNDEFINED))),
            native("isPrototypeOf", 1, is_prototype_of),
            native("propertyIsEnumerable", 1, |vm, args| test_own(vm, args, Vm::is_enumerable)),
            native("toString", 0, to_string),
            native("valueOf", 0, |vm, args| vm.to_object(args.this).map(Value::object)),
            getter("get __proto__", |vm, args| prototype_of(vm, args.this)),
            setter("set __proto__", set_proto),
            native("toLocaleString", 0, |vm, args| vm.invoke(args.this, Key::TO_STRING, &[])),
        ])
        .helpers(&[native("objectToString", 0, to_string)])
        .sources(&[include_str!("conversions.js")]);

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() && args.new_target != args.callee {
        let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::ObjectPrototype)?;
        return Ok(new_with_prototype(vm, Some(prototype)).into());
    }
    if args.get(0).is_nullish() {
        Ok(vm.new_plain_object().into())
    } else {
        vm.to_object(args.get(0)).map(Value::object)
    }
}

fn new_with_prototype(vm: &mut Vm, prototype: Option<Gc<Object>>) -> Gc<Object> {
    let shape = vm.heir_shape(prototype);
    vm.new_object(shape)
}

fn assign(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = vm.to_object(args.get(0))?;
    for &source in args.from(1).iter().filter(|source| !source.is_nullish()) {
        let source = vm.to_object(source)?;
        if !vm.merge_fields([target, source], Merging::Assign, &[]) {
            vm.for_each_enumerable(source, |_| false, |vm, key, value| vm.set_cached(target, key, value))?;
        }
    }
    Ok(target.into())
}

/// The descriptor of an own property as an object, or `undefined`.
pub(super) fn describe(vm: &mut Vm, object: Gc<Object>, key: Value) -> JsResult<Value> {
    let key = vm.to_key(key)?;
    let descriptor = vm.get_own_property(object, key)?.map(|property| vm.descriptor_of(property));
    Ok(descriptor.map_or(Value::UNDEFINED, |descriptor| vm.descriptor_object(&descriptor)))
}

fn describe_all(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, result) = (vm.to_object(args.get(0))?, vm.new_plain_object());
    for key in vm.own_keys(object)? {
        let name = vm.key_value(key);
        let descriptor = describe(vm, object, name)?;
        if !descriptor.is_undefined() {
            vm.create_data_property(result, key, descriptor)?;
        }
    }
    Ok(result.into())
}

fn own_keys(vm: &mut Vm, args: Args, wants_symbols: bool) -> JsResult<Value> {
    let object = vm.to_object(args.get(0))?;
    if vm.is_record(object) {
        return if wants_symbols { Ok(vm.new_array(&[]).into()) } else { keys(vm, args) };
    }
    let keys = vm.own_keys(object)?.into_iter().filter(|key| key.as_symbol().is_some() == wants_symbols);
    Ok(vm.new_array_of_keys(keys).into())
}

/// Whether a plain object or an array has a property of this name.
#[inline(always)]
fn quickly_has(vm: &mut Vm, object: Value, name: Value) -> Option<Value> {
    let object =
        object.as_object().filter(|&object| matches!(vm[object].kind(), CellKind::Object | CellKind::Array))?;
    let key = Some(vm.string_key(name.as_string()?)).filter(|&key| key != Key::LENGTH)?;
    Some(vm.own_property(object, key).is_some().into())
}

fn has_own(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(answer) = quickly_has(vm, args.get(0), args.get(1)) {
        return Ok(answer);
    }
    let (object, key) = (vm.to_object(args.get(0))?, vm.to_key(args.get(1))?);
    vm.has_own_property(object, key).map(Value::boolean)
}

fn test_own(vm: &mut Vm, args: Args, test: impl Fn(&mut Vm, Gc<Object>, Key) -> JsResult<bool>) -> JsResult<Value> {
    let (key, object) = (vm.to_key(args.get(0))?, vm.to_object(args.this)?);
    test(vm, object, key).map(Value::boolean)
}

/// Gives the argument back, after `apply` if it is an object.
fn change(vm: &mut Vm, args: Args, apply: fn(&mut Vm, Gc<Object>) -> JsResult<()>) -> JsResult<Value> {
    args.get(0).as_object().map(|object| apply(vm, object)).transpose()?;
    Ok(args.get(0))
}

fn has_level(vm: &mut Vm, args: Args, level: Integrity) -> JsResult<Value> {
    args.get(0).as_object().map_or(Ok(true), |object| vm.has_integrity_level(object, level)).map(Value::boolean)
}

/// The value as a prototype, which is an object or `null`.
pub(super) fn to_prototype(vm: &mut Vm, value: Value) -> JsResult<Option<Gc<Object>>> {
    if value.is_object() || value.is_null() {
        return Ok(value.as_object());
    }
    Err(vm.type_error(format!("Object prototype may only be an Object or null: {}", vm.show_value(value))))
}

fn create(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let prototype = to_prototype(vm, args.get(0))?;
    let object = new_with_prototype(vm, prototype);
    if args.get(1).is_undefined() { Ok(object.into()) } else { define_all(vm, object, args.get(1)) }
}

fn define_all(vm: &mut Vm, object: Gc<Object>, descriptors: Value) -> JsResult<Value> {
    let (descriptors, mut changes) = (vm.to_object(descriptors)?, Vec::new());
    vm.for_each_enumerable(
        descriptors,
        |_| false,
        |vm, key, value| vm.to_descriptor(value).map(|change| changes.push((key, change))),
    )?;
    changes.iter().try_for_each(|(key, change)| vm.define_property_or_throw(object, *key, change))?;
    Ok(object.into())
}

fn define_property(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, key, change) = (object_argument(vm, args)?, vm.to_key(args.get(1))?, vm.to_descriptor(args.get(2))?);
    vm.define_property_or_throw(object, key, &change)?;
    Ok(object.into())
}

pub(super) fn prototype_of(vm: &mut Vm, value: Value) -> JsResult<Value> {
    let object = vm.to_object(value)?;
    Ok(vm.get_prototype_of(object)?.map_or(Value::NULL, Value::object))
}

fn set_prototype_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_receiver(vm, &crate::runtime::Call { this: args.get(0), ..*args })?;
    let prototype = to_prototype(vm, args.get(1))?;
    args.get(0).as_object().map(|object| vm.set_prototype_or_throw(object, prototype)).transpose()?;
    Ok(args.get(0))
}

fn set_proto(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_receiver(vm, args)?;
    if let Some(object) = args.this.as_object().filter(|_| args.get(0).is_object() || args.get(0).is_null()) {
        vm.set_prototype_or_throw(object, args.get(0).as_object())?;
    }
    Ok(Value::UNDEFINED)
}

pub(super) fn keys(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = vm.to_object(args.get(0))?;
    vm.enumerable_names_array(object).map(Value::from)
}

#[inline(always)]
fn entry(vm: &mut Vm, key: Key, value: Value) -> Value {
    let name = vm.key_value(key);
    vm.new_array_of_cells(&[name, value]).into()
}

fn list(vm: &mut Vm, args: Args, make: impl Fn(&mut Vm, Key, Value) -> Value) -> JsResult<Value> {
    let (object, mut items) = (vm.to_object(args.get(0))?, smallvec::SmallVec::<[Value; 16]>::new());
    if vm.is_record_with_elements(object) {
        let (shape, elements) = (vm[object].shape(), vm[object].elements);
        for index in 0..vm[elements].capacity() {
            let element = Some(vm.list(elements)[index as usize]).filter(|element| !element.is_hole());
            element.into_iter().for_each(|element| items.push(make(vm, Key::index(index), element)));
        }
        for position in 0..vm[shape].field_count.into() {
            let Field { key, place, .. } = vm[vm.field_at(shape, position)];
            items.push(make(vm, key, vm.load(object, place)));
        }
        return Ok(vm.new_array(&items).into());
    }
    if let Some(entries) = vm.dictionary_entries(object) {
        let items: Vec<Value> = entries.into_iter().map(|(key, value)| make(vm, key, value)).collect();
        return Ok(vm.new_array(&items).into());
    }
    let visit = |vm: &mut Vm, key, value| {
        items.push(make(vm, key, value));
        Ok(())
    };
    vm.for_each_enumerable(object, |key| key.as_symbol().is_some(), visit)?;
    Ok(vm.new_array(&items).into())
}

fn from_entries(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = vm.new_plain_object();
    vm.iterate(args.get(0), |vm, entry| {
        let [key, value] = entry_parts(vm, entry)?;
        let key = vm.to_key(key)?;
        vm.expect_computed_key(object);
        vm.create_data_property(object, key, value)
    })?;
    Ok(object.into())
}

fn define_accessor(vm: &mut Vm, args: Args, getter: Option<Value>, setter: Option<Value>) -> JsResult<Value> {
    let object = vm.to_object(args.this)?;
    vm.require_callable(args.get(1))?;
    let key = vm.to_key(args.get(0))?;
    vm.define_property_or_throw(object, key, &Descriptor::accessor(getter, setter, Attributes::DEFAULT))?;
    Ok(Value::UNDEFINED)
}

/// The descriptor of the first property on the receiver's chain that has the key.
fn look_up(vm: &mut Vm, args: Args) -> JsResult<Descriptor> {
    let (mut holder, key, mut proxies) = (Some(vm.to_object(args.this)?), vm.to_key(args.get(0))?, 0);
    while let Some(object) = holder {
        vm.count_proxy(object, &mut proxies)?;
        if let Some(property) = vm.get_own_property(object, key)? {
            return Ok(vm.descriptor_of(property));
        }
        holder = vm.get_prototype_of(object)?;
    }
    Ok(Descriptor::default())
}

fn is_prototype_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(object) = args.get(0).as_object() else { return Ok(Value::FALSE) };
    let prototype = vm.to_object(args.this)?;
    vm.has_in_prototype_chain(object, prototype).map(Value::boolean)
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.this.is_nullish() {
        return Ok(if args.this.is_null() { Key::NULL_TAG } else { Key::UNDEFINED_TAG }.raw());
    }
    if (args.this.is_string() || args.this.is_number())
        && let Some(prototype) = vm.prototype_of_primitive(args.this)
        && vm.peek_data(prototype, Key::SYMBOL_TO_STRING_TAG) == Some(Value::UNDEFINED)
    {
        return Ok(if args.this.is_string() { Key::STRING_TAG } else { Key::NUMBER_TAG }.raw());
    }
    let object = vm.to_object(args.this)?;
    let text = match vm[object].kind() {
        _ if vm.is_array(object.into())? => Key::ARRAY_TAG,
        CellKind::Arguments | CellKind::MappedArguments => Key::ARGUMENTS_TAG,
        CellKind::Error => Key::ERROR_TAG,
        CellKind::BooleanObject => Key::BOOLEAN_TAG,
        CellKind::NumberObject => Key::NUMBER_TAG,
        CellKind::StringObject => Key::STRING_TAG,
        CellKind::Date => Key::DATE_TAG,
        CellKind::RegExp => Key::REGEXP_TAG,
        kind if kind.is_callable() => Key::FUNCTION_TAG,
        _ => Key::OBJECT_TAG,
    };
    let Some(tag) = vm.get_cached(object.into(), Key::SYMBOL_TO_STRING_TAG)?.as_string() else {
        return Ok(text.raw());
    };
    if let Some(&mut known) = vm.recent().derived_from(tag, None).filter(|known| !known.is_hole()) {
        return Ok(known);
    }
    let text = super::string::enclose(vm, "[object ", tag, "]")?;
    vm.recent().derived_from(tag, None).into_iter().for_each(|kept| *kept = text);
    Ok(text)
}
