//! What a rule works with: the graph, the live heap, the editor, and a place to say why.

use smallvec::SmallVec;

use super::driver::Worklist;
use super::emit::Cursor;
use super::{Change, Compilation, Decision, Explanation, Fact, Observer, Outcome, Rewrite};
use crate::heap::Value;
use crate::ir::{self, EdgeKind, Graph, NodeId, Opcode, Operator, Use};
use crate::runtime::Loan;

/// The state of a compilation while reducers run.
pub struct Reducing<'a> {
    pub graph: &'a mut Graph,
    /// The live heap. A rule may intern, and make shapes or feedback, but runs no JavaScript.
    ///
    /// After specialization the script may be running. It then waits from a rule's first use of this to its end.
    pub vm: &'a mut dyn Loan,
    pub compilation: &'a mut Compilation,
    /// The name that decisions are reported under.
    pub reducer: &'static str,
    observer: Option<&'a mut dyn Observer>,
    facts: Vec<Fact>,
    edit_count: usize,
    /// The node being reduced.
    pub(super) node: NodeId,
    pub(super) cursor: Option<Cursor>,
    pub(super) worklist: Worklist,
}

impl<'a> Reducing<'a> {
    pub fn new(
        graph: &'a mut Graph,
        vm: &'a mut dyn Loan,
        compilation: &'a mut Compilation,
        observer: Option<&'a mut dyn Observer>,
    ) -> Self {
        let (facts, worklist) = Default::default();
        Self {
            graph,
            vm,
            compilation,
            reducer: "",
            observer,
            facts,
            edit_count: 0,
            node: Graph::START,
            cursor: None,
            worklist,
        }
    }

    /// The node for the constant `value`.
    pub fn constant(&mut self, value: Value) -> NodeId {
        match value.is_object() {
            true => self.graph.value_constant(self.vm, value),
            false => self.graph.primitive_constant(value),
        }
    }

    /// The value of `op` on `inputs`, or `None` if it deoptimizes.
    pub fn meaning(&mut self, op: Operator, inputs: &[Value]) -> Option<Value> {
        ir::meaning(|| self.vm, op, inputs)
    }

    pub fn number(&mut self, number: impl Into<f64>) -> NodeId {
        self.graph.number(number.into())
    }

    /// Gives the next decision's sentence the text for `{name}`. `text` runs only when someone is watching.
    #[inline]
    pub fn fact<T: ToString>(&mut self, name: &'static str, text: impl FnOnce(&Self) -> T) {
        if self.observer.is_some() {
            let text = text(self).to_string();
            self.facts.push(Fact { name, text });
        }
    }

    /// Says why the node being reduced stays as it is: `return cx.refuse(Reason::TooBig)`.
    pub fn refuse<T>(&mut self, reason: impl Into<Explanation>) -> Option<T> {
        self.report(self.node, Outcome::Refused, reason);
        None
    }

    /// Records a step within a rewrite, such as a hit in a cache.
    pub fn note(&mut self, reason: impl Into<Explanation>) {
        self.report(self.node, Outcome::Noted, reason);
    }

    /// Tells the observer of a decision. A pass that edits the graph by itself calls this after each edit.
    #[inline]
    pub fn report(&mut self, node: NodeId, outcome: Outcome, reason: impl Into<Explanation>) {
        let is_edit = matches!(outcome, Outcome::Replaced(_) | Outcome::ChangedInPlace);
        self.edit_count += usize::from(is_edit);
        if let Some(observer) = &mut self.observer {
            let touched = if is_edit { self.graph.take_journal() } else { Vec::new() };
            let decision = Decision { reducer: self.reducer, node, outcome, reason: reason.into(), facts: &self.facts };
            observer.decided(self.vm, self.graph, &touched, decision);
            if is_edit {
                self.facts.clear();
            }
        }
    }

    /// How many edits have been reported.
    pub fn edit_count(&self) -> usize {
        self.edit_count
    }

    /// Trims the graph, and tells the observer that `phase` is over.
    pub fn end_phase(&mut self, phase: &'static str) {
        self.graph.trim();
        if let Some(observer) = &mut self.observer {
            let touched = self.graph.take_journal();
            observer.phase_ended(self.vm, self.graph, &touched, phase);
        }
    }

