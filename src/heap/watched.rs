//! Watched objects, which keep each property in a cell, and the lookups that caches may remember.

use super::shape::RootShape;
use super::{
    Array, Attributes, Cause, CellKind, ElementsKind, Field, Gc, Header, Heap, Key, Kinds, Object, Protector,
    Retirement, Shape, ShapeFlags, Storage, Table, Value, ValueList,
};

/// What is known about a property cell's value. It only moves down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
pub enum CellState {
    /// Absent: records a failed lookup, and holds the hole.
    Uninitialized,
    /// Absent after a deletion, so the name never earns constancy again. Holds the hole.
    Deleted,
    /// Declared, and not yet assigned.
    Undefined,
    Constant,
    /// Every value was of the cell's `kinds`, and had its `value_shape` if an object.
    ConstantType,
    Mutable,
    /// Retired: holds the hole, and no object has it any more.
    Invalidated,
}

/// One property of a watched object.
///
/// A cache that loads from it checks that `value` is not the hole; one that relies on its absence checks
/// [`PropertyCell::is_absent`]; one that stores to it, or adds the key below it, checks [`PropertyCell::is_writable`].
/// A cell never changes between data and accessor, and an accessor's pair never changes.
#[repr(C)]
pub struct PropertyCell {
    pub header: Header,
    pub value: Value,
    pub key: Key,
    pub state: CellState,
    /// An absent cell is writable, and a retired one is not.
    pub attributes: Attributes,
    /// In the state `ConstantType`: one kind, or both kinds of number.
    pub kinds: Kinds,
    /// In the state `ConstantType`, for objects. Trust it only while it is stable.
    pub value_shape: Option<Gc<Shape>>,
    /// The protectors that break when it changes.
    pub(super) protects: u16,
    /// A cache reached it from lower in a chain.
    pub is_inherited: bool,
}

impl PropertyCell {
    #[inline(always)]
    pub fn is_absent(&self) -> bool {
        self.state <= CellState::Deleted
    }

    #[inline(always)]
    pub fn is_retired(&self) -> bool {
        self.state == CellState::Invalidated
    }

    #[inline(always)]
    pub fn is_writable(&self) -> bool {
        self.attributes.contains(Attributes::WRITABLE)
    }
}

/// Where a named key leads, for every object of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// An own property, which may be an accessor.
    Field(Gc<Field>),
    /// A property of the watched `holder`, which is the receiver or on its chain, until the cell is retired.
    Cell {
        cell: Gc<PropertyCell>,
        holder: Gc<Object>,
    },
    /// No property, until the cell is retired.
    Absent(Gc<PropertyCell>),
    /// No property, as the shape alone shows: it has no prototype, or the key is never inherited.
    Missing,
    /// An array's own `length`.
    ArrayLength,
    Uncacheable(Uncacheable),
}

/// Why a lookup cannot be remembered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncacheable {
    Dictionary,
    Proxy,
    /// An array index, an inherited array's `length`, or what may be a number on a typed array.
    Exotic,
    /// The property has not been made yet.
    Lazy,
    /// No cache has made this lookup since the chain last changed.
    Unprepared,
}

/// The keys that `for`-`in` visits in objects of a shape, inherited ones included.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    shape: Gc<Shape>,
    keys: Gc<Array>,
    /// It holds until a prototype's keys change again.
    prototype_changes: u64,
}

/// An object stops recording absent keys when it has this many cells.
const MAX_CELLS_WITH_ABSENT: u32 = 1 << 13;

impl Heap {
    /// Makes `object` keep its properties in cells from now on.
    pub fn watch(&mut self, object: Gc<Object>) {
        let shape = self[object].shape();
        if self[shape].storage == Storage::Watched {
            return;
        }
        let properties = self.named_properties(object);
        let table = self.new_table(properties.len() as u32);
        for (key, property) in properties {
            let cell = self.new_cell(key, property.value, property.attributes);
            self.table_add_key(table, key, Value::internal(cell), Attributes::empty());
        }
        let own_shape = self.new_root(RootShape { storage: Storage::Watched, ..self.describe_root(shape) });
        self[own_shape].owner = Some(object);
        self.replace_storage(object, own_shape, table);
    }

