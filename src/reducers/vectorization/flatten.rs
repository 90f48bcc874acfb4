//! Restates the turn of a loop as terms and steps. Both sides of a branch are computed, and a Select picks.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::Accesses;
use super::terms::{INNER_TURNS, InnerLoop, Source, Step, TermId, Terms, Turn, Variable, Variation, cost_of};
use super::{Attempt, CountedLoop, Reason, Refusal};
use crate::bytecode::ValueTest;
use crate::heap::Value;
use crate::ir::{BlockId, ControlFlow, Hint, Layer, NodeId, Opcode, Operator, Rep};
use crate::reducers::Reducing;
use crate::reducers::counted_loop::{is_invariant, step_of};

/// Larger turns are left alone.
const MAX_TERMS: usize = 400;
const MAX_NESTING: u32 = 2;
/// What a branch within the turn is taken to cost in mispredictions.
const COST_OF_DOUBT: u32 = 12;

pub(super) struct Flattener<'a, 'b> {
    pub cx: &'a mut Reducing<'b>,
    flow: &'a ControlFlow,
    header: BlockId,
    pub terms: Terms,
    pub steps: Vec<Step>,
    /// Bails that wait until all else is read.
    pub last_steps: Vec<Step>,
    pub accesses: Accesses,
    /// Whether the current block runs, unless it does on every turn.
    pub predicate: Option<TermId>,
    /// How many inner loops are around the current block.
    pub nesting: u32,
    predicates: FxHashMap<BlockId, Option<TermId>>,
    values: FxHashMap<NodeId, TermId>,
    scalar_cost: u32,
    /// How many pure nodes are being taken in.
    depth: usize,
}

pub(super) fn flatten(cx: &mut Reducing, flow: &ControlFlow, counted: CountedLoop) -> Attempt<Turn> {
    let (header, head) = (counted.header, flow[counted.header].head);
    let (terms, steps, last_steps, accesses, predicates, values) = Default::default();
    let (predicate, nesting, scalar_cost, depth) = Default::default();
    let mut turn = Flattener {
        cx,
        flow,
        header,
        terms,
        steps,
        last_steps,
        accesses,
        predicate,
        nesting,
        predicates,
        values,
        scalar_cost,
        depth,
    };

    let phis = turn.phis_of(head);
    for &phi in &phis {
        let step = step_of(turn.cx.graph, phi).filter(|_| turn.cx.graph.rep(phi) == Rep::Int32);
        let term = turn.open_phi(phi, step.map_or(Source::Carried, Source::Counter));
        match step {
            Some(_) => turn.terms.get_mut(term).is_steady = phi == counted.counter,
            None => turn.terms.get_mut(term).variation = Variation::Serial,
        }
    }
    if !turn.values.get(&counted.counter).is_some_and(|&counter| turn.terms[counter].is_steady) {
        return Err(Refusal(Reason::NotCounted, head));
    }
    turn.take_effects(header)?;
    turn.take_body(header)?;
    let mut variables = Vec::new();
    for phi in phis {
        variables.push(Variable { phi, term: turn.values[&phi], next: turn.term_for(turn.cx.graph.value(phi, 1))? });
    }
    let has_doubles = turn.terms.iter().any(|term| term.rep == Rep::Float64 && term.variation > Variation::Uniform);
    let lane_count = if has_doubles { 4 } else { 8 };
    let (preparations, stores) = turn.keep_turns_apart(lane_count, counted.step.signum())?;
    let Flattener { terms, mut steps, last_steps, scalar_cost, .. } = turn;
    steps.extend(last_steps);
    let scalar_cost = scalar_cost + 2 * cost_of(Operator::Branch(Hint::None));
    Ok(Turn { head, terms, counted, variables, preparations, steps, stores, lane_count, scalar_cost })
}

impl Flattener<'_, '_> {
    fn phis_of(&self, merge: NodeId) -> Vec<NodeId> {
        self.cx.graph.phis(merge).collect()
    }

    fn open_phi(&mut self, phi: NodeId, source: Source) -> TermId {
        let term = self.terms.add(source, &[], self.cx.graph.rep(phi), phi);
        self.terms.get_mut(term).ty = self.cx.graph.ty(phi);
        self.values.insert(phi, term);
        term
    }

    /// Counts `cost` towards the old loop, whose branches are taken to go either way.
    fn charge(&mut self, cost: u32) {
        self.scalar_cost += cost * INNER_TURNS.pow(self.nesting) / if self.predicate.is_some() { 3 } else { 1 };
    }

    /// Takes in the blocks of the loop at `header` that follow its test.
    fn take_body(&mut self, header: BlockId) -> Attempt<()> {
        let back_edge = self.flow.predecessors(header)[1];
        for block in self.flow.loop_blocks(header).skip(1) {
            let is_on_every_turn = self.flow.dominates(block, back_edge);
            if self.flow[block].loop_header == Some(header) {
                self.enter(block, header, is_on_every_turn)?;
                self.take_effects(block)?;
                self.take_exit(block, header)?;
            } else if self.flow[block].is_loop_header() && self.flow.outer_loop(block) == Some(header) {
                self.take_inner_loop(block, is_on_every_turn)?;
            }
        }
        self.predicate = None;
        Ok(())
    }

