//! Types: sets of values. They speak of what a value is, never of how it is held, so 1.0 and 1 are one number.

use std::fmt;

use super::Float;
use super::Rep;
use crate::bytecode::ValueTest;
use crate::heap::{Gc, Object, Shape};
pub use crate::runtime::number::MAX_SAFE_INTEGER;

const UNDEFINED: u16 = 1 << 0;
const NULL: u16 = 1 << 1;
const TRUE: u16 = 1 << 2;
const FALSE: u16 = 1 << 3;
const HOLE: u16 = 1 << 4;
const STRING: u16 = 1 << 5;
const SYMBOL: u16 = 1 << 6;
const BIGINT: u16 = 1 << 7;
const CALLABLE: u16 = 1 << 8;
const OTHER_OBJECT: u16 = 1 << 9;
const INTERNAL: u16 = 1 << 10;
const NAN: u16 = 1 << 11;
const MINUS_ZERO: u16 = 1 << 12;
/// The range holds all numbers between its bounds, and not just the integers and infinities.
const FRACTION: u16 = 1 << 13;
const RECEIVER: u16 = CALLABLE | OTHER_OBJECT;

/// What is known of the objects in a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Objects {
    Any,
    /// They have this shape, and the code depends on its staying stable.
    Shaped(Gc<Shape>),
    Only(Gc<Object>),
}

/// A set of values: some kinds, one range of numbers other than NaN and -0, and perhaps one shape or object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    bits: u16,
    objects: Objects,
    /// Above `max` when the range is empty.
    min: Float,
    max: Float,
}

impl Type {
    /// Every value that can be held as `rep`.
    pub fn held_in(rep: Rep) -> Type {
        match rep {
            Rep::Int32 => Type::SIGNED32,
            Rep::Uint32 => Type::UNSIGNED32,
            Rep::Int64 => Type::SAFE_INTEGER,
            Rep::Float64 => Type::NUMBER,
            Rep::Bit => Type::BOOLEAN,
            _ => Type::ANY,
        }
    }

    pub const NONE: Type = Type::of_bits(0);
    pub const UNDEFINED: Type = Type::of_bits(UNDEFINED);
    pub const NULL: Type = Type::of_bits(NULL);
    pub const NULLISH: Type = Type::of_bits(UNDEFINED | NULL);
    pub const TRUE: Type = Type::of_bits(TRUE);
    pub const FALSE: Type = Type::of_bits(FALSE);
    pub const BOOLEAN: Type = Type::of_bits(TRUE | FALSE);
    pub const HOLE: Type = Type::of_bits(HOLE);
    pub const STRING: Type = Type::of_bits(STRING);
    pub const SYMBOL: Type = Type::of_bits(SYMBOL);
    pub const BIGINT: Type = Type::of_bits(BIGINT);
    pub const CALLABLE: Type = Type::of_bits(CALLABLE);
    /// Objects that cannot be called.
    pub const OTHER_OBJECT: Type = Type::of_bits(OTHER_OBJECT);
    pub const RECEIVER: Type = Type::of_bits(RECEIVER);
    /// Cells that scripts never see.
    pub const INTERNAL: Type = Type::of_bits(INTERNAL);
    pub const NAN: Type = Type::of_bits(NAN);
    pub const MINUS_ZERO: Type = Type::of_bits(MINUS_ZERO);
    pub const SIGNED32: Type = Type::integers(i32::MIN as f64, i32::MAX as f64);
    pub const UNSIGNED31: Type = Type::integers(0.0, i32::MAX as f64);
    pub const UNSIGNED32: Type = Type::integers(0.0, u32::MAX as f64);
    pub const SAFE_INTEGER: Type = Type::integers(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER);
    /// The integers and both infinities.
    pub const INTEGER: Type = Type::integers(f64::NEG_INFINITY, f64::INFINITY);
    /// Every number but NaN and -0.
    pub const PLAIN_NUMBER: Type = Type::INTEGER.with_bits(FRACTION);
    pub const ORDERED_NUMBER: Type = Type::PLAIN_NUMBER.with_bits(MINUS_ZERO);
    pub const NUMBER: Type = Type::ORDERED_NUMBER.with_bits(NAN);
    pub const NUMERIC: Type = Type::NUMBER.with_bits(BIGINT);
    /// The values that convert to a number without running code or throwing.
    pub const PLAIN_PRIMITIVE: Type = Type::NUMBER.with_bits(UNDEFINED | NULL | TRUE | FALSE | STRING);
    pub const PRIMITIVE: Type = Type::PLAIN_PRIMITIVE.with_bits(SYMBOL | BIGINT);
    /// Every value that a script can see.
    pub const VALUE: Type = Type::PRIMITIVE.with_bits(RECEIVER);
    /// The values that are equal just when they are identical.
    pub const IDENTITY: Type = Type::of_bits(UNDEFINED | NULL | TRUE | FALSE | HOLE | SYMBOL | RECEIVER | INTERNAL);
    pub const ANY: Type = Type::VALUE.with_bits(HOLE | INTERNAL);

