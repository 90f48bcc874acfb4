//! The operations of the language that are not built yet. Each throws an error that names it.

use super::{Args, JsResult, Vm};
use crate::bytecode::{BinaryOp, UnaryOp};
use crate::heap::{Gc, JsString, Key, Object, TypedArray, Value};

pub mod number {
    use crate::heap::Value;

    pub fn to_value(number: f64) -> Value {
        Value::number(number)
    }

    pub fn to_int32(number: f64) -> i32 {
        (number % 4_294_967_296.0) as i64 as i32
    }

    pub fn modulus(left: f64, right: f64) -> f64 {
        left % right
    }

    pub fn to_text(number: f64) -> String {
        ryu_js::Buffer::new().format(number).to_owned()
    }
}

impl Vm {
    fn unbuilt<T>(&mut self, what: &str) -> JsResult<T> {
        Err(self.error(format!("{what} is not built yet")))
    }

    pub(super) fn get_uncached(&mut self, _: Value, _: Key, _: Value) -> JsResult<Value> {
        self.unbuilt("[[Get]]")
    }

    pub(super) fn set_uncached(&mut self, _: Value, _: Key, _: Value, _: bool) -> JsResult<()> {
        self.unbuilt("[[Set]]")
    }

    pub(super) fn define_uncached(&mut self, _: Value, _: Key, _: Value) -> JsResult<()> {
        self.unbuilt("[[DefineOwnProperty]]")
    }

    pub fn has_property(&mut self, _: Gc<Object>, _: Key) -> JsResult<bool> {
        self.unbuilt("[[HasProperty]]")
    }

    pub fn call_proxy(&mut self, _: Args) -> JsResult<Value> {
        self.unbuilt("Proxy")
    }

    pub fn to_key(&mut self, _: Value) -> JsResult<Key> {
        self.unbuilt("ToPropertyKey")
    }

    pub fn to_int32(&mut self, _: Value) -> JsResult<i32> {
        self.unbuilt("ToInt32")
    }

    pub(super) fn apply_binary(&mut self, operator: BinaryOp, _: Value, _: Value) -> JsResult<Value> {
        self.unbuilt(operator.symbol())
    }

    pub(super) fn apply_unary(&mut self, operator: UnaryOp, _: Value) -> JsResult<Value> {
        self.unbuilt(operator.symbol())
    }

    pub(super) fn load_view_number(&self, _: Gc<TypedArray>, _: u32) -> Option<Value> {
        None
    }

    pub(super) fn store_view_number(&mut self, _: Gc<TypedArray>, _: u32, _: Value) -> Option<()> {
        None
    }

    pub fn to_boolean(&self, value: Value) -> bool {
        match value.tag() {
            Value::TAG_INT32..=Value::TAG_HOLE => value.payload() != 0,
            Value::TAG_STRING | Value::TAG_BIGINT => value.as_cell().is_some_and(|cell| self[cell].header.word != 0),
            _ => value.as_double().is_none_or(|number| number.abs() > 0.0),
        }
    }

    pub fn type_of(&self, value: Value) -> Gc<JsString> {
        let name = match value.tag() {
            ..=Value::TAG_INT32 => Key::NUMBER,
            Value::TAG_UNDEFINED => Key::UNDEFINED,
            Value::TAG_BOOLEAN => Key::BOOLEAN,
            Value::TAG_STRING => Key::STRING,
            Value::TAG_SYMBOL => Key::SYMBOL,
            Value::TAG_BIGINT => Key::BIGINT,
            _ if self.is_callable(value) => Key::FUNCTION,
            _ => Key::OBJECT,
        };
        name.text()
    }
}
