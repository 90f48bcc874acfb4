//! A long run that keeps making and discarding things holds steady memory, as counted by the command's allocator.

use std::rc::Rc;

use fanlight::bytecode::Source;
use fanlight::engine::{Engine, Host, Options};
use fanlight::limits::memory::{self, Metered};

#[global_allocator]
static ALLOCATOR: Metered = Metered;

struct Silent;

impl Host for Silent {
    fn print(&mut self, _: &str) {}

    fn print_error(&mut self, _: &str) {}

    fn now(&mut self) -> f64 {
        0.0
    }
}

/// By how many bytes, in the heap and outside it, each further turn grows what is held after `turns` of `body`.
fn growth_per_turn(turns: i64, body: &str) -> i64 {
    let mut engine = Engine::new(Options::default(), Silent);
    let mut held_after = |script: String| {
        engine.run_script(Rc::new(Source::new("turns", script))).unwrap();
        let vm = engine.vm();
        vm.collect_garbage(true).unwrap();
        vm.collector_stats().live_bytes as i64 - memory::allowance()
    };
    held_after(format!("var i = 0; function turns(count) {{ for (; count--; i++) {{ {body} }} }}"));
    // A leak shows each time that the count of turns doubles, and the last growth of a bounded table only once.
    let [_, two, _, four, _, _, _, eight] = [(); 8].map(|()| held_after(format!("turns({turns})")));
    ((four - two) / (2 * turns)).min((eight - four) / (4 * turns))
}

#[test]
fn closures_shapes_and_classes_leave_nothing_behind() {
    for body in [
        "const captured = i; [() => captured][0]()",
        "const object = {}; object['key' + i] = 1; object.other = 2",
        "Object.create({ inherited: i }).inherited",
        "class Base { method() {} } new (class extends Base {})().method()",
        "globalThis['name' + i] = 1; delete globalThis['name' + i]",
    ] {
        let growth = growth_per_turn(10_000, body);
        assert!(growth < 8, "{growth} bytes for {body}");
    }
}

#[test]
fn evaluated_code_leaves_nothing_behind() {
    for body in ["Function('return ' + i)()", "eval('count + ' + i)", "(0, eval)('typeof missing' + i)"] {
        // A multiple of how many texts a realm remembers, so that as many are remembered at each measurement.
        let growth = growth_per_turn(5_120, body);
        assert!(growth < 8, "{growth} bytes for {body}");
    }
}

#[test]
fn optimized_code_leaves_only_its_statistics() {
    let body = "const f = Function('a', 'return a.x + ' + i); f({ x: 1 }); %OptimizeFunctionOnNextCall(f); f({ x: 1 })";
    let growth = growth_per_turn(512, body);
    assert!(growth < 128, "{growth}");
}
