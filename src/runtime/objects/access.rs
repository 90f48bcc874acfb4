//! Reading and assigning properties, along the prototype chain.

use super::Descriptor;
use crate::heap::{Attributes, CellKind, Gc, Key, Object, Property, Storage, SymbolKind, Value};
use crate::runtime::{JsResult, Thrown, Vm};

/// How far an access got without calling an accessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The value that was read, or assigned. It is not pinned.
    Done(Value),
    /// The getter or setter to call on the receiver.
    Call(Value),
}

/// The outcome of `[[Set]]`.
enum Assignment {
    Stored,
    Setter(Value),
    Refused(Refusal),
}

#[derive(Clone, Copy)]
enum Refusal {
    ReadOnly,
    GetterOnly,
    NotExtensible,
    PrimitiveReceiver,
    Trap,
    Other,
}

impl Vm {
    /// `object[key]`.
    #[inline]
    pub fn get(&mut self, object: Gc<Object>, key: Key) -> JsResult<Value> {
        self.get_with_receiver(object, key, object.into())
    }

    /// `object[name]`, for a name that is not among the well-known keys.
    pub fn get_by_name(&mut self, object: Gc<Object>, name: &str) -> JsResult<Value> {
        let key = self.key(name);
        self.get(object, key)
    }

    /// `object[index]`, for an index below 2^53.
    #[inline]
    pub fn get_index(&mut self, object: Gc<Object>, index: u64) -> JsResult<Value> {
        let elements = self.dense_elements(object).unwrap_or_default();
        if let Some(&value) =
            usize::try_from(index).ok().and_then(|index| elements.get(index)).filter(|value| !value.is_hole())
        {
            return Ok(self.pin_value(value));
        }
        let key = self.index_key(index);
        self.get(object, key)
    }

    /// `[[Get]]`.
    pub fn get_with_receiver(&mut self, object: Gc<Object>, key: Key, receiver: Value) -> JsResult<Value> {
        let access = self.look_up(object, key, receiver)?;
        self.finish_get(access, receiver)
    }

    /// `base[key]`, where `base` may be a primitive.
    pub fn get_value(&mut self, base: Value, key: Key) -> JsResult<Value> {
        let access = self.begin_get(base, key, base)?;
        self.finish_get(access, base)
    }

    #[inline]
    fn finish_get(&mut self, access: Access, receiver: Value) -> JsResult<Value> {
        match access {
            Access::Done(value) => Ok(self.pin_value(value)),
            Access::Call(getter) => self.call(getter, receiver, &[]),
        }
    }

    /// The function `base[key]`, or `None` if that is `undefined` or `null`.
    #[inline]
    pub fn get_method(&mut self, base: Value, key: Key) -> JsResult<Option<Value>> {
        let method = self.get_cached(base, key)?;
        if method.is_nullish() { Ok(None) } else { self.require_callable(method).map(|_| Some(method)) }
    }

    /// `base[key](...arguments)`.
    pub fn invoke(&mut self, base: Value, key: Key, arguments: &[Value]) -> JsResult<Value> {
        let method = self.get_value(base, key)?;
        self.call(method, base, arguments)
    }

    /// Reads `base[key]`, but leaves any getter for the caller to call.
    #[inline]
    pub fn begin_get(&mut self, base: Value, key: Key, receiver: Value) -> JsResult<Access> {
        if let Some(object) = base.as_object() {
            return self.look_up(object, key, receiver);
        }
        if let Some(string) = base.as_string().filter(|_| key == Key::LENGTH) {
            return Ok(Access::Done(self[string].length().into()));
        }
        if let Some(character) = self.character_property(base, key) {
            return Ok(Access::Done(character));
        }
        match self.prototype_of_primitive(base) {
            Some(_) if self.is_private(key) => self.missing_property(key),
            Some(prototype) => self.look_up(prototype, key, receiver),
            None => Err(self.nullish_base(base, key, ["read", "reading"])),
        }
    }

    /// The first property for a public name or symbol along the chain from `object`, unless that meets an object
    /// which may have properties that it does not store.
    #[inline(always)]
    fn peek_chain(&self, mut holder: Option<Gc<Object>>, key: Key) -> Option<Option<Property>> {
        while let Some(object) = holder {
            let shape = self.shape_of(object);
            if shape.kind > CellKind::Array || (shape.kind == CellKind::Array && key == Key::LENGTH) {
                return None;
            }
            if let Some(property) = self.named_property(object, key) {
                return Some(Some(property));
            }
            holder = shape.prototype;
        }
        Some(None)
    }

    /// What reading a public name or symbol gives, if that takes no more than looking. The value is not pinned.
    #[inline(always)]
    pub fn peek_data(&self, object: Gc<Object>, key: Key) -> Option<Value> {
        match self.peek_chain(Some(object), key)? {
            Some(found) => {
                (!found.attributes.intersects(Attributes::ACCESSOR | Attributes::LAZY)).then_some(found.value)
            }
            None => Some(Value::UNDEFINED),
        }
    }

