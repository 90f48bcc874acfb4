//! Making objects, and the one path by which their own properties are read and changed.
//!
//! Nothing here runs code, looks at prototypes, or checks attributes or extensibility: the runtime does that.

use super::shape::{Edge, RootShape};
use super::{
    AccessorPair, Array, Attributes, Cell, CellKind, Context, Field, Function, Gc, Heap, Key, Object, Place,
    PropertyCell, Shape, ShapeFlags, Storage, Table, Value, ValueList, Wrapper,
};

/// An object that gets computed keys becomes a dictionary at this many fields outside itself.
const MAX_COMPUTED_OUTLINE_FIELDS: u16 = 16;

/// A stored property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    /// An internal [`AccessorPair`] in an accessor.
    pub value: Value,
    pub attributes: Attributes,
}

impl Property {
    #[inline(always)]
    pub fn new(value: Value, attributes: Attributes) -> Property {
        Property { value, attributes }
    }

    #[inline(always)]
    pub fn accessors(self) -> Option<Gc<AccessorPair>> {
        self.attributes.contains(Attributes::ACCESSOR).then(|| Gc::at(self.value.payload()))
    }
}

impl Heap {
    /// An object of a shape without fields. The fields of its class are zero.
    ///
    /// With any other shape, the caller goes on to call [`Heap::initialize_field`] for each field.
    #[inline(always)]
    pub fn new_object(&mut self, shape: Gc<Shape>) -> Gc<Object> {
        let Shape { kind, root, storage, .. } = self[shape];
        if self[root].slack_countdown != 0 {
            self.count_down_slack(root);
        }
        let object: Gc<Object> = Gc::at(self.allocate(kind, shape.offset(), self.instance_size(shape)));
        let properties = if storage == Storage::Fields { ValueList::EMPTY } else { self.new_table(0).cast() };
        let fresh = self.fresh(object);
        (fresh.properties, fresh.elements) = (properties, ValueList::EMPTY);
        self.pin(object)
    }

    /// An object with the shape and the fields of a plain `original`, and without elements.
    pub fn copy_fields(&mut self, original: Gc<Object>) -> Gc<Object> {
        let (shape, properties) = (self[original].shape(), self[original].properties);
        let (copy, start) = (self.new_object(shape), size_of::<Object>() as u32);
        let end = 8 * u32::from(self[copy].header.size.min(self[original].header.size));
        self.copy_raw(copy.offset() + start, original.offset() + start, end - start);
        self[copy].properties = self.copy_list(properties, 0..self[properties].capacity(), self[properties].capacity());
        copy
    }

    #[cold]
    fn count_down_slack(&mut self, root: Gc<Shape>) {
        match self[root].slack_countdown {
            1 => self.finish_slack_tracking(root),
            _ => self[root].slack_countdown -= 1,
        }
    }

    /// An object of any class, without properties.
    #[inline]
    pub fn new_object_of(&mut self, kind: CellKind, prototype: Option<Gc<Object>>, inline_slots: u32) -> Gc<Object> {
        let shape = self.root_shape(kind, prototype, inline_slots);
        self.new_object(shape)
    }

    /// A closure, any other callable object, or a proxy, as `shape` says.
    #[inline(always)]
    pub fn new_function(
        &mut self,
        shape: Gc<Shape>,
        code: Option<Gc<Cell>>,
        context: Option<Gc<Context>>,
        entry: Option<Gc<Cell>>,
    ) -> Gc<Function> {
        debug_assert!(self[shape].kind >= CellKind::Proxy);
        let function: Gc<Function> = self.new_object(shape).cast();
        let fresh = self.fresh(function);
        (fresh.code, fresh.context, fresh.entry) = (code, context, entry);
        function
    }

    /// An object of a class with the layout [`Wrapper`].
    #[inline]
    pub fn new_wrapper(&mut self, kind: CellKind, prototype: Option<Gc<Object>>, value: Value) -> Gc<Object> {
        assert!(kind.is_wrapper());
        let has_own_property = matches!(kind, CellKind::StringObject | CellKind::RegExp);
        let wrapper = self.new_object_of(kind, prototype, has_own_property.into());
        self[wrapper.cast::<Wrapper>()].value = value;
        wrapper
    }

