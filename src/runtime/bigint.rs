//! The arithmetic of BigInts that takes linear time or little more, on their digits where they lie.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

use super::Arithmetic;

/// The least digit comes first. The last may be 0.
type Digits = SmallVec<[u64; 8]>;

/// With a longer factor than this on both sides, the methods of num-bigint are quicker.
const MAX_SHORT_FACTOR: usize = 32;

/// Whether it is negative, and its magnitude, whose last digit is not 0.
pub type Signed<'digits> = (bool, &'digits [u64]);

fn compare_magnitudes(left: &[u64], right: &[u64]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

pub fn compare((is_negative, left): Signed, (other_is_negative, right): Signed) -> Ordering {
    let order = if is_negative { compare_magnitudes(right, left) } else { compare_magnitudes(left, right) };
    other_is_negative.cmp(&is_negative).then(order)
}

/// Adds or subtracts digit by digit, as `step` does.
#[inline(always)]
fn ripple(long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> Digits {
    let (mut digits, mut carry): (Digits, _) = (smallvec![0; long.len() + 1], false);
    let (low, high) = digits.split_at_mut(short.len());
    for ((digit, &left), &right) in low.iter_mut().zip(long).zip(short) {
        (*digit, carry) = step(left, right, carry);
    }
    for (digit, &left) in high.iter_mut().zip(&long[short.len()..]) {
        (*digit, carry) = step(left, 0, carry);
    }
    digits[long.len()] = carry.into();
    digits
}

fn add(left: Signed, right: Signed) -> (bool, Digits) {
    let (large, small) = if compare_magnitudes(left.1, right.1).is_ge() { (left, right) } else { (right, left) };
    match left.0 == right.0 {
        true => (large.0, ripple(large.1, small.1, u64::carrying_add)),
        false => (large.0, ripple(large.1, small.1, u64::borrowing_sub)),
    }
}

fn multiply(long: &[u64], short: &[u64]) -> Digits {
    let mut digits: Digits = smallvec![0; long.len() + short.len()];
    for (shift, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        for (digit, &other) in digits[shift..].iter_mut().zip(long) {
            (*digit, carry) = other.carrying_mul_add(factor, *digit, carry);
        }
        digits[shift + long.len()] = carry;
    }
    digits
}

/// The quotient and the remainder.
fn divide(dividend: &[u64], divisor: u64) -> (Digits, u64) {
    let (mut digits, mut rest) = (Digits::from_slice(dividend), 0);
    for digit in digits.iter_mut().rev() {
        let quotient = match rest {
            0 => *digit / divisor,
            _ => ((u128::from(rest) << 64 | u128::from(*digit)) / u128::from(divisor)) as u64,
        };
        (*digit, rest) = (quotient, digit.wrapping_sub(quotient.wrapping_mul(divisor)));
    }
    (digits, rest)
}

/// `count` digits, of which the one at each index is the 64 bits that start `bits` into the digit at `index + first`.
fn window(digits: &[u64], first: isize, bits: u32, count: usize) -> Digits {
    let at = |index: isize| u128::from(digits.get(index as usize).copied().unwrap_or(0));
    let mut moved: Digits = smallvec![0; count];
    moved
        .iter_mut()
        .zip(first..)
        .for_each(|(digit, index)| *digit = ((at(index + 1) << 64 | at(index)) >> bits) as u64);
    moved
}

#[inline(always)]
fn bitwise(long: &[u64], short: &[u64], combine: impl Fn(u64, u64) -> u64) -> Digits {
    let mut digits = Digits::from_slice(long);
    digits.iter_mut().zip(short).for_each(|(digit, &other)| *digit = combine(*digit, other));
    digits
}

/// The sign and the digits of the result, unless this is one of the cases that are left to num-bigint.
#[inline]
pub fn apply(operator: Arithmetic, left: Signed, right: Signed) -> Option<(bool, Digits)> {
    use Arithmetic::*;
    const MAX_DIGITS: usize = 1 << 20;
    let (long, short) = if left.1.len() >= right.1.len() { (left.1, right.1) } else { (right.1, left.1) };
    let is_unsigned = !left.0 && !right.0;
    Some(match (operator, right.1) {
        _ if long.len() > MAX_DIGITS => return None,
        (Add, _) => add(left, right),
        (Subtract, _) => add(left, (!right.0, right.1)),
        (Multiply, _) if short.len() <= MAX_SHORT_FACTOR => (left.0 != right.0, multiply(long, short)),
        (Divide, &[divisor]) => (left.0 != right.0, divide(left.1, divisor).0),
        (Modulus, &[divisor]) => (left.0, smallvec![divide(left.1, divisor).1]),
        (BitwiseAnd, _) if is_unsigned => (false, bitwise(short, long, |left, right| left & right)),
        (BitwiseOr, _) if is_unsigned => (false, bitwise(long, short, |left, right| left | right)),
        (BitwiseXor, _) if is_unsigned => (false, bitwise(long, short, |left, right| left ^ right)),
        (ShiftLeft, &[count @ ..0x10_0000]) if !right.0 => {
            let whole = count.div_ceil(64) as usize;
            (left.0, window(left.1, -(whole as isize), count.wrapping_neg() as u32 % 64, left.1.len() + whole))
        }
        (ShiftRight, &[count @ ..0x10_0000]) if is_unsigned => {
            let whole = count as usize / 64;
            (false, window(left.1, whole as isize, count as u32 % 64, left.1.len().saturating_sub(whole)))
        }
        _ => return None,
    })
}
