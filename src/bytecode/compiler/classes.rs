//! Classes: defining them, their constructors, and the functions that evaluate their fields.

use oxc_ast::ast::*;

use super::calls::Arguments;
use super::class_analysis::brand_name;
use super::emitter::Emitter;
use super::functions::Naming;
use super::literals::{naming_for, spelled_key};
use super::references::Key;
use super::scopes::*;
use super::syntax::*;
use crate::bytecode::{FunctionCode, FunctionKind, Literal, Op, Reg, RuntimeFunction, Span, ValueTest};

fn fields<'a>(class: &'a Class<'a>, is_static: bool) -> impl Iterator<Item = &'a ClassElement<'a>> {
    class.body.body.iter().filter(move |element| match element {
        ClassElement::PropertyDefinition(field) => field.r#static == is_static,
        _ => is_static && element.is_static_block(),
    })
}

impl<'a> Emitter<'a> {
    pub fn class(&mut self, dst: Reg, class: &'a Class<'a>, naming: &Naming) {
        let own_name = class.id.as_ref().map(|name| Naming::of(&name.name));
        let naming = own_name.as_ref().unwrap_or(naming);
        let (constructor, prototype) = (self.scratch_for(dst), self.temporary());
        if !self.code.is_strict {
            self.code.strict_spans.push(span_of(class));
        }
        self.in_scope(ScopeKind::Class, class.span.start, |this| {
            this.create_private_names(class);
            match class.heritage_expression() {
                Some(superclass) => {
                    this.in_scope(ScopeKind::Heritage, class.span.start, |this| this.evaluate(prototype, superclass))
                }
                None => this.load(prototype, Literal::Hole),
            }
            let code = this.constructor(class, naming);
            let class_name = code.display_name.clone();
            this.create_closure(constructor, code, naming);
            this.at(class.heritage_expression().map_or(this.span, span_of), |this| {
                this.call_runtime(prototype, RuntimeFunction::CreateClass, &[constructor.into(), prototype.into()])
            });
            this.initialize_internal(HOME, prototype);
            this.initialize_internal(STATIC_HOME, constructor);
            for element in &class.body.body {
                let home = if element.r#static() { constructor } else { prototype };
                this.at(span_of(element), |this| this.class_element(home, element));
                let is_public = element.property_key().is_some_and(|key| !key.is_private_identifier());
                if is_public && element.method_definition_kind().is_some_and(|kind| kind.is_method()) {
                    this.name_owner(if class_name.starts_with('(') { "Object" } else { &class_name });
                }
            }
            if let Some(name) = &class.id {
                this.initialize_internal(&name.name, constructor);
            }
            if needs_initializer(class, false) {
                let initializer = this.initializer(class, false, &format!("{class_name} (fields)"));
                this.initialize_internal(FIELDS, initializer);
            }
            if needs_initializer(class, true) {
                let initializer = this.initializer(class, true, &format!("{class_name} (static fields)"));
                this.call(initializer, initializer, &[constructor.into()]);
            }
        });
        self.copy(dst, constructor);
    }

