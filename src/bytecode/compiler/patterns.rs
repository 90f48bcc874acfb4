//! Destructuring, for declarations and assignments alike.

use oxc_ast::ast::*;

use super::emitter::{Emitter, Operand, SITE};
use super::functions::Naming;
use super::iteration::Iteration;
use super::literals::Element;
use super::references::{Key, Reference};
use super::syntax::span_of;
use crate::bytecode::{BinaryOp, Literal, Op, Reg, RuntimeFunction, Span, UnaryOp, ValueTest};

/// What a value is given to.
pub enum Target<'a> {
    Name {
        name: &'a str,
        span: Span,
        /// This is its declaration, and it is not a `var`.
        is_fresh: bool,
        /// In parentheses it does not name a function.
        is_parenthesized: bool,
    },
    Member(&'a MemberExpression<'a>),
    Array {
        elements: Vec<Option<Slot<'a>>>,
        rest: Option<Box<Target<'a>>>,
        span: Span,
    },
    Object {
        properties: Vec<(PatternKey<'a>, Slot<'a>)>,
        rest: Option<Box<Target<'a>>>,
        span: Span,
    },
}

/// A target, with what it gets in place of `undefined`.
pub struct Slot<'a> {
    pub target: Target<'a>,
    pub default: Option<&'a Expression<'a>>,
}

pub enum PatternKey<'a> {
    Shorthand(&'a str),
    Written(&'a PropertyKey<'a>),
}

impl<'a> Slot<'a> {
    fn of_binding(pattern: &'a BindingPattern<'a>, is_fresh: bool) -> Self {
        let default =
            if let BindingPattern::AssignmentPattern(pattern) = pattern { Some(&pattern.right) } else { None };
        Self { target: Target::of_binding(pattern, is_fresh), default }
    }

    fn of_assignment(target: &'a AssignmentTargetMaybeDefault<'a>) -> Self {
        match target {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(target) => {
                let mut inner = Target::of_assignment(&target.binding);
                if let Target::Name { span, is_parenthesized, .. } = &mut inner {
                    *is_parenthesized = span.start != target.span.start;
                }
                Self { target: inner, default: Some(&target.init) }
            }
            _ => Self { target: Target::of_assignment(target.to_assignment_target()), default: None },
        }
    }
}

impl<'a> Target<'a> {
    pub fn of_binding(pattern: &'a BindingPattern<'a>, is_fresh: bool) -> Self {
        let span = span_of(pattern);
        let rest_of = |rest: Option<&'a BindingRestElement<'a>>| {
            rest.map(|rest| Box::new(Self::of_binding(&rest.argument, is_fresh)))
        };
        let slot = |pattern| Slot::of_binding(pattern, is_fresh);
        match pattern {
            BindingPattern::BindingIdentifier(name) => {
                Self::Name { name: name.name.as_str(), span, is_fresh, is_parenthesized: false }
            }
            BindingPattern::AssignmentPattern(pattern) => Self::of_binding(&pattern.left, is_fresh),
            BindingPattern::ArrayPattern(array) => {
                let elements = array.elements.iter().map(|element| element.as_ref().map(slot)).collect();
                Self::Array { elements, rest: rest_of(array.rest.as_deref()), span }
            }
            BindingPattern::ObjectPattern(object) => {
                let properties =
                    object.properties.iter().map(|it| (PatternKey::Written(&it.key), slot(&it.value))).collect();
                Self::Object { properties, rest: rest_of(object.rest.as_deref()), span }
            }
        }
    }

