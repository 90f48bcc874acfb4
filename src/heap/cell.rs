//! What all cells share: the offset that names one, its header and its kind.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;

use super::{Object, ObjectLayout};

/// The offset of a `T` in its heap's region. `heap[gc]` reads the cell, and writing through it runs the barrier.
#[repr(transparent)]
pub struct Gc<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Gc<T> {
    /// The cell at `offset`, or `None` for 0.
    #[inline(always)]
    pub const fn from_offset(offset: u32) -> Option<Gc<T>> {
        match NonZeroU32::new(offset) {
            Some(offset) => Some(Gc(offset, PhantomData)),
            None => None,
        }
    }

    /// # Safety
    /// `offset` is not 0.
    #[inline(always)]
    pub const unsafe fn from_offset_unchecked(offset: u32) -> Gc<T> {
        // SAFETY: the caller promises it.
        Gc(unsafe { NonZeroU32::new_unchecked(offset) }, PhantomData)
    }

    /// The cell at an offset that is known not to be 0.
    #[inline(always)]
    pub const fn at(offset: u32) -> Gc<T> {
        Gc::from_offset(offset).expect("offset 0 is no cell")
    }

    #[inline(always)]
    pub const fn offset(self) -> u32 {
        self.0.get()
    }

    /// The same cell under another layout, which the caller knows it to have.
    #[inline(always)]
    pub const fn cast<U>(self) -> Gc<U> {
        Gc(self.0, PhantomData)
    }

    /// The same cell, without its type.
    #[inline(always)]
    pub const fn erase(self) -> Gc<Cell> {
        self.cast()
    }
}

impl<T: ObjectLayout> Gc<T> {
    /// The same object, without its class.
    #[inline(always)]
    pub const fn as_object(self) -> Gc<Object> {
        self.cast()
    }
}

impl<T> Clone for Gc<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> Hash for Gc<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Gc<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "@{:#x}", self.0)
    }
}

/// A cell of unknown kind.
#[repr(C)]
pub struct Cell {
    pub header: Header,
}

/// The first 8 bytes of every cell.
#[repr(C, align(8))]
pub struct Header {
    /// An object's shape, or a length.
    pub word: u32,
    pub kind: CellKind,
    /// 0 in a fresh cell.
    pub collector: std::cell::Cell<u8>,
    /// In words of 8 bytes, the header included; 0 in a large cell.
    pub size: u16,
}

impl Header {
    /// In the collector byte: old and not yet remembered, so storing a cell must call [`super::Heap::remember`].
    pub const NEEDS_BARRIER: u8 = 1;
    /// Full collections take turns with these two marks.
    pub(super) const MARKS: u8 = 2 | 4;
    pub(super) const HAS_DEPENDENTS: u8 = 8;

    /// The header of a fresh cell of `bytes` bytes, as the one word that inline allocation writes.
    #[inline(always)]
    pub const fn bits(word: u32, kind: CellKind, bytes: u32) -> u64 {
        word as u64 | (kind as u64) << 32 | ((bytes / 8) as u64) << 48
    }
}

/// What a cell is, and for an object its class.
///
/// Objects come last, and callable ones last of all, so each test is one compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::FromRepr)]
#[repr(u8)]
pub enum CellKind {
    /// Memory that holds no cell.
    Free,
    Bytes,
    BigInt,
    Protector,
    AllocationSite,
    String,
    Symbol,
    ValueList,
    Context,
    Table,
    Shape,
    Field,
    PropertyCell,
    AccessorPair,
    Host,

    // With the layout `Object`.
    Object,
    Global,
    Error,
    /// An `arguments` object that aliases no parameter.
    Arguments,

    // With the layout `Wrapper`.
    BooleanObject,
    NumberObject,
    StringObject,
    SymbolObject,
    BigIntObject,
    Date,
    RegExp,
    Map,
    Set,
    WeakMap,
    WeakSet,
    WeakRef,
    /// Any other object with one hidden value.
    HostObject,
    MappedArguments,

    Array,
    ArrayBuffer,

    // With the layout `TypedArray`.
    DataView,
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float16Array,
    Float32Array,
    Float64Array,
    BigInt64Array,
    BigUint64Array,

    // With the layout `Function`.
    Proxy,
    CallableProxy,
    BoundFunction,
    /// A function written in Rust.
    NativeFunction,
    /// A function written in JavaScript.
    Closure,
}

impl CellKind {
    pub const FIRST_OBJECT: CellKind = CellKind::Object;
    /// Every kind from this one up is callable.
    pub const FIRST_CALLABLE: CellKind = CellKind::CallableProxy;
    pub const FIRST_TYPED_ARRAY: CellKind = CellKind::Int8Array;
    pub const LAST_TYPED_ARRAY: CellKind = CellKind::BigUint64Array;

    #[inline(always)]
    const fn is_within(self, first: CellKind, last: CellKind) -> bool {
        self as u8 >= first as u8 && self as u8 <= last as u8
    }

    #[inline(always)]
    pub const fn is_object(self) -> bool {
        self as u8 >= Self::FIRST_OBJECT as u8
    }

    #[inline(always)]
    pub const fn is_callable(self) -> bool {
        self as u8 >= Self::FIRST_CALLABLE as u8
    }

    #[inline(always)]
    pub const fn is_proxy(self) -> bool {
        self.is_within(CellKind::Proxy, CellKind::CallableProxy)
    }

    #[inline(always)]
    pub const fn is_typed_array(self) -> bool {
        self.is_within(Self::FIRST_TYPED_ARRAY, Self::LAST_TYPED_ARRAY)
    }

    /// A typed array or a `DataView`.
    #[inline(always)]
    pub const fn is_view(self) -> bool {
        self.is_within(CellKind::DataView, Self::LAST_TYPED_ARRAY)
    }

    /// Whether the layout is [`super::Wrapper`].
    #[inline(always)]
    pub const fn is_wrapper(self) -> bool {
        self.is_within(CellKind::BooleanObject, CellKind::MappedArguments)
    }

    /// Whether a typed array of this kind holds BigInts.
    pub const fn holds_bigints(self) -> bool {
        self.is_within(CellKind::BigInt64Array, CellKind::BigUint64Array)
    }

    /// Whether array indices mean something other than the object's stored elements.
    #[inline(always)]
    pub const fn has_exotic_elements(self) -> bool {
        matches!(self, CellKind::StringObject | CellKind::MappedArguments) || self.is_typed_array() || self.is_proxy()
    }

    /// The base-2 logarithm of the size of a view's elements.
    #[inline(always)]
    pub const fn element_shift(self) -> u32 {
        match self {
            CellKind::Int16Array | CellKind::Uint16Array | CellKind::Float16Array => 1,
            CellKind::Int32Array | CellKind::Uint32Array | CellKind::Float32Array => 2,
            CellKind::Float64Array | CellKind::BigInt64Array | CellKind::BigUint64Array => 3,
            _ => 0,
        }
    }

    /// The bytes of an object of this class that come before its inline slots.
    #[inline(always)]
    pub const fn fixed_size(self) -> u32 {
        (match self {
            CellKind::Array => size_of::<super::Array>(),
            CellKind::ArrayBuffer => size_of::<super::ArrayBuffer>(),
            _ if self.is_wrapper() => size_of::<super::Wrapper>(),
            _ if self.is_view() => size_of::<super::TypedArray>(),
            _ if self as u8 >= CellKind::Proxy as u8 => size_of::<super::Function>(),
            _ => size_of::<Object>(),
        }) as u32
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}