    fn create_private_names(&mut self, class: &Class) {
        for &variable in &self.tree[self.scope].variables {
            let name = self.tree[variable].name;
            let is_brand = name == BRAND || name == STATIC_BRAND;
            let description = match self.tree[variable].kind {
                VariableKind::PrivateField => name.to_string(),
                // Messages about a brand name the first of the methods that it stands for.
                _ if is_brand => {
                    let methods = class.body.body.iter().filter(|it| it.method_definition_kind().is_some());
                    let mut keys =
                        methods.filter(|it| brand_name(it.r#static()) == name).filter_map(ClassElement::property_key);
                    keys.find_map(PropertyKey::private_name).map(|name| format!("#{name}")).unwrap_or_default()
                }
                _ => continue,
            };
            self.with_temporaries(|this| {
                let description = this.string(&description);
                let symbol = this.fresh(description);
                this.call_runtime(symbol, RuntimeFunction::CreatePrivateName, &[symbol.into(), is_brand.into()]);
                this.store_variable(variable, symbol);
            });
        }
    }

    fn class_element(&mut self, home: Reg, element: &'a ClassElement<'a>) {
        match element {
            ClassElement::MethodDefinition(method) if !method.kind.is_constructor() => self.class_method(home, method),
            ClassElement::PropertyDefinition(field) if field.computed => {
                let key = self.property_key(&field.key);
                let key = self.fresh(key);
                self.initialize_internal(&cache_name(field.span.start), key);
            }
            _ => {}
        }
    }

    fn class_method(&mut self, home: Reg, method: &'a MethodDefinition<'a>) {
        let (prefix, define) = match method.kind {
            MethodDefinitionKind::Get => ("get ", RuntimeFunction::DefineGetter),
            MethodDefinitionKind::Set => ("set ", RuntimeFunction::DefineSetter),
            _ => ("", RuntimeFunction::DefineMethod),
        };
        // The text of a method does not include `static`.
        let text = self.unit.source.slice(span_of(method));
        let own_text = if method.r#static { skip_trivia(text.strip_prefix("static").unwrap_or(text)) } else { text };
        let span = Span { start: method.span.end - own_text.len() as u32, end: method.span.end };
        if let PropertyKey::PrivateIdentifier(name) = &method.key {
            let name = private_name(name);
            let closure = self.method_closure(&method.value, span, &Naming::of(&format!("{prefix}{name}")));
            return self.initialize_internal(&if method.kind.is_set() { setter_name(&name) } else { name }, closure);
        }
        let key = self.property_key(&method.key);
        let closure = self.method_closure(&method.value, span, &naming_for(&method.key, key, prefix));
        let operands = [home.into(), key.into(), closure.into(), false.into()];
        self.perform(define, if method.kind.is_accessor() { &operands } else { &operands[..3] });
    }

    fn constructor(&self, class: &'a Class<'a>, naming: &Naming) -> FunctionCode {
        let is_derived = class.heritage.is_some();
        let kind = if is_derived { FunctionKind::DerivedClassConstructor } else { FunctionKind::BaseClassConstructor };
        let syntax = class_constructor(class).map(FunctionSyntax::of_function);
        let position = syntax.map_or(class.span.start, |syntax| syntax.span.start);
        let parameters = syntax.map_or(0, |syntax| syntax.parameters.items.len());
        let mut inner = self.inner_function(position, kind, span_of(class), parameters, naming);
        inner.code.expected_properties = fields(class, false).count().try_into().unwrap_or(u16::MAX);
        match syntax {
            Some(syntax) => inner.enter_function(syntax),
            None if is_derived => inner.code.argument_list = Some(inner.temporary()),
            None => {}
        }
        let name = String::from_utf16_lossy(&inner.code.name);
        let message = format!("Class constructor {name} cannot be invoked without 'new'").replace("  ", " ");
        inner.require(Reg::NEW_TARGET, ValueTest::Undefined, false, &message);
        if !is_derived {
            inner.initialize_fields(Reg::THIS);
        }
        match syntax {
            Some(syntax) if is_derived => inner.derived_constructor(syntax),
            Some(syntax) => {
                inner.bind_parameters(syntax.parameters);
                inner.function_body(syntax);
            }
            None if let Some(list) = inner.code.argument_list => inner.forward_to_parent(list, class),
            None => inner.return_undefined(),
        }
        inner.finish()
    }

    /// The constructor of a derived class that spells out none.
    fn forward_to_parent(&mut self, list: Reg, class: &Class) {
        let (parent, receiver, instance) = (self.temporary(), self.temporary(), self.temporary());
        self.call_runtime(parent, RuntimeFunction::GetPrototype, &[Reg::CALLEE.into()]);
        let heritage = class.heritage_expression().map_or(self.span, span_of);
        self.construct(instance, parent, Reg::NEW_TARGET, Arguments::List { receiver, list }, heritage);
        self.initialize_fields(instance);
        self.emit(Op::Return { value: instance });
    }

    fn derived_constructor(&mut self, syntax: FunctionSyntax<'a>) {
        let (result, this) = (self.temporary(), self.internal(THIS));
        self.bind_parameters(syntax.parameters);
        let function_scope = self.scope;
        // What a `return` gives is checked outside every `try`.
        let routes = self.diverting(result, |emitter| emitter.body_statements(syntax));
        self.scope = function_scope;
        let instance = self.variable_value(this, syntax.span.end - 1);
        self.emit(Op::Return { value: instance });
        for route in routes {
            self.bind(route.label);
            self.block(|emitter, is_primitive| {
                emitter.jump_if_is(result, ValueTest::Receiver, false, is_primitive);
                emitter.emit(Op::Return { value: result });
            });
            self.require(
                result,
                ValueTest::Undefined,
                true,
                "Derived constructors may only return object or undefined",
            );
            let instance = self.variable_value(this, 0);
            self.emit(Op::Return { value: instance });
        }
    }

    /// Gives `instance` the fields of the class whose constructor is running.
    pub fn initialize_fields(&mut self, instance: Reg) {
        let class = self.tree[self.tree.receiver_scope(self.scope)].parent;
        if let Some(initializer) = class.and_then(|class| self.tree.find(class, FIELDS)) {
            self.with_temporaries(|this| {
                let initializer = this.variable_value(initializer, 0);
                this.call(initializer, initializer, &[instance.into()]);
            });
        }
    }

    /// Makes the function that evaluates the static or the instance fields, in a fresh register.
    fn initializer(&mut self, class: &'a Class<'a>, is_static: bool, name: &str) -> Reg {
        let position = initializer_position(class, is_static);
        let mut inner =
            self.inner_function(position, FunctionKind::Method, span_of(&*class.body), 0, &Naming::Hint(name));
        inner.enter_scope(inner.scope);
        inner.store_incoming();
        if let Some(brand) = self.tree.find(self.scope, brand_name(is_static)) {
            let brand = inner.variable_value(brand, 0);
            let present = inner.fresh(true);
            inner.define_property(Reg::THIS, Key::Computed(brand), present);
        }
        for element in fields(class, is_static) {
            inner.at(span_of(element), |this| match element {
                ClassElement::PropertyDefinition(field) => this.field(field),
                ClassElement::StaticBlock(block) => {
                    this.in_scope(ScopeKind::Body, block.span.start, |this| this.statement_list(&block.body))
                }
                _ => {}
            });
        }
        inner.return_undefined();
        let closure = self.temporary();
        self.create_closure(closure, inner.finish(), &Naming::Anonymous);
        closure
    }

    fn field(&mut self, field: &'a PropertyDefinition<'a>) {
        let key = if field.computed && spelled_key(&field.key).is_none() {
            Key::Computed(self.read_internal(&cache_name(field.span.start)))
        } else {
            self.property_key(&field.key)
        };
        let value = match &field.value {
            Some(value) => self.named_value(value, &naming_for(&field.key, key, "")),
            None => self.fresh(Literal::Undefined),
        };
        self.define_property(Reg::THIS, key, value);
    }
}

/// What follows the white space and comments at the start of `text`.
fn skip_trivia(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let after_comment = match text.get(..2) {
            Some("/*") => text[2..].split_once("*/"),
            Some("//") => text.split_once('\n'),
            _ => None,
        };
        match after_comment {
            Some((_, rest)) => text = rest,
            None => return text,
        }
    }
}
