//! Range checks, representation selection and machine folding.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use crate::rules::{function, rule};
use crate::support::script;

const PHASE: &str = "representation";

#[test]
fn a_counter_under_its_limit_cannot_overflow() {
    let fires = function("let i = 0; while (i < a) i++; return i", "f(3)");
    let twin = function("let i = 0; while (i <= a) i++; return i", "f(3)");
    assert_snapshot!(rule(PHASE, "within-range", fires, twin), @"");
}

#[test]
fn a_product_of_positive_numbers_is_not_minus_zero() {
    let fires = function("return a > 0 && b > 0 ? a * b : 1", "f(1, 2); f(0, 0); f(1, 0)");
    let twin = function("return a * b", "f(1, 2)");
    assert_snapshot!(rule(PHASE, "never-minus-zero", fires, twin), @"");
}

#[test]
fn an_index_compared_with_the_length_is_not_checked() {
    let fires = function("let s = 0; for (let i = 0; i + 1 < a.length; i++) s ^= a[i + 1]; return s", "f(new Int8Array(4))");
    let twin = function("let s = 0; for (let i = 0; i < b; i++) s ^= a[i + 1]; return s", "f(new Int8Array(4), 2)");
    assert_snapshot!(rule(PHASE, "index-already-compared", fires, twin), @"");
}

#[test]
fn an_index_under_a_constant_length_is_not_checked() {
    let fires = script("const t = new Int8Array(8); function f(a) { if (a >= 0 && a < 8) return t[a] } f(1)");
    let twin = script("const t = new Int8Array(8); function f(a) { if (a >= 0 && a <= 8) return t[a] } f(1)");
    assert_snapshot!(rule(PHASE, "index-within-length", fires, twin), @"");
}

#[test]
fn a_check_fuses_with_its_arithmetic() {
    let fires = function("return a + b", "f(1, 2)");
    let twin = function("return a + b", "f(1.5, 2)");
    assert_snapshot!(rule(PHASE, "fused-check", fires, twin), @"");
}

#[test]
fn a_hash_step_wraps_in_32_bits() {
    let fires = function("return a * 31 + b | 0", "f(2147483647, 2147483647)");
    let twin = function("return a * b + 1 | 0", "f(2147483647, 2147483647)");
    assert_snapshot!(rule(PHASE, "truncated", fires, twin), @"");
}

#[test]
fn a_random_number_step_stays_in_64_bits() {
    let fires = function("return a * 16807 % 2147483647", "f(20240611)");
    let twin = function("return a * 16807 % 2147483647", "f(0.5)");
    assert_snapshot!(rule(PHASE, "fits-int64", fires, twin), @"");
}

#[test]
fn an_unsigned_hash_needs_no_double() {
    let fires = function("let h = 1; for (let i = 0; i < a; i++) h = (h * 33 ^ i) >>> 0; return h", "f(20)");
    let twin = function("return a * b", "f(0.5, 2)");
    assert_snapshot!(rule(PHASE, "fits-word", fires, twin), @"");
}

#[test]
fn fractions_take_doubles() {
    let fires = function("let s = 0; for (let i = 0; i < a; i++) s += b; return s", "f(2, 0.5)");
    let twin = function("return (a & 255) * 3", "f(2)");
    assert_snapshot!(rule(PHASE, "needs-double", fires, twin), @"");
}

#[test]
fn mixed_signedness_is_compared_in_64_bits() {
    let fires = function("return a >>> 0 < b", "f(-1, 2)");
    let twin = function("return a < b", "f(1, 2)");
    assert_snapshot!(rule(PHASE, "compared-unboxed", fires, twin), @"");
}

#[test]
fn a_phi_of_booleans_is_a_bit() {
    let fires = function("let x = true; while (a > 0) { x = !x; a-- } return x", "f(2)");
    let twin = function("let x = 1; while (a > 0) { x = b; a-- } return x", "f(2)");
    assert_snapshot!(rule(PHASE, "needs-no-tag", fires, twin), @"");
}

