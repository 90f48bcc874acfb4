//! Compiling text while a script runs: `eval`, and the constructors of functions.

use std::rc::Rc;

use crate::bytecode::{CompileError, Script, Source, compile_eval};
use crate::heap::{Attributes, Chars, Context, Gc, JsString, Value};
use crate::runtime::{Builtin, Intrinsic, JsResult, Vm};

impl Vm {
    /// The function that runs freshly compiled code inside `context`, after making its global declarations.
    fn load_dynamic_code(&mut self, compiled: Result<Script, CompileError>, context: Gc<Context>) -> JsResult<Value> {
        let script = compiled.map_err(|error| self.syntax_error(error.message))?;
        // About what its text and its bytecode take.
        self.charge_outside(script.top_level.source.text.len().saturating_mul(8).saturating_add(1024));
        self.declare_globals(&script, Attributes::DEFAULT)?;
        let code = self.new_shared_code(script.top_level);
        Ok(self.create_closure(code, context).into())
    }

    /// Runs freshly compiled code in the global scope.
    pub fn run_dynamic_code(&mut self, compiled: Result<Script, CompileError>) -> JsResult<Value> {
        let function = self.load_dynamic_code(compiled, self.realm(self.realm).native_context)?;
        self.call(function, self.global_object().into(), &[])
    }

    /// A string as source text. A lone surrogate, which only a literal or a comment can hold, becomes an escape.
    pub fn source_text(&self, string: Gc<JsString>) -> String {
        if !self[string].has(JsString::WIDE) {
            return self.pieces(string).map(Chars::to_string_lossy).collect();
        }
        let (mut text, mut is_escaping) = (String::new(), false);
        for decoded in char::decode_utf16(self.string_units(string)) {
            match &decoded {
                Ok(character) => text.push(*character),
                Err(lone) => {
                    text += &format!("{}u{:04x}", if is_escaping { "" } else { "\\" }, lone.unpaired_surrogate())
                }
            }
            is_escaping = !is_escaping && decoded == Ok('\\');
        }
        text
    }

    /// The source that an indirect `eval` makes of its argument.
    pub fn eval_source(&self, text: Gc<JsString>) -> Rc<Source> {
        Rc::new(Source::new("<eval>", self.source_text(text)))
    }

    pub(super) fn compile_direct_eval(
        &mut self,
        callee: Value,
        text: Value,
        caller: Value,
        scope: u32,
        context: Value,
    ) -> JsResult<Value> {
        let is_eval = self.builtin_of(callee) == Some(Builtin { holder: Some(Intrinsic::Global), name: "eval" })
            && self.as_callable(callee).is_some_and(|function| self[self.code_of(function)].realm == self.realm);
        let (true, Some(text), Some(caller), Some(context)) =
            (is_eval, text.as_string(), self.as_callable(caller), context.as_internal())
        else {
            return Ok(callee);
        };
        let caller = self[self.code_of(caller)].bytecode();
        // The name keeps the caller's folder, from which `import()` starts.
        let name = format!("{} (eval)", caller.source.name.trim_end_matches(" (eval)"));
        let source = Rc::new(Source::new(name, self.source_text(text)));
        let compiled = compile_eval(source, Some(&caller.eval_scopes[scope as usize]));
        self.load_dynamic_code(compiled, context)
    }
}
