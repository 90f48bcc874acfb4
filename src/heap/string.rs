//! Strings: flat, sliced or ropes, in Latin-1 or UTF-16.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;

use super::fixed::{SINGLE_CHARACTER_STRIDE, SINGLE_CHARACTER_STRINGS};
use super::{Bytes, CellKind, Gc, Heap, JsString, Key, Value, ValueList};

/// A shorter part of a string is copied, and a longer one shares its characters.
const MIN_SLICE_LENGTH: u32 = 17;

/// A string would be longer than [`JsString::MAX_LENGTH`], or than the heap has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StringTooLong;

/// The code units of a flat string. Comparisons ignore the encoding.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'text> {
    Latin1(&'text [u8]),
    Utf16(&'text [u16]),
}

impl<'text> Chars<'text> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Chars::Latin1(units) => units.len(),
            Chars::Utf16(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Chars::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Chars::Utf16(units) => units.get(index).copied(),
        }
    }

    #[inline]
    pub fn at(self, index: usize) -> u16 {
        self.get(index).expect("the index is within the string")
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Chars<'text> {
        match self {
            Chars::Latin1(units) => Chars::Latin1(&units[range]),
            Chars::Utf16(units) => Chars::Utf16(&units[range]),
        }
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'text {
        (0..self.len()).map(move |index| self.at(index))
    }

    pub fn to_vec(self) -> Vec<u16> {
        match self {
            Chars::Latin1(units) => units.iter().map(|&unit| unit.into()).collect(),
            Chars::Utf16(units) => units.to_vec(),
        }
    }

    /// The text, with U+FFFD for each lone surrogate.
    pub fn to_string_lossy(self) -> String {
        match self {
            Chars::Latin1(units) if units.is_ascii() => String::from_utf8_lossy(units).into_owned(),
            Chars::Latin1(units) => units.iter().map(|&unit| char::from(unit)).collect(),
            Chars::Utf16(units) => String::from_utf16_lossy(units),
        }
    }

    /// Whether some unit is beyond Latin-1.
    #[inline(always)]
    pub fn needs_wide(self) -> bool {
        #[inline(never)]
        fn has_wide(units: &[u16]) -> bool {
            let (runs, rest) = units.as_chunks::<16>();
            runs.iter().any(|run| run.iter().fold(0, |bits, unit| bits | unit) > 0xFF)
                || rest.iter().any(|&unit| unit > 0xFF)
        }
        matches!(self, Chars::Utf16(units) if has_wide(units))
    }

    /// # Safety
    /// `target` has room for the units in the given width and overlaps none of them, and they all fit that width.
    #[inline(always)]
    unsafe fn copy_to(self, target: *mut u8, is_wide: bool) {
        // SAFETY: the caller promises it.
        unsafe {
            match (self, is_wide) {
                (Chars::Latin1(units), false) => copy_bytes(units, target),
                (Chars::Utf16(units), true) => copy_bytes(bytemuck::cast_slice(units), target),
                (Chars::Latin1(units), true) => {
                    units
                        .iter()
                        .enumerate()
                        .for_each(|(index, &unit)| target.cast::<u16>().add(index).write(unit.into()));
                }
                (Chars::Utf16(units), false) => {
                    units.iter().enumerate().for_each(|(index, &unit)| target.add(index).write(unit as u8));
                }
            }
        }
    }
}

/// The first and the last `N` bytes, which cover all of up to twice that many.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
}

/// Most strings are short, and for those a call of `memcmp` or `memcpy` costs more than the work.
#[inline(always)]
fn bytes_equal(left: &[u8], right: &[u8]) -> bool {
    match left.len() {
        length if length != right.len() => false,
        0 => true,
        length @ 1..4 => [0, length / 2, length - 1].into_iter().all(|index| left[index] == right[index]),
        4..8 => ends::<4>(left) == ends::<4>(right),
        8..=16 => ends::<8>(left) == ends::<8>(right),
        _ => left == right,
    }
}

