//! The caches that all megamorphic sites share, indexed by shape and key.

use std::mem::offset_of;

use super::CacheEntry;
use crate::heap::{Cell, FixedArea, Gc, Heap, Key, Liveness, Tracer};

/// An entry of a [`MegamorphicCache`]. It starts as a site's slot does.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MegamorphicEntry {
    /// Only objects are entered.
    pub entry: CacheEntry,
    /// The offset of the interned string or symbol.
    pub key: u32,
}

/// A table in the region's fixed area. A newcomer evicts whatever was at its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MegamorphicCache {
    Loads,
    Stores,
}

impl MegamorphicCache {
    /// A table has `1 << INDEX_BITS` entries.
    pub const INDEX_BITS: u32 = 12;
    /// See [`MegamorphicCache::index`].
    pub const MULTIPLIER: u32 = 0x2C92_77B5;

    /// Where the table starts in the region.
    pub const fn offset(self) -> u32 {
        let table_bytes = (size_of::<MegamorphicEntry>() as u32) << Self::INDEX_BITS;
        offset_of!(FixedArea, megamorphic_caches) as u32 + self as u32 * table_bytes
    }

    /// The entry that a shape and a key, both as offsets, belong in.
    #[inline(always)]
    pub const fn index(shape: u32, key: u32) -> u32 {
        (shape ^ key.rotate_left(13)).wrapping_mul(Self::MULTIPLIER) >> (32 - Self::INDEX_BITS)
    }

    #[inline(always)]
    fn entry_offset(self, shape: u32, key: Key) -> u32 {
        self.offset() + Self::index(shape, key.raw().payload()) * size_of::<MegamorphicEntry>() as u32
    }

    /// The entry for a shape and a key that is no index.
    #[inline(always)]
    pub(crate) fn find(self, heap: &Heap, shape: u32, key: Key) -> Option<CacheEntry> {
        let found = read(heap, self.entry_offset(shape, key));
        (found.entry.shape == shape && found.key == key.raw().payload()).then_some(found.entry)
    }

    /// Enters `entry`. `used` lists the offsets of the entries of both tables that are in use.
    pub(crate) fn insert(self, heap: &mut Heap, used: &mut Vec<u32>, entry: CacheEntry, key: Key) {
        let offset = self.entry_offset(entry.shape, key);
        if read(heap, offset).key == 0 {
            used.push(offset);
        }
        write(heap.base(), offset, MegamorphicEntry { entry, key: key.raw().payload() });
    }

    /// Keeps what the entries name alive, unless this is a full collection, which empties the tables.
    pub(crate) fn trace(heap: &Heap, used: &[u32], tracer: &mut Tracer) {
        if tracer.is_full() {
            return;
        }
        for found in used.iter().map(|&offset| read(heap, offset)) {
            found.entry.trace(tracer);
            tracer.cell(Gc::<Cell>::at(found.key));
        }
    }

    /// Empties both tables.
    pub(crate) fn clear(liveness: &Liveness, used: &mut Vec<u32>) {
        let empty = MegamorphicEntry { entry: CacheEntry::EMPTY, key: 0 };
        used.drain(..).for_each(|offset| write(liveness.base(), offset, empty));
    }
}

#[inline(always)]
fn read(heap: &Heap, offset: u32) -> MegamorphicEntry {
    // SAFETY: the offset is that of an entry, and entries are zeroes or were written below.
    unsafe { heap.address(offset).cast::<MegamorphicEntry>().read() }
}

fn write(base: *mut u8, offset: u32, entry: MegamorphicEntry) {
    // SAFETY: the offset is that of an entry, and nothing keeps a reference to one.
    unsafe { base.add(offset as usize).cast::<MegamorphicEntry>().write(entry) }
}
