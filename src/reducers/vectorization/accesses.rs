//! The loads and stores of a turn. All loads come first, so bails make sure that none would have seen a store.

use smallvec::SmallVec;

use super::checks::MAX_STRIDE;
use super::flatten::Flattener;
use super::terms::{InnerLoop, Source, Step, Store, Sum, TermId, Variation};
use super::{Attempt, Reason, Refusal};
use crate::heap::{CellKind, Gc, Kinds, TypedArray};
use crate::ir::Operator::*;
use crate::ir::{EdgeKind, ElementAccess, FieldAccess, NodeId, Operator, Output, Rep, Slot, Type};

/// A list's values as raw doubles, among which all that is no double looks like a NaN.
const DOUBLES: ElementAccess = ElementAccess::new(Rep::Float64, Type::NUMBER);
/// The test for overlap looks at each pair.
const MAX_PLACES: usize = 32;

/// An element that the turn touches.
struct Place {
    /// A list and an index, or a typed array, its data and an index.
    address: SmallVec<[TermId; 3]>,
    /// `None` for a list.
    kind: Option<CellKind>,
    /// `None` if it does not move steadily, or lies in an inner loop.
    index: Option<Sum>,
    node: NodeId,
    /// Its list may differ from one turn of an inner loop to the next.
    roams: bool,
    /// The places that had been stored to when it was last loaded, if it ever was.
    loaded_after: Option<SmallVec<[usize; 4]>>,
    /// What a load would give now.
    contents: Option<TermId>,
    stored: Option<TermId>,
}

impl Place {
    /// The list, or the typed array's data.
    fn storage(&self) -> TermId {
        self.address[self.address.len() - 2]
    }

    fn element_shift(&self) -> u32 {
        self.kind.map_or(0, CellKind::element_shift)
    }
}

#[derive(Default)]
pub(super) struct Accesses {
    places: Vec<Place>,
    /// The fields of typed arrays that the bails need.
    preparations: Vec<TermId>,
}

impl Accesses {
    /// Notes that the turn loads `place` here. A load that reuses an earlier one must not have seen a store either.
    fn note_load(&mut self, place: usize) {
        let stored = (0..self.places.len()).filter(|&other| self.places[other].stored.is_some()).collect();
        self.places[place].loaded_after = Some(stored);
    }
}

impl Flattener<'_, '_> {
    /// The number of the place that `node` touches.
    fn place_of(&mut self, node: NodeId, address: &[TermId]) -> Attempt<usize> {
        let kind = if let LoadTypedElement(kind) | StoreTypedElement(kind) = self.cx.graph.op(node) {
            Some(kind)
        } else {
            None
        };
        let (storage, index) = (address[address.len() - 2], address[address.len() - 1]);
        let sum = self.terms.as_sum(index).filter(|sum| self.nesting == 0 && sum.stride.unsigned_abs() <= MAX_STRIDE);
        let is_same =
            |place: &Place| sum.is_some() && (place.storage(), place.kind, &place.index) == (storage, kind, &sum);
        if let Some(known) = self.accesses.places.iter().position(is_same) {
            return Ok(known);
        }
        if self.accesses.places.len() == MAX_PLACES {
            return Err(Refusal(Reason::ScalarOperator, node));
        }
        // Whatever keeps the index within bounds may be the branch that is no longer taken.
        if self.predicate.is_some() {
            let length = self.field_of_view(node, address, FieldAccess::VIEW_LENGTH)?;
            self.bail_unless_within(index, length);
        }
        let (loaded_after, contents, stored) = Default::default();
        self.accesses.places.push(Place {
            address: address.into(),
            kind,
            index: sum,
            node,
            roams: self.nesting > 0 && self.terms[storage].variation != Variation::Invariant,
            loaded_after,
            contents,
            stored,
        });
        Ok(self.accesses.places.len() - 1)
    }

    /// A field of the typed array in `address`, read before the loop. That is safe where its data was.
    fn field_of_view(&mut self, node: NodeId, address: &[TermId], field: FieldAccess) -> Attempt<TermId> {
        let &[view, data, _] = address else { return Err(Refusal(Reason::ScalarOperator, node)) };
        if self.terms[view].variation.max(self.terms[data].variation) != Variation::Invariant {
            return Err(Refusal(Reason::TurnsDependOnEachOther, node));
        }
        // The code already depends on the buffer of a constant staying as it is.
        if let DataConstant { array, offset } = self.cx.graph.op(self.terms[data].node) {
            let TypedArray { buffer, length, .. } = self.cx.vm[Gc::<TypedArray>::at(array.payload())];
            let value = match field.slot {
                Slot::ViewBuffer => buffer.into(),
                Slot::ViewLength => length.into(),
                _ => offset.into(),
            };
            let constant = self.cx.constant_held_as(value, field.storage.rep());
            return Ok(self.terms.outside(self.cx.graph, constant));
        }
        let source = Source::Read(LoadField(field));
        let is_it = |&&read: &&TermId| self.terms[read].source == source && self.terms[read].inputs[0] == view;
        Ok(self.accesses.preparations.iter().find(is_it).copied().unwrap_or_else(|| {
            let read = self.terms.add(source, &[view], field.storage.rep(), node);
            self.terms.get_mut(read).variation = Variation::Invariant;
            self.accesses.preparations.push(read);
            read
        }))
    }

