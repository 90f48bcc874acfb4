//! The loops of a function: their ranges, their nesting, and the registers that each one assigns.

use super::liveness::{insert, unite};
use super::{FunctionCode, Op, Pc, RegSet};

/// The instructions from `header` to `back_edge`, both included.
#[derive(Debug)]
pub struct Loop {
    pub header: Pc,
    /// The loop's [`Op::JumpLoop`].
    pub back_edge: Pc,
    /// The position in [`Loops::all`] of the loop around this one.
    pub parent: Option<usize>,
    /// How many loops are around this one.
    pub depth: u32,
    assigned: Vec<u64>,
}

impl Loop {
    pub fn contains(&self, pc: Pc) -> bool {
        (self.header..=self.back_edge).contains(&pc)
    }

    /// The registers written anywhere inside, by an instruction or by catching an exception.
    pub fn assigned(&self) -> RegSet<'_> {
        RegSet(&self.assigned)
    }
}

/// All the loops of a function. No two share a header.
#[derive(Debug)]
pub struct Loops {
    loops: Vec<Loop>,
}

impl Loops {
    pub fn new(code: &FunctionCode) -> Self {
        let words = usize::from(code.register_count).div_ceil(64);
        let mut loops: Vec<Loop> = code
            .instructions()
            .filter_map(|(back_edge, op)| match op {
                Op::JumpLoop { header } => {
                    Some(Loop { header, back_edge, parent: None, depth: 0, assigned: vec![0; words] })
                }
                _ => None,
            })
            .collect();
        loops.sort_unstable_by_key(|found| found.header);

        let (mut current, mut upcoming) = (None::<usize>, 0);
        for (pc, op) in code.instructions() {
            if loops.get(upcoming).is_some_and(|next| next.header == pc) {
                loops[upcoming].parent = current;
                loops[upcoming].depth = current.map_or(0, |parent| loops[parent].depth + 1);
                current = Some(upcoming);
                upcoming += 1;
            }
            let Some(index) = current else { continue };
            if let Some(dst) = op.dst() {
                insert(&mut loops[index].assigned, dst);
            }
            if loops[index].back_edge == pc {
                current = loops[index].parent;
            }
        }

        let mut loops = Self { loops };
        for handler in &code.handlers {
            if let Some(index) = loops.innermost_index(handler.target) {
                insert(&mut loops.loops[index].assigned, handler.exception);
            }
        }
        for index in (0..loops.loops.len()).rev() {
            let (before, rest) = loops.loops.split_at_mut(index);
            if let Some(parent) = rest[0].parent {
                unite(&mut before[parent].assigned, &rest[0].assigned);
            }
        }
        loops
    }

    /// The loops in the order of their headers, so each comes before those inside it.
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    /// The loop whose first instruction is at `header`.
    pub fn with_header(&self, header: Pc) -> Option<&Loop> {
        self.loops.binary_search_by_key(&header, |found| found.header).ok().map(|index| &self.loops[index])
    }

    /// The loops that contain `pc`, from the innermost outwards.
    pub fn around(&self, pc: Pc) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.innermost_index(pc), |&index| self.loops[index].parent)
            .map(|index| &self.loops[index])
    }

    fn innermost_index(&self, pc: Pc) -> Option<usize> {
        let latest = self.loops.partition_point(|found| found.header <= pc).checked_sub(1);
        std::iter::successors(latest, |&index| self.loops[index].parent).find(|&index| self.loops[index].contains(pc))
    }
}