    /// The hidden value of an object with the layout [`Wrapper`].
    #[inline(always)]
    pub fn wrapped_value(&self, wrapper: Gc<Object>) -> Value {
        debug_assert!(self[wrapper].kind().is_wrapper());
        self[wrapper.cast::<Wrapper>()].value
    }

    /// The value of an accessor property, which goes with [`Attributes::ACCESSOR`].
    pub fn new_accessor_pair(&mut self, getter: Value, setter: Value) -> Value {
        let pair: Gc<AccessorPair> = self.allocate_fixed(CellKind::AccessorPair);
        (self[pair].getter, self[pair].setter) = (getter, setter);
        Value::internal(self.pin(pair))
    }

    #[inline(always)]
    pub fn shape_of(&self, object: Gc<Object>) -> &Shape {
        &self[self[object].shape()]
    }

    #[inline(always)]
    pub fn prototype_of(&self, object: Gc<Object>) -> Option<Gc<Object>> {
        self.shape_of(object).prototype
    }

    /// Reads the place of a field of the object's shape.
    #[inline(always)]
    pub fn load(&self, object: Gc<Object>, place: Place) -> Value {
        self.read_value(self.locate(object, place).1)
    }

    /// The cell that holds a place, and the place's offset in the region.
    #[inline(always)]
    fn locate(&self, object: Gc<Object>, place: Place) -> (u32, u32) {
        match place {
            Place::Inline(offset) => {
                debug_assert!(offset < 8 * self[object].header.size);
                (object.offset(), object.offset() + u32::from(offset))
            }
            Place::Outline(index) => {
                let list = self[object].properties;
                debug_assert!(u32::from(index) < self[list].capacity());
                (list.offset(), list.offset() + ValueList::VALUES_OFFSET + 8 * u32::from(index))
            }
        }
    }

    /// Replaces the value of a field of the object's shape.
    #[inline(always)]
    pub fn store_field(&mut self, object: Gc<Object>, field: Gc<Field>, value: Value) {
        self.note_overwrite(field, value);
        let (owner, slot) = self.locate(object, self[field].place);
        self.write_value(owner, slot, value);
    }

    /// The same, where the caller knows the field's `place`, and that both the old value and the new are int32s.
    #[inline(always)]
    pub fn replace_int32(&mut self, object: Gc<Object>, field: Gc<Field>, place: Place, value: Value) {
        debug_assert!(self[field].place == place && self.field_admits(field, value));
        self.note_replacement(field);
        let (owner, slot) = self.locate(object, place);
        self.write_value(owner, slot, value);
    }

    /// Gives a field its first value in this object. Fields are initialized in order.
    #[inline(always)]
    pub fn initialize_field(&mut self, object: Gc<Object>, field: Gc<Field>, value: Value) {
        let place = self[field].place;
        if let Place::Outline(index) = place
            && u32::from(index) >= self[self[object].properties].capacity()
        {
            self.grow_properties(object, index.into());
        }
        self.note_initialization(field, value);
        let (owner, slot) = self.locate(object, place);
        self.write_value(owner, slot, value);
    }

    /// Takes a transition from the object's shape to `target`, whose last field is `field`.
    #[inline(always)]
    pub fn add_field(&mut self, object: Gc<Object>, target: Gc<Shape>, field: Gc<Field>, value: Value) {
        self.initialize_field(object, field, value);
        self.set_shape(object, target);
    }

    pub const FIRST_PROPERTIES_CAPACITY: u32 = 4;

    /// Makes room in `properties` for `index`. Capacities are powers of two.
    #[inline(never)]
    pub fn grow_properties(&mut self, object: Gc<Object>, index: u32) {
        let list = self[object].properties;
        self[object].properties = self.copy_list(
            list,
            0..self[list].capacity(),
            (index + 1).next_power_of_two().max(Heap::FIRST_PROPERTIES_CAPACITY),
        );
    }

    #[inline(always)]
    pub(super) fn set_shape(&mut self, object: Gc<Object>, shape: Gc<Shape>) {
        self[object].header.word = shape.offset();
    }

    /// The stored property for `key`. An array's `length` and the elements of exotic objects are not stored.
    #[inline]
    pub fn own_property(&self, object: Gc<Object>, key: Key) -> Option<Property> {
        key.as_index().map_or_else(|| self.named_property(object, key), |index| self.own_element(object, index))
    }

