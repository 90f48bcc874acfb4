//! Loads and checks that leave their loops, and loops that need no safepoint.

use insta::assert_snapshot;

use crate::support::{Compiled, optimizing_tiers, script};

const SETUP: &str =
    "var box = { x: 0 }; box.x = 1; var data = new Int32Array(16), opaque = Reflect.has.bind(null, {});";

fn looping(body: &str) -> String {
    format!("{SETUP} function f(o, a, n) {{ var s = 0; for (var i = 0; i < n; i++) {{ {body} }} return s }}")
}

fn simplified(body: &str) -> Compiled {
    compiled(body, "simplification")
}

fn compiled(body: &str, phase: &str) -> Compiled {
    script(&format!("{} f(box, data, 4)", looping(body))).after(phase)
}

#[test]
fn an_unchanging_field_is_checked_and_loaded_before_the_loop() {
    let compiled = simplified("s += o.x");
    assert!(compiled.fired("invariant-load") && compiled.fired("invariant-check") && compiled.fired("no-allocation"));
    assert_snapshot!(compiled, @r"
    assumes `x` holds only int32
      v0 = Parameter[0]
      v1 = Parameter[2]
      Checkpoint
      v2 = CheckSmi v1
      v3 = CheckReceiver v0
      CheckMaps[{x}] v3
      v4 = LoadField[.x] v3
      Goto B1
    B1 (loop):
      v5 = Phi 0, v9
      v6 = Phi 0, v11
      v7 = Int32LessThan v6, v2
      Branch v7 -> B2, B3
    B2:
      v8 = NumberAdd v5, v4
      v9 = CheckSmi v8
      v10 = NumberAdd v6, 1
      v11 = CheckSmi v10
      Goto B1
    B3:
      Return v5
    ");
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
    let compiled = compiled("s += a[2 * i + n]", "representation");
    assert!(compiled.fired("bounds-at-both-ends") && compiled.fired("overflow-at-both-ends"));
    assert_snapshot!(compiled, @r"
      v0 = Parameter[1]
      v1 = Parameter[2]
      v2:int32 = CheckSmi v1
      v3:object = CheckReceiver v0
      CheckMaps[Int32Array] v3
      v4:int32 = LoadField[view-length] v3
      v5:address = LoadField[view-data] v3
      v6:int64 = Change[int32 to int64] v2
      v7:int64 = Int64Add v6, -1
      v8:bit = Int64LessThanOrEqual 0, v7
      Branch v8 -> B1, B2
    B1:
      v9:int32 = CheckedInt32Add v2, -1
      v10:int32 = CheckBounds v2, v4
      v11:int32 = CheckedInt32Mul[-0 is 0] v9, 2
      v12:int32 = CheckedInt32Add v11, v2
      v13:int32 = CheckBounds v12, v4
      Goto B3
    B2:
      Goto B3
    B3:
      Goto B4
    B4 (loop):
      v14:int32 = Phi 0, v20
      v15:int32 = Phi 0, v21
      v16:bit = Int32LessThan v15, v2
      Branch v16 -> B5, B6
    B5:
      v17:int32 = Word32Shl v15, 1
      v18:int32 = Int32Add v17, v2
      v19:int32 = LoadTypedElement[Int32Array] v3, v5, v18
      v20:int32 = CheckedInt32Add v14, v19
      v21:int32 = Int32Add v15, 1
      Goto B4
    B6:
      v22 = Change[int32 to tagged] v14
      Return v22
    ");
}

#[test]
fn an_index_that_is_not_linear_or_not_always_used_is_checked_in_the_loop() {
    assert!(!compiled("s += a[i * i]", "representation").fired("bounds-at-both-ends"));
    assert!(!compiled("if (i > 0) s += a[i - 1]", "representation").fired("bounds-at-both-ends"));
}

#[test]
fn a_moved_check_that_fails_in_vain_does_so_only_a_few_times() {
    let calls =
        "var total = 0; for (var k = 0; k < 20000; k++) total += k < 10000 ? f(box, data, 4) : f(null, data, 0)";
    let early_exit = "var total = 0; for (var k = 0; k < 20000; k++) total += f(box, data, k < 10000 ? 4 : 99)";
    for (body, calls, total) in
        [("s += o.x", calls, "40000\n"), ("s += a[i] + 1; if (i > 2) break", early_exit, "80000\n")]
    {
        for tier in optimizing_tiers() {
            let run = script(&format!("{} {calls}; print(total)", looping(body))).tier(tier).run();
            assert_eq!(run.output, total);
            assert!(run.stats.deoptimizations.len() < 8, "{:?}", run.deoptimizations());
        }
    }
}

#[test]
fn the_last_turn_is_exact_for_any_step_and_direction() {
    for (header, total) in
        [("i = 0; i < n; i += 2", 64), ("i = 0; i + 3 <= n; i += 3", 35), ("i = n - 2; i >= 0; i--", 120)]
    {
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
    let compiled =
        script("var total = 0, i; function f(n) { for (i = 0; i < n; i++) if (i & 1) total += i } f(9); f(9)");
    let compiled = compiled.after("simplification");
    assert!(compiled.fired("carried-in-register"));
    assert_snapshot!(compiled, @r"
    assumes `i` stays constant-type
    assumes `total` stays constant-type
      v0 = Parameter[0]
      StoreField[i] <cell i>, 0
      Checkpoint
      v1 = CheckSmi v0
      v2 = LoadField[total] <cell total>
      Goto B1
    B1 (loop):
      v3 = Phi 0, v12
      v4 = Phi v2, v10
      v5 = Int32LessThan v3, v1
      Branch v5 -> B2, B6
    B2:
      v6 = Word32And v3, 1
      v7 = NumberEqual v6, 0
      Branch v7 -> B4, B3
    B3:
      v8 = NumberAdd v4, v3
      v9 = CheckSmi v8
      StoreField[total] <cell total>, v9
      Goto B5
    B4:
      Goto B5
    B5 (from B4, B3):
      v10 = Phi v4, v9
      v11 = NumberAdd v3, 1
      v12 = CheckSmi v11
      StoreField[i] <cell i>, v12
      Goto B1
    B6:
      Return undefined
    ");
}

#[test]
fn a_field_that_may_be_written_by_another_name_is_loaded_on_every_turn() {
    let source =
        "var p = { x: 0 }, q = { x: 0 }; function f(a, b, n) { while (n--) { a.x += 1; b.x += 2 } } f(p, q, 3)";
    assert!(!script(source).after("simplification").fired("carried-in-register"));
    assert!(simplified("o.x += i").fired("carried-in-register"));
}

#[test]
fn small_constant_loops_are_written_out_and_others_are_not() {
    let unrolled = |header: &str| {
        let body = format!("for (let y = -1; y <= 1; y++) for (let {header}) s += a[at + 4 * y + x]");
        script(&format!("{SETUP} function f(a, at) {{ let s = 0; {body}; return s }} f(data, 5)"))
            .after("simplification")
    };
    let square = unrolled("x = 1; x >= -1; x--");
    assert!(square.fired("few-turns"));
    assert_eq!((square.count("Loop"), square.count("LoadTypedElement")), (0, 9));
    assert_eq!(unrolled("x = 0; x < 5; x += 2").count("LoadTypedElement"), 9);
    assert_eq!(unrolled("x = 0; x < at; x++").count("Loop"), 2);
}

#[test]
fn a_check_that_fails_in_a_written_out_turn_resumes_in_that_turn() {
    let source = "let log = 0;
        function f(a) { let s = 0; for (let i = 0; i < 4; i++) { log = log * 10 % 10000 + i; s += a[i] } return s }
        f([1, 2, 3, 4]); %OptimizeFunctionOnNextCall(f); f([1, 2, 3, 4]);
        print(f([1, 2, 2147483647, 4]), log)";
    for tier in optimizing_tiers() {
        assert_eq!(script(source).tier(tier).run().output, "2147483654 123\n");
    }
}

#[test]
fn a_row_is_loaded_once_although_the_loop_stores_numbers_to_an_array() {
    let loads_in_loop = |first| {
        let source = format!(
            "function f(rows, y) {{ for (let x = 0; x < rows.length; x++) rows[y][x] = x }}
            f([[{first}, 0], [{first}, 0]], 1); f([[{first}, 0], [{first}, 0]], 1)"
        );
        let graph = script(&source).after("simplification").to_string();
        graph.split_once("Phi").unwrap().1.matches("LoadElement").count()
    };
    assert_eq!([loads_in_loop("0"), loads_in_loop("null")], [0, 1]);
}

#[test]
fn checks_leave_a_loop_past_a_test_that_has_only_gone_one_way() {
    let checks_in_loop = |other_call| {
        let source = format!(
            "function f(array, skips) {{ let sum = 0; for (let i = 0; i < 100; i++) sum ^= skips ? i + 1 : array[i & 1]; return sum }}
            f([1, 2], false); {other_call}"
        );
        script(&source).after("simplification").to_string().split_once("Phi").unwrap().1.matches("CheckMaps").count()
    };
    assert_eq!([checks_in_loop(""), checks_in_loop("f(null, true)")], [0, 1]);
}
