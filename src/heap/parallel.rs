//! Lets two threads mark at once, while the script waits. One that runs out of edges takes half of the other's.
//!
//! The first thread waits for the second only while that has edges. So where the other core is busy, little is lost.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::Tracer;
use crate::limits::memory;

/// How many bytes a thread scans before it looks whether the other is idle.
const SLICE: usize = 16 << 10;

/// The second thread, which starts when it is first needed, and ends with this.
#[derive(Default)]
pub(super) struct Partner(Option<Arc<Exchange>>);

/// Where the two threads hand over work.
#[derive(Default)]
struct Exchange {
    state: Mutex<State>,
    has_changed: Condvar,
    is_work_wanted: AtomicBool,
}

#[derive(Default)]
struct State {
    offered: Vec<u32>,
    /// The second thread's tracer, during a collection and while that thread is not using it.
    idle_tracer: Option<Lent>,
    /// How many more bytes the second thread holds, which the first will free.
    allocated: i64,
    is_closed: bool,
}

/// A tracer on its way between the threads.
struct Lent(Tracer);

// SAFETY: nothing changes the heap during marking. A tracer that sets cells aside writes only marks, atomically.
unsafe impl Send for Lent {}

impl Exchange {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no marker panics")
    }

    /// Asks for edges, and waits until there are some, or until `is_over`.
    fn wait<'a>(&self, state: MutexGuard<'a, State>, is_over: impl Fn(&State) -> bool) -> MutexGuard<'a, State> {
        self.is_work_wanted.store(true, Relaxed);
        let is_waiting = |state: &mut State| state.offered.is_empty() && !is_over(state);
        self.has_changed.wait_while(state, is_waiting).expect("no marker panics")
    }

    /// Marks until `tracer` has no edges.
    fn mark(&self, tracer: &mut Tracer) {
        while !tracer.scan_for(SLICE, &[]) {
            if tracer.edges.len() > 1 && self.is_work_wanted.swap(false, Relaxed) {
                // The oldest edges lead to the most.
                self.lock().offered.extend(tracer.edges.drain(..tracer.edges.len() / 2));
                self.has_changed.notify_one();
            }
        }
    }

    /// What the second thread does.
    fn help(&self) {
        let mut state = self.wait(self.lock(), |state| state.is_closed);
        while let Some(Lent(mut tracer)) = state.idle_tracer.take() {
            let allocated = memory::measure(|| {
                tracer.edges.append(&mut state.offered);
                drop(state);
                self.mark(&mut tracer);
            });
            state = self.lock();
            (state.idle_tracer, state.allocated) = (Some(Lent(tracer)), state.allocated + allocated);
            self.has_changed.notify_one();
            state = self.wait(state, |state| state.is_closed);
        }
    }
}

impl Partner {
    /// Follows the edges of `tracer`. The cells that either thread had to set aside are left in its queue.
    pub fn share(&mut self, tracer: &mut Tracer) {
        let exchange = self.0.get_or_insert_with(|| {
            let exchange = Arc::new(Exchange::default());
            let shared = exchange.clone();
            // Without a second thread, this one does all the work.
            _ = std::thread::Builder::new().name("marker".into()).spawn(move || shared.help());
            exchange
        });
        let mut second = tracer.partner();
        (tracer.set_aside, second.set_aside) = (Some(Vec::new()), Some(Vec::new()));
        exchange.lock().idle_tracer = Some(Lent(second));
        let Lent(mut second) = loop {
            exchange.mark(tracer);
            let mut state = exchange.wait(exchange.lock(), |state| state.idle_tracer.is_some());
            if state.offered.is_empty() {
                memory::adopt(std::mem::take(&mut state.allocated));
                break state.idle_tracer.take().expect("the second thread is idle");
            }
            tracer.edges.append(&mut state.offered);
            exchange.is_work_wanted.store(state.idle_tracer.is_some(), Relaxed);
        };
        tracer.queue.extend(tracer.set_aside.take().into_iter().chain(second.set_aside).flatten());
        tracer.weak_holders.append(&mut second.weak_holders);
        tracer.work += second.work;
    }
}

impl Drop for Partner {
    fn drop(&mut self) {
        if let Some(exchange) = &self.0 {
            exchange.lock().is_closed = true;
            exchange.has_changed.notify_one();
        }
    }
}
