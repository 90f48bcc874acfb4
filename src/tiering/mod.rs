//! Decides what runs hot code: compiles it, installs it, enters loops midway, and discards what no longer holds.
//!
//! Code is specialized to a closure for as long as that is its function's only one.

mod backoff;
mod code;
mod compile;
mod draft;
mod events;
#[cfg(not(target_arch = "x86_64"))]
mod no_machine;
mod second_thread;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use serde::{Deserialize, Serialize};

use crate::bytecode::{Pc, Reg};
use crate::evaluator::Evaluator;
use crate::heap::{Cause, CodeId, Function, Gc, Heap, Liveness, Tracer};
use crate::ir::{DeoptReason, ExitHook, NodeId};
use crate::pipeline::{Job, Pipeline};
use crate::runtime::pattern::{CompiledPattern, Pattern};
use crate::runtime::{Call, CodePoint, Deoptimization, Flow, FrameKind, Location, Optimizer, SharedCode, Vm};
use crate::x64;
#[cfg(target_arch = "x86_64")]
use crate::x64::Machine;

use code::{Compiled, Form, Record};
pub use events::{AbandonedStats, CompilationStats, DeoptimizationStats, Event, Stats, Watcher};
#[cfg(not(target_arch = "x86_64"))]
use no_machine::Machine;
use second_thread::Finisher;

/// Who executes hot code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::EnumMessage)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tier {
    /// The processor, as x86-64.
    #[default]
    Native,
    /// The evaluator, as a graph.
    Graph,
    /// The interpreter: nothing is optimized.
    Interpreter,
}

/// How an engine optimizes.
#[derive(Clone, Default)]
pub struct Settings {
    pub tier: Tier,
    pub pipeline: Pipeline,
    pub watcher: Option<Rc<RefCell<dyn Watcher>>>,
    /// Name the machine code for Linux's `perf`.
    pub writes_perf_map: bool,
}

/// The optimizer of one engine.
pub struct Tiering {
    tier: Tier,
    pipeline: Pipeline,
    watcher: Option<Rc<RefCell<dyn Watcher>>>,
    evaluator: Evaluator,
    machine: Option<Rc<Machine>>,
    finisher: RefCell<Option<Finisher>>,
    /// By number, the code that is installed or may still have frames.
    codes: RefCell<Vec<Option<Rc<Compiled>>>>,
    live_codes: RefCell<Vec<CodeId>>,
    /// Numbers that nothing refers to any more.
    spare_ids: RefCell<Vec<CodeId>>,
    collections: Cell<u64>,
    entries: Cell<u64>,
    /// How many nodes all compilations have made.
    compile_work: Cell<usize>,
    stats: RefCell<Stats>,
}

impl Tiering {
    /// Becomes the optimizer of `vm`, which has run nothing yet.
    pub fn install(vm: &mut Vm, settings: Settings) -> Rc<Tiering> {
        let Settings { tier, pipeline, watcher, writes_perf_map } = settings;
        let tier = match tier {
            Tier::Native if !pipeline.reaches_code() || pipeline.probes.check_types => Tier::Graph,
            Tier::Native if x64::host_support().is_err() => Tier::Interpreter,
            tier => tier,
        };
        if pipeline.eager {
            vm.options.hot_after_calls = 1;
        }
        if let Some(calls) = pipeline.probes.hot_after {
            vm.options.hot_after_calls = calls.get().into();
        }
        let tiering = Rc::new_cyclic(|this: &Weak<Tiering>| {
            let this = this.clone();
            let on_exit: ExitHook = Rc::new(move |vm, id, node, is_lazy, frames| {
                this.upgrade().expect("the optimizer outlives its frames").exited(vm, id, node, is_lazy, frames);
            });
            Tiering {
                tier,
                watcher,
                machine: (tier == Tier::Native).then(|| Machine::new(vm, on_exit.clone(), writes_perf_map)),
                evaluator: Evaluator::new(on_exit, pipeline.probes.check_types),
                pipeline,
                finisher: RefCell::default(),
                codes: RefCell::default(),
                live_codes: RefCell::default(),
                spare_ids: RefCell::default(),
                collections: Cell::new(0),
                entries: Cell::new(0),
                compile_work: Cell::new(0),
                stats: RefCell::default(),
            }
        });
        if tier != Tier::Interpreter {
            vm.set_optimizer(tiering.clone());
        }
        tiering
    }

