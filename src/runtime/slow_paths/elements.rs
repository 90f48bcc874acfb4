//! Keyed accesses: by index here, and by name through the caches of named ones.

use super::Outcome;
use super::caching::{Cache, Caches};
use super::stores::{Store, StoreMode};
use crate::heap::{
    Array, Attributes, CellKind, ElementsKind, Gc, Key, Object, Property, Protector, Storage, TypedArray, Value,
    ValueList,
};
use crate::runtime::{CodePoint, Handler, JsResult, MegamorphicCache, Observed, PropertySlot, Vm};

const SPARSE: u16 = ElementsKind::Sparse as u16;
const TYPED_ARRAY: u16 = 8;

impl Vm {
    /// The `offset` of a [`Handler::Element`].
    pub(super) fn element_mode(&self, receiver: Value) -> u16 {
        match receiver.as_object().map(|object| self.shape_of(object)) {
            Some(shape) if shape.kind.is_typed_array() && !shape.kind.holds_bigints() => TYPED_ARRAY,
            shape => shape.map_or(SPARSE, |shape| shape.elements_kind as u16),
        }
    }

    /// The receiver, index and mode of an access that the site's feedback already covers.
    #[inline(always)]
    fn known_access(&self, slot: &PropertySlot, receiver: Value, key: Value) -> Option<(Gc<Object>, u32, u16)> {
        let (object, index) = (receiver.as_object()?, key.as_int32()? as u32);
        let entry = slot.find(self, self[object].header.word)?;
        (entry.handler == Handler::Element).then_some((object, index, entry.offset))
    }

    /// An element of dense storage, unless it is a hole or out of bounds.
    #[inline(always)]
    fn present_element(&self, object: Gc<Object>, index: u32) -> Option<Value> {
        let list = self[object].elements;
        let value =
            (index < self[list].capacity()).then(|| self.value_at(list.offset(), ValueList::VALUES_OFFSET + 8 * index));
        value.filter(|value| !value.is_hole())
    }

    /// Reads an element that is there, if the site's feedback covers that.
    #[inline(always)]
    pub(in crate::runtime) fn load_element_cached(
        &mut self,
        slot: &PropertySlot,
        receiver: Value,
        key: Value,
    ) -> Option<Value> {
        match self.known_access(slot, receiver, key)? {
            (object, index, mode) if mode < SPARSE => self.present_element(object, index),
            (object, index, TYPED_ARRAY) => self.typed_element(object.cast(), index),
            _ => None,
        }
    }

    /// Replaces an element that is there, if the site's feedback covers that and its kind holds the value.
    #[inline(always)]
    pub(in crate::runtime) fn store_element_cached(
        &mut self,
        slot: &PropertySlot,
        receiver: Value,
        key: Value,
        value: Value,
    ) -> Option<()> {
        let (object, index, mode) = self.known_access(slot, receiver, key)?;
        if mode == TYPED_ARRAY {
            let is_plain = value.is_number() && index < self[object.cast::<TypedArray>()].length;
            return is_plain.then(|| self.store_typed_element(object.cast(), index, value));
        }
        let kind = ElementsKind::from_repr(mode as u8).filter(|kind| kind.is_dense())?;
        let (value, list) = (kind.represent(value), self[object].elements);
        self.present_element(object, index).filter(|_| kind.holds(value))?;
        self.set_list_value(list, index, value);
        Some(())
    }

    /// The receiver and the name, if the one is a plain object and the site is known to see many keys, so that there
    /// is nothing to record.
    #[inline(always)]
    fn access_by_name(&mut self, point: CodePoint, receiver: Value, key: Value) -> Option<(Gc<Object>, Key)> {
        let (object, name) = (self.object_of_kind(receiver, CellKind::Object)?, key.as_string()?);
        if !self.slot_of(point).first.observed.contains(Observed::MANY_KEYS) {
            return None;
        }
        Some((object, self.string_key(name))).filter(|(_, key)| key.as_index().is_none())
    }

    #[inline(always)]
    fn slot_of(&self, point: CodePoint) -> &PropertySlot {
        self[point.code].slot(self.site_at(point))
    }

    #[inline(always)]
    fn is_uncacheable(&self, receiver: Value) -> bool {
        let shape = receiver.as_object().map(|object| self.shape_of(object));
        shape.is_some_and(|shape| shape.storage == Storage::Dictionary || shape.kind.is_proxy())
    }

