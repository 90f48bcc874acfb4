//! Indexed properties: their kinds, their storage, and arrays.

use std::ops::Range;

use super::{
    AllocationSite, Array, Attributes, Cause, CellKind, Exceeded, Gc, Heap, Key, Kinds, Object, Property, Protector,
    Shape, ShapeFlags, Storage, Table, Value, ValueList,
};

/// A store may leave this many holes beyond the capacity before the elements become sparse.
pub const MAX_GAP: u32 = 1024;
/// Setting `length` makes room for up to this many elements.
const MAX_PREALLOCATED: u32 = 1 << 25;

/// What an object's elements hold. The lowest bit says that there may be holes. It only widens, but for `Sparse`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::FromRepr)]
#[repr(u8)]
pub enum ElementsKind {
    #[strum(to_string = "packed int32")]
    PackedInt32,
    #[strum(to_string = "holey int32")]
    HoleyInt32,
    /// Every element is held as a double, even an integer.
    #[strum(to_string = "packed double")]
    PackedDouble,
    #[strum(to_string = "holey double")]
    HoleyDouble,
    #[strum(to_string = "packed any")]
    PackedAny,
    /// Also the kind of ordinary objects, whose length is their capacity.
    #[strum(to_string = "holey any")]
    HoleyAny,
    /// Those of a frozen array without holes, which are read as packed ones are. They do not count as dense: that
    /// implies default attributes, an extensible object and a writable `length`.
    #[strum(to_string = "frozen")]
    Frozen,
    /// In a hash table, or exotic.
    #[strum(to_string = "sparse")]
    Sparse,
}

impl ElementsKind {
    /// The dense kinds, in the order of their numbers.
    pub const DENSE: [ElementsKind; 6] =
        [Self::PackedInt32, Self::HoleyInt32, Self::PackedDouble, Self::HoleyDouble, Self::PackedAny, Self::HoleyAny];

    #[inline(always)]
    pub fn is_holey(self) -> bool {
        self as u8 & 1 != 0
    }

    #[inline(always)]
    pub fn is_int32(self) -> bool {
        matches!(self, Self::PackedInt32 | Self::HoleyInt32)
    }

    #[inline(always)]
    pub fn is_double(self) -> bool {
        matches!(self, Self::PackedDouble | Self::HoleyDouble)
    }

    #[inline(always)]
    pub fn is_dense(self) -> bool {
        (self as u8) < Self::Frozen as u8
    }

    #[inline(always)]
    pub fn holey(self) -> ElementsKind {
        self.join(Self::HoleyInt32)
    }

    /// The narrowest kind that holds what either does.
    #[inline(always)]
    pub fn join(self, other: ElementsKind) -> ElementsKind {
        let (left, right) = (self as u8, other as u8);
        Self::from_repr(left.max(right) | ((left | right) & 1)).unwrap_or(Self::Sparse)
    }

    /// The narrowest kind that holds values of these kinds.
    #[inline(always)]
    pub fn for_kinds(kinds: Kinds) -> ElementsKind {
        let packed = match kinds - Kinds::HOLE {
            present if Kinds::INT32.contains(present) => Self::PackedInt32,
            present if Kinds::NUMBER.contains(present) => Self::PackedDouble,
            _ => Self::PackedAny,
        };
        if kinds.contains(Kinds::HOLE) { packed.holey() } else { packed }
    }

    /// The narrowest kind that holds `values`.
    #[inline]
    pub fn for_values(values: &[Value]) -> ElementsKind {
        Self::for_kinds(values.iter().fold(Kinds::empty(), |kinds, value| kinds | value.kind()))
    }

    /// Whether `value` can be an element just as it is.
    #[inline(always)]
    pub fn holds(self, value: Value) -> bool {
        match self {
            _ if value.is_hole() => self.is_holey(),
            Self::PackedInt32 | Self::HoleyInt32 => value.is_int32(),
            Self::PackedDouble | Self::HoleyDouble => value.is_double(),
            _ => true,
        }
    }

