//! Own properties, prototypes and extensibility.

use crate::heap::{Array, Attributes, CellKind, Gc, Key, Object, Property, ShapeFlags, Storage, Value};
use crate::limits;
use crate::runtime::{Intrinsic, JsResult, Thrown, Vm};

impl Vm {
    /// Makes a function's `length`, `name` and `prototype`, if it has put that off.
    #[inline(always)]
    pub(super) fn settle(&mut self, object: Gc<Object>) {
        if self.shape_of(object).flags.contains(ShapeFlags::LAZY_FUNCTION) {
            self.materialize_function(object.cast());
        }
    }

    /// The property that the heap stores, which is made first if it is lazy.
    #[inline]
    pub(super) fn stored_property(&mut self, object: Gc<Object>, key: Key) -> Option<Property> {
        if key.is_lazy_on_functions() {
            self.settle(object);
        }
        let property = self.own_property(object, key)?;
        if !property.attributes.contains(Attributes::LAZY) {
            return Some(property);
        }
        self.materialize_property(object, key);
        self.own_property(object, key)
    }

    /// Whether `object` is a proxy that gets to answer for `key`.
    #[inline(always)]
    pub(super) fn is_trapped(&self, object: Gc<Object>, key: Key) -> bool {
        self[object].kind().is_proxy() && !self.is_private(key)
    }

    /// An own property, found without running code: a proxy shows only its private names. The value is not pinned.
    #[inline]
    pub fn peek_own_property(&mut self, object: Gc<Object>, key: Key) -> Option<Property> {
        match self[object].kind() {
            CellKind::Array if key == Key::LENGTH => {
                let is_read_only = self.shape_of(object).flags.contains(ShapeFlags::READ_ONLY_LENGTH);
                let attributes = if is_read_only { Attributes::empty() } else { Attributes::WRITABLE };
                Some(Property::new(self[object.cast::<Array>()].length.into(), attributes))
            }
            kind if kind.has_exotic_elements() => self.exotic_own_property(object, key),
            _ => self.stored_property(object, key),
        }
    }

    fn exotic_own_property(&mut self, object: Gc<Object>, key: Key) -> Option<Property> {
        if let Some(index) = self.typed_array_index(object, key) {
            return Some(Property::new(self.typed_element(object.cast(), index)?, Attributes::DEFAULT));
        }
        if self[object].kind() == CellKind::StringObject
            && let Some(character) = self.character_property(self.wrapped_value(object), key)
        {
            return Some(Property::new(character, Attributes::ENUMERABLE));
        }
        let mut property = self.stored_property(object, key)?;
        if let Some((context, slot)) = self.aliased_parameter(object, key) {
            property.value = self.context_slot(context, slot);
        }
        Some(property)
    }

    /// The character of the string `text` that `key` is the index of.
    #[inline]
    pub(super) fn character_property(&mut self, text: Value, key: Key) -> Option<Value> {
        let index = key.as_index()?;
        let unit = self.chars(text.as_string()?).get(index as usize)?;
        Some(self.unit_string(unit).into())
    }

    /// `[[GetOwnProperty]]`.
    #[inline]
    pub fn get_own_property(&mut self, object: Gc<Object>, key: Key) -> JsResult<Option<Property>> {
        let property = match self[object].kind() {
            CellKind::Object => self.own_property(object, key),
            _ if self.is_trapped(object, key) => return self.proxy_get_own_property(object, key),
            _ => self.peek_own_property(object, key),
        };
        Ok(property.inspect(|property| _ = self.pin_value(property.value)))
    }

    #[inline]
    pub fn has_own_property(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        if self[object].kind() == CellKind::Object && self.shape_of(object).storage != Storage::Watched {
            return Ok(self.own_property(object, key).is_some());
        }
        Ok(self.get_own_property(object, key)?.is_some())
    }

    /// Where a lookup of `key` goes on after `object`, which is no proxy that answers for it.
    #[inline]
    pub(super) fn next_holder(&mut self, object: Gc<Object>, key: Key) -> Option<Gc<Object>> {
        self.prototype_of(object).filter(|_| !self.is_private(key) && self.typed_array_index(object, key).is_none())
    }

    /// `[[HasProperty]]`.
    pub fn has_property(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        let mut holder = Some(object);
        while let Some(object) = holder {
            if self.is_trapped(object, key) {
                return self.proxy_has(object, key);
            }
            if self.peek_own_property(object, key).is_some() {
                return Ok(true);
            }
            holder = self.next_holder(object, key);
        }
        Ok(false)
    }