    /// Makes `object` watched, and sees to it that any element it gets is noticed.
    pub fn use_as_prototype(&mut self, object: Gc<Object>) {
        if self[self[object].shape()].is_prototype {
            return;
        }
        self.watch(object);
        let shape = self[object].shape();
        self[shape].is_prototype = true;
        if self.may_have_elements(object) {
            self.break_protector(Protector::NoPrototypeElements);
        } else if self[shape].elements_kind != ElementsKind::Sparse {
            // No cache stores to sparse elements, so the first one is sure to be noticed.
            self.make_elements_sparse(object);
        }
    }

    /// Notes that arrays with a list of elements inherit from `prototype` and from those above it.
    pub(super) fn use_above_arrays(&mut self, mut prototype: Option<Gc<Object>>) {
        while let Some(object) = prototype.filter(|&object| !self.shape_of(object).is_above_arrays) {
            let shape = self[object].shape();
            self[shape].is_above_arrays = true;
            // Dense elements were there once, and caches may store more.
            if self.may_have_elements(object) || self[shape].elements_kind != ElementsKind::Sparse {
                self.break_protector(Protector::NoArrayPrototypeElements);
            }
            prototype = self[shape].prototype;
        }
    }

    pub(super) fn may_have_elements(&self, object: Gc<Object>) -> bool {
        match self[object].kind() {
            CellKind::StringObject if self.wrapped_value(object) == Key::EMPTY.raw() => {
                self.has_stored_elements(object)
            }
            kind => kind.has_exotic_elements() || self.has_stored_elements(object),
        }
    }

    pub(super) fn cell_table(&self, object: Gc<Object>) -> Gc<Table> {
        self[object].properties.cast()
    }

    /// The cell that a watched object has for `key`. It may be absent.
    #[inline]
    pub fn find_cell(&self, object: Gc<Object>, key: Key) -> Option<Gc<PropertyCell>> {
        debug_assert_eq!(self[self[object].shape()].storage, Storage::Watched);
        let table = self.cell_table(object);
        self.table_value(table, self.table_find_key(table, key)?).as_internal()
    }

    /// The cell that a watched object has for `key`, which is made absent if there is none.
    pub fn ensure_cell(&mut self, object: Gc<Object>, key: Key) -> Gc<PropertyCell> {
        self.find_cell(object, key).unwrap_or_else(|| self.add_absent_cell(object, key, CellState::Uninitialized))
    }

    /// Whether a watched object has no cell for `key`, and too many to record that it is absent.
    pub fn is_too_crowded_for(&self, object: Gc<Object>, key: Key) -> bool {
        self[self.cell_table(object)].len() >= MAX_CELLS_WITH_ABSENT && self.find_cell(object, key).is_none()
    }

    fn add_absent_cell(&mut self, object: Gc<Object>, key: Key, state: CellState) -> Gc<PropertyCell> {
        let cell = self.new_cell(key, Value::HOLE, Attributes::WRITABLE);
        self[cell].state = state;
        self.table_add_key(self.cell_table(object), key, Value::internal(cell), Attributes::empty());
        cell
    }

    fn new_cell(&mut self, key: Key, value: Value, attributes: Attributes) -> Gc<PropertyCell> {
        let cell: Gc<PropertyCell> = self.allocate_fixed(CellKind::PropertyCell);
        let fresh = &mut self[cell];
        (fresh.key, fresh.value, fresh.attributes) = (key, value, attributes);
        fresh.state = if value.is_undefined() { CellState::Undefined } else { CellState::Constant };
        cell
    }

    /// Stores to a cell that holds a data property, and moves its state down as far as needed.
    #[inline(always)]
    pub fn store_cell(&mut self, cell: Gc<PropertyCell>, value: Value) {
        let current = &self[cell];
        let keeps_state = match current.state {
            CellState::Mutable => true,
            CellState::ConstantType => {
                current.kinds.intersects(value.kind()) && self.has_shape_if_object(value, current.value_shape)
            }
            _ => current.value == value,
        };
        if !keeps_state {
            self.move_cell_down(cell, value);
        }
        self[cell].value = value;
    }

