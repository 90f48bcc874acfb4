//! The graph that each construct is built as, and where the scheduler puts its nodes.

use insta::assert_snapshot;

use crate::support::{Compiled, script};

fn built(source: &str) -> Compiled {
    script(source).after("graph-building")
}

#[test]
fn every_instruction_has_a_generic_node() {
    assert_snapshot!(built("function f(a, b) { total = a.x + b[0]; return typeof g(!a) }"), @"");
}

#[test]
fn a_frame_state_holds_only_the_live_registers() {
    let source = "function f(a, b, c) { const sum = a + b; return sum * c }";
    assert_snapshot!(script(source).with_states().after("graph-building"), @"");
}

#[test]
fn a_merge_has_phis_only_for_live_values_that_differ() {
    assert_snapshot!(built("function f(a) { let x = 1, same = 2, dead = 3; if (a) { x = 4; dead = 5 } return x + same }"), @"");
}

#[test]
fn a_loop_has_phis_only_for_registers_that_it_assigns_and_that_are_live() {
    let source = "function f(n, step) { let sum = 0, last; while (sum < n) { last = step; sum += last } return sum }";
    assert_snapshot!(built(source), @"");
}

#[test]
fn a_loop_that_never_turns_is_no_loop() {
    let graph = built("function f(a) { for (;;) { a = a + 1; if (a) return a; break } return 0 }");
    assert_eq!((graph.count("Loop"), graph.count("Phi"), graph.count("Return")), (0, 0, 2));
}

#[test]
fn an_endless_loop_is_tied_to_the_end() {
    let graph = built("function f() { for (;;) {} }");
    assert_eq!((graph.count("Loop"), graph.count("Safepoint"), graph.count("Terminate")), (1, 1, 1));
}

#[test]
fn a_call_inside_try_has_an_exception_edge_and_a_throw_goes_straight_to_its_handler() {
    assert_snapshot!(built("function f(g) { let x = 1; try { x = g(); throw 2 } catch (error) { return error + x } }"), @"");
}

#[test]
fn a_dense_switch_is_one_node() {
    let source = "function f(a) { switch (a) { case 1: return 10; case 2: case 3: return 20; case 4: case 5: return 30 } return 0 }";
    assert_snapshot!(built(source), @"");
}

#[test]
fn new_makes_a_receiver_calls_and_chooses() {
    assert_snapshot!(built("function f(C) { return new C(1) }"), @"");
}

const HALF_USED: &str = "function f(a) { try { return a ? a + 1 : a.b.c.d } catch (error) { return error.x.y } }";

#[test]
fn code_that_never_ran_is_an_exit() {
    assert_snapshot!(built(&format!("{HALF_USED} f(1)")), @"");
}

#[test]
fn code_that_never_ran_stays_when_forced_or_when_there_is_no_way_out() {
    let without_exits = script(&format!("{HALF_USED} f(1)")).without(&[fanlight::pipeline::Part::Deoptimization]);
    for graph in [built(HALF_USED), without_exits.after("graph-building")] {
        assert_eq!((graph.count("Deoptimize"), graph.count("JSLoadNamed")), (0, 5));
    }
}

#[test]
fn the_loops_around_an_entry_are_peeled() {
    let source = "function f(n) { for (let i = n; i; i--) for (let j = i; j; j--); return n }";
    assert_snapshot!(script(source).entered_at_loop(0).after("graph-building"), @"");
}

#[test]
fn code_after_a_running_loop_stays_although_it_never_ran() {
    let source = "function f(stop) { for (let i = 0; i < 9; i++) if (i > 3) stop(); return stop.result }
        try { f(() => { throw 1 }) } catch {}";
    assert_eq!(script(source).after("graph-building").count("JSLoadNamed"), 0);
    assert_eq!(script(source).entered_at_loop(0).after("graph-building").count("JSLoadNamed"), 1);
}

#[test]
fn a_pure_node_sinks_to_its_use_and_leaves_a_loop_unless_it_is_cold() {
    let source = "function f(a, b, c, g) {
        const sunk = typeof a;
        while (g) { if (g(typeof b)) throw typeof c; }
        return sunk;
    }";
    assert_snapshot!(built(source), @"");
}

#[test]
fn a_long_function_needs_no_deep_recursion() {
    let body = "if (a) a = !a; else a = typeof a;".repeat(4000) + &"a = !a;".repeat(20_000);
    assert_eq!(built(&format!("function f(a) {{ {body} return a }}")).count("Phi"), 4000);
}
