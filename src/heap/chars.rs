//! The code units of a flat string, in Latin-1 or UTF-16: comparing and copying them.

use std::cmp::Ordering;
use std::ops::Range;

/// The code units of a flat string. Comparisons ignore the encoding.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'text> {
    Latin1(&'text [u8]),
    Utf16(&'text [u16]),
}

impl<'text> Chars<'text> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Chars::Latin1(units) => units.len(),
            Chars::Utf16(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Chars::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Chars::Utf16(units) => units.get(index).copied(),
        }
    }

    #[inline]
    pub fn at(self, index: usize) -> u16 {
        self.get(index).expect("the index is within the string")
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Chars<'text> {
        match self {
            Chars::Latin1(units) => Chars::Latin1(&units[range]),
            Chars::Utf16(units) => Chars::Utf16(&units[range]),
        }
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'text {
        (0..self.len()).map(move |index| self.at(index))
    }

    pub fn to_vec(self) -> Vec<u16> {
        match self {
            Chars::Latin1(units) => units.iter().map(|&unit| unit.into()).collect(),
            Chars::Utf16(units) => units.to_vec(),
        }
    }

    /// The text, with U+FFFD for each lone surrogate.
    pub fn to_string_lossy(self) -> String {
        match self {
            Chars::Latin1(units) if units.is_ascii() => String::from_utf8_lossy(units).into_owned(),
            Chars::Latin1(units) => units.iter().map(|&unit| char::from(unit)).collect(),
            Chars::Utf16(units) => String::from_utf16_lossy(units),
        }
    }

    /// Whether some unit is beyond Latin-1.
    #[inline(always)]
    pub fn needs_wide(self) -> bool {
        #[inline(never)]
        fn has_wide(units: &[u16]) -> bool {
            let (runs, rest) = units.as_chunks::<16>();
            runs.iter().any(|run| run.iter().fold(0, |bits, unit| bits | unit) > 0xFF)
                || rest.iter().any(|&unit| unit > 0xFF)
        }
        matches!(self, Chars::Utf16(units @ [first, ..]) if *first > 0xFF || has_wide(units))
    }

    /// # Safety
    /// `target` has room for the units in the given width and overlaps none of them, and they all fit that width.
    #[inline(always)]
    pub(super) unsafe fn copy_to(self, target: *mut u8, is_wide: bool) {
        // SAFETY: the caller promises it.
        unsafe {
            match (self, is_wide) {
                (Chars::Latin1(units), false) => copy_bytes(units, target),
                (Chars::Utf16(units), true) => copy_bytes(bytemuck::cast_slice(units), target),
                (Chars::Latin1(units), true) => {
                    units
                        .iter()
                        .enumerate()
                        .for_each(|(index, &unit)| target.cast::<u16>().add(index).write(unit.into()));
                }
                (Chars::Utf16(units), false) => {
                    units.iter().enumerate().for_each(|(index, &unit)| target.add(index).write(unit as u8));
                }
            }
        }
    }
}

/// The first and the last `N` bytes, which cover all of up to twice that many.
#[inline(always)]
pub(super) fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
}

/// Most strings are short, and for those a call of `memcmp` or `memcpy` costs more than the work.
#[inline(always)]
fn bytes_equal(left: &[u8], right: &[u8]) -> bool {
    match left.len() {
        length if length != right.len() => false,
        0 => true,
        length @ 1..4 => [0, length / 2, length - 1].into_iter().all(|index| left[index] == right[index]),
        4..8 => ends::<4>(left) == ends::<4>(right),
        8..=16 => ends::<8>(left) == ends::<8>(right),
        _ => left == right,
    }
}

/// # Safety
/// `target` has room for `bytes`, and overlaps none of them.
#[inline(always)]
pub(super) unsafe fn copy_bytes(bytes: &[u8], target: *mut u8) {
    let (source, length) = (bytes.as_ptr(), bytes.len());
    // SAFETY: the caller promises it, and each piece lies within the length.
    let copy =
        |start: usize, count: usize| unsafe { target.add(start).copy_from_nonoverlapping(source.add(start), count) };
    match length {
        0 => {}
        1..4 => [0, length / 2, length - 1].into_iter().for_each(|start| copy(start, 1)),
        4..8 => [0, length - 4].into_iter().for_each(|start| copy(start, 4)),
        8..=16 => [0, length - 8].into_iter().for_each(|start| copy(start, 8)),
        17..=32 => [0, length - 16].into_iter().for_each(|start| copy(start, 16)),
        _ => copy(0, length),
    }
}

impl PartialEq for Chars<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => bytes_equal(left, right),
            (left, right) => left.len() == right.len() && wide_equal(left, right),
        }
    }
}

#[inline(never)]
fn wide_equal(left: Chars, right: Chars) -> bool {
    match (left, right) {
        (Chars::Utf16(left), Chars::Utf16(right)) => {
            bytes_equal(bytemuck::cast_slice(left), bytemuck::cast_slice(right))
        }
        _ => left.iter().eq(right.iter()),
    }
}

impl Eq for Chars<'_> {}

impl Ord for Chars<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => left.cmp(right),
            (left, right) => left.iter().cmp(right.iter()),
        }
    }
}

impl PartialOrd for Chars<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
