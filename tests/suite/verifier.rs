//! Each kind of fault that the verifier must find, made by one edit to a sound graph.

use fanlight::ir::{EdgeKind, Graph, Inputs, NodeId, Opcode, Operator, Rep, verify};
use fanlight::pipeline::{Caution, Job, Pipeline};
use fanlight::tiering::Tier;

use crate::support::script;

/// What the verifier says of the graph of a small function after `edit`.
fn fault(has_representations: bool, edit: impl FnOnce(&mut Graph, &dyn Fn(Opcode) -> NodeId)) -> String {
    let source = "function f(a, b) { let x = a.first; if (b) x = x * 2; else x = x - 1; return x + 1 }";
    let mut session = script(source).tier(Tier::Interpreter).start();
    let function = session.function("f");
    let code = session.vm.code_of(function);
    let mut pipeline = Pipeline::default();
    pipeline.stop_after("graph-building").unwrap();
    let job = Job { code, closure: None, osr_header: None, is_forced: true, caution: Caution::None };
    let sound = pipeline.optimize(&mut session.vm, &job, None).unwrap().graph;
    assert_eq!(verify(&sound, false), Ok(()));
    let mut graph = sound.clone();
    edit(&mut graph, &|opcode| sound.live_nodes().find(|&node| sound.opcode(node) == opcode).unwrap());
    verify(&graph, has_representations).expect_err("the edit is a fault").problem
}

#[track_caller]
fn finds(expected: &str, edit: impl FnOnce(&mut Graph, &dyn Fn(Opcode) -> NodeId)) {
    let problem = fault(false, edit);
    assert!(problem.contains(expected), "{problem}");
}

#[test]
fn edges_must_follow_the_definition() {
    finds("values, states", |graph, first| {
        graph.append_input(first(Opcode::JSAdd), EdgeKind::Value, first(Opcode::Phi))
    });
    finds("values, states", |graph, first| graph.append_input(first(Opcode::Phi), EdgeKind::Value, first(Opcode::Phi)));
    finds("is Merge", |graph, first| graph.set_input(first(Opcode::JSAdd), 0, first(Opcode::Merge)));
    finds("is Dead", |graph, first| graph.set_input(first(Opcode::Merge), 0, Graph::DEAD));
    finds("was killed", |graph, first| graph.kill(first(Opcode::Phi)));
}

#[test]
fn a_branch_needs_both_sides() {
    finds("control goes on", |graph, first| graph.set_op(first(Opcode::IfTrue), Operator::IfFalse));
}

#[test]
fn a_frame_state_needs_each_live_register() {
    finds("live registers", |graph, first| graph.set_inputs(first(Opcode::FrameState), Inputs::NONE));
}

#[test]
fn no_effect_may_be_skipped() {
    finds("its effect is", |graph, first| {
        graph.set_input_of_kind(first(Opcode::JSMultiply), EdgeKind::Effect, 0, Graph::START)
    });
    finds("on no effect chain", |graph, first| {
        graph.set_input(first(Opcode::EffectPhi), 0, first(Opcode::JSLoadNamed))
    });
}

#[test]
fn a_value_must_dominate_its_uses() {
    finds("may not have been computed", |graph, first| {
        graph.set_input(first(Opcode::JSAdd), 0, first(Opcode::JSMultiply))
    });
    finds("may not have been computed", |graph, first| {
        graph.set_input(first(Opcode::Phi), 0, first(Opcode::JSSubtract))
    });
}

#[test]
fn an_input_must_be_held_as_its_user_needs() {
    let problem = fault(true, |graph, first| {
        graph.set_rep(first(Opcode::JSToBoolean), Rep::Bit);
        graph.set_rep(first(Opcode::Phi), Rep::Float64);
    });
    assert!(problem.contains("Float64"), "{problem}");
}
