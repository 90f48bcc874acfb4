//! Writes the values, loads and stores of the wide loop, as vectors or turn by turn.

use super::super::terms::{Source, Store, Term, TermId, Variation};
use super::super::{Attempt, Reason, Refusal};
use super::{Form, Nodes, Widener};
use crate::ir::{Lanes, NodeId, Operator, Rep};

impl Widener<'_, '_> {
    /// The turn whose element is the first of a vector, if the elements at `address` lie side by side.
    fn first_of_row(&self, address: &[TermId]) -> Option<u8> {
        let (terms, direction) = (&self.turn.terms, self.turn.counted.step.signum());
        let (&index, storage) = address.split_last()?;
        let is_row = terms.as_sum(index)?.stride == direction
            && storage.iter().all(|&part| terms[part].variation <= Variation::Uniform);
        is_row.then(|| self.lane_of(0))
    }

    /// Lanes follow the order of memory, so those of a loop that counts down have its turns in reverse.
    fn lane_of(&self, turn: u8) -> u8 {
        if self.turn.counted.step > 0 { turn } else { self.count() - 1 - turn }
    }

    fn scalars(&mut self, terms: &[TermId], turn: u8) -> Attempt<Nodes> {
        terms.iter().map(|&term| self.scalar(term, turn)).collect()
    }

