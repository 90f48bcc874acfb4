//! Assigns and defines properties by name.

use super::Outcome;
use super::caching::{Cache, Caches};
use super::loads::{UNCACHED, field_entry};
use crate::heap::{
    Array, Attributes, CellKind, CellState, Field, Gc, Host, Key, Lookup, Object, PropertyCell, Shape, Storage, Value,
};
use crate::runtime::{
    Access, CacheEntry, CodePoint, Handler, JsResult, MegamorphicCache, PropertySlot, Transition, Vm,
};

/// How a store treats what is there already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StoreMode {
    /// An assignment, which calls setters and respects read-only properties.
    Set,
    /// The definition of a plain data property.
    Define,
}

/// Where the name of a store comes from.
#[derive(Clone, Copy)]
enum KeySource {
    /// An instruction that has only ever had this one.
    Site(Cache),
    /// An instruction that has had many.
    Computed,
    Runtime,
}

/// One store by name.
#[derive(Clone, Copy)]
pub(super) struct Store {
    pub point: CodePoint,
    pub mode: StoreMode,
    pub object: Value,
    pub key: Key,
    pub value: Value,
}

impl StoreMode {
    pub fn shared_cache(self) -> Option<MegamorphicCache> {
        (self == StoreMode::Set).then_some(MegamorphicCache::Stores)
    }
}

impl Vm {
    /// `SetNamed`.
    pub fn set_named(&mut self, point: CodePoint, object: Value, value: Value) -> JsResult<Outcome> {
        self.store_named(point, StoreMode::Set, object, value)
    }

    /// `DefineNamed`. The result is `undefined`.
    pub fn define_named(&mut self, point: CodePoint, object: Value, value: Value) -> JsResult<Value> {
        self.store_named(point, StoreMode::Define, object, value).map(|_| Value::UNDEFINED)
    }

    fn store_named(&mut self, point: CodePoint, mode: StoreMode, object: Value, value: Value) -> JsResult<Outcome> {
        self.at(point, |vm| {
            let caches = Caches { site: Some(vm.cache_at(point)), shared: mode.shared_cache() };
            let key = vm.name_at(point);
            vm.note_proxy(point, object, key.raw());
            vm.store_by_name(caches, Store { point, mode, object, key, value })
        })
    }

    /// Does `array.length = count`, if that only drops dense elements.
    fn shorten_dense_array(&mut self, array: Gc<Array>, count: Value) -> Option<bool> {
        let length = u32::try_from(count.as_int32()?).ok().filter(|&length| length <= self[array].length)?;
        Some(self.set_array_length(array, length))
    }

    /// Enters the assignment of `key` in the megamorphic cache. Generated code uses that for definitions too, where
    /// the two do the same.
    pub(super) fn prepare_definition(&mut self, object: Gc<Object>, key: Key) {
        let is_plain = (self[object].kind(), self.shape_of(object).storage) == (CellKind::Object, Storage::Fields);
        if is_plain && key.as_string().is_some() {
            self.shared_store_entry(object, key);
        }
    }

    #[inline]
    fn shared_store_entry(&mut self, object: Gc<Object>, key: Key) -> CacheEntry {
        let caches = Caches { site: None, shared: Some(MegamorphicCache::Stores) };
        self.probe(caches, object.into(), key).unwrap_or_else(|| {
            let entry = self.plan_store(object, StoreMode::Set, key, KeySource::Runtime);
            self.remember_entry(caches, object.into(), key, entry);
            entry
        })
    }

    /// [`Vm::set`], by way of the megamorphic cache where that knows the shape.
    #[inline]
    pub fn set_cached(&mut self, object: Gc<Object>, key: Key, value: Value) -> JsResult<()> {
        if key.as_string().is_some() && self.shape_of(object).storage == Storage::Fields {
            let entry = self.shared_store_entry(object, key);
            if let Some(outcome) = self.follow_store(&entry, object.into(), value) {
                return self.complete_outcome(outcome).map(drop);
            }
        }
        self.set(object, key, value)
    }

    /// Does a store that a named site's own entries cover, if it breaks no assumption.
    #[inline(always)]
    pub(in crate::runtime) fn store_cached(&mut self, slot: &PropertySlot, object: Value, value: Value) -> Option<()> {
        let object = object.as_object()?;
        let entry = *slot.find(self, self[object].header.word)?;
        match entry.handler {
            Handler::StoreInline | Handler::StoreOutline => {
                let field: Gc<Field> = entry.target();
                self.field_admits(field, value).then(|| self.store_field(object, field, value))
            }
            Handler::AddInline => {
                let Transition { shape, field, .. } = self.valid_transition(&entry)?;
                self.field_admits(field, value).then(|| self.add_field(object, shape, field, value))
            }
            Handler::StoreCell => self.store_cell_quietly(entry.target(), value),
            _ => None,
        }
    }

    /// Stores to a writable cell, if that surely leaves its state as it is.
    #[inline(always)]
    pub(super) fn store_cell_quietly(&mut self, cell: Gc<PropertyCell>, value: Value) -> Option<()> {
        let PropertyCell { state, kinds, .. } = self[cell];
        let keeps_state = state == CellState::Mutable || (kinds.intersects(value.kind()) && !value.is_object());
        (keeps_state && self[cell].is_writable()).then(|| self[cell].value = value)
    }

    #[inline(always)]
    fn valid_transition(&self, entry: &CacheEntry) -> Option<Transition> {
        let transition = self[entry.target::<Host<Transition>>()].data;
        transition.guard.is_none_or(|guard| self[guard].is_writable()).then_some(transition)
    }