    pub fn of_assignment(target: &'a AssignmentTarget<'a>) -> Self {
        let span = span_of(target);
        let rest_of =
            |rest: Option<&'a AssignmentTargetRest<'a>>| rest.map(|rest| Box::new(Self::of_assignment(&rest.target)));
        let name = |name: &'a IdentifierReference<'a>| Self::Name {
            name: name.name.as_str(),
            span: span_of(name),
            is_fresh: false,
            is_parenthesized: false,
        };
        match target {
            AssignmentTarget::AssignmentTargetIdentifier(identifier) => name(identifier),
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                let elements = array.elements.iter().map(|element| element.as_ref().map(Slot::of_assignment)).collect();
                Self::Array { elements, rest: rest_of(array.rest.as_deref()), span }
            }
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                let properties = object.properties.iter().map(|property| match property {
                    AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => (
                        PatternKey::Shorthand(it.binding.name.as_str()),
                        Slot { target: name(&it.binding), default: it.init.as_ref() },
                    ),
                    AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                        (PatternKey::Written(&it.name), Slot::of_assignment(&it.binding))
                    }
                });
                Self::Object { properties: properties.collect(), rest: rest_of(object.rest.as_deref()), span }
            }
            _ => Self::Member(target.to_member_expression()),
        }
    }

    fn span(&self) -> Span {
        match self {
            Self::Name { span, .. } | Self::Array { span, .. } | Self::Object { span, .. } => *span,
            Self::Member(member) => span_of(*member),
        }
    }

    pub fn naming(&self) -> Naming<'a> {
        if let Self::Name { name, is_parenthesized: false, .. } = self { Naming::of(name) } else { Naming::Anonymous }
    }
}

impl<'a> Emitter<'a> {
    /// Evaluates a target that is not a pattern.
    pub fn reference_to(&mut self, target: &Target<'a>, later: Span) -> Option<Reference> {
        match *target {
            Target::Name { name, span, is_fresh: true, .. } => Some(self.fresh_reference(name, span)),
            Target::Name { name, span, .. } => Some(self.name_reference(name, span)),
            Target::Member(member) => Some(self.member_reference(member, later)),
            _ => None,
        }
    }

    /// Gives `value`, which came from the source at `origin`, to a target.
    pub fn assign(&mut self, target: &Target<'a>, value: Reg, origin: Span) {
        self.at(target.span(), |this| match target {
            Target::Array { elements, rest, .. } => this.destructure_array(elements, rest.as_deref(), value, origin),
            Target::Object { properties, rest, .. } => {
                this.destructure_object(properties, rest.as_deref(), value, origin)
            }
            _ => {
                let reference = this.reference_to(target, Span::default()).expect("it is no pattern");
                this.store_reference(reference, value);
            }
        });
    }

    /// Evaluates a target, has `produce` write a register as its last act, applies the default, and assigns.
    pub fn fill(
        &mut self,
        target: &Target<'a>,
        default: Option<&'a Expression<'a>>,
        produce: impl FnOnce(&mut Self, Reg),
    ) {
        self.at(target.span(), |this| {
            let reference = this.reference_to(target, default.map_or(Span::default(), span_of));
            let in_place = reference.and_then(|reference| this.plain_register(reference)).filter(|_| default.is_none());
            let value = in_place.unwrap_or_else(|| this.temporary());
            produce(this, value);
            this.apply_default(target, default, value);
            match reference {
                Some(reference) => this.store_reference(reference, value),
                None => this.assign(target, value, Span::default()),
            }
        });
    }

    pub fn apply_default(&mut self, target: &Target<'a>, default: Option<&'a Expression<'a>>, value: Reg) {
        if let Some(default) = default {
            self.block(|this, given| {
                this.jump_if_is(value, ValueTest::Undefined, false, given);
                this.evaluate_named(value, default, &target.naming());
            });
        }
    }

