//! One compilation in the JSON that V8's `--trace-turbo` writes and Turbolizer reads.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use fanlight::ir::{EdgeKind, Effects, NodeId, Opcode};
use fanlight::trace::outline::{Moment, Outline};
use fanlight::trace::quoting::printable;
use fanlight::trace::{Compilation, Instruction, Node, Phase, Place, Replay, Site, Snapshot, Trace};
use serde_json::{Map, Value, json};

/// The graph after each of `phases`, then the schedule and the machine code if the last of them has those.
pub fn file(trace: &Trace, compilation: &Compilation, phases: &[Phase]) -> Value {
    let export = Export::new(trace, compilation);
    let mut replay = Replay::default();
    let mut written = Vec::new();
    for phase in phases {
        let moment = Moment::new(&mut replay, compilation, phase.last_step());
        let is_scheduled = compilation.schedule.as_ref().is_some_and(|(from, _)| moment.step >= *from);
        // The last phases change no node, and Turbolizer needs some graph before a schedule.
        if !is_scheduled || written.is_empty() {
            written.push(json!({ "name": phase.name, "type": "graph", "data": export.graph(&moment.after) }));
        }
        if is_scheduled && phase.last_step() == phases[phases.len() - 1].last_step() {
            written.push(json!({ "name": "schedule", "type": "schedule", "data": schedule(&moment) }));
            written.extend([instruction_tables(&compilation.listing), disassembly(compilation)]);
        }
    }
    let placed = || (0..compilation.bodies.len()).filter(|&body| export.ids[body].is_some());
    let by_id = |describe: &dyn Fn(usize, i64) -> Value, bodies: &mut dyn Iterator<Item = usize>| -> Map<_, _> {
        bodies.filter_map(|body| export.ids[body].map(|id| (id.to_string(), describe(body, id)))).collect()
    };
    let inlining = |body: usize, id| {
        let position = compilation.bodies[body].call_site.map(|site| export.position(site).0);
        json!({ "inliningId": id, "sourceId": id, "inliningPosition": position })
    };
    json!({
        "function": export.source(0, -1),
        "sources": by_id(&|body, id| export.source(body, id), &mut placed()),
        "inlinings": by_id(&inlining, &mut placed().skip(1)),
        "bytecodeSources": by_id(&|body, id| export.bytecode(body, id), &mut placed()),
        "phases": written,
    })
}

struct Export<'a> {
    trace: &'a Trace,
    compilation: &'a Compilation,
    /// Each body's number as a source and as an inlining: -1 for the function itself, and none for an inlined builtin.
    ids: Vec<Option<i64>>,
    /// Each offset that is named, in the UTF-16 code units that Turbolizer counts.
    offsets: HashMap<(usize, u32), usize>,
    /// The step that made each node that the graph builder did not.
    makers: HashMap<NodeId, usize>,
}

impl<'a> Export<'a> {
    fn new(trace: &'a Trace, compilation: &'a Compilation) -> Self {
        let mut numbers = -1..;
        let bodies = compilation.bodies.iter().enumerate();
        let ids = bodies.map(|(index, body)| (index == 0 || body.place.is_some()).then(|| numbers.next()).flatten());
        let mut makers = HashMap::new();
        for (index, step) in compilation.steps.iter().enumerate().filter(|(_, step)| step.subject.is_some()) {
            makers.extend(step.edits.iter().filter(|edit| edit.before.is_none()).map(|edit| (edit.node, index)));
        }
        Self { trace, compilation, ids: ids.collect(), offsets: utf16_offsets(trace, compilation), makers }
    }

    fn offset(&self, place: Place, offset: u32) -> usize {
        self.offsets[&(place.source, offset)]
    }

    fn source(&self, body: usize, id: i64) -> Value {
        let (name, place) = (&self.compilation.bodies[body].name, self.compilation.bodies[body].place);
        json!({
            "sourceId": id,
            "functionName": inert(name),
            "sourceName": place.map(|place| inert(&self.trace.sources[place.source].name)).unwrap_or_default(),
            "sourceText": place.map_or("", |place| self.trace.text(place)),
            "startPosition": place.map_or(0, |place| self.offset(place, place.span.start)),
            "endPosition": place.map_or(0, |place| self.offset(place, place.span.end)),
        })
    }