    /// Follows an entry for the receiver's shape, unless it is stale.
    #[inline]
    fn follow_store(&mut self, entry: &CacheEntry, receiver: Value, value: Value) -> Option<Outcome> {
        match entry.handler {
            Handler::StoreInline | Handler::StoreOutline => {
                self.store_field(receiver.as_object()?, entry.target(), value)
            }
            Handler::AddInline | Handler::AddOutline => {
                let Transition { shape, field, .. } = self.valid_transition(entry)?;
                self.add_field(receiver.as_object()?, shape, field, value);
            }
            Handler::StoreCell if self[entry.target::<PropertyCell>()].is_writable() => {
                self.store_cell(entry.target(), value)
            }
            Handler::ArrayLength => _ = self.shorten_dense_array(receiver.as_object()?.cast(), value)?,
            _ => {
                let function = self.cached_accessors(entry, receiver)?.setter;
                return (!function.is_undefined()).then_some(Outcome::Call {
                    function,
                    receiver,
                    argument: Some(value),
                });
            }
        }
        Some(Outcome::DONE)
    }

    pub(super) fn store_by_name(&mut self, caches: Caches, store: Store) -> JsResult<Outcome> {
        let Store { object, key, value, .. } = store;
        let old = self.probe(caches, object, key);
        if let Some(outcome) = old.and_then(|entry| self.follow_store(&entry, object, value)) {
            return Ok(outcome);
        }
        if !object.is_nullish() && old.is_none_or(|entry| entry.handler != Handler::Uncached) {
            let source = caches.site.map_or(KeySource::Computed, KeySource::Site);
            let entry = object.as_object().map_or(UNCACHED, |object| self.plan_store(object, store.mode, key, source));
            self.remember_entry(caches, object, key, entry);
            if let Some(outcome) = self.follow_store(&entry, object, value) {
                return Ok(outcome);
            }
        }
        self.store_generically(store)
    }

    pub(super) fn store_generically(&mut self, Store { point, mode, object, key, value }: Store) -> JsResult<Outcome> {
        self.pin_all([object, key.raw(), value]);
        if let Some(target) = object.as_object().filter(|_| mode == StoreMode::Define) {
            return self.create_data_property(target, key, value).map(|()| Outcome::DONE);
        }
        Ok(match self.begin_set(object, key, value, object, self.is_strict_at(point))? {
            Access::Done(_) => Outcome::DONE,
            Access::Call(function) => Outcome::Call { function, receiver: object, argument: Some(value) },
        })
    }

    fn plan_store(&mut self, object: Gc<Object>, mode: StoreMode, key: Key, source: KeySource) -> CacheEntry {
        let is_set = mode == StoreMode::Set;
        let lookup = self.cache_lookup(object, key);
        // Assigning a `#name` that is missing throws, and so does defining one that is there.
        if self.is_private_name(key) && is_set != matches!(lookup, Lookup::Field(_)) {
            return UNCACHED;
        }
        let guard = match lookup {
            Lookup::Field(field) => {
                let Field { attributes, place, .. } = self[field];
                return if is_set && attributes.contains(Attributes::ACCESSOR) {
                    CacheEntry::new(Handler::OwnAccessor, 0, Some(field.erase()))
                } else if attributes.contains(if is_set { Attributes::WRITABLE } else { Attributes::DEFAULT }) {
                    field_entry(place, [Handler::StoreInline, Handler::StoreOutline], Some(field))
                } else {
                    UNCACHED
                };
            }
            Lookup::Cell { cell, .. } if is_set && self[cell].attributes.contains(Attributes::ACCESSOR) => {
                return CacheEntry::new(Handler::Accessor, 0, Some(cell.erase()));
            }
            Lookup::Cell { cell, holder } if is_set && holder == object && self[cell].is_writable() => {
                return CacheEntry::new(Handler::StoreCell, 0, Some(cell.erase()));
            }
            Lookup::Cell { cell, .. } | Lookup::Absent(cell) if !is_set || self[cell].is_writable() => {
                is_set.then_some(cell)
            }
            Lookup::Missing => None,
            Lookup::ArrayLength if is_set && self.elements_kind(object).is_dense() => {
                return CacheEntry::new(Handler::ArrayLength, 0, None);
            }
            _ => return UNCACHED,
        };
        let mut precedents = Vec::new();
        match source {
            KeySource::Site(cache) => precedents.extend(self.shapes_reached_at(cache)),
            KeySource::Computed => self.expect_computed_key(object),
            KeySource::Runtime => {}
        }
        self.plan_addition(object, key, guard, &precedents).unwrap_or(UNCACHED)
    }

    fn plan_addition(
        &mut self,
        object: Gc<Object>,
        key: Key,
        guard: Option<Gc<PropertyCell>>,
        precedents: &[Gc<Shape>],
    ) -> Option<CacheEntry> {
        let from = self[object].shape();
        let is_open = self[from].storage == Storage::Fields && self[from].is_extensible();
        // An array's own iterator or constructor may break a protector, which only the generic path does.
        let is_guarded = self[from].kind == CellKind::Array && matches!(key, Key::SYMBOL_ITERATOR | Key::CONSTRUCTOR);
        let shape = (is_open && !is_guarded).then(|| self.transition_like(from, key, precedents))??;
        let field = self.last_field(shape);
        let transition = self.new_host(Transition { shape, field, guard });
        Some(field_entry(self[field].place, [Handler::AddInline, Handler::AddOutline], Some(transition)))
    }
}
