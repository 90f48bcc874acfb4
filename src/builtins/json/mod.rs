//! `JSON`.

mod parse;
mod stringify;

use crate::heap::Chars;
use crate::runtime::family::{native, tag};
use crate::runtime::{Family, Intrinsic};

pub static JSON: Family = Family::namespace(Intrinsic::JSON).statics(&[
    native("parse", 2, parse::parse),
    native("stringify", 3, stringify::stringify),
    tag("JSON"),
]);

/// Sets the top bit of the first byte that needs an escape, and of none before it.
#[inline(always)]
fn special_bytes(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1)
}

/// How many units `text` starts with that stand for themselves between quotes.
#[inline(always)]
fn plain_length(text: Chars, stops_at_surrogates: bool) -> usize {
    let is_plain = |unit: u16| !(matches!(unit, ..0x20 | 0x22 | 0x5C) || (stops_at_surrogates && unit >> 11 == 0x1B));
    match text {
        Chars::Utf16(units) => units.iter().take_while(|&&unit| is_plain(unit)).count(),
        Chars::Latin1(units) => {
            let (words, rest) = units.as_chunks();
            for (position, word) in words.iter().copied().map(u64::from_le_bytes).enumerate() {
                let special = special_bytes(word);
                if special != 0 {
                    return 8 * position + special.trailing_zeros() as usize / 8;
                }
            }
            8 * words.len() + rest.iter().take_while(|&&unit| is_plain(unit.into())).count()
        }
    }
}
