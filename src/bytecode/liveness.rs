//! Which registers hold a value that may still be read, at each instruction.

use super::{FunctionCode, Op, Pc, Reg};

/// A set of registers, borrowed from an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegSet<'a>(pub(super) &'a [u64]);

impl<'a> RegSet<'a> {
    pub fn contains(self, register: Reg) -> bool {
        self.0[register.index() / 64] & bit(register) != 0
    }

    /// The members, in rising order.
    pub fn iter(self) -> impl Iterator<Item = Reg> + 'a {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| Reg((index * 64) as u16 + rest.trailing_zeros() as u16))
        })
    }
}

fn bit(register: Reg) -> u64 {
    1 << (register.index() % 64)
}

pub(super) fn insert(set: &mut [u64], register: Reg) {
    set[register.index() / 64] |= bit(register);
}

fn remove(set: &mut [u64], register: Reg) {
    set[register.index() / 64] &= !bit(register);
}

pub(super) fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

/// One set of registers for each instruction.
#[derive(Debug)]
struct SetTable {
    words_per_set: usize,
    words: Vec<u64>,
}

impl SetTable {
    fn new(code: &FunctionCode) -> Self {
        let words_per_set = usize::from(code.register_count).div_ceil(64);
        Self { words_per_set, words: vec![0; words_per_set * code.ops.len()] }
    }

    fn get(&self, pc: Pc) -> &[u64] {
        &self.words[pc.index() * self.words_per_set..][..self.words_per_set]
    }

    fn get_mut(&mut self, pc: Pc) -> &mut [u64] {
        &mut self.words[pc.index() * self.words_per_set..][..self.words_per_set]
    }
}

/// The live registers around each instruction of a function.
///
/// What a handler reads is live throughout its range, whether or not an instruction there can throw. The fixed
/// registers count like any other: they are live only where an instruction will read them.
#[derive(Debug)]
pub struct Liveness {
    live_in: SetTable,
    live_out: SetTable,
}

impl Liveness {
    pub fn new(code: &FunctionCode) -> Self {
        let mut liveness = Self { live_in: SetTable::new(code), live_out: SetTable::new(code) };
        let mut handlers = Vec::new();
        if !code.handlers.is_empty() {
            handlers.resize(code.ops.len(), None);
            for handler in code.handlers.iter().rev() {
                handlers[handler.start.index()..handler.end.index()].fill(Some(handler));
            }
        }
        let mut live = vec![0; liveness.live_in.words_per_set];
        let mut caught = live.clone();
        // Only back edges carry news against the direction of a pass.
        loop {
            for (pc, op) in code.instructions().rev() {
                live.fill(0);
                code.successors(pc).for_each(|successor| unite(&mut live, liveness.live_in.get(successor)));
                liveness.live_out.get_mut(pc).copy_from_slice(&live);
                if let Some(dst) = op.dst() {
                    remove(&mut live, dst);
                }
                if let Some(Some(handler)) = handlers.get(pc.index()) {
                    caught.copy_from_slice(liveness.live_in.get(handler.target));
                    remove(&mut caught, handler.exception);
                    unite(&mut live, &caught);
                    unite(liveness.live_out.get_mut(pc), &caught);
                }
                op.for_each_read(|register| insert(&mut live, register));
                liveness.live_in.get_mut(pc).copy_from_slice(&live);
            }
            let is_settled = |(pc, op)| match op {
                Op::JumpLoop { header } => liveness
                    .live_in
                    .get(header)
                    .iter()
                    .zip(liveness.live_out.get(pc))
                    .all(|(need, has)| need & !has == 0),
                _ => true,
            };
            if code.instructions().all(is_settled) {
                return liveness;
            }
        }
    }

    /// The registers needed to run the instruction at `pc` and all that follows.
    pub fn live_in(&self, pc: Pc) -> RegSet<'_> {
        RegSet(self.live_in.get(pc))
    }

    /// The registers needed once the instruction at `pc` has ended, by its successors or by its handler.
    ///
    /// If this has the instruction's `dst`, a frame suspended in it needs the old value only for the handler.
    pub fn live_out(&self, pc: Pc) -> RegSet<'_> {
        RegSet(self.live_out.get(pc))
    }
}
