//! Typed lowering of conversions, and the conversion cache. The functions never ran, so only their types can help.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use crate::rules::{function, rule};
use crate::support::{Script, optimizing_tiers, script};

const PHASE: &str = "typed-lowering";

#[test]
fn times_one_only_converts() {
    let fires = function("return a * 1", "");
    let twin = function("return a * 2", "");
    assert_snapshot!(rule(PHASE, "only-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    Return v1
    ");
}

#[test]
fn or_zero_converts_and_resumes_with_a_wrap() {
    let fires = function("return a | 0", "").with_states();
    let twin = function("return a | 1", "");
    assert_snapshot!(rule(PHASE, "only-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0 {f after 1: }
    v2 = NumberToInt32 v1
    Return v2
    ");
}

#[test]
fn a_number_is_not_converted_to_one() {
    let fires = function("return +(+a)", "");
    let twin = function("return +a", "");
    assert_snapshot!(rule(PHASE, "already-converted", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    Return v1
    ");
}

#[test]
fn a_boolean_converts_to_a_number() {
    let fires = function("return +!a", "");
    let twin = function("return +a", "");
    assert_snapshot!(rule(PHASE, "plain-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToBoolean v0
    v2 = BooleanNot v1
    v3 = BooleanToNumber v2
    Return v3
    ");
}

#[test]
fn an_ordered_number_is_truthy_unless_zero() {
    let fires = function("return !(+a | 0)", "");
    let twin = function("return !a", "");
    assert_snapshot!(rule(PHASE, "plain-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2 = NumberToInt32 v1
    v3 = NumberEqual v2, 0
    Return v3
    ");
}

#[test]
fn any_number_is_truthy_if_its_magnitude_is_positive() {
    let fires = function("return !+a", "");
    let twin = function("return !(a + b)", "");
    assert_snapshot!(rule(PHASE, "plain-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToNumber v0
    v2 = NumberAbs v1
    v3 = NumberLessThan 0, v2
    v4 = BooleanNot v3
    Return v4
    ");
}

#[test]
fn a_string_is_truthy_unless_empty() {
    let fires = function("return !`${a}`", "");
    let twin = function("return !(a ? 's' : b)", "");
    assert_snapshot!(rule(PHASE, "plain-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = JSToString v0
    v2 = StringLength v1
    v3 = NumberEqual v2, 0
    Return v3
    ");
}

#[test]
fn an_object_or_null_is_truthy_unless_nullish() {
    let fires = function("const x = a ? [] : null; b(x); return !x", "");
    let twin = function("const x = a ? b : null; b(x); return !x", "");
    assert_snapshot!(rule(PHASE, "plain-conversion", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToBoolean v0
      Branch v2 -> B1, B2
    B1:
      v3 = JSCreateLiteralArray
      Goto B3
    B2:
      Goto B3
    B3:
      v4 = Phi v3, null
      v5 = JSCall v1, undefined, v4
      v6 = ObjectIs[nullish] v4
      Return v6
    ");
}

#[test]
fn a_boolean_converts_to_one_of_two_strings() {
    let fires = function("return `${!a}`", "");
    let twin = function("return `${a}`", "");
    assert_snapshot!(rule(PHASE, "plain-conversion", fires, twin), @r#"
    v0 = Parameter[0]
    v1 = JSToBoolean v0
    v2 = Select v1, "false", "true"
    Return v2
    "#);
}

#[test]
fn a_conversion_is_pushed_into_the_arms() {
    let fires = function("const x = a ? +b : undefined; return x - 1", "");
    let twin = function("const x = a ? b : undefined; return x - 1", "");
    assert_snapshot!(rule(PHASE, "convert-each-path", fires, twin), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = JSToBoolean v0
      Branch v2 -> B1, B2
    B1:
      v3 = JSToNumber v1
      Goto B3
    B2:
      Goto B3
    B3:
      v4 = Phi v3, NaN
      v5 = NumberSubtract v4, 1
      Return v5
    ");
}

#[test]
fn a_pure_conversion_is_reused() {
    let fires = function("const x = typeof a; return x * 2 - x", "");
    let twin = function("return a * 1 - a * 1", "");
    assert_snapshot!(rule(PHASE, "cached-conversion", fires, twin), @r"
    v0 = Parameter[0]
    v1 = TypeOf v0
    v2 = PlainPrimitiveToNumber v1
    v3 = NumberMultiply v2, 2
    v4 = NumberSubtract v3, v2
    Return v4
    ");
}

#[test]
fn conversions_that_may_run_code_are_never_cached() {
    let compiled = function("return a * 1 + a * 1 + `${a}` + `${a}`", "").after("representation");
    assert_eq!((compiled.count("JSToNumber"), compiled.count("JSToString")), (2, 2));
}

#[test]
fn two_kinds_of_conversion_of_one_value_are_both_cached() {
    let source = function("const x = a ? 's' : b ? 1.5 : null; c(x * 2, !x, x * 3, !x, x)", "");
    let counts =
        |source: &Script| ["PlainPrimitiveToNumber", "JSToBoolean"].map(|name| source.after(PHASE).count(name));
    assert_eq!(counts(&source), [1, 3]);
    assert_eq!(counts(&source.without(&[Part::ConversionCache])), [2, 4]);
}

#[test]
fn a_lazy_exit_from_a_conversion_does_not_run_it_again() {
    let source = "var scale = 1, calls = 0; function f(a) { return (a | 0) * scale }
        const odd = { valueOf() { if (++calls == 30) scale = 2; return 4294967297.5 } };
        let sum = 0; for (let i = 0; i < 40; i++) sum += f(odd); print(sum, calls)";
    for tier in optimizing_tiers() {
        assert_eq!(script(source).tier(tier).eager().run().output, "51 40\n");
    }
}
