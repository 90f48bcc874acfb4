//! The world as a script sees it from the command.

use std::borrow::Cow;
use std::thread;
use std::time::{Duration, Instant};

use fanlight::engine::Host;
use fanlight::runtime::IMPORTS_REFUSED;
use fanlight::trace::quoting::printable;

use crate::input::{self, Input};
use crate::{output, sampler, time_zone};

/// The script's console and clock.
pub struct Terminal {
    /// False when standard output carries a report instead.
    shows_output: bool,
    allows_imports: bool,
    /// What a stranger's script prints must not steer the terminal.
    escapes_output: bool,
    start: Instant,
}

impl Terminal {
    pub fn new(shows_output: bool, input: &Input) -> Self {
        let (allows_imports, escapes_output) = (input.is_from_files, input.is_untrusted);
        Self { shows_output, allows_imports, escapes_output, start: Instant::now() }
    }

    fn shown<'line>(&self, line: &'line str) -> Cow<'line, str> {
        if self.escapes_output { printable(line) } else { line.into() }
    }
}

impl Host for Terminal {
    fn print(&mut self, line: &str) {
        if self.shows_output {
            output::stream_line(&self.shown(line));
        }
    }

    fn read_module(&mut self, path: &str) -> Result<String, String> {
        if self.allows_imports { input::read_import(path) } else { Err(IMPORTS_REFUSED.into()) }
    }

    fn print_error(&mut self, line: &str) {
        if self.shows_output {
            output::write_error_line(&self.shown(line));
        }
    }

    fn now(&mut self) -> f64 {
        self.start.elapsed().as_secs_f64() * 1e3
    }

    fn zone_offset(&mut self, time: f64) -> f64 {
        time_zone::offset(time)
    }

    fn zone_name(&mut self, time: f64) -> Option<String> {
        time_zone::name(time)
    }

    fn sleep(&mut self, milliseconds: f64) {
        sampler::leave_out(|| thread::sleep(Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default()));
    }
}
