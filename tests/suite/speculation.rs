//! Speculation: which checks each sort of feedback leads to.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use crate::rules::{function, rule};

const PHASE: &str = "specialization";

#[test]
fn int32_arithmetic_checks_its_operands_and_its_result() {
    let fires = function("return a + b", "f(1, 2)");
    let twin = function("return a + b", "f(2147483647, 2)");
    assert_snapshot!(rule(PHASE, "saw-int32-results", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi v0
    v3 = CheckSmi v1
    v4 = JSAdd v2, v3
    v5 = CheckSmi v4
    Return v5
    ");
}

#[test]
fn a_result_that_was_minus_zero_is_not_checked() {
    let fires = function("return a * b", "f(0, 2)");
    let twin = function("return a * b", "f(0, -2)");
    assert_snapshot!(rule(PHASE, "saw-int32-results", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi v0
    v3 = CheckSmi v1
    v4 = JSMultiply v2, v3
    v5 = CheckSmi v4
    Return v5
    ");
}

#[test]
fn a_sum_that_is_only_truncated_is_not_checked() {
    let fires = function("return a + b | 0", "f(1, 2)");
    let twin = function("return a + b | 0", "f(0.5, 2)");
    assert_snapshot!(rule(PHASE, "saw-integers", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi v0
    v3 = CheckSmi v1
    v4 = JSAdd v2, v3
    v5 = JSBitwiseOr v4, 0
    Return v5
    ");
}

#[test]
fn a_large_product_that_feeds_a_remainder_stays_an_integer() {
    let fires = function("return a * b % 7", "f(2147483647, 16807)");
    let twin = function("return a * b / 7", "f(2147483647, 16807)");
    assert_snapshot!(rule(PHASE, "saw-safe-integer-results", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi v0
    v3 = CheckSmi v1
    v4 = JSMultiply v2, v3
    v5 = CheckSafeInteger v4
    v6 = JSModulus v5, 7
    v7 = CheckSmi v6
    Return v7
    ");
}

#[test]
fn doubles_are_checked_to_be_numbers() {
    let fires = function("return a * b", "f(0.5, 2)");
    let twin = function("return a * b", "f({}, 2)");
    assert_snapshot!(rule(PHASE, "saw-numbers", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckNumber v0
    v3 = CheckNumber v1
    v4 = JSMultiply v2, v3
    Return v4
    ");
}

#[test]
fn oddballs_are_checked_by_kind() {
    let fires = function("return a - b", "f(true, 2); f(null, undefined)");
    let twin = function("return a - b", "f(1n, 2n)");
    assert_snapshot!(rule(PHASE, "saw-plain-primitives", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckKinds[null or boolean] v0
    v3 = CheckKinds[double or int32 or undefined] v1
    v4 = JSSubtract v2, v3
    Return v4
    ");
}

#[test]
fn strings_are_checked() {
    let fires = function("return a + b", "f('a', 1)");
    let twin = function("return a + b", "f('a', 1); f(1, 1)");
    assert_snapshot!(rule(PHASE, "saw-strings", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckString v0
    v3 = CheckNumber v1
    v4 = JSAdd v2, v3
    Return v4
    ");
}

#[test]
fn one_side_with_an_identity_settles_strict_equality() {
    let fires = function("return a === b", "f({}, 1); f(null, 'a')");
    let twin = function("return a === b", "f('a', 1); f({}, 1)");
    assert_snapshot!(rule(PHASE, "saw-identities", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckKinds[null or object] v0
    v3 = JSStrictEqual v2, v1
    Return v3
    ");
}

#[test]
fn a_loop_variable_is_checked_before_its_loop() {
    let fires = function("while (a > 0) a--; return a", "f(3)");
    let twin = function("while (a > 0) a = b(); return a", "f(3, () => 0)").without(&[Part::Inlining]);
    assert_snapshot!(rule(PHASE, "unboxed-loop-variable", fires, twin), @r"
      v0 = Parameter[0]
      v1 = CheckSmi v0
      Checkpoint
      Goto B1
    B1 (loop):
      v2 = Phi v1, v8
      v3 = CheckSmi v2
      v4 = JSGreaterThan v3, 0
      v5 = JSToBoolean v4
      Branch v5 -> B2, B3
    B2:
      v6 = CheckSmi v2
      v7 = JSDecrement v6
      v8 = CheckSmi v7
      Safepoint
      Goto B1
    B3:
      Return v2
    ");
}

#[test]
fn what_is_plainly_an_int32_is_not_checked() {
    assert_eq!(function("return (a & 255) + (a >> 24)", "f(1)").after(PHASE).count("CheckSmi"), 2);
}

#[test]
fn whole_numbers_among_doubles_stay_doubles() {
    let compiled = function("const x = a / 3; return x * b + 1", "f(1, 2); f(3, 2)").after("representation");
    assert_eq!(compiled.count("CheckedInt32Mul") + compiled.count("CheckedInt32Add"), 0, "{compiled}");
}

#[test]
fn refusals_say_why() {
    assert!(function("return a + b", "").after(PHASE).refused("never-ran"));
    assert!(function("return a / b", "f({}, 1)").after(PHASE).refused("mixed-operands"));
    let compiled = function("return a + b", "f(1, 2)").without(&[Part::Deoptimization]).after(PHASE);
    assert!(compiled.refused("may-not-bet") && compiled.count("CheckSmi") == 0);
}

#[test]
fn a_bet_that_was_lost_is_not_made_again() {
    let calls = "for (const x of [1, 2147483647, 0.5, '1', {}]) for (let i = 0; i < 50; i++) f(x, x)";
    let run = function("return a + b", calls).eager().run();
    let lost: Vec<String> = run.deoptimizations().into_iter().filter(|lost| lost.starts_with("f:")).collect();
    assert_eq!(lost, ["f: overflow", "f: not-int32", "f: not-number"]);
}
