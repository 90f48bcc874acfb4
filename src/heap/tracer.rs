//! Marking: what each kind of cell refers to.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::host::HostType;
use super::parallel::Partner;
use super::space::LINE;
use super::{
    AccessorPair, Array, ArrayBuffer, CellKind, Context, Field, Function, Gc, Header, JsString, Key, Object,
    PropertyCell, Shape, Symbol, Table, TypedArray, Value, ValueList, Wrapper,
};

const PREFETCH_DISTANCE: usize = 16;
/// How many bytes are scanned before a second thread is worth waking.
const WORK_ALONE: usize = 128 << 10;
/// Fewer edges than this are not worth sharing.
const MIN_SHARED_EDGES: usize = 8;

/// Asks for the first two cache lines of a cell.
#[inline(always)]
fn prefetch(_cell: *const u8) {
    #[cfg(target_arch = "x86_64")]
    for address in [_cell, _cell.wrapping_add(56)] {
        // SAFETY: a prefetch reads nothing.
        unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast()) };
    }
}

/// A mark, which two threads may set at once. Both then scan the cell, which does no harm.
#[inline(always)]
fn shared_byte<'heap>(byte: *mut u8) -> &'heap AtomicU8 {
    // SAFETY: marks outlive the collection, and while two threads mark, they are reached only through here.
    unsafe { AtomicU8::from_ptr(byte) }
}

/// Receives the references of roots and host cells.
pub struct Tracer {
    base: *mut u8,
    lines: *mut u8,
    /// The mark of live cells. With 0, as in the verifier, every reference is queued and nothing is marked.
    mark: u8,
    /// Whether weak references keep nothing alive. In a minor collection they are strong.
    is_full: bool,
    pub(super) queue: Vec<u32>,
    /// References whose targets have not been looked at yet, so that they can be fetched ahead.
    pub(super) edges: Vec<u32>,
    /// While two threads mark: the cells that are left for one of them to scan afterwards.
    pub(super) set_aside: Option<Vec<u32>>,
    saw_weak: bool,
    /// The host cells, weak tables and `WeakRef`s that may have to forget something.
    pub(super) weak_holders: Vec<u32>,
    /// The values in weak tables whose key has not been reached yet.
    waiting: FxHashMap<u32, SmallVec<[Value; 1]>>,
    /// Bytes scanned, and a word for each root.
    pub(super) work: usize,
}

impl Tracer {
    pub(super) fn new(base: *mut u8, lines: *mut u8, mark: u8, is_full: bool, queue: Vec<u32>) -> Tracer {
        let waiting = FxHashMap::default();
        Tracer {
            base,
            lines,
            mark,
            is_full,
            queue,
            edges: Vec::new(),
            set_aside: None,
            saw_weak: false,
            weak_holders: Vec::new(),
            waiting,
            work: 0,
        }
    }

    /// A tracer for the same collection, with nothing to do yet.
    pub(super) fn partner(&self) -> Tracer {
        Tracer::new(self.base, self.lines, self.mark, self.is_full, Vec::new())
    }

    /// Whether old cells can die in this collection.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// Keeps a cell alive.
    #[inline(always)]
    pub fn cell<T>(&mut self, cell: Gc<T>) {
        self.visit(cell.offset());
    }

    #[inline(always)]
    pub fn optional<T>(&mut self, cell: Option<Gc<T>>) {
        if let Some(cell) = cell {
            self.cell(cell);
        }
    }

    #[inline(always)]
    pub fn value(&mut self, value: Value) {
        if value.is_cell() {
            self.visit(value.payload());
        }
    }

    #[inline]
    pub fn values(&mut self, values: &[Value]) {
        self.work += size_of_val(values);
        values.iter().for_each(|&value| self.value(value));
    }

    #[inline(always)]
    pub fn key(&mut self, key: Key) {
        self.value(key.raw());
    }

    /// Reports a reference that lets its target die. If the target may have, `clear_dead` is called after marking.
    #[inline]
    pub fn weak<T>(&mut self, cell: Gc<T>) {
        if self.is_full {
            self.saw_weak = true;
        } else {
            self.cell(cell);
        }
    }

    #[inline(always)]
    fn at<'cell, T>(&self, offset: u32) -> &'cell T {
        // SAFETY: the collector follows only offsets of cells, and reads each by the layout of its kind.
        unsafe { &*self.base.add(offset as usize).cast() }
    }

    #[inline(always)]
    pub(super) fn visit(&mut self, cell: u32) {
        if self.mark == 0 || self.mark(cell) {
            self.queue.push(cell);
        }
    }

