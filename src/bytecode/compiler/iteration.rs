//! The iteration protocol, and the path by index that replaces it for a pristine array.

use oxc_ast::ast::{Argument, Expression};

use super::control::Route;
use super::emitter::{Emitter, Label, PendingHandler};
use super::references::Key;
use super::syntax::span_of;
use crate::bytecode::{BinaryOp, Constant, Op, Reg, RuntimeFunction, Span, UnaryOp, ValueTest};

const NOT_ITERABLE: &str = "is not iterable (cannot read property Symbol(Symbol.iterator))";

/// The registers of an iteration that is under way.
#[derive(Clone, Copy)]
pub struct Iteration {
    /// The iterator, or the array that is read by index.
    pub iterator: Reg,
    /// The iterator's `next` method, or the index.
    pub next: Reg,
    /// Tells the two apart, where both are possible.
    by_index: Option<Reg>,
    is_async: bool,
}

impl<'a> Emitter<'a> {
    /// Starts to iterate `iterable`, which came from the source at `origin`.
    pub fn begin_iteration(&mut self, iterable: Reg, origin: Span) -> Iteration {
        let by_index = self.temporary();
        let iteration = Iteration {
            iterator: self.fresh(iterable),
            next: self.fresh(0),
            by_index: Some(by_index),
            is_async: false,
        };
        self.unary(UnaryOp::IsPristineArray, by_index, iterable);
        self.block(|this, ready| {
            this.jump_if(by_index, true, ready);
            this.get_iterator(iteration, iterable, origin);
        });
        iteration
    }

    /// The same, but always through the protocol.
    pub fn begin_protocol(&mut self, iterable: Reg, origin: Span, is_async: bool) -> Iteration {
        let iteration = Iteration { iterator: self.temporary(), next: self.temporary(), by_index: None, is_async };
        self.with_temporaries(|this| this.get_iterator(iteration, iterable, origin));
        iteration
    }

