//! When to collect, and the steps of a collection.
//!
//! Marks are sticky: a marked cell is old, and a minor collection stops at it. Weak references count as strong there,
//! so only a full collection has anything to clear.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::parallel::Partner;
use super::space::LINE;
use super::{CellKind, FixedArea, Gc, Header, Heap, HeapOptions, Tracer, Value, ValueList, Wrapper};
use crate::limits;

/// The nursery starts small enough for the second-level cache, and grows while much of it survives.
const MIN_BUDGET: usize = 768 << 10;
const MAX_BUDGET: usize = 32 << 20;
/// From this size on, a nursery that mostly survives shows that the program is making long-lived cells.
const PROBING_BUDGET: usize = 4 * MIN_BUDGET;
/// How much the old generation grows before a full collection, beyond doubling.
const MIN_OLD_GROWTH: usize = 4 << 20;
/// While every collection is a full one, the heap triples instead, by at most this much more.
const MAX_EXTRA_GROWTH: usize = 128 << 20;
/// How much cells may come to own outside the region before a full collection, if less than that is alive within.
const MIN_OUTSIDE_GROWTH: usize = 32 << 20;

/// The references from outside the heap.
pub trait Roots {
    /// Reports every cell that is held outside the heap.
    fn trace_roots(&mut self, heap: &Heap, tracer: &mut Tracer);

    /// Called after the marking of every collection, to forget weak and untraced references to dead cells.
    fn clear_dead(&mut self, _liveness: &Liveness) {}
}

impl Roots for Vec<Value> {
    fn trace_roots(&mut self, _heap: &Heap, tracer: &mut Tracer) {
        tracer.values(self);
    }
}

/// Which cells survive the collection that is under way. Dead cells can still be read.
pub struct Liveness {
    base: *mut u8,
    mark: u8,
    is_full: bool,
}

impl Liveness {
    pub fn is_live<T>(&self, cell: Gc<T>) -> bool {
        // SAFETY: a `Gc` names a cell, and nothing is freed until the weak references are cleared.
        let header = unsafe { &*self.base.add(cell.offset() as usize).cast::<Header>() };
        header.collector.get() & self.mark != 0
    }

    pub fn is_value_live(&self, value: Value) -> bool {
        value.as_cell().is_none_or(|cell| self.is_live(cell))
    }

    /// Whether old cells can die too.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// The start of the region, for clearing tables in the fixed area.
    pub fn base(&self) -> *mut u8 {
        self.base
    }
}

/// The heap has no room for a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// The limit that ends a script at a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exceeded {
    Heap,
    DenseElements,
    TableEntries,
    StringLength,
}

/// What the collector has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorStats {
    pub minor_collections: u64,
    pub full_collections: u64,
    pub allocated_bytes: u64,
    /// After the last full collection, rounded up to lines.
    pub live_bytes: usize,
}

pub(super) struct Collector {
    pub is_stressed: bool,
    /// Why a store had to be dropped, so that the script must end.
    exceeded: Option<Exceeded>,
    pub max_bytes: usize,
    /// How many bytes may be allocated between collections.
    pub budget: usize,
    pub mark: u8,
    /// The size of the old generation at which the next collection is a full one.
    full_threshold: usize,
    /// Most of the nursery survived last time, so a minor collection would only mark what a full one marks again.
    skips_minor: bool,
    work_at_this_size: usize,
    allocated_at_last_full: u64,
    /// What cells have come to own outside the region since the last full collection.
    outside_growth: usize,
    /// Old cells that were written since the last collection.
    remembered: Vec<u32>,
    /// The same for large lists: where the list ends, and one of its lines.
    dirty_cards: Vec<(u32, u32)>,
    /// Young cells that the heap's own weak tables mention.
    kept: Vec<u32>,
    pub young_finalizable: Vec<u32>,
    old_finalizable: Vec<u32>,
    spare_queue: Vec<u32>,
    partner: Partner,
    stats: CollectorStats,
}

