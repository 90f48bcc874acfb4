//! Listing properties, and copying those that are enumerable.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::heap::{
    Array, Attributes, CellKind, ElementsKind, Field, Gc, Key, Merging, Object, Property, Shape, Storage, TypedArray,
    Value, ValueList,
};
use crate::runtime::{JsResult, Vm};

impl Vm {
    /// `[[OwnPropertyKeys]]`: indices in rising order, then names and then symbols, oldest first. They are pinned.
    pub fn own_keys(&mut self, object: Gc<Object>) -> JsResult<Vec<Key>> {
        if self[object].kind().is_proxy() {
            return self.proxy_own_keys(object);
        }
        self.keys_where(object, |_, _| true)
    }

    /// Tells `visit` of the keys of an object that is no proxy, in order, with their attributes. No lazy value is made.
    #[inline(always)]
    fn for_each_key(&mut self, object: Gc<Object>, mut visit: impl FnMut(Key, Attributes)) -> JsResult<()> {
        self.settle(object);
        let kind = self[object].kind();
        let implicit = match kind {
            CellKind::StringObject => self.wrapped_value(object).as_string().map_or(0, |string| self[string].length()),
            _ if kind.is_typed_array() => self[object.cast::<TypedArray>()].length,
            _ => 0,
        };
        self.check_list_length(implicit.into())?;
        (0..implicit).for_each(|index| visit(Key::index(index), Attributes::ENUMERABLE));
        for index in self.element_indices(object) {
            self.own_element(object, index)
                .into_iter()
                .for_each(|element| visit(Key::index(index), element.attributes));
        }
        if kind == CellKind::Array {
            visit(Key::LENGTH, Attributes::empty());
        }
        let mut symbols = Vec::new();
        self.for_each_named(object, |key, Property { attributes, .. }| match key.as_symbol() {
            None => visit(key, attributes),
            Some(_) if self.is_private(key) => {}
            Some(_) => symbols.push((key, attributes)),
        });
        symbols.into_iter().for_each(|(key, attributes)| visit(key, attributes));
        Ok(())
    }

    /// Those keys of an object that is no proxy which are `wanted`. They are pinned.
    #[inline(always)]
    fn keys_where(&mut self, object: Gc<Object>, wanted: impl Fn(Key, Attributes) -> bool) -> JsResult<Vec<Key>> {
        let mut keys = Vec::with_capacity(32);
        self.for_each_key(object, |key, attributes| keys.extend(wanted(key, attributes).then_some(key)))?;
        keys.iter().for_each(|key| _ = self.pin_value(key.raw()));
        Ok(keys)
    }

    /// Whether `key` is an own property of `object`, and enumerable.
    pub fn is_enumerable(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        Ok(self
            .get_own_property(object, key)?
            .is_some_and(|property| property.attributes.contains(Attributes::ENUMERABLE)))
    }

    /// The pinned value of `key`, if that is so.
    fn get_if_enumerable(&mut self, object: Gc<Object>, key: Key) -> JsResult<Option<Value>> {
        match self.get_own_property(object, key)?.filter(|found| found.attributes.contains(Attributes::ENUMERABLE)) {
            Some(found) if found.accessors().is_some() || self[object].kind().is_proxy() => {
                self.get(object, key).map(Some)
            }
            found => Ok(found.map(|found| found.value)),
        }
    }

    /// The own keys that are not symbols, each with whether it is enumerable.
    fn own_names(&mut self, object: Gc<Object>) -> JsResult<Vec<(Key, bool)>> {
        let names = self.own_keys(object)?.into_iter().filter(|key| key.as_symbol().is_none());
        names.map(|key| Ok((key, self.is_enumerable(object, key)?))).collect()
    }

    /// The keys that `Object.keys` lists. They are pinned.
    pub fn enumerable_own_names(&mut self, object: Gc<Object>) -> JsResult<Vec<Key>> {
        if self[object].kind().is_proxy() {
            let names = self.own_names(object)?.into_iter();
            return Ok(names.filter_map(|(key, is_enumerable)| is_enumerable.then_some(key)).collect());
        }
        self.keys_where(object, |key, attributes| {
            key.as_symbol().is_none() && attributes.contains(Attributes::ENUMERABLE)
        })
    }

    /// The enumerable names of an object that has only fields, in an array that its shape keeps and no script sees.
    #[inline]
    pub fn field_names(&mut self, object: Gc<Object>) -> Gc<Array> {
        let shape = self[object].shape();
        self[shape].enumerated.unwrap_or_else(|| {
            let names: Vec<Value> = self.enumerable_own_names(object).into_iter().flatten().map(Key::raw).collect();
            let array_shape = self.plain_array_shape(ElementsKind::PackedAny);
            let names = self.new_array_with_shape(array_shape, &names, None);
            *self[shape].enumerated.insert(names)
        })
    }

