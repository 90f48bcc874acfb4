//! Listing properties, and copying those that are enumerable.

use rustc_hash::FxHashSet;

use crate::heap::{Array, Attributes, CellKind, ElementsKind, Field, Gc, Key, Object, Storage, TypedArray, Value};
use crate::runtime::{JsResult, Vm};

impl Vm {
    /// `[[OwnPropertyKeys]]`: indices in rising order, then names and then symbols, oldest first. They are pinned.
    pub fn own_keys(&mut self, object: Gc<Object>) -> JsResult<Vec<Key>> {
        if self[object].kind().is_proxy() {
            return self.proxy_own_keys(object);
        }
        Ok(self.own_keys_with_attributes(object)?.into_iter().map(|(key, _)| key).collect())
    }

    /// The keys of an object that is no proxy, each with its attributes. No lazy value is made.
    fn own_keys_with_attributes(&mut self, object: Gc<Object>) -> JsResult<Vec<(Key, Attributes)>> {
        self.settle(object);
        let kind = self[object].kind();
        let implicit = match kind {
            CellKind::StringObject => self.wrapped_value(object).as_string().map_or(0, |string| self[string].length()),
            _ if kind.is_typed_array() => self[object.cast::<TypedArray>()].length,
            _ => 0,
        };
        self.check_list_length(implicit.into())?;
        let mut keys: Vec<_> = (0..implicit).map(|index| (Key::index(index), Attributes::ENUMERABLE)).collect();
        let elements = self.element_indices(object).into_iter();
        keys.extend(
            elements.filter_map(|index| Some((Key::index(index), self.own_element(object, index)?.attributes))),
        );
        if kind == CellKind::Array {
            keys.push((Key::LENGTH, Attributes::empty()));
        }
        let named = self.named_properties(object);
        for wants_symbols in [false, true] {
            for &(key, property) in &named {
                if key.as_symbol().is_some() == wants_symbols && !self.is_private(key) {
                    self.pin_value(key.raw());
                    keys.push((key, property.attributes));
                }
            }
        }
        Ok(keys)
    }

    /// Whether `key` is an own property of `object`, and enumerable.
    pub fn is_enumerable(&mut self, object: Gc<Object>, key: Key) -> JsResult<bool> {
        Ok(self
            .get_own_property(object, key)?
            .is_some_and(|property| property.attributes.contains(Attributes::ENUMERABLE)))
    }

    /// The own keys that are not symbols, each with whether it is enumerable.
    fn own_names(&mut self, object: Gc<Object>) -> JsResult<Vec<(Key, bool)>> {
        if !self[object].kind().is_proxy() {
            let names = self.own_keys_with_attributes(object)?.into_iter().filter(|(key, _)| key.as_symbol().is_none());
            return Ok(names.map(|(key, attributes)| (key, attributes.contains(Attributes::ENUMERABLE))).collect());
        }
        let names = self.own_keys(object)?.into_iter().filter(|key| key.as_symbol().is_none());
        names.map(|key| Ok((key, self.is_enumerable(object, key)?))).collect()
    }

    /// The keys that `Object.keys` lists. They are pinned.
    pub fn enumerable_own_names(&mut self, object: Gc<Object>) -> JsResult<Vec<Key>> {
        if !self.has_only_fields(object) {
            return Ok(self
                .own_names(object)?
                .into_iter()
                .filter_map(|(key, is_enumerable)| is_enumerable.then_some(key))
                .collect());
        }
        let shape = self[object].shape();
        self.pin(shape);
        let mut names = Vec::with_capacity(self[shape].field_count.into());
        let fields = self.fields(shape).map(|field| &self[field]);
        let listed =
            fields.filter(|field| field.attributes.contains(Attributes::ENUMERABLE) && field.key.as_string().is_some());
        names.extend(listed.map(|field| field.key));
        Ok(names)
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

    /// Whether the object is ordinary, and its shape's fields are all of its properties.
    #[inline]
    pub fn has_only_fields(&self, object: Gc<Object>) -> bool {
        self[object].kind() == CellKind::Object
            && self.shape_of(object).storage == Storage::Fields
            && !self.has_stored_elements(object)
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

    /// The keys that `for`-`in` visits, unless they are deleted first. They are pinned.
    pub fn for_in_keys(&mut self, object: Gc<Object>) -> JsResult<Vec<Key>> {
        if !self[object].kind().is_proxy() && self.inherits_nothing_enumerable(object) {
            return self.enumerable_own_names(object);
        }
        let (mut keys, mut seen, mut proxies) = (Vec::new(), FxHashSet::default(), 0);
        let mut holder = Some(object);
        while let Some(object) = holder {
            self.count_proxy(object, &mut proxies)?;
            let names = self.own_names(object)?.into_iter();
            keys.extend(names.filter_map(|(key, is_enumerable)| (seen.insert(key) && is_enumerable).then_some(key)));
            holder = self.get_prototype_of(object)?;
        }
        Ok(keys)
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
                if !excluded(key) && self.is_enumerable(object, key)? {
                    self.get(object, key).and_then(|value| visit(self, key, value))?;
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
                false if self.is_enumerable(object, key)? => self.get(object, key)?,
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
        self.for_each_enumerable(
            source,
            |key| excluded.contains(&key),
            |vm, key, value| vm.create_data_property(target, key, value),
        )
    }
}
