//! Times whole processes. They take turns, so that a busy spell on the machine slows them all alike.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::{TempDir, tempdir, tempfile};
use wait4::Wait4;

/// How much of a process's output is kept.
const MOST_OUTPUT_BYTES: u64 = 16 << 20;

/// One process, from start to exit.
pub struct Run {
    pub milliseconds: f64,
    pub peak_mib: f64,
    /// The start of its standard output.
    pub output: String,
}

/// The runs of one command, or why it dropped out.
pub type Runs = Result<Vec<Run>, String>;

/// Runs each command `rounds` times. `starting` is told the round and the command, and what is known so far, before
/// each run, and ends the race by giving `false`.
pub fn race(commands: &mut [Command], rounds: u32, mut starting: impl FnMut(u32, usize, &[Runs]) -> bool) -> Vec<Runs> {
    let mut results: Vec<Runs> = commands.iter().map(|_| Ok(Vec::new())).collect();
    for round in 0..rounds {
        for (index, command) in commands.iter_mut().enumerate() {
            if results[index].is_err() {
                continue;
            }
            if !starting(round, index, &results) {
                return results;
            }
            match (measure(command), &mut results[index]) {
                (Ok(run), Ok(runs)) => runs.push(run),
                (Err(error), result) => *result = Err(error.to_string()),
                (Ok(_), Err(_)) => {}
            }
        }
    }
    results
}

fn measure(command: &mut Command) -> io::Result<Run> {
    let mut complaints = tempfile()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
    let start = Instant::now();
    let mut child = command.spawn()?;
    let mut stdout = child.stdout.take().expect("it is piped");
    let output = read_start(&mut stdout)?;
    io::copy(&mut stdout, &mut io::sink())?;
    let finished = child.wait4()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    if !finished.status.success() {
        complaints.rewind()?;
        let complaint = read_start(&mut complaints)?;
        let lines: Vec<&str> = complaint.trim().lines().take(12).collect();
        return Err(io::Error::other(format!("ended with {}\n{}", finished.status, lines.join("\n"))));
    }
    Ok(Run { milliseconds, peak_mib: finished.rusage.maxrss as f64 / f64::from(1 << 20), output })
}

fn read_start(reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// How one figure varies over some runs.
#[derive(Clone, Copy)]
pub struct Spread {
    pub best: f64,
    pub median: f64,
    pub worst: f64,
}

impl Spread {
    /// `runs` must not be empty.
    pub fn of(runs: &[Run], figure: impl Fn(&Run) -> f64) -> Self {
        let mut sorted: Vec<f64> = runs.iter().map(figure).collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        Self { best: sorted[0], median: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]), worst: sorted[last] }
    }
}

/// A temporary folder with the script through which Node and Bun get their files.
pub struct Scratch {
    folder: TempDir,
}

impl Scratch {
    const DRIVER: &str = "global-scripts.cjs";

    pub fn new() -> io::Result<Self> {
        let scratch = Self { folder: tempdir()? };
        scratch.write(Self::DRIVER, include_str!("global-scripts.cjs"))?;
        Ok(scratch)
    }

    /// Makes a file that lasts as long as the folder.
    pub fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.folder.path().join(name);
        std::fs::File::create(&path)?.write_all(text.as_bytes())?;
        Ok(path)
    }

    /// The command with which Node or Bun runs `files` so that their globals are global.
    pub fn peer_command(&self, executable: &Path, files: &[PathBuf]) -> Command {
        let mut command = Command::new(executable);
        command.arg(self.folder.path().join(Self::DRIVER)).args(files);
        command
    }
}