    /// `value` as this kind holds it.
    #[inline(always)]
    pub fn represent(self, value: Value) -> Value {
        match value.as_int32() {
            Some(integer) if self.is_double() => Value::double(integer.into()),
            _ => value,
        }
    }
}

impl Heap {
    pub fn new_allocation_site(&mut self) -> Gc<AllocationSite> {
        let site = self.allocate_fixed(CellKind::AllocationSite);
        self.pin(site)
    }

    /// Teaches a site that its arrays reach `kind`.
    #[inline]
    pub fn widen_allocation_site(&mut self, site: Gc<AllocationSite>, kind: ElementsKind) {
        let from = self[site].elements_kind;
        let to = from.join(kind);
        if to != from && to.is_dense() {
            self[site].elements_kind = to;
            self.invalidate(site, |_| Cause::AllocationSiteWidened { from, to });
        }
    }

    /// An array of `values`. The kind of `shape` covers [`ElementsKind::for_values`].
    #[inline(always)]
    pub fn new_array_with_shape(
        &mut self,
        shape: Gc<Shape>,
        values: &[Value],
        site: Option<Gc<AllocationSite>>,
    ) -> Gc<Array> {
        let (length, kind) = (values.len() as u32, self[shape].elements_kind);
        debug_assert_eq!(kind.join(ElementsKind::for_values(values)), kind);
        let elements = self.allocate_list(length);
        let slots = self.slice_mut(elements.offset() + ValueList::VALUES_OFFSET, length).iter_mut().zip(values);
        if kind.is_double() {
            slots.for_each(|(slot, &value)| *slot = kind.represent(value));
        } else {
            // Most are too short for a call of `memcpy` to pay.
            // SAFETY: a reference can be written through.
            slots.for_each(|(slot, &value)| unsafe { std::ptr::write_volatile(slot, value) });
        }
        self.new_array_around(shape, elements, length, site)
    }

    /// An array of what `make` gives for each index, which is not the hole. The kind of `shape` is packed and any.
    #[inline(always)]
    pub fn new_array_by(
        &mut self,
        shape: Gc<Shape>,
        length: u32,
        mut make: impl FnMut(&mut Heap, u32) -> Value,
    ) -> Gc<Array> {
        let elements = self.allocate_list(length);
        for index in 0..length {
            let value = make(self, index);
            self.slice_mut(elements.offset() + ValueList::VALUES_OFFSET, length)[index as usize] = value;
        }
        self.new_array_around(shape, elements, length, None)
    }

    /// An array of `length` holes, with room for `capacity` elements. Unless `length` is 0, `shape` is holey.
    #[inline]
    pub fn new_array_with_capacity(&mut self, shape: Gc<Shape>, length: u32, capacity: u32) -> Gc<Array> {
        debug_assert!(length <= capacity && (length == 0 || self[shape].elements_kind.is_holey()));
        let elements = self.copy_list(ValueList::EMPTY, 0..0, capacity);
        self.new_array_around(shape, elements, length, None)
    }

    /// An array of part of a dense one's elements. `shape` has the same elements kind as `source`.
    #[inline]
    pub fn new_array_slice(&mut self, shape: Gc<Shape>, source: Gc<Array>, range: Range<u32>) -> Gc<Array> {
        assert_eq!(self[shape].elements_kind, self.elements_kind(source.as_object()));
        let length = range.len() as u32;
        let elements = self.copy_list(self[source].object.elements, range, length);
        self.new_array_around(shape, elements, length, None)
    }

    #[inline(always)]
    fn new_array_around(
        &mut self,
        shape: Gc<Shape>,
        elements: Gc<ValueList>,
        length: u32,
        site: Option<Gc<AllocationSite>>,
    ) -> Gc<Array> {
        let array: Gc<Array> = self.new_object(shape).cast();
        let fresh = self.fresh(array);
        (fresh.object.elements, fresh.length, fresh.site) = (elements, length, site);
        array
    }

    #[inline(always)]
    pub fn elements_kind(&self, object: Gc<Object>) -> ElementsKind {
        self.shape_of(object).elements_kind
    }

