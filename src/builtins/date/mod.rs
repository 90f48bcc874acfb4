//! `Date`.

mod calendar;
mod locale;
mod text;
mod zone;

use crate::heap::{Attributes, CellKind, Chars, Gc, Value, Wrapper};
use crate::runtime::family::{alias, native};
use crate::runtime::{Args, Family, Hint, Intrinsic, JsResult, Vm, number};
use calendar::{Parts, clip, compose, decompose, weekday, whole_parts};
use locale::Usual;
use zone::Zone::{self, Local, Universal};

/// Each part has its position among [`Parts`], and the number of arguments that its setter takes.
macro_rules! members {
    ($($name:literal $position:literal $count:literal),*) => {
        &[
            native("toString", 0, |vm, args| write_with_zone(vm, args, text::full)),
            native("toDateString", 0, |vm, args| write(vm, args, Local, text::date)),
            native("toTimeString", 0, |vm, args| write_with_zone(vm, args, text::clock)),
            native("toISOString", 0, to_iso_string),
            native("toUTCString", 0, |vm, args| write(vm, args, Universal, text::universal)),
            alias("toGMTString", Intrinsic::DatePrototype, "toUTCString"),
            $(
                native(concat!("get", $name), 0, |vm, args| read_part(vm, args, Local, $position)),
                native(concat!("set", $name), $count, |vm, args| set_parts(vm, args, Local, $position, $count, |first| first)),
                native(concat!("getUTC", $name), 0, |vm, args| read_part(vm, args, Universal, $position)),
                native(concat!("setUTC", $name), $count, |vm, args| set_parts(vm, args, Universal, $position, $count, |first| first)),
            )*
            native("getDay", 0, |vm, args| read(vm, args, Local, |time| weekday(time) as f64)),
            native("getUTCDay", 0, |vm, args| read(vm, args, Universal, |time| weekday(time) as f64)),
            native("getTime", 0, |vm, args| read(vm, args, Universal, |time| time)),
            native("setTime", 1, set_time),
            native("getTimezoneOffset", 0, get_timezone_offset),
            native("valueOf", 0, |vm, args| read(vm, args, Universal, |time| time)),
            native("getYear", 0, |vm, args| read(vm, args, Local, |time| decompose(time)[0] - 1900.0)),
            native("setYear", 1, |vm, args| set_parts(vm, args, Local, 0, 1, full_year)),
            native("toJSON", 1, to_json),
            native("toLocaleString", 0, |vm, args| write_for_locale(vm, args, Usual::Both)),
            native("toLocaleDateString", 0, |vm, args| write_for_locale(vm, args, Usual::Date)),
            native("toLocaleTimeString", 0, |vm, args| write_for_locale(vm, args, Usual::Time)),
            crate::runtime::family::script("[Symbol.toPrimitive]", 1, "dateToPrimitive").with(Attributes::CONFIGURABLE),
        ]
    };
}

pub static DATE: Family = Family::class(Intrinsic::Date, Intrinsic::DatePrototype, native("Date", 7, construct))
    .statics(&[
        native("now", 0, |vm, _| Ok(vm.host.date().into())),
        native("parse", 1, |vm, args| parse(vm, args.get(0)).map(Value::number)),
        native("UTC", 7, |vm, args| from_parts(vm, args, Universal).map(Value::number)),
    ])
    .methods(members!("FullYear" 0 3, "Month" 1 2, "Date" 2 1, "Hours" 3 4, "Minutes" 4 3, "Seconds" 5 2, "Milliseconds" 6 1));

fn parse(vm: &mut Vm, value: Value) -> JsResult<f64> {
    let string = vm.to_string(value)?;
    let parsed = match vm.chars(string) {
        Chars::Latin1(bytes)
            if let Ok(text) = str::from_utf8(bytes)
                && text.is_ascii() =>
        {
            text::parse(text)
        }
        other => text::parse(&other.to_string_lossy()),
    };
    Ok(parsed.map_or(f64::NAN, |(zone, reading)| zone.time(vm, reading)))
}

/// A year of two digits is in the twentieth century.
fn full_year(year: f64) -> f64 {
    if year > -1.0 && year < 100.0 { 1900.0 + number::to_integer(year) } else { year }
}

/// Converts the arguments into `parts`: the first always, and the others if they are there.
fn read_arguments(vm: &mut Vm, args: Args, parts: &mut [f64]) -> JsResult<()> {
    for (position, part) in parts.iter_mut().enumerate().take(args.len().max(1)) {
        *part = vm.to_number(args.get(position))?;
    }
    Ok(())
}

