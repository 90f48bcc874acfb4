//! What all typed arrays inherit.

use std::ops::Range;

use super::{
    allocate, check_same_content, construct_with, copy_array_like, copy_elements, intrinsics, require_typed_array,
    validate,
};
use crate::heap::{CellKind, Gc, JsString, Key, Protector, Storage, TypedArray, Value};
use crate::runtime::family::{alias, getter, native, script, script_getter};
use crate::runtime::{Args, Call, Family, Intrinsic, JsResult, Vm, number};

pub static TYPED_ARRAY: Family = Family::class(
    Intrinsic::TypedArray,
    Intrinsic::TypedArrayPrototype,
    native("TypedArray", 0, |vm, _| Err(vm.type_error("Abstract class TypedArray not directly constructable"))),
)
.hidden()
.statics(&[
    native("of", 0, of),
    script("from", 1, "typedArrayFrom"),
    script_getter("get [Symbol.species]", "speciesGetter"),
])
.methods(&[
    getter("get buffer", |vm, args| inspect(vm, args, |array| array.buffer.into())),
    getter("get byteLength", |vm, args| {
        inspect(vm, args, |array| (array.length << array.object.kind().element_shift()).into())
    }),
    getter("get byteOffset", |vm, args| {
        inspect(vm, args, |array| if array.is_out_of_bounds { 0 } else { array.byte_offset }.into())
    }),
    getter("get length", |vm, args| inspect(vm, args, |array| array.length.into())),
    script("entries", 0, "typedArrayEntries"),
    script("keys", 0, "typedArrayKeys"),
    script("values", 0, "typedArrayValues"),
    native("at", 1, at),
    native("copyWithin", 2, copy_within),
    script("every", 1, "typedArrayEvery"),
    native("fill", 1, fill),
    script("find", 1, "typedArrayFind"),
    script("findIndex", 1, "typedArrayFindIndex"),
    script("findLast", 1, "typedArrayFindLast"),
    script("findLastIndex", 1, "typedArrayFindLastIndex"),
    native("includes", 1, includes),
    native("indexOf", 1, index_of),
    native("join", 1, join),
    native("lastIndexOf", 1, last_index_of),
    native("reverse", 0, |vm, args| validate(vm, args, args.this).map(|array| reverse(vm, array))),
    native("set", 1, set),
    native("slice", 2, slice),
    script("some", 1, "typedArraySome"),
    script("sort", 1, "typedArraySort"),
    native("subarray", 2, subarray),
    native("toReversed", 0, |vm, args| copy(vm, args, args.this).map(|array| reverse(vm, array))),
    script("toSorted", 1, "typedArrayToSorted"),
    native("with", 2, with),
    script("filter", 1, "typedArrayFilter"),
    script("forEach", 1, "typedArrayForEach"),
    script("map", 1, "typedArrayMap"),
    script("reduce", 1, "typedArrayReduce"),
    script("reduceRight", 1, "typedArrayReduceRight"),
    native("toLocaleString", 0, to_locale_string),
    alias("toString", Intrinsic::ArrayPrototype, "toString"),
    getter("get [Symbol.toStringTag]", class_name),
    alias("[Symbol.iterator]", Intrinsic::TypedArrayPrototype, "values"),
])
.helpers(&[
    native("validateTypedArray", 1, |vm, args| validate(vm, args, args.get(0)).map(|array| vm[array].length.into())),
    native("isTypedArray", 1, |vm, args| Ok(vm.downcast::<TypedArray>(args.get(0)).is_some().into())),
    native("typedArrayCreate", 2, |vm, args| create(vm, args, args.get(0), args.from(1)).map(Value::object)),
    native("typedArraySpeciesCreate", 2, |vm, args| {
        create_like(vm, args, args.get(0), args.from(1)).map(Value::object)
    }),
    native("typedArrayCopy", 1, |vm, args| copy(vm, args, args.get(0)).map(Value::object)),
    native("sortTypedArray", 1, sort),
])
.finish(|vm| {
    let constructor = vm.intrinsic(Intrinsic::TypedArray);
    vm.protect(Protector::TypedArraySpecies, constructor, Key::SYMBOL_SPECIES);
});

/// Evaluates `$body` with `$items` as the array's elements, which are unsigned integers of the right size.
macro_rules! with_items {
    ($vm:ident, $array:ident, |$items:ident| $body:expr) => {
        with_items!($vm, $array, $items, $body, 0 => u8, 1 => u16, 2 => u32, _ => u64)
    };
    ($vm:ident, $array:ident, $items:ident, $body:expr, $($shift:pat => $item:ty),*) => {
        match $vm.kind_of($array).element_shift() {
            $($shift => {
                let $items = $vm.view_data_mut::<$item>($array);
                $body
            })*
        }
    };
}

