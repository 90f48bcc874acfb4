//! Takes a job through the pipeline and the back end, and attaches its dependencies.

use std::cell::Cell;
use std::rc::Rc;

use web_time::Instant;

use super::code::{Compiled, Form, Record};
use super::draft::{Draft, Ending};
use super::second_thread::{Finisher, wait_for_news};
use super::{AbandonedStats, CompilationStats, Event, Tiering};
use crate::evaluator::Program;
use crate::heap::{CodeId, Function, Gc, has_second_core};
use crate::limits::{self, memory};
use crate::pipeline::{Abandoned, Caution, Job, Optimized, SecondThread};
use crate::reducers::Observer;
use crate::runtime::{SharedCode, Vm};
use crate::x64::{self, Assembled};

/// How many compilations pass before the heap forgets the dependencies of code that is gone.
const PRUNING_INTERVAL: usize = 256;
/// About what installed code keeps for each node of its graph.
const BYTES_PER_NODE: usize = 128;

/// So many nodes are compiled on the script's thread. Until then, the script has little to do but wait for them.
const WORK_BEFORE_SECOND_THREAD: usize = 10_000;
/// With this many compilations before the second thread, the script's thread does the next one itself.
const LONGEST_BACKLOG: usize = 3;
/// When unfinished code is wanted this often, the script waits: the second thread may need its core.
const REQUESTS_BEFORE_WAITING: usize = 16;

impl Tiering {
    /// Compiles a function that never got hot, for the watcher to see. The code is not installed.
    pub fn force_compile(&self, vm: &mut Vm, code: Gc<SharedCode>, closure: Option<Gc<Function>>) {
        let job = Job { code, closure, osr_header: None, is_forced: true, caution: Caution::None };
        vm.slow_path(|vm| {
            if let Some(mut draft) = self.begin(vm, &job) {
                let ending = self.finish_here(vm, &mut draft);
                self.conclude(vm, draft, ending);
            }
        });
    }

    /// The code for `job`, which is compiled unless the function has it already. `None` if that is not over yet.
    pub(super) fn code_for(&self, vm: &mut Vm, job: &Job) -> Option<Rc<Compiled>> {
        let unfinished = self.finisher.borrow_mut().as_mut().and_then(|finisher| finisher.request(job));
        if let Some((id, requests)) = unfinished
            && (requests >= REQUESTS_BEFORE_WAITING || self.pipeline.probes.second_thread == SecondThread::Always)
        {
            while self.is_unfinished(id) {
                wait_for_news(vm);
                self.attend_to_finisher(vm);
            }
        }
        let record = Record::of(vm, job.code);
        let known = vm[record].find(job);
        if known.is_some() || unfinished.is_some() {
            return known;
        }
        let mut draft = self.begin(vm, job)?;
        if self.wants_second_thread(job) {
            let mut finisher = self.finisher.borrow_mut();
            *finisher = finisher.take().or_else(|| Finisher::start(vm, self.pipeline.clone()));
            if let Some(finisher) = &mut *finisher {
                finisher.hand_over(vm, draft);
                return None;
            }
        }
        let ending = self.finish_here(vm, &mut draft);
        self.adopt(vm, draft, ending)
    }

    fn is_unfinished(&self, id: CodeId) -> bool {
        self.finisher.borrow().as_ref().is_some_and(|finisher| finisher.has(id))
    }

    fn wants_second_thread(&self, job: &Job) -> bool {
        let is_possible = self.machine.is_some() && self.watcher.is_none() && self.pipeline.added.0.is_empty();
        is_possible
            && !job.is_forced
            && match self.pipeline.probes.second_thread {
                SecondThread::Never => false,
                SecondThread::Always => true,
                SecondThread::Late => {
                    !self.pipeline.eager
                        && self.compile_work.get() > WORK_BEFORE_SECOND_THREAD
                        && has_second_core()
                        && self.finisher.borrow().as_ref().is_none_or(|it| it.backlog() < LONGEST_BACKLOG)
                }
            }
    }

    /// Gives the second thread the heap if it waits for that, and installs what it has finished.
    pub(super) fn attend_to_finisher(&self, vm: &mut Vm) {
        let next = |vm: &mut Vm| self.finisher.borrow_mut().as_mut()?.attend(vm);
        while let Some((draft, ending, breach)) = next(vm) {
            vm.scope(|vm| match (self.adopt(vm, draft, ending), breach) {
                (Some(compiled), None) => self.route_calls(vm, &compiled),
                (Some(compiled), Some((reason, place))) => {
                    self.retire(vm, &compiled, reason, true, place.as_ref());
                    self.back_off(vm, compiled.job.code, true);
                }
                (None, _) => {}
            });
        }
    }

