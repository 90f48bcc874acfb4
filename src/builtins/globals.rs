//! The functions of the global object that parse numbers and escape text.

use super::string::code_point_at;
use crate::heap::{Chars, StringBuilder, Value};
use crate::runtime::family::native;
use crate::runtime::{Args, Family, JsResult, Vm, number};

/// What has a meaning in a URI, and is kept by the functions that take a whole one.
const RESERVED: &str = ";/?:@&=+$,#";
const UNRESERVED_MARKS: &str = "-_.!~*'()";
const HEXADECIMAL_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

pub static GLOBALS: Family = Family::LOOSE.globals(&[
    native("parseFloat", 1, parse_float),
    native("parseInt", 2, parse_int),
    native("decodeURI", 1, |vm, args| rewrite(vm, args, |text, out| decode(text, RESERVED, out))),
    native("decodeURIComponent", 1, |vm, args| rewrite(vm, args, |text, out| decode(text, "", out))),
    native("encodeURI", 1, |vm, args| {
        rewrite(vm, args, |text, out| encode(text, const { alphanumeric_and(&[UNRESERVED_MARKS, RESERVED]) }, out))
    }),
    native("encodeURIComponent", 1, |vm, args| {
        rewrite(vm, args, |text, out| encode(text, const { alphanumeric_and(&[UNRESERVED_MARKS]) }, out))
    }),
    native("escape", 1, |vm, args| rewrite(vm, args, escape)),
    native("unescape", 1, |vm, args| rewrite(vm, args, unescape)),
    native("isFinite", 1, |vm, args| Ok(vm.to_number(args.get(0))?.is_finite().into())),
    native("isNaN", 1, |vm, args| Ok(vm.to_number(args.get(0))?.is_nan().into())),
]);

fn parse_float(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let text = vm.to_string(args.get(0))?;
    if let Some(short) = number::parse_short(vm.chars(text)) {
        return Ok(short.into());
    }
    let parsed = number::with_trimmed_bytes(vm.chars(text), number::parse_decimal_prefix);
    Ok(parsed.map_or(Value::NAN, |(value, _)| value.into()))
}

fn parse_int(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.get(0).is_int32() && (args.get(1).is_undefined() || args.get(1) == Value::int32(10)) {
        return Ok(args.get(0));
    }
    let (text, radix) = (vm.to_string(args.get(0))?, vm.to_uint32(args.get(1))?);
    if matches!(radix, 0 | 10)
        && let Some(short @ 1.0..) = number::parse_short(vm.chars(text))
    {
        return Ok(Value::number(short as i64 as f64));
    }
    Ok(number::with_trimmed_bytes(vm.chars(text), |text| {
        let (is_negative, unsigned) = number::split_sign(text);
        let (radix, digits) = match (radix, number::split_radix_prefix(unsigned)) {
            (0 | 16, Some(hexadecimal @ (16, _))) => hexadecimal,
            (0, _) => (10, unsigned),
            (2..=36, _) => (radix, unsigned),
            _ => return Value::NAN,
        };
        match number::count_digits(digits, radix) {
            0 => Value::NAN,
            count => (number::parse_digits(&digits[..count], radix) * if is_negative { -1.0 } else { 1.0 }).into(),
        }
    }))
}

/// Builds a string from the argument's text. `None` from `convert` means that the text is malformed.
fn rewrite(vm: &mut Vm, args: Args, convert: fn(Chars, &mut StringBuilder) -> Option<()>) -> JsResult<Value> {
    let (text, mut out) = (vm.to_string(args.get(0))?, vm.borrow_builder());
    convert(vm.chars(text), &mut out).ok_or_else(|| vm.uri_error("URI malformed"))?;
    vm.build_borrowed(out).map(Value::string)
}

