//! The ways in which the command fails, and their exit statuses.

use std::fmt::Display;

use fanlight::engine::Failure;
use fanlight::trace::quoting::printable;

use crate::{diagnostic, output};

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

    /// The user pressed Ctrl+C. Shells report that with this status.
    pub fn interrupted() -> Self {
        Self::new("interrupted", 130)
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
        output::exit_with(&self.report, self.status)
    }
}

impl From<Failure> for Problem {
    fn from(error: Failure) -> Self {
        Self { report: diagnostic::render(&error), status: 1 }
    }
}