#[test]
fn the_minimum_of_int32s_is_a_select() {
    let fires = function("return Math.min(a | 0, b | 0)", "f(1, 2)");
    let twin = function("return Math.min(a * 2, b * 2)", "f(1.25, 2)");
    assert_snapshot!(rule(PHASE, "integer-idiom", fires, twin), @"");
}

#[test]
fn the_floor_of_an_int32_quotient_is_a_division() {
    let fires = function("return Math.floor(a / 3)", "f(1)");
    let twin = function("return Math.floor(a / b)", "f(1, 2)");
    assert_snapshot!(rule(PHASE, "integer-idiom", fires, twin), @"");
}

#[test]
fn an_unsigned_remainder_by_a_power_of_two_is_a_mask() {
    let fires = function("return (a >>> 0) % 8", "f(1)");
    let twin = function("return a % 8", "f(1)");
    assert_snapshot!(rule(PHASE, "integer-idiom", fires, twin), @"");
}

#[test]
fn a_generic_result_is_unboxed_before_it_is_taken_for_an_int32() {
    let fires = function("return (a & 7) + 1", "f(1)").without(&[Part::TypedLowering]);
    let twin = function("return (a & 7) + 1", "f(1)");
    assert_snapshot!(rule(PHASE, "loosely-boxed", fires, twin), @"");
}

#[test]
fn a_constant_goes_to_the_right() {
    let fires = function("return 5 ^ a", "f(1, 2, 3)");
    let twin = function("return 5 << a", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "constant-to-the-right", fires, twin), @"");
}

#[test]
fn a_mask_that_changes_nothing_goes() {
    let fires = function("return a >>> 24 & 255", "f(1, 2, 3)");
    let twin = function("return a >>> 23 & 255", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "identity", fires, twin), @"");
}

#[test]
fn a_word_xor_itself_is_zero() {
    let fires = function("return a ^ a", "f(1, 2, 3)");
    let twin = function("return a ^ b", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "absorbed", fires, twin), @"");
}

#[test]
fn two_constants_make_one() {
    let fires = function("return (a ^ 5) ^ 6", "f(1, 2, 3)");
    let twin = function("return (a ^ 5) & 6", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "combined-constants", fires, twin), @"");
}

#[test]
fn a_wrapped_product_by_a_power_of_two_is_a_shift() {
    let fires = function("return a * 8 | 0", "f(1, 2, 3)");
    let twin = function("return a * 7 | 0", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "cheaper-instruction", fires, twin), @"");
}

#[test]
fn a_double_is_divided_by_a_power_of_two_by_multiplying() {
    let fires = function("return a / 4", "f(0.5)");
    let twin = function("return a / 3", "f(0.5)");
    assert_snapshot!(rule(PHASE, "cheaper-instruction", fires, twin), @"");
}

#[test]
fn an_exact_division_by_a_power_of_two_is_a_shift() {
    let fires = function("return a / 4", "f(8)");
    let twin = function("return a / 3", "f(9)");
    assert_snapshot!(rule(PHASE, "cheaper-instruction", fires, twin), @"");
}

#[test]
fn the_processor_masks_a_shift_count() {
    let fires = function("return a << b", "f(1, 2, 3)");
    let twin = function("return a << (b & 15)", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "implicit-shift-mask", fires, twin), @"");
}

#[test]
fn two_shifts_make_a_rotation_only_with_or() {
    let fires = function("return a << b | a >>> 32 - b", "f(1, 2, 3)");
    let twin = function("return a << b ^ a >>> 32 - b", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "rotation", fires, twin), @"");
}

#[test]
fn a_remainder_is_compared_with_zero_by_its_low_bits() {
    let fires = function("return a % 2 === 0", "f(1); f(-2)");
    let twin = function("return a % 3 === 0", "f(1); f(-3)");
    assert_snapshot!(rule(PHASE, "direct-comparison", fires, twin), @"");
}

#[test]
fn a_small_diamond_becomes_a_conditional_move() {
    let fires = function("return a < b ? a ^ 1 : b | 0", "f(1, 2); f(2, 1)");
    let twin = function("return a < b ? a / b | 0 : 1", "f(1, 2); f(2, 1)");
    assert_snapshot!(rule(PHASE, "conditional-move", fires, twin), @"");
}
