//! Has another core take the page faults of a growing heap, since the kernel clears each new page first.

use std::ops::Range;
use std::sync::mpsc::{Sender, channel};

/// Asks the kernel for pages before the heap reaches them. Its thread starts with the first request.
#[derive(Default)]
pub(super) struct Prefaulter {
    requests: Option<Sender<Range<usize>>>,
    /// The address up to which pages have been asked for.
    end: usize,
}

impl Prefaulter {
    /// Has the committed pages at `addresses` made ready. It is only a hint: whatever fails is left to the first use.
    #[inline]
    pub fn prepare(&mut self, addresses: Range<usize>) {
        let start = addresses.start.max(self.end);
        if start < addresses.end {
            self.end = addresses.end;
            _ = self.requests.get_or_insert_with(start_thread).send(start..addresses.end);
        }
    }
}

#[cold]
fn start_thread() -> Sender<Range<usize>> {
    let (requests, received) = channel::<Range<usize>>();
    let work = move || {
        for pages in received {
            // SAFETY: populating changes no contents, and fails harmlessly if the range is gone.
            unsafe {
                libc::madvise(std::ptr::without_provenance_mut(pages.start), pages.len(), libc::MADV_POPULATE_WRITE)
            };
        }
    };
    if super::has_second_core() {
        _ = std::thread::Builder::new().name("prefault".into()).stack_size(64 << 10).spawn(work);
    }
    requests
}