#[inline]
fn inspect(vm: &mut Vm, args: Args, read: impl FnOnce(&TypedArray) -> Value) -> JsResult<Value> {
    require_typed_array(vm, args.this).map(|array| read(&vm[array]))
}

fn class_name(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let name = vm.downcast::<TypedArray>(args.this).map(|array| vm.kind_of(array).name());
    Ok(name.map_or(Value::UNDEFINED, |name| vm.intern(name).into()))
}

/// The receiver, which is within its buffer, and its length.
#[inline]
fn this_array(vm: &mut Vm, args: Args) -> JsResult<(Gc<TypedArray>, u64)> {
    validate(vm, args, args.this).map(|array| (array, vm[array].length.into()))
}

/// Constructs an array. If the one argument is a length, the array has at least that.
fn create(vm: &mut Vm, args: Args, constructor: Value, arguments: &[Value]) -> JsResult<Gc<TypedArray>> {
    let result = vm.construct(constructor, arguments, constructor)?;
    let array = validate(vm, args, result)?;
    if arguments[0].as_number().is_some_and(|length| f64::from(vm[array].length) < length) {
        return Err(vm.type_error("Derived TypedArray constructor created an array which was too small"));
    }
    Ok(array)
}

fn create_like(vm: &mut Vm, args: Args, exemplar: Value, arguments: &[Value]) -> JsResult<Gc<TypedArray>> {
    let exemplar = require_typed_array(vm, exemplar)?;
    let kind = vm.kind_of(exemplar);
    let (constructor, prototype) = intrinsics(kind);
    let plain = vm.intrinsic(prototype);
    let shape = vm.shape_of(exemplar.as_object());
    if shape.prototype == Some(plain)
        && shape.storage == Storage::Fields
        && shape.field_count == 0
        && vm.is_intact(Protector::TypedArraySpecies)
    {
        let created = construct_with(vm, &Call { values: arguments, ..*args }, kind, |_| Ok(plain))?;
        return validate(vm, args, created);
    }
    let constructor = vm.species_constructor(exemplar.as_object(), constructor)?;
    let array = create(vm, args, constructor, arguments)?;
    check_same_content(vm, kind, vm.kind_of(array)).map(|()| array)
}

fn copy(vm: &mut Vm, args: Args, source: Value) -> JsResult<Gc<TypedArray>> {
    let source = validate(vm, args, source)?;
    let (length, copy) = (vm[source].length, allocate(vm, vm.kind_of(source), vm[source].length.into())?);
    copy_elements(vm, (copy, 0), (source, 0), length).map(|()| copy)
}

fn of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = create(vm, args, args.this, &[args.len().into()])?;
    (0..).zip(args.values).try_for_each(|(index, &value)| vm.set_typed_element(array, index, value))?;
    Ok(array.into())
}

fn element(vm: &mut Vm, array: Gc<TypedArray>, index: u64) -> Value {
    vm.typed_element(array, index as u32).unwrap_or(Value::UNDEFINED)
}

/// An index that counts from the end if negative, and may be out of range.
fn to_signed_index(vm: &mut Vm, value: Value, length: u64) -> JsResult<f64> {
    vm.to_integer(value).map(|index| if index < 0.0 { index + length as f64 } else { index })
}

fn at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = this_array(vm, args)?;
    let index = to_signed_index(vm, args.get(0), length)?;
    Ok(if (0.0..length as f64).contains(&index) { element(vm, array, index as u64) } else { Value::UNDEFINED })
}

/// The start and the end that the arguments from `position` on give.
fn to_range(vm: &mut Vm, args: Args, position: usize, length: u64) -> JsResult<(u64, u64)> {
    Ok((
        vm.to_relative_index(args.get(position), length, 0)?,
        vm.to_relative_index(args.get(position + 1), length, length)?,
    ))
}

fn copy_within(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = this_array(vm, args)?;
    let (to, (from, end)) = (vm.to_relative_index(args.get(0), length, 0)?, to_range(vm, args, 1, length)?);
    let count = end.saturating_sub(from).min(length - to);
    if count > 0 {
        let count = count.min(this_array(vm, args)?.1.saturating_sub(to.max(from)));
        copy_elements(vm, (array, to as u32), (array, from as u32), count as u32)?;
    }
    Ok(args.this)
}

