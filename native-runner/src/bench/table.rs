//! The table that `fanlight bench` prints.

use std::fmt::Write;

use fanlight::trace::quoting::printable;
use fanlight_toolkit::race::{Run, Runs, Spread};

/// One row for each name, compared with the first, which must have finished.
pub fn render(names: &[String], results: &[Runs]) -> String {
    let Some(Ok(first)) = results.first() else { return String::new() };
    let time = |runs: &[Run]| Spread::of(runs, |run| run.milliseconds);
    let base = time(first);
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or_default();
    let mut table = format!("{:width$}  median ms    best ms   worst ms   peak MiB   ratio\n", "");
    for (index, (name, runs)) in names.iter().zip(results).enumerate() {
        let Ok(runs) = runs else {
            let _ = writeln!(table, "{name:width$}     failed");
            continue;
        };
        let Spread { best, median, worst } = time(runs);
        let (memory, ratio) = (Spread::of(runs, |run| run.peak_mib).median, median / base.median);
        let _ = write!(table, "{name:width$}{median:11.1}{best:11.1}{worst:11.1}{memory:11.1}{ratio:8.2}");
        if index > 0 && best <= base.worst && base.best <= worst {
            table += "  within the spread";
        }
        if runs.iter().any(|run| run.output != first[0].output) {
            table += if index == 0 { "  its output varies" } else { "  prints something else" };
        }
        table.push('\n');
    }
    let runs = if first.len() == 1 { "1 run".into() } else { format!("{} runs", first.len()) };
    let _ = writeln!(table, "\nWhole processes, {runs} each. A ratio is the median over that of the first row.");
    printable(&table).into()
}