    #[cold]
    fn move_cell_down(&mut self, cell: Gc<PropertyCell>, value: Value) {
        let PropertyCell { value: old, state: from, key, .. } = self[cell];
        let kinds = old.kind() | value.kind() | self[cell].kinds;
        let value_shape = value.as_object().map(|object| self[object].shape());
        let shares_type = match value_shape {
            _ if Kinds::NUMBER.contains(kinds) => true,
            _ if from != CellState::Constant || kinds != value.kind() => false,
            Some(shape) => self[shape].is_stable && self.has_shape_if_object(old, value_shape),
            None => true,
        };
        let to = match from {
            CellState::Undefined => CellState::Constant,
            _ if shares_type => CellState::ConstantType,
            _ => CellState::Mutable,
        };
        let changed = &mut self[cell];
        changed.state = to;
        (changed.kinds, changed.value_shape) =
            if to == CellState::ConstantType { (kinds, value_shape) } else { (Kinds::empty(), None) };
        self.break_protectors(self[cell].protects);
        self.invalidate(cell, |heap| Cause::CellChanged { name: heap.explained_key(key), from, to });
    }

    /// Where the keys that `for`-`in` visits in `object` are kept, if they follow from its shape and its prototypes.
    #[inline(always)]
    fn listing_position(&self, object: Gc<Object>) -> Option<usize> {
        let is_plain = (self[object].kind(), self.shape_of(object).storage) == (CellKind::Object, Storage::Fields)
            && self[object].elements == ValueList::EMPTY
            && self.is_intact(Protector::NoPrototypeElements);
        is_plain.then(|| (self[object].shape().offset().wrapping_mul(0x9E37_79B9) >> 28) as usize)
    }

    /// The keys that were lately listed for such an object, if they still hold.
    #[inline(always)]
    pub fn recent_listing(&mut self, object: Gc<Object>) -> Option<Gc<Array>> {
        let position = self.listing_position(object)?;
        let Listing { shape, keys, prototype_changes } = self.recent().listings[position]?;
        (shape == self[object].shape() && prototype_changes == self.prototype_changes).then_some(keys)
    }

    /// Keeps the keys that `for`-`in` visits in `object`, in an array that no script sees.
    pub fn keep_listing(&mut self, object: Gc<Object>, keys: Gc<Array>) {
        if let Some(position) = self.listing_position(object) {
            let listing = Listing { shape: self[object].shape(), keys, prototype_changes: self.prototype_changes };
            self.recent().listings[position] = Some(listing);
        }
    }

    /// Called before a watched object's keys, their attributes or its prototype change.
    fn forget_enumerability(&mut self, object: Gc<Object>) {
        let shape = self[object].shape();
        self[shape].has_nothing_enumerable = false;
        self.prototype_changes += u64::from(self[shape].is_prototype);
    }

    /// Adds a property to a watched object that lacks it.
    pub(super) fn add_watched(&mut self, object: Gc<Object>, key: Key, value: Value, attributes: Attributes) {
        self.forget_enumerability(object);
        let table = self.cell_table(object);
        let cell = self.new_cell(key, value, attributes);
        if let Some(absent) = self.find_cell(object, key) {
            if self[absent].state == CellState::Deleted && !attributes.contains(Attributes::ACCESSOR) {
                self[cell].state = CellState::Mutable;
            }
            self.break_protectors(self[absent].protects);
            self.retire(absent, Retirement::Defined);
            self.table_remove_key(table, key);
        }
        self.table_add_key(table, key, Value::internal(cell), Attributes::empty());

        let shape = &self[self[object].shape()];
        if shape.was_walked && !self.is_private(key) {
            let mut holder = shape.prototype;
            while let Some(above) = holder {
                holder = self.prototype_of(above);
                let Some(shadowed) = self.find_cell(above, key) else { continue };
                if self[shadowed].is_inherited {
                    self.renew_cell(above, shadowed, Retirement::Shadowed);
                }
                if self.find_cell(above, key).is_some_and(|cell| !self[cell].is_absent()) {
                    break;
                }
            }
        }
    }

    /// Gives a present cell a new value and attributes.
    pub(super) fn redefine_cell(
        &mut self,
        object: Gc<Object>,
        cell: Gc<PropertyCell>,
        value: Value,
        attributes: Attributes,
    ) {
        self.forget_enumerability(object);
        let PropertyCell { key, attributes: old, value: old_value, protects, .. } = self[cell];
        if old.contains(Attributes::LAZY) {
            // No cache has seen a lazy cell, so the first real value starts its history.
            let fresh = self.new_cell(key, value, attributes);
            self[fresh].protects = protects;
            return self.install_cell(object, fresh);
        }
        if (old | attributes).contains(Attributes::ACCESSOR) && old_value != value {
            self.break_protectors(protects);
            self.retire(cell, Retirement::Redefined);
            let fresh = self.new_cell(key, value, attributes);
            return self.install_cell(object, fresh);
        }
        self.store_cell(cell, value);
        self[cell].attributes = attributes;
        if (old ^ attributes).contains(Attributes::WRITABLE) {
            self.invalidate(cell, |heap| Cause::ReadOnlyChanged { name: heap.explained_key(key) });
        }
    }

