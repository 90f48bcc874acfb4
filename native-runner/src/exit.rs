//! The ways in which the command fails, and their exit statuses.

use std::fmt::Display;
use std::io::{self, Write};
use std::process;

use fanlight::engine::Failure;
use fanlight::trace::text::printable;

use crate::{colour, diagnostic, output};

/// Why the command ends without success.
pub struct Problem {
    report: String,
    status: i32,
}

impl Problem {
    /// A wrong call or an unreadable input.
    pub fn usage(message: impl Display) -> Self {
        Self::new(message, 2)
    }

    /// A limit was reached, or output could not be written.
    pub fn limit(message: impl Display) -> Self {
        Self::new(message, 1)
    }

    /// `check` found no fault, but could not compare every run.
    pub fn inconclusive(message: impl Display) -> Self {
        Self::new(message, 3)
    }

    fn new(message: impl Display, status: i32) -> Self {
        Self { report: format!("error: {}", printable(&message.to_string())), status }
    }

    /// What the user is told.
    pub fn report(&self) -> &str {
        &self.report
    }

    /// Reports the problem, after whatever the script printed, and ends the process.
    pub fn exit(self) -> ! {
        output::flush();
        self.exit_at_once()
    }

    /// Like [`Problem::exit`], without waiting for standard output.
    pub fn exit_at_once(self) -> ! {
        // If even this cannot be written, the status still tells.
        let _ = writeln!(io::stderr(), "{}", colour::error(&self.report));
        process::exit(self.status)
    }
}

impl From<Failure> for Problem {
    fn from(error: Failure) -> Self {
        Self { report: diagnostic::render(&error), status: 1 }
    }
}
