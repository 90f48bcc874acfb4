//! The system's time zone.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;

static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);

/// The calendar repeats after this many seconds, which are 400 years.
const CYCLE: i64 = 146_097 * 86_400;

/// The abbreviation, the offset in minutes and the name that browsers give to the most populous zones.
const NAMES: &[(&str, i32, &str)] = &[
    ("UTC", 0, "Coordinated Universal"),
    ("GMT", 0, "Greenwich Mean"),
    ("BST", 60, "British Summer"),
    ("WET", 0, "Western European Standard"),
    ("WEST", 60, "Western European Summer"),
    ("CET", 60, "Central European Standard"),
    ("CEST", 120, "Central European Summer"),
    ("EET", 120, "Eastern European Standard"),
    ("EEST", 180, "Eastern European Summer"),
    ("MSK", 180, "Moscow Standard"),
    ("WAT", 60, "West Africa Standard"),
    ("CAT", 120, "Central Africa"),
    ("SAST", 120, "South Africa Standard"),
    ("EAT", 180, "East Africa"),
    ("IST", 120, "Israel Standard"),
    ("IDT", 180, "Israel Daylight"),
    ("PKT", 300, "Pakistan Standard"),
    ("IST", 330, "India Standard"),
    ("WIB", 420, "Western Indonesia"),
    ("CST", 480, "China Standard"),
    ("HKT", 480, "Hong Kong Standard"),
    ("PST", 480, "Philippine Standard"),
    ("AWST", 480, "Australian Western Standard"),
    ("JST", 540, "Japan Standard"),
    ("KST", 540, "Korean Standard"),
    ("ACST", 570, "Australian Central Standard"),
    ("ACDT", 630, "Australian Central Daylight"),
    ("AEST", 600, "Australian Eastern Standard"),
    ("AEDT", 660, "Australian Eastern Daylight"),
    ("NZST", 720, "New Zealand Standard"),
    ("NZDT", 780, "New Zealand Daylight"),
    ("AST", -240, "Atlantic Standard"),
    ("ADT", -180, "Atlantic Daylight"),
    ("EST", -300, "Eastern Standard"),
    ("EDT", -240, "Eastern Daylight"),
    ("CST", -360, "Central Standard"),
    ("CDT", -300, "Central Daylight"),
    ("MST", -420, "Mountain Standard"),
    ("MDT", -360, "Mountain Daylight"),
    ("PST", -480, "Pacific Standard"),
    ("PDT", -420, "Pacific Daylight"),
    ("AKST", -540, "Alaska Standard"),
    ("AKDT", -480, "Alaska Daylight"),
    ("HST", -600, "Hawaii-Aleutian Standard"),
];

/// The zone, which the first call reads from the system's files.
pub fn load() -> &'static TimeZone {
    &ZONE
}

/// The instant of a time value, or if that is beyond the years that jiff knows, one with the same rules.
fn instant(time: f64) -> Timestamp {
    let second = (time / 1e3).floor() as i64;
    Timestamp::from_second(second)
        .or_else(|_| Timestamp::from_second(second % CYCLE + 10 * CYCLE * second.signum()))
        .expect("that is within 4,400 years of 1970")
}

/// See [`fanlight::engine::Host::zone_offset`].
pub fn offset(time: f64) -> f64 {
    f64::from(load().to_offset(instant(time)).seconds()) * 1e3
}

/// See [`fanlight::engine::Host::zone_name`].
pub fn name(time: f64) -> Option<String> {
    let zone = load().to_offset_info(instant(time));
    let key = (zone.abbreviation(), zone.offset().seconds() / 60);
    NAMES.iter().find(|&&(short, minutes, _)| (short, minutes) == key).map(|(.., name)| format!("{name} Time"))
}
