//! Expressions whose value is known while compiling.

use oxc_ast::ast::*;

use super::coroutines::library_constant;
use super::emitter::{Emitter, Operand};
use crate::bytecode::{Constant, Literal};
use crate::heap::to_int32;

/// Looking no deeper keeps a long chain of operators from being searched again at each of its links.
const MAX_DEPTH: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Known {
    Number(f64),
    Boolean(bool),
    Undefined,
    Null,
}

impl Known {
    pub fn is_truthy(self) -> bool {
        match self {
            Known::Number(number) => number != 0.0 && !number.is_nan(),
            Known::Boolean(value) => value,
            Known::Undefined | Known::Null => false,
        }
    }

    fn as_number(self) -> Option<f64> {
        if let Known::Number(number) = self { Some(number) } else { None }
    }

    pub fn as_int(self) -> Option<i32> {
        self.as_number()
            .filter(|&number| f64::from(number as i32).to_bits() == number.to_bits())
            .map(|number| number as i32)
    }
}

fn arithmetic(operator: BinaryOperator, left: f64, right: f64) -> Option<f64> {
    let (left_bits, right_bits) = (to_int32(left), to_int32(right));
    let result = match operator {
        BinaryOperator::Addition => left + right,
        BinaryOperator::Subtraction => left - right,
        BinaryOperator::Multiplication => left * right,
        BinaryOperator::Division => left / right,
        BinaryOperator::Remainder => left % right,
        // Powers of two are exact, so they cannot differ from what the runtime would compute.
        BinaryOperator::Exponential if left == 2.0 && right == f64::from(right_bits) => libm::scalbn(1.0, right_bits),
        BinaryOperator::BitwiseAnd => (left_bits & right_bits).into(),
        BinaryOperator::BitwiseOR => (left_bits | right_bits).into(),
        BinaryOperator::BitwiseXOR => (left_bits ^ right_bits).into(),
        BinaryOperator::ShiftLeft => left_bits.wrapping_shl(right_bits as u32).into(),
        BinaryOperator::ShiftRight => left_bits.wrapping_shr(right_bits as u32).into(),
        BinaryOperator::ShiftRightZeroFill => (left_bits as u32).wrapping_shr(right_bits as u32).into(),
        _ => return None,
    };
    Some(result)
}

impl Emitter<'_> {
    /// The value of an expression that has no effect, if it is known.
    pub fn fold(&self, expression: &Expression) -> Option<Known> {
        self.fold_within(expression, MAX_DEPTH)
    }

    fn fold_within(&self, expression: &Expression, depth: u32) -> Option<Known> {
        let fold = |inner| self.fold_within(inner, depth.checked_sub(1)?);
        Some(match expression {
            Expression::NumericLiteral(literal) => Known::Number(literal.value),
            Expression::BooleanLiteral(literal) => Known::Boolean(literal.value),
            Expression::NullLiteral(_) => Known::Null,
            Expression::Identifier(identifier) => {
                let value = match identifier.name.as_str() {
                    "undefined" => Known::Undefined,
                    "NaN" => Known::Number(f64::NAN),
                    "Infinity" => Known::Number(f64::INFINITY),
                    name if self.unit.source.is_builtin => Known::Number(library_constant(name)?.into()),
                    _ => return None,
                };
                return self.is_global(&identifier.name).then_some(value);
            }
            Expression::UnaryExpression(unary) => match (unary.operator, fold(&unary.argument)?) {
                (UnaryOperator::Void, _) => Known::Undefined,
                (UnaryOperator::LogicalNot, value) => Known::Boolean(!value.is_truthy()),
                (UnaryOperator::UnaryNegation, Known::Number(number)) => Known::Number(-number),
                (UnaryOperator::UnaryPlus, Known::Number(number)) => Known::Number(number),
                (UnaryOperator::BitwiseNot, Known::Number(number)) => Known::Number((!to_int32(number)).into()),
                _ => return None,
            },
            Expression::BinaryExpression(binary) => {
                let right = fold(&binary.right)?.as_number()?;
                Known::Number(arithmetic(binary.operator, fold(&binary.left)?.as_number()?, right)?)
            }
            _ => return None,
        })
    }

    fn is_global(&self, name: &str) -> bool {
        let resolution = self.tree.resolve(self.scope, name);
        resolution.variable.is_none() && resolution.objects.is_empty()
    }

    pub fn known_operand(&mut self, value: Known) -> Operand {
        match (value, value.as_int()) {
            (_, Some(integer)) => integer.into(),
            (Known::Number(number), _) => {
                self.constant(Constant::Number(if number.is_nan() { f64::NAN } else { number })).into()
            }
            (Known::Boolean(value), _) => value.into(),
            (Known::Undefined, _) => Literal::Undefined.into(),
            (Known::Null, _) => Literal::Null.into(),
        }
    }

    /// `Symbol.iterator` and its kin, which in the standard library are constants.
    pub fn well_known_symbol(&self, expression: &Expression) -> Option<Constant> {
        match expression {
            Expression::StaticMemberExpression(member)
                if self.unit.source.is_builtin && member.object.is_specific_id("Symbol") =>
            {
                Some(Constant::WellKnownSymbol(member.property.name.as_str().into()))
            }
            _ => None,
        }
    }
}
