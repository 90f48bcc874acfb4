//! Generators and async functions.
//!
//! Calling one binds its parameters, makes a closure for its body, and hands that to the standard library. The library
//! resumes the body by calling it with a mode, a value and the point to go on from, and a record as its receiver. To
//! suspend, the body stores its next point in the record and returns. A body that returns without doing so has ended.

use std::rc::Rc;

use oxc_ast::ast::{Expression, YieldExpression};

use super::control::Exit;
use super::emitter::{Emitter, Label};
use super::functions::Naming;
use super::resumption::{self, Suspension};
use super::scopes::{ScopeId, ScopeKind};
use super::syntax::{FunctionSyntax, span_of};
use crate::bytecode::{BinaryOp, Constant, FunctionCode, FunctionKind, Literal, Op, Reg, ValueTest};
use crate::heap::RESUME_POINT;

/// The parameters of a body.
pub const MODE: Reg = Reg::FIRST_PARAMETER;
pub const VALUE: Reg = Reg(MODE.0 + 1);
pub const POINT: Reg = Reg(MODE.0 + 2);

/// The modes. Only the first is falsy.
const NEXT: i32 = 0;
const THROW: i32 = 1;
const RETURN: i32 = 2;

/// The numbers of this protocol, which the standard library has as constants: the modes, and the special points.
pub fn library_constant(name: &str) -> Option<i32> {
    Some(match name {
        "NEXT" => NEXT,
        "THROW" => THROW,
        "RETURN" => RETURN,
        "UNSTARTED" => 0,
        "RUNNING" => -1,
        "FINISHED" => -2,
        _ => return None,
    })
}

/// The body being compiled.
pub struct Coroutine {
    kind: FunctionKind,
    suspensions: Vec<Suspension>,
}

impl<'a> Emitter<'a> {
    pub fn coroutine_function(&mut self, syntax: FunctionSyntax<'a>) {
        let kind = self.code.kind;
        self.enter_function(syntax);
        let result = self.temporary();
        let start = (kind == FunctionKind::Async).then(|| self.begin_try());
        self.bind_parameters(syntax.parameters);
        let handler = start.map(|start| self.end_try(start, result));

        let scope = self.tree.scope_at(syntax.span.start, ScopeKind::Body).expect("the analysis made it");
        let (code, _) = self.resumable_body(scope, kind, |body| body.function_body(syntax));
        self.create_closure(result, code, &Naming::Anonymous);

        match kind {
            FunctionKind::Async => self.call_library(result, "startAsyncFunction", &[result.into()]),
            FunctionKind::Generator => {
                self.call_library(result, "createGenerator", &[Reg::CALLEE.into(), result.into()])
            }
            _ => self.call_library(result, "createAsyncGenerator", &[Reg::CALLEE.into(), result.into()]),
        }
        self.emit(Op::Return { value: result });
        if let Some(handler) = handler {
            self.bind_handler(handler);
            self.call_library(result, "createRejectedPromise", &[result.into()]);
            self.emit(Op::Return { value: result });
        }
    }

    /// Compiles a body that saves its registers in the first context that this function makes. Also says if it suspends.
    pub fn resumable_body(
        &mut self,
        scope: ScopeId,
        kind: FunctionKind,
        emit: impl FnOnce(&mut Self),
    ) -> (FunctionCode, bool) {
        let mut body = Emitter::new(self.unit, scope, FunctionKind::Method, self.code.span, POINT.0 + 1 - MODE.0);
        body.code.display_name = self.code.display_name.clone();
        body.coroutine = Some(Coroutine { kind, suspensions: Vec::new() });
        emit(&mut body);
        let suspensions = body.coroutine.take().map(|coroutine| coroutine.suspensions).unwrap_or_default();
        let point = body.constant(Constant::InternalName(RESUME_POINT.into()));
        body.code.is_resumable = true;
        let mut code = body.finish();
        if self.unit.error.get().is_none() {
            let save_area = Rc::get_mut(&mut self.code.scopes[0]).expect("only this function has its layout so far");
            resumption::make_resumable(&mut code, &suspensions, self.tree, save_area, point);
        }
        (code, !suspensions.is_empty())
    }

    pub fn is_async_generator(&self) -> bool {
        self.coroutine.as_ref().is_some_and(|coroutine| coroutine.kind == FunctionKind::AsyncGenerator)
    }

