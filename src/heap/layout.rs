//! The layouts of the cells that generated code reads and writes. None depends on the host.

use super::{Cell, CellKind, ElementsKind, Gc, Header, Shape, Value};

/// A layout that starts with an [`Object`].
pub trait ObjectLayout {
    /// Whether objects of this class have the layout.
    fn describes(kind: CellKind) -> bool;
}

/// Any object. The fields of its class follow, then its inline slots.
#[repr(C)]
pub struct Object {
    /// Its word is the shape.
    pub header: Header,
    /// The slots that are not inline. In a dictionary or watched object it is a `Table` instead.
    pub properties: Gc<ValueList>,
    /// Has the hole in unused capacity. Sparse elements are a `Table` instead, or the empty list.
    pub elements: Gc<ValueList>,
}

impl Object {
    #[inline(always)]
    pub fn shape(&self) -> Gc<Shape> {
        // SAFETY: an object is given its shape as it is allocated.
        unsafe { Gc::from_offset_unchecked(self.header.word) }
    }

    #[inline(always)]
    pub fn kind(&self) -> CellKind {
        self.header.kind
    }
}

/// An array. Unless its elements are sparse, `length` is within their capacity.
#[repr(C)]
pub struct Array {
    pub object: Object,
    pub length: u32,
    pub site: Option<Gc<AllocationSite>>,
}

/// Anything callable, and any proxy.
#[repr(C)]
pub struct Function {
    pub object: Object,
    /// The runtime's shared code.
    pub code: Option<Gc<Cell>>,
    pub context: Option<Gc<Context>>,
    /// The runtime's cell with the address to call.
    pub entry: Option<Gc<Cell>>,
    /// Any cell that the class needs. A proxy keeps the list `[target, handler]` here.
    pub data: Option<Gc<Cell>>,
}

/// An object with one hidden value: a wrapped primitive, a date's time, a map's table, a host cell.
#[repr(C)]
pub struct Wrapper {
    pub object: Object,
    pub value: Value,
}

/// An `ArrayBuffer`.
#[repr(C)]
pub struct ArrayBuffer {
    pub object: Object,
    /// `None` once detached.
    pub bytes: Option<Gc<Bytes>>,
    pub byte_length: u32,
    pub max_byte_length: u32,
    /// Kept alive with the buffer, which spares most views a place in the heap's weak table.
    pub first_view: Option<Gc<TypedArray>>,
    pub is_resizable: bool,
}

/// A typed array, or a `DataView`, whose elements are bytes.
#[repr(C)]
pub struct TypedArray {
    pub object: Object,
    /// In elements; 0 when detached or out of bounds.
    pub length: u32,
    /// The offset of element 0 in the region.
    pub data: u32,
    pub buffer: Gc<ArrayBuffer>,
    pub byte_offset: u32,
    /// The length that it was made with, unless it tracks its buffer's.
    pub requested_length: u32,
    pub tracks_length: bool,
    pub is_out_of_bounds: bool,
}

macro_rules! object_layouts {
    ($($layout:ty => $describes:expr,)*) => {$(
        impl ObjectLayout for $layout {
            #[inline(always)]
            fn describes(kind: CellKind) -> bool {
                $describes(kind)
            }
        }
    )*};
}

object_layouts! {
    Object => |_| true,
    Array => |kind| kind == CellKind::Array,
    Function => CellKind::is_callable,
    Wrapper => CellKind::is_wrapper,
    ArrayBuffer => |kind| kind == CellKind::ArrayBuffer,
    TypedArray => CellKind::is_typed_array,
}

/// Values, as many as the header's word says.
#[repr(C)]
pub struct ValueList {
    pub header: Header,
}

impl ValueList {
    pub const VALUES_OFFSET: u32 = 8;
    pub const MAX_CAPACITY: u32 = crate::limits::DENSE_ELEMENTS;
    /// The list of every object that has no properties or elements. Its offset is the same in every heap.
    pub const EMPTY: Gc<ValueList> = Gc::at(super::fixed::EMPTY_LIST);

    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.header.word
    }
}

/// Raw bytes, as many as the header's word says.
#[repr(C)]
pub struct Bytes {
    pub header: Header,
}

impl Bytes {
    pub const DATA_OFFSET: u32 = 8;
}

/// The variables that closures share. The header's word counts the slots that follow.
#[repr(C)]
pub struct Context {
    pub header: Header,
    /// `None` in a native context.
    pub parent: Option<Gc<Context>>,
    /// The root of the chain, whose slots hold a realm.
    pub native: Gc<Context>,
}

impl Context {
    pub const SLOTS_OFFSET: u32 = 16;

    #[inline(always)]
    pub fn slot_count(&self) -> u32 {
        self.header.word
    }
}

