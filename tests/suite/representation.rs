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
    assert_snapshot!(rule(PHASE, "within-range", fires, twin), @r"
      v0 = Parameter[0]
      v1:int32 = CheckSmi v0
      Goto B1
    B1 (loop):
      v2:int32 = Phi 0, v4
      v3:bit = Int32LessThan v2, v1
      Branch v3 -> B2, B3
    B2:
      v4:int32 = Int32Add v2, 1
      Goto B1
    B3:
      v5 = Change[int32 to tagged] v2
      Return v5
    ");
}

#[test]
fn a_product_of_positive_numbers_is_not_minus_zero() {
    let fires = function("return a > 0 && b > 0 ? a * b : 1", "f(1, 2); f(0, 0); f(1, 0)");
    let twin = function("return a * b", "f(1, 2)");
    assert_snapshot!(rule(PHASE, "never-minus-zero", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2:int32 = CheckSmi v0
      v3:bit = Int32LessThan 0, v2
      Branch v3 -> B1, B4
    B1:
      v4:int32 = CheckSmi v1
      v5:bit = Int32LessThan 0, v4
      Branch v5 -> B2, B3
    B2:
      v6:int32 = CheckedInt32Mul[-0 is 0] v2, v4
      v7 = Change[int32 to tagged] v6
      Return v7
    B3:
      Goto B5
    B4:
      Goto B5
    B5:
      Return 1
    ");
}

#[test]
fn an_index_compared_with_the_length_is_not_checked() {
    let fires =
        function("let s = 0; for (let i = 0; i + 1 < a.length; i++) s ^= a[i + 1]; return s", "f(new Int8Array(4))")
            .without(&[Part::Vectorization]);
    let twin = function("let s = 0; for (let i = 0; i < b; i++) s ^= a[i + 1]; return s", "f(new Int8Array(4), 2)");
    assert_snapshot!(rule(PHASE, "index-already-compared", fires, twin), @r"
    assumes `length` stays constant
      v0 = Parameter[0]
      v1:object = CheckReceiver v0
      CheckMaps[Int8Array] v1
      v2:int32 = LoadField[view-length] v1
      v3:address = LoadField[view-data] v1
      Goto B1
    B1 (loop):
      v4:int32 = Phi 0, v9
      v5:int32 = Phi 0, v6
      v6:int32 = Int32Add v5, 1
      v7:bit = Uint32LessThan v6, v2
      Branch v7 -> B2, B3
    B2:
      v8:int32 = LoadTypedElement[Int8Array] v1, v3, v6
      v9:int32 = Word32Xor v4, v8
      Goto B1
    B3:
      v10 = Change[int32 to tagged] v4
      Return v10
    ");
}

#[test]
fn an_index_under_a_constant_length_is_not_checked() {
    let fires = script("const t = new Int8Array(8); function f(a) { if (a >= 0 && a < 8) return t[a] } f(1)");
    let twin = script("const t = new Int8Array(8); function f(a) { if (a >= 0 && a <= 8) return t[a] } f(1)");
    assert_snapshot!(rule(PHASE, "index-within-length", fires, twin), @r"
    assumes a buffer is neither detached nor resized
      v0 = Parameter[0]
      v1:int32 = CheckSmi v0
      v2:bit = Int32LessThanOrEqual 0, v1
      Branch v2 -> B1, B4
    B1:
      v3:bit = Int32LessThan v1, 8
      Branch v3 -> B2, B3
    B2:
      v4:int32 = LoadTypedElement[Int8Array] <Int8Array>, data of <Int8Array>, v1
      v5 = Change[int32 to tagged] v4
      Return v5
    B3:
      Goto B5
    B4:
      Goto B5
    B5:
      Return undefined
    ");
}

#[test]
fn a_check_fuses_with_its_arithmetic() {
    let fires = function("return a + b", "f(1, 2)");
    let twin = function("return a + b", "f(1.5, 2)");
    assert_snapshot!(rule(PHASE, "fused-check", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:int32 = CheckSmi v1
    v4:int32 = CheckedInt32Add v2, v3
    v5 = Change[int32 to tagged] v4
    Return v5
    ");
}

#[test]
fn a_hash_step_wraps_in_32_bits() {
    let fires = function("return a * 31 + b | 0", "f(2147483647, 2147483647)");
    let twin = function("return a * b + 1 | 0", "f(2147483647, 2147483647)");
    assert_snapshot!(rule(PHASE, "truncated", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:int64 = Change[int32 to int64] v2
    v4:int64 = Int64Mul v3, 31
    v5:int32 = CheckSmi v1
    v6:int32 = TruncateToWord32[int64] v4
    v7:int32 = Int32Add v6, v5
    v8 = Change[int32 to tagged] v7
    Return v8
    ");
}

#[test]
fn a_random_number_step_stays_in_64_bits() {
    let fires = function("return a * 16807 % 2147483647", "f(20240611)");
    let twin = function("return a * 16807 % 2147483647", "f(0.5)");
    assert_snapshot!(rule(PHASE, "fits-int64", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int64 = Change[int32 to int64] v1
    v3:int64 = Int64Mul v2, 16807
    v4:int64 = CheckedInt64Mod v3, 2147483647
    v5:int32 = TruncateToWord32[int64] v4
    v6 = Change[int32 to tagged] v5
    Return v6
    ");
}

#[test]
fn an_unsigned_hash_needs_no_double() {
    let fires = function("let h = 1; for (let i = 0; i < a; i++) h = (h * 33 ^ i) >>> 0; return h", "f(20)");
    let twin = function("return a * b", "f(0.5, 2)");
    assert_snapshot!(rule(PHASE, "fits-word", fires, twin), @r"
      v0 = Parameter[0]
      v1:int32 = CheckSmi v0
      Goto B1
    B1 (loop):
      v2:uint32 = Phi 1, v7
      v3:int32 = Phi 0, v5
      v4:bit = Int32LessThan v3, v1
      Branch v4 -> B2, B3
    B2:
      v5:int32 = Int32Add v3, 1
      v6:int32 = Int32Mul v2, 33
      v7:int32 = Word32Xor v6, v3
      Goto B1
    B3:
      v8 = Change[uint32 to tagged] v2
      Return v8
    ");
}

#[test]
fn fractions_take_doubles() {
    let fires = function("let s = 0; for (let i = 0; i < a; i++) s += b; return s", "f(2, 0.5)");
    let twin = function("return (a & 255) * 3", "f(2)");
    assert_snapshot!(rule(PHASE, "needs-double", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2:int32 = CheckSmi v0
      v3:float64 = CheckNumber v1
      Goto B1
    B1 (loop):
      v4:float64 = Phi 0, v8
      v5:int32 = Phi 0, v7
      v6:bit = Int32LessThan v5, v2
      Branch v6 -> B2, B3
    B2:
      v7:int32 = Int32Add v5, 1
      v8:float64 = Float64Add v4, v3
      Goto B1
    B3:
      v9 = Change[float64 to tagged] v4
      Return v9
    ");
}

#[test]
fn mixed_signedness_is_compared_in_64_bits() {
    let fires = function("return a >>> 0 < b", "f(-1, 2)");
    let twin = function("return a < b", "f(1, 2)");
    assert_snapshot!(rule(PHASE, "compared-unboxed", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:uint32 = NumberToUint32 v2
    v4:int32 = CheckSmi v1
    v5:int64 = Change[uint32 to int64] v3
    v6:int64 = Change[int32 to int64] v4
    v7:bit = Int64LessThan v5, v6
    v8 = Change[bit to tagged] v7
    Return v8
    ");
}

#[test]
fn a_phi_of_booleans_is_a_bit() {
    let fires = function("let x = true; while (a > 0) { x = !x; a-- } return x", "f(2)");
    let twin = function("let x = 1; while (a > 0) { x = b; a-- } return x", "f(2)");
    assert_snapshot!(rule(PHASE, "needs-no-tag", fires, twin), @r"
      v0 = Parameter[0]
      v1:int32 = CheckSmi v0
      Goto B1
    B1 (loop):
      v2:int32 = Phi v1, v5
      v3:bit = Phi true, v6
      v4:bit = Int32LessThan 0, v2
      Branch v4 -> B2, B3
    B2:
      v5:int32 = Int32Add v2, -1
      v6:bit = BooleanNot v3
      Goto B1
    B3:
      v7 = Change[bit to tagged] v3
      Return v7
    ");
}

#[test]
fn the_minimum_of_int32s_is_a_select() {
    let fires = function("return Math.min(a | 0, b | 0)", "f(1, 2)");
    let twin = function("return Math.min(a * 2, b * 2)", "f(1.25, 2)");
    assert_snapshot!(rule(PHASE, "integer-idiom", fires, twin), @r"
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `min` stays constant
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2:int32 = CheckSmi v0
      v3:int32 = CheckSmi v1
      v4:bit = Int32LessThan v2, v3
      v5:int32 = Select v4, v2, v3
      v6 = Change[int32 to tagged] v5
      Return v6
    ");
}

#[test]
fn the_floor_of_an_int32_quotient_is_a_division() {
    let fires = function("return Math.floor(a / 3)", "f(1)");
    let twin = function("return Math.floor(a / b)", "f(1, 2)");
    assert_snapshot!(rule(PHASE, "integer-idiom", fires, twin), @r"
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `floor` stays constant
      v0 = Parameter[0]
      v1:int32 = CheckSmi v0
      v2:int32 = Int32Div v1, 3
      v3:int32 = Int32Mod v1, 3
      v4:int32 = Word32Sar v3, 31
      v5:int32 = Int32Add v2, v4
      v6 = Change[int32 to tagged] v5
      Return v6
    ");
}

#[test]
fn an_unsigned_remainder_by_a_power_of_two_is_a_mask() {
    let fires = function("return (a >>> 0) % 8", "f(1)");
    let twin = function("return a % 8", "f(1)");
    assert_snapshot!(rule(PHASE, "integer-idiom", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32And v1, 7
    v3 = Change[int32 to tagged] v2
    Return v3
    ");
}

#[test]
fn a_generic_result_is_unboxed_before_it_is_taken_for_an_int32() {
    let fires = function("return (a & 7) + 1", "f(1)").without(&[Part::TypedLowering]);
    let twin = function("return (a & 7) + 1", "f(1)");
    assert_snapshot!(rule(PHASE, "loosely-boxed", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2 = Change[int32 to tagged] v1
    v3 = JSBitwiseAnd v2, 7
    v4:int32 = TruncateToWord32[tagged] v3
    v5 = Change[int32 to tagged] v4
    v6 = JSAdd v5, 1
    v7:int32 = TruncateToWord32[tagged] v6
    v8 = Change[int32 to tagged] v7
    Return v8
    ");
}

#[test]
fn a_constant_goes_to_the_right() {
    let fires = function("return 5 ^ a", "f(1, 2, 3)");
    let twin = function("return 5 << a", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "constant-to-the-right", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32Xor v1, 5
    v3 = Change[int32 to tagged] v2
    Return v3
    ");
}

#[test]
fn a_mask_that_changes_nothing_goes() {
    let fires = function("return a >>> 24 & 255", "f(1, 2, 3)");
    let twin = function("return a >>> 23 & 255", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "identity", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32Shr v1, 24
    v3 = Change[int32 to tagged] v2
    Return v3
    ");
}

#[test]
fn a_word_xor_itself_is_zero() {
    let fires = function("return a ^ a", "f(1, 2, 3)");
    let twin = function("return a ^ b", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "absorbed", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    Return 0
    ");
}

#[test]
fn two_constants_make_one() {
    let fires = function("return (a ^ 5) ^ 6", "f(1, 2, 3)");
    let twin = function("return (a ^ 5) & 6", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "combined-constants", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32Xor v1, 3
    v3 = Change[int32 to tagged] v2
    Return v3
    ");
}

#[test]
fn a_wrapped_product_by_a_power_of_two_is_a_shift() {
    let fires = function("return a * 8 | 0", "f(1, 2, 3)");
    let twin = function("return a * 7 | 0", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "cheaper-instruction", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32Shl v1, 3
    v3 = Change[int32 to tagged] v2
    Return v3
    ");
}

#[test]
fn a_double_is_divided_by_a_power_of_two_by_multiplying() {
    let fires = function("return a / 4", "f(0.5)");
    let twin = function("return a / 3", "f(0.5)");
    assert_snapshot!(rule(PHASE, "cheaper-instruction", fires, twin), @r"
    v0 = Parameter[0]
    v1:float64 = CheckNumber v0
    v2:float64 = Float64Mul v1, 0.25
    v3 = Change[float64 to tagged] v2
    Return v3
    ");
}

#[test]
fn an_exact_division_by_a_power_of_two_is_a_shift() {
    let fires = function("return a / 4", "f(8)");
    let twin = function("return a / 3", "f(9)");
    assert_snapshot!(rule(PHASE, "cheaper-instruction", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32And v1, 3
    v3:bit = Word32Equal v2, 0
    DeoptimizeUnless[overflow] v3
    v4:int32 = Word32Sar v1, 2
    v5 = Change[int32 to tagged] v4
    Return v5
    ");
}

#[test]
fn the_processor_masks_a_shift_count() {
    let fires = function("return a << b", "f(1, 2, 3)");
    let twin = function("return a << (b & 15)", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "implicit-shift-mask", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:int32 = CheckSmi v1
    v4:int32 = Word32Shl v2, v3
    v5 = Change[int32 to tagged] v4
    Return v5
    ");
}

#[test]
fn two_shifts_make_a_rotation_only_with_or() {
    let fires = function("return a << b | a >>> 32 - b", "f(1, 2, 3)");
    let twin = function("return a << b ^ a >>> 32 - b", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "rotation", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:int32 = CheckSmi v1
    v4:int32 = Int32Sub 32, v3
    v5:int32 = Word32Ror v2, v4
    v6 = Change[int32 to tagged] v5
    Return v6
    ");
}

#[test]
fn a_remainder_is_compared_with_zero_by_its_low_bits() {
    let fires = function("return a % 2 === 0", "f(1); f(-2)");
    let twin = function("return a % 3 === 0", "f(1); f(-3)");
    assert_snapshot!(rule(PHASE, "direct-comparison", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32And v1, 1
    v3:bit = Word32Equal v2, 0
    v4 = Change[bit to tagged] v3
    Return v4
    ");
}

#[test]
fn a_small_diamond_becomes_a_conditional_move() {
    let fires = function("return (a < b ? a ^ 1 : b | 0) ^ 5", "f(1, 2); f(2, 1)");
    let twin = function("return (a < b ? a / b | 0 : 1) ^ 5", "f(1, 2); f(2, 1)");
    assert_snapshot!(rule(PHASE, "conditional-move", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:int32 = CheckSmi v1
    v4:bit = Int32LessThan v2, v3
    v5:int32 = Word32Xor v2, 1
    v6:int32 = Select v4, v5, v3
    v7:int32 = Word32Xor v6, 5
    v8 = Change[int32 to tagged] v7
    Return v8
    ");
}

#[test]
fn a_word_that_starts_out_wide_goes_round_without_conversions() {
    let fires = function("let h = 4294967295; while (a-- > 0) h = h >>> 1 ^ b; return h", "f(2, 1)");
    let twin = function("let h = 4294967295; while (a-- > 0) h = (h >>> 1) - b * 0.5; return h", "f(2, 1)");
    assert_snapshot!(rule(PHASE, "narrow-twin", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2:int32 = CheckSmi v0
      v3:int32 = CheckSmi v1
      Goto B1
    B1 (loop):
      v4:int32 = Phi v2, v7
      v5:int64 = Phi 4294967295, v11
      v6:int32 = Phi -1, v10
      v7:int32 = CheckedInt32Sub v4, 1
      v8:bit = Int32LessThan 0, v4
      Branch v8 -> B2, B3
    B2:
      v9:int32 = Word32Shr v6, 1
      v10:int32 = Word32Xor v9, v3
      v11:int64 = Change[int32 to int64] v10
      Goto B1
    B3:
      v12 = Change[int64 to tagged] v5
      Return v12
    ");
}

#[test]
fn extending_the_sign_of_a_byte_changes_nothing() {
    let fires = function("return a >> 24 << 24 >> 24", "f(1)");
    let twin = function("return a >> 23 << 24 >> 24", "f(1)");
    assert_snapshot!(rule(PHASE, "identity", fires, twin), @r"
    v0 = Parameter[0]
    v1:int32 = CheckSmi v0
    v2:int32 = Word32Sar v1, 24
    v3 = Change[int32 to tagged] v2
    Return v3
    ");
}

#[test]
fn a_word_needs_no_label_of_signedness() {
    let fires = function("return (a >>> 0) & b", "f(-1, 2)");
    let twin = function("return a >>> 0", "f(-1)");
    assert_snapshot!(rule(PHASE, "same-bits", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2:int32 = CheckSmi v0
    v3:uint32 = NumberToUint32 v2
    v4:int32 = CheckSmi v1
    v5:int32 = Word32And v2, v4
    v6 = Change[int32 to tagged] v5
    Return v6
    ");
}

#[test]
fn a_boxing_that_is_undone_goes() {
    let fires = function("const x = a | 0; return (x + 0.5 - 0.5 | 0) + (1 ? x / 1 * 1 | 0 : 0)", "f(1)")
        .without(&[Part::Speculation]);
    let twin = function("return a / 3 | 0", "f(0.5)");
    assert_snapshot!(rule(PHASE, "combined-changes", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2:int32 = TruncateToWord32[tagged] v1
    v3:float64 = Change[int32 to float64] v2
    v4:float64 = Float64Add v3, 0.5
    v5:float64 = Float64Sub v4, 0.5
    v6:int32 = TruncateToWord32[float64] v5
    v7:int64 = Change[int32 to int64] v6
    v8:int64 = Change[int32 to int64] v2
    v9:int64 = Int64Add v7, v8
    v10 = Change[int64 to tagged] v9
    Return v10
    ");
}

#[test]
fn a_check_of_a_known_number_goes() {
    let fires = function("let i = 0; while (i < 3) i = i + 1 & 3; return i", "f()")
        .without(&[Part::TypedLowering, Part::RangeChecks]);
    let twin = function("return a + 1", "f(1)");
    assert_snapshot!(rule(PHASE, "needless-check", fires, twin), @r"
      Goto B1
    B1 (loop):
      v0:int32 = Phi 0, v8
      v1 = Change[int32 to tagged] v0
      v2 = JSLessThan v1, 3
      v3:bit = JSToBoolean v2
      Branch v3 -> B2, B3
    B2:
      v4 = JSAdd v1, 1
      v5:int32 = TruncateToWord32[tagged] v4
      v6 = Change[int32 to tagged] v5
      v7 = JSBitwiseAnd v6, 3
      Safepoint
      v8:int32 = TruncateToWord32[tagged] v7
      Goto B1
    B3:
      Return v1
    ");
}

#[test]
fn a_checkpoint_goes_before_it_can_force_a_value() {
    let fires = function("while (a) a = b; return a", "");
    let twin = function("return a", "");
    assert_snapshot!(rule(PHASE, "spent-checkpoint", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      Goto B1
    B1 (loop):
      v2 = Phi v0, v1
      v3:bit = JSToBoolean v2
      Branch v3 -> B2, B3
    B2:
      Goto B1
    B3:
      Return v2
    ");
}
