//! Finishes compilations on a second thread, in the order in which they were begun, while the script goes on.
//!
//! Nothing here decides whether such code is still right. Its dependencies are attached from the start, so it is
//! invalidated just as if it had been installed at once.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use super::draft::{Draft, Ending};
use crate::heap::{Cause, Cell, CellKind, CodeId, FixedArea, Gc, Shape, Tracer};
use crate::ir::NodeId;
use crate::limits::{self, memory};
use crate::pipeline::{Job, Pipeline};
use crate::reducers::Dependency;
use crate::runtime::{Borrower, Lender, Loan, Location, Vm};

const STACK_BYTES: usize = 4 << 20;

/// Why and where code was invalidated.
pub(super) type Breach = (&'static str, Option<Location>);

/// What the script's thread knows of a compilation that it has handed over.
struct Unfinished {
    id: CodeId,
    job: Job,
    roots: Vec<Gc<Cell>>,
    /// How often its function or loop has got hot again.
    requests: usize,
    breach: Option<Breach>,
}

/// A draft, or its ending, on the way between the threads.
struct Parcel<T>(T);

// SAFETY: the counted references in these are either their own, or to bytecode. The second thread only reads that,
// which never changes, and sends each draft back to be dropped.
unsafe impl<T> Send for Parcel<T> {}

/// A draft with its ending, and how many bytes the second thread allocated for it.
type Returned = Parcel<(Draft, thread::Result<Ending>, i64)>;

/// The script's side of the second thread.
pub(super) struct Finisher {
    lender: Arc<Lender>,
    drafts: Sender<Parcel<Draft>>,
    returned: Receiver<Returned>,
    thread: JoinHandle<()>,
    unfinished: VecDeque<Unfinished>,
}

impl Finisher {
    /// `None` if the system gives no thread. It must be [stopped](Finisher::stop) before `vm` is dropped.
    pub fn start(vm: &Vm, pipeline: Pipeline) -> Option<Finisher> {
        // SAFETY: `stop` joins the thread.
        let lender = Arc::new(unsafe { Lender::new(vm) });
        let ((drafts, waiting), (done, returned)) = (channel::<Parcel<Draft>>(), channel());
        let shared = lender.clone();
        let work = move || {
            // SAFETY: it is the only one, and neither the later phases nor the back end keep a counted reference.
            let mut vm = unsafe { Borrower::new(&shared) };
            for Parcel(mut draft) in waiting {
                memory::set_allowance(limits::OPTIMIZER_BYTES);
                let ending = catch_unwind(AssertUnwindSafe(|| draft.finish(&pipeline, &mut vm, None)));
                vm.give_back();
                _ = done.send(Parcel((draft, ending, limits::OPTIMIZER_BYTES as i64 - memory::allowance())));
                shared.ask_for_attention();
            }
        };
        let thread = thread::Builder::new().name("optimizer".into()).stack_size(STACK_BYTES).spawn(work).ok()?;
        Some(Finisher { lender, drafts, returned, thread, unfinished: VecDeque::new() })
    }

    pub fn hand_over(&mut self, vm: &mut Vm, mut draft: Draft) {
        let (id, job, specialized) = (draft.id, draft.job, &mut draft.specialized);
        let mut roots: Vec<_> = specialized.compilation.dependencies.iter().map(|known| known.cell()).collect();
        roots.iter().for_each(|&cell| vm.depend(cell, id));
        specialized.compilation.unfinished_code = Some(id);
        roots.extend(job.closure.map(Gc::erase));
        // A type may still name the constant of a node that is dead.
        let nodes = (0..specialized.graph.node_count() as u32).map(NodeId);
        specialized.graph.for_each_cell(nodes, |cell| roots.push(cell));
        let shapes =
            roots.iter().filter(|&&cell| vm[cell].header.kind == CellKind::Shape).map(|cell| cell.cast::<Shape>());
        specialized.compilation.stability = shapes.map(|shape| (shape, vm[shape].is_stable)).collect();
        self.unfinished.push_back(Unfinished { id, job, roots, requests: 0, breach: None });
        self.drafts.send(Parcel(draft)).unwrap_or_else(|_| unreachable!("the thread runs until it is stopped"));
    }

    pub fn backlog(&self) -> usize {
        self.unfinished.len()
    }

    /// Counts a request for the code of `job`. If that is unfinished, gives its number and the requests so far.
    pub fn request(&mut self, job: &Job) -> Option<(CodeId, usize)> {
        let is_same = |other: &&mut Unfinished| (other.job.code, other.job.osr_header) == (job.code, job.osr_header);
        let unfinished = self.unfinished.iter_mut().find(is_same)?;
        unfinished.requests += 1;
        Some((unfinished.id, unfinished.requests))
    }

    pub fn has(&self, id: CodeId) -> bool {
        self.unfinished.iter().any(|unfinished| unfinished.id == id)
    }

    /// Remembers that `id`, if it is unfinished, must not be entered.
    pub fn invalidate(&mut self, id: CodeId, breach: Breach) {
        if let Some(unfinished) = self.unfinished.iter_mut().find(|unfinished| unfinished.id == id) {
            unfinished.breach.get_or_insert(breach);
        }
    }

    /// Lends the heap if that is wanted, and gives the next compilation if that is over.
    pub fn attend(&mut self, vm: &mut Vm) -> Option<(Draft, Ending, Option<Breach>)> {
        let Ok(Parcel((draft, ending, bytes))) = self.returned.try_recv() else {
            let mark = vm.pin_mark();
            self.lender.lend(vm, self.thread.thread());
            // Which of them made those cells is not known: one may just have ended.
            self.unfinished.iter_mut().for_each(|unfinished| unfinished.roots.extend(vm.pinned_since(mark)));
            vm.release_pins(mark);
            return None;
        };
        memory::adopt(bytes);
        let has_been_left = |dependency: &Dependency| match *dependency {
            Dependency::StableShape(shape) if !vm[shape].is_stable => {
                Some(((&Cause::ShapeLeft { shape: vm.describe_shape(shape) }).into(), None))
            }
            _ => None,
        };
        let breach = self.unfinished.pop_front().and_then(|unfinished| unfinished.breach);
        let breach = breach.or_else(|| draft.specialized.compilation.dependencies.iter().find_map(has_been_left));
        Some((draft, ending.unwrap_or_else(|panic| resume_unwind(panic)), breach))
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        self.unfinished.iter().flat_map(|unfinished| &unfinished.roots).for_each(|&cell| tracer.cell(cell));
    }

    /// Lets the thread finish what it has, and ends it.
    pub fn stop(mut self, vm: &mut Vm) {
        while !self.unfinished.is_empty() {
            if self.attend(vm).is_none() {
                wait_for_news(vm);
            }
        }
        drop(self.drafts);
        _ = self.thread.join();
    }
}

/// Sleeps until the second thread has asked for attention, or a little less.
pub(super) fn wait_for_news(vm: &Vm) {
    if vm.interrupt_flag().fetch_and(!FixedArea::OPTIMIZER_WAITS, Ordering::Acquire) & FixedArea::OPTIMIZER_WAITS == 0 {
        thread::park();
    }
}
