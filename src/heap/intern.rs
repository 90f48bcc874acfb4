//! Hashing and interning strings, and turning them into keys.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::fixed::SINGLE_CHARACTER_STRIDE;
use super::key::{NAMES, SYMBOLS};
use super::merging::Merge;
use super::shape::Edge;
use super::watched::Listing;
use super::{CellKind, Chars, Gc, Heap, JsString, Key, Liveness, Shape, Symbol, SymbolKind, Tracer, Value};

const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
const NUMBER_CACHE_LENGTH: usize = 256;

/// What builtins have just used or worked out. They are forgotten at each collection, and so keep nothing alive.
pub struct Recent {
    pub names: [Key; 128],
    pub shapes: [Option<Gc<Shape>>; 64],
    derived: [Derived; 32],
    pub(super) listings: [Option<Listing>; 16],
    /// The last root that was asked for without a prototype.
    pub(super) orphan: Option<(Edge, Gc<Shape>)>,
    pub(super) merges: [Option<Box<Merge>>; 32],
}

/// The offsets of one or two strings, and what was made of them, or the hole.
#[derive(Clone, Copy)]
struct Derived([u32; 2], Value);

impl Recent {
    const NONE: Recent = Recent {
        names: [Key::EMPTY; _],
        shapes: [None; _],
        derived: [Derived([0; 2], Value::HOLE); _],
        listings: [None; _],
        orphan: None,
        merges: [const { None }; _],
    };

    /// Where to keep what is made of these very strings, if they were asked about lately. It starts as the hole.
    #[inline(always)]
    pub fn derived_from(&mut self, first: Gc<JsString>, second: Option<Gc<JsString>>) -> Option<&mut Value> {
        let strings = [first.offset(), second.map_or(0, Gc::offset)];
        let Derived(known, value) = &mut self.derived[(spread(strings[0] ^ strings[1] >> 3) >> 59) as usize];
        if std::mem::replace(known, strings) == strings {
            return Some(value);
        }
        *value = Value::HOLE;
        None
    }
}

