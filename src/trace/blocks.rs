//! Arranges a snapshot into blocks for a reader: in source order, with each loop in one piece.
//!
//! This is not the compiler's scheduler. It accepts the half-reduced graphs between two steps, with their dead inputs
//! and loose ends, and it shows a pure node as late as its users allow. Once the compiler has scheduled the graph, its
//! places are used instead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Node, Snapshot};
use crate::ir::{NodeId, Opcode};

/// A straight run of nodes.
#[derive(Debug)]
pub struct Block {
    /// What it is called: its position, or once the graph is scheduled, its number in the listing.
    pub number: usize,
    /// The control node that starts it.
    pub head: NodeId,
    /// Its other nodes in order, constants and frame states included.
    pub nodes: Vec<NodeId>,
    /// The block of each control input of the head.
    pub predecessors: Vec<usize>,
    /// The first block of the innermost loop that it is part of, which may be itself.
    pub in_loop: Option<usize>,
    /// For the first block of a loop, that of the loop around it.
    pub outer_loop: Option<usize>,
}

/// The blocks of `graph`, in reading order. `schedule` is the compiler's, if it has made one yet.
pub fn arrange(graph: &Snapshot, schedule: Option<&[Vec<NodeId>]>) -> Vec<Block> {
    let heads = find_heads(graph);
    let by_id: Vec<NodeId> = graph.iter().map(|(id, _)| id).filter(|&id| heads[id.index()] == Some(id)).collect();
    let (unordered, homes) = make_blocks(graph, &heads, &by_id);
    let ordered: Vec<NodeId> = reading_order(graph, &unordered, &homes).iter().map(|&block| by_id[block]).collect();
    let (mut blocks, mut homes) = make_blocks(graph, &heads, &ordered);

    let mut ranks = vec![usize::MAX; graph.capacity()];
    for (number, nodes) in schedule.unwrap_or_default().iter().enumerate() {
        let home = nodes.iter().find_map(|id| *homes.get(id.index())?);
        if let Some(home) = home {
            blocks[home].number = number;
        }
        for (rank, id) in nodes.iter().enumerate().filter(|(_, id)| graph.get(**id).is_some()) {
            homes[id.index()] = homes[id.index()].or(home);
            ranks[id.index()] = rank;
        }
    }
    place_floating_nodes(graph, &blocks, &mut homes);
    fill_blocks(graph, &mut blocks, &homes, &ranks);
    blocks
}

fn starts_block(node: &Node) -> bool {
    use Opcode::*;
    matches!(
        node.opcode,
        Start | Dead | Merge | Loop | IfTrue | IfFalse | IfValue | IfDefault | IfSuccess | IfException
    )
}

/// Whether control leaves the block at this node in a way of its own.
pub fn ends_block(node: &Node) -> bool {
    matches!(node.opcode, Opcode::Branch | Opcode::Switch | Opcode::Return | Opcode::Throw | Opcode::Deoptimize)
}

/// For each node with a place of its own, the head of its block.
fn find_heads(graph: &Snapshot) -> Vec<Option<NodeId>> {
    let mut heads = vec![None; graph.capacity()];
    let mut seen = vec![false; graph.capacity()];
    let mut path = Vec::new();
    for (start, _) in graph.iter().filter(|(_, node)| node.opcode != Opcode::End) {
        let mut next = Some(start);
        let head = loop {
            let Some((id, node)) = next.and_then(|id| Some((id, graph.get(id)?))) else { break None };
            if std::mem::replace(&mut seen[id.index()], true) {
                break heads[id.index()];
            }
            path.push(id);
            if starts_block(node) {
                break Some(id);
            }
            next = node.controls().first().copied();
        };
        path.drain(..).for_each(|id| heads[id.index()] = head);
    }
    heads
}

