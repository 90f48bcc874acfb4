//! Runs the scripts of one call under its limits.

use std::cell::RefCell;
use std::rc::Rc;

use fanlight::engine::{self, Engine, FailureKind, Tier};
use fanlight::pipeline::Pipeline;
use fanlight::trace::quoting::printable_json;
use fanlight::trace::{Record, Trace};

use crate::destination::Destination;
use crate::exit::Problem;
use crate::input::Input;
use crate::last_resort;
use crate::options::Options;
use crate::output;
use crate::terminal::Terminal;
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
    let trace = Rc::new(RefCell::new(Trace::default()));
    let sink = Rc::clone(&trace);
    let terminal = Terminal::new(false, &input);
    let mut engine = traced_engine(&input, options, terminal, move |record| sink.borrow_mut().add(record))?;
    let wanted = input.link.view.function.clone();
    let result = execute(&mut engine, input, options)?;
    engine.compile_cold_functions(wanted.as_deref());
    Ok((trace.take(), result))
}

/// An engine that hands its trace to `sink`.
pub fn traced_engine(
    input: &Input,
    options: &Options,
    terminal: Terminal,
    sink: impl FnMut(Record) + 'static,
) -> Result<Engine, Problem> {
    if options.tier == Tier::Interpreter {
        return Err(Problem::usage("--tier interpreter compiles nothing, so there would be nothing to show"));
    }
    Ok(Engine::traced(engine_options(input, options)?, terminal, sink))
}

fn engine_options(input: &Input, options: &Options) -> Result<engine::Options, Problem> {
    Ok(engine::Options {
        tier: options.tier,
        pipeline: Pipeline { probes: options.probes(), ..input.link.pipeline.to_pipeline().map_err(Problem::usage)? },
        gc_stress: options.gc_stress,
        writes_perf_map: options.perf_map,
        max_heap_bytes: options.max_heap_bytes(),
    })
}

/// The outer result is about the call, and the inner one about the scripts.
pub fn execute(engine: &mut Engine, input: Input, options: &Options) -> Result<Result<(), Problem>, Problem> {
    let stats =
        options.stats.as_deref().map(|path| Destination::open("--stats", path, input.is_untrusted)).transpose()?;
    input.contain()?;

    let watchdog = options.timeout.map(|limit| Watchdog::start(limit, engine.terminator()));
    let scripts = input.sources.into_iter().try_for_each(|source| engine.run_script(Rc::new(source)));
    let result = scripts.and_then(|()| engine.run_jobs());
    drop(watchdog);

    if let Some(file) = stats {
        file.write(printable_json(&format!("{:#}\n", serde_json::json!(engine.stats()))).as_bytes())?;
    }
    Ok(result.map_err(|failure| problem_of(failure, options)))
}

/// What the user is told of a script's early end.
pub fn problem_of(mut failure: engine::Failure, options: &Options) -> Problem {
    if let (FailureKind::Terminated, Some(limit)) = (failure.kind, options.timeout) {
        failure.message = format!("error: {}", watchdog::message(limit));
    }
    match failure.kind {
        FailureKind::HeapLimit => failure.message = last_resort::OverTheLimit.to_string(),
        FailureKind::SizeLimit => failure.message.insert_str(0, "error: "),
        _ => {}
    }
    failure.into()
}