    /// The same for a key that is no index.
    #[inline(always)]
    pub fn named_property(&self, object: Gc<Object>, key: Key) -> Option<Property> {
        let shape = &self[self[object].shape()];
        let table = if shape.storage == Storage::Fields { shape.fields? } else { self.cell_table(object) };
        let entry = self.table_find_key(table, key)?;
        let value = self.table_value(table, entry);
        match shape.storage {
            Storage::Fields if entry >= u32::from(shape.field_count) => None,
            Storage::Fields => Some(self.field_property(object, Gc::at(value.payload()))),
            Storage::Dictionary => Some(Property::new(value, self.table_attributes(table, entry))),
            Storage::Watched => self.cell_property(value.as_internal()?),
        }
    }

    #[inline(always)]
    fn field_property(&self, object: Gc<Object>, field: Gc<Field>) -> Property {
        Property::new(self.load(object, self[field].place), self[field].attributes)
    }

    #[inline]
    pub(super) fn table_property(&self, table: Gc<Table>, key: Key) -> Option<Property> {
        let entry = self.table_find_key(table, key)?;
        Some(Property::new(self.table_value(table, entry), self.table_attributes(table, entry)))
    }

    #[inline(always)]
    fn cell_property(&self, cell: Gc<PropertyCell>) -> Option<Property> {
        (!self[cell].is_absent()).then(|| Property::new(self[cell].value, self[cell].attributes))
    }

    /// Every stored property but the elements, oldest first, private ones included.
    pub fn named_properties(&self, object: Gc<Object>) -> Vec<(Key, Property)> {
        let count = self.shape_of(object).field_count;
        let mut all = Vec::with_capacity(count.max(8).into());
        self.for_each_named(object, |key, property| all.push((key, property)));
        all
    }

    /// Tells `visit` of the same.
    #[inline(always)]
    pub fn for_each_named(&self, object: Gc<Object>, mut visit: impl FnMut(Key, Property)) {
        let shape = self[object].shape();
        if self[shape].storage == Storage::Fields {
            return self.fields(shape).for_each(|field| visit(self[field].key, self.field_property(object, field)));
        }
        for (key, stored) in self.table_properties(self.cell_table(object)) {
            let property = match self[shape].storage {
                Storage::Watched => stored.value.as_internal().and_then(|cell| self.cell_property(cell)),
                _ => Some(stored),
            };
            property.into_iter().for_each(|property| visit(key, property));
        }
    }

    /// Gives a plain object without properties those of `source`, if that is a large dictionary of plain ones.
    pub fn copy_dictionary(&mut self, object: Gc<Object>, source: Gc<Object>) -> bool {
        let is_plain =
            |(key, property): (Key, Property)| key.as_string().is_some() && property.attributes == Attributes::DEFAULT;
        let (shape, table) = (self[object].shape(), self.cell_table(source));
        let is_copied = (self.shape_of(source).storage, self[source].kind()) == (Storage::Dictionary, CellKind::Object)
            && (self[shape].storage, self[shape].field_count) == (Storage::Fields, 0)
            && self[table].len() > MAX_COMPUTED_OUTLINE_FIELDS.into()
            && !self.has_stored_elements(source)
            && self.table_properties(table).all(is_plain);
        if is_copied {
            self.make_dictionary(object);
            self.collection_copy(self.cell_table(object), table);
        }
        is_copied
    }

    /// An array of the enumerable names of a dictionary. The kind of `shape` is packed and any.
    pub fn new_array_of_names(&mut self, shape: Gc<Shape>, dictionary: Gc<Object>) -> Gc<Array> {
        let table = self.cell_table(dictionary);
        let array = self.new_array_with_capacity(shape, 0, self[table].len());
        let (list, mut count) = (self[array].object.elements, 0);
        for entry in self[table].first..self[table].used {
            let key = self.read_value(self[table].key_slot(entry));
            if key.is_string() && self.table_attributes(table, entry).contains(Attributes::ENUMERABLE) {
                self.set_list_value(list, count, key);
                count += 1;
            }
        }
        self[array].length = count;
        array
    }

    /// Whether the object stores any element, or any enumerable property with a name.
    pub fn has_enumerable_property(&self, object: Gc<Object>) -> bool {
        let mut has_one = self.has_stored_elements(object);
        self.for_each_named(object, |key, property| {
            has_one |= property.attributes.contains(Attributes::ENUMERABLE) && key.as_string().is_some()
        });
        has_one
    }

