//! Evaluates scripts, and lets them and Rust call each other.

use std::cell::{Ref, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use super::{Builder, Error, Trace, Value};
use crate::bytecode::Source;
use crate::engine;
use crate::heap::{self, Tracer};
use crate::limits::memory;
use crate::runtime::{Args, Failure, JsResult, Terminator, Vm};

const GIVEN_UP: &str = "This engine ran out of memory or panicked earlier, and can run nothing more";

/// One realm of JavaScript, with its heap, interpreter and optimizer. It stays on the thread that made it.
pub struct Engine {
    /// The error stands for an engine that was given up in the middle of an operation.
    pub(super) inner: Result<engine::Engine, Error>,
    pub(super) trace: Rc<RefCell<Trace>>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    /// An engine with the default pipeline, which prints to standard output.
    ///
    /// If the system refuses the heap, each call gives that error. [`Builder::build`] gives it at once.
    pub fn new() -> Self {
        Self::builder()
            .build()
            .unwrap_or_else(|error| Self { inner: Err(error), trace: Rc::new(Trace::new(Default::default()).into()) })
    }

    /// Starts the settings of an engine.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Runs a script, then its microtasks and timers, and gives the value of its last statement.
    ///
    /// All scripts of an engine share their globals. Timers fire in order, without waiting. `name` is for messages.
    ///
    /// # Errors
    /// If the script does not compile, throws, leaves a promise rejected, or is ended. The engine can be used again,
    /// unless one operation outgrew the whole heap: then its memory is freed, and each later call fails.
    pub fn eval(&mut self, name: &str, script: &str) -> Result<Value, Error> {
        self.with_inner(|inner| {
            let value = inner.evaluate(Rc::new(Source::new(name, script)))?;
            finish(inner, |_| Ok(value))
        })
    }

    /// Calls the function that an expression such as `area` or `Math.max` gives, with no receiver.
    ///
    /// # Errors
    /// As for [`Engine::eval`].
    pub fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value, Error> {
        self.with_inner(|inner| {
            let function = inner.vm().run_source(Rc::new(Source::new("call", function)))?;
            finish(inner, |vm| {
                vm.require_callable(function).map(|function| vm.pin(function))?;
                let arguments = arguments.iter().map(|value| value.to_engine(vm)).collect::<JsResult<Vec<_>>>()?;
                vm.call(function, heap::Value::UNDEFINED, &arguments)
            })
        })
    }

    fn with_inner<T>(&mut self, work: impl FnOnce(&mut engine::Engine) -> Result<T, Failure>) -> Result<T, Error> {
        self.inner.as_ref().map_err(Error::clone)?;
        // It is put back only if nothing unwinds through it.
        let mut inner = std::mem::replace(&mut self.inner, Err(Error::new(GIVEN_UP)))?;
        let result = memory::catch_exhaustion(|| work(&mut inner)).map_err(Error::new)?;
        self.inner = Ok(inner);
        Ok(result?)
    }

    /// Gives scripts a global function that is written in Rust. An `Err` or a panic is thrown as an `Error`.
    ///
    /// # Errors
    /// If a script has made that global unchangeable.
    pub fn expose(
        &mut self,
        name: &'static str,
        function: impl FnMut(&[Value]) -> Result<Value, String> + 'static,
    ) -> Result<(), Error> {
        let define = |vm: &mut Vm| {
            let exposed = vm.new_host(Exposed(Rc::new(RefCell::new(function))));
            let function = vm.new_native_closure(name, 0, call_exposed, &[heap::Value::internal(exposed)]);
            let (global, key) = (vm.global_object(), vm.key(name));
            vm.create_data_property(global, key, function)
        };
        self.with_inner(|inner| inner.vm().run_for_host(define))
    }

    /// What the optimizer has decided so far. It is empty unless the engine is [traced](Builder::traced).
    pub fn trace(&self) -> Ref<'_, Trace> {
        self.trace.borrow()
    }

    /// A handle with which any thread can end the running script. Take it before the first script runs.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.inner.as_ref().ok().map(engine::Engine::terminator))
    }
}

/// Copies the result out before the jobs run, since they may collect it.
fn finish(inner: &mut engine::Engine, result: impl FnOnce(&mut Vm) -> JsResult<heap::Value>) -> Result<Value, Failure> {
    let value = inner.vm().run_for_host(|vm| result(vm).and_then(|value| Value::from_engine(vm, value)))?;
    inner.run_jobs().map(|()| value)
}

/// Ends the script of one [`Engine`] from any thread.
#[derive(Clone)]
pub struct Stopper(Option<Terminator>);

impl Stopper {
    /// Makes the running script, or else the next one, fail without running any `catch` or `finally`.
    pub fn stop(&self) {
        self.0.iter().for_each(Terminator::terminate);
    }
}

type Function = dyn FnMut(&[Value]) -> Result<Value, String>;

/// A Rust function, kept in the heap for as long as scripts can reach it.
struct Exposed(Rc<RefCell<Function>>);

impl heap::Trace for Exposed {
    fn trace(&self, _: &mut Tracer) {}
}

fn call_exposed(vm: &mut Vm, call: Args) -> JsResult<heap::Value> {
    let exposed = vm.captured(call, 0).as_internal::<heap::Host<Exposed>>().expect("`expose` captured it");
    let function = Rc::clone(&vm[exposed].data.0);
    let arguments = call.values.iter().map(|&value| Value::from_engine(vm, value)).collect::<JsResult<Vec<_>>>()?;
    let result = catch_unwind(AssertUnwindSafe(|| function.borrow_mut()(&arguments)));
    let value = result.unwrap_or_else(|_| Err("The Rust function panicked".into()));
    value.map_err(|message| vm.error(message))?.to_engine(vm)
}
