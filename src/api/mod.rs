//! The public API. Its types are its own, so that the modules behind it stay free to change.

mod builder;
mod engine;
mod error;
mod reducer;
mod trace;
mod value;

pub use builder::Builder;
pub use engine::{Engine, Stopper};
pub use error::Error;
pub use reducer::{Graph, Node, NumberType, Reducer, Rewrite};
pub use trace::{Decision, Event, Trace};
pub use value::Value;

/// Has the guide's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-a-reducer.md")]
struct WritingAReducer;
