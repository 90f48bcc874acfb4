//! The functions that `CallRuntime` calls.

use super::{JsResult, Vm};
use crate::bytecode::RuntimeFunction;
use crate::heap::{Key, Value};

impl Vm {
    /// Runs one of the operations that bytecode leaves to the runtime.
    pub fn run_runtime_function(&mut self, function: RuntimeFunction, values: &[Value]) -> JsResult<Value> {
        if function.is_testing_native() {
            return Ok(self.run_testing_native(function, values));
        }
        if function != RuntimeFunction::InitializeGlobalLexical {
            return Err(self.error(format!("{function:?} is not built yet")));
        }
        self.initialize_global_lexical(Key::from_raw(values[0]), values[1]);
        Ok(Value::UNDEFINED)
    }
}
