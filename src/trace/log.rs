//! What a trace holds: plain data that needs no heap, so that it can leave the Worker or be saved.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::bytecode::{Position, Source, Span};
use crate::ir::{EdgeKind, Layer, NodeId, Opcode};

/// A range in one of the trace's scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// An index into [`Trace::sources`].
    pub source: usize,
    pub span: Span,
}

impl Place {
    /// Sorts places much as they are evaluated: by where they end, and inner ones first.
    pub fn reading_order(self) -> (usize, u32, u32) {
        (self.source, self.span.end, self.span.end - self.span.start)
    }
}

/// One bytecode instruction of one of a compilation's bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    pub body: usize,
    pub pc: usize,
}

/// A node as it was at some time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub opcode: Opcode,
    /// The operator's parameters, by symbol.
    pub detail: String,
    /// Empty until the node is typed.
    pub ty: String,
    /// How its value is held. Empty for a tagged value.
    pub held_as: String,
    /// Values, frame state, effects, controls.
    pub inputs: Vec<NodeId>,
    /// Where the first three kinds of input end.
    pub ends: [usize; 3],
    pub site: Site,
    /// For a node of another compiler. `opcode` then only tells how it is laid out.
    #[serde(skip)]
    pub foreign: Option<Box<Foreign>>,
}

/// An operator of another compiler.
#[derive(Clone, Debug, PartialEq)]
pub struct Foreign {
    pub name: String,
    pub layer: Layer,
    pub has_value: bool,
    /// What made the node, in a sentence, if that is known.
    pub origin: String,
}

impl Node {
    /// The name of its operator.
    pub fn name(&self) -> &str {
        self.foreign.as_ref().map_or(self.opcode.name(), |foreign| &foreign.name)
    }

    pub fn layer(&self) -> Layer {
        self.foreign.as_ref().map_or(self.opcode.layer(), |foreign| foreign.layer)
    }

    pub fn has_value(&self) -> bool {
        self.foreign.as_ref().map_or(self.opcode.has_value(), |foreign| foreign.has_value)
    }

    pub fn inputs_of_kind(&self, kind: EdgeKind) -> &[NodeId] {
        let [values, state, effects] = self.ends;
        let bounds = [0, values, state, effects, self.inputs.len()];
        &self.inputs[bounds[kind as usize]..bounds[kind as usize + 1]]
    }

    pub fn values(&self) -> &[NodeId] {
        self.inputs_of_kind(EdgeKind::Value)
    }

    pub fn controls(&self) -> &[NodeId] {
        self.inputs_of_kind(EdgeKind::Control)
    }

    /// Every input with its kind, and whether it comes around a loop. `is_loop` tells whether a node is a Loop.
    pub fn edges(&self, is_loop: impl Fn(NodeId) -> bool) -> impl Iterator<Item = (NodeId, EdgeKind, bool)> {
        let is_phi = matches!(self.opcode, Opcode::Phi | Opcode::EffectPhi);
        let joins_loop = self.opcode == Opcode::Loop || (is_phi && self.controls().iter().any(|&head| is_loop(head)));
        [EdgeKind::Value, EdgeKind::FrameState, EdgeKind::Effect, EdgeKind::Control].into_iter().flat_map(move |kind| {
            let inputs = self.inputs_of_kind(kind).iter().enumerate();
            inputs.map(move |(index, &input)| (input, kind, joins_loop && index > 0))
        })
    }

    pub fn is_frame_state(&self) -> bool {
        matches!(self.opcode, Opcode::FrameState | Opcode::ObjectState)
    }

    /// The operator with its parameters.
    pub fn title(&self) -> String {
        format!("{} {}", self.name(), self.detail).trim_end().into()
    }
}

/// A change to one node. Both sides index [`Compilation::versions`], and are missing where the node does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub node: NodeId,
    pub before: Option<usize>,
    pub after: Option<usize>,
}

/// What sort of step it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepKind {
    Replaced(NodeId),
    Changed,
    /// Something was learned or reused in the course of a rewrite.
    Noted,
    Refused,
    /// The edits of a phase that belong to no decision.
    EndOfPhase,
}

/// One decision, or the end of a phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub reducer: String,
    pub reason: String,
    pub sentence: String,
    /// The node that it is about, and that node's version beforehand.
    pub subject: Option<(NodeId, usize)>,
    pub edits: Vec<Edit>,
}

/// A run of steps, the last of which is [`StepKind::EndOfPhase`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phase {
    pub name: String,
    pub steps: Range<usize>,
    /// How many nodes are alive at its end.
    pub nodes: usize,
}

impl Phase {
    pub fn last_step(&self) -> usize {
        self.steps.end - 1
    }
}

/// The function being compiled, or one inlining of a callee.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub name: String,
    /// The class of which it is a method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// For a function without a name, the line and column where it starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts_at: Option<Position>,
    /// Missing for a builtin.
    pub place: Option<Place>,
    pub call_site: Option<Site>,
    /// An index into [`Compilation::bytecode`], which all inlinings of one function share.
    pub bytecode: usize,
}

impl Body {
    /// Its name with any owner, or else where it is.
    pub fn label(&self) -> String {
        match (self.starts_at, &self.owner) {
            (Some(start), _) => format!("(function at {}:{})", start.line, start.column),
            (None, Some(owner)) => format!("{owner}.{}", self.name),
            (None, None) => self.name.clone(),
        }
    }
}

/// One line of the x86-64 listing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    /// Missing for a label.
    pub offset: Option<u32>,
    pub text: String,
    pub comment: String,
    pub node: Option<NodeId>,
}

/// Something in the heap, as a compilation saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeapFact {
    pub group: String,
    pub name: String,
    pub text: String,
    pub site: Option<Site>,
}