fn from_parts(vm: &mut Vm, args: Args, zone: Zone) -> JsResult<f64> {
    let mut parts: Parts = decompose(0.0);
    read_arguments(vm, args, &mut parts)?;
    parts[0] = full_year(parts[0]);
    Ok(zone.time(vm, compose(parts)))
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if !args.is_construct() {
        let now = vm.host.date();
        let text = with_zone(vm, now, text::full);
        return Ok(vm.new_string(&text).into());
    }
    let time = match *args.values {
        [] => vm.host.date(),
        [value] => match vm
            .object_of_kind(value, CellKind::Date)
            .map(|date| vm.wrapped_value(date))
            .map_or_else(|| vm.to_primitive(value, Hint::Default), Ok)?
        {
            text if text.is_string() => parse(vm, text)?,
            other => clip(vm.to_number(other)?),
        },
        _ => from_parts(vm, args, Local)?,
    };
    let prototype = vm.prototype_from_constructor(args.new_target, Intrinsic::DatePrototype)?;
    Ok(vm.new_wrapper(CellKind::Date, Some(prototype), time.into()).into())
}

/// The receiver, and its time unless that is invalid.
#[inline(always)]
fn this_date(vm: &mut Vm, args: Args) -> JsResult<(Gc<Wrapper>, Option<f64>)> {
    let date =
        vm.object_of_kind(args.this, CellKind::Date).ok_or_else(|| vm.type_error("this is not a Date object."))?;
    Ok((date.cast(), vm.wrapped_value(date).as_number().filter(|time| !time.is_nan())))
}

#[inline(always)]
fn read(vm: &mut Vm, args: Args, zone: Zone, part: impl FnOnce(f64) -> f64) -> JsResult<Value> {
    Ok(this_date(vm, args)?.1.map_or(f64::NAN, |time| part(zone.reading(vm, time))).into())
}

fn read_part(vm: &mut Vm, args: Args, zone: Zone, position: usize) -> JsResult<Value> {
    let Some(time) = this_date(vm, args)?.1 else { return Ok(Value::NAN) };
    let key = (time, matches!(zone, Local));
    if vm.last_date.0 != key {
        vm.last_date = (key, whole_parts(zone.reading(vm, time)));
    }
    Ok(Value::int32(vm.last_date.1[position]))
}

fn get_timezone_offset(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let minutes = |vm: &mut Vm, time: f64| ((time - Local.reading(vm, time)) / 60_000.0).trunc() + 0.0;
    Ok(this_date(vm, args)?.1.map_or(f64::NAN, |time| minutes(vm, time)).into())
}

fn write_time(vm: &mut Vm, args: Args, format: &dyn Fn(&mut Vm, f64) -> String) -> JsResult<Value> {
    let text = this_date(vm, args)?.1.map_or_else(|| "Invalid Date".to_owned(), |time| format(vm, time));
    Ok(vm.new_string(&text).into())
}

fn write(vm: &mut Vm, args: Args, zone: Zone, format: fn(f64) -> String) -> JsResult<Value> {
    write_time(vm, args, &|vm, time| format(zone.reading(vm, time)))
}

fn write_for_locale(vm: &mut Vm, args: Args, usual: Usual) -> JsResult<Value> {
    let text =
        this_date(vm, args)?.1.map(|time| locale::format(vm, time, usual, args.get(0), args.get(1))).transpose()?;
    Ok(vm.new_string(text.as_deref().unwrap_or("Invalid Date")).into())
}

fn with_zone(vm: &mut Vm, time: f64, format: fn(f64) -> String) -> String {
    format!("{} {}", format(Local.reading(vm, time)), zone::describe(vm, time))
}

fn write_with_zone(vm: &mut Vm, args: Args, format: fn(f64) -> String) -> JsResult<Value> {
    write_time(vm, args, &|vm, time| with_zone(vm, time, format))
}

fn to_iso_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    this_date(vm, args)?.1.ok_or_else(|| vm.range_error("Invalid time value"))?;
    write(vm, args, Universal, text::iso)
}

fn store(vm: &mut Vm, date: Gc<Wrapper>, time: f64) -> Value {
    vm[date].value = clip(time).into();
    vm[date].value
}

fn set_time(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let ((date, _), time) = (this_date(vm, args)?, vm.to_number(args.get(0))?);
    Ok(store(vm, date, time))
}

fn set_parts(
    vm: &mut Vm,
    args: Args,
    zone: Zone,
    position: usize,
    count: usize,
    adjust: fn(f64) -> f64,
) -> JsResult<Value> {
    let (date, time) = this_date(vm, args)?;
    let mut parts = decompose(time.map_or(0.0, |time| zone.reading(vm, time)));
    read_arguments(vm, args, &mut parts[position..position + count])?;
    parts[position] = adjust(parts[position]);
    let later = zone.time(vm, compose(parts));
    // Only a year makes an invalid date valid.
    Ok(if time.is_none() && position != 0 { Value::NAN } else { store(vm, date, later) })
}

fn to_json(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = vm.to_object(args.this)?.into();
    if vm.to_primitive(object, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    let method = vm.key("toISOString");
    vm.invoke(object, method, &[])
}
