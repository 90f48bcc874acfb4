//! The `fanlight` command: runs, explains, traces and times JavaScript, and links to and serves the playground.

mod arguments;
mod bench;
mod check;
mod colour;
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
mod output;
mod reports;
mod sampler;
mod serve;
mod time_zone;
mod watchdog;

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use fanlight::trace::Trace;
use fanlight::trace::link::View;

use arguments::{Command, Format, Options, ViewOptions};
use destination::Destination;
use exit::Problem;
use input::Input;

fn main() {
    last_resort::install();
    match perform(Command::from_arguments()) {
        Ok(()) => output::flush(),
        Err(problem) => problem.exit(),
    }
}

fn perform(command: Command) -> Result<(), Problem> {
    match command {
        Command::Run { inputs, options } => execute::run(read(&inputs, &options)?, &options),
        Command::Explain { inputs, function, options } => {
            let mut input = read(&inputs, &options)?;
            input.link.view.function.clone_from(&function);
            report(input, &options, None, |trace| reports::explain(trace, function.as_deref()).map(colour::report))
        }
        Command::Trace { inputs, view, format, output, options } => {
            let mut input = read(&inputs, &options)?;
            override_view(&mut input.link.view, view);
            if let (Some(path), None) = (&output, format) {
                return execute::save(input, &options, path);
            }
            let path = output.filter(|path| path != Path::new("-"));
            let file = path.map(|path| Destination::open("--output", &path, &input)).transpose()?;
            let (view, format) = (input.link.view.clone(), format.unwrap_or(Format::Text));
            let paint = if format == Format::Text && file.is_none() { colour::report } else { std::convert::identity };
            report(input, &options, file, |trace| reports::trace(trace, &view, format).map(paint))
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
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "fanlight", &mut script);
            output::write(&String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}

fn read(inputs: &[PathBuf], options: &Options) -> Result<Input, Problem> {
    let mut input = input::read(inputs)?;
    options.apply_to(&mut input.link.pipeline);
    options.max_heap.inspect(|&mebibytes| last_resort::note_heap_limit(mebibytes));
    input.is_untrusted &= !options.trust_link;
    Ok(input)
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
    input: Input,
    options: &Options,
    file: Option<Destination>,
    write: impl Fn(&Trace) -> Result<String, Problem>,
) -> Result<(), Problem> {
    let (trace, outcome) = execute::trace(input, options)?;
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
