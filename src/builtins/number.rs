//! `Number`.

use num_bigint::BigUint;
use num_traits::{FromPrimitive, ToPrimitive};

use super::receiver::{primitive_or_wrapper, this_primitive, wrapper_prototype};
use crate::heap::{CellKind, Chars, Value};
use crate::runtime::family::{alias, constant, native};
use crate::runtime::number::{self, MAX_SAFE_INTEGER};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm};

pub static NUMBER: Family =
    Family::class(Intrinsic::Number, Intrinsic::NumberPrototype, native("Number", 1, construct))
        .exotic_prototype(|vm| wrapper_prototype(vm, Value::int32(0)))
        .statics(&[
            native("isFinite", 1, |_, args| test(args, f64::is_finite)),
            native("isInteger", 1, |_, args| test(args, number::is_integer)),
            native("isNaN", 1, |_, args| test(args, f64::is_nan)),
            native("isSafeInteger", 1, |_, args| {
                test(args, |value| number::is_integer(value) && value.abs() <= MAX_SAFE_INTEGER)
            }),
            alias("parseFloat", Intrinsic::Global, "parseFloat"),
            alias("parseInt", Intrinsic::Global, "parseInt"),
            constant("MAX_VALUE", f64::MAX),
            constant("MIN_VALUE", f64::from_bits(1)),
            constant("NaN", f64::NAN),
            constant("NEGATIVE_INFINITY", f64::NEG_INFINITY),
            constant("POSITIVE_INFINITY", f64::INFINITY),
            constant("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
            constant("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
            constant("EPSILON", f64::EPSILON),
        ])
        .methods(&[
            native("toExponential", 1, to_exponential),
            native("toFixed", 1, to_fixed),
            native("toPrecision", 1, to_precision),
            native("toString", 1, to_string),
            native("valueOf", 0, |vm, args| this_number(vm, args).map(Value::number)),
            native("toLocaleString", 0, to_locale_string),
        ]);

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let numeric = if args.is_empty() { Value::int32(0) } else { vm.to_numeric(args.get(0))? };
    let value = numeric
        .as_bigint()
        .and_then(|bigint| {
            vm.small_bigint(bigint)
                .and_then(|small| i64::try_from(small).ok())
                .map(|small| small as f64)
                .or_else(|| vm.bigint(bigint).to_f64())
        })
        .map_or(numeric, Value::number);
    primitive_or_wrapper(vm, args, value, Intrinsic::NumberPrototype)
}

fn test(args: Args, holds: fn(f64) -> bool) -> JsResult<Value> {
    Ok(args.get(0).as_number().is_some_and(holds).into())
}

fn this_number(vm: &mut Vm, args: Args) -> JsResult<f64> {
    this_primitive(vm, args, CellKind::NumberObject, Value::as_number)
}

#[inline(always)]
fn check_range(vm: &mut Vm, value: f64, least: u8, most: u8, what: &str) -> JsResult<u8> {
    if (f64::from(least)..=f64::from(most)).contains(&value) {
        return Ok(value as u8);
    }
    Err(vm.range_error(format!("{what} must be between {least} and {most}")))
}

/// The argument of a `toString`.
#[inline(always)]
pub(super) fn to_radix(vm: &mut Vm, value: Value) -> JsResult<u32> {
    let radix = if value.is_undefined() { 10.0 } else { vm.to_integer(value)? };
    check_range(vm, radix, 2, 36, "toString() radix argument").map(u32::from)
}

fn signed(vm: &mut Vm, value: f64, magnitude: String) -> JsResult<Value> {
    Ok(vm.new_string(&if value < 0.0 { format!("-{magnitude}") } else { magnitude }).into())
}

/// The exact magnitude of `value` times 10^`places`: its whole part, and whether the rest is at least a half.
fn scaled(value: f64, places: u32) -> Option<(i64, bool)> {
    let (bits, factor) = (value.to_bits(), 10u64.checked_pow(places)?);
    let shift = 1075u64.checked_sub(bits >> 52 & 0x7FF).filter(|shift| (1..128).contains(shift))?;
    let halves = (u128::from(bits & ((1 << 52) - 1) | 1 << 52) * u128::from(factor)) >> (shift - 1);
    i64::try_from(halves).ok().map(|halves| (halves / 2, halves % 2 == 1))
}

/// `units` of 10^-`places`, with all those places.
fn fixed_text(vm: &mut Vm, is_negative: bool, units: i64, places: usize) -> Value {
    let mut text = [b'0'; 24];
    let (point, mut start, mut rest) = (text.len() - 1 - places, text.len(), units as u64);
    while rest != 0 || start >= point + usize::from(places == 0) {
        start -= 1;
        if start == point && places > 0 {
            text[start] = b'.';
        } else {
            (text[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
    }
    text[start - 1] = b'-';
    vm.new_string_from(Chars::Latin1(&text[start - usize::from(is_negative)..])).into()
}

fn to_fixed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (value, places) = (this_number(vm, args)?, vm.to_integer(args.get(0))?);
    let places = check_range(vm, places, 0, 100, "toFixed() digits argument")?;
    Ok(match scaled(value, places.into()) {
        Some((units, rounds_up)) => fixed_text(vm, value < 0.0, units + i64::from(rounds_up), places.into()),
        None => vm.new_string(ryu_js::Buffer::new().format_to_fixed(value, places)).into(),
    })
}

/// The first `count` significant digits of a finite number, or the fewest that identify it, and their exponent.
fn significant_digits(value: f64, count: Option<u8>) -> (String, i32) {
    let split = |text: String| {
        let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
        (digits.replace('.', ""), exponent.parse::<i32>().expect("the exponent is an integer"))
    };
    let Some(count) = count.map(usize::from) else { return split(format!("{:e}", value.abs())) };
    // Rust rounds a tie to even and the language rounds it up, so what may be one is rounded from its exact digits.
    if !split(format!("{:.count$e}", value.abs())).0.ends_with('5') {
        return split(format!("{:.*e}", count - 1, value.abs()));
    }
    let (exact, exponent) = split(format!("{:.770e}", value.abs()));
    let mut digits = exact[..count].to_owned();
    if exact.as_bytes()[count] >= b'5' {
        digits.truncate(digits.trim_end_matches('9').len());
        match digits.pop() {
            Some(last) => digits.push(char::from(last as u8 + 1)),
            None => return (format!("{:0<count$}", 1), exponent + 1),
        }
    }
    (format!("{digits:0<count$}"), exponent)
}

fn with_point(digits: &str, position: usize) -> String {
    if position < digits.len() { format!("{}.{}", &digits[..position], &digits[position..]) } else { digits.to_owned() }
}

fn to_exponential(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (value, places) = (this_number(vm, args)?, vm.to_integer(args.get(0))?);
    if !value.is_finite() {
        return Ok(vm.number_to_string(value).into());
    }
    let places = check_range(vm, places, 0, 100, "toExponential() argument")?;
    let (digits, exponent) = significant_digits(value, (!args.get(0).is_undefined()).then_some(places + 1));
    signed(vm, value, format!("{}e{exponent:+}", with_point(&digits, 1)))
}

fn to_precision(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (value, count) = (this_number(vm, args)?, vm.to_integer(args.get(0))?);
    if args.get(0).is_undefined() || !value.is_finite() {
        return Ok(vm.number_to_string(value).into());
    }
    let count = check_range(vm, count, 1, 100, "toPrecision() argument")?;
    // The guess at the exponent is right if it gives as many digits as are wanted, before and after rounding.
    let guess = value.abs().log10().floor().max(-7.0) as i32;
    if let Ok(places) = u32::try_from(i32::from(count) - 1 - guess)
        && let Some((units @ 1.., rounds_up)) = scaled(value, places).filter(|_| guess >= -6)
        && [units, units + i64::from(rounds_up)].iter().all(|units| units.ilog10() + 1 == u32::from(count))
    {
        return Ok(fixed_text(vm, value < 0.0, units + i64::from(rounds_up), places as usize));
    }
    let (digits, exponent) = significant_digits(value, Some(count));
    let magnitude = match exponent {
        -6..0 => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        0.. if exponent < count.into() => with_point(&digits, exponent as usize + 1),
        _ => format!("{}e{exponent:+}", with_point(&digits, 1)),
    };
    signed(vm, value, magnitude)
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (value, radix) = (this_number(vm, args)?, to_radix(vm, args.get(0))?);
    if radix == 10 || !value.is_finite() {
        return Ok(vm.number_to_string(value).into());
    }
    if value.abs() <= MAX_SAFE_INTEGER && number::is_integer(value) {
        return Ok(
            number::with_digits(value as i64, radix.into(), |text| vm.new_string_from(Chars::Latin1(text))).into()
        );
    }
    signed(vm, value, in_radix(value.abs(), radix))
}

/// Writes digits of the fraction until they tell the number from its neighbours.
fn in_radix(magnitude: f64, radix: u32) -> String {
    let (mut whole, mut fraction) = (magnitude.floor(), magnitude - magnitude.floor());
    let mut tolerance = ((magnitude.next_up() - magnitude) / 2.0).max(f64::from_bits(1));
    let mut digits: Vec<u32> = Vec::new();
    while fraction >= tolerance {
        (fraction, tolerance) = (fraction * f64::from(radix), tolerance * f64::from(radix));
        let digit = fraction as u32;
        digits.push(digit);
        fraction -= f64::from(digit);
        if (fraction > 0.5 || (fraction == 0.5 && digit % 2 == 1)) && fraction + tolerance > 1.0 {
            while digits.pop_if(|last| *last == radix - 1).is_some() {}
            match digits.last_mut() {
                Some(last) => *last += 1,
                None => whole += 1.0,
            }
            break;
        }
    }
    let mut text = BigUint::from_f64(whole).unwrap_or_default().to_str_radix(radix);
    text.extend((!digits.is_empty()).then_some('.'));
    text.extend(digits.into_iter().filter_map(|digit| char::from_digit(digit, radix)));
    text
}

fn to_locale_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let decimal = this_number(vm, args)?.to_string();
    super::locale::format_number(vm, &decimal, args.get(0), args.get(1))
}