    const fn of_bits(bits: u16) -> Type {
        Type { bits, objects: Objects::Any, min: Float(f64::INFINITY), max: Float(f64::NEG_INFINITY) }
    }

    const fn with_bits(self, bits: u16) -> Type {
        Type { bits: self.bits | bits, ..self }
    }

    /// The integers from `min` to `max`, either of which may be infinite.
    pub const fn integers(min: f64, max: f64) -> Type {
        let (min, max) = (min.ceil(), max.floor());
        // Adding 0 turns a bound of -0 into 0.
        if min <= max { Type { min: Float(min + 0.0), max: Float(max + 0.0), ..Type::NONE } } else { Type::NONE }
    }

    /// All numbers from `min` to `max`, but -0.
    pub fn numbers(min: f64, max: f64) -> Type {
        if min < max || (min == max && min.floor() != min) {
            Type { bits: FRACTION, objects: Objects::Any, min: Float(min + 0.0), max: Float(max + 0.0) }
        } else {
            Type::integers(min, max)
        }
    }

    pub fn of_number(number: f64) -> Type {
        match number {
            _ if number.is_nan() => Type::NAN,
            0.0 if number.is_sign_negative() => Type::MINUS_ZERO,
            _ => Type::numbers(number, number),
        }
    }

    /// Just `object`.
    pub fn of_object(object: Gc<Object>, is_callable: bool) -> Type {
        Type { objects: Objects::Only(object), ..if is_callable { Type::CALLABLE } else { Type::OTHER_OBJECT } }
    }

    /// This type, with its objects known to have `shape`. The caller depends on that shape's stability.
    pub fn with_stable_shape(self, shape: Gc<Shape>) -> Type {
        if self.bits & RECEIVER == 0 { self } else { Type { objects: Objects::Shaped(shape), ..self } }
    }

    /// The shape of every object in this type.
    pub fn stable_shape(self) -> Option<Gc<Shape>> {
        if let Objects::Shaped(shape) = self.objects { Some(shape) } else { None }
    }

    /// The only object in this type, which may hold primitives too.
    pub fn only_object(self) -> Option<Gc<Object>> {
        if let Objects::Only(object) = self.objects { Some(object) } else { None }
    }

    /// The number, if this type has no other value.
    pub fn only_number(self) -> Option<f64> {
        match self {
            _ if self == Type::NAN => Some(f64::NAN),
            _ if self == Type::MINUS_ZERO => Some(-0.0),
            _ => (self.bits & !FRACTION == 0 && self.min == self.max).then_some(self.min.0),
        }
    }

    /// The bounds of its numbers other than NaN and -0, if it has any.
    pub fn range(self) -> Option<(f64, f64)> {
        (self.min.0 <= self.max.0).then_some((self.min.0, self.max.0))
    }

    /// Its least number, with -0 as 0; infinity if it has none.
    pub fn min(self) -> f64 {
        if self.bits & MINUS_ZERO == 0 { self.min.0 } else { self.min.0.min(0.0) }
    }

    /// Its greatest number, with -0 as 0; minus infinity if it has none.
    pub fn max(self) -> f64 {
        if self.bits & MINUS_ZERO == 0 { self.max.0 } else { self.max.0.max(0.0) }
    }

    pub fn may_be_fraction(self) -> bool {
        self.bits & FRACTION != 0
    }

    pub fn may_be_nan(self) -> bool {
        self.bits & NAN != 0
    }

    pub fn may_be_minus_zero(self) -> bool {
        self.bits & MINUS_ZERO != 0
    }

    /// Whether it has more than one kind of value, or more than one number.
    pub(super) fn is_plainly_many(self) -> bool {
        (self.bits & !FRACTION).count_ones() > 1 || self.min.0 < self.max.0
    }

    pub fn is_none(self) -> bool {
        self.bits == 0 && self.min.0 > self.max.0
    }

    /// Whether every value of this type is in `other`.
    #[inline]
    pub fn is(self, other: Type) -> bool {
        self.bits & !other.bits == 0
            && (self.min.0 > self.max.0 || (other.min.0 <= self.min.0 && self.max.0 <= other.max.0))
            && (other.objects == Objects::Any || self.bits & RECEIVER == 0 || self.objects == other.objects)
    }

    /// Whether some value may be in both types.
    #[inline]
    pub fn maybe(self, other: Type) -> bool {
        self.bits & other.bits & !(FRACTION | RECEIVER) != 0 || !self.intersect(other).is_none()
    }

