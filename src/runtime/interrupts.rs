//! Safepoints, the limits on recursion, and ending a script from outside.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{FailureKind, JsResult, Thrown, Vm};
use crate::heap::{FixedArea, Heap};
use crate::limits;

/// The address of a heap's interrupt flag, for as long as that heap lives.
pub(super) struct Termination(Mutex<Option<usize>>);

impl Termination {
    pub fn attach(heap: &mut Heap) -> Arc<Termination> {
        let flag = heap.address(std::mem::offset_of!(FixedArea, interrupt) as u32);
        Arc::new(Termination(Mutex::new(Some(flag.expose_provenance()))))
    }

    pub fn detach(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Ends the script of one [`Vm`] from any thread, as a timeout does.
#[derive(Clone)]
pub struct Terminator(Arc<Termination>);

impl Terminator {
    /// Makes the script fail at its next safepoint, with no `catch` or `finally` run.
    ///
    /// Loops that are optimized while a terminator exists keep their safepoints, but for innermost ones that count to a
    /// limit. So take it before the script runs.
    pub fn terminate(&self) {
        if let Some(flag) = *self.0.0.lock().unwrap_or_else(PoisonError::into_inner) {
            // SAFETY: the lock keeps the heap alive, and the flag is aligned and only ever changed atomically.
            let flag = unsafe { AtomicU32::from_ptr(std::ptr::with_exposed_provenance_mut(flag)) };
            flag.fetch_or(FixedArea::TERMINATION_WANTED, Ordering::Relaxed);
        }
    }
}

impl Vm {
    /// A handle that can end whatever this engine runs.
    pub fn terminator(&self) -> Terminator {
        Terminator(self.termination.clone())
    }

    /// Whether someone holds a [`Terminator`].
    pub fn can_be_terminated(&self) -> bool {
        Arc::strong_count(&self.termination) > 1
    }

    /// Whether the next safepoint has work to do.
    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.interrupt_flag().load(Ordering::Relaxed) != 0
    }

    /// A safepoint: may collect garbage, or end the script. A long loop in Rust calls it now and then.
    #[inline(always)]
    pub fn poll(&mut self) -> JsResult<()> {
        if self.is_interrupted() { self.handle_interrupt() } else { Ok(()) }
    }

    /// Ends the script if that is wanted. Otherwise it collects nothing, so it suits a loop whose values are not rooted.
    #[inline(always)]
    pub(super) fn heed_terminator(&mut self) -> JsResult<()> {
        let is_wanted = self.interrupt_flag().load(Ordering::Relaxed) & FixedArea::TERMINATION_WANTED != 0;
        if is_wanted { self.handle_interrupt() } else { Ok(()) }
    }

    #[cold]
    fn handle_interrupt(&mut self) -> JsResult<()> {
        let wanted = self.interrupt_flag().fetch_and(FixedArea::COLLECTION_WANTED, Ordering::Acquire);
        if wanted & FixedArea::OPTIMIZER_WAITS != 0 {
            self.optimizer().attend(self);
        }
        if wanted & FixedArea::TERMINATION_WANTED != 0 {
            return Err(self.terminate(FailureKind::Terminated));
        }
        if wanted & FixedArea::COLLECTION_WANTED != 0 {
            self.collect_garbage(false)?;
        }
        Ok(())
    }

    /// The `RangeError` of runaway recursion.
    #[cold]
    pub fn stack_overflow(&mut self) -> Thrown {
        self.tier_dependence = Some("ran out of stack, and each tier has room for a different depth");
        self.range_error("Maximum call stack size exceeded")
    }

    /// Throws a `RangeError` if the machine stack is nearly full.
    #[inline(always)]
    pub fn check_stack(&mut self) -> JsResult<()> {
        let marker = 0u8;
        if (&raw const marker as u64) < self.fixed().stack_limit || self.recursion_depth == limits::REENTRIES {
            return Err(self.stack_overflow());
        }
        Ok(())
    }

    /// Runs one level of a recursion whose depth a script controls, or throws a `RangeError`.
    #[inline(always)]
    pub fn recurse<T>(&mut self, work: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<T> {
        if self.recursion_depth == 0 {
            return self.on_own_stack(|vm| vm.recurse_within(work));
        }
        self.recurse_within(work)
    }

    #[inline(always)]
    fn recurse_within<T>(&mut self, work: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<T> {
        self.recursion_depth += 1;
        let result = if self.check_stack().is_ok() { work(self) } else { Err(Thrown) };
        self.recursion_depth -= 1;
        result
    }

    /// Runs `work` on a machine stack of known size, whatever the host's thread has.
    #[cfg(not(target_arch = "wasm32"))]
    #[cold]
    #[inline(never)]
    fn on_own_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        /// Left for the runtime and the optimizer to work in when the usable part is full.
        const RESERVED_BYTES: usize = 2 << 20;
        stacker::grow(limits::STACK_BYTES + RESERVED_BYTES, || {
            let marker = 0u8;
            self.fixed_mut().stack_limit = &raw const marker as u64 - limits::STACK_BYTES as u64;
            let result = work(self);
            self.fixed_mut().stack_limit = 0;
            result
        })
    }

    #[cfg(target_arch = "wasm32")]
    fn on_own_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        work(self)
    }
}
