//! The end of the analysis: once every declaration is known, ties each use to its variable and lays out the contexts.

use super::CompileError;
use super::analysis::{AFTER_ALL, Analyzer, Use, UseKind};
use super::scopes::*;
use crate::bytecode::{Declaration, DeclarationKind, Reg, Span};

impl<'a> Analyzer<'a> {
    pub fn resolve_all(&mut self) {
        self.check_variables();
        for (scope, name, span) in std::mem::take(&mut self.block_functions) {
            self.hoist_block_function(scope, name, span);
        }
        for (scope, name) in std::mem::take(&mut self.function_names) {
            if self.tree.find(scope, name).is_none() && name != ARGUMENTS {
                let variable = self.tree.declare(scope, name, VariableKind::FunctionName);
                self.tree[variable].incoming = Some(Reg::CALLEE);
            }
        }
        for index in self.first_new_scope..self.tree.scopes.len() {
            self.declare_for_eval(ScopeId(index as u32));
        }
        for usage in std::mem::take(&mut self.uses) {
            self.resolve_use(usage);
        }
        for index in self.first_new_scope..self.tree.scopes.len() {
            self.lay_out(ScopeId(index as u32));
        }
    }

    /// Declares `var name` as seen from `from`. Gives no variable if it belongs to the global object or to `eval`.
    pub fn declare_var(
        &mut self,
        from: ScopeId,
        name: &'a str,
        kind: DeclarationKind,
        span: Span,
    ) -> Option<VariableId> {
        let scope = self.tree.var_scope(from);
        let is_outside = (scope.0 as usize) < self.first_new_scope;
        if kind != DeclarationKind::BlockFunction {
            self.hoisted.push((from, name, span));
        }
        if self.tree[scope].kind == ScopeKind::Script {
            self.declarations.push(Declaration { name: super::syntax::text_of(name), kind, span });
            return None;
        }
        let existing = self.tree.find_var(scope, name);
        if existing.is_none() && is_outside {
            self.tree.eval_variables.push(name);
            return None;
        }
        existing.or_else(|| Some(self.tree.declare(scope, name, VariableKind::Var)))
    }

    /// Whether a lexical declaration lies between `from` and the scope of its `var`s.
    pub fn is_hoisting_blocked(&self, from: ScopeId, name: &str) -> bool {
        let tree = &self.tree;
        let last = tree.var_scope(from);
        let blocks = |scope: ScopeId| {
            tree.find(scope, name).is_some_and(|variable| {
                // Only an `eval` among the parameters has this scope for its variables, which lie outside it.
                let is_parameter = tree[scope].traits.has_parameter_expressions;
                tree[variable].kind.blocks_hoisting()
                    || is_parameter && tree[variable].kind != VariableKind::FunctionName
            })
        };
        tree.ancestors(from).take_while(|&scope| scope != last).chain([last]).any(blocks)
    }

    /// Annex B: a sloppy function in a block is also a `var`, unless that would conflict with something.
    fn hoist_block_function(&mut self, block: ScopeId, name: &'a str, span: Span) {
        let tree = &self.tree;
        let outer = tree[block].parent.expect("a block is inside something");
        let function =
            tree.ancestors(outer).find(|&scope| matches!(tree[scope].kind, ScopeKind::Function | ScopeKind::Eval));
        let is_parameter = function.is_some_and(|function| {
            tree.find(function, name).is_some_and(|variable| tree[variable].kind == VariableKind::Parameter)
                || name == ARGUMENTS && tree[function].kind == ScopeKind::Function && !tree[function].traits.is_arrow
        });
        if is_parameter || self.is_hoisting_blocked(outer, name) {
            return;
        }
        self.tree.hoisted_block_functions.insert(span.start);
        if let Some(variable) = self.declare_var(outer, name, DeclarationKind::BlockFunction, span) {
            self.note_use(
                variable,
                Use { name, scope: block, span, kind: UseKind::Write, loop_depth: u32::MAX, statement: 0 },
            );
        }
    }

    /// Gives a function the implicit variables that the code of an `eval` inside it might use.
    fn declare_for_eval(&mut self, scope: ScopeId) {
        if self.tree[scope].reaches_eval {
            for name in [THIS, NEW_TARGET, CALLEE, ARGUMENTS] {
                self.declare_implicit(scope, name);
            }
        }
    }

    /// Makes sure that the function which binds `name` for `from` has declared it, if any function does.
    fn declare_implicit(&mut self, from: ScopeId, name: &'static str) {
        let id = self.tree.receiver_scope(from);
        let scope = &self.tree[id];
        let is_function = scope.kind == ScopeKind::Function;
        let (exists, incoming) = match name {
            THIS => (scope.kind != ScopeKind::Module, Some(Reg::THIS)),
            NEW_TARGET => (is_function, Some(Reg::NEW_TARGET)),
            CALLEE => (scope.traits.is_derived_constructor, Some(Reg::CALLEE)),
            _ => (is_function && !scope.traits.is_initializer, None),
        };
        if !exists || (id.0 as usize) < self.first_new_scope {
            return;
        }
        if name != ARGUMENTS {
            let variable = self.tree.declare(id, name, VariableKind::Internal);
            self.tree[variable].incoming = incoming;
        } else if scope.arguments.is_none() {
            let variable = self.tree.declare(id, name, VariableKind::Var);
            if self.tree[variable].kind == VariableKind::Var {
                self.tree[variable].writes.push(ON_ENTRY);
                self.tree[id].arguments = Some(variable);
            }
        }
    }

