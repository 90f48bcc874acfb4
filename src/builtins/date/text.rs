//! Writing and reading dates.

use super::calendar::{Parts, compose, weekday, whole_parts};
use super::zone::Zone;

const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// The names of zones that dates may mention, with their offsets in hours.
const ZONES: [(&str, i32); 12] = [
    ("z", 0),
    ("ut", 0),
    ("utc", 0),
    ("gmt", 0),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

fn year_text(year: i32) -> String {
    if year < 0 { format!("-{:04}", -year) } else { format!("{year:04}") }
}

pub(super) fn clock(time: f64) -> String {
    let [.., hour, minute, second, _] = whole_parts(time);
    format!("{hour:02}:{minute:02}:{second:02}")
}

pub(super) fn date(time: f64) -> String {
    let [year, month, day, ..] = whole_parts(time);
    format!("{} {} {day:02} {}", WEEKDAYS[weekday(time)], MONTHS[month as usize], year_text(year))
}

pub(super) fn full(time: f64) -> String {
    format!("{} {}", date(time), clock(time))
}

pub(super) fn universal(time: f64) -> String {
    let [year, month, day, ..] = whole_parts(time);
    format!("{}, {day:02} {} {} {} GMT", WEEKDAYS[weekday(time)], MONTHS[month as usize], year_text(year), clock(time))
}

/// A valid time in the format of ISO 8601.
pub(super) fn iso(time: f64) -> String {
    let [year, month, day, hour, minute, second, millisecond] = whole_parts(time);
    let mut text = String::with_capacity(32);
    let is_plain = (0..=9999).contains(&year);
    text.extend((!is_plain).then_some(if year < 0 { '-' } else { '+' }));
    let mut write = |part: i32, width: u32, after: char| {
        (0..width).rev().for_each(|place| text.push(char::from(b'0' + (part / 10i32.pow(place) % 10) as u8)));
        text.push(after);
    };
    if is_plain {
        write(year, 4, '-')
    } else {
        write(year.abs(), 6, '-')
    }
    for (part, after) in [(month + 1, '-'), (day, 'T'), (hour, ':'), (minute, ':'), (second, '.')] {
        write(part, 2, after);
    }
    write(millisecond, 3, 'Z');
    text
}

/// What is left of a date's text.
struct Reader<'text>(&'text str);

impl<'text> Reader<'text> {
    fn accept(&mut self, wanted: char) -> bool {
        self.0.strip_prefix([wanted, wanted.to_ascii_uppercase()]).map(|rest| self.0 = rest).is_some()
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'text str {
        let (run, rest) = self.0.split_at(self.0.find(|character| !belongs(character)).unwrap_or(self.0.len()));
        self.0 = rest;
        run
    }

