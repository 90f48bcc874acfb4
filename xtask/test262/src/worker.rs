//! A worker process reads the path of a test from each line of its input, and answers with one line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context, Result};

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
    std::panic::set_hook(Box::new(|panic| {
        println!("crashed {}", panic.to_string().replace('\n', " "));
        std::process::exit(1);
    }));
    for test in std::io::stdin().lines() {
        let case = Case::read(&options.directory, &test?)?;
        let outcome = if case.is_left_out() { Ok("left out") } else { case.run(options).map(|()| "passed") };
        match outcome {
            Ok(answer) => println!("{answer}"),
            Err(why) => println!("failed {}", why.replace(['\n', '\r'], " ")),
        }
    }
    Ok(())
}

/// The other end of a worker process.
pub struct Worker {
    process: Child,
    answers: Receiver<String>,
}

impl Worker {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--worker").args(std::env::args_os().skip(1));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().context("the worker has no output")?);
        let (sender, answers) = channel();
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { process, answers })
    }

    pub fn run(&mut self, test: &str, timeout: Duration) -> Result<Verdict> {
        writeln!(self.process.stdin.as_ref().context("the worker has no input")?, "{test}")?;
        let why = match self.answers.recv_timeout(timeout) {
            Ok(answer) if answer == "passed" => return Ok(Verdict::Passed),
            Ok(answer) if answer == "left out" => return Ok(Verdict::LeftOut),
            Ok(answer) if answer.starts_with("failed ") => {
                return Ok(Verdict::Failed(answer["failed ".len()..].into()));
            }
            Ok(crash) => crash,
            Err(RecvTimeoutError::Timeout) => format!("took more than {} seconds", timeout.as_secs()),
            Err(RecvTimeoutError::Disconnected) => format!("crashed with {}", self.process.wait()?),
        };
        *self = Self::start()?;
        Ok(Verdict::Failed(why))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either can fail only because the process has ended already.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
