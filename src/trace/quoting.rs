//! Makes users' text safe and short enough to show, and counts things in words.

use std::borrow::Cow;
use std::fmt::Write;

/// `text` with every character escaped that could steer a terminal, reorder a line or break XML. Line breaks stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    text.chars().map(|c| if is_unprintable(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// `json` with JSON's own escape for each character that [`printable`] would escape.
pub fn printable_json(json: &str) -> String {
    let mut out = String::new();
    for character in json.chars() {
        if is_unprintable(character) { _ = write!(out, "\\u{:04x}", u32::from(character)) } else { out.push(character) }
    }
    out
}

/// Whether [`printable`] escapes this character.
pub fn is_unprintable(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, cut to `limit` characters.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit && text.bytes().all(|byte| byte >= b' ') {
        return text.into();
    }
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut kept: Vec<char> = words.skip(1).take(limit + 1).collect();
    if kept.len() > limit {
        kept.splice(limit - 1.., ['…']);
    }
    kept.into_iter().collect::<String>().into()
}

/// Such as "1 node" or "2 nodes".
pub fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