    /// Whether `object` has or inherits `name`, if looking is enough and that is an index or the object a dictionary.
    #[inline(always)]
    pub fn has_at_once(&mut self, object: Value, name: Value) -> Option<bool> {
        let object =
            object.as_object().filter(|&object| matches!(self[object].kind(), CellKind::Object | CellKind::Array))?;
        let key = match name.as_int32() {
            Some(index) => Key::index(index.try_into().ok()?),
            None => self.string_key(name.as_string()?),
        };
        if let Some(index) = key.as_index() {
            let is_own = self.own_element(object, index).is_some();
            return (is_own || self.inherits_no_elements(object)).then_some(is_own);
        }
        (self.shape_of(object).storage == Storage::Dictionary).then_some(())?;
        self.peek_chain(Some(object), key).map(|found| found.is_some())
    }

    /// Assigns a name to a plain object if neither that nor its prototypes have it, and gives whether it did.
    pub(in crate::runtime) fn add_if_absent(&mut self, object: Gc<Object>, key: Key, value: Value) -> bool {
        let is_added = self.shape_of(object).is_extensible() && self.peek_chain(Some(object), key) == Some(None);
        if is_added {
            self.add_property(object, key, value, Attributes::DEFAULT);
        }
        is_added
    }

    #[inline]
    fn look_up(&mut self, mut object: Gc<Object>, key: Key, receiver: Value) -> JsResult<Access> {
        if let Some(value) = key.as_string().and_then(|_| self.peek_data(object, key)) {
            return Ok(Access::Done(value));
        }
        loop {
            if self.is_trapped(object, key) {
                return self.proxy_get(object, key, receiver).map(Access::Done);
            }
            if let Some(property) = self.peek_own_property(object, key) {
                return match property.accessors().map(|pair| self[pair].getter) {
                    None => Ok(Access::Done(property.value)),
                    Some(Value::UNDEFINED) if self.is_private_name(key) => {
                        Err(self.private_error(key, "'{}' was defined without a getter"))
                    }
                    Some(Value::UNDEFINED) => Ok(Access::Done(Value::UNDEFINED)),
                    Some(getter) => Ok(Access::Call(getter)),
                };
            }
            match self.next_holder(object, key) {
                Some(above) => object = above,
                None => return self.missing_property(key),
            }
        }
    }

    fn missing_property(&mut self, key: Key) -> JsResult<Access> {
        if self.is_private_name(key) {
            return Err(
                self.private_error(key, "Cannot read private member {} from an object whose class did not declare it")
            );
        }
        Ok(Access::Done(Value::UNDEFINED))
    }

    /// Whether `key` is a class's `#name`.
    #[inline]
    pub fn is_private_name(&self, key: Key) -> bool {
        key.as_symbol().is_some_and(|symbol| self[symbol].kind == SymbolKind::Private)
    }

    #[cold]
    pub(super) fn private_error(&mut self, key: Key, template: &str) -> Thrown {
        self.type_error(template.replace("{}", &self.key_text(key)))
    }

    #[cold]
    fn nullish_base(&mut self, base: Value, key: Key, [verb, doing]: [&str; 2]) -> Thrown {
        self.type_error(format!(
            "Cannot {verb} properties of {} ({doing} '{}')",
            self.describe(base),
            self.key_text(key)
        ))
    }

    /// `object[key] = value`, as strict code does it.
    #[inline]
    pub fn set(&mut self, object: Gc<Object>, key: Key, value: Value) -> JsResult<()> {
        self.set_value(object.into(), key, value, true)
    }

    /// `base[key] = value`.
    pub fn set_value(&mut self, base: Value, key: Key, value: Value, is_strict: bool) -> JsResult<()> {
        if let Access::Call(setter) = self.begin_set(base, key, value, base, is_strict)? {
            self.call(setter, base, &[value])?;
        }
        Ok(())
    }

    /// `[[Set]]`.
    pub fn try_set(&mut self, object: Gc<Object>, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        match self.assign(object, key, value, receiver)? {
            Assignment::Stored => Ok(true),
            Assignment::Setter(setter) => self.call(setter, receiver, &[value]).map(|_| true),
            Assignment::Refused(_) => Ok(false),
        }
    }

    /// Assigns `base[key]`, but leaves any setter for the caller to call.
    #[inline]
    pub fn begin_set(
        &mut self,
        base: Value,
        key: Key,
        value: Value,
        receiver: Value,
        is_strict: bool,
    ) -> JsResult<Access> {
        let object = match base.as_object() {
            Some(object) => object,
            None if base.is_nullish() => return Err(self.nullish_base(base, key, ["set", "setting"])),
            None => self.to_object(base)?,
        };
        match self.assign(object, key, value, receiver)? {
            Assignment::Setter(setter) => Ok(Access::Call(setter)),
            Assignment::Refused(why) if is_strict || self.is_private(key) => {
                Err(self.assignment_error(why, key, receiver))
            }
            _ => Ok(Access::Done(value)),
        }
    }