    /// Returns `value` to the library, and goes on when resumed, with [`MODE`] and [`VALUE`] set.
    ///
    /// `is_special` makes the point odd: an `await`, or in a plain generator a result that `yield*` passes on whole.
    fn suspend(&mut self, value: Reg, is_special: bool) {
        if self.coroutine.is_none() {
            // oxc overlooks those in a rest parameter.
            self.fail("`await` and `yield` are not allowed in parameters");
        }
        let (pc, is_reachable) = (self.pc(), self.is_reachable());
        if let Some(coroutine) = self.coroutine.as_mut().filter(|_| is_reachable) {
            coroutine.suspensions.push(Suspension { pc, value, is_special, owners: self.owners.clone() });
        }
        // This holds the place, and tells liveness what is read and written.
        self.emit(Op::Move { dst: VALUE, src: value });
    }

    pub fn await_value(&mut self, dst: Reg, value: Reg) {
        self.suspend(value, true);
        self.block(|this, fulfilled| {
            this.jump_if(MODE, false, fulfilled);
            this.emit(Op::Throw { value: VALUE });
        });
        self.copy(dst, VALUE);
    }

    fn jump_unless_throwing(&mut self, mode: Reg, target: Label) {
        self.with_temporaries(|this| {
            let test = this.fresh(THROW);
            this.binary(BinaryOp::StrictEqual, test, mode, test);
            this.jump_if(test, false, target);
        });
    }

    pub fn yield_expression(&mut self, dst: Reg, expression: &'a YieldExpression<'a>) {
        let mut value = match &expression.argument {
            Some(iterable) if expression.delegate => return self.delegate(dst, iterable),
            Some(argument) => self.value(argument),
            None => self.fresh(Literal::Undefined),
        };
        let is_async = self.is_async_generator();
        if is_async {
            let settled = self.scratch_for(value);
            self.await_value(settled, value);
            value = settled;
        }
        self.suspend(value, false);
        self.block(|this, proceeding| {
            this.jump_if(MODE, false, proceeding);
            this.block(|this, returning| {
                this.jump_unless_throwing(MODE, returning);
                this.emit(Op::Throw { value: VALUE });
            });
            if is_async {
                this.await_value(VALUE, VALUE);
            }
            this.leave(Exit::Return, VALUE);
        });
        self.copy(dst, VALUE);
    }

    /// `yield* iterable`.
    fn delegate(&mut self, dst: Reg, iterable: &'a Expression<'a>) {
        let is_async = self.is_async_generator();
        let source = self.value(iterable);
        let iteration = self.begin_protocol(source, span_of(iterable), is_async);
        let (mode, received, result) = (self.fresh(NEXT), self.fresh(Literal::Undefined), self.temporary());
        self.block(|this, done| {
            this.repeat(|this| {
                this.block(|this, called| {
                    let method = this.temporary();
                    this.block(|this, proceeding| {
                        this.jump_if(mode, false, proceeding);
                        this.block(|this, found| {
                            this.block(|this, returning| {
                                this.jump_unless_throwing(mode, returning);
                                this.get_named(method, iteration.iterator, "throw");
                                this.jump_if_is(method, ValueTest::Nullish, false, found);
                                this.close_iteration(iteration, None, false);
                                this.throw_type_error("The iterator does not provide a 'throw' method");
                            });
                            this.get_named(method, iteration.iterator, "return");
                            this.jump_if_is(method, ValueTest::Nullish, false, found);
                            if is_async {
                                this.await_value(received, received);
                            }
                            this.leave(Exit::Return, received);
                        });
                        this.call(result, method, &[iteration.iterator.into(), received.into()]);
                        this.jump(called);
                    });
                    this.call(result, iteration.next, &[iteration.iterator.into(), received.into()]);
                });
                this.check_iterator_result(result, is_async);
                this.get_named(received, result, "done");
                this.jump_if(received, true, done);
                this.pass_on(result, mode, received);
            })
        });
        self.get_named(result, result, "value");
        self.block(|this, proceeding| {
            this.jump_if(mode, false, proceeding);
            this.block(|this, returning| {
                this.jump_unless_throwing(mode, returning);
                this.jump(proceeding);
            });
            this.leave(Exit::Return, result);
        });
        self.copy(dst, result);
    }

    /// Yields an inner iterator's `result`, and takes the `mode` and the value `received` for its next step.
    fn pass_on(&mut self, result: Reg, mode: Reg, received: Reg) {
        let is_async = self.is_async_generator();
        if is_async {
            self.get_named(result, result, "value");
        }
        self.suspend(result, !is_async);
        self.copy(mode, MODE);
        self.copy(received, VALUE);
        if is_async {
            // A value to return is awaited first, and if it is rejected the reason is thrown in instead.
            self.block(|this, settled| {
                this.jump_if(mode, false, settled);
                this.block(|this, returning| {
                    this.jump_unless_throwing(mode, returning);
                    this.jump(settled);
                });
                this.suspend(received, true);
                this.copy(received, VALUE);
                this.jump_if(MODE, false, settled);
                this.load(mode, THROW);
            });
        }
    }
}
