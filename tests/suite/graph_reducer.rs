//! The graph reducer's driver, with toy reducers on graphs made by hand.

use fanlight::heap::Value;
use fanlight::ir::{Float, Graph, Inputs, NodeId, Opcode, Operator};
use fanlight::reasons;
use fanlight::reducers::{Compilation, Reducer, Reducing, Rewrite, reduce_graph};

use crate::support::script;

reasons! {
    /// A test asked for it.
    Asked,
}

/// A reducer made of closures.
struct Toy<R, F>(&'static [Opcode], R, F);

impl<R, F> Reducer for Toy<R, F>
where
    R: FnMut(&mut Reducing, NodeId) -> Option<Rewrite>,
    F: FnMut(&mut Reducing),
{
    fn name(&self) -> &'static str {
        "toy"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        self.0.contains(&opcode)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        self.1(cx, node)
    }

    fn finalize(&mut self, cx: &mut Reducing) {
        self.2(cx);
    }
}

fn toy(opcodes: &'static [Opcode], rule: impl FnMut(&mut Reducing, NodeId) -> Option<Rewrite>) -> impl Reducer {
    Toy(opcodes, rule, |_: &mut Reducing| {})
}

fn reduce(graph: &mut Graph, reducers: &mut [&mut dyn Reducer]) {
    let mut compilation = Compilation { may_deoptimize: true, ..Compilation::default() };
    reduce_graph(&mut Reducing::new(graph, &mut &mut *script("").start().vm, &mut compilation, None), reducers);
}

fn give_back(graph: &mut Graph, value: NodeId, effect: NodeId, control: NodeId) -> NodeId {
    let exit =
        graph.add(Operator::Return, Inputs { values: &[value], state: None, effects: &[effect], controls: &[control] });
    graph.add_exit(exit);
    exit
}

/// The graph of `return (1 + 2) * 3`, with its sum, product and return.
fn arithmetic() -> (Graph, [NodeId; 3]) {
    let mut graph = Graph::new(false);
    let [one, two, three] = [1.0, 2.0, 3.0].map(|number| graph.number(number));
    let sum = graph.pure(Operator::NumberAdd, &[one, two]);
    let product = graph.pure(Operator::NumberMultiply, &[sum, three]);
    let exit = give_back(&mut graph, product, Graph::START, Graph::START);
    (graph, [sum, product, exit])
}

const ARITHMETIC: &[Opcode] = &[Opcode::NumberAdd, Opcode::NumberSubtract, Opcode::NumberMultiply];

fn fold(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let [left, right] = cx.graph.operands(node).map(|input| cx.graph.constant_value(input).and_then(Value::as_number));
    let result = match cx.graph.opcode(node) {
        Opcode::NumberAdd => left? + right?,
        Opcode::NumberSubtract => left? - right?,
        _ => left? * right?,
    };
    Some(Rewrite::to(cx.number(result)).because(Reason::Asked))
}

#[test]
fn inputs_are_reduced_before_their_users_and_only_wanted_nodes_are_offered() {
    let (mut graph, [sum, product, _]) = arithmetic();
    let mut seen = Vec::new();
    let watch = |_: &mut Reducing, node| {
        seen.push(node);
        None
    };
    reduce(&mut graph, &mut [&mut toy(ARITHMETIC, watch)]);
    assert_eq!(seen, [sum, product]);
}

#[test]
fn a_replacement_takes_the_users_and_the_node_dies() {
    let (mut graph, [sum, product, exit]) = arithmetic();
    reduce(&mut graph, &mut [&mut toy(ARITHMETIC, fold)]);
    assert_eq!(graph.op(graph.value(exit, 0)), Operator::NumberConstant(Float(9.0)));
    assert!(graph.is_killed(sum) && graph.is_killed(product));
}

#[test]
fn a_change_in_place_restarts_the_list_without_the_changer() {
    let (mut graph, _) = arithmetic();
    let calls = std::cell::RefCell::new(Vec::new());
    let mut first = toy(&[Opcode::NumberAdd, Opcode::NumberSubtract], |cx, node| {
        calls.borrow_mut().push(("first", cx.graph.opcode(node)));
        None
    });
    let mut second = toy(&[Opcode::NumberAdd, Opcode::NumberSubtract], |cx, node| {
        calls.borrow_mut().push(("second", cx.graph.opcode(node)));
        cx.graph.set_op(node, Operator::NumberSubtract);
        Some(Rewrite::in_place().because(Reason::Asked))
    });
    reduce(&mut graph, &mut [&mut first, &mut second]);
    let expected = [("first", Opcode::NumberAdd), ("second", Opcode::NumberAdd), ("first", Opcode::NumberSubtract)];
    assert_eq!(*calls.borrow(), expected);
}

