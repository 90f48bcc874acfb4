//! Memory for machine code. No page is ever writable and executable at once.

use std::rc::{Rc, Weak};

use region::{Allocation, Protection};

/// Functions share chunks of this size, so that they lie close together. A chunk goes with the last of them.
const CHUNK_BYTES: usize = 256 << 10;
/// The size of a cache line.
const ALIGNMENT: usize = 64;

/// Code that can be run for as long as this lives.
pub struct Placed {
    pub address: u64,
    length: usize,
    _chunk: Rc<Allocation>,
}

/// The chunk that is being filled.
#[derive(Default)]
pub struct CodeMemory {
    chunk: Weak<Allocation>,
    used: usize,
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
        let chunk = self.chunk.upgrade().filter(|chunk| self.used + length <= chunk.len()).unwrap_or_else(|| {
            // On Windows, pages without any access are only reserved, and could not be made writable.
            let chunk =
                Rc::new(region::alloc(length.max(CHUNK_BYTES), Protection::READ).expect("there is memory for code"));
            (self.chunk, self.used) = (Rc::downgrade(&chunk), 0);
            chunk
        });
        let address = chunk.as_ptr::<u8>().wrapping_add(self.used).expose_provenance() as u64;
        self.used += length.next_multiple_of(ALIGNMENT);
        Placed { address, length, _chunk: chunk }
    }
}

impl Placed {
    pub fn write(&self, code: &[u8]) {
        assert!(code.len() <= self.length, "the code fits into what was reserved");
        let start = std::ptr::with_exposed_provenance_mut::<u8>(self.address as usize);
        // SAFETY: the range lies in the chunk and is ours. Other code on its pages belongs to this thread, which does
        // not run it meanwhile.
        unsafe {
            region::protect(start, code.len(), Protection::READ_WRITE).expect("the system lets code be written");
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            region::protect(start, code.len(), Protection::READ_EXECUTE).expect("the system lets code be run");
        }
    }
}
