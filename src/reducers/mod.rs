//! The graph reducer, and one module per reducer.

pub mod branch_elimination;
pub mod calls;
pub mod common;
mod compilation;
pub mod contexts;
pub mod dead_code;
mod driver;
mod emit;
pub mod escape_analysis;
pub mod globals;
mod held;
pub mod inline_allocation;
pub mod inlining;
pub mod load_elimination;
pub mod loop_invariants;
pub mod machine_folding;
mod memory_effects;
mod observer;
pub mod osr;
pub mod properties;
pub mod range_check_hoisting;
mod reason;
mod reducing;
pub mod representation;
pub mod safepoints;
pub mod specializing;
pub mod speculation;
pub mod typed_lowering;
pub mod typer;
pub mod value_numbering;

pub use compilation::{Compilation, Dependency, InliningLimits};
pub use driver::{Change, Reducer, Rewrite, reduce_from, reduce_graph};
pub use emit::Path;
pub use observer::{Decision, Observer, Outcome};
pub use reason::{Explanation, Fact};
pub use reducing::Reducing;
