//! Reads properties by name.

use super::Outcome;
use super::caching::Caches;
use crate::heap::{
    AccessorPair, Array, Attributes, Field, Gc, Key, Lookup, Object, Place, Property, PropertyCell, Storage,
    TypedArray, Uncacheable, Value, ValueList,
};
use crate::runtime::{
    Access, Builtin, CacheEntry, CodePoint, Handler, Intrinsic, JsResult, MegamorphicCache, PropertySlot, Vm,
};

const TYPED_ARRAY_LENGTH: Builtin = Builtin { holder: Some(Intrinsic::TypedArrayPrototype), name: "get length" };
const SHARED_LOADS: Caches = Caches { site: None, shared: Some(MegamorphicCache::Loads) };

pub(super) const UNCACHED: CacheEntry = CacheEntry::new(Handler::Uncached, 0, None);

/// The entry for a field, with one of two handlers as its place is inline or not.
pub(super) fn field_entry<T>(place: Place, [inline, outline]: [Handler; 2], target: Option<Gc<T>>) -> CacheEntry {
    let target = target.map(Gc::erase);
    match place {
        Place::Inline(offset) => CacheEntry::new(inline, offset, target),
        Place::Outline(index) => CacheEntry::new(outline, ValueList::VALUES_OFFSET as u16 + 8 * index, target),
    }
}

impl Vm {
    /// `GetNamed`, where `receiver` is `object`, and `GetSuper`.
    pub fn get_named(&mut self, point: CodePoint, object: Value, receiver: Value) -> JsResult<Outcome> {
        self.at(point, |vm| {
            if object.is_nullish()
                && let Some(origin) = vm[point.code].bytecode().operand_text(point.pc).map(str::to_owned)
            {
                return Err(vm.not_destructurable(&origin, object, Some(vm.name_at(point))));
            }
            object.as_object().into_iter().for_each(|object| vm.note_named_read(object));
            let caches = Caches { site: Some(vm.cache_at(point)), shared: Some(MegamorphicCache::Loads) };
            let key = vm.name_at(point);
            vm.note_proxy(point, object, key.raw());
            vm.load_by_name(caches, object, key, receiver)
        })
    }

    /// Reads a name or symbol of any value by way of the megamorphic cache. The result is pinned.
    #[inline]
    pub fn get_cached(&mut self, object: Value, key: Key) -> JsResult<Value> {
        match self.probe(SHARED_LOADS, object, key).and_then(|entry| self.load_data(&entry, object)) {
            Some(value) => Ok(self.pin_value(value)),
            None => self.get_after_miss(object, key, object),
        }
    }

    /// `[[Get]]` of any key, by way of that cache too. The result is not pinned.
    #[inline(always)]
    pub fn get_cached_for(&mut self, object: Gc<Object>, key: Key, receiver: Value) -> JsResult<Value> {
        if let Some(index) = key.as_index() {
            let element = self.dense_elements(object).and_then(|elements| elements.get(index as usize).copied());
            return element
                .filter(|value| !value.is_hole())
                .map_or_else(|| self.get_with_receiver(object, key, receiver), Ok);
        }
        let entry = self.probe(SHARED_LOADS, object.into(), key).filter(|it| it.handler != Handler::TypedArrayLength);
        entry
            .and_then(|entry| self.load_data(&entry, object.into()))
            .map_or_else(|| self.get_after_miss(object.into(), key, receiver), Ok)
    }

    #[inline(never)]
    fn get_after_miss(&mut self, object: Value, key: Key, receiver: Value) -> JsResult<Value> {
        let outcome = self.load_by_name(SHARED_LOADS, object, key, receiver)?;
        self.complete_outcome(outcome)
    }

    /// Whether `object` has or inherits `key`, if the megamorphic cache tells.
    #[inline(always)]
    pub fn has_cached(&mut self, object: Gc<Object>, key: Key) -> Option<bool> {
        if key.as_index().is_some() || self.shape_of(object).storage != Storage::Fields {
            return None;
        }
        let object = Value::from(object);
        let is_fresh =
            |entry: &CacheEntry| entry.handler != Handler::LoadAbsent || self.load_data(entry, object).is_some();
        let entry = self
            .probe(SHARED_LOADS, object, key)
            .filter(is_fresh)
            .unwrap_or_else(|| self.plan_shared_load(object, key));
        match entry.handler {
            Handler::LoadAbsent | Handler::LoadMissing => Some(false),
            _ => self.load_data(&entry, object).map(|_| true),
        }
    }

