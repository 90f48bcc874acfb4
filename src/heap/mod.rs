//! Values, objects, shapes, strings, property cells, contexts and the collector.
//!
//! Allocation never collects. Each `new_*` and `intern*` method pins its result; see [`Heap::pin_mark`].

mod buffer;
mod builder;
mod cell;
mod chars;
mod collector;
mod dependency;
mod elements;
mod field;
mod fixed;
mod host;
mod intern;
mod key;
mod layout;
mod list;
mod merging;
mod object;
mod parallel;
#[cfg(target_os = "linux")]
mod prefault;
mod primitives;
mod region;
mod shape;
mod space;
mod splicing;
mod string;
mod table;
mod tracer;
mod value;
mod verifier;
mod watched;

use std::ops::{Index, IndexMut};
use std::sync::atomic::AtomicU32;

use rustc_hash::FxHashMap;

pub use builder::StringBuilder;
pub use cell::{Cell, CellKind, Gc, Header};
pub use chars::Chars;
pub use collector::{CollectorStats, Exceeded, Liveness, OutOfMemory, Roots};
pub use dependency::{Cause, CodeId, Protector, ProtectorCell, Retirement};
pub use elements::{ElementsKind, MAX_GAP};
pub use field::{Field, Place};
pub use fixed::{ARGUMENT_BUFFER_LENGTH, FixedArea, SINGLE_CHARACTER_STRIDE, SINGLE_CHARACTER_STRINGS};
pub use host::{HOST_DATA_OFFSET, Host, Trace};
pub use key::Key;
pub use layout::*;
pub use merging::Merging;
pub use object::Property;
pub use shape::{Attributes, RESUME_POINT, Shape, ShapeFlags, Storage};
pub use string::StringTooLong;
pub use table::{Cursor, CursorPart, Table};
pub use tracer::Tracer;
pub use value::{Kinds, Value, to_int32};
pub use watched::{CellState, Lookup, PropertyCell, Uncacheable};

/// How a heap collects.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeapOptions {
    /// How many bytes may stay alive. The default, and the most, is half of the region.
    pub max_bytes: Option<usize>,
    /// Collect very often, verify the heap, and poison what is freed.
    pub stress: bool,
}

/// A position on the stack of pins.
#[derive(Clone, Copy, Debug)]
pub struct PinMark(usize);

/// One region and everything in it.
pub struct Heap {
    region: region::Region,
    space: space::Space,
    collector: collector::Collector,
    pins: Vec<u32>,
    host_types: Vec<host::HostType>,
    interned: intern::Interned,
    /// From a shape, or from a prototype (0 for none) to a root. Weak.
    transitions: FxHashMap<(u32, shape::Edge), Gc<Shape>>,
    dependencies: dependency::Dependencies,
    views: buffer::Views,
    /// How often the keys of some prototype have changed.
    prototype_changes: u64,
    spare_builder: Option<Box<StringBuilder>>,
    /// Two interned strings and their concatenation. Each collection empties it.
    joined_names: [Option<[Gc<JsString>; 3]>; 64],
}

impl Default for Heap {
    fn default() -> Heap {
        Heap::new(HeapOptions::default())
    }
}

impl Heap {
    /// Reserves a region, and fills in the cells that every heap has.
    pub fn new(options: HeapOptions) -> Heap {
        let mut region = region::Region::reserve();
        region.commit(space::FIRST_BLOCK as usize);
        let mut heap = Heap {
            region,
            space: space::Space::default(),
            collector: collector::Collector::new(options),
            prototype_changes: 0,
            spare_builder: None,
            joined_names: [None; _],
            pins: Vec::with_capacity(256),
            host_types: Vec::new(),
            interned: intern::Interned::default(),
            transitions: FxHashMap::default(),
            dependencies: dependency::Dependencies::default(),
            views: buffer::Views::default(),
        };
        heap.make_immortal(fixed::EMPTY_LIST, CellKind::ValueList, 0, ValueList::VALUES_OFFSET);
        heap.make_protectors();
        heap.make_well_known_keys();
        heap
    }

    /// The start of the region, which never moves.
    #[inline(always)]
    pub fn base(&self) -> *mut u8 {
        self.region.base()
    }

    /// The address of `offset` in the region.
    #[inline(always)]
    pub fn address(&self, offset: u32) -> *mut u8 {
        self.base().wrapping_add(offset as usize)
    }

    #[inline(always)]
    pub fn fixed(&self) -> &FixedArea {
        // SAFETY: the region starts with the fixed area, for which any bits are valid.
        unsafe { &*self.base().cast() }
    }

    #[inline(always)]
    pub fn fixed_mut(&mut self) -> &mut FixedArea {
        // SAFETY: as in `fixed`, and the heap stays borrowed.
        unsafe { &mut *self.base().cast() }
    }

    /// The fixed area's `interrupt`, which another thread may set bits of.
    #[inline(always)]
    pub fn interrupt_flag(&self) -> &AtomicU32 {
        // SAFETY: the flag is aligned, lives as long as the heap, and is only ever changed atomically.
        unsafe { AtomicU32::from_ptr(self.address(std::mem::offset_of!(FixedArea, interrupt) as u32).cast()) }
    }

    /// What `Math.random` gives: a counter, scrambled by one wide multiplication.
    #[inline]
    pub fn next_random(&mut self) -> f64 {
        let state = &mut self.fixed_mut().random_state;
        *state = state.wrapping_add(0xA076_1D64_78BD_642F);
        let product = u128::from(*state) * u128::from(*state ^ 0xE703_7ED1_A0B4_28DB);
        (((product >> 64) as u64 ^ product as u64) >> 11) as f64 / (1u64 << 53) as f64
    }

