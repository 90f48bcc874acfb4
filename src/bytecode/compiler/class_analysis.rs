//! The scope of a class: its name, its private names, and the functions that evaluate its fields.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::analysis::Analyzer;
use super::scopes::*;
use super::syntax::*;
use crate::bytecode::Reg;

impl<'a> Analyzer<'a> {
    pub fn class(&mut self, class: &'a Class<'a>) {
        self.visit_decorators(&class.decorators);
        if let Some(name) = class.id.as_ref().filter(|_| class.is_declaration()) {
            let variable = self.declare_lexical(name, VariableKind::Let, class.span.end);
            self.note_initialization(variable, name);
        }
        let scope = self.add_scope(ScopeKind::Class, class.span.start);
        self.tree[scope].is_strict = true;
        self.inside(scope, |this| {
            if let Some(name) = &class.id {
                this.declare_lexical(name, VariableKind::Const, last_position(class));
            }
            for home in [HOME, STATIC_HOME] {
                this.tree.declare(scope, home, VariableKind::Internal);
            }
            if let Some(heritage) = class.heritage_expression() {
                this.scoped(ScopeKind::Heritage, class.span.start, |this| this.visit_expression(heritage));
            }
            this.constructor(class);
            let initializers = [false, true].map(|is_static| this.initializer_scope(class, is_static));
            for element in &class.body.body {
                let is_static = element.r#static() || element.is_static_block();
                this.class_element(class, element, initializers[usize::from(is_static)]);
            }
        });
    }

    /// Declares a variable of the class that only its functions read.
    fn declare_shared(&mut self, name: &str, kind: VariableKind) -> VariableId {
        let variable = self.tree.declare(self.scope, self.allocator.alloc_str(name), kind);
        self.tree[variable].is_captured = true;
        variable
    }

    fn constructor(&mut self, class: &'a Class<'a>) {
        let is_derived = class.heritage.is_some();
        let traits = FunctionTraits { is_derived_constructor: is_derived, home: Some(HOME), ..Default::default() };
        let function = class_constructor(class);
        let scope = match function {
            Some(function) => self.function(FunctionSyntax::of_function(function), traits),
            None => self.add_scope(ScopeKind::Function, class.span.start),
        };
        self.tree[scope].entered_at = last_position(class);
        if let Some(function) = function.filter(|_| is_derived) {
            let calls_super = |statement: &&Statement| matches!(statement, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
            let first_call = function.body.iter().flat_map(|body| &body.statements).find(calls_super);
            let this = self.tree.declare(scope, THIS, VariableKind::Internal);
            let this = &mut self.tree[this];
            this.initialized_at = first_call.map_or(u32::MAX, |statement| statement.span().end);
            this.needs_hole = true;
            this.incoming = Some(Reg::THIS);
        }
    }

    fn initializer_scope(&mut self, class: &Class, is_static: bool) -> ScopeId {
        if !is_static && needs_initializer(class, false) {
            self.declare_shared(FIELDS, VariableKind::Internal);
        }
        let id = self.add_scope(ScopeKind::Function, initializer_position(class, is_static));
        let scope = &mut self.tree[id];
        scope.traits = FunctionTraits { is_initializer: true, home: Some(home_name(is_static)), ..Default::default() };
        scope.entered_at = last_position(class);
        id
    }

    fn class_element(&mut self, class: &Class, element: &'a ClassElement<'a>, initializer: ScopeId) {
        // oxc takes these modifiers in any language.
        let is_typed = match element {
            ClassElement::MethodDefinition(it) => {
                it.accessibility.is_some() || it.r#override || it.r#type.is_abstract()
            }
            ClassElement::PropertyDefinition(it) => {
                it.accessibility.is_some() || it.r#override || it.readonly || it.declare || it.r#type.is_abstract()
            }
            _ => false,
        };
        if is_typed {
            self.fail(
                "Unexpected modifier. This looks like TypeScript, and Fanlight runs only plain JavaScript".to_owned(),
                span_of(element),
            );
        }
        match element {
            ClassElement::StaticBlock(block) => self.inside(initializer, |this| {
                this.scoped(ScopeKind::Body, block.span.start, |this| this.visit_statements(&block.body))
            }),
            ClassElement::MethodDefinition(method) => {
                self.visit_decorators(&method.decorators);
                match &method.key {
                    PropertyKey::PrivateIdentifier(name) => self.private_method(method, &private_name(name)),
                    key => self.visit_property_key(key),
                }
                if !method.kind.is_constructor() {
                    let traits = FunctionTraits { home: Some(home_name(method.r#static)), ..Default::default() };
                    let scope = self.function(FunctionSyntax::of_function(&method.value), traits);
                    self.tree[scope].entered_at = last_position(class);
                }
            }
            ClassElement::PropertyDefinition(field) => {
                self.visit_decorators(&field.decorators);
                if let PropertyKey::PrivateIdentifier(name) = &field.key {
                    self.declare_shared(&private_name(name), VariableKind::PrivateField);
                } else if field.computed {
                    self.declare_shared(&cache_name(field.span.start), VariableKind::Internal);
                    self.visit_property_key(&field.key);
                }
                self.inside(initializer, |this| field.value.iter().for_each(|value| this.visit_expression(value)));
            }
            _ => self.refuse_proposal("`accessor` fields", element),
        }
    }

    fn private_method(&mut self, method: &MethodDefinition, name: &str) {
        let is_static = method.r#static;
        self.declare_shared(brand_name(is_static), VariableKind::Internal);
        if !method.kind.is_accessor() {
            self.declare_shared(name, VariableKind::PrivateMethod { is_static });
            return;
        }
        let kind = VariableKind::PrivateAccessor { is_static, has_getter: false, has_setter: false };
        let variable = self.declare_shared(name, kind);
        if let VariableKind::PrivateAccessor { has_getter, has_setter, .. } = &mut self.tree[variable].kind {
            *has_getter |= method.kind.is_get();
            *has_setter |= method.kind.is_set();
        }
        if method.kind.is_set() {
            self.declare_shared(&setter_name(name), VariableKind::Internal);
        }
    }
}

/// The closing brace. No function of a class can run before its name is bound, so all count as made here.
fn last_position(class: &Class) -> u32 {
    class.span.end - 1
}

pub fn home_name(is_static: bool) -> &'static str {
    if is_static { STATIC_HOME } else { HOME }
}

pub fn brand_name(is_static: bool) -> &'static str {
    if is_static { STATIC_BRAND } else { BRAND }
}
