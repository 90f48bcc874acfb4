#![doc = include_str!("../docs/library.md")]
#![deny(missing_docs)]
// Some private items serve only the runner, the page or the tests.
#![cfg_attr(not(feature = "internals"), expect(dead_code, unused_imports))]

mod api;

pub use api::{
    Builder, Decision, Engine, Error, Event, Graph, Node, NumberType, Reducer, Rewrite, Stopper, Trace, Value,
};
pub use ir::Opcode;
pub use pipeline::{Order, Part};
pub use reducers::Explanation;
pub use tiering::Tier;

// `docs/architecture.md` describes these modules and the contracts between them.
#[cfg(not(feature = "internals"))]
mod builder;
#[cfg(not(feature = "internals"))]
mod builtins;
#[cfg(not(feature = "internals"))]
mod bytecode;
#[cfg(not(feature = "internals"))]
mod engine;
#[cfg(not(feature = "internals"))]
mod evaluator;
#[cfg(not(feature = "internals"))]
mod heap;
#[cfg(not(feature = "internals"))]
mod ir;
#[cfg(not(feature = "internals"))]
mod limits;
#[cfg(not(feature = "internals"))]
mod pipeline;
#[cfg(not(feature = "internals"))]
mod reducers;
#[cfg(not(feature = "internals"))]
mod runtime;
#[cfg(not(feature = "internals"))]
mod tiering;
#[cfg(not(feature = "internals"))]
mod trace;
#[cfg(not(feature = "internals"))]
mod x64;

// The same modules, as the workspace's own crates see them.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod builder;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod builtins;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod bytecode;
#[cfg(feature = "internals")]
#[doc(hidden)]
#[cfg(not(target_arch = "wasm32"))]
pub mod check;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod engine;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod evaluator;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod heap;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod ir;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod limits;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod pipeline;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod reducers;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod runtime;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod tiering;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod trace;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod x64;
