//! `ArrayBuffer`.

use crate::builtins::receiver::{incompatible, name_of, require_new, this_of_kind};
use crate::heap::{ArrayBuffer, CellKind, Gc, Object, Value};
use crate::runtime::family::{getter, native, script_getter, tag};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Thrown, Vm};

const INVALID_LENGTH: &str = "Array buffer allocation failed";

pub static ARRAY_BUFFER: Family =
    Family::class(Intrinsic::ArrayBuffer, Intrinsic::ArrayBufferPrototype, native("ArrayBuffer", 1, construct))
        .statics(&[
            native("isView", 1, |vm, args| {
                Ok(args.get(0).as_object().is_some_and(|object| vm[object].kind().is_view()).into())
            }),
            script_getter("get [Symbol.species]", "speciesGetter"),
        ])
        .methods(&[
            getter("get byteLength", |vm, args| this_buffer(vm, args).map(|buffer| vm[buffer].byte_length.into())),
            native("slice", 2, slice),
            getter("get maxByteLength", |vm, args| {
                this_buffer(vm, args).map(|buffer| vm[buffer].max_byte_length.into())
            }),
            getter("get resizable", |vm, args| this_buffer(vm, args).map(|buffer| vm[buffer].is_resizable.into())),
            native("resize", 1, resize),
            native("transfer", 0, |vm, args| transfer(vm, args, true)),
            native("transferToFixedLength", 0, |vm, args| transfer(vm, args, false)),
            getter("get detached", |vm, args| this_buffer(vm, args).map(|buffer| vm[buffer].is_detached().into())),
            tag("ArrayBuffer"),
        ]);

#[inline(always)]
fn allocate_with(
    vm: &mut Vm,
    prototype: Gc<Object>,
    byte_length: u64,
    maximum: Option<u64>,
) -> JsResult<Gc<ArrayBuffer>> {
    let shape = vm.root_shape(CellKind::ArrayBuffer, Some(prototype), 0);
    vm.new_buffer(shape, byte_length, maximum).map_err(|_| vm.range_error(INVALID_LENGTH))
}

/// A plain buffer of zeros.
#[inline(always)]
pub(super) fn allocate(vm: &mut Vm, byte_length: u64, maximum: Option<u64>) -> JsResult<Gc<ArrayBuffer>> {
    let prototype = vm.intrinsic(Intrinsic::ArrayBufferPrototype);
    allocate_with(vm, prototype, byte_length, maximum)
}

#[cold]
pub(super) fn detached(vm: &mut Vm, args: Args) -> Thrown {
    vm.type_error(format!("Cannot perform {} on a detached ArrayBuffer", name_of(vm, args)))
}

/// The buffer's length, unless it is detached.
pub(super) fn attached_length(vm: &mut Vm, args: Args, buffer: Gc<ArrayBuffer>) -> JsResult<u64> {
    if vm[buffer].is_detached() { Err(detached(vm, args)) } else { Ok(vm[buffer].byte_length.into()) }
}

fn this_buffer(vm: &mut Vm, args: Args) -> JsResult<Gc<ArrayBuffer>> {
    this_of_kind(vm, args, CellKind::ArrayBuffer).map(Gc::cast)
}

fn check_maximum(vm: &mut Vm, byte_length: u64, maximum: Option<u64>) -> JsResult<()> {
    if maximum.is_some_and(|maximum| byte_length > maximum) {
        Err(vm.range_error("Invalid array buffer length"))
    } else {
        Ok(())
    }
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let byte_length = vm.to_index(args.get(0), INVALID_LENGTH)?;
    let maximum = args.get(1).as_object().map(|options| vm.get_by_name(options, "maxByteLength")).transpose()?;
    let maximum = maximum.filter(|maximum| !maximum.is_undefined());
    let maximum = maximum.map(|maximum| vm.to_index(maximum, "Invalid array buffer max length")).transpose()?;
    check_maximum(vm, byte_length, maximum)?;
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::ArrayBufferPrototype)?;
    allocate_with(vm, prototype, byte_length, maximum).map(Value::object)
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let buffer = this_buffer(vm, args)?;
    let length = attached_length(vm, args, buffer)?;
    let (start, end) =
        (vm.to_relative_index(args.get(0), length, 0)?, vm.to_relative_index(args.get(1), length, length)?);
    let count = end.saturating_sub(start);
    let constructor = vm.species_constructor(buffer.as_object(), Intrinsic::ArrayBuffer)?;
    let result = vm.construct(constructor, &[(count as f64).into()], constructor)?;
    let copy = this_buffer(vm, &crate::runtime::Call { this: result, ..*args })?;
    if attached_length(vm, args, copy)? < count {
        return Err(vm.type_error("ArrayBuffer subclass returned a buffer that is too short"));
    }
    if copy == buffer {
        return Err(vm.type_error("ArrayBuffer subclass returned this from species constructor"));
    }
    let end = end.min(attached_length(vm, args, buffer)?);
    vm.copy_buffer_bytes(copy, 0, buffer, start as u32..end as u32);
    Ok(result)
}

fn resize(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let buffer = this_buffer(vm, args)?;
    if !vm[buffer].is_resizable {
        return Err(incompatible(vm, args));
    }
    let byte_length = vm.to_index(args.get(0), "Invalid array buffer length")?;
    attached_length(vm, args, buffer)?;
    check_maximum(vm, byte_length, Some(vm[buffer].max_byte_length.into()))?;
    vm.resize_buffer(buffer, byte_length as u32).map_err(|_| vm.range_error(INVALID_LENGTH))?;
    Ok(Value::UNDEFINED)
}

fn transfer(vm: &mut Vm, args: Args, stays_resizable: bool) -> JsResult<Value> {
    let buffer = this_buffer(vm, args)?;
    let wanted =
        (!args.get(0).is_undefined()).then(|| vm.to_index(args.get(0), "Invalid array buffer length")).transpose()?;
    let old_length = attached_length(vm, args, buffer)?;
    let (length, maximum) = (
        wanted.unwrap_or(old_length),
        (stays_resizable && vm[buffer].is_resizable).then_some(vm[buffer].max_byte_length.into()),
    );
    check_maximum(vm, length, maximum)?;
    let copy = allocate(vm, length, maximum)?;
    vm.copy_buffer_bytes(copy, 0, buffer, 0..length.min(old_length) as u32);
    vm.detach_buffer(buffer);
    Ok(copy.into())
}
