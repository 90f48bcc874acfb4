//! What patterns know of Unicode: the cases of letters, and the properties, whose tables are those of regress.

use std::ops::Range;
use std::sync::OnceLock;

use regress::backends::{emit, try_parse};

use crate::runtime::pattern::CharacterSet;

/// The blocks that have letters with cases.
const CASED: [Range<u32>; 8] = [
    0..0x2E00,
    0xA640..0xABC0,
    0xFB00..0xFB07,
    0xFF21..0xFF5B,
    0x1_0400..0x1_0E00,
    0x1_18A0..0x1_18E0,
    0x1_6E40..0x1_6EE0,
    0x1_E900..0x1_E944,
];

/// The one character that stands for all that match `character` when case is ignored.
pub fn canonical(character: u32, is_unicode: bool) -> u32 {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<char> {
        (mapped.len() == 1).then(|| mapped.next())?
    }
    let Some(letter) = char::from_u32(character) else { return character };
    let upper = only(letter.to_uppercase()).unwrap_or(letter);
    u32::from(match letter {
        _ if !is_unicode && upper.is_ascii() != letter.is_ascii() => letter,
        _ if !is_unicode => upper,
        // Here simple case folding differs from going to upper case and back.
        'ı' => letter,
        '\u{1FD3}' => '\u{390}',
        '\u{1FE3}' => '\u{3B0}',
        '\u{FB05}' => '\u{FB06}',
        _ => only(upper.to_lowercase()).unwrap_or(upper),
    })
}

/// `set` with the other cases of its members.
pub fn with_other_cases(set: &CharacterSet, is_unicode: bool) -> CharacterSet {
    static PAIRS: [OnceLock<Vec<(u32, u32)>>; 2] = [OnceLock::new(), OnceLock::new()];
    let list = |blocks: &[Range<u32>]| -> Vec<(u32, u32)> {
        let pairs = blocks.iter().cloned().flatten().map(|character| (character, canonical(character, is_unicode)));
        pairs.filter(|(character, canonical)| character != canonical).collect()
    };
    let ascii: Vec<(u32, u32)>;
    let pairs = if set.meets(0x80..u32::MAX) {
        PAIRS[usize::from(is_unicode)].get_or_init(|| list(&CASED))
    } else if set.meets(0x41..0x7B) {
        let beyond = [(0x17F, 0x73), (0x212A, 0x6B)].into_iter().filter(|_| is_unicode);
        ascii = (0x41..0x5B).map(|upper| (upper, upper + 0x20)).chain(beyond).collect();
        &ascii
    } else {
        return set.clone();
    };
    let widen = |set: &CharacterSet, flip: bool| -> CharacterSet {
        let steps = pairs.iter().map(|&(from, to)| if flip { (to, from) } else { (from, to) });
        steps.filter(|&(from, _)| set.contains(from)).map(|(_, to)| to..to + 1).chain(set.ranges()).collect()
    };
    widen(&widen(set, false), true)
}

/// The code points that have a property, such as `Script=Greek`.
pub fn property_members(property: &str) -> Option<CharacterSet> {
    // regress keeps a negated class as a list of ranges, even if they are all in ASCII.
    let tree = try_parse(format!("[^\\p{{{property}}}]").chars().map(u32::from), "u".into()).ok()?;
    let class = emit(&tree).brackets.pop()?;
    let listed: CharacterSet = class.cps.intervals().iter().map(|range| range.codepoints()).collect();
    Some(if class.invert { listed } else { listed.complement() })
}

/// The strings that have a property, such as `RGI_Emoji`.
pub fn property_strings(property: &str) -> Option<Vec<Vec<u32>>> {
    // Only its description shows them, as a list of lists of numbers.
    let tree = try_parse(format!("\\p{{{property}}}").chars().map(u32::from), "v".into()).ok()?;
    let description = format!("{:?}", tree.node);
    let lists = description.split_once("alternatives: [[")?.1.split_once("]]")?.0;
    lists.split("], [").map(|list| list.split(", ").map(|number| number.parse().ok()).collect()).collect()
}
