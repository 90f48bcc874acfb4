//! Strings: flat, sliced or ropes, in Latin-1 or UTF-16.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::chars::copy_bytes;
use super::fixed::{SINGLE_CHARACTER_STRIDE, SINGLE_CHARACTER_STRINGS};
use super::{Bytes, CellKind, Chars, Exceeded, Gc, Heap, JsString, Key, Value, ValueList};

/// A shorter part of a string is copied, and a longer one shares its characters.
const MIN_SLICE_LENGTH: u32 = 17;

/// A string would be longer than [`JsString::MAX_LENGTH`], or than the heap has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StringTooLong;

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
                self.exhaust(Exceeded::StringLength);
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
        u8::try_from(unit).map_or_else(|_| self.wide_unit_string(unit), JsString::single)
    }

    fn wide_unit_string(&mut self, unit: u16) -> Gc<JsString> {
        let string = self.allocate_string(1, true);
        self.slice_mut(string.offset() + JsString::CHARACTERS_OFFSET, 1)[0] = unit;
        self.pin(string)
    }

    /// Fails unless a string of this length can be made.
    #[inline]
    pub fn check_string_length(&self, length: u64) -> Result<(), StringTooLong> {
        if length <= u64::from(JsString::MAX_LENGTH) && self.has_room(length) { Ok(()) } else { Err(StringTooLong) }
    }

    #[inline]
    pub fn concat(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> Result<Gc<JsString>, StringTooLong> {
        let (left_length, right_length) = (self[left].length(), self[right].length());
        if left_length == 0 || right_length == 0 {
            return Ok(if left_length == 0 { right } else { left });
        }
        let length = left_length + right_length;
        if self[left].flags & self[right].flags & JsString::INTERNED != 0 && left_length.min(right_length) > 1 {
            return self.concat_names(left, right);
        }
        self.concat_afresh(left, right, length)
    }

    /// Two names, as in `"visit" + node.type`, give the same string again, which by then is hashed and interned.
    #[inline(never)]
    fn concat_names(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> Result<Gc<JsString>, StringTooLong> {
        let position = (left.offset() ^ right.offset().rotate_left(7)).wrapping_mul(0x9E37_79B1) >> 26;
        if let Some([.., both]) = self.joined_names[position as usize].filter(|known| known[..2] == [left, right]) {
            return Ok(self.pin(both));
        }
        let both = self.concat_afresh(left, right, self[left].length() + self[right].length())?;
        self.joined_names[position as usize] = Some([left, right, both]);
        Ok(both)
    }

    #[inline(always)]
    fn concat_afresh(
        &mut self,
        left: Gc<JsString>,
        right: Gc<JsString>,
        length: u32,
    ) -> Result<Gc<JsString>, StringTooLong> {
        let (left_length, width) = (self[left].length(), (self[left].flags | self[right].flags) & JsString::WIDE);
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
