//! Places the floating nodes in blocks, and orders each block.
//!
//! A pure node goes as late as it can, just before its first use. It then leaves each loop that its inputs are
//! outside of, unless its block is cold or only frame states want it. Constants, frame states and object states
//! are not placed: their users materialize them.

use std::ops::Deref;

use super::{BlockId, ControlFlow, Effects, Graph, NodeId, Opcode};

/// A graph's nodes in the order in which they run.
#[derive(Clone, Debug)]
pub struct Schedule {
    flow: ControlFlow,
    nodes: Vec<NodeId>,
    /// For each block, where its phis, its body and its terminator start, and where that ends.
    bounds: Vec<[u32; 4]>,
}

impl Deref for Schedule {
    type Target = ControlFlow;

    fn deref(&self) -> &ControlFlow {
        &self.flow
    }
}

impl Schedule {
    pub fn new(graph: &Graph) -> Self {
        let flow = graph.take_control_flow();
        let mut placer = Placer {
            graph,
            notes: vec![Note::UNSEEN; graph.node_count()],
            lists: vec![[Graph::END; 2]; flow.block_count()],
            flow,
            floating: Vec::with_capacity(graph.node_count() / 2),
            fixed: Vec::with_capacity(graph.node_count() / 2),
            stack: Vec::new(),
        };
        placer.find_earliest_blocks();
        placer.choose_blocks();
        placer.order_blocks()
    }

    /// The value phis of `block`.
    pub fn phis(&self, block: BlockId) -> &[NodeId] {
        self.between(block, 0, 1)
    }

    /// What runs between the phis and the terminator. The entry's starts with the parameters.
    pub fn body(&self, block: BlockId) -> &[NodeId] {
        self.between(block, 1, 2)
    }

    /// The phis, the body and the terminator, but not the head.
    pub fn nodes(&self, block: BlockId) -> &[NodeId] {
        self.between(block, 0, 3)
    }

    #[inline]
    fn between(&self, block: BlockId, from: usize, to: usize) -> &[NodeId] {
        let bounds = &self.bounds[block.index()];
        &self.nodes[bounds[from] as usize..bounds[to] as usize]
    }
}

impl Opcode {
    /// Whether its nodes only describe a state for deoptimization.
    pub fn is_state(self) -> bool {
        matches!(self, Opcode::FrameState | Opcode::ObjectState)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unseen,
    /// It has a place of its own, or needs none.
    Fixed,
    Floating,
    Emitted,
}

/// What the placer knows of a node.
#[derive(Clone, Copy)]
struct Note {
    progress: Progress,
    /// Something other than a state needs its value.
    is_computed_with: bool,
    earliest: BlockId,
    /// What dominates all its uses so far, and in the end its block.
    latest: BlockId,
    /// The next in its block's list, or End.
    next: NodeId,
}

impl Note {
    const UNSEEN: Note = Note {
        progress: Progress::Unseen,
        is_computed_with: false,
        earliest: BlockId::ENTRY,
        latest: BlockId::NONE,
        next: Graph::END,
    };
}

const FIXED_LIST: usize = 0;
const FLOATING_LIST: usize = 1;

struct Placer<'a> {
    graph: &'a Graph,
    flow: ControlFlow,
    notes: Vec<Note>,
    /// For each block, the heads of two lists: its phis or parameters, and its floating nodes.
    lists: Vec<[NodeId; 2]>,
    /// Inputs before their users.
    floating: Vec<NodeId>,
    /// The nodes with a place of their own that may have values or a frame state as inputs.
    fixed: Vec<NodeId>,
    stack: Vec<(NodeId, usize)>,
}

impl Graph {
    /// The value inputs, then the frame state.
    #[inline]
    fn data_inputs(&self, node: NodeId) -> &[NodeId] {
        &self.inputs(node)[..self.values(node).len() + usize::from(self.frame_state(node).is_some())]
    }
}

