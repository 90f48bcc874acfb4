//! Prints a table of figures and ratios as they come in, and each group's geometric mean.

use anyhow::{Error, Result, ensure};

use super::{Engine, Program};

const NAME_WIDTH: usize = 30;

pub struct Report {
    /// Each program's group and ratio, which is missing if it failed.
    ratios: Vec<(String, Option<f64>)>,
}

impl Report {
    pub fn new(engines: &[Engine], unit: &str) -> Self {
        let names: String = engines.iter().map(|engine| format!("{:>11}", engine.name)).collect();
        println!("{:NAME_WIDTH$}{names}{:>9}", format!("program ({unit})"), "ratio");
        Self { ratios: Vec::new() }
    }

    /// `figures` holds Fanlight's, then those of its peers.
    pub fn add(&mut self, program: &Program, figures: &[f64]) {
        let ratio = figures[0] / figures[1..].iter().copied().fold(f64::INFINITY, f64::min);
        let columns: String = figures.iter().map(|figure| format!("{figure:11.1}")).collect();
        println!("{:NAME_WIDTH$}{columns}{ratio:9.2}", program.name);
        self.ratios.push((program.group.clone(), Some(ratio)));
    }

    pub fn add_failure(&mut self, program: &Program, error: &Error) {
        println!("{:NAME_WIDTH$}FAILED: {error:#}", program.name);
        self.ratios.push((program.group.clone(), None));
    }

    /// Fails if any program did.
    pub fn finish(self) -> Result<()> {
        println!("\nGeometric means of Fanlight's figure over the best peer's (lower is better):");
        for group in self.ratios.chunk_by(|a, b| a.0 == b.0) {
            let name = &group[0].0;
            match group.iter().map(|(_, ratio)| ratio.map(f64::ln)).sum::<Option<f64>>() {
                Some(sum) => println!("{name:NAME_WIDTH$}{:.2} over {}", (sum / group.len() as f64).exp(), group.len()),
                None => println!("{name:NAME_WIDTH$}none, as a program failed"),
            }
        }
        let failed = self.ratios.iter().filter(|(_, ratio)| ratio.is_none()).count();
        ensure!(failed == 0, "{failed} of {} programs failed", self.ratios.len());
        Ok(())
    }
}