    #[inline]
    fn assign(&mut self, object: Gc<Object>, key: Key, value: Value, receiver: Value) -> JsResult<Assignment> {
        let is_stored = receiver == object.into()
            && match key.as_index() {
                Some(index) => {
                    (self.inherits_no_elements(object) || self.own_element(object, index).is_some())
                        && self.store_dense_element(object, index, value)
                }
                None => self.replace_own_value(object, key, value),
            };
        if is_stored { Ok(Assignment::Stored) } else { self.assign_along_chain(object, key, value, receiver) }
    }

    fn assign_along_chain(
        &mut self,
        start: Gc<Object>,
        key: Key,
        value: Value,
        receiver: Value,
    ) -> JsResult<Assignment> {
        let mut holder = Some(start);
        while let Some(object) = holder {
            if self.is_trapped(object, key) {
                let is_stored = self.proxy_set(object, key, value, receiver)?;
                return Ok(if is_stored { Assignment::Stored } else { Assignment::Refused(Refusal::Trap) });
            }
            let found = self.peek_own_property(object, key);
            if let Some(index) = self.typed_array_index(object, key) {
                if receiver == object.into() {
                    self.set_typed_element(object.cast(), index, value)?;
                }
                if receiver == object.into() || found.is_none() {
                    return Ok(Assignment::Stored);
                }
            }
            match found.map(|property| (property.accessors().map(|pair| self[pair].setter), property.attributes)) {
                None => holder = self.next_holder(object, key),
                Some((Some(Value::UNDEFINED), _)) => return Ok(Assignment::Refused(Refusal::GetterOnly)),
                Some((Some(setter), _)) => return Ok(Assignment::Setter(setter)),
                Some((None, attributes)) if attributes.contains(Attributes::WRITABLE) => break,
                Some(_) => return Ok(Assignment::Refused(Refusal::ReadOnly)),
            }
        }
        if self.is_private_name(key) {
            return Ok(Assignment::Refused(Refusal::Other));
        }
        let Some(receiver) = receiver.as_object() else { return Ok(Assignment::Refused(Refusal::PrimitiveReceiver)) };
        let receiver = if self.is_private(key) { receiver } else { self.behind_passive_proxy(receiver) };
        if key.as_index().is_none()
            && self[receiver].kind() == CellKind::Object
            && self.replace_own_value(receiver, key, value)
        {
            return Ok(Assignment::Stored);
        }
        self.pin(receiver);
        let is_known_absent = receiver == start && holder != Some(start);
        let existing = if is_known_absent { None } else { self.get_own_property(receiver, key)? };
        let (is_stored, why) = match existing {
            None if is_known_absent
                && self[receiver].kind() == CellKind::Object
                && self.shape_of(receiver).is_extensible() =>
            {
                self.add_property(receiver, key, value, Attributes::DEFAULT);
                return Ok(Assignment::Stored);
            }
            None => (self.define_own_property(receiver, key, &Descriptor::plain(value))?, Refusal::NotExtensible),
            Some(Property { attributes, .. }) if !attributes.contains(Attributes::WRITABLE) => {
                (false, Refusal::ReadOnly)
            }
            Some(_) => {
                let descriptor = Descriptor { value: Some(value), ..Descriptor::default() };
                (self.define_own_property(receiver, key, &descriptor)?, Refusal::Other)
            }
        };
        Ok(if is_stored { Assignment::Stored } else { Assignment::Refused(why) })
    }

    #[cold]
    fn assignment_error(&mut self, why: Refusal, key: Key, receiver: Value) -> Thrown {
        let (name, shown) = (self.key_text(key), self.show_value(receiver));
        let kind = self.string_text(self.type_of(receiver));
        let is_private = self.is_private_name(key);
        self.type_error(match why {
            Refusal::ReadOnly if is_private => format!("Private method '{name}' is not writable"),
            Refusal::GetterOnly if is_private => format!("'{name}' was defined without a setter"),
            _ if is_private => {
                format!("Cannot write private member {name} to an object whose class did not declare it")
            }
            Refusal::ReadOnly => format!("Cannot assign to read only property '{name}' of {kind} '{shown}'"),
            Refusal::GetterOnly => format!("Cannot set property {name} of {shown} which has only a getter"),
            Refusal::NotExtensible => format!("Cannot add property {name}, object is not extensible"),
            Refusal::PrimitiveReceiver => format!("Cannot create property '{name}' on {kind} '{shown}'"),
            Refusal::Trap => return self.trap_refused("set", key),
            Refusal::Other => format!("Cannot redefine property: {name}"),
        })
    }
}
