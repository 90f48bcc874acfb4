//! One turn of a loop as terms: operators on other terms, each with how it differs from turn to turn.

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Graph, NodeId, Operator, Output, Rep, Type};

/// The number of a term. Inputs have lower ones, but for what a phi gets on its back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TermId(u32);

/// How a value differs between the turns that run together, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variation {
    /// It is known before the loop.
    Invariant,
    /// It is the same for them all.
    Uniform,
    /// It follows from the counters, so it is as cheap to compute again as to take out of a vector.
    Counted,
    Varying,
    /// It needs the result of the turn before.
    Serial,
}

/// Where a term's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// A node from before the loop.
    Outside(NodeId),
    Pure(Operator),
    /// It is computed by its step, and not when first needed.
    Read(Operator),
    /// A phi that moves by this much on each turn.
    Counter(i32),
    /// Any other phi, of the loop or of one within it.
    Carried,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub source: Source,
    pub inputs: SmallVec<[TermId; 3]>,
    pub rep: Rep,
    pub ty: Type,
    pub variation: Variation,
    /// The node that it stands for, or was made for.
    pub node: NodeId,
    /// It moves in equal steps without wrapping, so its first and last turn show its range.
    pub is_steady: bool,
}

/// A word as a sum of multiples of terms, modulo 2^32.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sum {
    /// In the order of their numbers. Each is a counter, or the same on all turns.
    pub parts: SmallVec<[(TermId, i32); 4]>,
    pub constant: i32,
    /// How far it moves on each turn.
    pub stride: i32,
}

impl Sum {
    /// `self + factor * other`.
    pub fn plus(mut self, other: &Sum, factor: i32) -> Sum {
        for &(term, count) in &other.parts {
            match self.parts.binary_search_by_key(&term, |&(part, _)| part) {
                Ok(place) => self.parts[place].1 = self.parts[place].1.wrapping_add(count.wrapping_mul(factor)),
                Err(place) => self.parts.insert(place, (term, count.wrapping_mul(factor))),
            }
        }
        self.parts.retain(|&mut (_, count)| count != 0);
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self.stride = self.stride.wrapping_add(other.stride.wrapping_mul(factor));
        self
    }
}

/// The terms of one loop. Equal pure ones are one.
#[derive(Default)]
pub(super) struct Terms {
    list: Vec<Term>,
    known: FxHashMap<(Source, SmallVec<[TermId; 3]>, Rep), TermId>,
    constants: FxHashMap<TermId, i32>,
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, term: TermId) -> &Term {
        &self.list[term.0 as usize]
    }
}

impl Terms {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Term> {
        self.list.iter()
    }

