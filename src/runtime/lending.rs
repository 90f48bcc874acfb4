//! Lends the machine to a second thread, a moment at a time, while the script waits at a safepoint.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::thread::{self, Thread};
use std::time::Duration;

use web_time::Instant;

use super::Vm;
use crate::heap::FixedArea;

/// How often a thread looks before it gives up its core. The other usually answers well within that.
const SPINS: u32 = 1000;

/// Where the two threads meet.
pub struct Lender {
    interrupt: AtomicPtr<u32>,
    /// The script's thread.
    owner: Thread,
    is_wanted: AtomicBool,
    /// Set for as long as the borrower has the machine.
    lent: AtomicPtr<Vm>,
}

impl Lender {
    /// # Safety
    /// `vm` outlives every use of this by the other thread.
    pub unsafe fn new(vm: &Vm) -> Lender {
        let interrupt = AtomicPtr::new(vm.interrupt_flag().as_ptr());
        Lender { interrupt, owner: thread::current(), is_wanted: AtomicBool::new(false), lent: AtomicPtr::default() }
    }

    /// Has the script's next safepoint call [`Optimizer::attend`](super::Optimizer::attend), and wakes its thread.
    pub fn ask_for_attention(&self) {
        // SAFETY: the heap is alive, and the flag is aligned and only ever changed atomically.
        unsafe { AtomicU32::from_ptr(self.interrupt.load(Relaxed)) }.fetch_or(FixedArea::OPTIMIZER_WAITS, Release);
        self.owner.unpark();
    }

    /// If `borrower` is waiting for the machine, hands it over, and returns when it is back.
    pub fn lend(&self, vm: &mut Vm, borrower: &Thread) {
        if self.is_wanted.swap(false, Acquire) {
            self.lent.store(vm, Release);
            borrower.unpark();
            wait_until(|| self.lent.load(Acquire).is_null());
        }
    }

    #[cold]
    fn borrow(&self) -> *mut Vm {
        self.is_wanted.store(true, Release);
        self.ask_for_attention();
        wait_until(|| !self.lent.load(Acquire).is_null());
        self.lent.load(Acquire)
    }
}

fn wait_until(is_ready: impl Fn() -> bool) {
    let mut spins = 0..SPINS;
    while !is_ready() {
        spins.next().map_or_else(thread::park, |_| std::hint::spin_loop());
    }
}

/// The machine, as the optimizer holds it: outright, or as a [`Borrower`].
pub trait Loan: DerefMut<Target = Vm> {
    /// Lets the script go on, if it is waiting. What was read from the heap may then change.
    fn give_back(&mut self) {}

    /// How long its holder has waited for it so far.
    fn waited(&self) -> Duration {
        Duration::ZERO
    }
}

impl Loan for &mut Vm {}

/// Asks a [`Lender`] for the machine whenever it is used after it was given back.
pub struct Borrower<'a> {
    vm: Cell<*mut Vm>,
    lender: &'a Lender,
    waited: Cell<Duration>,
}

impl<'a> Borrower<'a> {
    /// # Safety
    /// It is the only one of `lender`, and nothing that belongs to one thread, such as an `Rc`, is taken out of it.
    pub unsafe fn new(lender: &'a Lender) -> Self {
        Borrower { vm: Cell::new(ptr::null_mut()), lender, waited: Cell::default() }
    }

    fn pointer(&self) -> *mut Vm {
        if self.vm.get().is_null() {
            let asked = Instant::now();
            self.vm.set(self.lender.borrow());
            self.waited.update(|waited| waited + asked.elapsed());
        }
        self.vm.get()
    }
}

impl Loan for Borrower<'_> {
    fn waited(&self) -> Duration {
        self.waited.get()
    }

    fn give_back(&mut self) {
        if !self.vm.replace(ptr::null_mut()).is_null() {
            self.lender.lent.store(ptr::null_mut(), Release);
            self.lender.owner.unpark();
        }
    }
}

impl Deref for Borrower<'_> {
    type Target = Vm;

    fn deref(&self) -> &Vm {
        // SAFETY: the owner does not touch it until it is given back, which takes `&mut self`.
        unsafe { &*self.pointer() }
    }
}

impl DerefMut for Borrower<'_> {
    fn deref_mut(&mut self) -> &mut Vm {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.pointer() }
    }
}
