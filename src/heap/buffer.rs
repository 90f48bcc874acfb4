//! Array buffers, and the views that they keep up to date.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{ArrayBuffer, Bytes, Cause, Gc, Heap, Liveness, OutOfMemory, Shape, TypedArray};

/// The views of each buffer after its first, held weakly.
#[derive(Default)]
pub(super) struct Views {
    /// Most views die young, and are never filed under their buffer.
    unfiled: Vec<(Gc<ArrayBuffer>, Gc<TypedArray>)>,
    by_buffer: FxHashMap<Gc<ArrayBuffer>, Vec<Gc<TypedArray>>>,
}

impl Views {
    pub fn clear_dead(&mut self, liveness: &Liveness) {
        for (buffer, view) in self.unfiled.drain(..).filter(|&(_, view)| liveness.is_live(view)) {
            self.by_buffer.entry(buffer).or_default().push(view);
        }
        if liveness.is_full() {
            self.by_buffer.retain(|_, views| {
                views.retain(|&view| liveness.is_live(view));
                !views.is_empty()
            });
        }
    }
}

impl ArrayBuffer {
    /// Lengths fit an int32.
    pub const MAX_BYTE_LENGTH: u32 = crate::limits::BUFFER_BYTES;

    pub fn is_detached(&self) -> bool {
        self.bytes.is_none()
    }
}

impl Heap {
    #[inline(always)]
    fn allocate_buffer_bytes(&mut self, length: u64) -> Result<Gc<Bytes>, OutOfMemory> {
        let fits = length <= u64::from(ArrayBuffer::MAX_BYTE_LENGTH) && self.has_room(length);
        if fits { Ok(self.allocate_bytes(length as u32)) } else { Err(OutOfMemory) }
    }

    /// A buffer of zeros, which is resizable if it has a maximum.
    #[inline(always)]
    pub fn new_buffer(
        &mut self,
        shape: Gc<Shape>,
        byte_length: u64,
        maximum: Option<u64>,
    ) -> Result<Gc<ArrayBuffer>, OutOfMemory> {
        let max_byte_length = u32::try_from(maximum.unwrap_or(byte_length)).map_err(|_| OutOfMemory)?;
        let bytes = self.allocate_buffer_bytes(byte_length)?;
        let buffer: Gc<ArrayBuffer> = self.new_object(shape).cast();
        let fresh = self.fresh(buffer);
        (fresh.bytes, fresh.byte_length) = (Some(bytes), byte_length as u32);
        (fresh.max_byte_length, fresh.is_resizable) = (max_byte_length, maximum.is_some());
        Ok(buffer)
    }

    /// The typed array that a fresh buffer was made for, with all its `length` elements.
    #[inline(always)]
    pub fn new_only_view(&mut self, shape: Gc<Shape>, buffer: Gc<ArrayBuffer>, length: u32) -> Gc<TypedArray> {
        let view: Gc<TypedArray> = self.new_object(shape).cast();
        let data = self[buffer].bytes.map_or(0, |bytes| bytes.offset() + Bytes::DATA_OFFSET);
        let fresh = self.fresh(view);
        (fresh.buffer, fresh.data, fresh.length, fresh.requested_length) = (buffer, data, length, length);
        self.fresh(buffer).first_view = Some(view);
        view
    }

    /// A typed array or `DataView`, as `shape` says. Without a `length` it follows the buffer's.
    pub fn new_view(
        &mut self,
        shape: Gc<Shape>,
        buffer: Gc<ArrayBuffer>,
        byte_offset: u32,
        length: Option<u32>,
    ) -> Gc<TypedArray> {
        let view: Gc<TypedArray> = self.new_object(shape).cast();
        let fresh = self.fresh(view);
        (fresh.buffer, fresh.byte_offset) = (buffer, byte_offset);
        (fresh.requested_length, fresh.tracks_length) = (length.unwrap_or(0), length.is_none());
        self.update_view(view);
        if self[buffer].first_view.is_none() {
            self[buffer].first_view = Some(view);
        } else {
            self.views.unfiled.push((buffer, view));
        }
        view
    }