/// # Safety
/// `target` has room for `bytes`, and overlaps none of them.
#[inline(always)]
unsafe fn copy_bytes(bytes: &[u8], target: *mut u8) {
    let (source, length) = (bytes.as_ptr(), bytes.len());
    // SAFETY: the caller promises it, and each piece lies within the length.
    let copy =
        |start: usize, count: usize| unsafe { target.add(start).copy_from_nonoverlapping(source.add(start), count) };
    match length {
        0 => {}
        1..4 => [0, length / 2, length - 1].into_iter().for_each(|start| copy(start, 1)),
        4..8 => [0, length - 4].into_iter().for_each(|start| copy(start, 4)),
        8..=16 => [0, length - 8].into_iter().for_each(|start| copy(start, 8)),
        17..=32 => [0, length - 16].into_iter().for_each(|start| copy(start, 16)),
        _ => copy(0, length),
    }
}

impl PartialEq for Chars<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => bytes_equal(left, right),
            (left, right) => left.len() == right.len() && wide_equal(left, right),
        }
    }
}

#[inline(never)]
fn wide_equal(left: Chars, right: Chars) -> bool {
    match (left, right) {
        (Chars::Utf16(left), Chars::Utf16(right)) => {
            bytes_equal(bytemuck::cast_slice(left), bytemuck::cast_slice(right))
        }
        _ => left.iter().eq(right.iter()),
    }
}

impl Eq for Chars<'_> {}

impl Ord for Chars<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => left.cmp(right),
            (left, right) => left.iter().cmp(right.iter()),
        }
    }
}

impl PartialOrd for Chars<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Text under construction, which stays Latin-1 for as long as it can.
///
/// Past [`JsString::MAX_LENGTH`] it stops growing, and [`Heap::finish_string`] fails.
#[derive(Clone, Debug, Default)]
pub struct StringBuilder {
    narrow: Vec<u8>,
    /// Takes over from `narrow` at the first unit beyond Latin-1.
    wide: Vec<u16>,
    is_too_long: bool,
}

impl StringBuilder {
    pub fn with_capacity(capacity: usize) -> StringBuilder {
        StringBuilder { narrow: Vec::with_capacity(capacity), ..StringBuilder::default() }
    }