impl Collector {
    pub fn new(options: HeapOptions) -> Collector {
        let max_bytes = options.max_bytes.unwrap_or(usize::MAX).min(limits::HEAP_BYTES);
        Collector {
            is_stressed: options.stress,
            exceeded: None,
            max_bytes,
            budget: if options.stress { 0 } else { MIN_BUDGET },
            mark: 2,
            full_threshold: MIN_OLD_GROWTH.min(max_bytes),
            skips_minor: false,
            work_at_this_size: 0,
            allocated_at_last_full: 0,
            outside_growth: 0,
            remembered: Vec::new(),
            dirty_cards: Vec::new(),
            kept: Vec::new(),
            young_finalizable: Vec::new(),
            old_finalizable: Vec::new(),
            spare_queue: Vec::new(),
            partner: Partner::default(),
            stats: CollectorStats::default(),
        }
    }

    fn is_outgrown_outside(&self) -> bool {
        self.outside_growth > MIN_OUTSIDE_GROWTH.max(self.stats.live_bytes / 2)
    }

    fn adapt_budget(&mut self, work: usize, was_full: bool, old_bytes: usize) {
        if self.is_stressed {
            // The pauses between collections lengthen slowly, and unevenly so as not to fall in step with a loop.
            let count = self.stats.minor_collections as usize;
            self.budget = (count / 4 + if was_full { 0 } else { work / 8 }) * (count % 7) / 3;
        } else if std::mem::take(&mut self.skips_minor) {
            self.budget = PROBING_BUDGET;
        } else if !was_full && self.budget >= PROBING_BUDGET && work > self.budget / 4 * 3 {
            self.skips_minor = true;
            self.budget = self.full_threshold.saturating_sub(old_bytes).max(MIN_BUDGET);
        } else if !was_full && work > self.budget / if self.budget < 2 * PROBING_BUDGET { 24 } else { 5 } {
            // Fresh memory costs about as much as marking, so the nursery grows only once that would have paid.
            // One that is large already needs more cause.
            self.work_at_this_size += work;
            if self.work_at_this_size > self.budget / 2 {
                self.work_at_this_size = 0;
                self.budget = (self.budget * 2).min(MAX_BUDGET).min(self.max_bytes / 4).max(MIN_BUDGET);
            }
        } else if !was_full && work < self.budget / 128 {
            self.budget = (self.budget / 2).max(MIN_BUDGET);
        }
    }
}

