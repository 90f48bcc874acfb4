//! The graph at one step as a reader sees it: cards of lines, nested in loops and inlined callees.
//!
//! Constants are written in place, and frame states and effect phis are left out. Text and pictures share this.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::blocks::{Block, arrange};
use super::quoting::shorten;
use super::replay::Differences;
use super::{Compilation, Difference, Node, Replay, Site, Snapshot};
use crate::ir::{NodeId, Opcode};

/// The graphs on both sides of a step, and how they differ.
pub struct Moment<'a> {
    pub step: usize,
    pub before: Snapshot<'a>,
    pub after: Snapshot<'a>,
    /// In the order of the nodes. Empty at the end of a phase, which shows the graph plainly.
    pub differences: Differences,
}

impl<'a> Moment<'a> {
    pub fn new(replay: &mut Replay, compilation: &'a Compilation, step: usize) -> Self {
        let ([before, after], differences) = replay.around(compilation, step);
        Self { step, before, after, differences }
    }

    pub fn compilation(&self) -> &'a Compilation {
        self.after.compilation
    }

    pub fn difference(&self, id: NodeId) -> Option<Difference> {
        self.differences.binary_search_by_key(&id, |&(id, _)| id).ok().map(|index| self.differences[index].1)
    }

    /// How many nodes differ in this way, leaving out frame states.
    pub fn count(&self, wanted: Difference) -> usize {
        let ids = self.differences.iter().filter(|&&(_, difference)| difference == wanted);
        ids.filter(|&&(id, _)| self.node(id).is_some_and(|node| !node.is_frame_state())).count()
    }

    /// A node that is alive, or that this step removed.
    pub fn node(&self, id: NodeId) -> Option<&'a Node> {
        self.after.get(id).or_else(|| self.before.get(id).filter(|_| self.difference(id).is_some()))
    }

    /// The nodes that are alive, and then those that this step removed.
    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &'a Node)> {
        let removed = self.differences.iter().filter(|(_, difference)| *difference == Difference::Removed);
        self.after.iter().chain(removed.filter_map(|&(id, _)| Some((id, self.before.get(id)?))))
    }

    /// A node's line: its name, operator, parameters, value inputs and type.
    pub fn line(&self, id: NodeId, node: &'a Node) -> SmallVec<[Word<'a>; 8]> {
        let word = |role, before, text, after| Word { role, before, text, after };
        let mut words = SmallVec::new();
        if node.has_value() {
            words.push(word(Role::Name(id), "v", "".into(), " ="));
        }
        words.push(word(Role::Operator, "", node.name().into(), ""));
        if !node.detail.is_empty() {
            words.push(word(Role::Detail, "[", shorten(&node.detail, 46), "]"));
        }
        for (index, &input) in node.values().iter().enumerate() {
            let comma = if index + 1 < node.values().len() { "," } else { "" };
            words.push(match self.node(input).filter(|input| input.opcode.is_constant()) {
                Some(constant) => word(Role::Constant(input), "", shorten(&constant.detail, 28), comma),
                None => word(Role::Input(input), "v", "".into(), comma),
            });
        }
        if !node.ty.is_empty() {
            words.push(word(Role::Type, ": ", shorten(&node.ty, 48), ""));
        }
        words
    }
}

/// A piece of a line, which is never broken. Every line is measured at each step, and only those in sight are written,
/// so it is kept in parts.
pub struct Word<'a> {
    pub role: Role,
    before: &'static str,
    text: Cow<'a, str>,
    after: &'static str,
}

impl Word<'_> {
    fn number(&self) -> Option<u32> {
        match self.role {
            Role::Name(id) | Role::Input(id) => Some(id.0),
            _ => None,
        }
    }

    /// How many characters it has.
    pub fn width(&self) -> usize {
        let digits = self.number().map_or(0, |number| number.max(1).ilog10() as usize + 1);
        self.before.len() + digits + self.text.chars().count() + self.after.len()
    }
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.number() {
            Some(number) => write!(out, "{}{number}{}", self.before, self.after),
            None => write!(out, "{}{}{}", self.before, self.text, self.after),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Name(NodeId),
    Operator,
    Detail,
    Input(NodeId),
    Constant(NodeId),
    Type,
}

/// Something that cards are nested in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Loop { header: usize, site: Site },
    Inlined { body: usize },
}

/// Consecutive lines of one block that lie in the same regions.
#[derive(Debug)]
pub struct Card {
    pub block: usize,
    /// Outermost first.
    pub regions: Vec<Region>,
    /// Whether the block starts here.
    pub is_first: bool,
    pub nodes: Vec<NodeId>,
}

/// The cards of a graph, in reading order.
pub struct Outline {
    pub blocks: Rc<[Block]>,
    pub cards: Vec<Card>,
}

fn has_line(node: &Node) -> bool {
    let is_plumbing = matches!(node.opcode, Opcode::EffectPhi | Opcode::Terminate);
    !(is_plumbing || node.is_frame_state() || node.opcode.is_constant())
}

