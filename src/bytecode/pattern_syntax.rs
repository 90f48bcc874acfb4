//! The syntax of a regular expression, for a literal and for the constructor alike.

use std::fmt::Write;

use oxc_allocator::Allocator;
use oxc_regular_expression::{LiteralParser, Options, ast};

use crate::limits::PATTERN_NESTING;

/// oxc's tree for the code units of `source` under the flags `letters`, or what is wrong with them.
pub fn parse_pattern<'a>(
    allocator: &'a Allocator,
    source: impl Iterator<Item = u16>,
    letters: &str,
) -> Result<ast::Pattern<'a>, String> {
    let (text, letters) = (allocator.alloc_str(&spell(source, letters)?), allocator.alloc_str(letters));
    let parsed = LiteralParser::new(allocator, text, Some(letters), Options::default()).parse();
    parsed.map_err(|fault| fault.message.trim_start_matches("Invalid regular expression: ").to_owned())
}

/// The source in UTF-8, unless it nests too deeply. Lone surrogates and what oxc misreads get other spellings.
fn spell(source: impl Iterator<Item = u16>, letters: &str) -> Result<String, String> {
    let (mut text, mut groups, mut classes) = (String::new(), 0usize, 0usize);
    let decoded = char::decode_utf16(source).map(|decoded| decoded.map_err(|lone| lone.unpaired_surrogate()));
    let all: Vec<Result<char, u16>> = decoded.collect();
    // With fewer, an escape of three digits is no back reference.
    let has_few_groups = all.iter().filter(|&&character| character == Ok('(')).count() < 400;
    let (is_unicode, mut rest) = (letters.contains(['u', 'v']), &all[..]);
    while let Some(&first) = rest.first() {
        let (code, length) = match *rest {
            [Ok('\\'), Ok('c'), Ok(letter), ..]
                if classes > 0
                    && (letter.is_ascii_alphabetic() || (!is_unicode && matches!(letter, '0'..='9' | '_'))) =>
            {
                (letter as u16 % 32, 3)
            }
            [Ok('\\'), Ok('c'), ..] if classes > 0 && is_unicode => return Err("Invalid escape".into()),
            [Ok('\\'), Ok(high @ '4'..='7'), Ok(low @ '0'..='7'), Ok('0'..='7'), ..]
                if !is_unicode && (classes > 0 || has_few_groups) =>
            {
                (high as u16 % 8 * 8 + low as u16 % 8, 3)
            }
            [Ok('\\')] => return Err("\\ at end of pattern".into()),
            [Ok('\\'), Err(_), ..] if is_unicode => return Err("Invalid escape".into()),
            [Ok('\\'), Err(unit), ..] => (unit, 2),
            [Err(unit), ..] => (unit, 1),
            _ => {
                match first {
                    Ok('(') if classes == 0 => groups += 1,
                    Ok(')') if classes == 0 => groups = groups.saturating_sub(1),
                    Ok('[') if classes == 0 || letters.contains('v') => classes += 1,
                    Ok(']') => classes = classes.saturating_sub(1),
                    _ => {}
                }
                if groups + classes > PATTERN_NESTING {
                    return Err(format!("Groups are nested more than {PATTERN_NESTING} deep"));
                }
                let length = if first == Ok('\\') { rest.len().min(2) } else { 1 };
                text.extend(rest[..length].iter().flatten());
                rest = &rest[length..];
                continue;
            }
        };
        _ = if is_unicode { write!(text, "\\u{{{code:x}}}") } else { write!(text, "\\u{code:04x}") };
        rest = &rest[length..];
    }
    Ok(text)
}