    fn resolve_use(&mut self, usage: Use<'a>) {
        if let Some(name) = [THIS, NEW_TARGET, CALLEE, ARGUMENTS].into_iter().find(|&name| name == usage.name) {
            self.declare_implicit(usage.scope, name);
        }
        if usage.kind == UseKind::Internal {
            match self.tree.find_internal(usage.scope, usage.name) {
                Some(variable) => self.note_use(variable, usage),
                None => self.fail(misplaced(usage.name), usage.span),
            }
            return;
        }
        if usage.name == ARGUMENTS && self.tree[self.tree.receiver_scope(usage.scope)].traits.is_initializer {
            self.fail("'arguments' is not allowed in a class field or a static block", usage.span);
        }
        let resolution = self.tree.resolve(usage.scope, usage.name);
        for object in resolution.objects {
            self.note_use(object, Use { kind: UseKind::Internal, ..usage });
        }
        if let Some(variable) = resolution.variable {
            self.note_use(variable, usage);
        }
    }

    pub fn note_use(&mut self, id: VariableId, usage: Use) {
        let tree = &mut self.tree;
        let scope = tree[id].scope;
        let is_remote = tree[scope].frame != tree[usage.scope].frame;
        tree[id].is_captured |= is_remote;
        if usage.kind != UseKind::Initialize {
            tree[id].last_use = tree[id].last_use.max(if is_remote { AFTER_ALL } else { usage.span.start });
            tree[id].needs_hole |= tree.may_be_uninitialized(id, usage.scope, usage.span.start);
        }
        let is_constant = tree[id].kind.is_read_only();
        if usage.kind == UseKind::Initialize || usage.kind == UseKind::Write && !is_constant {
            tree[id].writes.push(usage.span.start);
            tree[id].is_reassigned |= is_remote || usage.loop_depth > tree[scope].loop_depth;
        }
        if usage.name == ARGUMENTS && usage.kind != UseKind::ReadProperty {
            let function = tree.receiver_scope(usage.scope);
            let statement = if tree[usage.scope].frame == function { usage.statement } else { 0 };
            tree[function].arguments_escape_at = tree[function].arguments_escape_at.min(statement);
        }
    }

    fn lay_out(&mut self, id: ScopeId) {
        let tree = &mut self.tree;
        let members = std::mem::take(&mut tree[id].variables);
        let scope = &tree[id];
        let reaches_eval = scope.reaches_eval;
        let is_script = scope.kind == ScopeKind::Script;
        let may_alias = scope.arguments.is_some() && !scope.is_strict && scope.traits.has_simple_parameters;
        // What others do to the object cannot show in a parameter that is no longer used by the time that they get it.
        let is_observable =
            |parameter: &Variable| reaches_eval || parameter.last_use >= scope.arguments_escape_at.max(1);
        let is_mapped = may_alias
            && members.iter().map(|&member| &tree[member]).any(|variable| {
                variable.kind == VariableKind::Parameter && (is_observable(variable) || variable.writes.len() > 1)
            });
        for &member in &members {
            let variable = &mut tree[member];
            variable.writes.sort_unstable();
            let is_aliased = is_mapped && variable.kind == VariableKind::Parameter;
            let is_visible = reaches_eval && (!is_script || variable.kind == VariableKind::Internal);
            let is_writable = matches!(
                variable.kind,
                VariableKind::Var
                    | VariableKind::Parameter
                    | VariableKind::Let
                    | VariableKind::BlockFunction
                    | VariableKind::CatchParameter
            );
            variable.holds_only_primitives = !reaches_eval
                && matches!(variable.kind, VariableKind::Var | VariableKind::Let | VariableKind::Const)
                && variable.writes.iter().all(|position| self.primitive_writes.contains(position));
            variable.is_captured |= is_visible || is_aliased;
            variable.needs_hole |= is_visible && variable.initialized_at != 0;
            variable.is_reassigned |= variable.writes.len() > 1 || is_writable && (is_visible || is_aliased);
        }
        let mut captured: Vec<_> = members.iter().copied().filter(|&member| tree[member].is_captured).collect();
        captured.sort_by_key(|&member| !tree[member].needs_hole);
        for (slot, &member) in captured.iter().enumerate() {
            tree[member].slot = slot as u32;
        }
        let scope = &mut tree[id];
        scope.variables = members;
        scope.has_mapped_arguments = is_mapped;
        scope.has_context |= !captured.is_empty();
    }

    pub fn fail(&mut self, message: impl Into<String>, span: Span) {
        self.error.get_or_insert_with(|| CompileError { message: message.into(), span });
    }
}

/// The message for using something implicit where nothing provides it, which only `eval` code gets as far as doing.
fn misplaced(name: &str) -> String {
    match name {
        NEW_TARGET => "new.target is not allowed outside a function".into(),
        CALLEE | HOME => "'super' is not allowed here".into(),
        _ => format!("Private field '{name}' must be declared in an enclosing class"),
    }
}
