//! Statements and declarations, but for loops and `try`.

use oxc_ast::ast::*;

use super::control::Exit;
use super::emitter::{Emitter, Label};
use super::functions::Naming;
use super::patterns::Target;
use super::references::{Binding, Place};
use super::scopes::{DYNAMIC_OBJECT, ScopeKind};
use super::syntax::*;
use crate::bytecode::{BinaryOp, Literal, Op, Reg, RuntimeFunction, Span};

/// Fewer cases than this are compared one by one.
const MIN_TABLE_CASES: usize = 4;
/// How many entries a jump table may have for each case.
const MAX_TABLE_SPARSENESS: i64 = 8;

impl<'a> Emitter<'a> {
    /// Makes the functions that `statements` declare, as happens on entering their scope.
    pub fn hoist_functions(&mut self, statements: &'a [Statement<'a>]) {
        for function in statements.iter().filter_map(declared_function) {
            let name = declared_name(function);
            self.at(function.id.as_ref().map_or(span_of(function), span_of), |this| {
                let reference = match this.tree[this.scope].kind {
                    ScopeKind::Block | ScopeKind::Switch => this.fresh_reference(name, this.span),
                    _ => this.var_reference(name, this.span),
                };
                let closure = this.plain_register(reference).unwrap_or_else(|| this.temporary());
                this.function_expression(closure, function, &Naming::of(name));
                this.store_reference(reference, closure);
            });
        }
    }

    pub fn statement_list(&mut self, statements: &'a [Statement<'a>]) {
        self.hoist_functions(statements);
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub fn block_statement(&mut self, block: &'a BlockStatement<'a>) {
        self.in_scope(ScopeKind::Block, block.span.start, |this| this.statement_list(&block.body));
    }

    pub fn statement(&mut self, statement: &'a Statement<'a>) {
        self.labelled_statement(statement, &[]);
    }

    pub fn reset_completion(&mut self) {
        self.completion.into_iter().for_each(|completion| self.load(completion, Literal::Undefined));
    }

    fn labelled_statement(&mut self, statement: &'a Statement<'a>, labels: &[&'a str]) {
        if !self.is_reachable() {
            return;
        }
        self.at(span_of(statement), |this| {
            if is_compound(statement) {
                this.reset_completion();
            }
            this.dispatch_statement(statement, labels);
        });
    }

    fn dispatch_statement(&mut self, statement: &'a Statement<'a>, labels: &[&'a str]) {
        match statement {
            Statement::ExpressionStatement(it) => match self.completion {
                Some(completion) => self.evaluate(completion, &it.expression),
                None => self.effect(&it.expression),
            },
            Statement::VariableDeclaration(it) => self.variable_declaration(it),
            Statement::FunctionDeclaration(it) => self.publish_block_function(it),
            Statement::ClassDeclaration(it) => self.class_declaration(it),
            Statement::ExportDeclaration(it) => match &it.declaration {
                Declaration::VariableDeclaration(variables) => self.variable_declaration(variables),
                Declaration::ClassDeclaration(class) => self.class_declaration(class),
                _ => {}
            },
            Statement::ExportDefaultDeclaration(it) => self.export_default(it),
            Statement::BlockStatement(it) => self.block_statement(it),
            Statement::IfStatement(it) => self.if_statement(it),
            Statement::SwitchStatement(it) => self.switch_statement(it),
            Statement::TryStatement(it) => self.try_statement(it),
            Statement::WhileStatement(it) => self.test_first_loop(labels, Some(&it.test), &it.body, |_| {}),
            Statement::DoWhileStatement(it) => self.do_while_statement(it, labels),
            Statement::ForStatement(it) => self.for_statement(it, labels),
            Statement::ForInStatement(it) => self.for_in_statement(it, labels),
            Statement::ForOfStatement(it) => self.for_of_statement(it, labels),
            Statement::LabeledStatement(it) => {
                let name = it.label.name.as_str();
                self.breakable(&[name], false, |this, _| {
                    this.labelled_statement(&it.body, &[labels, &[name]].concat())
                });
            }
            Statement::BreakStatement(_) | Statement::ContinueStatement(_) => match self.exit_of(statement) {
                Some(exit) => self.leave(exit, Reg::CALLEE),
                // oxc looks past arrow functions, and takes any statement with two labels for a loop.
                None if matches!(statement, Statement::BreakStatement(_)) => {
                    self.fail("Illegal break statement: this function has nothing around it to leave")
                }
                None => self.fail("Illegal continue statement: this function has no such loop around it"),
            },
            Statement::ReturnStatement(it) => self.return_statement(it.argument.as_ref()),
            Statement::ThrowStatement(it) => {
                let value = self.value(&it.argument);
                self.emit(Op::Throw { value });
            }
            Statement::WithStatement(it) => {
                let object = self.temporary();
                self.evaluate(object, &it.object);
                self.call_runtime(object, RuntimeFunction::ToObject, &[object.into()]);
                self.in_scope(ScopeKind::With, it.span.start, |this| {
                    this.initialize_internal(DYNAMIC_OBJECT, object);
                    this.statement(&it.body);
                });
            }
            _ => {}
        }
    }

    pub fn return_statement(&mut self, argument: Option<&'a Expression<'a>>) {
        let mut value = match argument {
            // Each arm returns by itself, which spares a jump and a merge.
            Some(Expression::ConditionalExpression(choice)) => {
                let arm = |expression| move |this: &mut Self| this.return_statement(Some(expression));
                return self.choose(&choice.test, arm(&choice.consequent), arm(&choice.alternate));
            }
            Some(argument) => self.value(argument),
            None => self.fresh(Literal::Undefined),
        };
        if argument.is_some() && self.is_async_generator() {
            let settled = self.temporary();
            self.await_value(settled, value);
            value = settled;
        }
        self.leave(Exit::Return, value);
    }

    pub fn variable_declaration(&mut self, declaration: &'a VariableDeclaration<'a>) {
        let is_fresh = !declaration.kind.is_var();
        for declarator in &declaration.declarations {
            let target = Target::of_binding(&declarator.id, is_fresh);
            self.at(span_of(declarator), |this| match &declarator.init {
                Some(initializer) => match this.reference_to(&target, Span::default()) {
                    Some(reference) => _ = this.assign_expression(reference, initializer, &target.naming()),
                    None => {
                        let value = this.operand(initializer, span_of(&declarator.id));
                        this.assign(&target, value, span_of(initializer));
                    }
                },
                None if is_fresh => this.fill(&target, None, |this, dst| this.load(dst, Literal::Undefined)),
                None => {}
            });
        }
    }

    fn class_declaration(&mut self, class: &'a Class<'a>) {
        let Some(name) = &class.id else { return };
        let constructor = self.temporary();
        self.class(constructor, class, &Naming::Anonymous);
        let reference = self.fresh_reference(&name.name, span_of(name));
        self.store_reference(reference, constructor);
    }

    /// Annex B: reaching the declaration of a function in a block gives it to the `var` of the same name.
    fn publish_block_function(&mut self, function: &Function) {
        let Some(name) =
            function.id.as_ref().filter(|_| self.tree.hoisted_block_functions.contains(&function.span.start))
        else {
            return;
        };
        let local = self.name_reference(&name.name, span_of(name));
        let value = self.read_reference(local);
        let reference = self.var_reference(&name.name, span_of(name));
        match reference.place {
            Place::Binding(Binding::Global(name)) => {
                self.perform(RuntimeFunction::StoreBlockFunction, &[name.into(), value.into()])
            }
            _ => self.store_reference(reference, value),
        }
    }

    fn if_statement(&mut self, statement: &'a IfStatement<'a>) {
        // `if (test) break` and `if (test) continue` need only the one jump.
        let exit = statement.consequent.get_one_child().and_then(|only| self.exit_of(only));
        if let Some((target, _)) = exit.and_then(|exit| self.first_stop(exit)) {
            self.branch(&statement.test, true, target);
            return statement.alternate.iter().for_each(|alternate| self.if_branch(alternate));
        }
        match &statement.alternate {
            Some(alternate) => self.choose(
                &statement.test,
                |this| this.if_branch(&statement.consequent),
                |this| this.if_branch(alternate),
            ),
            None => self.block(|this, end| {
                this.branch(&statement.test, false, end);
                this.if_branch(&statement.consequent);
            }),
        }
    }

    fn if_branch(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::FunctionDeclaration(function) => self.in_scope(ScopeKind::Block, function.span.start, |this| {
                this.statement_list(std::slice::from_ref(statement))
            }),
            _ => self.statement(statement),
        }
    }

    fn switch_statement(&mut self, statement: &'a SwitchStatement<'a>) {
        let cases = &statement.cases;
        let last_test = cases.iter().rev().find_map(|case| case.test.as_ref().filter(|test| self.fold(test).is_none()));
        let tests =
            Span { start: span_of(&statement.discriminant).end, end: last_test.map_or(0, |test| span_of(test).end) };
        let value = self.operand(&statement.discriminant, tests);
        self.in_scope(ScopeKind::Switch, statement.span.start, |this| {
            cases.iter().for_each(|case| this.hoist_functions(&case.consequent));
            this.breakable(&[], true, |this, end| {
                let labels: Vec<Label> = cases.iter().map(|_| this.label()).collect();
                let default = cases.iter().position(SwitchCase::is_default_case).map_or(end, |index| labels[index]);
                let tests: Vec<_> =
                    cases.iter().zip(&labels).filter_map(|(case, &label)| Some((case.test.as_ref()?, label))).collect();
                if this.jump_table(value, &tests, default).is_none() {
                    for (test, label) in tests {
                        this.at(span_of(test), |this| {
                            let equal = this.temporary();
                            let candidate = this.first_operand(equal, test);
                            this.binary(BinaryOp::StrictEqual, equal, value, candidate);
                            this.jump_if(equal, true, label);
                        });
                    }
                }
                this.jump(default);
                for (case, label) in cases.iter().zip(labels) {
                    this.bind(label);
                    case.consequent.iter().for_each(|statement| this.statement(statement));
                }
            });
        });
    }

    /// Dispatches through a table, if the cases are enough integers that lie close together.
    fn jump_table(&mut self, value: Reg, tests: &[(&Expression, Label)], default: Label) -> Option<()> {
        let cases: Vec<(i32, Label)> =
            tests.iter().map(|(test, label)| Some((self.fold(test)?.as_int()?, *label))).collect::<Option<_>>()?;
        let first = cases.iter().map(|case| case.0).min()?;
        let size = cases.iter().map(|case| i64::from(case.0) - i64::from(first) + 1).max()?;
        (cases.len() >= MIN_TABLE_CASES && size <= cases.len() as i64 * MAX_TABLE_SPARSENESS).then(|| {
            let mut table = vec![default; size as usize];
            for (number, label) in cases.into_iter().rev() {
                table[(number - first) as usize] = label;
            }
            self.switch(value, first, &table);
        })
    }
}

/// Whether a statement's value is `undefined` unless a statement inside it gives one.
pub fn is_compound(statement: &Statement) -> bool {
    statement.is_iteration_statement()
        || matches!(
            statement,
            Statement::IfStatement(_)
                | Statement::SwitchStatement(_)
                | Statement::TryStatement(_)
                | Statement::WithStatement(_)
        )
}
