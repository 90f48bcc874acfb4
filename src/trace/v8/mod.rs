//! Reads the `turbo-*.json` that V8 writes under `--trace-turbo`, as a trace of one compilation with a step per phase.
//!
//! Each of V8's nodes keeps its own name, and stands in as the operator of ours that is laid out in the same way.

mod file;
mod graphs;
mod listing;
mod operators;
mod positions;

use super::{Compilation, Edit, Node, Phase, Step, StepKind, Trace, Trigger};
use crate::bytecode::Source;
use crate::ir::{NodeId, Opcode};
use file::Data;
use graphs::PhaseGraph;
use positions::Positions;

/// One compilation by V8, and where its functions lie in a script.
#[derive(Debug)]
pub struct TurboFile {
    /// What kept the file from being read to its end.
    pub shortfall: Option<String>,
    functions: Vec<positions::Function>,
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

impl TurboFile {
    /// Whether `bytes` are meant as one of V8's files, even one that a JSON tool has sorted or an editor has marked.
    pub fn is_meant_by(bytes: &[u8]) -> bool {
        let start = without_mark(bytes).iter().take(64).filter(|byte| !byte.is_ascii_whitespace());
        let starts_with = |text: &[u8]| start.clone().take(text.len()).eq(text);
        starts_with(br#"{"function":"#)
            || (starts_with(br#"{""#) && memchr::memmem::find(bytes, br#""phases":"#).is_some())
    }

    /// Reads a file as far as it goes. The trace has no source until it is [placed](Self::place_in).
    pub fn parse(bytes: &[u8]) -> Result<(Self, Trace), String> {
        let (file, shortfall) = file::read(&String::from_utf8_lossy(without_mark(bytes)));
        let no_graph =
            || shortfall.as_ref().map_or("it holds no graph".into(), |why| format!("{why}, before any graph"));
        let positions = Positions::new(&file).ok_or_else(no_graph)?;
        let mut log = Log::default();
        let mut listing = None;
        for (index, phase) in file.phases.iter().enumerate() {
            let graph = match (phase.kind.as_str(), &phase.data) {
                ("graph", Data::Graph(graph)) => graphs::sea(graph, &positions),
                ("turboshaft_graph", Data::Graph(graph)) => {
                    graphs::turboshaft(graph, &file.phases[index + 1..], &positions)
                }
                ("schedule", Data::Text(text)) => graphs::scheduled(text, |id| log.node(id).cloned()),
                ("disassembly", Data::Text(text)) => {
                    listing = Some((text, &phase.block_offsets));
                    continue;
                }
                _ => continue,
            };
            log.add_phase(&phase.name, graph.ok_or_else(|| format!("the graph of {} is damaged", phase.name))?);
        }
        if log.compilation.phases.is_empty() {
            return Err(no_graph());
        }
        let mut compilation = log.compilation;
        if compilation.versions.iter().any(|node| node.opcode == Opcode::OsrValue) {
            compilation.trigger = Trigger::HotLoop;
        }
        if let Some((text, block_offsets)) = listing {
            let nodes = super::Snapshot::last(&compilation);
            let by_offset = nodes.iter().filter(|(_, node)| !node.opcode.is_constant());
            let by_offset =
                by_offset.filter_map(|(id, node)| Some((positions.script_offset(node.site)?, id))).collect();
            (compilation.listing, compilation.code_bytes) = listing::read(text, block_offsets, &by_offset);
        }
        let functions = positions.finish(&mut compilation);
        Ok((Self { shortfall, functions }, Trace { compilations: vec![compilation], ..Trace::default() }))
    }

    /// Whether `script` holds the function that was compiled.
    pub fn is_in(&self, script: &str) -> bool {
        self.functions[0].find_in(script).is_some()
    }

    /// A script that declares the function and those that were inlined, as far as the file quotes them.
    pub fn script(&self) -> String {
        let mut script = self.functions[0].declaration();
        for function in &self.functions[1..] {
            if !function.text.is_empty() && function.find_in(&script).is_none() {
                script += &format!("\n{}", function.declaration());
            }
        }
        script
    }

    /// Makes `script` the source of `trace`. A function that it does not hold is left without positions.
    pub fn place_in(&mut self, trace: &mut Trace, script: &str) {
        trace.sources = vec![Source::new("script", script)];
        let Compilation { bodies, bytecode, .. } = &mut trace.compilations[0];
        let moved = self.functions.iter_mut().zip(bytecode).map(|(function, lines)| function.move_to(script, lines));
        let places: Vec<_> = moved.collect();
        bodies.iter_mut().for_each(|body| body.place = places[body.bytecode]);
    }
}

/// The phase of Fanlight's pipeline that comes nearest to one of V8's.
pub fn counterpart(phase: &str) -> &'static str {
    let table = [
        ("GraphBuilder", "graph-building"),
        ("Turboshaft", "representation"),
        ("Inlining", "specialization"),
        ("Trimming", "specialization"),
        ("Typer", "typing"),
        ("TypedLowering", "typed-lowering"),
        ("LoopPeeling", "simplification"),
        ("LoadElimination", "simplification"),
        ("EscapeAnalysis", "simplification"),
        ("schedule", "schedule"),
    ];
    table.iter().find(|(part, _)| phase.contains(part)).map_or("representation", |&(_, ours)| ours)
}

/// Turns whole graphs into the edits between them.
#[derive(Default)]
struct Log {
    compilation: Compilation,
    current: Vec<Option<usize>>,
}

impl Log {
    fn node(&self, id: NodeId) -> Option<&Node> {
        Some(&self.compilation.versions[(*self.current.get(id.index())?)?])
    }

    fn add_phase(&mut self, name: &str, PhaseGraph { nodes, schedule, form }: PhaseGraph) {
        let length = nodes.iter().map(|(id, _)| id.index() + 1).fold(self.current.len(), usize::max);
        self.current.resize(length, None);
        let (mut next, count) = (vec![None; length], nodes.len());
        for (id, node) in nodes {
            next[id.index()] = self.current[id.index()].filter(|_| self.node(id) == Some(&node)).or_else(|| {
                self.compilation.versions.push(node);
                Some(self.compilation.versions.len() - 1)
            });
        }
        let sides = (0..).zip(self.current.iter().zip(&next)).filter(|(_, (before, after))| before != after);
        let edits = sides.map(|(id, (&before, &after))| Edit { node: NodeId(id), before, after }).collect();
        self.current = next;

        let Compilation { steps, phases, foreign_schedules, .. } = &mut self.compilation;
        let name = name.trim_start_matches("V8.TF").to_owned();
        let (reducer, reason, sentence) = (name.clone(), String::new(), form.into());
        phases.push(Phase { name, steps: steps.len()..steps.len() + 1, nodes: count });
        steps.push(Step { kind: StepKind::EndOfPhase, reducer, reason, sentence, subject: None, edits });
        foreign_schedules.push(schedule);
    }
}
