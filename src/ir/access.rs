//! Where and how loads, stores and allocations touch the heap.

use std::mem::offset_of;

use super::{CellTag, Rep, Type};
use crate::heap::{
    AccessorPair, Array, CellKind, Context, Function, Gc, Header, Key, Object, Place, PropertyCell, Shape, Table,
    TypedArray, ValueList, Wrapper,
};

/// How memory holds a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// A boxed value of 8 bytes, known to be one that unboxes to this representation. A store boxes it again.
    Boxed(Rep),
    /// 4 bare bytes: an integer, a cell's offset, or with [`Rep::Address`] the offset of a typed array's data.
    Bare(Rep),
    /// One byte, as an int32.
    Byte,
}

impl Storage {
    pub fn rep(self) -> Rep {
        match self {
            Storage::Boxed(rep) | Storage::Bare(rep) => rep,
            Storage::Byte => Rep::Int32,
        }
    }
}

/// Which field is meant. A store can change what a load reads only if their slots are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Slot {
    Property(Key),
    CellValue(Gc<PropertyCell>),
    ContextSlot(u32),
    /// An element at a constant index. It is also what LoadElement and StoreElement touch.
    Element(u32),
    Shape,
    Kind,
    Properties,
    Elements,
    Capacity,
    TableLength,
    TableEntries,
    TableFirst,
    TableUsed,
    ArrayLength,
    AllocationSite,
    Parent,
    NativeContext,
    Code,
    Context,
    Entry,
    Data,
    ViewLength,
    ViewData,
    ViewBuffer,
    HiddenValue,
    Getter,
    Setter,
    Enumerated,
    Unrestricted,
    ShapeFlags,
}

/// The parameter of LoadField and StoreField.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldAccess {
    pub slot: Slot,
    /// In bytes from the start of the cell.
    pub offset: u32,
    pub storage: Storage,
    /// What a load gives.
    pub ty: Type,
    /// No call changes it, once this load can run.
    pub is_immutable: bool,
    /// Whether a store that may write a cell runs the write barrier.
    pub has_barrier: bool,
    /// A store finds a value with the right tag there, and so writes only the payload.
    pub keeps_tag: bool,
}

const ARRAY_LENGTH: Type = Type::integers(0.0, ValueList::MAX_CAPACITY as f64);
const TABLE_POSITION: Type = Type::integers(0.0, (ValueList::MAX_CAPACITY / 2) as f64);