    /// `GetKeyed`, if looking is enough and the site would learn nothing. It pins nothing and breaks no assumption.
    #[inline(always)]
    fn load_at_once(&mut self, point: CodePoint, receiver: Value, key: Value) -> Option<Value> {
        if key.is_int32() {
            let (object, index, _) =
                self.known_access(self.slot_of(point), receiver, key).filter(|it| it.2 == SPARSE)?;
            return match self[object].kind() {
                kind if kind.is_typed_array() => self.scope(|vm| vm.typed_element(object.cast(), index)),
                CellKind::Object if index <= i32::MAX as u32 => {
                    self.own_element(object, index).filter(|own| own.accessors().is_none()).map(|own| own.value)
                }
                _ => None,
            };
        }
        let (object, key) = self.access_by_name(point, receiver, key)?;
        let is_dictionary = self.shape_of(object).storage == Storage::Dictionary;
        if is_dictionary { self.peek_data(object, key) } else { self.load_shared(object, key) }
    }

    /// The same for `SetKeyed`, if it stores a BigInt in a typed array, or in a dictionary replaces a value or adds a
    /// name that no prototype has.
    #[inline(always)]
    fn store_at_once(&mut self, point: CodePoint, receiver: Value, key: Value, value: Value) -> Option<Value> {
        if value.is_bigint()
            && let Some((object, index, _)) = self.known_access(self.slot_of(point), receiver, key)
            && self[object].kind().holds_bigints()
            && index < self[object.cast::<TypedArray>()].length
        {
            self.store_typed_element(object.cast(), index, value);
            return Some(Value::UNDEFINED);
        }
        receiver.as_object().filter(|&object| self.shape_of(object).storage == Storage::Dictionary)?;
        let (object, key) = self.access_by_name(point, receiver, key)?;
        (self.replace_own_value(object, key, value) || self.add_if_absent(object, key, value))
            .then_some(Value::UNDEFINED)
    }

    /// Converts the key of an access to `receiver`, which is not nullish, and records it.
    #[inline(always)]
    fn note_key(&mut self, cache: Cache, receiver: Value, key: Value) -> JsResult<(Key, Option<Cache>)> {
        if let Some(integer) = key.normalized().as_int32() {
            self.note_indexed(cache, receiver);
            if key.is_double() {
                self.observe(cache, Observed::DOUBLE_INDEX);
            }
            if integer >= 0 {
                return Ok((Key::index(integer as u32), None));
            }
            self.observe(cache, Observed::OUT_OF_BOUNDS);
            return Ok((self.to_key(key)?, None));
        }
        self.pin_all([receiver, key]);
        let converted = self.to_key(key)?;
        if converted.as_index().is_none() && (key.is_string() || key.is_symbol()) {
            return Ok((converted, self.note_name(cache, converted)));
        }
        self.note_many_keys(cache);
        Ok((converted, None))
    }

    /// An array's, string's or typed array's length, or the capacity of another object's dense elements.
    fn indexed_length(&self, receiver: Value) -> Option<u32> {
        let Some(object) = receiver.as_object() else { return Some(self[receiver.as_string()?].length()) };
        match self[object].kind() {
            CellKind::Array => Some(self[object.cast::<Array>()].length),
            kind if kind.is_typed_array() => Some(self[object.cast::<TypedArray>()].length),
            _ => self.elements_kind(object).is_dense().then(|| self[self[object].elements].capacity()),
        }
    }

    /// `GetKeyed`.
    #[inline]
    pub fn get_keyed(&mut self, point: CodePoint, receiver: Value, key: Value) -> JsResult<Outcome> {
        if let Some(value) = self.load_at_once(point, receiver, key) {
            return Ok(Outcome::Value(value));
        }
        self.load_keyed(point, receiver, key)
    }

    #[inline(never)]
    fn load_keyed(&mut self, point: CodePoint, receiver: Value, key: Value) -> JsResult<Outcome> {
        self.at(point, |vm| {
            let cache = vm.cache_at(point);
            if receiver.is_nullish() {
                return Err(
                    vm.type_error(format!("Cannot read properties of {receiver:?} (reading {})", vm.quote_key(key)))
                );
            }
            vm.note_proxy(point, receiver, key);
            let (key, site) = vm.note_key(cache, receiver, key)?;
            match key.as_index() {
                Some(index) => vm.load_by_index(cache, receiver, index),
                None if site.is_none() && vm.is_uncacheable(receiver) => vm.load_generically(receiver, key, receiver),
                None => {
                    vm.load_by_name(Caches { site, shared: Some(MegamorphicCache::Loads) }, receiver, key, receiver)
                }
            }
        })
    }

    fn quote_key(&self, key: Value) -> String {
        format!("'{}'", self.show_value(key))
    }

