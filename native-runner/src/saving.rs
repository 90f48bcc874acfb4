//! `fanlight trace --output`: saves a run for the playground when it ends, or as far as it has come at Ctrl+C.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fanlight::engine::Tier;
use fanlight::trace::profile::Heat;
use fanlight::trace::quoting::{count_of, printable};
use fanlight::trace::saved::SavedRun;

use crate::destination::Destination;
use crate::exit::Problem;
use crate::input::Input;
use crate::options::Options;
use crate::output;
use crate::sampler::Sampler;
use crate::terminal::Terminal;
use crate::{execute, reports};

/// The run so far. The thread that hears Ctrl+C saves it without the engine's help, so that needs no safepoint.
static RECORDING: Mutex<Option<Recording>> = Mutex::new(None);

struct Recording {
    run: SavedRun,
    sampler: Option<Sampler>,
    file: Destination,
    path: PathBuf,
}

/// Whoever saves holds this meanwhile, so that the other thread does not end the process halfway.
fn recording() -> MutexGuard<'static, Option<Recording>> {
    RECORDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the scripts with their output on the terminal, and saves their trace and where their time went.
pub fn run(input: Input, options: &Options, path: &Path) -> Result<(), Problem> {
    let ending = path.extension().and_then(|ending| ending.to_str()).unwrap_or_default();
    if ["html", "svg", "json", "dot"].contains(&ending) {
        return Err(Problem::usage(format!(
            "without --format, --output saves a run for the playground; add --format {ending}, or end the name in .trace"
        )));
    }
    let sink = |record| _ = recording().as_mut().map(|recording| recording.run.trace.add(record));
    let mut engine = execute::traced_engine(&input, options, Terminal::new(true, &input), sink)?;
    let file = Destination::open("--output", path, input.is_untrusted)?;
    let (pipeline, view) = (input.link.pipeline.clone(), input.link.view.clone());
    let is_native = options.tier == Tier::Native && pipeline.to_pipeline().is_ok_and(|whole| whole.reaches_code());
    let sampler = is_native.then(Sampler::start).flatten();
    sampler.iter().for_each(|sampler| engine.tell_profiler(sampler.listener()));
    let wanted = view.function.clone();
    let run = SavedRun { pipeline, view, ..SavedRun::default() };
    *recording() = Some(Recording { run, sampler, file, path: path.into() });
    ctrlc::set_handler(save_and_exit).map_err(Problem::usage)?;

    let result = execute::execute(&mut engine, input, options)?;
    recording().iter_mut().for_each(Recording::stop_sampling);
    engine.compile_cold_functions(wanted.as_deref());
    let mut held = recording();
    held.take().expect("Ctrl+C ends the process").save(result)
}

fn save_and_exit() {
    let mut held = recording();
    if let Some(Err(problem)) = held.take().map(|recording| recording.save(Err(Problem::interrupted()))) {
        problem.exit();
    }
}

impl Recording {
    fn stop_sampling(&mut self) {
        if let Some(sampler) = self.sampler.take() {
            self.run.profile = Some(sampler.finish());
        }
    }

    /// Writes the file, and hands on the `result` of the scripts.
    fn save(mut self, result: Result<(), Problem>) -> Result<(), Problem> {
        self.stop_sampling();
        let Self { mut run, file, path, .. } = self;
        if run.trace.sources.is_empty() {
            return result;
        }
        run.error = result.as_ref().err().map(|problem| problem.report().into());
        file.write(&run.to_bytes())?;
        let samples = match &run.profile {
            Some(profile) => format!("{} samples", Heat::new(&run.trace, profile).samples),
            None => "no samples, which need machine code on x86-64 Linux".into(),
        };
        let (compilations, path) = (count_of(run.trace.compilations.len(), "compilation"), path.display());
        output::write_error_line(&printable(&format!(
            "Saved {compilations} and {samples}. Open {path} in the playground."
        )));
        result.and(reports::check_view(&run.trace, &run.view))
    }
}