    fn bytecode(&self, body: usize, id: i64) -> Value {
        let body = &self.compilation.bodies[body];
        let lines = self.compilation.bytecode[body.bytecode].iter().enumerate();
        let data: Value = lines.map(|(pc, (text, _))| json!({ "offset": pc, "disassembly": inert(text) })).collect();
        json!({
            "sourceId": id,
            "functionName": inert(&body.name),
            "bytecodeSource": { "data": data, "constantPool": [] },
            "feedbackVector": "",
        })
    }

    /// The source position and the instruction of `site`, or within a builtin those of the call that led there.
    fn position(&self, site: Site) -> (Value, usize) {
        let mut chain = self.compilation.inlining_chain(site);
        let (offset, id, pc) = match chain.find_map(|site| Some((site, self.compilation.own_place(site)?))) {
            Some((site, place)) => (self.offset(place, place.span.start), self.ids[site.body], site.pc),
            None => (0, Some(-1), 0),
        };
        (json!({ "scriptOffset": offset, "inliningId": id }), pc)
    }

    fn graph(&self, graph: &Snapshot) -> Value {
        let mut edges = Vec::new();
        for (id, node) in graph.iter() {
            let inputs = node.edges(|_| false).enumerate().filter(|(_, (input, ..))| graph.get(*input).is_some());
            edges.extend(inputs.map(|(index, (input, kind, _))| {
                let kind = match kind {
                    EdgeKind::Value => "value",
                    EdgeKind::FrameState => "frame-state",
                    EdgeKind::Effect => "effect",
                    EdgeKind::Control => "control",
                };
                json!({ "source": input, "target": id, "index": index, "type": kind })
            }));
        }
        json!({ "nodes": graph.iter().map(|(id, node)| self.node(id, node)).collect::<Value>(), "edges": edges })
    }

    fn node(&self, id: NodeId, node: &Node) -> Value {
        let (position, pc) = self.position(node.site);
        let origin = match self.makers.get(&id).map(|&index| (index, &self.compilation.steps[index])) {
            Some((index, step)) => json!({
                "nodeId": step.subject.map(|(subject, _)| subject),
                "phase": self.compilation.phase_of(index).name,
                "reducer": format!("{} [{}]", step.reducer, step.reason),
            }),
            None => json!({ "bytecodePosition": pc, "phase": "graph-building", "reducer": "" }),
        };
        let effects = node.opcode.effects();
        let count = |kind| node.inputs_of_kind(kind).len();
        let is_control = effects == Effects::Control && node.opcode != Opcode::EffectPhi;
        let mut described = json!({
            "id": id,
            "label": label(node),
            "title": label(node),
            "opcode": node.opcode.name(),
            "live": true,
            "control": is_control,
            "properties": if node.held_as.is_empty() { format!("{effects:?}") } else { format!("{effects:?}, {}", node.held_as) },
            "opinfo": format!(
                "{} v {} eff {} ctrl in, {} v {} eff {} ctrl out",
                count(EdgeKind::Value),
                count(EdgeKind::Effect),
                count(EdgeKind::Control),
                u8::from(node.opcode.has_value()),
                u8::from(effects.is_effectful() || matches!(node.opcode, Opcode::Start | Opcode::EffectPhi)),
                u8::from(is_control || effects == Effects::Calls),
            ),
            "sourcePosition": position,
            "origin": origin,
        });
        if !node.ty.is_empty() {
            described["type"] = inert(&node.ty).into();
        }
        described
    }
}

/// Converts the offsets of every function and instruction, in one pass over each script.
fn utf16_offsets(trace: &Trace, compilation: &Compilation) -> HashMap<(usize, u32), usize> {
    let mut wanted = Vec::new();
    for (body, Place { source, span }) in compilation.bodies.iter().filter_map(|body| Some((body, body.place?))) {
        let starts = compilation.bytecode[body.bytecode].iter().map(|(_, span)| span.start);
        wanted.extend(starts.chain([span.start, span.end]).map(|offset| (source, offset)));
    }
    wanted.sort_unstable();
    let mut reached = vec![(0, 0); trace.sources.len()];
    let convert = |(source, offset): (usize, u32)| {
        let (text, (bytes, units)) = (&trace.sources[source].text, &mut reached[source]);
        let end = text.floor_char_boundary(offset as usize);
        *units += text[std::mem::replace(bytes, end)..end].encode_utf16().count();
        ((source, offset), *units)
    };
    wanted.into_iter().map(convert).collect()
}