    #[inline]
    pub fn chars(&self) -> Chars<'_> {
        if self.wide.is_empty() { Chars::Latin1(&self.narrow) } else { Chars::Utf16(&self.wide) }
    }

    pub fn is_too_long(&self) -> bool {
        self.is_too_long
    }

    pub fn truncate(&mut self, length: usize) {
        self.narrow.truncate(length);
        self.wide.truncate(length);
    }

    #[inline(always)]
    pub fn push(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(unit) if self.wide.is_empty() => self.narrow.push(unit),
            _ if self.wide.is_empty() => self.push_chars(Chars::Utf16(&[unit])),
            _ => self.wide.push(unit),
        }
    }

    /// Appends a code point, which may be a lone surrogate.
    pub fn push_code_point(&mut self, code_point: u32) {
        match char::from_u32(code_point) {
            Some(character) => self.push_chars(Chars::Utf16(character.encode_utf16(&mut [0; 2]))),
            None => self.push(code_point as u16),
        }
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_chars(Chars::Latin1(text.as_bytes()));
        } else {
            text.encode_utf16().for_each(|unit| self.push(unit));
        }
    }

    #[inline(always)]
    pub fn push_chars(&mut self, chars: Chars) {
        match chars {
            Chars::Latin1(units)
                if units.len() <= self.narrow.capacity() - self.narrow.len() && self.wide.is_empty() =>
            {
                // SAFETY: the spare capacity has room for the units, which then initialize it.
                unsafe {
                    copy_bytes(units, self.narrow.as_mut_ptr().add(self.narrow.len()));
                    self.narrow.set_len(self.narrow.len() + units.len());
                }
            }
            _ => self.grow_and_push(chars),
        }
    }

    /// Appends a short text in double quotes, if there is room and `is_plain` holds for words that have all its bytes.
    #[inline(always)]
    pub fn push_quoted_if(&mut self, text: &[u8], is_plain: impl Fn(u64) -> bool) -> bool {
        let (length, start) = (text.len(), self.narrow.len());
        let words = match length {
            1..4 => [u64::from_le_bytes([0, length / 2, length - 1, 0, 0, 0, 0, 0].map(|index| text[index])); 2],
            4..8 if let Some((low, high)) = ends(text) => {
                [u64::from(u32::from_le_bytes(low)) << 32 | u64::from(u32::from_le_bytes(high)); 2]
            }
            8..=16 if let Some((low, high)) = ends(text) => [low, high].map(u64::from_le_bytes),
            _ => return false,
        };
        let fits = length + 2 <= self.narrow.capacity() - start && self.wide.is_empty();
        if !(fits && is_plain(words[0]) && is_plain(words[1])) {
            return false;
        }
        // SAFETY: the spare capacity has room for the text and its quotes, which then initialize it.
        unsafe {
            let target = self.narrow.as_mut_ptr().add(start);
            target.write(b'"');
            copy_bytes(text, target.add(1));
            target.add(length + 1).write(b'"');
            self.narrow.set_len(start + length + 2);
        }
        true
    }

    #[inline(never)]
    fn grow_and_push(&mut self, chars: Chars) {
        self.narrow.reserve(if self.narrow.capacity() == 0 { 128 } else { 0 });
        if self.chars().len() + chars.len() > JsString::MAX_LENGTH as usize {
            self.is_too_long = true;
            return;
        }
        match chars {
            Chars::Latin1(units) if self.wide.is_empty() => self.narrow.extend_from_slice(units),
            Chars::Latin1(units) => self.wide.extend(units.iter().map(|&unit| u16::from(unit))),
            Chars::Utf16(units) if self.wide.is_empty() && !chars.needs_wide() => {
                self.narrow.extend(units.iter().map(|&unit| unit as u8));
            }
            Chars::Utf16(units) => {
                self.wide.extend(self.narrow.drain(..).map(u16::from));
                self.wide.extend_from_slice(units);
            }
        }
    }
}

impl JsString {
    /// The interned string of one Latin-1 character.
    #[inline(always)]
    pub const fn single(character: u8) -> Gc<JsString> {
        Gc::at(SINGLE_CHARACTER_STRINGS + character as u32 * SINGLE_CHARACTER_STRIDE)
    }
}

