//! The typed array constructors, with `ArrayBuffer` and `DataView`.

mod buffer;
mod data_view;
mod methods;

pub use buffer::ARRAY_BUFFER;
pub use data_view::DATA_VIEW;
pub use methods::TYPED_ARRAY;

use super::receiver::require_new;
use crate::heap::{ArrayBuffer, CellKind, ElementsKind, Gc, Key, Object, Protector, TypedArray, Value};
use crate::runtime::family::{constant, native};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

macro_rules! classes {
    ($($family:ident $class:ident $prototype:ident,)*) => {
        $(pub static $family: Family = {
            const SIZE: &[crate::runtime::Member] = &[constant("BYTES_PER_ELEMENT", (1 << CellKind::$class.element_shift()) as f64)];
            let constructor = native(stringify!($class), 3, |vm, args| construct(vm, args, CellKind::$class));
            Family::class(Intrinsic::$class, Intrinsic::$prototype, constructor)
                .extends(Intrinsic::TypedArray, Intrinsic::TypedArrayPrototype)
                .statics(SIZE)
                .methods(SIZE)
                .finish(|vm| protect_species(vm, CellKind::$class))
        };)*

        /// The constructor and the prototype of a class of typed array.
        fn intrinsics(kind: CellKind) -> (Intrinsic, Intrinsic) {
            match kind {
                $(CellKind::$class => (Intrinsic::$class, Intrinsic::$prototype),)*
                _ => unreachable!("{kind:?} is no typed array"),
            }
        }
    };
}

classes! {
    INT8_ARRAY Int8Array Int8ArrayPrototype,
    UINT8_ARRAY Uint8Array Uint8ArrayPrototype,
    UINT8_CLAMPED_ARRAY Uint8ClampedArray Uint8ClampedArrayPrototype,
    INT16_ARRAY Int16Array Int16ArrayPrototype,
    UINT16_ARRAY Uint16Array Uint16ArrayPrototype,
    INT32_ARRAY Int32Array Int32ArrayPrototype,
    UINT32_ARRAY Uint32Array Uint32ArrayPrototype,
    FLOAT16_ARRAY Float16Array Float16ArrayPrototype,
    FLOAT32_ARRAY Float32Array Float32ArrayPrototype,
    FLOAT64_ARRAY Float64Array Float64ArrayPrototype,
    BIGINT64_ARRAY BigInt64Array BigInt64ArrayPrototype,
    BIGUINT64_ARRAY BigUint64Array BigUint64ArrayPrototype,
}

fn protect_species(vm: &mut Vm, kind: CellKind) {
    let (constructor, prototype) = intrinsics(kind);
    for (holder, key) in [(prototype, Key::CONSTRUCTOR), (constructor, Key::SYMBOL_SPECIES)] {
        let holder = vm.intrinsic(holder);
        vm.protect(Protector::TypedArraySpecies, holder, key);
    }
}

/// An array of zeros in a buffer of its own.
#[inline]
fn allocate_with(vm: &mut Vm, kind: CellKind, prototype: Gc<Object>, length: u64) -> JsResult<Gc<TypedArray>> {
    if length > u32::MAX.into() {
        return Err(vm.range_error(format!("Invalid typed array length: {length}")));
    }
    let buffer = buffer::allocate(vm, length << kind.element_shift(), None)?;
    let shape = vm.root_shape(kind, Some(prototype), 0);
    Ok(vm.new_only_view(shape, buffer, length as u32))
}

/// A plain array of zeros.
fn allocate(vm: &mut Vm, kind: CellKind, length: u64) -> JsResult<Gc<TypedArray>> {
    let prototype = vm.intrinsic(intrinsics(kind).1);
    allocate_with(vm, kind, prototype, length)
}

/// The value as a typed array that is within its buffer.
#[inline]
fn validate(vm: &mut Vm, args: Args, value: Value) -> JsResult<Gc<TypedArray>> {
    let array = require_typed_array(vm, value)?;
    if vm[array].is_out_of_bounds { Err(buffer::detached(vm, args)) } else { Ok(array) }
}

#[inline]
fn require_typed_array(vm: &mut Vm, value: Value) -> JsResult<Gc<TypedArray>> {
    vm.downcast(value).ok_or_else(|| vm.type_error("this is not a typed array."))
}

fn check_same_content(vm: &mut Vm, left: CellKind, right: CellKind) -> JsResult<()> {
    if left.holds_bigints() == right.holds_bigints() {
        return Ok(());
    }
    Err(vm.type_error("Cannot mix BigInt and other types, use explicit conversions"))
}

/// Copies `count` elements, converting them if the classes differ. Both ranges are in bounds, and may overlap.
fn copy_elements(
    vm: &mut Vm,
    (target, to): (Gc<TypedArray>, u32),
    (source, from): (Gc<TypedArray>, u32),
    count: u32,
) -> JsResult<()> {
    let kind = vm.kind_of(source);
    let (target_buffer, source_buffer) = (vm[target].buffer, vm[source].buffer);
    if kind == vm.kind_of(target) {
        let shift = kind.element_shift();
        let (to, from) = (vm[target].byte_offset + (to << shift), vm[source].byte_offset + (from << shift));
        vm.copy_buffer_bytes(target_buffer, to, source_buffer, from..from + (count << shift));
    } else if target_buffer == source_buffer {
        let copy = allocate(vm, kind, count.into())?;
        copy_elements(vm, (copy, 0), (source, from), count)?;
        copy_elements(vm, (target, to), (copy, 0), count)?;
    } else {
        check_same_content(vm, kind, vm.kind_of(target))?;
        let mut values = [Value::UNDEFINED; 32];
        for done in (0..count).step_by(values.len()) {
            let values = &mut values[..(count - done).min(32) as usize];
            vm.scope(|vm| {
                vm.read_typed_elements(source, from + done, values);
                vm.write_typed_elements(target, to + done, values);
            });
        }
    }
    Ok(())
}

