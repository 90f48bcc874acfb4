//! Writes the loop that runs several turns at once, and counts what it costs.

mod values;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::terms::{INNER_TURNS, InnerLoop, Source, Step, Term, TermId, Turn, Variable, Variation, cost_of};
use super::{Attempt, Reason, Refusal};
use crate::heap::Value;
use crate::ir::{EdgeKind, Effects, Graph, Hint, Inputs, Lanes, NodeId, Opcode, Operator, Output, Rep, Type};
use crate::reducers::{Path, Reducing};

type Nodes = SmallVec<[NodeId; 8]>;

/// A new loop that nothing leads to yet.
pub(super) struct WideLoop {
    /// As a percentage of what the old loop spends on the same turns.
    pub relative_cost: u32,
    end: Path,
    /// Each phi of the old loop, with the value that it now starts with.
    starts: Vec<(NodeId, NodeId)>,
}

impl WideLoop {
    /// Puts it in front of the old loop at `head`.
    pub fn connect(self, graph: &mut Graph, head: NodeId) {
        let effect_phi = graph.projection(head, Opcode::EffectPhi).expect("the loop has effects");
        graph.set_input_of_kind(effect_phi, EdgeKind::Effect, 0, self.end.effect);
        graph.set_input_of_kind(head, EdgeKind::Control, 0, self.end.control);
        self.starts.into_iter().for_each(|(phi, start)| graph.set_input(phi, 0, start));
    }
}

/// The form in which a term is wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    OnTurn(u8),
    InLanes(Lanes),
}

struct Widener<'a, 'b> {
    cx: &'a mut Reducing<'b>,
    turn: &'a Turn,
    path: Path,
    /// The ways out of the part that is being written.
    exits: Vec<Path>,
    /// No vector is made before this point.
    start_of_vectors: NodeId,
    made: FxHashMap<(TermId, Form), NodeId>,
    cost: u32,
    /// How often the node that is made now runs in a turn of the new loop.
    frequency: u32,
}

pub(super) fn widen(cx: &mut Reducing, turn: &Turn) -> Attempt<WideLoop> {
    let effect_phi = cx.graph.projection(turn.head, Opcode::EffectPhi).ok_or(Refusal(Reason::NotCounted, turn.head))?;
    let path = Path { effect: cx.graph.effect(effect_phi), control: cx.graph.control(turn.head) };
    let (exits, made) = Default::default();
    let mut widener = Widener { cx, turn, path, exits, start_of_vectors: Graph::DEAD, made, cost: 0, frequency: 0 };
    let last_start = widener.write_guards()?;
    let mut skips = std::mem::take(&mut widener.exits);
    let phis = widener.write_loop(last_start)?;
    skips.push(widener.path);
    widener.merge(&skips);
    let mut starts = Vec::new();
    for (&Variable { phi, term, .. }, reached) in turn.variables.iter().zip(phis) {
        let mut values = vec![widener.cx.graph.value(phi, 0); skips.len() - 1];
        values.push(reached);
        starts.push((
            phi,
            if skips.len() == 1 { reached } else { widener.phi(&turn.terms[term], turn.terms[term].rep, &values) },
        ));
    }

    let least = turn.variables.iter().map(|variable| turn.terms.delay_of(variable.next)).max().unwrap_or(0).max(1);
    let count = u32::from(turn.lane_count);
    let relative_cost = 100 * widener.cost.max(least * count) / (turn.scalar_cost.max(least) * count);
    Ok(WideLoop { relative_cost, end: widener.path, starts })
}

impl Widener<'_, '_> {
    fn count(&self) -> u8 {
        self.turn.lane_count
    }

    /// Makes a node at the current point, or with a pure operator wherever it is needed.
    fn add(&mut self, op: Operator, values: &[NodeId], rep: Rep) -> NodeId {
        if let Some(known) = self.fold(op, values, rep) {
            return known;
        }
        let Path { effect, control } = self.path;
        let inputs = match op.opcode().effects() {
            Effects::Pure => Inputs::values(values),
            Effects::Pinned => Inputs { values, controls: &[self.start_of_vectors], ..Inputs::NONE },
            _ => Inputs { values, state: None, effects: &[effect], controls: &[control] },
        };
        // A type that held for the old node, where that stood, says nothing here.
        let rule = self.cx.graph.typing_rule.take();
        let node = self.cx.graph.add(op, inputs);
        self.cx.graph.typing_rule = rule;
        self.cx.graph.set_rep(node, rep);
        if op.opcode().has_value() {
            self.cx.graph.set_type(node, Type::held_in(rep));
        }
        if op.opcode().effects().is_effectful() {
            self.path.effect = node;
        }
        self.cost += self.frequency * cost_of(op) * if op == Operator::VectorPack { values.len() as u32 } else { 1 };
        node
    }

