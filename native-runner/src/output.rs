//! Standard output that streams, yet costs no system call per line when a script prints a flood.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use fanlight::engine::Host;
use fanlight::runtime::IMPORTS_REFUSED;
use fanlight::trace::text::printable;

use crate::input::{self, Input};

use crate::exit::Problem;

/// This many lines are written one by one, so that a short script never pays for a thread.
const UNBUFFERED_LINES: u64 = 64;
const FLUSH_INTERVAL: Duration = Duration::from_millis(20);
const BUFFER_BYTES: usize = 64 << 10;

static PENDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());

fn pending() -> MutexGuard<'static, Vec<u8>> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes what is buffered.
pub fn flush() {
    drain(&mut pending());
}

/// The same, for a thread that was stopped anywhere, perhaps while it was printing.
pub fn flush_unless_busy() {
    if let Ok(mut pending) = PENDING.try_lock() {
        drain(&mut pending);
    }
}

/// Writes the command's own result.
pub fn write(text: &str) {
    let mut pending = pending();
    drain(&mut pending);
    send(text.as_bytes());
}

/// Writes a line to standard error, in order with standard output.
pub fn write_error_line(line: &str) {
    flush();
    // There is nowhere to report any other failure.
    if writeln!(io::stderr(), "{line}").is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        process::exit(0);
    }
}

fn drain(pending: &mut Vec<u8>) {
    if !pending.is_empty() {
        send(pending);
        pending.clear();
    }
}

fn send(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        // The reader has all that it wanted, as in `fanlight run script.js | head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => process::exit(0),
        Err(error) => Problem::limit(format!("cannot write the output: {error}")).exit_at_once(),
    }
}

/// The script's console and clock.
pub struct Terminal {
    /// False when standard output carries a report instead.
    shows_output: bool,
    allows_imports: bool,
    /// What a stranger's script prints must not steer the terminal.
    escapes_output: bool,
    lines: u64,
    start: Instant,
}

impl Terminal {
    pub fn new(shows_output: bool, input: &Input) -> Self {
        let (allows_imports, escapes_output) = (input.is_from_files, input.is_untrusted);
        Self { shows_output, allows_imports, escapes_output, lines: 0, start: Instant::now() }
    }

    fn shown<'line>(&self, line: &'line str) -> Cow<'line, str> {
        if self.escapes_output { printable(line) } else { line.into() }
    }
}

impl Host for Terminal {
    fn print(&mut self, line: &str) {
        if !self.shows_output {
            return;
        }
        let line = self.shown(line);
        let mut pending = pending();
        if line.len() < BUFFER_BYTES {
            pending.extend_from_slice(line.as_bytes());
        } else {
            drain(&mut pending);
            send(line.as_bytes());
        }
        pending.push(b'\n');
        self.lines += 1;
        if self.lines <= UNBUFFERED_LINES || pending.len() >= BUFFER_BYTES {
            drain(&mut pending);
        }
        if self.lines == UNBUFFERED_LINES + 1 {
            thread::spawn(|| {
                loop {
                    thread::sleep(FLUSH_INTERVAL);
                    flush();
                }
            });
        }
    }

    fn read_module(&mut self, path: &str) -> Result<String, String> {
        if self.allows_imports { input::read_import(path) } else { Err(IMPORTS_REFUSED.into()) }
    }

    fn print_error(&mut self, line: &str) {
        if self.shows_output {
            write_error_line(&self.shown(line));
        }
    }

    fn now(&mut self) -> f64 {
        self.start.elapsed().as_secs_f64() * 1e3
    }

    fn zone_offset(&mut self, time: f64) -> f64 {
        crate::time_zone::offset(time)
    }

    fn zone_name(&mut self, time: f64) -> Option<String> {
        crate::time_zone::name(time)
    }

    fn sleep(&mut self, milliseconds: f64) {
        crate::sampler::leave_out(|| {
            thread::sleep(Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default())
        });
    }
}