fn fill(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = this_array(vm, args)?;
    let kind = vm.kind_of(array);
    let bits = vm.to_element(kind, args.get(0)).map(|numeric| vm.encode_element(kind, numeric))?;
    let (start, end) = to_range(vm, args, 1, length)?;
    let end = end.min(this_array(vm, args)?.1);
    with_items!(vm, array, |items| items[start.min(end) as usize..end as usize].fill(bytemuck::cast_slice(&[bits])[0]));
    Ok(args.this)
}

/// The first position in `range`, or else the last, of an element that is `===` to `wanted`.
fn position(vm: &mut Vm, array: Gc<TypedArray>, wanted: Value, range: Range<u64>, is_backward: bool) -> Option<usize> {
    let (kind, end) = (vm.kind_of(array), range.end.min(vm[array].length.into()) as usize);
    let start = end.min(range.start as usize);
    let bits = vm.encode_element(kind, wanted) & u64::MAX >> (64 - (8 << kind.element_shift()));
    let stored = vm.decode_element(kind, bits);
    if !vm.strict_equals(stored, wanted) {
        return None;
    }
    // The two zeros of a floating-point array are equal.
    let ignored = if stored.as_number() == Some(0.0) { vm.encode_element(kind, Value::double(-0.0)) } else { 0 };
    let found = with_items!(vm, array, |items| find(&items[start..end], [bits, ignored], is_backward));
    found.map(|position| start + position)
}

/// The position of an item that has `bits`, or has them with those that are `ignored` flipped.
fn find<Item: bytemuck::Pod + Eq>(items: &[Item], [bits, ignored]: [u64; 2], is_backward: bool) -> Option<usize> {
    let [one, other]: [Item; 2] = [bits, bits ^ ignored].map(|bits| bytemuck::cast_slice(&[bits])[0]);
    let is_wanted = |&item: &Item| (item == one) | (item == other);
    if is_backward {
        return items.iter().rposition(is_wanted);
    }
    // The compiler turns the test of a whole run into vector instructions.
    let lacks = |run: &&[Item; 32]| run.iter().fold(true, |lacks, item| lacks & !is_wanted(item));
    let passed = 32 * items.as_chunks().0.iter().take_while(lacks).count();
    Some(passed + items[passed..].iter().position(is_wanted)?)
}

/// The receiver, and the indices that a search for the first argument covers.
fn forward_search(vm: &mut Vm, args: Args) -> JsResult<(Gc<TypedArray>, Range<u64>)> {
    let (array, length) = this_array(vm, args)?;
    Ok((array, if length == 0 { 0 } else { vm.to_relative_index(args.get(1), length, 0)? }..length))
}

fn includes(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let ((array, mut range), wanted) = (forward_search(vm, args)?, args.get(0));
    if !wanted.is_undefined() && !wanted.as_double().is_some_and(f64::is_nan) {
        return Ok(position(vm, array, wanted, range, false).is_some().into());
    }
    let is_wanted = |index| {
        let item = element(vm, array, index);
        vm.same_value_zero(item, wanted)
    };
    Ok(range.any(is_wanted).into())
}

fn index_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, range) = forward_search(vm, args)?;
    Ok(position(vm, array, args.get(0), range, false).map_or(Value::int32(-1), Value::from))
}

fn last_index_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = this_array(vm, args)?;
    let end =
        if length == 0 || args.len() < 2 { length } else { (to_signed_index(vm, args.get(1), length)? + 1.0) as u64 };
    Ok(position(vm, array, args.get(0), 0..end.min(length), true).map_or(Value::int32(-1), Value::from))
}

fn join_with(
    vm: &mut Vm,
    (array, length): (Gc<TypedArray>, u64),
    separator: Gc<JsString>,
    convert: impl Fn(&mut Vm, Value) -> JsResult<Value>,
) -> JsResult<Value> {
    let mut out = vm.borrow_builder();
    for index in 0..length as u32 {
        if index > 0 {
            vm.append_string(&mut out, separator.into())?;
        }
        if let Some(item) = vm.typed_element(array, index) {
            vm.scope(|vm| convert(vm, item).and_then(|text| vm.append_string(&mut out, text)))?;
        }
    }
    vm.build_borrowed(out).map(Value::string)
}

fn join(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = this_array(vm, args)?;
    let separator = if args.get(0).is_undefined() { JsString::single(b',') } else { vm.to_string(args.get(0))? };
    join_with(vm, array, separator, |_, item| Ok(item))
}

