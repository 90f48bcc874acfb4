//! The `fanlight` command: runs, explains, traces and times JavaScript, and links to and serves the playground.

mod arguments;
mod bench;
mod check;
mod colour;
mod completions;
#[cfg(target_os = "linux")]
mod containment;
mod destination;
mod diagnostic;
mod execute;
mod exit;
mod exports;
mod input;
mod last_resort;
mod link;
mod options;
mod output;
mod reports;
mod sampler;
mod saving;
mod scribe;
mod serve;
mod terminal;
mod time_zone;
mod watchdog;

use std::path::{Path, PathBuf};

use fanlight::trace::Trace;
use fanlight::trace::link::View;
use fanlight::trace::quoting::printable;

use arguments::{Command, Format, ViewOptions};
use destination::Destination;
use exit::Problem;
use input::{Input, Subject};
use options::Options;

// With the unwinder linked in, each start has one shared library fewer to load.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() {
    last_resort::install();
    scribe::serve_if_asked();
    match perform(Command::from_arguments()) {
        Ok(()) => output::flush(),
        Err(problem) => problem.exit(),
    }
}

fn perform(command: Command) -> Result<(), Problem> {
    match command {
        Command::Run { inputs, options } => execute::run(read(&inputs, &options)?, &options),
        Command::Explain { inputs, function, options } => {
            let mut subject = read_subject(&inputs, &options)?;
            subject.view().function.clone_from(&function);
            report(subject, &options, None, |trace| reports::explain(trace, function.as_deref()).map(colour::report))
        }
        Command::Trace { inputs, view, format, output, options } => {
            let mut subject = read_subject(&inputs, &options)?;
            override_view(subject.view(), view);
            if let (Some(path), None) = (&output, format) {
                return match subject {
                    Subject::Scripts(input) => saving::run(input, &options, path),
                    Subject::Saved(_) => Err(Problem::usage("this run is saved already, so --output needs a --format")),
                };
            }
            let path = output.filter(|path| path != Path::new("-"));
            let is_untrusted = matches!(&subject, Subject::Scripts(input) if input.is_untrusted);
            let file = path.map(|path| Destination::open("--output", &path, is_untrusted)).transpose()?;
            let (view, format) = (subject.view().clone(), format.unwrap_or(Format::Text));
            let paint = if format == Format::Text && file.is_none() { colour::report } else { std::convert::identity };
            report(subject, &options, file, |trace| reports::trace(trace, &view, format).map(paint))
        }
        Command::Check { inputs, options } => check::run(read(&inputs, &options)?, &options),
        Command::Link { input, base, view, options } => {
            let mut input = read(&[input], &options)?;
            override_view(&mut input.link.view, view);
            link::print(input, base)
        }
        Command::Bench(options) => bench::bench(options),
        Command::Serve(options) => serve::serve(options),
        Command::Completions { shell } => {
            completions::print(shell);
            Ok(())
        }
    }
}

fn read(inputs: &[PathBuf], options: &Options) -> Result<Input, Problem> {
    input::read(inputs).map(|input| with_options(input, options))
}

fn read_subject(inputs: &[PathBuf], options: &Options) -> Result<Subject, Problem> {
    match input::read_subject(inputs)? {
        Subject::Scripts(input) => Ok(Subject::Scripts(with_options(input, options))),
        saved if *options == Options::default() => Ok(saved),
        _ => Err(Problem::usage("a saved run is not run again, so the engine's options do not apply to it")),
    }
}

fn with_options(mut input: Input, options: &Options) -> Input {
    options.apply_to(&mut input.link.pipeline);
    options.max_heap.inspect(|&mebibytes| last_resort::note_heap_limit(mebibytes));
    input.is_untrusted &= !options.trust_link;
    input
}

/// Lays the options over the view of a link. Each one drops what the link says of finer things.
fn override_view(view: &mut View, ViewOptions { function, compilation, phase }: ViewOptions) {
    if function.is_some() || compilation.is_some() || phase.is_some() {
        (view.step, view.selection) = (None, None);
    }
    view.compilation = compilation.or(view.compilation.filter(|_| function.is_none()));
    view.function = function.or(view.function.take());
    view.phase = phase.or(view.phase.take());
}

/// Prints a report on a traced run. If the script failed, that is the problem to tell, after whatever was traced.
fn report(
    subject: Subject,
    options: &Options,
    file: Option<Destination>,
    write: impl Fn(&Trace) -> Result<String, Problem>,
) -> Result<(), Problem> {
    let (trace, outcome) = match subject {
        Subject::Scripts(input) => execute::trace(input, options)?,
        Subject::Saved(run) => {
            if let Some(error) = run.error {
                output::write_error_line(&printable(&format!("note: the saved run ended early:\n{error}")));
            }
            (run.trace, Ok(()))
        }
    };
    if outcome.is_err() && trace.compilations.is_empty() {
        return outcome;
    }
    let written = write(&trace).and_then(|text| match file {
        Some(file) => file.write(text.as_bytes()),
        None => {
            output::write(&text);
            Ok(())
        }
    });
    outcome.and(written)
}
