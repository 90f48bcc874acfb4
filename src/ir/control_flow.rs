//! The blocks of a graph, with their order, dominators, loops and effects.
//!
//! Every projection starts a block, so no edge is critical. Only what End reaches counts.

use std::cell::{Cell, RefCell};
use std::ops::{Index, Range};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Effects, Graph, Hint, NodeId, Opcode, Operator};

/// A block's position in reverse postorder. Loops are contiguous, and end with their back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);
    pub(super) const NONE: BlockId = BlockId(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn known(self) -> Option<BlockId> {
        (self != BlockId::NONE).then_some(self)
    }
}

/// A stretch of straight-line control.
#[derive(Clone, Debug)]
pub struct Block {
    /// Start, a Merge, a Loop or a projection. An IfException has a value.
    pub head: NodeId,
    /// A branch, a switch, an exit, or a call with an exception edge. Without one, the block jumps to its successor.
    pub terminator: Option<NodeId>,
    /// The nearest block that all paths to this one go through. The entry names itself.
    pub dominator: BlockId,
    /// The header of the innermost loop. A header names itself.
    pub loop_header: Option<BlockId>,
    pub loop_depth: u32,
    /// It handles an exception, is the unlikely side of a branch, or leads only to a throw or a deoptimization.
    pub is_cold: bool,
    is_loop_header: bool,
    predecessors: SmallVec<[BlockId; 4]>,
    successors: SmallVec<[BlockId; 4]>,
    /// Its place among the predecessors of the merge or loop that it jumps to.
    predecessor_index: u32,
    /// The preorder numbers of the blocks that it dominates, its own first.
    dominated: Range<u32>,
    effects: Range<u32>,
}

impl Block {
    fn new(head: NodeId) -> Self {
        Block {
            head,
            terminator: None,
            dominator: BlockId::ENTRY,
            loop_header: None,
            loop_depth: 0,
            is_cold: false,
            is_loop_header: false,
            predecessors: SmallVec::new(),
            successors: SmallVec::new(),
            predecessor_index: 0,
            dominated: 0..1,
            effects: 0..0,
        }
    }

    pub fn is_loop_header(&self) -> bool {
        self.is_loop_header
    }

    fn forward_predecessors(&self) -> &[BlockId] {
        if self.is_loop_header { &self.predecessors[..1] } else { &self.predecessors }
    }
}

/// The control flow of a graph at one moment.
#[derive(Clone, Debug)]
pub struct ControlFlow {
    blocks: Vec<Block>,
    pub(super) node_blocks: Vec<BlockId>,
    effects: Vec<NodeId>,
}

impl Index<BlockId> for ControlFlow {
    type Output = Block;

    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

/// How much of an analysis the edits since have made untrue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Staleness {
    #[default]
    Fresh,
    Effects,
    Blocks,
}

/// The latest analysis of a graph. Most passes leave the blocks as they are.
#[derive(Clone, Debug, Default)]
pub(super) struct FlowCache {
    latest: RefCell<Option<Rc<ControlFlow>>>,
    staleness: Cell<Staleness>,
}

impl FlowCache {
    #[inline]
    pub fn outdate(&mut self, staleness: Staleness) {
        self.staleness.set(self.staleness.get().max(staleness));
    }
}

impl Graph {
    /// The control flow as it is now. No live node may have Dead as its effect or control.
    pub fn control_flow(&self) -> Rc<ControlFlow> {
        let flow = match (self.flow.latest.take(), self.flow.staleness.take()) {
            (Some(flow), Staleness::Fresh) => flow,
            (Some(mut flow), Staleness::Effects) => {
                Rc::make_mut(&mut flow).order_effects(self);
                flow
            }
            _ => Rc::new(ControlFlow::new(self)),
        };
        self.flow.latest.replace(Some(flow.clone()));
        flow
    }

    /// The same, for a caller that extends it.
    pub(super) fn take_control_flow(&self) -> ControlFlow {
        let flow = self.control_flow();
        self.flow.latest.take();
        let mut flow = Rc::unwrap_or_clone(flow);
        flow.node_blocks.resize(self.node_count(), BlockId::NONE);
        flow
    }
}