    /// Marks `cell`, and tells whether it was not marked before.
    #[inline(always)]
    fn mark(&self, cell: u32) -> bool {
        let header = self.at::<Header>(cell);
        let collector = shared_byte(header.collector.as_ptr());
        let state = collector.load(Relaxed);
        if state & self.mark == 0 {
            debug_assert!(header.kind != CellKind::Free, "the cell at {cell:#x} is reachable, but was freed");
            collector.store(state & Header::HAS_DEPENDENTS | self.mark | Header::NEEDS_BARRIER, Relaxed);
        }
        state & self.mark == 0
    }

    /// Visits the values from `start` up to `end`.
    #[inline(always)]
    pub(super) fn visit_slots(&mut self, start: u32, end: u32) {
        let mut slot = start;
        while slot < end {
            let value: Value = *self.at(slot);
            if value.is_cell() {
                self.defer(value.payload());
            }
            slot += 8;
        }
    }

    /// The same, but a run of numbers is passed over at once.
    #[inline(always)]
    fn visit_list(&mut self, mut start: u32, end: u32) {
        const RUN: usize = 32;
        while end - start >= 8 * RUN as u32 {
            let run_end = start + 8 * RUN as u32;
            let run: &[Value; RUN] = self.at(start);
            if run[0].is_cell() || run.iter().fold(false, |has_cell, value| has_cell | value.is_cell()) {
                self.visit_slots(start, run_end);
            }
            start = run_end;
        }
        self.visit_slots(start, end);
    }

    /// Visits `cell` later, unless this is the verifier, which wants each cell's references at once.
    #[inline(always)]
    fn defer(&mut self, cell: u32) {
        if self.mark == 0 { self.queue.push(cell) } else { self.edges.push(cell) }
    }

    /// Scans cells until there are none.
    pub(super) fn drain(&mut self, host_types: &[HostType], partner: &mut Partner) {
        while !self.scan_for(WORK_ALONE, host_types) {
            if self.edges.len() >= MIN_SHARED_EDGES && self.waiting.is_empty() && super::has_second_core() {
                partner.share(self);
            }
        }
    }

    /// Scans about `bytes` of cells, and tells whether that was all. Each edge waits in a ring while its target is
    /// fetched from memory.
    pub(super) fn scan_for(&mut self, bytes: usize, host_types: &[HostType]) -> bool {
        let (mut ring, mut oldest, mut newest) = ([0; PREFETCH_DISTANCE], 0, 0);
        let end = self.work + bytes;
        loop {
            while let Some(cell) = self.queue.pop() {
                self.take_in(cell, host_types);
            }
            if self.work >= end {
                self.edges.extend((oldest..newest).map(|position| ring[position % PREFETCH_DISTANCE]));
                return self.edges.is_empty();
            }
            while newest - oldest < PREFETCH_DISTANCE
                && let Some(cell) = self.edges.pop()
            {
                prefetch(self.base.wrapping_add(cell as usize));
                ring[newest % PREFETCH_DISTANCE] = cell;
                newest += 1;
            }
            if oldest == newest {
                return true;
            }
            let cell = ring[oldest % PREFETCH_DISTANCE];
            oldest += 1;
            if self.mark(cell) {
                self.take_in(cell, host_types);
            }
        }
    }

    /// Does all that follows from the marking of `cell`.
    #[inline(always)]
    fn take_in(&mut self, cell: u32, host_types: &[HostType]) {
        self.mark_lines(cell);
        self.scan(cell, host_types);
        if !self.waiting.is_empty() {
            self.release_waiting(cell);
        }
    }

    #[cold]
    fn release_waiting(&mut self, key: u32) {
        self.waiting.remove(&key).into_iter().flatten().for_each(|value| self.value(value));
    }

    /// Whether `cell` must wait until one thread marks alone, because scanning it touches more than marks.
    #[inline]
    fn is_set_aside(&mut self, cell: u32) -> bool {
        self.set_aside.as_mut().map(|cells| cells.push(cell)).is_some()
    }

    #[inline(always)]
    fn mark_lines(&mut self, cell: u32) {
        let bytes = 8 * u32::from(self.at::<Header>(cell).size);
        if bytes == 0 {
            return;
        }
        self.work += bytes as usize;
        let (first, last) = ((cell / LINE) as usize, ((cell + bytes - 1) / LINE) as usize);
        // The table has an entry for each line below the frontier, and the cell lies below it.
        let mark = |line: usize| shared_byte(self.lines.wrapping_add(line)).store(1, Relaxed);
        mark(first);
        mark(last);
        (first + 1..last).for_each(mark);
    }

