//! Runs a script under chosen settings, or shows what the pipeline makes of one of its functions.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use fanlight::builtins::LIBRARY;
use fanlight::bytecode::{Op, Source};
use fanlight::heap::{Function, Gc};
use fanlight::ir::{self, Graph, NodeId, PrintOptions};
use fanlight::pipeline::{Caution, Job, Order, Part, Pipeline, Probes, SecondThread};
use fanlight::reducers::{Decision, Observer, Outcome};
use fanlight::runtime::{Host, Options, Vm};
use fanlight::tiering::{Settings, Stats, Tier, Tiering};

/// A script with its settings.
#[derive(Clone)]
pub struct Script {
    source: String,
    function: String,
    is_shared: bool,
    osr_loop: Option<usize>,
    print: PrintOptions,
    pub tier: Tier,
    pub pipeline: Pipeline,
    pub options: Options,
}

/// `source` under the default pipeline, with the evaluator for hot code.
pub fn script(source: &str) -> Script {
    Script {
        source: source.to_owned(),
        function: "f".to_owned(),
        is_shared: false,
        osr_loop: None,
        print: PrintOptions { representations: true, ..PrintOptions::default() },
        tier: Tier::Graph,
        pipeline: Pipeline {
            probes: Probes { second_thread: SecondThread::Never, ..Probes::default() },
            ..Pipeline::default()
        },
        options: Options { random_seed: Some(1), ..Options::default() },
    }
}

/// The tiers that optimize, and can run on this host.
pub fn optimizing_tiers() -> impl Iterator<Item = Tier> {
    [Tier::Graph].into_iter().chain(fanlight::x64::host_support().ok().map(|()| Tier::Native))
}

impl Script {
    pub fn without(self, parts: &[Part]) -> Self {
        Self { pipeline: self.pipeline.without(parts), ..self }
    }

    pub fn order(self, order: Order) -> Self {
        Self { pipeline: Pipeline { order, ..self.pipeline }, ..self }
    }

    pub fn eager(self) -> Self {
        Self { pipeline: Pipeline { eager: true, ..self.pipeline }, ..self }
    }

    pub fn tier(self, tier: Tier) -> Self {
        Self { tier, ..self }
    }

    pub fn on_second_thread(mut self) -> Self {
        self.pipeline.probes.second_thread = SecondThread::Always;
        self
    }

    pub fn gc_stress(self) -> Self {
        Self { options: Options { gc_stress: true, ..self.options }, ..self }
    }

    /// Compiles the function that `expression` gives, instead of `f`.
    pub fn function(self, expression: &str) -> Self {
        Self { function: expression.to_owned(), ..self }
    }

    /// Compiles code that any closure of the function could run.
    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    /// Compiles code that is entered at the function's loop number `position`, counted by their ends.
    pub fn entered_at_loop(self, position: usize) -> Self {
        Self { osr_loop: Some(position), ..self }
    }

    pub fn with_types(self) -> Self {
        Self { print: PrintOptions { types: true, ..self.print }, ..self }
    }

    pub fn with_states(self) -> Self {
        Self { print: PrintOptions { states: true, ..self.print }, ..self }
    }

    /// Runs the script and its jobs to their end, and keeps the engine.
    pub fn start(&self) -> Session {
        let output = Rc::new(RefCell::new(String::new()));
        let host = Box::new(Recorder(output.clone()));
        let settings = Settings { tier: self.tier, pipeline: self.pipeline.clone(), ..Settings::default() };
        let (vm, tiering) = Vm::new(self.options.clone(), host, &LIBRARY, |vm| Tiering::install(vm, settings));
        let mut session = Session { vm, tiering, output };
        session.run(&self.source);
        session
    }

    /// What the script prints, and what the optimizer did meanwhile.
    pub fn run(&self) -> Run {
        let session = self.start();
        Run { output: session.output.take(), stats: session.tiering.stats() }
    }

    /// Interprets the script, and then compiles its function as far as `phase`.
    ///
    /// If the script called the function, it has feedback and its unused code is left out. If not, it is forced.
    pub fn after(&self, phase: &str) -> Compiled {
        self.after_preparing(phase, |_| {})
    }

    /// The same, with a turn for `prepare` between running and compiling.
    pub fn after_preparing(&self, phase: &str, prepare: impl FnOnce(&mut Session)) -> Compiled {
        let mut compiled = Compiled::default();
        let (session, optimized) = self.optimize(phase, prepare, &mut compiled);
        let vm = &*session.vm;
        compiled.dependencies = optimized.dependencies.iter().map(|dependency| dependency.describe(vm)).collect();
        compiled.graph = ir::print(vm, &optimized.graph, self.print);
        compiled.operators = optimized.graph.live_nodes().map(|node| optimized.graph.opcode(node).name()).collect();
        compiled
    }

    /// The same, all the way to its machine code.
    pub fn listing(&self) -> fanlight::x64::Listing {
        let (mut session, optimized) = self.optimize("code", |_| {}, &mut Compiled::default());
        let options = fanlight::x64::Options { is_osr: self.osr_loop.is_some(), entry: None, wants_listing: true };
        fanlight::x64::compile(&mut &mut *session.vm, &optimized.graph, &optimized.schedule, options)
            .unwrap()
            .listing
            .unwrap()
    }

