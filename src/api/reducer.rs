//! What a reducer of one's own works with.

use std::fmt::Display;
use std::sync::Arc;

use crate::ir::{Layer, NodeId, Type};
use crate::reducers::added::Rule;
use crate::reducers::{self, Reducing};
use crate::{Explanation, Opcode};

/// A rewriter that looks at one node at a time. [`Builder::reducer`](crate::Builder::reducer) adds it to a pipeline.
///
/// # Safety
/// A replacement must have the same value and effects as its node in every run, and each node that is made must get
/// the kinds of input that its operator is for. Later phases drop checks on the strength of that, so a wrong rule can
/// make generated code read and write out of bounds.
pub unsafe trait Reducer: Send + Sync + 'static {
    /// Rewrites `node`, or gives `None` to leave it. It is offered each JavaScript and simplified operation that has
    /// a value, after that node's inputs, and again whenever one of them changes.
    fn reduce(&self, graph: &mut Graph, node: Node) -> Option<Rewrite>;
}

/// A node of the graph that is being compiled. It means nothing after [`Reducer::reduce`] has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(NodeId);

/// A node's replacement, with the reason for it.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite {
    replacement: Node,
    reason: Explanation,
}

impl Rewrite {
    /// All users of the node get `replacement` instead. [`reasons!`](crate::reasons) defines reasons.
    pub fn new(replacement: Node, reason: impl Into<Explanation>) -> Self {
        Self { replacement, reason: reason.into() }
    }
}

/// The numbers that a node may hold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NumberType {
    /// No number is less than this.
    pub min: f64,
    /// No number is greater than this.
    pub max: f64,
    /// Whether it may lie between two integers.
    pub may_be_fraction: bool,
    /// Whether it may be NaN.
    pub may_be_nan: bool,
    /// Whether it may be -0.
    pub may_be_minus_zero: bool,
}

/// The graph of the function that is being compiled, as a reducer sees it.
pub struct Graph<'step, 'compilation>(&'step mut Reducing<'compilation>);

impl Graph<'_, '_> {
    /// What the node does.
    pub fn opcode(&self, node: Node) -> Opcode {
        self.0.graph.opcode(node.0)
    }

    /// The node's value inputs, if it has this opcode and `N` of them.
    pub fn operands<const N: usize>(&self, node: Node, opcode: Opcode) -> Option<[Node; N]> {
        let values: [NodeId; N] = self.0.graph.values(node.0).try_into().ok()?;
        (self.opcode(node) == opcode).then(|| values.map(Node))
    }

    /// The node's value, if it is a constant number.
    pub fn as_number(&self, node: Node) -> Option<f64> {
        self.0.graph.constant_value(node.0)?.as_number()
    }

    /// What is known of the node's value, if that is surely a number.
    pub fn number_type(&self, node: Node) -> Option<NumberType> {
        let ty = self.0.graph.ty(node.0);
        ty.is(Type::NUMBER).then(|| NumberType {
            min: ty.min(),
            max: ty.max(),
            may_be_fraction: ty.may_be_fraction(),
            may_be_nan: ty.may_be_nan(),
            may_be_minus_zero: ty.may_be_minus_zero(),
        })
    }

    /// The node for a constant number.
    pub fn number(&mut self, number: f64) -> Node {
        Node(self.0.number(if number.is_nan() { f64::NAN } else { number }))
    }

    /// The node for `true` or `false`.
    pub fn boolean(&mut self, truth: bool) -> Node {
        Node(self.0.constant(truth.into()))
    }

    /// Makes a node. It is dropped again unless it ends up in a replacement.
    ///
    /// # Panics
    /// Unless the operator is pure, simplified and without parameters, and takes that many operands.
    #[track_caller]
    pub fn add(&mut self, opcode: Opcode, operands: &[Node]) -> Node {
        let operator = opcode.plain_operator().filter(|_| opcode.is_pure() && opcode.layer() == Layer::Simplified);
        let Some(operator) = operator else {
            panic!("{opcode:?} is not a pure simplified operator without parameters")
        };
        assert_eq!(operands.len(), opcode.definition().inputs.len(), "the number of operands of {opcode:?}");
        Node(self.0.graph.pure(operator, &operands.iter().map(|node| node.0).collect::<Vec<_>>()))
    }

    /// Gives the text for `{name}` in the sentence of this node's rewrite or refusal.
    pub fn fact(&mut self, name: &'static str, text: impl Display) {
        self.0.fact(name, |_| text);
    }

    /// Says why the node stays as it is: `return graph.refuse(Reason::Inexact)`.
    pub fn refuse(&mut self, reason: impl Into<Explanation>) -> Option<Rewrite> {
        self.0.refuse(reason)
    }
}

pub(super) fn rule(reducer: impl Reducer) -> Arc<Rule> {
    Arc::new(move |cx, node| {
        let first_new = cx.graph.node_count();
        let Rewrite { replacement: Node(replacement), reason } = reducer.reduce(&mut Graph(cx), Node(node))?;
        // The node's users were lowered on the strength of its type, so that must not widen.
        if replacement.index() >= first_new && !cx.graph.opcode(replacement).is_constant() {
            let ty = cx.graph.ty(replacement).intersect(cx.graph.ty(node));
            cx.graph.set_type(replacement, ty);
        }
        (replacement != node).then(|| reducers::Rewrite::to(replacement).because(reason))
    })
}