impl Outline {
    pub fn new(moment: &Moment) -> Self {
        let blocks = match moment.compilation().schedule_at(moment.step) {
            Some(blocks) => arrange(&moment.after, Some(blocks)).into(),
            None => moment.after.blocks(),
        };
        let removed = removed_lines(moment);
        let mut cards: Vec<Card> = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            let mut current_body = None;
            let with_removed = |id: &NodeId| [*id].into_iter().chain(removed.get(id).into_iter().flatten().copied());
            for id in [block.head].iter().chain(&block.nodes).flat_map(with_removed) {
                let Some(node) = moment.node(id).filter(|node| has_line(node)) else { continue };
                let is_first = id == block.head;
                if current_body.replace(node.site.body) != Some(node.site.body) {
                    let regions = regions_of(&moment.after, &blocks, index, node.site.body);
                    match cards.last_mut().filter(|_| !is_first) {
                        Some(card) if card.regions == regions => {}
                        // The merge of a callee's returns takes no card of its own.
                        Some(card) if card.nodes.is_empty() && card.regions.starts_with(&regions) => {
                            card.regions = regions
                        }
                        _ => cards.push(Card { block: index, regions, is_first, nodes: Vec::new() }),
                    }
                }
                if let Some(card) = cards.last_mut().filter(|_| !is_first || node.opcode == Opcode::IfException) {
                    card.nodes.push(id);
                }
            }
        }
        Self { blocks, cards }
    }

    /// How control arrives at a block, such as "if v7 is true".
    pub fn heading(blocks: &[Block], graph: &Snapshot, block: usize) -> String {
        let Some(head) = graph.get(blocks[block].head) else { return String::new() };
        let split = head.controls().first().and_then(|&split| graph.get(split));
        let tested = split.and_then(|split| split.values().first()).map_or("it".into(), |&id| match graph.get(id) {
            Some(constant) if constant.opcode.is_constant() => shorten(&constant.detail, 16).into_owned(),
            _ => format!("v{}", id.0),
        });
        let name = |block: usize| format!("B{}", blocks[block].number);
        let sources = || blocks[block].predecessors.iter().map(|&block| name(block)).collect::<Vec<_>>();
        let how = match head.opcode {
            Opcode::Start => "start".into(),
            Opcode::IfTrue => format!("if {tested} is true"),
            Opcode::IfFalse => format!("if {tested} is false"),
            Opcode::IfValue => format!("if {tested} is {}", head.detail),
            Opcode::IfDefault => format!("if {tested} is anything else"),
            Opcode::IfSuccess => "if nothing was thrown".into(),
            Opcode::IfException => "if it threw".into(),
            Opcode::Merge | Opcode::Loop => format!("from {}", shorten(&sources().join(", "), 36)),
            _ => "never reached".into(),
        };
        format!("{}  {how}", name(block))
    }
}

/// The lines that the step removed, under the nearest earlier line that it kept.
fn removed_lines(moment: &Moment) -> FxHashMap<NodeId, Vec<NodeId>> {
    let mut removed: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    if moment.differences.iter().all(|&(_, difference)| difference != Difference::Removed) {
        return removed;
    }
    let mut kept = crate::ir::Graph::START;
    for block in moment.before.blocks().iter() {
        for &id in [block.head].iter().chain(&block.nodes) {
            match moment.after.get(id) {
                Some(node) if has_line(node) => kept = id,
                Some(_) => {}
                None => removed.entry(kept).or_default().push(id),
            }
        }
    }
    removed
}

/// The loops around a block and the inlined callees around a body, interleaved from the outside in.
fn regions_of(graph: &Snapshot, blocks: &[Block], block: usize, body: usize) -> Vec<Region> {
    let bodies = &graph.compilation.bodies;
    let add_callees = |regions: &mut Vec<Region>, body: usize| {
        let chain = std::iter::successors(Some(body), |&body| Some(bodies[body].call_site?.body));
        let callees = chain.filter(|&body| body != 0).map(|body| Region::Inlined { body });
        let missing: Vec<Region> = callees.filter(|callee| !regions.contains(callee)).collect();
        regions.extend(missing.into_iter().rev());
    };
    let loops = std::iter::successors(blocks[block].in_loop, |&header| blocks[header].outer_loop);
    let mut regions = Vec::new();
    for header in loops.take(blocks.len()).collect::<Vec<_>>().into_iter().rev() {
        if let Some(head) = graph.get(blocks[header].head) {
            add_callees(&mut regions, head.site.body);
            regions.push(Region::Loop { header, site: head.site });
        }
    }
    add_callees(&mut regions, body);
    regions
}

impl Region {
    /// Such as "loop on line 4".
    pub fn title(self, trace: &super::Trace, compilation: &Compilation) -> String {
        let (what, site) = match self {
            Region::Loop { site, .. } => ("loop".into(), Some(site)),
            Region::Inlined { body } => {
                let body = &compilation.bodies[body];
                (format!("{}, inlined", shorten(&body.label(), 28)), body.call_site)
            }
        };
        match site.and_then(|site| compilation.place(site)) {
            Some(place) => format!("{what} on line {}", trace.line(place)),
            None => what,
        }
    }
}