/// A string, whose length is the header's word. Inline characters follow.
///
/// Flattening and interning change `flags`, `data` and `owner`, so none of them holds across a call.
#[repr(C)]
pub struct JsString {
    pub header: Header,
    /// Valid with [`JsString::HASHED`]. For an array index it is that index.
    pub hash: u32,
    pub flags: u32,
    /// The offset of the first character in the region; in a rope, the left half.
    pub data: u32,
    /// The cell that holds the characters, or 0 if they are inline; in a rope, the right half.
    pub owner: u32,
}

impl JsString {
    /// Characters take two bytes. A wide string may still hold only Latin-1.
    pub const WIDE: u32 = 1;
    pub const ROPE: u32 = 2;
    pub const INTERNED: u32 = 4;
    /// `owner` is the interned string with the same characters.
    pub const HAS_TWIN: u32 = 8;
    pub const HASHED: u32 = 16;
    /// Valid with [`JsString::HASHED`].
    pub const ARRAY_INDEX: u32 = 32;
    /// `owner` is a byte cell that starts with these characters, and no string uses what follows them.
    pub(super) const ENDS_BUFFER: u32 = 64;

    pub const MAX_LENGTH: u32 = crate::limits::STRING_LENGTH;
    /// Concatenation copies results shorter than this, and makes ropes of the others.
    pub const MIN_ROPE_LENGTH: u32 = 25;
    pub const CHARACTERS_OFFSET: u32 = 24;

    #[inline(always)]
    pub fn length(&self) -> u32 {
        self.header.word
    }

    #[inline(always)]
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum SymbolKind {
    Public,
    /// Made by `Symbol.for`.
    Registered,
    /// A class's `#name`.
    Private,
    /// A builtin's `$$name`.
    Internal,
}

/// A symbol, a private name or an internal name.
#[repr(C)]
pub struct Symbol {
    pub header: Header,
    pub description: Option<Gc<JsString>>,
    pub kind: SymbolKind,
    /// It is the private name that marks the objects which have a class's private methods.
    pub is_brand: bool,
    /// It is an internal slot that will hold all sorts of values, so its fields start as wide as they can get.
    pub holds_anything: bool,
}

/// A BigInt. The header's word counts the 64-bit digits that follow, least first, with no leading zero.
#[repr(C)]
pub struct BigIntCell {
    pub header: Header,
    pub is_negative: bool,
}

/// The functions of an accessor property, each `undefined` if missing. Never changed.
#[repr(C)]
pub struct AccessorPair {
    pub header: Header,
    pub getter: Value,
    pub setter: Value,
}

/// What the arrays made at one place in the program turned out to hold.
#[repr(C)]
pub struct AllocationSite {
    pub header: Header,
    pub elements_kind: ElementsKind,
    /// Code has been compiled with its counts, and makes arrays that they miss.
    is_settled: bool,
    /// How many arrays it has made, as far as that counts.
    made: u8,
    /// How many of those outgrew a capacity below 4, 12 and 28.
    outgrown: [u8; 3],
}

impl AllocationSite {
    /// What the capacity of a list becomes when it is full.
    pub(super) fn grown(capacity: u32) -> u32 {
        if capacity < 1 << 16 { capacity * 2 + 4 } else { capacity + capacity / 2 }
    }

    fn growth_step(capacity: u32) -> usize {
        (capacity + 4).ilog2() as usize - 2
    }

    pub fn count_array(&mut self) {
        self.is_settled |= self.made == u8::MAX;
        self.made = self.made.saturating_add(u8::from(!self.is_settled));
    }

    pub(super) fn count_growth(&mut self, capacity: u32) {
        if let Some(count) = self.outgrown.get_mut(Self::growth_step(capacity)).filter(|_| !self.is_settled) {
            *count = count.saturating_add(1);
        }
    }

    /// How much room an array of `length` elements should get at once: as much as a good part of them came to need.
    pub fn settle_capacity(&mut self, length: u32) -> u32 {
        const MOST: u32 = 32;
        self.is_settled = true;
        let is_outgrown = |capacity| {
            let count = self.outgrown.get(Self::growth_step(capacity)).map_or(0, |&count| u32::from(count));
            // Growing costs much more than a first few places that stay empty.
            count * if capacity == 0 { 8 } else { 3 } > self.made.into()
        };
        let next = |&capacity: &u32| Some(Self::grown(capacity)).filter(|&more| more <= MOST && is_outgrown(capacity));
        std::iter::successors(Some(length), next).last().unwrap_or(length)
    }
}

const _: () = assert!(size_of::<Object>() == 16 && size_of::<Array>() == 24 && size_of::<Function>() == 32);