    /// Takes over the iterator and the `next` method that `%Iterating` names.
    pub fn adopt_iterator(&mut self, parts: &'a [Argument<'a>]) -> Iteration {
        let [iterator, next] = [0, 1].map(|index| self.value(parts[index].to_expression()));
        Iteration { iterator, next, by_index: None, is_async: false }
    }

    fn get_iterator(&mut self, Iteration { iterator, next, is_async, .. }: Iteration, iterable: Reg, origin: Span) {
        if is_async {
            let description = self.string(self.quote(origin));
            self.call_library(iterator, "getAsyncIterator", &[iterable.into(), description.into()]);
        } else {
            let method = self.temporary();
            self.block(|this, found| {
                this.block(|this, missing| {
                    this.jump_if_is(iterable, ValueTest::Nullish, true, missing);
                    let name = this.constant(Constant::WellKnownSymbol("iterator".into()));
                    this.get_property(method, iterable, Key::Named(name));
                    this.jump_if_is(method, ValueTest::Callable, true, found);
                });
                // Handing the value to the error hinders the optimizer, so only one that the source does not spell is.
                if origin == Span::default() {
                    this.throw_error(RuntimeFunction::NewErrorAbout, NOT_ITERABLE, Some(iterable));
                } else {
                    this.throw_type_error(&format!("{} is not iterable", this.quote(origin)));
                }
            });
            self.call(iterator, method, &[iterable.into()]);
            self.require(iterator, ValueTest::Receiver, true, "Result of the Symbol.iterator method is not an object");
        }
        self.get_named(next, iterator, "next");
    }

    /// Takes the next value, into `dst` if it is wanted, or jumps to `exhausted`.
    pub fn step(&mut self, iteration: Iteration, dst: Option<Reg>, exhausted: Label) {
        let Iteration { iterator, next, .. } = iteration;
        self.block(|this, taken| {
            let (result, test) = (this.temporary(), this.temporary());
            this.block(|this, indexed| {
                iteration.by_index.into_iter().for_each(|by_index| this.jump_if(by_index, true, indexed));
                this.call(result, next, &[iterator.into()]);
                this.check_iterator_result(result, iteration.is_async);
                this.get_named(test, result, "done");
                this.jump_if(test, true, exhausted);
                dst.into_iter().for_each(|dst| this.get_named(dst, result, "value"));
                this.jump(taken);
            });
            this.get_named(test, iterator, "length");
            this.binary(BinaryOp::LessThan, test, next, test);
            this.jump_if(test, false, exhausted);
            this.get_property(dst.unwrap_or(result), iterator, Key::Computed(next));
            this.unary(UnaryOp::Increment, next, next);
        });
    }

    /// Awaits what an iterator's method returned if that is asynchronous, and requires an object.
    pub fn check_iterator_result(&mut self, result: Reg, is_async: bool) {
        if is_async {
            self.await_value(result, result);
        }
        self.require(result, ValueTest::Receiver, true, "Iterator result is not an object");
    }

    /// Tells the iterator that it will not be finished. `quietly` ignores whatever goes wrong in that.
    pub fn close_iteration(&mut self, iteration: Iteration, is_done: Option<Reg>, quietly: bool) {
        self.block(|this, closed| {
            is_done.into_iter().for_each(|is_done| this.jump_if(is_done, true, closed));
            let result = this.temporary();
            if !iteration.is_async {
                let iterator = this.fresh(iteration.iterator);
                if let Some(by_index) = iteration.by_index {
                    // Array iterators may have been given a `return` since the iteration began.
                    this.block(|this, has_iterator| {
                        this.jump_if(by_index, false, has_iterator);
                        this.unary(UnaryOp::IsPristineArray, result, iteration.iterator);
                        this.jump_if(result, true, closed);
                        this.call_library(iterator, "arrayIteratorAt", &[iterator.into(), iteration.next.into()]);
                    });
                }
                let close = if quietly { "closeIteratorQuietly" } else { "closeIterator" };
                return this.call_library(result, close, &[iterator.into()]);
            }
            let start = quietly.then(|| this.begin_try());
            this.get_named(result, iteration.iterator, "return");
            this.jump_if_is(result, ValueTest::Nullish, true, closed);
            this.call(result, result, &[iteration.iterator.into()]);
            this.check_iterator_result(result, true);
            if let Some(start) = start {
                let handler = this.end_try(start, result);
                this.jump(closed);
                this.bind_handler(handler);
            }
        });
    }

    /// Runs `emit`, and closes the iterator if that throws, returns or jumps out.
    pub fn closing_on_exit(&mut self, iteration: Iteration, is_done: Option<Reg>, emit: impl FnOnce(&mut Self)) {
        self.block(|this, end| {
            let value = this.temporary();
            let (handler, routes) = this.guarded(value, emit);
            this.jump(end);
            this.close_on_exits(iteration, is_done, value, handler, routes);
        });
    }

    /// The code that closes an iterator on each abrupt way out of a guarded region, and then carries on leaving.
    pub fn close_on_exits(
        &mut self,
        iteration: Iteration,
        is_done: Option<Reg>,
        value: Reg,
        handler: PendingHandler,
        routes: Vec<Route>,
    ) {
        self.bind_handler(handler);
        self.close_iteration(iteration, is_done, true);
        self.emit(Op::Throw { value });
        for route in routes {
            self.bind(route.label);
            self.close_iteration(iteration, is_done, false);
            self.leave(route.exit, value);
        }
    }

    /// Appends all that is left to `array`.
    pub fn drain_into(&mut self, array: Reg, iteration: Iteration) {
        self.block(|this, exhausted| {
            let (index, value) = (this.temporary(), this.temporary());
            this.get_named(index, array, "length");
            this.repeat(|this| {
                this.step(iteration, Some(value), exhausted);
                this.define_property(array, Key::Computed(index), value);
                this.unary(UnaryOp::Increment, index, index);
            });
        });
    }

    /// `...iterable` in an array literal or an argument list.
    pub fn spread_into(&mut self, array: Reg, iterable: &'a Expression<'a>) {
        let origin = span_of(iterable);
        self.at(origin, |this| {
            let iterable = this.value(iterable);
            this.block(|this, end| {
                this.block(|this, general| {
                    let is_pristine = this.temporary();
                    this.unary(UnaryOp::IsPristineArray, is_pristine, iterable);
                    this.jump_if(is_pristine, false, general);
                    this.perform(RuntimeFunction::AppendSpread, &[array.into(), iterable.into()]);
                    this.jump(end);
                });
                let iteration = this.begin_protocol(iterable, origin, false);
                let unused = this.temporary();
                let operands = [array.into(), iteration.iterator.into(), iteration.next.into()];
                this.call_library(unused, "drainCollection", &operands);
                this.drain_into(array, iteration);
            });
        });
    }
}
