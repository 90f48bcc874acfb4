//! Standard output that streams, yet costs no system call per line when a script prints a flood.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{process, thread};

use crate::colour;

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

/// Writes a line that a script prints.
pub fn stream_line(line: &str) {
    static LINES: AtomicU64 = AtomicU64::new(0);
    let mut pending = pending();
    if line.len() < BUFFER_BYTES {
        pending.extend_from_slice(line.as_bytes());
    } else {
        drain(&mut pending);
        send(line.as_bytes());
    }
    pending.push(b'\n');
    // The lock guards the count too.
    let earlier = LINES.load(Ordering::Relaxed);
    LINES.store(earlier + 1, Ordering::Relaxed);
    if earlier < UNBUFFERED_LINES || pending.len() >= BUFFER_BYTES {
        drain(&mut pending);
    }
    if earlier == UNBUFFERED_LINES {
        thread::spawn(|| {
            loop {
                thread::sleep(FLUSH_INTERVAL);
                flush();
            }
        });
    }
}

/// Writes an error's report, and ends the process without waiting for standard output.
pub fn exit_with(report: &str, status: i32) -> ! {
    // If even this cannot be written, the status still tells.
    let _ = writeln!(io::stderr(), "{}", colour::error(report));
    process::exit(status)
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
        Err(error) => exit_with(&format!("error: cannot write the output: {error}"), 1),
    }
}
