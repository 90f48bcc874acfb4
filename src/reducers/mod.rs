//! The graph reducer, and one module per reducer.

mod compilation;
mod driver;
mod emit;
mod observer;
mod reason;
mod reducing;

pub use compilation::{Compilation, Dependency, InliningLimits};
pub use driver::{Change, Reducer, Rewrite, reduce_from, reduce_graph};
pub use emit::Path;
pub use observer::{Decision, Observer, Outcome};
pub use reason::{Explanation, Fact};
pub use reducing::Reducing;