    /// `[[Delete]]`.
    pub fn delete(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        if self.is_trapped(object, key) {
            return self.proxy_delete(object, key);
        }
        if self[object].kind() == CellKind::Object && key.as_index().is_none() {
            let Some(property) = self.named_property(object, key) else { return Ok(true) };
            let is_removable = property.attributes.contains(Attributes::CONFIGURABLE);
            return Ok(is_removable.then(|| self.remove_present(object, key)).is_some());
        }
        let Some(property) = self.peek_own_property(object, key) else { return Ok(true) };
        if !property.attributes.contains(Attributes::CONFIGURABLE) || self.typed_array_index(object, key).is_some() {
            return Ok(false);
        }
        self.end_alias(object, key);
        self.remove_property(object, key);
        Ok(true)
    }

    pub fn delete_or_throw(&mut self, object: Gc<Object>, key: Key) -> JsResult<()> {
        if self.delete(object, key)? {
            return Ok(());
        }
        if self[object].kind().is_proxy() {
            return Err(self.trap_refused("deleteProperty", key));
        }
        Err(self.type_error(format!(
            "Cannot delete property '{}' of {}",
            self.key_text(key),
            self.show_value(object.into())
        )))
    }

    /// `[[GetPrototypeOf]]`.
    #[inline]
    pub fn get_prototype_of(&mut self, object: Gc<Object>) -> JsResult<Option<Gc<Object>>> {
        if self[object].kind().is_proxy() {
            return self.proxy_get_prototype_of(object);
        }
        if self.inherits_from_stand_in(object) {
            self.replace_stand_in(object);
        }
        Ok(self.prototype_of(object).map(|prototype| self.pin(prototype)))
    }

    /// Bounds a walk up a chain, which proxies can make endless.
    #[inline]
    pub fn count_proxy(&mut self, object: Gc<Object>, count: &mut u32) -> JsResult<()> {
        *count += u32::from(self[object].kind().is_proxy());
        if *count > limits::CHAIN_LENGTH { Err(self.stack_overflow()) } else { Ok(()) }
    }

    /// `[[SetPrototypeOf]]`.
    pub fn set_prototype_of(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) -> JsResult<bool> {
        if self[object].kind().is_proxy() {
            return self.proxy_set_prototype_of(object, prototype);
        }
        if self.prototype_of(object) == prototype {
            return Ok(true);
        }
        let mut chain = std::iter::successors(prototype, |&above| self.prototype_of(above));
        let is_cyclic = chain.any(|above| above == object);
        if is_cyclic || !self.shape_of(object).is_extensible() || object == self.intrinsic(Intrinsic::ObjectPrototype) {
            return Ok(false);
        }
        self.set_prototype(object, prototype);
        Ok(true)
    }

    pub fn set_prototype_or_throw(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) -> JsResult<()> {
        if self.set_prototype_of(object, prototype)? {
            return Ok(());
        }
        let message = if self[object].kind().is_proxy() {
            "'setPrototypeOf' on proxy: trap returned falsish for property 'undefined'".to_owned()
        } else if !self.shape_of(object).is_extensible() {
            format!("{} is not extensible", self.show_value(object.into()))
        } else if object == self.intrinsic(Intrinsic::ObjectPrototype) {
            "Immutable prototype object 'Object.prototype' cannot have their prototype set".to_owned()
        } else {
            "Cyclic __proto__ value".to_owned()
        };
        Err(self.type_error(message))
    }

    /// `[[IsExtensible]]`.
    #[inline]
    pub fn is_extensible(&mut self, object: Gc<Object>) -> JsResult<bool> {
        if self[object].kind().is_proxy() {
            self.proxy_is_extensible(object)
        } else {
            Ok(self.shape_of(object).is_extensible())
        }
    }

    /// `[[PreventExtensions]]`.
    pub fn prevent_extensions(&mut self, object: Gc<Object>) -> JsResult<bool> {
        match self[object].kind() {
            kind if kind.is_proxy() => return self.proxy_prevent_extensions(object),
            kind if kind.is_typed_array()
                && self[self[object.cast::<crate::heap::TypedArray>()].buffer].is_resizable =>
            {
                return Ok(false);
            }
            _ => self.settle(object),
        }
        let flags = self.shape_of(object).flags | ShapeFlags::NOT_EXTENSIBLE;
        self.set_shape_flags(object, flags);
        Ok(true)
    }

    pub fn prevent_extensions_or_throw(&mut self, object: Gc<Object>) -> JsResult<()> {
        match self.prevent_extensions(object)? {
            true => Ok(()),
            false if self[object].kind().is_proxy() => {
                Err(self.type_error("'preventExtensions' on proxy: trap returned falsish"))
            }
            false => Err(self.type_error("Cannot prevent extensions")),
        }
    }

    /// A value as messages about properties show it: a string has no quotes.
    pub fn show_value(&self, value: Value) -> String {
        value.as_string().map_or_else(|| self.describe(value), |string| self.string_text(string))
    }

    #[cold]
    pub fn trap_refused(&mut self, trap: &str, key: Key) -> Thrown {
        self.type_error(format!("'{trap}' on proxy: trap returned falsish for property '{}'", self.key_text(key)))
    }
}
