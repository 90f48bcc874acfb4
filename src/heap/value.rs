//! JavaScript values in 64 bits, and sets of their kinds.

use std::fmt;

use super::{BigIntCell, Cell, Gc, JsString, Object, Symbol};

/// A double as it is, or a tag in the upper half with a payload in the lower.
///
/// `==` compares bits: it tells 0 from -0, and the int32 1 from the double 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    /// The lowest tag. An upper half below it belongs to a double, and one up to it to a number.
    pub const TAG_INT32: u32 = 0xFFFF_FF80;
    pub const TAG_UNDEFINED: u32 = 0xFFFF_FF81;
    pub const TAG_NULL: u32 = 0xFFFF_FF82;
    pub const TAG_BOOLEAN: u32 = 0xFFFF_FF83;
    pub const TAG_HOLE: u32 = 0xFFFF_FF84;
    /// The lowest tag whose payload is the offset of a cell.
    pub const TAG_STRING: u32 = 0xFFFF_FF85;
    pub const TAG_SYMBOL: u32 = 0xFFFF_FF86;
    pub const TAG_BIGINT: u32 = 0xFFFF_FF87;
    pub const TAG_OBJECT: u32 = 0xFFFF_FF88;
    /// A cell that scripts never see, such as a context.
    pub const TAG_INTERNAL: u32 = 0xFFFF_FF89;

    pub const UNDEFINED: Value = Value::from_parts(Self::TAG_UNDEFINED, 0);
    pub const NULL: Value = Value::from_parts(Self::TAG_NULL, 0);
    pub const FALSE: Value = Value::from_parts(Self::TAG_BOOLEAN, 0);
    pub const TRUE: Value = Value::from_parts(Self::TAG_BOOLEAN, 1);
    /// Marks an uninitialized binding or a missing element.
    pub const HOLE: Value = Value::from_parts(Self::TAG_HOLE, 0);
    pub const NAN: Value = Value(0x7FF8_0000_0000_0000);

    #[inline(always)]
    pub const fn from_parts(tag: u32, payload: u32) -> Value {
        Value((tag as u64) << 32 | payload as u64)
    }

    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Value {
        Value(bits)
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// The upper half.
    #[inline(always)]
    pub const fn tag(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The lower half.
    #[inline(always)]
    pub const fn payload(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub const fn int32(value: i32) -> Value {
        Value::from_parts(Self::TAG_INT32, value as u32)
    }

    /// A double that arithmetic produced, kept as a double.
    #[inline(always)]
    pub const fn double(value: f64) -> Value {
        Value(value.to_bits())
    }

    /// A double made from arbitrary bits, whose NaN could otherwise look like a tag.
    #[inline(always)]
    pub fn canonical_double(value: f64) -> Value {
        if value.is_nan() { Value::NAN } else { Value::double(value) }
    }

    /// A number, as an int32 if it is one.
    #[inline(always)]
    pub fn number(value: f64) -> Value {
        let integer = value as i32;
        if f64::from(integer).to_bits() == value.to_bits() { Value::int32(integer) } else { Value::double(value) }
    }

    #[inline(always)]
    pub fn uint32(value: u32) -> Value {
        i32::try_from(value).map_or_else(|_| Value::double(f64::from(value)), Value::int32)
    }

    #[inline(always)]
    pub const fn boolean(value: bool) -> Value {
        Value::from_parts(Self::TAG_BOOLEAN, value as u32)
    }

    #[inline(always)]
    pub const fn string(string: Gc<JsString>) -> Value {
        Value::from_parts(Self::TAG_STRING, string.offset())
    }

    #[inline(always)]
    pub const fn symbol(symbol: Gc<Symbol>) -> Value {
        Value::from_parts(Self::TAG_SYMBOL, symbol.offset())
    }

    #[inline(always)]
    pub const fn bigint(bigint: Gc<BigIntCell>) -> Value {
        Value::from_parts(Self::TAG_BIGINT, bigint.offset())
    }

    /// An object of any class.
    #[inline(always)]
    pub const fn object<T: super::ObjectLayout>(object: Gc<T>) -> Value {
        Value::from_parts(Self::TAG_OBJECT, object.offset())
    }

    /// A cell that is no JavaScript value.
    #[inline(always)]
    pub const fn internal<T>(cell: Gc<T>) -> Value {
        Value::from_parts(Self::TAG_INTERNAL, cell.offset())
    }

    #[inline(always)]
    pub const fn is_int32(self) -> bool {
        self.tag() == Self::TAG_INT32
    }

    #[inline(always)]
    pub const fn is_double(self) -> bool {
        self.tag() < Self::TAG_INT32
    }

    #[inline(always)]
    pub const fn is_number(self) -> bool {
        self.tag() <= Self::TAG_INT32
    }

    #[inline(always)]
    pub const fn is_undefined(self) -> bool {
        self.tag() == Self::TAG_UNDEFINED
    }

    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.tag() == Self::TAG_NULL
    }

    #[inline(always)]
    pub const fn is_nullish(self) -> bool {
        self.tag().wrapping_sub(Self::TAG_UNDEFINED) < 2
    }

    #[inline(always)]
    pub const fn is_boolean(self) -> bool {
        self.tag() == Self::TAG_BOOLEAN
    }

    #[inline(always)]
    pub const fn is_hole(self) -> bool {
        self.tag() == Self::TAG_HOLE
    }

    #[inline(always)]
    pub const fn is_cell(self) -> bool {
        self.tag() >= Self::TAG_STRING
    }

    #[inline(always)]
    pub const fn is_string(self) -> bool {
        self.tag() == Self::TAG_STRING
    }

    #[inline(always)]
    pub const fn is_symbol(self) -> bool {
        self.tag() == Self::TAG_SYMBOL
    }

    #[inline(always)]
    pub const fn is_bigint(self) -> bool {
        self.tag() == Self::TAG_BIGINT
    }

    #[inline(always)]
    pub const fn is_object(self) -> bool {
        self.tag() == Self::TAG_OBJECT
    }

    #[inline(always)]
    pub const fn is_internal(self) -> bool {
        self.tag() == Self::TAG_INTERNAL
    }

    #[inline(always)]
    pub fn as_int32(self) -> Option<i32> {
        self.is_int32().then_some(self.0 as i32)
    }

    /// The double, if the value is held as one.
    #[inline(always)]
    pub fn as_double(self) -> Option<f64> {
        self.is_double().then_some(f64::from_bits(self.0))
    }

    /// The number, however it is held.
    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        if self.is_int32() { Some(f64::from(self.0 as i32)) } else { self.as_double() }
    }

    #[inline(always)]
    pub fn as_boolean(self) -> Option<bool> {
        self.is_boolean().then_some(self.payload() != 0)
    }

    #[inline(always)]
    fn cell_if<T>(self, is_wanted_cell: bool) -> Option<Gc<T>> {
        // SAFETY: only a `Gc` becomes the payload of a cell's tag, and a `Gc` is never 0.
        is_wanted_cell.then(|| unsafe { Gc::from_offset_unchecked(self.payload()) })
    }

    /// The cell, whatever its kind.
    #[inline(always)]
    pub fn as_cell(self) -> Option<Gc<Cell>> {
        self.cell_if(self.is_cell())
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Gc<JsString>> {
        self.cell_if(self.is_string())
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Gc<Symbol>> {
        self.cell_if(self.is_symbol())
    }

    #[inline(always)]
    pub fn as_bigint(self) -> Option<Gc<BigIntCell>> {
        self.cell_if(self.is_bigint())
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Gc<Object>> {
        self.cell_if(self.is_object())
    }

    /// The internal cell, which the caller knows to be a `T`.
    #[inline(always)]
    pub fn as_internal<T>(self) -> Option<Gc<T>> {
        self.cell_if(self.is_internal())
    }

    /// The same value, with an integral double turned into an int32.
    #[inline(always)]
    pub fn normalized(self) -> Value {
        self.as_double().map_or(self, Value::number)
    }

    /// `undefined` in place of the hole.
    #[inline(always)]
    pub fn or_undefined(self) -> Value {
        if self.is_hole() { Value::UNDEFINED } else { self }
    }

    /// The set that holds just this value's kind.
    #[inline(always)]
    pub fn kind(self) -> Kinds {
        Kinds::from_bits_retain(1 << (self.tag().saturating_sub(Self::TAG_INT32 - 1) & 15))
    }
}

macro_rules! value_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Value {
            #[inline(always)]
            fn from(source: $source) -> Value {
                $convert(source)
            }
        }
    )*};
}

