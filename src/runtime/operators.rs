//! The language's operators, for operands of any kind.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use super::conversions::parse_bigint;
use super::{Hint, Intrinsic, JsResult, Vm, bigint, number};
use crate::bytecode::BinaryOp;
use crate::heap::{BigIntCell, Gc, JsString, Key, Object, SymbolKind, Value};

/// The most bits that a BigInt may have.
pub const MAX_BIGINT_BITS: u64 = crate::limits::BIGINT_BITS;

/// A binary operator on numbers or BigInts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulus,
    Exponentiate,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightLogical,
}

impl Arithmetic {
    #[inline]
    pub fn of(operator: BinaryOp) -> Option<Self> {
        Some(match operator {
            BinaryOp::Add => Self::Add,
            BinaryOp::Subtract => Self::Subtract,
            BinaryOp::Multiply => Self::Multiply,
            BinaryOp::Divide => Self::Divide,
            BinaryOp::Modulus => Self::Modulus,
            BinaryOp::Exponentiate => Self::Exponentiate,
            BinaryOp::BitwiseAnd => Self::BitwiseAnd,
            BinaryOp::BitwiseOr => Self::BitwiseOr,
            BinaryOp::BitwiseXor => Self::BitwiseXor,
            BinaryOp::ShiftLeft => Self::ShiftLeft,
            BinaryOp::ShiftRight => Self::ShiftRight,
            BinaryOp::ShiftRightLogical => Self::ShiftRightLogical,
            _ => return None,
        })
    }

    #[inline]
    pub fn on_numbers(self, left: f64, right: f64) -> f64 {
        use number::{to_int32, to_uint32};
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Modulus => number::modulus(left, right),
            Self::Exponentiate => number::power(left, right),
            Self::BitwiseAnd => (to_int32(left) & to_int32(right)).into(),
            Self::BitwiseOr => (to_int32(left) | to_int32(right)).into(),
            Self::BitwiseXor => (to_int32(left) ^ to_int32(right)).into(),
            Self::ShiftLeft => to_int32(left).wrapping_shl(to_uint32(right)).into(),
            Self::ShiftRight => to_int32(left).wrapping_shr(to_uint32(right)).into(),
            Self::ShiftRightLogical => to_uint32(left).wrapping_shr(to_uint32(right)).into(),
        }
    }

    /// The result for BigInts of at most 127 bits, where that is quick to find.
    #[inline(always)]
    fn on_small_bigints(self, left: i128, right: i128) -> Option<i128> {
        // The processor multiplies and divides 64 bits itself.
        match (self, u64::try_from(left), u64::try_from(right)) {
            (Self::Multiply, Ok(left), Ok(right)) => return (u128::from(left) * u128::from(right)).try_into().ok(),
            (Self::Divide, Ok(left), Ok(right)) => return left.checked_div(right).map(i128::from),
            (Self::Modulus, Ok(left), Ok(right)) => return left.checked_rem(right).map(i128::from),
            _ => {}
        }
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
            Self::Modulus => left.checked_rem(right),
            Self::BitwiseAnd => Some(left & right),
            Self::BitwiseOr => Some(left | right),
            Self::BitwiseXor => Some(left ^ right),
            Self::ShiftLeft => (0..127).contains(&right).then(|| left.checked_mul(1 << right))?,
            Self::ShiftRight => (0..127).contains(&right).then(|| left >> right),
            Self::Exponentiate => left.checked_pow(u8::try_from(right).ok()?.into()),
            Self::ShiftRightLogical => None,
        }
    }

    /// The result, or the message of a `RangeError`.
    fn on_bigints(self, left: BigInt, right: BigInt) -> Result<BigInt, &'static str> {
        let fits = |bits: u64| if bits <= MAX_BIGINT_BITS { Ok(()) } else { Err("Maximum BigInt size exceeded") };
        let count = right.magnitude().to_u64().unwrap_or(u64::MAX);
        Ok(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => fits(left.bits() + right.bits()).map(|()| left * right)?,
            Self::Divide | Self::Modulus if right.is_zero() => return Err("Division by zero"),
            Self::Divide => left / right,
            Self::Modulus => left % right,
            Self::Exponentiate if right.is_negative() => return Err("Exponent must be non-negative"),
            // For 0, 1 and -1, only whether the exponent is zero, odd or even matters.
            Self::Exponentiate if left.bits() <= 1 && count > 2 => left.pow(2 - u32::from(right.bit(0))),
            Self::Exponentiate => {
                let small_base = left.magnitude().to_u64().map(|base| (base as f64).log2());
                let bits = small_base.unwrap_or(left.bits() as f64 - 1.0) * count as f64;
                fits(bits as u64).map(|()| left.pow(count as u32))?
            }
            Self::BitwiseAnd => left & right,
            Self::BitwiseOr => left | right,
            Self::BitwiseXor => left ^ right,
            _ if left.is_zero() => left,
            _ if (self == Self::ShiftLeft) != right.is_negative() => {
                fits(left.bits().saturating_add(count)).map(|()| left << count)?
            }
            _ => &left >> count.min(left.bits()),
        })
    }
}

