//! The types of arithmetic: for each operation, a type that holds its result for all numbers of the operands' types.
//!
//! Rounding never reverses an order, so computing the bounds in doubles is exact enough.

use crate::ir::{MAX_SAFE_INTEGER, Type};

const INFINITY: f64 = f64::INFINITY;
const ZERO: Type = Type::integers(0.0, 0.0);

/// The numbers from `min` to `max`, where a bound that is NaN is no bound.
fn span(min: f64, max: f64, has_fractions: bool) -> Type {
    let (min, max) = (if min.is_nan() { -INFINITY } else { min }, if max.is_nan() { INFINITY } else { max });
    if has_fractions { Type::numbers(min, max) } else { Type::integers(min, max) }
}

fn hull(corners: [f64; 4], has_fractions: bool) -> Type {
    span(corners.into_iter().fold(INFINITY, f64::min), corners.into_iter().fold(-INFINITY, f64::max), has_fractions)
}

fn with_oddities(ty: Type, has_nan: bool, has_minus_zero: bool) -> Type {
    let ty = if has_nan { ty.union(Type::NAN) } else { ty };
    if has_minus_zero { ty.union(Type::MINUS_ZERO) } else { ty }
}

fn is_only_nan(ty: Type) -> bool {
    ty.min() > ty.max()
}

fn may_be_zero(ty: Type) -> bool {
    ty.min() <= 0.0 && 0.0 <= ty.max()
}

fn may_be_infinite(ty: Type) -> bool {
    ty.min() == -INFINITY || ty.max() == INFINITY
}

fn may_have_sign(ty: Type) -> bool {
    ty.min() < 0.0 || ty.may_be_minus_zero()
}

fn either(left: Type, right: Type, test: fn(Type) -> bool) -> bool {
    test(left) || test(right)
}

/// What ToNumber or ToNumeric can give, BigInts aside.
pub fn to_number(ty: Type) -> Type {
    if ty.is(Type::NUMBER) {
        return ty;
    }
    if ty.maybe(Type::STRING.union(Type::RECEIVER)) {
        return Type::NUMBER;
    }
    let oddballs =
        [(Type::UNDEFINED, Type::NAN), (Type::NULL, ZERO), (Type::FALSE, ZERO), (Type::TRUE, Type::integers(1.0, 1.0))];
    let converted = oddballs.into_iter().filter(|(oddball, _)| ty.maybe(*oddball)).map(|(_, number)| number);
    converted.fold(ty.intersect(Type::NUMBER), Type::union)
}

/// `ty` with 0 in place of -0.
pub fn identify_zeros(ty: Type) -> Type {
    if ty.may_be_minus_zero() { ty.without(Type::MINUS_ZERO).union(ZERO) } else { ty }
}

/// What wrapping to the 32-bit integers `words` gives.
pub fn wrap(ty: Type, words: Type) -> Type {
    if ty.is(words) {
        return ty;
    }
    let whole = Type::integers(ty.min().trunc(), ty.max().trunc());
    let whole = if ty.may_be_nan() { whole.union(ZERO) } else { whole };
    if whole.is(words) && !whole.is_none() { whole } else { words }
}

pub fn to_int32(ty: Type) -> Type {
    wrap(ty, Type::SIGNED32)
}

pub fn to_uint32(ty: Type) -> Type {
    wrap(ty, Type::UNSIGNED32)
}

pub fn add(left: Type, right: Type) -> Type {
    if either(left, right, is_only_nan) {
        return Type::NAN;
    }
    let may_cancel = |low: Type, high: Type| low.min() == -INFINITY && high.max() == INFINITY;
    let sums = span(left.min() + right.min(), left.max() + right.max(), either(left, right, Type::may_be_fraction));
    let has_nan = either(left, right, Type::may_be_nan) || may_cancel(left, right) || may_cancel(right, left);
    with_oddities(sums, has_nan, left.may_be_minus_zero() && right.may_be_minus_zero())
}

pub fn negate(ty: Type) -> Type {
    with_oddities(span(-ty.max(), -ty.min(), ty.may_be_fraction()), ty.may_be_nan(), may_be_zero(ty))
}

pub fn subtract(left: Type, right: Type) -> Type {
    add(left, negate(right))
}