/// Empty blocks with these heads, and the block of each node that has a place of its own.
fn make_blocks(graph: &Snapshot, heads: &[Option<NodeId>], order: &[NodeId]) -> (Vec<Block>, Vec<Option<usize>>) {
    let mut numbers = vec![None; graph.capacity()];
    order.iter().enumerate().for_each(|(number, head)| numbers[head.index()] = Some(number));
    let homes: Vec<Option<usize>> = heads.iter().map(|&head| numbers[head?.index()]).collect();
    let block = |&head: &NodeId| {
        let controls = graph.get(head).map_or(&[][..], Node::controls);
        let predecessors = controls.iter().filter_map(|control| *homes.get(control.index())?).collect();
        Block {
            number: numbers[head.index()].unwrap_or_default(),
            head,
            nodes: Vec::new(),
            predecessors,
            in_loop: None,
            outer_loop: None,
        }
    };
    let mut blocks: Vec<Block> = order.iter().map(block).collect();
    find_loops(graph, &mut blocks);
    (blocks, homes)
}

/// A loop is what leads to its back edge without passing its head. Smaller loops lie inside larger ones.
fn find_loops(graph: &Snapshot, blocks: &mut [Block]) {
    let mut loops = Vec::new();
    let mut reached_from = vec![None; blocks.len()];
    for header in (0..blocks.len()).filter(|&block| graph.is(blocks[block].head, Opcode::Loop)) {
        reached_from[header] = Some(header);
        let mut members = Vec::new();
        let mut pending: Vec<usize> = blocks[header].predecessors.iter().skip(1).copied().collect();
        while let Some(block) = pending.pop() {
            if reached_from[block].replace(header) != Some(header) && !graph.is(blocks[block].head, Opcode::Dead) {
                members.push(block);
                pending.extend(&blocks[block].predecessors);
            }
        }
        loops.push((header, members));
    }
    loops.sort_by_key(|(_, members)| Reverse(members.len()));
    for (header, members) in loops {
        let outer = blocks[header].in_loop;
        blocks[header].outer_loop = outer;
        blocks[header].in_loop = Some(header);
        for block in members {
            if blocks[block].in_loop == outer {
                blocks[block].in_loop = Some(header);
            }
        }
    }
}

/// Of the blocks whose predecessors are done, takes the earliest in the source, but finishes a loop that it has begun.
fn reading_order(graph: &Snapshot, blocks: &[Block], homes: &[Option<usize>]) -> Vec<usize> {
    let position = |node: &Node| {
        let mut pcs: Vec<usize> = graph.compilation.inlining_chain(node.site).map(|site| site.pc).collect();
        pcs.reverse();
        pcs
    };
    // The arms of a branch share the branch's position, so a block goes by the newest node in it.
    let mut newest = vec![None; blocks.len()];
    for (id, node) in graph.iter() {
        if let Some(block) = homes[id.index()] {
            newest[block] = Some(node);
        }
    }
    let entry = |block: usize| Reverse((newest[block].map(position), block));

    let mut successors = vec![Vec::new(); blocks.len()];
    let mut waiting = vec![0; blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        let forward = if block.in_loop == Some(index) { 1 } else { usize::MAX };
        for &predecessor in block.predecessors.iter().take(forward) {
            successors[predecessor].push(index);
            waiting[index] += 1;
        }
    }
    let outermost = blocks.len();
    let mut ready = vec![BinaryHeap::new(); outermost + 1];
    ready[outermost].extend((0..blocks.len()).filter(|&block| waiting[block] == 0).map(entry));
    let mut open = vec![outermost];
    let mut order = Vec::with_capacity(blocks.len());
    while let Some(&current) = open.last() {
        let Some(Reverse((_, block))) = ready[current].pop() else {
            open.pop();
            continue;
        };
        order.push(block);
        if blocks[block].in_loop == Some(block) {
            open.push(block);
        }
        for &next in &successors[block] {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                let Block { in_loop, outer_loop, .. } = blocks[next];
                let owner = if in_loop == Some(next) { outer_loop } else { in_loop };
                ready[owner.filter(|owner| open.contains(owner)).unwrap_or(outermost)].push(entry(next));
            }
        }
    }
    order.extend((0..blocks.len()).filter(|&block| waiting[block] > 0));
    order
}