impl Placer<'_> {
    fn find_earliest_blocks(&mut self) {
        for block in self.flow.blocks() {
            let effects = self.flow.effects(block);
            self.fixed.extend_from_slice(effects);
            self.fixed.extend(self.flow[block].terminator.filter(|last| effects.last() != Some(last)));
        }
        let mut next = 0;
        while let Some(&root) = self.fixed.get(next) {
            next += 1;
            self.stack.push((root, 0));
            while let Some(&mut (node, ref mut index)) = self.stack.last_mut() {
                if let Some(&input) = self.graph.data_inputs(node).get(*index) {
                    *index += 1;
                    if self.notes[input.index()].progress == Progress::Unseen {
                        self.discover(input);
                    }
                    continue;
                }
                self.stack.pop();
                if node != root {
                    // The inputs' blocks all dominate this node's uses, so the latest of them is the deepest.
                    let inputs = self.graph.data_inputs(node).iter().map(|input| self.notes[input.index()].earliest);
                    self.notes[node.index()].earliest = inputs.fold(self.notes[node.index()].earliest, BlockId::max);
                    self.floating.push(node);
                }
            }
        }
    }

    fn discover(&mut self, node: NodeId) {
        let opcode = self.graph.opcode(node);
        let pinned_to = |flow: &ControlFlow| flow.block_of(self.graph.control(node)).expect("live control has a block");
        let (progress, earliest) = match (opcode, opcode.effects()) {
            (Opcode::Phi | Opcode::Parameter | Opcode::OsrValue, _) => {
                let block = if opcode == Opcode::Phi { pinned_to(&self.flow) } else { BlockId::ENTRY };
                self.place(node, block, FIXED_LIST);
                self.fixed.push(node);
                (Progress::Fixed, block)
            }
            (_, Effects::Pinned) => (Progress::Floating, pinned_to(&self.flow)),
            (_, Effects::Pure) if !opcode.is_constant() => (Progress::Floating, BlockId::ENTRY),
            _ => (Progress::Fixed, self.flow.block_of(node).unwrap_or(BlockId::ENTRY)),
        };
        let note = &mut self.notes[node.index()];
        (note.progress, note.earliest) = (progress, earliest);
        if progress == Progress::Floating {
            self.stack.push((node, 0));
        }
    }

    fn place(&mut self, node: NodeId, block: BlockId, list: usize) {
        self.flow.node_blocks[node.index()] = block;
        self.notes[node.index()].next = std::mem::replace(&mut self.lists[block.index()][list], node);
    }

    fn choose_blocks(&mut self) {
        for node in std::mem::take(&mut self.fixed) {
            let (block, is_phi) = (self.flow.node_blocks[node.index()], self.graph.opcode(node) == Opcode::Phi);
            for (index, &input) in self.graph.data_inputs(node).iter().enumerate() {
                self.add_use(input, if is_phi { self.flow.predecessors(block)[index] } else { block }, true);
            }
        }
        while let Some(node) = self.floating.pop() {
            let Note { earliest, latest: mut block, is_computed_with, .. } = self.notes[node.index()];
            let is_state = self.graph.opcode(node).is_state();
            if !is_state {
                if is_computed_with {
                    block = self.hoist(block, earliest);
                }
                self.notes[node.index()].latest = block;
                self.place(node, block, FLOATING_LIST);
            }
            for &input in self.graph.data_inputs(node) {
                self.add_use(input, block, is_computed_with && !is_state);
            }
        }
    }

    #[inline]
    fn add_use(&mut self, node: NodeId, block: BlockId, is_computed_with: bool) {
        let note = &mut self.notes[node.index()];
        if note.progress == Progress::Floating {
            note.is_computed_with |= is_computed_with;
            note.latest = match note.latest {
                BlockId::NONE => block,
                latest => self.flow.common_dominator(latest, block),
            };
        }
    }

    fn hoist(&self, mut block: BlockId, earliest: BlockId) -> BlockId {
        while let Some(header) = self.flow[block].loop_header.filter(|&header| earliest < header) {
            if self.flow[block].is_cold && !self.flow[header].is_cold {
                break;
            }
            block = self.flow.predecessors(header)[0];
        }
        block
    }

    fn order_blocks(mut self) -> Schedule {
        let mut nodes = Vec::with_capacity(self.graph.node_count());
        let mut bounds = Vec::with_capacity(self.flow.block_count());
        for block in self.flow.blocks() {
            let start = nodes.len();
            let [mut fixed, mut floating] = self.lists[block.index()];
            while fixed != Graph::END {
                nodes.push(fixed);
                fixed = self.notes[fixed.index()].next;
            }
            nodes[start..].sort_unstable();
            let body = if block == BlockId::ENTRY { start } else { nodes.len() };
            let terminator = self.flow[block].terminator;
            for index in 0..self.flow.effects(block).len() {
                let effect = self.flow.effects(block)[index];
                if Some(effect) != terminator {
                    self.emit(effect, block, &mut nodes);
                }
            }
            // A condition that nothing else here needs stays next to its branch.
            let is_branch = |&node: &NodeId| self.graph.opcode(node) == Opcode::Branch;
            let condition = terminator.filter(is_branch).map(|branch| self.graph.value(branch, 0));
            while floating != Graph::END {
                if Some(floating) != condition && self.claim(floating, block) {
                    self.emit(floating, block, &mut nodes);
                }
                floating = self.notes[floating.index()].next;
            }
            terminator.into_iter().for_each(|terminator| self.emit(terminator, block, &mut nodes));
            let last = nodes.len() - usize::from(terminator.is_some());
            bounds.push([start, body, last, nodes.len()].map(|bound| bound as u32));
        }
        Schedule { flow: self.flow, nodes, bounds }
    }

    /// Whether `node` floats into `block` and has yet to be emitted. The caller then emits it.
    #[inline]
    fn claim(&mut self, node: NodeId, block: BlockId) -> bool {
        let note = &mut self.notes[node.index()];
        let is_due = note.progress == Progress::Floating && note.latest == block;
        if is_due {
            note.progress = Progress::Emitted;
        }
        is_due
    }

    /// Appends the floating nodes of `block` that `root` needs, and then `root`. Those for its state go first.
    fn emit(&mut self, root: NodeId, block: BlockId, nodes: &mut Vec<NodeId>) {
        self.stack.push((root, 0));
        if let Some(state) = self.graph.frame_state(root).filter(|&state| self.claim(state, block)) {
            self.stack.push((state, 0));
        }
        while let Some(&mut (node, ref mut index)) = self.stack.last_mut() {
            if let Some(&input) = self.graph.data_inputs(node).get(*index) {
                *index += 1;
                if self.claim(input, block) {
                    self.stack.push((input, 0));
                }
                continue;
            }
            self.stack.pop();
            if !self.graph.opcode(node).is_state() {
                nodes.push(node);
            }
        }
    }
}