    /// The elements up to an array's length or another object's capacity, holes included, unless they are sparse.
    #[inline(always)]
    pub fn dense_elements(&self, object: Gc<Object>) -> Option<&[Value]> {
        self.elements_kind(object)
            .is_dense()
            .then(|| &self.list(self[object].elements)[..self.dense_length(object) as usize])
    }

    #[inline(always)]
    fn as_array(&self, object: Gc<Object>) -> Option<Gc<Array>> {
        (self[object].kind() == CellKind::Array).then(|| object.cast())
    }

    #[inline(always)]
    fn dense_length(&self, object: Gc<Object>) -> u32 {
        self.as_array(object).map_or_else(|| self[self[object].elements].capacity(), |array| self[array].length)
    }

    pub(super) fn sparse_table(&self, object: Gc<Object>) -> Option<Gc<Table>> {
        let elements = self[object].elements;
        (self.kind_of(elements) == CellKind::Table).then(|| elements.cast())
    }

    /// The stored element at `index`.
    #[inline]
    pub fn own_element(&self, object: Gc<Object>, index: u32) -> Option<Property> {
        match self.sparse_table(object) {
            Some(table) => self.table_property(table, Key::index(index)),
            None => {
                let value = self.list(self[object].elements).get(index as usize).filter(|value| !value.is_hole())?;
                let is_frozen = self.elements_kind(object) == ElementsKind::Frozen;
                Some(Property::new(*value, if is_frozen { Attributes::ENUMERABLE } else { Attributes::DEFAULT }))
            }
        }
    }

    /// The indices of the stored elements, in rising order.
    pub fn element_indices(&self, object: Gc<Object>) -> Vec<u32> {
        let Some(table) = self.sparse_table(object) else {
            let elements = self.list(self[object].elements);
            return (0..).zip(elements).filter(|(_, value)| !value.is_hole()).map(|(index, _)| index).collect();
        };
        let mut indices: Vec<u32> = self.table_entries(table).map(|(_, key, _)| key.payload()).collect();
        indices.sort_unstable();
        indices
    }

    pub fn has_stored_elements(&self, object: Gc<Object>) -> bool {
        match self.sparse_table(object) {
            Some(table) => !self[table].is_empty(),
            None => self.list(self[object].elements).iter().any(|value| !value.is_hole()),
        }
    }

    /// Widens dense elements to cover `kind`, which is dense too.
    #[inline(always)]
    pub fn widen_elements(&mut self, object: Gc<Object>, kind: ElementsKind) {
        let from = self.elements_kind(object);
        if from.join(kind) != from {
            self.change_elements_kind(object, from, from.join(kind));
        }
    }

    #[inline(never)]
    fn change_elements_kind(&mut self, object: Gc<Object>, from: ElementsKind, to: ElementsKind) {
        if from.is_int32() && to.is_double() {
            let (elements, length) = (self[object].elements, self.dense_length(object));
            self.slice_mut::<Value>(elements.offset() + ValueList::VALUES_OFFSET, length)
                .iter_mut()
                .for_each(|value| *value = to.represent(*value));
        }
        let shape = self.shape_with_elements(self[object].shape(), to);
        self.set_shape(object, shape);
        if let Some(site) = self.as_array(object).and_then(|array| self[array].site) {
            self.widen_allocation_site(site, to);
        }
    }

    /// Makes a plain array, each of whose elements has just been stored, packed again.
    pub fn note_no_holes(&mut self, array: Gc<Array>) {
        let shape = self[array].object.shape();
        let packed = match self[shape].elements_kind {
            _ if self[shape].field_count > 0 || self[shape].storage != Storage::Fields => return,
            ElementsKind::HoleyInt32 => ElementsKind::PackedInt32,
            ElementsKind::HoleyDouble => ElementsKind::PackedDouble,
            ElementsKind::HoleyAny => ElementsKind::PackedAny,
            _ => return,
        };
        let shape = self.shape_with_elements(shape, packed);
        self.set_shape(array.as_object(), shape);
    }

