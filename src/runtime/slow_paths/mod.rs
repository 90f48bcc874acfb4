//! One function for each generic instruction, shared by the interpreter, the evaluator and machine code.
//!
//! Each takes the instruction's [`CodePoint`] and its operands, probes and updates its feedback, keeps its operands
//! alive, releases what it pins, and delivers invalidations before it returns. A result is not pinned.

mod allocation;
mod caching;
mod elements;
mod globals;
mod loads;
mod operators;
mod stores;

pub use allocation::Construction;
pub use globals::GlobalBinding;

use smallvec::SmallVec;

use super::{Call, CodePoint, Flow, JsResult, Thrown, Vm};
use crate::bytecode::{RuntimeFunction, Site, ValueTest};
use crate::heap::{Array, CellKind, Gc, Key, Object, Value};
use crate::limits;

/// The end of an instruction that can meet an accessor.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// Its result, which for a store is `undefined`.
    Value(Value),
    /// The executor is to make this call, whose result is the instruction's.
    Call { function: Value, receiver: Value, argument: Option<Value> },
}

impl Outcome {
    const DONE: Outcome = Outcome::Value(Value::UNDEFINED);
}

/// Starts the call that an outcome asks for, if it does, on behalf of the top frame.
#[inline(always)]
pub fn proceed(outcome: JsResult<Outcome>, vm: &mut Vm) -> Flow {
    match outcome {
        Ok(Outcome::Value(value)) => Flow::Value(value),
        Ok(Outcome::Call { function, receiver, argument }) => {
            vm.begin_call(&Call::plain(function, receiver, argument.as_slice()))
        }
        Err(thrown) => thrown.into(),
    }
}

impl Vm {
    /// Runs the slow path of the instruction at `point`.
    #[inline(always)]
    fn at<T>(&mut self, point: CodePoint, work: impl FnOnce(&mut Vm) -> T) -> T {
        self.realm = self[point.code].realm;
        self.slow_path(work)
    }

    #[inline(always)]
    fn pin_all<const COUNT: usize>(&mut self, values: [Value; COUNT]) {
        values.into_iter().for_each(|value| _ = self.pin_value(value));
    }

    #[inline(always)]
    fn site_at(&self, point: CodePoint) -> Site {
        self.op_at(point).site().expect("the instruction has a site")
    }

    /// The `name` operand of the instruction at `point`, whose code is prepared.
    #[inline]
    pub fn name_at(&self, point: CodePoint) -> Key {
        self[point.code].key(self.op_at(point).constant().expect("the instruction has a name"))
    }

    fn is_strict_at(&self, point: CodePoint) -> bool {
        self[point.code].bytecode().is_strict_at(point.pc)
    }

    /// Makes the call that an outcome asks for, if it does, and waits for it. The result is pinned.
    #[inline]
    pub fn complete_outcome(&mut self, outcome: Outcome) -> JsResult<Value> {
        match outcome {
            Outcome::Value(value) => Ok(self.pin_value(value)),
            Outcome::Call { function, receiver, argument } => self.call(function, receiver, argument.as_slice()),
        }
    }

    /// `CallWithList`, apart from [`Vm::record_call`].
    pub fn begin_call_with_list(&mut self, callee: Value, this: Value, new_target: Value, list: Value) -> Flow {
        let array = self.downcast::<Array>(list).map(Gc::as_object);
        let is_whole = |elements: &&[Value]| elements.len() <= limits::ARGUMENTS && !elements.contains(&Value::HOLE);
        let elements = array.and_then(|array| self.dense_elements(array)).filter(is_whole).map(SmallVec::from_slice);
        let listed = || self.listed_elements(list.as_object()?).filter(|values| values.len() <= limits::ARGUMENTS);
        let mut values = match elements.or_else(listed) {
            Some(values) => values,
            None => match self.slow_path(|vm| vm.arguments_in(callee, [this, new_target], list)) {
                Ok(values) => values,
                Err(thrown) => return thrown.into(),
            },
        };
        // Only feedback tells an integer from the same double, and a function written in Rust has none.
        if self.object_of_kind(callee, CellKind::NativeFunction).is_none() {
            values.iter_mut().for_each(|value| *value = value.normalized());
        }
        self.begin_call(&Call { callee, this, new_target, values: &values })
    }