/// The interned strings, held weakly, and the symbols that are found by name.
pub(super) struct Interned {
    strings: HashTable<(u32, Gc<JsString>)>,
    young: Vec<(u32, Gc<JsString>)>,
    /// Registered symbols and internal names. They never die.
    named_symbols: FxHashMap<(Gc<JsString>, bool), Gc<Symbol>>,
    /// The strings of recent numbers, by a hash of their bits.
    numbers: [Option<(Value, Gc<JsString>)>; NUMBER_CACHE_LENGTH],
    recent: Recent,
    internal_keys: [Option<(&'static str, Key)>; 64],
}

impl Default for Interned {
    fn default() -> Interned {
        Interned {
            strings: HashTable::with_capacity(448),
            young: Vec::new(),
            named_symbols: FxHashMap::default(),
            numbers: [None; _],
            recent: Recent::NONE,
            internal_keys: [None; _],
        }
    }
}

#[inline(always)]
fn spread(hash: u32) -> u64 {
    // hashbrown wants entropy at both ends of the word, on a 32-bit host too.
    let product = u64::from(hash).wrapping_mul(SPREAD);
    product ^ product >> 32
}

impl Interned {
    fn insert(&mut self, hash: u32, string: Gc<JsString>) {
        self.strings.insert_unique(spread(hash), (hash, string), |&(hash, _)| spread(hash));
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        if tracer.is_full() {
            self.named_symbols.values().for_each(|&symbol| tracer.cell(symbol));
        }
    }

    pub fn clear_dead(&mut self, liveness: &Liveness) {
        self.numbers.fill(None);
        self.recent = Recent::NONE;
        if liveness.is_full() {
            self.young.clear();
            self.strings.retain(|(_, string)| liveness.is_live(*string));
        }
        for young in self.young.drain(..).filter(|&(_, string)| !liveness.is_live(string)) {
            self.strings.find_entry(spread(young.0), |&entry| entry == young).expect("it was interned").remove();
        }
    }
}

/// The hash of `chars`, the same in either encoding, and the flags that go with it.
#[inline]
fn hash_chars(chars: Chars) -> (u32, u32) {
    if let Some(index) = parse_index(chars) {
        return (index, JsString::HASHED | JsString::ARRAY_INDEX);
    }
    let mut hasher = FxHasher::default();
    match chars {
        Chars::Latin1(units) => hasher.write(units),
        Chars::Utf16(units) if chars.needs_wide() => hasher.write(bytemuck::cast_slice(units)),
        Chars::Utf16(units) => hasher.write(&units.iter().map(|&unit| unit as u8).collect::<SmallVec<[u8; 64]>>()),
    }
    let hash = hasher.finish() as u32;
    (hash, JsString::HASHED)
}

/// The array index that `chars` is the canonical spelling of.
#[inline]
fn parse_index(chars: Chars) -> Option<u32> {
    let first = chars.get(0)?.wrapping_sub(b'0'.into());
    if first > 9 || chars.len() > 10 || (first == 0 && chars.len() > 1) {
        return None;
    }
    let digit = |unit: u16| Some(u64::from(unit.wrapping_sub(b'0'.into()))).filter(|&digit| digit < 10);
    let number = chars.iter().try_fold(0, |number, unit| Some(number * 10 + digit(unit)?))?;
    u32::try_from(number).ok().filter(|&index| index <= Key::MAX_INDEX)
}

impl Heap {
    /// The string's hash. It is flat afterwards.
    #[inline]
    pub fn string_hash(&mut self, string: Gc<JsString>) -> u32 {
        if !self[string].has(JsString::HASHED) {
            let (hash, flags) = hash_chars(self.chars(string));
            self.set_hash(string, hash, flags);
        }
        self[string].hash
    }

    #[inline(always)]
    fn set_hash(&mut self, string: Gc<JsString>, hash: u32, flags: u32) {
        // No reference changes, so the barrier is spared.
        let string = &mut self.slice_mut::<JsString>(string.offset(), 1)[0];
        string.hash = hash;
        string.flags |= flags;
    }

    #[inline(always)]
    fn find_interned(&self, chars: Chars, hash: u32) -> Option<Gc<JsString>> {
        if chars.len() == 1 && !chars.needs_wide() {
            return Some(JsString::single(chars.at(0) as u8));
        }
        let is_same =
            |&(other_hash, other): &(u32, Gc<JsString>)| other_hash == hash && self.flat_chars(other) == chars;
        self.interned.strings.find(spread(hash), is_same).map(|&(_, string)| string)
    }

    fn add_interned(&mut self, string: Gc<JsString>, hash: u32, flags: u32) -> Gc<JsString> {
        self.set_hash(string, hash, flags | JsString::INTERNED);
        self.interned.insert(hash, string);
        self.interned.young.push((hash, string));
        string
    }

    /// The one interned string with the characters of `string`, which keeps it alive.
    #[inline]
    pub fn intern_string(&mut self, string: Gc<JsString>) -> Gc<JsString> {
        match &self[string] {
            interned if interned.has(JsString::INTERNED) => string,
            copy if copy.has(JsString::HAS_TWIN) => Gc::at(copy.owner),
            _ => self.intern_new_string(string),
        }
    }

    fn intern_new_string(&mut self, string: Gc<JsString>) -> Gc<JsString> {
        let hash = self.string_hash(string);
        let JsString { flags, owner, .. } = self[string];
        let (hash_flags, chars) = (flags & (JsString::HASHED | JsString::ARRAY_INDEX), self.flat_chars(string));
        let twin = match self.find_interned(chars, hash) {
            Some(twin) => twin,
            // An interned string is inline, and as narrow as it can be.
            None if owner == 0 && chars.needs_wide() == (flags & JsString::WIDE != 0) => {
                return self.add_interned(string, hash, hash_flags);
            }
            None => {
                let copy = self.allocate_string(self[string].length(), chars.needs_wide());
                self.fill_string(copy, 0, self.flat_chars(string));
                self.add_interned(copy, hash, hash_flags)
            }
        };
        let JsString { flags: twin_flags, data, .. } = self[twin];
        let copy = &mut self[string];
        (copy.flags, copy.data, copy.owner) =
            (twin_flags & !JsString::INTERNED | JsString::HAS_TWIN, data, twin.offset());
        twin
    }

    pub fn intern_chars(&mut self, chars: Chars) -> Gc<JsString> {
        let (hash, flags) = hash_chars(chars);
        let string = self.find_interned(chars, hash).unwrap_or_else(|| {
            let string = self.allocate_string(chars.len() as u32, chars.needs_wide());
            self.fill_string(string, 0, chars);
            self.add_interned(string, hash, flags)
        });
        self.pin(string)
    }

    pub fn intern(&mut self, text: &str) -> Gc<JsString> {
        if text.is_ascii() {
            self.intern_chars(Chars::Latin1(text.as_bytes()))
        } else {
            self.intern_utf16(&text.encode_utf16().collect::<Vec<_>>())
        }
    }

    pub fn intern_utf16(&mut self, units: &[u16]) -> Gc<JsString> {
        self.intern_chars(Chars::Utf16(units))
    }

    /// The key that a string stands for. The string keeps it alive.
    #[inline(always)]
    pub fn string_key(&mut self, string: Gc<JsString>) -> Key {
        let is_name = self[string].flags & (JsString::INTERNED | JsString::ARRAY_INDEX) == JsString::INTERNED;
        if is_name { Key::name(string) } else { self.key_of_other_string(string) }
    }

    #[inline(never)]
    fn key_of_other_string(&mut self, string: Gc<JsString>) -> Key {
        let hash = self.string_hash(string);
        if self[string].has(JsString::ARRAY_INDEX) { Key::index(hash) } else { Key::name(self.intern_string(string)) }
    }

    /// The string of a number: a recent one, or else what `make` gives.
    #[inline(always)]
    pub fn number_string(&mut self, number: Value, make: impl FnOnce(&mut Heap) -> Gc<JsString>) -> Gc<JsString> {
        let position = (number.payload() ^ number.tag() ^ number.tag() >> 12) as usize % NUMBER_CACHE_LENGTH;
        if let Some((_, string)) = self.interned.numbers[position].filter(|&(cached, _)| cached == number) {
            return self.pin(string);
        }
        let string = make(self);
        self.interned.numbers[position] = Some((number, string));
        string
    }

    #[inline(always)]
    pub fn recent(&mut self) -> &mut Recent {
        &mut self.interned.recent
    }

    /// The key with this text.
    pub fn key(&mut self, text: &str) -> Key {
        let string = self.intern(text);
        self.string_key(string)
    }

    /// The string or symbol that scripts see for `key`.
    #[inline]
    pub fn key_value(&mut self, key: Key) -> Value {
        key.as_index().map_or(key.raw(), |index| self.index_string(index).into())
    }

    fn index_string(&mut self, index: u32) -> Gc<JsString> {
        self.number_string(Value::uint32(index), |heap| {
            let (mut text, count, mut rest) = ([0; 10], index.max(1).ilog10() as usize + 1, index);
            for digit in text[..count].iter_mut().rev() {
                (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
            }
            let string = heap.new_string_from(Chars::Latin1(&text[..count]));
            heap.set_hash(string, index, JsString::HASHED | JsString::ARRAY_INDEX);
            string
        })
    }

    /// A key as messages show it.
    pub fn key_text(&self, key: Key) -> String {
        let Some(symbol) = key.as_symbol() else {
            return key.as_string().map_or_else(|| key.raw().payload().to_string(), |string| self.string_text(string));
        };
        let description = self[symbol].description.map(|string| self.string_text(string)).unwrap_or_default();
        match self[symbol].kind {
            SymbolKind::Public | SymbolKind::Registered => format!("Symbol({description})"),
            SymbolKind::Private | SymbolKind::Internal => description,
        }
    }

    /// Whether `key` marks the objects that have a class's private methods.
    pub fn is_brand(&self, key: Key) -> bool {
        key.as_symbol().is_some_and(|symbol| self[symbol].is_brand)
    }

    /// Whether the engine made `key` up, so that no script spells it.
    pub fn is_made_up(&self, key: Key) -> bool {
        self.is_brand(key) || key.as_symbol().is_some_and(|symbol| self[symbol].kind == SymbolKind::Internal)
    }

    /// What explanations call a key. One that the engine made up is described, in parentheses.
    pub fn explained_key(&self, key: Key) -> String {
        match self.is_made_up(key) {
            true if self.is_brand(key) => "(private methods)".into(),
            true => format!("(internal {})", self.key_text(key)),
            false => self.key_text(key),
        }
    }

    /// Whether `key` is a name that starts as numbers do, which a typed array would keep to itself if it is one.
    pub fn may_be_numeric(&self, key: Key) -> bool {
        let first = key.as_string().and_then(|string| self.flat_chars(string).get(0));
        matches!(key, Key::NAN | Key::INFINITY) || matches!(first.map(u8::try_from), Some(Ok(b'0'..=b'9' | b'-')))
    }

    /// The symbol that `Symbol.for` gives.
    pub fn registered_symbol(&mut self, description: Gc<JsString>) -> Gc<Symbol> {
        self.named_symbol(description, SymbolKind::Registered)
    }

    /// The key of the internal slot that builtins spell `$$name`. `name` may include the `$$`.
    pub fn internal_key_for(&mut self, name: &str) -> Key {
        let name = self.intern(name.trim_start_matches('$'));
        Key::symbol(self.named_symbol(name, SymbolKind::Internal))
    }

    /// The same for a name in this program's own text, which is then found by its address.
    #[inline]
    pub fn internal_key(&mut self, name: &'static str) -> Key {
        let position = (spread(name.as_ptr().addr() as u32) >> 58) as usize;
        match self.interned.internal_keys[position] {
            Some((known, key)) if std::ptr::eq(known, name) => key,
            _ => {
                let key = self.internal_key_for(name);
                self.interned.internal_keys[position].insert((name, key)).1
            }
        }
    }

    fn named_symbol(&mut self, name: Gc<JsString>, kind: SymbolKind) -> Gc<Symbol> {
        let name = (self.intern_string(name), kind == SymbolKind::Internal);
        if let Some(&symbol) = self.interned.named_symbols.get(&name) {
            return symbol;
        }
        let symbol = self.new_symbol(Some(name.0), kind);
        self.keep_until_full_collection(symbol.offset());
        self.interned.named_symbols.insert(name, symbol);
        symbol
    }

    pub(super) fn make_well_known_keys(&mut self) {
        for character in 0..=u8::MAX {
            self.make_immortal_string(JsString::single(character).offset(), &[character]);
        }
        const { assert!(SINGLE_CHARACTER_STRIDE == JsString::CHARACTERS_OFFSET + 8) };
        let mut offset = Key::EMPTY.text().offset();
        for text in NAMES {
            let string: Gc<JsString> = Gc::at(offset);
            offset = self.make_immortal_string(offset, text.as_bytes());
            self.interned.insert(self[string].hash, string);
        }
        for (text, (_, key)) in SYMBOLS.iter().zip(Key::well_known_symbols()) {
            let symbol: Gc<Symbol> = Gc::at(key.raw().payload());
            self.make_immortal(symbol.offset(), CellKind::Symbol, 0, size_of::<Symbol>() as u32);
            let description: Gc<JsString> = Gc::at(offset);
            offset = self.make_immortal_string(offset, text.as_bytes());
            self.interned.insert(self[description].hash, description);
            self[symbol].description = Some(description);
        }
    }

    /// Gives the offset after the string.
    fn make_immortal_string(&mut self, offset: u32, text: &[u8]) -> u32 {
        let length = text.len() as u32;
        let bytes = JsString::CHARACTERS_OFFSET + length.next_multiple_of(8);
        self.make_immortal(offset, CellKind::String, length, bytes);
        let string: Gc<JsString> = Gc::at(offset);
        self[string].data = offset + JsString::CHARACTERS_OFFSET;
        self.fill_string(string, 0, Chars::Latin1(text));
        let (hash, flags) = hash_chars(Chars::Latin1(text));
        self.set_hash(string, hash, flags | JsString::INTERNED);
        offset + bytes
    }
}
