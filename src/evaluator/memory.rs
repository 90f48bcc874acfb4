//! Loads, stores and allocations, done to the region's bytes just as generated code does them.

use crate::heap::{CellKind, Heap, Value, ValueList};
use crate::ir::{Operator, Rep, Storage, held_as};

/// Applies `op` to `inputs`, if it is a plain access to the heap. A store gives `undefined`.
///
/// # Safety
/// The graph's checks have established that the cell has the field, and that the index is within bounds.
#[inline]
pub(super) unsafe fn access(heap: &mut Heap, op: &Operator, inputs: &[Value]) -> Option<Value> {
    let cell = || inputs[0].payload();
    let word = |index: usize| held_as(Rep::Int32, inputs[index]).payload();
    let element = || ValueList::VALUES_OFFSET + 8 * word(1);
    let typed_element = |kind: CellKind| inputs[1].payload() + (word(2) << kind.element_shift());
    // SAFETY: the caller promises that each place lies within its cell.
    Some(unsafe {
        match *op {
            Operator::LoadField(field) => load(heap, cell() + field.offset, field.storage),
            Operator::LoadElement(elements) => load(heap, cell() + element(), Storage::Boxed(elements.rep)),
            Operator::StoreField(field) => {
                store(heap, cell(), field.offset, field.written(), field.has_barrier, inputs[1])
            }
            Operator::StoreElement(elements) => {
                store(heap, cell(), element(), elements.written(), elements.has_barrier, inputs[2])
            }
            Operator::LoadTypedElement(kind) => load_typed(heap.address(typed_element(kind)), kind),
            Operator::StoreTypedElement(kind) => store_typed(heap.address(typed_element(kind)), kind, inputs[3]),
            Operator::LoadDataViewElement { kind, is_little_endian } => {
                let mut element = 0u64;
                let place = (&raw mut element).cast();
                copy_element(heap.address(inputs[1].payload() + word(2)), place, kind, is_little_endian);
                load_typed(place, kind)
            }
            Operator::StoreDataViewElement { kind, is_little_endian } => {
                let mut element = 0u64;
                let place = (&raw mut element).cast();
                store_typed(place, kind, inputs[3]);
                copy_element(place, heap.address(inputs[1].payload() + word(2)), kind, is_little_endian);
                Value::UNDEFINED
            }
            Operator::Allocate(fresh) => {
                Value::from_parts(fresh.tag.bits(), heap.allocate(fresh.kind, fresh.word, fresh.bytes))
            }
            _ => return None,
        }
    })
}

/// # Safety
/// `offset` is that of a field which is stored as `storage`.
#[inline]
unsafe fn load(heap: &Heap, offset: u32, storage: Storage) -> Value {
    let place = heap.address(offset);
    // SAFETY: the caller promises it.
    unsafe {
        match storage {
            Storage::Boxed(_) => place.cast::<Value>().read(),
            Storage::Bare(Rep::Cell(tag)) => Value::from_parts(tag.bits(), place.cast::<u32>().read()),
            Storage::Bare(Rep::Uint32) => Value::uint32(place.cast::<u32>().read()),
            Storage::Bare(_) => Value::int32(place.cast::<i32>().read()),
            Storage::Byte => Value::int32(place.read().into()),
        }
    }
}

/// # Safety
/// The cell `owner` has a field at `offset` which is stored as `storage`.
#[inline]
unsafe fn store(heap: &mut Heap, owner: u32, offset: u32, storage: Storage, has_barrier: bool, value: Value) -> Value {
    let (place, value) = (heap.address(owner + offset), held_as(storage.rep(), value));
    // SAFETY: the caller promises it.
    unsafe {
        match storage {
            Storage::Boxed(_) => place.cast::<Value>().write(value),
            Storage::Bare(_) => place.cast::<u32>().write(value.payload()),
            Storage::Byte => place.write(value.payload() as u8),
        }
    }
    if has_barrier && value.is_cell() {
        heap.write_barrier(owner, owner + offset);
    }
    Value::UNDEFINED
}

/// # Safety
/// `place` is an element of a typed array of `kind`.
#[inline]
unsafe fn load_typed(place: *mut u8, kind: CellKind) -> Value {
    // SAFETY: the caller promises it.
    unsafe {
        match kind {
            CellKind::Int8Array => Value::int32(place.cast::<i8>().read().into()),
            CellKind::Uint8Array | CellKind::Uint8ClampedArray => Value::int32(place.read().into()),
            CellKind::Int16Array => Value::int32(place.cast::<i16>().read().into()),
            CellKind::Uint16Array => Value::int32(place.cast::<u16>().read().into()),
            CellKind::Int32Array => Value::int32(place.cast::<i32>().read()),
            CellKind::Uint32Array => Value::uint32(place.cast::<u32>().read()),
            CellKind::Float32Array => Value::canonical_double(place.cast::<f32>().read().into()).normalized(),
            CellKind::Float64Array => Value::canonical_double(place.cast::<f64>().read()).normalized(),
            _ => unreachable!("the elements of {kind:?} are not lowered"),
        }
    }
}

/// # Safety
/// `place` is an element of a typed array of `kind`.
#[inline]
unsafe fn store_typed(place: *mut u8, kind: CellKind, value: Value) -> Value {
    let (number, word) = (value.as_number().unwrap_or(f64::NAN), held_as(Rep::Int32, value).payload());
    // SAFETY: the caller promises it.
    unsafe {
        match (kind, kind.element_shift()) {
            (CellKind::Float32Array, _) => place.cast::<f32>().write(number as f32),
            (CellKind::Float64Array, _) => place.cast::<f64>().write(number),
            (_, 0) => place.write(word as u8),
            (_, 1) => place.cast::<u16>().write(word as u16),
            _ => place.cast::<u32>().write(word),
        }
    }
    Value::UNDEFINED
}

/// # Safety
/// Both places have room for an element of `kind`, and they do not overlap.
unsafe fn copy_element(from: *const u8, to: *mut u8, kind: CellKind, keeps_order: bool) {
    let size = 1 << kind.element_shift();
    for index in 0..size {
        // SAFETY: the caller promises it.
        unsafe { to.add(if keeps_order { index } else { size - 1 - index }).write(from.add(index).read()) };
    }
}