    /// No reducer runs after this pass, so it folds its own constants.
    fn fold(&mut self, op: Operator, values: &[NodeId], rep: Rep) -> Option<NodeId> {
        let known = |index: usize| self.cx.graph.boxed_constant(values[index]);
        match op {
            Operator::Select => Some(values[if known(0)? == Value::TRUE { 1 } else { 2 }]),
            Operator::Int32Add if known(1) == Some(Value::int32(0)) && self.cx.graph.rep(values[0]) == rep => {
                Some(values[0])
            }
            _ if op.opcode().is_pure() && matches!(rep, Rep::Int32 | Rep::Int64 | Rep::Bit) => {
                let inputs: SmallVec<[Value; 3]> = (0..values.len()).map(known).collect::<Option<_>>()?;
                let value = self.cx.meaning(op, &inputs)?;
                Some(self.cx.constant_held_as(value, rep))
            }
            _ => None,
        }
    }

    /// Leaves the part that is being written, unless `condition` is `wanted`.
    fn go_on_if(&mut self, condition: NodeId, wanted: bool, is_likely: bool) -> Attempt<()> {
        match self.cx.graph.boxed_constant(condition) {
            Some(known) if known == wanted.into() => {}
            Some(_) => return Err(Refusal(Reason::NeverTaken, self.turn.head)),
            None => {
                let exit = self.branch(condition, wanted, is_likely);
                self.exits.push(exit);
            }
        }
        Ok(())
    }

    fn pure(&mut self, op: Operator, values: &[NodeId]) -> NodeId {
        let Output::Exactly(rep) = op.output() else { unreachable!("{op:?} says how it is held") };
        self.add(op, values, rep)
    }

    fn phi(&mut self, term: &Term, rep: Rep, values: &[NodeId]) -> NodeId {
        let graph = &mut *self.cx.graph;
        let phi = graph.add(Operator::Phi, Inputs { values, controls: &[self.path.control], ..Inputs::NONE });
        graph.set_rep(phi, rep);
        graph.set_type(phi, term.ty);
        phi
    }

    /// Goes on where `condition` is `wanted`, and gives the other path.
    fn branch(&mut self, condition: NodeId, wanted: bool, is_likely: bool) -> Path {
        let hint = if !is_likely {
            Hint::None
        } else if wanted {
            Hint::True
        } else {
            Hint::False
        };
        self.cost += self.frequency * cost_of(Operator::Branch(hint));
        let graph = &mut *self.cx.graph;
        let branch = graph.add(
            Operator::Branch(hint),
            Inputs { values: &[condition], controls: &[self.path.control], ..Inputs::NONE },
        );
        let sides = [Operator::IfFalse, Operator::IfTrue].map(|side| graph.add(side, Inputs::controls(&[branch])));
        self.path.control = sides[usize::from(wanted)];
        Path { control: sides[usize::from(!wanted)], ..self.path }
    }

    fn join(&mut self, op: Operator, paths: &[Path]) {
        let (effects, controls): (Nodes, Nodes) = paths.iter().map(|path| (path.effect, path.control)).unzip();
        let control = self.cx.graph.add(op, Inputs::controls(&controls));
        let effect =
            self.cx.graph.add(Operator::EffectPhi, Inputs { effects: &effects, controls: &[control], ..Inputs::NONE });
        self.path = Path { effect, control };
    }

    fn merge(&mut self, paths: &[Path]) {
        match *paths {
            [only] => self.path = only,
            _ => self.join(Operator::Merge, paths),
        }
    }

    fn open_loop(&mut self) -> Path {
        self.join(Operator::Loop, &[self.path; 2]);
        self.path
    }

    fn close_loop(&mut self, start: Path) {
        self.cx.graph.set_input_of_kind(start.effect, EdgeKind::Effect, 1, self.path.effect);
        self.cx.graph.set_input_of_kind(start.control, EdgeKind::Control, 1, self.path.control);
    }