    /// A type that holds the values of both.
    #[inline]
    pub fn union(self, other: Type) -> Type {
        let objects = match (self.bits & RECEIVER, other.bits & RECEIVER) {
            (0, _) => other.objects,
            (_, 0) => self.objects,
            _ if self.objects == other.objects => self.objects,
            _ => Objects::Any,
        };
        let (min, max) = (
            if other.min.0 < self.min.0 { other.min } else { self.min },
            if other.max.0 > self.max.0 { other.max } else { self.max },
        );
        Type { bits: self.bits | other.bits, objects, min, max }
    }

    /// A type that holds the values common to both.
    #[inline]
    pub fn intersect(self, other: Type) -> Type {
        if self.is(other) { self } else { self.cut_by(other) }
    }

    fn cut_by(self, other: Type) -> Type {
        let mut bits = self.bits & other.bits;
        let (min, max) = (self.min.0.max(other.min.0), self.max.0.min(other.max.0));
        let range = match (self.bits | other.bits) & FRACTION {
            _ if min > max => Type::NONE,
            0 => Type { min: Float(min), max: Float(max), ..Type::NONE },
            _ if bits & FRACTION == 0 => Type::integers(min, max),
            _ => Type::numbers(min, max),
        };
        let objects = match (self.objects, other.objects) {
            (Objects::Only(left), Objects::Only(right)) if left != right => {
                bits &= !RECEIVER;
                Objects::Any
            }
            (Objects::Any, known) | (Objects::Shaped(_), known @ Objects::Only(_)) | (known, _) => known,
        };
        let objects = if bits & RECEIVER == 0 { Objects::Any } else { objects };
        Type { bits: bits & !FRACTION | range.bits, objects, ..range }
    }

    /// A type that holds the values of this one that are not in `other`.
    pub fn without(self, other: Type) -> Type {
        let kept = FRACTION | if other.objects == Objects::Any { 0 } else { RECEIVER };
        let kinds = Type::ANY.bits & (kept | !other.bits);
        let range = Type { bits: self.bits & FRACTION, objects: Objects::Any, ..self };
        self.intersect(if range.is(other) { Type::of_bits(kinds & !FRACTION) } else { Type::INTEGER.with_bits(kinds) })
    }
}

impl From<ValueTest> for Type {
    /// The values that pass the test.
    fn from(test: ValueTest) -> Type {
        match test {
            ValueTest::Undefined => Type::UNDEFINED,
            ValueTest::Null => Type::NULL,
            ValueTest::Nullish => Type::NULLISH,
            ValueTest::Hole => Type::HOLE,
            ValueTest::Boolean => Type::BOOLEAN,
            ValueTest::Number => Type::NUMBER,
            ValueTest::String => Type::STRING,
            ValueTest::Symbol => Type::SYMBOL,
            ValueTest::BigInt => Type::BIGINT,
            ValueTest::Receiver => Type::RECEIVER,
            ValueTest::Callable => Type::CALLABLE,
            ValueTest::Object => Type::RECEIVER.without(Type::CALLABLE).union(Type::NULL),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const NAMED: [(Type, &str); 17] = [
            (Type::ANY, "Any"),
            (Type::VALUE, "Value"),
            (Type::NUMBER, "Number"),
            (Type::RECEIVER, "Object"),
            (Type::CALLABLE, "Function"),
            (Type::OTHER_OBJECT, "NonFunctionObject"),
            (Type::STRING, "String"),
            (Type::SYMBOL, "Symbol"),
            (Type::BIGINT, "BigInt"),
            (Type::BOOLEAN, "Boolean"),
            (Type::TRUE, "true"),
            (Type::FALSE, "false"),
            (Type::NULL, "null"),
            (Type::UNDEFINED, "undefined"),
            (Type::HOLE, "hole"),
            (Type::INTERNAL, "Internal"),
            (Type::NAN, "NaN"),
        ];
        let mut rest = Type { objects: Objects::Any, ..*self };
        let mut parts = Vec::new();
        for (named, name) in NAMED {
            if named.is(rest) {
                parts.push(name.to_owned());
                rest = rest.without(named);
            }
        }
        if rest.bits & MINUS_ZERO != 0 {
            parts.push("-0".to_owned());
        }
        if let Some((min, max)) = rest.range() {
            let digits = |number| ryu_js::Buffer::new().format(number).to_owned();
            let range = match rest.intersect(Type::PLAIN_NUMBER) {
                range if range == Type::SIGNED32 => "Int32".to_owned(),
                range if range == Type::UNSIGNED32 => "Uint32".to_owned(),
                range if range == Type::SAFE_INTEGER => "SafeInteger".to_owned(),
                _ if min == max => digits(min),
                _ if rest.may_be_fraction() => format!("Number[{}, {}]", digits(min), digits(max)),
                _ => format!("Int[{}, {}]", digits(min), digits(max)),
            };
            parts.insert(0, range);
        }
        out.write_str(&if parts.is_empty() { "None".to_owned() } else { parts.join(" | ") })
    }
}
