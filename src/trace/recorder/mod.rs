//! Watches the real compilations and the life of their code, and turns what it sees into records.

mod draft;
mod heap;
mod timeline;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::naming::Name;
use super::{Body, Event, EventKind, Function, Place, Record};
use crate::bytecode::{FunctionCode, Source, Span};
use crate::ir::{Graph, NodeId};
use crate::limits::{TRACE_BYTES, TRACE_COMPILATION_BYTES, TRACE_COMPILATIONS, TRACE_EVENTS};
use crate::pipeline::Pipeline;
use crate::reducers::{Decision, Observer};
use crate::runtime::Vm;
use crate::tiering::{self, Watcher};
use draft::Draft;

/// The scripts of a run, in order.
#[derive(Default)]
struct Scripts(Vec<Rc<Source>>);

impl Scripts {
    /// `None` in a builtin, or in code made by `eval`.
    fn place(&self, source: &Rc<Source>, span: Span) -> Option<Place> {
        Some(Place { source: self.0.iter().position(|script| Rc::ptr_eq(script, source))?, span })
    }

    fn place_of(&self, function: &FunctionCode) -> Option<Place> {
        self.place(&function.source, function.span)
    }
}

/// What a profiler has to know. It differs from run to run, and so is no part of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeNews {
    /// The optimizer is at work, until the next news.
    Compiling,
    Finished,
    /// The machine code of this one of the trace's compilations lies here.
    Placed {
        compilation: usize,
        address: u64,
        bytes: usize,
    },
}

/// The watcher of a traced run.
pub struct Recorder {
    pipeline: Pipeline,
    sink: Box<dyn FnMut(Record)>,
    scripts: Scripts,
    draft: Option<Draft>,
    /// From the optimizer's number for a compilation to its index in the trace.
    indices: FxHashMap<usize, usize>,
    ordinals: FxHashMap<String, u32>,
    /// Each spelling of each function that has a compilation in the trace.
    recorded: FxHashSet<String>,
    compiled: FxHashSet<Place>,
    events: usize,
    bytes: usize,
    is_full: bool,
    /// The next compilation was asked for by name, and is recorded even if the trace is full.
    pub insists: bool,
    pub profiler: Box<dyn FnMut(CodeNews)>,
}

impl Recorder {
    pub fn new(pipeline: Pipeline, sink: Box<dyn FnMut(Record)>) -> Self {
        let (scripts, indices, ordinals, recorded, compiled) = Default::default();
        let (events, bytes, is_full, insists) = Default::default();
        Self {
            pipeline,
            sink,
            scripts,
            draft: None,
            indices,
            ordinals,
            recorded,
            compiled,
            events,
            bytes,
            is_full,
            insists,
            profiler: Box::new(drop),
        }
    }

    /// Records a script that is about to run.
    pub fn add_script(&mut self, top_level: &FunctionCode) {
        self.add_source(&top_level.source, top_level.functions.iter().rev().map(Rc::as_ref).collect());
    }

    /// Records an imported file, when the optimizer first meets one of its functions.
    fn add_import(&mut self, function: &FunctionCode) {
        if function.source.is_imported && self.scripts.place_of(function).is_none() {
            self.add_source(&function.source, vec![function]);
        }
    }

    /// `pending` are the outermost functions that are known of it, the last first.
    fn add_source(&mut self, source: &Rc<Source>, mut pending: Vec<&FunctionCode>) {
        self.scripts.0.push(source.clone());
        let mut functions = Vec::new();
        while let Some(function) = pending.pop() {
            let (name, owner) = (function.display_name.to_string(), Name::of(function).owner.map(str::to_owned));
            functions.extend(self.scripts.place_of(function).map(|place| Function { name, owner, place }));
            pending.extend(function.functions.iter().rev().map(Rc::as_ref));
        }
        (self.sink)(Record::Script { name: source.name.clone(), text: source.text.clone(), functions });
    }

    /// Whether some function of this name has a compilation in the trace.
    pub fn has_recorded(&self, name: &str) -> bool {
        self.recorded.contains(name)
    }

    /// Whether the optimizer has been at this very function.
    pub fn has_compiled(&self, function: &FunctionCode) -> bool {
        self.scripts.place_of(function).is_some_and(|place| self.compiled.contains(&place))
    }

