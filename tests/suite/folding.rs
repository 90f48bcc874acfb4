//! Dead code, common folding, branch elimination and value numbering.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use crate::rules::{function, rule};
use crate::support::script;

const PHASE: &str = "specialization";

#[test]
fn constants_are_computed_while_specializing() {
    let fires = function("return 6 * 7 < 50 ? 1 << 4 : a", "");
    let twin = function("return 6 * a", "");
    assert_snapshot!(rule(PHASE, "constant-operands", fires, twin), @"  Return 16");
}

#[test]
fn a_constant_branch_takes_one_side() {
    let fires = function("let on = 1; if (on) return a; return b", "");
    let twin = function("if (c) return a; return b", "");
    assert_snapshot!(rule(PHASE, "constant-condition", fires, twin), @r"
    v0 = Parameter[0]
    Return v0
    ");
}

#[test]
fn code_after_a_dead_branch_dies() {
    let fires = function("let on = 0; if (on) return a(); return b", "");
    let twin = function("if (c) return a(); return b", "");
    assert_snapshot!(rule(PHASE, "unreachable", fires, twin), @r"
    v0 = Parameter[1]
    Return v0
    ");
}

#[test]
fn an_exit_that_is_never_reached_leaves_the_end() {
    let fires = function("let on = 0; if (on) throw a; return b", "");
    let twin = function("if (c) throw a; return b", "");
    assert_snapshot!(rule(PHASE, "dead-exits", fires, twin), @r"
    v0 = Parameter[1]
    Return v0
    ");
}

#[test]
fn a_merge_of_one_path_goes() {
    let fires = function("let on = 0, x = a; if (on) x = b; return x", "");
    let twin = function("let x = a; if (c) x = b; return x", "");
    assert_snapshot!(rule(PHASE, "single-path", fires, twin), @r"
    v0 = Parameter[0]
    Return v0
    ");
}

#[test]
fn a_merge_loses_its_dead_paths() {
    let fires = function("let on = 0, x; if (a) x = 1; else if (on) x = 2; else x = 3; return x", "");
    let twin = function("let x; if (a) x = 1; else if (b) x = 2; else x = 3; return x", "");
    assert_snapshot!(rule(PHASE, "dead-paths", fires, twin), @r"
      v0 = Parameter[0]
      v1 = JSToBoolean v0
      Branch v1 -> B1, B2
    B1:
      Goto B3
    B2:
      Goto B3
    B3:
      v2 = Phi 1, 3
      Return v2
    ");
}

#[test]
fn a_loop_without_a_back_edge_goes() {
    let fires = function("let on = 0; do { a = a(); } while (on); return a", "");
    let twin = function("do { a = a(); } while (b); return a", "");
    assert_snapshot!(rule(PHASE, "loop-runs-once", fires, twin), @r"
    v0 = Parameter[0]
    Checkpoint
    v1 = JSCall v0, undefined
    Return v1
    ");
}

#[test]
fn a_constant_switch_takes_one_arm() {
    let fires = function(
        "let k = 2; switch (k) { case 0: return 5; case 1: return a; case 2: return b; case 3: return c; case 4: return 6; case 5: return 7 }",
        "",
    );
    let twin = function(
        "switch (a) { case 0: return 5; case 1: return a; case 2: return b; case 3: return c; case 4: return 6; case 5: return 7 }",
        "",
    );
    assert_snapshot!(rule(PHASE, "constant-switch", fires, twin), @r"
    v0 = Parameter[1]
    Return v0
    ");
}

#[test]
fn a_phi_of_one_value_goes() {
    let fires = function("let one = 1, x = 2; if (a) { x = one + one; b(); } return x", "");
    let twin = function("let x = 2; if (a) { x = 1 + 2; b(); } return x", "");
    assert_snapshot!(rule(PHASE, "redundant-phi", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToBoolean v0
      Branch v2 -> B1, B2
    B1:
      v3 = JSCall v1, undefined
      Goto B3
    B2:
      Goto B3
    B3:
      Return 2
    ");
}

#[test]
fn an_empty_diamond_goes() {
    let fires = function("let one = 1, x = 2; if (a) x = one + one; return x", "");
    let twin = function("let x = 2; if (a) { x = 1 + 1; b(); } return x", "");
    assert_snapshot!(rule(PHASE, "empty-diamond", fires, twin), @"  Return 2");
}

#[test]
fn a_branch_on_a_negation_swaps_its_sides() {
    let fires = function("if (a !== b) return 1; return 2", "");
    let twin = function("if (a === b) return 1; return 2", "");
    assert_snapshot!(rule("typed-lowering", "negated-condition", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = StrictEqual v0, v1
      Branch v2 -> B2, B1
    B1:
      Return 1
    B2:
      Return 2
    ");
}

#[test]
fn two_negations_cancel() {
    let fires = function("return !!a", "");
    let twin = function("return !a", "");
    assert_snapshot!(rule("typed-lowering", "double-negation", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToBoolean v0
    Return v1
    ");
}

#[test]
fn a_branch_on_a_phi_of_constants_is_threaded() {
    let fires = function("let ok = false; if (a) ok = b === c; if (ok) return a(); return 2", "");
    let twin = function("let ok = false; if (a) ok = b === c; if (ok) return a(); return ok", "");
    assert_snapshot!(rule("simplification", "threaded-branch", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = Parameter[2]
      v3 = JSToBoolean v0
      Branch v3 -> B1, B4
    B1:
      v4 = StrictEqual v1, v2
      Branch v4 -> B2, B3
    B2:
      v5 = JSCall v0, undefined
      Return v5
    B3:
      Goto B5
    B4:
      Goto B5
    B5:
      Return 2
    ");
}

#[test]
fn a_decided_condition_is_not_tested_again() {
    let fires = function("if (a) { b(); if (a) return 1; return 2 } return 3", "");
    let twin = function("if (a) b(); if (a) return 1; return 2", "");
    assert_snapshot!(rule("simplification", "already-decided", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToBoolean v0
      Branch v2 -> B1, B2
    B1:
      v3 = JSCall v1, undefined
      Return 1
    B2:
      Return 3
    ");
}

#[test]
fn one_node_serves_for_equal_ones() {
    let fires = function("return (a ^ b) & c | (a ^ b)", "f(1, 2, 3)");
    let twin = function("return (a ^ b) & c | (a ^ c)", "f(1, 2, 3)");
    assert_snapshot!(rule("simplification", "same-computation", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = Parameter[2]
    v3 = CheckSmi v0
    v4 = CheckSmi v1
    v5 = Word32Xor v3, v4
    v6 = CheckSmi v2
    v7 = Word32And v5, v6
    v8 = Word32Or v7, v5
    Return v8
    ");
}

#[test]
fn an_unused_load_goes() {
    let fires = script("function make(x) { x++; return () => { let y = x; return 1 } } var f = make(1)").shared();
    let twin = script("function make(x) { x++; return () => x } var f = make(1)").shared();
    assert_snapshot!(rule(PHASE, "unused", fires, twin), @"  Return 1");
}

#[test]
fn a_check_that_nothing_passes_becomes_an_exit() {
    let fires = script("function g(x) { return x * 2 } function f(a) { return g(typeof a) } g(1)");
    let twin = script("function g(x) { return x * 2 } function f(a) { return g(a) } g(1)");
    assert_snapshot!(rule("typed-lowering", "always-fails", fires, twin), @r"
    assumes `g` stays constant
      v0 = Parameter[0]
      v1 = TypeOf v0
      Deoptimize[not-int32]
    ");
}

#[test]
fn value_numbering_can_be_switched_off() {
    let twice = function("return (a ^ b) & c | (a ^ b)", "f(1, 2, 3)");
    assert_eq!(twice.after("simplification").count("Word32Xor"), 1);
    assert_eq!(twice.without(&[Part::ValueNumbering]).after("simplification").count("Word32Xor"), 2);
}

#[test]
fn a_branch_that_merely_follows_a_comparison_does_not_decide_it() {
    let compiled =
        function("const x = !c, less = a < b; if (x) if (less) return 1; return 2", "").after("simplification");
    assert_eq!(compiled.count("Branch"), 2, "{compiled}");
}

#[test]
fn a_select_between_one_value_goes() {
    let fires = script("function f(a) { return Math.min(a | 0, a | 0) } f(1)");
    let twin = script("function f(a) { return Math.min(a | 0, 1) } f(1)");
    assert_snapshot!(rule("representation", "same-choices", fires, twin), @r"
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `min` stays constant
      v0 = Parameter[0]
      v1:int32 = CheckSmi v0
      v2 = Change[int32 to tagged] v1
      Return v2
    ");
}

#[test]
fn a_select_between_true_and_false_is_its_condition() {
    let fires = function("return (a < b ? true : false) === !c", "f(1, 2); f(2, 1)");
    let twin = function("return (a < b ? !b : false) === !c", "f(1, 2); f(2, 1)");
    assert_snapshot!(rule("representation", "boolean-choice", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = Parameter[2]
    v3:int32 = CheckSmi v0
    v4:int32 = CheckSmi v1
    v5:bit = Int32LessThan v3, v4
    v6:bit = JSToBoolean v2
    v7:bit = BooleanNot v6
    v8:bit = ReferenceEqual v5, v7
    v9 = Change[bit to tagged] v8
    Return v9
    ");
}

#[test]
fn a_constant_that_fails_its_check_becomes_an_exit() {
    let callee = "const t = new Int8Array(8); function g(index) { return t[index] } g(1)";
    let reading = |index: u32| script(&format!("{callee}; function f() {{ return g({index}) }}"));
    assert_snapshot!(rule(PHASE, "constant-fails-check", reading(8), reading(7)), @r"
    assumes `g` stays constant
    assumes a buffer is neither detached nor resized
      Deoptimize[out-of-bounds]
    ");
}

#[test]
fn a_predicate_of_several_tests_becomes_plain_branches() {
    let graph = |tail| {
        let source = format!(
            "function inside(x, y) {{ return x >= 0 && y >= 0 && x < 5 }}
            function f(x, y) {{ const is = inside(x | 0, y | 0); if (is) return 1; return {tail} }} f(1, 1); f(9, 1); f(-1, 0)"
        );
        script(&source).after("simplification")
    };
    assert!(graph("2").fired("tested-input") && !graph("2").to_string().contains("Phi"), "{}", graph("2"));
    assert!(graph("is").to_string().contains("Phi"));
}
