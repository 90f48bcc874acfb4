//! Colour, for a terminal only. `NO_COLOR` and `CLICOLOR_FORCE` have their usual meanings.

use std::io;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

/// Whether `stream` shows colours.
pub fn is_shown_by(stream: impl RawStream) -> bool {
    AutoStream::auto(stream).current_choice() == ColorChoice::AlwaysAnsi
}

/// The text of `explain` or `trace`, with its headings and signs in colour if standard output shows that.
pub fn report(text: String) -> String {
    if !is_shown_by(io::stdout()) {
        return text;
    }
    let paint = |line: &str| {
        let (sign, rest) = line.split_at_checked(line.ceil_char_boundary(5)).unwrap_or((line, ""));
        let colour = match sign {
            _ if line.starts_with("== ") => return painted(Style::new().bold(), line) + "\n",
            "    ✓" => AnsiColor::Green,
            "    ✗" => AnsiColor::Red,
            "    !" => AnsiColor::Yellow,
            _ => return format!("{line}\n"),
        };
        format!("{}{rest}\n", painted(colour.on_default().bold(), sign))
    };
    text.lines().map(paint).collect()
}

/// An error's report, with its first line in colour if standard error shows that.
pub fn error(report: &str) -> String {
    let (heading, rest) = report.split_at(report.find([':', '\n']).unwrap_or(report.len()));
    if is_shown_by(io::stderr()) { painted(AnsiColor::Red.on_default().bold(), heading) + rest } else { report.into() }
}

fn painted(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}
