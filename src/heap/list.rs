//! Value lists, byte cells and contexts.

use std::ops::Range;

use super::{Bytes, CellKind, Context, Gc, Heap, Value, ValueList};

/// A list up to this long is too short for calls of `memcpy` and `memset` to pay.
const MAX_COPIED_BY_HAND: u32 = 8;

#[inline(always)]
fn slot_of(list: Gc<ValueList>, index: u32) -> u32 {
    list.offset() + ValueList::VALUES_OFFSET + 8 * index
}

impl Heap {
    /// A list that holds zeros. It is not pinned.
    #[inline]
    pub(super) fn allocate_list(&mut self, capacity: u32) -> Gc<ValueList> {
        if capacity == 0 {
            return ValueList::EMPTY;
        }
        assert!(capacity <= ValueList::MAX_CAPACITY);
        Gc::at(self.allocate(CellKind::ValueList, capacity, ValueList::VALUES_OFFSET + 8 * capacity))
    }

    /// A list of `capacity` that starts with the `kept` values of `source`, and goes on with holes. It is not pinned.
    #[inline]
    pub fn copy_list(&mut self, source: Gc<ValueList>, kept: Range<u32>, capacity: u32) -> Gc<ValueList> {
        assert!(kept.end <= self[source].capacity() && kept.len() <= capacity as usize);
        let (copy, count) = (self.allocate_list(capacity), kept.len());
        if capacity <= MAX_COPIED_BY_HAND {
            for index in 0..capacity {
                let is_kept = (index as usize) < count;
                let value = if is_kept { self.read_value(slot_of(source, kept.start + index)) } else { Value::HOLE };
                // SAFETY: the index is within the fresh list. A plain write would become a call again.
                unsafe { self.address(slot_of(copy, index)).cast::<Value>().write_volatile(value) };
            }
            return copy;
        }
        // SAFETY: both ranges were checked, and the fresh list overlaps no other.
        unsafe {
            self.address(slot_of(copy, 0))
                .copy_from_nonoverlapping(self.address(slot_of(source, kept.start)), 8 * count)
        };
        self.slice_mut(slot_of(copy, 0), capacity)[count..].fill(Value::HOLE);
        copy
    }

    /// Fills a range of `target` with the first values of `source`, which may be the same list.
    #[inline]
    pub(super) fn copy_values(&mut self, source: Gc<ValueList>, target: Gc<ValueList>, range: Range<u32>) {
        let count = self.list_mut(target, range.clone()).len();
        assert!(count <= self[source].capacity() as usize);
        // SAFETY: both ranges were checked.
        unsafe { self.address(slot_of(target, range.start)).copy_from(self.address(slot_of(source, 0)), 8 * count) };
    }

    /// A list of holes.
    #[inline]
    pub fn new_list(&mut self, capacity: u32) -> Gc<ValueList> {
        let list = self.copy_list(ValueList::EMPTY, 0..0, capacity);
        self.pin(list)
    }

    #[inline]
    pub fn new_list_from(&mut self, values: &[Value]) -> Gc<ValueList> {
        let list = self.allocate_list(values.len() as u32);
        self.slice_mut(slot_of(list, 0), values.len() as u32).copy_from_slice(values);
        self.pin(list)
    }

    /// The whole capacity of a list.
    #[inline(always)]
    pub fn list(&self, list: Gc<ValueList>) -> &[Value] {
        self.slice(slot_of(list, 0), self[list].capacity())
    }

    /// Writes one value. An object's slots and elements have their own methods, which keep its shape true.
    #[inline(always)]
    pub fn set_list_value(&mut self, list: Gc<ValueList>, index: u32, value: Value) {
        assert!(index < self[list].capacity());
        self.write_value(list.offset(), slot_of(list, index), value);
    }

