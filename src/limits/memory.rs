//! The last resort, for memory that runs out where no error can be returned.
//!
//! A script that outgrows its heap is normally ended at a safepoint, and its engine lives on. But one operation can
//! ask for too much all by itself, in the heap or outside it. Then the host is told, and ends the process or Worker.
//! Where the host has not asked for that, the stack unwinds to [`catch_exhaustion`], and the engine is given up.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

/// What a script is told when it has too much alive.
pub const OVER_THE_LIMIT: &str = "The script needs more memory than the heap's limit";
/// What it is told when the system is less generous than the limit.
pub const REFUSED_BY_THE_SYSTEM: &str = "The script needs more memory than the system will give";

/// [`OVER_THE_LIMIT`], with that limit in bytes. Showing it allocates nothing.
pub struct OverTheLimit(pub usize);

impl fmt::Display for OverTheLimit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{OVER_THE_LIMIT} of {} MiB", self.0 as f64 / super::MIB as f64)
    }
}

/// So much that no allocation uses it up, and little enough that adding to it cannot overflow.
const UNLIMITED: i64 = i64::MAX / 4;

static ENDING: OnceLock<fn(&str) -> !> = OnceLock::new();

thread_local! {
    /// How many more bytes this thread may take from [`Metered`].
    static ALLOWANCE: Cell<i64> = const { Cell::new(UNLIMITED) };
}

/// Has `end` called with the cause, instead of unwinding, when memory runs out. Only the first call counts.
pub fn on_exhaustion(end: fn(&str) -> !) {
    ENDING.get_or_init(|| end);
}

/// What the stack unwinds with.
struct Exhausted(&'static str);

/// Ends the host, or else the engine, which has no memory to go on with.
#[cold]
pub fn exhausted(cause: &'static str) -> ! {
    ALLOWANCE.set(UNLIMITED);
    match ENDING.get() {
        Some(end) => end(cause),
        None if cfg!(panic = "unwind") => resume_unwind(Box::new(Exhausted(cause))),
        None => panic!("{cause}"),
    }
}

/// Runs `work`, or gives the cause if memory ran out. The engine that it used is then fit only to be dropped.
pub fn catch_exhaustion<T>(work: impl FnOnce() -> T) -> Result<T, &'static str> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| payload.downcast::<Exhausted>().unwrap_or_else(|other| resume_unwind(other)).0)
}

/// From now on this thread may hold `bytes` more than it does.
pub fn set_allowance(bytes: usize) {
    ALLOWANCE.set(bytes as i64);
}

/// Lets this thread hold what it takes to compile `text`, which the host and not a script has supplied.
pub fn allow_for_source(text: &str) {
    ALLOWANCE.set(ALLOWANCE.get() + text.len() as i64 * super::WORKING_BYTES_PER_SOURCE_BYTE as i64);
}

/// Lets `work` hold `bytes` more. What it leaves behind counts again afterwards.
pub fn with_extra<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    ALLOWANCE.set(ALLOWANCE.get() + bytes as i64);
    let result = work();
    ALLOWANCE.set(ALLOWANCE.get() - bytes as i64);
    result
}

/// How many more bytes this thread may hold. It falls by what the thread allocates, and rises by what it frees.
pub fn allowance() -> i64 {
    ALLOWANCE.get()
}

/// How many more bytes this thread holds after `work` than before.
pub fn measure(work: impl FnOnce()) -> i64 {
    let before = allowance();
    work();
    before - allowance()
}

/// Takes over `bytes` that another thread has allocated, and that this one will free.
pub fn adopt(bytes: i64) {
    ALLOWANCE.set(allowance() - bytes);
}

/// The system's allocator, held to each thread's allowance. A host makes it the `#[global_allocator]`.
///
/// It needs [`on_exhaustion`], without which it fails as any allocator does.
pub struct Metered;

impl Metered {
    #[inline(always)]
    fn take(bytes: i64, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        let left = ALLOWANCE.get().saturating_sub(bytes);
        if left < 0 && bytes > 0 {
            return Self::refuse(OVER_THE_LIMIT);
        }
        let block = allocate();
        if block.is_null() {
            return Self::refuse(REFUSED_BY_THE_SYSTEM);
        }
        ALLOWANCE.set(left);
        block
    }

    /// An allocator must not unwind.
    #[cold]
    fn refuse(cause: &'static str) -> *mut u8 {
        if ENDING.get().is_some() { exhausted(cause) } else { std::ptr::null_mut() }
    }
}

// SAFETY: every block comes from the system's allocator, and goes back to it with the same layout.
unsafe impl GlobalAlloc for Metered {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        Self::take(layout.size() as i64, || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        Self::take(layout.size() as i64, || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        Self::take(size as i64 - layout.size() as i64, || unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        ALLOWANCE.set(ALLOWANCE.get() + layout.size() as i64);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}
