//! `String`.

mod pattern;
mod search;
mod unicode;

pub(super) use pattern::{Found, Piece, read_template, substitute};
pub(super) use unicode::code_point_at;

use super::receiver::{primitive_or_wrapper, require_receiver, this_primitive, wrapper_prototype};
use crate::heap::{CellKind, Gc, JsString, Key, StringBuilder, Value};
use crate::runtime::family::{alias, native, script};
use crate::runtime::{Args, Family, Intrinsic, JsResult, Vm, number};

macro_rules! html {
    ($name:literal, $tag:literal, $attribute:literal) => {
        native($name, !$attribute.is_empty() as u16, |vm, args| html(vm, args, $tag, $attribute))
    };
}

pub static STRING: Family =
    Family::class(Intrinsic::String, Intrinsic::StringPrototype, native("String", 1, construct))
        .exotic_prototype(|vm| wrapper_prototype(vm, Key::EMPTY.raw()))
        .statics(&[
            native("fromCharCode", 1, from_char_code),
            native("fromCodePoint", 1, from_code_point),
            native("raw", 1, raw),
        ])
        .methods(&[
            html!("anchor", "a", "name"),
            native("at", 1, at),
            html!("big", "big", ""),
            html!("blink", "blink", ""),
            html!("bold", "b", ""),
            native("charAt", 1, |vm, args| {
                Ok(unit_at(vm, args)?.map_or(Key::EMPTY.raw(), |unit| vm.unit_string(unit).into()))
            }),
            native("charCodeAt", 1, |vm, args| {
                Ok(unit_at(vm, args)?.map_or(Value::NAN, |unit| Value::int32(unit.into())))
            }),
            native("codePointAt", 1, code_point),
            native("concat", 1, concat),
            native("endsWith", 1, search::ends_with),
            html!("fontcolor", "font", "color"),
            html!("fontsize", "font", "size"),
            html!("fixed", "tt", ""),
            native("includes", 1, search::includes),
            native("indexOf", 1, search::first_position),
            native("isWellFormed", 0, unicode::is_well_formed),
            html!("italics", "i", ""),
            native("lastIndexOf", 1, search::last_position),
            html!("link", "a", "href"),
            native("localeCompare", 1, unicode::locale_compare),
            native("match", 1, |vm, args| pattern::through_regexp(vm, args, Key::SYMBOL_MATCH)),
            native("matchAll", 1, |vm, args| pattern::through_regexp(vm, args, Key::SYMBOL_MATCH_ALL)),
            native("normalize", 0, unicode::normalize),
            native("padEnd", 1, |vm, args| pad(vm, args, false)),
            native("padStart", 1, |vm, args| pad(vm, args, true)),
            native("repeat", 1, repeat),
            native("replace", 2, |vm, args| pattern::replace(vm, args, false)),
            native("replaceAll", 2, |vm, args| pattern::replace(vm, args, true)),
            native("search", 1, |vm, args| pattern::through_regexp(vm, args, Key::SYMBOL_SEARCH)),
            native("slice", 2, slice),
            html!("small", "small", ""),
            native("split", 2, pattern::split),
            html!("strike", "strike", ""),
            html!("sub", "sub", ""),
            native("substr", 2, substr),
            native("substring", 2, substring),
            html!("sup", "sup", ""),
            native("startsWith", 1, search::starts_with),
            native("toString", 0, value_of),
            native("toWellFormed", 0, unicode::to_well_formed),
            native("trim", 0, |vm, args| trim(vm, args, true, true)),
            native("trimStart", 0, |vm, args| trim(vm, args, true, false)),
            alias("trimLeft", Intrinsic::StringPrototype, "trimStart"),
            native("trimEnd", 0, |vm, args| trim(vm, args, false, true)),
            alias("trimRight", Intrinsic::StringPrototype, "trimEnd"),
            native("toLocaleLowerCase", 0, unicode::to_lower_case),
            native("toLocaleUpperCase", 0, unicode::to_upper_case),
            native("toLowerCase", 0, unicode::to_lower_case),
            native("toUpperCase", 0, unicode::to_upper_case),
            native("valueOf", 0, value_of),
            script("[Symbol.iterator]", 0, "stringIterator"),
        ]);

