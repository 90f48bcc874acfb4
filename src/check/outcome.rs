//! What a program does under one setup, in a world that is the same every time.

use std::cell::RefCell;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::Setup;
use crate::builtins::LIBRARY;
use crate::bytecode::Source;
use crate::runtime::{Failure, FailureKind, Host, IMPORTS_REFUSED, Options, Vm};
use crate::tiering::{Settings, Stats, Tiering, Watcher};

/// Lines beyond this much output are compared by their hash.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// Where the clock starts: the first moment of 2020.
const EPOCH_MILLISECONDS: f64 = 1_577_836_800_000.0;

/// The scripts that are to be compared with themselves.
pub struct Program {
    pub sources: Vec<Rc<Source>>,
    /// Reads a file that a script imports.
    pub read_module: fn(&str) -> Result<String, String>,
    pub max_heap_bytes: Option<usize>,
    pub watcher: Option<Rc<RefCell<dyn Watcher>>>,
}

/// All that can be seen of a run from outside, and what the optimizer did meanwhile.
pub struct Outcome {
    pub lines: Vec<String>,
    pub ending: Ending,
    pub stats: Stats,
    /// What the script did, if anything, that makes a difference no fault.
    pub tier_dependence: Option<&'static str>,
}

/// How a run ended: well, or with this failure.
pub type Ending = Option<Failure>;

/// The first place where a run departs from the interpreter's.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Difference {
    /// The line of output, from 1.
    pub line: usize,
    pub expected: String,
    pub found: String,
}

impl Program {
    /// One script that imports nothing.
    pub fn new(source: Source) -> Self {
        let read_module = |_: &str| Err(IMPORTS_REFUSED.into());
        Self { sources: vec![Rc::new(source)], read_module, max_heap_bytes: None, watcher: None }
    }

    /// Runs the scripts and their jobs in a fresh engine. What `prepare` gives is kept while they run.
    ///
    /// `Math.random` is seeded, and the clock moves by a millisecond each time that it is read.
    pub fn run<Guard>(&self, setup: &Setup, prepare: impl FnOnce(&mut Vm) -> Guard) -> Result<Outcome, String> {
        let pipeline = setup.pipeline()?;
        let output = Rc::new(RefCell::new(Output::default()));
        let host = World { output: output.clone(), clock: 0.0, read_module: self.read_module };
        let (gc_stress, max_heap_bytes) = (setup.gc_stress, self.max_heap_bytes);
        let options = Options { gc_stress, max_heap_bytes, random_seed: Some(1), ..Options::default() };
        let settings = Settings { tier: setup.tier, pipeline, watcher: self.watcher.clone(), ..Settings::default() };
        let (mut vm, tiering) = Vm::new(options, Box::new(host), &LIBRARY, |vm| Tiering::install(vm, settings));

        let guard = prepare(&mut vm);
        let scripts = self.sources.iter().try_for_each(|source| vm.run_source(source.clone()).map(drop));
        let ending = scripts.and_then(|()| vm.run_jobs()).err();
        drop(guard);

        let Output { mut lines, bytes, rest } = output.take();
        if bytes > MAX_KEPT_BYTES {
            lines.push(format!("(more output, with the hash {:016x})", rest.finish()));
        }
        Ok(Outcome { lines, ending, stats: tiering.stats(), tier_dependence: vm.tier_dependence })
    }
}

impl Outcome {
    /// The failure, if the program did not compile or ran into a limit. Such a run cannot be compared.
    pub fn take_refusal(&mut self) -> Option<Failure> {
        self.ending.take_if(|failure| !matches!(failure.kind, FailureKind::Uncaught | FailureKind::Fault))
    }

    /// Why a departure from `expected` would show no fault, as the end of a sentence about the script.
    pub fn excuse(&mut self, expected: &Outcome) -> Option<&'static str> {
        match self.take_refusal().map(|failure| failure.kind) {
            Some(FailureKind::Terminated) => Some("ran out of time"),
            Some(_) => Some("ran into a limit"),
            None => self.difference_from(expected).and(self.tier_dependence.or(expected.tier_dependence)),
        }
    }

    /// Where this first departs from `expected`, if it does.
    pub fn difference_from(&self, expected: &Outcome) -> Option<Difference> {
        let same = self.lines.iter().zip(&expected.lines).take_while(|(found, expected)| found == expected).count();
        let [found, expected] = [self, expected].map(|outcome| match (outcome.lines.get(same), &outcome.ending) {
            (Some(line), _) => line.clone(),
            (None, Some(failure)) => format!("(fails) {failure}"),
            (None, None) => "(ends)".to_owned(),
        });
        (found != expected).then_some(Difference { line: same + 1, expected, found })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Difference { line, expected, found } = self;
        write!(out, "at line {line} of the output\n  interpreted: {expected}\n  optimized:   {found}")
    }
}

#[derive(Default)]
struct Output {
    lines: Vec<String>,
    bytes: usize,
    rest: DefaultHasher,
}

struct World {
    output: Rc<RefCell<Output>>,
    clock: f64,
    read_module: fn(&str) -> Result<String, String>,
}

impl Host for World {
    fn print(&mut self, line: &str) {
        let output = &mut *self.output.borrow_mut();
        output.bytes = output.bytes.saturating_add(size_of::<String>() + line.len());
        if output.bytes <= MAX_KEPT_BYTES { output.lines.push(line.to_owned()) } else { line.hash(&mut output.rest) }
    }

    fn print_error(&mut self, line: &str) {
        self.print(line);
    }

    fn now(&mut self) -> f64 {
        self.clock += 1.0;
        self.clock
    }

    fn date(&mut self) -> f64 {
        EPOCH_MILLISECONDS + self.now().floor()
    }

    fn sleep(&mut self, milliseconds: f64) {
        self.clock += milliseconds;
    }

    fn read_module(&mut self, path: &str) -> Result<String, String> {
        (self.read_module)(path)
    }
}
