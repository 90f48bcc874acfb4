//! Which loops run several turns at once. `tests/machine_code/vectors.js` checks what they compute.

use insta::assert_snapshot;

use crate::support::{Compiled, script};

fn compiled(body: &str) -> Compiled {
    let setup = "var x = new Float64Array(64), y = x.map((_, i) => i), words = new Int32Array(64);";
    script(&format!("{setup} function f() {{ var s = 0.5; {body} return s }} f()")).after("representation")
}

fn verdict(turn: &str) -> &'static str {
    let compiled = compiled(&format!("for (var i = 1; i < 30; i++) {{ {turn} }}"));
    let reasons =
        ["turns-at-once", "not-worth-it", "scalar-operator", "turns-depend-on-each-other", "irregular-inner-loop"];
    reasons.into_iter().find(|reason| compiled.fired(reason) || compiled.refused(reason)).unwrap_or("nothing")
}

#[test]
fn a_wide_loop_goes_in_front_of_the_old_one() {
    assert_snapshot!(compiled("for (var i = 0; i < 30; i++) x[i] += y[i];"), @r"
    assumes `x` stays constant
    assumes a buffer is neither detached nor resized
    assumes `y` stays constant
    assumes a buffer is neither detached nor resized
      BeginVectors
      Goto B1
    B1:
      Goto B2
    B2 (loop):
      v0:int32 = Phi 0, v5
      v1:bit = Int32LessThanOrEqual v0, 26
      Branch v1 -> B3, B4
    B3:
      v2:4 × float64 = LoadTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v0
      v3:4 × float64 = LoadTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v0
      v4:4 × float64 = Float64Add v2, v3
      StoreTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v0, v4
      v5:int32 = Int32Add v0, 4
      Goto B2
    B4:
      EndVectors
      Goto B5
    B5 (loop):
      v6:int32 = Phi v0, v11
      v7:bit = Uint32LessThan v6, 30
      Branch v7 -> B6, B7
    B6:
      v8:float64 = LoadTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v6
      v9:float64 = LoadTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v6
      v10:float64 = Float64Add v8, v9
      StoreTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v6, v10
      v11:int32 = Int32Add v6, 1
      Goto B5
    B7:
      Return 0.5
    ");
}

#[test]
fn independent_turns_run_at_once() {
    for turn in [
        "x[i] = x[i + 1] * 2",
        "x[i + 4] = x[i] * 2",
        "if (y[i] > 9) x[i] = y[i]",
        "words[i] = words[i] + i",
        "s += 1 / Math.sqrt(y[i])",
        "var t = 0.5; for (var k = 0; k < 20; k++) t += y[k] * y[k + i]; x[i] = t",
    ] {
        assert_eq!(verdict(turn), "turns-at-once", "{turn}");
    }
}

#[test]
fn the_others_say_why_not() {
    for (turn, reason) in [
        ("x[i + 3] = x[i] * 2", "turns-depend-on-each-other"),
        ("x[i] = x[i - 1] * 2", "turns-depend-on-each-other"),
        ("words[words[i] & 7]++", "turns-depend-on-each-other"),
        ("x[i] = Math.sin(y[i])", "scalar-operator"),
        ("s += x[i] * y[i]", "not-worth-it"),
        ("var t = 0.5; for (var k = 0; k < i; k++) t += k; x[i] = t", "irregular-inner-loop"),
    ] {
        assert_eq!(verdict(turn), reason, "{turn}");
    }
    assert!(compiled("for (var i = 1; i < 30; i *= 2) x[i] = 1;").refused("not-counted"));
}
