//! Checks the heap, independently of marking.
//!
//! A heap is well formed when, for every reachable cell:
//! - it lies in the region, and was not freed;
//! - if it is old and refers to a young cell, the barrier has remembered it;
//! - if it is an object, its shape has its class, its fields admit its values, and its elements fit their kind.

use rustc_hash::FxHashSet;

use super::space::LINE;
use super::{Array, CellKind, ElementsKind, Field, Gc, Header, Heap, Object, Roots, Tracer, ValueList};

impl Heap {
    /// Describes the first fault that it finds.
    pub fn verify(&self, roots: &mut dyn Roots) -> Result<(), String> {
        let mut tracer = Tracer::new(self.base(), std::ptr::null_mut(), 0, false, Vec::new());
        self.trace_own_roots(&mut tracer);
        roots.trace_roots(self, &mut tracer);
        let mut seen = FxHashSet::default();
        let mut pending: Vec<(u32, u32)> = tracer.queue.drain(..).map(|cell| (0, cell)).collect();
        while let Some((owner, cell)) = pending.pop() {
            if !seen.insert(cell) {
                continue;
            }
            if !self.is_within_space(cell) || !cell.is_multiple_of(8) || self.header_at(cell).kind == CellKind::Free {
                let owner = if owner == 0 { "root" } else { self.header_at(owner).kind.name() };
                return Err(format!("a {owner} refers to {cell:#x}, which is no live cell"));
            }
            tracer.scan(cell, &self.host_types);
            let kind = self.header_at(cell).kind;
            let fault = |what: &str| Err(format!("the {} at {cell:#x} {what}", kind.name()));
            if !self.is_remembered_if_needed(cell, &tracer.queue) {
                return fault("was given a young cell without the barrier");
            }
            if let Some(what) = kind.is_object().then(|| self.object_fault(Gc::at(cell))).flatten() {
                return fault(&what);
            }
            pending.extend(tracer.queue.drain(..).map(|target| (cell, target)));
        }
        Ok(())
    }

    fn is_remembered_if_needed(&self, cell: u32, targets: &[u32]) -> bool {
        let header = self.header_at(cell);
        if header.collector.get() & Header::NEEDS_BARRIER == 0 {
            return true;
        }
        if header.size != 0 || header.kind != CellKind::ValueList {
            return targets.iter().all(|&target| self.is_marked(target));
        }
        let slots = (cell + ValueList::VALUES_OFFSET..).step_by(8);
        self.list(Gc::at(cell)).iter().zip(slots).all(|(value, slot)| {
            !value.is_cell() || self.is_marked(value.payload()) || self.space.lines[(slot / LINE) as usize] != 0
        })
    }

    fn object_fault(&self, object: Gc<Object>) -> Option<String> {
        let shape = self[object].shape();
        if self.kind_of(shape) != CellKind::Shape || self[shape].kind != self[object].kind() {
            return Some("has the shape of another class".to_owned());
        }
        for field in self.fields(shape) {
            let Field { key, kinds, place, .. } = self[field];
            let value = self.load(object, place);
            if !kinds.intersects(value.kind()) {
                return Some(format!("holds {value:?} in `{}`, whose field admits {kinds}", self.key_text(key)));
            }
        }
        let kind = self[shape].elements_kind;
        if kind == ElementsKind::Sparse {
            return None;
        }
        let elements = self.list(self[object].elements);
        let is_array = self[object].kind() == CellKind::Array;
        let length = if is_array { self[object.cast::<Array>()].length as usize } else { elements.len() };
        let Some((used, unused)) = elements.split_at_checked(length) else {
            return Some("is longer than its elements".to_owned());
        };
        let fits = used.iter().all(|&value| kind.holds(value)) && unused.iter().all(|value| value.is_hole());
        (!fits).then(|| format!("has elements that are not {kind}"))
    }
}
