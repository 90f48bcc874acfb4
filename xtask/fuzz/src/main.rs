//! `cargo xtask fuzz`: generates programs, and compares what the interpreter, the evaluator and x86-64 make of them.
//!
//! Programs run in a worker process, so that a crash or a hang is a finding like any other, and can be shrunk.

mod grammar;
mod program;
#[path = "../../../tests/suite/random.rs"]
mod random;
mod trial;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Parser;
use fanlight::check::Setup;
use fanlight_worker::Worker;

use grammar::Grammar;
use program::Program;
use trial::{Answer, Trial};

const PROGRESS_INTERVAL: u64 = 10_000;
/// A panic of the verifier holds a whole graph, and ends with what matters.
const MAX_MESSAGE_CHARACTERS: usize = 700;

/// Generates programs that get hot and then break their assumptions. Fails if any tier departs from the interpreter.
#[derive(Parser)]
#[command(bin_name = "cargo xtask fuzz")]
struct Options {
    /// The first seed
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    from: u32,
    /// How many programs
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u32,
    /// Also compare the interpreter with this Node, 22.8 or later
    #[arg(long, value_name = "PATH")]
    node: Option<PathBuf>,
    /// Give Node only every Nth program
    #[arg(long, value_name = "N", default_value = "1", requires = "node")]
    node_every: NonZeroU64,
    /// Also count the reasons that reducers give, and those for which code is discarded
    #[arg(long)]
    reasons: bool,
    /// Stop after this many failures
    #[arg(long, value_name = "N", default_value = "1")]
    failures: NonZeroU64,
    /// Report a failing program as it is, without shrinking it or looking for the cause
    #[arg(long)]
    no_shrink: bool,
    /// Print the programs, with the options that each would run under
    #[arg(long)]
    print: bool,
    /// How long one program may take
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    timeout: u64,
    #[arg(long, hide = true)]
    worker: bool,
}

struct Campaign {
    options: Options,
    worker: Worker,
    node: Option<Worker>,
    counts: BTreeMap<String, u64>,
}

impl Campaign {
    /// Runs `source` under `setups`. Without any, Node is what the interpreter is compared with.
    fn try_program(&mut self, source: &str, setups: &[Setup]) -> Result<Answer> {
        let (timeout, node) =
            (Duration::from_secs(self.options.timeout), self.node.as_mut().filter(|_| setups.is_empty()));
        let (wants_output, wants_reasons) = (node.is_some(), self.options.reasons);
        let trial = Trial { source: source.to_owned(), setups: setups.to_vec(), wants_output, wants_reasons };
        let mut answer = match self.worker.ask(&serde_json::to_string(&trial)?, timeout)? {
            Ok(answer) => serde_json::from_str(&answer)?,
            Err(crash) => Answer { problem: Some(format!("it {}", ending_of(&crash))), ..Answer::default() },
        };
        if let Some(node) = node.filter(|_| answer.problem.is_none()) {
            let judged = node.ask(&serde_json::to_string(source)?, timeout)?.map_err(|why| anyhow!("Node {why}"))?;
            let judged: Vec<String> = serde_json::from_str(&judged)?;
            let lines =
                (0..judged.len().max(answer.output.len())).map(|line| (judged.get(line), answer.output.get(line)));
            answer.problem = lines.enumerate().find(|(_, (node, ours))| node != ours).map(|(line, (node, ours))| {
                format!(
                    "Node differs at line {} of the output\n  Node:        {node:?}\n  interpreted: {ours:?}",
                    line + 1
                )
            });
            answer.counts.insert("programs judged by Node".to_owned(), 1);
        }
        Ok(answer)
    }

    fn problem(&mut self, source: &str, setups: &[Setup]) -> Option<String> {
        self.try_program(source, setups).ok()?.problem
    }

    /// Gives whether the program of `seed` passes, and reports it if not.
    fn try_seed(&mut self, grammar: &Grammar, seed: u64) -> Result<bool> {
        let (program, setups) = (Program::generate(grammar, seed), trial::choose_setups(seed));
        let source = program.text();
        if self.options.print {
            setups.iter().for_each(|setup| println!("// seed {seed}: {setup}"));
            println!("{source}");
            return Ok(true);
        }
        let is_judged = self.node.is_some() && seed % self.options.node_every == 0;
        for setups in [&setups[..]].into_iter().chain(is_judged.then_some(&[][..])) {
            let Answer { problem, counts, .. } = self.try_program(&source, setups)?;
            counts.into_iter().for_each(|(what, count)| *self.counts.entry(what).or_default() += count);
            if let Some(problem) = problem {
                println!("FAIL seed {seed}: {problem}");
                if !self.options.no_shrink {
                    self.investigate(program, setups);
                }
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn investigate(&mut self, program: Program, setups: &[Setup]) {
        let source = program.text();
        let failing = setups.chunks(1).find(|setup| self.problem(&source, setup).is_some()).unwrap_or(setups);
        let source = program.shrink(|source| self.problem(source, failing).is_some()).text();
        println!("shrunk, {}", self.problem(&source, failing).unwrap_or_else(|| "it passes".to_owned()));
        if let Some(setup) = failing.first() {
            println!("{}", setup.blame(|other| self.problem(&source, std::slice::from_ref(other)).is_some()));
        }
        println!("{source}");
    }
}

fn ending_of(message: &str) -> String {
    let excess = message.chars().count().saturating_sub(MAX_MESSAGE_CHARACTERS);
    if excess == 0 { message.to_owned() } else { "crashed ...".chars().chain(message.chars().skip(excess)).collect() }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if options.worker {
        let answer = |line: &str| anyhow::Ok(serde_json::to_string(&serde_json::from_str::<Trial>(line)?.run()?)?);
        return fanlight_worker::serve(answer).map(|()| ExitCode::SUCCESS);
    }
    let node = options.node.as_ref().map(|path| {
        let mut command = Command::new(path);
        command.args(["--max-opt=0", "--single-threaded", "--eval", include_str!("judge.js")]);
        Worker::new(command)
    });
    let (grammar, first, count) = (Grammar::read(), u64::from(options.from), u64::from(options.count));
    let mut campaign = Campaign { options, worker: Worker::of_this_program()?, node, counts: BTreeMap::new() };
    let (mut done, mut failures) = (0, 0);
    while done < count && failures < campaign.options.failures.get() {
        failures += u64::from(!campaign.try_seed(&grammar, first + done)?);
        done += 1;
        if done % PROGRESS_INTERVAL == 0 && done < count {
            eprintln!("{done} programs so far, and {failures} failed");
        }
    }
    if !campaign.options.print {
        campaign.counts.iter().for_each(|(what, count)| println!("{count:10}  {what}"));
        println!("{done} programs from seed {first}, and {failures} failed");
    }
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
