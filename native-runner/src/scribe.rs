//! Makes a new file for a process that is contained, and so can neither make one nor remove an empty one.
//!
//! The scribe is a second process of this program, which runs no script. It knows one path, and copies its input there.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};
use std::path::Path;
use std::process::{self, Child, Command, Stdio};

/// The first argument of a scribe. The path is the second.
const ROLE: &str = "--as-scribe";

pub struct Scribe(Child);

impl Scribe {
    pub fn start(path: &Path) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(ROLE).arg(path).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own it outlives Ctrl+C, after which the run is still saved.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().map(Self)
    }

    /// Returns once the file is whole.
    pub fn write(mut self, bytes: &[u8]) -> io::Result<()> {
        let sent = self.0.stdin.take().expect("its input is a pipe").write_all(bytes);
        match self.0.wait()?.code() {
            Some(0) => sent,
            Some(number) => Err(io::Error::from_raw_os_error(number)),
            None => Err(io::Error::other("the process that writes it was killed")),
        }
    }
}

/// If this process is a scribe, does that work and ends it, with the number of any error as its status.
pub fn serve_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == ROLE)
        && let Some(path) = arguments.next()
    {
        let mut input = io::stdin().lock();
        let has_result = input.fill_buf().is_ok_and(|start| !start.is_empty());
        let created = if has_result { create(Path::new(&path), input) } else { Ok(()) };
        process::exit(created.map_or_else(|error| error.raw_os_error().unwrap_or(1), |()| 0));
    }
}

/// Makes a file with all of `content`, or none at all.
pub fn create(path: &Path, mut content: impl Read) -> io::Result<()> {
    let copied = io::copy(&mut content, &mut File::create(path)?);
    copied.map(drop).inspect_err(|_| _ = remove(path))
}

/// Removes the file itself, and not a symbolic link that leads to it.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path.canonicalize()?)
}