    /// Makes a finished draft one of its function's codes.
    fn adopt(&self, vm: &mut Vm, draft: Draft, ending: Ending) -> Option<Rc<Compiled>> {
        let (started, Draft { id, job, time, .. }) = (Instant::now(), &draft);
        let (id, job, time) = (*id, *job, *time);
        let (Optimized { mut graph, schedule, dependencies }, assembled) = self.conclude(vm, draft, ending)?;

        vm.charge_outside(graph.node_count() * BYTES_PER_NODE);
        let mut cells: Vec<_> = dependencies.iter().map(|dependency| dependency.cell()).collect();
        cells.iter().for_each(|&cell| vm.depend(cell, id));
        cells.extend(job.closure.map(Gc::erase));
        graph.for_each_cell(graph.live_nodes(), |cell| cells.push(cell));
        self.compile_work.set(self.compile_work.get() + graph.node_count());
        let nodes = schedule.blocks().map(|block| schedule.nodes(block).len()).sum();
        let code_bytes = assembled.as_ref().map_or(0, Assembled::code_bytes);
        if self.machine.is_some() {
            graph.strip();
        }
        let graph = Rc::new(graph);
        let form = match self.machine.as_ref().zip(assembled) {
            Some((machine, assembled)) => Form::Native(machine.install(vm, id, assembled, graph.clone())),
            None => Form::Evaluated(Rc::new(Program::new(id, graph.clone(), schedule))),
        };
        if let Form::Native(address) = form {
            self.tell(vm, id, Event::Placed { address, bytes: code_bytes });
        }
        let (is_discarded, last_running) = (Cell::new(false), Cell::new(0));
        let compiled = Rc::new(Compiled { id, job, graph, form, cells: cells.into(), is_discarded, last_running });
        let record = Record::of(vm, job.code);
        vm[record].codes.push(compiled.clone());
        self.codes.borrow_mut()[id.0 as usize] = Some(compiled.clone());
        self.live_codes.borrow_mut().push(id);

        let (function, micros) = (vm[job.code].display_name(), (time + started.elapsed()).as_micros() as u64);
        let osr = job.osr_header.is_some();
        self.stats
            .borrow_mut()
            .add(|stats| &mut stats.compilations, CompilationStats { function, micros, code_bytes, nodes, osr });
        Some(compiled)
    }

    /// A number that no code has. A watcher counts on rising ones. Without one, those of code that is gone come again.
    fn next_id(&self, vm: &mut Vm) -> CodeId {
        let (mut codes, mut spare) = (self.codes.borrow_mut(), self.spare_ids.borrow_mut());
        if spare.is_empty() && codes.len() % PRUNING_INTERVAL == PRUNING_INTERVAL - 1 {
            let is_taken = |id: CodeId| codes[id.0 as usize].is_some() || self.is_unfinished(id);
            vm.retain_dependents(is_taken);
            if self.active_watcher().is_none() && !vm.has_invalidations() {
                spare.extend((0..codes.len() as u32).map(CodeId).filter(|&id| !is_taken(id)));
            }
            // A few would only bring the next pruning nearer.
            if spare.len() < PRUNING_INTERVAL {
                spare.clear();
            }
        }
        spare.pop().unwrap_or_else(|| {
            codes.push(None);
            CodeId(codes.len() as u32 - 1)
        })
    }

    /// Numbers a compilation, and runs its first half.
    fn begin(&self, vm: &mut Vm, job: &Job) -> Option<Draft> {
        let (started, id) = (Instant::now(), self.next_id(vm));
        vm.prepare(job.code);
        self.tell(vm, id, Event::Started(job));
        let specialized =
            self.observed(|observer| self.pipeline.specialize(vm, job, observer)).and_then(|specialized| {
                match specialized.compilation.dependencies.iter().find(|dependency| !dependency.holds(vm)) {
                    Some(broken) => Err(Abandoned::AssumptionBroke(broken.describe(vm))),
                    None => Ok(specialized),
                }
            });
        let specialized = specialized.map_err(|abandoned| self.abandon(vm, id, job, abandoned)).ok()?;

        let (is_osr, wants_listing) = (job.osr_header.is_some(), self.active_watcher().is_some());
        let [first, shared] = vm[job.code].entries();
        let entry = if job.closure.is_some() { first } else { shared }.filter(|_| !is_osr);
        let wants_code = self.pipeline.reaches_code() && (self.machine.is_some() || wants_listing);
        let options = wants_code.then_some(x64::Options { is_osr, entry, wants_listing });
        Some(Draft { id, job: *job, specialized, options, time: started.elapsed() })
    }

    fn finish_here(&self, mut vm: &mut Vm, draft: &mut Draft) -> Ending {
        self.observed(|observer| draft.finish(&self.pipeline, &mut vm, observer))
    }

    /// Runs half of a compilation on this thread.
    fn observed<T>(&self, half: impl FnOnce(Option<&mut dyn Observer>) -> T) -> T {
        let mut watcher = self.active_watcher().map(|watcher| watcher.borrow_mut());
        let observer = watcher.as_deref_mut().map(|watcher| watcher as &mut dyn Observer);
        memory::with_extra(limits::OPTIMIZER_BYTES, || half(observer))
    }

    /// Tells the watcher how a compilation went, and gives what it made.
    fn conclude(&self, vm: &mut Vm, draft: Draft, ending: Ending) -> Option<(Optimized, Option<Assembled>)> {
        let (schedule, mut assembled) =
            ending.map_err(|abandoned| self.abandon(vm, draft.id, &draft.job, abandoned)).ok()?;
        let optimized = draft.specialized.finish(schedule);
        let Optimized { graph, schedule, dependencies } = &optimized;
        let code_bytes = assembled.as_ref().map_or(0, Assembled::code_bytes);
        let listing = assembled.as_mut().and_then(|assembled| assembled.listing.take());
        self.tell(
            vm,
            draft.id,
            Event::Compiled { graph, schedule, dependencies, listing: listing.as_ref(), code_bytes },
        );
        Some((optimized, assembled))
    }

    fn abandon(&self, vm: &mut Vm, id: CodeId, job: &Job, abandoned: Abandoned) {
        self.tell(vm, id, Event::Abandoned(&abandoned));
        let (function, reason) = (vm[job.code].display_name(), abandoned.to_string());
        self.stats.borrow_mut().add(|stats| &mut stats.abandoned, AbandonedStats { function, reason });
        match abandoned {
            Abandoned::AssumptionBroke(_) if vm[job.code].entries()[0].is_some() => self.back_off(vm, job.code, true),
            _ => {
                vm[job.code].never_optimize = true;
                vm[job.code].abandonment = Some(abandoned.to_string().into());
            }
        }
    }
}