    pub(super) fn read(&mut self, read: TermId) -> Attempt<()> {
        let Term { source, ref inputs, rep, variation, node, .. } = self.turn.terms[read];
        let Source::Read(op) = source else { unreachable!("the step is a read") };
        // Its place may rest on a check that an earlier turn has yet to pass.
        if variation == Variation::Serial {
            return Err(Refusal(Reason::TurnsDependOnEachOther, node));
        }
        let has_plain_elements =
            matches!((op, rep), (Operator::LoadTypedElement(_), _) | (Operator::LoadElement(_), Rep::Float64));
        let row = self.lanes_for(rep).zip(self.first_of_row(inputs)).filter(|_| has_plain_elements);
        let turns = if variation <= Variation::Uniform || row.is_some() { 1 } else { self.count() };
        for turn in 0..turns {
            let values = self.scalars(inputs, row.map_or(turn, |(_, first)| first))?;
            self.cx.graph.current_origin = self.cx.graph.origin(node);
            let load = self.add(op, &values, row.map_or(rep, |(lanes, _)| Rep::Vector(lanes)));
            self.made.insert((read, row.map_or(Form::OnTurn(turn), |(lanes, _)| Form::InLanes(lanes))), load);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, Store { op, inputs, node }: &Store) -> Attempt<()> {
        let (&value, address) = inputs.split_last().expect("a store has a value");
        let Term { rep, variation, .. } = self.turn.terms[value];
        let row = self.lanes_for(rep).zip(self.first_of_row(address)).filter(|_| variation != Variation::Serial);
        if address.iter().any(|&part| self.turn.terms[part].variation > Variation::Counted) {
            return Err(Refusal(Reason::TurnsDependOnEachOther, *node));
        }
        for turn in 0..if row.is_some() { 1 } else { self.count() } {
            let mut values = self.scalars(address, row.map_or(turn, |(_, first)| first))?;
            values.push(self.make(value, row.map_or(Form::OnTurn(turn), |(lanes, _)| Form::InLanes(lanes)))?);
            self.cx.graph.current_origin = self.cx.graph.origin(*node);
            self.add(*op, &values, Rep::Tagged);
        }
        Ok(())
    }

    /// The lanes that hold values which are held as `rep`. A condition can have any.
    pub(super) fn lanes_for(&self, rep: Rep) -> Option<Lanes> {
        match rep {
            Rep::Float64 => (self.count() == 4).then_some(Lanes::FourDoubles),
            Rep::Int32 | Rep::Uint32 | Rep::Bit => {
                Some(if self.count() == 4 { Lanes::FourWords } else { Lanes::EightWords })
            }
            _ => None,
        }
    }

    /// The lanes that the instruction for a lanewise term gives. A comparison's are those of its operands.
    pub(super) fn natural_lanes(&self, term: TermId) -> Lanes {
        let Term { rep, ref inputs, .. } = self.turn.terms[term];
        let varying = inputs.iter().find(|&&input| self.turn.terms[input].variation > Variation::Uniform);
        match varying.filter(|_| rep == Rep::Bit && self.is_lanewise(term)) {
            Some(&input) => self.natural_lanes(input),
            None => self.lanes_for(rep).unwrap_or(Lanes::FourWords),
        }
    }

    pub(super) fn is_lanewise(&self, term: TermId) -> bool {
        let Term { source, ref inputs, rep, .. } = self.turn.terms[term];
        let fits = |rep| self.lanes_for(rep).is_some();
        matches!(source, Source::Pure(op) if op.has_vector_form())
            && fits(rep)
            && inputs.iter().all(|&input| fits(self.turn.terms[input].rep))
    }

    pub(super) fn scalar(&mut self, term: TermId, turn: u8) -> Attempt<NodeId> {
        self.make(term, Form::OnTurn(if self.turn.terms[term].variation <= Variation::Uniform { 0 } else { turn }))
    }

    pub(super) fn make(&mut self, term: TermId, form: Form) -> Attempt<NodeId> {
        if let Some(&node) = self.made.get(&(term, form)) {
            return Ok(node);
        }
        let frequency = self.frequency;
        self.frequency *= u32::from(self.turn.terms[term].variation != Variation::Invariant);
        let node = match form {
            Form::OnTurn(turn) => self.make_scalar(term, turn)?,
            Form::InLanes(lanes) => self.make_vector(term, lanes)?,
        };
        self.frequency = frequency;
        self.made.insert((term, form), node);
        Ok(node)
    }

    fn make_scalar(&mut self, term: TermId, turn: u8) -> Attempt<NodeId> {
        let terms = &self.turn.terms;
        let Term { source, ref inputs, rep, variation, node, .. } = terms[term];
        let is_in_lanes = variation == Variation::Varying && rep != Rep::Bit && self.is_lanewise(term);
        match source {
            Source::Outside(node) => Ok(node),
            _ if variation <= Variation::Uniform && turn > 0 => self.scalar(term, 0),
            Source::Carried if variation == Variation::Serial => {
                let variable = self.turn.variables.iter().find(|variable| variable.term == term);
                self.scalar(variable.ok_or(Refusal(Reason::IrregularInnerLoop, node))?.next, turn - 1)
            }
            _ if turn > 0
                && rep.is_word32()
                && let Some(sum) = terms.as_sum(term) =>
            {
                let sides = [self.scalar(term, 0)?, self.cx.word(sum.stride.wrapping_mul(turn.into()))];
                Ok(self.add(Operator::Int32Add, &sides, rep))
            }
            Source::Pure(op) if !is_in_lanes => {
                let values = self.scalars(inputs, turn)?;
                self.cx.graph.current_origin = self.cx.graph.origin(node);
                Ok(self.add(op, &values, rep))
            }
            _ => {
                // A later turn's check may need what an earlier one has yet to read.
                let is_ready = |&lanes: &Lanes| is_in_lanes || self.made.contains_key(&(term, Form::InLanes(lanes)));
                let lanes =
                    self.lanes_for(rep).filter(is_ready).ok_or(Refusal(Reason::TurnsDependOnEachOther, node))?;
                let vector = self.make(term, Form::InLanes(lanes))?;
                Ok(self.add(Operator::VectorLane(self.lane_of(turn)), &[vector], rep))
            }
        }
    }

    fn make_vector(&mut self, term: TermId, lanes: Lanes) -> Attempt<NodeId> {
        let terms = &self.turn.terms;
        let Term { source, ref inputs, rep, variation, node, .. } = terms[term];
        let (op, values): (Operator, Nodes) = match source {
            _ if variation <= Variation::Uniform => {
                (Operator::VectorBroadcast, smallvec::smallvec![self.scalar(term, 0)?])
            }
            Source::Counter(step) => {
                let first = self.scalar(term, 0)?;
                let offsets: Nodes =
                    (0..self.count()).map(|lane| self.cx.word(step.wrapping_mul(self.lane_of(lane).into()))).collect();
                let frequency = std::mem::take(&mut self.frequency);
                let offsets = self.add(Operator::VectorPack, &offsets, Rep::Vector(lanes));
                self.frequency = frequency;
                (
                    Operator::Int32Add,
                    smallvec::smallvec![self.add(Operator::VectorBroadcast, &[first], Rep::Vector(lanes)), offsets],
                )
            }
            Source::Pure(Operator::NumberToInt32 | Operator::NumberToUint32) => {
                return self.make(inputs[0], Form::InLanes(lanes));
            }
            Source::Pure(op) if self.is_lanewise(term) => {
                let natural = self.natural_lanes(term);
                if lanes == natural {
                    let form_of = |this: &Self, input: TermId| match terms[input].rep {
                        Rep::Bit => Form::InLanes(lanes),
                        rep => Form::InLanes(this.lanes_for(rep).unwrap_or(lanes)),
                    };
                    (op, inputs.iter().map(|&input| self.make(input, form_of(self, input))).collect::<Attempt<_>>()?)
                } else {
                    (Operator::VectorResize, smallvec::smallvec![self.make(term, Form::InLanes(natural))?])
                }
            }
            _ if rep == Rep::Bit => return Err(Refusal(Reason::ScalarOperator, node)),
            _ => (
                Operator::VectorPack,
                (0..self.count()).map(|lane| self.scalar(term, self.lane_of(lane))).collect::<Attempt<_>>()?,
            ),
        };
        self.cx.graph.current_origin = self.cx.graph.origin(node);
        Ok(self.add(op, &values, Rep::Vector(lanes)))
    }
}