pub fn multiply(left: Type, right: Type) -> Type {
    if either(left, right, is_only_nan) {
        return Type::NAN;
    }
    let product = |left: f64, right: f64| if left == 0.0 || right == 0.0 { 0.0 } else { left * right };
    let corners =
        [(left.min(), right.min()), (left.min(), right.max()), (left.max(), right.min()), (left.max(), right.max())];
    let products = hull(corners.map(|(left, right)| product(left, right)), either(left, right, Type::may_be_fraction));
    let is_undefined = |zero: Type, infinite: Type| may_be_zero(zero) && may_be_infinite(infinite);
    let has_nan = either(left, right, Type::may_be_nan) || is_undefined(left, right) || is_undefined(right, left);
    let may_underflow = left.may_be_fraction() && right.may_be_fraction();
    let signs_zero = |zero: Type, signed: Type| (may_be_zero(zero) || may_underflow) && may_have_sign(signed);
    let has_minus_zero =
        either(left, right, Type::may_be_minus_zero) || signs_zero(left, right) || signs_zero(right, left);
    with_oddities(products, has_nan, has_minus_zero)
}

pub fn divide(left: Type, right: Type) -> Type {
    if either(left, right, is_only_nan) {
        return Type::NAN;
    }
    let are_infinite = may_be_infinite(left) && may_be_infinite(right);
    let has_nan = either(left, right, Type::may_be_nan) || are_infinite || (may_be_zero(left) && may_be_zero(right));
    let is_unsigned = !either(left, right, may_have_sign);
    let quotients = if may_be_zero(right) || are_infinite {
        Type::numbers(if is_unsigned { 0.0 } else { -INFINITY }, INFINITY)
    } else {
        hull(
            [left.min() / right.min(), left.min() / right.max(), left.max() / right.min(), left.max() / right.max()],
            true,
        )
    };
    // A whole number over a finite one cannot underflow.
    let keeps_sign =
        !left.may_be_fraction() && !left.may_be_minus_zero() && right.min() > 0.0 && right.max() < INFINITY;
    with_oddities(quotients, has_nan, !is_unsigned && !keeps_sign)
}

pub fn modulus(left: Type, right: Type) -> Type {
    if either(left, right, is_only_nan) {
        return Type::NAN;
    }
    let has_fractions = either(left, right, Type::may_be_fraction);
    let divisor = right.max().max(-right.min());
    let limit = if has_fractions || divisor > MAX_SAFE_INTEGER { divisor } else { (divisor - 1.0).max(0.0) };
    let remainders = span(left.min().clamp(-limit, 0.0), left.max().clamp(0.0, limit), has_fractions);
    let has_nan = either(left, right, Type::may_be_nan) || may_be_infinite(left) || may_be_zero(right);
    with_oddities(remainders, has_nan, may_have_sign(left))
}

/// `Math.min` or `Math.max`, as `pick` is.
pub fn extremum(left: Type, right: Type, pick: fn(f64, f64) -> f64) -> Type {
    if either(left, right, is_only_nan) {
        return Type::NAN;
    }
    let picked =
        span(pick(left.min(), right.min()), pick(left.max(), right.max()), either(left, right, Type::may_be_fraction));
    with_oddities(picked, either(left, right, Type::may_be_nan), either(left, right, Type::may_be_minus_zero))
}

pub fn abs(ty: Type) -> Type {
    let magnitudes = span(ty.min().max(-ty.max()).max(0.0), ty.max().max(-ty.min()), ty.may_be_fraction());
    with_oddities(magnitudes, ty.may_be_nan(), false)
}

/// Any rounding to an integer. One that `may_rise` turns a small negative number into -0.
pub fn round(ty: Type, rounding: fn(f64) -> f64, may_rise: bool) -> Type {
    if !ty.may_be_fraction() {
        return ty;
    }
    let has_minus_zero = ty.may_be_minus_zero() || (may_rise && ty.min() < 0.0 && ty.max() > -1.0);
    with_oddities(Type::integers(rounding(ty.min()), rounding(ty.max())), ty.may_be_nan(), has_minus_zero)
}