    fn digits(&mut self) -> &'text str {
        self.run(|character| character.is_ascii_digit())
    }

    fn exactly(&mut self, count: usize) -> Option<f64> {
        Some(self.digits()).filter(|digits| digits.len() == count)?.parse::<u32>().ok().map(f64::from)
    }

    fn sign(&mut self) -> Option<f64> {
        self.accept('+').then_some(1.0).or_else(|| self.accept('-').then_some(-1.0))
    }

    /// The minutes, and any seconds and fraction, that follow an hour and its colon.
    fn rest_of_clock(&mut self, parts: &mut Parts) -> Option<()> {
        parts[4] = self.digits().parse().ok()?;
        if self.accept(':') {
            parts[5] = self.digits().parse().ok()?;
            if self.accept('.') {
                let digits = Some(self.digits()).filter(|digits| !digits.is_empty())?;
                parts[6] =
                    digits.bytes().zip([100.0, 10.0, 1.0]).map(|(digit, worth)| f64::from(digit - b'0') * worth).sum();
            }
        }
        Some(())
    }

    /// In minutes, what follows the sign of an offset: `hh`, `hhmm` or `hh:mm`.
    fn offset(&mut self) -> Option<f64> {
        let digits = self.digits();
        let number: f64 = digits.parse().ok()?;
        let (hours, minutes) = match digits.len() {
            ..=2 if self.accept(':') => (number, self.exactly(2)?),
            ..=2 => (number, 0.0),
            _ => ((number / 100.0).floor(), number % 100.0),
        };
        (hours < 24.0 && minutes < 60.0).then_some(hours * 60.0 + minutes)
    }

    fn iso(mut self) -> Option<(Parts, Option<f64>)> {
        let mut parts = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        parts[0] = match self.sign() {
            Some(sign) => sign * self.exactly(6)?,
            None => self.exactly(4)?,
        };
        if self.accept('-') {
            parts[1] = self.exactly(2)? - 1.0;
            if self.accept('-') {
                parts[2] = self.exactly(2)?;
            }
        }
        // A date alone is in UTC, but one with a time of day is local.
        let mut offset = Some(0.0);
        if self.accept('t') {
            parts[3] = self.exactly(2).filter(|_| self.accept(':'))?;
            self.rest_of_clock(&mut parts)?;
            offset = match self.sign() {
                Some(sign) => Some(sign * self.offset()?),
                None => self.accept('z').then_some(0.0),
            };
        }
        self.0.is_empty().then_some((parts, offset))
    }

    /// The looser forms that `toString` and `toUTCString` write, and those such as `1/2/2000 3:04 pm`.
    fn informal(mut self) -> Option<(Parts, Option<f64>)> {
        let (mut parts, mut numbers, mut month) = ([0.0; 7], Vec::<(f64, usize)>::new(), None);
        let (mut offset, mut has_clock) = (None, false);
        while !self.0.is_empty() {
            let is_spaced = !self.run(|character| character.is_whitespace() || ",/.".contains(character)).is_empty();
            let word = self.run(char::is_alphabetic);
            if let Some(position) =
                MONTHS.iter().position(|name| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name)))
            {
                month = Some(position as f64);
            } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == word) {
                (offset, has_clock) = (Some(f64::from(hours * 60)), true);
            } else if matches!(word, "am" | "pm") && parts[3] <= 12.0 {
                parts[3] = parts[3] % 12.0 + if word == "pm" { 12.0 } else { 0.0 };
            } else if !word.is_empty() {
                // A word such as the weekday may come before the numbers.
                numbers.is_empty().then_some(())?;
            } else if self.accept('(') {
                self.run(|character| character != ')');
                self.accept(')');
            } else if !self.0.is_empty() {
                let sign = self.sign();
                if let Some(sign) = sign.filter(|_| has_clock) {
                    offset = Some(sign * self.offset()?);
                    continue;
                }
                let digits = self.digits();
                let number = digits.parse::<f64>().ok()? * sign.filter(|_| is_spaced).unwrap_or(1.0);
                if self.accept(':') {
                    (parts[3], has_clock) = (number, true);
                    self.rest_of_clock(&mut parts)?;
                } else {
                    numbers.push((number, digits.len()));
                }
            }
        }
        let ((year, width), month, day) = match (month, &numbers[..]) {
            (Some(month), &[year @ (_, 3..), (day, _)] | &[(day, _), year]) => (year, month, day),
            (Some(month), &[year @ (_, 3..)]) => (year, month, 1.0),
            (None, &[year @ (_, 3..), (month, _), (day, _)] | &[(month, _), (day, _), year]) => {
                (year, month - 1.0, day)
            }
            _ => return None,
        };
        let century = if width > 2 {
            0.0
        } else if year < 50.0 {
            2000.0
        } else {
            1900.0
        };
        parts[..3].copy_from_slice(&[century + year, month, day]);
        Some((parts, offset))
    }
}

/// The clock that `text` refers to, and its reading.
pub(super) fn parse(text: &str) -> Option<(Zone, f64)> {
    let (parts, offset) = Reader(text).iso().or_else(|| Reader(&text.to_lowercase()).informal())?;
    let [_, month, day, hour, minute, second, millisecond] = parts;
    let is_in_day =
        (hour < 24.0 && minute < 60.0 && second < 60.0) || [hour, minute, second, millisecond] == [24.0, 0.0, 0.0, 0.0];
    let is_valid =
        (0.0..12.0).contains(&month) && (1.0..=31.0).contains(&day) && is_in_day && !text.starts_with("-000000");
    let zone = if offset.is_some() { Zone::Universal } else { Zone::Local };
    is_valid.then(|| (zone, compose(parts) - offset.unwrap_or(0.0) * 60_000.0))
}
