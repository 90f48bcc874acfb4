//! Turns oxc's tree and scopes into register bytecode.

mod compiler;
mod disassembler;
mod function;
mod liveness;
mod loops;
mod op;
mod operands;
mod pattern_syntax;
mod runtime_function;
mod source;

pub use compiler::{
    CompileError, EvalScope, compile_builtin, compile_dynamic_function, compile_eval, compile_module, compile_program,
    compile_script,
};
pub use function::*;
pub use liveness::{Liveness, RegSet};
pub use loops::{Loop, Loops};
pub use op::*;
pub use operands::{BinaryOp, UnaryOp};
pub use pattern_syntax::parse_pattern;
pub use runtime_function::RuntimeFunction;
pub use source::{Position, Source, Span};