    #[inline(always)]
    pub fn kind_of<T>(&self, cell: Gc<T>) -> CellKind {
        self[cell.erase()].header.kind
    }

    /// The value as an object with the layout `T`, if it is one.
    #[inline(always)]
    pub fn downcast<T: ObjectLayout>(&self, value: Value) -> Option<Gc<T>> {
        value.as_object().filter(|&object| T::describes(self[object].kind())).map(Gc::cast)
    }

    /// The value as an object of exactly this class, if it is one.
    #[inline(always)]
    pub fn object_of_kind(&self, value: Value, kind: CellKind) -> Option<Gc<Object>> {
        value.as_object().filter(|&object| self[object].kind() == kind)
    }

    /// Keeps `cell` alive until the pins are released to an earlier mark.
    #[inline(always)]
    pub fn pin<T>(&mut self, cell: Gc<T>) -> Gc<T> {
        self.pins.push(cell.offset());
        cell
    }

    /// Pins the value's cell, if it has one.
    #[inline(always)]
    pub fn pin_value(&mut self, value: Value) -> Value {
        if value.is_cell() {
            self.pins.push(value.payload());
        }
        value
    }

    /// Whoever starts a builtin or a slow path takes a mark first, and releases to it afterwards.
    #[inline(always)]
    pub fn pin_mark(&self) -> PinMark {
        PinMark(self.pins.len())
    }

    /// The cells that were pinned since `mark`.
    pub fn pinned_since(&self, mark: PinMark) -> impl Iterator<Item = Gc<Cell>> {
        self.pins[mark.0..].iter().map(|&cell| Gc::at(cell))
    }

    /// Unpins everything that was pinned since `mark`.
    #[inline(always)]
    pub fn release_pins(&mut self, mark: PinMark) {
        self.pins.truncate(mark.0);
    }

    /// A cell that was allocated since the last safepoint, and so needs no barrier.
    #[inline(always)]
    fn fresh<T>(&mut self, cell: Gc<T>) -> &mut T {
        debug_assert!(self.header_at(cell.offset()).collector.get() & Header::NEEDS_BARRIER == 0);
        // SAFETY: as in `index_mut`.
        unsafe { &mut *self.address(cell.offset()).cast() }
    }

    /// Must accompany any write of a cell to `slot`, an offset in the region that lies within `owner`.
    #[inline(always)]
    pub fn write_barrier(&mut self, owner: u32, slot: u32) {
        if self.header_at(owner).collector.get() & Header::NEEDS_BARRIER != 0 {
            self.remember(owner, slot);
        }
    }

    #[inline(always)]
    fn header_at(&self, cell: u32) -> &Header {
        // SAFETY: the offsets that the heap hands out are those of cells, and each starts with a header.
        unsafe { &*self.address(cell).cast() }
    }

    /// The value at `slot`, which lies in a live cell.
    #[inline(always)]
    fn read_value(&self, slot: u32) -> Value {
        // SAFETY: callers compute `slot` within the bounds of a cell.
        unsafe { self.address(slot).cast::<Value>().read() }
    }

    /// Stores to `slot`, which lies in `owner`.
    #[inline(always)]
    fn write_value(&mut self, owner: u32, slot: u32, value: Value) {
        // SAFETY: callers compute `slot` within the bounds of a cell.
        unsafe { self.address(slot).cast::<Value>().write(value) };
        if value.is_cell() {
            self.write_barrier(owner, slot);
        }
    }

    /// `length` items at `start`, all within one cell.
    #[inline(always)]
    fn slice<T>(&self, start: u32, length: u32) -> &[T] {
        // SAFETY: callers take the range from the cell's own length, and the heap stays borrowed.
        unsafe { std::slice::from_raw_parts(self.address(start).cast(), length as usize) }
    }

    /// As [`Heap::slice`]. It runs no barrier.
    #[inline(always)]
    fn slice_mut<T>(&mut self, start: u32, length: u32) -> &mut [T] {
        // SAFETY: callers take the range from the cell's own length, and the heap stays borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.address(start).cast(), length as usize) }
    }

    fn make_immortal(&mut self, offset: u32, kind: CellKind, word: u32, bytes: u32) {
        self.slice_mut::<u64>(offset, 1)[0] = Header::bits(word, kind, bytes);
        self.header_at(offset).collector.set(Header::MARKS);
    }
}

impl<T> Index<Gc<T>> for Heap {
    type Output = T;

    #[inline(always)]
    fn index(&self, cell: Gc<T>) -> &T {
        debug_assert!(self.header_at(cell.offset()).kind != CellKind::Free, "{cell:?} was used after it was freed");
        // SAFETY: a `Gc<T>` names a `T` in this region, which stays put while the heap is borrowed.
        unsafe { &*self.address(cell.offset()).cast() }
    }
}

impl<T> IndexMut<Gc<T>> for Heap {
    #[inline(always)]
    fn index_mut(&mut self, cell: Gc<T>) -> &mut T {
        debug_assert!(self.header_at(cell.offset()).kind != CellKind::Free, "{cell:?} was used after it was freed");
        self.write_barrier(cell.offset(), cell.offset());
        // SAFETY: as in `index`, and the borrow is exclusive.
        unsafe { &mut *self.address(cell.offset()).cast() }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.finalize_all();
    }
}

/// Whether work that is given to another thread would run at the same time.
pub fn has_second_core() -> bool {
    static ANSWER: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));
    *ANSWER
}
