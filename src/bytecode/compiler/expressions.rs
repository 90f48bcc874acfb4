//! Expressions: the dispatch over their kinds, and the operators.

use num_bigint::BigInt;
use oxc_ast::ast::*;

use super::emitter::Emitter;
use super::functions::Naming;
use super::references::{Binding, Place};
use super::scopes::{NEW_TARGET, THIS};
use super::syntax::*;
use crate::bytecode::{BinaryOp, Constant, Literal, Op, Reg, RuntimeFunction, Span, UnaryOp, ValueTest};

pub fn binary_op(operator: BinaryOperator) -> BinaryOp {
    match operator {
        BinaryOperator::Addition => BinaryOp::Add,
        BinaryOperator::Subtraction => BinaryOp::Subtract,
        BinaryOperator::Multiplication => BinaryOp::Multiply,
        BinaryOperator::Division => BinaryOp::Divide,
        BinaryOperator::Remainder => BinaryOp::Modulus,
        BinaryOperator::Exponential => BinaryOp::Exponentiate,
        BinaryOperator::BitwiseAnd => BinaryOp::BitwiseAnd,
        BinaryOperator::BitwiseOR => BinaryOp::BitwiseOr,
        BinaryOperator::BitwiseXOR => BinaryOp::BitwiseXor,
        BinaryOperator::ShiftLeft => BinaryOp::ShiftLeft,
        BinaryOperator::ShiftRight => BinaryOp::ShiftRight,
        BinaryOperator::ShiftRightZeroFill => BinaryOp::ShiftRightLogical,
        BinaryOperator::Equality => BinaryOp::Equal,
        BinaryOperator::Inequality => BinaryOp::NotEqual,
        BinaryOperator::StrictEquality => BinaryOp::StrictEqual,
        BinaryOperator::StrictInequality => BinaryOp::StrictNotEqual,
        BinaryOperator::LessThan => BinaryOp::LessThan,
        BinaryOperator::LessEqualThan => BinaryOp::LessThanOrEqual,
        BinaryOperator::GreaterThan => BinaryOp::GreaterThan,
        BinaryOperator::GreaterEqualThan => BinaryOp::GreaterThanOrEqual,
        BinaryOperator::Instanceof => BinaryOp::InstanceOf,
        BinaryOperator::In => BinaryOp::HasProperty,
    }
}

impl<'a> Emitter<'a> {
    /// Evaluates an expression into some register, which may be that of a variable and so must only be read.
    pub fn value(&mut self, expression: &'a Expression<'a>) -> Reg {
        self.value_or(expression, None)
    }

    /// The same, with a register to use if the value does not already sit in one.
    fn value_or(&mut self, expression: &'a Expression<'a>, spare: Option<Reg>) -> Reg {
        let variable = match expression {
            Expression::Identifier(identifier) => {
                let resolution = self.tree.resolve(self.scope, &identifier.name);
                resolution.variable.filter(|_| resolution.objects.is_empty())
            }
            Expression::ThisExpression(_) => Some(self.internal(THIS)),
            _ => None,
        };
        let span = span_of(expression);
        if let Some((variable, register)) = variable.and_then(|variable| Some((variable, self.register_of(variable)?)))
        {
            return self.at(span, |this| this.read_variable(variable, span.start, register));
        }
        let dst = spare.unwrap_or_else(|| self.temporary());
        match expression {
            Expression::AssignmentExpression(assignment) => self.at(span, |this| {
                let value = this.assignment(assignment);
                if this.owner(value).is_some() {
                    return value;
                }
                this.copy(dst, value);
                dst
            }),
            _ => {
                self.evaluate(dst, expression);
                dst
            }
        }
    }

    /// Evaluates an expression whose value must last while the code in `later` runs.
    pub fn operand(&mut self, expression: &'a Expression<'a>, later: Span) -> Reg {
        let value = self.value(expression);
        self.preserve(value, later)
    }

    /// Evaluates the first operand of an instruction that will write `dst`.
    pub fn first_operand(&mut self, dst: Reg, expression: &'a Expression<'a>) -> Reg {
        self.value_or(expression, Some(dst).filter(|&dst| self.owner(dst).is_none()))
    }

    /// Evaluates an expression for its effects alone.
    pub fn effect(&mut self, expression: &'a Expression<'a>) {
        if self.fold(expression).is_some() {
            return;
        }
        self.at(span_of(expression), |this| match expression {
            Expression::AssignmentExpression(assignment) => _ = this.assignment(assignment),
            Expression::UpdateExpression(update) => this.update(None, update),
            Expression::SequenceExpression(sequence) => sequence.expressions.iter().for_each(|each| this.effect(each)),
            Expression::ConditionalExpression(choice) => {
                this.choose(&choice.test, |this| this.effect(&choice.consequent), |this| this.effect(&choice.alternate))
            }
            Expression::LogicalExpression(logical) if !logical.operator.is_coalesce() => this.block(|this, end| {
                this.branch(&logical.left, logical.operator.is_or(), end);
                this.effect(&logical.right);
            }),
            _ => _ = this.value(expression),
        });
    }