    pub fn load(&mut self, node: NodeId, address: &[TermId]) -> Attempt<TermId> {
        let graph = &*self.cx.graph;
        let wants_double = |user: NodeId| match graph.op(user) {
            CheckNumber | CheckKinds(Kinds::DOUBLE) => graph.rep(user) == Rep::Float64,
            op => op.opcode().is_state(),
        };
        let is_boxed_double = graph.rep(node) == Rep::Tagged
            && graph.uses(node).all(|edge| edge.kind != EdgeKind::Value || wants_double(edge.user));
        let op = if is_boxed_double { LoadElement(DOUBLES) } else { graph.op(node) };
        let place = self.place_of(node, address)?;
        let Place { contents, stored, .. } = self.accesses.places[place];
        match contents.filter(|&known| matches!(op.output(), Output::Exactly(rep) if rep == self.terms[known].rep)) {
            Some(known) => {
                self.accesses.note_load(place);
                Ok(known)
            }
            None if stored.is_some() => Err(Refusal(Reason::TurnsDependOnEachOther, node)),
            None => Ok(self.read(place, op, is_boxed_double)),
        }
    }

    fn read(&mut self, place: usize, op: Operator, must_be_ordered: bool) -> TermId {
        let Output::Exactly(rep) = op.output() else { unreachable!("a load says what it gives") };
        let places = &mut self.accesses.places;
        let read = self.terms.add(Source::Read(op), &places[place].address, rep, places[place].node);
        places[place].contents = Some(read);
        self.accesses.note_load(place);
        self.steps.push(Step::Read(read));
        if must_be_ordered {
            self.bail_if_nan(read);
        }
        read
    }

    pub fn store(&mut self, node: NodeId, inputs: &[TermId]) -> Attempt<()> {
        let (&(mut value), address) = inputs.split_last().expect("a store has a value");
        if self.nesting > 0 {
            return Err(Refusal(Reason::IrregularInnerLoop, node));
        }
        let place = self.place_of(node, address)?;
        let Place { kind, contents, stored, ref index, .. } = self.accesses.places[place];
        if index.as_ref().is_none_or(|index| index.stride == 0) {
            return Err(Refusal(Reason::TurnsDependOnEachOther, node));
        }
        if self.terms[value].source == Source::Pure(Change { from: Rep::Float64, to: Rep::Tagged }) {
            value = self.terms[value].inputs[0];
        }
        let is_double = self.terms[value].rep == Rep::Float64;
        if kind.is_none() && !is_double {
            return Err(Refusal(Reason::ScalarOperator, node));
        }
        if let Some(predicate) = self.predicate {
            let is_alike = |&old: &TermId| (self.terms[old].rep == Rep::Float64) == is_double;
            let old = stored.or(contents).filter(is_alike);
            let old =
                old.unwrap_or_else(|| self.read(place, kind.map_or(LoadElement(DOUBLES), LoadTypedElement), false));
            // Written back, a NaN might not keep its bits.
            if is_double && stored.is_none() {
                self.bail_if_nan(old);
            }
            value = self.terms.pure(Select, &[predicate, value, old]);
        }
        // A NaN from a typed array could look like a tag.
        if kind.is_none() {
            self.bail_if_nan(value);
        }
        let contents = match kind {
            None | Some(CellKind::Float64Array) => Some(value),
            Some(CellKind::Float32Array) => Some(self.terms.pure(NumberFround, &[value])),
            Some(CellKind::Int32Array) => Some(self.terms.pure(NumberToInt32, &[value])),
            Some(_) => None,
        };
        let place = &mut self.accesses.places[place];
        (place.contents, place.stored) = (contents, Some(value));
        Ok(())
    }

    /// Adds the bails for overlap among `count` turns, whose counter moves in `direction`. Gives what they need
    /// read before the loop, and the stores.
    pub fn keep_turns_apart(&mut self, count: u8, direction: i32) -> Attempt<(Vec<TermId>, Vec<Store>)> {
        let places = std::mem::take(&mut self.accesses.places);
        let mut stores = Vec::new();
        for (position, place) in places.iter().enumerate() {
            let Some(value) = place.stored else { continue };
            for (other_position, other) in places.iter().enumerate() {
                let is_due = if other.stored.is_some() { other_position < position } else { true };
                if is_due && other.kind.is_some() == place.kind.is_some() {
                    let comes_first = other.stored.is_none()
                        && other.loaded_after.as_ref().is_some_and(|stored| !stored.contains(&position));
                    self.bail_on_overlap(place, other, comes_first, count.into(), direction)?;
                }
            }
            let op = place.kind.map_or(StoreElement(DOUBLES), StoreTypedElement);
            stores.push(Store { op, inputs: place.address.iter().copied().chain([value]).collect(), node: place.node });
        }
        Ok((std::mem::take(&mut self.accesses.preparations), stores))
    }

