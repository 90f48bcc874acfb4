//! Small questions about oxc's tree, which the analysis and the code generator must answer alike.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::scopes::DEFAULT_EXPORT;
use crate::bytecode::{Span, Text};

pub fn span_of(node: &impl GetSpan) -> Span {
    let span = node.span();
    Span { start: span.start, end: span.end }
}

pub fn text_of(text: &str) -> Text {
    text.encode_utf16().collect()
}

/// The code units of a literal. With `lone_surrogates`, oxc spells each as U+FFFD and four hexadecimal digits.
pub fn literal_text(text: &str, lone_surrogates: bool) -> Text {
    if !lone_surrogates {
        return text_of(text);
    }
    let mut parts = text.split('\u{fffd}');
    let mut units: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        let (digits, rest) = part.split_at(4);
        units.push(u16::from_str_radix(digits, 16).expect("oxc writes four hexadecimal digits"));
        units.extend(rest.encode_utf16());
    }
    units.into()
}

/// The parts that functions and arrows share.
#[derive(Clone, Copy)]
pub struct FunctionSyntax<'a> {
    pub span: Span,
    pub parameters: &'a FormalParameters<'a>,
    pub body: FunctionContent<'a>,
    pub has_use_strict: bool,
    pub is_async: bool,
    pub is_generator: bool,
}

#[derive(Clone, Copy)]
pub enum FunctionContent<'a> {
    Statements(&'a [Statement<'a>]),
    Expression(&'a Expression<'a>),
}

impl<'a> FunctionSyntax<'a> {
    pub fn of_function(function: &'a Function<'a>) -> Self {
        Self {
            span: span_of(function),
            parameters: &function.params,
            body: FunctionContent::Statements(function.body.as_ref().map_or(&[], |body| &body.statements)),
            has_use_strict: function.has_use_strict_directive(),
            is_async: function.r#async,
            is_generator: function.generator,
        }
    }

    pub fn of_arrow(arrow: &'a ArrowFunctionExpression<'a>) -> Self {
        let body = match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => FunctionContent::Statements(&body.statements),
            expression => FunctionContent::Expression(expression.to_expression()),
        };
        Self {
            span: span_of(arrow),
            parameters: &arrow.params,
            body,
            has_use_strict: arrow.has_use_strict_directive(),
            is_async: arrow.r#async,
            is_generator: false,
        }
    }

    /// Whether its body can suspend, and so runs in a frame of its own.
    pub fn is_coroutine(self) -> bool {
        self.is_async || self.is_generator
    }

    pub fn has_simple_parameters(self) -> bool {
        let is_simple = |item: &FormalParameter| item.initializer.is_none() && item.pattern.is_binding_identifier();
        self.parameters.rest.is_none() && self.parameters.items.iter().all(is_simple)
    }

    pub fn has_parameter_expressions(self) -> bool {
        self.parameters.items.iter().any(|item| item.initializer.is_some() || contains_expression(&item.pattern))
            || self.parameters.rest.as_ref().is_some_and(|rest| contains_expression(&rest.rest.argument))
    }
}

fn contains_expression(pattern: &BindingPattern) -> bool {
    match pattern {
        BindingPattern::BindingIdentifier(_) => false,
        BindingPattern::AssignmentPattern(_) => true,
        BindingPattern::ObjectPattern(object) => {
            object.properties.iter().any(|property| property.computed || contains_expression(&property.value))
        }
        BindingPattern::ArrayPattern(array) => array
            .elements
            .iter()
            .flatten()
            .chain(array.rest.as_ref().map(|rest| &rest.argument))
            .any(contains_expression),
    }
}

/// The function that a statement declares, beneath any labels or `export`.
pub fn declared_function<'a>(mut statement: &'a Statement<'a>) -> Option<&'a Function<'a>> {
    while let Statement::LabeledStatement(labeled) = statement {
        statement = &labeled.body;
    }
    match statement {
        Statement::FunctionDeclaration(function) => Some(function),
        Statement::ExportDeclaration(export)
            if let Declaration::FunctionDeclaration(function) = &export.declaration =>
        {
            Some(function)
        }
        Statement::ExportDefaultDeclaration(export)
            if let ExportDefaultDeclarationKind::FunctionDeclaration(function) = &export.declaration =>
        {
            Some(function)
        }
        _ => None,
    }
}

/// The variable that a function declaration binds.
pub fn declared_name<'a>(function: &Function<'a>) -> &'a str {
    function.name().map_or(DEFAULT_EXPORT, |name| name.as_str())
}

pub fn is_direct_eval(call: &CallExpression) -> bool {
    !call.optional && matches!(&call.callee, Expression::Identifier(callee) if callee.name == "eval")
}

pub fn private_name(identifier: &PrivateIdentifier) -> String {
    format!("#{}", identifier.name)
}

/// The position that identifies the scope of the function which evaluates a class's static or instance fields.
pub fn initializer_position(class: &Class, is_static: bool) -> u32 {
    if is_static { class.body.span.end - 1 } else { class.body.span.start }
}

/// Whether a class, or each of its instances, has fields, static blocks or private methods to be given.
pub fn needs_initializer(class: &Class, is_static: bool) -> bool {
    class.body.body.iter().any(|element| match element {
        ClassElement::StaticBlock(_) => is_static,
        ClassElement::MethodDefinition(method) => method.r#static == is_static && method.key.is_private_identifier(),
        _ => element.r#static() == is_static,
    })
}

pub fn class_constructor<'a>(class: &'a Class<'a>) -> Option<&'a Function<'a>> {
    class.body.body.iter().find_map(|element| match element {
        ClassElement::MethodDefinition(method) if method.kind.is_constructor() => Some(&*method.value),
        _ => None,
    })
}

/// The function of a method or accessor in an object literal.
pub fn literal_method<'a>(property: &'a ObjectProperty<'a>) -> Option<&'a Function<'a>> {
    match &property.value {
        Expression::FunctionExpression(function) if property.method || property.kind.is_accessor() => Some(function),
        _ => None,
    }
}

/// Whether an expression's value is sure not to be an object.
pub fn is_primitive(expression: &Expression) -> bool {
    use Expression::*;
    matches!(
        expression,
        NumericLiteral(_)
            | StringLiteral(_)
            | TemplateLiteral(_)
            | BinaryExpression(_)
            | UnaryExpression(_)
            | UpdateExpression(_)
    )
}
