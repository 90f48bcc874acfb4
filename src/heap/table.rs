//! The one hash table of the heap, in insertion order: for shapes, dictionaries, sparse elements, `Map` and `Set`.

use super::{Attributes, Bytes, CellKind, Exceeded, Gc, Header, Heap, Key, Liveness, Value, ValueList};

/// Up to this many entries are searched one by one.
const MAX_UNINDEXED: u32 = 8;
/// The list of entries starts with two values that matter once it is replaced: its successor, and whether the table
/// was cleared. They let a cursor catch up.
const PREFIX: u32 = 2;

/// Entries of a key and a value. The header's word counts those that are live.
#[repr(C)]
pub struct Table {
    pub header: Header,
    /// A removed entry holds the hole.
    pub entries: Gc<ValueList>,
    /// Open addressing. A slot is 0, or a hash in its upper half and an entry's number plus one in its lower.
    pub(super) index: Option<Gc<Bytes>>,
    /// A byte for each entry, if any has attributes.
    pub(super) attributes: Option<Gc<Bytes>>,
    pub used: u32,
    /// Every entry before this one was removed.
    pub first: u32,
    /// Strings and BigInts are compared by content, not by identity.
    by_content: bool,
    /// An entry lives only as long as its key.
    pub(super) is_weak: bool,
    /// In a dictionary: the reads by a fixed name since it had this many entries, modulo 256.
    pub(super) used_at_reads: u8,
    pub(super) named_reads: u16,
}

impl Table {
    /// The most entries that a table can hold.
    pub const MAX_LENGTH: u32 = crate::limits::TABLE_ENTRIES;

    /// The index of the first key in the list of entries.
    pub const FIRST_KEY: u32 = PREFIX;
    /// Where generated code finds the hash index and the attributes.
    pub const INDEX_OFFSET: usize = std::mem::offset_of!(Table, index);
    pub const ATTRIBUTES_OFFSET: usize = std::mem::offset_of!(Table, attributes);
    /// A key's hash is the upper half of its product with this, once its own upper half is mixed into its lower.
    pub const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.header.word
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub(super) fn key_slot(&self, entry: u32) -> u32 {
        self.entries.offset() + ValueList::VALUES_OFFSET + 8 * (PREFIX + 2 * entry)
    }
}

/// A place in a table that stays right while entries come and go. Its holder keeps `entries` alive.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub entries: Gc<ValueList>,
    pub position: u32,
}

impl Cursor {
    /// The position of one that has met the end, and stays there whatever is added.
    pub const EXHAUSTED: u32 = i32::MAX as u32;
}

/// The elements of the array in which builtins written in JavaScript hold a cursor.
#[derive(Clone, Copy)]
pub enum CursorPart {
    /// Of the entry that it last moved past.
    Key,
    Value,
    Table,
    Entries,
    Position,
}

#[inline(always)]
fn mix(bits: u64) -> u32 {
    ((bits ^ bits >> 32).wrapping_mul(Table::MULTIPLIER) >> 32) as u32
}

/// The one form in which a collection holds the number `key`, if it is one.
#[inline(always)]
fn as_stored(key: Value) -> Value {
    // Adding 0 turns -0 into 0.
    key.as_double().map_or(key, |number| Value::canonical_double(number + 0.0).normalized())
}

fn link(slots: &mut [u64], hash: u32, entry: u32) {
    let mask = slots.len() - 1;
    let mut position = hash as usize & mask;
    while slots[position] != 0 {
        position = (position + 1) & mask;
    }
    slots[position] = u64::from(hash) << 32 | u64::from(entry + 1);
}

/// Moves later slots back over the gap, so that removals leave nothing to probe past.
fn unlink(slots: &mut [u64], hash: u32, entry: u32) {
    let mask = slots.len() - 1;
    let mut gap = hash as usize & mask;
    while slots[gap] as u32 != entry + 1 {
        gap = (gap + 1) & mask;
    }
    let mut position = (gap + 1) & mask;
    while slots[position] != 0 {
        let home = (slots[position] >> 32) as usize;
        if position.wrapping_sub(home) & mask >= position.wrapping_sub(gap) & mask {
            slots[gap] = slots[position];
            gap = position;
        }
        position = (position + 1) & mask;
    }
    slots[gap] = 0;
}