fn label(node: &Node) -> String {
    let name = node.opcode.name();
    if node.detail.is_empty() { name.into() } else { format!("{name}[{}]", inert(&node.detail)) }
}

/// Turbolizer puts some texts into its page as HTML, so a script's strings must not look like tags.
fn inert(text: &str) -> String {
    printable(text).replace('<', "‹").replace('>', "›").replace('\n', " ")
}

fn schedule(moment: &Moment) -> String {
    let outline = Outline::new(moment);
    let mut successors = vec![Vec::new(); outline.blocks.len()];
    for block in outline.blocks.iter() {
        block.predecessors.iter().for_each(|&predecessor| successors[predecessor].push(format!("B{}", block.number)));
    }
    let mut blocks: Vec<_> = outline.blocks.iter().zip(successors).collect();
    blocks.sort_by_key(|(block, _)| block.number);
    let mut text = String::new();
    for (block, successors) in blocks {
        let from: Vec<String> =
            block.predecessors.iter().map(|&from| format!("B{}", outline.blocks[from].number)).collect();
        let arrow = if from.is_empty() { "" } else { " <- " };
        let _ = write!(text, "--- BLOCK B{0} id{0}{arrow}{1} ---", block.number, from.join(", "));
        for (id, node) in [block.head].iter().chain(&block.nodes).filter_map(|&id| Some((id, moment.after.get(id)?))) {
            let inputs: Vec<String> = node.inputs.iter().map(|input| input.0.to_string()).collect();
            let _ = write!(text, "\n  {}: {}({})", id.0, label(node), inputs.join(", "));
        }
        let _ = match &successors[..] {
            [] => writeln!(text),
            [only] => writeln!(text, "\n  Goto -> {only}"),
            several => writeln!(text, " -> {}", several.join(", ")),
        };
    }
    text.trim_end().into()
}

/// To Turbolizer an instruction is a stretch of code, and a node has one range of them. So the stretches are numbered
/// node by node, wherever they lie.
fn instruction_tables(listing: &[Instruction]) -> Value {
    let mut lines: Vec<_> = listing.iter().filter_map(|line| Some((line.node.map(|id| id.0), line.offset?))).collect();
    lines.dedup_by_key(|&mut (node, _)| node);
    let mut by_node: BTreeMap<Option<u32>, Vec<u32>> = BTreeMap::new();
    lines.into_iter().for_each(|(node, offset)| by_node.entry(node).or_default().push(offset));
    let (mut ranges, mut offsets, mut start) = (Map::new(), Map::new(), 0);
    for (node, own) in by_node {
        ranges.extend(node.map(|id| (id.to_string(), json!([start, start + own.len()]))));
        for (number, offset) in (start..).zip(&own) {
            offsets.insert(number.to_string(), json!({ "gap": offset, "arch": offset, "condition": offset }));
        }
        // Turbolizer also highlights the instruction at which a range ends, so that number is left unused.
        start += own.len() + 1;
    }
    json!({
        "name": "code",
        "type": "instructions",
        "nodeIdToInstructionRange": ranges,
        "instructionOffsetToPCOffset": offsets,
    })
}

/// A listing names constants by symbol and has no bytes, so the column for those holds the instruction's length.
fn disassembly(compilation: &Compilation) -> Value {
    let mut ends = compilation.listing.iter().filter_map(|line| line.offset).skip(1);
    let (mut text, mut blocks, mut next) = (String::new(), Map::new(), 0);
    for line in &compilation.listing {
        let words = inert(&line.text);
        let Some(offset) = line.offset else {
            match words.strip_prefix('B').filter(|number| number.parse::<u32>().is_ok()) {
                Some(number) => drop(blocks.insert(number.into(), next.into())),
                None => text += &format!("{words}:\n"),
            }
            continue;
        };
        next = ends.next().unwrap_or(compilation.code_bytes as u32);
        let comment = if line.comment.is_empty() { String::new() } else { format!("  ;; {}", inert(&line.comment)) };
        let _ = writeln!(text, "{offset:#010x} {offset:5x}  {:02x}  {words}{comment}", next.saturating_sub(offset));
    }
    json!({ "name": "disassembly", "type": "disassembly", "blockIdToOffset": blocks, "data": text })
}