    /// The pinned value of the name `key`, if `object` has or inherits that.
    #[inline(always)]
    pub fn get_if_present(&mut self, object: Gc<Object>, key: Key) -> JsResult<Option<Value>> {
        let entry = self.probe(SHARED_LOADS, object.into(), key);
        match entry.and_then(|entry| Some((entry.handler, self.load_data(&entry, object.into())?))) {
            Some((Handler::LoadAbsent | Handler::LoadMissing, _)) => Ok(None),
            Some((_, value)) => Ok(Some(self.pin_value(value))),
            None => self.ask_and_get(object, key),
        }
    }

    #[inline(never)]
    fn ask_and_get(&mut self, object: Gc<Object>, key: Key) -> JsResult<Option<Value>> {
        let is_present = self.has_cached(object, key).map_or_else(|| self.has_property(object, key), Ok)?;
        is_present.then(|| self.get(object, key)).transpose()
    }

    /// What the megamorphic cache gives for a name, without running code or changing anything.
    #[inline(always)]
    pub(super) fn load_shared(&self, object: Gc<Object>, key: Key) -> Option<Value> {
        self.load_data(&self.probe(SHARED_LOADS, object.into(), key)?, object.into())
    }

    #[inline(never)]
    fn plan_shared_load(&mut self, object: Value, key: Key) -> CacheEntry {
        let entry = self.plan_load(object, key, true);
        self.remember_entry(SHARED_LOADS, object, key, entry);
        entry
    }

    /// What a named site's own entries give, without running code or changing anything.
    #[inline(always)]
    pub(in crate::runtime) fn load_cached(&self, slot: &PropertySlot, object: Value) -> Option<Value> {
        self.load_data(slot.find(self, CacheEntry::shape_of(self, object))?, object)
    }

    /// The value `offset` bytes into a cell that an entry vouches for.
    #[inline(always)]
    pub(super) fn value_at(&self, cell: u32, offset: u32) -> Value {
        // SAFETY: callers take the offset from a cache that matched, or check it against the cell's length.
        unsafe { self.address(cell).add(offset as usize).cast::<Value>().read() }
    }

    /// Follows an entry for the shape of `receiver`, unless it is stale or needs a call.
    #[inline(always)]
    fn load_data(&self, entry: &CacheEntry, receiver: Value) -> Option<Value> {
        if entry.handler == Handler::LoadInline {
            return Some(self.value_at(receiver.payload(), entry.offset.into()));
        }
        let cell = || &self[entry.target::<PropertyCell>()];
        let object = || Gc::<Object>::at(receiver.payload());
        match entry.handler {
            Handler::LoadCell => Some(cell().value).filter(|value| !value.is_hole()),
            Handler::LoadOutline => Some(self.value_at(self[object()].properties.offset(), entry.offset.into())),
            Handler::ArrayLength => Some(self[object().cast::<Array>()].length.into()),
            Handler::StringLength => Some(self[receiver.as_string()?].length().into()),
            Handler::TypedArrayLength => {
                (!cell().value.is_hole()).then(|| self[object().cast::<TypedArray>()].length.into())
            }
            Handler::LoadAbsent => cell().is_absent().then_some(Value::UNDEFINED),
            Handler::LoadMissing => Some(Value::UNDEFINED),
            _ => None,
        }
    }

    /// The getter and setter that an entry for the shape of `object` leads to, unless it is stale.
    #[inline]
    pub(super) fn cached_accessors(&self, entry: &CacheEntry, object: Value) -> Option<&AccessorPair> {
        let pair = match entry.handler {
            Handler::Accessor | Handler::TypedArrayLength => self[entry.target::<PropertyCell>()].value,
            Handler::OwnAccessor => self.load(object.as_object()?, self[entry.target::<Field>()].place),
            _ => return None,
        };
        pair.as_internal::<AccessorPair>().map(|pair| &self[pair])
    }

