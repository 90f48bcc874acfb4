//! Starts the `fanlight` command for the tests of its limits and its containment.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fanlight::trace::link::Link;

/// How a call ended. There is no status if a signal ended it.
#[derive(Debug)]
pub struct Ending {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ending {
    #[track_caller]
    pub fn is_refusal(&self, status: i32, message: &str) {
        assert!(self.status == Some(status) && self.stderr.contains(message), "expected `{message}`: {self:.400?}");
    }
}

pub fn temporary(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// `arguments` is split at spaces.
pub fn fanlight(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanlight"));
    command.args(arguments.split_whitespace()).current_dir(temporary("")).stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(command: &mut Command) -> Ending {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ending { status: output.status.code(), stdout, stderr }
}

pub fn link_to(source: &str) -> String {
    format!("#{}", Link { source: source.into(), ..Link::default() }.to_fragment().unwrap())
}
