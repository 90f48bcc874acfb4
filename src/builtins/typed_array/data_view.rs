//! `DataView`.

use super::buffer::{attached_length, detached};
use crate::builtins::receiver::{require_new, this_of_kind};
use crate::heap::{ArrayBuffer, CellKind, Gc, TypedArray, Value};
use crate::runtime::family::{getter, native, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

const OUTSIDE: &str = "Offset is outside the bounds of the DataView";

macro_rules! members {
    ($($name:literal $kind:ident),*) => {
        &[
            getter("get buffer", |vm, args| this_view(vm, args).map(|view| vm[view].buffer.into())),
            getter("get byteLength", |vm, args| valid_view(vm, args).map(|view| vm[view].length.into())),
            getter("get byteOffset", |vm, args| valid_view(vm, args).map(|view| vm[view].byte_offset.into())),
            $(
                native(concat!("get", $name), 1, |vm, args| read(vm, args, CellKind::$kind)),
                native(concat!("set", $name), 2, |vm, args| write(vm, args, CellKind::$kind)),
            )*
            tag("DataView"),
        ]
    };
}

pub static DATA_VIEW: Family =
    Family::class(Intrinsic::DataView, Intrinsic::DataViewPrototype, native("DataView", 1, construct)).methods(
        members!(
            "Int8" Int8Array, "Uint8" Uint8Array, "Int16" Int16Array, "Uint16" Uint16Array, "Int32" Int32Array,
            "Uint32" Uint32Array, "Float16" Float16Array, "Float32" Float32Array, "Float64" Float64Array,
            "BigInt64" BigInt64Array, "BigUint64" BigUint64Array
        ),
    );

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let Some(buffer) = vm.downcast::<ArrayBuffer>(args.get(0)) else {
        return Err(vm.type_error("First argument to DataView constructor must be an ArrayBuffer"));
    };
    let offset = vm.to_index(args.get(1), OUTSIDE)?;
    let check = |vm: &mut Vm, available: u64, length: Option<u64>| match length {
        _ if offset > available => {
            Err(vm.range_error(format!("Start offset {offset} is outside the bounds of the buffer")))
        }
        Some(length) if offset + length > available => Err(vm.range_error(format!("Invalid DataView length {length}"))),
        _ => Ok(()),
    };
    let available = attached_length(vm, args, buffer)?;
    check(vm, available, None)?;
    let length = match args.get(2) {
        Value::UNDEFINED => (!vm[buffer].is_resizable).then_some(available - offset),
        length => Some(vm.to_index(length, "Invalid DataView length")?),
    };
    check(vm, available, length)?;
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::DataViewPrototype)?;
    attached_length(vm, args, buffer).and_then(|available| check(vm, available, length))?;
    let shape = vm.root_shape(CellKind::DataView, Some(prototype), 0);
    Ok(vm.new_view(shape, buffer, offset as u32, length.map(|length| length as u32)).into())
}

#[inline]
fn this_view(vm: &mut Vm, args: Args) -> JsResult<Gc<TypedArray>> {
    this_of_kind(vm, args, CellKind::DataView).map(Gc::cast)
}

#[inline]
fn valid_view(vm: &mut Vm, args: Args) -> JsResult<Gc<TypedArray>> {
    this_view(vm, args).and_then(|view| if vm[view].is_out_of_bounds { Err(detached(vm, args)) } else { Ok(view) })
}

/// The receiver's bytes for one element at `offset`.
#[inline(always)]
fn element<'vm>(vm: &'vm mut Vm, args: Args, offset: u64, kind: CellKind) -> JsResult<&'vm mut [u8]> {
    let (view, end) = (valid_view(vm, args)?, offset + (1 << kind.element_shift()));
    if end > vm[view].length.into() {
        return Err(vm.range_error(OUTSIDE));
    }
    Ok(&mut vm.view_data_mut(view)[offset as usize..end as usize])
}

/// An element's bits, with its bytes in the other order unless `is_little_endian`.
#[inline(always)]
fn ordered(bits: u64, kind: CellKind, is_little_endian: bool) -> u64 {
    if is_little_endian { bits } else { bits.swap_bytes() >> (64 - (8 << kind.element_shift())) }
}

#[inline(always)]
fn read(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_view(vm, args)?;
    let (offset, mut bytes) = (vm.to_index(args.get(0), OUTSIDE)?, [0; 8]);
    bytes[..1 << kind.element_shift()].copy_from_slice(element(vm, args, offset, kind)?);
    let bits = ordered(u64::from_le_bytes(bytes), kind, vm.to_boolean(args.get(1)));
    Ok(vm.decode_element(kind, bits))
}

#[inline(always)]
fn write(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<Value> {
    this_view(vm, args)?;
    let (offset, numeric) = (vm.to_index(args.get(0), OUTSIDE)?, vm.to_element(kind, args.get(1))?);
    let bytes = ordered(vm.encode_element(kind, numeric), kind, vm.to_boolean(args.get(2))).to_le_bytes();
    element(vm, args, offset, kind)?.copy_from_slice(&bytes[..1 << kind.element_shift()]);
    Ok(Value::UNDEFINED)
}