    pub(super) fn delete_cell(&mut self, object: Gc<Object>, cell: Gc<PropertyCell>) {
        self.forget_enumerability(object);
        let (key, table) = (self[cell].key, self.cell_table(object));
        self.break_protectors(self[cell].protects);
        self.retire(cell, Retirement::Deleted);
        self.table_remove_key(table, key);
        if self[table].len() < MAX_CELLS_WITH_ABSENT {
            self.add_absent_cell(object, key, CellState::Deleted);
        }
    }

    /// Retires the global object's cell for a name that a new top-level `let`, `const` or `class` hides.
    pub fn shadow_global(&mut self, global: Gc<Object>, key: Key) {
        let Some(cell) = self.find_cell(global, key) else { return };
        let successor = self.renew_cell(global, cell, Retirement::LexicalDeclaration);
        let successor = &mut self[successor];
        if !successor.is_absent() && successor.protects == 0 && !successor.attributes.contains(Attributes::ACCESSOR) {
            successor.state = CellState::Mutable;
        }
    }

    /// Retires a cell whose property stays as it is, and gives its successor.
    fn renew_cell(&mut self, object: Gc<Object>, cell: Gc<PropertyCell>, why: Retirement) -> Gc<PropertyCell> {
        let PropertyCell { key, value, attributes, state, kinds, value_shape, protects, .. } = self[cell];
        let successor = self.new_cell(key, value, attributes);
        let fresh = &mut self[successor];
        (fresh.state, fresh.kinds, fresh.value_shape, fresh.protects) = (state, kinds, value_shape, protects);
        self.retire(cell, why);
        self.install_cell(object, successor);
        successor
    }

    fn install_cell(&mut self, object: Gc<Object>, cell: Gc<PropertyCell>) {
        let table = self.cell_table(object);
        let entry = self.table_find_key(table, self[cell].key).expect("the cell replaces another");
        self.table_set_value(table, entry, Value::internal(cell));
    }

    fn retire(&mut self, cell: Gc<PropertyCell>, why: Retirement) {
        let retired = &mut self[cell];
        let (key, from) = (retired.key, retired.state);
        (retired.value, retired.state, retired.attributes) = (Value::HOLE, CellState::Invalidated, Attributes::empty());
        self.invalidate(cell, |heap| Cause::CellRetired { name: heap.explained_key(key), from, why });
    }

    /// Gives a watched object another prototype, and retires whatever was found by way of the old one.
    pub(super) fn relink_watched(&mut self, object: Gc<Object>, prototype: Option<Gc<Object>>) {
        self.forget_enumerability(object);
        let shape = self[object].shape();
        self.break_protectors(self[shape].protects);
        let mut holder = self[shape].was_walked.then_some(object);
        while let Some(current) = holder {
            let cells = self.table_entries(self.cell_table(current)).filter_map(|(_, _, cell)| cell.as_internal());
            let is_stale = |cell: &PropertyCell| if current == object { cell.is_absent() } else { cell.is_inherited };
            for cell in cells.filter(|&cell: &Gc<PropertyCell>| is_stale(&self[cell])).collect::<Vec<_>>() {
                self.renew_cell(current, cell, Retirement::Relinked);
            }
            holder = self.prototype_of(current);
        }
        self.leave_shape(shape);
        let relinked = self.copy_watched_shape(shape, RootShape { prototype, ..self.describe_root(shape) });
        self[relinked].was_walked = false;
        self.set_shape(object, relinked);
    }