    fn load_by_index(&mut self, cache: Cache, receiver: Value, index: u32) -> JsResult<Outcome> {
        let dense = receiver.as_object().filter(|&object| self.elements_kind(object) != ElementsKind::Sparse);
        if let Some(value) = dense.and_then(|object| self.present_element(object, index)) {
            return Ok(Outcome::Value(value));
        }
        if self.indexed_length(receiver).is_some_and(|length| index >= length) {
            self.observe(cache, Observed::OUT_OF_BOUNDS);
        } else if let Some(text) = receiver.as_string() {
            let unit = self.chars(text).at(index as usize);
            return Ok(Outcome::Value(self.unit_string(unit).into()));
        } else if let Some(array) = self.downcast::<TypedArray>(receiver) {
            return Ok(Outcome::Value(self.typed_element(array, index).expect("it is within bounds")));
        } else if dense.is_some() {
            self.observe(cache, Observed::HOLES);
        }
        let ordinary = receiver.as_object().filter(|&object| !self[object].kind().has_exotic_elements());
        match ordinary.map(|object| self.own_element(object, index)) {
            Some(Some(own)) if own.accessors().is_none() => Ok(Outcome::Value(own.value)),
            Some(None) if ordinary.is_some_and(|object| self.inherits_no_elements(object)) => {
                Ok(Outcome::Value(Value::UNDEFINED))
            }
            _ => self.load_generically(receiver, Key::index(index), receiver),
        }
    }

    /// `SetKeyed`.
    #[inline]
    pub fn set_keyed(&mut self, point: CodePoint, receiver: Value, key: Value, value: Value) -> JsResult<Outcome> {
        if let Some(done) = self.store_at_once(point, receiver, key, value) {
            return Ok(Outcome::Value(done));
        }
        self.store_keyed(point, StoreMode::Set, receiver, key, value)
    }

    /// `DefineKeyed`. The result is `undefined`.
    pub fn define_keyed(&mut self, point: CodePoint, receiver: Value, key: Value, value: Value) -> JsResult<Value> {
        self.store_keyed(point, StoreMode::Define, receiver, key, value).map(|_| Value::UNDEFINED)
    }

    fn store_keyed(
        &mut self,
        point: CodePoint,
        mode: StoreMode,
        object: Value,
        key: Value,
        value: Value,
    ) -> JsResult<Outcome> {
        self.at(point, |vm| {
            let cache = vm.cache_at(point);
            if object.is_nullish() {
                return Err(
                    vm.type_error(format!("Cannot set properties of {object:?} (setting {})", vm.quote_key(key)))
                );
            }
            vm.pin_value(value);
            vm.note_proxy(point, object, key);
            let (key, site) = vm.note_key(cache, object, key)?;
            let store = Store { point, mode, object, key, value };
            match key.as_index() {
                Some(index) => vm.store_by_index(cache, store, index),

                None if site.is_none() && mode == StoreMode::Define && object.is_object() && !vm.is_private(key) => {
                    vm.expect_computed_key(Gc::at(object.payload()));
                    vm.prepare_definition(Gc::at(object.payload()), key);
                    vm.store_generically(store)
                }
                None => vm.store_by_name(Caches { site, shared: mode.shared_cache() }, store),
            }
        })
    }

    fn store_by_index(&mut self, cache: Cache, store: Store, index: u32) -> JsResult<Outcome> {
        let dense = store.object.as_object().filter(|&object| self.elements_kind(object).is_dense());
        let is_present = dense.is_some_and(|object| self.present_element(object, index).is_some());
        let is_array = self.object_of_kind(store.object, CellKind::Array).is_some();
        match self.indexed_length(store.object) {
            Some(length) if index == length && is_array => self.observe(cache, Observed::APPEND),
            Some(length) if index >= length => self.observe(cache, Observed::OUT_OF_BOUNDS),
            _ if dense.is_some() && !is_present => self.observe(cache, Observed::HOLES),
            _ => {}
        }
        if let Some(array) = self.downcast::<TypedArray>(store.object).filter(|_| store.mode == StoreMode::Set) {
            self.pin(array);
            return self.set_typed_element(array, index, store.value).map(|()| Outcome::DONE);
        }
        let is_own = is_present || store.mode == StoreMode::Define;
        if let Some(object) = dense.filter(|&object| is_own || self.inherits_no_elements(object)) {
            let shape = self[object].shape();
            if self.store_dense_element(object, index, store.value) {
                if self[object].shape() != shape {
                    self.observe(cache, Observed::KIND_TRANSITION);
                    self.note_indexed(cache, store.object);
                }
                return Ok(Outcome::DONE);
            }
        }
        if let Some(object) = self.object_of_kind(store.object, CellKind::Object).filter(|_| dense.is_none())
            && self.own_element(object, index).map_or_else(
                || self.shape_of(object).is_extensible() && self.is_intact(Protector::NoPrototypeElements),
                |own| own.attributes == Attributes::DEFAULT,
            )
        {
            self.put_element(object, index, Property::new(store.value, Attributes::DEFAULT));
            return Ok(Outcome::DONE);
        }
        self.store_generically(store)
    }
}