/// Puts each node that has no block yet into the last block that lies on every path to its users.
fn place_floating_nodes(graph: &Snapshot, blocks: &[Block], homes: &mut [Option<usize>]) {
    let mut dominators = vec![0; blocks.len()];
    let common = |dominators: &[usize], mut a: usize, mut b: usize| {
        while a != b {
            (a, b) = (dominators[a.max(b)], a.min(b));
        }
        a
    };
    for (index, block) in blocks.iter().enumerate() {
        let earlier = block.predecessors.iter().copied().filter(|&predecessor| predecessor < index);
        dominators[index] = earlier.reduce(|a, b| common(&dominators, a, b)).unwrap_or(0);
    }

    let floats: Vec<bool> = homes.iter().map(Option::is_none).collect();
    let is_floating = |id: NodeId| graph.get(id).is_some_and(|node| floats[id.index()] && !node.opcode.is_constant());
    let mut inputs_first = Vec::new();
    let mut seen = vec![false; graph.capacity()];
    for (id, _) in graph.iter().filter(|&(id, _)| is_floating(id)) {
        visit_inputs_first(graph, id, is_floating, &mut seen, &mut inputs_first);
    }
    let fixed = graph.iter().map(|(id, _)| id).filter(|id| !floats[id.index()]);
    for user in fixed.chain(inputs_first.into_iter().rev()) {
        let Some(node) = graph.get(user).filter(|node| node.opcode != Opcode::End) else { continue };
        let home = *homes[user.index()].get_or_insert(0);
        for (index, &input) in node.inputs.iter().enumerate().filter(|&(_, &input)| is_floating(input)) {
            // A phi needs its input at the end of the matching predecessor.
            let predecessor = blocks.get(home).filter(|_| node.opcode == Opcode::Phi).map(|block| &block.predecessors);
            let needed = predecessor.and_then(|blocks| blocks.get(index)).copied().unwrap_or(home);
            let slot = &mut homes[input.index()];
            *slot = Some(slot.map_or(needed, |other| common(&dominators, other, needed)));
        }
    }
}

fn fill_blocks(graph: &Snapshot, blocks: &mut [Block], homes: &[Option<usize>], ranks: &[usize]) {
    let is_phi =
        |node: &Node| matches!(node.opcode, Opcode::Phi | Opcode::EffectPhi | Opcode::Parameter | Opcode::OsrValue);
    let stage = |node: &Node| (!is_phi(node), ends_block(node));
    let mut roots: Vec<(NodeId, &Node)> = graph.iter().filter(|(_, node)| !starts_block(node)).collect();
    roots.sort_by_key(|&(id, node)| (stage(node), ranks[id.index()], !node.opcode.effects().is_effectful()));
    let mut seen = vec![false; graph.capacity()];
    for (id, node) in roots {
        let home = homes[id.index()];
        let Some(block) = home.and_then(|home| blocks.get_mut(home)) else { continue };
        let is_local = |input: NodeId| !is_phi(node) && input != block.head && homes.get(input.index()) == Some(&home);
        visit_inputs_first(graph, id, is_local, &mut seen, &mut block.nodes);
    }
}

/// Appends `root` after those of its inputs, near and far, that are wanted and unseen. Effects come before values, so
/// that a value is listed next to its first use.
fn visit_inputs_first(
    graph: &Snapshot,
    root: NodeId,
    is_wanted: impl Fn(NodeId) -> bool,
    seen: &mut [bool],
    order: &mut Vec<NodeId>,
) {
    let inputs = |id| {
        let (values, rest) = graph.get(id).map_or((&[][..], &[][..]), |node| node.inputs.split_at(node.ends[1]));
        rest.iter().chain(values)
    };
    if std::mem::replace(&mut seen[root.index()], true) {
        return;
    }
    let mut stack = smallvec::SmallVec::<[_; 8]>::from_iter([(root, inputs(root))]);
    while let Some((id, remaining)) = stack.last_mut() {
        match remaining.find(|&&input| is_wanted(input) && !std::mem::replace(&mut seen[input.index()], true)) {
            Some(&input) => stack.push((input, inputs(input))),
            None => {
                order.push(*id);
                stack.pop();
            }
        }
    }
}
