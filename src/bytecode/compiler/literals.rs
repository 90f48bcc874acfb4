//! Array, object, template and regular expression literals.

use oxc_ast::ast::*;

use super::emitter::{Emitter, Operand, SITE};
use super::functions::Naming;
use super::references::Key;
use super::scopes::{HOME, ScopeKind};
use super::syntax::*;
use crate::bytecode::{
    BinaryOp, Constant, ConstantIndex, Literal, Op, Reg, RegList, RuntimeFunction, Span, Text, UnaryOp,
};

/// A longer array is built in parts of this many elements, so that it needs no more registers.
const ELEMENTS_AT_ONCE: usize = 64;

/// Up to this many elements after a spread are appended one by one, which needs no call.
const FEW_ELEMENTS: usize = 4;
/// How many properties an object literal is guessed to get from its spreads.
const ROOM_FOR_SPREAD: usize = 6;

/// A part of an array literal or of an argument list.
#[derive(Clone, Copy)]
pub enum Element<'a> {
    Expression(&'a Expression<'a>),
    Spread(&'a Expression<'a>),
    Ready(Operand),
}

impl<'a> Element<'a> {
    pub fn of_argument(argument: &'a Argument<'a>) -> Self {
        match argument {
            Argument::SpreadElement(spread) => Self::Spread(&spread.argument),
            _ => Self::Expression(argument.to_expression()),
        }
    }

    fn of_array(element: &'a ArrayExpressionElement<'a>) -> Self {
        match element {
            ArrayExpressionElement::SpreadElement(spread) => Self::Spread(&spread.argument),
            ArrayExpressionElement::Elision(_) => Self::Ready(Literal::Hole.into()),
            _ => Self::Expression(element.to_expression()),
        }
    }

