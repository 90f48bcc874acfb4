//! The event log and its replay, explanations, graph layout and links.

mod anchor;
mod blocks;
pub mod compare;
pub mod drawing;
pub mod explain;
pub mod json;
pub mod link;
mod log;
pub mod naming;
pub mod outline;
pub mod profile;
pub mod quoting;
mod recorder;
mod replay;
pub mod saved;
pub mod settings;
pub mod text;
pub mod v8;

pub use anchor::{Cursor, Selection};
pub use log::*;
pub use recorder::CodeNews;
pub(crate) use recorder::Recorder;
pub use replay::{Difference, Replay, Snapshot, history};
