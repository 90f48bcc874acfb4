//! The allocator: blocks of lines for small cells, and runs of whole blocks for large ones.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::region::Region;
use super::{CellKind, FixedArea, Gc, Header, Heap};
use crate::limits::{self, memory};

pub(super) const LINE: u32 = 128;
const BLOCK: u32 = 32 << 10;
const LINES_PER_BLOCK: usize = (BLOCK / LINE) as usize;
pub(super) const FIRST_BLOCK: u32 = (size_of::<FixedArea>() as u32).next_multiple_of(BLOCK);

/// A cell that misses the current run takes the next run up to this size, and above it a block for medium cells.
const MAX_SMALL: u32 = 512;
const MAX_MEDIUM: u32 = BLOCK / 2;
/// Puts the contents of a large cell at the start of a cache line.
const LARGE_CELL_START: u32 = 56;
/// A block with fewer free lines waits for the next full collection.
const MIN_FREE_LINES: usize = LINES_PER_BLOCK / 4;
/// Starting on a run takes time, so each counts as this much less room.
const LINES_LOST_PER_RUN: usize = 3;
/// What stress mode writes over freed memory: as a header it is a free cell, and as an offset it faults.
const POISON: u64 = 0xDBDB_DB00_DBDB_DBDB;

/// Which memory is in use.
#[derive(Default)]
pub(super) struct Space {
    /// For each line up to the frontier: 1 if an old cell touches it, or within a large list if its card is dirty.
    pub lines: Vec<u8>,
    /// The lines of the current block that are yet to be searched for runs.
    unsearched: Range<usize>,
    medium_run: Range<u32>,
    /// Both are stacks, with the blocks that were used last, and so are in the cache, on top.
    partial_blocks: Vec<u32>,
    empty_blocks: Vec<u32>,
    full_blocks: Vec<u32>,
    /// The blocks taken since the last collection, each with how many of its lines were marked then.
    young_blocks: Vec<(u32, usize)>,
    young_large: Vec<Range<u32>>,
    old_large: Vec<Range<u32>>,
    pool: Pool,
    /// In stress mode, the runs handed out since the last collection.
    young_runs: Vec<Range<u32>>,
    /// The bytes handed out since the last collection.
    pub young_bytes: usize,
    /// The bytes of marked lines and old large cells.
    pub old_bytes: usize,
    /// The bytes of free lines that are too scattered to be used before the next full collection.
    pub idle_bytes: usize,
}

/// Free runs of blocks below the frontier.
#[derive(Default)]
struct Pool {
    end_by_start: BTreeMap<u32, u32>,
    by_size: BTreeSet<(u32, u32)>,
}

impl Pool {
    fn best_fit(&self, bytes: u32) -> Option<(u32, u32)> {
        self.by_size.range((bytes, 0)..).next().copied()
    }

    fn take(&mut self, bytes: u32) -> Option<u32> {
        let (size, start) = self.best_fit(bytes)?;
        self.remove(start..start + size);
        if size > bytes {
            self.give(start + bytes..start + size);
        }
        Some(start)
    }

    fn give(&mut self, mut run: Range<u32>) {
        if let Some((&start, &end)) =
            self.end_by_start.range(..run.start).next_back().filter(|(_, end)| **end == run.start)
        {
            self.remove(start..end);
            run.start = start;
        }
        if let Some(&end) = self.end_by_start.get(&run.end) {
            self.remove(run.end..end);
            run.end = end;
        }
        self.end_by_start.insert(run.start, run.end);
        self.by_size.insert((run.end - run.start, run.start));
    }

    fn remove(&mut self, run: Range<u32>) {
        self.end_by_start.remove(&run.start);
        self.by_size.remove(&(run.end - run.start, run.start));
    }
}

fn lines_of(block: u32) -> Range<usize> {
    (block / LINE) as usize..(block / LINE) as usize + LINES_PER_BLOCK
}

impl Space {
    fn frontier(&self) -> u32 {
        (self.lines.len() as u32 * LINE).max(FIRST_BLOCK)
    }

    fn marked_lines(&self, block: u32) -> usize {
        self.lines[lines_of(block)].iter().map(|&mark| u16::from(mark)).sum::<u16>().into()
    }

    fn run_count(&self, block: u32) -> usize {
        let marks = &self.lines[lines_of(block)];
        marks.iter().zip(&marks[1..]).map(|(before, mark)| u8::from(before > mark)).sum::<u8>().into()
    }

    /// The next run of free lines in the current block that has room for `bytes`, and at most `most` bytes more.
    fn next_run(&mut self, bytes: u32, most: usize) -> Option<Range<u32>> {
        loop {
            let start = self.unsearched.start + memchr::memchr(0, &self.lines[self.unsearched.clone()])?;
            let bound = self.unsearched.end.min(start + (bytes as usize + most).div_ceil(LINE as usize));
            let end = memchr::memchr(1, &self.lines[start..bound]).map_or(bound, |length| start + length);
            self.unsearched.start = end;
            if (end - start) as u32 * LINE >= bytes {
                return Some(start as u32 * LINE..end as u32 * LINE);
            }
        }
    }

