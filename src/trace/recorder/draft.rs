//! Logs the edits of a compilation that is in progress.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scripts;
use crate::bytecode::FunctionCode;
use crate::ir::{EdgeKind, Graph, NodeId, Origin, Rep, Schedule, Type, describe_parameters};
use crate::limits;
use crate::pipeline::{Job, Pipeline};
use crate::reducers::{Decision, Outcome};
use crate::runtime::Vm;
use crate::trace::naming::Name;
use crate::trace::{Body, Compilation, Edit, Node, Phase, Site, Step, StepKind, Trigger};
use crate::x64::Listing;

/// About what a node, a step or a line takes besides its text. It is fixed, so that both targets cut a trace alike.
const ITEM_BYTES: usize = 160;

pub struct Draft {
    pub job: Job,
    pub compilation: Compilation,
    /// Each node's version, as the steps so far leave it.
    current: Vec<Option<usize>>,
    /// The refusals of this phase. A node is often looked at again, and refused again in the same words.
    refusals: FxHashSet<(NodeId, String)>,
    listings: FxHashMap<*const FunctionCode, usize>,
    bytes: usize,
    /// The nodes whose edits wait for the end of the phase.
    unlogged: FxHashSet<NodeId>,
}

pub fn site(origin: Origin) -> Site {
    Site { body: origin.function.0 as usize, pc: origin.pc.index() }
}

fn describe(vm: &Vm, graph: &Graph, id: NodeId) -> Node {
    let opcode = graph.opcode(id);
    let mut end = 0;
    let ends = [EdgeKind::Value, EdgeKind::FrameState, EdgeKind::Effect].map(|kind| {
        end += graph.inputs_of_kind(id, kind).len();
        end
    });
    let is_typed = opcode.has_value() && !Type::VALUE.is(graph.ty(id));
    Node {
        opcode,
        detail: describe_parameters(vm, graph, id),
        ty: if is_typed { graph.ty(id).to_string() } else { String::new() },
        held_as: if graph.rep(id) == Rep::Tagged { String::new() } else { graph.rep(id).to_string() },
        inputs: graph.inputs(id).to_vec(),
        ends,
        site: site(graph.origin(id)),
        foreign: None,
    }
}

impl Draft {
    pub fn new(vm: &Vm, job: Job) -> Self {
        let compilation = Compilation { trigger: Trigger::of(vm, &job), ..Compilation::default() };
        let (current, refusals, listings, unlogged) = Default::default();
        Self { job, compilation, current, refusals, listings, bytes: 0, unlogged }
    }