    pub(super) fn table_properties(&self, table: Gc<Table>) -> impl Iterator<Item = (Key, Property)> {
        self.table_entries(table).map(move |(entry, key, value)| {
            (Key::from_raw(key), Property::new(value, self.table_attributes(table, entry)))
        })
    }

    /// Stores `value` if the object has a writable data property for the name or symbol `key`, and gives whether it did.
    #[inline]
    pub fn replace_own_value(&mut self, object: Gc<Object>, key: Key, value: Value) -> bool {
        let is_writable =
            |attributes: Attributes| attributes & (Attributes::WRITABLE | Attributes::LAZY) == Attributes::WRITABLE;
        let (shape, table) = (self[object].shape(), self.cell_table(object));
        match self[shape].storage {
            Storage::Fields => self
                .find_field(shape, key)
                .filter(|&field| is_writable(self[field].attributes))
                .map(|field| self.store_field(object, field, value)),
            Storage::Dictionary => self
                .table_find_key(table, key)
                .filter(|&entry| is_writable(self.table_attributes(table, entry)))
                .map(|entry| self.table_set_value(table, entry, value)),
            Storage::Watched => self
                .find_cell(object, key)
                .filter(|&cell| !self[cell].is_absent() && is_writable(self[cell].attributes))
                .map(|cell| self.store_cell(cell, value)),
        }
        .is_some()
    }

    /// Adds a property that the object lacks.
    #[inline]
    pub fn add_property(&mut self, object: Gc<Object>, key: Key, value: Value, attributes: Attributes) {
        if let Some(index) = key.as_index() {
            return self.put_element(object, index, Property::new(value, attributes));
        }
        let shape = self[object].shape();
        match self[shape].storage {
            Storage::Fields => match self.transition(shape, key, attributes) {
                Some(target) => self.add_field(object, target, self.last_field(target), value),
                None => {
                    self.make_dictionary(object);
                    self.table_add_key(self.cell_table(object), key, value, attributes);
                }
            },
            Storage::Dictionary => self.table_add_key(self.cell_table(object), key, value, attributes),
            Storage::Watched => self.add_watched(object, key, value, attributes),
        }
    }

    /// Adds the property, or replaces its value and attributes.
    pub fn put_property(&mut self, object: Gc<Object>, key: Key, value: Value, attributes: Attributes) {
        if key.as_index().is_some() || self.own_property(object, key).is_none() {
            return self.add_property(object, key, value, attributes);
        }
        let shape = self[object].shape();
        match self[shape].storage {
            Storage::Fields => {
                match self.find_field(shape, key).filter(|&field| self[field].attributes == attributes) {
                    Some(field) if self.load(object, self[field].place) == value => {}
                    Some(field) => self.store_field(object, field, value),
                    None => self.replay(object, self.describe_root(shape), |_, other, property| {
                        if other == key { Property::new(value, attributes) } else { property }
                    }),
                }
            }
            Storage::Dictionary => self.put_in_table(self.cell_table(object), key, Property::new(value, attributes)),
            Storage::Watched => {
                let cell = self.ensure_cell(object, key);
                self.redefine_cell(object, cell, value, attributes);
            }
        }
    }

    pub(super) fn put_in_table(&mut self, table: Gc<Table>, key: Key, property: Property) {
        match self.table_find_key(table, key) {
            Some(entry) => {
                self.table_set_value(table, entry, property.value);
                self.table_set_attributes(table, entry, property.attributes);
            }
            None => self.table_add_key(table, key, property.value, property.attributes),
        }
    }

    /// Removes the property if it is there.
    pub fn remove_property(&mut self, object: Gc<Object>, key: Key) {
        if let Some(index) = key.as_index() {
            return self.remove_element(object, index);
        }
        if self.named_property(object, key).is_some() {
            self.remove_present(object, key);
        }
    }

    /// The same for a name or symbol that the object has.
    #[inline]
    pub fn remove_present(&mut self, object: Gc<Object>, key: Key) {
        if self.shape_of(object).storage == Storage::Watched {
            let cell = self.ensure_cell(object, key);
            return self.delete_cell(object, cell);
        }
        if self.remove_field(object, key).is_none() {
            self.make_dictionary(object);
            self.table_remove_key(self.cell_table(object), key);
        }
    }

