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
        let chunk = self.chunk.upgrade().filter(|chunk| self.used + code.len() <= chunk.len()).unwrap_or_else(|| {
            let chunk = Rc::new(
                region::alloc(code.len().max(CHUNK_BYTES), Protection::NONE).expect("there is memory for code"),
            );
            (self.chunk, self.used) = (Rc::downgrade(&chunk), 0);
            chunk
        });
        let start = chunk.as_ptr::<u8>().cast_mut().wrapping_add(self.used);
        self.used += code.len().next_multiple_of(ALIGNMENT);
        // SAFETY: the range lies in the chunk and is unused. Other code on its pages belongs to this thread, which
        // does not run it meanwhile.
        unsafe {
            region::protect(start, code.len(), Protection::READ_WRITE).expect("the system lets code be written");
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            region::protect(start, code.len(), Protection::READ_EXECUTE).expect("the system lets code be run");
        }
        Placed { address: start.expose_provenance() as u64, _chunk: chunk }
    }
}
