//! Reads V8's three forms of graph: the sea of nodes, its schedule, and Turboshaft's blocks. `None` means damage.

use rustc_hash::FxHashMap;

use super::file::{self, Data, EdgeKind};
use super::operators::{self, Inputs, without_addresses};
use super::positions::Positions;
use crate::ir::{NodeId, Opcode};
use crate::trace::saved::MOST_NODES;
use crate::trace::{Node, Site};

/// The graph after one phase.
pub struct PhaseGraph {
    pub nodes: Vec<(NodeId, Node)>,
    /// The nodes of each block, its head first, by V8's number for the block.
    pub schedule: Option<Vec<Vec<NodeId>>>,
    /// What sort of graph it is, in a sentence.
    pub form: &'static str,
}

fn node_id(number: u32) -> Option<NodeId> {
    ((number as usize) < MOST_NODES).then_some(NodeId(number))
}

/// The inputs of each node, in order.
fn inputs_by_node(graph: &file::Graph, kind_of: impl Fn(&file::Edge) -> EdgeKind) -> FxHashMap<u32, Inputs> {
    let mut edges: Vec<&file::Edge> = graph.edges.iter().collect();
    edges.sort_by_key(|edge| edge.index);
    let mut inputs: FxHashMap<u32, Inputs> = FxHashMap::default();
    for edge in edges {
        let kind = match kind_of(edge) {
            EdgeKind::Value => 0,
            EdgeKind::FrameState => 1,
            EdgeKind::Effect => 2,
            EdgeKind::Control => 3,
        };
        inputs.entry(edge.target).or_default()[kind].extend(u32::try_from(edge.source).map(NodeId));
    }
    inputs
}

fn add_origin(node: &mut Node, file::Origin { reducer, phase, .. }: &file::Origin) {
    if let Some(foreign) = node.foreign.as_mut().filter(|_| phase.starts_with("V8.")) {
        let maker = if reducer.is_empty() { String::new() } else { format!(" by {reducer}") };
        foreign.origin = format!("Made{maker} in {}.", phase.trim_start_matches("V8.TF"));
    }
}

pub fn sea(graph: &file::Graph, positions: &Positions) -> Option<PhaseGraph> {
    let mut inputs = inputs_by_node(graph, |edge| edge.kind);
    let live = graph.nodes.iter().filter(|node| node.live != Some(false));
    let nodes = live.map(|given| {
        let (inputs, site) = (inputs.remove(&given.id).unwrap_or_default(), positions.site(given));
        let mut node = operators::node(&given.title, inputs, !given.opinfo.contains("in, 0 v"), site);
        node.ty = without_addresses(&given.ty);
        add_origin(&mut node, &given.origin);
        Some((node_id(given.id)?, node))
    });
    let form = "TurboFan's sea of nodes. It has no blocks yet: these are the viewer's.";
    Some(PhaseGraph { nodes: nodes.collect::<Option<_>>()?, schedule: None, form })
}

/// `earlier` gives a node as the phase before left it. The text tells neither positions nor the kinds of inputs.
pub fn scheduled(text: &str, earlier: impl Fn(NodeId) -> Option<Node>) -> Option<PhaseGraph> {
    let (mut nodes, mut blocks) = (Vec::new(), Vec::<Vec<NodeId>>::new());
    let mut site = Site { body: 0, pc: usize::MAX };
    for line in text.lines() {
        if line.starts_with("--- BLOCK") {
            blocks.push(Vec::new());
        }
        let numbered = line.trim().split_once(": ").and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        let Some((number, rest)) = numbered else { continue };
        let (id, (title, inputs)) = (node_id(number)?, split_inputs(rest));
        let node = match earlier(id) {
            Some(node) if node.inputs.len() == inputs.len() => Node { inputs, ..node },
            Some(node) => node,
            // The scheduler has copied a pure node for one of its users.
            None => operators::node(title, [inputs, vec![], vec![], vec![]], true, site),
        };
        site = node.site;
        blocks.last_mut()?.push(id);
        nodes.push((id, node));
    }
    Some(PhaseGraph { nodes, schedule: Some(blocks), form: "TurboFan's schedule: each node has its place in a block." })
}