impl Heap {
    /// Whether the next safepoint should call [`Heap::collect`].
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.interrupt_flag().load(Ordering::Relaxed) & FixedArea::COLLECTION_WANTED != 0
    }

    /// Makes the next safepoint fail, because a store had to be dropped.
    #[cold]
    pub(super) fn exhaust(&mut self, limit: Exceeded) {
        self.collector.exceeded.get_or_insert(limit);
        self.interrupt_flag().fetch_or(FixedArea::COLLECTION_WANTED, Ordering::Relaxed);
    }

    /// Counts data that a cell owns outside the region, such as code, toward the collections that can free it.
    pub fn charge_outside(&mut self, bytes: usize) {
        let collector = &mut self.collector;
        collector.outside_growth = collector.outside_growth.saturating_add(bytes);
        if collector.is_outgrown_outside() {
            self.interrupt_flag().fetch_or(FixedArea::COLLECTION_WANTED, Ordering::Relaxed);
        }
    }

    /// How many bytes may stay alive.
    pub fn max_bytes(&self) -> usize {
        self.collector.max_bytes
    }

    pub fn collector_stats(&self) -> CollectorStats {
        self.collector.stats
    }

    /// The slow part of the barrier, for an `owner` with [`Header::NEEDS_BARRIER`]. `slot` is an offset in the region.
    #[inline(never)]
    pub fn remember(&mut self, owner: u32, slot: u32) {
        let header = self.header_at(owner);
        if header.size == 0 && header.kind == CellKind::ValueList {
            let end = owner + ValueList::VALUES_OFFSET + 8 * header.word;
            let card = &mut self.space.lines[(slot / LINE) as usize];
            if *card == 0 {
                *card = 1;
                self.collector.dirty_cards.push((end, slot / LINE));
            }
        } else {
            header.collector.set(header.collector.get() & !Header::NEEDS_BARRIER);
            self.collector.remembered.push(owner);
        }
    }

    /// The barrier for a write to all of `slots`.
    #[inline]
    pub(super) fn write_barrier_range(&mut self, owner: u32, slots: Range<u32>) {
        let mut slot = slots.start;
        while slot < slots.end && self.header_at(owner).collector.get() & Header::NEEDS_BARRIER != 0 {
            self.remember(owner, slot);
            slot = (slot / LINE + 1) * LINE;
        }
    }

    /// Lets `cell`, unless it is 0, survive minor collections, so that a weak table needs no care in them.
    pub(super) fn keep_until_full_collection(&mut self, cell: u32) {
        if cell != 0 && !self.is_marked(cell) {
            self.collector.kept.push(cell);
        }
    }

    pub(super) fn is_marked(&self, cell: u32) -> bool {
        self.header_at(cell).collector.get() & self.collector.mark != 0
    }

    /// Collects the young cells, and the old ones too when they have grown enough. Only for a safepoint.
    pub fn collect(&mut self, roots: &mut dyn Roots) -> Result<(), Exceeded> {
        if let Some(limit) = self.collector.exceeded.take() {
            return Err(limit);
        }
        let Collector { is_stressed, full_threshold, allocated_at_last_full, stats, .. } = self.collector;
        let stress_is_due = is_stressed && {
            let allocated = (stats.allocated_bytes - allocated_at_last_full) as usize;
            stats.minor_collections % 8 == 7 && allocated >= stats.live_bytes / 4 + 64 * self.collector.budget
        };
        if stress_is_due || self.collector.skips_minor || self.collector.is_outgrown_outside() {
            return self.collect_fully(roots);
        }
        self.run_collection(roots, false);
        if self.space.old_bytes + self.space.idle_bytes > full_threshold { self.collect_fully(roots) } else { Ok(()) }
    }

    /// Collects everything that is unreachable. Only for a safepoint.
    pub fn collect_fully(&mut self, roots: &mut dyn Roots) -> Result<(), Exceeded> {
        if self.collector.is_stressed {
            self.verify(roots).expect("the heap is damaged");
        }
        let makes_lasting_cells = self.collector.skips_minor;
        self.collector.mark ^= Header::MARKS;
        self.space.forget_marks();
        self.run_collection(roots, true);
        self.space.release_empty_blocks(self.collector.budget);

        let (collector, live) = (&mut self.collector, self.space.old_bytes);
        collector.stats.live_bytes = live;
        collector.outside_growth = 0;
        collector.allocated_at_last_full = collector.stats.allocated_bytes;
        // Near the limit, full collections stay far enough apart that the program still advances.
        let ceiling = collector.max_bytes.max(live + collector.max_bytes / 8);
        let extra = if makes_lasting_cells { live.min(MAX_EXTRA_GROWTH) } else { 0 };
        collector.full_threshold = (2 * live + extra + MIN_OLD_GROWTH.max(collector.budget)).min(ceiling);
        if live > collector.max_bytes { Err(Exceeded::Heap) } else { Ok(()) }
    }

    fn run_collection(&mut self, roots: &mut dyn Roots, is_full: bool) {
        let (mark, queue) = (self.collector.mark, std::mem::take(&mut self.collector.spare_queue));
        let mut tracer = Tracer::new(self.base(), self.space.lines.as_mut_ptr(), mark, is_full, queue);
        self.trace_remembered(&mut tracer, is_full);
        self.trace_own_roots(&mut tracer);
        roots.trace_roots(self, &mut tracer);
        tracer.drain(&self.host_types, &mut self.collector.partner);

        let liveness = Liveness { base: self.base(), mark, is_full };
        if is_full {
            self.clear_weak_references(&tracer.weak_holders, &liveness);
        }
        self.interned.clear_dead(&liveness);
        self.joined_names.fill(None);
        self.views.clear_dead(&liveness);
        roots.clear_dead(&liveness);
        self.finalize_dead(is_full);

        let stats = &mut self.collector.stats;
        stats.allocated_bytes += self.space.young_bytes as u64;
        *(if is_full { &mut stats.full_collections } else { &mut stats.minor_collections }) += 1;
        self.sweep(is_full);
        self.collector.adapt_budget(tracer.work, is_full, self.space.old_bytes);
        self.collector.spare_queue = tracer.queue;
        self.interrupt_flag().fetch_and(!FixedArea::COLLECTION_WANTED, Ordering::Relaxed);
    }

    pub(super) fn trace_own_roots(&self, tracer: &mut Tracer) {
        tracer.work += size_of_val(&self.pins[..]);
        self.pins.iter().for_each(|&cell| tracer.visit(cell));
        self.interned.trace(tracer);
    }

    fn trace_remembered(&mut self, tracer: &mut Tracer, is_full: bool) {
        while let Some((end, line)) = self.collector.dirty_cards.pop() {
            self.space.lines[line as usize] = 0;
            if !is_full {
                // The list's start can move. Whatever lies before it in the line reads as a number.
                tracer.visit_slots(line * LINE, end.min((line + 1) * LINE));
                tracer.work += LINE as usize;
            }
        }
        if !is_full {
            self.collector.kept.iter().for_each(|&cell| tracer.visit(cell));
            for &cell in &self.collector.remembered {
                let state = &self.header_at(self.moved_start(cell)).collector;
                state.set(state.get() | Header::NEEDS_BARRIER);
            }
            tracer.queue.extend_from_slice(&self.collector.remembered);
        }
        self.collector.kept.clear();
        self.collector.remembered.clear();
    }

    fn clear_weak_references(&mut self, holders: &[u32], liveness: &Liveness) {
        for &holder in holders {
            let header = self.header_at(holder);
            match header.kind {
                // SAFETY: a host cell's word is the position of its type.
                CellKind::Host => unsafe {
                    (self.host_types[header.word as usize].clear_dead)(self.address(holder), liveness)
                },
                CellKind::Table => self.remove_dead_keys(Gc::at(holder), liveness),
                _ => {
                    let reference: Gc<Wrapper> = Gc::at(holder);
                    if !liveness.is_value_live(self[reference].value) {
                        self[reference].value = Value::UNDEFINED;
                    }
                }
            }
        }
        self.transitions.retain(|&(from, _), target| {
            liveness.is_live(*target) && Gc::<()>::from_offset(from).is_none_or(|from| liveness.is_live(from))
        });
        self.dependencies.clear_dead(liveness);
    }

    fn finalize_dead(&mut self, is_full: bool) {
        if is_full {
            self.collector.young_finalizable.append(&mut self.collector.old_finalizable);
        }
        while let Some(cell) = self.collector.young_finalizable.pop() {
            if self.is_marked(cell) {
                self.collector.old_finalizable.push(cell);
            } else {
                self.finalize(cell);
            }
        }
    }

    pub(super) fn finalize_all(&mut self) {
        while let Some(cell) = self.collector.young_finalizable.pop().or_else(|| self.collector.old_finalizable.pop()) {
            self.finalize(cell);
        }
    }

    fn finalize(&mut self, cell: u32) {
        // SAFETY: the cell is a host cell that nothing will use again, and it has just left the lists.
        unsafe { (self.host_types[self.header_at(cell).word as usize].drop)(self.address(cell)) };
    }
}
