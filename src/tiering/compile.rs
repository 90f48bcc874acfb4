//! Takes a job through the pipeline and the back end, and attaches its dependencies.

use std::cell::Cell;
use std::rc::Rc;

use web_time::Instant;

use super::code::{Compiled, Form, Record};
use super::{AbandonedStats, CompilationStats, Event, Tiering};
use crate::evaluator::Program;
use crate::heap::{CodeId, Function, Gc};
use crate::limits::{self, memory};
use crate::pipeline::{Abandoned, Caution, Job, Optimized};
use crate::reducers::Observer;
use crate::runtime::{SharedCode, Vm};
use crate::x64::{self, Assembled};

/// How many compilations pass before the heap forgets the dependencies of code that is gone.
const PRUNING_INTERVAL: usize = 256;
/// About what installed code keeps for each node of its graph.
const BYTES_PER_NODE: usize = 128;

impl Tiering {
    /// Compiles a function that never got hot, for the watcher to see. The code is not installed.
    pub fn force_compile(&self, vm: &mut Vm, code: Gc<SharedCode>, closure: Option<Gc<Function>>) {
        let job = Job { code, closure, osr_header: None, is_forced: true, caution: Caution::None };
        _ = vm.slow_path(|vm| self.generate(vm, &job));
    }

    /// The code for `job`, which is compiled unless the function has it already.
    pub(super) fn code_for(&self, vm: &mut Vm, job: &Job) -> Option<Rc<Compiled>> {
        let record = Record::of(vm, job.code);
        if let Some(compiled) = vm[record].find(job) {
            return Some(compiled);
        }
        let started = Instant::now();
        let (id, Optimized { graph, schedule, dependencies }, assembled) = self.generate(vm, job)?;

        vm.charge_outside(graph.node_count() * BYTES_PER_NODE);
        let mut cells: Vec<_> = dependencies.iter().map(|dependency| dependency.cell()).collect();
        cells.iter().for_each(|&cell| vm.depend(cell, id));
        cells.extend(job.closure.map(Gc::erase));
        graph.for_each_cell(|cell| cells.push(cell));
        self.compile_work.set(self.compile_work.get() + graph.node_count());
        let nodes = schedule.blocks().map(|block| schedule.nodes(block).len()).sum();
        let code_bytes = assembled.as_ref().map_or(0, Assembled::code_bytes);
        let graph = Rc::new(graph);
        let form = match self.machine.as_ref().zip(assembled) {
            Some((machine, assembled)) => Form::Native(machine.install(vm, id, assembled, graph.clone())),
            None => Form::Evaluated(Rc::new(Program::new(id, graph.clone(), schedule))),
        };
        if let Form::Native(address) = form {
            self.tell(vm, id, Event::Placed { address, bytes: code_bytes });
        }
        let (is_discarded, last_running) = (Cell::new(false), Cell::new(0));
        let compiled =
            Rc::new(Compiled { id, job: *job, graph, form, cells: cells.into(), is_discarded, last_running });
        vm[record].codes.push(compiled.clone());
        self.codes.borrow_mut()[id.0 as usize] = Some(compiled.clone());
        self.live_codes.borrow_mut().push(id);

        let (function, micros) = (vm[job.code].display_name(), started.elapsed().as_micros() as u64);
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
            vm.retain_dependents(|dependent| codes[dependent.0 as usize].is_some());
            if self.active_watcher().is_none() && !vm.has_invalidations() {
                spare.extend((0..).zip(&*codes).filter(|(_, code)| code.is_none()).map(|(id, _)| CodeId(id)));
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

    /// Runs one numbered compilation, and tells the watcher how it went.
    fn generate(&self, vm: &mut Vm, job: &Job) -> Option<(CodeId, Optimized, Option<Assembled>)> {
        let id = self.next_id(vm);
        vm.prepare(job.code);
        self.tell(vm, id, Event::Started(job));
        match memory::with_extra(limits::OPTIMIZER_BYTES, || self.optimize_and_assemble(vm, job)) {
            Ok((optimized, mut assembled)) => {
                let Optimized { graph, schedule, dependencies } = &optimized;
                let code_bytes = assembled.as_ref().map_or(0, Assembled::code_bytes);
                let listing = assembled.as_mut().and_then(|assembled| assembled.listing.take());
                self.tell(
                    vm,
                    id,
                    Event::Compiled { graph, schedule, dependencies, listing: listing.as_ref(), code_bytes },
                );
                Some((id, optimized, assembled))
            }
            Err(abandoned) => {
                self.tell(vm, id, Event::Abandoned(&abandoned));
                let (function, reason) = (vm[job.code].display_name(), abandoned.to_string());
                self.stats.borrow_mut().add(|stats| &mut stats.abandoned, AbandonedStats { function, reason });
                match abandoned {
                    Abandoned::AssumptionBroke(_) if vm[job.code].entries()[0].is_some() => {
                        self.back_off(vm, job.code, true)
                    }
                    _ => vm[job.code].never_optimize = true,
                }
                None
            }
        }
    }

    fn optimize_and_assemble(&self, vm: &mut Vm, job: &Job) -> Result<(Optimized, Option<Assembled>), Abandoned> {
        let mut watcher = self.active_watcher().map(|watcher| watcher.borrow_mut());
        let is_watched = watcher.is_some();
        let optimized =
            self.pipeline.optimize(vm, job, watcher.as_deref_mut().map(|watcher| watcher as &mut dyn Observer))?;
        if let Some(broken) = optimized.dependencies.iter().find(|dependency| !dependency.holds(vm)) {
            return Err(Abandoned::AssumptionBroke(broken.describe(vm)));
        }
        if !self.pipeline.reaches_code() || (self.machine.is_none() && !is_watched) {
            return Ok((optimized, None));
        }
        let [first, shared] = vm[job.code].entries();
        let entry = if job.closure.is_some() { first } else { shared }.filter(|_| job.osr_header.is_none());
        let options = x64::Options { is_osr: job.osr_header.is_some(), entry, wants_listing: is_watched };
        match x64::compile(vm, &optimized.graph, &optimized.schedule, options) {
            Ok(assembled) => Ok((optimized, Some(assembled))),
            Err(unsupported) => Err(Abandoned::Unsupported(unsupported.to_string())),
        }
    }
}