/// `middle` between two pieces of text.
pub(super) fn enclose(vm: &mut Vm, before: &str, middle: Gc<JsString>, after: &str) -> JsResult<Value> {
    let mut out = StringBuilder::default();
    out.push_str(before);
    out.push_chars(vm.chars(middle));
    out.push_str(after);
    vm.build_string(&out).map(Value::string)
}

/// The receiver, converted.
#[inline(always)]
fn this_string(vm: &mut Vm, args: Args) -> JsResult<Gc<JsString>> {
    args.this.as_string().map_or_else(|| require_receiver(vm, args).and_then(|_| vm.to_string(args.this)), Ok)
}

/// A position within `string`, by clamping; `undefined` is `default`.
#[inline(always)]
fn to_position(vm: &mut Vm, value: Value, string: Gc<JsString>, default: u32) -> JsResult<u32> {
    let position = match value.as_int32() {
        Some(integer) => integer.max(0) as u32,
        None if value.is_undefined() => default,
        None => vm.to_integer(value)? as u32,
    };
    Ok(position.min(vm[string].length()))
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(symbol) = args.get(0).as_symbol().filter(|_| !args.is_construct()) {
        return super::symbol::descriptive_string(vm, symbol);
    }
    let string = if args.is_empty() { Key::EMPTY.text() } else { vm.to_string(args.get(0))? };
    primitive_or_wrapper(vm, args, string.into(), Intrinsic::StringPrototype)
}

fn value_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    this_primitive(vm, args, CellKind::StringObject, Value::as_string).map(Value::string)
}

fn from_char_code(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut out = vm.borrow_builder();
    for &code in args.values {
        out.push(vm.to_int32(code)? as u16);
    }
    vm.build_borrowed(out).map(Value::string)
}

fn from_code_point(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let [only] = args.values
        && let Some(unit) = only.as_int32().and_then(|code| u16::try_from(code).ok())
    {
        return Ok(vm.unit_string(unit).into());
    }
    let mut out = vm.borrow_builder();
    for &value in args.values {
        let code = vm.to_number(value)?;
        if f64::from(code as u32) != code || code as u32 > char::MAX.into() {
            return Err(vm.range_error(format!("Invalid code point {}", vm.show_value(value))));
        }
        out.push_code_point(code as u32);
    }
    vm.build_borrowed(out).map(Value::string)
}

fn raw(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let template = vm.to_object(args.get(0))?;
    let pieces = vm.get(template, Key::RAW).and_then(|pieces| vm.to_object(pieces))?;
    let (count, mut out) = (vm.length_of_array_like(pieces)?, StringBuilder::default());
    for index in 0..count {
        if let Some(&substitution) = args.values.get(index as usize).filter(|_| index > 0) {
            vm.append_string(&mut out, substitution)?;
        }
        vm.scope(|vm| vm.get_index(pieces, index).and_then(|piece| vm.append_string(&mut out, piece)))?;
        vm.poll()?;
    }
    vm.build_string(&out).map(Value::string)
}

/// The receiver, and the argument as an index that may be out of its range.
#[inline]
fn string_and_index(vm: &mut Vm, args: Args) -> JsResult<(Gc<JsString>, usize)> {
    let (string, index) = (this_string(vm, args)?, vm.to_integer(args.get(0))?);
    Ok((string, if index < 0.0 { usize::MAX } else { index as usize }))
}

#[inline]
fn unit_at(vm: &mut Vm, args: Args) -> JsResult<Option<u16>> {
    string_and_index(vm, args).map(|(string, index)| vm.chars(string).get(index))
}

fn code_point(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (string, index) = string_and_index(vm, args)?;
    Ok(code_point_at(vm.chars(string), index).map_or(Value::UNDEFINED, Value::uint32))
}

