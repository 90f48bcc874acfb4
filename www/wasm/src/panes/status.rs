//! How the run is going, and what it printed.

use fanlight::bytecode::Source;
use fanlight::trace::{Event, EventKind};
use maud::{Markup, html};

use super::count_of;
use crate::page::{CURRENT, Content, INTERPRETER, PINNED, Page};
use crate::run::Status;

impl Page {
    pub(super) fn status(&self) -> Markup {
        if let Some(file) = &self.file {
            return self.file_status(file);
        }
        let run = &self.runs[CURRENT];
        let is_running = self.runs.iter().any(|run| run.request.is_some() && run.status == Status::Running);
        let (state, text) = match &run.status {
            _ if is_running => ("running", "Running…".into()),
            Status::Running => ("running", "Starting…".into()),
            Status::Stopped => ("stopped", "Stopped".into()),
            Status::Crashed(_) => ("failed", "The engine crashed".into()),
            Status::Finished(ending) => match &ending.error {
                Some((message, _)) => ("failed", message.clone()),
                None => {
                    let cut = match run.trace.timeline.iter().rfind(|event| event.kind == EventKind::Truncated) {
                        Some(Event { place: None, .. }) => ", and the trace is full",
                        Some(_) => ", and one too large to show",
                        None => "",
                    };
                    ("done", count_of(run.trace.compilations.len(), "compilation") + cut)
                }
            },
        };
        html! {
            @if is_running {
                button #run data-action="stop" { "Stop" }
            } @else {
                button #run data-action="run" title="Run again (Ctrl+Enter)" { "Run" }
            }
            span data-state=(state) { (text) }
        }
    }

    pub(super) fn notice(&self) -> Option<Markup> {
        (!self.notice.is_empty()).then(|| {
            html! { span { (self.notice) } button data-action="notice" data-value="" { "Dismiss" } }
        })
    }

    pub(super) fn output(&self) -> Markup {
        let run = match self.file.as_ref().map(|file| &file.content) {
            Some(Content::Saved { error, .. }) => return Self::saved_output(error.as_deref()),
            Some(Content::V8(_)) => &self.runs[PINNED],
            None => &self.runs[CURRENT],
        };
        let error = run.ending().and_then(|ending| ending.error.as_ref());
        html! {
            @if let Some(phase) = &self.link.pipeline.stop_after {
                p.note #verdict {
                    "Run from " b { (phase) } ": " (self.verdict()) " "
                    button data-action="cut" data-value="" { "Run all phases" }
                }
            }
            @if run.reads_clock {
                p.note {
                    "This script reads a clock. Timings here mean little, as the page evaluates graphs and runs no \
                     machine code. " button.copy-command { "Copy the native command" }
                }
            }
            @if run.skips_waits {
                p.note { "Timers do not wait here: they fire in order at once, and the clocks jump ahead." }
            }
            @for (line, is_error) in &run.output { pre.error[*is_error] { (line) } }
            @if run.is_flooded {
                p.note {
                    "Only the first " (run.output.len()) " lines are shown"
                    @if let Some(ending) = run.ending() { ", of " (ending.printed.lines) } "."
                }
            }
            @if let (Some((message, span)), Some(request)) = (error, &run.request) {
                pre.error.current {
                    (message)
                    @if let Some(span) = span {
                        @let position = Source::new("", request.source.as_str()).position(span.start);
                        "\n  at line " (position.line) ", column " (position.column)
                    }
                    @let stack = run.ending().map_or(&[][..], |ending| &ending.stack);
                    @for frame in stack.iter().filter(|_| stack.len() > 1) { "\n    " (frame) }
                }
            }
            @if let Status::Crashed(cause) = &run.status {
                pre.error.current { "The engine crashed (" (cause) "). Your text is safe, and the next run starts afresh." }
            }
        }
    }

    fn verdict(&self) -> &'static str {
        let outcome = |side: usize| {
            let ending = self.runs[side].ending()?;
            Some((ending.printed, ending.error.as_ref().map(|(message, _)| message)))
        };
        match outcome(CURRENT).zip(outcome(INTERPRETER)) {
            None => "to be compared with the interpreter when both have finished.",
            Some((cut, interpreted)) if cut == interpreted => "✓ the same output as the interpreter.",
            Some(_) if self.runs[CURRENT].reads_clock => {
                "✗ not the interpreter's output, which may be due to the clock."
            }
            Some(_) => {
                "✗ not the interpreter's output. Unless the script exhausts its stack, that is a fault in Fanlight."
            }
        }
    }
}
