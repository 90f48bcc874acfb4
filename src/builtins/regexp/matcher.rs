//! The seam behind which patterns are compiled and matched. Nothing here knows the heap.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use regress::Regex;
use smallvec::SmallVec;

use super::narrowing::accepts_narrowed;
use super::outline::{GroupNames, outline};
use crate::heap::Chars;
use crate::runtime::Optimizer;
use crate::runtime::pattern::CompiledPattern;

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
}

/// Text to match against.
#[derive(Clone, Copy)]
pub enum Subject<'text> {
    Ascii(&'text str),
    Utf16(&'text [u16]),
}

/// Where a pattern matched.
#[derive(Clone, Default)]
pub struct Match {
    /// The start and end of the match and of each capture, or `u32::MAX`.
    bounds: SmallVec<[u32; 12]>,
    names: Names,
}

/// Where a match finds the names of its captures.
#[derive(Clone, Default)]
enum Names {
    #[default]
    None,
    Numbered(Rc<GroupNames>),
    General(Box<regress::Match>),
}

impl Match {
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.bounds[0] as usize..self.bounds[1] as usize
    }

    /// The whole match, and then each capture.
    #[inline]
    pub fn captures(&self) -> impl Iterator<Item = Option<Range<usize>>> {
        self.bounds.chunks_exact(2).map(|pair| (pair[1] != u32::MAX).then(|| pair[0] as usize..pair[1] as usize))
    }

    /// Each name once, with the capture of that name that took part.
    pub fn named_captures(&self) -> Vec<(&str, Option<Range<usize>>)> {
        match &self.names {
            Names::None => Vec::new(),
            Names::Numbered(names) => {
                names.iter().map(|(name, number)| (&name[..], self.captures().nth(*number).flatten())).collect()
            }
            Names::General(found) => found.named_groups().collect(),
        }
    }

    pub fn has_names(&self) -> bool {
        !matches!(self.names, Names::None)
    }
}

/// A pattern is compiled once its matches have cost about this many characters' worth of work.
const HOT_WORK: usize = 2000;
const WORK_PER_SEARCH: usize = 100;

/// A pattern as machine code.
struct Compiled {
    code: Box<dyn CompiledPattern>,
    bound_count: usize,
    names: Names,
}

/// A compiled pattern.
pub struct Matcher {
    pattern: Vec<u32>,
    flags: Flags,
    searching: Regex,
    /// Matches at once wherever it starts, and takes its last capture only if the pattern did match there.
    anchored: OnceCell<Option<Regex>>,
    /// Whether [`Matcher::find_quickly`] may be given narrowed text.
    pub accepts_narrowed: bool,
    work: Cell<usize>,
    compiled: OnceCell<Option<Compiled>>,
}

pub(super) fn compile(pattern: impl Iterator<Item = u32> + Clone, flags: Flags) -> Result<Regex, String> {
    Regex::from_unicode(pattern, regress::Flags::new(flags.letters().chars().map(u32::from)))
        .map_err(|error| error.text)
}

impl Matcher {
    /// Compiles `source`, or says what is wrong with it.
    pub fn new(source: Chars, flags: Flags) -> Result<Matcher, String> {
        let code_point = |decoded: Result<char, std::char::DecodeUtf16Error>| {
            decoded.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from)
        };
        let pattern: Vec<u32> = if flags.is_unicode() {
            char::decode_utf16(source.iter()).map(code_point).collect()
        } else {
            source.iter().map(u32::from).collect()
        };
        let searching = compile(pattern.iter().copied(), flags)?;
        Ok(Matcher {
            accepts_narrowed: accepts_narrowed(&pattern, flags),
            pattern,
            flags,
            searching,
            anchored: OnceCell::new(),
            work: Cell::new(0),
            compiled: OnceCell::new(),
        })
    }

    /// Whether it takes [`Subject::Ascii`]. Beyond ASCII, some characters fold to letters within it.
    pub fn takes_ascii(&self) -> bool {
        !self.flags.contains(Flags::IGNORE_CASE) || !self.flags.is_unicode()
    }

    fn anchored(&self) -> Option<&Regex> {
        let make = || {
            // One more capture could turn an octal escape into a back reference.
            let has_numbered_escape =
                self.pattern.windows(2).any(|pair| pair[0] == u32::from('\\') && (0x31..=0x39).contains(&pair[1]));
            let wrapped =
                "(?:".chars().map(u32::from).chain(self.pattern.iter().copied()).chain(")()|".chars().map(u32::from));
            (!has_numbered_escape).then(|| compile(wrapped, self.flags).ok()).flatten()
        };
        self.anchored.get_or_init(make).as_ref()
    }

    /// The first match from `start` on, or with `is_sticky` the one right there.
    pub fn find(&self, subject: Subject, start: usize, is_sticky: bool) -> Option<Match> {
        let anchored = if is_sticky { self.anchored() } else { None };
        let regex = anchored.unwrap_or(&self.searching);
        let mut found = match subject {
            Subject::Ascii(text) => regex.find_from_ascii(text, start).next(),
            Subject::Utf16(units) if self.flags.is_unicode() => regex.find_from_utf16(units, start).next(),
            Subject::Utf16(units) => regex.find_from_ucs2(units, start).next(),
        }?;
        if anchored.is_some() {
            found.captures.pop()??;
        }
        let ends =
            |range: Option<Range<usize>>| range.map_or([u32::MAX; 2], |range| [range.start as u32, range.end as u32]);
        (!is_sticky || found.start() == start).then(|| Match {
            bounds: found.groups().flat_map(ends).collect(),
            names: if found.named_groups().next().is_some() { Names::General(Box::new(found)) } else { Names::None },
        })
    }

    /// As [`Matcher::find`], into `found`, but by machine code. `None` if there is none, or it gave up.
    #[inline]
    pub fn find_quickly(
        &self,
        optimizer: &dyn Optimizer,
        text: &[u8],
        start: usize,
        is_sticky: bool,
        found: &mut Match,
    ) -> Option<bool> {
        let compiled = self.compiled.get().or_else(|| self.warm_up(optimizer, text.len() - start))?.as_ref()?;
        if found.bounds.len() != compiled.bound_count {
            found.bounds.resize(compiled.bound_count, 0);
        }
        found.names.clone_from(&compiled.names);
        compiled.code.find(text, start, is_sticky, &mut found.bounds)
    }

    #[cold]
    fn warm_up(&self, optimizer: &dyn Optimizer, characters: usize) -> Option<&Option<Compiled>> {
        self.work.set(self.work.get() + WORK_PER_SEARCH + characters);
        let compile = || {
            let (pattern, names) = outline(&self.pattern, self.flags)?;
            let names = if names.is_empty() { Names::None } else { Names::Numbered(Rc::new(names)) };
            let bound_count = 2 * (pattern.capture_count as usize + 1);
            Some(Compiled { code: optimizer.compile_pattern(&pattern)?, bound_count, names })
        };
        (self.work.get() >= HOT_WORK).then(|| self.compiled.get_or_init(compile))
    }
}
