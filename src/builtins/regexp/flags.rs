//! The flags of a regular expression.

use crate::heap::Chars;

bitflags::bitflags! {
    /// The flags of a regular expression, in the order of [`Flags::NAMES`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const HAS_INDICES = 1;
        const GLOBAL = 2;
        const IGNORE_CASE = 4;
        const MULTILINE = 8;
        const DOT_ALL = 16;
        const UNICODE = 32;
        const UNICODE_SETS = 64;
        const STICKY = 128;
    }
}

impl Flags {
    /// Each flag's letter and property.
    pub const NAMES: [(char, &str); 8] = [
        ('d', "hasIndices"),
        ('g', "global"),
        ('i', "ignoreCase"),
        ('m', "multiline"),
        ('s', "dotAll"),
        ('u', "unicode"),
        ('v', "unicodeSets"),
        ('y', "sticky"),
    ];

    /// The flags among the letters of `text`, whatever else it holds.
    pub fn among(text: Chars) -> Flags {
        let positions =
            text.iter().filter_map(|unit| Flags::NAMES.iter().position(|&(letter, _)| letter as u16 == unit));
        Flags::from_bits_retain(positions.fold(0, |bits, position| bits | 1 << position))
    }

    /// The flags, unless one is unknown or repeated, or they conflict.
    pub fn parse(text: Chars) -> Option<Flags> {
        let flags = Flags::among(text);
        (flags.iter().count() == text.len() && !flags.contains(Flags::UNICODE | Flags::UNICODE_SETS)).then_some(flags)
    }

    pub fn letters(self) -> String {
        self.iter().map(|flag| Flags::NAMES[flag.bits().trailing_zeros() as usize].0).collect()
    }

    /// Whether the pattern sees code points, rather than code units.
    pub fn is_unicode(self) -> bool {
        self.intersects(Flags::UNICODE | Flags::UNICODE_SETS)
    }

    /// Whether a search starts at `lastIndex`, and sets that.
    pub fn keeps_place(self) -> bool {
        self.intersects(Flags::GLOBAL | Flags::STICKY)
    }

    /// Whether it ignores case by Unicode's folding.
    pub fn folds_unicode(self) -> bool {
        self.is_unicode() && self.contains(Flags::IGNORE_CASE)
    }
}