impl Heap {
    /// A table whose keys are compared by their bits. It is not pinned.
    pub(super) fn new_table(&mut self, expected: u32) -> Gc<Table> {
        let table: Gc<Table> = self.allocate_fixed(CellKind::Table);
        self.give_storage(table, expected.clamp(4, Table::MAX_LENGTH).next_power_of_two());
        table
    }

    /// The table of a `Map` or `Set`, or with `is_weak` of a `WeakMap` or `WeakSet`.
    pub fn new_collection(&mut self, is_weak: bool) -> Gc<Table> {
        let table = self.new_table(0);
        (self[table].by_content, self[table].is_weak) = (true, is_weak);
        self.pin(table)
    }

    fn give_storage(&mut self, table: Gc<Table>, capacity: u32) {
        let entries = self.allocate_list(PREFIX + 2 * capacity);
        let index = (capacity > MAX_UNINDEXED).then(|| self.allocate_bytes(2 * capacity * 8));
        let table = &mut self[table];
        (table.entries, table.index, table.attributes) = (entries, index, None);
        (table.header.word, table.used, table.first) = (0, 0, 0);
    }

    #[inline(always)]
    fn table_capacity(&self, table: Gc<Table>) -> u32 {
        (self[self[table].entries].capacity() - PREFIX) / 2
    }

    #[inline(always)]
    fn find_entry(&self, table: Gc<Table>, hash: impl FnOnce() -> u32, is_key: impl Fn(Value) -> bool) -> Option<u32> {
        let table = &self[table];
        let Some(index) = table.index else {
            return (0..table.used).find(|&entry| is_key(self.read_value(table.key_slot(entry))));
        };
        let (slots, hash) = (self.bytes::<u64>(index), hash());
        let mut position = hash as usize;
        loop {
            let slot = slots[position & (slots.len() - 1)];
            let entry = (slot as u32).checked_sub(1)?;
            if (slot >> 32) as u32 == hash && is_key(self.read_value(table.key_slot(entry))) {
                return Some(entry);
            }
            position = position.wrapping_add(1);
        }
    }

    #[inline(always)]
    fn hash_of(&self, table: Gc<Table>, key: Value) -> u32 {
        match (key.as_string(), key.as_bigint()) {
            (Some(string), _) if self[table].by_content => mix(u64::from(self[string].hash)),
            (_, Some(bigint)) => self.bigint_digits(bigint).iter().fold(0, |hash, digit| mix(digit ^ u64::from(hash))),
            _ => mix(key.bits()),
        }
    }

    #[inline(always)]
    pub(super) fn table_find_key(&self, table: Gc<Table>, key: Key) -> Option<u32> {
        self.find_entry(table, || mix(key.raw().bits()), |candidate| candidate == key.raw())
    }

    /// Adds a key that the table lacks.
    pub(super) fn table_add_key(&mut self, table: Gc<Table>, key: Key, value: Value, attributes: Attributes) {
        if self[table].len() >= Table::MAX_LENGTH {
            return self.exhaust(Exceeded::TableEntries);
        }
        let entry = self.append_entry(table, key.raw(), value);
        self.table_set_attributes(table, entry, attributes);
    }

    pub(super) fn table_remove_key(&mut self, table: Gc<Table>, key: Key) {
        if let Some(entry) = self.table_find_key(table, key) {
            self.remove_entry(table, entry);
            self.shrink_if_sparse(table);
        }
    }

    #[inline(always)]
    pub(super) fn table_value(&self, table: Gc<Table>, entry: u32) -> Value {
        debug_assert!(entry < self[table].used);
        self.read_value(self[table].key_slot(entry) + 8)
    }

    #[inline(always)]
    pub(super) fn table_set_value(&mut self, table: Gc<Table>, entry: u32, value: Value) {
        self.write_value(self[table].entries.offset(), self[table].key_slot(entry) + 8, value);
    }

    #[inline(always)]
    pub(super) fn table_attributes(&self, table: Gc<Table>, entry: u32) -> Attributes {
        Attributes::from_bits_retain(self[table].attributes.map_or(0, |bytes| self.bytes(bytes)[entry as usize]))
    }