impl ControlFlow {
    fn new(graph: &Graph) -> Self {
        let node_blocks = vec![BlockId::NONE; graph.node_count()];
        let mut flow = ControlFlow { blocks: Vec::with_capacity(32), node_blocks, effects: Vec::new() };
        flow.find_blocks(graph);
        let mut order = flow.order(graph);
        if flow.blocks.iter().any(Block::is_loop_header) {
            flow.find_loops(&order);
            order = flow.order(graph);
        }
        flow.renumber(&order);
        flow.find_dominators();
        flow.find_cold_blocks(graph);
        flow.order_effects(graph);
        flow
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// All blocks, in order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + Clone + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// In the order of the merge's inputs. A loop has its entry, then its back edge.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self[block].predecessors
    }

    /// True then false, success then exception, or a switch's values in rising order and then its default.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self[block].successors
    }

    /// Which input of its successor's phis `block` supplies.
    #[inline]
    pub fn predecessor_index(&self, block: BlockId) -> usize {
        self[block].predecessor_index as usize
    }

    /// Whether every path to `block` goes through `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self[dominator].dominated.contains(&self[block].dominated.start)
    }

    /// The nearest block that dominates both.
    #[inline]
    pub fn common_dominator(&self, first: BlockId, second: BlockId) -> BlockId {
        let (mut earlier, later) = (first.min(second), first.max(second));
        while !self.dominates(earlier, later) {
            earlier = self[earlier].dominator;
        }
        earlier
    }

    /// The blocks of the loop that starts at `header`, inner loops included.
    pub fn loop_blocks(&self, header: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<> {
        (header.0..self.predecessors(header)[1].0 + 1).map(BlockId)
    }

    /// Whether `block` is part of the loop that starts at `header`.
    #[inline]
    pub fn loop_contains(&self, header: BlockId, block: BlockId) -> bool {
        (header..=self.predecessors(header)[1]).contains(&block)
    }

    /// The header of the loop around the one that starts at `header`.
    pub fn outer_loop(&self, header: BlockId) -> Option<BlockId> {
        self[self.predecessors(header)[0]].loop_header
    }

    /// The headers of the loops that `block` is part of, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self[block].loop_header, |&header| self.outer_loop(header))
    }

    /// The effectful nodes of `block` in order. The last may be its terminator.
    #[inline]
    pub fn effects(&self, block: BlockId) -> &[NodeId] {
        let Range { start, end } = self[block].effects;
        &self.effects[start as usize..end as usize]
    }

    /// The block of a control node, an effectful node or an effect phi; in a schedule, of any placed node.
    #[inline]
    pub fn block_of(&self, node: NodeId) -> Option<BlockId> {
        self.node_blocks.get(node.index())?.known()
    }

    fn block_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }

    /// Walks the control edges back from End. Blocks are numbered as they are found.
    fn find_blocks(&mut self, graph: &Graph) {
        let mut chain = Vec::new();
        self.enclosing_block(graph, Graph::START, &mut chain);
        for &exit in graph.controls(Graph::END) {
            let block = self.enclosing_block(graph, exit, &mut chain);
            if graph.opcode(exit) != Opcode::Terminate {
                self.block_mut(block).terminator = Some(exit);
            }
        }
        let mut block = BlockId::ENTRY;
        while let Some(&Block { head, .. }) = self.blocks.get(block.index()) {
            let is_join = matches!(graph.opcode(head), Opcode::Merge | Opcode::Loop);
            self.block_mut(block).is_loop_header = graph.opcode(head) == Opcode::Loop;
            for (index, &control) in graph.controls(head).iter().enumerate() {
                let predecessor = self.enclosing_block(graph, control, &mut chain);
                self.block_mut(block).predecessors.push(predecessor);
                let predecessor = self.block_mut(predecessor);
                predecessor.successors.push(block);
                predecessor.predecessor_index = index as u32;
                predecessor.terminator = (!is_join).then_some(control);
            }
            block.0 += 1;
        }
        for block in self.blocks() {
            if self[block].successors.len() < 2 {
                continue;
            }
            let mut successors = std::mem::take(&mut self.block_mut(block).successors);
            successors.sort_unstable_by_key(|&successor| match graph.op(self[successor].head) {
                Operator::IfValue(value) => i64::from(value),
                Operator::IfTrue | Operator::IfSuccess => 0,
                _ => i64::MAX,
            });
            self.block_mut(block).successors = successors;
        }
    }

    /// The block of the control node `node`, which is made if this is the first time that its head is reached.
    fn enclosing_block(&mut self, graph: &Graph, mut node: NodeId, chain: &mut Vec<NodeId>) -> BlockId {
        use Opcode::*;
        let block = loop {
            if let Some(block) = self.block_of(node) {
                break block;
            }
            chain.push(node);
            let is_head = match graph.opcode(node) {
                Start | Merge | Loop | IfTrue | IfFalse | IfValue | IfDefault | IfException => true,
                IfSuccess => graph.projection(graph.control(node), IfException).is_some(),
                Dead => unreachable!("dead control is removed before blocks are made"),
                _ => false,
            };
            if is_head {
                self.blocks.push(Block::new(node));
                break BlockId(self.blocks.len() as u32 - 1);
            }
            node = graph.control(node);
        };
        chain.drain(..).for_each(|node| self.node_blocks[node.index()] = block);
        block
    }

    /// Sorts the blocks topologically, and finishes each loop that is known before it leaves it.
    /// Of two successors, the one whose head was made first comes first, which is the order of the source.
    fn order(&self, graph: &Graph) -> Vec<BlockId> {
        let count = self.blocks.len();
        let mut waiting: Vec<u32> = self.blocks.iter().map(|block| block.forward_predecessors().len() as u32).collect();
        // One linked stack of ready blocks for each loop, and the last for those outside any.
        let (mut ready, mut below) = (vec![BlockId::NONE; count + 1], vec![BlockId::NONE; count]);
        let stack_of = |header: Option<BlockId>| header.map_or(count, BlockId::index);
        let around = |block: BlockId| match self[block].is_loop_header {
            true => self.outer_loop(block),
            false => self[block].loop_header,
        };
        let (mut order, mut current) = (Vec::with_capacity(count), None);
        ready[count] = BlockId::ENTRY;
        loop {
            let Some(block) = ready[stack_of(current)].known() else {
                let Some(finished) = current else { return order };
                current = around(finished);
                continue;
            };
            ready[stack_of(current)] = below[block.index()];
            order.push(block);
            current = self[block].loop_header;
            let mut successors = SmallVec::<[BlockId; 4]>::from_slice(self.successors(block));
            successors.sort_unstable_by_key(|&successor| {
                let head = self[successor].head;
                std::cmp::Reverse((graph.opcode(head) == Opcode::IfException, head))
            });
            for successor in successors {
                let waiting = &mut waiting[successor.index()];
                if *waiting == 1 {
                    below[successor.index()] = std::mem::replace(&mut ready[stack_of(around(successor))], successor);
                }
                *waiting = waiting.saturating_sub(1);
            }
        }
    }

    /// Gives each block its innermost loop, by walking back from each back edge.
    fn find_loops(&mut self, order: &[BlockId]) {
        let mut pending = Vec::new();
        for &header in order.iter().rev() {
            if !self[header].is_loop_header {
                continue;
            }
            self.block_mut(header).loop_header = Some(header);
            pending.push(self.predecessors(header)[1]);
            while let Some(block) = pending.pop() {
                match self[block].loop_header {
                    None => {
                        self.block_mut(block).loop_header = Some(header);
                        pending.extend_from_slice(self.predecessors(block));
                    }
                    Some(inner) if inner != header => pending.push(self.predecessors(inner)[0]),
                    Some(_) => {}
                }
            }
        }
    }

    fn renumber(&mut self, order: &[BlockId]) {
        assert_eq!(order.len(), self.blocks.len(), "every block is reached from Start");
        let mut numbers = vec![BlockId::NONE; order.len()];
        order.iter().zip(self.blocks()).for_each(|(old, new)| numbers[old.index()] = new);
        let renumber = |block: &mut BlockId| *block = numbers.get(block.index()).copied().unwrap_or(BlockId::NONE);
        let take = |&old| std::mem::replace(self.block_mut(old), Block::new(Graph::DEAD));
        self.blocks = order.iter().map(take).collect();
        for block in &mut self.blocks {
            block.predecessors.iter_mut().chain(&mut block.successors).chain(&mut block.loop_header).for_each(renumber);
        }
        self.node_blocks.iter_mut().for_each(renumber);
    }

    fn find_dominators(&mut self) {
        for block in self.blocks().skip(1) {
            let meet = |mut first: BlockId, mut second: BlockId| {
                while first != second {
                    (first, second) = (first.min(second), self[first.max(second)].dominator);
                }
                first
            };
            // Latest first, so that the many edges into a handler walk their common chain only once.
            let dominator = self[block].forward_predecessors().iter().copied().rev().reduce(meet);
            let loop_depth = match self[block].loop_header {
                Some(header) if header == block => self[self.predecessors(block)[0]].loop_depth + 1,
                Some(header) => self[header].loop_depth,
                None => 0,
            };
            let block = self.block_mut(block);
            (block.dominator, block.loop_depth) = (dominator.unwrap_or(BlockId::ENTRY), loop_depth);
        }
        for block in self.blocks().skip(1).rev() {
            self.block_mut(self[block].dominator).dominated.end += self[block].dominated.end;
        }
        let mut next_free = vec![1; self.blocks.len()];
        for block in self.blocks().skip(1) {
            let (size, free) = (self[block].dominated.end, &mut next_free[self[block].dominator.index()]);
            let start = std::mem::replace(free, *free + size);
            self.block_mut(block).dominated = start..start + size;
            next_free[block.index()] = start + 1;
        }
    }

    fn find_cold_blocks(&mut self, graph: &Graph) {
        for block in self.blocks().skip(1).rev() {
            let Block { head, terminator, ref successors, .. } = self[block];
            let is_unlikely = match graph.opcode(head) {
                Opcode::IfException => true,
                Opcode::IfTrue => graph.op(graph.control(head)) == Operator::Branch(Hint::False),
                Opcode::IfFalse => graph.op(graph.control(head)) == Operator::Branch(Hint::True),
                _ => false,
            };
            let returns = terminator.is_some_and(|exit| graph.opcode(exit) == Opcode::Return);
            self.block_mut(block).is_cold =
                is_unlikely || (!returns && successors.iter().all(|&successor| self[successor].is_cold));
        }
        for block in self.blocks().skip(1) {
            let follows_cold = self[block].forward_predecessors().iter().all(|&predecessor| self[predecessor].is_cold);
            self.block_mut(block).is_cold |= follows_cold;
        }
    }

    /// Walks the effect edges back from End, and lists each block's stretch of the chain.
    fn order_effects(&mut self, graph: &Graph) {
        self.node_blocks.resize(graph.node_count(), BlockId::NONE);
        self.blocks.iter_mut().for_each(|block| block.effects = 0..0);
        let mut is_seen = vec![false; graph.node_count()];
        let mut pending: Vec<NodeId> = graph.controls(Graph::END).to_vec();
        // Each node goes after its effect input, so any one block's nodes come out in order.
        let (mut found, mut chain) = (Vec::with_capacity(graph.node_count() / 2), Vec::new());
        while let Some(mut node) = pending.pop() {
            while !std::mem::replace(&mut is_seen[node.index()], true) && node != Graph::START {
                let block = self.block_of(node).or(self.block_of(graph.control(node))).expect("its control is live");
                self.node_blocks[node.index()] = block;
                if graph.opcode(node) == Opcode::EffectPhi {
                    pending.extend_from_slice(graph.effects(node));
                    break;
                }
                if graph.opcode(node).effects() != Effects::Control {
                    self.block_mut(block).effects.end += 1;
                    chain.push(node);
                }
                node = graph.effect(node);
            }
            found.extend(chain.drain(..).rev());
        }
        let mut start = 0;
        for block in &mut self.blocks {
            start += std::mem::replace(&mut block.effects, start..start).end;
        }
        self.effects = vec![Graph::DEAD; found.len()];
        for node in found {
            let end = &mut self.blocks[self.node_blocks[node.index()].index()].effects.end;
            self.effects[*end as usize] = node;
            *end += 1;
        }
    }
}
