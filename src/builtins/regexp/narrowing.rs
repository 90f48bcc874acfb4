//! Lets a matcher for Latin-1 search UTF-16 text, when its pattern cannot tell the difference.
//!
//! A pattern written in ASCII knows of other characters only whether they are spaces or end a line. So each can be
//! replaced by a Latin-1 character of its sort, at the same position.

use super::matcher::Flags;
use crate::heap::{Gc, JsString};
use crate::runtime::number::is_space;

const OTHER: u8 = 0x80;
const SPACE: u8 = 0xA0;
/// Shorter texts do not displace a long one, which a lexer comes back to for every token.
const LONG_TEXT: usize = 256;

/// Whether the pattern matches narrowed text as it does the original.
pub fn accepts_narrowed(pattern: &[u32], flags: Flags) -> bool {
    let names_a_code = |pair: &[u32]| pair[0] == u32::from('\\') && ['x', 'u'].map(u32::from).contains(&pair[1]);
    !flags.is_unicode() && pattern.iter().all(|&unit| unit < 0x80) && !pattern.windows(2).any(names_a_code)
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
}

impl Narrowed {
    /// The narrowed `units` of `subject`, if they can be narrowed.
    pub fn of(&mut self, subject: Gc<JsString>, units: &[u16]) -> Option<&[u8]> {
        let entry = &mut self.0[usize::from(units.len() >= LONG_TEXT)];
        if entry.subject.replace(subject) != Some(subject) {
            entry.text.clear();
            entry.text.extend(units.iter().map(|&unit| unit as u8));
            entry.has_separator = false;
            for (chunk, narrow) in units.chunks(32).zip(entry.text.chunks_mut(32)) {
                if chunk.iter().fold(0, |all, unit| all | unit) > 0xFF {
                    for (&unit, byte) in chunk.iter().zip(narrow).filter(|(unit, _)| **unit > 0xFF) {
                        *byte = if is_space(unit) { SPACE } else { OTHER };
                        entry.has_separator |= matches!(unit, 0x2028 | 0x2029);
                    }
                }
            }
        }
        (!entry.has_separator).then_some(&entry.text)
    }

    /// The strings that it remembers.
    pub fn subjects(&self) -> impl Iterator<Item = Gc<JsString>> {
        self.0.iter().filter_map(|entry| entry.subject)
    }
}
