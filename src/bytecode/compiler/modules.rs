//! Modules: what they import and export.
//!
//! A module's top level makes its context and its hoisted functions, tells the standard library's linker what it
//! imports and exports, and hands that a closure for its statements, which is resumed like an async function's body.
//! An export is a function that reads the variable. An import holds an object to which the linker adds that function.

use std::rc::Rc;

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::analysis::Analyzer;
use super::emitter::{Emitter, Operand, SITE, Unit};
use super::functions::Naming;
use super::scopes::*;
use super::syntax::*;
use crate::bytecode::{Constant, FunctionCode, FunctionKind, Literal, Op, Reg, Span};

/// A name that a module offers, and the variable behind it.
struct LocalExport<'a> {
    name: &'a str,
    local: &'a str,
}

fn imported_name<'a>(specifier: &ImportDeclarationSpecifier<'a>) -> Option<&'a str> {
    match specifier {
        ImportDeclarationSpecifier::ImportSpecifier(it) => Some(it.imported.name().as_str()),
        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default"),
        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
    }
}

/// The variable that `export default` declares.
fn default_variable<'a>(export: &ExportDefaultDeclaration<'a>) -> &'a str {
    let name = match &export.declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.name(),
        ExportDefaultDeclarationKind::ClassDeclaration(class) => class.name(),
        _ => None,
    };
    name.map_or(DEFAULT_EXPORT, |name| name.as_str())
}

fn local_exports<'a>(program: &Program<'a>) -> Vec<LocalExport<'a>> {
    let same_name = |name: &BindingIdentifier<'a>| LocalExport { name: name.name.as_str(), local: name.name.as_str() };
    let exports_of = |statement: &Statement<'a>| match statement {
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::VariableDeclaration(variables) => {
                variables.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).map(same_name).collect()
            }
            declaration => declaration.id().map(same_name).into_iter().collect(),
        },
        Statement::ExportNamedDeclaration(export) => {
            let specifiers = export.specifiers.iter();
            specifiers
                .map(|it| LocalExport { name: it.exported.name().as_str(), local: it.local.name().as_str() })
                .collect()
        }
        Statement::ExportDefaultDeclaration(export) => {
            vec![LocalExport { name: "default", local: default_variable(export) }]
        }
        _ => Vec::new(),
    };
    program.body.iter().flat_map(exports_of).collect()
}

impl<'a> Analyzer<'a> {
    pub fn module(&mut self, program: &'a Program<'a>) {
        self.tree[self.scope].has_context = true;
        for name in [MODULE, THIS] {
            let variable = self.tree.declare(self.scope, name, VariableKind::Internal);
            self.tree[variable].is_captured = true;
        }
        self.visit_statements(&program.body);
        // These are written or read by code other than the body's.
        let functions = program.body.iter().filter_map(declared_function).map(declared_name);
        for name in local_exports(program).iter().map(|export| export.local).chain(functions) {
            let Some(variable) = self.tree.find(self.scope, name) else { continue };
            let variable = &mut self.tree[variable];
            variable.is_captured = true;
            variable.needs_hole = variable.initialized_at != 0;
        }
    }

    pub fn module_declaration(&mut self, declaration: &'a ModuleDeclaration<'a>) {
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) => {
                if import.phase.is_some() {
                    self.refuse_proposal("Source and deferred imports", &**import);
                }
                for specifier in import.specifiers.iter().flatten() {
                    let variable = self.declare_lexical(specifier.local(), VariableKind::Import, 0);
                    self.tree[variable].is_captured = true;
                }
            }
            ModuleDeclaration::ExportDeclaration(export) => self.visit_declaration(&export.declaration),
            ModuleDeclaration::ExportDefaultDeclaration(export) => {
                self.visit_export_default_declaration_kind(&export.declaration);
                let is_hoisted = matches!(export.declaration, ExportDefaultDeclarationKind::FunctionDeclaration(_));
                if !is_hoisted && default_variable(export) == DEFAULT_EXPORT {
                    let variable = self.tree.declare(self.scope, DEFAULT_EXPORT, VariableKind::Const);
                    self.tree[variable].initialized_at = export.span.end;
                }
            }
            _ => {}
        }
    }
}

impl<'a> Unit<'a> {
    /// Compiles a module. Its top level gives its record, after loading and running everything if it `is_entry`.
    pub fn module(&'a self, program: &'a Program<'a>, scope: ScopeId, is_entry: bool) -> Rc<FunctionCode> {
        let span = Span { start: 0, end: self.source.text.len() as u32 };
        let mut emitter = Emitter::new(self, scope, FunctionKind::TopLevel, span, 0);
        emitter.code.display_name = "(imports and exports)".into();
        emitter.span = Span::default();
        let (context, record) = (emitter.temporary(), emitter.temporary());
        emitter.create_context(context);
        self.tree[scope].context.set(context);
        let name = emitter.string(&self.source.name);
        emitter.call_library(record, "createModule", &[name.into()]);
        emitter.initialize_internal(MODULE, record);
        emitter.hoist_functions(&program.body);
        for statement in &program.body {
            emitter.at(span_of(statement), |this| this.link(record, statement));
        }
        emitter.export_locals(record, program);

        let (body, has_await) = emitter.resumable_body(scope, FunctionKind::Async, |body| {
            body.code.display_name = "(top level)".into();
            self.tree[scope].context.set(Reg::CONTEXT);
            body.place_variables(scope);
            program.body.iter().for_each(|statement| body.statement(statement));
            body.return_undefined();
        });
        self.tree[scope].context.set(context);
        let closure = emitter.temporary();
        emitter.create_closure(closure, body, &Naming::Anonymous);
        emitter.call_library(closure, "defineModuleBody", &[record.into(), closure.into(), has_await.into()]);
        if is_entry {
            emitter.call_library(closure, "runModule", &[record.into()]);
        }
        emitter.emit(Op::Return { value: record });
        Rc::new(emitter.finish())
    }
}

