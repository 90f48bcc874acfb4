//! Defining own properties.

use super::Descriptor;
use crate::heap::{Array, Attributes, CellKind, Gc, Key, Object, Property, ShapeFlags, TypedArray, Value};
use crate::runtime::{JsResult, Vm};

impl Vm {
    /// `[[DefineOwnProperty]]`.
    pub fn define_own_property(&mut self, object: Gc<Object>, key: Key, change: &Descriptor) -> JsResult<bool> {
        if self.is_trapped(object, key) {
            return self.proxy_define(object, key, change);
        }
        if let Some(index) = self.typed_array_index(object, key) {
            return self.define_typed_element(object.cast(), index, change);
        }
        if self[object].kind() == CellKind::Array && key == Key::LENGTH {
            return self.define_array_length(object.cast(), change);
        }
        self.settle(object);
        let current = self.peek_own_property(object, key);
        let shape = self.shape_of(object);
        let is_beyond_fixed_length = shape.flags.contains(ShapeFlags::READ_ONLY_LENGTH)
            && key.as_index().is_some_and(|index| index >= self[object.cast::<Array>()].length);
        let is_extensible = (shape.is_extensible() && !is_beyond_fixed_length) || self.is_private(key);
        if !self.is_compatible(change, current, is_extensible) {
            return Ok(false);
        }
        let property = self.apply_descriptor(change, current);
        match current {
            None => self.add_property(object, key, property.value, property.attributes),
            // A property that cannot change may be a string's character, which is not stored.
            Some(current) if !current.attributes.intersects(Attributes::HIDDEN) => {}
            Some(_) => {
                self.put_property(object, key, property.value, property.attributes);
                self.update_alias(object, key, change, property);
            }
        }
        Ok(true)
    }

    fn define_typed_element(&mut self, array: Gc<TypedArray>, index: u32, change: &Descriptor) -> JsResult<bool> {
        let restricts = [change.configurable, change.enumerable, change.writable].contains(&Some(false));
        if index >= self[array].length || restricts || change.is_accessor() {
            return Ok(false);
        }
        if let Some(value) = change.value {
            self.set_typed_element(array, index, value)?;
        }
        Ok(true)
    }

    fn define_array_length(&mut self, array: Gc<Array>, change: &Descriptor) -> JsResult<bool> {
        let length = change.value.map(|value| self.to_array_length(value)).transpose()?;
        let object = array.as_object();
        let current = self.peek_own_property(object, Key::LENGTH);
        if !self.is_compatible(&Descriptor { value: length.map(Value::uint32), ..*change }, current, false) {
            return Ok(false);
        }
        let is_complete = length.is_none_or(|length| self.set_array_length(array, length));
        if change.writable == Some(false) {
            let flags = self.shape_of(object).flags | ShapeFlags::READ_ONLY_LENGTH;
            self.set_shape_flags(object, flags);
        }
        Ok(is_complete)
    }

    /// The length that `value` stands for exactly, or a `RangeError`.
    pub fn to_array_length(&mut self, value: Value) -> JsResult<u32> {
        let length = self.to_uint32(value)?;
        if f64::from(length) == self.to_number(value)? {
            Ok(length)
        } else {
            Err(self.range_error("Invalid array length"))
        }
    }

    pub fn define_property_or_throw(&mut self, object: Gc<Object>, key: Key, change: &Descriptor) -> JsResult<()> {
        if self.is_private_name(key) && !change.is_accessor() && self.own_property(object, key).is_some() {
            return Err(self.private_error(key, "Cannot initialize {} twice on the same object"));
        }
        if self.define_own_property(object, key, change)? {
            return Ok(());
        }
        if self[object].kind().is_proxy() {
            return Err(self.trap_refused("defineProperty", key));
        }
        let name = self.key_text(key);
        let message = match self.peek_own_property(object, key) {
            Some(_) => format!("Cannot redefine property: {name}"),
            None if self.typed_array_index(object, key).is_some() => "Invalid typed array index".to_owned(),
            None => format!("Cannot define property {name}, object is not extensible"),
        };
        Err(self.type_error(message))
    }

    /// CreateDataPropertyOrThrow. It also adds private fields.
    #[inline]
    pub fn create_data_property(&mut self, object: Gc<Object>, key: Key, value: Value) -> JsResult<()> {
        if let Some(index) = key.as_index() {
            if self.store_dense_element(object, index, value) {
                return Ok(());
            }
        } else if self[object].kind() == CellKind::Object
            && self.shape_of(object).is_extensible()
            && let Some(target) = self.find_transition(self[object].shape(), key, Attributes::DEFAULT)
        {
            // Only a shape that lacks the key has a transition for it.
            let field = self.last_field(target);
            self.add_field(object, target, field, value);
            return Ok(());
        } else if self[object].kind() == CellKind::Object && self.shape_of(object).is_extensible() {
            match self.own_property(object, key).map(|old| old.attributes) {
                None => {
                    self.add_property(object, key, value, Attributes::DEFAULT);
                    return Ok(());
                }
                Some(Attributes::DEFAULT) if !self.is_private(key) && self.replace_own_value(object, key, value) => {
                    return Ok(());
                }
                Some(_) => {}
            }
        }
        self.define_property_or_throw(object, key, &Descriptor::plain(value))
    }

    /// After an element of `arguments` was redefined, passes its value to the parameter, or ends their alias.
    fn update_alias(&mut self, object: Gc<Object>, key: Key, change: &Descriptor, property: Property) {
        if let (Some((context, slot)), Some(value)) = (self.aliased_parameter(object, key), change.value) {
            self.set_context_slot(context, slot, value);
        }
        if !property.attributes.contains(Attributes::WRITABLE) {
            self.end_alias(object, key);
        }
    }
}