    /// Moves a small record to the shape that lacks `key`, if others of its shape have lost that key before.
    fn remove_field(&mut self, object: Gc<Object>, key: Key) -> Option<()> {
        let shape = self[object].shape();
        let target = self.shape_without(shape, key)?;
        let start = self.table_find_key(self[shape].fields?, key)?;
        for position in start..u32::from(self[shape].field_count) {
            // The object may come back to this shape, with other values.
            let field = self.field_at(shape, position);
            self.note_replacement(field);
            let value = self.load(object, self[field].place);
            if position > start {
                self.store_field(object, self.field_at(target, position - 1), value);
            }
        }
        let (owner, slot) = self.locate(object, self[self.last_field(shape)].place);
        self.write_value(owner, slot, Value::UNDEFINED);
        self.set_shape(object, target);
        Some(())
    }

    /// Called before a key that the program computed is added: many of those mean that the object is a hash table.
    #[inline]
    pub fn expect_computed_key(&mut self, object: Gc<Object>) {
        let shape = self.shape_of(object);
        if shape.field_count >= u16::from(self[shape.root].inline_capacity) + MAX_COMPUTED_OUTLINE_FIELDS {
            self.make_dictionary(object);
        }
    }

    /// Called when a fixed name is read and no cache can help. A dictionary that keeps its keys through many such
    /// reads is really a record, such as a set of options, and becomes watched so that caches can describe it.
    #[inline]
    pub fn note_named_read(&mut self, object: Gc<Object>) {
        const MIN_READS: u32 = 64;
        if self.shape_of(object).storage != Storage::Dictionary || self[object].kind() != CellKind::Object {
            return;
        }
        let table = self.cell_table(object);
        let table = &mut self[table];
        let has_same_keys = std::mem::replace(&mut table.used_at_reads, table.used as u8) == table.used as u8;
        table.named_reads = if has_same_keys { table.named_reads.saturating_add(1) } else { 0 };
        if u32::from(table.named_reads) > MIN_READS + 8 * table.used {
            self.watch(object);
        }
    }

    /// Moves the object's fields, if it has its properties in fields, to a hash table.
    pub fn make_dictionary(&mut self, object: Gc<Object>) {
        let shape = self[object].shape();
        if self[shape].storage != Storage::Fields {
            return;
        }
        let table = self.new_table(u32::from(self[shape].field_count) + 1);
        for (key, property) in self.named_properties(object) {
            self.table_add_key(table, key, property.value, property.attributes);
        }
        let dictionary = self.shared_root(RootShape {
            storage: Storage::Dictionary,
            inline_capacity: 0,
            ..self.describe_root(shape)
        });
        self.replace_storage(object, dictionary, table);
    }

    pub(super) fn replace_storage(&mut self, object: Gc<Object>, shape: Gc<Shape>, table: Gc<Table>) {
        self.leave_shape(self[object].shape());
        let (start, end) = (self[object].kind().fixed_size(), 8 * u32::from(self[object].header.size));
        self.slice_mut::<u8>(object.offset() + start, end - start).fill(0);
        self[object].properties = table.cast();
        self.set_shape(object, shape);
    }

    /// Takes an object with fields from `root` through the transitions for its properties, as `change` gives them.
    fn replay(&mut self, object: Gc<Object>, root: RootShape, change: impl Fn(&Heap, Key, Property) -> Property) {
        let properties = self.named_properties(object);
        let old = self[object].shape();
        // Code keeps what it read from a constant field across calls, but stores will now go to other fields.
        (0..self[old].field_count.into()).for_each(|position| self.note_replacement(self.field_at(old, position)));
        self.leave_shape(old);
        let root = self.shared_root(root);
        self.set_shape(object, root);
        for (key, property) in properties {
            let Property { value, attributes } = change(self, key, property);
            self.add_property(object, key, value, attributes);
            let shape = self[object].shape();
            if self[shape].storage == Storage::Fields {
                // The object may have been here before, with another value.
                self.note_overwrite(self.last_field(shape), value);
            }
        }
    }