    fn optimize(
        &self,
        phase: &str,
        prepare: impl FnOnce(&mut Session),
        compiled: &mut Compiled,
    ) -> (Session, fanlight::pipeline::Optimized) {
        let mut session = self.clone().tier(Tier::Interpreter).start();
        prepare(&mut session);
        assert!(!session.output.borrow().contains("uncaught"), "{}", session.output.borrow());
        let function = session.function(&self.function);
        let vm = &mut *session.vm;
        let code = vm.code_of(function);
        vm.prepare(code);
        let mut headers = vm[code].bytecode().ops.iter().filter(|op| matches!(op, Op::JumpLoop { .. }));
        let job = Job {
            code,
            closure: (!self.is_shared).then_some(function),
            osr_header: self.osr_loop.map(|position| headers.nth(position).and_then(|op| op.jump_target()).unwrap()),
            is_forced: vm[code].invocation_count() == 0,
            caution: Caution::None,
        };
        let mut pipeline = self.pipeline.clone();
        pipeline.stop_after(phase).unwrap();
        let optimized = pipeline.optimize(vm, &job, Some(compiled)).unwrap();
        (session, optimized)
    }
}

/// An engine that has run a script.
pub struct Session {
    pub vm: Box<Vm>,
    pub tiering: Rc<Tiering>,
    pub output: Rc<RefCell<String>>,
}

impl Session {
    /// Runs another script. A failure becomes a line of the output that starts with `uncaught`.
    pub fn run(&mut self, source: &str) {
        let result = self.vm.run_source(Rc::new(Source::new("test.js", source))).and_then(|_| self.vm.run_jobs());
        if let Err(failure) = result {
            *self.output.borrow_mut() += &format!("uncaught {}\n", failure.message);
        }
    }

    /// Runs `source` in a new realm, and makes its result the global `name` of the first.
    pub fn borrow_from_new_realm(&mut self, name: &str, source: &str) {
        let realm = self.vm.create_realm();
        let value = self.vm.in_realm(realm, |vm| vm.run_source(Rc::new(Source::new("other.js", source)))).ok().unwrap();
        self.vm.in_realm(fanlight::runtime::RealmId::FIRST, |vm| {
            let (global, key) = (vm.global_object(), vm.key(name));
            vm.set(global, key, value).unwrap();
        });
    }

    /// The function that `expression` gives.
    pub fn function(&mut self, expression: &str) -> Gc<Function> {
        let value = self.vm.run_source(Rc::new(Source::new("test.js", expression))).ok();
        value.and_then(|value| self.vm.as_callable(value)).unwrap_or_else(|| panic!("{expression} is no function"))
    }
}

/// How a script ran.
pub struct Run {
    pub output: String,
    pub stats: Stats,
}

impl Run {
    /// Each discarding of code, as `function: reason`.
    pub fn deoptimizations(&self) -> Vec<String> {
        self.stats.deoptimizations.iter().map(|discard| format!("{}: {}", discard.function, discard.reason)).collect()
    }
}

/// A function after some phase. It displays as its dependencies, and then its graph.
#[derive(Default)]
pub struct Compiled {
    pub graph: String,
    pub dependencies: Vec<String>,
    /// The names of the reasons for rewrites and notes, in order.
    pub reasons: Vec<String>,
    /// The names of the reasons for refusals, each once.
    pub refusals: Vec<String>,
    /// The sentence of each decision, with its facts.
    pub sentences: Vec<String>,
    operators: Vec<&'static str>,
}

impl Compiled {
    /// Whether some rewrite or note gave the reason `name`, such as `constant-cell`.
    pub fn fired(&self, name: &str) -> bool {
        self.reasons.iter().any(|reason| reason == name)
    }

    pub fn refused(&self, name: &str) -> bool {
        self.refusals.iter().any(|reason| reason == name)
    }

    /// How many nodes have the operator `name`.
    pub fn count(&self, name: &str) -> usize {
        self.operators.iter().filter(|&&operator| operator == name).count()
    }
}

impl fmt::Display for Compiled {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.dependencies.iter().try_for_each(|dependency| writeln!(out, "assumes {dependency}"))?;
        out.write_str(&self.graph)
    }
}

impl Observer for Compiled {
    fn decided(&mut self, _: &Vm, _: &Graph, _: &[NodeId], decision: Decision) {
        let name = decision.reason.name();
        self.sentences.push(decision.reason.sentence_with(decision.facts));
        match decision.outcome {
            Outcome::Refused if self.refused(&name) => {}
            Outcome::Refused => self.refusals.push(name),
            _ => self.reasons.push(name),
        }
    }

    fn phase_ended(&mut self, _: &Vm, _: &Graph, _: &[NodeId], _: &'static str) {}
}

struct Recorder(Rc<RefCell<String>>);

impl Host for Recorder {
    fn print(&mut self, line: &str) {
        self.0.borrow_mut().extend([line, "\n"]);
    }

    fn print_error(&mut self, line: &str) {
        self.print(line);
    }

    fn now(&mut self) -> f64 {
        0.0
    }
}