    fn finish_draft(&mut self, number: usize) {
        (self.profiler)(CodeNews::Finished);
        let Some(draft) = self.draft.take() else { return };
        if draft.is_too_large() {
            let body = &draft.compilation.bodies[0];
            let sentence = format!(
                "The compilation of `{}` is too large to show: a trace holds {} MiB for one.",
                body.name,
                TRACE_COMPILATION_BYTES >> 20
            );
            let (kind, place) = (EventKind::Truncated, body.place);
            return self.add_event(Event { kind, compilation: None, sentence, place, details: vec![] });
        }
        self.bytes += draft.bytes();
        let Some(mut compilation) = draft.into_compilation() else { return };
        let Body { name, owner, place, .. } = &compilation.bodies[0];
        let line = place.map(|place| self.scripts.0[place.source].line_number(place.span.start));
        self.recorded.extend(Name { own: name, owner: owner.as_deref(), line }.spellings());
        let ordinal = self.ordinals.entry(compilation.function().into()).or_default();
        *ordinal += 1;
        compilation.ordinal = *ordinal;
        self.indices.insert(number, self.indices.len());
        (self.sink)(Record::Compilation(Box::new(compilation)));
    }

    fn add_event(&mut self, event: Event) {
        self.events += 1;
        (self.sink)(Record::Event(event));
        let is_full =
            self.indices.len() >= TRACE_COMPILATIONS || self.events >= TRACE_EVENTS || self.bytes >= TRACE_BYTES;
        if is_full && !std::mem::replace(&mut self.is_full, true) {
            let sentence = format!(
                "The trace is full, so the script runs on unwatched. A trace holds {TRACE_COMPILATIONS} compilations, \
                 {TRACE_EVENTS} events and {} MiB.",
                TRACE_BYTES >> 20
            );
            self.add_event(Event {
                kind: EventKind::Truncated,
                compilation: None,
                sentence,
                place: None,
                details: vec![],
            });
        }
    }
}

impl Observer for Recorder {
    fn decided(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId], decision: Decision) {
        if let Some(draft) = &mut self.draft {
            draft.add_decision(vm, graph, touched, decision);
        }
    }

    fn phase_ended(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId], phase: &'static str) {
        graph.functions.iter().for_each(|function| self.add_import(&function.bytecode));
        if let Some(draft) = &mut self.draft {
            draft.add_bodies(vm, graph, &self.scripts);
            draft.end_phase(vm, graph, touched, phase);
        }
    }
}

impl Watcher for Recorder {
    fn happened(&mut self, vm: &Vm, number: usize, event: tiering::Event) {
        let job = self.draft.as_ref().map(|draft| draft.job);
        match (event, &mut self.draft) {
            (tiering::Event::Placed { address, bytes }, _) => {
                if let Some(&compilation) = self.indices.get(&number) {
                    (self.profiler)(CodeNews::Placed { compilation, address, bytes });
                }
            }
            (tiering::Event::Started(job), _) => {
                (self.profiler)(CodeNews::Compiling);
                self.compiled.extend(self.scripts.place_of(vm[job.code].bytecode()));
                self.draft = Some(Draft::new(vm, *job));
            }
            (tiering::Event::Compiled { graph, schedule, dependencies, listing, code_bytes }, Some(draft)) => {
                draft.add_back_end(vm, graph, schedule, listing, &self.pipeline);
                let compilation = &mut draft.compilation;
                compilation.code_bytes = code_bytes;
                compilation.assumptions = timeline::assumptions(vm, dependencies);
                compilation.heap = heap::facts(vm, graph, &draft.job, compilation);
                self.finish_draft(number);
            }
            (tiering::Event::Abandoned(_), _) => self.finish_draft(number),
            _ => {}
        }
        let is_start = matches!(event, tiering::Event::Started(_));
        if let Some(event) = timeline::describe(vm, &self.scripts, job.as_ref(), event) {
            self.add_event(Event { compilation: self.indices.get(&number).copied(), ..event });
        }
        self.insists &= is_start;
    }

    fn wants_more(&self) -> bool {
        !self.is_full || self.insists
    }
}
