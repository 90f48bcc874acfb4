//! Times whole processes of Fanlight and its peers, which take turns, and checks what each prints.

mod compiling;
mod engines;
mod growth;
mod programs;
mod report;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use fanlight_toolkit::race::{Runs, Scratch, Spread, race};
use xshell::Shell;

use engines::Engine;
use programs::Program;
use report::Report;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the programs whose names contain one of these; `start-up` prints one line
    filters: Vec<String>,
    /// How many times each engine runs each program; the best counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Also run Octane, from this checkout of chromium/octane
    #[arg(long, value_name = "DIR")]
    octane: Option<PathBuf>,
    /// Race the interpreter alone against QuickJS
    #[arg(long)]
    interpreter: bool,
    /// Time each family of builtins at two sizes instead
    #[arg(long)]
    growth: bool,
    /// Compare peak memory instead of time
    #[arg(long)]
    memory: bool,
    /// Compare the median time to compile a function with TurboFan's instead
    #[arg(long, conflicts_with_all = ["interpreter", "memory"])]
    compiling: bool,
    /// Use this binary instead of making a release build
    #[arg(long, value_name = "PATH")]
    fanlight: Option<PathBuf>,
    /// Use this Node instead of installing Node 26
    #[arg(long, value_name = "PATH")]
    node: Option<PathBuf>,
    /// Use this Bun instead of installing it
    #[arg(long, value_name = "PATH")]
    bun: Option<PathBuf>,
    /// Use this QuickJS instead of installing it
    #[arg(long, value_name = "PATH")]
    quickjs: Option<PathBuf>,
}

pub fn run(shell: &Shell, options: &Options) -> Result<()> {
    if options.growth {
        return growth::run(&engines::contestants(shell, options)?);
    }
    let mut programs = programs::all(shell, options.octane.as_deref())?;
    let filters = &options.filters;
    programs.retain(|program| filters.is_empty() || filters.iter().any(|filter| program.name.contains(filter)));
    ensure!(!programs.is_empty(), "no program's name contains {}", filters.join(" or "));

    let engines = engines::contestants(shell, options)?;
    if options.compiling {
        return compare_compilers(&engines[..2], &programs);
    }
    let mut report = Report::new(&engines, if options.memory { "MiB" } else { "ms" });
    for program in &programs {
        match best_of_each(&engines, program, options) {
            Ok(best) => report.add(program, &best),
            Err(error) => report.add_failure(program, &error),
        }
    }
    report.finish()
}

fn compare_compilers(engines: &[Engine], programs: &[Program]) -> Result<()> {
    let mut report = Report::new(engines, "µs");
    for program in programs.iter().filter(|program| program.name != "start-up") {
        report.add(program, &compiling::medians(&engines[0], &engines[1], program)?);
    }
    report.finish()
}

/// The lowest figure of each engine.
fn best_of_each(engines: &[Engine], program: &Program, options: &Options) -> Result<Vec<f64>> {
    let scratch = Scratch::new()?;
    let mut commands: Vec<_> = engines.iter().map(|engine| engine.command(program, &scratch)).collect();
    let results = race(&mut commands, options.runs * program.runs_multiplier, |_, _, _| true);
    let best = |(engine, runs): (&Engine, Runs)| {
        let runs = runs.map_err(|cause| anyhow!("{} {cause}", engine.name))?;
        if let Some(wrong) = runs.iter().find(|run| !run.output.lines().eq(program.expected.lines())) {
            bail!("{} printed {:?} instead of {:?}", engine.name, wrong.output, program.expected);
        }
        Ok(Spread::of(&runs, |run| if options.memory { run.peak_mib } else { run.milliseconds }).best)
    };
    engines.iter().zip(results).map(best).collect()
}
