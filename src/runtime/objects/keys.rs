//! Listing properties, and copying those that are enumerable.

use rustc_hash::FxHashSet;

use crate::heap::{Attributes, CellKind, Field, Gc, Key, Object, Storage, TypedArray, Value};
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
        let is_named = |field: Gc<Field>| self[field].key.as_string().is_some();
        let is_simple = self.has_only_fields(object) && self.fields(shape).all(is_named);
        let listed = if is_simple { Vec::new() } else { self.own_keys(object)? };
        let count = if is_simple { self[shape].field_count.into() } else { listed.len() as u32 };
        for position in 0..count {
            let field = is_simple.then(|| self.field_at(shape, position as _));
            let key = field.map_or_else(|| listed[position as usize], |field| self[field].key);
            let is_as_listed =
                |&field: &Gc<Field>| self[field].attributes == Attributes::DEFAULT && self[object].shape() == shape;
            let value = match field.filter(is_as_listed) {
                _ if excluded(key) => continue,
                Some(field) => {
                    let value = self.load(object, self[field].place);
                    self.pin_value(value)
                }
                None if self.is_enumerable(object, key)? => self.get(object, key)?,
                None => continue,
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
