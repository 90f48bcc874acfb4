//! Puts the parts together for a host: the runner, the page, or any program that embeds Fanlight.

use std::rc::Rc;

use crate::builtins;
use crate::bytecode::Source;
use crate::runtime::{self, Vm};
pub use crate::runtime::{Failure, FailureKind, Host, Location, Terminator};

/// How an engine runs scripts.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Collect very often, and poison what is freed.
    pub gc_stress: bool,
    /// A script is ended when its live objects need more bytes than this.
    pub max_heap_bytes: Option<usize>,
}

/// One realm, with the interpreter.
pub struct Engine {
    vm: Box<Vm>,
}

impl Engine {
    pub fn new(Options { gc_stress, max_heap_bytes }: Options, host: impl Host + 'static) -> Self {
        let options = runtime::Options { gc_stress, max_heap_bytes, ..Default::default() };
        Self { vm: Vm::new(options, Box::new(host), &builtins::LIBRARY) }
    }

    /// Runs a classic script. Its microtasks and timers wait for [`Engine::run_jobs`].
    pub fn run_script(&mut self, source: Rc<Source>) -> Result<(), Failure> {
        self.vm.run_source(source).map(drop)
    }

    /// Runs microtasks and timers until there are none.
    pub fn run_jobs(&mut self) -> Result<(), Failure> {
        self.vm.run_jobs()
    }

    /// A handle with which any thread can end the running script.
    pub fn terminator(&self) -> Terminator {
        self.vm.terminator()
    }
}