    /// Its value, if it is a number that is spelled out.
    fn as_number(&self) -> Option<f64> {
        match self {
            Self::Expression(Expression::NumericLiteral(literal)) => Some(literal.value),
            Self::Expression(Expression::UnaryExpression(unary)) => match (unary.operator, &unary.argument) {
                (UnaryOperator::UnaryNegation, Expression::NumericLiteral(literal)) => Some(-literal.value),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The name of a property, if the source spells it out.
pub fn spelled_key(key: &PropertyKey) -> Option<Text> {
    Some(match key {
        PropertyKey::StaticIdentifier(name) => text_of(&name.name),
        PropertyKey::PrivateIdentifier(name) => text_of(&private_name(name)),
        PropertyKey::StringLiteral(literal) => literal_text(&literal.value, literal.lone_surrogates),
        PropertyKey::NumericLiteral(literal) => text_of(ryu_js::Buffer::new().format(literal.value)),
        PropertyKey::BigIntLiteral(literal) => text_of(&literal.value),
        _ => return None,
    })
}

/// The name that a function gets from the property `syntax`, which was evaluated to `key`.
pub fn naming_for(syntax: &PropertyKey, key: Key, prefix: &'static str) -> Naming<'static> {
    match spelled_key(syntax) {
        Some(name) => Naming::Spelled(prefix.encode_utf16().chain(name).collect()),
        None => Naming::Computed { key: key.into(), prefix },
    }
}

impl<'a> Emitter<'a> {
    pub fn regular_expression(&mut self, dst: Reg, literal: &RegExpLiteral) {
        let (pattern, flags) =
            (self.string(&literal.regex.pattern.text), self.string(&literal.regex.flags.to_string()));
        self.call_runtime(dst, RuntimeFunction::CreateRegExp, &[pattern.into(), flags.into()]);
    }

    pub fn template(&mut self, dst: Reg, template: &'a TemplateLiteral<'a>) {
        /// So many parts are joined at once, which spares a rope for each and its flattening.
        const JOINED_AT_ONCE: std::ops::Range<usize> = 5..33;
        let texts = template.quasis.iter().filter(|quasi| quasi.value.cooked.is_some_and(|text| !text.is_empty()));
        let count = Some(texts.count() + template.expressions.len()).filter(|count| JOINED_AT_ONCE.contains(count));
        let (result, parts) = (self.scratch_for(dst), self.temporaries(count.unwrap_or(1) as u16));
        let mut position = 0;
        let mut append = |this: &mut Self, produce: &dyn Fn(&mut Self, Reg)| {
            match position {
                _ if count.is_some() => produce(this, Reg(parts.first.0 + position as u16)),
                0 => produce(this, result),
                _ => {
                    produce(this, parts.first);
                    this.binary(BinaryOp::Add, result, result, parts.first);
                }
            }
            position += 1;
        };
        for (index, quasi) in template.quasis.iter().enumerate() {
            let text = quasi.value.cooked.map_or("", |text| text.as_str());
            if !text.is_empty() || template.expressions.is_empty() {
                append(self, &|this, dst| {
                    this.load_constant(dst, Constant::String(literal_text(text, quasi.lone_surrogates)))
                });
            }
            if let Some(expression) = template.expressions.get(index) {
                append(self, &|this, dst| {
                    this.at(span_of(expression), |this| {
                        let value = this.first_operand(dst, expression);
                        this.unary(UnaryOp::ToString, dst, value);
                    })
                });
            }
        }
        if count.is_some() {
            self.emit(Op::CallRuntime { dst: result, function: RuntimeFunction::Concatenate, args: parts });
        }
        self.copy(dst, result);
    }

    pub fn array_literal(&mut self, dst: Reg, array: &'a ArrayExpression<'a>) {
        self.build_array(dst, &array.elements.iter().map(Element::of_array).collect::<Vec<_>>());
    }

    pub fn build_array(&mut self, dst: Reg, elements: &[Element<'a>]) {
        let next_run = |elements: &[Element]| {
            elements.iter().take(ELEMENTS_AT_ONCE).take_while(|element| !matches!(element, Element::Spread(_))).count()
        };
        let (first, mut rest) = elements.split_at(next_run(elements));
        let array = if rest.is_empty() { dst } else { self.scratch_for(dst) };
        self.with_temporaries(|this| {
            let elements = this.evaluate_elements(first);
            this.emit(Op::CreateArray { dst: array, elements, site: SITE });
        });
        while let Some(next) = rest.first() {
            let numbers: Box<[f64]> = rest.iter().map_while(Element::as_number).collect();
            if numbers.len() >= ELEMENTS_AT_ONCE {
                rest = &rest[numbers.len()..];
                let run = ConstantIndex(self.code.constants.len() as u32);
                self.code.constants.push(Constant::Numbers(numbers));
                self.perform(RuntimeFunction::AppendSpread, &[array.into(), run.into()]);
                continue;
            }
            let count = next_run(rest).max(1);
            self.with_temporaries(|this| match next {
                Element::Spread(iterable) => this.spread_into(array, iterable),
                _ if count <= FEW_ELEMENTS && rest[..count].iter().all(|it| matches!(it, Element::Expression(_))) => {
                    let length = this.temporary();
                    for value in this.evaluate_elements(&rest[..count]).iter() {
                        this.get_named(length, array, "length");
                        this.define_property(array, Key::Computed(length), value);
                    }
                }
                _ => {
                    let first = this.fresh(array);
                    let args = RegList { first, count: this.evaluate_elements(&rest[..count]).count + 1 };
                    this.emit(Op::CallRuntime { dst: first, function: RuntimeFunction::AppendElements, args });
                }
            });
            rest = &rest[count..];
        }
        self.copy(dst, array);
    }

    fn evaluate_elements(&mut self, elements: &[Element<'a>]) -> RegList {
        let registers = self.temporaries(elements.len() as u16);
        for (register, element) in registers.iter().zip(elements) {
            match *element {
                Element::Expression(expression) | Element::Spread(expression) => self.evaluate(register, expression),
                Element::Ready(operand) => self.load(register, operand),
            }
        }
        registers
    }

    /// Evaluates the key of a property in a literal, a class or a pattern.
    pub fn property_key(&mut self, key: &'a PropertyKey<'a>) -> Key {
        match key {
            PropertyKey::StaticIdentifier(name) => Key::Named(self.property_name(&name.name)),
            PropertyKey::PrivateIdentifier(name) => Key::Computed(self.read_internal(&private_name(name))),
            _ => {
                let evaluated = self.computed_key(key.to_expression(), Span::default());
                if key.to_expression().is_literal() && !matches!(key, PropertyKey::RegExpLiteral(_)) {
                    evaluated
                } else {
                    self.settle_key(evaluated)
                }
            }
        }
    }

    pub fn object_literal(&mut self, dst: Reg, literal: &'a ObjectExpression<'a>) {
        let object = self.scratch_for(dst);
        let listed = literal.properties.iter().filter(|property| !property.is_spread()).count();
        let capacity = listed + if listed < literal.properties.len() { ROOM_FOR_SPREAD } else { 0 };
        // The methods of a literal that has a scope may be met in its spread, and need their home first.
        let has_scope = self.tree.scope_at(literal.span.start, ScopeKind::Object).is_some();
        let rest = match literal.properties.split_first() {
            Some((ObjectPropertyKind::SpreadProperty(spread), rest)) if !has_scope => {
                self.at(span_of(&**spread), |this| {
                    let source = this.value(&spread.argument);
                    this.emit(Op::CloneObject { dst: object, source, site: SITE });
                });
                rest
            }
            _ => {
                self.emit(Op::CreateObject {
                    dst: object,
                    capacity: capacity.try_into().unwrap_or(u16::MAX),
                    site: SITE,
                });
                &literal.properties[..]
            }
        };
        let outer = self.scope;
        self.in_scope(ScopeKind::Object, literal.span.start, |this| {
            if this.scope != outer {
                this.initialize_internal(HOME, object);
            }
            for property in rest {
                this.at(span_of(property), |this| match property {
                    ObjectPropertyKind::ObjectProperty(property) => this.object_property(object, property),
                    ObjectPropertyKind::SpreadProperty(spread) => {
                        let source = this.value(&spread.argument);
                        this.perform(
                            RuntimeFunction::CopyDataProperties,
                            &[object.into(), source.into(), Literal::Undefined.into()],
                        );
                    }
                });
            }
        });
        self.copy(dst, object);
    }

    fn object_property(&mut self, object: Reg, property: &'a ObjectProperty<'a>) {
        let method = literal_method(property);
        if method.is_none()
            && !property.computed
            && !property.shorthand
            && property.key.is_specific_static_name("__proto__")
        {
            let prototype = self.value(&property.value);
            return self.perform(RuntimeFunction::SetLiteralPrototype, &[object.into(), prototype.into()]);
        }
        let key = self.property_key(&property.key);
        let (prefix, define_accessor) = match property.kind {
            PropertyKind::Init => ("", None),
            PropertyKind::Get => ("get ", Some(RuntimeFunction::DefineGetter)),
            PropertyKind::Set => ("set ", Some(RuntimeFunction::DefineSetter)),
        };
        let value = match method {
            Some(function) => self.method_closure(function, span_of(property), &naming_for(&property.key, key, prefix)),
            None if property.value.is_anonymous_function_definition() => {
                self.named_value(&property.value, &naming_for(&property.key, key, ""))
            }
            None => self.value(&property.value),
        };
        if define_accessor.is_none() && property.value.is_function() {
            self.name_owner("Object");
        }
        match define_accessor {
            Some(define) => self.perform(define, &[object.into(), key.into(), value.into(), true.into()]),
            None => self.define_property(object, key, value),
        }
    }
}
