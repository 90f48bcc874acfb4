//! The `fanlight` command, as a user meets it.

mod bench;
mod check;
#[cfg(target_os = "linux")]
mod containment;
mod exports;
mod limits;
mod running;
mod saving;
mod serve;
mod shell;
mod steady;
mod support;
