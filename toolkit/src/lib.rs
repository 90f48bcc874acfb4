//! What the `fanlight` command and `cargo xtask` share. It does not need the engine, so xtask stays quick to build.

pub mod race;
pub mod server;
