//! Evaluates scripts, and lets them and Rust call each other.

use std::cell::{Ref, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use super::{Builder, Error, Trace, Value};
use crate::bytecode::Source;
use crate::heap::{self, Tracer};
use crate::runtime::{Args, JsResult, Terminator, Vm};

/// One realm of JavaScript, with its heap, interpreter and optimizer. It stays on the thread that made it.
pub struct Engine {
    pub(super) inner: crate::engine::Engine,
    pub(super) trace: Rc<RefCell<Trace>>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    /// An engine with the default pipeline, which prints to standard output.
    pub fn new() -> Self {
        Self::builder().build().expect("the default settings are valid")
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
    /// If the script does not compile, throws, leaves a promise rejected, or is ended. The engine can be used again.
    pub fn eval(&mut self, name: &str, script: &str) -> Result<Value, Error> {
        let value = self.inner.evaluate(Rc::new(Source::new(name, script)))?;
        self.finish(|_| Ok(value))
    }

    /// Calls the function that an expression such as `area` or `Math.max` gives, with no receiver.
    ///
    /// # Errors
    /// As for [`Engine::eval`].
    pub fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value, Error> {
        let function = self.inner.vm().run_source(Rc::new(Source::new("call", function)))?;
        self.finish(|vm| {
            vm.require_callable(function).map(|function| vm.pin(function))?;
            let arguments = arguments.iter().map(|value| value.to_engine(vm)).collect::<JsResult<Vec<_>>>()?;
            vm.call(function, heap::Value::UNDEFINED, &arguments)
        })
    }

    /// Copies the result out before the jobs run, since they may collect it.
    fn finish(&mut self, result: impl FnOnce(&mut Vm) -> JsResult<heap::Value>) -> Result<Value, Error> {
        let value = self.inner.vm().run_for_host(|vm| result(vm).and_then(|value| Value::from_engine(vm, value)))?;
        self.inner.run_jobs()?;
        Ok(value)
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
        Ok(self.inner.vm().run_for_host(|vm| {
            let exposed = vm.new_host(Exposed(Rc::new(RefCell::new(function))));
            let function = vm.new_native_closure(name, 0, call_exposed, &[heap::Value::internal(exposed)]);
            let (global, key) = (vm.global_object(), vm.key(name));
            vm.create_data_property(global, key, function)
        })?)
    }

    /// What the optimizer has decided so far. It is empty unless the engine is [traced](Builder::traced).
    pub fn trace(&self) -> Ref<'_, Trace> {
        self.trace.borrow()
    }

    /// A handle with which any thread can end the running script. Take it before the first script runs.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.inner.terminator())
    }
}

/// Ends the script of one [`Engine`] from any thread.
#[derive(Clone)]
pub struct Stopper(Terminator);

impl Stopper {
    /// Makes the running script, or else the next one, fail without running any `catch` or `finally`.
    pub fn stop(&self) {
        self.0.terminate();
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
    // A panic cannot unwind through generated code.
    let result = catch_unwind(AssertUnwindSafe(|| function.borrow_mut()(&arguments)));
    let value = result.unwrap_or_else(|_| Err("The Rust function panicked".into()));
    value.map_err(|message| vm.error(message))?.to_engine(vm)
}