value_from! {
    bool => Value::boolean,
    i32 => Value::int32,
    u32 => Value::uint32,
    f64 => Value::number,
    usize => |count| Value::number(count as f64),
    Gc<JsString> => Value::string,
    Gc<Symbol> => Value::symbol,
    Gc<BigIntCell> => Value::bigint,
}

impl<T: super::ObjectLayout> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(object: Gc<T>) -> Value {
        Value::object(object)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.tag() {
            Self::TAG_INT32 => write!(out, "{}", self.0 as i32),
            Self::TAG_BOOLEAN => write!(out, "{}", self.payload() != 0),
            _ if self.is_double() => write!(out, "{:?}", f64::from_bits(self.0)),
            _ if self.is_cell() => write!(out, "{}@{:#x}", self.kind(), self.payload()),
            _ => write!(out, "{}", self.kind()),
        }
    }
}

bitflags::bitflags! {
    /// A set of value kinds. A value's bit is `1 << (max(tag, TAG_INT32 - 1) - (TAG_INT32 - 1))`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct Kinds: u16 {
        const DOUBLE = 1 << 0;
        const INT32 = 1 << 1;
        const UNDEFINED = 1 << 2;
        const NULL = 1 << 3;
        const BOOLEAN = 1 << 4;
        const HOLE = 1 << 5;
        const STRING = 1 << 6;
        const SYMBOL = 1 << 7;
        const BIGINT = 1 << 8;
        const OBJECT = 1 << 9;
        const INTERNAL = 1 << 10;
    }
}

impl Kinds {
    pub const NUMBER: Kinds = Kinds::DOUBLE.union(Kinds::INT32);
    pub const NULLISH: Kinds = Kinds::UNDEFINED.union(Kinds::NULL);
    /// The kinds that a store must run the barrier for.
    pub const CELL: Kinds = Kinds::from_bits_retain(0b111_1100_0000);
}

impl fmt::Display for Kinds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<String> = self.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        out.write_str(&if names.is_empty() { "nothing".to_owned() } else { names.join(" or ") })
    }
}

/// ToInt32: the integer part, modulo 2^32.
#[inline(always)]
pub fn to_int32(number: f64) -> i32 {
    if number.abs() < i64::MAX as f64 {
        return number as i64 as i32;
    }
    // The number is its 53 bits times 2^shift. From a shift of 32, as with NaN and infinity, no low bit is left.
    let (bits, shift) = (number.to_bits() as u32, (number.to_bits() >> 52 & 0x7FF) as u32 - 1075);
    let magnitude = bits.checked_shl(shift).unwrap_or(0) as i32;
    if number < 0.0 { magnitude.wrapping_neg() } else { magnitude }
}
