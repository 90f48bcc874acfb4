//! The elements of typed arrays and data views.

use crate::heap::{CellKind, Gc, Heap, Key, Object, TypedArray, Value};
use crate::runtime::{JsResult, Vm, number};

/// The index of a numeric key that no typed array has, such as `-1` or `1.5`.
const NEVER_VALID: u32 = u32::MAX;

/// Repeats `$body` for each common class of typed array, so that one jump settles all its questions about `$kind`.
macro_rules! for_each_class {
    ($value:expr, |$kind:ident| $body:block) => {
        for_each_class!($value, $kind, $body, Float64Array Int32Array Uint8Array Uint32Array Float32Array Int16Array Uint16Array)
    };
    ($value:expr, $kind:ident, $body:block, $($class:ident)*) => {
        match $value {
            $(CellKind::$class => {
                let $kind = CellKind::$class;
                $body
            })*
            $kind => $body,
        }
    };
}

impl Heap {
    /// The value of an element of the class `kind`, from its little-endian bits.
    #[inline(always)]
    pub fn decode_element(&mut self, kind: CellKind, bits: u64) -> Value {
        match kind {
            CellKind::Int8Array => Value::int32((bits as i8).into()),
            CellKind::Int16Array => Value::int32((bits as i16).into()),
            CellKind::Uint32Array => Value::uint32(bits as u32),
            CellKind::Float16Array => Value::double(number::from_float16(bits as u16)),
            CellKind::Float32Array => Value::canonical_double(f32::from_bits(bits as u32).into()),
            CellKind::Float64Array => Value::canonical_double(f64::from_bits(bits)),
            CellKind::BigInt64Array => self.new_small_bigint((bits as i64).into()).into(),
            CellKind::BigUint64Array => self.new_small_bigint(bits.into()).into(),
            _ => Value::int32(bits as i32),
        }
    }

    /// The bits that an element of the class `kind` keeps of a number, or of a BigInt if it holds those.
    #[inline(always)]
    pub fn encode_element(&self, kind: CellKind, numeric: Value) -> u64 {
        let Some(number) = numeric.as_number() else {
            return numeric.as_bigint().map_or(0, |bigint| self.bigint_low_bits(bigint));
        };
        match kind {
            CellKind::Uint8ClampedArray => number::to_uint8_clamped(number).into(),
            CellKind::Float16Array => number::to_float16(number).into(),
            CellKind::Float32Array => (number as f32).to_bits().into(),
            CellKind::Float64Array => number.to_bits(),
            _ => numeric.as_int32().unwrap_or_else(|| number::to_int32(number)).cast_unsigned().into(),
        }
    }

    /// The element at `index`, unless that is out of bounds. Only a BigInt is allocated, and pinned.
    #[inline(always)]
    pub fn typed_element(&mut self, array: Gc<TypedArray>, index: u32) -> Option<Value> {
        for_each_class!(self.kind_of(array), |kind| { self.element_of_class(kind, array, index as usize) })
    }

    /// Stores a number, or a BigInt if the array holds those. Out of bounds it does nothing.
    #[inline]
    pub fn store_typed_element(&mut self, array: Gc<TypedArray>, index: u32, numeric: Value) {
        if index < self[array].length {
            for_each_class!(self.kind_of(array), |kind| {
                self.store_element_of_class(kind, array, index as usize, numeric)
            })
        }
    }

    /// Fills `values` with the elements from `start` on, which exist.
    pub fn read_typed_elements(&mut self, array: Gc<TypedArray>, start: u32, values: &mut [Value]) {
        for_each_class!(self.kind_of(array), |kind| {
            for (index, value) in (start..).zip(values) {
                *value = self.element_of_class(kind, array, index as usize).expect("it exists");
            }
        })
    }

    /// [`Heap::store_typed_element`] for each of `values`, from `start` on.
    pub fn write_typed_elements(&mut self, array: Gc<TypedArray>, start: u32, values: &[Value]) {
        let indices = start..self[array].length;
        for_each_class!(self.kind_of(array), |kind| {
            for (index, &value) in indices.zip(values) {
                self.store_element_of_class(kind, array, index as usize, value);
            }
        })
    }

    #[inline(always)]
    fn element_of_class(&mut self, kind: CellKind, array: Gc<TypedArray>, index: usize) -> Option<Value> {
        let bits = match kind.element_shift() {
            0 => (*self.view_data::<u8>(array).get(index)?).into(),
            1 => (*self.view_data::<u16>(array).get(index)?).into(),
            2 => (*self.view_data::<u32>(array).get(index)?).into(),
            _ => *self.view_data::<u64>(array).get(index)?,
        };
        Some(self.decode_element(kind, bits))
    }

    #[inline(always)]
    fn store_element_of_class(&mut self, kind: CellKind, array: Gc<TypedArray>, index: usize, numeric: Value) {
        let bits = self.encode_element(kind, numeric);
        match kind.element_shift() {
            0 => self.view_data_mut(array)[index] = bits as u8,
            1 => self.view_data_mut(array)[index] = bits as u16,
            2 => self.view_data_mut(array)[index] = bits as u32,
            _ => self.view_data_mut(array)[index] = bits,
        }
    }
}

impl Vm {
    /// `value` as a BigInt if arrays of the class `kind` hold those, and otherwise as a number.
    #[inline]
    pub fn to_element(&mut self, kind: CellKind, value: Value) -> JsResult<Value> {
        match kind.holds_bigints() {
            true => self.to_bigint(value).map(Value::bigint),
            false if value.is_number() => Ok(value),
            false => self.to_number(value).map(Value::double),
        }
    }

    /// Converts `value`, and then stores it if `index` is within bounds.
    #[inline]
    pub fn set_typed_element(&mut self, array: Gc<TypedArray>, index: u32, value: Value) -> JsResult<()> {
        let numeric = self.to_element(self.kind_of(array), value)?;
        self.store_typed_element(array, index, numeric);
        Ok(())
    }

    /// If `object` is a typed array and `key` is any number, the index that it stands for.
    #[inline(always)]
    pub(super) fn typed_array_index(&self, object: Gc<Object>, key: Key) -> Option<u32> {
        if !self[object].kind().is_typed_array() {
            return None;
        }
        key.as_index().or_else(|| (self.may_be_numeric(key) && self.is_numeric_name(key)).then_some(NEVER_VALID))
    }

    fn is_numeric_name(&self, key: Key) -> bool {
        let text = self.key_text(key);
        text == "-0" || number::to_string(number::parse(self.flat_chars(key.text()))) == text
    }
}