    pub(super) fn table_set_attributes(&mut self, table: Gc<Table>, entry: u32, attributes: Attributes) {
        if self[table].attributes.is_none() && !attributes.is_empty() {
            self[table].attributes = Some(self.allocate_bytes(self.table_capacity(table)));
        }
        if let Some(bytes) = self[table].attributes {
            self.bytes_mut(bytes)[entry as usize] = attributes.bits();
        }
    }

    /// The number, key and value of each live entry.
    pub fn table_entries(&self, table: Gc<Table>) -> impl Iterator<Item = (u32, Value, Value)> {
        let Table { first, used, .. } = self[table];
        (first..used)
            .map(move |entry| (entry, self.read_value(self[table].key_slot(entry)), self.table_value(table, entry)))
            .filter(|(_, key, _)| !key.is_hole())
    }

    #[inline]
    fn append_entry(&mut self, table: Gc<Table>, key: Value, value: Value) -> u32 {
        if self[table].used == self.table_capacity(table) {
            self.rebuild(table, (self[table].len() * 3 / 2).max(4).next_power_of_two());
        }
        let Table { entries, index, used: entry, .. } = self[table];
        self.write_value(entries.offset(), self[table].key_slot(entry), key);
        self.table_set_value(table, entry, value);
        if let Some(index) = index {
            let hash = self.hash_of(table, key);
            link(self.bytes_mut(index), hash, entry);
        }
        let table = &mut self[table];
        table.used += 1;
        table.header.word += 1;
        entry
    }

    fn remove_entry(&mut self, table: Gc<Table>, entry: u32) {
        let slot = self[table].key_slot(entry);
        if let Some(index) = self[table].index {
            let hash = self.hash_of(table, self.read_value(slot));
            unlink(self.bytes_mut(index), hash, entry);
        }
        self.slice_mut(slot, 2).fill(Value::HOLE);
        let first = self.table_entries(table).next().map_or(self[table].used, |(first, ..)| first);
        let table = &mut self[table];
        table.first = first;
        table.header.word -= 1;
    }

    fn shrink_if_sparse(&mut self, table: Gc<Table>) {
        let capacity = self.table_capacity(table);
        if capacity > 4 * MAX_UNINDEXED && self[table].len() < capacity / 8 {
            self.rebuild(table, capacity / 2);
        }
    }

    #[cold]
    fn rebuild(&mut self, table: Gc<Table>, capacity: u32) {
        let Table { entries, attributes, first, used, .. } = self[table];
        let old_slots = self[table].key_slot(0);
        self.give_storage(table, capacity);
        for old in first..used {
            let (key, value) = (self.read_value(old_slots + 16 * old), self.read_value(old_slots + 16 * old + 8));
            if !key.is_hole() {
                let entry = self.append_entry(table, key, value);
                if let Some(bytes) = attributes {
                    self.table_set_attributes(
                        table,
                        entry,
                        Attributes::from_bits_retain(self.bytes(bytes)[old as usize]),
                    );
                }
            }
        }
        self.name_successor(table, entries, false);
    }

    fn name_successor(&mut self, table: Gc<Table>, replaced: Gc<ValueList>, was_cleared: bool) {
        // Only collections have cursors, and nothing but its table may refer to weak entries.
        if self[table].by_content && !self[table].is_weak {
            self.set_list_value(replaced, 0, Value::internal(self[table].entries));
            self.set_list_value(replaced, 1, Value::boolean(was_cleared));
        }
    }

    pub(super) fn remove_dead_keys(&mut self, table: Gc<Table>, liveness: &Liveness) {
        for entry in self[table].first..self[table].used {
            if !liveness.is_value_live(self.read_value(self[table].key_slot(entry))) {
                self.remove_entry(table, entry);
            }
        }
    }

    /// The form that a collection stores of `key`, and its entry if there is one.
    #[inline(always)]
    fn find_in_collection(&mut self, table: Gc<Table>, key: Value) -> (Value, Option<u32>) {
        if let Some(string) = key.as_string() {
            let hash = self.string_hash(string);
            let is_key = |candidate: Value| {
                candidate == key
                    || candidate
                        .as_string()
                        .is_some_and(|other| self[other].hash == hash && self.flat_strings_equal(string, other))
            };
            return (key, self.find_entry(table, || mix(u64::from(hash)), is_key));
        }
        if let Some(bigint) = key.as_bigint() {
            let is_key =
                |candidate: Value| candidate.as_bigint().is_some_and(|other| self.bigints_equal(bigint, other));
            return (key, self.find_entry(table, || self.hash_of(table, key), is_key));
        }
        let key = as_stored(key);
        (key, self.table_find_key(table, Key::from_raw(key)))
    }