    /// Who really executes hot code, given the host and the pipeline.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    pub fn stats(&self) -> Stats {
        Stats { entries: self.entries.get(), ..self.stats.borrow().clone() }
    }

    /// How many compilations' code is still held.
    pub fn live_code_count(&self) -> usize {
        self.live_codes.borrow().len()
    }

    fn compiled(&self, id: CodeId) -> Option<Rc<Compiled>> {
        self.codes.borrow()[id.0 as usize].clone()
    }

    fn machine(&self) -> &Machine {
        self.machine.as_ref().expect("machine code has a machine")
    }

    fn active_watcher(&self) -> Option<&Rc<RefCell<dyn Watcher>>> {
        self.watcher.as_ref().filter(|watcher| watcher.borrow().wants_more())
    }

    fn tell(&self, vm: &Vm, id: CodeId, event: Event) {
        if let Some(watcher) = self.active_watcher() {
            watcher.borrow_mut().happened(vm, id.0 as usize, event);
        }
    }

    /// What to compile for `code`, of which `callee` is running if that is known.
    fn job(&self, vm: &mut Vm, code: Gc<SharedCode>, callee: Option<Gc<Function>>, osr_header: Option<Pc>) -> Job {
        let record = Record::of(vm, code);
        let closure = callee.or(vm[record].only_closure).filter(|_| !vm[code].has_many_closures());
        vm[record].only_closure = closure;
        Job { code, closure, osr_header, is_forced: vm[code].is_forced, caution: vm[record].history.caution() }
    }

    /// Whether a hot function must use up another budget first. A large program has many functions that are barely
    /// hot, and compiling them all would cost more than it saves.
    fn puts_off(&self, vm: &mut Vm, job: &Job) -> bool {
        const WORK_PER_BUDGET: usize = 20_000;
        const MAX_BUDGETS: usize = 5;
        let record = Record::of(vm, job.code);
        let record = &mut vm[record];
        record.budgets_used += 1;
        let is_put_off = !(self.pipeline.eager || job.is_forced)
            && record.budgets_used <= (self.compile_work.get() / WORK_PER_BUDGET).min(MAX_BUDGETS)
            && record.find(job).is_none();
        if !is_put_off {
            record.budgets_used = 0;
        }
        is_put_off
    }

    /// Sends the calls that `compiled` can serve to it, unless they have code.
    fn route_calls(&self, vm: &mut Vm, compiled: &Compiled) {
        let Job { code, closure, osr_header: None, .. } = compiled.job else { return };
        let [first, shared] = vm[code].entries();
        for entry in first.into_iter().chain(shared.filter(|_| closure.is_none())) {
            if vm[entry].optimized.is_none() {
                vm.install_code(entry, compiled.id, compiled.address());
            }
        }
    }

    /// Sends `code` back to the interpreter for a while, and for longer if `is_at_fault`.
    fn back_off(&self, vm: &mut Vm, code: Gc<SharedCode>, is_at_fault: bool) {
        let record = Record::of(vm, code);
        if is_at_fault {
            vm[record].history.count_discard();
        }
        vm[code].refill_budget(vm[record].history.wait());
    }

    /// Makes sure that `compiled` is not entered again, and that its frames leave as their calls return.
    fn retire(&self, vm: &mut Vm, compiled: &Compiled, reason: &'static str, is_lazy: bool, place: Option<&Location>) {
        let (id, code) = (compiled.id, compiled.job.code);
        compiled.is_discarded.set(true);
        match &compiled.form {
            Form::Evaluated(program) => program.invalidate(),
            Form::Native(_) => self.machine().invalidate(id),
        }
        for entry in vm[code].entries().into_iter().flatten() {
            if vm[entry].optimized == Some(id) {
                vm.uninstall_code(entry);
            }
        }
        let record = Record::of(vm, code);
        vm[record].codes.retain(|other| other.id != id);

        let place = place.filter(|place| !place.source.is_builtin);
        let line = place.map_or(0, |place| place.source.position(place.span.start).line);
        let function = vm[code].display_name();
        self.stats
            .borrow_mut()
            .add(|stats| &mut stats.deoptimizations, DeoptimizationStats { function, reason, lazy: is_lazy, line });
    }

    /// A forced exit keeps its code, but ever more rarely all code is discarded, so that waiting frames leave too.
    fn count_forced_exit(&self, vm: &mut Vm) {
        self.stats.borrow_mut().forced_exits += 1;
        let count = self.stats.borrow().forced_exits;
        if count.is_power_of_two() && count.ilog2() % 2 == 1 && count > 2 {
            let live = self.live_codes.borrow().clone();
            live.into_iter().filter_map(|id| self.compiled(id)).for_each(|code| self.discard(vm, code.job.code));
        }
    }

    /// A frame of the code `id` is about to be rebuilt, from the exit at `node`.
    fn exited(&self, vm: &mut Vm, id: CodeId, node: NodeId, is_lazy: bool, frames: &Deoptimization) {
        let compiled = self.compiled(id).expect("code outlives its frames");
        let (graph, code) = (&*compiled.graph, compiled.job.code);
        let reason = graph.op(node).deopt_reason().filter(|_| !is_lazy);
        self.tell(vm, id, Event::Deoptimized { reason, frames });
        let Some(reason) = reason else { return self.stats.borrow_mut().lazy_exits += 1 };
        if reason == DeoptReason::Forced {
            return vm.scope(|vm| self.count_forced_exit(vm));
        }
        vm.scope(|vm| {
            let record = Record::of(vm, code);
            let mut history = vm[record].history;
            history.count_failure(vm, graph, node, reason);
            vm[record].history = history;

            let mut places = graph.code_points(node).map(|point| vm.location_of(point));
            let place = places.find(|place| !place.source.is_builtin);
            drop(places);
            self.retire(vm, &compiled, reason.name(), false, place.as_ref());
            // Code that was entered in one loop is expected to end at the next.
            let pc = frames.frames[0].point.pc;
            let is_later =
                |header| vm[code].analyses().1.with_header(header).is_some_and(|entered| !entered.contains(pc));
            let is_expected = reason == DeoptReason::NeverRan && compiled.job.osr_header.is_some_and(is_later);
            self.back_off(vm, code, !is_expected);
        });
    }
}

