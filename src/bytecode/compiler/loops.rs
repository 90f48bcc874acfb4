//! Loops. Each is `header: test and exit; body; update; JumpLoop header`.

use oxc_ast::ast::*;

use super::emitter::Emitter;
use super::patterns::Target;
use super::references::Key;
use super::scopes::ScopeKind;
use super::syntax::span_of;
use crate::bytecode::{BinaryOp, Reg, RuntimeFunction, Span, UnaryOp};

impl<'a> Emitter<'a> {
    pub fn test_first_loop(
        &mut self,
        labels: &[&'a str],
        test: Option<&'a Expression<'a>>,
        body: &'a Statement<'a>,
        update: impl FnOnce(&mut Self),
    ) {
        self.breakable(&[], true, |this, end| {
            this.repeat(|this| {
                test.into_iter().for_each(|test| this.branch(test, false, end));
                this.loop_body(labels, body);
                update(this);
            })
        });
    }

    pub fn do_while_statement(&mut self, statement: &'a DoWhileStatement<'a>, labels: &[&'a str]) {
        self.breakable(&[], true, |this, end| {
            this.repeat(|this| {
                this.loop_body(labels, &statement.body);
                this.branch(&statement.test, false, end);
            })
        });
    }

    pub fn for_statement(&mut self, statement: &'a ForStatement<'a>, labels: &[&'a str]) {
        self.in_scope(ScopeKind::Block, statement.span.start, |this| {
            let functions_before = this.code.functions.len() + this.code.eval_scopes.len();
            match &statement.init {
                Some(ForStatementInit::VariableDeclaration(declaration)) => this.variable_declaration(declaration),
                Some(expression) => this.effect(expression.to_expression()),
                None => {}
            }
            if this.code.functions.len() + this.code.eval_scopes.len() > functions_before {
                this.renew_context();
            }
            this.test_first_loop(labels, statement.test.as_ref(), &statement.body, |this| {
                this.renew_context();
                statement.update.iter().for_each(|update| this.effect(update));
            });
        });
    }

    /// Evaluates what a `for`-`in` or `for`-`of` goes through, into a fresh register.
    fn loop_subject(&mut self, start: u32, subject: &'a Expression<'a>) -> Reg {
        let value = self.temporary();
        self.in_scope(ScopeKind::LoopHead, start, |this| this.evaluate(value, subject));
        value
    }

    /// One turn of a `for`-`in` or `for`-`of`, with `value` for its variable.
    fn loop_turn(
        &mut self,
        start: u32,
        left: &'a ForStatementLeft<'a>,
        value: Reg,
        body: &'a Statement<'a>,
        labels: &[&'a str],
    ) {
        self.in_scope(ScopeKind::Block, start, |this| {
            let target = match left {
                ForStatementLeft::VariableDeclaration(it) => {
                    Target::of_binding(&it.declarations[0].id, !it.kind.is_var())
                }
                _ => Target::of_assignment(left.to_assignment_target()),
            };
            this.assign(&target, value, Span::default());
            this.loop_body(labels, body);
        });
    }

    pub fn for_in_statement(&mut self, statement: &'a ForInStatement<'a>, labels: &[&'a str]) {
        if let ForStatementLeft::VariableDeclaration(declaration) = &statement.left
            && declaration.kind.is_var()
        {
            self.variable_declaration(declaration);
        }
        // These three lie in a row, as the arguments of each turn's check.
        let (object, key, keys) =
            (self.loop_subject(statement.span.start, &statement.right), self.temporary(), self.temporary());
        let (count, index) = (self.temporary(), self.fresh(0));
        self.call_runtime(keys, RuntimeFunction::ForInKeys, &[object.into()]);
        self.get_named(count, keys, "length");
        self.breakable(&[], true, |this, end| {
            this.repeat(|this| {
                let test = this.temporary();
                this.binary(BinaryOp::LessThan, test, index, count);
                this.jump_if(test, false, end);
                this.get_property(key, keys, Key::Computed(index));
                this.block(|this, deleted| {
                    this.call_runtime(test, RuntimeFunction::ForInHas, &[object.into(), key.into(), keys.into()]);
                    this.jump_if(test, false, deleted);
                    this.loop_turn(statement.span.start, &statement.left, key, &statement.body, labels);
                });
                this.unary(UnaryOp::Increment, index, index);
            })
        });
    }

    pub fn for_of_statement(&mut self, statement: &'a ForOfStatement<'a>, labels: &[&'a str]) {
        let (whole, origin) = (self.span, span_of(&statement.right));
        self.span = origin;
        let (iteration, value) = match &statement.right {
            Expression::V8IntrinsicExpression(open) if open.name.name == "Iterating" => {
                (self.adopt_iterator(&open.arguments), self.temporary())
            }
            subject => {
                let iterable = self.loop_subject(statement.span.start, subject);
                if statement.r#await {
                    (self.begin_protocol(iterable, origin, true), iterable)
                } else {
                    (self.begin_iteration(iterable, origin), iterable)
                }
            }
        };
        self.breakable(&[], true, |this, end| {
            let mut exits = None;
            this.repeat(|this| {
                this.step(iteration, Some(value), end);
                exits = Some(this.guarded(value, |this| {
                    this.loop_turn(statement.span.start, &statement.left, value, &statement.body, labels)
                }));
                this.span = whole;
            });
            this.span = origin;
            exits
                .into_iter()
                .for_each(|(handler, routes)| this.close_on_exits(iteration, None, value, handler, routes));
        });
    }
}
