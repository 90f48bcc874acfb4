//! Reads what the optimizer did.

use crate::trace::link::{Settings, View};
use crate::trace::saved::SavedRun;
use crate::trace::{self, StepKind, explain, text};

/// What the optimizer did in a [traced](crate::Builder::traced) engine.
#[derive(Debug)]
pub struct Trace {
    pub(super) log: trace::Trace,
    settings: Settings,
}

/// One rewrite or refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision<'trace> {
    /// The function that was being compiled.
    pub function: &'trace str,
    /// Which compilation of that function, from 1.
    pub compilation: u32,
    /// Such as `specialization`.
    pub phase: &'trace str,
    /// Such as `global-specialization`, or `added` for a reducer of one's own.
    pub reducer: &'trace str,
    /// Such as `constant-cell`.
    pub reason: &'trace str,
    /// The reason in words, with its facts.
    pub sentence: &'trace str,
    /// Whether the node was left as it was.
    pub is_refusal: bool,
    /// The code that it is about, unless that was made by `eval`.
    pub source: Option<&'trace str>,
    /// The line of that code, from 1.
    pub line: Option<u32>,
}

/// Something that happened to optimized code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'trace> {
    /// `compiled`, `abandoned`, `entered`, `invalidated`, `deoptimized`, or `truncated` when the trace is full.
    pub kind: &'static str,
    /// The function whose code it was.
    pub function: Option<&'trace str>,
    /// What happened, and why.
    pub sentence: &'trace str,
    /// The line of the loop, store or check, from 1.
    pub line: Option<u32>,
}

impl Trace {
    pub(super) fn new(settings: Settings) -> Self {
        Self { log: trace::Trace::default(), settings }
    }

    /// Every decision of every compilation, in order.
    pub fn decisions(&self) -> impl Iterator<Item = Decision<'_>> {
        self.log.compilations.iter().flat_map(move |compilation| {
            let steps = compilation.steps.iter().enumerate().filter(|(_, step)| step.kind != StepKind::EndOfPhase);
            steps.map(move |(index, step)| Decision {
                function: compilation.function(),
                compilation: compilation.ordinal,
                phase: &compilation.phase_of(index).name,
                reducer: &step.reducer,
                reason: &step.reason,
                sentence: &step.sentence,
                is_refusal: step.kind == StepKind::Refused,
                source: compilation.step_place(step).map(|place| self.log.text(place)),
                line: compilation.step_place(step).map(|place| self.log.line(place)),
            })
        })
    }

    /// The timeline.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.log.timeline.iter().map(|event| Event {
            kind: event.kind.into(),
            function: event.compilation.map(|index| self.log.compilations[index].function()),
            sentence: &event.sentence,
            line: event.place.map(|place| self.log.line(place)),
        })
    }

    /// The decisions under their source lines, as `fanlight explain` prints them.
    pub fn explain(&self) -> String {
        explain::report(&self.log, None)
    }

    /// The bytes of a file that the playground opens, as `fanlight trace --output` writes it but without samples.
    pub fn save(&self) -> Vec<u8> {
        let pipeline = self.settings.clone();
        SavedRun { pipeline, view: View::default(), error: None, profile: None, trace: &self.log }.to_bytes()
    }

    /// The steps, graphs and machine code of a function's last compilation, as `fanlight trace` prints them.
    pub fn listing(&self, function: &str) -> Option<String> {
        let compilation = &self.log.compilations[self.log.find(function, None)?];
        Some(text::phases(&self.log, compilation, &compilation.phases))
    }
}