    /// Finds out when `block` runs, and what its phis are.
    fn enter(&mut self, block: BlockId, header: BlockId, is_on_every_turn: bool) -> Attempt<()> {
        let (head, predecessors) = (self.flow[block].head, self.flow.predecessors(block));
        let arrivals: SmallVec<[Option<TermId>; 4]> =
            predecessors.iter().map(|from| self.predicates.get(from).copied().flatten()).collect();
        self.predicate = match self.cx.graph.opcode(head) {
            _ if is_on_every_turn => None,
            Opcode::Merge => {
                let (always, mut arrivals) = (
                    self.bit(true),
                    arrivals.iter().map(|arrival| arrival.ok_or(Refusal(Reason::ScalarOperator, head))),
                );
                let first = arrivals.next().expect("a merge has an input")?;
                Some(
                    arrivals
                        .try_fold(first, |any, next| Ok(self.terms.pure(Operator::Select, &[any, always, next?])))?,
                )
            }
            _ if self.way_out(predecessors[0], header).is_some() => arrivals[0],
            _ => {
                self.predicate = arrivals[0];
                let condition = self.condition_for(head)?;
                Some(self.if_reached(condition))
            }
        };
        self.predicates.insert(block, self.predicate);
        for phi in self.phis_of(head) {
            let mut chosen = None;
            for (index, &arrival) in arrivals.iter().enumerate().rev() {
                let value = self.term_for(self.cx.graph.value(phi, index))?;
                chosen = Some(match chosen.zip(arrival) {
                    Some((other, arrival)) if other != value => self.terms.add(
                        Source::Pure(Operator::Select),
                        &[arrival, value, other],
                        self.cx.graph.rep(phi),
                        phi,
                    ),
                    _ => value,
                });
            }
            self.values.extend(chosen.map(|chosen| (phi, chosen)));
        }
        Ok(())
    }

    /// The condition under which a branch goes to `side`.
    fn condition_for(&mut self, side: NodeId) -> Attempt<TermId> {
        let condition = self.term_for(self.cx.graph.value(self.cx.graph.control(side), 0))?;
        Ok(if self.cx.graph.opcode(side) == Opcode::IfTrue { condition } else { self.not(condition) })
    }

    fn way_out(&self, block: BlockId, header: BlockId) -> Option<BlockId> {
        self.flow.successors(block).iter().copied().find(|&next| !self.flow.loop_contains(header, next))
    }

    fn take_exit(&mut self, block: BlockId, header: BlockId) -> Attempt<()> {
        let Some(branch) = self.flow[block].terminator else { return Ok(()) };
        if self.cx.graph.opcode(branch) != Opcode::Branch {
            return Err(Refusal(Reason::ScalarOperator, branch));
        }
        self.charge(cost_of(Operator::Branch(Hint::None)));
        match self.way_out(block, header) {
            Some(next) if self.flow.loop_contains(self.header, next) => {
                return Err(Refusal(Reason::IrregularInnerLoop, branch));
            }
            Some(next) => {
                let leaves = self.condition_for(self.flow[next].head)?;
                self.bail_if(leaves, false);
            }
            None => {
                let condition = self.term_for(self.cx.graph.value(branch, 0))?;
                self.charge(if self.terms[condition].variation > Variation::Counted { COST_OF_DOUBT } else { 0 });
            }
        }
        Ok(())
    }

    fn take_inner_loop(&mut self, header: BlockId, is_on_every_turn: bool) -> Attempt<()> {
        let head = self.flow[header].head;
        let irregular = Refusal(Reason::IrregularInnerLoop, head);
        let is_branch = self.flow[header].terminator.is_some_and(|test| self.cx.graph.opcode(test) == Opcode::Branch);
        let exit = self.way_out(header, header).filter(|_| is_branch && is_on_every_turn && self.nesting < MAX_NESTING);
        let exit = exit.ok_or(irregular)?;
        self.predicate = None;
        let mut phis = Vec::new();
        for phi in self.phis_of(head) {
            let first = self.term_for(self.cx.graph.value(phi, 0))?;
            phis.push(self.open_phi(phi, Source::Carried));
            self.terms.get_mut(phis[phis.len() - 1]).inputs.push(first);
        }
        let outer_steps = std::mem::take(&mut self.steps);
        self.nesting += 1;
        self.take_effects(header)?;
        let leaves = self.condition_for(self.flow[exit].head)?;
        let (goes_on, before_test) = (self.not(leaves), std::mem::take(&mut self.steps));
        self.charge(cost_of(Operator::Branch(Hint::None)));
        self.take_body(header)?;
        for &phi in &phis {
            let next = self.term_for(self.cx.graph.value(self.terms[phi].node, 1))?;
            self.terms.get_mut(phi).inputs.push(next);
        }
        self.nesting -= 1;
        phis.first().into_iter().for_each(|&first| self.terms.settle(first));
        let body = std::mem::replace(&mut self.steps, outer_steps);
        self.steps.push(Step::Loop(InnerLoop { head, phis, before_test, goes_on, body }));
        Ok(())
    }

