//! Property descriptors, and the objects that stand for them in scripts.

use crate::heap::{Attributes, Key, Property, Value};
use crate::runtime::{JsResult, Vm};

/// What to change about a property. It never has both an accessor and a value or writability.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub getter: Option<Value>,
    pub setter: Option<Value>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl Descriptor {
    /// A data property with every attribute stated.
    #[inline]
    pub fn data(value: Value, attributes: Attributes) -> Descriptor {
        Descriptor {
            value: Some(value),
            writable: Some(attributes.contains(Attributes::WRITABLE)),
            ..Descriptor::accessor(None, None, attributes)
        }
    }

    /// What assignment would add.
    #[inline]
    pub fn plain(value: Value) -> Descriptor {
        Descriptor::data(value, Attributes::DEFAULT)
    }

    /// One half of an accessor property, or both.
    #[inline]
    pub fn accessor(getter: Option<Value>, setter: Option<Value>, attributes: Attributes) -> Descriptor {
        let enumerable = Some(attributes.contains(Attributes::ENUMERABLE));
        let configurable = Some(attributes.contains(Attributes::CONFIGURABLE));
        Descriptor { value: None, getter, setter, writable: None, enumerable, configurable }
    }

    #[inline]
    pub fn is_accessor(&self) -> bool {
        self.getter.is_some() || self.setter.is_some()
    }

    #[inline]
    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }
}

impl Vm {
    /// The descriptor that states everything about `property`.
    pub fn descriptor_of(&self, property: Property) -> Descriptor {
        match property.accessors() {
            Some(pair) => Descriptor::accessor(Some(self[pair].getter), Some(self[pair].setter), property.attributes),
            None => Descriptor::data(property.value, property.attributes),
        }
    }

    /// Whether `change` may be applied to `current`, which is `None` if there is no such property.
    pub(super) fn is_compatible(
        &mut self,
        change: &Descriptor,
        current: Option<Property>,
        is_extensible: bool,
    ) -> bool {
        let Some(current) = current else { return is_extensible };
        let current = self.descriptor_of(current);
        let keeps = |wanted: Option<bool>, present: Option<bool>| wanted.is_none() || wanted == present;
        let mut keeps_value = |wanted: Option<Value>, present: Option<Value>| {
            wanted.is_none_or(|wanted| present.is_some_and(|present| self.same_value(wanted, present)))
        };
        current.configurable == Some(true)
            || (keeps(change.configurable, current.configurable)
                && keeps(change.enumerable, current.enumerable)
                && keeps_value(change.getter, current.getter)
                && keeps_value(change.setter, current.setter)
                && (current.writable == Some(true)
                    || (keeps(change.writable, current.writable) && keeps_value(change.value, current.value))))
    }

    /// What `current` becomes under `change`.
    pub(super) fn apply_descriptor(&mut self, change: &Descriptor, current: Option<Property>) -> Property {
        let old = current.map(|current| self.descriptor_of(current)).unwrap_or_default();
        let mut attributes = Attributes::empty();
        attributes.set(Attributes::ENUMERABLE, change.enumerable.or(old.enumerable) == Some(true));
        attributes.set(Attributes::CONFIGURABLE, change.configurable.or(old.configurable) == Some(true));
        if change.is_data() || !(change.is_accessor() || old.is_accessor()) {
            attributes.set(Attributes::WRITABLE, change.writable.or(old.writable) == Some(true));
            return Property::new(change.value.or(old.value).unwrap_or(Value::UNDEFINED), attributes);
        }
        let getter = change.getter.or(old.getter).unwrap_or(Value::UNDEFINED);
        let setter = change.setter.or(old.setter).unwrap_or(Value::UNDEFINED);
        let unchanged = current.filter(|_| (old.getter, old.setter) == (Some(getter), Some(setter)));
        let pair = unchanged.map_or_else(|| self.new_accessor_pair(getter, setter), |current| current.value);
        Property::new(pair, attributes | Attributes::ACCESSOR)
    }

    /// ToPropertyDescriptor.
    pub fn to_descriptor(&mut self, value: Value) -> JsResult<Descriptor> {
        let Some(object) = value.as_object() else {
            return Err(self.type_error(format!("Property description must be an object: {}", self.show_value(value))));
        };
        let read = |vm: &mut Vm, key| vm.get_if_present(object, key);
        let flag = |vm: &mut Vm, key| Ok(read(vm, key)?.map(|value| vm.to_boolean(value)));
        let function = |vm: &mut Vm, key, role: &str| match read(vm, key)? {
            Some(other) if !other.is_undefined() && !vm.is_callable(other) => {
                Err(vm.type_error(format!("{role} must be a function: {}", vm.show_value(other))))
            }
            function => Ok(function),
        };
        let descriptor = Descriptor {
            enumerable: flag(self, Key::ENUMERABLE)?,
            configurable: flag(self, Key::CONFIGURABLE)?,
            value: read(self, Key::VALUE)?,
            writable: flag(self, Key::WRITABLE)?,
            getter: function(self, Key::GET, "Getter")?,
            setter: function(self, Key::SET, "Setter")?,
        };
        if descriptor.is_accessor() && descriptor.is_data() {
            return Err(self.type_error(format!(
                "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute, {}",
                self.describe(value)
            )));
        }
        Ok(descriptor)
    }

    /// FromPropertyDescriptor.
    pub fn descriptor_object(&mut self, descriptor: &Descriptor) -> Value {
        let object = self.new_plain_object();
        let parts = [
            (Key::VALUE, descriptor.value),
            (Key::WRITABLE, descriptor.writable.map(Value::boolean)),
            (Key::GET, descriptor.getter),
            (Key::SET, descriptor.setter),
            (Key::ENUMERABLE, descriptor.enumerable.map(Value::boolean)),
            (Key::CONFIGURABLE, descriptor.configurable.map(Value::boolean)),
        ];
        for (key, value) in parts {
            value.inspect(|&value| self.add_property(object, key, value, Attributes::DEFAULT));
        }
        object.into()
    }
}
