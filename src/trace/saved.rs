//! Saved traces: a line that names the version, and then JSON in zlib's format. `docs/formats.md` describes them.
//!
//! People keep these files, so version 1 stays readable. A file may be a stranger's, so every index in it is checked.

use std::fmt;

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};

use super::link::{Settings, View};
use super::profile::Profile;
use super::quoting::shorten;
use super::{Compilation, Place, Site, StepKind, Trace};
use crate::bytecode::Span;
use crate::limits::SAVED_TRACE_BYTES;

const SIGNATURE: &str = "fanlight trace v";
const VERSION: u32 = 1;
/// Tables by node are as long as the highest number, which no compilation takes this far.
pub(super) const MOST_NODES: usize = 4_000_000;

/// A run of the command, with all that the playground shows of it. To be written, it may borrow its trace.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SavedRun<T = Trace> {
    #[serde(default)]
    pub pipeline: Settings,
    /// What to show first.
    #[serde(default)]
    pub view: View,
    /// What the script failed with.
    pub error: Option<String>,
    /// Missing if no machine code was run, or the system cannot sample it.
    pub profile: Option<Profile>,
    pub trace: T,
}

/// Why a saved trace could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SavedError {
    NotATrace,
    LaterVersion(u32),
    CutShort,
    Damaged(String),
    TooLarge,
}

impl fmt::Display for SavedError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotATrace => write!(out, "it is not a saved trace, which starts with \"{SIGNATURE}{VERSION}\""),
            Self::LaterVersion(version) => {
                write!(out, "it is a trace of version {version}, and needs a later Fanlight: this one reads {VERSION}")
            }
            Self::CutShort => write!(out, "the trace is cut short: copy or save the whole of it again"),
            Self::Damaged(how) => write!(out, "the trace is damaged: {how}"),
            Self::TooLarge => write!(out, "a trace holds at most {} MiB, and this is more", SAVED_TRACE_BYTES >> 20),
        }
    }
}

impl std::error::Error for SavedError {}

impl<T: Serialize> SavedRun<T> {
    /// The content of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("a trace is plain data");
        [format!("{SIGNATURE}{VERSION}\n").into_bytes(), compress_to_vec_zlib(&json, 3)].concat()
    }
}

impl SavedRun {
    /// Whether `bytes` are meant as a saved trace, even a broken one.
    pub fn is_meant_by(bytes: &[u8]) -> bool {
        bytes.starts_with(SIGNATURE.as_bytes())
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, SavedError> {
        let damaged = |how: &str| SavedError::Damaged(shorten(how, 120).into());
        let rest = bytes.strip_prefix(SIGNATURE.as_bytes()).ok_or(SavedError::NotATrace)?;
        let end = rest.iter().position(|&byte| byte == b'\n').ok_or(SavedError::CutShort)?;
        match String::from_utf8_lossy(&rest[..end]).parse() {
            Ok(VERSION) => {}
            Ok(later @ 1..) => return Err(SavedError::LaterVersion(later)),
            _ => return Err(damaged("its first line names no version")),
        }
        let json = decompress_to_vec_zlib_with_limit(&rest[end + 1..], SAVED_TRACE_BYTES);
        let json = json.map_err(|error| match error.status {
            TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => SavedError::CutShort,
            TINFLStatus::HasMoreOutput => SavedError::TooLarge,
            _ => damaged("some of its bytes were changed or lost"),
        })?;
        let json = str::from_utf8(&json).map_err(|_| damaged("its text is not UTF-8"))?;
        let run: Self = serde_json::from_str(json).map_err(|error| {
            let message = error.to_string();
            damaged(message.split(", expected one of").next().unwrap_or_default())
        })?;
        run.check().map_err(|part| damaged(&format!("its {part} do not fit the rest")))?;
        Ok(run)
    }

    /// Names the part that points at something which is not there.
    fn check(&self) -> Result<(), &'static str> {
        let trace = &self.trace;
        let is_compilation = |index: usize| index < trace.compilations.len();
        require(!trace.sources.is_empty(), "scripts")?;
        require(trace.functions.iter().all(|function| has_place(trace, function.place)), "functions")?;
        for event in &trace.timeline {
            let has_place = event.place.is_none_or(|place| has_place(trace, place));
            require(has_place && event.compilation.is_none_or(is_compilation), "events")?;
        }
        let mut samples = self.profile.iter().flat_map(|profile| &profile.code);
        require(samples.all(|hits| is_compilation(hits.compilation)), "samples")?;
        trace.compilations.iter().try_for_each(|compilation| check_compilation(trace, compilation))
    }
}

fn require(holds: bool, part: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(part) }
}

fn has_place(trace: &Trace, Place { source, span: Span { start, end } }: Place) -> bool {
    trace.sources.get(source).is_some_and(|source| source.text.get(start as usize..end as usize).is_some())
}

fn check_compilation(trace: &Trace, compilation: &Compilation) -> Result<(), &'static str> {
    let Compilation { bodies, bytecode, versions, steps, phases, heap, .. } = compilation;
    let has_site = |site: Site| site.body < bodies.len();
    require(!bodies.is_empty(), "functions")?;
    let mut checked = rustc_hash::FxHashSet::default();
    for (index, body) in bodies.iter().enumerate() {
        let instructions = bytecode.get(body.bytecode).ok_or("functions")?;
        require(body.call_site.is_none_or(|call| call.body < index), "inlined calls")?;
        if let Some(place) = body.place {
            require(has_place(trace, place), "functions")?;
            let is_known = !checked.insert((body.bytecode, place.source));
            let has_span = |&(_, span): &(String, Span)| has_place(trace, Place { span, ..place });
            require(is_known || instructions.iter().all(has_span), "source positions")?;
        }
    }
    for node in versions {
        require(node.ends.is_sorted() && node.ends[2] <= node.inputs.len() && has_site(node.site), "nodes")?;
    }
    let has_version = |version: usize| version < versions.len();
    for step in steps {
        require(step.subject.is_none_or(|(_, version)| has_version(version)), "steps")?;
        require(step.subject.is_some() != (step.kind == StepKind::EndOfPhase), "steps")?;
        for edit in &step.edits {
            let has_versions = edit.before.into_iter().chain(edit.after).all(has_version);
            require(has_versions && edit.node.index() < MOST_NODES, "steps")?;
        }
    }
    let mut end = 0;
    for phase in phases {
        require(phase.steps.start == end && !phase.steps.is_empty(), "phases")?;
        end = phase.steps.end;
    }
    require(end == steps.len() && end > 0, "phases")?;
    require(heap.iter().filter_map(|fact| fact.site).all(has_site), "heap facts")
}