    fn destructure_object(
        &mut self,
        properties: &[(PatternKey<'a>, Slot<'a>)],
        rest: Option<&Target<'a>>,
        object: Reg,
        origin: Span,
    ) {
        // Reading the first property makes the same check, if nothing observable comes before it.
        let starts_plainly = matches!(
            properties.first(),
            Some((PatternKey::Shorthand(_) | PatternKey::Written(PropertyKey::StaticIdentifier(_)), slot))
                if !matches!(slot.target, Target::Member(_))
        );
        if !starts_plainly {
            self.block(|this, passed| {
                this.jump_if_is(object, ValueTest::Nullish, false, passed);
                let origin = this.unit.source.slice(this.quotable(origin));
                this.throw_error(RuntimeFunction::NewDestructuringError, origin, Some(object));
            });
        }
        let mut taken: Vec<Element> = Vec::new();
        for (key, slot) in properties {
            let key = match key {
                PatternKey::Shorthand(name) => Key::Named(self.string(name)),
                PatternKey::Written(key) => self.property_key(key),
            };
            taken.push(Element::Ready(Operand::from(key)));
            self.fill(&slot.target, slot.default, |this, dst| match key {
                Key::Named(name) if taken.len() == 1 => {
                    this.emit_on(Op::GetNamed { dst, object, name, site: SITE }, this.quotable(origin))
                }
                _ => this.get_property(dst, object, key),
            });
        }
        if let Some(rest) = rest {
            self.fill(rest, None, |this, dst| {
                let (copy, excluded) = (this.scratch_for(dst), this.temporary());
                this.build_array(excluded, &taken);
                this.emit(Op::CreateObject { dst: copy, capacity: 0, site: SITE });
                this.perform(RuntimeFunction::CopyDataProperties, &[copy.into(), object.into(), excluded.into()]);
                this.copy(dst, copy);
            });
        }
    }

    fn destructure_array(
        &mut self,
        elements: &[Option<Slot<'a>>],
        rest: Option<&Target<'a>>,
        iterable: Reg,
        origin: Span,
    ) {
        let is_plain = |slot: &Slot| matches!(slot, Slot { target: Target::Name { .. }, default: None });
        if rest.is_some() || !elements.iter().flatten().all(is_plain) {
            let iteration = self.begin_iteration(iterable, origin);
            return self.destructure_stepwise(elements, rest, iteration);
        }
        // With only names to fill, and enough elements for them, one test serves every step.
        self.block(|this, end| {
            this.block(|this, general| {
                let (test, index) = (this.temporary(), this.temporary());
                this.unary(UnaryOp::IsPristineArray, test, iterable);
                this.jump_if(test, false, general);
                this.get_named(test, iterable, "length");
                this.load(index, elements.len() as i32);
                this.binary(BinaryOp::LessThan, test, test, index);
                this.jump_if(test, true, general);
                for (position, slot) in elements.iter().enumerate() {
                    let Some(slot) = slot else { continue };
                    this.load(index, position as i32);
                    this.fill(&slot.target, None, |this, dst| this.get_property(dst, iterable, Key::Computed(index)));
                }
                this.jump(end);
            });
            let iteration = this.begin_protocol(iterable, origin, false);
            this.destructure_stepwise(elements, None, iteration);
        });
    }

    fn destructure_stepwise(&mut self, elements: &[Option<Slot<'a>>], rest: Option<&Target<'a>>, iteration: Iteration) {
        // It is set during each step, since an iterator that throws is not closed.
        let is_done = self.fresh(false);
        let take = |this: &mut Self, dst: Option<Reg>| {
            this.block(|this, end| {
                this.block(|this, exhausted| {
                    this.jump_if(is_done, true, exhausted);
                    this.load(is_done, true);
                    this.step(iteration, dst, exhausted);
                    this.load(is_done, false);
                    this.jump(end);
                });
                dst.into_iter().for_each(|dst| this.load(dst, Literal::Undefined));
            })
        };
        self.closing_on_exit(iteration, Some(is_done), |this| {
            for element in elements {
                match element {
                    Some(slot) => this.fill(&slot.target, slot.default, |this, dst| take(this, Some(dst))),
                    None => take(this, None),
                }
            }
            if let Some(rest) = rest {
                this.fill(rest, None, |this, dst| {
                    let array = this.scratch_for(dst);
                    this.build_array(array, &[]);
                    this.block(|this, exhausted| {
                        this.jump_if(is_done, true, exhausted);
                        this.load(is_done, true);
                        this.drain_into(array, iteration);
                    });
                    this.copy(dst, array);
                });
            }
        });
        if rest.is_none() {
            self.close_iteration(iteration, Some(is_done), false);
        }
    }
}