fn at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (string, index) = (this_string(vm, args)?, vm.to_integer(args.get(0))?);
    let index = if index < 0.0 { index + f64::from(vm[string].length()) } else { index };
    let unit = vm.chars(string).get(index as usize).filter(|_| index >= 0.0);
    Ok(unit.map_or(Value::UNDEFINED, |unit| vm.unit_string(unit).into()))
}

fn concat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let first = this_string(vm, args)?;
    let append = |left, &value| vm.to_string(value).and_then(|right| vm.concat_strings(left, right));
    args.values.iter().try_fold(first, append).map(Value::string)
}

/// `length` units of `string` over and over.
fn cycle(vm: &mut Vm, string: Gc<JsString>, length: u64) -> JsResult<Gc<JsString>> {
    vm.check_string_length(length).map_err(|_| vm.invalid_string_length())?;
    Ok(vm.repeat_string(string, length as u32))
}

fn pad(vm: &mut Vm, args: Args, is_at_start: bool) -> JsResult<Value> {
    let (string, length) = (this_string(vm, args)?, vm.to_length(args.get(0))?);
    let missing = length.saturating_sub(vm[string].length().into());
    let filler =
        if missing == 0 || args.get(1).is_undefined() { JsString::single(b' ') } else { vm.to_string(args.get(1))? };
    if missing == 0 || vm[filler].length() == 0 {
        return Ok(string.into());
    }
    let padding = cycle(vm, filler, missing)?;
    if is_at_start { vm.concat_strings(padding, string) } else { vm.concat_strings(string, padding) }.map(Value::string)
}

fn repeat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (string, count) = (this_string(vm, args)?, vm.to_integer(args.get(0))?);
    if count < 0.0 || count.is_infinite() {
        return Err(vm.range_error(format!("Invalid count value: {}", vm.show_value(args.get(0)))));
    }
    cycle(vm, string, (count as u64).saturating_mul(vm[string].length().into())).map(Value::string)
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    let length = vm[string].length().into();
    let (start, end) =
        (vm.to_relative_index(args.get(0), length, 0)?, vm.to_relative_index(args.get(1), length, length)?);
    Ok(vm.substring(string, start as u32, end.max(start) as u32).into())
}

fn substring(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    let (start, end) = (to_position(vm, args.get(0), string, 0)?, to_position(vm, args.get(1), string, u32::MAX)?);
    Ok(vm.substring(string, start.min(end), start.max(end)).into())
}

fn substr(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    let length = vm[string].length();
    let (start, count) =
        (vm.to_relative_index(args.get(0), length.into(), 0)? as u32, to_position(vm, args.get(1), string, length)?);
    Ok(vm.substring(string, start, length.min(start + count)).into())
}

fn trim(vm: &mut Vm, args: Args, trims_start: bool, trims_end: bool) -> JsResult<Value> {
    let string = this_string(vm, args)?;
    let kept = number::trimmed(vm.chars(string));
    let start = if trims_start || kept.is_empty() { kept.start as u32 } else { 0 };
    let end = if trims_end { kept.end as u32 } else { vm[string].length() };
    Ok(vm.substring(string, start, end).into())
}

fn html(vm: &mut Vm, args: Args, tag: &str, attribute: &str) -> JsResult<Value> {
    let (content, mut out) = (this_string(vm, args)?, StringBuilder::default());
    out.push_str(&format!("<{tag}"));
    if !attribute.is_empty() {
        out.push_str(&format!(" {attribute}=\""));
        let value = vm.to_string(args.get(0))?;
        vm.chars(value)
            .iter()
            .for_each(|unit| if unit == u16::from(b'"') { out.push_str("&quot;") } else { out.push(unit) });
        out.push_str("\"");
    }
    out.push_str(">");
    out.push_chars(vm.chars(content));
    out.push_str(&format!("</{tag}>"));
    vm.build_string(&out).map(Value::string)
}
