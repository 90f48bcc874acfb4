//! Compiles source text to bytecode.

use std::rc::Rc;

use super::{FunctionCode, Script, Source, Span};

/// Why source text was refused. Scripts see it as a `SyntaxError`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    pub message: String,
    pub span: Span,
}

/// Compiles a classic script.
pub fn compile_script(source: Rc<Source>) -> Result<Script, CompileError> {
    Err(CompileError { message: format!("{}: the compiler is not built yet", source.name), span: Span::default() })
}

/// Compiles a source of the standard library that holds exactly one function declaration.
pub fn compile_builtin(source: Rc<Source>) -> Result<Rc<FunctionCode>, CompileError> {
    Err(CompileError { message: format!("{}: the compiler is not built yet", source.name), span: Span::default() })
}
