//! The language's conversions between kinds of value.

use num_bigint::{BigInt, BigUint, Sign};

use super::{Intrinsic, JsResult, Thrown, Vm, number};
use crate::heap::{Attributes, BigIntCell, CellKind, Chars, Gc, Heap, JsString, Key, Object, StringBuilder, Value};

/// Which primitive an object should rather become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

/// StringToBigInt.
pub(super) fn parse_bigint(text: Chars) -> Option<BigInt> {
    number::with_trimmed_bytes(text, |text| {
        let (is_negative, unsigned) = number::split_sign(text);
        let (radix, digits) = number::split_radix_prefix(text).unwrap_or((10, unsigned));
        let magnitude = match text {
            [] => BigUint::ZERO,
            _ if number::count_digits(digits, radix) == digits.len() => BigUint::parse_bytes(digits, radix)?,
            _ => return None,
        };
        Some(BigInt::from_biguint(if is_negative { Sign::Minus } else { Sign::Plus }, magnitude))
    })
}

impl Vm {
    #[inline(always)]
    pub fn to_boolean(&self, value: Value) -> bool {
        match value.tag() {
            Value::TAG_STRING | Value::TAG_BIGINT => value.as_cell().is_some_and(|cell| self[cell].header.word != 0),
            _ if value.is_double() => f64::from_bits(value.bits()).abs() > 0.0,
            _ => value.payload() != 0,
        }
    }

    #[inline]
    pub fn to_primitive(&mut self, value: Value, hint: Hint) -> JsResult<Value> {
        value.as_object().map_or(Ok(value), |object| self.object_to_primitive(object, hint))
    }

    fn object_to_primitive(&mut self, object: Gc<Object>, hint: Hint) -> JsResult<Value> {
        self.pin(object);
        let Some(convert) = self.get_method(object.into(), Key::SYMBOL_TO_PRIMITIVE)? else {
            return self.ordinary_to_primitive(object, hint);
        };
        if self[object].kind() == CellKind::Date
            && self.is_builtin(convert, Intrinsic::DatePrototype, "[Symbol.toPrimitive]")
        {
            return self.ordinary_to_primitive(object, if hint == Hint::Number { hint } else { Hint::String });
        }
        let hint = match hint {
            Hint::Default => Key::DEFAULT,
            Hint::Number => Key::NUMBER,
            Hint::String => Key::STRING,
        };
        let result = self.call(convert, object.into(), &[hint.raw()])?;
        if result.is_object() { Err(self.no_primitive()) } else { Ok(result) }
    }

