//! `cargo xtask test262`: runs a checkout of tc39/test262, and sums up the results by folder.
//!
//! Tests run in worker processes, so that a crash or a hang costs only the test that caused it.

mod case;
mod realm;
mod worker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fanlight::engine::Tier;
use fanlight_worker::Worker;

use self::worker::Verdict;

/// The parts of the suite that are about ECMAScript itself.
const PARTS: [&str; 3] = ["language", "built-ins", "annexB"];
const KNOWN_FAILURES: &str = include_str!("../known-failures.txt");

/// Runs test262, less the features that Fanlight leaves out. Fails if a test does that is not known to.
#[derive(Parser)]
#[command(bin_name = "cargo xtask test262")]
struct Options {
    /// A checkout of tc39/test262
    directory: PathBuf,
    /// Run only the tests whose path contains one of these, such as built-ins/Array/
    filters: Vec<String>,
    /// Who executes hot code: native, graph or interpreter
    #[arg(long, default_value = "interpreter")]
    tier: Tier,
    /// Optimize everything after its first call or a few loop turns
    #[arg(long)]
    eager: bool,
    /// Collect very often, and poison what is freed
    #[arg(long)]
    gc_stress: bool,
    /// Run only every Nth test
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// How long one test may take
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    timeout: u64,
    /// How many tests run at once [default: one for each core]
    #[arg(long)]
    jobs: Option<std::num::NonZeroUsize>,
    #[arg(long, hide = true)]
    worker: bool,
}

/// Adds the tests below `folder`, each by its path from the suite's `test` folder.
fn list_tests(root: &Path, folder: &str, tests: &mut Vec<String>) -> Result<()> {
    let path = root.join(folder);
    for entry in std::fs::read_dir(&path).with_context(|| format!("cannot read {}", path.display()))? {
        let entry = entry?;
        let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            list_tests(root, &name, tests)?;
        } else if name.ends_with(".js") && !name.contains("_FIXTURE") {
            tests.push(name);
        }
    }
    Ok(())
}

fn run_all(options: &Options, tests: &[String]) -> Result<BTreeMap<String, Verdict>> {
    let (queue, verdicts) = (Mutex::new(tests.iter()), Mutex::new(BTreeMap::new()));
    let work = || -> Result<()> {
        let mut worker = Worker::of_this_program()?;
        while let Some(test) = { queue.lock().expect("no thread panics").next() } {
            let verdict = worker::run(&mut worker, test, Duration::from_secs(options.timeout))?;
            verdicts.lock().expect("no thread panics").insert(test.clone(), verdict);
        }
        Ok(())
    };
    let jobs = options.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })?;
    Ok(verdicts.into_inner().expect("no thread panics"))
}

fn is_known_to_fail(test: &str) -> bool {
    KNOWN_FAILURES.lines().any(|line| line == test)
}

/// Prints the failures and the figures, and gives whether every failure was known.
fn report(verdicts: &BTreeMap<String, Verdict>) -> bool {
    let mut folders = BTreeMap::<String, (usize, usize)>::new();
    let (mut left_out, mut unexpected) = (0, 0);
    for (test, verdict) in verdicts {
        match verdict {
            Verdict::LeftOut => {
                left_out += 1;
                continue;
            }
            Verdict::Failed(why) if !is_known_to_fail(test) => {
                unexpected += 1;
                println!("FAIL {test}: {why}");
            }
            Verdict::Passed if is_known_to_fail(test) => println!("PASS {test}: it is listed as a known failure"),
            _ => {}
        }
        let folder: Vec<&str> = test.split('/').take(2).collect();
        let (passed, run) = folders.entry(folder.join("/")).or_default();
        *passed += usize::from(*verdict == Verdict::Passed);
        *run += 1;
    }
    for (folder, (passed, run)) in &folders {
        println!("{passed:6} of {run:6}  {folder}");
    }
    let (passed, run) = folders.values().fold((0, 0), |sum, folder| (sum.0 + folder.0, sum.1 + folder.1));
    let share = 100.0 * passed as f64 / run.max(1) as f64;
    println!("{passed} of {run} passed ({share:.2}%), {unexpected} failed unexpectedly, and {left_out} were left out");
    unexpected == 0
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if options.worker {
        return worker::serve(&options).map(|()| ExitCode::SUCCESS);
    }
    let mut tests = Vec::new();
    PARTS.iter().try_for_each(|part| list_tests(&options.directory.join("test"), part, &mut tests))?;
    tests.retain(|test| options.filters.is_empty() || options.filters.iter().any(|filter| test.contains(filter)));
    tests.sort();
    let tests: Vec<String> = tests.into_iter().step_by(options.every.get()).collect();
    ensure!(!tests.is_empty(), "no test's path contains {}", options.filters.join(" or "));
    Ok(if report(&run_all(&options, &tests)?) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