    /// Removes all named properties and gives them, so that others can come before them.
    pub fn take_named_properties(&mut self, object: Gc<Object>) -> Vec<(Key, Property)> {
        let shape = self[object].shape();
        let Shape { storage, field_count, .. } = self[shape];
        if (storage, field_count) == (Storage::Fields, 0) {
            return Vec::new();
        }
        let properties = self.named_properties(object);
        if storage == Storage::Fields {
            (0..field_count.into()).for_each(|position| self.note_replacement(self.field_at(shape, position)));
            self.leave_shape(shape);
            let root = self.shared_root(self.describe_root(shape));
            self.set_shape(object, root);
        } else {
            properties.iter().for_each(|&(key, _)| self.remove_property(object, key));
        }
        properties
    }

    /// Links the object to another prototype. The caller has ruled out a cycle.
    pub fn set_prototype(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) {
        if self.prototype_of(object) == prototype {
            return;
        }
        // Polyfills try whether an array can inherit elements, which need not slow the others.
        let mut chain = std::iter::successors(prototype, |&above| self.prototype_of(above));
        if self[object].kind() == CellKind::Array && chain.any(|above| self.may_have_elements(above)) {
            self.make_elements_sparse(object);
        }
        let shape = self[object].shape();
        let root = RootShape { prototype, ..self.describe_root(shape) };
        match self[shape].storage {
            Storage::Fields => self.replay(object, root, |_, _, property| property),
            Storage::Watched => self.relink_watched(object, prototype),
            Storage::Dictionary => {
                self.leave_shape(shape);
                let relinked = self.shared_root(root);
                self.set_shape(object, relinked);
            }
        }
    }

    /// Moves the object to the shape that has `flags` in place of its own.
    pub fn set_shape_flags(&mut self, object: Gc<Object>, flags: ShapeFlags) {
        let is_restricted = flags.intersects(ShapeFlags::NOT_EXTENSIBLE | ShapeFlags::READ_ONLY_LENGTH);
        if is_restricted && self.elements_kind(object).is_dense() {
            // Caches add dense elements without looking at flags.
            self.make_elements_sparse(object);
        }
        let shape = self[object].shape();
        let varied = self.vary_shape(shape, self[shape].elements_kind, flags);
        self.set_shape(object, varied);
    }

    /// Makes the object not extensible, and takes `removed` from the attributes of all its public properties.
    pub fn restrict(&mut self, object: Gc<Object>, removed: Attributes) {
        let shape = self[object].shape();
        let Shape { kind, storage, root, field_count, .. } = self[shape];
        // While spare slots are counted, objects of one shape differ in size.
        if (kind, storage) != (CellKind::Object, Storage::Fields)
            || self[object].elements != ValueList::EMPTY
            || self[root].slack_countdown != 0
        {
            return self.restrict_each_property(object, removed);
        }
        let Some(target) = self.follow(shape, Edge::restrict(removed)) else {
            self.restrict_each_property(object, removed);
            let target = self[object].shape();
            if target != shape && self[target].storage == Storage::Fields {
                self.add_edge(shape, Edge::restrict(removed), target);
            }
            return;
        };
        for position in 0..field_count.into() {
            let field = self.field_at(target, position);
            self.note_initialization(field, self.load(object, self[field].place));
        }
        self.set_shape(object, target);
    }

    fn restrict_each_property(&mut self, object: Gc<Object>, removed: Attributes) {
        let mut flags = self.shape_of(object).flags | ShapeFlags::NOT_EXTENSIBLE;
        if self[object].kind() == CellKind::Array && removed.contains(Attributes::WRITABLE) {
            flags |= ShapeFlags::READ_ONLY_LENGTH;
        }
        let change = |heap: &Heap, key, property: Property| match heap.is_private(key) {
            true => property,
            false => Property::new(property.value, property.attributes - removed),
        };
        self.restrict_elements(object, removed);
        let mut changing = self.sparse_table(object).map_or(Vec::new(), |table| self.table_properties(table).collect());
        let (shape, named) = (self[object].shape(), self.named_properties(object));
        if self[shape].storage != Storage::Fields {
            changing.extend(named);
        } else if named.iter().any(|&(key, property)| change(self, key, property) != property) {
            self.replay(object, RootShape { flags, ..self.describe_root(shape) }, change);
        }
        self.set_shape_flags(object, flags);
        for (key, property) in changing {
            let Property { value, attributes } = change(self, key, property);
            self.put_property(object, key, value, attributes);
        }
    }
}
