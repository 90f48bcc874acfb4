//! Memory for machine code. No page is ever writable and executable at once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use region::{Allocation, Protection};

use crate::limits::memory::{REFUSED_BY_THE_SYSTEM, exhausted};

/// Functions share chunks of this size, so that they lie close together. A chunk goes with the last of them.
const CHUNK_BYTES: usize = 256 << 10;
/// The size of a cache line.
const ALIGNMENT: usize = 64;

/// Code that can be run for as long as this lives.
pub struct Placed {
    pub address: u64,
    length: usize,
    chunk: Rc<Allocation>,
    vacancies: Vacancies,
}

/// By size, the places of code that is gone. Without them, one function that lasts would keep a whole chunk idle.
type Vacancies = Rc<RefCell<BTreeMap<usize, Vec<(u64, Weak<Allocation>)>>>>;

/// The chunk that is being filled.
#[derive(Default)]
pub struct CodeMemory {
    chunk: Weak<Allocation>,
    used: usize,
    vacancies: Vacancies,
}

impl CodeMemory {
    /// Copies `code` to where it can be run.
    pub fn place(&mut self, code: &[u8]) -> Placed {
        let placed = self.reserve(code.len());
        placed.write(code);
        placed
    }

    /// An address for code that is yet to be written.
    pub fn reserve(&mut self, length: usize) -> Placed {
        // There are eight sizes to each doubling, so that a vacancy is likely to fit again.
        let length = length.next_multiple_of(ALIGNMENT.max(length.next_power_of_two() / 16));
        let (address, chunk) = self.take_vacancy(length).unwrap_or_else(|| self.take_fresh(length));
        Placed { address, length, chunk, vacancies: self.vacancies.clone() }
    }

    fn take_vacancy(&self, length: usize) -> Option<(u64, Rc<Allocation>)> {
        let mut vacancies = self.vacancies.borrow_mut();
        let fitting = vacancies.get_mut(&length)?;
        std::iter::from_fn(|| fitting.pop()).find_map(|(address, chunk)| Some((address, chunk.upgrade()?)))
    }

    fn take_fresh(&mut self, length: usize) -> (u64, Rc<Allocation>) {
        let chunk = self.chunk.upgrade().filter(|chunk| self.used + length <= chunk.len()).unwrap_or_else(|| {
            // On Windows, pages without any access are only reserved, and could not be made writable.
            let chunk = Rc::new(
                region::alloc(length.max(CHUNK_BYTES), Protection::READ)
                    .unwrap_or_else(|_| exhausted(REFUSED_BY_THE_SYSTEM)),
            );
            (self.chunk, self.used) = (Rc::downgrade(&chunk), 0);
            chunk
        });
        let address = chunk.as_ptr::<u8>().wrapping_add(self.used).expose_provenance() as u64;
        self.used += length;
        (address, chunk)
    }
}

impl Drop for Placed {
    fn drop(&mut self) {
        self.vacancies.borrow_mut().entry(self.length).or_default().push((self.address, Rc::downgrade(&self.chunk)));
    }
}

impl Placed {
    pub fn write(&self, code: &[u8]) {
        assert!(code.len() <= self.length, "the code fits into what was reserved");
        let start = std::ptr::with_exposed_provenance_mut::<u8>(self.address as usize);
        // SAFETY: the range lies in the chunk and is ours. Other code on its pages belongs to this thread, which does
        // not run it meanwhile.
        unsafe {
            region::protect(start, code.len(), Protection::READ_WRITE)
                .unwrap_or_else(|_| exhausted(REFUSED_BY_THE_SYSTEM));
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            region::protect(start, code.len(), Protection::READ_EXECUTE)
                .unwrap_or_else(|_| exhausted("The system does not let generated code run: try --tier graph"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_survivors_do_not_keep_many_chunks() {
        let (mut memory, mut survivors) = (CodeMemory::default(), Vec::new());
        for round in 0..50 {
            let mut batch: Vec<Placed> = (0..200).map(|size| memory.reserve(100 + size * 5)).collect();
            survivors.push(batch.swap_remove(round));
        }
        assert!(survivors.iter().all(|survivor| Rc::ptr_eq(&survivor.chunk, &survivors[0].chunk)));
        survivors.sort_by_key(|survivor| survivor.address);
        assert!(survivors.windows(2).all(|pair| pair[0].address + pair[0].length as u64 <= pair[1].address));
    }
}
