//! The inline cache of a property access, which is also its feedback.

use smallvec::SmallVec;

use crate::heap::{self, Field, Gc, Heap, Key, PropertyCell, Shape, Trace, Tracer, Value};

/// What to do for a receiver of some shape. `offset` and `target` are those of the [`CacheEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Handler {
    /// The entry is unused.
    None,
    /// The value is `offset` bytes into the object.
    LoadInline,
    /// The value is `offset` bytes into the object's `properties`.
    LoadOutline,
    /// The value is in the property cell `target`, unless that holds the hole.
    LoadCell,
    /// The value is `undefined`, while the property cell `target` is absent.
    LoadAbsent,
    /// The value is `undefined`.
    LoadMissing,
    /// For a store: the array is dense, and may simply be shortened.
    ArrayLength,
    StringLength,
    /// The view's length, unless the property cell `target`, which has the built-in getter, holds the hole.
    TypedArrayLength,
    /// Call the getter or setter of the pair in the property cell `target`, unless that holds the hole.
    Accessor,
    /// Call the getter or setter of the pair in the object's field `target`.
    OwnAccessor,
    /// Overwrite `offset` bytes into the object, if the field `target` admits the value.
    StoreInline,
    /// The same, `offset` bytes into the object's `properties`.
    StoreOutline,
    /// Add a field `offset` bytes into the object, as the [`Transition`] `target` says.
    AddInline,
    /// The same, `offset` bytes into the object's `properties`, which may have to grow.
    AddOutline,
    /// Store to the property cell `target`, while that is writable.
    StoreCell,
    /// The shape was seen with a name, and nothing could be cached.
    Uncached,
    /// The shape was seen with an index. `offset` is its elements kind, or 8 for a typed array of numbers.
    Element,
}

/// One shape that a site has seen, and what to do about it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CacheEntry {
    /// What [`CacheEntry::shape_of`] gives for the receiver, or 0.
    pub shape: u32,
    pub handler: Handler,
    /// What the whole site has seen. Used only in a slot's first entry.
    pub observed: Observed,
    pub offset: u16,
    pub target: Option<Gc<heap::Cell>>,
}

impl CacheEntry {
    pub(crate) const EMPTY: CacheEntry = CacheEntry::new(Handler::None, 0, None);

    pub(crate) const fn new(handler: Handler, offset: u16, target: Option<Gc<heap::Cell>>) -> CacheEntry {
        CacheEntry { shape: 0, handler, observed: Observed::empty(), offset, target }
    }

    /// An object's shape. For a primitive it is its tag, which no cell's offset equals; numbers share that of int32.
    #[inline(always)]
    pub fn shape_of(heap: &Heap, receiver: Value) -> u32 {
        receiver.as_object().map_or(receiver.tag().max(Value::TAG_INT32), |object| heap[object].header.word)
    }

    /// The `target` of a handler that has one.
    #[inline(always)]
    pub(crate) fn target<T>(&self) -> Gc<T> {
        self.target.expect("this handler has a target").cast()
    }

    fn receiver(&self) -> Receiver {
        match self.shape {
            Value::TAG_INT32 => Receiver::Number,
            Value::TAG_BOOLEAN => Receiver::Boolean,
            Value::TAG_STRING => Receiver::String,
            Value::TAG_SYMBOL => Receiver::Symbol,
            Value::TAG_BIGINT => Receiver::BigInt,
            shape => Receiver::Object(Gc::at(shape)),
        }
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.optional(Gc::<Shape>::from_offset(self.shape).filter(|_| self.shape < Value::TAG_INT32));
        tracer.optional(self.target);
    }
}

/// How a cached store adds a field. It is the contents of a host cell.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Transition {
    /// The shape that the object moves to.
    pub shape: Gc<Shape>,
    /// The new field, which must admit the value.
    pub field: Gc<Field>,
    /// A cell of a prototype that must still be writable, if the chain matters.
    pub guard: Option<Gc<PropertyCell>>,
}

impl Trace for Transition {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.cell(self.shape);
        tracer.cell(self.field);
        tracer.optional(self.guard);
    }
}

