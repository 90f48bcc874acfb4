//! Compilations in version 1 of the JSON that SpiderMonkey's iongraph reads: blocks of instructions, pass by pass.

use std::collections::HashMap;

use fanlight::ir::{Effects, NodeId, Opcode};
use fanlight::trace::outline::{Moment, Outline};
use fanlight::trace::quoting::shorten;
use fanlight::trace::{Compilation, Phase, Replay, Snapshot};
use serde_json::{Value, json};

/// A file of the functions that [`function`] gives, each as text, which takes far less memory.
pub fn file(functions: &[String]) -> String {
    format!("{{\"version\":1,\"functions\":[{}]}}\n", functions.join(","))
}

/// One compilation, with a pass for each of `phases`.
pub fn function(compilation: &Compilation, phases: &[Phase]) -> Value {
    let mut replay = Replay::default();
    let pass = |phase: &Phase| {
        let blocks = blocks(&Moment::new(&mut replay, compilation, phase.last_step()));
        json!({ "name": phase.name, "mir": { "blocks": blocks }, "lir": { "blocks": [] } })
    };
    json!({ "name": compilation.title(), "passes": phases.iter().map(pass).collect::<Value>() })
}

/// A block as iongraph wants it.
struct Block {
    /// What it is known by from pass to pass.
    pointer: usize,
    loop_depth: usize,
    attribute: Option<&'static str>,
    predecessors: Vec<usize>,
    nodes: Vec<NodeId>,
}

fn blocks(moment: &Moment) -> Vec<Value> {
    let (graph, outline) = (&moment.after, Outline::new(moment));
    let depth =
        |innermost| std::iter::successors(innermost, |&header: &usize| outline.blocks[header].outer_loop).count();
    let mut blocks: Vec<Block> = (outline.blocks.iter())
        .map(|block| Block {
            pointer: 2 * block.head.index() + 1,
            loop_depth: depth(block.in_loop),
            attribute: None,
            predecessors: block.predecessors.clone(),
            nodes: [block.head].into_iter().chain(block.nodes.iter().copied()).collect(),
        })
        .collect();
    // Constants belong to no block of ours.
    let constants = graph.iter().filter(|(_, node)| node.opcode.is_constant()).map(|(id, _)| id);
    if let Some(start) = outline.blocks.iter().position(|block| graph.is(block.head, Opcode::Start)) {
        blocks[start].nodes.splice(1..1, constants);
    }
    // iongraph draws each loop's way back as a block of its own.
    for header in (0..outline.blocks.len()).filter(|&index| outline.blocks[index].in_loop == Some(index)) {
        let (way_back, entries) = (blocks.len(), blocks[header].predecessors.len().min(1));
        let Block { pointer, loop_depth, predecessors, attribute, .. } = &mut blocks[header];
        let ends = predecessors.splice(entries.., [way_back]).collect();
        *attribute = Some("loopheader");
        let (pointer, loop_depth) = (*pointer + 1, *loop_depth);
        blocks.push(Block { pointer, loop_depth, attribute: Some("backedge"), predecessors: ends, nodes: Vec::new() });
    }

    let mut successors = vec![Vec::new(); blocks.len()];
    let mut order: Vec<usize> = (0..blocks.len()).collect();
    // iongraph labels a branch's first successor as the true one.
    order.sort_by_key(|&index| blocks[index].nodes.first().is_some_and(|&head| graph.is(head, Opcode::IfFalse)));
    for index in order {
        blocks[index].predecessors.iter().for_each(|&predecessor| successors[predecessor].push(index));
    }
    let mut uses: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
    for (id, node) in graph.iter().filter(|(_, node)| !node.is_frame_state()) {
        node.values().iter().for_each(|&input| uses.entry(input).or_default().push(id));
    }
    let describe = |(index, block): (usize, &Block)| {
        json!({
            "ptr": block.pointer,
            "id": index,
            "loopDepth": block.loop_depth,
            "attributes": block.attribute.as_slice(),
            "predecessors": block.predecessors,
            "successors": successors[index],
            "instructions": block.nodes.iter().filter_map(|&id| instruction(graph, id, &uses)).collect::<Value>(),
        })
    };
    blocks.iter().enumerate().map(describe).collect()
}

fn instruction(graph: &Snapshot, id: NodeId, uses: &HashMap<NodeId, Vec<NodeId>>) -> Option<Value> {
    let node = graph.get(id).filter(|node| !node.is_frame_state() && node.opcode != Opcode::EffectPhi)?;
    let name = |&input: &NodeId| Some(format!("{}#{}", graph.get(input)?.opcode.name(), input.0));
    let operands: Vec<String> = node.values().iter().filter_map(name).collect();
    let arrow = if operands.is_empty() { "" } else { " <- " };
    let attribute = match node.opcode.effects() {
        Effects::Pure => Some("Movable"),
        Effects::Checks => Some("Guard"),
        _ => None,
    };
    let ty = [&node.held_as[..], &node.ty, if node.opcode.has_value() { "Value" } else { "None" }];
    Some(json!({
        "ptr": id.0 + 1,
        "id": id,
        "opcode": format!("{}{arrow}{}", shorten(&node.title(), 48), operands.join(", ")),
        "attributes": attribute.as_slice(),
        "inputs": node.values(),
        "uses": uses.get(&id).map_or(&[][..], Vec::as_slice),
        "memInputs": [],
        "type": ty.iter().find(|text| !text.is_empty()).map(|text| shorten(text, 32)),
    }))
}