pub fn square_root(ty: Type) -> Type {
    let roots = if ty.max() < 0.0 { Type::NONE } else { Type::numbers(ty.min().max(0.0).sqrt(), ty.max().sqrt()) };
    with_oddities(roots, ty.may_be_nan() || ty.min() < 0.0, ty.may_be_minus_zero())
}

fn signed_bounds(ty: Type) -> (i64, i64) {
    let word = to_int32(ty);
    (word.min() as i64, word.max() as i64)
}

fn integers(min: i64, max: i64) -> Type {
    Type::integers(min as f64, max as f64)
}

/// The least mask of low bits that covers both words, once a negative one is complemented.
fn significant_bits(left: (i64, i64), right: (i64, i64)) -> i64 {
    let magnitude = left.1.max(right.1).max(!left.0).max(!right.0).max(0);
    (magnitude as u64 + 1).next_power_of_two() as i64 - 1
}

pub fn bitwise_and(left: Type, right: Type) -> Type {
    let (left, right) = (signed_bounds(left), signed_bounds(right));
    match (left.0 >= 0, right.0 >= 0) {
        (true, true) => integers(0, left.1.min(right.1)),
        (true, false) => integers(0, left.1),
        (false, true) => integers(0, right.1),
        (false, false) => integers(!significant_bits(left, right), left.1.max(right.1)),
    }
}

pub fn bitwise_or(left: Type, right: Type) -> Type {
    match (signed_bounds(left), signed_bounds(right)) {
        (word, (0, 0)) | ((0, 0), word) => integers(word.0, word.1),
        (left, right) if left.0 >= 0 && right.0 >= 0 => integers(left.0.max(right.0), significant_bits(left, right)),
        (left, right) if left.1 < 0 || right.1 < 0 => integers(left.0.min(right.0), -1),
        (left, right) => integers(left.0.min(right.0), significant_bits(left, right)),
    }
}

pub fn bitwise_xor(left: Type, right: Type) -> Type {
    match (signed_bounds(left), signed_bounds(right)) {
        (word, (-1, -1)) | ((-1, -1), word) => integers(!word.1, !word.0),
        (left, right) if left.0 >= 0 && right.0 >= 0 => integers(0, significant_bits(left, right)),
        (left, right) => integers(!significant_bits(left, right), significant_bits(left, right)),
    }
}

fn shift_counts(ty: Type) -> (i64, i64) {
    match signed_bounds(ty) {
        (min, max) if min >> 5 == max >> 5 => (min & 31, max & 31),
        _ => (0, 31),
    }
}

pub fn shift_left(left: Type, count: Type) -> Type {
    let ((min, max), (least, most)) = (signed_bounds(left), shift_counts(count));
    let shifted = integers((min << least).min(min << most), (max << least).max(max << most));
    if shifted.is(Type::SIGNED32) { shifted } else { Type::SIGNED32 }
}

pub fn shift_right(left: Type, count: Type) -> Type {
    let ((min, max), (least, most)) = (signed_bounds(left), shift_counts(count));
    integers((min >> least).min(min >> most), (max >> least).max(max >> most))
}

pub fn shift_right_logical(left: Type, count: Type) -> Type {
    let (word, (least, most)) = (to_uint32(left), shift_counts(count));
    integers(word.min() as i64 >> most, word.max() as i64 >> least)
}

/// The boolean type with the answers that are possible.
pub fn answers(may_hold: bool, may_fail: bool) -> Type {
    match (may_hold, may_fail) {
        (true, false) => Type::TRUE,
        (false, true) => Type::FALSE,
        _ => Type::BOOLEAN,
    }
}

pub fn less_than(left: Type, right: Type) -> Type {
    answers(left.min() < right.max(), left.max() >= right.min() || either(left, right, Type::may_be_nan))
}

pub fn less_than_or_equal(left: Type, right: Type) -> Type {
    answers(left.min() <= right.max(), left.max() > right.min() || either(left, right, Type::may_be_nan))
}

pub fn equal(left: Type, right: Type) -> Type {
    let is_one_number = left.min() == left.max() && right.min() == right.max() && left.min() == right.min();
    let may_meet = left.min() <= right.max() && right.min() <= left.max();
    answers(may_meet, !is_one_number || either(left, right, Type::may_be_nan))
}
