//! A worker process reads the path of a test from each line of its input, and answers with one line.

use std::time::Duration;

use anyhow::Result;
use fanlight_worker::Worker;

use crate::Options;
use crate::case::Case;

#[derive(PartialEq, Eq)]
pub enum Verdict {
    Passed,
    LeftOut,
    Failed(String),
}

/// What the worker process runs.
pub fn serve(options: &Options) -> Result<()> {
    fanlight_worker::serve(|test| {
        let case = Case::read(&options.directory, test)?;
        let outcome = if case.is_left_out() { Ok("left out") } else { case.run(options).map(|()| "passed") };
        Ok(outcome.map_or_else(|why| format!("failed {why}"), str::to_owned))
    })
}

/// Has `worker` run one test.
pub fn run(worker: &mut Worker, test: &str, timeout: Duration) -> Result<Verdict> {
    Ok(match worker.ask(test, timeout)? {
        Ok(answer) if answer == "passed" => Verdict::Passed,
        Ok(answer) if answer == "left out" => Verdict::LeftOut,
        Ok(why) | Err(why) => Verdict::Failed(why.trim_start_matches("failed ").to_owned()),
    })
}