    /// Evaluates an expression into `dst`.
    pub fn evaluate(&mut self, dst: Reg, expression: &'a Expression<'a>) {
        self.evaluate_named(dst, expression, &Naming::Anonymous);
    }

    /// The same, where a function or class without a name of its own gets one from `naming`.
    pub fn evaluate_named(&mut self, dst: Reg, expression: &'a Expression<'a>, naming: &Naming) {
        if self.is_reachable() {
            self.at(span_of(expression), |this| this.dispatch(dst, expression, naming));
        }
    }

    /// Like [`Self::value`], with a name for an anonymous function or class.
    pub fn named_value(&mut self, expression: &'a Expression<'a>, naming: &Naming) -> Reg {
        if !expression.is_anonymous_function_definition() {
            return self.value(expression);
        }
        let dst = self.temporary();
        self.evaluate_named(dst, expression, naming);
        dst
    }

    fn dispatch(&mut self, dst: Reg, expression: &'a Expression<'a>, naming: &Naming) {
        if let Some(known) = self.fold(expression) {
            let operand = self.known_operand(known);
            return self.load(dst, operand);
        }
        if let Some(symbol) = self.well_known_symbol(expression) {
            return self.load_constant(dst, symbol);
        }
        match expression {
            Expression::StringLiteral(it) => {
                self.load_constant(dst, Constant::String(literal_text(&it.value, it.lone_surrogates)))
            }
            Expression::BigIntLiteral(it) => {
                self.load_constant(dst, Constant::BigInt(it.value.parse::<BigInt>().expect("oxc gives decimal digits")))
            }
            Expression::RegExpLiteral(it) => self.regular_expression(dst, it),
            Expression::TemplateLiteral(it) => self.template(dst, it),
            Expression::ArrayExpression(it) => self.array_literal(dst, it),
            Expression::ObjectExpression(it) => self.object_literal(dst, it),
            Expression::Identifier(it) => {
                let reference = self.name_reference(&it.name, self.span);
                self.load_reference(dst, reference, false);
            }
            Expression::ThisExpression(_) => self.load_variable(dst, self.internal(THIS), self.span.start),
            Expression::NewTarget(_) => self.load_unchecked(dst, self.internal(NEW_TARGET)),
            Expression::FunctionExpression(it) => self.function_expression(dst, it, naming),
            Expression::ArrowFunctionExpression(it) => self.arrow_function(dst, it, naming),
            Expression::ClassExpression(it) => self.class(dst, it, naming),
            Expression::AssignmentExpression(it) => {
                let value = self.assignment(it);
                self.copy(dst, value);
            }
            Expression::UpdateExpression(it) => self.update(Some(dst), it),
            Expression::UnaryExpression(it) => self.unary_expression(dst, it),
            Expression::BinaryExpression(it) => self.binary_expression(dst, it),
            Expression::LogicalExpression(it) => self.logical_expression(dst, it),
            Expression::ConditionalExpression(it) => self.choose(
                &it.test,
                |this| this.evaluate(dst, &it.consequent),
                |this| this.evaluate(dst, &it.alternate),
            ),
            Expression::SequenceExpression(it) => self.sequence(dst, it),
            Expression::PrivateInExpression(it) => {
                let object = self.value(&it.right);
                let key = self.private_key(self.internal(&private_name(&it.left)));
                self.binary(BinaryOp::HasProperty, dst, key, object);
            }
            Expression::CallExpression(it) => self.call_expression(dst, it),
            Expression::NewExpression(it) => self.new_expression(dst, it),
            Expression::TaggedTemplateExpression(it) => self.tagged_template(dst, it),
            Expression::V8IntrinsicExpression(it) => self.native(dst, it),
            Expression::ChainExpression(it) => {
                self.optional_chain(dst, Literal::Undefined, |this| match &it.expression {
                    ChainElement::CallExpression(call) => this.call_expression(dst, call),
                    member => this.member_expression(dst, member.to_member_expression()),
                })
            }
            Expression::AwaitExpression(it) => {
                let value = self.value(&it.argument);
                self.await_value(dst, value);
            }
            Expression::ImportExpression(it) => self.import_call(dst, it),
            Expression::ImportMeta(_) => self.import_meta(dst),
            Expression::YieldExpression(it) => self.yield_expression(dst, it),
            _ => self.member_expression(dst, expression.to_member_expression()),
        }
    }

    pub fn load_constant(&mut self, dst: Reg, constant: Constant) {
        let constant = self.constant(constant);
        self.load(dst, constant);
    }

    fn sequence(&mut self, dst: Reg, sequence: &'a SequenceExpression<'a>) {
        if let Some((last, others)) = sequence.expressions.split_last() {
            others.iter().for_each(|expression| self.effect(expression));
            self.evaluate(dst, last);
        }
    }