impl Optimizer for Tiering {
    fn call_stub(&self) -> u64 {
        self.machine.as_ref().map_or(0, |machine| machine.call_stub())
    }

    fn compile_pattern(&self, pattern: &Pattern, is_wide: bool) -> Option<Box<dyn CompiledPattern>> {
        self.machine.as_ref().map(|machine| machine.compile_pattern(pattern, is_wide))
    }

    fn function_is_hot(&self, vm: &mut Vm, function: Gc<Function>) {
        let job = self.job(vm, vm.code_of(function), Some(function), None);
        if self.puts_off(vm, &job) {
            return;
        }
        if let Some(compiled) = self.code_for(vm, &job) {
            self.route_calls(vm, &compiled);
        }
    }

    fn loop_is_hot(&self, vm: &mut Vm, header: Pc) -> Option<Flow> {
        let code = vm.call_stack(1).first()?.code;
        let callee = vm.as_callable(vm.top_registers()[Reg::CALLEE.index()]);
        let mut job = self.job(vm, code, callee, Some(header));
        // A rebuilt frame may belong to a closure that optimized code never made, and so never counted.
        let context = vm.top_registers()[Reg::CONTEXT.index()].as_internal();
        job.closure.take_if(|closure| context.is_some() && vm[*closure].context != context);
        let compiled = self.code_for(vm, &job)?;
        self.tell(vm, compiled.id, Event::EnteredLoop(CodePoint { code, pc: header }));
        self.entries.set(self.entries.get() + 1);
        // Compiling may have broken what other code assumed.
        vm.deliver_invalidations();
        // The frame is replaced, so nothing else would clear this.
        vm[code].is_forced = false;
        match &compiled.form {
            Form::Evaluated(program) => self.evaluator.enter_loop(vm, program),
            Form::Native(_) => self.machine().enter_loop(vm, compiled.id),
        }
    }