    /// Before a full collection: forgets which lines are in use, and treats everything as young.
    pub fn forget_marks(&mut self) {
        let old_blocks = self.full_blocks.drain(..).chain(self.partial_blocks.drain(..));
        self.young_blocks.splice(..0, old_blocks.map(|block| (block, 0)));
        for (block, marked) in &mut self.young_blocks {
            self.lines[lines_of(*block)].fill(0);
            *marked = 0;
        }
        self.young_large.append(&mut self.old_large);
        (self.old_bytes, self.idle_bytes) = (0, 0);
    }

    /// After a full collection: lets large cells have the empty blocks, but for `keep` bytes of them.
    pub fn release_empty_blocks(&mut self, keep: usize) {
        let surplus = self.empty_blocks.len().saturating_sub(keep / BLOCK as usize);
        for block in self.empty_blocks.drain(..surplus) {
            self.pool.give(block..block + BLOCK);
        }
    }
}

impl Heap {
    /// A zeroed cell with its header. It is not pinned. `bytes` is a multiple of 8.
    #[inline(always)]
    pub fn allocate(&mut self, kind: CellKind, word: u32, bytes: u32) -> u32 {
        debug_assert!(bytes.is_multiple_of(8) && bytes > 0);
        let fixed = self.fixed_mut();
        let top = fixed.allocation_top;
        let cell = if bytes <= MAX_MEDIUM && top + bytes <= fixed.allocation_limit {
            fixed.allocation_top = top + bytes;
            top
        } else {
            self.allocate_slowly(bytes)
        };
        self.slice_mut::<u64>(cell, 1)[0] = Header::bits(word, kind, if bytes <= MAX_MEDIUM { bytes } else { 0 });
        cell
    }

    #[inline(always)]
    pub(super) fn allocate_fixed<T>(&mut self, kind: CellKind) -> Gc<T> {
        Gc::at(self.allocate(kind, 0, size_of::<T>() as u32))
    }

    /// The most that generated code may allocate at once, in one cell or several.
    pub const MAX_INLINE_ALLOCATION: u32 = MAX_MEDIUM;

    /// Gives `bytes` zeroed bytes when the current run lacks them. The caller writes the header.
    #[cold]
    #[inline(never)]
    pub fn allocate_slowly(&mut self, bytes: u32) -> u32 {
        if bytes > MAX_MEDIUM {
            return self.allocate_large(bytes);
        }
        if bytes > MAX_SMALL {
            return self.allocate_medium(bytes);
        }
        let most = if self.collector.is_stressed { self.collector.budget } else { BLOCK as usize };
        let run = loop {
            if let Some(run) = self.space.next_run(bytes, most) {
                break run;
            }
            let block = self.space.partial_blocks.pop().unwrap_or_else(|| self.take_empty_block());
            self.space.young_blocks.push((block, self.space.marked_lines(block)));
            self.space.unsearched = lines_of(block);
        };
        let fixed = self.fixed_mut();
        (fixed.allocation_top, fixed.allocation_limit) = (run.start + bytes, run.end);
        self.hand_out(run)
    }

    fn allocate_medium(&mut self, bytes: u32) -> u32 {
        if self.space.medium_run.len() < bytes as usize {
            let block = self.take_empty_block();
            self.space.young_blocks.push((block, 0));
            self.space.medium_run = block..block + BLOCK;
        }
        let start = self.space.medium_run.start;
        self.space.medium_run.start += bytes;
        self.hand_out(start..start + bytes)
    }

    fn allocate_large(&mut self, bytes: u32) -> u32 {
        let size = (LARGE_CELL_START + bytes).next_multiple_of(BLOCK);
        let start = match self.space.pool.take(size) {
            Some(start) => {
                self.slice_mut::<u8>(start, LARGE_CELL_START + bytes).fill(0);
                start
            }
            None => self.advance_frontier(size),
        };
        self.space.young_large.push(start..start + size);
        self.charge(size as usize);
        start + LARGE_CELL_START
    }

    fn hand_out(&mut self, run: Range<u32>) -> u32 {
        self.slice_mut::<u8>(run.start, run.end - run.start).fill(0);
        self.charge(run.len());
        if self.collector.is_stressed {
            self.space.young_runs.push(run.clone());
        }
        run.start
    }

    /// Counts memory toward the next collection.
    fn charge(&mut self, bytes: usize) {
        self.space.young_bytes += bytes;
        if self.space.young_bytes >= self.collector.budget {
            self.interrupt_flag().fetch_or(FixedArea::COLLECTION_WANTED, Ordering::Relaxed);
        }
    }