    /// Widens the elements for `value`, and gives it as they hold it.
    #[inline(always)]
    fn admit_element(&mut self, object: Gc<Object>, value: Value) -> Value {
        let kind = self.elements_kind(object);
        if kind.holds(value) {
            return value;
        }
        let value = if kind.is_int32() { value.normalized() } else { value };
        self.widen_elements(object, ElementsKind::for_kinds(value.kind()));
        self.elements_kind(object).represent(value)
    }

    /// Gives dense elements a capacity of at least `needed`, with room to grow. Gives `false` if that is too much.
    #[inline(always)]
    pub fn reserve_elements(&mut self, object: Gc<Object>, needed: u32) -> bool {
        needed <= self[self[object].elements].capacity() || self.grow_elements(object, needed)
    }

    /// The elements of `object`, with room for `index` unless memory has run out.
    #[inline]
    pub fn elements_with_room_at(&mut self, object: Gc<Object>, index: u32) -> Gc<ValueList> {
        self.reserve_elements(object, index + 1);
        self[object].elements
    }

    #[inline(never)]
    fn grow_elements(&mut self, object: Gc<Object>, needed: u32) -> bool {
        let old = self[self[object].elements].capacity();
        if let Some(site) = self.as_array(object).and_then(|array| self[array].site) {
            self[site].count_growth(old);
        }
        self.resize_elements(object, AllocationSite::grown(old).min(ValueList::MAX_CAPACITY).max(needed))
    }

    fn resize_elements(&mut self, object: Gc<Object>, capacity: u32) -> bool {
        let fits = capacity <= ValueList::MAX_CAPACITY && self.has_room(8 * u64::from(capacity));
        if fits {
            self[object].elements =
                self.copy_list(self[object].elements, 0..self.dense_length(object).min(capacity), capacity);
        }
        fits
    }

    /// Stores a plain element if the elements are dense and can stay so, and gives whether it did.
    ///
    /// Before it fills a hole or appends, the caller has made sure that no prototype objects.
    #[inline]
    pub fn store_dense_element(&mut self, object: Gc<Object>, index: u32, value: Value) -> bool {
        if !self.elements_kind(object).is_dense() {
            return false;
        }
        let length = self.dense_length(object);
        if index >= length {
            let capacity = self[self[object].elements].capacity();
            if (index > capacity && self.would_be_thin(object, index)) || !self.reserve_elements(object, index + 1) {
                return false;
            }
            if let Some(array) = self.as_array(object) {
                if index > length {
                    self.widen_elements(object, ElementsKind::HoleyInt32);
                }
                self[array].length = index + 1;
            }
        }
        let value = self.admit_element(object, value);
        self.set_list_value(self[object].elements, index, value);
        true
    }

    /// Whether dense elements would be nearly all holes if they grew to hold `index`, which is beyond their capacity.
    fn would_be_thin(&self, object: Gc<Object>, index: u32) -> bool {
        let values = self.list(self[object].elements);
        let count = || values.iter().filter(|value| !value.is_hole()).count() as u32;
        index > values.len() as u32 + MAX_GAP || (index > 2 * MAX_GAP && count() < index / 64)
    }

    /// Appends to an array that is extensible and has a writable `length` below the maximum.
    #[inline]
    pub fn push_element(&mut self, array: Gc<Array>, value: Value) {
        self.put_element(array.as_object(), self[array].length, Property::new(value, Attributes::DEFAULT));
    }

    /// Adds or replaces an element, and lengthens an array to cover it.
    #[inline]
    pub fn put_element(&mut self, object: Gc<Object>, index: u32, property: Property) {
        if property.attributes != Attributes::DEFAULT || !self.store_dense_element(object, index, property.value) {
            self.put_sparse_element(object, index, property);
        }
    }