    /// Tests all that is known before the loop. Gives the counter's last value that leaves enough turns.
    fn write_guards(&mut self) -> Attempt<NodeId> {
        let (turn, counted) = (self.turn, self.turn.counted);
        self.cx.graph.current_origin = self.cx.graph.origin(turn.head);
        let needed: Nodes =
            turn.terms.outside_nodes().filter(|&node| !self.cx.graph.opcode(node).is_constant()).collect();
        self.add(Operator::BeginVectors, &needed, Rep::Tagged);

        // A counter that is checked for overflow must not be taken past the limit.
        let can_overflow = self.cx.graph.opcode(self.cx.graph.value(counted.counter, 1)).effects() == Effects::Checks;
        let margin = counted.slack - counted.step * (i32::from(self.count()) - i32::from(!can_overflow));
        let [first, limit] = [counted.first, counted.limit].map(|word| self.as_int64(word));
        let [wide_margin, margin] =
            [Rep::Int64, Rep::Int32].map(|rep| self.cx.constant_held_as(Value::int32(margin), rep));
        let last_start = self.pure(Operator::Int64Add, &[limit, wide_margin]);
        let has_turns = self.in_order(Operator::Int64LessThanOrEqual, first, last_start);
        self.go_on_if(has_turns, true, false)?;
        turn.variables.iter().try_for_each(|variable| self.keep_within_type(variable, first, limit))?;

        turn.preparations.iter().try_for_each(|&read| self.read(read))?;
        self.write_invariant_bails(&turn.steps)?;
        self.cx.graph.current_origin = self.cx.graph.origin(turn.head);
        Ok(self.pure(Operator::Int32Add, &[counted.limit, margin]))
    }

    fn as_int64(&mut self, word: NodeId) -> NodeId {
        let signed = self.pure(Operator::NumberToInt32, &[word]);
        self.pure(Operator::Change { from: Rep::Int32, to: Rep::Int64 }, &[signed])
    }

    /// A counter's type may rest on a `break` or a check, and be all that keeps an index within its array. Lanes read
    /// before an earlier turn has left, so every turn from `first` to `limit` must stay within that type.
    fn keep_within_type(&mut self, variable: &Variable, first: NodeId, limit: NodeId) -> Attempt<()> {
        let (counted, Term { source, ty, .. }) = (self.turn.counted, &self.turn.terms[variable.term]);
        let (&Source::Counter(step), false) = (source, Type::SIGNED32.is(*ty)) else { return Ok(()) };
        let end_of = |ty: Type| if step > 0 { ty.max() } else { ty.min() };
        let end = end_of(ty.intersect(Type::SIGNED32));
        let furthest = end_of(self.cx.graph.ty(counted.limit).intersect(Type::SIGNED32)) + f64::from(counted.slack);
        if variable.phi == counted.counter && (end - furthest) * f64::from(step) >= 0.0 {
            return Ok(());
        }
        // Each way is multiplied by the other's step, so that both count turns.
        let [slack, end, own_step, loop_step] = [counted.slack, end as i32, step, counted.step]
            .map(|number| self.cx.constant_held_as(Value::int32(number), Rep::Int64));
        let (last, start) = (self.pure(Operator::Int64Add, &[limit, slack]), self.cx.graph.value(variable.phi, 0));
        let start = self.as_int64(start);
        let mut ways = [(first, last, own_step), (start, end, loop_step)].map(|(from, to, other_step)| {
            let way = self.pure(Operator::Int64Sub, &[to, from]);
            self.pure(Operator::Int64Mul, &[way, other_step])
        });
        if step.signum() != counted.step.signum() {
            ways.reverse();
        }
        let has_room = self.pure(Operator::Int64LessThanOrEqual, &ways);
        self.go_on_if(has_room, true, false)
    }

    /// Compares in the direction in which the counter moves.
    fn in_order(&mut self, op: Operator, earlier: NodeId, later: NodeId) -> NodeId {
        self.pure(op, &if self.turn.counted.step > 0 { [earlier, later] } else { [later, earlier] })
    }

    fn write_invariant_bails(&mut self, steps: &[Step]) -> Attempt<()> {
        steps.iter().try_for_each(|step| match *step {
            Step::Bail { condition, .. } if self.turn.terms[condition].variation == Variation::Invariant => {
                self.bail(condition, false)
            }
            Step::Loop(ref inner) => {
                [&inner.before_test, &inner.body].into_iter().try_for_each(|steps| self.write_invariant_bails(steps))
            }
            _ => Ok(()),
        })
    }