impl FieldAccess {
    pub const SHAPE: Self = Self::link(Slot::Shape, offset_of!(Header, word));
    /// The [`CellKind`].
    pub const KIND: Self =
        Self::new(Slot::Kind, offset_of!(Header, kind), Storage::Byte, Type::integers(0.0, 255.0)).immutable();
    pub const PROPERTIES: Self = Self::link(Slot::Properties, offset_of!(Object, properties));
    pub const ELEMENTS: Self = Self::link(Slot::Elements, offset_of!(Object, elements));
    /// Of a value list.
    pub const CAPACITY: Self = Self::count(Slot::Capacity, offset_of!(Header, word), ARRAY_LENGTH).immutable();
    /// How many entries the table of a `Map` or `Set` has.
    pub const TABLE_LENGTH: Self = Self::count(Slot::TableLength, offset_of!(Header, word), ARRAY_LENGTH);
    pub const TABLE_ENTRIES: Self = Self::link(Slot::TableEntries, offset_of!(Table, entries));
    pub const TABLE_FIRST: Self = Self::count(Slot::TableFirst, offset_of!(Table, first), TABLE_POSITION);
    pub const TABLE_USED: Self = Self::count(Slot::TableUsed, offset_of!(Table, used), TABLE_POSITION);
    /// Of an array whose elements are not sparse.
    pub const ARRAY_LENGTH: Self = Self::count(Slot::ArrayLength, offset_of!(Array, length), ARRAY_LENGTH);
    /// Of any array.
    pub const SPARSE_ARRAY_LENGTH: Self =
        Self::new(Slot::ArrayLength, offset_of!(Array, length), Storage::Bare(Rep::Uint32), Type::UNSIGNED32);
    pub const ALLOCATION_SITE: Self = Self::link(Slot::AllocationSite, offset_of!(Array, site));
    pub const CONTEXT_PARENT: Self = Self::link(Slot::Parent, offset_of!(Context, parent)).immutable();
    pub const NATIVE_CONTEXT: Self = Self::link(Slot::NativeContext, offset_of!(Context, native)).immutable();
    pub const FUNCTION_CODE: Self = Self::link(Slot::Code, offset_of!(Function, code)).immutable();
    pub const FUNCTION_CONTEXT: Self = Self::link(Slot::Context, offset_of!(Function, context)).immutable();
    pub const FUNCTION_ENTRY: Self = Self::link(Slot::Entry, offset_of!(Function, entry));
    /// Of a proxy: the list of its target and its handler.
    pub const PROXY_PARTS: Self = Self::link(Slot::Data, offset_of!(Function, data)).immutable();
    pub const VIEW_LENGTH: Self = Self::count(Slot::ViewLength, offset_of!(TypedArray, length), Type::UNSIGNED31);
    pub const VIEW_DATA: Self =
        Self::new(Slot::ViewData, offset_of!(TypedArray, data), Storage::Bare(Rep::Address), Type::INTERNAL);
    /// The same, as an offset in the region.
    pub const VIEW_START: Self = Self::count(Slot::ViewData, offset_of!(TypedArray, data), Type::SIGNED32);
    pub const VIEW_BUFFER: Self =
        Self::new(Slot::ViewBuffer, offset_of!(TypedArray, buffer), Storage::Bare(Rep::OBJECT), Type::RECEIVER)
            .immutable();
    /// Of a shape: the array of its keys, or no cell.
    pub const ENUMERATED: Self =
        Self::new(Slot::Enumerated, offset_of!(Shape, enumerated), Storage::Bare(Rep::OBJECT), Type::RECEIVER);
    /// Of a shape: 1 if it is so.
    pub const IS_UNRESTRICTED: Self =
        Self::new(Slot::Unrestricted, offset_of!(Shape, is_unrestricted), Storage::Byte, Type::integers(0.0, 1.0))
            .immutable();
    pub const SHAPE_FLAGS: Self =
        Self::new(Slot::ShapeFlags, offset_of!(Shape, flags), Storage::Byte, Type::integers(0.0, 255.0)).immutable();
    pub const HIDDEN_VALUE: Self = Self::boxed(Slot::HiddenValue, offset_of!(Wrapper, value));
    pub const GETTER: Self = Self::boxed(Slot::Getter, offset_of!(AccessorPair, getter)).immutable();
    pub const SETTER: Self = Self::boxed(Slot::Setter, offset_of!(AccessorPair, setter)).immutable();

    const fn new(slot: Slot, offset: usize, storage: Storage, ty: Type) -> Self {
        Self { slot, offset: offset as u32, storage, ty, is_immutable: false, has_barrier: true, keeps_tag: false }
    }

    const fn link(slot: Slot, offset: usize) -> Self {
        Self::new(slot, offset, Storage::Bare(Rep::INTERNAL), Type::INTERNAL)
    }

    const fn count(slot: Slot, offset: usize, ty: Type) -> Self {
        Self::new(slot, offset, Storage::Bare(Rep::Int32), ty)
    }

    const fn boxed(slot: Slot, offset: usize) -> Self {
        Self::new(slot, offset, Storage::Boxed(Rep::Tagged), Type::ANY)
    }

    /// A named property, in the object itself or in its `properties`, as `place` says.
    pub fn property(key: Key, place: Place) -> Self {
        let offset = match place {
            Place::Inline(offset) => u32::from(offset),
            Place::Outline(index) => ValueList::VALUES_OFFSET + 8 * u32::from(index),
        };
        Self::boxed(Slot::Property(key), offset as usize).holding(Rep::Tagged, Type::VALUE)
    }

