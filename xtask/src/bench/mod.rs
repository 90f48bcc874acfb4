//! Times whole processes of Fanlight and its peers, which take turns, and checks what each prints.

mod engines;
mod programs;
mod report;

use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;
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
    /// Compare peak memory instead of time
    #[arg(long)]
    memory: bool,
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
    let mut programs = programs::all(shell, options.octane.as_deref())?;
    let filters = &options.filters;
    programs.retain(|program| filters.is_empty() || filters.iter().any(|filter| program.name.contains(filter)));
    ensure!(!programs.is_empty(), "no program's name contains {}", filters.join(" or "));

    let engines = engines::contestants(shell, options)?;
    let mut report = Report::new(&engines, if options.memory { "MiB" } else { "ms" });
    for program in &programs {
        match best_of_each(&engines, program, options) {
            Ok(best) => report.add(program, &best),
            Err(error) => report.add_failure(program, &error),
        }
    }
    report.finish()
}

/// The lowest figure of each engine.
fn best_of_each(engines: &[Engine], program: &Program, options: &Options) -> Result<Vec<f64>> {
    let mut best = vec![f64::INFINITY; engines.len()];
    for _ in 0..options.runs * program.runs_multiplier {
        for (engine, best) in engines.iter().zip(&mut best) {
            let usage = measure(engine, program).context(engine.name)?;
            *best = best.min(if options.memory { usage.peak_mib } else { usage.milliseconds });
        }
    }
    Ok(best)
}

struct Usage {
    milliseconds: f64,
    peak_mib: f64,
}

fn measure(engine: &Engine, program: &Program) -> Result<Usage> {
    let mut command = engine.command(program);
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut output = String::new();
    let start = Instant::now();
    let mut child = command.spawn()?;
    child.stdout.take().expect("stdout is piped").read_to_string(&mut output)?;
    let finished = child.wait4()?;
    let elapsed = start.elapsed();
    ensure!(finished.status.success(), "ended with {}", finished.status);
    ensure!(output.lines().eq(program.expected.lines()), "printed {output:?} instead of {:?}", program.expected);
    Ok(Usage {
        milliseconds: elapsed.as_secs_f64() * 1e3,
        peak_mib: finished.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}
