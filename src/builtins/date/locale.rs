//! Dates and times in American English.

use super::calendar::{decompose, weekday};
use super::zone::Zone;
use crate::builtins::locale::{Options, unsupported};
use crate::heap::Value;
use crate::runtime::{JsResult, Vm};

const WEEKDAYS: &str = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";
const MONTHS: &str = "January February March April May June July August September October November December";
const NUMBER: &str = "numeric 2-digit";

/// What a method writes unless its options name parts of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usual {
    Date,
    Time,
    Both,
}

fn number(part: f64, style: &str) -> String {
    if style == "2-digit" { format!("{:02}", part % 100.0) } else { part.to_string() }
}

fn name(names: &'static str, index: usize, style: &str) -> &'static str {
    let name = names.split(' ').nth(index).unwrap_or_default();
    if style == "short" { &name[..3] } else { name }
}

/// Writes a valid time.
pub(super) fn format(vm: &mut Vm, time: f64, usual: Usual, locale: Value, options: Value) -> JsResult<String> {
    let options = Options::read(vm, locale, options, "timeZone hour12 weekday year month day hour minute second")?;
    let zone = if options.choice(vm, "timeZone", "UTC")?.is_some() { Zone::Universal } else { Zone::Local };
    let (reading, is_half_day) = (zone.reading(vm, time), options.flag(vm, "hour12")? != Some(false));
    let day_name = options.choice(vm, "weekday", "long short")?;
    let mut styles = [None; 6];
    for (style, part) in styles.iter_mut().zip(["year", "month", "day", "hour", "minute", "second"]) {
        *style = options.choice(vm, part, if part == "month" { "numeric 2-digit long short" } else { NUMBER })?;
    }
    let (has_date, has_time) = (day_name.is_some() || styles[..3] != [None; 3], styles[3..] != [None; 3]);
    if !has_date && (usual == Usual::Date || (usual == Usual::Both && !has_time)) {
        styles[..3].fill(Some("numeric"));
    }
    if !has_time && (usual == Usual::Time || (usual == Usual::Both && !has_date)) {
        styles[3..].fill(Some("numeric"));
    }
    let [year, month, day, hour, minute, second, _] = decompose(reading);
    let [year, day] = [(if year < 1.0 { 1.0 - year } else { year }, styles[0]), (day, styles[2])]
        .map(|(part, style)| style.map(|style| number(part, style)));
    let day_name = day_name.map(|style| name(WEEKDAYS, weekday(reading), style).to_owned());
    let join = |parts: &[Option<String>], joint: &str| {
        Some(parts.iter().flatten().cloned().collect::<Vec<_>>().join(joint)).filter(|text| !text.is_empty())
    };
    let is_usual = match (styles[1], &day) {
        (None, _) => [&day_name, &year, &day].into_iter().flatten().count() <= 1,
        (Some(_), day) => day.is_some() || day_name.is_none(),
    };
    let date = match styles[1] {
        Some(style @ ("long" | "short")) => {
            let joint = if day.is_some() { ", " } else { " " };
            join(&[join(&[Some(name(MONTHS, month as usize, style).to_owned()), day], " "), year], joint)
        }
        style => join(&[style.map(|style| number(month + 1.0, style)), day, year], "/"),
    };
    let clock = match styles[3..] {
        _ if !is_usual => None,
        [None, None, None] => Some(None),
        [Some(style), has_minute, has_second] if has_minute.is_some() || has_second.is_none() => {
            let shown = if is_half_day { number((hour + 11.0) % 12.0 + 1.0, style) } else { format!("{hour:02}") };
            let [minute, second] =
                [(minute, has_minute), (second, has_second)].map(|(part, style)| style.map(|_| format!("{part:02}")));
            let half = is_half_day.then(|| if hour < 12.0 { "AM" } else { "PM" }.to_owned());
            Some(join(&[join(&[Some(shown), minute, second], ":"), half], " "))
        }
        _ => None,
    };
    let clock = clock.ok_or_else(|| unsupported(vm, "This combination of parts"))?;
    let joint = match styles[1] {
        Some("long") => " at ",
        _ if date.is_none() => " ",
        _ => ", ",
    };
    Ok(join(&[join(&[day_name, date], ", "), clock], joint).unwrap_or_default())
}