impl Heap {
    /// The characters of a string, which is flattened first if it is a rope.
    #[inline]
    pub fn chars(&mut self, string: Gc<JsString>) -> Chars<'_> {
        self.flatten(string);
        self.flat_chars(string)
    }

    /// The characters of a string that is not a rope.
    #[inline(always)]
    pub fn flat_chars(&self, string: Gc<JsString>) -> Chars<'_> {
        let string = &self[string];
        match string.flags & (JsString::WIDE | JsString::ROPE) {
            0 => Chars::Latin1(self.slice(string.data, string.length())),
            JsString::WIDE => Chars::Utf16(self.slice(string.data, string.length())),
            _ => unreachable!("the string is a rope"),
        }
    }

    /// The same, with nothing to test if `width` says that the string is narrow.
    #[inline(always)]
    fn chars_as(&self, string: Gc<JsString>, width: u32) -> Chars<'_> {
        if width == 0 {
            Chars::Latin1(self.slice(self[string].data, self[string].length()))
        } else {
            self.flat_chars(string)
        }
    }

    /// The flat pieces of any string, from left to right.
    pub fn pieces(&self, string: Gc<JsString>) -> impl Iterator<Item = Chars<'_>> {
        let mut pending: SmallVec<[Gc<JsString>; 8]> = smallvec::smallvec![string];
        std::iter::from_fn(move || {
            let mut piece = pending.pop()?;
            while self[piece].has(JsString::ROPE) {
                pending.push(Gc::at(self[piece].owner));
                piece = Gc::at(self[piece].data);
            }
            Some(self.flat_chars(piece))
        })
    }

    /// The code units of any string. Changes nothing.
    pub fn string_units(&self, string: Gc<JsString>) -> Vec<u16> {
        self.pieces(string).flat_map(Chars::iter).collect()
    }

    /// The text of any string, with U+FFFD for each lone surrogate. Changes nothing.
    pub fn string_text(&self, string: Gc<JsString>) -> String {
        if self[string].has(JsString::ROPE) {
            String::from_utf16_lossy(&self.string_units(string))
        } else {
            self.flat_chars(string).to_string_lossy()
        }
    }

    /// Makes a string's characters contiguous.
    #[inline(always)]
    pub fn flatten(&mut self, string: Gc<JsString>) {
        if self[string].has(JsString::ROPE) {
            self.flatten_rope(string);
        }
    }

    #[inline(never)]
    fn flatten_rope(&mut self, rope: Gc<JsString>) {
        let (bytes, kept) = self.buffer_for(rope);
        let data = bytes.offset() + Bytes::DATA_OFFSET;
        // SAFETY: the buffer has room for the rope, and no piece lies beyond what is kept.
        unsafe { self.copy_rope(rope, kept, self.address(data), self[rope].has(JsString::WIDE)) };
        let flat = &mut self[rope];
        (flat.data, flat.owner) = (data, bytes.offset());
        flat.flags = flat.flags & !JsString::ROPE | JsString::ENDS_BUFFER;
    }

    /// Writes the pieces of `rope` to `target`, but for those that make up its first `kept` units.
    ///
    /// # Safety
    /// As for [`Chars::copy_to`], with each piece that is written.
    unsafe fn copy_rope(&self, rope: Gc<JsString>, kept: u32, target: *mut u8, is_wide: bool) {
        // Filling from the right needs no stack for the ropes that `+=` builds.
        let mut pending: SmallVec<[Gc<JsString>; 16]> = SmallVec::new();
        let (mut piece, mut end) = (rope, self[rope].length());
        while end > kept {
            let mut left = None;
            while self[piece].has(JsString::ROPE) {
                if let Some(earlier) = left.replace(Gc::at(self[piece].data)) {
                    pending.push(earlier);
                }
                piece = Gc::at(self[piece].owner);
            }
            end -= self[piece].length();
            // SAFETY: the pieces add up to the rope's length, and the caller promises the rest.
            unsafe { self.flat_chars(piece).copy_to(target.add((end << u32::from(is_wide)) as usize), is_wide) };
            let Some(next) = left.or_else(|| pending.pop()) else { break };
            piece = next;
        }
    }

    /// Writes any string to `target`, and gives the address after it.
    ///
    /// # Safety
    /// As for [`Chars::copy_to`].
    #[inline(always)]
    unsafe fn copy_string(&self, string: Gc<JsString>, target: *mut u8, is_wide: bool) -> *mut u8 {
        // SAFETY: the caller promises it.
        unsafe {
            match self[string].has(JsString::ROPE) {
                true => self.copy_rope(string, 0, target, is_wide),
                false => self.flat_chars(string).copy_to(target, is_wide),
            }
            target.add((self[string].length() << u32::from(is_wide)) as usize)
        }
    }

    /// Where to flatten `rope`, and how many of its characters are there already.
    ///
    /// A string that is read between appends would be copied whole each time. So one that was flattened before gets
    /// room to grow, and later ones that start with it take that room.
    fn buffer_for(&mut self, rope: Gc<JsString>) -> (Gc<Bytes>, u32) {
        const MAX_APPENDS: usize = 16;
        let (length, width) = (self[rope].length(), self[rope].flags & JsString::WIDE);
        let lefts = std::iter::successors(Some(rope), |&piece| {
            self[piece].has(JsString::ROPE).then(|| Gc::at(self[piece].data))
        });
        let start = lefts.take(MAX_APPENDS).last().unwrap_or(rope);
        let JsString { flags, owner, .. } = self[start];
        if flags & (JsString::ENDS_BUFFER | JsString::WIDE) != JsString::ENDS_BUFFER | width
            || self[start].length() < length / 4 * 3
        {
            return (self.allocate_bytes(length << width), 0);
        }
        if self.header_at(owner).word < length << width {
            return (self.allocate_bytes((length + length / 4) << width), 0);
        }
        self[start].flags &= !JsString::ENDS_BUFFER;
        (Gc::at(owner), self[start].length())
    }

    /// A string with room for inline characters. It is not pinned.
    #[inline(always)]
    pub(super) fn allocate_string(&mut self, length: u32, is_wide: bool) -> Gc<JsString> {
        let bytes = JsString::CHARACTERS_OFFSET + (length << u32::from(is_wide)).next_multiple_of(8);
        let string: Gc<JsString> = Gc::at(self.allocate(CellKind::String, length, bytes));
        let fresh = self.fresh(string);
        (fresh.flags, fresh.data) = (u32::from(is_wide), string.offset() + JsString::CHARACTERS_OFFSET);
        string
    }

    /// Copies `chars`, which fit, into the fresh `string` from `position` on.
    #[inline(always)]
    pub(super) fn fill_string(&self, string: Gc<JsString>, position: u32, chars: Chars) {
        let is_wide = self[string].has(JsString::WIDE);
        assert!(position as usize + chars.len() <= self[string].length() as usize);
        // SAFETY: the range was checked, and nothing reads the fresh string yet.
        unsafe { chars.copy_to(self.address(self[string].data + (position << u32::from(is_wide))), is_wide) };
    }

    /// A string of `chars`. More than [`JsString::MAX_LENGTH`], as in a message that quotes a string, end the script.
    #[inline]
    pub fn new_string_from(&mut self, chars: Chars) -> Gc<JsString> {
        let is_wide = chars.needs_wide();
        match chars.len() {
            0 => Key::EMPTY.text(),
            1 if !is_wide => JsString::single(chars.at(0) as u8),
            length if length > JsString::MAX_LENGTH as usize => {
                self.exhaust();
                Key::EMPTY.text()
            }
            length => {
                let string = self.allocate_string(length as u32, is_wide);
                self.fill_string(string, 0, chars);
                self.pin(string)
            }
        }
    }

    pub fn new_string(&mut self, text: &str) -> Gc<JsString> {
        if text.is_ascii() {
            self.new_string_from(Chars::Latin1(text.as_bytes()))
        } else {
            self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>())
        }
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> Gc<JsString> {
        self.new_string_from(Chars::Utf16(units))
    }

    /// The first `length` units of `string` over and over. [`Heap::check_string_length`] has passed `length`.
    pub fn repeat_string(&mut self, string: Gc<JsString>, length: u32) -> Gc<JsString> {
        let mut filled = self[string].length();
        if length <= filled {
            return self.substring(string, 0, length);
        }
        let is_wide = self.chars(string).needs_wide();
        let repeated = self.allocate_string(length, is_wide);
        if let Chars::Latin1(&[only]) = self.flat_chars(string) {
            self.slice_mut(self[repeated].data, length).fill(only);
            return self.pin(repeated);
        }
        self.fill_string(repeated, 0, self.flat_chars(string));
        while filled < length {
            let (count, shift) = (filled.min(length - filled), u32::from(is_wide));
            let bytes = self.slice_mut::<u8>(self[repeated].data, length << shift);
            bytes.copy_within(..(count << shift) as usize, (filled << shift) as usize);
            filled += count;
        }
        self.pin(repeated)
    }

    /// A flat string in Latin-1 of at least two units, with each changed by `change`.
    #[inline]
    pub fn map_latin1(&mut self, string: Gc<JsString>, change: impl Fn(&u8) -> u8) -> Gc<JsString> {
        let length = self[string].length();
        let copy = self.allocate_string(length, false);
        self.fill_string(copy, 0, self.flat_chars(string));
        self.slice_mut::<u8>(self[copy].data, length).iter_mut().for_each(|byte| *byte = change(byte));
        self.pin(copy)
    }

    /// The string of one code unit.
    #[inline]
    pub fn unit_string(&mut self, unit: u16) -> Gc<JsString> {
        u8::try_from(unit).map_or_else(|_| self.new_string_utf16(&[unit]), JsString::single)
    }

    /// Fails unless a string of this length can be made.
    #[inline]
    pub fn check_string_length(&self, length: u64) -> Result<(), StringTooLong> {
        if length <= u64::from(JsString::MAX_LENGTH) && self.has_room(length) { Ok(()) } else { Err(StringTooLong) }
    }

    /// An empty builder that most likely has room already. Giving it back saves the next user an allocation.
    #[inline]
    pub fn borrow_builder(&mut self) -> StringBuilder {
        std::mem::take(&mut self.spare_builder)
    }

    #[inline]
    pub fn give_back_builder(&mut self, mut builder: StringBuilder) {
        const MAX_KEPT_UNITS: usize = 1 << 18;
        if !builder.is_too_long && builder.narrow.capacity() + builder.wide.capacity() <= MAX_KEPT_UNITS {
            builder.truncate(0);
            self.spare_builder = builder;
        }
    }

    #[inline]
    pub fn finish_string(&mut self, builder: &StringBuilder) -> Result<Gc<JsString>, StringTooLong> {
        self.check_string_length(if builder.is_too_long { u64::MAX } else { builder.chars().len() as u64 })?;
        Ok(self.new_string_from(builder.chars()))
    }

    #[inline]
    pub fn concat(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> Result<Gc<JsString>, StringTooLong> {
        let (left_length, right_length) = (self[left].length(), self[right].length());
        if left_length == 0 || right_length == 0 {
            return Ok(if left_length == 0 { right } else { left });
        }
        let length = left_length + right_length;
        let width = (self[left].flags | self[right].flags) & JsString::WIDE;
        if length < JsString::MIN_ROPE_LENGTH {
            let string = self.allocate_string(length, width != 0);
            let (target, count) = (self.address(string.offset() + JsString::CHARACTERS_OFFSET), left_length << width);
            // SAFETY: the fresh string has room for both.
            unsafe {
                self.chars_as(left, width).copy_to(target, width != 0);
                self.chars_as(right, width).copy_to(target.add(count as usize), width != 0);
            }
            return Ok(self.pin(string));
        }
        if length > JsString::MAX_LENGTH || (length << width) as usize > self.collector.max_bytes {
            return Err(StringTooLong);
        }
        Ok(self.new_indirect_string(length, width | JsString::ROPE, left.offset(), right.offset()))
    }

    /// Joins strings: at once if the result is short, or else as a rope.
    pub fn concat_all(&mut self, parts: &[Value]) -> Result<Gc<JsString>, StringTooLong> {
        const MAX_COPIED: u64 = 200;
        match self.measure_strings(parts) {
            Some((length @ 2..=MAX_COPIED, is_wide)) => {
                Ok(self.join_measured(parts, Key::EMPTY.text(), length as u32, is_wide))
            }
            _ => parts
                .iter()
                .filter_map(|part| part.as_string())
                .try_fold(Key::EMPTY.text(), |left, right| self.concat(left, right)),
        }
    }

    /// The first `count` values of `list` with `separator` between them, if they are strings and not too long.
    pub fn join_strings(&mut self, list: Gc<ValueList>, count: u32, separator: Gc<JsString>) -> Option<Gc<JsString>> {
        let (length, is_wide) = self.measure_strings(&self.list(list)[..count as usize])?;
        let length = length + u64::from(count.checked_sub(1)?) * u64::from(self[separator].length());
        let is_wide = is_wide || self[separator].has(JsString::WIDE);
        (length > 1 && self.check_string_length(length << u32::from(is_wide)).is_ok()).then(|| {
            let parts = &raw const self.list(list)[..count as usize];
            // SAFETY: allocating neither moves nor changes the list.
            self.join_measured(unsafe { &*parts }, separator, length as u32, is_wide)
        })
    }

    /// The length of all `parts` and whether any is wide, if they are all strings.
    #[inline(always)]
    fn measure_strings(&self, parts: &[Value]) -> Option<(u64, bool)> {
        parts.iter().try_fold((0, false), |(length, is_wide), part| {
            let part = &self[part.as_string()?];
            Some((length + u64::from(part.length()), is_wide | part.has(JsString::WIDE)))
        })
    }

    #[inline(always)]
    fn join_measured(&mut self, parts: &[Value], separator: Gc<JsString>, length: u32, is_wide: bool) -> Gc<JsString> {
        let joined = self.allocate_string(length, is_wide);
        let (mut target, has_separator) = (self.address(self[joined].data), self[separator].length() > 0);
        for (index, part) in parts.iter().enumerate() {
            // SAFETY: the fresh string was measured for these strings.
            unsafe {
                if has_separator && index > 0 {
                    target = self.copy_string(separator, target, is_wide);
                }
                target = self.copy_string(Gc::at(part.payload()), target, is_wide);
            }
        }
        self.pin(joined)
    }

    #[inline(always)]
    fn new_indirect_string(&mut self, length: u32, flags: u32, data: u32, owner: u32) -> Gc<JsString> {
        let string: Gc<JsString> = Gc::at(self.allocate(CellKind::String, length, size_of::<JsString>() as u32));
        let fresh = self.fresh(string);
        (fresh.flags, fresh.data, fresh.owner) = (flags, data, owner);
        self.pin(string)
    }

    /// The units from `start` up to `end`, both within the string.
    #[inline(always)]
    pub fn substring(&mut self, string: Gc<JsString>, start: u32, end: u32) -> Gc<JsString> {
        assert!(start <= end && end <= self[string].length());
        let (length, JsString { flags, data, .. }) = (end - start, &self[string]);
        let (is_narrow, data) = (flags & (JsString::WIDE | JsString::ROPE) == 0, *data);
        match length {
            _ if length == self[string].length() => string,
            1 if is_narrow => JsString::single(self.slice(data + start, 1)[0]),
            2..MIN_SLICE_LENGTH if is_narrow => {
                let copy = self.allocate_string(length, false);
                let target = self.address(copy.offset() + JsString::CHARACTERS_OFFSET);
                // SAFETY: the fresh string has room for the units.
                unsafe { copy_bytes(self.slice(data + start, length), target) };
                self.pin(copy)
            }
            _ => self.any_substring(string, start, length),
        }
    }

    #[inline(never)]
    fn any_substring(&mut self, string: Gc<JsString>, start: u32, length: u32) -> Gc<JsString> {
        self.flatten(string);
        let JsString { flags, data, owner, .. } = self[string];
        let (range, width) = (start as usize..(start + length) as usize, flags & JsString::WIDE);
        match length {
            0 => Key::EMPTY.text(),
            1 => self.unit_string(self.flat_chars(string).at(start as usize)),
            2..MIN_SLICE_LENGTH => {
                let copy = self.allocate_string(length, self.flat_chars(string).slice(range.clone()).needs_wide());
                self.fill_string(copy, 0, self.flat_chars(string).slice(range));
                self.pin(copy)
            }
            _ => self.new_indirect_string(
                length,
                width,
                data + (start << width),
                if owner == 0 { string.offset() } else { owner },
            ),
        }
    }

    #[inline]
    pub fn strings_equal(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> bool {
        if left == right || self[left].length() != self[right].length() {
            return left == right;
        }
        self.flatten(left);
        self.flatten(right);
        self.flat_strings_equal(left, right)
    }

    #[inline]
    pub(super) fn flat_strings_equal(&self, left: Gc<JsString>, right: Gc<JsString>) -> bool {
        if self[left].flags & self[right].flags & JsString::INTERNED != 0 {
            return left == right;
        }
        self.flat_chars(left) == self.flat_chars(right)
    }

    /// Orders strings by their code units.
    pub fn compare_strings(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> Ordering {
        self.flatten(left);
        self.flatten(right);
        self.flat_chars(left).cmp(&self.flat_chars(right))
    }
}