    /// Part of a list, after running the barrier for it.
    #[inline]
    pub fn list_mut(&mut self, list: Gc<ValueList>, range: Range<u32>) -> &mut [Value] {
        assert!(range.start <= range.end && range.end <= self[list].capacity());
        self.write_barrier_range(list.offset(), slot_of(list, range.start)..slot_of(list, range.end));
        self.slice_mut(slot_of(list, range.start), range.end - range.start)
    }

    /// Zeroed bytes, aligned to 8. They are not pinned.
    pub(super) fn allocate_bytes(&mut self, length: u32) -> Gc<Bytes> {
        Gc::at(self.allocate(CellKind::Bytes, length, Bytes::DATA_OFFSET + length.next_multiple_of(8)))
    }

    /// Zeroed bytes, aligned to 8, in which the collector does not look.
    pub fn new_bytes(&mut self, length: u32) -> Gc<Bytes> {
        let bytes = self.allocate_bytes(length);
        self.pin(bytes)
    }

    /// A copy, which is not pinned.
    pub(super) fn copy_bytes(&mut self, bytes: Gc<Bytes>) -> Gc<Bytes> {
        let copy = self.allocate_bytes(self[bytes].header.word);
        self.copy_raw(copy.offset() + Bytes::DATA_OFFSET, bytes.offset() + Bytes::DATA_OFFSET, self[bytes].header.word);
        copy
    }

    /// The bytes, as items of a plain type.
    #[inline(always)]
    pub fn bytes<T: bytemuck::Pod>(&self, bytes: Gc<Bytes>) -> &[T] {
        self.slice(bytes.offset() + Bytes::DATA_OFFSET, self[bytes].header.word / size_of::<T>() as u32)
    }

    #[inline(always)]
    pub fn bytes_mut<T: bytemuck::Pod>(&mut self, bytes: Gc<Bytes>) -> &mut [T] {
        self.slice_mut(bytes.offset() + Bytes::DATA_OFFSET, self[bytes].header.word / size_of::<T>() as u32)
    }

    /// A context whose first `hole_count` slots hold the hole, and the others `undefined`.
    #[inline]
    pub fn new_context(&mut self, parent: Gc<Context>, slot_count: u32, hole_count: u32) -> Gc<Context> {
        let context = self.allocate_context(slot_count, hole_count);
        let native = self[parent].native;
        let fresh = self.fresh(context);
        (fresh.parent, fresh.native) = (Some(parent), native);
        self.pin(context)
    }

    /// The root context of a realm. The runtime lays out its slots, which start as the hole.
    pub fn new_native_context(&mut self, slot_count: u32) -> Gc<Context> {
        let context = self.allocate_context(slot_count, slot_count);
        self[context].native = context;
        self.pin(context)
    }

    #[inline(always)]
    fn allocate_context(&mut self, slot_count: u32, hole_count: u32) -> Gc<Context> {
        let context = self.allocate(CellKind::Context, slot_count, Context::SLOTS_OFFSET + 8 * slot_count);
        for (slot, value) in (0..).zip(self.slice_mut(context + Context::SLOTS_OFFSET, slot_count)) {
            *value = if slot < hole_count { Value::HOLE } else { Value::UNDEFINED };
        }
        Gc::at(context)
    }

    /// The context `depth` parents up.
    #[inline(always)]
    pub fn context_at(&self, context: Gc<Context>, depth: u32) -> Gc<Context> {
        (0..depth).fold(context, |context, _| self[context].parent.expect("the chain is that deep"))
    }

    #[inline(always)]
    pub fn context_slots(&self, context: Gc<Context>) -> &[Value] {
        self.slice(context.offset() + Context::SLOTS_OFFSET, self[context].slot_count())
    }

    #[inline(always)]
    pub fn context_slot(&self, context: Gc<Context>, slot: u32) -> Value {
        self.context_slots(context)[slot as usize]
    }

    #[inline(always)]
    pub fn set_context_slot(&mut self, context: Gc<Context>, slot: u32, value: Value) {
        assert!(slot < self[context].slot_count());
        self.write_value(context.offset(), context.offset() + Context::SLOTS_OFFSET + 8 * slot, value);
    }
}