    fn put_sparse_element(&mut self, object: Gc<Object>, index: u32, property: Property) {
        // Dense elements that had no room to grow would need even more as a table.
        if property.attributes == Attributes::DEFAULT
            && self.dense_elements(object).is_some_and(|dense| dense.len() >= index as usize)
        {
            return self.exhaust(if index < ValueList::MAX_CAPACITY {
                Exceeded::Heap
            } else {
                Exceeded::DenseElements
            });
        }
        self.make_elements_sparse(object);
        if self.shape_of(object).is_prototype {
            self.break_protector(Protector::NoPrototypeElements);
        }
        if self.shape_of(object).is_above_arrays {
            self.break_protector(Protector::NoArrayPrototypeElements);
        }
        let table = self.sparse_table(object).unwrap_or_else(|| self.new_table(0));
        self[object].elements = table.cast();
        let count_before = self[table].len();
        self.put_in_table(table, Key::index(index), property);
        if let Some(array) = self.as_array(object) {
            self[array].length = self[array].length.max(index + 1);
        }
        let count = self[table].len();
        if count > count_before && count >= 16 && count.is_power_of_two() {
            self.make_dense_if_full_enough(object, count);
        }
    }

    /// Makes sparse elements dense, if they are plain and `count` of them would not leave too many holes.
    pub fn make_dense_if_full_enough(&mut self, object: Gc<Object>, count: u32) {
        let shape = self.shape_of(object);
        if shape.kind.has_exotic_elements()
            || shape.is_prototype
            || !(shape.flags - ShapeFlags::LAZY_FUNCTION).is_empty()
        {
            return;
        }
        let table = self.sparse_table(object).unwrap_or_else(|| self.new_table(0));
        let end = self.table_entries(table).map(|(_, key, _)| key.payload() + 1).max().unwrap_or(0);
        let length = self.as_array(object).map_or(end, |array| self[array].length);
        let is_plain = self.table_properties(table).all(|(_, property)| property.attributes == Attributes::DEFAULT);
        if !is_plain || length / 16 > count || length > ValueList::MAX_CAPACITY || !self.has_room(8 * u64::from(length))
        {
            return;
        }
        let entries: Vec<(u32, Value, Value)> = self.table_entries(table).collect();
        let kinds = entries.iter().fold(Kinds::HOLE, |kinds, (_, _, value)| kinds | value.kind());
        let kind =
            if self.as_array(object).is_some() { ElementsKind::for_kinds(kinds) } else { ElementsKind::HoleyAny };
        let elements = self.copy_list(ValueList::EMPTY, 0..0, length);
        for (_, key, value) in entries {
            self.set_list_value(elements, key.payload(), kind.represent(value));
        }
        self[object].elements = elements;
        let shape = self.shape_with_elements(self[object].shape(), kind);
        self.set_shape(object, shape);
    }

    pub(super) fn make_elements_sparse(&mut self, object: Gc<Object>) {
        let has_list = self[object].elements != ValueList::EMPTY && self.sparse_table(object).is_none();
        if self.elements_kind(object) == ElementsKind::Sparse && !has_list {
            return;
        }
        let indices = self.element_indices(object);
        self[object].elements = if indices.is_empty() {
            ValueList::EMPTY
        } else {
            let table = self.new_table(indices.len() as u32);
            for index in indices {
                let Property { value, attributes } = self.own_element(object, index).expect("it was listed");
                self.table_add_key(table, Key::index(index), value, attributes);
            }
            table.cast()
        };
        let shape = self.shape_with_elements(self[object].shape(), ElementsKind::Sparse);
        self.set_shape(object, shape);
    }

    /// Gives an object that is about to lose the `removed` attributes the kind of elements that can tell.
    pub(super) fn restrict_elements(&mut self, object: Gc<Object>, removed: Attributes) {
        let (shape, kind) = (self[object].shape(), self.elements_kind(object));
        let is_packed_array = self.as_array(object).is_some() && !kind.is_holey();
        if is_packed_array && removed.contains(Attributes::WRITABLE | Attributes::CONFIGURABLE) {
            let frozen = self.shape_with_elements(shape, ElementsKind::Frozen);
            self.set_shape(object, frozen);
        } else if kind != ElementsKind::Frozen {
            self.make_elements_sparse(object);
        }
    }

