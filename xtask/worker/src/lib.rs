//! A child process that answers each line of its input with one line. A crash or a hang costs only that answer.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Starts the last line of a worker that panicked.
const CRASHED: &str = "crashed ";

/// What a worker process runs: `answer` for each line of its input.
pub fn serve<E: From<io::Error>>(mut answer: impl FnMut(&str) -> Result<String, E>) -> Result<(), E> {
    std::panic::set_hook(Box::new(|panic| {
        println!("{CRASHED}{}", panic.to_string().replace('\n', " "));
        std::process::exit(1);
    }));
    for line in io::stdin().lines() {
        let answer = answer(&line?)?.replace(['\n', '\r'], " ") + "\n";
        io::stdout().write_all(answer.as_bytes())?;
    }
    Ok(())
}

/// The other end of a worker process, which is started again whenever it has died.
pub struct Worker {
    command: Command,
    running: Option<Running>,
}

struct Running {
    process: Child,
    answers: Receiver<String>,
}

impl Worker {
    pub fn new(command: Command) -> Self {
        Self { command, running: None }
    }

    /// This same program, with `--worker` before its arguments.
    pub fn of_this_program() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--worker").args(std::env::args_os().skip(1));
        Ok(Self::new(command))
    }

    /// The answer to `question`, or what became of the process instead.
    pub fn ask(&mut self, question: &str, timeout: Duration) -> io::Result<Result<String, String>> {
        let mut running = self.running.take().map_or_else(|| self.start(), Ok)?;
        running.process.stdin.as_ref().expect("it is piped").write_all(format!("{question}\n").as_bytes())?;
        Ok(match running.answers.recv_timeout(timeout) {
            Ok(crash) if crash.starts_with(CRASHED) => Err(crash),
            Ok(answer) => {
                self.running = Some(running);
                Ok(answer)
            }
            Err(RecvTimeoutError::Timeout) => Err(format!("took more than {} seconds", timeout.as_secs())),
            Err(RecvTimeoutError::Disconnected) => Err(format!("{CRASHED}with {}", running.process.wait()?)),
        })
    }

    fn start(&mut self) -> io::Result<Running> {
        let mut process = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, answers) = channel();
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Running { process, answers })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Either can fail only because the process has ended already.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