    /// The keys of an array that has all its elements and no other enumerable property, as an array of strings.
    fn index_names(&mut self, object: Gc<Object>) -> Option<Gc<Array>> {
        let Shape { kind, storage, field_count, elements_kind, .. } = *self.shape_of(object);
        let is_bare =
            (kind, storage, field_count) == (CellKind::Array, Storage::Fields, 0) && !elements_kind.is_holey();
        let count = self.dense_elements(object).filter(|_| is_bare)?.len() as u32;
        // Each name takes about four words.
        self.has_room(40 * u64::from(count)).then(|| {
            let shape = self.plain_array_shape(ElementsKind::PackedAny);
            self.new_array_by(shape, count, |heap, index| heap.key_value(Key::index(index)))
        })
    }

    /// Whether all properties of `object` are plain fields with names.
    #[inline]
    pub fn is_record(&self, object: Gc<Object>) -> bool {
        self[object].elements == ValueList::EMPTY && self.is_record_with_elements(object)
    }

    /// The same, but it may also have dense elements.
    #[inline]
    pub fn is_record_with_elements(&self, object: Gc<Object>) -> bool {
        let is_plain = |field: Gc<Field>| {
            let Field { attributes, key, .. } = self[field];
            attributes - Attributes::HIDDEN == Attributes::ENUMERABLE && key.as_string().is_some()
        };
        let Shape { kind, storage, elements_kind, .. } = *self.shape_of(object);
        (kind, storage) == (CellKind::Object, Storage::Fields)
            && (elements_kind.is_dense() || self[object].elements == ValueList::EMPTY)
            && self.fields(self[object].shape()).all(is_plain)
    }

    /// What `Object.keys` gives.
    #[inline]
    pub fn enumerable_names_array(&mut self, object: Gc<Object>) -> JsResult<Gc<Array>> {
        if self.has_only_fields(object) {
            let (names, shape) = (self.field_names(object), self.plain_array_shape(ElementsKind::PackedAny));
            let count = self[names].length;
            return Ok(self.new_array_slice(shape, names, 0..count));
        }
        match self.index_names(object).or_else(|| self.dictionary_names(object)) {
            Some(names) => Ok(names),
            None => self.enumerable_own_names(object).map(|keys| self.new_array_of_keys(keys)),
        }
    }

    /// The same for a plain dictionary without elements.
    fn dictionary_names(&mut self, object: Gc<Object>) -> Option<Gc<Array>> {
        let is_dictionary =
            (self[object].kind(), self.shape_of(object).storage) == (CellKind::Object, Storage::Dictionary);
        (is_dictionary && !self.has_stored_elements(object)).then(|| {
            let shape = self.plain_array_shape(ElementsKind::PackedAny);
            self.new_array_of_names(shape, object)
        })
    }

    /// The enumerable names of a plain dictionary without elements, each with its value, unless one is an accessor.
    /// Nothing is pinned.
    pub fn dictionary_entries(&self, object: Gc<Object>) -> Option<Vec<(Key, Value)>> {
        let is_dictionary =
            (self[object].kind(), self.shape_of(object).storage) == (CellKind::Object, Storage::Dictionary);
        let mut entries = (is_dictionary && !self.has_stored_elements(object)).then(|| Vec::with_capacity(64))?;
        let mut all = Attributes::empty();
        self.for_each_named(object, |key, Property { value, attributes }| {
            if key.as_string().is_some() && attributes.contains(Attributes::ENUMERABLE) {
                all |= attributes;
                entries.push((key, value));
            }
        });
        (!all.contains(Attributes::ACCESSOR)).then_some(entries)
    }

    /// Whether the object is ordinary, and its shape's fields are all of its properties.
    #[inline]
    pub fn has_only_fields(&self, object: Gc<Object>) -> bool {
        self[object].kind() == CellKind::Object
            && self.shape_of(object).storage == Storage::Fields
            && (self[object].elements == ValueList::EMPTY || !self.has_stored_elements(object))
    }

    /// Whether no prototype of `object` adds anything to what `for`-`in` visits.
    pub fn inherits_nothing_enumerable(&mut self, mut object: Gc<Object>) -> bool {
        while let Some(above) = self.prototype_of(object) {
            let shape = self[above].shape();
            if self[above].kind().has_exotic_elements() || self.has_stored_elements(above) {
                return false;
            }
            if !self[shape].has_nothing_enumerable {
                if self.has_enumerable_property(above) {
                    return false;
                }
                self[shape].has_nothing_enumerable = self[shape].storage == Storage::Watched;
            }
            object = above;
        }
        true
    }

