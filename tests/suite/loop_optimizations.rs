//! Loads and checks that leave their loops, and loops that need no safepoint.

use insta::assert_snapshot;

use crate::support::{Compiled, optimizing_tiers, script};

const SETUP: &str = "var box = { x: 0 }; box.x = 1; var data = new Int32Array(16), opaque = Reflect.has.bind(null, {});";

fn looping(body: &str) -> String {
    format!("{SETUP} function f(o, a, n) {{ var s = 0; for (var i = 0; i < n; i++) {{ {body} }} return s }}")
}

fn simplified(body: &str) -> Compiled {
    script(&format!("{} f(box, data, 4)", looping(body))).after("simplification")
}

#[test]
fn an_unchanging_field_is_checked_and_loaded_before_the_loop() {
    let compiled = simplified("s += o.x");
    assert!(compiled.fired("invariant-load") && compiled.fired("invariant-check") && compiled.fired("no-allocation"));
    assert_snapshot!(compiled, @"");
}

#[test]
fn a_field_that_the_loop_writes_is_loaded_on_every_turn() {
    assert!(!simplified("s += o.x; o.x = i").fired("invariant-load"));
}

#[test]
fn a_call_keeps_a_load_and_the_safepoint_in_the_loop() {
    let compiled = simplified("s += o.x; opaque(i)");
    assert!(compiled.refused("loop-has-call"));
    assert_eq!(compiled.count("Safepoint"), 1);
}

#[test]
fn a_linear_index_is_checked_for_the_first_and_last_turn_only() {
    let compiled = simplified("s += a[2 * i + n]");
    assert!(compiled.fired("bounds-at-both-ends") && compiled.fired("overflow-at-both-ends"));
    assert_snapshot!(compiled, @"");
}

#[test]
fn an_index_that_is_not_linear_or_not_always_used_is_checked_in_the_loop() {
    assert!(!simplified("s += a[i * i]").fired("bounds-at-both-ends"));
    assert!(!simplified("if (i > 0) s += a[i - 1]").fired("bounds-at-both-ends"));
}

#[test]
fn a_moved_check_that_fails_in_vain_does_so_only_a_few_times() {
    let calls = "var total = 0; for (var k = 0; k < 20000; k++) total += k < 10000 ? f(box, data, 4) : f(null, data, 0)";
    let early_exit = "var total = 0; for (var k = 0; k < 20000; k++) total += f(box, data, k < 10000 ? 4 : 99)";
    for (body, calls, total) in [("s += o.x", calls, "40000\n"), ("s += a[i] + 1; if (i > 2) break", early_exit, "80000\n")] {
        for tier in optimizing_tiers() {
            let run = script(&format!("{} {calls}; print(total)", looping(body))).tier(tier).run();
            assert_eq!(run.output, total);
            assert!(run.stats.deoptimizations.len() < 8, "{:?}", run.deoptimizations());
        }
    }
}

#[test]
fn the_last_turn_is_exact_for_any_step_and_direction() {
    for (header, total) in [("i = 0; i < n; i += 2", 64), ("i = 0; i + 3 <= n; i += 3", 35), ("i = n - 2; i >= 0; i--", 120)] {
        let source = format!(
            "var data = Int32Array.from({{ length: 16 }}, (_, i) => i), total;
            function f(a, n) {{ var s = 0; for (var {header}) s += a[i + 1]; return s }}
            for (var k = 0; k < 5000; k++) total = f(data, 16);
            print(total, f(data, 0), f(data, 40))"
        );
        for tier in optimizing_tiers() {
            assert_eq!(script(&source).tier(tier).run().output, format!("{total} 0 NaN\n"));
        }
    }
}

#[test]
fn a_global_that_a_loop_updates_is_loaded_once() {
    let compiled = script("var total = 0, i; function f(n) { for (i = 0; i < n; i++) if (i & 1) total += i } f(9); f(9)");
    let compiled = compiled.after("simplification");
    assert!(compiled.fired("carried-in-register"));
    assert_snapshot!(compiled, @"");
}

#[test]
fn a_field_that_may_be_written_by_another_name_is_loaded_on_every_turn() {
    let source = "var p = { x: 0 }, q = { x: 0 }; function f(a, b, n) { while (n--) { a.x += 1; b.x += 2 } } f(p, q, 3)";
    assert!(!script(source).after("simplification").fired("carried-in-register"));
    assert!(simplified("o.x += i").fired("carried-in-register"));
}
