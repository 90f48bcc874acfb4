//! Compiles source text to bytecode.
//!
//! oxc parses and finds the early errors. One walk (`analysis`) then decides where each variable lives, and a second
//! (`emitter` and the files that extend it) writes the instructions of each function.

mod analysis;
mod assignments;
mod calls;
mod class_analysis;
mod classes;
mod conditions;
mod control;
mod coroutines;
mod early_errors;
mod emitter;
mod eval_scope;
mod expressions;
mod folding;
mod functions;
mod iteration;
mod literals;
mod loops;
mod modules;
mod natives;
mod nesting;
mod parsing;
mod patterns;
mod references;
mod resolution;
mod resumption;
mod scopes;
mod statements;
mod syntax;
mod variables;

use std::cell::OnceCell;
use std::rc::Rc;

use oxc_allocator::Allocator;
use oxc_ast::ast::Statement;
use oxc_ast_visit::Visit;

pub use self::eval_scope::EvalScope;

use self::analysis::Analyzer;
use self::emitter::Unit;
use self::parsing::Goal;
use self::scopes::{FunctionTraits, ScopeKind, ScopeTree};
use self::syntax::FunctionSyntax;
use super::{FunctionCode, Script, Source, Span};

/// Why source text was refused. Scripts see it as a `SyntaxError`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    pub message: String,
    pub span: Span,
}

/// Compiles a classic script.
pub fn compile_script(source: Rc<Source>) -> Result<Script, CompileError> {
    with_room_for(&source, || compile(&source, Goal::Script, None))
}

/// Compiles a module, as a script that defines it, and that goes on to link and evaluate it if it `is_entry`.
pub fn compile_module(source: Rc<Source>, is_entry: bool) -> Result<Script, CompileError> {
    with_room_for(&source, || compile(&source, Goal::Module { is_entry }, None))
}

/// Compiles what a user asked to run: a module if it is named `.mjs` or can only be one, and else a classic script.
pub fn compile_program(source: Rc<Source>) -> Result<Script, CompileError> {
    let as_module = || compile(&source, Goal::Module { is_entry: true }, None);
    with_room_for(&source, || match source.name.ends_with(".mjs") {
        true => as_module(),
        false => compile(&source, Goal::Script, None)
            .or_else(|error| if parsing::has_module_syntax(&source.text) { as_module() } else { Err(error) }),
    })
}

/// Compiles the text given to `eval`: a direct one if it comes with the scope of the call.
///
/// The declarations are those that it adds to the global object.
pub fn compile_eval(source: Rc<Source>, caller: Option<&Rc<EvalScope>>) -> Result<Script, CompileError> {
    if caller.is_some_and(|scope| scope.depth() > crate::limits::EVAL_SCOPES) {
        return Err(CompileError { message: "This `eval` is nested too deeply".into(), span: Span::default() });
    }
    let goal = Goal::Eval { is_strict: caller.is_some_and(|scope| scope.is_strict) };
    with_room_for(&source, || compile(&source, goal, caller))
}

/// Compiles the text that `Function` put together, as a script whose result is the function.
pub fn compile_dynamic_function(source: Rc<Source>, body_start: u32) -> Result<Script, CompileError> {
    with_room_for(&source, || compile(&source, Goal::Function { body_start }, None))
}

/// Compiles a source of the standard library that holds exactly one function declaration.
pub fn compile_builtin(source: Rc<Source>) -> Result<Rc<FunctionCode>, CompileError> {
    match compile(&source, Goal::Script, None)?.top_level.functions.as_slice() {
        [function] => Ok(function.clone()),
        _ => Err(CompileError { message: "A builtin must be exactly one function".into(), span: Span::default() }),
    }
}

/// Runs `compile` on a stack that is deep enough for `source`, or refuses the source.
fn with_room_for<T>(source: &Source, compile: impl FnOnce() -> Result<T, CompileError>) -> Result<T, CompileError> {
    let depth = nesting::measure(&source.text)?;
    let bytes_per_level = if cfg!(debug_assertions) { 8 << 10 } else { 2 << 10 };
    with_stack((depth as usize + 32) * bytes_per_level, compile)
}

#[cfg(not(target_arch = "wasm32"))]
fn with_stack<T>(bytes: usize, run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, bytes, run)
}

#[cfg(target_arch = "wasm32")]
fn with_stack<T>(_bytes: usize, run: impl FnOnce() -> T) -> T {
    run()
}

fn compile(source: &Rc<Source>, goal: Goal, caller: Option<&Rc<EvalScope>>) -> Result<Script, CompileError> {
    let allocator = Allocator::default();
    let program = parsing::parse(&allocator, source, goal)?;

    let is_module = matches!(goal, Goal::Module { .. });
    let mut tree = ScopeTree::default();
    let first = match caller {
        Some(caller) => {
            let caller = tree.thaw(caller);
            tree.add_scope(ScopeKind::Eval, Some(caller), 0)
        }
        None => tree.add_scope(if is_module { ScopeKind::Module } else { ScopeKind::Script }, None, 0),
    };
    let mut root = first;
    if matches!(goal, Goal::Eval { .. }) && caller.is_none() {
        // The two scopes of an indirect `eval` run in one frame.
        root = tree.add_scope(ScopeKind::Eval, Some(first), 0);
        tree[root].frame = first;
    }
    tree[root].is_strict |= is_module || source.is_builtin || program.has_use_strict_directive();

    let mut analyzer = Analyzer::new(tree, first, &allocator, source.is_builtin);
    let lone_function = match (goal, program.body.as_slice()) {
        (Goal::Function { body_start }, [Statement::FunctionDeclaration(function)])
            if function.body.as_ref().is_some_and(|body| body.span.start == body_start) =>
        {
            Some(&**function)
        }
        (Goal::Function { .. }, _) => {
            let message = "The parameters and the body of a function must each be complete".into();
            return Err(CompileError { message, span: Span::default() });
        }
        _ => None,
    };
    analyzer.inside(root, |analyzer| match lone_function {
        Some(function) => _ = analyzer.function(FunctionSyntax::of_function(function), FunctionTraits::default()),
        None if is_module => analyzer.module(program),
        None => analyzer.visit_statements(&program.body),
    });
    analyzer.resolve_all();
    let Analyzer { tree, declarations, error, .. } = analyzer;
    error.map_or(Ok(()), Err)?;

    let unit = Unit { source: source.clone(), tree, error: OnceCell::new() };
    let top_level = match goal {
        Goal::Module { is_entry } => unit.module(program, root, is_entry),
        _ => unit.top_level(program, root, lone_function),
    };
    unit.error.into_inner().map_or(Ok(Script { declarations, top_level }), Err)
}
