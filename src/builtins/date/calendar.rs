//! Between time values and the proleptic Gregorian calendar.

use crate::runtime::number::to_integer;

const MILLISECONDS_PER_DAY: i64 = 86_400_000;
/// The days in 400 years, after which the calendar repeats.
const DAYS_PER_ERA: i64 = 146_097;
/// From 1 March of the year 0 to 1 January 1970.
const DAYS_TO_EPOCH: i64 = 719_468;

/// The year, the month from 0, the day from 1, the hour, the minute, the second and the millisecond.
pub(super) type Parts = [f64; 7];

/// TimeClip: NaN beyond 100,000,000 days from 1970.
pub(super) fn clip(time: f64) -> f64 {
    if time.abs() <= 8.64e15 { to_integer(time) } else { f64::NAN }
}

/// The time of parts that may each overflow into the next. It is not clipped.
pub(super) fn compose(parts: Parts) -> f64 {
    let mut whole = parts;
    whole.iter_mut().for_each(|part| *part = to_integer(*part));
    let [year, month, day, hour, minute, second, millisecond] = whole;
    if parts.iter().any(|part| !part.is_finite()) || year.abs() > 1e6 || month.abs() > 1e7 {
        return f64::NAN;
    }
    // Years start in March here, so that the leap day comes last.
    let months = year as i64 * 12 + month as i64 - 2;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let (era, year) = (year.div_euclid(400), year.rem_euclid(400));
    let days = era * DAYS_PER_ERA + year * 365 + year / 4 - year / 100 + (153 * month + 2) / 5 - DAYS_TO_EPOCH;
    (days as f64 + day - 1.0) * MILLISECONDS_PER_DAY as f64
        + (hour * 3_600_000.0 + minute * 60_000.0 + second * 1000.0 + millisecond)
}

/// The parts of a valid time.
#[inline]
pub(super) fn whole_parts(time: f64) -> [i32; 7] {
    let (days, rest) = (
        (time as i64).div_euclid(MILLISECONDS_PER_DAY) + DAYS_TO_EPOCH,
        (time as i64).rem_euclid(MILLISECONDS_PER_DAY),
    );
    let (era, day) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA) as u32);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (year * 365 + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let (year, month, day) =
        (era * 400 + i64::from(year + (month + 2) / 12), (month + 2) % 12, day - (153 * month + 2) / 5 + 1);
    let rest = rest as i32;
    [year as i32, month as i32, day as i32, rest / 3_600_000, rest / 60_000 % 60, rest / 1000 % 60, rest % 1000]
}

/// The same as doubles.
pub(super) fn decompose(time: f64) -> Parts {
    whole_parts(time).map(f64::from)
}

/// From 0 for Sunday.
pub(super) fn weekday(time: f64) -> usize {
    ((time as i64).div_euclid(MILLISECONDS_PER_DAY) + 4).rem_euclid(7) as usize
}
