//! Colour, for a terminal only. `NO_COLOR` and `CLICOLOR_FORCE` have their usual meanings.

use std::io;
use std::sync::LazyLock;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

static ON_STDOUT: LazyLock<bool> = LazyLock::new(|| is_shown_by(io::stdout()));
static ON_STDERR: LazyLock<bool> = LazyLock::new(|| is_shown_by(io::stderr()));

/// Asks about both streams now, since a contained process can no longer tell a terminal from a pipe.
pub fn settle() {
    LazyLock::force(&ON_STDOUT);
    LazyLock::force(&ON_STDERR);
}

fn is_shown_by(stream: impl RawStream) -> bool {
    AutoStream::auto(stream).current_choice() == ColorChoice::AlwaysAnsi
}

/// The text of `explain` or `trace`, with its headings and signs in colour if standard output shows that.
pub fn report(text: String) -> String {
    if !*ON_STDOUT {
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
    if *ON_STDERR { painted(AnsiColor::Red.on_default().bold(), heading) + rest } else { report.into() }
}

fn painted(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}
