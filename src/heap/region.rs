//! The address range that holds a heap.

pub(super) use platform::Region;

#[cfg(not(target_arch = "wasm32"))]
mod platform {
    use region::Protection;

    use crate::limits::memory::{REFUSED_BY_THE_SYSTEM, exhausted};

    const ALIGNMENT: usize = 1 << 32;
    /// Also the size of a huge page.
    const COMMIT_STEP: usize = 2 << 20;

    /// Reserved at once, and committed from the start as the heap grows.
    pub struct Region {
        base: *mut u8,
        committed: usize,
        #[cfg(target_os = "linux")]
        prefaulter: super::super::prefault::Prefaulter,
        _reservation: region::Allocation,
    }

    impl Region {
        /// A little under 4 GiB, so that the end of a cell is an offset too.
        pub const SIZE: usize = ALIGNMENT - COMMIT_STEP;

        pub fn reserve() -> Region {
            let mut reservation = region::alloc(2 * ALIGNMENT, Protection::NONE).unwrap_or_else(|_| {
                exhausted("The heap needs 8 GiB of address space, which the system refuses (ulimit -v)")
            });
            let base = reservation.as_mut_ptr::<u8>().map_addr(|start| start.next_multiple_of(ALIGNMENT));
            Region {
                base,
                committed: 0,
                #[cfg(target_os = "linux")]
                prefaulter: Default::default(),
                _reservation: reservation,
            }
        }

        #[inline(always)]
        pub fn base(&self) -> *mut u8 {
            self.base
        }

        /// Makes the first `end` bytes usable. What was never used reads as zero.
        pub fn commit(&mut self, end: usize) {
            // A heap that has outgrown a few pages is likely to need the next ones too.
            let likely_end =
                if end > 2 * COMMIT_STEP { (end + end / 16).min(end + 4 * COMMIT_STEP) + COMMIT_STEP / 2 } else { end };
            let likely_end = likely_end.next_multiple_of(COMMIT_STEP).min(Region::SIZE);
            if likely_end > self.committed {
                let end = (end + end / 4).next_multiple_of(COMMIT_STEP).clamp(likely_end, Region::SIZE);
                // SAFETY: the range lies in the reservation, and nothing uses it yet.
                unsafe { commit_pages(self.base.add(self.committed), end - self.committed, self.committed > 0) };
                self.committed = end;
            }
            #[cfg(target_os = "linux")]
            self.prefaulter
                .prepare(self.base.addr() + end.next_multiple_of(COMMIT_STEP)..self.base.addr() + likely_end);
        }
    }

    #[cfg(not(windows))]
    unsafe fn commit_pages(start: *mut u8, bytes: usize, is_growth: bool) {
        // SAFETY: the caller owns the range.
        unsafe { region::protect(start, bytes, Protection::READ_WRITE) }
            .unwrap_or_else(|_| exhausted(REFUSED_BY_THE_SYSTEM));
        // Huge pages spare a growing heap its page faults, but would only slow a short script's start.
        if is_growth {
            #[cfg(target_os = "linux")]
            // SAFETY: advice changes no contents.
            unsafe {
                libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE);
            }
        }
    }

    #[cfg(windows)]
    unsafe fn commit_pages(start: *mut u8, bytes: usize, _is_growth: bool) {
        const MEM_COMMIT: u32 = 0x1000;
        const PAGE_READWRITE: u32 = 4;
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn VirtualAlloc(start: *mut u8, bytes: usize, kind: u32, protection: u32) -> *mut u8;
        }
        // SAFETY: the caller owns the range, which is reserved.
        let committed = unsafe { VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE) };
        if committed.is_null() {
            exhausted(REFUSED_BY_THE_SYSTEM);
        }
    }
}

#[cfg(target_arch = "wasm32")]
mod platform {
    use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};

    const LAYOUT: Layout = Layout::new::<[u64; Region::SIZE / 8]>();

    /// One allocation, zeroed piece by piece as the heap grows, so that the browser need not back the rest.
    pub struct Region {
        base: *mut u8,
        committed: usize,
    }

    impl Region {
        pub const SIZE: usize = 2 * crate::limits::HEAP_BYTES;

        pub fn reserve() -> Region {
            // SAFETY: the layout is not empty.
            let base = unsafe { alloc(LAYOUT) };
            if base.is_null() {
                handle_alloc_error(LAYOUT);
            }
            Region { base, committed: 0 }
        }

        #[inline(always)]
        pub fn base(&self) -> *mut u8 {
            self.base
        }

        /// Makes the first `end` bytes usable. What was never used reads as zero.
        pub fn commit(&mut self, end: usize) {
            if end > self.committed {
                // SAFETY: the range lies in the allocation, and nothing uses it yet.
                unsafe { self.base.add(self.committed).write_bytes(0, end - self.committed) };
                self.committed = end;
            }
        }
    }

    impl Drop for Region {
        fn drop(&mut self) {
            // SAFETY: `reserve` allocated it with this layout.
            unsafe { dealloc(self.base, LAYOUT) };
        }
    }
}