    pub fn cell_value(cell: Gc<PropertyCell>) -> Self {
        Self::boxed(Slot::CellValue(cell), offset_of!(PropertyCell, value)).holding(Rep::Tagged, Type::VALUE)
    }

    pub fn context_slot(slot: u32) -> Self {
        Self::boxed(Slot::ContextSlot(slot), (Context::SLOTS_OFFSET + 8 * slot) as usize)
    }

    /// An element of a value list, at a constant index.
    pub fn element(index: u32) -> Self {
        Self::boxed(Slot::Element(index), (ValueList::VALUES_OFFSET + 8 * index) as usize)
    }

    /// This boxed field, known to hold only values of `ty` that unbox to `rep`.
    pub fn holding(self, rep: Rep, ty: Type) -> Self {
        Self { storage: Storage::Boxed(rep), ty, ..self }
    }

    /// As a store over a value that its storage could hold too.
    pub fn overwriting(self) -> Self {
        Self { keeps_tag: matches!(self.storage, Storage::Boxed(Rep::Int32 | Rep::Cell(_))), ..self }
    }

    /// As the first store to a cell that nothing else has seen yet.
    pub fn initializing(self) -> Self {
        Self { has_barrier: false, keeps_tag: false, ..self }
    }

    /// What a store writes.
    pub fn written(self) -> Storage {
        if self.keeps_tag { Storage::Bare(self.storage.rep()) } else { self.storage }
    }

    pub const fn immutable(self) -> Self {
        Self { is_immutable: true, ..self }
    }

    /// The name of the property, if this is one.
    pub fn key(self, heap: &crate::heap::Heap) -> Option<Key> {
        match self.slot {
            Slot::Property(key) => Some(key),
            Slot::CellValue(cell) => Some(heap[cell].key),
            _ => None,
        }
    }
}

/// Which lists an access may touch. Only a change of elements kind takes a list from one class to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lists {
    /// Those of arrays whose kind admits only numbers.
    OfNumbers,
    OfAnything,
    Either,
}

/// The parameter of LoadElement and StoreElement. Elements are always boxed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ElementAccess {
    /// What every element unboxes to.
    pub rep: Rep,
    /// What a load gives.
    pub ty: Type,
    pub has_barrier: bool,
    /// As in [`FieldAccess`].
    pub keeps_tag: bool,
    pub lists: Lists,
}

impl ElementAccess {
    /// Of elements that need no barrier, and are written whole.
    pub const fn new(rep: Rep, ty: Type) -> Self {
        Self { rep, ty, has_barrier: false, keeps_tag: false, lists: Lists::Either }
    }

    /// What a store writes.
    pub fn written(self) -> Storage {
        if self.keeps_tag { Storage::Bare(self.rep) } else { Storage::Boxed(self.rep) }
    }
}

/// The parameter of Allocate. Stores fill in the rest of the cell before anything can deoptimize or collect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub tag: CellTag,
    pub kind: CellKind,
    /// The header's word: an object's shape, or a length.
    pub word: u32,
    pub bytes: u32,
}

impl Allocation {
    /// The largest cell that is allocated inline.
    pub const MAX_BYTES: u32 = 1024;

    /// An object. Its `properties` and `elements` must still be stored.
    pub fn object(kind: CellKind, shape: Gc<Shape>, bytes: u32) -> Self {
        Self { tag: CellTag::Object, kind, word: shape.offset(), bytes }
    }

    pub fn list(capacity: u32) -> Self {
        Self {
            tag: CellTag::Internal,
            kind: CellKind::ValueList,
            word: capacity,
            bytes: ValueList::VALUES_OFFSET + 8 * capacity,
        }
    }

    pub fn context(slots: u32) -> Self {
        Self { tag: CellTag::Internal, kind: CellKind::Context, word: slots, bytes: Context::SLOTS_OFFSET + 8 * slots }
    }

    /// The shape that an object starts with.
    pub fn shape(self) -> Option<Gc<Shape>> {
        Gc::from_offset(self.word).filter(|_| self.tag == CellTag::Object)
    }

    pub fn header(self) -> u64 {
        Header::bits(self.word, self.kind, self.bytes)
    }
}
