//! The sets of characters in a regular expression: exact ones, and rough ones that are cheap to reason with.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// One more than the last code point.
pub const CODE_POINTS: u32 = 0x11_0000;

/// A set of code points, or of code units.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CharacterSet {
    /// In rising order, where each run of members starts and ends.
    edges: SmallVec<[u32; 4]>,
}

impl CharacterSet {
    pub fn range(range: Range<u32>) -> CharacterSet {
        CharacterSet { edges: if range.is_empty() { SmallVec::new() } else { smallvec![range.start, range.end] } }
    }

    /// `\s`.
    pub fn spaces() -> CharacterSet {
        let singles = [0x20, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000, 0xFEFF].map(|space| space..space + 1);
        singles.into_iter().chain([0x9..0xE, 0x2000..0x200B, 0x2028..0x202A]).collect()
    }

    pub fn line_ends() -> CharacterSet {
        [0xA..0xB, 0xD..0xE, 0x2028..0x202A].into_iter().collect()
    }

    /// `\w`. Unicode's folding adds the long s and the Kelvin sign.
    pub fn word(is_folded: bool) -> CharacterSet {
        let folded = [0x17F..0x180, 0x212A..0x212B].into_iter().filter(|_| is_folded);
        [0x30..0x3A, 0x41..0x5B, 0x5F..0x60, 0x61..0x7B].into_iter().chain(folded).collect()
    }

    /// Where membership changes, starting with the first member.
    pub fn edges(&self) -> &[u32] {
        &self.edges
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.edges.chunks_exact(2).map(|pair| pair[0]..pair[1])
    }

    pub fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }

    #[inline]
    pub fn contains(&self, character: u32) -> bool {
        self.edges.partition_point(|&edge| edge <= character) % 2 == 1
    }

    /// Whether any of `range` is a member.
    pub fn meets(&self, range: Range<u32>) -> bool {
        let position = self.edges.partition_point(|&edge| edge <= range.start);
        position % 2 == 1 || self.edges.get(position).is_some_and(|&edge| edge < range.end)
    }

    /// Whether it could match a surrogate pair, or half of one.
    pub fn meets_pairs(&self) -> bool {
        self.meets(0xD800..0xE000) || self.meets(0x1_0000..CODE_POINTS)
    }

    /// The characters for which `keeps` holds, given whether each is in this set and in the other.
    pub fn combine(&self, other: &CharacterSet, keeps: fn(bool, bool) -> bool) -> CharacterSet {
        let (mut edges, mut left, mut right) = (SmallVec::<[u32; 4]>::new(), 0, 0);
        while let Some(&edge) = self.edges.get(left).into_iter().chain(other.edges.get(right)).min() {
            left += usize::from(self.edges.get(left) == Some(&edge));
            right += usize::from(other.edges.get(right) == Some(&edge));
            if keeps(left % 2 == 1, right % 2 == 1) != (edges.len() % 2 == 1) {
                edges.push(edge);
            }
        }
        CharacterSet { edges }
    }

    pub fn without(&self, other: &CharacterSet) -> CharacterSet {
        self.combine(other, |left, right| left && !right)
    }

    pub fn within(&self, range: Range<u32>) -> CharacterSet {
        self.combine(&CharacterSet::range(range), |left, right| left && right)
    }

    pub fn complement(&self) -> CharacterSet {
        CharacterSet::range(0..CODE_POINTS).without(self)
    }

    pub fn rough(&self) -> RoughSet {
        let mut rough = RoughSet::EMPTY;
        for range in self.ranges().take_while(|range| range.start < 256) {
            for (word, start) in rough.0.iter_mut().zip([0, 64, 128, 192]) {
                let below = |edge: u32| (1u128 << edge.saturating_sub(start).min(64)) - 1;
                *word |= (below(range.end) ^ below(range.start)) as u64;
            }
        }
        if self.meets(256..CODE_POINTS) {
            // Spaces are few, so they can be counted.
            let spaces = WIDE_SPACES.iter().filter(|&&space| self.contains(space)).count() as u32;
            let all: u32 = self.ranges().map(|range| range.end.saturating_sub(range.start.max(256))).sum();
            rough.0[4] = if spaces > 0 { WIDE_SPACE } else { 0 } | if all > spaces { WIDE_OTHER } else { 0 };
        }
        rough
    }
}

