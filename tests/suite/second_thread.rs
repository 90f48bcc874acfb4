//! Compilations that are finished while the script goes on, and changes the heap under them.
#![cfg(target_arch = "x86_64")]

use fanlight::tiering::Tier;

use crate::support::script;

/// Makes `f` hot, and runs `change` after each number of calls around that moment, so that one of them falls between
/// the two halves of its compilation.
fn survives(definitions: &str, change: &str) {
    for calls in 1..8 {
        let source = format!(
            "{definitions}
            function drive(calls) {{ let last; while (calls--) last = f(); return last }}
            %NeverOptimizeFunction(drive);
            console.log(drive({calls})); {change}; console.log(drive(1), drive(40))"
        );
        let mut script = script(&source).tier(Tier::Native).on_second_thread().gc_stress();
        script.pipeline.probes.hot_after = 3.try_into().ok();
        let run = script.run();
        assert_eq!(run.output, script.tier(Tier::Interpreter).run().output, "after {calls} calls");
        assert!(run.stats.compilations.iter().any(|compiled| compiled.function == "f"), "after {calls} calls");
    }
}

#[test]
fn a_folded_global_changes() {
    survives("var limit = 1; function f() { return limit }", "limit = 2");
}

#[test]
fn an_object_leaves_a_shape_that_only_a_later_phase_relies_on() {
    survives(
        "let points = [{ x: 1 }, { x: 1 }], turn = 0, meddle = false;
        function between(point) { if (meddle) { delete point.x; point.y = 5; points = [{ x: 1 }, { x: 1 }] } }
        %NeverOptimizeFunction(between);
        function f() { const point = points[turn++ & 1], before = point.x; between(point); return [before, point.x] }",
        "meddle = true",
    );
}

#[test]
fn a_buffer_is_detached() {
    survives("const cells = new Int32Array([7]); function f() { return cells[0] }", "cells.buffer.transfer()");
}

#[test]
fn a_string_that_a_later_phase_makes_stays_alive() {
    survives(
        "function f() { const box = { text: 'some' }; return box.text + 'thing that is made late' }",
        "for (let i = 0; i < 300; i++) 'garbage' + [i]",
    );
}

#[test]
fn an_engine_ends_with_work_unfinished() {
    let source = "function f(a) { return a.map(x => x + 1) } f([1]); f([2]); console.log('over')";
    assert_eq!(script(source).tier(Tier::Native).on_second_thread().eager().run().output, "over\n");
}