    /// Visits everything that `cell` refers to.
    #[inline(always)]
    pub(super) fn scan(&mut self, cell: u32, host_types: &[HostType]) {
        let header = self.at::<Header>(cell);
        match header.kind {
            kind if kind.is_object() => {
                let object = self.at::<Object>(cell);
                self.visit(header.word);
                for list in [object.properties, object.elements] {
                    if list != ValueList::EMPTY {
                        self.defer(list.offset());
                    }
                }
                let slots =
                    if kind <= CellKind::Arguments { size_of::<Object>() as u32 } else { self.scan_class(cell, kind) };
                self.visit_slots(cell + slots, cell + 8 * u32::from(header.size));
            }
            CellKind::ValueList => {
                let start = cell + ValueList::VALUES_OFFSET;
                self.visit_list(start, start + 8 * header.word);
            }
            CellKind::String => {
                let string = self.at::<JsString>(cell);
                if string.owner != 0 {
                    self.defer(string.owner);
                    if string.has(JsString::ROPE) {
                        self.defer(string.data);
                    }
                }
            }
            CellKind::Context => {
                let context = self.at::<Context>(cell);
                self.optional(context.parent);
                self.cell(context.native);
                let start = cell + Context::SLOTS_OFFSET;
                self.visit_slots(start, start + 8 * header.word);
            }
            _ => self.scan_rare(cell, host_types),
        }
    }

    /// Visits the fields of an object's class, and gives their end.
    #[inline(always)]
    fn scan_class(&mut self, cell: u32, kind: CellKind) -> u32 {
        match kind {
            CellKind::Array => self.optional(self.at::<Array>(cell).site),
            _ if kind >= CellKind::Proxy => {
                let function = self.at::<Function>(cell);
                self.optional(function.code);
                self.optional(function.context);
                self.optional(function.entry);
                self.optional(function.data);
            }
            CellKind::ArrayBuffer => {
                let ArrayBuffer { bytes, first_view, .. } = *self.at(cell);
                self.optional(bytes);
                self.optional(first_view);
            }
            CellKind::WeakRef if self.is_full => self.weak_holders.push(cell),
            _ if kind.is_view() => self.cell(self.at::<TypedArray>(cell).buffer),
            _ => self.value(self.at::<Wrapper>(cell).value),
        }
        kind.fixed_size()
    }

    #[inline(never)]
    fn scan_rare(&mut self, cell: u32, host_types: &[HostType]) {
        let header = self.at::<Header>(cell);
        match header.kind {
            CellKind::Shape | CellKind::Host if self.is_set_aside(cell) => {}
            CellKind::Symbol => self.optional(self.at::<Symbol>(cell).description),
            CellKind::Table => self.scan_table(cell),
            CellKind::Shape => {
                if self.is_full {
                    // SAFETY: the cell is a shape, and nothing holds a reference to it during marking.
                    unsafe { (*self.base.add(cell as usize).cast::<Shape>()).forget_last_edge() };
                }
                let shape = self.at::<Shape>(cell);
                self.optional(shape.prototype);
                self.optional(shape.fields);
                self.optional(shape.parent);
                self.optional(shape.owner);
                self.optional(shape.enumerated);
                self.optional(shape.last_target);
            }
            CellKind::Field => {
                let field = self.at::<Field>(cell);
                self.key(field.key);
                self.optional(field.value_shape);
                field.accessor_codes.into_iter().for_each(|code| self.optional(code));
            }
            CellKind::PropertyCell => {
                let property = self.at::<PropertyCell>(cell);
                self.key(property.key);
                self.value(property.value);
                self.optional(property.value_shape);
            }
            CellKind::AccessorPair => {
                let pair = self.at::<AccessorPair>(cell);
                self.value(pair.getter);
                self.value(pair.setter);
            }
            CellKind::Host => {
                self.saw_weak = false;
                // SAFETY: a host cell's word is the position of its type.
                unsafe { (host_types[header.word as usize].trace)(self.base.add(cell as usize), self) };
                if self.saw_weak {
                    self.weak_holders.push(cell);
                }
            }
            _ => {}
        }
    }

    fn scan_table(&mut self, cell: u32) {
        let table = self.at::<Table>(cell);
        self.optional(table.index);
        self.optional(table.attributes);
        if !(table.is_weak && self.is_full) {
            return self.cell(table.entries);
        }
        if self.is_set_aside(cell) {
            return;
        }
        // Only the table refers to its entries, so they can be marked without being scanned.
        self.weak_holders.push(cell);
        self.at::<Header>(table.entries.offset()).collector.set(self.mark | Header::NEEDS_BARRIER);
        self.mark_lines(table.entries.offset());
        for entry in 0..table.used {
            let [key, value] = *self.at::<[Value; 2]>(table.key_slot(entry));
            match key.as_cell() {
                Some(key) if self.at::<Header>(key.offset()).collector.get() & self.mark != 0 => self.value(value),
                Some(key) => self.waiting.entry(key.offset()).or_default().push(value),
                None => {}
            }
        }
    }
}