    fn take_empty_block(&mut self) -> u32 {
        let reused = self.space.empty_blocks.pop().or_else(|| self.space.pool.take(BLOCK));
        reused.unwrap_or_else(|| self.advance_frontier(BLOCK))
    }

    fn advance_frontier(&mut self, bytes: u32) -> u32 {
        let start = self.space.frontier();
        let fits = |&end: &u32| end as usize <= Region::SIZE && self.stays_below_ceiling(bytes.into());
        let end = start.checked_add(bytes).filter(fits).unwrap_or_else(|| memory::exhausted(memory::OVER_THE_LIMIT));
        self.region.commit(end as usize);
        self.space.lines.resize((end / LINE) as usize, 0);
        self.fixed_mut().card_table = self.space.lines.as_ptr().expose_provenance() as u64;
        start
    }

    /// Whether a cell of this size may be made. Whoever lets a script choose a size asks first.
    #[inline]
    pub fn has_room(&self, bytes: u64) -> bool {
        bytes <= u64::from(MAX_MEDIUM) || self.has_room_for_large(bytes)
    }

    fn has_room_for_large(&self, bytes: u64) -> bool {
        // What is left serves the small cells that are made before the next safepoint.
        const USABLE: u64 = Region::SIZE as u64 / 8 * 7;
        let size = bytes.saturating_add(2 * u64::from(BLOCK));
        bytes <= self.collector.max_bytes as u64
            && self.stays_below_ceiling(size)
            && (u64::from(self.space.frontier()) + size <= USABLE || self.space.pool.best_fit(size as u32).is_some())
    }

    /// The limit is checked only after a collection, so this bounds what one operation can allocate before then.
    fn stays_below_ceiling(&self, bytes: u64) -> bool {
        let used = self.space.old_bytes as u64 + self.space.young_bytes as u64;
        used + bytes <= limits::heap_ceiling(self.collector.max_bytes) as u64
    }

    /// After marking: frees what is young and unmarked, and sorts the blocks by how full they are.
    pub(super) fn sweep(&mut self, is_full: bool) {
        let fixed = self.fixed_mut();
        (fixed.allocation_top, fixed.allocation_limit) = (0, 0);
        if self.collector.is_stressed {
            self.poison_dead_cells();
        }
        let space = &mut self.space;
        (space.unsearched, space.medium_run, space.young_bytes) = (0..0, 0..0, 0);
        for position in 0..space.young_blocks.len() {
            let (block, marked_before) = space.young_blocks[position];
            let marked = space.marked_lines(block);
            space.old_bytes += (marked - marked_before) * LINE as usize;
            match LINES_PER_BLOCK - marked {
                LINES_PER_BLOCK => space.empty_blocks.push(block),
                free @ MIN_FREE_LINES..
                    if !is_full && free < MIN_FREE_LINES + space.run_count(block) * LINES_LOST_PER_RUN =>
                {
                    space.idle_bytes += free * LINE as usize;
                    space.full_blocks.push(block);
                }
                MIN_FREE_LINES.. => space.partial_blocks.push(block),
                _ => space.full_blocks.push(block),
            }
        }
        space.young_blocks.clear();
        while let Some(run) = self.space.young_large.pop() {
            // A list that lost its first values has left a one-word cell in the place of each.
            let cell = (run.start + LARGE_CELL_START..).step_by(8).find(|&cell| self.header_at(cell).size == 0);
            if cell.is_some_and(|cell| self.is_marked(cell)) {
                self.space.old_bytes += run.len();
                self.space.old_large.push(run);
            } else {
                if self.collector.is_stressed {
                    self.poison(run.start..run.start + BLOCK);
                }
                self.space.pool.give(run);
            }
        }
    }

    fn poison_dead_cells(&mut self) {
        while let Some(run) = self.space.young_runs.pop() {
            let mut cell = run.start;
            while cell < run.end && self.header_at(cell).size != 0 {
                let end = cell + 8 * u32::from(self.header_at(cell).size);
                if !self.is_marked(cell) {
                    self.poison(cell..end);
                }
                cell = end;
            }
        }
        for position in 0..self.space.young_blocks.len() {
            let (block, marked_before) = self.space.young_blocks[position];
            // Only a full collection frees old cells, and it counts every block as unmarked before.
            for line in lines_of(block).filter(|_| marked_before == 0) {
                if self.space.lines[line] == 0 {
                    self.poison(line as u32 * LINE..(line as u32 + 1) * LINE);
                }
            }
        }
    }

    fn poison(&mut self, range: Range<u32>) {
        self.slice_mut::<u64>(range.start, (range.end - range.start) / 8).fill(POISON);
    }

    /// Whether `offset` lies in the part of the region that holds cells.
    pub(super) fn is_within_space(&self, offset: u32) -> bool {
        offset < self.space.frontier()
    }
}
