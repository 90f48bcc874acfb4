//! What can go wrong for a program that embeds Fanlight.

use std::fmt;

use crate::runtime::Failure;

/// A script's early end, or a wrong setting.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Such as `TypeError: x is not a function`.
    pub message: String,
    /// Where the script stood, as `name:line:column`.
    pub location: Option<String>,
    /// Where an error object was made: a line such as `at f (a.js:1:2)` for each frame, innermost first.
    pub stack: Vec<String>,
}

impl Error {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None, stack: Vec::new() }
    }
}

#[doc(hidden)]
impl From<Failure> for Error {
    fn from(Failure { message, location, stack, .. }: Failure) -> Self {
        Self { message, location: location.map(|location| location.to_string()), stack }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.location {
            Some(location) => write!(out, "{location}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
