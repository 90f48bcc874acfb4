//! V8's testing natives, such as `%OptimizeFunctionOnNextCall`. Each ignores arguments that it cannot use.

use super::{FrameKind, SharedCode, Vm};
use crate::bytecode::RuntimeFunction;
use crate::heap::{CellKind, Function, Gc, Value};

bitflags::bitflags! {
    /// What `%GetOptimizationStatus` gives, with V8's numbers.
    struct Status: i32 {
        const IS_FUNCTION = 1;
        const NEVER_OPTIMIZE = 1 << 1;
        const OPTIMIZED = 1 << 3;
        const TURBOFANNED = 1 << 5;
        const INTERPRETED = 1 << 6;
        const MARKED_FOR_OPTIMIZATION = 1 << 7;
        const IS_EXECUTING = 1 << 10;
        const TOPMOST_FRAME_IS_TURBOFANNED = 1 << 11;
    }
}

impl Vm {
    /// Runs a function for which [`RuntimeFunction::is_testing_native`] holds.
    pub fn run_testing_native(&mut self, native: RuntimeFunction, values: &[Value]) -> Value {
        let [first, second] = [0, 1].map(|index| values.get(index).copied().unwrap_or(Value::UNDEFINED));
        let closure: Option<Gc<Function>> = self.object_of_kind(first, CellKind::Closure).map(Gc::cast);
        let code = closure.map(|closure| self.code_of(closure));
        let is_optimized = closure.is_some_and(|closure| self[self.entry_of(closure)].optimized.is_some());
        let caller = self.call_stack(1).pop().map(|point| point.code);
        match (native, code) {
            (RuntimeFunction::PrepareFunctionForOptimization, Some(code)) => self.prepare(code),
            (RuntimeFunction::OptimizeFunctionOnNextCall, Some(code)) if !is_optimized => self.force_optimization(code),
            (RuntimeFunction::OptimizeOsr, _) if self.stack.top().kind == FrameKind::Interpreted => {
                caller.into_iter().for_each(|code| self.force_optimization(code));
            }
            (RuntimeFunction::NeverOptimizeFunction, Some(code)) => self[code].never_optimize = true,
            (RuntimeFunction::DeoptimizeFunction, Some(code)) => self.discard_code(code),
            (RuntimeFunction::DeoptimizeNow, _) => caller.into_iter().for_each(|code| self.discard_code(code)),
            (RuntimeFunction::ClearFunctionFeedback, Some(code)) => self[code].clear_feedback(),
            (RuntimeFunction::GetOptimizationStatus, _) => {
                self.tier_dependence = Some("asked which tier it runs in");
                return Value::int32(self.optimization_status(first).bits());
            }
            (RuntimeFunction::HaveSameMap, _) => {
                let [left, right] = [first, second].map(|value| super::CacheEntry::shape_of(self, value));
                return (left == right).into();
            }
            (RuntimeFunction::DebugPrint, _) => {
                let shape = first.as_object().map(|object| self.describe_shape(self[object].shape()));
                let line = format!(
                    "DebugPrint: {} ({})",
                    self.describe(first),
                    shape.unwrap_or_else(|| first.kind().to_string())
                );
                self.host.print(&line);
                return first;
            }
            _ => {}
        }
        Value::UNDEFINED
    }

    fn force_optimization(&mut self, code: Gc<SharedCode>) {
        self.prepare(code);
        self[code].is_forced = true;
        self[code].exhaust_budget();
    }

    fn discard_code(&mut self, code: Gc<SharedCode>) {
        if let Some(optimizer) = self.optimizer.clone() {
            optimizer.discard(self, code);
        }
    }

    fn optimization_status(&self, value: Value) -> Status {
        let mut status = if self.optimizer.is_none() { Status::NEVER_OPTIMIZE } else { Status::empty() };
        let Some(function) = self.as_callable(value) else { return status };
        let (code, is_optimized) = (self.code_of(function), self[self.entry_of(function)].optimized.is_some());
        let position = self.call_stack(usize::MAX).iter().position(|point| point.code == code);
        let is_in_interpreter = self.stack.frames().iter().rev().take(position.map_or(0, |position| position + 1));
        let is_in_interpreter =
            is_in_interpreter.filter_map(|frame| frame.position()).any(|(running, _)| running.cell() == code);
        status.set(Status::IS_FUNCTION, true);
        status.set(Status::OPTIMIZED | Status::TURBOFANNED, is_optimized);
        status.set(Status::INTERPRETED, !is_optimized && self[code].is_prepared());
        status.set(Status::MARKED_FOR_OPTIMIZATION, self[code].is_forced);
        status.set(Status::IS_EXECUTING, position.is_some());
        status.set(Status::TOPMOST_FRAME_IS_TURBOFANNED, position.is_some() && !is_in_interpreter);
        status
    }
}
