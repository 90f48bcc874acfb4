//! Shows a script's error with its file, line, column and source line.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use fanlight::engine::{Failure, Location};
use fanlight::trace::quoting::{is_unprintable, printable};

/// How many bytes of a long line are shown before the error, and from its start.
const CONTEXT: (usize, usize) = (50, 70);
const MOST_MESSAGE_BYTES: usize = 4_000;

pub fn render(failure: &Failure) -> String {
    let message = &failure.message[..failure.message.floor_char_boundary(MOST_MESSAGE_BYTES)];
    let cut = if message.len() < failure.message.len() { "…" } else { "" };
    let mut report = format!("{}{cut}", printable(message));
    if let Some(location) = &failure.location {
        let position = location.source.position(location.span.start);
        let name = printable(&location.source.name);
        report += &format!("\n --> {name}:{}:{}\n{}", position.line, position.column, quote(location));
    }
    for frame in &failure.stack {
        report += &format!("\n    {}", printable(frame));
    }
    report
}

/// The part of the line around the error, with the error underlined.
fn quote(Location { source, span }: &Location) -> String {
    let number = source.position(span.start).line;
    let (line, line_start) = (source.line(number), source.line_span(number).start);
    let within = |offset: u32| line.floor_char_boundary(offset.saturating_sub(line_start) as usize);
    let start = within(span.start);
    let first = line.ceil_char_boundary(start.saturating_sub(CONTEXT.0));
    let last = line.floor_char_boundary(start + CONTEXT.1);
    let end = within(span.end).clamp(start, last);

    let safe = |text: &str| text.replace(is_unprintable, "\u{fffd}");
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let (before, marked) = (format!("{}{}", dots(first > 0), safe(&line[first..start])), safe(&line[start..end]));
    let text = format!("{before}{marked}{}{}", safe(&line[end..last]), dots(last < line.len()));
    let underline = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let snippet = Snippet::source(text).line_start(number as usize).annotation(underline);
    Renderer::plain().term_width(400).render(&[Group::with_level(Level::ERROR).element(snippet)])
}
