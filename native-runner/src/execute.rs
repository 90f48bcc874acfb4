//! Runs the scripts of one call under its limits.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

use fanlight::engine::{self, Engine, FailureKind, Tier};
use fanlight::pipeline::Pipeline;
use fanlight::trace::Trace;
use fanlight::trace::text::printable_json;

use crate::arguments::Options;
use crate::exit::Problem;
use crate::input::Input;
use crate::output::{self, Terminal};
use crate::watchdog::{self, Watchdog};

/// Runs the scripts, with their output on the terminal.
pub fn run(input: Input, options: &Options) -> Result<(), Problem> {
    let mut engine = Engine::new(engine_options(&input, options)?, Terminal::new(true, &input));
    if let Some(notice) = engine.notice() {
        output::write_error_line(&format!("note: {notice}"));
    }
    let result = execute(&mut engine, input, options)?;
    // The process is about to end, and taking the heap apart would only take time.
    std::mem::forget(engine);
    result
}

/// Runs the scripts silently, and records what the optimizer does. A script that fails still has its trace.
pub fn trace(input: Input, options: &Options) -> Result<(Trace, Result<(), Problem>), Problem> {
    let engine_options = engine_options(&input, options)?;
    if engine_options.tier == Tier::Interpreter {
        return Err(Problem::usage("--tier interpreter compiles nothing, so there would be nothing to show"));
    }
    let trace = Rc::new(RefCell::new(Trace::default()));
    let sink = Rc::clone(&trace);
    let mut engine =
        Engine::traced(engine_options, Terminal::new(false, &input), move |record| sink.borrow_mut().add(record));
    let function = input.link.view.function.clone();
    let result = execute(&mut engine, input, options)?;
    engine.compile_cold_functions(function.as_deref());
    Ok((trace.take(), result))
}

fn engine_options(input: &Input, options: &Options) -> Result<engine::Options, Problem> {
    Ok(engine::Options {
        tier: options.tier.parse().map_err(Problem::usage)?,
        pipeline: Pipeline { probes: options.probes(), ..input.link.pipeline.to_pipeline().map_err(Problem::usage)? },
        gc_stress: options.gc_stress,
        writes_perf_map: options.perf_map,
        max_heap_bytes: options.max_heap.map(|mib| (mib as usize).saturating_mul(1 << 20)),
    })
}

/// The outer result is about the call, and the inner one about the scripts.
fn execute(engine: &mut Engine, input: Input, options: &Options) -> Result<Result<(), Problem>, Problem> {
    let unwritable = |path: &Path, error| Problem::usage(format!("cannot write {}: {error}", path.display()));
    // It is made first, so that a wrong path does not cost a long run.
    let create = |path| File::create(path).map(|file| (path, file)).map_err(|error| unwritable(path, error));
    let stats = options.stats.as_deref().map(create).transpose()?;
    input.contain()?;

    let watchdog = options.timeout.map(|limit| {
        let terminator = engine.terminator();
        Watchdog::start(limit, move || terminator.terminate())
    });
    let scripts = input.sources.into_iter().try_for_each(|source| engine.run_script(Rc::new(source)));
    let result = scripts.and_then(|()| engine.run_jobs());
    drop(watchdog);

    if let Some((path, mut file)) = stats {
        file.write_all(printable_json(&format!("{:#}\n", serde_json::json!(engine.stats()))).as_bytes())
            .map_err(|error| unwritable(path, error))?;
    }
    Ok(result.map_err(|failure| problem_of(failure, options)))
}

/// What the user is told of a script's early end.
pub fn problem_of(mut failure: engine::Failure, options: &Options) -> Problem {
    if let (FailureKind::Terminated, Some(limit)) = (failure.kind, options.timeout) {
        failure.message = format!("error: {}", watchdog::message(limit));
    }
    failure.into()
}
