//! `fanlight check`, and the options that test the optimizer.

use serde_json::Value;

use crate::support::*;

#[test]
fn every_phase_and_stress_is_compared_with_the_interpreter() {
    let report = fanlight("check -", PROGRAM).success();
    assert!(report.starts_with("--tier interpreter: 1 line\n") && report.ends_with("All tiers agree.\n"), "{report}");
    for option in ["--stop-after graph-building", "--stop-after representation", "--deopt-every", "--gc-stress"] {
        assert!(report.lines().any(|line| line.contains(option) && line.contains(": same, with")), "{report}");
    }
    let link = fanlight("link - --disable inlining", PROGRAM).success();
    let report = fanlight(&format!("check {}", link.trim()), "").success();
    assert!(report.contains("--disable inlining") && report.ends_with("All tiers agree.\n"), "{report}");
}

#[test]
fn clocks_random_numbers_and_errors_repeat_from_run_to_run() {
    let script = "let sum = 0; for (const start = Date.now(); Date.now() < start + 3000;) sum += Math.random();
        setTimeout(() => { print(sum, performance.now(), new Date()); null.x }, 1e7)";
    let report = fanlight("check -", script).success();
    assert!(report.contains("1 line, then stdin:2:") && report.ends_with("All tiers agree.\n"), "{report}");
}

#[test]
fn a_difference_is_shown_with_the_first_phase_that_has_it() {
    // Correct tiers differ only in what they have collected.
    let script = "const weak = new WeakRef({}); let kept;
        setTimeout(() => { for (let i = 0; i < 300; i++) kept = Array(500).fill(i); print(1); print(!weak.deref()) })";
    let outcome = fanlight("check - --gc-stress", script);
    let expected =
        "differs at line 2 of the output\n  interpreted: false\n  optimized:   true\nfirst wrong phase: graph-building";
    assert!(outcome.stdout.contains(expected), "{}", outcome.stdout);
    outcome.says(1, "the tiers differ");
}

#[test]
fn a_difference_that_is_no_fault_blames_no_phase() {
    for (script, excuse) in [
        ("function f() {} print(%GetOptimizationStatus(f))", "asked which tier it runs in"),
        ("function f(n) { return n && 1 + f(n - 1) } print(f(15000))", "ran out of stack"),
    ] {
        let outcome = fanlight("check -", script);
        assert!(outcome.stdout.contains(excuse) && !outcome.stdout.contains("wrong phase"), "{}", outcome.stdout);
        outcome.says(3, "could not be compared");
    }
}

#[test]
fn what_cannot_be_compared_is_not_said_to_agree() {
    assert!(fanlight("check -", "print(1)").success().ends_with("nothing was optimized.\n"));
    fanlight("check -", "print(").says(1, "SyntaxError");
    fanlight("check - --timeout 0.1", "for (;;);").says(3, "timed out");
    fanlight("check - --tier interpreter", "").says(2, "nothing to compare");
}

#[test]
fn forced_exits_leave_the_output_as_it_is() {
    assert_eq!(fanlight("run - --hot-after 2 --deopt-every 5 --stats forced.json", PROGRAM).success(), "42\n");
    let stats: Value = serde_json::from_slice(&std::fs::read(temporary("forced.json")).unwrap()).unwrap();
    assert!(stats["forced_exits"].as_u64().unwrap() > 100, "{stats}");
}
