//! The event log and its replay, explanations, graph layout and links.

mod anchor;
mod blocks;
pub mod compare;
pub mod drawing;
pub mod explain;
pub mod json;
pub mod link;
mod log;
pub mod outline;
mod recorder;
mod replay;
pub mod settings;
pub mod text;

pub use anchor::{Cursor, Selection};
pub use log::*;
pub(crate) use recorder::Recorder;
pub use replay::{Difference, Replay, Snapshot, history};