    pub(super) fn remove_element(&mut self, object: Gc<Object>, index: u32) {
        if let Some(table) = self.sparse_table(object) {
            self.table_remove_key(table, Key::index(index));
        } else if self.own_element(object, index).is_some() {
            self.widen_elements(object, ElementsKind::HoleyInt32);
            self.set_list_value(self[object].elements, index, Value::HOLE);
        }
    }

    /// Sets an array's length, and removes the elements beyond it. One that cannot be removed stops that, and then
    /// the length ends just after it and the result is `false`.
    pub fn set_array_length(&mut self, array: Gc<Array>, length: u32) -> bool {
        let (object, old_length) = (array.as_object(), self[array].length);
        if self.elements_kind(object).is_dense() {
            let capacity = self[self[object].elements].capacity();
            if length < capacity / 4 && capacity > 1024 {
                self.resize_elements(object, length * 2);
            }
            let elements = self[object].elements;
            if length <= old_length {
                let end = old_length.min(self[elements].capacity());
                self.slice_mut(elements.offset() + ValueList::VALUES_OFFSET, end)[length as usize..].fill(Value::HOLE);
            } else if length <= capacity || (length <= MAX_PREALLOCATED && self.grow_elements(object, length)) {
                self.widen_elements(object, ElementsKind::HoleyInt32);
            } else {
                self.make_elements_sparse(object);
            }
        } else if let Some(table) = self.sparse_table(object).filter(|_| length < old_length) {
            let is_short_cut = old_length - length <= self[table].len();
            let doomed = if is_short_cut { (length..old_length).collect() } else { self.element_indices(object) };
            for &index in doomed.iter().rev().take_while(|&&index| index >= length) {
                if self
                    .own_element(object, index)
                    .is_some_and(|element| !element.attributes.contains(Attributes::CONFIGURABLE))
                {
                    self[array].length = index + 1;
                    return false;
                }
                self.table_remove_key(table, Key::index(index));
            }
        }
        self[array].length = length;
        true
    }

    /// Appends the elements of `more`, holes included, to another dense array. Gives `false` if that is too long.
    pub fn append_elements(&mut self, array: Gc<Array>, more: Gc<Array>) -> bool {
        /// A spread is often followed by an element or two.
        const SPARE: u32 = 2;
        let (object, start, count) = (array.as_object(), self[array].length, self[more].length);
        let (source, source_kind) = (self[more].object.elements, self.elements_kind(more.as_object()));
        assert!(self.elements_kind(object).is_dense() && source_kind.is_dense());
        self.widen_elements(object, source_kind);
        let kind = self.elements_kind(object);
        let needs_doubles = kind.is_double() && !source_kind.is_double();
        if self[self[object].elements].capacity() == 0
            && !needs_doubles
            && count + SPARE <= Heap::MAX_INLINE_ALLOCATION / 8
        {
            self[object].elements = self.copy_list(source, 0..count, count + SPARE);
        } else if self.reserve_elements(object, start + count) {
            let elements = self[object].elements;
            self.copy_values(source, elements, start..start + count);
            if needs_doubles {
                self.list_mut(elements, start..start + count)
                    .iter_mut()
                    .for_each(|value| *value = kind.represent(*value));
            }
        } else {
            return false;
        }
        self[array].length = start + count;
        true
    }

    /// Sets a range of a dense array's elements, within its length, to `value`.
    pub fn fill_elements(&mut self, array: Gc<Array>, range: Range<u32>, value: Value) {
        assert!(self.elements_kind(array.as_object()).is_dense() && range.end <= self[array].length);
        let value = self.admit_element(array.as_object(), value);
        self.list_mut(self[array].object.elements, range).fill(value);
    }

    /// Reverses the elements of a dense array.
    pub fn reverse_elements(&mut self, array: Gc<Array>) {
        assert!(self.elements_kind(array.as_object()).is_dense());
        self.list_mut(self[array].object.elements, 0..self[array].length).reverse();
    }
}