    /// About how much memory the log takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_too_large(&self) -> bool {
        self.bytes > limits::TRACE_COMPILATION_BYTES
    }

    /// `None` if it was abandoned before it had a graph.
    pub fn into_compilation(self) -> Option<Compilation> {
        Some(self.compilation).filter(|compilation| !compilation.phases.is_empty())
    }

    pub fn add_decision(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId], decision: Decision) {
        if self.bytes > limits::TRACE_STEP_BYTES {
            return self.unlogged.extend(touched);
        }
        let sentence = decision.reason.sentence_with(decision.facts);
        let kind = match decision.outcome {
            Outcome::Replaced(replacement) => StepKind::Replaced(replacement),
            Outcome::ChangedInPlace => StepKind::Changed,
            Outcome::Noted => StepKind::Noted,
            Outcome::Refused if self.refusals.insert((decision.node, sentence.clone())) => StepKind::Refused,
            Outcome::Refused => return,
        };
        // A node may be decided about before any edit has logged it.
        let logged = self.current.get(decision.node.index()).copied().flatten();
        let version = logged.unwrap_or_else(|| self.add_version(describe(vm, graph, decision.node)));
        let (reducer, reason, subject) =
            (decision.reducer.into(), decision.reason.name(), Some((decision.node, version)));
        let edits = self.edits(vm, graph, touched);
        self.add_step(Step { kind, reducer, reason, sentence, subject, edits });
    }

    pub fn end_phase(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId], name: &str) {
        let mut touched: Vec<NodeId> = self.unlogged.drain().chain(touched.iter().copied()).collect();
        touched.sort_unstable();
        touched.dedup();
        let is_cut = self.bytes > limits::TRACE_STEP_BYTES;
        let sentence =
            if is_cut { "This compilation is too large for all its steps to be kept.".into() } else { String::new() };
        let edits = self.edits(vm, graph, &touched);
        let (reducer, reason) = (name.into(), String::new());
        self.add_step(Step { kind: StepKind::EndOfPhase, reducer, reason, sentence, subject: None, edits });
        let Compilation { phases, steps, .. } = &mut self.compilation;
        let start = phases.last().map_or(0, |phase| phase.steps.end);
        let nodes = graph.live_nodes().filter(|&id| id == Graph::END || graph.is_used(id)).count();
        phases.push(Phase { name: name.into(), steps: start..steps.len(), nodes });
        self.refusals.clear();
    }

    /// Adds the phases that change no node, as far as the pipeline goes.
    pub fn add_back_end(
        &mut self,
        vm: &Vm,
        graph: &Graph,
        schedule: &Schedule,
        listing: Option<&Listing>,
        pipeline: &Pipeline,
    ) {
        let Some(listing) = listing else { return };
        let blocks = schedule.blocks().map(|block| [&[schedule[block].head][..], schedule.nodes(block)].concat());
        self.compilation.schedule = Some((self.compilation.steps.len(), blocks.collect()));
        for name in pipeline.phase_names().skip(self.compilation.phases.len()) {
            self.end_phase(vm, graph, &[], name);
        }
        let instruction = |line: &crate::x64::Line| crate::trace::Instruction {
            offset: (!line.is_label).then_some(line.offset),
            text: line.text.clone(),
            comment: line.comment.clone().unwrap_or_default(),
            node: line.node,
        };
        self.bytes += ITEM_BYTES * listing.lines.len();
        self.compilation.listing = listing.lines.iter().map(instruction).collect();
    }

    /// Adds the functions that have been inlined since the last call.
    pub fn add_bodies(&mut self, vm: &Vm, graph: &Graph, scripts: &Scripts) {
        let Compilation { bodies, bytecode, .. } = &mut self.compilation;
        for function in &graph.functions[bodies.len()..] {
            let code = &function.bytecode;
            let listing = *self.listings.entry(Rc::as_ptr(code)).or_insert_with(|| {
                self.bytes += ITEM_BYTES * code.ops.len();
                bytecode.push(
                    code.instructions().map(|(pc, _)| (code.disassemble_op(pc), code.spans[pc.index()])).collect(),
                );
                bytecode.len() - 1
            });
            let (name, call_site) = (vm[function.code].display_name(), function.call_site.map(site));
            let place = scripts.place_of(code);
            let starts_at = (place.is_some() && name == "(anonymous)").then(|| code.source.position(code.span.start));
            let owner = place.and_then(|_| Name::of(code).owner).map(str::to_owned);
            bodies.push(Body { name, owner, starts_at, place, call_site, bytecode: listing });
        }
    }

    fn edits(&mut self, vm: &Vm, graph: &Graph, touched: &[NodeId]) -> Vec<Edit> {
        self.current.resize(graph.node_count(), None);
        let mut edits = Vec::new();
        for &id in touched {
            if self.is_too_large() {
                break;
            }
            let before = self.current[id.index()];
            let node = (!graph.is_killed(id)).then(|| describe(vm, graph, id));
            if node.as_ref() != before.map(|version| &self.compilation.versions[version]) {
                let after = node.map(|node| self.add_version(node));
                self.current[id.index()] = after;
                edits.push(Edit { node: id, before, after });
            }
        }
        edits
    }

    fn add_version(&mut self, node: Node) -> usize {
        self.bytes += ITEM_BYTES + 4 * node.inputs.len() + node.detail.len() + node.ty.len();
        self.compilation.versions.push(node);
        self.compilation.versions.len() - 1
    }

    fn add_step(&mut self, step: Step) {
        self.bytes += ITEM_BYTES + step.sentence.len();
        self.compilation.steps.push(step);
    }
}

impl Trigger {
    pub(super) fn of(vm: &Vm, job: &Job) -> Self {
        match job.osr_header {
            Some(_) => Self::HotLoop,
            None if job.is_forced => Self::Forced,
            None if vm[job.code].bytecode().is_resumable => Self::HotResumptions,
            None => Self::HotCalls,
        }
    }
}