    #[inline(always)]
    fn follow_load(&self, entry: &CacheEntry, object: Value, receiver: Value) -> Option<Outcome> {
        let data =
            self.load_data(entry, object).filter(|_| object == receiver || entry.handler != Handler::TypedArrayLength);
        data.map(Outcome::Value).or_else(|| {
            let function = self.cached_accessors(entry, object)?.getter;
            (!function.is_undefined()).then_some(Outcome::Call { function, receiver, argument: None })
        })
    }

    #[inline]
    pub(super) fn load_by_name(
        &mut self,
        caches: Caches,
        object: Value,
        key: Key,
        receiver: Value,
    ) -> JsResult<Outcome> {
        let entry = self.probe(caches, object, key);
        match entry.and_then(|entry| self.follow_load(&entry, object, receiver)) {
            Some(outcome) => Ok(outcome),
            None => self.load_after_miss(caches, entry, object, key, receiver),
        }
    }

    #[inline(never)]
    fn load_after_miss(
        &mut self,
        caches: Caches,
        old: Option<CacheEntry>,
        object: Value,
        key: Key,
        receiver: Value,
    ) -> JsResult<Outcome> {
        if !object.is_nullish() && old.is_none_or(|entry| entry.handler != Handler::Uncached) {
            let entry = self.plan_load(object, key, object == receiver);
            self.remember_entry(caches, object, key, entry);
            if let Some(outcome) = self.follow_load(&entry, object, receiver) {
                return Ok(outcome);
            }
        }
        self.load_generically(object, key, receiver)
    }

    pub(super) fn load_generically(&mut self, object: Value, key: Key, receiver: Value) -> JsResult<Outcome> {
        self.pin_all([object, key.raw(), receiver]);
        Ok(match self.begin_get(object, key, receiver)? {
            Access::Done(value) => Outcome::Value(value),
            Access::Call(function) => Outcome::Call { function, receiver, argument: None },
        })
    }

    /// Looks `key` up for a cache, first making the property if it was put off. That can change the object's shape.
    pub(super) fn cache_lookup(&mut self, object: Gc<Object>, key: Key) -> Lookup {
        let mut holder = Some(object);
        loop {
            let shape = self[object].shape();
            match (self.lookup_for_cache(shape, key), holder) {
                (Lookup::Uncacheable(Uncacheable::Lazy), Some(lazy)) => {
                    self.materialize_property(lazy, key);
                    holder = self.prototype_of(lazy);
                }
                (lookup, _) => return lookup,
            }
        }
    }

    fn plan_load(&mut self, value: Value, key: Key, is_receiver: bool) -> CacheEntry {
        if value.is_string() && key == Key::LENGTH {
            return CacheEntry::new(Handler::StringLength, 0, None);
        }
        if !value.is_object() && self.is_private(key) {
            return UNCACHED;
        }
        let Some(object) = value.as_object().or_else(|| self.prototype_of_primitive(value)) else { return UNCACHED };
        let (handler, target) = match self.cache_lookup(object, key) {
            Lookup::Field(field) if self[field].attributes.contains(Attributes::ACCESSOR) => {
                (Handler::OwnAccessor, Some(field.erase()))
            }
            Lookup::Field(field) => {
                return field_entry::<Field>(self[field].place, [Handler::LoadInline, Handler::LoadOutline], None);
            }
            Lookup::Cell { cell, .. } => {
                let pair = Property::new(self[cell].value, self[cell].attributes).accessors();
                let is_view = is_receiver && self[object].kind().is_typed_array();
                let handler = match pair.map(|pair| self[pair].getter) {
                    Some(getter) if is_view && self.builtin_of(getter) == Some(TYPED_ARRAY_LENGTH) => {
                        Handler::TypedArrayLength
                    }
                    Some(_) => Handler::Accessor,
                    None => Handler::LoadCell,
                };
                (handler, Some(cell.erase()))
            }
            Lookup::Missing | Lookup::Absent(_) if self.is_private_name(key) => return UNCACHED,
            Lookup::Absent(cell) => (Handler::LoadAbsent, Some(cell.erase())),
            Lookup::Missing => (Handler::LoadMissing, None),
            Lookup::ArrayLength => (Handler::ArrayLength, None),
            Lookup::Uncacheable(_) => return UNCACHED,
        };
        CacheEntry::new(handler, 0, target)
    }
}