/// Stores the first `count` elements of any object, from `offset` on.
fn copy_array_like(vm: &mut Vm, target: Gc<TypedArray>, offset: u32, source: Gc<Object>, count: u64) -> JsResult<()> {
    // Plain numbers need no conversion that could run code.
    let values = vm.dense_elements(source).filter(|_| !vm.kind_of(target).holds_bigints()).unwrap_or_default();
    let copied =
        values.iter().take(count.try_into().unwrap_or(usize::MAX)).take_while(|value| value.is_number()).count();
    let numbers = &raw const values[..copied];
    // SAFETY: only the bytes of the typed array change.
    vm.write_typed_elements(target, offset, unsafe { &*numbers });
    let copied = copied as u64;
    (copied..count).try_for_each(|index| {
        vm.scope(|vm| {
            vm.get_index(source, index).and_then(|value| vm.set_typed_element(target, offset + index as u32, value))
        })
    })
}

fn construct(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    require_new(vm, args)?;
    construct_with(vm, args, kind, |vm| vm.prototype_from_constructor(args.new_target, intrinsics(kind).1))
}

fn construct_with(
    vm: &mut Vm,
    args: Args,
    kind: CellKind,
    prototype: impl FnOnce(&mut Vm) -> JsResult<Gc<Object>>,
) -> JsResult<Value> {
    let source = args.get(0).as_object();
    let length = if source.is_none() { to_element_count(vm, args.get(0))? } else { 0 };
    let prototype = prototype(vm)?;
    let Some(mut source) = source else { return allocate_with(vm, kind, prototype, length).map(Value::object) };
    if vm[source].kind() == CellKind::ArrayBuffer {
        return construct_view(vm, args, kind, prototype, source.cast());
    }
    if vm[source].kind().is_typed_array() {
        let source = validate(vm, args, source.into())?;
        let (length, array) = (vm[source].length, allocate_with(vm, kind, prototype, vm[source].length.into())?);
        return copy_elements(vm, (array, 0), (source, 0), length).map(|()| array.into());
    }
    let method = vm.get_method(source.into(), Key::SYMBOL_ITERATOR)?;
    let holds_only_numbers = vm.elements_kind(source).join(ElementsKind::PackedDouble) == ElementsKind::PackedDouble;
    if let Some(method) = method.filter(|&method| !(holds_only_numbers && vm.iterates_by_index(source.into(), method)))
    {
        let items = vm.new_array(&[]);
        vm.iterate_with(source.into(), method, |vm, item| {
            vm.check_list_length(vm[items].length.into()).map(|()| vm.push_element(items, item))
        })?;
        source = items.as_object();
    }
    let length = vm.length_of_array_like(source)?;
    let array = allocate_with(vm, kind, prototype, length)?;
    copy_array_like(vm, array, 0, source, length).map(|()| array.into())
}

#[inline(always)]
fn to_element_count(vm: &mut Vm, value: Value) -> JsResult<u64> {
    if let Some(count @ 0..) = value.as_int32() {
        return Ok(count as u64);
    }
    let integer = vm.to_integer(value)?;
    if (0.0..=crate::runtime::number::MAX_SAFE_INTEGER).contains(&integer) {
        return Ok(integer as u64);
    }
    Err(vm.range_error(format!("Invalid typed array length: {}", vm.show_value(integer.into()))))
}

fn construct_view(
    vm: &mut Vm,
    args: Args,
    kind: CellKind,
    prototype: Gc<Object>,
    buffer: Gc<ArrayBuffer>,
) -> JsResult<Value> {
    let size = 1 << kind.element_shift();
    let misaligned =
        |vm: &mut Vm, what: &str| vm.range_error(format!("{what} of {} should be a multiple of {size}", kind.name()));
    let offset = vm.to_index(args.get(1), "Start offset is outside the bounds of the buffer")?;
    if offset % size != 0 {
        return Err(misaligned(vm, "start offset"));
    }
    let length = (!args.get(2).is_undefined()).then(|| to_element_count(vm, args.get(2))).transpose()?;
    let available = buffer::attached_length(vm, args, buffer)?;
    let length = match length {
        Some(length) if offset + length * size > available => {
            return Err(vm.range_error(format!("Invalid typed array length: {length}")));
        }
        None if !vm[buffer].is_resizable && available % size != 0 => return Err(misaligned(vm, "byte length")),
        None if offset > available => {
            return Err(vm.range_error(format!("Start offset {offset} is outside the bounds of the buffer")));
        }
        None if !vm[buffer].is_resizable => Some((available - offset) / size),
        length => length,
    };
    let shape = vm.root_shape(kind, Some(prototype), 0);
    Ok(vm.new_view(shape, buffer, offset as u32, length.map(|length| length as u32)).into())
}