impl FromIterator<Range<u32>> for CharacterSet {
    fn from_iter<T: IntoIterator<Item = Range<u32>>>(ranges: T) -> CharacterSet {
        let mut ranges: SmallVec<[(u32, u32); 16]> = ranges.into_iter().map(|range| (range.start, range.end)).collect();
        ranges.sort_unstable();
        let mut edges = SmallVec::<[u32; 4]>::new();
        for (start, end) in ranges {
            match edges.last_mut() {
                Some(last) if *last >= start => *last = end.max(*last),
                _ => edges.extend([start, end]),
            }
        }
        CharacterSet { edges }
    }
}

const WIDE_SPACES: [u32; 18] = [
    0x1680, 0x2000, 0x2001, 0x2002, 0x2003, 0x2004, 0x2005, 0x2006, 0x2007, 0x2008, 0x2009, 0x200A, 0x2028, 0x2029,
    0x202F, 0x205F, 0x3000, 0xFEFF,
];
const WIDE_SPACE: u64 = 1;
const WIDE_OTHER: u64 = 2;
const TEXT_END: u64 = 4;

/// What can stand at a position: a bit for each of Latin-1, one for all other spaces, one for the rest, and one for
/// the end of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoughSet([u64; 5]);

impl RoughSet {
    pub const EMPTY: RoughSet = RoughSet([0; 5]);
    pub const END: RoughSet = RoughSet([0, 0, 0, 0, TEXT_END]);
    pub const ALL: RoughSet = RoughSet([!0, !0, !0, !0, WIDE_SPACE | WIDE_OTHER | TEXT_END]);

    pub fn union(self, other: RoughSet) -> RoughSet {
        RoughSet(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    pub fn intersection(self, other: RoughSet) -> RoughSet {
        RoughSet(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }

    pub fn is_disjoint(self, other: RoughSet) -> bool {
        self.intersection(other) == RoughSet::EMPTY
    }

    pub fn has_end(self) -> bool {
        self.0[4] & TEXT_END != 0
    }

    /// It is exact for Latin-1.
    #[inline(always)]
    pub fn may_contain(&self, character: u32) -> bool {
        match character {
            ..256 => self.0[character as usize / 64] >> (character % 64) & 1 != 0,
            _ => self.0[4] & (WIDE_SPACE | WIDE_OTHER) != 0,
        }
    }

    pub fn ascii_count(self) -> u32 {
        self.0[0].count_ones() + self.0[1].count_ones()
    }

    /// All the characters that it stands for.
    pub fn characters(self) -> CharacterSet {
        let (mut edges, mut carry) = (SmallVec::<[u32; 4]>::new(), 0);
        for (word, start) in self.0.into_iter().zip([0, 64, 128, 192]) {
            let mut changes = word ^ (word << 1 | carry);
            while changes != 0 {
                edges.push(start + changes.trailing_zeros());
                changes &= changes - 1;
            }
            carry = word >> 63;
        }
        edges.extend((carry == 1).then_some(256));
        let wide = match self.0[4] & (WIDE_SPACE | WIDE_OTHER) {
            0 => return CharacterSet { edges },
            WIDE_SPACE => CharacterSet::spaces().within(256..CODE_POINTS),
            WIDE_OTHER => CharacterSet::range(256..CODE_POINTS).without(&CharacterSet::spaces()),
            _ => CharacterSet::range(256..CODE_POINTS),
        };
        CharacterSet { edges }.combine(&wide, |left, right| left || right)
    }
}