    #[inline]
    fn enter(&self, vm: &mut Vm, code: CodeId, call: &Call) -> Flow {
        self.entries.set(self.entries.get() + 1);
        if let Some(machine) = &self.machine {
            return machine.enter(vm, code, call);
        }
        match &self.compiled(code).expect("installed code is held").form {
            Form::Evaluated(program) => self.evaluator.enter(vm, program, call),
            Form::Native(_) => unreachable!("machine code has a machine"),
        }
    }

    fn resume(&self, vm: &mut Vm, activation: usize, flow: Flow) -> Flow {
        self.evaluator.resume(vm, activation, flow)
    }

    fn invalidate(&self, vm: &mut Vm, code: CodeId, cause: Cause, culprit: Option<Location>) {
        if let Some(compiled) = self.compiled(code).filter(|compiled| !compiled.is_discarded.get()) {
            self.tell(vm, code, Event::Invalidated { cause: Some(&cause), culprit: culprit.as_ref() });
            self.retire(vm, &compiled, (&cause).into(), true, culprit.as_ref());
            self.back_off(vm, compiled.job.code, true);
        } else if self.compiled(code).is_some_and(|discarded| discarded.address().is_some()) {
            // A frame that discarded its own code by widening an array had no call under way, and so has gone on.
            self.machine().invalidate(code);
        } else if let Some(finisher) = &mut *self.finisher.borrow_mut() {
            finisher.invalidate(code, ((&cause).into(), culprit));
        }
    }

    fn attend(&self, vm: &mut Vm) {
        self.attend_to_finisher(vm);
    }

    fn shut_down(&self, vm: &mut Vm) {
        self.finisher.take().into_iter().for_each(|finisher| finisher.stop(vm));
    }

    fn discard(&self, vm: &mut Vm, code: Gc<SharedCode>) {
        if vm[code].entries()[0].is_none() {
            return;
        }
        let record = Record::of(vm, code);
        for compiled in vm[record].codes.clone() {
            self.tell(vm, compiled.id, Event::Invalidated { cause: None, culprit: None });
            self.retire(vm, &compiled, "requested", true, None);
            self.back_off(vm, code, false);
        }
    }

    fn trace_roots(&self, _heap: &Heap, tracer: &mut Tracer) {
        let collection = self.collections.get() + 1;
        self.collections.set(collection);
        let codes = self.codes.borrow();
        let mut keep = |id: CodeId| {
            let compiled = codes[id.0 as usize].as_ref().expect("code outlives its frames");
            if compiled.last_running.replace(collection) != collection {
                compiled.trace(tracer);
            }
        };
        self.evaluator.for_each_running(&mut keep);
        if let Some(machine) = &self.machine {
            machine.for_each_running(&mut keep);
            machine.trace_roots(tracer);
        }
        self.evaluator.trace_roots(tracer);
        self.finisher.borrow().iter().for_each(|finisher| finisher.trace(tracer));
    }

    fn sweep(&self, liveness: &Liveness) {
        let mut codes = self.codes.borrow_mut();
        self.live_codes.borrow_mut().retain(|&id| {
            let is_unneeded = |compiled: &mut Rc<Compiled>| {
                compiled.last_running.get() != self.collections.get()
                    && (compiled.is_discarded.get() || !liveness.is_live(compiled.job.code))
            };
            let released = codes[id.0 as usize].take_if(is_unneeded);
            if released.as_ref().is_some_and(|compiled| compiled.address().is_some()) {
                self.machine().release(id);
            }
            released.is_none()
        });
    }

    fn list_frames(&self, _vm: &Vm, activation: FrameKind, limit: usize, frames: &mut Vec<CodePoint>) {
        match activation {
            FrameKind::Evaluated(activation) => self.evaluator.list_frames(activation, frames),
            FrameKind::Native(activation) => self.machine().list_frames(activation, limit, frames),
            FrameKind::Interpreted => {}
        }
    }
}
