//! The graph that each construct is built as, and where the scheduler puts its nodes.

use insta::assert_snapshot;

use crate::support::{Compiled, script};

fn built(source: &str) -> Compiled {
    script(source).after("graph-building")
}

#[test]
fn every_instruction_has_a_generic_node() {
    assert_snapshot!(built("function f(a, b) { total = a.x + b[0]; return typeof g(!a) }"), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSLoadNamed[x] v0
    v3 = JSLoadProperty v1, 0
    v4 = JSAdd v2, v3
    JSStoreGlobal[total] v4
    v5 = JSLoadGlobal[g]
    v6 = JSToBoolean v0
    v7 = BooleanNot v6
    v8 = JSCall v5, undefined, v7
    v9 = TypeOf v8
    Return v9
    ");
}

#[test]
fn a_frame_state_holds_only_the_live_registers() {
    let source = "function f(a, b, c) { const sum = a + b; return sum * c }";
    assert_snapshot!(script(source).with_states().after("graph-building"), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = Parameter[2]
    v3 = JSAdd v0, v1 {f before 0: r4=v0, r5=v1, r6=v2}
    v4 = JSMultiply v3, v2 {f before 1: r6=v2, r7=v3}
    Return v4
    ");
}

#[test]
fn a_merge_has_phis_only_for_live_values_that_differ() {
    assert_snapshot!(built("function f(a) { let x = 1, same = 2, dead = 3; if (a) { x = 4; dead = 5 } return x + same }"), @r"
      v0 = Parameter[0]
      v1 = JSToBoolean v0
      Branch v1 -> B1, B2
    B1:
      Goto B3
    B2:
      Goto B3
    B3 (from B2, B1):
      v2 = Phi 1, 4
      v3 = JSAdd v2, 2
      Return v3
    ");
}

#[test]
fn a_loop_has_phis_only_for_registers_that_it_assigns_and_that_are_live() {
    let source = "function f(n, step) { let sum = 0, last; while (sum < n) { last = step; sum += last } return sum }";
    assert_snapshot!(built(source), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      Checkpoint
      Goto B1
    B1 (loop):
      v2 = Phi 0, v5
      v3 = JSLessThan v2, v0
      v4 = JSToBoolean v3
      Branch v4 -> B2, B3
    B2:
      v5 = JSAdd v2, v1
      Safepoint
      Goto B1
    B3:
      Return v2
    ");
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
    assert_snapshot!(built("function f(g) { let x = 1; try { x = g(); throw 2 } catch (error) { return error + x } }"), @r"
      v0 = Parameter[0]
      v1 = JSCall v0, undefined -> B1, catch B2
    B1:
      Goto B3
    B2:
      v2 = IfException
      Goto B3
    B3 (from B2, B1):
      v3 = Phi 1, v1
      v4 = Phi v2, 2
      v5 = JSAdd v4, v3
      Return v5
    ");
}

#[test]
fn a_dense_switch_is_one_node() {
    let source = "function f(a) { switch (a) { case 1: return 10; case 2: case 3: return 20; case 4: case 5: return 30 } return 0 }";
    assert_snapshot!(built(source), @r"
      v0 = Parameter[0]
      Switch v0 -> 1: B1, 2: B2, 3: B3, 4: B5, 5: B6, B8
    B1:
      Return 10
    B2:
      Goto B4
    B3:
      Goto B4
    B4:
      Return 20
    B5:
      Goto B7
    B6:
      Goto B7
    B7:
      Return 30
    B8:
      Return 0
    ");
}

#[test]
fn new_makes_a_receiver_calls_and_chooses() {
    assert_snapshot!(built("function f(C) { return new C(1) }"), @r"
    v0 = Parameter[0]
    v1 = JSCreate v0, v0
    v2 = JSConstruct v0, v0, v1, 1
    v3 = ObjectIs[receiver] v2
    v4 = Select v3, v2, v1
    Return v4
    ");
}

const HALF_USED: &str = "function f(a) { try { return a ? a + 1 : a.b.c.d } catch (error) { return error.x.y } }";

#[test]
fn code_that_never_ran_is_an_exit() {
    assert_snapshot!(built(&format!("{HALF_USED} f(1)")), @r"
      v0 = Parameter[0]
      v1 = JSToBoolean v0
      Branch v1 -> B1, B4
    B1:
      v2 = JSAdd v0, 1 -> B2, catch B3
    B2:
      Return v2
    B3:
      v3 = IfException
      Deoptimize[never-ran]
    B4:
      Deoptimize[never-ran]
    ");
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
    assert_snapshot!(script(source).entered_at_loop(0).after("graph-building"), @r"
      v0 = OsrValue[r4]
      v1 = OsrValue[r5]
      v2 = OsrValue[r6]
      Checkpoint
      Goto B1
    B1 (loop):
      v3 = Phi v2, v5
      v4 = JSToBoolean v3
      Branch v4 -> B2, B3
    B2:
      v5 = JSDecrement v3
      Safepoint
      Goto B1
    B3:
      v6 = JSDecrement v1
      Checkpoint
      Goto B4
    B4 (loop):
      v7 = Phi v6, v12
      v8 = JSToBoolean v7
      Branch v8 -> B5, B9
    B5:
      Checkpoint
      Goto B6
    B6 (loop):
      v9 = Phi v7, v11
      v10 = JSToBoolean v9
      Branch v10 -> B7, B8
    B7:
      v11 = JSDecrement v9
      Safepoint
      Goto B6
    B8:
      v12 = JSDecrement v7
      Safepoint
      Goto B4
    B9:
      Return v0
    ");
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
    assert_snapshot!(built(source), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = Parameter[2]
      v3 = Parameter[3]
      v4 = TypeOf v0
      Checkpoint
      v5 = JSToBoolean v3
      v6 = TypeOf v1
      Goto B1
    B1 (loop):
      Branch v5 -> B2, B5
    B2:
      v7 = JSCall v3, undefined, v6
      v8 = JSToBoolean v7
      Branch v8 -> B4, B3
    B3:
      Safepoint
      Goto B1
    B4:
      v9 = TypeOf v2
      Throw v9
    B5:
      Return v4
    ");
}

#[test]
fn a_long_function_needs_no_deep_recursion() {
    let body = "if (a) a = !a; else a = typeof a;".repeat(4000) + &"a = !a;".repeat(20_000);
    assert_eq!(built(&format!("function f(a) {{ {body} return a }}")).count("Phi"), 4000);
}