impl<'a> Emitter<'a> {
    /// Tells the linker of a module that this one needs, and gives the register of that request.
    fn request(&mut self, record: Reg, specifier: &StringLiteral, attributes: Option<&WithClause>) -> Reg {
        let (request, specifier) = (self.temporary(), self.string(&specifier.value));
        self.call_library(request, "requestModule", &[record.into(), specifier.into()]);
        for attribute in attributes.iter().flat_map(|clause| &clause.with_entries) {
            let (key, value) = (self.string(&attribute.key.as_arena_str()), self.string(&attribute.value.value));
            self.call_library(request, "addImportAttribute", &[request.into(), key.into(), value.into()]);
        }
        request
    }

    /// A name, or `undefined` for a module's whole namespace.
    fn name_or_namespace(&mut self, name: Option<&str>) -> Operand {
        name.map_or(Literal::Undefined.into(), |name| self.string(name).into())
    }

    fn import_binding(&mut self, dst: Reg, record: Reg, request: Reg, name: Option<&str>) {
        let name = self.name_or_namespace(name);
        self.call_library(dst, "importBinding", &[record.into(), request.into(), name]);
    }

    fn export_binding(&mut self, record: Reg, name: &str, binding: Reg) {
        let (ignored, name) = (self.temporary(), self.string(name));
        self.call_library(ignored, "exportBinding", &[record.into(), name.into(), binding.into()]);
    }

    fn link(&mut self, record: Reg, statement: &Statement<'a>) {
        let binding = self.temporary();
        match statement {
            Statement::ImportDeclaration(import) => {
                let request = self.request(record, &import.source, import.with_clause.as_deref());
                for specifier in import.specifiers.iter().flatten() {
                    self.import_binding(binding, record, request, imported_name(specifier));
                    self.initialize_internal(&specifier.local().name, binding);
                }
            }
            Statement::ExportFromDeclaration(export) => {
                let request = self.request(record, &export.source, export.with_clause.as_deref());
                for specifier in &export.specifiers {
                    self.import_binding(binding, record, request, Some(&specifier.local.name()));
                    self.with_temporaries(|this| this.export_binding(record, &specifier.exported.name(), binding));
                }
            }
            Statement::ExportAllDeclaration(export) => {
                let request = self.request(record, &export.source, export.with_clause.as_deref());
                match &export.exported {
                    Some(name) => {
                        self.import_binding(binding, record, request, None);
                        self.export_binding(record, &name.name(), binding);
                    }
                    None => self.call_library(binding, "exportAll", &[record.into(), request.into()]),
                }
            }
            _ => {}
        }
    }

    fn export_locals(&mut self, record: Reg, program: &Program<'a>) {
        let mut exports = local_exports(program);
        exports.sort_by_key(|export| export.local);
        // The linker tells variables apart by the function that reads them, so each gets only one.
        for same in exports.chunk_by(|first, second| first.local == second.local) {
            let variable = self.tree.find(self.scope, same[0].local).expect("oxc checked that it is declared");
            self.with_temporaries(|this| {
                let binding = this.temporary();
                match this.tree[variable].kind {
                    VariableKind::Import => this.load_unchecked(binding, variable),
                    _ => this.create_closure(binding, this.reader(variable), &Naming::Anonymous),
                }
                same.iter()
                    .for_each(|export| this.with_temporaries(|this| this.export_binding(record, export.name, binding)));
            });
        }
    }

    /// The function through which other modules read a variable of this one.
    fn reader(&self, id: VariableId) -> FunctionCode {
        let variable = &self.tree[id];
        let mut reader = Emitter::new(self.unit, self.scope, FunctionKind::Method, Span::default(), 0);
        reader.code.display_name = format!("(export {})", variable.name).into();
        let (value, slot) = (reader.temporary(), variable.slot);
        let label = reader.slot_label(id);
        reader.emit(Op::LoadContext {
            label,
            dst: value,
            context: Reg::CONTEXT,
            depth: 0,
            slot,
            immutable: !variable.is_reassigned,
        });
        if variable.needs_hole {
            let name = reader.string(variable.name);
            reader.emit(Op::CheckInitialized { value, name });
        }
        reader.emit(Op::Return { value });
        reader.finish()
    }

    /// Reads an imported variable, whose slot's content is in `binding`.
    pub fn read_import(&mut self, binding: Reg) {
        let name = self.constant(Constant::InternalName("read".into()));
        self.emit(Op::GetNamed { dst: binding, object: binding, name, site: SITE });
        self.call(binding, binding, &[Literal::Undefined.into()]);
    }

    pub fn export_default(&mut self, export: &'a ExportDefaultDeclaration<'a>) {
        let (value, naming) = (self.temporary(), Naming::of("default"));
        match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(_) => return,
            ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class(value, class, &naming),
            expression => self.evaluate_named(value, expression.to_expression(), &naming),
        }
        self.initialize_internal(default_variable(export), value);
    }

    pub fn import_call(&mut self, dst: Reg, import: &'a ImportExpression<'a>) {
        let (referrer, specifier, options) =
            (self.string(&self.unit.source.name), self.temporary(), self.fresh(Literal::Undefined));
        self.evaluate(specifier, &import.source);
        import.options.iter().for_each(|expression| self.evaluate(options, expression));
        self.call_library(dst, "importDynamically", &[referrer.into(), specifier.into(), options.into()]);
    }

    pub fn import_meta(&mut self, dst: Reg) {
        let record = self.read_internal(MODULE);
        self.get_named(dst, record, "meta");
    }
}
