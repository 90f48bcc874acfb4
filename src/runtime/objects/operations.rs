//! The specification's operations on objects that are built from the internal methods.

use smallvec::SmallVec;

use super::Descriptor;
use crate::heap::{Array, Attributes, CellKind, Field, Gc, Key, Object, Protector, Table, TypedArray, Value};
use crate::limits;
use crate::runtime::{Intrinsic, JsResult, Vm};

/// How far an object is locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrity {
    Sealed,
    Frozen,
}

impl Integrity {
    fn forbidden(self) -> Attributes {
        if self == Integrity::Frozen { Attributes::HIDDEN } else { Attributes::CONFIGURABLE }
    }
}

impl Vm {
    /// A plain object with these properties, whose keys differ.
    pub fn new_record(&mut self, properties: &[(Key, Value)]) -> Gc<Object> {
        let shape = self.plain_object_shape(properties.len() as u32);
        let object = self.new_object(shape);
        properties.iter().for_each(|&(key, value)| self.add_property(object, key, value, Attributes::DEFAULT));
        object
    }

    /// An array of the strings and symbols of `keys`.
    pub fn new_array_of_keys(&mut self, keys: impl IntoIterator<Item = Key>) -> Gc<Array> {
        let values: Vec<Value> = keys.into_iter().map(|key| self.key_value(key)).collect();
        self.new_array(&values)
    }

    /// Throws a `RangeError` if a list of this many values would be too large to gather.
    #[inline]
    pub fn check_list_length(&mut self, length: u64) -> JsResult<()> {
        const SURELY_FITS: u64 = 256;
        if length <= SURELY_FITS { Ok(()) } else { self.check_long_list(length) }
    }

    #[inline(never)]
    fn check_long_list(&mut self, length: u64) -> JsResult<()> {
        let fits = length <= limits::LIST_LENGTH && self.has_room(8 * length);
        if fits { Ok(()) } else { Err(self.range_error("Invalid array length")) }
    }

    /// IsArray, which looks through proxies.
    #[inline]
    pub fn is_array(&mut self, value: Value) -> JsResult<bool> {
        let Some(mut object) = value.as_object() else { return Ok(false) };
        while self[object].kind().is_proxy() {
            object = self.proxy_parts(object, "IsArray")?.0;
        }
        Ok(self[object].kind() == CellKind::Array)
    }

    #[inline]
    pub fn length_of_array_like(&mut self, object: Gc<Object>) -> JsResult<u64> {
        if let Some(array) = self.downcast::<Array>(object.into()) {
            return Ok(self[array].length.into());
        }
        let length = self.get(object, Key::LENGTH)?;
        self.to_length(length)
    }

    /// CreateListFromArrayLike. The values are pinned.
    pub fn list_from_array_like(&mut self, value: Value) -> JsResult<SmallVec<[Value; 8]>> {
        let Some(object) = value.as_object() else {
            return Err(self.type_error("CreateListFromArrayLike called on non-object"));
        };
        let packed = self.dense_elements(object).filter(|_| !self.elements_kind(object).is_holey());
        if let Some(values) = packed.map(SmallVec::from_slice).or_else(|| self.listed_elements(object)) {
            values.iter().for_each(|&value| _ = self.pin_value(value));
            return Ok(values);
        }
        let length = self.length_of_array_like(object)?;
        self.check_list_length(length)?;
        if let Some(array) = self.downcast::<TypedArray>(value).filter(|&array| length <= self[array].length.into()) {
            let mut values = smallvec::smallvec![Value::UNDEFINED; length as usize];
            self.read_typed_elements(array, 0, &mut values);
            return Ok(values);
        }
        (0..length).map(|index| self.get_index(object, index)).collect()
    }

    /// SpeciesConstructor.
    pub fn species_constructor(&mut self, object: Gc<Object>, default: Intrinsic) -> JsResult<Value> {
        let constructor = self.get_cached(object.into(), Key::CONSTRUCTOR)?;
        let species = match constructor.as_object() {
            Some(constructor) => self.get_cached(constructor.into(), Key::SYMBOL_SPECIES)?,
            None if constructor.is_undefined() => constructor,
            None => return Err(self.type_error("The .constructor property is not an object")),
        };
        match species {
            _ if species.is_nullish() => Ok(self.intrinsic(default).into()),
            _ if self.is_constructor(species) => Ok(species),
            _ => Err(self.type_error("object.constructor[Symbol.species] is not a constructor")),
        }
    }

    /// Seals or freezes `object`, or throws.
    pub fn set_integrity_level(&mut self, object: Gc<Object>, level: Integrity) -> JsResult<()> {
        if !self[object].kind().has_exotic_elements() {
            self.materialize_all(object);
            self.restrict(object, level.forbidden());
            return Ok(());
        }
        self.prevent_extensions_or_throw(object)?;
        for key in self.own_keys(object)? {
            let mut change = Descriptor { configurable: Some(false), ..Descriptor::default() };
            if level == Integrity::Frozen {
                let Some(property) = self.get_own_property(object, key)? else { continue };
                change.writable = property.accessors().is_none().then_some(false);
            }
            self.define_property_or_throw(object, key, &change)?;
        }
        Ok(())
    }

