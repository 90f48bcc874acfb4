//! Runs the scripts of one call under its limits.

use std::rc::Rc;

use fanlight::engine::{self, Engine, FailureKind};

use crate::arguments::Options;
use crate::exit::Problem;
use crate::input::Input;
use crate::output::Terminal;
use crate::watchdog::{self, Watchdog};

/// Runs the scripts, with their output on the terminal.
pub fn run(input: Input, options: &Options) -> Result<(), Problem> {
    let max_heap_bytes = options.max_heap.map(|mib| (mib as usize).saturating_mul(1 << 20));
    let mut engine = Engine::new(engine::Options { gc_stress: options.gc_stress, max_heap_bytes }, Terminal::new(true));
    let terminator = engine.terminator();
    let _watchdog = options.timeout.map(|limit| Watchdog::start(limit, move || terminator.terminate()));
    let scripts = input.sources.into_iter().try_for_each(|source| engine.run_script(Rc::new(source)));
    let result = scripts.and_then(|()| engine.run_jobs());
    // The process is about to end, and taking the heap apart would only take time.
    std::mem::forget(engine);
    result.map_err(|mut failure| {
        if let (FailureKind::Terminated, Some(limit)) = (failure.kind, options.timeout) {
            failure.message = format!("error: {}", watchdog::message(limit));
        }
        failure.into()
    })
}
