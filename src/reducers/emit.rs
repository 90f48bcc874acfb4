//! Lets a rule write straight-line code and diamonds in front of its node, without threading edges by hand.

use smallvec::SmallVec;

use super::Reducing;
use crate::ir::{DeoptReason, EdgeKind, Effects, Graph, Hint, Inputs, NodeId, Opcode, Operator};

/// A point in the effect and control chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub effect: NodeId,
    pub control: NodeId,
}

impl Path {
    /// Where nothing arrives.
    pub const DEAD: Path = Path { effect: Graph::DEAD, control: Graph::DEAD };
}

/// Where the current rule's next node goes.
#[derive(Debug)]
pub(super) struct Cursor {
    path: Path,
    /// The ways in which the emitted code throws, each with its exception.
    throws: Vec<(Path, NodeId)>,
}

impl Reducing<'_> {
    fn cursor(&mut self) -> &mut Cursor {
        self.cursor.get_or_insert_with(|| Cursor {
            path: Path { effect: self.graph.effect(self.node), control: self.graph.control(self.node) },
            throws: Vec::new(),
        })
    }

    /// The point just after what was emitted last. It starts just in front of the node being reduced.
    pub fn path(&mut self) -> Path {
        self.cursor().path
    }

    /// Goes on emitting at `path`.
    pub fn resume(&mut self, path: Path) {
        self.cursor().path = path;
    }

    /// Makes a node with the edges that its operator needs. Checks and calls get the reduced node's frame state.
    pub fn emit(&mut self, op: Operator, values: &[NodeId]) -> NodeId {
        match op.opcode().effects() {
            Effects::Pure => self.graph.pure(op, values),
            effects => {
                let state = self.graph.frame_state(self.node).filter(|_| effects.needs_frame_state());
                self.emit_with_state(op, values, state)
            }
        }
    }

    /// As [`Reducing::emit`], for a node that is not pure and has a frame state of its own.
    pub fn emit_with_state(&mut self, op: Operator, values: &[NodeId], state: Option<NodeId>) -> NodeId {
        let Path { effect, control } = self.path();
        let effects = op.opcode().effects();
        if effects == Effects::Pinned {
            return self.graph.add(op, Inputs { values, controls: &[control], ..Inputs::NONE });
        }
        debug_assert_eq!(state.is_some(), effects.needs_frame_state(), "the frame state of {op:?}");
        let node = self.graph.add(op, Inputs { values, state, effects: &[effect], controls: &[control] });
        let mut control = if effects == Effects::Calls { node } else { control };
        if effects == Effects::Calls && self.is_inside_try() {
            let inputs = Inputs { effects: &[node], controls: &[node], ..Inputs::NONE };
            let exception = self.graph.add(Operator::IfException, inputs);
            self.throw_from(Path { effect: exception, control: exception }, exception);
            control = self.graph.add(Operator::IfSuccess, Inputs::controls(&[node]));
        }
        self.resume(Path { effect: node, control });
        node
    }

    /// Whether the node being reduced has an exception edge.
    pub fn is_inside_try(&self) -> bool {
        self.graph.projection(self.node, Opcode::IfException).is_some()
    }

    /// Sends `path`, with `exception`, to the handler of the node being reduced, which is inside `try`.
    pub fn throw_from(&mut self, path: Path, exception: NodeId) {
        self.cursor().throws.push((path, exception));
    }

    /// Ends the current path in an exit to the interpreter.
    pub fn deoptimize(&mut self, reason: DeoptReason) {
        let Path { effect, control } = self.path();
        let state = self.graph.frame_state(self.node);
        let inputs = Inputs { values: &[], state, effects: &[effect], controls: &[control] };
        let exit = self.graph.add(Operator::Deoptimize(reason), inputs);
        self.graph.add_exit(exit);
        self.revisit(Graph::END);
        self.resume(Path::DEAD);
    }

    /// Goes on where `condition` holds, and gives the path where it does not.
    pub fn branch(&mut self, condition: NodeId, hint: Hint) -> Path {
        let Path { effect, control } = self.path();
        let inputs = Inputs { values: &[condition], controls: &[control], ..Inputs::NONE };
        let branch = self.graph.add(Operator::Branch(hint), inputs);
        let [if_true, if_false] = [Operator::IfTrue, Operator::IfFalse]
            .map(|side| Path { effect, control: self.graph.add(side, Inputs::controls(&[branch])) });
        self.resume(if_true);
        if_false
    }

    /// Goes on where `arms` meet, and gives the value of whichever was taken.
    pub fn join(&mut self, arms: &[(Path, NodeId)]) -> NodeId {
        let (path, value) = self.merge(arms);
        self.resume(path);
        value
    }

    fn merge(&mut self, arms: &[(Path, NodeId)]) -> (Path, NodeId) {
        let arms: SmallVec<[_; 4]> = arms.iter().copied().filter(|(path, _)| path.control != Graph::DEAD).collect();
        match arms[..] {
            [] => return (Path::DEAD, Graph::DEAD),
            [only] => return only,
            _ => {}
        }
        let column = |pick: fn(&(Path, NodeId)) -> NodeId| arms.iter().map(pick).collect::<SmallVec<[_; 4]>>();
        let (effects, values) = (column(|arm| arm.0.effect), column(|arm| arm.1));
        let control = self.graph.add(Operator::Merge, Inputs::controls(&column(|arm| arm.0.control)));
        let at_merge = Inputs { controls: &[control], ..Inputs::NONE };
        let effect = self.graph.add(Operator::EffectPhi, Inputs { effects: &effects, ..at_merge });
        let value = match values.iter().all(|&value| value == values[0]) {
            true => values[0],
            false => self.graph.add(Operator::Phi, Inputs { values: &values, ..at_merge }),
        };
        (Path { effect, control }, value)
    }

    pub(super) fn put_emitted_before(&mut self, node: NodeId) {
        if let Some(Cursor { path, throws }) = self.cursor.take() {
            assert!(throws.is_empty(), "a rule that emits a call must replace its node");
            self.graph.set_input_of_kind(node, EdgeKind::Effect, 0, path.effect);
            self.graph.set_input_of_kind(node, EdgeKind::Control, 0, path.control);
        }
    }

    pub(super) fn put_emitted_in_place_of(&mut self, node: NodeId, value: NodeId) {
        let path = self.path();
        let throws = self.cursor.take().map(|cursor| cursor.throws).unwrap_or_default();
        debug_assert!(
            path.control == self.graph.control(node) || self.graph.opcode(node).effects() == Effects::Calls,
            "only a node on the control chain can be replaced by control flow"
        );
        if let Some(handler) = self.graph.projection(node, Opcode::IfException) {
            let (thrown, exception) = self.merge(&throws);
            self.replace_with_value(handler, exception, thrown.effect, thrown.control);
            self.graph.kill(handler);
        }
        self.replace_with_value(node, value, path.effect, path.control);
    }
}