    /// Looks `key` up for a cache, and arranges that whatever would change the answer retires its cell.
    ///
    /// It may allocate an absent cell, but runs no code and changes nothing that a script can see.
    pub fn lookup_for_cache(&mut self, shape: Gc<Shape>, key: Key) -> Lookup {
        let answer = self.cacheable_lookup(shape, key);
        if answer != Lookup::Uncacheable(Uncacheable::Unprepared) {
            return answer;
        }
        let mut holder = self[shape].owner.or(self[shape].prototype);
        while let Some(object) = holder {
            holder = self.prototype_of(object).filter(|_| !self.is_private(key));
            let mut found = self.find_cell(object, key).filter(|&cell| holder.is_none() || !self[cell].is_absent());
            if found.is_none() && holder.is_none() && self[self.cell_table(object)].len() < MAX_CELLS_WITH_ABSENT {
                found = Some(self.add_absent_cell(object, key, CellState::Uninitialized));
            }
            if found.is_none_or(|cell| self[cell].is_absent()) {
                let walked = self[object].shape();
                self[walked].was_walked = true;
            }
            if let Some(cell) = found {
                if Some(object) != self[shape].owner && !self.is_permanent_global(object, cell) {
                    self[cell].is_inherited = true;
                }
                break;
            }
        }
        self.cacheable_lookup(shape, key)
    }

    /// Code uses such a cell without depending on it, so it must never be retired.
    fn is_permanent_global(&self, holder: Gc<Object>, cell: Gc<PropertyCell>) -> bool {
        let cell = &self[cell];
        self[holder].kind() == CellKind::Global
            && !cell.is_absent()
            && !cell.attributes.contains(Attributes::CONFIGURABLE)
    }

    /// What [`Heap::lookup_for_cache`] would answer, if it would have nothing to arrange. Changes nothing.
    pub fn cacheable_lookup(&self, shape: Gc<Shape>, key: Key) -> Lookup {
        let receiver = &self[shape];
        let is_private = self.is_private(key);
        if receiver.kind == CellKind::Array && key == Key::LENGTH {
            return Lookup::ArrayLength;
        }
        match receiver.storage {
            Storage::Dictionary => return Lookup::Uncacheable(Uncacheable::Dictionary),
            Storage::Watched => {}
            Storage::Fields => match (self.intercepts(receiver, key), self.find_field(shape, key)) {
                (Some(why), _) => return Lookup::Uncacheable(why),
                (None, Some(field)) => return Lookup::Field(field),
                (None, None) if is_private || receiver.prototype.is_none() => return Lookup::Missing,
                (None, None) => {}
            },
        }

        let mut holder = receiver.owner.or(receiver.prototype);
        let mut is_prepared = true;
        while let Some(object) = holder {
            let shape = &self[self[object].shape()];
            if let Some(why) = self.intercepts(shape, key) {
                return Lookup::Uncacheable(why);
            }
            holder = shape.prototype.filter(|_| !is_private);
            let found = self.find_cell(object, key).filter(|&cell| holder.is_none() || !self[cell].is_absent());
            is_prepared &= shape.was_walked || found.is_some_and(|cell| !self[cell].is_absent());
            let Some(cell) = found else { continue };
            is_prepared &= self[cell].is_inherited || Some(object) == receiver.owner;
            return match &self[cell] {
                lazy if lazy.attributes.contains(Attributes::LAZY) => Lookup::Uncacheable(Uncacheable::Lazy),
                _ if !is_prepared => break,
                absent if absent.is_absent() => Lookup::Absent(cell),
                _ => Lookup::Cell { cell, holder: object },
            };
        }
        Lookup::Uncacheable(Uncacheable::Unprepared)
    }

    /// Whether objects of `shape` answer for `key` in some way of their own.
    fn intercepts(&self, shape: &Shape, key: Key) -> Option<Uncacheable> {
        if shape.kind.is_proxy() && !self.is_private(key) {
            Some(Uncacheable::Proxy)
        } else if shape.flags.contains(ShapeFlags::LAZY_FUNCTION) && key.is_lazy_on_functions() {
            Some(Uncacheable::Lazy)
        } else if key.as_index().is_some()
            || (shape.kind == CellKind::Array && key == Key::LENGTH)
            || (shape.kind.is_typed_array() && self.may_be_numeric(key))
        {
            Some(Uncacheable::Exotic)
        } else {
            None
        }
    }
}

impl Key {
    /// Whether a function with [`ShapeFlags::LAZY_FUNCTION`] may have this property without showing it.
    #[inline]
    pub fn is_lazy_on_functions(self) -> bool {
        matches!(self, Key::LENGTH | Key::NAME | Key::PROTOTYPE)
    }
}
