//! Turns oxc's tree and scopes into register bytecode.

mod function;
mod op;
mod runtime_function;
mod source;

pub use function::*;
pub use op::*;
pub use runtime_function::RuntimeFunction;
pub use source::{Source, Span};