    /// The value for `key`, by SameValueZero.
    #[inline]
    pub fn collection_get(&mut self, table: Gc<Table>, key: Value) -> Option<Value> {
        self.find_in_collection(table, key).1.map(|entry| self.table_value(table, entry))
    }

    /// Where the value for `key` is in the list of entries, or -1.
    #[inline(always)]
    pub fn collection_place(&mut self, table: Gc<Table>, key: Value) -> i32 {
        self.find_in_collection(table, key).1.map_or(-1, |entry| (PREFIX + 2 * entry + 1) as i32)
    }

    /// Adds a `key` that was just looked for in vain, with `value` or for the hole with itself. `false` if it is full.
    #[inline]
    pub fn collection_add(&mut self, table: Gc<Table>, key: Value, value: Value) -> bool {
        let (key, has_room) = (as_stored(key), self[table].len() < Table::MAX_LENGTH);
        if has_room {
            self.append_entry(table, key, if value.is_hole() { key } else { value });
        }
        has_room
    }

    /// Adds or replaces the value for `key`. Gives `false` if the table is full.
    #[inline]
    pub fn collection_set(&mut self, table: Gc<Table>, key: Value, value: Value) -> bool {
        match self.find_in_collection(table, key) {
            (_, Some(entry)) => self.table_set_value(table, entry, value),
            (key, None) => return self.collection_add(table, key, value),
        }
        true
    }

    /// Gives whether there was an entry to remove.
    pub fn collection_delete(&mut self, table: Gc<Table>, key: Value) -> bool {
        let Some(entry) = self.find_in_collection(table, key).1 else { return false };
        self.remove_entry(table, entry);
        self.shrink_if_sparse(table);
        true
    }

    /// Gives a fresh table the entries of `source`.
    pub fn collection_copy(&mut self, table: Gc<Table>, source: Gc<Table>) {
        let Table { entries, index, attributes, used, first, .. } = self[source];
        let capacity = self[entries].capacity();
        let (entries, length) = (self.copy_list(entries, 0..capacity, capacity), self[source].len());
        let index = index.map(|index| self.copy_bytes(index));
        self[table].attributes = attributes.map(|attributes| self.copy_bytes(attributes));
        let copy = &mut self[table];
        (copy.entries, copy.index, copy.used, copy.first, copy.header.word) = (entries, index, used, first, length);
    }

    pub fn collection_clear(&mut self, table: Gc<Table>) {
        let entries = self[table].entries;
        self.give_storage(table, 4);
        self.name_successor(table, entries, true);
    }

    /// A cursor before the first entry.
    pub fn collection_start(&self, table: Gc<Table>) -> Cursor {
        Cursor { entries: self[table].entries, position: 0 }
    }

    /// The same place in the entries that replaced the cursor's.
    #[cold]
    fn in_successor(&self, cursor: Cursor) -> Cursor {
        let (prefix, entries) = self.list(cursor.entries).split_at(PREFIX as usize);
        let passed =
            entries.iter().step_by(2).take(if prefix[1] == Value::TRUE { 0 } else { cursor.position as usize });
        Cursor { entries: Gc::at(prefix[0].payload()), position: passed.filter(|key| !key.is_hole()).count() as u32 }
    }

    /// The next key and value, which `cursor` moves past.
    #[inline(always)]
    pub fn collection_next(&self, table: Gc<Table>, cursor: &mut Cursor) -> Option<(Value, Value)> {
        let table = &self[table];
        while cursor.entries != table.entries {
            *cursor = self.in_successor(*cursor);
        }
        let entry = (cursor.position.max(table.first)..table.used)
            .find(|&entry| !self.read_value(table.key_slot(entry)).is_hole())?;
        cursor.position = entry + 1;
        Some((self.read_value(table.key_slot(entry)), self.read_value(table.key_slot(entry) + 8)))
    }
}
