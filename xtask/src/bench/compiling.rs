//! Compares the time that Fanlight and TurboFan take to compile a function.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use fanlight_toolkit::race::Scratch;

use super::{Engine, Program};

/// Node then compiles on the main thread, and prints how long each function took.
const NODE_OPTIONS: [&str; 3] = ["--trace-opt", "--no-concurrent-recompilation", "--no-concurrent-osr"];

/// The median microseconds of a compilation of `program`'s functions, in Fanlight and in TurboFan.
pub fn medians(fanlight: &Engine, node: &Engine, program: &Program) -> Result<Vec<f64>> {
    let scratch = Scratch::new()?;
    Ok(vec![median(own_times(fanlight, program, &scratch)?)?, median(turbofan_times(node, program, &scratch)?)?])
}

fn own_times(fanlight: &Engine, program: &Program, scratch: &Scratch) -> Result<Vec<f64>> {
    let path = scratch.write("stats.json", "")?;
    output_of(fanlight.command(program, scratch).arg("--stats").arg(&path))?;
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let compilations = stats["compilations"].as_array().into_iter().flatten();
    Ok(compilations.filter_map(|compilation| compilation["micros"].as_f64()).collect())
}

fn turbofan_times(node: &Engine, program: &Program, scratch: &Scratch) -> Result<Vec<f64>> {
    let plain = node.command(program, scratch);
    let output = output_of(Command::new(plain.get_program()).args(NODE_OPTIONS).args(plain.get_args()))?;
    Ok(output.lines().filter_map(turbofan_micros).collect())
}

/// Reads `[completed compiling … (target TURBOFAN_JS) - took 0.010, 1.194, 0.041 ms]`.
fn turbofan_micros(line: &str) -> Option<f64> {
    let (what, phases) = line.strip_suffix(" ms]")?.split_once(" - took ")?;
    let milliseconds: Option<f64> = phases.split(", ").map(|phase| phase.parse::<f64>().ok()).sum();
    Some(milliseconds.filter(|_| what.contains("target TURBOFAN"))? * 1e3)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{} ended with {}", command.get_program().display(), output.status);
    Ok(String::from_utf8(output.stdout)?)
}

fn median(mut times: Vec<f64>) -> Result<f64> {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().context("nothing was compiled")
}