/// Splits a line such as "Phi[kRepWord32](4, 9, 15) : Range(0, 9)" into its operator and its inputs.
fn split_inputs(line: &str) -> (&str, Vec<NodeId>) {
    let head = line.split(" : ").next().and_then(|head| head.split(" -> B").next()).unwrap_or(line);
    let split = head.strip_suffix(')').and_then(|head| head.rsplit_once('(')).and_then(|(title, list)| {
        Some((title, list.split(", ").map(|number| number.parse().ok().map(NodeId)).collect::<Option<_>>()?))
    });
    split.unwrap_or((head, Vec::new()))
}

/// Turboshaft's blocks are not nodes, so each gets one as its head. `later` are the phases that follow in the file.
pub fn turboshaft(graph: &file::Graph, later: &[file::Phase], positions: &Positions) -> Option<PhaseGraph> {
    let column = |name: &str| -> FxHashMap<u32, &str> {
        let mut columns = later.iter().take_while(|phase| phase.kind == "turboshaft_custom_data");
        match columns.find(|phase| phase.name == name && phase.data_target == "operations").map(|phase| &phase.data) {
            Some(Data::Column(entries)) => entries.iter().map(|entry| (entry.key, entry.value.as_str())).collect(),
            _ => FxHashMap::default(),
        }
    };
    let [parameters, types, representations] = ["Properties", "Types", "Representations"].map(column);
    let titles: FxHashMap<i64, &str> = graph.nodes.iter().map(|node| (node.id.into(), node.title.as_str())).collect();
    let mut inputs = inputs_by_node(graph, |edge| match titles.get(&edge.source) {
        Some(&"FrameState") => EdgeKind::FrameState,
        _ => EdgeKind::Value,
    });
    let first_head = node_id(graph.nodes.iter().map(|node| node.id).max()?)?.0 + 1;
    let mut schedule: Vec<Vec<NodeId>> = (first_head..).take(graph.blocks.len()).map(|id| vec![NodeId(id)]).collect();
    for node in &graph.nodes {
        schedule.get_mut(node.block_id as usize)?.push(NodeId(node.id));
    }

    let mut nodes: FxHashMap<NodeId, Node> = FxHashMap::default();
    for given in &graph.nodes {
        let block = &schedule[given.block_id as usize];
        let ends_block = block.last() == Some(&NodeId(given.id));
        let mut inputs = inputs.remove(&given.id).unwrap_or_default();
        inputs[3].extend((ends_block || given.title == "Phi").then_some(block[0]));
        let text = |column: &FxHashMap<u32, &'_ str>| column.get(&given.id).copied().unwrap_or_default().to_owned();
        // The parameters of this one are a picture of its effects.
        let title =
            if given.title == "DidntThrow" { given.title.clone() } else { given.title.clone() + &text(&parameters) };
        let held_as = text(&representations);
        let mut node = operators::node(&title, inputs, held_as != "[]" && !ends_block, positions.site(given));
        (node.ty, node.held_as) = (text(&types), held_as.trim_matches(['[', ']']).into());
        if ends_block && node.opcode != Opcode::Branch {
            node.opcode = Opcode::Return;
        }
        add_origin(&mut node, &given.origin);
        nodes.insert(NodeId(given.id), node);
    }
    for block in &graph.blocks {
        let own = schedule.get(block.id as usize)?;
        let jumps = block.predecessors.iter().map(|&from| schedule.get(from as usize)?.last().copied());
        let jumps: Vec<NodeId> = jumps.collect::<Option<_>>()?;
        let site = own.get(1).map_or(Site { body: 0, pc: usize::MAX }, |first| nodes[first].site);
        let branch = jumps.first().and_then(|jump| nodes.get(jump)).filter(|jump| jump.opcode == Opcode::Branch);
        let opcode = match branch {
            _ if jumps.is_empty() => Opcode::Start,
            _ if block.kind == "LOOP" => Opcode::Loop,
            Some(branch) if jumps.len() == 1 && branch.detail.starts_with(&format!("B{},", block.id)) => Opcode::IfTrue,
            Some(_) if jumps.len() == 1 => Opcode::IfFalse,
            _ => Opcode::Merge,
        };
        let mut head = operators::node(&format!("Block[B{}]", block.id), [vec![], vec![], vec![], jumps], false, site);
        head.opcode = opcode;
        nodes.insert(own[0], head);
    }
    let form = "Turboshaft's graph of blocks. Each of its phases numbers the operations anew.";
    Some(PhaseGraph { nodes: nodes.into_iter().collect(), schedule: Some(schedule), form })
}