/// Why a function was compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    #[default]
    HotCalls,
    HotLoop,
    /// It is the body of a generator or an async function.
    HotResumptions,
    /// It never got hot, and was compiled after the script had ended, on what was known.
    Forced,
}

impl Trigger {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::HotCalls => "hot from calls",
            Self::HotLoop => "hot in a loop",
            Self::HotResumptions => "hot from resuming",
            Self::Forced => "never hot, compiled on what is known",
        }
    }
}

/// Everything about one run of the pipeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compilation {
    /// Counts the compilations of functions of this name, from 1.
    pub ordinal: u32,
    pub trigger: Trigger,
    /// The first is the function itself.
    pub bodies: Vec<Body>,
    /// The text and the source of each instruction.
    pub bytecode: Vec<Vec<(String, Span)>>,
    pub versions: Vec<Node>,
    pub steps: Vec<Step>,
    pub phases: Vec<Phase>,
    /// The nodes of each block in order, and the step from which that holds.
    pub schedule: Option<(usize, Vec<Vec<NodeId>>)>,
    pub listing: Vec<Instruction>,
    pub code_bytes: usize,
    /// What the code depends on.
    pub assumptions: Vec<String>,
    pub heap: Vec<HeapFact>,
    /// For a compilation by another compiler, the schedule of each step that has one. Else it is empty.
    #[serde(skip)]
    pub foreign_schedules: Vec<Option<Vec<Vec<NodeId>>>>,
}

impl Compilation {
    /// Whether it was read from a file that V8 wrote. V8 names its phases in capitals, and Fanlight's exports do not.
    pub fn is_by_v8(&self) -> bool {
        self.is_foreign() && !self.phases[0].name.starts_with(char::is_lowercase)
    }

    /// Whether it was read from a file in Turbolizer's format.
    pub fn is_foreign(&self) -> bool {
        !self.foreign_schedules.is_empty()
    }

    /// The nodes of each block, if the compiler has placed them by `step`.
    pub fn schedule_at(&self, step: usize) -> Option<&[Vec<NodeId>]> {
        let own = self.schedule.as_ref().filter(|(from, _)| step >= *from).map(|(_, blocks)| &blocks[..]);
        own.or_else(|| self.foreign_schedules.get(step)?.as_deref())
    }

    pub fn function(&self) -> &str {
        &self.bodies[0].name
    }

    /// The function's name and the compilation's number.
    pub fn title(&self) -> String {
        format!("{} #{}", self.bodies[0].label(), self.ordinal)
    }

    /// `site`, then the call that its body was inlined at, and so on outwards.
    pub fn inlining_chain(&self, site: Site) -> impl Iterator<Item = Site> {
        std::iter::successors(Some(site), |inner| self.bodies[inner.body].call_site)
    }

    /// The source of `site` itself, unless that is in a builtin.
    pub fn own_place(&self, site: Site) -> Option<Place> {
        let body = &self.bodies[site.body];
        Some(Place { span: self.bytecode[body.bytecode].get(site.pc)?.1, ..body.place? })
    }

    /// The source of `site`, or within a builtin that of the call that led there.
    pub fn place(&self, site: Site) -> Option<Place> {
        self.inlining_chain(site).find_map(|site| self.own_place(site))
    }

    /// The node that `step` is about, as it was beforehand.
    pub fn subject(&self, step: &Step) -> Option<(NodeId, &Node)> {
        step.subject.map(|(id, version)| (id, &self.versions[version]))
    }

    pub fn step_place(&self, step: &Step) -> Option<Place> {
        self.place(self.subject(step)?.1.site)
    }

    pub fn phase_of(&self, step: usize) -> &Phase {
        &self.phases[self.phases.partition_point(|phase| phase.steps.end <= step)]
    }

    pub fn phase_named(&self, name: &str) -> Option<&Phase> {
        self.phases.iter().rfind(|phase| phase.name == name)
    }
}

/// What happened to optimized code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EventKind {
    Compiled,
    Abandoned,
    Entered,
    Invalidated,
    Deoptimized,
    /// Something is left out of the trace, because of its size.
    Truncated,
}

impl EventKind {
    /// Whether code was lost.
    pub fn is_setback(self) -> bool {
        matches!(self, Self::Abandoned | Self::Invalidated | Self::Deoptimized)
    }
}

/// One entry of the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    /// An index into [`Trace::compilations`].
    pub compilation: Option<usize>,
    pub sentence: String,
    /// The loop, store or check.
    pub place: Option<Place>,
    /// What was assumed, or which frames were rebuilt.
    pub details: Vec<String>,
}

/// A function in one of the scripts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// The class of which it is a method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub place: Place,
}

/// A piece of a trace. They are made one by one while the script runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    Script { name: String, text: String, functions: Vec<Function> },
    Compilation(Box<Compilation>),
    Event(Event),
}

/// All that was recorded of one run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    pub sources: Vec<Source>,
    pub functions: Vec<Function>,
    pub compilations: Vec<Compilation>,
    pub timeline: Vec<Event>,
}

impl Trace {
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Script { name, text, functions } => {
                self.sources.push(Source::new(name, text));
                self.functions.extend(functions);
            }
            Record::Compilation(compilation) => self.compilations.push(*compilation),
            Record::Event(event) => self.timeline.push(event),
        }
    }

    pub fn line(&self, place: Place) -> u32 {
        self.sources[place.source].line_number(place.span.start)
    }

    /// The line that `place` starts on, without its indentation.
    pub fn line_text(&self, place: Place) -> &str {
        self.sources[place.source].line(self.line(place)).trim()
    }

    pub fn text(&self, place: Place) -> &str {
        self.sources[place.source].slice(place.span)
    }
}