    /// Gives the loop's phis, which hold the variables of the first turn that is left to do.
    fn write_loop(&mut self, last_start: NodeId) -> Attempt<Nodes> {
        let turn = self.turn;
        // A block of its own keeps the vectors apart from the scalars that they are made of.
        self.join(Operator::Merge, &[self.path]);
        self.start_of_vectors = self.path.control;
        let start = self.open_loop();
        let mut phis = Nodes::new();
        for &Variable { phi, term, .. } in &turn.variables {
            let first = self.cx.graph.value(phi, 0);
            phis.push(self.phi(&turn.terms[term], turn.terms[term].rep, &[first; 2]));
            self.made.insert((term, Form::OnTurn(0)), phis[phis.len() - 1]);
        }
        self.frequency = 1;
        let counter = turn.variables.iter().position(|variable| variable.phi == turn.counted.counter);
        let has_turns = self.in_order(
            Operator::Int32LessThanOrEqual,
            phis[counter.expect("the counter is a variable")],
            last_start,
        );
        self.go_on_if(has_turns, true, false)?;
        self.write_steps(&turn.steps)?;
        for (variable, &phi) in turn.variables.iter().zip(&phis) {
            let next = self.scalar(variable.term, self.count())?;
            self.cx.graph.set_input(phi, 1, next);
        }
        turn.stores.iter().try_for_each(|store| self.store(store))?;
        self.close_loop(start);

        self.frequency = 0;
        self.cx.graph.current_origin = self.cx.graph.origin(turn.head);
        let exits = std::mem::take(&mut self.exits);
        self.merge(&exits);
        self.add(Operator::EndVectors, &[], Rep::Tagged);
        Ok(phis)
    }

    fn write_steps(&mut self, steps: &[Step]) -> Attempt<()> {
        steps.iter().try_for_each(|step| match *step {
            Step::Read(read) => self.read(read),
            Step::Bail { condition, .. } if self.turn.terms[condition].variation == Variation::Invariant => Ok(()),
            Step::Bail { condition, at_ends } => self.bail(condition, at_ends),
            Step::Loop(ref inner) => self.write_inner_loop(inner),
        })
    }

    fn write_inner_loop(&mut self, inner: &InnerLoop) -> Attempt<()> {
        let terms = &self.turn.terms;
        let is_serial = |&phi: &TermId| terms[phi].variation == Variation::Serial;
        if terms[inner.goes_on].variation > Variation::Uniform || inner.phis.iter().any(is_serial) {
            return Err(Refusal(Reason::IrregularInnerLoop, inner.head));
        }
        let mut carried = Vec::new();
        for &phi in &inner.phis {
            let forms: SmallVec<[Form; 8]> = match self.lanes_for(terms[phi].rep).filter(|_| terms[phi].rep != Rep::Bit)
            {
                _ if terms[phi].variation <= Variation::Uniform => smallvec::smallvec![Form::OnTurn(0)],
                Some(lanes) => smallvec::smallvec![Form::InLanes(lanes)],
                None => (0..self.count()).map(Form::OnTurn).collect(),
            };
            for form in forms {
                carried.push((phi, form, self.make(terms[phi].inputs[0], form)?));
            }
        }
        let start = self.open_loop();
        for (phi, form, node) in &mut carried {
            let rep = if let Form::InLanes(lanes) = *form { Rep::Vector(lanes) } else { terms[*phi].rep };
            *node = self.phi(&terms[*phi], rep, &[*node; 2]);
            self.made.insert((*phi, *form), *node);
        }
        self.frequency *= INNER_TURNS;
        self.write_steps(&inner.before_test)?;
        let goes_on = self.scalar(inner.goes_on, 0)?;
        let done = self.branch(goes_on, true, false);
        self.write_steps(&inner.body)?;
        for (phi, form, node) in carried {
            let next = self.make(terms[phi].inputs[1], form)?;
            self.cx.graph.set_input(node, 1, next);
        }
        self.close_loop(start);
        self.frequency /= INNER_TURNS;
        self.path = done;
        Ok(())
    }

    fn bail(&mut self, mut condition: TermId, at_ends: bool) -> Attempt<()> {
        let variation = self.turn.terms[condition].variation;
        let turns: SmallVec<[u8; 8]> = match variation {
            Variation::Invariant | Variation::Uniform => smallvec::smallvec![0],
            Variation::Counted if at_ends => smallvec::smallvec![0, self.count() - 1],
            Variation::Counted | Variation::Varying if self.is_lanewise(condition) => {
                let term = &self.turn.terms[condition];
                let is_negated = term.source == Source::Pure(Operator::BooleanNot) && self.is_lanewise(term.inputs[0]);
                condition = if is_negated { term.inputs[0] } else { condition };
                let mask = self.make(condition, Form::InLanes(self.natural_lanes(condition)))?;
                let test = self.pure(if is_negated { Operator::VectorAll } else { Operator::VectorAny }, &[mask]);
                return self.go_on_if(test, is_negated, true);
            }
            _ => (0..self.count()).collect(),
        };
        for turn in turns {
            let fails = self.scalar(condition, turn)?;
            self.go_on_if(fails, false, true)?;
        }
        Ok(())
    }
}