    fn member_expression(&mut self, dst: Reg, member: &'a MemberExpression<'a>) {
        let reference = if member.object().is_super() {
            self.member_reference(member, Span::default())
        } else {
            let object = self.first_operand(dst, member.object());
            let object = self.preserve(object, Span { start: span_of(member.object()).end, ..span_of(member) });
            self.member_of(object, member, Span::default())
        };
        self.load_reference(dst, reference, false);
    }

    /// Runs `emit` for an optional chain, which gives `dst` the value `skipped` if it is cut short.
    pub fn optional_chain(&mut self, dst: Reg, skipped: Literal, emit: impl FnOnce(&mut Self)) {
        self.block(|this, end| {
            this.block(|this, exit| {
                let outer = this.chain_exit.replace(exit);
                emit(this);
                this.chain_exit = outer;
                this.jump(end);
            });
            this.load(dst, skipped);
        });
    }

    pub fn leave_chain_if_nullish(&mut self, value: Reg) {
        let exit = self.chain_exit.expect("`?.` appears only in a chain");
        self.jump_if_is(value, ValueTest::Nullish, true, exit);
    }

    fn binary_expression(&mut self, dst: Reg, binary: &'a BinaryExpression<'a>) {
        if let Some(question) = self.question(binary) {
            self.ask(dst, &question);
            if !question.expected {
                self.emit(Op::Not { dst, src: dst });
            }
            return;
        }
        let left = self.first_operand(dst, &binary.left);
        let left = self.preserve(left, span_of(&binary.right));
        let right = self.value(&binary.right);
        self.binary(binary_op(binary.operator), dst, left, right);
    }

    fn logical_expression(&mut self, dst: Reg, logical: &'a LogicalExpression<'a>) {
        let result = self.scratch_for(dst);
        self.block(|this, end| {
            this.evaluate(result, &logical.left);
            this.short_circuit(logical.operator, result, end);
            this.evaluate(result, &logical.right);
        });
        self.copy(dst, result);
    }

    fn unary_expression(&mut self, dst: Reg, unary: &'a UnaryExpression<'a>) {
        let operator = match unary.operator {
            UnaryOperator::UnaryNegation => UnaryOp::Negate,
            UnaryOperator::UnaryPlus => UnaryOp::ToNumber,
            UnaryOperator::BitwiseNot => UnaryOp::BitwiseNot,
            UnaryOperator::LogicalNot => {
                let src = self.first_operand(dst, &unary.argument);
                return self.emit(Op::Not { dst, src });
            }
            UnaryOperator::Typeof => {
                let src = self.typeof_operand(&unary.argument);
                return self.emit(Op::TypeOf { dst, src });
            }
            UnaryOperator::Void => {
                self.effect(&unary.argument);
                return self.load(dst, Literal::Undefined);
            }
            UnaryOperator::Delete => return self.delete(dst, &unary.argument),
        };
        let src = self.first_operand(dst, &unary.argument);
        self.unary(operator, dst, src);
    }

    /// Like [`Self::value`], except that an undeclared name is `undefined`.
    pub fn typeof_operand(&mut self, expression: &'a Expression<'a>) -> Reg {
        let Expression::Identifier(identifier) = expression else { return self.value(expression) };
        let reference = self.name_reference(&identifier.name, span_of(expression));
        if let Place::Binding(Binding::Variable(_)) = reference.place {
            return self.read_reference(reference);
        }
        let value = self.temporary();
        self.load_reference(value, reference, true);
        value
    }

    fn delete(&mut self, dst: Reg, target: &'a Expression<'a>) {
        match target {
            Expression::Identifier(identifier) => {
                let reference = self.name_reference(&identifier.name, span_of(target));
                self.delete_place(dst, reference.place);
            }
            Expression::ChainExpression(chain) if let Some(member) = chain.expression.as_member_expression() => {
                self.optional_chain(dst, Literal::True, |this| this.delete_member(dst, member))
            }
            _ if let Some(member) = target.as_member_expression() => self.delete_member(dst, member),
            _ => {
                self.effect(target);
                self.load(dst, true);
            }
        }
    }

    fn delete_member(&mut self, dst: Reg, member: &'a MemberExpression<'a>) {
        let reference = self.member_reference(member, Span::default());
        self.delete_place(dst, reference.place);
    }

    fn delete_place(&mut self, dst: Reg, place: Place) {
        let is_strict = self.is_strict().into();
        match place {
            Place::Property { object, key } => {
                self.call_runtime(dst, RuntimeFunction::DeleteProperty, &[object.into(), key.into(), is_strict])
            }
            Place::Binding(Binding::Global(name)) => {
                self.call_runtime(dst, RuntimeFunction::DeleteGlobal, &[name.into()])
            }
            Place::Dynamic { object, name, otherwise, .. } => self.choose_dynamic(
                object,
                |this| {
                    this.call_runtime(dst, RuntimeFunction::DeleteProperty, &[object.into(), name.into(), is_strict])
                },
                |this| this.delete_place(dst, Place::Binding(otherwise)),
            ),
            Place::Super { .. } => {
                self.throw_error(RuntimeFunction::NewReferenceError, "Unsupported reference to 'super'", None)
            }
            _ => self.load(dst, false),
        }
    }
}
