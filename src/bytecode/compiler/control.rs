//! `break`, `continue`, `return` and `try`: leaving statements by way of whatever must run first.

use oxc_ast::ast::*;

use super::emitter::{Emitter, Label, PendingHandler};
use super::patterns::Target;
use super::scopes::ScopeKind;
use crate::bytecode::{Literal, Op, Reg, Span};

/// A statement around the code being compiled, which jumps may name or must pass through.
pub enum Control<'a> {
    Break {
        labels: Vec<&'a str>,
        takes_unlabelled: bool,
        target: Label,
    },
    Continue {
        labels: Vec<&'a str>,
        target: Label,
    },
    /// Something runs on the way out. A returned value waits in `value` meanwhile.
    Cleanup {
        value: Reg,
        routes: Vec<Route>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// To the target of the control at `depth`.
    Jump {
        depth: usize,
        target: Label,
    },
    Return,
}

/// An exit that was diverted to `label`, where a cleanup runs and then takes it up again.
pub struct Route {
    pub exit: Exit,
    pub label: Label,
}

impl<'a> Emitter<'a> {
    /// Runs `emit` inside a statement that `break` can leave.
    pub fn breakable(&mut self, labels: &[&'a str], takes_unlabelled: bool, emit: impl FnOnce(&mut Self, Label)) {
        self.block(|this, target| {
            this.controls.push(Control::Break { labels: labels.to_vec(), takes_unlabelled, target });
            emit(this, target);
            this.controls.pop();
        });
    }

    /// The body of a loop, which `continue` can leave.
    pub fn loop_body(&mut self, labels: &[&'a str], body: &'a Statement<'a>) {
        self.block(|this, target| {
            this.controls.push(Control::Continue { labels: labels.to_vec(), target });
            this.statement(body);
            this.controls.pop();
        });
    }

    /// Where a `break` or `continue` statement goes.
    pub fn exit_of(&self, statement: &Statement) -> Option<Exit> {
        let (label, is_break) = match statement {
            Statement::BreakStatement(statement) => (&statement.label, true),
            Statement::ContinueStatement(statement) => (&statement.label, false),
            _ => return None,
        };
        let is_named = |labels: &[&str], unlabelled| {
            label.as_ref().map_or(unlabelled, |label| labels.contains(&label.name.as_str()))
        };
        self.controls.iter().enumerate().rev().find_map(|(depth, control)| {
            let target = match control {
                Control::Break { labels, takes_unlabelled, target }
                    if is_break && is_named(labels, *takes_unlabelled) =>
                {
                    target
                }
                Control::Continue { labels, target } if !is_break && is_named(labels, true) => target,
                _ => return None,
            };
            Some(Exit::Jump { depth, target: *target })
        })
    }

    /// The label to which `exit` goes first, and the register in which a returned value must be by then.
    pub fn first_stop(&mut self, exit: Exit) -> Option<(Label, Option<Reg>)> {
        let fresh = self.label();
        let (depth, end) = match exit {
            Exit::Jump { depth, target } => (depth, Some((target, None))),
            Exit::Return => (0, None),
        };
        for control in self.controls[depth..].iter_mut().rev() {
            if let Control::Cleanup { value, routes } = control {
                let label = routes.iter().find(|route| route.exit == exit).map_or(fresh, |route| route.label);
                if label == fresh {
                    routes.push(Route { exit, label });
                }
                return Some((label, Some(*value).filter(|_| exit == Exit::Return)));
            }
        }
        end
    }

    /// Takes an exit. Only a return looks at `value`.
    pub fn leave(&mut self, exit: Exit, value: Reg) {
        match self.first_stop(exit) {
            Some((label, waiting)) => {
                waiting.into_iter().for_each(|waiting| self.copy(waiting, value));
                self.jump(label);
            }
            None => self.emit(Op::Return { value }),
        }
    }

    /// Runs `emit`, and diverts the exits from it. A returned value is put in `value`.
    pub fn diverting(&mut self, value: Reg, emit: impl FnOnce(&mut Self)) -> Vec<Route> {
        self.controls.push(Control::Cleanup { value, routes: Vec::new() });
        self.with_temporaries(emit);
        match self.controls.pop() {
            Some(Control::Cleanup { routes, .. }) => routes,
            _ => unreachable!("controls are popped as they were pushed"),
        }
    }

    /// The same, and also catches what it throws, in `value` too.
    pub fn guarded(&mut self, value: Reg, emit: impl FnOnce(&mut Self)) -> (PendingHandler, Vec<Route>) {
        let start = self.begin_try();
        let routes = self.diverting(value, emit);
        (self.end_try(start, value), routes)
    }

    pub fn try_statement(&mut self, statement: &'a TryStatement<'a>) {
        let Some(finalizer) = &statement.finalizer else { return self.try_catch(statement) };
        // The finalizer is compiled once. `way_out` is the number of a route, or one of the two beyond them.
        let (way_out, value) = (self.temporary(), self.temporary());
        let (handler, routes) = self.guarded(value, |this| this.try_catch(statement));
        let (thrown, normal) = (routes.len() as i32, routes.len() as i32 + 1);
        let mut continuations = Vec::new();
        self.block(|this, finally| {
            let mut enter = |this: &mut Self, number: i32, has_value: bool| {
                if this.is_reachable() {
                    continuations.push(number);
                }
                if !has_value {
                    this.load(value, Literal::Undefined);
                }
                this.load(way_out, number);
                this.jump(finally);
            };
            enter(this, normal, false);
            for (number, route) in routes.iter().enumerate() {
                this.bind(route.label);
                enter(this, number as i32, route.exit == Exit::Return);
            }
            this.bind_handler(handler);
            enter(this, thrown, true);
        });
        self.finalizer(finalizer);

        // The first way out is the one that `Switch` falls through to, and stands in for those that nothing takes.
        let labels: Vec<Label> = continuations.iter().map(|_| self.label()).collect();
        let label_of = |number| labels[continuations.iter().position(|&taken| taken == number).unwrap_or(0)];
        if labels.len() > 1 {
            self.switch(way_out, 0, &(0..=thrown).map(label_of).collect::<Vec<_>>());
        }
        self.block(|this, end| {
            for (&number, &label) in continuations.iter().zip(&labels) {
                this.bind(label);
                match routes.get(number as usize) {
                    Some(route) => this.leave(route.exit, value),
                    None if number == thrown => this.emit(Op::Throw { value }),
                    None => this.jump(end),
                }
            }
        });
    }

    /// A `finally` block, whose value counts only if it ends abruptly.
    fn finalizer(&mut self, block: &'a BlockStatement<'a>) {
        let saved = self.completion.map(|completion| (completion, self.fresh(completion)));
        self.reset_completion();
        self.block_statement(block);
        saved.into_iter().for_each(|(completion, saved)| self.copy(completion, saved));
    }

    fn try_catch(&mut self, statement: &'a TryStatement<'a>) {
        let Some(clause) = &statement.handler else { return self.block_statement(&statement.block) };
        self.block(|this, end| {
            let exception = this.temporary();
            let start = this.begin_try();
            this.block_statement(&statement.block);
            let handler = this.end_try(start, exception);
            this.jump(end);
            this.bind_handler(handler);
            this.in_scope(ScopeKind::Catch, clause.span.start, |this| {
                if let Some(parameter) = &clause.param {
                    this.assign(&Target::of_binding(&parameter.pattern, true), exception, Span::default());
                }
                this.reset_completion();
                this.block_statement(&clause.body);
            });
        });
    }
}
