//! Typed lowering of operators, checks and accesses. Most functions never ran, so only their types can help.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use crate::rules::{function, rule};
use crate::support::{Script, optimizing_tiers, script};

const PHASE: &str = "typed-lowering";

/// A function with a constant typed array `t`, whose accesses are left to typed lowering.
fn on_typed_array(body: &str) -> Script {
    let source = format!("const t = new Int16Array(8); function f(a, b) {{ {body} }}");
    script(&source).without(&[Part::NativeContextSpecialization])
}

#[test]
fn plain_operands_are_added_as_numbers() {
    let fires = function("return +a + !b", "");
    let twin = function("return +a + b", "");
    assert_snapshot!(rule(PHASE, "number-arithmetic", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    v3 = JSToBoolean v1
    v4 = BooleanNot v3
    v5 = BooleanToNumber v4
    v6 = NumberAdd v2, v5
    Return v6
    ");
}

#[test]
fn an_operand_that_may_be_a_string_is_not_added() {
    let fires = function("return (a ? null : 1) + 2", "");
    let twin = function("return (a ? 's' : 1) + 2", "");
    assert_snapshot!(rule(PHASE, "number-arithmetic", fires, twin), @r"
      v0 = Parameter[0]
      v1 = JSToBoolean v0
      Branch v1 -> B1, B2
    B1:
      Goto B3
    B2:
      Goto B3
    B3:
      v2 = Phi 0, 1
      v3 = NumberAdd v2, 2
      Return v3
    ");
}

#[test]
fn a_string_is_a_number_to_other_operators() {
    let fires = function("return typeof a * 2", "");
    let twin = function("return a * 2", "");
    assert_snapshot!(rule(PHASE, "number-arithmetic", fires, twin), @r"
    v0 = Parameter[0]
    v1 = TypeOf v0
    v2 = PlainPrimitiveToNumber v1
    v3 = NumberMultiply v2, 2
    Return v3
    ");
}

#[test]
fn an_increment_adds_one() {
    let fires = function("let x = +a; return ++x", "");
    let twin = function("return ++a", "");
    assert_snapshot!(rule(PHASE, "number-arithmetic", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2 = NumberAdd v1, 1
    Return v2
    ");
}

#[test]
fn a_negation_multiplies_so_that_zero_turns_negative() {
    let fires = function("return -(+a)", "");
    let twin = function("return -a", "");
    assert_snapshot!(rule(PHASE, "number-arithmetic", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2 = NumberMultiply v1, -1
    Return v2
    ");
}

#[test]
fn bitwise_operators_work_on_words() {
    let fires = function("return +a & +b", "");
    let twin = function("return +a & b", "");
    assert_snapshot!(rule(PHASE, "word-arithmetic", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    v3 = JSToNumber v1
    v4 = NumberToInt32 v2
    v5 = NumberToInt32 v3
    v6 = Word32And v4, v5
    Return v6
    ");
}

#[test]
fn a_shift_count_is_masked() {
    let fires = function("return +a >>> +b", "");
    let twin = function("return a >>> +b", "");
    assert_snapshot!(rule(PHASE, "word-arithmetic", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    v3 = JSToNumber v1
    v4 = NumberToUint32 v2
    v5 = NumberToUint32 v3
    v6 = Word32And v5, 31
    v7 = Word32Shr v4, v6
    Return v7
    ");
}

#[test]
fn a_small_shift_count_is_not_masked() {
    let fires = function("return +a << (b ? 1 : 31)", "");
    let twin = function("return a << 1", "");
    assert_snapshot!(rule(PHASE, "word-arithmetic", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToNumber v0
      v3 = JSToBoolean v1
      Branch v3 -> B1, B2
    B1:
      Goto B3
    B2:
      Goto B3
    B3:
      v4 = Phi 1, 31
      v5 = NumberToInt32 v2
      v6 = Word32Shl v5, v4
      Return v6
    ");
}

#[test]
fn or_zero_leaves_an_int32_alone() {
    let fires = function("return ~+a | 0", "");
    let twin = function("return +a >>> 0 | 1", "");
    assert_snapshot!(rule(PHASE, "already-int32", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2 = NumberToInt32 v1
    v3 = Word32Xor v2, -1
    Return v3
    ");
}

#[test]
fn strings_are_joined() {
    let fires = function("return typeof a + +b", "");
    let twin = function("return typeof a + b", "");
    assert_snapshot!(rule(PHASE, "concatenation", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = TypeOf v0
    v3 = JSToNumber v1
    v4 = NumberToString v3
    v5 = StringConcat v2, v4
    Return v5
    ");
}

#[test]
fn the_empty_string_only_converts_a_plain_value() {
    let fires = function("return '' + +a", "");
    let twin = function("return '' + a", "");
    assert_snapshot!(rule(PHASE, "empty-string", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2 = NumberToString v1
    Return v2
    ");
}

#[test]
fn strings_are_compared_as_strings() {
    let fires = function("return typeof a >= typeof b", "");
    let twin = function("return typeof a >= b", "");
    assert_snapshot!(rule(PHASE, "string-comparison", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = TypeOf v1
    v3 = TypeOf v0
    v4 = StringLessThanOrEqual v2, v3
    Return v4
    ");
}

#[test]
fn words_of_one_signedness_are_compared_as_words() {
    let fires = function("return +a >>> 0 < +b >>> 0", "");
    let twin = function("return +a >>> 0 < (+b | 0)", "");
    assert_snapshot!(rule(PHASE, "word-comparison", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    v3 = NumberToUint32 v2
    v4 = Word32Shr v3, 0
    v5 = JSToNumber v1
    v6 = NumberToUint32 v5
    v7 = Word32Shr v6, 0
    v8 = Uint32LessThan v4, v7
    Return v8
    ");
}

#[test]
fn greater_than_swaps_and_does_not_negate() {
    let fires = function("return +a > typeof b", "");
    let twin = function("return (a ? 's' : 1) > typeof b", "");
    assert_snapshot!(rule(PHASE, "number-comparison", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    v3 = TypeOf v1
    v4 = PlainPrimitiveToNumber v3
    v5 = NumberLessThan v4, v2
    Return v5
    ");
}

#[test]
fn loose_equality_of_numbers_and_booleans_is_numeric() {
    let fires = function("return +a == !b", "");
    let twin = function("return +a == (b ? null : 1)", "");
    assert_snapshot!(rule(PHASE, "number-comparison", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    v3 = JSToBoolean v1
    v4 = BooleanNot v3
    v5 = BooleanToNumber v4
    v6 = NumberEqual v2, v5
    Return v6
    ");
}

#[test]
fn one_side_with_an_identity_is_compared_by_it() {
    let fires = function("return a !== !b", "");
    let twin = function("return a !== +b", "");
    assert_snapshot!(rule(PHASE, "identity-comparison", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToBoolean v1
    v3 = BooleanNot v2
    v4 = ReferenceEqual v0, v3
    v5 = BooleanNot v4
    Return v5
    ");
}

#[test]
fn loose_equality_with_null_tests_the_other_side() {
    let fires = function("const x = b ? null : undefined; return a == x", "");
    let twin = function("return a == b", "");
    assert_snapshot!(rule(PHASE, "nullish-comparison", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToBoolean v1
      Branch v2 -> B1, B2
    B1:
      Goto B3
    B2:
      Goto B3
    B3:
      v3 = ObjectIs[nullish] v0
      Return v3
    ");
}

#[test]
fn a_value_equals_itself_unless_it_may_be_nan() {
    let fires = function("const x = typeof a; return x === x", "");
    let twin = function("return a === a", "");
    assert_snapshot!(rule(PHASE, "equals-itself", fires, twin), @"  Return true");
}

#[test]
fn any_other_strict_equality_is_pure() {
    let fires = function("return a === b", "");
    let twin = function("return a == b", "");
    assert_snapshot!(rule(PHASE, "pure-strict-equality", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = StrictEqual v0, v1
    Return v2
    ");
}

#[test]
fn disjoint_types_are_unequal_but_for_the_zeros() {
    let fires = function("return +a === typeof b", "");
    let twin = function("return (a ? 0 : 1) === (b ? -0 : 2.5) * (c ? -0 : -0)", "");
    assert_snapshot!(rule(PHASE, "singleton-type", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = JSToNumber v0
    Return false
    ");
}

#[test]
fn a_check_that_cannot_fail_goes() {
    let fires = function("let x = 0; for (let i = 0; i < 9; i++) x ^= i; return x", "f(1, 2, 3)");
    let twin = function("return a ^ b", "f(1, 2, 3)");
    assert_snapshot!(rule(PHASE, "check-always-passes", fires, twin), @r"
      Checkpoint
      Goto B1
    B1 (loop):
      v0 = Phi 0, v4
      v1 = Phi 0, v3
      v2 = Uint32LessThan v1, 9
      Branch v2 -> B2, B3
    B2:
      Safepoint
      v3 = NumberAdd v1, 1
      v4 = Word32Xor v0, v1
      Goto B1
    B3:
      Return v0
    ");
}

#[test]
fn a_variable_that_is_never_the_hole_is_not_checked() {
    let fires = function("let k = 0; switch (k) { case 0: let x = +a; default: while (b) x++; return x }", "")
        .without(&[Part::Deoptimization]);
    let twin = function("switch (b) { case 0: let x = +a; default: return x }", "");
    assert_snapshot!(rule(PHASE, "always-initialized", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToNumber v0
      Checkpoint
      v3 = JSToBoolean v1
      Goto B1
    B1 (loop):
      v4 = Phi v2, v5
      Branch v3 -> B2, B3
    B2:
      Safepoint
      v5 = NumberAdd v4, 1
      Goto B1
    B3:
      Return v4
    ");
}

#[test]
fn typeof_follows_from_the_type() {
    let fires = function("return typeof +a", "");
    let twin = function("return typeof a", "");
    assert_snapshot!(rule(PHASE, "known-type-of", fires, twin), @r#"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    Return "number"
    "#);
}

#[test]
fn a_whole_number_is_not_rounded() {
    let fires = function("return Math.floor(+a | 0)", "");
    let twin = function("return Math.floor(+a)", "");
    assert_snapshot!(rule(PHASE, "already-whole", fires, twin), @r"
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `floor` stays constant
      v0 = Parameter[0]
      v1 = JSToNumber v0
      v2 = NumberToInt32 v1
      Return v2
    ");
}

#[test]
fn ranges_decide_a_maximum() {
    let fires = function("return Math.max(+a & 7, -1)", "");
    let twin = function("return Math.max(+a & 7, 1)", "");
    assert_snapshot!(rule(PHASE, "ranges-decide", fires, twin), @r"
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `max` stays constant
      v0 = Parameter[0]
      v1 = JSToNumber v0
      v2 = NumberToInt32 v1
      v3 = Word32And v2, 7
      Return v3
    ");
}

#[test]
fn a_context_access_follows_parent_links() {
    let fires = script("function make(x) { return y => { y++; return () => x = y } } var f = make(1)(2)").shared();
    let twin = function("return a", "");
    assert_snapshot!(rule(PHASE, "context-access", fires, twin), @r"
    v0 = Parameter[context]
    v1 = LoadField[slot 0] v0
    v2 = LoadField[parent] v0
    StoreField[slot 0] v2, v1
    Return v1
    ");
}

#[test]
fn a_constant_typed_array_is_read_in_a_diamond() {
    let fires = on_typed_array("return t[+a | 0]");
    let twin = on_typed_array("return t[+a]");
    assert_snapshot!(rule(PHASE, "typed-array-with-test", fires, twin), @r"
    assumes a buffer is neither detached nor resized
      v0 = Parameter[0]
      v1 = JSToNumber v0
      v2 = NumberToInt32 v1
      v3 = Uint32LessThan v2, 8
      Branch[likely] v3 -> B1, B2
    B1:
      v4 = TypeGuard[Int[0, 7]] v2
      v5 = LoadTypedElement[Int16Array] <Int16Array>, data of <Int16Array>, v4
      Goto B3
    B2:
      Goto B3
    B3:
      v6 = Phi v5, undefined
      Return v6
    ");
}

#[test]
fn a_store_converts_its_value_even_out_of_bounds() {
    let fires = on_typed_array("t[+a | 0] = +b");
    let twin = on_typed_array("t[+a | 0] = b");
    assert_snapshot!(rule(PHASE, "typed-array-with-test", fires, twin), @r"
    assumes a buffer is neither detached nor resized
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToNumber v0
      v3 = NumberToInt32 v2
      v4 = JSToNumber v1
      v5 = Uint32LessThan v3, 8
      Branch[likely] v5 -> B1, B2
    B1:
      v6 = TypeGuard[Int[0, 7]] v3
      v7 = NumberToInt32 v4
      StoreTypedElement[Int16Array] <Int16Array>, data of <Int16Array>, v6, v7
      Goto B3
    B2:
      Goto B3
    B3:
      Return undefined
    ");
}

#[test]
fn a_key_within_the_length_needs_no_test() {
    let fires = on_typed_array("return t[+a & 7]");
    let twin = on_typed_array("return t[+a & 15]");
    assert_snapshot!(rule(PHASE, "typed-array-in-bounds", fires, twin), @r"
    assumes a buffer is neither detached nor resized
      v0 = Parameter[0]
      v1 = JSToNumber v0
      v2 = NumberToInt32 v1
      v3 = Word32And v2, 7
      v4 = LoadTypedElement[Int16Array] <Int16Array>, data of <Int16Array>, v3
      Return v4
    ");
}

#[test]
fn refusals_say_why() {
    assert!(function("return a - b", "").after(PHASE).refused("may-run-code"));
    assert!(function("return (a ? 's' : 1) + 2", "").after(PHASE).refused("may-be-strings"));
    let certain = |source: Script| source.without(&[Part::Deoptimization]).after(PHASE);
    assert!(certain(function("return typeof a + typeof b", "")).refused("may-be-too-long"));
    let typed_array = |key: &str| on_typed_array(&format!("return t[{key}]"));
    assert!(typed_array("+a").after(PHASE).refused("key-not-integer"));
    assert!(certain(typed_array("+a | 0")).refused("buffer-may-change"));
}

#[test]
fn it_does_nothing_without_types_or_when_switched_off() {
    for part in [Part::Typing, Part::TypedLowering] {
        assert_eq!(function("return +a - +b", "").without(&[part]).after(PHASE).count("JSSubtract"), 1);
    }
}

#[test]
fn detaching_the_buffer_discards_its_address() {
    let source = "const t = new Int8Array(8).fill(3); function f(a) { return t[a | 0] }
        for (let i = 0; i < 20; i++) f(i); t.buffer.transfer(); print(f(1))";
    for tier in optimizing_tiers() {
        let run = script(source).without(&[Part::NativeContextSpecialization]).tier(tier).eager().run();
        assert_eq!(run.output, "undefined\n");
    }
}

#[test]
fn loose_equality_with_an_optional_number_is_strict() {
    let fires = function("return a == b", "f(1, 2); f(1)");
    let twin = function("return a == b", "f(1, 2); f(null)");
    assert_snapshot!(rule(PHASE, "nothing-to-convert", fires, twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckNumber v0
    v3 = CheckKinds[double or int32 or undefined] v1
    v4 = StrictEqual v2, v3
    Return v4
    ");
}

#[test]
fn a_guard_that_says_nothing_new_goes() {
    let calls = "f([]); f('s')";
    let fires = script(
        "var x = 0; x = []; function g() { return x.length } function f(a) { x = typeof a; return g() } g(); f()",
    );
    assert_snapshot!(rule("simplification", "needless-guard", fires, function("return a.length", calls)), @r"
    assumes `x` stays mutable
    assumes `g` stays constant
      v0 = Parameter[0]
      v1 = TypeOf v0
      StoreField[x] <cell x>, v1
      v2 = StringLength v1
      Return v2
    ");
}
