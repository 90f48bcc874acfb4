//! Times each family of builtins at two sizes, to show what grows faster than its job.

use anyhow::{Context, Result, ensure};

use super::Engine;
use crate::tools::project_root;

/// One line that `bench/growth/builtins.js` prints.
struct Timing {
    name: String,
    usual: f64,
    tenfold: f64,
    checksum: String,
}

fn parse(line: &str) -> Option<Timing> {
    let [name, usual, tenfold, checksum] = *line.split('\t').collect::<Vec<_>>() else { return None };
    let (usual, tenfold) = (usual.parse().ok()?, tenfold.parse().ok()?);
    Some(Timing { name: name.into(), usual, tenfold, checksum: checksum.into() })
}

fn timings(engine: &Engine) -> Result<Vec<Timing>> {
    let files = vec![project_root().join("bench/growth/builtins.js")];
    let program = super::programs::script("growth".into(), "growth", files, String::new());
    let scratch = super::Scratch::new()?;
    let output = engine.command(&program, &scratch).output()?;
    ensure!(output.status.success(), "{} ended with {}", engine.name, output.status);
    let lines = String::from_utf8(output.stdout)?;
    lines.lines().map(|line| parse(line).with_context(|| format!("{} printed {line:?}", engine.name))).collect()
}

/// Prints a Markdown table: each engine's milliseconds at ten times the usual size, and how many times longer that took.
pub fn run(engines: &[Engine]) -> Result<()> {
    let columns = engines.iter().map(timings).collect::<Result<Vec<_>>>()?;
    let names: String = engines.iter().map(|engine| format!(" {} |", engine.name)).collect();
    println!("| Job |{names}\n|---|{}", "--:|".repeat(engines.len()));
    for (row, own) in columns[0].iter().enumerate() {
        let mut cells = String::new();
        for (engine, column) in engines.iter().zip(&columns) {
            let timing = column.get(row).filter(|timing| timing.checksum == own.checksum);
            let timing = timing.with_context(|| format!("{} has another result for {}", engine.name, own.name))?;
            cells += &format!(" {:.1} ({:.0}×) |", timing.tenfold, timing.tenfold / timing.usual);
        }
        println!("| {} |{cells}", own.name);
    }
    Ok(())
}