    /// `other` is only loaded, and before the store, if it `comes_first`. It may then lie ahead of the store.
    fn bail_on_overlap(
        &mut self,
        stored: &Place,
        other: &Place,
        comes_first: bool,
        count: i32,
        direction: i32,
    ) -> Attempt<()> {
        let entangled = Refusal(Reason::TurnsDependOnEachOther, stored.node);
        let (index, is_same) = (stored.index.as_ref().ok_or(entangled)?, stored.storage() == other.storage());
        let other_index = other.index.as_ref().filter(|_| stored.element_shift() == other.element_shift());
        let gap = other_index.map(|other| index.clone().plus(other, -1));
        if let Some(gap) = gap.as_ref().filter(|gap| is_same && gap.parts.is_empty()) {
            let turns_later =
                (gap.constant.wrapping_rem(index.stride) == 0).then(|| gap.constant.wrapping_div(index.stride));
            let earliest = if comes_first { 1 } else { 1 - count };
            return if turns_later.is_some_and(|turns| (earliest..count).contains(&turns)) {
                Err(entangled)
            } else {
                Ok(())
            };
        }
        // Lists are compared lane by lane, which covers all pairs of turns only if one is the same in every lane.
        let varying =
            [stored, other].iter().filter(|place| self.terms[place.storage()].variation > Variation::Uniform).count();
        let mut overlaps = match stored.kind {
            _ if is_same => None,
            _ if varying == 2 => return Err(entangled),
            None => Some([stored, other].map(Place::storage)),
            Some(_) => Some([
                self.field_of_view(stored.node, &stored.address, FieldAccess::VIEW_BUFFER)?,
                self.field_of_view(other.node, &other.address, FieldAccess::VIEW_BUFFER)?,
            ]),
        }
        .map(|owners| self.terms.pure(ReferenceEqual, &owners));
        let is_in_step = |gap: &Sum| index.stride == direction && (gap.stride == 0 || gap.stride == direction);
        if let Some(gap) = gap.filter(is_in_step).filter(|_| is_same || varying == 0) {
            // How many bytes the store is ahead of the other access. For a list, how many elements.
            let size = 1 << stored.element_shift();
            let mut ahead = Sum::default().plus(&gap, size);
            for (place, sign) in
                [(stored, 1), (other, -1)].into_iter().filter(|(place, _)| place.kind.is_some() && !is_same)
            {
                let start = self.field_of_view(place.node, &place.address, FieldAccess::VIEW_START)?;
                ahead = ahead.plus(&self.terms.as_sum(start).ok_or(entangled)?, sign);
            }
            let earliest = if comes_first && gap.stride == 0 { 1 } else { 1 - count * size };
            let mut ahead = Sum::default().plus(&ahead, direction);
            ahead.constant = ahead.constant.wrapping_sub(earliest);
            let sides = [self.term_for_sum(&ahead), self.word(count * size - earliest)];
            let is_near = self.terms.pure(Uint32LessThan, &sides);
            overlaps = Some(overlaps.map_or(is_near, |is_shared| self.and(is_shared, is_near)));
        }
        let bail = Step::Bail { condition: overlaps.ok_or(entangled)?, at_ends: false };
        if !other.roams {
            self.steps.push(bail);
            return Ok(());
        }
        // Each of those lists is tested as it is read, when only a list from before the loop is sure to be known.
        let read = other.contents.filter(|_| self.terms[stored.storage()].variation == Variation::Invariant);
        let (steps, position) = read.and_then(|read| find_read(&mut self.steps, read)).ok_or(entangled)?;
        steps.insert(position, bail);
        Ok(())
    }

    fn term_for_sum(&mut self, sum: &Sum) -> TermId {
        let constant = self.word(sum.constant);
        sum.parts.iter().fold(constant, |total, &(part, factor)| {
            let size = self.word(factor.wrapping_abs());
            let product = if factor.unsigned_abs() == 1 { part } else { self.terms.pure(Int32Mul, &[part, size]) };
            self.terms.pure(if factor < 0 { Int32Sub } else { Int32Add }, &[total, product])
        })
    }
}

/// The list of steps that `read` is in, be it within inner loops, and its position there.
fn find_read(steps: &mut Vec<Step>, read: TermId) -> Option<(&mut Vec<Step>, usize)> {
    if let Some(position) = steps.iter().position(|step| matches!(*step, Step::Read(other) if other == read)) {
        return Some((steps, position));
    }
    steps.iter_mut().find_map(|step| match step {
        Step::Loop(InnerLoop { before_test, body, .. }) => {
            find_read(before_test, read).or_else(|| find_read(body, read))
        }
        _ => None,
    })
}
