//! Fanlight is a JavaScript optimizing JIT that you can watch.
//!
//! `docs/architecture.md` describes the modules and the contracts between them.

pub mod builder;
pub mod builtins;
pub mod bytecode;
pub mod engine;
pub mod evaluator;
pub mod heap;
pub mod ir;
pub mod pipeline;
pub mod reducers;
pub mod runtime;
pub mod tiering;
pub mod trace;
pub mod x64;
