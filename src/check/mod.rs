//! Runs a program in several ways and compares them with the interpreter, for `fanlight check` and for the fuzzer.

mod outcome;
mod setup;

pub use outcome::{Difference, Ending, Outcome, Program};
pub use setup::{Blame, Setup};
