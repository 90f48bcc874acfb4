//! The standard library.

mod console;
mod error;
mod function;
mod scheduling;

use crate::runtime::Library;

/// Every family of builtins.
pub static LIBRARY: Library = Library {
    families: &[
        &function::FUNCTION,
        &error::ERROR,
        &error::AGGREGATE_ERROR,
        &error::EVAL_ERROR,
        &error::RANGE_ERROR,
        &error::REFERENCE_ERROR,
        &error::SYNTAX_ERROR,
        &error::TYPE_ERROR,
        &error::URI_ERROR,
        &console::CONSOLE,
        &scheduling::TIMERS,
        &scheduling::PERFORMANCE,
    ],
};