    /// Applies `rule` to `node` as one step, outside the driver's own walk: for finalizers and whole-graph passes.
    pub fn rewrite(&mut self, node: NodeId, rule: impl FnOnce(&mut Self) -> Option<Rewrite>) -> bool {
        let outer = (self.node, self.cursor.take(), self.graph.current_origin);
        let outcome = self.step(node, rule);
        if outcome == Some(Outcome::ChangedInPlace) {
            self.revisit(node);
            self.revisit_users(node);
        }
        (self.node, self.cursor, self.graph.current_origin) = outer;
        outcome.is_some()
    }

    #[inline]
    pub(super) fn step(&mut self, node: NodeId, rule: impl FnOnce(&mut Self) -> Option<Rewrite>) -> Option<Outcome> {
        let first_new = self.graph.node_count();
        self.node = node;
        self.graph.current_origin = self.graph.origin(node);
        self.facts.clear();
        let rewrite = rule(self);
        self.vm.give_back();
        let Some(rewrite) = rewrite else {
            self.cursor = None;
            self.drop_unused_since(first_new);
            return None;
        };
        Some(self.apply(node, rewrite, first_new))
    }

    fn apply(&mut self, node: NodeId, Rewrite { change, reason }: Rewrite, first_new: usize) -> Outcome {
        let outcome = match change {
            Change::Replace(replacement) if replacement != node => self.supersede(node, replacement, first_new),
            Change::Remove => self.supersede(node, Graph::DEAD, first_new),
            Change::Replace(_) | Change::InPlace => {
                self.put_emitted_before(node);
                Outcome::ChangedInPlace
            }
        };
        self.report(node, outcome, reason);
        outcome
    }

    fn supersede(&mut self, node: NodeId, replacement: NodeId, first_new: usize) -> Outcome {
        if self.graph.opcode(node).effects().is_effectful() {
            self.put_emitted_in_place_of(node, replacement);
        }
        // A new node may wrap the old one.
        let older: SmallVec<[Use; 8]> = self.graph.uses(node).filter(|edge| edge.user.index() < first_new).collect();
        for edge in older {
            self.graph.set_input(edge.user, edge.index, replacement);
            self.revisit(edge.user);
        }
        if !self.graph.is_used(node) {
            self.kill(node);
        }
        Outcome::Replaced(replacement)
    }

    fn drop_unused_since(&mut self, first_new: usize) {
        for node in (first_new..self.graph.node_count()).rev().map(|index| NodeId(index as u32)) {
            if !self.graph.is_used(node) && !self.graph.opcode(node).is_constant() {
                self.graph.kill(node);
            }
        }
    }

    /// Kills `node`, and its frame state if nothing else needs that, so that use lists stay honest.
    pub fn kill(&mut self, node: NodeId) {
        let mut next = Some(node);
        while let Some(node) = next {
            let state = self.graph.frame_state(node);
            self.graph.kill(node);
            next = state.filter(|&state| !self.graph.is_used(state));
        }
    }

    /// Has `node` reduced again.
    pub fn revisit(&mut self, node: NodeId) {
        self.worklist.revisit(node);
    }

    pub fn revisit_users(&mut self, node: NodeId) {
        self.graph.users(node).for_each(|user| self.worklist.revisit(user));
    }

    /// Gives all users of `old` to `new`, and kills `old`.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        if old != new {
            self.revisit_users(old);
            self.graph.replace_uses(old, new);
            self.kill(old);
        }
    }

    /// Moves each use of `node` by the kind of its edge. Its exception edge dies: the replacement cannot throw.
    pub fn replace_with_value(&mut self, node: NodeId, value: NodeId, effect: NodeId, control: NodeId) {
        if self.graph.opcode(node).effects() == crate::ir::Effects::Calls {
            if let Some(success) = self.graph.projection(node, Opcode::IfSuccess) {
                self.replace(success, control);
            }
            if let Some(exception) = self.graph.projection(node, Opcode::IfException) {
                self.replace(exception, Graph::DEAD);
            }
        }
        let edges: SmallVec<[Use; 8]> = self.graph.uses(node).collect();
        for edge in edges {
            let target = match edge.kind {
                EdgeKind::Value | EdgeKind::FrameState => value,
                EdgeKind::Effect => effect,
                EdgeKind::Control => control,
            };
            self.graph.set_input(edge.user, edge.index, target);
            self.revisit(edge.user);
        }
    }
}
