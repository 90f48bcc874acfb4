//! Values as they pass between Rust and JavaScript.

use crate::heap::{self, Heap};
use crate::runtime::{JsResult, Vm};

/// A copy of a JavaScript value. It holds on to nothing in the engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// `undefined`.
    #[default]
    Undefined,
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// Any number.
    Number(f64),
    /// A string, in which a lone surrogate has become U+FFFD.
    String(String),
    /// An object, symbol or BigInt, as `console.log` shows it. It cannot go back in: pass structured data as JSON.
    Other(String),
}

impl Value {
    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(super) fn from_primitive(heap: &Heap, value: heap::Value) -> Option<Self> {
        match value {
            heap::Value::UNDEFINED => Some(Self::Undefined),
            heap::Value::NULL => Some(Self::Null),
            _ => (value.as_boolean().map(Self::Boolean))
                .or_else(|| value.as_number().map(Self::Number))
                .or_else(|| value.as_string().map(|string| Self::String(heap.string_text(string)))),
        }
    }

    pub(super) fn from_engine(vm: &mut Vm, value: heap::Value) -> JsResult<Self> {
        if let Some(primitive) = Self::from_primitive(vm, value) {
            return Ok(primitive);
        }
        value.as_cell().map(|cell| vm.pin(cell));
        (crate::builtins::LIBRARY.show)(vm, value).map(Self::Other)
    }

    pub(super) fn to_engine(&self, vm: &mut Vm) -> JsResult<heap::Value> {
        Ok(match self {
            Self::Undefined => heap::Value::UNDEFINED,
            Self::Null => heap::Value::NULL,
            Self::Boolean(truth) => (*truth).into(),
            Self::Number(number) => heap::Value::canonical_double(*number).normalized(),
            Self::String(text) if text.len() > heap::JsString::MAX_LENGTH as usize => {
                return Err(vm.invalid_string_length());
            }
            Self::String(text) => vm.new_string(text).into(),
            Self::Other(_) => return Err(vm.type_error("Only primitives can be passed from Rust; use JSON for others")),
        })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Boolean(truth)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}
