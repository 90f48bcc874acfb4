//! Runs classic scripts: their declarations first, then their code.

use std::rc::Rc;

use super::{Failure, FailureKind, GlobalLexical, JsResult, Location, Thrown, Vm};
use crate::bytecode::{Declaration, DeclarationKind, Script, Source, compile_program};
use crate::heap::{Attributes, Context, Function, Gc, Key, Value};
use crate::limits::memory;

/// What `var` and `function` give a property of the global object.
const DECLARED: Attributes = Attributes::WRITABLE.union(Attributes::ENUMERABLE);

fn is_lexical(declaration: &Declaration) -> bool {
    matches!(declaration.kind, DeclarationKind::Let | DeclarationKind::Const)
}

impl Vm {
    /// Compiles and runs a script in the current realm. Its jobs wait for [`Vm::run_jobs`].
    /// The result is not pinned.
    pub fn run_source(&mut self, source: Rc<Source>) -> Result<Value, Failure> {
        let script = self.load_source(source)?;
        self.run_loaded(script)
    }

    /// Compiles a script and makes its declarations. The result is not pinned, and is for [`Vm::run_loaded`].
    pub fn load_source(&mut self, source: Rc<Source>) -> Result<Gc<Function>, Failure> {
        memory::allow_for_source(&source.text);
        self.run_for_host(|vm| match compile_program(source.clone()) {
            Ok(script) => vm.load_script(&script).map(Ok),
            Err(error) => Ok(Err(Failure {
                kind: FailureKind::Syntax,
                message: format!("SyntaxError: {}", error.message),
                location: Some(Location { source, span: error.span }),
                stack: Vec::new(),
            })),
        })?
    }

    /// Runs what [`Vm::load_source`] has just given.
    pub fn run_loaded(&mut self, script: Gc<Function>) -> Result<Value, Failure> {
        self.run_for_host(|vm| vm.call(script.into(), vm.global_object().into(), &[]))
    }

    /// Runs a compiled script in the current realm.
    pub fn run_script(&mut self, script: &Script) -> JsResult<Value> {
        let function = self.load_script(script)?;
        self.call(function.into(), self.global_object().into(), &[])
    }

    fn load_script(&mut self, script: &Script) -> JsResult<Gc<Function>> {
        let context = self.declare_globals(script, DECLARED)?;
        let code = self.new_shared_code(script.top_level.clone());
        Ok(self.create_closure(code, context))
    }

    /// Adds all of the script's declarations to the realm, or throws and adds none. Gives the script's context.
    /// New properties get `attributes`.
    pub(super) fn declare_globals(&mut self, script: &Script, attributes: Attributes) -> JsResult<Gc<Context>> {
        let names: Vec<Key> =
            script.declarations.iter().map(|declared| Key::name(self.intern_utf16(&declared.name))).collect();
        let declarations = || script.declarations.iter().zip(names.iter().copied());
        for (declaration, name) in declarations() {
            if let Err(thrown) = self.check_declaration(declaration, name) {
                let (error, source) = (self.catch(thrown)?, script.top_level.source.clone());
                return Err(self.throw_from(Some(Location { source, span: declaration.span }), error));
            }
        }

        let global = self.global_object();
        let count = script.declarations.iter().filter(|declaration| is_lexical(declaration)).count() as u32;
        let context = self.heap.new_context(self.realm(self.realm).native_context, count, count);
        for (slot, (declaration, name)) in (0..).zip(declarations().filter(|(declaration, _)| is_lexical(declaration)))
        {
            let is_const = declaration.kind == DeclarationKind::Const;
            let field = self.new_field(name, if is_const { Attributes::empty() } else { Attributes::WRITABLE });
            self.shadow_global(global, name);
            self.current_realm_mut().lexicals.insert(name, GlobalLexical { context, slot, field });
        }
        for (declaration, name) in declarations().filter(|(declaration, _)| !is_lexical(declaration)) {
            let is_wanted = match self.own_property(global, name) {
                None => self.realm(self.realm).lexical(name).is_none() && self.shape_of(global).is_extensible(),
                Some(old) => {
                    declaration.kind == DeclarationKind::Function && old.attributes.contains(Attributes::CONFIGURABLE)
                }
            };
            if is_wanted {
                self.put_property(global, name, Value::UNDEFINED, attributes);
            }
        }
        Ok(context)
    }

    fn check_declaration(&mut self, declaration: &Declaration, name: Key) -> JsResult<()> {
        let global = self.global_object();
        let existing = self.own_property(global, name).map(|property| property.attributes - Attributes::LAZY);
        let is_permanent = existing.is_some_and(|attributes| !attributes.contains(Attributes::CONFIGURABLE));
        let is_taken = self.realm(self.realm).lexical(name).is_some() || (is_permanent && is_lexical(declaration));
        let has_no_room = existing.is_none() && !self.shape_of(global).is_extensible();
        let (throw, problem): (fn(&mut Vm, String) -> Thrown, _) = match declaration.kind {
            DeclarationKind::BlockFunction => return Ok(()),
            _ if is_taken => (Vm::syntax_error, "has already been declared"),
            DeclarationKind::Function if is_permanent && existing != Some(DECLARED) => {
                (Vm::type_error, "cannot be redefined")
            }
            DeclarationKind::Function | DeclarationKind::Var if has_no_room => {
                (Vm::type_error, "cannot be added to a global object that is not extensible")
            }
            _ => return Ok(()),
        };
        Err(throw(self, format!("Identifier '{}' {problem}", self.key_text(name))))
    }

    /// Ends the dead zone of a top-level `let`, `const` or `class` of the current realm.
    pub fn initialize_global_lexical(&mut self, name: Key, value: Value) {
        let GlobalLexical { context, slot, field } =
            self.realm(self.realm).lexical(name).expect("the script declared it");
        self.note_initialization(field, value);
        self.set_context_slot(context, slot, value);
    }
}
