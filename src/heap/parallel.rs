//! Lets two threads mark at once, while the script waits. One that runs out of edges takes half of the other's.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};

use super::Tracer;
use crate::limits::memory;

/// How many bytes a thread scans before it looks whether the other is idle.
const SLICE: usize = 16 << 10;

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
    /// How many threads have edges. Marking is over when none has, and none are on offer.
    busy: usize,
}

impl Exchange {
    /// Marks for as long as either thread finds anything. `tracer` counts as busy unless it has no edges.
    fn work(&self, tracer: &mut Tracer) {
        let mut is_busy = !tracer.edges.is_empty();
        loop {
            while !tracer.scan_for(SLICE, &[]) {
                if tracer.edges.len() > 1 && self.is_work_wanted.swap(false, Relaxed) {
                    // The oldest edges lead to the most.
                    let half = tracer.edges.drain(..tracer.edges.len() / 2);
                    self.state.lock().expect("no marker panics").offered.extend(half);
                    self.has_changed.notify_one();
                }
            }
            let mut state = self.state.lock().expect("no marker panics");
            state.busy -= usize::from(std::mem::replace(&mut is_busy, true));
            self.is_work_wanted.store(true, Relaxed);
            let is_waiting = |state: &mut State| state.offered.is_empty() && state.busy > 0;
            state = self.has_changed.wait_while(state, is_waiting).expect("no marker panics");
            if state.offered.is_empty() {
                return self.has_changed.notify_one();
            }
            state.busy += 1;
            tracer.edges.append(&mut state.offered);
        }
    }
}

/// A tracer on its way to the second thread.
struct Lent<'a>(&'a mut Tracer);

// SAFETY: nothing changes the heap during marking. A tracer that sets cells aside writes only marks, atomically.
unsafe impl Send for Lent<'_> {}

impl Tracer {
    /// Follows the edges with a second thread. The cells that both had to set aside are left in the queue.
    pub(super) fn drain_with_partner(&mut self) {
        let exchange = Exchange { state: Mutex::new(State { offered: Vec::new(), busy: 1 }), ..Exchange::default() };
        let mut partner = self.partner();
        (self.set_aside, partner.set_aside) = (Some(Vec::new()), Some(Vec::new()));
        std::thread::scope(|scope| {
            let (lent, exchange) = (Lent(&mut partner), &exchange);
            // Without a second thread, this one does all the work.
            let work = move || memory::measure(|| exchange.work({ lent }.0));
            let second = std::thread::Builder::new().spawn_scoped(scope, work);
            exchange.work(self);
            memory::adopt(second.map_or(0, |second| second.join().expect("no marker panics")));
        });
        self.queue.extend(self.set_aside.take().into_iter().chain(partner.set_aside).flatten());
        self.weak_holders.append(&mut partner.weak_holders);
        self.work += partner.work;
    }
}
