//! What the language does with numbers, as pure functions that the optimizer shares.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

pub use crate::heap::to_int32;
use crate::heap::{Chars, Value};

/// The greatest integer that a double holds together with all below it.
pub const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// The number as a value: an int32 if it is one.
#[inline(always)]
pub fn to_value(number: f64) -> Value {
    Value::number(number)
}

#[inline(always)]
pub fn to_uint32(number: f64) -> u32 {
    to_int32(number) as u32
}

/// Rounds to even, within 0 to 255.
#[inline]
pub fn to_uint8_clamped(number: f64) -> u8 {
    number.round_ties_even() as u8
}

/// ToIntegerOrInfinity: never NaN or -0.
#[inline]
pub fn to_integer(number: f64) -> f64 {
    if number.abs() < MAX_SAFE_INTEGER {
        number as i64 as f64
    } else if number.is_nan() {
        0.0
    } else {
        number
    }
}

/// Whether the number is finite, with no fraction.
#[inline]
pub fn is_integer(number: f64) -> bool {
    number.is_finite() && to_integer(number) == number
}

/// The operator `%`.
#[inline]
pub fn modulus(left: f64, right: f64) -> f64 {
    modulus_with::<false>(left, right)
}

/// The same, with the same result, and quicker if the caller is compiled for a processor that `HAS_FMA`.
#[inline(always)]
pub fn modulus_with<const HAS_FMA: bool>(left: f64, right: f64) -> f64 {
    if left.abs() < right.abs() {
        return left;
    }
    if HAS_FMA {
        // A remainder is exact, so it is not rounded here. If the quotient was rounded up, this is negative.
        let remainder = (-(left / right).abs().trunc()).mul_add(right.abs(), left.abs());
        if remainder > 0.0 && remainder < right.abs() {
            return remainder.copysign(left);
        }
    }
    let (dividend, divisor) = (left.abs() as u64, right.abs() as u64);
    let are_integers = dividend as f64 == left.abs() && divisor as f64 == right.abs();
    if are_integers && divisor != 0 && dividend != u64::MAX && divisor != u64::MAX {
        ((dividend % divisor) as f64).copysign(left)
    } else {
        left % right
    }
}

/// The operator `**`.
#[inline]
pub fn power(base: f64, exponent: f64) -> f64 {
    power_with::<false>(base, exponent)
}

/// The same, with the same result, and quicker if the caller is compiled for a processor that `HAS_FMA`.
#[inline(always)]
pub fn power_with<const HAS_FMA: bool>(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if exponent == 0.5 && base > 0.0 {
        base.sqrt()
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        f64::NAN
    } else {
        integer_power::<HAS_FMA>(base, exponent).unwrap_or_else(|| base.powf(exponent))
    }
}

/// The product of two numbers that are each the sum of a double and its small remainder, in the same form.
#[inline(always)]
fn wide_product<const HAS_FMA: bool>((left, left_rest): (f64, f64), (right, right_rest): (f64, f64)) -> (f64, f64) {
    let halves = |number: f64| {
        let spread = number * f64::from((1 << 27) + 1);
        let high = spread - (spread - number);
        (high, number - high)
    };
    let (product, (left_high, left_low), (right_high, right_low)) = (left * right, halves(left), halves(right));
    let error = match HAS_FMA {
        true => left.mul_add(right, -product),
        false => {
            left_high * right_high - product + left_high * right_low + left_low * right_high + left_low * right_low
        }
    };
    let rest = error + (left * right_rest + left_rest * right);
    (product + rest, rest - (product + rest - product))
}

/// A small whole power, worked out in twice the precision: libm misses the nearest double for the likes of `10 ** -5`.
#[inline(always)]
fn integer_power<const HAS_FMA: bool>(base: f64, exponent: f64) -> Option<f64> {
    let count = exponent.abs() as u32;
    if !base.is_normal() || f64::from(count) != exponent.abs() || !(1..=512).contains(&count) {
        return None;
    }
    if exponent > 0.0
        && f64::from(base as i32) == base
        && let Some(exact) = (base as i64).checked_pow(count)
    {
        return Some(exact as f64);
    }
    // A power of moderate size cannot overflow on the way.
    let needs_scaling = count > 16 || !(1e-15..1e15).contains(&base.abs());
    let (fraction, scale) = if needs_scaling { libm::frexp(base) } else { (base, 0) };
    let (mut result, mut rest) = (fraction, 0.0);
    for bit in (0..count.ilog2()).rev() {
        (result, rest) = wide_product::<HAS_FMA>((result, rest), (result, rest));
        if count >> bit & 1 != 0 {
            (result, rest) = wide_product::<HAS_FMA>((result, rest), (fraction, 0.0));
        }
    }
    if exponent < 0.0 {
        let inverse = 1.0 / result;
        (result, rest) = wide_product::<HAS_FMA>((inverse, 0.0), (result, rest));
        result = inverse + inverse * (1.0 - result - rest);
    }
    // Scaling into the subnormal range would round a second time.
    Some(if needs_scaling { libm::ldexp(result, scale * exponent as i32) } else { result })
        .filter(|power| power.is_normal())
}

