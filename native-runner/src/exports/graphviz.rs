//! One graph in Graphviz's DOT language, as blocks or as a sea of nodes.

use std::collections::HashSet;
use std::fmt::Write;

use fanlight::ir::{EdgeKind, Effects, Layer, Opcode};
use fanlight::trace::outline::{Moment, Outline};
use fanlight::trace::quoting::{printable, shorten};

/// A box of lines for each block, and an arrow for each jump.
pub fn blocks(moment: &Moment) -> String {
    let outline = Outline::new(moment);
    let mut labels: Vec<String> =
        (0..outline.blocks.len()).map(|block| line(&Outline::heading(&outline.blocks, &moment.after, block))).collect();
    for card in &outline.cards {
        for (id, node) in card.nodes.iter().filter_map(|&id| Some((id, moment.node(id)?))) {
            let words: Vec<String> = moment.line(id, node).iter().map(ToString::to_string).collect();
            labels[card.block] += &line(&format!("  {}", words.join(" ")));
        }
    }
    let mut body = String::new();
    for (index, (block, label)) in outline.blocks.iter().zip(labels).enumerate() {
        let _ = writeln!(body, "  b{index} [label=\"{label}\"];");
        for (position, predecessor) in block.predecessors.iter().enumerate() {
            let style =
                if block.in_loop == Some(index) && position > 0 { " [style=dashed, constraint=false]" } else { "" };
            let _ = writeln!(body, "  b{predecessor} -> b{index}{style};");
        }
    }
    document(moment, &body)
}

/// A box for each node but the frame states, and an arrow from each input to its user.
pub fn sea(moment: &Moment) -> String {
    let graph = &moment.after;
    let users = graph.iter().filter(|(_, node)| !node.is_frame_state());
    let used: HashSet<_> = users.flat_map(|(_, node)| node.values()).collect();
    let is_drawn = |id| {
        graph.get(id).is_some_and(|node| !node.is_frame_state() && (!node.opcode.is_constant() || used.contains(&id)))
    };
    let mut body = String::new();
    for (id, node) in graph.iter().filter(|&(id, _)| is_drawn(id)) {
        let fill = match node.opcode.layer() {
            _ if node.opcode.effects() == Effects::Control => "#fdf0c2",
            Layer::Common => "#f0f0f0",
            Layer::Js => "#fbd9d3",
            Layer::Simplified => "#d6e6fb",
            Layer::Machine => "#d7f0d7",
        };
        let ty = Some(&node.ty).filter(|ty| !ty.is_empty() && !node.opcode.is_constant());
        let ty = ty.map(|ty| line(&shorten(ty, 48))).unwrap_or_default();
        let title = line(&format!("v{} {}", id.0, shorten(&node.title(), 48)));
        let _ = writeln!(body, "  v{} [label=\"{title}{ty}\", style=filled, fillcolor=\"{fill}\"];", id.0);
        let edges = node.edges(|head| graph.is(head, Opcode::Loop)).filter(|&(input, ..)| is_drawn(input));
        for (position, (input, kind, is_back_edge)) in edges.enumerate() {
            let style = match kind {
                EdgeKind::Effect => "style=dashed, color=\"#2563b0\"".into(),
                EdgeKind::Control => "penwidth=2, color=\"#b45309\"".into(),
                _ if node.values().len() > 1 => format!("headlabel={position}"),
                _ => "style=solid".into(),
            };
            let _ = writeln!(body, "  v{} -> v{} [{style}, constraint={}];", input.0, id.0, !is_back_edge);
        }
    }
    document(moment, &body)
}

fn document(moment: &Moment, body: &str) -> String {
    let compilation = moment.compilation();
    let title = line(&format!("{}, {}", compilation.title(), compilation.phase_of(moment.step).name));
    format!(
        "digraph {{\n  graph [label=\"{title}\", labelloc=t, fontname=monospace];\n  \
         node [shape=box, fontname=monospace, fontsize=10];\n  edge [fontsize=8, labeldistance=1.6];\n{body}}}\n"
    )
}

/// One line of a quoted label, set to the left. Graphviz reads both backslashes and HTML's entities there.
fn line(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', " ") + "\\l"
}
