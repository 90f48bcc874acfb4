//! The early errors that oxc gets wrong, which the analysis finds in its place.
//!
//! oxc takes a function in a block for a `var`, and any `eval` or `arguments` inside a pattern for its target.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;
use rustc_hash::FxHashSet;

use super::analysis::Analyzer;
use super::scopes::*;
use super::syntax::{declared_function, span_of};
use crate::bytecode::Span;

/// The positions of the names about which oxc's complaints are not believed.
#[derive(Default)]
pub struct Doubted {
    function_names: FxHashSet<u32>,
    reads: FxHashSet<u32>,
}

impl Doubted {
    pub fn of(program: &Program) -> Self {
        let mut doubted = Self::default();
        doubted.visit_program(program);
        if program.source_type.is_module() {
            // These are lexical, which only oxc knows.
            for name in program.body.iter().filter_map(declared_function).filter_map(|function| function.id.as_ref()) {
                doubted.function_names.remove(&name.span.start);
            }
        }
        doubted
    }

    /// Whether a complaint that points at `position` is one of those.
    pub fn covers(&self, message: &str, position: u32) -> bool {
        message.ends_with("has already been declared") && self.function_names.contains(&position)
            || message.starts_with("Cannot assign to '") && self.reads.contains(&position)
    }
}

impl<'a> Visit<'a> for Doubted {
    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.function_names.extend(it.id.as_ref().filter(|_| it.is_declaration()).map(|name| name.span.start));
        walk::walk_function(self, it, flags);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        if it.is_specific_id("eval") || it.is_specific_id(ARGUMENTS) {
            self.reads.insert(span_of(it).start);
        }
        walk::walk_expression(self, it);
    }
}

impl<'a> Analyzer<'a> {
    pub fn refuse_redeclaration(&mut self, name: &str, span: Span) {
        self.fail(format!("Identifier `{name}` has already been declared"), span);
    }

    /// Refuses a lexical declaration that is about to be made, if the current scope has its name.
    pub fn check_lexical(&mut self, name: &str, span: Span) {
        let parameters = self.tree[self.scope].parent.filter(|&parent| self.tree[parent].kind == ScopeKind::Catch);
        let parameters = parameters.filter(|_| self.tree[self.scope].kind == ScopeKind::Block);
        let is_taken = [self.scope].into_iter().chain(parameters).any(|scope| self.tree.find(scope, name).is_some());
        if is_taken {
            self.refuse_redeclaration(name, span);
        }
    }

    /// Once every scope has its names, refuses each `var` that would pass a lexical one on its way out.
    pub fn check_variables(&mut self) {
        for (scope, name, span) in std::mem::take(&mut self.hoisted) {
            if self.is_hoisting_blocked(scope, name) {
                self.refuse_redeclaration(name, span);
            }
        }
    }

    pub fn check_assigned_name(&mut self, name: &IdentifierReference) {
        if self.tree[self.scope].is_strict && matches!(name.name.as_str(), "eval" | ARGUMENTS) {
            self.fail(format!("Cannot assign to '{}' in strict mode", name.name), span_of(name));
        }
    }
}