#[test]
fn a_new_input_is_reduced_before_the_changed_node_is_tried_again() {
    let (mut graph, [_, product, exit]) = arithmetic();
    let mut has_changed = false;
    let mut change = toy(&[Opcode::NumberMultiply], |cx, node| {
        (!std::mem::replace(&mut has_changed, true)).then(|| {
            let four = cx.number(4);
            let eight = cx.graph.pure(Operator::NumberAdd, &[four, four]);
            cx.graph.set_input(node, 1, eight);
            Rewrite::in_place().because(Reason::Asked)
        })
    });
    reduce(&mut graph, &mut [&mut change, &mut toy(ARITHMETIC, fold)]);
    assert!(graph.is_killed(product));
    assert_eq!(graph.op(graph.value(exit, 0)), Operator::NumberConstant(Float(24.0)));
}

#[test]
fn a_new_node_may_wrap_the_one_that_it_replaces() {
    let (mut graph, [sum, product, _]) = arithmetic();
    let wrap =
        |cx: &mut Reducing, node| Some(Rewrite::to(cx.emit(Operator::NumberAbs, &[node])).because(Reason::Asked));
    reduce(&mut graph, &mut [&mut toy(&[Opcode::NumberAdd], wrap)]);
    let wrapper = graph.value(product, 0);
    assert_eq!((graph.opcode(wrapper), graph.value(wrapper, 0)), (Opcode::NumberAbs, sum));
}

#[test]
fn what_a_rule_makes_before_it_gives_up_is_dropped() {
    let (mut graph, [sum, product, _]) = arithmetic();
    let dither = |cx: &mut Reducing, node| {
        cx.emit(Operator::NumberAbs, &[node]);
        None
    };
    reduce(&mut graph, &mut [&mut toy(&[Opcode::NumberAdd], dither)]);
    assert_eq!(graph.users(sum).collect::<Vec<_>>(), [product]);
}

#[test]
fn a_cycle_is_entered_once_and_its_users_are_revisited() {
    let mut graph = Graph::new(false);
    let head = graph.add(Operator::Loop, Inputs::controls(&[Graph::START, Graph::START]));
    let one = graph.number(1.0);
    let phi = graph.add(Operator::Phi, Inputs { values: &[one, one], controls: &[head], ..Inputs::NONE });
    let sum = graph.pure(Operator::NumberAdd, &[phi, one]);
    graph.set_input(phi, 1, sum);
    let other = graph.pure(Operator::NumberMultiply, &[sum, sum]);
    give_back(&mut graph, phi, Graph::START, head);
    let exit = give_back(&mut graph, other, Graph::START, head);
    let first_value = |cx: &mut Reducing, node| Some(Rewrite::to(cx.graph.value(node, 0)).because(Reason::Asked));
    reduce(&mut graph, &mut [&mut toy(&[Opcode::Phi], first_value), &mut toy(ARITHMETIC, fold)]);
    assert_eq!(graph.op(graph.value(exit, 0)), Operator::NumberConstant(Float(4.0)));
}

#[test]
fn the_editor_has_a_distant_node_revisited() {
    let (mut graph, [sum, product, _]) = arithmetic();
    let mut seen = Vec::new();
    let ask = |cx: &mut Reducing, node| {
        seen.push(node);
        if node == product {
            cx.revisit(sum);
        }
        None
    };
    reduce(&mut graph, &mut [&mut toy(ARITHMETIC, ask)]);
    assert_eq!(seen, [sum, product, sum]);
}

#[test]
fn finalizers_run_until_they_change_nothing() {
    let (mut graph, [sum, _, exit]) = arithmetic();
    let mut rounds = 0;
    let finalize = |cx: &mut Reducing| {
        rounds += 1;
        if !cx.graph.is_killed(sum) {
            cx.rewrite(sum, |cx| fold(cx, sum));
        }
    };
    reduce(&mut graph, &mut [&mut Toy(&[Opcode::NumberMultiply], fold, finalize)]);
    assert_eq!(rounds, 2);
    assert_eq!(graph.op(graph.value(exit, 0)), Operator::NumberConstant(Float(9.0)));
}

#[test]
fn replacing_a_call_moves_each_use_by_its_kind_and_kills_its_handler() {
    let mut graph = Graph::new(false);
    let [one, two] = [1.0, 2.0].map(|number| graph.number(number));
    let at_start = Inputs { values: &[one, one], state: None, effects: &[Graph::START], controls: &[Graph::START] };
    let call = graph.add(Operator::JSAdd, at_start);
    let success = graph.add(Operator::IfSuccess, Inputs::controls(&[call]));
    let caught = graph.add(Operator::IfException, Inputs { effects: &[call], controls: &[call], ..Inputs::NONE });
    let normal = give_back(&mut graph, call, call, success);
    let handler = give_back(&mut graph, caught, caught, caught);
    reduce(&mut graph, &mut [&mut toy(&[Opcode::JSAdd], |_, _| Some(Rewrite::to(two).because(Reason::Asked)))]);
    assert_eq!(graph.inputs(normal), [two, Graph::START, Graph::START]);
    assert_eq!(graph.inputs(handler), [Graph::DEAD; 3]);
}
