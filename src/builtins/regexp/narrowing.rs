//! Lets a matcher for Latin-1 search UTF-16 text, when its pattern cannot tell the difference.
//!
//! A pattern written in ASCII knows of other characters only whether they are spaces or end a line. So each can be
//! replaced by a Latin-1 character of its sort, at the same position.

use super::matcher::Flags;
use crate::heap::{Chars, Gc, Heap, JsString};
use crate::runtime::number::is_space;

const OTHER: u8 = 0x80;
const SPACE: u8 = 0xA0;
/// Shorter texts do not displace a long one, which a lexer comes back to for every token.
const LONG_TEXT: usize = 256;

/// Whether the pattern matches narrowed text as it does the original.
pub fn accepts_narrowed(pattern: &[u32], flags: Flags) -> bool {
    let tells_codes_apart = |pair: &[u32]| {
        pair[0] == u32::from('\\')
            && char::from_u32(pair[1]).is_some_and(|letter| matches!(letter, 'x' | 'u' | 'k' | '1'..='9'))
    };
    !flags.is_unicode() && pattern.iter().all(|&unit| unit < 0x80) && !pattern.windows(2).any(tells_codes_apart)
}

/// The latest short text and the latest long one, narrowed.
#[derive(Default)]
pub struct Narrowed([Entry; 2]);

#[derive(Default)]
struct Entry {
    subject: Option<Gc<JsString>>,
    text: Vec<u8>,
    /// U+2028 or U+2029, for which nothing can stand in.
    has_separator: bool,
    has_stand_ins: bool,
}

impl Narrowed {
    /// The narrowed `units` of `subject`, if they can be narrowed. Any pattern accepts those that were Latin-1 all along.
    pub fn of(&mut self, heap: &Heap, subject: Gc<JsString>, units: &[u16], accepts_narrowed: bool) -> Option<&[u8]> {
        let entry = &mut self.0[usize::from(units.len() >= LONG_TEXT)];
        // A parser that keeps cutting off the front of its text searches slices of one string.
        let known_start = entry.subject.and_then(|known| start_within(heap.flat_chars(known), units));
        if known_start.is_none() {
            entry.subject = Some(subject);
            entry.text.clear();
            entry.text.extend(units.iter().map(|&unit| unit as u8));
            (entry.has_separator, entry.has_stand_ins) = (false, false);
            for (chunk, narrow) in units.chunks(32).zip(entry.text.chunks_mut(32)) {
                if chunk.iter().fold(0, |all, unit| all | unit) > 0xFF {
                    entry.has_stand_ins = true;
                    for (&unit, byte) in chunk.iter().zip(narrow).filter(|(unit, _)| **unit > 0xFF) {
                        *byte = if is_space(unit) { SPACE } else { OTHER };
                        entry.has_separator |= matches!(unit, 0x2028 | 0x2029);
                    }
                }
            }
        }
        (!entry.has_stand_ins || (accepts_narrowed && !entry.has_separator))
            .then(|| &entry.text[known_start.unwrap_or(0)..][..units.len()])
    }

    /// The strings that it remembers.
    pub fn subjects(&self) -> impl Iterator<Item = Gc<JsString>> {
        self.0.iter().filter_map(|entry| entry.subject)
    }
}

/// Where `part` starts in `whole`, if it shares its memory.
fn start_within(whole: Chars, part: &[u16]) -> Option<usize> {
    let Chars::Utf16(whole) = whole else { return None };
    whole.element_offset(part.first()?).filter(|start| start + part.len() <= whole.len())
}