    pub fn has_integrity_level(&mut self, object: Gc<Object>, level: Integrity) -> JsResult<bool> {
        if self.is_extensible(object)? {
            return Ok(false);
        }
        if self.has_only_fields(object) {
            let is_loose =
                |field: &Field| field.attributes.intersects(level.forbidden()) && !self.is_private(field.key);
            return Ok(!self.fields(self[object].shape()).any(|field| is_loose(&self[field])));
        }
        for key in self.own_keys(object)? {
            if self
                .get_own_property(object, key)?
                .is_some_and(|property| property.attributes.intersects(level.forbidden()))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Does what `for`-`of` does. Whatever one turn pins is released after it, so `visit` must store what it keeps.
    pub fn iterate(&mut self, iterable: Value, visit: impl FnMut(&mut Vm, Value) -> JsResult<()>) -> JsResult<()> {
        let method = if iterable.is_nullish() { iterable } else { self.get_cached(iterable, Key::SYMBOL_ITERATOR)? };
        self.iterate_with(iterable, method, visit)
    }

    /// Whether `iterable` is an array for which the iterator that `method` makes would only read each index in turn.
    pub fn iterates_by_index(&self, iterable: Value, method: Value) -> bool {
        self.downcast::<Array>(iterable).is_some()
            && self.is_intact(Protector::ArrayIteration)
            && self.is_builtin(method, Intrinsic::ArrayPrototype, "values")
    }

    /// As [`Vm::iterate`], where `method` is the iterable's `Symbol.iterator`.
    pub fn iterate_with(
        &mut self,
        iterable: Value,
        method: Value,
        mut visit: impl FnMut(&mut Vm, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        if !self.is_callable(method) {
            return Err(self.type_error(format!("{} is not iterable", self.describe(iterable))));
        }
        let is_pristine = self.iterates_by_index(iterable, method);
        if let Some(array) = self.downcast::<Array>(iterable).filter(|_| is_pristine) {
            let mut index = 0;
            while index < self[array].length {
                self.scope(|vm| vm.get_index(array.as_object(), index.into()).and_then(|item| visit(vm, item)))?;
                self.poll()?;
                index += 1;
            }
            return Ok(());
        }
        if let Some((table, gives_pairs)) = self.iterated_table(iterable, method) {
            return self.iterate_table(table, gives_pairs, &mut visit);
        }
        let iterator = self.call(method, iterable, &[])?;
        let Some(iterator) = iterator.as_object() else {
            return Err(self.type_error("Result of the Symbol.iterator method is not an object"));
        };
        let next = self.get(iterator, Key::NEXT)?;
        while self.scope(|vm| vm.iterate_once(iterator, next, &mut visit))? {
            self.poll()?;
        }
        Ok(())
    }

    /// The table of a map or set for which the iterator that `method` makes would only walk that, and whether it is a map.
    fn iterated_table(&self, iterable: Value, method: Value) -> Option<(Gc<Table>, bool)> {
        // That of arrays also rules out a `return` which all iterators inherit.
        let is_intact = self.is_intact(Protector::CollectionIteration) && self.is_intact(Protector::ArrayIteration);
        let collection = iterable.as_object().filter(|_| is_intact)?;
        let is_map = match self[collection].kind() {
            CellKind::Map if self.is_builtin(method, Intrinsic::MapPrototype, "entries") => true,
            CellKind::Set if self.is_builtin(method, Intrinsic::SetPrototype, "values") => false,
            _ => return None,
        };
        Some((self.wrapped_value(collection).as_internal()?, is_map))
    }

    fn iterate_table(
        &mut self,
        table: Gc<Table>,
        gives_pairs: bool,
        visit: &mut dyn FnMut(&mut Vm, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let mut cursor = self.collection_start(table);
        while let Some((key, value)) = self.collection_next(table, &mut cursor) {
            self.scope(|vm| {
                vm.pin(cursor.entries);
                let item = if gives_pairs { vm.new_array(&[key, value]).into() } else { vm.pin_value(key) };
                visit(vm, item).and_then(|()| vm.poll())
            })?;
        }
        Ok(())
    }

    fn iterate_once(
        &mut self,
        iterator: Gc<Object>,
        next: Value,
        visit: &mut impl FnMut(&mut Vm, Value) -> JsResult<()>,
    ) -> JsResult<bool> {
        let Some(item) = self.iterator_step(iterator, next)? else { return Ok(false) };
        let Err(thrown) = visit(self, item) else { return Ok(true) };
        let exception = self.catch(thrown)?;
        self.pin_value(exception);
        if let Err(thrown) = self.close_iterator(iterator) {
            self.catch(thrown)?;
        }
        Err(self.throw(exception))
    }

    /// The iterator's next value, unless it is done.
    pub fn iterator_step(&mut self, iterator: Gc<Object>, next: Value) -> JsResult<Option<Value>> {
        let result = self.call(next, iterator.into(), &[])?;
        self.require_iterator_result(result)?;
        let done = self.get_cached(result, Key::DONE)?;
        (!self.to_boolean(done)).then(|| self.get_cached(result, Key::VALUE)).transpose()
    }

    /// Tells an iterator that no more is wanted of it.
    pub fn close_iterator(&mut self, iterator: Gc<Object>) -> JsResult<()> {
        let Some(close) = self.get_method(iterator.into(), Key::RETURN)? else { return Ok(()) };
        let result = self.call(close, iterator.into(), &[])?;
        self.require_iterator_result(result)
    }

    fn require_iterator_result(&mut self, result: Value) -> JsResult<()> {
        if result.is_object() {
            Ok(())
        } else {
            Err(self.type_error(format!("Iterator result {} is not an object", self.show_value(result))))
        }
    }
}
