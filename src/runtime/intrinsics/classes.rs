//! Classes, methods, accessors and `super`.

use crate::heap::{Attributes, CellKind, Function, Gc, Key, Object, ShapeFlags, SymbolKind, Value};
use crate::runtime::{Descriptor, Intrinsic, JsResult, Vm};

impl Vm {
    pub(super) fn create_class(&mut self, constructor: Gc<Object>, superclass: Value) -> JsResult<Gc<Object>> {
        let parent = match superclass {
            Value::HOLE => Some(self.intrinsic(Intrinsic::ObjectPrototype)),
            Value::NULL => None,
            _ => self.prototype_to_inherit(superclass)?,
        };
        let prototype = self.new_object_of(CellKind::Object, parent, 0);
        self.watch(prototype);
        self.add_property(prototype, Key::CONSTRUCTOR, constructor.into(), Attributes::HIDDEN);
        self.materialize_function(constructor.cast());
        self.watch(constructor);
        self.add_property(constructor, Key::PROTOTYPE, prototype.into(), Attributes::empty());
        if superclass.is_object() {
            self.set_prototype(constructor, superclass.as_object());
        }
        Ok(prototype)
    }

    fn prototype_to_inherit(&mut self, superclass: Value) -> JsResult<Option<Gc<Object>>> {
        let problem = if self.is_constructor(superclass) {
            let prototype = self.get_value(superclass, Key::PROTOTYPE)?;
            if prototype.is_object() || prototype.is_null() {
                return Ok(prototype.as_object());
            }
            format!("does not have valid prototype property {}", self.describe(prototype))
        } else {
            format!("{} is not a constructor or null", self.describe(superclass))
        };
        Err(self.type_error(format!("Class extends value {problem}")))
    }

    pub(super) fn define_method(&mut self, home: Gc<Object>, key: Value, method: Value) -> JsResult<()> {
        let key = self.to_key(key)?;
        self.define_property_or_throw(home, key, &Descriptor::data(method, Attributes::HIDDEN))
    }

    pub(super) fn define_accessor(
        &mut self,
        home: Gc<Object>,
        key: Value,
        getter: Option<Value>,
        setter: Option<Value>,
        is_enumerable: bool,
    ) -> JsResult<()> {
        let (key, attributes) =
            (self.to_key(key)?, if is_enumerable { Attributes::DEFAULT } else { Attributes::HIDDEN });
        self.define_property_or_throw(home, key, &Descriptor::accessor(getter, setter, attributes))
    }

    pub(super) fn set_function_name(&mut self, function: Gc<Object>, key: Value, prefix: Value) -> JsResult<()> {
        let (prefix, key) = (self.to_string(prefix)?, if key.is_symbol() { key } else { self.to_string(key)?.into() });
        if self[prefix].length() == 0 && self.shape_of(function).flags.contains(ShapeFlags::LAZY_FUNCTION) {
            self[function.cast::<Function>()].data = key.as_cell();
            return Ok(());
        }
        let name = self.name_after(key);
        let name = self.concat_strings(prefix, name)?;
        self.materialize_function(function.cast());
        self.put_property(function, Key::NAME, name.into(), Attributes::CONFIGURABLE);
        Ok(())
    }

    pub(super) fn create_private_name(&mut self, description: Value, is_brand: bool) -> Value {
        let name = self.new_symbol(description.as_string(), SymbolKind::Private);
        self[name].is_brand = is_brand;
        name.into()
    }

    pub(super) fn get_super_keyed(&mut self, parent: Value, key: Value, receiver: Value) -> JsResult<Value> {
        let (parent, key) = (self.to_object(parent)?, self.to_key(key)?);
        self.get_with_receiver(parent, key, receiver)
    }

    pub(super) fn set_super(
        &mut self,
        parent: Value,
        key: Value,
        receiver: Value,
        value: Value,
        is_strict: bool,
    ) -> JsResult<()> {
        let (parent, key) = (self.to_object(parent)?, self.to_key(key)?);
        if self.try_set(parent, key, value, receiver)? || !is_strict {
            return Ok(());
        }
        let name = self.key_text(key);
        Err(self.type_error(format!("Cannot assign to property '{name}' through super")))
    }
}
