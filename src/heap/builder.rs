//! Puts the text of a string together outside the heap.

use super::chars::{copy_bytes, ends};
use super::{Chars, Gc, Heap, JsString, StringTooLong};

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

impl Heap {
    /// An empty builder that most likely has room already. Giving it back saves the next user an allocation.
    #[inline]
    pub fn borrow_builder(&mut self) -> Box<StringBuilder> {
        self.spare_builder.take().unwrap_or_default()
    }

    #[inline]
    pub fn give_back_builder(&mut self, mut builder: Box<StringBuilder>) {
        const MAX_KEPT_UNITS: usize = 1 << 18;
        if !builder.is_too_long && builder.narrow.capacity() + builder.wide.capacity() <= MAX_KEPT_UNITS {
            builder.truncate(0);
            self.spare_builder = Some(builder);
        }
    }

    #[inline]
    pub fn finish_string(&mut self, builder: &StringBuilder) -> Result<Gc<JsString>, StringTooLong> {
        self.check_string_length(if builder.is_too_long { u64::MAX } else { builder.chars().len() as u64 })?;
        Ok(self.new_string_from(builder.chars()))
    }
}