    fn take_effects(&mut self, block: BlockId) -> Attempt<()> {
        for &node in self.flow.effects(block) {
            let op = self.cx.graph.op(node);
            // The new loop ends by itself, unless a loop within it does not.
            if op == Operator::Safepoint
                && self.flow.loop_blocks(self.header).all(|block| self.flow[block].loop_header == Some(self.header))
            {
                continue;
            }
            self.charge(cost_of(op));
            let inputs = self.inputs_of(node)?;
            let value = match op {
                Operator::LoadTypedElement(_) | Operator::LoadElement(_) => Some(self.load(node, &inputs)?),
                Operator::StoreTypedElement(_) | Operator::StoreElement(_) => {
                    self.store(node, &inputs).map(|()| None)?
                }
                Operator::LoadField(_) | Operator::CompareMaps(_) => Some(self.read_fixed(node, op, inputs[0])?),
                _ => self.check(node, &inputs)?,
            };
            self.values.extend(value.map(|value| (node, value)));
        }
        Ok(())
    }

    fn inputs_of(&mut self, node: NodeId) -> Attempt<SmallVec<[TermId; 4]>> {
        (0..self.cx.graph.values(node).len()).map(|index| self.term_for(self.cx.graph.value(node, index))).collect()
    }

    fn term_for(&mut self, node: NodeId) -> Attempt<TermId> {
        if let Some(&term) = self.values.get(&node) {
            return Ok(term);
        }
        if is_invariant(self.cx.graph, self.flow, self.header, node) {
            return Ok(self.terms.outside(self.cx.graph, node));
        }
        let op = self.cx.graph.op(node);
        if self.terms.iter().len() + self.depth > MAX_TERMS || !self.runs_anywhere(node) {
            return Err(Refusal(Reason::ScalarOperator, node));
        }
        self.charge(cost_of(op));
        self.depth += 1;
        let inputs = self.inputs_of(node)?;
        self.depth -= 1;
        let term = self
            .spell_out(op, &inputs)
            .unwrap_or_else(|| self.terms.add(Source::Pure(op), &inputs, self.cx.graph.rep(node), node));
        self.values.insert(node, term);
        Ok(term)
    }

    /// Whether the pure `node` is a few instructions that are harmless on any input.
    fn runs_anywhere(&self, node: NodeId) -> bool {
        use Operator::*;
        let graph = &*self.cx.graph;
        match graph.op(node) {
            Int32Div | Int32Mod | Uint32Div | Uint32Mod | Int64Mod => graph.opcode(graph.value(node, 1)).is_constant(),
            Change { from: Rep::Tagged, to } => matches!(to, Rep::Cell(_)),
            TruncateToWord32 { from } => from != Rep::Tagged,
            ObjectIs(test) => !matches!(test, ValueTest::Callable | ValueTest::Object),
            Float64Mod => false,
            NumberAbs | NumberFloor | NumberCeil | NumberTrunc | NumberRound | NumberFround | NumberSqrt
            | NumberMin | NumberMax => true,
            NumberToInt32 | NumberToUint32 | NumberToUint8Clamped | TypeGuard(_) => true,
            Select | BooleanNot | BooleanToNumber | ReferenceEqual => true,
            op => op.opcode().layer() == Layer::Machine && op.opcode().is_pure(),
        }
    }

    pub fn word(&mut self, word: i32) -> TermId {
        let node = self.cx.word(word);
        self.terms.outside(self.cx.graph, node)
    }

    pub fn double(&mut self, number: f64) -> TermId {
        let node = self.cx.constant_held_as(Value::double(number), Rep::Float64);
        self.terms.outside(self.cx.graph, node)
    }

    pub fn bit(&mut self, bit: bool) -> TermId {
        let node = self.cx.constant_held_as(bit.into(), Rep::Bit);
        self.terms.outside(self.cx.graph, node)
    }

    pub fn not(&mut self, condition: TermId) -> TermId {
        match self.terms[condition].source {
            Source::Pure(Operator::BooleanNot) => self.terms[condition].inputs[0],
            _ => self.terms.pure(Operator::BooleanNot, &[condition]),
        }
    }

    pub fn and(&mut self, first: TermId, second: TermId) -> TermId {
        let never = self.bit(false);
        self.terms.pure(Operator::Select, &[first, second, never])
    }

    fn if_reached(&mut self, condition: TermId) -> TermId {
        self.predicate.map_or(condition, |predicate| self.and(predicate, condition))
    }

    /// Ends the new loop if a turn reaches the current block, and `condition` holds.
    pub fn bail_if(&mut self, condition: TermId, at_ends: bool) {
        let is_uniform = |term: TermId| self.terms[term].variation <= Variation::Uniform;
        let at_ends = at_ends && self.predicate.is_none_or(is_uniform);
        let condition = self.if_reached(condition);
        self.steps.push(Step::Bail { condition, at_ends });
    }
}
