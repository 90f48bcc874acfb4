//! Runs the scripts of one call under its limits.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use fanlight::engine::{self, Engine, FailureKind, Tier};
use fanlight::pipeline::Pipeline;
use fanlight::trace::Trace;
use fanlight::trace::profile::Heat;
use fanlight::trace::saved::SavedRun;
use fanlight::trace::text::{printable, printable_json};

use crate::arguments::Options;
use crate::destination::Destination;
use crate::exit::Problem;
use crate::input::Input;
use crate::last_resort;
use crate::output::{self, Terminal};
use crate::reports;
use crate::sampler::Sampler;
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
    record(input, options, false).map(|(run, result)| (run.trace, result))
}

/// Runs the scripts with their output on the terminal, and saves their trace and where their time went.
pub fn save(input: Input, options: &Options, path: &Path) -> Result<(), Problem> {
    let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
    if ["html", "svg", "json", "dot"].contains(&ending) {
        return Err(Problem::usage(format!(
            "without --format, --output saves a run for the playground; add --format {ending}, or end the name in .trace"
        )));
    }
    let file = Destination::open("--output", path, &input)?;
    let (run, result) = record(input, options, true)?;
    if run.trace.sources.is_empty() {
        return result;
    }
    file.write(&run.to_bytes())?;
    let samples = match &run.profile {
        Some(profile) => format!("{} samples", Heat::new(&run.trace, profile).samples),
        None => "no samples, which need machine code on x86-64 Linux".into(),
    };
    let (count, path) = (run.trace.compilations.len(), path.display());
    let plural = if count == 1 { "" } else { "s" };
    output::write_error_line(&printable(&format!(
        "Saved {count} compilation{plural} and {samples}. Open {path} in the playground."
    )));
    result.and(reports::check_view(&run.trace, &run.view))
}

/// A run that is to be saved shows its output, and is sampled.
fn record(input: Input, options: &Options, is_saved: bool) -> Result<(SavedRun, Result<(), Problem>), Problem> {
    let engine_options = engine_options(&input, options)?;
    if engine_options.tier == Tier::Interpreter {
        return Err(Problem::usage("--tier interpreter compiles nothing, so there would be nothing to show"));
    }
    let is_native = engine_options.tier == Tier::Native && engine_options.pipeline.reaches_code();
    let trace = Rc::new(RefCell::new(Trace::default()));
    let sink = Rc::clone(&trace);
    let mut engine =
        Engine::traced(engine_options, Terminal::new(is_saved, &input), move |record| sink.borrow_mut().add(record));
    let (pipeline, view) = (input.link.pipeline.clone(), input.link.view.clone());
    let sampler = (is_saved && is_native).then(Sampler::start).flatten();
    sampler.iter().for_each(|sampler| engine.tell_profiler(sampler.listener()));
    let result = execute(&mut engine, input, options)?;
    let profile = sampler.map(Sampler::finish);
    engine.compile_cold_functions(view.function.as_deref());
    let error = result.as_ref().err().map(|problem| problem.report().into());
    Ok((SavedRun { pipeline, view, error, profile, trace: trace.take() }, result))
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
    let stats = options.stats.as_deref().map(|path| Destination::open("--stats", path, &input)).transpose()?;
    input.contain()?;

    let watchdog = options.timeout.map(|limit| {
        let terminator = engine.terminator();
        Watchdog::start(limit, move || terminator.terminate())
    });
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
    if failure.kind == FailureKind::HeapLimit {
        failure.message = last_resort::OverTheLimit.to_string();
    }
    failure.into()
}