    /// Tries `valueOf` and `toString`, in the order that `hint` asks for.
    pub fn ordinary_to_primitive(&mut self, object: Gc<Object>, hint: Hint) -> JsResult<Value> {
        let order =
            if hint == Hint::String { [Key::TO_STRING, Key::VALUE_OF] } else { [Key::VALUE_OF, Key::TO_STRING] };
        let class = match self[object].kind() {
            CellKind::Date => Some(Intrinsic::DatePrototype),
            CellKind::StringObject => Some(Intrinsic::StringPrototype),
            _ => None,
        };
        for key in order {
            let method = self.get_cached(object.into(), key)?;
            if class.is_some_and(|class| self.is_builtin(method, class, "valueOf")) {
                return Ok(self.wrapped_value(object));
            }
            if self.is_callable(method) {
                let result = self.call(method, object.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(self.no_primitive())
    }

    fn no_primitive(&mut self) -> Thrown {
        self.type_error("Cannot convert object to primitive value")
    }

    #[inline(always)]
    pub fn to_number(&mut self, value: Value) -> JsResult<f64> {
        value.as_number().map_or_else(|| self.other_to_number(value), Ok)
    }

    #[inline(never)]
    fn other_to_number(&mut self, value: Value) -> JsResult<f64> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        match primitive.tag() {
            Value::TAG_SYMBOL => Err(self.type_error("Cannot convert a Symbol value to a number")),
            Value::TAG_BIGINT => Err(self.type_error("Cannot convert a BigInt value to a number")),
            _ => Ok(self.plain_to_number(primitive)),
        }
    }

    /// ToNumber of a number, a string, a boolean, `null` or `undefined`.
    pub fn plain_to_number(&mut self, value: Value) -> f64 {
        match value.as_string() {
            Some(string) => self.string_to_number(string),
            None if value.is_boolean() || value.is_null() => value.payload().into(),
            None => value.as_number().unwrap_or(f64::NAN),
        }
    }

    pub fn string_to_number(&mut self, string: Gc<JsString>) -> f64 {
        if self[string].has(JsString::ARRAY_INDEX) {
            self[string].hash.into()
        } else {
            number::parse(self.chars(string))
        }
    }

    /// A number or a BigInt.
    #[inline]
    pub fn to_numeric(&mut self, value: Value) -> JsResult<Value> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        if primitive.is_number() || primitive.is_bigint() {
            Ok(primitive)
        } else {
            self.to_number(primitive).map(Value::number)
        }
    }

    #[inline]
    pub fn to_int32(&mut self, value: Value) -> JsResult<i32> {
        value.as_int32().map_or_else(|| self.to_number(value).map(number::to_int32), Ok)
    }

    #[inline]
    pub fn to_uint32(&mut self, value: Value) -> JsResult<u32> {
        self.to_int32(value).map(i32::cast_unsigned)
    }

    /// ToIntegerOrInfinity.
    #[inline]
    pub fn to_integer(&mut self, value: Value) -> JsResult<f64> {
        value.as_int32().map_or_else(|| self.to_number(value).map(number::to_integer), |integer| Ok(integer.into()))
    }

    /// An integer from 0 to 2^53 - 1, by clamping.
    #[inline]
    pub fn to_length(&mut self, value: Value) -> JsResult<u64> {
        Ok(self.to_integer(value)?.min(number::MAX_SAFE_INTEGER) as u64)
    }

    /// An integer from 0 to 2^53 - 1, or else a `RangeError` that says `complaint`.
    #[inline]
    pub fn to_index(&mut self, value: Value, complaint: &str) -> JsResult<u64> {
        let integer = self.to_integer(value)?;
        if (0.0..=number::MAX_SAFE_INTEGER).contains(&integer) {
            Ok(integer as u64)
        } else {
            Err(self.range_error(complaint))
        }
    }

    /// A position from 0 to `length`, where a negative one counts from the end and `undefined` is `default`.
    #[inline(always)]
    pub fn to_relative_index(&mut self, value: Value, length: u64, default: u64) -> JsResult<u64> {
        if let Some(integer) = value.as_int32() {
            return Ok(if integer < 0 {
                length.saturating_add_signed(integer.into())
            } else {
                length.min(integer as u64)
            });
        } else if value.is_undefined() {
            return Ok(default);
        }
        let integer = self.to_integer(value)?;
        Ok(((if integer < 0.0 { integer + length as f64 } else { integer }) as u64).min(length))
    }

    pub fn to_bigint(&mut self, value: Value) -> JsResult<Gc<BigIntCell>> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        if let Some(bigint) = primitive.as_bigint() {
            return Ok(bigint);
        }
        if let Some(flag) = primitive.as_boolean() {
            return Ok(self.new_small_bigint(flag.into()));
        }
        let Some(string) = primitive.as_string() else {
            return Err(self.type_error(format!("Cannot convert {} to a BigInt", self.describe(primitive))));
        };
        let text = self.chars(string);
        if let Some(short) = number::parse_short(text).filter(|_| text.iter().all(|unit| unit != u16::from(b'.'))) {
            return Ok(self.new_small_bigint((short as i64).into()));
        }
        match parse_bigint(text) {
            Some(integer) => Ok(self.new_bigint(&integer)),
            None => Err(self.syntax_error(format!("Cannot convert {} to a BigInt", self.string_text(string)))),
        }
    }

    #[inline(always)]
    pub fn to_string(&mut self, value: Value) -> JsResult<Gc<JsString>> {
        value.as_string().map_or_else(|| self.other_to_string(value), Ok)
    }

    #[inline(never)]
    fn other_to_string(&mut self, value: Value) -> JsResult<Gc<JsString>> {
        let primitive = self.to_primitive(value, Hint::String)?;
        if primitive.is_symbol() {
            return Err(self.type_error("Cannot convert a Symbol value to a string"));
        }
        Ok(self.primitive_to_string(primitive))
    }

    /// ToString of any primitive but a symbol.
    pub fn primitive_to_string(&mut self, value: Value) -> Gc<JsString> {
        if value.is_number() {
            return self.number_value_to_string(value);
        }
        if let Some(bigint) = value.as_bigint() {
            if let Some(small) = self.small_bigint(bigint).and_then(|small| i64::try_from(small).ok()) {
                return number::with_digits(small, 10, |text| self.new_string_from(Chars::Latin1(text)));
            }
            let text = self.bigint(bigint).to_string();
            return self.new_string(&text);
        }
        value.as_string().unwrap_or(match value {
            Value::TRUE => Key::TRUE.text(),
            Value::FALSE => Key::FALSE.text(),
            Value::NULL => Key::NULL.text(),
            _ => Key::UNDEFINED.text(),
        })
    }

    #[inline]
    pub fn number_to_string(&mut self, number: f64) -> Gc<JsString> {
        self.number_value_to_string(Value::number(number))
    }

    /// The same for a value that is a number.
    #[inline(always)]
    pub fn number_value_to_string(&mut self, number: Value) -> Gc<JsString> {
        #[inline(never)]
        fn make(heap: &mut Heap, number: Value) -> Gc<JsString> {
            let copy = |text: &[u8]| heap.new_string_from(Chars::Latin1(text));
            match number.as_int32() {
                Some(integer) => number::with_digits(integer.into(), 10, copy),
                None => number::with_text(number.as_number().unwrap_or(f64::NAN), copy),
            }
        }
        self.number_string(number, |heap| make(heap, number))
    }

