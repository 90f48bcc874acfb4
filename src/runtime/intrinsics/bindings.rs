//! `delete`, `for`-`in`, and names that are properties of some object.

use crate::heap::{Array, CellKind, Gc, Key, Object, Value};
use crate::runtime::{JsResult, Vm};

impl Vm {
    pub(super) fn delete_property(&mut self, base: Value, key: Value, is_strict: bool) -> JsResult<bool> {
        let (object, key) = (self.to_object(base)?, self.to_key(key)?);
        if is_strict { self.delete_or_throw(object, key).map(|()| true) } else { self.delete(object, key) }
    }

    fn is_global_lexical(&self, name: Key) -> bool {
        self.realm(self.realm).lexical(name).is_some()
    }

    pub(super) fn delete_global(&mut self, name: Key) -> JsResult<bool> {
        Ok(!self.is_global_lexical(name) && self.delete(self.global_object(), name)?)
    }

    pub(super) fn store_block_function(&mut self, name: Key, function: Value) -> JsResult<()> {
        if self.is_global_lexical(name) {
            Ok(())
        } else {
            self.set_value(self.global_object().into(), name, function, false)
        }
    }

    pub fn list_for_in_keys(&mut self, subject: Value) -> JsResult<Gc<Array>> {
        if subject.is_nullish() {
            return Ok(self.new_array(&[]));
        }
        let object = self.to_object(subject)?;
        if !self[object].kind().is_proxy() && self.inherits_nothing_enumerable(object) {
            let is_shared = self.has_only_fields(object);
            return if is_shared { Ok(self.field_names(object)) } else { self.enumerable_names_array(object) };
        }
        let keys = self.for_in_keys(object).map(|keys| self.new_array_of_keys(keys))?;
        self.keep_listing(object, keys);
        Ok(keys)
    }

    #[inline]
    pub(super) fn is_still_enumerated(&mut self, subject: Value, key: Value, keys: Gc<Array>) -> JsResult<bool> {
        // An object that still has the shape which the keys came from has lost none of them.
        match subject.as_object() {
            Some(object) if self.shape_of(object).enumerated != Some(keys) => {
                self.to_key(key).and_then(|key| self.is_due_in_for_in(object, key))
            }
            _ => Ok(true),
        }
    }

    pub(super) fn with_binds(&mut self, object: Gc<Object>, name: Key) -> JsResult<bool> {
        if !self.has_property(object, name)? {
            return Ok(false);
        }
        let Some(unscopables) = self.get(object, Key::SYMBOL_UNSCOPABLES)?.as_object() else { return Ok(true) };
        let is_hidden = self.get(unscopables, name)?;
        Ok(!self.to_boolean(is_hidden))
    }

    pub(super) fn get_binding(&mut self, object: Gc<Object>, name: Key, is_strict: bool) -> JsResult<Value> {
        match self.has_property(object, name)? {
            true => self.get(object, name),
            false if is_strict => Err(self.not_defined(name)),
            false => Ok(Value::UNDEFINED),
        }
    }

    pub(super) fn set_binding(&mut self, object: Gc<Object>, name: Key, value: Value, is_strict: bool) -> JsResult<()> {
        if !self.has_property(object, name)? && is_strict {
            return Err(self.not_defined(name));
        }
        self.set_value(object.into(), name, value, is_strict)
    }

    pub(super) fn create_eval_variables(&mut self) -> Gc<Object> {
        self.new_object_of(CellKind::Object, None, 0)
    }

    pub(super) fn declare_eval_variable(&mut self, variables: Gc<Object>, name: Key) -> JsResult<()> {
        if self.has_property(variables, name)? {
            Ok(())
        } else {
            self.create_data_property(variables, name, Value::UNDEFINED)
        }
    }
}
