//! The `fanlight` command: runs, explains, traces and times JavaScript, and links to and serves the playground.

mod arguments;
mod bench;
mod check;
mod colour;
#[cfg(target_os = "linux")]
mod containment;
mod diagnostic;
mod execute;
mod exit;
mod exports;
mod input;
mod last_resort;
mod output;
mod reports;
mod sampler;
mod serve;
mod time_zone;
mod watchdog;

use std::env;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use fanlight::trace::Trace;
use fanlight::trace::link::View;
use fanlight_toolkit::server;

use arguments::{Command, Options, ViewOptions};
use exit::Problem;
use input::Input;

fn main() {
    last_resort::install();
    match perform(Command::parse()) {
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
            report(input, &options, |trace| reports::explain(trace, function.as_deref()))
        }
        Command::Trace { inputs, view, format, output, options } => {
            let mut input = read(&inputs, &options)?;
            override_view(&mut input.link.view, view);
            if let Some(path) = output {
                return execute::save(input, &options, &path);
            }
            let view = input.link.view.clone();
            report(input, &options, |trace| reports::trace(trace, &view, format))
        }
        Command::Check { inputs, options } => check::run(read(&inputs, &options)?, &options),
        Command::Link { input, base, view, options } => {
            let Input { sources, mut link, .. } = read(&[input], &options)?;
            link.source = sources.into_iter().map(|source| source.text).collect();
            link.pipeline.to_pipeline().map_err(Problem::usage)?;
            override_view(&mut link.view, view);
            let fragment = link.to_fragment().map_err(Problem::limit)?;
            let base = base.or_else(|| env::var("FANLIGHT_PLAYGROUND").ok());
            let base = base.unwrap_or_else(|| server::address(server::DEFAULT_PORT));
            output::write(&format!("{}#{fragment}\n", base.split('#').next().unwrap_or_default()));
            Ok(())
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
fn report(input: Input, options: &Options, write: impl Fn(&Trace) -> Result<String, Problem>) -> Result<(), Problem> {
    let (trace, outcome) = execute::trace(input, options)?;
    if outcome.is_err() && trace.compilations.is_empty() {
        return outcome;
    }
    let written = write(&trace).map(|text| output::write(&text));
    outcome.and(written)
}