    /// What `callee.apply` passes for `list`. Reading that may run JavaScript, which `others` must outlive.
    fn arguments_in(&mut self, callee: Value, others: [Value; 2], list: Value) -> JsResult<SmallVec<[Value; 8]>> {
        others.into_iter().chain([callee, list]).for_each(|value| _ = self.pin_value(value));
        if list.is_nullish() || self.as_callable(callee).is_none() {
            return Ok(SmallVec::new());
        }
        let values = self.list_from_array_like(list)?;
        self.check_argument_count(values.len())?;
        Ok(values)
    }

    /// `Object.hasOwn`, for optimized code.
    #[inline]
    pub fn has_own(&mut self, point: CodePoint, object: Gc<Object>, key: Value) -> JsResult<Value> {
        self.at(point, |vm| {
            vm.pin_all([object.into(), key]);
            let key = vm.to_key(key)?;
            vm.has_own_property(object, key).map(Value::from)
        })
    }

    /// `CallRuntime`.
    #[inline]
    pub fn call_runtime(&mut self, point: CodePoint, function: RuntimeFunction, values: &[Value]) -> JsResult<Value> {
        let known = match function {
            RuntimeFunction::ForInKeys => self
                .known_for_in_keys(values[0])
                .or_else(|| self.recent_listing(values[0].as_object()?))
                .map(Value::from),
            RuntimeFunction::ForInHas => match values[0].as_object().and_then(|object| self.recent_listing(object)) {
                Some(keys) if values[2] == keys.into() => Some(Value::TRUE),
                _ => self.has_at_once(values[0], values[1]).map(Value::from),
            },
            RuntimeFunction::AppendSpread => {
                let [array, more] = [0, 1].map(|index| Gc::<Array>::at(values[index].payload()));
                let kind = self.elements_kind(more.as_object());
                (kind.is_dense() && !kind.is_holey() && self.at(point, |vm| vm.append_elements(array, more)))
                    .then_some(Value::UNDEFINED)
            }
            RuntimeFunction::Concatenate => self.scope(|vm| vm.concat_all(values)).ok().map(Value::from),
            _ => None,
        };
        known.map_or_else(|| self.pin_and_call_runtime(point, function, values), Ok)
    }

    #[inline(never)]
    fn pin_and_call_runtime(
        &mut self,
        point: CodePoint,
        function: RuntimeFunction,
        values: &[Value],
    ) -> JsResult<Value> {
        self.at(point, |vm| {
            values.iter().for_each(|&value| _ = vm.pin_value(value));
            vm.run_runtime_function(function, values)
        })
    }

    /// `CheckInitialized`, for a value that is the hole.
    #[cold]
    pub fn throw_uninitialized(&mut self, point: CodePoint) -> Thrown {
        self.at(point, |vm| match vm.key_text(vm.name_at(point)) {
            name if name == "this" => vm.reference_error(
                "Must call super constructor in derived class before accessing 'this' or returning from derived constructor",
            ),
            name => vm.reference_error(format!("Cannot access '{name}' before initialization")),
        })
    }

    /// `Is`.
    #[inline(always)]
    pub fn passes_test(&self, value: Value, test: ValueTest) -> bool {
        match test {
            ValueTest::Undefined => value.is_undefined(),
            ValueTest::Null => value.is_null(),
            ValueTest::Nullish => value.is_nullish(),
            ValueTest::Hole => value.is_hole(),
            ValueTest::Boolean => value.is_boolean(),
            ValueTest::Number => value.is_number(),
            ValueTest::String => value.is_string(),
            ValueTest::Symbol => value.is_symbol(),
            ValueTest::BigInt => value.is_bigint(),
            ValueTest::Receiver => value.is_object(),
            ValueTest::Callable => self.is_callable(value),
            ValueTest::Object => value.is_null() || (value.is_object() && !self.is_callable(value)),
        }
    }
}
