//! Compiling text while a script runs: `eval`, and the constructors of functions.

use rustc_hash::FxHashMap;
use std::rc::Rc;

use crate::bytecode::{CompileError, Script, Source, compile_dynamic_function, compile_eval};
use crate::heap::{Attributes, Chars, Context, Gc, JsString, Tracer, Value};
use crate::runtime::{Builtin, Intrinsic, JsResult, SharedCode, Vm};

#[derive(Clone)]
struct Loaded {
    script: Rc<Script>,
    code: Gc<SharedCode>,
}

/// How a text is compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    IndirectEval,
    /// With the code and the scope of the call.
    DirectEval(Gc<SharedCode>, u32),
    /// With where the body starts.
    Function(u32),
}

/// What a realm has lately evaluated. It is emptied when it is full.
#[derive(Default)]
pub(in crate::runtime) struct RecentEvals {
    codes: FxHashMap<(Gc<JsString>, Origin), Loaded>,
    /// The length of all the texts.
    units: u32,
}

impl RecentEvals {
    const MAX_COUNT: usize = 128;
    const MAX_UNITS: u32 = 1 << 19;

    pub fn trace(&self, tracer: &mut Tracer) {
        for (&(text, origin), loaded) in &self.codes {
            tracer.cell(text);
            if let Origin::DirectEval(caller, _) = origin {
                tracer.cell(caller);
            }
            tracer.cell(loaded.code);
        }
    }
}

impl Vm {
    /// The function that runs `loaded` inside `context`, after making its global declarations.
    fn instantiate(&mut self, loaded: &Loaded, context: Gc<Context>) -> JsResult<Value> {
        if !loaded.script.declarations.is_empty() {
            self.declare_globals(&loaded.script, Attributes::DEFAULT)?;
        }
        Ok(self.create_closure(loaded.code, context).into())
    }

    fn load_dynamic_code(&mut self, compiled: Result<Script, CompileError>) -> JsResult<Loaded> {
        let script = compiled.map_err(|error| self.syntax_error(error.message))?;
        // About what its text and its bytecode take.
        self.charge_outside(script.top_level.source.text.len().saturating_mul(8).saturating_add(1024));
        Ok(Loaded { code: self.new_shared_code(script.top_level.clone()), script: Rc::new(script) })
    }

    /// The code for `text` and `origin`, which `compile` makes unless that has lately been done.
    fn load_text(
        &mut self,
        text: Gc<JsString>,
        origin: Origin,
        compile: impl FnOnce(&Vm) -> Result<Script, CompileError>,
    ) -> JsResult<Loaded> {
        let length = self[text].length();
        let key = (length <= RecentEvals::MAX_UNITS / 2).then(|| (self.intern_string(text), origin));
        if let Some(loaded) = key.and_then(|key| self.realm(self.realm).recent_evals.codes.get(&key)).cloned() {
            self.pin(loaded.code);
            return Ok(loaded);
        }
        let loaded = self.load_dynamic_code(compile(self))?;
        // Each evaluation of a tagged template must get an array of its own.
        if let Some(key) = key.filter(|_| !loaded.script.top_level.source.text.contains('`')) {
            let recent = &mut self.current_realm_mut().recent_evals;
            if recent.codes.len() == RecentEvals::MAX_COUNT || recent.units + length > RecentEvals::MAX_UNITS {
                *recent = RecentEvals::default();
            }
            recent.units += length;
            recent.codes.insert(key, loaded.clone());
        }
        Ok(loaded)
    }

    fn run_in_global_scope(&mut self, loaded: &Loaded) -> JsResult<Value> {
        let function = self.instantiate(loaded, self.realm(self.realm).native_context)?;
        self.call(function, self.global_object().into(), &[])
    }

    /// An indirect `eval`.
    pub fn eval(&mut self, text: Gc<JsString>) -> JsResult<Value> {
        let loaded = self.load_text(text, Origin::IndirectEval, |vm| compile_eval(vm.eval_source(text), None))?;
        self.run_in_global_scope(&loaded)
    }

    /// The function that `source` is the text of. Its body starts at `body_start`.
    pub fn function_from_text(&mut self, source: String, body_start: u32) -> JsResult<Value> {
        let text = self.new_string(&source);
        let compile = |_: &Vm| compile_dynamic_function(Rc::new(Source::new("<function>", source)), body_start);
        self.load_text(text, Origin::Function(body_start), compile).and_then(|loaded| self.run_in_global_scope(&loaded))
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
        let code = self.code_of(caller);
        let loaded = self.load_text(text, Origin::DirectEval(code, scope), |vm| {
            let caller = vm[code].bytecode();
            // The name keeps the caller's folder, from which `import()` starts.
            let name = format!("{} (eval)", caller.source.name.trim_end_matches(" (eval)"));
            compile_eval(Rc::new(Source::new(name, vm.source_text(text))), Some(&caller.eval_scopes[scope as usize]))
        })?;
        self.instantiate(&loaded, context)
    }
}
