//! The graph reducer, and one module per reducer.

pub mod branch_elimination;
pub mod common;
mod compilation;
pub mod dead_code;
mod driver;
mod emit;
pub mod escape_analysis;
mod held;
pub mod inline_allocation;
pub mod load_elimination;
pub mod loop_invariants;
pub mod machine_folding;
mod memory_effects;
mod observer;
pub mod range_check_hoisting;
mod reason;
mod reducing;
pub mod representation;
pub mod safepoints;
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
mod escape_analysis;
mod inline_allocation;
mod load_elimination;
mod loop_invariants;
mod memory_effects;
mod range_check_hoisting;
mod safepoints;

pub use escape_analysis::delay_allocations;
pub use inline_allocation::InlineAllocation;
pub use load_elimination::eliminate_loads;
pub use loop_invariants::hoist_invariants;
pub use range_check_hoisting::hoist_range_checks;
pub use safepoints::remove_safepoints;

pub mod calls;
pub mod contexts;
pub mod globals;
pub mod inlining;
pub mod osr;
pub mod properties;
pub mod specializing;
