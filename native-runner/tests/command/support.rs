//! Starts the command, and tells how it ended.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use fanlight::trace::link::Link;

/// `weigh` gets hot, loses its code to the store on line 4, and gets hot again. `idle` is never called.
pub const PROGRAM: &str = "var scale = 2;
function weigh(x) { return x * scale }
for (var i = 0; i < 700; i++) weigh(i);
scale = 3;
for (var i = 0; i < 3000; i++) weigh(i);
function idle(a) { return a + scale }
console.log(weigh(14));
";

/// How a call ended. There is no status if a signal ended it.
#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Waits for the child's end.
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    /// The output of a call that had nothing to complain of.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    /// The standard error of a call that ended with `status` and `message`.
    #[track_caller]
    pub fn says(&self, status: i32, message: &str) -> &str {
        assert!(self.status == Some(status) && self.stderr.contains(message), "expected `{message}`: {self:.400?}");
        &self.stderr
    }
}

/// A path in the folder in which the command runs.
pub fn temporary(name: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn file(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    fs::write(temporary(name), content).unwrap();
    temporary(name)
}

pub fn link_to(source: &str) -> String {
    format!("#{}", Link { source: source.into(), ..Link::default() }.to_fragment().unwrap())
}

/// `arguments` is split at spaces.
pub fn command(arguments: &str) -> Command {
    let mut arguments: Vec<&str> = arguments.split_whitespace().collect();
    // Where the processor cannot run the code, the evaluator stands in, so that there are compilations and no notice.
    if fanlight::x64::host_support().is_err() && arguments.first() == Some(&"run") {
        arguments.splice(1..1, ["--tier", "graph"]);
        arguments.iter_mut().filter(|word| **word == "native").for_each(|word| *word = "graph");
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_fanlight"));
    command.args(arguments).current_dir(temporary(""));
    command.env_remove("FANLIGHT_PLAYGROUND").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

pub fn start(command: &mut Command, stdin: impl AsRef<[u8]>) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A wrong call ends before it reads.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    child
}

pub fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Outcome {
    Outcome::of(start(command, stdin))
}

/// Makes one call, whose `arguments` are split at spaces.
pub fn fanlight(arguments: &str, stdin: impl AsRef<[u8]>) -> Outcome {
    finish(&mut command(arguments), stdin)
}