bitflags::bitflags! {
    /// What a property access has met, besides shapes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Observed: u8 {
        const RAN = 1;
        /// More shapes than the site can list.
        const MEGAMORPHIC = 1 << 1;
        /// A hole within the length was read or filled.
        const HOLES = 1 << 2;
        /// An index outside the length, negative ones included, other than an append.
        const OUT_OF_BOUNDS = 1 << 3;
        /// A store just past the last element.
        const APPEND = 1 << 4;
        /// A store changed the receiver's elements kind. The shapes before and after are both listed.
        const KIND_TRANSITION = 1 << 5;
        /// An index that was held as a double.
        const DOUBLE_INDEX = 1 << 6;
        /// Keys that were neither all indices nor all one name.
        const MANY_KEYS = 1 << 7;
    }
}

/// The rest of a site's entries. It is the contents of a host cell.
#[repr(C)]
pub struct MoreEntries {
    /// The one name that a keyed site has seen, which all its entries are then about. Otherwise the hole.
    pub key: Value,
    pub entries: [CacheEntry; MoreEntries::CAPACITY],
}

impl MoreEntries {
    pub const CAPACITY: usize = 7;
    /// A megamorphic site keeps only this many, so that it gets to the shared cache soon.
    pub const KEPT_IF_MEGAMORPHIC: usize = 3;
}

impl Trace for MoreEntries {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.value(self.key);
        self.entries.iter().for_each(|entry| entry.trace(tracer));
    }
}

/// The slot of a property access.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PropertySlot {
    pub first: CacheEntry,
    pub more: Option<Gc<heap::Host<MoreEntries>>>,
}

/// A sort of receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    Object(Gc<Shape>),
    String,
    Number,
    Boolean,
    Symbol,
    BigInt,
}

/// The keys that an access has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyFeedback {
    /// The instruction has its name as an operand, or has only thrown.
    Fixed,
    /// Only integers.
    Index,
    /// Only this interned string or symbol.
    Name(Key),
    Many,
}

/// What a property access that has run has seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PropertyFeedback {
    /// At most eight, in the order first seen. Not all, if the site is megamorphic or has seen many keys.
    pub receivers: SmallVec<[Receiver; 4]>,
    pub key: KeyFeedback,
    pub observed: Observed,
}

impl PropertySlot {
    pub(super) fn has_run(&self) -> bool {
        !self.first.observed.is_empty()
    }

    /// The entries in use.
    pub(crate) fn entries<'a>(&'a self, heap: &'a Heap) -> impl Iterator<Item = &'a CacheEntry> {
        let more = self.more.iter().flat_map(|&more| &heap[more].entries);
        [&self.first].into_iter().chain(more).filter(|entry| entry.shape != 0)
    }

    /// The entry for `shape`.
    #[inline(always)]
    pub(crate) fn find<'a>(&'a self, heap: &'a Heap, shape: u32) -> Option<&'a CacheEntry> {
        if self.first.shape == shape {
            return Some(&self.first);
        }
        heap[self.more?].entries.iter().take_while(|entry| entry.shape != 0).find(|entry| entry.shape == shape)
    }

    /// The one name that a keyed site has seen.
    #[inline(always)]
    pub(crate) fn only_key(&self, heap: &Heap) -> Option<Key> {
        Some(heap[self.more?].key).filter(|key| !key.is_hole()).map(Key::from_raw)
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        self.first.trace(tracer);
        tracer.optional(self.more);
    }

    pub(super) fn feedback(&self, heap: &Heap) -> Option<PropertyFeedback> {
        let observed = self.first.observed;
        let receivers = self.entries(heap).map(CacheEntry::receiver).collect();
        let key = match self.only_key(heap) {
            _ if observed.contains(Observed::MANY_KEYS) => KeyFeedback::Many,
            Some(key) => KeyFeedback::Name(key),
            None if self.first.handler == Handler::Element => KeyFeedback::Index,
            None => KeyFeedback::Fixed,
        };
        self.has_run().then_some(PropertyFeedback { receivers, key, observed })
    }
}