    /// Appends ToString of `value`, without making a string of a number.
    #[inline]
    pub fn append_string(&mut self, builder: &mut StringBuilder, value: Value) -> JsResult<()> {
        match value.as_number() {
            Some(number) => number::with_text(number, |text| builder.push_chars(Chars::Latin1(text))),
            None => {
                let string = self.to_string(value)?;
                builder.push_chars(self.chars(string));
            }
        }
        if builder.is_too_long() { Err(self.invalid_string_length()) } else { Ok(()) }
    }

    /// The builder's text as a string, unless it is too long.
    pub fn build_string(&mut self, builder: &StringBuilder) -> JsResult<Gc<JsString>> {
        self.finish_string(builder).map_err(|_| self.invalid_string_length())
    }

    /// The same for a builder that was borrowed, which it gives back.
    #[inline]
    pub fn build_borrowed(&mut self, builder: Box<StringBuilder>) -> JsResult<Gc<JsString>> {
        let string = self.build_string(&builder);
        self.give_back_builder(builder);
        string
    }

    #[cold]
    pub fn invalid_string_length(&mut self) -> Thrown {
        self.range_error("Invalid string length")
    }

    /// ToPropertyKey. The key is pinned.
    #[inline(always)]
    pub fn to_key(&mut self, value: Value) -> JsResult<Key> {
        match (value.as_int32(), value.as_string()) {
            (Some(index @ 0..), _) => Ok(Key::index(index as u32)),
            (_, Some(string)) => {
                let key = self.string_key(string);
                Ok(Key::from_raw(self.pin_value(key.raw())))
            }
            _ => self.convert_to_key(value),
        }
    }

    fn convert_to_key(&mut self, value: Value) -> JsResult<Key> {
        let primitive = self.to_primitive(value, Hint::String)?;
        Ok(self.primitive_to_key(primitive))
    }

    /// The key of any primitive, pinned.
    #[inline]
    pub fn primitive_to_key(&mut self, value: Value) -> Key {
        let key = match (value.as_symbol(), value.as_number()) {
            (Some(symbol), _) => Key::symbol(symbol),
            (_, Some(number)) if f64::from(number as u32) == number && number as u32 <= Key::MAX_INDEX => {
                Key::index(number as u32)
            }
            _ => {
                let string = value.as_string().unwrap_or_else(|| self.primitive_to_string(value));
                self.string_key(string)
            }
        };
        self.pin_value(key.raw());
        key
    }

    /// The key of an integer below 2^53.
    #[inline]
    pub fn index_key(&mut self, index: u64) -> Key {
        if index <= Key::MAX_INDEX.into() {
            Key::index(index as u32)
        } else {
            self.primitive_to_key(Value::double(index as f64))
        }
    }

    #[inline]
    pub fn to_object(&mut self, value: Value) -> JsResult<Gc<Object>> {
        if let Some(object) = value.as_object() {
            return Ok(object);
        }
        match self.prototype_of_primitive(value) {
            Some(prototype) => Ok(self.wrap_primitive(value, prototype)),
            None => Err(self.type_error("Cannot convert undefined or null to object")),
        }
    }

    /// Where a primitive finds its properties; nowhere if it is `undefined` or `null`.
    #[inline]
    pub fn prototype_of_primitive(&mut self, value: Value) -> Option<Gc<Object>> {
        let prototype = match value.tag() {
            Value::TAG_STRING => Intrinsic::StringPrototype,
            Value::TAG_BOOLEAN => Intrinsic::BooleanPrototype,
            Value::TAG_SYMBOL => Intrinsic::SymbolPrototype,
            Value::TAG_BIGINT => Intrinsic::BigIntPrototype,
            _ if value.is_number() => Intrinsic::NumberPrototype,
            _ => return None,
        };
        Some(self.intrinsic(prototype))
    }

    /// A `String`, `Number`, `Boolean`, `Symbol` or `BigInt` object.
    pub fn wrap_primitive(&mut self, value: Value, prototype: Gc<Object>) -> Gc<Object> {
        let kind = match value.tag() {
            Value::TAG_STRING => CellKind::StringObject,
            Value::TAG_BOOLEAN => CellKind::BooleanObject,
            Value::TAG_SYMBOL => CellKind::SymbolObject,
            Value::TAG_BIGINT => CellKind::BigIntObject,
            _ => CellKind::NumberObject,
        };
        let wrapper = self.new_wrapper(kind, Some(prototype), value);
        if let Some(string) = value.as_string() {
            let length = self[string].length();
            self.add_property(wrapper, Key::LENGTH, length.into(), Attributes::empty());
        }
        wrapper
    }
}
