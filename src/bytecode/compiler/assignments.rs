//! Assignments, compound and logical ones included, and `++` and `--`.

use oxc_ast::ast::*;

use super::emitter::Emitter;
use super::expressions::binary_op;
use super::functions::Naming;
use super::patterns::Target;
use super::references::{Binding, Key, Place, Reference};
use super::syntax::{is_primitive, span_of};
use crate::bytecode::{Reg, Span, UnaryOp, ValueTest};

/// The `Shop` of `Shop.open` or `Shop.prototype.open`.
fn owner_of<'a>(target: &'a SimpleAssignmentTarget<'a>) -> Option<&'a str> {
    let object = target.as_member_expression()?.object();
    let class = object.as_member_expression().filter(|member| member.static_property_name() == Some("prototype"));
    Some(&class.map_or(object, |member| member.object()).get_identifier_reference()?.name)
}

impl<'a> Emitter<'a> {
    /// Gives the register that holds the value of the assignment.
    pub fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>) -> Reg {
        let right = &assignment.right;
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            let value = self.operand(right, span_of(&assignment.left));
            self.assign(&Target::of_assignment(&assignment.left), value, span_of(right));
            return value;
        };
        let naming = match target {
            // A name in parentheses does not name a function.
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) if name.span.start == assignment.span.start => {
                Naming::of(&name.name)
            }
            _ => target.get_identifier_name().map_or(Naming::Anonymous, Naming::Hint),
        };
        if assignment.operator.is_assign() {
            let reference = self.target_reference(target, span_of(right));
            let value = self.assign_expression(reference, right, &naming);
            if let Some(owner) = owner_of(target).filter(|_| right.is_function()) {
                self.name_owner(owner);
            }
            return value;
        }
        let reference = self.reused_reference(target, span_of(right));
        let old = self.read_reference(reference);
        if let Some(operator) = assignment.operator.to_logical_operator() {
            let result = self.fresh(old);
            self.block(|this, end| {
                this.short_circuit(operator, result, end);
                this.evaluate_named(result, right, &naming);
                this.store_reference(reference, result);
            });
            return result;
        }
        let operator = assignment.operator.to_binary_operator().expect("the other operators were handled");
        let left = self.preserve(old, span_of(right));
        let right = self.value(right);
        let result = self.plain_register(reference).unwrap_or_else(|| self.scratch_for(left));
        self.binary(binary_op(operator), result, left, right);
        self.store_reference(reference, result);
        result
    }

    /// Evaluates `expression` and stores it. Gives the register that holds it.
    pub fn assign_expression(&mut self, reference: Reference, expression: &'a Expression<'a>, naming: &Naming) -> Reg {
        let Some(register) = self.plain_register(reference) else {
            let value = self.named_value(expression, naming);
            self.store_reference(reference, value);
            return value;
        };
        // Nothing can see a variable that is being initialized, unless it is checked for its dead zone.
        let is_unseen = matches!(reference.place, Place::Fresh(Binding::Variable(id)) if !self.tree[id].needs_hole);
        let owner = self.owners[register.index()].take_if(|_| is_unseen);
        self.evaluate_named(register, expression, naming);
        if is_unseen {
            self.owners[register.index()] = owner;
        }
        register
    }

    fn target_reference(&mut self, target: &'a SimpleAssignmentTarget<'a>, later: Span) -> Reference {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => {
                self.name_reference(&name.name, span_of(target))
            }
            _ => self.member_reference(target.to_member_expression(), later),
        }
    }

    /// A reference that will be read and then written, whose key must be converted only once.
    fn reused_reference(&mut self, target: &'a SimpleAssignmentTarget<'a>, later: Span) -> Reference {
        let mut reference = self.target_reference(target, later);
        if let SimpleAssignmentTarget::ComputedMemberExpression(member) = target
            && !self.is_always_primitive(&member.expression)
            && let Place::Property { object, key } | Place::Super { object, key, .. } = &mut reference.place
            && let Key::Computed(unsettled) = *key
        {
            let message = format!(
                "Cannot read properties of {}, as it is null or undefined",
                self.quote(span_of(&member.object))
            );
            // Only converting an object could show that the read is yet to fail.
            self.block(|this, converts| {
                this.jump_if_is(unsettled, ValueTest::Receiver, false, converts);
                this.require(*object, ValueTest::Nullish, false, &message);
            });
            *key = self.settle_key(*key);
        }
        reference
    }

    fn is_always_primitive(&self, expression: &Expression) -> bool {
        let Expression::Identifier(name) = expression else { return is_primitive(expression) };
        let resolution = self.tree.resolve(self.scope, &name.name);
        resolution.objects.is_empty()
            && resolution.variable.is_some_and(|variable| self.tree[variable].holds_only_primitives)
    }

    /// `++` or `--`, whose value goes to `dst` if it is wanted.
    pub fn update(&mut self, dst: Option<Reg>, update: &'a UpdateExpression<'a>) {
        let operator =
            if update.operator == UpdateOperator::Increment { UnaryOp::Increment } else { UnaryOp::Decrement };
        let reference = self.reused_reference(&update.argument, Span::default());
        let mut old = self.read_reference(reference);
        let wants_old = dst.filter(|_| !update.prefix);
        if let Some(dst) = wants_old {
            let numeric = self.scratch_for(dst);
            self.unary(UnaryOp::ToNumeric, numeric, old);
            old = numeric;
        }
        let new = self.plain_register(reference).unwrap_or_else(|| self.temporary());
        self.unary(operator, new, old);
        self.store_reference(reference, new);
        if let Some(dst) = dst {
            self.copy(dst, if update.prefix { new } else { old });
        }
    }
}
