//! Puts the parts together for a host: the runner, the page, or any program that embeds Fanlight.

use std::cell::RefCell;
use std::rc::Rc;

use crate::builtins;
use crate::bytecode::Source;
use crate::heap::{Gc, Value};
use crate::limits::{self, memory};
use crate::pipeline::Pipeline;
use crate::runtime::{self, SharedCode, Vm};
pub use crate::runtime::{Failure, FailureKind, Host, Location, Terminator};
use crate::tiering::{self, Tiering, Watcher};
pub use crate::tiering::{Stats, Tier};
use crate::trace::naming::Name;
use crate::trace::{CodeNews, Record, Recorder};
use crate::x64;

/// How many functions that never got hot are compiled at the end of a traced run, besides one that is asked for.
const MOST_COLD_FUNCTIONS: usize = 40;

/// How an engine runs scripts.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub tier: Tier,
    pub pipeline: Pipeline,
    /// Collect very often, and poison what is freed.
    pub gc_stress: bool,
    /// A script is ended when its live objects need more bytes than this.
    pub max_heap_bytes: Option<usize>,
    /// Name generated code for Linux's `perf`, in `/tmp/perf-PID.map`.
    pub writes_perf_map: bool,
}

/// One realm, with the interpreter and the optimizer.
pub struct Engine {
    vm: Box<Vm>,
    tiering: Rc<Tiering>,
    recorder: Option<Rc<RefCell<Recorder>>>,
    /// The top level of each script of a traced run.
    scripts: Vec<Gc<SharedCode>>,
    notice: Option<&'static str>,
}

impl Engine {
    pub fn new(options: Options, host: impl Host + 'static) -> Self {
        Self::build(options, Box::new(host), None)
    }

    /// An engine that hands `sink` each piece of its trace as it is made.
    ///
    /// The trace is the same on every target: `Math.random` is seeded, and feedback keeps its targets alive. Where
    /// the processor cannot run the generated code, the evaluator stands in for it.
    pub fn traced(mut options: Options, host: impl Host + 'static, sink: impl FnMut(Record) + 'static) -> Self {
        if options.tier == Tier::Native && x64::host_support().is_err() {
            options.tier = Tier::Graph;
        }
        let recorder = Recorder::new(options.pipeline.clone(), Box::new(sink));
        Self::build(options, Box::new(host), Some(Rc::new(RefCell::new(recorder))))
    }

    fn build(options: Options, host: Box<dyn Host>, recorder: Option<Rc<RefCell<Recorder>>>) -> Self {
        let Options { tier, pipeline, gc_stress, max_heap_bytes, writes_perf_map } = options;
        let (random_seed, strong_feedback) = (recorder.is_some().then_some(1), recorder.is_some());
        let options =
            runtime::Options { gc_stress, max_heap_bytes, random_seed, strong_feedback, ..Default::default() };
        let watcher = recorder.clone().map(|recorder| recorder as Rc<RefCell<dyn Watcher>>);
        let settings = tiering::Settings { tier, pipeline, watcher, writes_perf_map };
        let (vm, tiering) = Vm::new(options, host, &builtins::LIBRARY, |vm| Tiering::install(vm, settings));
        if recorder.is_some() {
            memory::set_allowance(limits::working_bytes(vm.max_bytes()) + limits::OPTIMIZER_BYTES);
        }
        let notice = x64::host_support().err().filter(|_| tier == Tier::Native && tiering.tier() == Tier::Interpreter);
        Self { vm, tiering, recorder, scripts: Vec::new(), notice }
    }

    /// Tells `profiler` when the optimizer of a traced run is at work, and where its code goes.
    pub fn tell_profiler(&mut self, profiler: impl FnMut(CodeNews) + 'static) {
        if let Some(recorder) = &self.recorder {
            recorder.borrow_mut().profiler = Box::new(profiler);
        }
    }

    /// Why the engine interprets although it was asked for machine code, if it does.
    pub fn notice(&self) -> Option<&'static str> {
        self.notice
    }

    /// Runs a classic script. Its microtasks and timers wait for [`Engine::run_jobs`].
    pub fn run_script(&mut self, source: Rc<Source>) -> Result<(), Failure> {
        self.evaluate(source).map(drop)
    }

    /// As [`Engine::run_script`], and gives the script's value, which is not pinned.
    pub fn evaluate(&mut self, source: Rc<Source>) -> Result<Value, Failure> {
        let script = self.vm.load_source(source)?;
        if let Some(recorder) = &self.recorder {
            // Outside any scope, a pin lasts as long as the engine.
            let code = self.vm.code_of(script);
            self.scripts.push(self.vm.pin(code));
            recorder.borrow_mut().add_script(self.vm[code].bytecode());
        }
        self.vm.run_loaded(script)
    }

    /// Runs microtasks and timers until there are none.
    pub fn run_jobs(&mut self) -> Result<(), Failure> {
        self.vm.run_jobs()
    }

    /// For the trace, compiles on what is known the first functions that never got hot, and the one named `wanted`.
    pub fn compile_cold_functions(&mut self, wanted: Option<&str>) {
        let Some(recorder) = self.recorder.clone().filter(|_| self.tiering.tier() != Tier::Interpreter) else { return };
        let mut wanted = wanted.filter(|name| !recorder.borrow().has_recorded(name));
        let mut allowance = MOST_COLD_FUNCTIONS;
        let mut pending: Vec<Gc<SharedCode>> = self.scripts.iter().rev().copied().collect();
        while let Some(code) = pending.pop().filter(|_| allowance > 0 || wanted.is_some()) {
            let vm = &mut *self.vm;
            vm.scope(|vm| vm.prepare(code));
            let bytecode = vm[code].bytecode().clone();
            let inner = (0..bytecode.functions.len() as u32).rev();
            pending.extend(inner.map(|index| vm.scope(|vm| vm.nested_code(code, index))));

            let is_wanted = wanted.take_if(|name| Name::of(&bytecode).is(name)).is_some();
            let is_cold = !self.scripts.contains(&code) && !recorder.borrow().has_compiled(&bytecode);
            if is_wanted || (is_cold && allowance > 0) {
                allowance = allowance.saturating_sub(1);
                recorder.borrow_mut().insists = is_wanted;
                let closure = vm[code].only_closure;
                // It always succeeds. Only this gives the compiler the engine's own stack.
                let _ = vm.run_for_host(|vm| {
                    self.tiering.force_compile(vm, code, closure);
                    Ok(())
                });
            }
        }
    }

    /// The machine itself, for a host that gives scripts functions of its own.
    pub fn vm(&mut self) -> &mut Vm {
        &mut self.vm
    }

    /// What the optimizer has done so far.
    pub fn stats(&self) -> Stats {
        self.tiering.stats()
    }

    /// A handle with which any thread can end the running script.
    pub fn terminator(&self) -> Terminator {
        self.vm.terminator()
    }
}
