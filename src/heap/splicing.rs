//! Inserts and removes an array's elements, by moving the shorter side.
//!
//! A list that loses its first value moves its header there, and leaves a one-word cell behind. A large list still
//! owns those words, so it can take them back.

use super::{Array, CellKind, ElementsKind, Gc, Header, Heap, Value, ValueList};

/// Shorter arrays always move their later elements, which keeps their capacity.
const MIN_LENGTH_TO_TRIM: u32 = 16;

impl Heap {
    /// Replaces `removed` elements of a dense array, from `start` on, with `inserted`. Gives `false`, and changes
    /// nothing, if the result would be too long.
    pub fn splice_elements(&mut self, array: Gc<Array>, start: u32, removed: u32, inserted: &[Value]) -> bool {
        let (object, old_length, added) = (array.as_object(), self[array].length, inserted.len() as u32);
        assert!(self.elements_kind(object).is_dense() && start + removed <= old_length);
        let (length, later) = (old_length - removed + added, old_length - start - removed);
        let is_near_front = later >= (start + removed).max(MIN_LENGTH_TO_TRIM);
        self.widen_elements(object, ElementsKind::for_values(inserted));
        if is_near_front && added < removed {
            let count = removed - added;
            self.list_mut(self[object].elements, 0..start + count).copy_within(..start as usize, count as usize);
            (0..count).for_each(|_| self.drop_first_slot(array));
        } else if is_near_front && added > removed && self.add_first_slots(array, added - removed) {
            let count = added - removed;
            self.list_mut(self[object].elements, 0..start + count).copy_within(count as usize.., 0);
        } else if !self.reserve_elements(object, length) {
            return false;
        } else if added != removed {
            let tail = self.list_mut(self[object].elements, start..length.max(old_length));
            tail.copy_within(removed as usize..(old_length - start) as usize, inserted.len());
            tail[(length - start) as usize..].fill(Value::HOLE);
        }
        let kind = self.elements_kind(object);
        let slots = self.list_mut(self[object].elements, start..start + added);
        slots.iter_mut().zip(inserted).for_each(|(slot, &value)| *slot = kind.represent(value));
        self[array].length = length;
        true
    }

    /// Removes the first element of a dense array that has one, in constant time.
    #[inline]
    pub fn shift_element(&mut self, array: Gc<Array>) {
        let length = self[array].length;
        assert!(self.elements_kind(array.as_object()).is_dense() && length > 0);
        if length < MIN_LENGTH_TO_TRIM {
            let slots = self.list_mut(self[array].object.elements, 0..length);
            slots.iter_mut().rev().fold(Value::HOLE, |later, slot| std::mem::replace(slot, later));
        } else {
            self.drop_first_slot(array);
        }
        self[array].length = length - 1;
    }

    fn drop_first_slot(&mut self, array: Gc<Array>) {
        let old = self[array].object.elements.offset();
        let header = self.header_at(old);
        let (capacity, size, state) = (header.word, u32::from(header.size), header.collector.get());
        // If the list is remembered, that is by its old header, which goes on spanning all the values.
        let headers = [
            Header::bits(capacity, CellKind::ValueList, 8),
            Header::bits(capacity - 1, CellKind::ValueList, 8 * size.saturating_sub(1)),
        ];
        self.slice_mut(old, 2).copy_from_slice(&headers);
        self.header_at(old).collector.set(state);
        self.header_at(old + 8).collector.set(state);
        self[array].object.elements = Gc::at(old + 8);
    }

    /// Where `cell` starts now, if it is a list that has lost its first values.
    pub(super) fn moved_start(&self, mut cell: u32) -> u32 {
        let is_left_behind =
            |header: &Header| header.kind == CellKind::ValueList && header.size == 1 && header.word > 0;
        while is_left_behind(self.header_at(cell)) {
            cell += 8;
        }
        cell
    }

    /// Puts `count` slots before the elements of a long array, and gives whether it could. They hold no values yet.
    fn add_first_slots(&mut self, array: Gc<Array>, count: u32) -> bool {
        let (list, length) = (self[array].object.elements, self[array].length);
        if length < Heap::MAX_INLINE_ALLOCATION / 8 {
            return false;
        }
        let is_left_behind = |word: u32| self.header_at(list.offset() - 8 * word).size == 1;
        if self.header_at(list.offset()).size != 0 || !(1..=count).all(is_left_behind) {
            let room = count + length / 2;
            let capacity = room + self[list].capacity().min(2 * length);
            if capacity > ValueList::MAX_CAPACITY || !self.has_room(8 * u64::from(capacity)) {
                return false;
            }
            let copy = self.allocate_list(capacity);
            let values = |list: Gc<ValueList>| list.offset() + ValueList::VALUES_OFFSET;
            self.copy_raw(values(copy) + 8 * room, values(list), 8 * length);
            self.list_mut(copy, room + length..capacity).fill(Value::HOLE);
            self[array].object.elements = copy;
            (0..room).for_each(|_| self.drop_first_slot(array));
        }
        let old = self[array].object.elements.offset();
        let (capacity, state) = (self.header_at(old).word, self.header_at(old).collector.get());
        let moved = old - 8 * count;
        self.slice_mut(moved, 1)[0] = Header::bits(capacity + count, CellKind::ValueList, 0);
        self.header_at(moved).collector.set(state);
        self[array].object.elements = Gc::at(moved);
        true
    }
}