/// `Math.hypot`. It scales by the largest side, so that no square overflows, and sums with compensation.
#[inline(always)]
pub fn hypot(sides: &[f64]) -> f64 {
    let largest = sides.iter().fold(0.0, |largest, side| if side.abs() > largest { side.abs() } else { largest });
    if largest == f64::INFINITY || (largest == 0.0 && sides.iter().all(|&side| side == 0.0)) {
        return largest;
    }
    let (sum, _) = sides.iter().fold((0.0, 0.0), |(sum, error): (f64, f64), side| {
        let term = (side / largest) * (side / largest) - error;
        (sum + term, ((sum + term) - sum) - term)
    });
    if sum.is_nan() { f64::NAN } else { sum.sqrt() * largest }
}

/// `Math.round`: halves go up.
#[inline]
pub fn round(number: f64) -> f64 {
    let ceiling = number.ceil();
    if ceiling - 0.5 > number { ceiling - 1.0 } else { ceiling }
}

/// `Math.min` of two.
#[inline]
pub fn min(left: f64, right: f64) -> f64 {
    match left.partial_cmp(&right) {
        None => f64::NAN,
        Some(order) if order.is_eq() => f64::from_bits(left.to_bits() | right.to_bits()),
        Some(order) if order.is_lt() => left,
        Some(_) => right,
    }
}

/// `Math.max` of two.
#[inline]
pub fn max(left: f64, right: f64) -> f64 {
    -min(-left, -right)
}

/// The bits of the nearest half-precision number.
pub fn to_float16(number: f64) -> u16 {
    let sign = u16::from(number.is_sign_negative()) << 15;
    if number.is_nan() {
        return 0x7E00;
    }
    let exponent = ((number.to_bits() >> 52 & 0x7FF) as i32 - 1023).clamp(-14, 16);
    // The leading bit, and any carry from rounding, add themselves to the exponent.
    let significand = libm::ldexp(number.abs(), 10 - exponent).round_ties_even();
    sign | (f64::from((exponent + 14) << 10) + significand).min(f64::from(0x7C00)) as u16
}

