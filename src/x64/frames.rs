//! Decides where a function has a frame.
//!
//! A path that makes no call needs no frame and no stack check: its few spills go below the stack pointer. The check
//! comes before anything that a script could see, so running out of stack there is the same as doing so on entry.

use super::instruction::Op;
use super::program::{Instruction, Program, ProgramBlock, Span};
use crate::ir::Graph;

impl Program {
    /// Puts [`Op::EnterFrame`] and [`Op::LeaveFrame`] on the edges where the need for a frame changes.
    pub fn place_frames(&mut self) {
        let leads_to_call = self.spread(|block| block.calls, false);
        if !leads_to_call[0] {
            return;
        }
        let follows_effect = self.spread(|block| block.calls || block.writes, true);
        let needs_frame: Vec<bool> =
            leads_to_call.iter().zip(follows_effect).map(|(&leads, follows)| leads && follows).collect();
        let is_merge: Vec<bool> = self.blocks.iter().map(|block| block.predecessors.len() > 1).collect();
        let old = std::mem::take(&mut self.instructions);
        self.instructions.reserve(old.len() + 8);
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let instructions = &old[block.instructions.range()];
            let change = |from: bool, to: bool, beside: &Instruction| {
                let op = if to { Op::EnterFrame } else { Op::LeaveFrame };
                (from != to).then(|| Instruction::bare(op, beside.node))
            };
            let inside = needs_frame[index];
            // An edge is served at its end, unless it leads to a merge.
            block.has_frame = match block.predecessors[..] {
                [] => false,
                [only] => needs_frame[only.index()],
                _ => inside,
            };
            let after = match block.successors[..] {
                [only] if is_merge[only.index()] => needs_frame[only.index()],
                _ => inside,
            };
            // The arguments are fetched first, since whatever a poll runs may overwrite their buffer.
            let is_prologue = |instruction: &&Instruction| index == 0 && instruction.node == Graph::START;
            let prologue_length = instructions[..instructions.len() - 1].iter().take_while(is_prologue).count();
            let (prologue, rest) = instructions.split_at(prologue_length);
            let (last, body) = rest.split_last().expect("a block ends in a jump");
            let start = self.instructions.len();
            self.instructions.extend(prologue);
            self.instructions.extend(change(block.has_frame, inside, &rest[0]));
            self.instructions.extend(body);
            self.instructions.extend(change(inside, after, last));
            self.instructions.push(*last);
            block.instructions = Span::since(start, &self.instructions);
        }
    }

    /// The blocks that are seeds, or that come after one (or else before one).
    fn spread(&self, is_seed: impl Fn(&ProgramBlock) -> bool, is_forward: bool) -> Vec<bool> {
        let mut is_reached: Vec<bool> = self.blocks.iter().map(is_seed).collect();
        let mut pending: Vec<usize> = (0..self.blocks.len()).filter(|&index| is_reached[index]).collect();
        while let Some(index) = pending.pop() {
            let block = &self.blocks[index];
            let neighbours = if is_forward { &block.successors } else { &block.predecessors };
            let indices = neighbours.iter().map(|neighbour| neighbour.index());
            pending.extend(indices.filter(|&index| !std::mem::replace(&mut is_reached[index], true)));
        }
        is_reached
    }
}
