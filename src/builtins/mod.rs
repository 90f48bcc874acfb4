//! The standard library.

use crate::runtime::Library;

/// Every family of builtins.
pub static LIBRARY: Library = Library { families: &[] };