    #[inline(always)]
    fn update_view(&mut self, view: Gc<TypedArray>) {
        let TypedArray { buffer, byte_offset, requested_length, tracks_length, .. } = self[view];
        let ArrayBuffer { bytes, byte_length, .. } = self[buffer];
        let available = byte_length.checked_sub(byte_offset).map(|bytes| bytes >> self.kind_of(view).element_shift());
        let in_bounds = bytes.zip(available.filter(|&available| available >= requested_length));
        let view = &mut self[view];
        view.is_out_of_bounds = in_bounds.is_none();
        (view.data, view.length) = in_bounds.map_or((0, 0), |(bytes, available)| {
            (
                bytes.offset() + Bytes::DATA_OFFSET + byte_offset,
                if tracks_length { available } else { requested_length },
            )
        });
    }

    fn update_views(&mut self, buffer: Gc<ArrayBuffer>, cause: Cause) {
        while let Some((owner, view)) = self.views.unfiled.pop() {
            self.keep_until_full_collection(view.offset());
            self.views.by_buffer.entry(owner).or_default().push(view);
        }
        for view in self.views.by_buffer.get(&buffer).cloned().into_iter().flatten().chain(self[buffer].first_view) {
            self.update_view(view);
        }
        self.invalidate(buffer, |_| cause);
    }

    pub fn detach_buffer(&mut self, buffer: Gc<ArrayBuffer>) {
        let detached = &mut self[buffer];
        (detached.bytes, detached.byte_length, detached.max_byte_length) = (None, 0, 0);
        self.update_views(buffer, Cause::BufferDetached);
    }

    /// Changes the length of a buffer that is not detached. New bytes are zero.
    pub fn resize_buffer(&mut self, buffer: Gc<ArrayBuffer>, byte_length: u32) -> Result<(), OutOfMemory> {
        let ArrayBuffer { bytes, byte_length: old_length, max_byte_length, .. } = self[buffer];
        let bytes = bytes.expect("the buffer is not detached");
        if byte_length <= old_length {
            self.bytes_mut::<u8>(bytes)[byte_length as usize..old_length as usize].fill(0);
        } else if byte_length > self[bytes].header.word {
            let larger = self.allocate_buffer_bytes(byte_length.max(max_byte_length.min(old_length / 2 * 3)).into())?;
            self.copy_raw(larger.offset() + Bytes::DATA_OFFSET, bytes.offset() + Bytes::DATA_OFFSET, old_length);
            self[buffer].bytes = Some(larger);
        }
        self[buffer].byte_length = byte_length;
        self.update_views(buffer, Cause::BufferResized);
        Ok(())
    }

    /// The bytes of a buffer; none if it is detached.
    pub fn buffer_bytes(&self, buffer: Gc<ArrayBuffer>) -> &[u8] {
        self[buffer].bytes.map_or(&[], |bytes| &self.bytes(bytes)[..self[buffer].byte_length as usize])
    }

    /// Copies bytes between buffers, or within one. Both ranges are in bounds.
    pub fn copy_buffer_bytes(
        &mut self,
        target: Gc<ArrayBuffer>,
        position: u32,
        source: Gc<ArrayBuffer>,
        range: Range<u32>,
    ) {
        let count = range.len() as u32;
        if let (Some(to), Some(from), 1..) = (self[target].bytes, self[source].bytes, count) {
            assert!(range.end <= self[source].byte_length && position + count <= self[target].byte_length);
            self.copy_raw(
                to.offset() + Bytes::DATA_OFFSET + position,
                from.offset() + Bytes::DATA_OFFSET + range.start,
                count,
            );
        }
    }

    pub(super) fn copy_raw(&mut self, target: u32, source: u32, count: u32) {
        // SAFETY: callers have checked that both ranges lie in byte cells.
        unsafe { self.address(target).copy_from(self.address(source), count as usize) };
    }

    /// What a view covers, as bytes or as items of its element size; nothing if it is out of bounds.
    #[inline(always)]
    pub fn view_data<T: bytemuck::Pod>(&self, view: Gc<TypedArray>) -> &[T] {
        self.slice(self[view].data, self.view_item_count::<T>(view))
    }

    #[inline(always)]
    pub fn view_data_mut<T: bytemuck::Pod>(&mut self, view: Gc<TypedArray>) -> &mut [T] {
        self.slice_mut(self[view].data, self.view_item_count::<T>(view))
    }

    #[inline(always)]
    fn view_item_count<T>(&self, view: Gc<TypedArray>) -> u32 {
        let shift = self.kind_of(view).element_shift();
        debug_assert!(align_of::<T>() <= 1 << shift);
        (self[view].length << shift) / size_of::<T>() as u32
    }
}