/// The value of the `count` hexadecimal digits at `start`.
pub(super) fn hexadecimal(text: Chars, start: usize, count: usize) -> Option<u16> {
    (start..start + count)
        .try_fold(0, |value, index| Some(value << 4 | char::from_u32(text.get(index)?.into())?.to_digit(16)? as u16))
}

/// Appends `prefix`, then the last `count` hexadecimal digits of `value`.
fn push_escape(out: &mut StringBuilder, prefix: &str, value: u16, count: u32) {
    out.push_str(prefix);
    (0..count).rev().for_each(|digit| out.push(HEXADECIMAL_DIGITS[usize::from(value >> (4 * digit) & 15)].into()));
}

/// A bit for each ASCII character that is a letter, a digit, or in one of `texts`.
const fn alphanumeric_and(texts: &[&str]) -> u128 {
    let (mut set, mut text) = (0x3FF << b'0' | 0x3FF_FFFF << b'A' | 0x3FF_FFFF << b'a', 0);
    while text < texts.len() {
        let mut index = 0;
        while index < texts[text].len() {
            set |= 1 << texts[text].as_bytes()[index];
            index += 1;
        }
        text += 1;
    }
    set
}

fn encode(text: Chars, kept: u128, out: &mut StringBuilder) -> Option<()> {
    let mut index = 0;
    while let Some(unit) = text.get(index) {
        index += 1;
        if unit < 0x80 && kept >> unit & 1 != 0 {
            out.push(unit);
            continue;
        }
        let character = char::from_u32(code_point_at(text, index - 1)?)?;
        index += character.len_utf16() - 1;
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            let digit = |value: u8| HEXADECIMAL_DIGITS[usize::from(value & 15)];
            out.push_chars(Chars::Latin1(&[b'%', digit(byte >> 4), digit(byte)]));
        }
    }
    Some(())
}

fn decode(text: Chars, kept: &str, out: &mut StringBuilder) -> Option<()> {
    let is_escape = |index: usize| text.get(index) == Some(b'%'.into());
    let byte_at = |index: usize| hexadecimal(text, index + 1, 2).filter(|_| is_escape(index)).map(|byte| byte as u8);
    let mut index = 0;
    while let Some(unit) = text.get(index) {
        if !is_escape(index) {
            out.push(unit);
            index += 1;
            continue;
        }
        if let Some(byte @ ..0x80) = byte_at(index).filter(|_| kept.is_empty()) {
            out.push(byte.into());
            index += 3;
            continue;
        }
        let mut bytes = [0; 4];
        let bytes = bytes.get_mut(..byte_at(index)?.leading_ones().max(1) as usize)?;
        for (position, byte) in bytes.iter_mut().enumerate() {
            *byte = byte_at(index + 3 * position)?;
        }
        match str::from_utf8(bytes).ok()? {
            decoded if decoded.contains(|character| kept.contains(character)) => {
                out.push_chars(text.slice(index..index + 3))
            }
            decoded => out.push_str(decoded),
        }
        index += 3 * bytes.len();
    }
    Some(())
}

fn escape(text: Chars, out: &mut StringBuilder) -> Option<()> {
    for unit in text.iter() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => out.push(unit),
            Ok(byte) => push_escape(out, "%", byte.into(), 2),
            Err(_) => push_escape(out, "%u", unit, 4),
        }
    }
    Some(())
}

fn unescape(text: Chars, out: &mut StringBuilder) -> Option<()> {
    let mut index = 0;
    while let Some(unit) = text.get(index) {
        let escaped = match (u8::try_from(unit), text.get(index + 1).map(u8::try_from)) {
            (Ok(b'%'), Some(Ok(b'u'))) => hexadecimal(text, index + 2, 4).map(|unit| (unit, 6)),
            (Ok(b'%'), _) => hexadecimal(text, index + 1, 2).map(|unit| (unit, 3)),
            _ => None,
        };
        let (unit, length) = escaped.unwrap_or((unit, 1));
        out.push(unit);
        index += length;
    }
    Some(())
}