    /// The keys that `for`-`in` visits, if the shapes of `subject` and of its prototypes have them ready.
    #[inline(always)]
    pub fn known_for_in_keys(&self, subject: Value) -> Option<Gc<Array>> {
        let mut object = subject.as_object()?;
        let keys = self.shape_of(object).enumerated?;
        while self[object].elements == ValueList::EMPTY {
            let Some(above) = self.prototype_of(object) else { return Some(keys) };
            object = Some(above).filter(|&above| self.shape_of(above).has_nothing_enumerable)?;
        }
        None
    }

    /// The keys that `for`-`in` visits, unless they are deleted first. They are pinned.
    pub fn for_in_keys(&mut self, object: Gc<Object>) -> JsResult<Vec<Key>> {
        /// The first objects of a chain are asked whether they hide a key, and the keys of any others are gathered.
        const MAX_ASKED: usize = 8;
        let (mut keys, mut asked, mut seen) = (Vec::new(), SmallVec::<[_; MAX_ASKED]>::new(), FxHashSet::default());
        let (mut holder, mut proxies) = (Some(object), 0);
        while let Some(object) = holder {
            self.count_proxy(object, &mut proxies)?;
            let is_asked = proxies == 0 && asked.len() < MAX_ASKED;
            let mut names = if is_asked {
                self.enumerable_own_names(object)?
            } else if self[object].kind().is_proxy() {
                // It is asked about each key when that one's turn comes.
                self.own_keys(object)?
                    .into_iter()
                    .filter(|&key| key.as_symbol().is_none() && seen.insert(key))
                    .collect()
            } else {
                let names = self.own_names(object)?.into_iter();
                names.filter_map(|(key, is_enumerable)| (seen.insert(key) && is_enumerable).then_some(key)).collect()
            };
            names.retain(|&key| asked.iter().all(|&below| self.peek_own_property(below, key).is_none()));
            if keys.is_empty() {
                keys = names
            } else {
                keys.append(&mut names)
            }
            asked.extend(is_asked.then_some(object));
            let is_last = is_asked && self.inherits_nothing_enumerable(object);
            holder = if is_last { None } else { self.get_prototype_of(object)? };
        }
        Ok(keys)
    }

    /// Whether `for`-`in` visits a key that it has listed: it is still there, and if a proxy has it, enumerable.
    pub fn is_due_in_for_in(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        let (mut holder, mut proxies) = (Some(object), 0);
        while let Some(object) = holder {
            if self[object].kind().is_proxy() {
                self.count_proxy(object, &mut proxies)?;
                self.pin(object);
                if let Some(property) = self.get_own_property(object, key)? {
                    return Ok(property.attributes.contains(Attributes::ENUMERABLE));
                }
                holder = self.get_prototype_of(object)?;
            } else if self.peek_own_property(object, key).is_some() {
                return Ok(true);
            } else {
                holder = self.next_holder(object, key);
            }
        }
        Ok(false)
    }

    /// Calls `visit` with each own key that is enumerable when its turn comes and not `excluded`, and with its value.
    pub fn for_each_enumerable(
        &mut self,
        object: Gc<Object>,
        excluded: impl Fn(Key) -> bool,
        mut visit: impl FnMut(&mut Vm, Key, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let shape = self[object].shape();
        self.pin(shape);
        if !self.has_only_fields(object) || self.fields(shape).any(|field| self[field].key.as_string().is_none()) {
            for key in self.own_keys(object)? {
                if !excluded(key)
                    && let Some(value) = self.get_if_enumerable(object, key)?
                {
                    visit(self, key, value)?;
                }
            }
            return Ok(());
        }
        for position in 0..self[shape].field_count.into() {
            let Field { key, attributes, place, .. } = self[self.field_at(shape, position)];
            let is_data = attributes & (Attributes::ENUMERABLE | Attributes::ACCESSOR) == Attributes::ENUMERABLE;
            let value = match is_data && self[object].shape() == shape {
                _ if excluded(key) => continue,
                true => {
                    let value = self.load(object, place);
                    self.pin_value(value)
                }
                false if let Some(value) = self.get_if_enumerable(object, key)? => value,
                false => continue,
            };
            visit(self, key, value)?;
        }
        Ok(())
    }

    /// CopyDataProperties: what spread and rest do with objects.
    pub fn copy_data_properties(&mut self, target: Gc<Object>, source: Value, excluded: &[Key]) -> JsResult<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let source = self.to_object(source)?;
        if self.merge_fields([target, source], Merging::Define, excluded) {
            return Ok(());
        }
        if self.copy_dictionary(target, source) {
            excluded.iter().filter(|key| key.as_index().is_none()).for_each(|&key| self.remove_property(target, key));
            return Ok(());
        }
        self.for_each_enumerable(
            source,
            |key| excluded.contains(&key),
            |vm, key, value| vm.create_data_property(target, key, value),
        )
    }
}