    /// The nodes from before the loop.
    pub fn outside_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.iter().filter_map(|term| if let Source::Outside(node) = term.source { Some(node) } else { None })
    }

    pub fn get_mut(&mut self, term: TermId) -> &mut Term {
        &mut self.list[term.0 as usize]
    }

    /// A term that is held as `rep`, and varies at least as much as its inputs do.
    pub fn add(&mut self, source: Source, inputs: &[TermId], rep: Rep, node: NodeId) -> TermId {
        let fresh = TermId(self.list.len() as u32);
        if matches!(source, Source::Outside(_) | Source::Pure(_)) {
            let term = *self.known.entry((source, inputs.into(), rep)).or_insert(fresh);
            if term != fresh {
                return term;
            }
        }
        let variation = Variation::Invariant;
        self.list.push(Term { source, inputs: inputs.into(), rep, ty: Type::ANY, variation, node, is_steady: false });
        self.raise(fresh);
        fresh
    }

    pub fn outside(&mut self, graph: &Graph, node: NodeId) -> TermId {
        let term = self.add(Source::Outside(node), &[], graph.rep(node), node);
        self.get_mut(term).ty = graph.ty(node);
        if let Operator::Int32Constant(word) = graph.op(node) {
            self.constants.insert(term, word);
        }
        term
    }

    /// `op`, held as it declares or else as its last input is.
    pub fn pure(&mut self, op: Operator, inputs: &[TermId]) -> TermId {
        let last = &self[inputs[inputs.len() - 1]];
        let rep = if let Output::Exactly(rep) = op.output() { rep } else { last.rep };
        let blamed = inputs.iter().map(|&input| &self[input]).max_by_key(|input| input.variation).unwrap_or(last).node;
        self.add(Source::Pure(op), inputs, rep, blamed)
    }

    pub fn constant(&self, term: TermId) -> Option<i32> {
        self.constants.get(&term).copied()
    }

    /// Makes `term` vary as much as its inputs call for, and tells whether that is more than before.
    fn raise(&mut self, term: TermId) -> bool {
        let inputs = self[term].inputs.iter().map(|&input| self[input].variation).max().unwrap_or(Variation::Invariant);
        let needed = match self[term].source {
            Source::Outside(_) | Source::Pure(_) => inputs,
            Source::Counter(_) => Variation::Counted,
            Source::Read(_) | Source::Carried if inputs == Variation::Counted => Variation::Varying,
            Source::Read(_) | Source::Carried => inputs.max(Variation::Uniform),
        };
        let variation = &mut self.get_mut(term).variation;
        std::mem::replace(variation, needed.max(*variation)) < needed
    }

    /// Brings the variations up to date, after the phis from `first` on have got their back edges.
    pub fn settle(&mut self, first: TermId) {
        while (first.0..self.list.len() as u32).fold(false, |has_changed, term| self.raise(TermId(term)) | has_changed)
        {
        }
    }

    /// How long after the turn before `term` is ready at the earliest, in the units of [`cost_of`].
    pub fn delay_of(&self, term: TermId) -> u32 {
        let mut delays = vec![0; term.0 as usize + 1];
        for (index, term) in self.list[..delays.len()].iter().enumerate() {
            if let (Source::Pure(op), Variation::Serial) = (term.source, term.variation) {
                let own = if term.rep == Rep::Float64 || op == Operator::Int32Mul { 8 } else { 4 } * cost_of(op);
                delays[index] = own + term.inputs.iter().map(|input| delays[input.0 as usize]).max().unwrap_or(0);
            }
        }
        delays[term.0 as usize]
    }

    /// The word `term` as a sum, if it moves by the same amount on each turn.
    pub fn as_sum(&self, term: TermId) -> Option<Sum> {
        const MAX_DEPTH: u32 = 8;
        self.sum_within(term, MAX_DEPTH)
    }

    fn sum_within(&self, term: TermId, depth: u32) -> Option<Sum> {
        let Term { source, ref inputs, variation, .. } = self[term];
        let input = |index: usize| self.sum_within(inputs[index], depth.checked_sub(1)?);
        let whole = |stride| Sum { parts: smallvec::smallvec![(term, 1)], constant: 0, stride };
        let taken_apart = || match source {
            Source::Outside(_) => self.constant(term).map(|constant| Sum { constant, ..Sum::default() }),
            Source::Counter(step) => Some(whole(step)),
            Source::Pure(Operator::NumberToInt32 | Operator::NumberToUint32) => input(0),
            Source::Pure(Operator::Int32Add) => Some(input(0)?.plus(&input(1)?, 1)),
            Source::Pure(Operator::Int32Sub) => Some(input(0)?.plus(&input(1)?, -1)),
            Source::Pure(Operator::Int32Mul) => Some(Sum::default().plus(&input(0)?, self.constant(inputs[1])?)),
            Source::Pure(Operator::Word32Shl) => {
                Some(Sum::default().plus(&input(0)?, 1i32.wrapping_shl(self.constant(inputs[1])? as u32)))
            }
            _ => None,
        };
        taken_apart().or_else(|| (variation <= Variation::Uniform).then(|| whole(0)))
    }
}

/// What a turn does in order.
pub(super) enum Step {
    Read(TermId),
    /// Ends the new loop if the condition holds on any turn. With `at_ends`, it then does on the first or the last.
    Bail {
        condition: TermId,
        at_ends: bool,
    },
    Loop(InnerLoop),
}

/// A loop within the turn, which makes the same turns in every lane.
pub(super) struct InnerLoop {
    pub head: NodeId,
    /// Each has its first and its next value as inputs.
    pub phis: Vec<TermId>,
    pub before_test: Vec<Step>,
    pub goes_on: TermId,
    pub body: Vec<Step>,
}

/// A store, which comes after all steps. Its last input is the value, and the one before that the index.
pub(super) struct Store {
    pub op: Operator,
    pub inputs: SmallVec<[TermId; 4]>,
    pub node: NodeId,
}

/// A variable of the loop.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub phi: NodeId,
    pub term: TermId,
    /// Its value on the next turn.
    pub next: TermId,
}

/// One turn, ready to be widened.
pub(super) struct Turn {
    pub head: NodeId,
    pub terms: Terms,
    pub counted: super::CountedLoop,
    pub variables: Vec<Variable>,
    /// Reads that the whole loop can share.
    pub preparations: Vec<TermId>,
    pub steps: Vec<Step>,
    pub stores: Vec<Store>,
    pub lane_count: u8,
    /// What the old loop spends on a turn, in the units of [`cost_of`].
    pub scalar_cost: u32,
}

/// How many turns an inner loop is taken to make.
pub(super) const INNER_TURNS: u32 = 16;

/// Roughly how long `op` keeps the processor busy, in twelfths of a cycle.
pub(super) fn cost_of(op: Operator) -> u32 {
    use Operator::*;
    match op {
        NumberToInt32 | NumberToUint32 | TypeGuard(_) | Phi | Safepoint => 0,
        Int32Div | Int32Mod | Uint32Div | Uint32Mod | Int64Mod => 12,
        Float64Div => 54,
        NumberSqrt => 90,
        StoreTypedElement(_) | StoreElement(_) | VectorLane(_) | Change { from: Rep::Int32, to: Rep::Float64 } => 6,
        LoadTypedElement(_) | LoadElement(_) | Float64Add | Float64Sub | Float64Mul | Branch(_) => 4,
        _ => 3,
    }
}
