//! What the page has heard of one run.

use std::cell::OnceCell;

use fanlight::trace::explain::{self, Finding};
use fanlight::trace::{Record, Trace};

use crate::worker::{Ending, Message, Request};

#[derive(Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Running,
    Finished(Ending),
    Stopped,
    Crashed(String),
}

#[derive(Default)]
pub struct Run {
    /// Missing if it is due to be started, or not needed.
    pub request: Option<Request>,
    pub status: Status,
    /// That of the last script that parsed, so that the picture stays while a line is being typed.
    pub trace: Trace,
    /// The latest script did not parse, so `trace` is of an earlier one.
    pub is_outdated: bool,
    findings: Vec<OnceCell<Vec<Finding>>>,
    /// Each line, and whether it is error output.
    pub output: Vec<(String, bool)>,
    pub is_flooded: bool,
    pub reads_clock: bool,
    pub skips_waits: bool,
    /// The previous run's output stays until this one has something to say.
    is_silent: bool,
}

impl Run {
    /// A run that was made elsewhere.
    pub fn of_file(trace: Trace) -> Self {
        let findings = trace.compilations.iter().map(|_| OnceCell::new()).collect();
        Self { trace, findings, status: Status::Finished(Ending::default()), ..Self::default() }
    }

    pub fn start(&mut self, request: Request) {
        (self.request, self.status, self.is_silent) = (Some(request), Status::Running, true);
    }

    pub fn receive(&mut self, message: Message) {
        if std::mem::take(&mut self.is_silent) {
            (self.output, self.is_flooded, self.reads_clock, self.skips_waits) = Default::default();
        }
        match message {
            Message::Record(record) => {
                if matches!(record, Record::Script { .. }) {
                    (self.trace, self.findings, self.is_outdated) = Default::default();
                }
                self.trace.add(record);
                self.findings.resize_with(self.trace.compilations.len(), OnceCell::new);
            }
            Message::Line { text, is_error } => self.output.push((text, is_error)),
            Message::Flood => self.is_flooded = true,
            Message::ReadClock => self.reads_clock = true,
            Message::SkippedWait => self.skips_waits = true,
            Message::Finished(ending) => {
                let is_traced = self.request.as_ref().is_some_and(|request| self.is_of(&request.source));
                self.is_outdated = ending.error.is_some() && !is_traced && !self.trace.compilations.is_empty();
                self.status = Status::Finished(ending);
            }
        }
    }

    pub fn findings(&self, compilation: usize) -> &[Finding] {
        self.findings[compilation].get_or_init(|| explain::findings(&self.trace.compilations[compilation]))
    }

    pub fn ending(&self) -> Option<&Ending> {
        match &self.status {
            Status::Finished(ending) => Some(ending),
            _ => None,
        }
    }

    /// Whether the trace's positions are those of `source`.
    pub fn is_of(&self, source: &str) -> bool {
        self.trace.sources.iter().any(|traced| traced.text == source)
    }
}
