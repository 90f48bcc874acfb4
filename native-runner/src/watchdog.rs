//! Enforces `--timeout`.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use fanlight::engine::Terminator;

use crate::exit::Problem;

/// How long the engine gets to stop by itself. A write, or one operation on a huge value, cannot be interrupted.
const GRACE: Duration = Duration::from_millis(500);

/// Watches until it is dropped.
pub struct Watchdog {
    _alive: Sender<()>,
}

impl Watchdog {
    /// Stops the script after `limit`, and ends the process if that does not help.
    pub fn start(limit: Duration, terminator: Terminator) -> Self {
        let (alive, dropped) = mpsc::channel();
        thread::spawn(move || {
            let outlasts = |time| dropped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if outlasts(limit) {
                terminator.terminate();
                if outlasts(GRACE) {
                    // Standard error may be a pipe whose reader has stalled.
                    _ = thread::Builder::new().spawn(move || Problem::limit(message(limit)).exit_at_once());
                    thread::sleep(GRACE);
                    std::process::exit(1);
                }
            }
        });
        Self { _alive: alive }
    }
}

pub fn message(limit: Duration) -> String {
    format!("timed out: the script ran for more than {} s (--timeout)", limit.as_secs_f64())
}