pub fn from_float16(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => return f64::NAN,
        _ => libm::ldexp(fraction + 1024.0, exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

/// Calls `receive` with the number as the language writes it.
#[inline]
pub fn with_text<T>(number: f64, receive: impl FnOnce(&[u8]) -> T) -> T {
    let integer = number as i64;
    if integer as f64 != number || number.abs() > MAX_SAFE_INTEGER {
        // No two decimals of at most 15 digits are the same double, so one that gives this is its shortest.
        let scaled = (number * 1e4 + 0.5f64.copysign(number)) as i64;
        if number.abs() < 1e11 && scaled as f64 / 1e4 == number {
            let mut text = [0; 24];
            let mut end = with_digits(scaled.abs() / 10_000, 10, |whole| {
                let start = usize::from(number < 0.0);
                text[0] = b'-';
                text[start..].iter_mut().zip(whole).for_each(|(slot, &digit)| *slot = digit);
                start + whole.len()
            });
            text[end] = b'.';
            let mut rest = scaled.unsigned_abs() % 10_000;
            while rest != 0 {
                end += 1;
                (text[end], rest) = (b'0' + (rest / 1000) as u8, rest % 1000 * 10);
            }
            return receive(&text[..=end]);
        }
        return receive(ryu_js::Buffer::new().format(number).as_bytes());
    }
    with_digits(integer, 10, receive)
}

/// Calls `receive` with the integer written in `radix`.
#[inline(always)]
pub fn with_digits<T>(integer: i64, radix: u64, receive: impl FnOnce(&[u8]) -> T) -> T {
    if radix == 10 && (-9_999_999..100_000_000).contains(&integer) {
        // Each step splits every lane in two. One store then makes the digits ready for the wide loads that copy them.
        let magnitude = integer.unsigned_abs();
        let fours = (magnitude / 10_000) | ((magnitude % 10_000) << 32);
        let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
        let twos = hundreds | ((fours - 100 * hundreds) << 16);
        let tens = ((twos * 103) >> 10) & 0xF_000F_000F_000F;
        let digits = tens | ((twos - 10 * tens) << 8);
        let (zeros, sign) = ((digits | 1 << 56).trailing_zeros() / 8, u32::from(integer < 0));
        let word = (digits | 0x3030_3030_3030_3030) >> (8 * zeros) << (8 * sign) | u64::from(sign * u32::from(b'-'));
        return receive(&word.to_le_bytes()[..(8 - zeros + sign) as usize]);
    }
    let mut text = [b'-'; 65];
    let (mut start, mut rest) = (text.len(), integer.unsigned_abs());
    loop {
        start -= 1;
        let quotient = match radix {
            10 => rest / 10,
            _ if radix.is_power_of_two() => rest >> radix.trailing_zeros(),
            _ => rest / radix,
        };
        text[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest - quotient * radix) as usize];
        rest = quotient;
        if rest == 0 {
            return receive(&text[start - usize::from(integer < 0)..]);
        }
    }
}

/// The number as the language writes it.
pub fn to_string(number: f64) -> String {
    with_text(number, |text| Chars::Latin1(text).to_string_lossy())
}

/// Whether a code unit is white space or ends a line.
#[inline]
pub fn is_space(unit: u16) -> bool {
    matches!(unit, 9..=13 | 32 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

/// The range that is left of `text` without the white space around it.
pub fn trimmed(text: Chars) -> std::ops::Range<usize> {
    fn of_units<Unit: Copy + Into<u16>>(units: &[Unit]) -> std::ops::Range<usize> {
        let is_kept = |&unit: &Unit| !is_space(unit.into());
        let start = units.iter().position(is_kept).unwrap_or(units.len());
        start..units.iter().rposition(is_kept).map_or(start, |last| last + 1)
    }
    match text {
        Chars::Latin1(units) => of_units(units),
        Chars::Utf16(units) => of_units(units),
    }
}

/// Calls `receive` with the trimmed text as bytes, in which a unit beyond Latin-1 is 255.
pub fn with_trimmed_bytes<T>(text: Chars, receive: impl FnOnce(&[u8]) -> T) -> T {
    match text.slice(trimmed(text)) {
        Chars::Latin1(bytes) => receive(bytes),
        Chars::Utf16(units) => receive(&units.iter().map(|&unit| unit.min(0xFF) as u8).collect::<Vec<_>>()),
    }
}

/// The radix and the digits of text that starts with `0x`, `0o` or `0b`.
pub fn split_radix_prefix(text: &[u8]) -> Option<(u32, &[u8])> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => Some((16, digits)),
        [b'0', b'o' | b'O', digits @ ..] => Some((8, digits)),
        [b'0', b'b' | b'B', digits @ ..] => Some((2, digits)),
        _ => None,
    }
}

/// Whether the text starts with a minus, and what follows any sign.
pub fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// How many digits of `radix` the text starts with.
pub fn count_digits(text: &[u8], radix: u32) -> usize {
    text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count()
}

/// The nearest number to some valid digits.
pub fn parse_digits(digits: &[u8], radix: u32) -> f64 {
    let digit = |byte: u8| char::from(byte).to_digit(radix).map(u64::from);
    let small =
        digits.iter().try_fold(0u64, |number, &byte| number.checked_mul(radix.into())?.checked_add(digit(byte)?));
    small.map(|number| number as f64).unwrap_or_else(|| {
        let significant = &digits[digits.iter().take_while(|&&byte| byte == b'0').count()..];
        let large = (significant.len() <= 1024).then(|| BigUint::parse_bytes(significant, radix)).flatten();
        large.and_then(|number| number.to_f64()).unwrap_or(f64::INFINITY)
    })
}

/// The longest decimal number that `text` starts with, and its length.
pub fn parse_decimal_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let (is_negative, unsigned) = split_sign(text);
    let whole = count_digits(unsigned, 10);
    let mut end = whole;
    if unsigned.get(end) == Some(&b'.') {
        end += 1 + count_digits(&unsigned[end + 1..], 10);
    }
    if let Some([b'e' | b'E', exponent @ ..]) = unsigned.get(end..) {
        let digits = split_sign(exponent).1;
        if let count @ 1.. = count_digits(digits, 10) {
            end = unsigned.len() - digits.len() + count;
        }
    }
    let (magnitude, end) = match end {
        0 if unsigned.starts_with(b"Infinity") => (f64::INFINITY, "Infinity".len()),
        1..=15 if end == whole => (parse_digits(&unsigned[..end], 10), end),
        _ => (str::from_utf8(&unsigned[..end]).ok()?.parse().ok()?, end),
    };
    Some((if is_negative { -magnitude } else { magnitude }, text.len() - unsigned.len() + end))
}

/// The number, if all of `text` is at most 15 digits, with any minus and any point between them.
#[inline]
pub fn parse_short(text: Chars) -> Option<f64> {
    const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let Chars::Latin1(text) = text else { return None };
    let digits = Some(text.strip_prefix(b"-").unwrap_or(text)).filter(|digits| (1..=15).contains(&digits.len()))?;
    let (mut integer, mut places) = (0, 0);
    for (position, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => integer = integer * 10 + i64::from(byte - b'0'),
            b'.' if places == 0 && position + 1 < digits.len() => places = digits.len() - 1 - position,
            _ => return None,
        }
    }
    // Both sides are exact, so the quotient is the nearest double.
    let magnitude = if places == 0 { integer as f64 } else { integer as f64 / POWERS[places] };
    Some(if digits.len() < text.len() { -magnitude } else { magnitude })
}

/// StringToNumber.
#[inline]
pub fn parse(text: Chars) -> f64 {
    parse_short(text).unwrap_or_else(|| parse_any(text))
}

fn parse_any(text: Chars) -> f64 {
    with_trimmed_bytes(text, |text| match split_radix_prefix(text) {
        _ if text.is_empty() => 0.0,
        Some((radix, digits)) if count_digits(digits, radix) == digits.len().max(1) => parse_digits(digits, radix),
        _ => parse_decimal_prefix(text)
            .filter(|&(_, length)| length == text.len())
            .map_or(f64::NAN, |(number, _)| number),
    })
}