fn to_locale_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, method) = (this_array(vm, args)?, vm.key("toLocaleString"));
    join_with(vm, array, JsString::single(b','), |vm, item| vm.invoke(item, method, &[]))
}

fn reverse(vm: &mut Vm, array: Gc<TypedArray>) -> Value {
    with_items!(vm, array, |items| items.reverse());
    array.into()
}

fn set(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_typed_array(vm, args.this)?;
    let offset = vm.to_index(args.get(1), "offset is out of bounds")?;
    let ((target, length), source) = (this_array(vm, args)?, vm.to_object(args.get(0))?);
    let typed = vm[source].kind().is_typed_array().then(|| validate(vm, args, source.into())).transpose()?;
    let count = typed.map(|typed| u64::from(vm[typed].length)).map_or_else(|| vm.length_of_array_like(source), Ok)?;
    if offset + count > length {
        return Err(vm.range_error("offset is out of bounds"));
    }
    match typed {
        Some(source) => copy_elements(vm, (target, offset as u32), (source, 0), count as u32)?,
        None => copy_array_like(vm, target, offset as u32, source, count)?,
    }
    Ok(Value::UNDEFINED)
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = this_array(vm, args)?;
    let (start, end) = to_range(vm, args, 0, length)?;
    let result = create_like(vm, args, args.this, &[(end.saturating_sub(start) as u32).into()])?;
    if end > start {
        let count = end.min(this_array(vm, args)?.1).saturating_sub(start).min(vm[result].length.into()) as u32;
        // Within one buffer, what is copied early can be read again later.
        let step = if vm[result].buffer == vm[array].buffer { 1 } else { count.max(1) };
        for index in (0..count).step_by(step as usize) {
            copy_elements(vm, (result, index), (array, start as u32 + index), step)?;
        }
    }
    Ok(result.into())
}

fn subarray(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = require_typed_array(vm, args.this)?;
    let (start, end) = to_range(vm, args, 0, vm[array].length.into())?;
    let TypedArray { buffer, byte_offset, tracks_length, .. } = vm[array];
    let offset = u64::from(byte_offset) + (start << vm.kind_of(array).element_shift());
    let arguments = [buffer.into(), (offset as f64).into(), (end.saturating_sub(start) as u32).into()];
    create_like(vm, args, args.this, &arguments[..if tracks_length && args.get(1).is_undefined() { 2 } else { 3 }])
        .map(Value::object)
}

fn with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = this_array(vm, args)?;
    let kind = vm.kind_of(array);
    let (index, numeric) = (to_signed_index(vm, args.get(0), length)?, vm.to_element(kind, args.get(1))?);
    if !(0.0..f64::from(vm[array].length)).contains(&index) {
        return Err(vm.range_error("Invalid typed array index"));
    }
    let (result, kept) = (allocate(vm, kind, length)?, vm[array].length.min(length as u32));
    copy_elements(vm, (result, 0), (array, 0), kept)?;
    (kept..length as u32).try_for_each(|lost| vm.set_typed_element(result, lost, Value::UNDEFINED))?;
    vm.store_typed_element(result, index as u32, numeric);
    Ok(result.into())
}

/// Sorts in rising order, with -0 before 0 and NaN last.
fn sort(vm: &mut Vm, args: Args) -> JsResult<Value> {
    fn rank(number: f64) -> i64 {
        let bits = Value::canonical_double(number).bits() as i64;
        bits ^ (bits >> 63 & i64::MAX)
    }
    let array = require_typed_array(vm, args.get(0))?;
    match vm.kind_of(array) {
        CellKind::Int8Array => vm.view_data_mut::<i8>(array).sort_unstable(),
        CellKind::Int16Array => vm.view_data_mut::<i16>(array).sort_unstable(),
        CellKind::Int32Array => vm.view_data_mut::<i32>(array).sort_unstable(),
        CellKind::BigInt64Array => vm.view_data_mut::<i64>(array).sort_unstable(),
        CellKind::Float16Array => {
            vm.view_data_mut(array).sort_unstable_by_key(|&bits| rank(number::from_float16(bits)))
        }
        CellKind::Float32Array => vm.view_data_mut::<f32>(array).sort_unstable_by_key(|&number| rank(number.into())),
        CellKind::Float64Array => vm.view_data_mut(array).sort_unstable_by_key(|&number| rank(number)),
        _ => with_items!(vm, array, |items| items.sort_unstable()),
    }
    Ok(array.into())
}