fn compare_bigint_with_number(bigint: &BigInt, number: f64) -> Option<Ordering> {
    match BigInt::from_f64(number.trunc()) {
        Some(whole) => Some(bigint.cmp(&whole).then(0.0.partial_cmp(&number.fract())?)),
        None => 0.0.partial_cmp(&number),
    }
}

impl Vm {
    /// The operator `+`.
    pub fn add(&mut self, left: Value, right: Value) -> JsResult<Value> {
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return self.concat_strings(left, right).map(Value::string);
        }
        let (left, right) = self.primitives_of(left, right, Hint::Default)?;
        if !left.is_string() && !right.is_string() {
            return self.arithmetic(Arithmetic::Add, left, right);
        }
        let (left, right) = (self.to_string(left)?, self.to_string(right)?);
        self.concat_strings(left, right).map(Value::string)
    }

    #[inline]
    fn primitives_of(&mut self, left: Value, right: Value, hint: Hint) -> JsResult<(Value, Value)> {
        if !left.is_object() && !right.is_object() {
            return Ok((left, right));
        }
        let (left, right) = (self.pin_value(left), self.pin_value(right));
        Ok((self.to_primitive(left, hint)?, self.to_primitive(right, hint)?))
    }

    #[inline]
    pub fn concat_strings(&mut self, left: Gc<JsString>, right: Gc<JsString>) -> JsResult<Gc<JsString>> {
        self.concat(left, right).map_err(|_| self.invalid_string_length())
    }

    /// Converts both operands to numeric values, the left first, and applies `operator`.
    pub fn arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> JsResult<Value> {
        if let Some((left, right)) = left.as_bigint().zip(right.as_bigint()) {
            return self.bigint_arithmetic(operator, left, right);
        }
        let (left, right) = (self.pin_value(left), self.pin_value(right));
        let (left, right) = (self.to_numeric(left)?, self.to_numeric(right)?);
        if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
            return Ok(Value::number(operator.on_numbers(left, right)));
        }
        match left.as_bigint().zip(right.as_bigint()) {
            None => Err(self.type_error("Cannot mix BigInt and other types, use explicit conversions")),
            Some((left, right)) => self.bigint_arithmetic(operator, left, right),
        }
    }

    /// The result, if the operands and it are small BigInts.
    #[inline(always)]
    fn small_bigint_arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> Option<Value> {
        let (left, right) = (self.small_bigint(left.as_bigint()?)?, self.small_bigint(right.as_bigint()?)?);
        operator.on_small_bigints(left, right).map(|result| self.new_small_bigint(result).into())
    }

    /// The same for any operator, of which the comparisons take all BigInts.
    #[inline(always)]
    pub fn small_bigint_operation(&mut self, operator: BinaryOp, left: Value, right: Value) -> Option<Value> {
        if let Some(operator) = Arithmetic::of(operator) {
            return self.small_bigint_arithmetic(operator, left, right);
        }
        let order = bigint::compare(self.signed_digits(left.as_bigint()?), self.signed_digits(right.as_bigint()?));
        Some(Value::boolean(match operator {
            BinaryOp::LessThan => order.is_lt(),
            BinaryOp::LessThanOrEqual => order.is_le(),
            BinaryOp::GreaterThan => order.is_gt(),
            BinaryOp::GreaterThanOrEqual => order.is_ge(),
            BinaryOp::Equal | BinaryOp::StrictEqual => order.is_eq(),
            _ => return None,
        }))
    }

    fn bigint_arithmetic(
        &mut self,
        operator: Arithmetic,
        left: Gc<BigIntCell>,
        right: Gc<BigIntCell>,
    ) -> JsResult<Value> {
        if let Some(result) = self.small_bigint_arithmetic(operator, left.into(), right.into()) {
            return Ok(result);
        }
        if let Some((is_negative, digits)) =
            bigint::apply(operator, self.signed_digits(left), self.signed_digits(right))
        {
            return Ok(self.new_bigint_of(is_negative, &digits).into());
        }
        if operator == Arithmetic::ShiftRightLogical {
            return Err(self.type_error("BigInts have no unsigned right shift, use >> instead"));
        }
        match operator.on_bigints(self.bigint(left), self.bigint(right)) {
            Ok(result) => Ok(self.new_bigint(&result).into()),
            Err(message) => Err(self.range_error(message)),
        }
    }

    /// Applies `operator` to the numeric value of `operand` and to `constant`, as a number or a BigInt to match.
    fn arithmetic_with(&mut self, operator: Arithmetic, operand: Value, constant: i32) -> JsResult<Value> {
        let operand = self.to_numeric(operand)?;
        let constant =
            if operand.is_bigint() { self.new_small_bigint(constant.into()).into() } else { Value::int32(constant) };
        self.arithmetic(operator, operand, constant)
    }

    pub fn negate(&mut self, operand: Value) -> JsResult<Value> {
        self.arithmetic_with(Arithmetic::Multiply, operand, -1)
    }

    pub fn bitwise_not(&mut self, operand: Value) -> JsResult<Value> {
        self.arithmetic_with(Arithmetic::BitwiseXor, operand, -1)
    }

    /// What `++` and `--` store.
    pub fn increment(&mut self, operand: Value, step: i32) -> JsResult<Value> {
        self.arithmetic_with(Arithmetic::Add, operand, step)
    }

    /// The order of two values as `<` and its kin see it, or `None` if there is none. The left is converted first.
    pub fn compare(&mut self, left: Value, right: Value) -> JsResult<Option<Ordering>> {
        let (left, right) = self.primitives_of(left, right, Hint::Number)?;
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return Ok(Some(self.compare_strings(left, right)));
        }
        match (left.as_bigint(), right.as_bigint()) {
            (Some(left), _) => self.compare_bigint(left, right),
            (_, Some(right)) => Ok(self.compare_bigint(right, left)?.map(Ordering::reverse)),
            _ => Ok(self.to_number(left)?.partial_cmp(&self.to_number(right)?)),
        }
    }

    fn compare_bigint(&mut self, left: Gc<BigIntCell>, right: Value) -> JsResult<Option<Ordering>> {
        Ok(match (right.as_bigint(), right.as_string()) {
            (Some(right), _) => Some(bigint::compare(self.signed_digits(left), self.signed_digits(right))),
            (_, Some(right)) => parse_bigint(self.chars(right)).map(|right| self.bigint(left).cmp(&right)),
            _ => compare_bigint_with_number(&self.bigint(left), self.to_number(right)?),
        })
    }

    /// The operator `===`.
    #[inline]
    pub fn strict_equals(&mut self, left: Value, right: Value) -> bool {
        if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
            return left == right;
        }
        if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
            return self.strings_equal(left, right);
        }
        left == right
            || left.as_bigint().zip(right.as_bigint()).is_some_and(|(left, right)| self.bigints_equal(left, right))
    }

    /// As `===`, except that NaN is itself.
    #[inline]
    pub fn same_value_zero(&mut self, left: Value, right: Value) -> bool {
        let is_nan = |value: Value| value.as_double().is_some_and(f64::is_nan);
        self.strict_equals(left, right) || (is_nan(left) && is_nan(right))
    }

    /// `Object.is`.
    pub fn same_value(&mut self, left: Value, right: Value) -> bool {
        let is_minus_zero = |value: Value| value == Value::double(-0.0);
        self.same_value_zero(left, right) && is_minus_zero(left) == is_minus_zero(right)
    }

    /// The operator `==`.
    pub fn loose_equals(&mut self, left: Value, right: Value) -> JsResult<bool> {
        if left.is_nullish() || right.is_nullish() {
            return Ok(left.is_nullish() && right.is_nullish());
        }
        if left.tag() == right.tag() {
            return Ok(self.strict_equals(left, right));
        }
        if left.is_object() || right.is_object() {
            let (left, right) = self.primitives_of(left, right, Hint::Default)?;
            return self.loose_equals(left, right);
        }
        Ok(!left.is_symbol() && !right.is_symbol() && self.compare(left, right)? == Some(Ordering::Equal))
    }

    /// The operator `typeof`.
    #[inline]
    pub fn type_of(&self, value: Value) -> Gc<JsString> {
        let name = match value.tag() {
            Value::TAG_STRING => Key::STRING,
            Value::TAG_BOOLEAN => Key::BOOLEAN,
            Value::TAG_SYMBOL => Key::SYMBOL,
            Value::TAG_BIGINT => Key::BIGINT,
            Value::TAG_OBJECT if self.is_callable(value) => Key::FUNCTION,
            Value::TAG_OBJECT | Value::TAG_NULL => Key::OBJECT,
            _ if value.is_number() => Key::NUMBER,
            _ => Key::UNDEFINED,
        };
        name.text()
    }

    /// The operator `instanceof`.
    pub fn instance_of(&mut self, value: Value, target: Value) -> JsResult<bool> {
        if !target.is_object() {
            return Err(self.type_error("Right-hand side of 'instanceof' is not an object"));
        }
        let (value, target) = (self.pin_value(value), self.pin_value(target));
        match self.get_method(target, Key::SYMBOL_HAS_INSTANCE)? {
            Some(method) if !self.is_builtin(method, Intrinsic::FunctionPrototype, "[Symbol.hasInstance]") => {
                let answer = self.call(method, target, &[value])?;
                Ok(self.to_boolean(answer))
            }
            None if !self.is_callable(target) => {
                Err(self.type_error("Right-hand side of 'instanceof' is not callable"))
            }
            _ => self.ordinary_has_instance(target, value),
        }
    }

    /// Whether `value` is the builtin function `name` of `holder`, in any realm.
    #[inline(always)]
    pub fn is_builtin(&self, value: Value, holder: Intrinsic, name: &str) -> bool {
        self.builtin_of(value).is_some_and(|builtin| builtin.holder == Some(holder) && builtin.name == name)
    }

    /// What `instanceof` does unless `Symbol.hasInstance` was changed.
    pub fn ordinary_has_instance(&mut self, constructor: Value, value: Value) -> JsResult<bool> {
        let Some(function) = self.as_callable(constructor) else { return Ok(false) };
        if let Some(target) = self.binding_of(constructor).map(|binding| binding.target) {
            return self.recurse(|vm| vm.instance_of(value, target));
        }
        let Some(object) = value.as_object() else { return Ok(false) };
        let prototype = self.get_cached(function.into(), Key::PROTOTYPE)?;
        let Some(prototype) = prototype.as_object() else {
            let shown = self.describe(prototype);
            return Err(self.type_error(format!("Function has non-object prototype '{shown}' in instanceof check")));
        };
        self.has_in_prototype_chain(object, prototype)
    }

    #[inline]
    pub fn has_in_prototype_chain(&mut self, mut object: Gc<Object>, prototype: Gc<Object>) -> JsResult<bool> {
        let mut proxies = 0;
        loop {
            self.count_proxy(object, &mut proxies)?;
            // A stand-in leads to the same objects, and nobody can ask for the one that it stands for.
            let is_proxy = self[object].kind().is_proxy();
            match if is_proxy {
                self.pin(object);
                self.get_prototype_of(object)?
            } else {
                self.prototype_of(object)
            } {
                Some(above) if above != prototype => object = above,
                found => return Ok(found.is_some()),
            }
        }
    }

    /// The operator `in`, whose key may be a private or internal name.
    pub fn has_in(&mut self, key: Value, target: Value) -> JsResult<bool> {
        let Some(object) = target.as_object() else {
            let name = key.as_symbol().filter(|&symbol| self[symbol].kind == SymbolKind::Private);
            let key = name.map_or_else(|| self.show_value(key), |name| self.key_text(Key::symbol(name)));
            return Err(self
                .type_error(format!("Cannot use 'in' operator to search for '{key}' in {}", self.show_value(target))));
        };
        if let Some(answer) = self.has_at_once(target, key) {
            return Ok(answer);
        }
        self.pin(object);
        let key = self.to_key(key)?;
        self.has_cached(object, key).map_or_else(|| self.has_property(object, key), Ok)
    }
}
