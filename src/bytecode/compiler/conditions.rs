//! Expressions that decide a jump, and comparisons that are really questions about one value.

use oxc_ast::ast::*;

use super::emitter::{Emitter, Label};
use super::folding::Known;
use super::syntax::span_of;
use crate::bytecode::{Op, Reg, ValueTest};

/// A comparison that [`Op::Is`] answers.
pub struct Question<'a> {
    subject: &'a Expression<'a>,
    inside_typeof: bool,
    test: ValueTest,
    /// The answer for which the comparison is true.
    pub expected: bool,
}

fn type_test(name: &str) -> Option<ValueTest> {
    Some(match name {
        "undefined" => ValueTest::Undefined,
        "boolean" => ValueTest::Boolean,
        "number" => ValueTest::Number,
        "string" => ValueTest::String,
        "symbol" => ValueTest::Symbol,
        "bigint" => ValueTest::BigInt,
        "function" => ValueTest::Callable,
        "object" => ValueTest::Object,
        _ => return None,
    })
}

impl<'a> Emitter<'a> {
    /// Jumps to `target` if the truthiness of `condition` is `expected`, and otherwise goes on.
    pub fn branch(&mut self, condition: &'a Expression<'a>, expected: bool, target: Label) {
        if let Some(known) = self.fold(condition) {
            if known.is_truthy() == expected {
                self.jump(target);
            }
            return;
        }
        self.at(span_of(condition), |this| match condition {
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                this.branch(&unary.argument, !expected, target)
            }
            Expression::LogicalExpression(logical) if !logical.operator.is_coalesce() => {
                let decisive = logical.operator.is_or();
                this.block(|this, decided| {
                    this.branch(&logical.left, decisive, if decisive == expected { target } else { decided });
                    this.branch(&logical.right, expected, target);
                });
            }
            Expression::BinaryExpression(binary) if let Some(question) = this.question(binary) => {
                let answer = this.temporary();
                this.ask(answer, &question);
                this.jump_if(answer, question.expected == expected, target);
            }
            _ => {
                let value = this.value(condition);
                this.jump_if(value, expected, target);
            }
        });
    }

    pub fn question(&self, binary: &'a BinaryExpression<'a>) -> Option<Question<'a>> {
        let (is_strict, expected) = match binary.operator {
            BinaryOperator::StrictEquality => (true, true),
            BinaryOperator::StrictInequality => (true, false),
            BinaryOperator::Equality => (false, true),
            BinaryOperator::Inequality => (false, false),
            _ => return None,
        };
        [(&binary.left, &binary.right), (&binary.right, &binary.left)].into_iter().find_map(|sides| match sides {
            (Expression::UnaryExpression(unary), Expression::StringLiteral(name)) if unary.operator.is_typeof() => {
                Some(Question {
                    subject: &unary.argument,
                    inside_typeof: true,
                    test: type_test(&name.value)?,
                    expected,
                })
            }
            (subject, other) => {
                let test = match self.fold(other)? {
                    Known::Undefined | Known::Null if !is_strict => ValueTest::Nullish,
                    Known::Undefined => ValueTest::Undefined,
                    Known::Null => ValueTest::Null,
                    _ => return None,
                };
                Some(Question { subject, inside_typeof: false, test, expected })
            }
        })
    }

    pub fn ask(&mut self, dst: Reg, question: &Question<'a>) {
        let src =
            if question.inside_typeof { self.typeof_operand(question.subject) } else { self.value(question.subject) };
        self.emit(Op::Is { dst, src, test: question.test });
    }

    /// Jumps to `target` if `operator` needs nothing more than its `left` operand.
    pub fn short_circuit(&mut self, operator: LogicalOperator, left: Reg, target: Label) {
        match operator {
            LogicalOperator::Coalesce => self.jump_if_is(left, ValueTest::Nullish, false, target),
            _ => self.jump_if(left, operator.is_or(), target),
        }
    }

    /// `if (condition) consequent else alternate`.
    pub fn choose(
        &mut self,
        condition: &'a Expression<'a>,
        consequent: impl FnOnce(&mut Self),
        alternate: impl FnOnce(&mut Self),
    ) {
        self.block(|this, end| {
            this.block(|this, otherwise| {
                this.branch(condition, false, otherwise);
                consequent(this);
                this.jump(end);
            });
            alternate(this);
        });
    }
}
