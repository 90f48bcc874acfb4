//! When code is compiled, entered and discarded, in each tier that optimizes.

use fanlight::pipeline::Part;
use fanlight::tiering::Tier;

use crate::support::{Run, Script, optimizing_tiers, script};

/// Runs `script` in each tier, and requires what the interpreter prints.
fn runs(script: &Script) -> impl Iterator<Item = Run> {
    let expected = script.clone().tier(Tier::Interpreter).run().output;
    assert!(!expected.is_empty() && !expected.contains("uncaught"), "{expected}");
    optimizing_tiers().map(move |tier| {
        let run = script.clone().tier(tier).run();
        assert_eq!(run.output, expected, "in the {tier} tier");
        run
    })
}

/// The compilations of `function`, with `true` for each that is entered at a loop.
fn compilations(run: &Run, function: &str) -> Vec<bool> {
    run.stats
        .compilations
        .iter()
        .filter(|compiled| compiled.function == function)
        .map(|compiled| compiled.osr)
        .collect()
}

/// `calls`, made from code that is never optimized, so that nothing is inlined into it.
fn driven(definitions: &str, calls: &str) -> Script {
    script(&format!("{definitions}\nfunction drive() {{ {calls} }}\n%NeverOptimizeFunction(drive); drive();"))
}

#[test]
fn only_a_hot_function_is_compiled_and_only_once() {
    let source = driven(
        "function hot(x) { return x + 1 } function cold(x) { return x + 2 }",
        "let sum = cold(1); for (let i = 0; i < 5000; i++) sum = hot(sum); print(cold(sum));",
    );
    for run in runs(&source) {
        assert_eq!((compilations(&run, "hot"), compilations(&run, "cold")), (vec![false], vec![]));
        assert!(run.stats.entries > 1000 && run.deoptimizations().is_empty());
    }
}

#[test]
fn eager_compiles_after_the_first_call() {
    for run in runs(&driven("function f(x) { return x + 1 }", "print(f(1), f(2));").eager()) {
        assert_eq!((compilations(&run, "f"), run.stats.entries), (vec![false], 1));
    }
}

#[test]
fn the_interpreter_tier_compiles_nothing() {
    let run = script("let sum = 0; for (let i = 0; i < 50000; i++) sum += i; print(sum)").tier(Tier::Interpreter).run();
    assert_eq!((run.output.as_str(), run.stats.compilations.len()), ("1249975000\n", 0));
}

#[test]
fn a_running_loop_is_entered_inside_the_loops_around_it() {
    let source = "function f() {
        let sum = 0;
        outer: for (let i = 0; i < 4; i++) for (let j = 0; j < 3; j++) {
            for (let k = 0; k < 9000; k++) { if (i == 2 && k == 7) continue outer; sum = (sum + i * j + k) | 0; }
        }
        return sum;
    } print(f());";
    for run in runs(&script(source)) {
        assert!(compilations(&run, "f").iter().all(|&is_osr| is_osr) && run.stats.entries > 0);
    }
}

#[test]
fn a_later_loop_gets_feedback_before_it_is_compiled() {
    let source = "function f() {
        let sum = 0;
        for (let i = 0; i < 50000; i++) sum = (sum + i) | 0;
        for (let i = 0; i < 50000; i++) sum = (sum ^ i) | 0;
        return sum + 1;
    } print(f());";
    for run in runs(&script(source)) {
        assert_eq!(compilations(&run, "f"), [true, true]);
        assert_eq!(run.deoptimizations(), ["f: never-ran"]);
    }
}

#[test]
fn the_first_closure_has_its_own_code_and_the_others_share() {
    let source = driven(
        "function make(n) { return function add(x) { return x + n } }",
        "for (let n = 0; n < 6; n++) { const add = make(n); let sum = 0; for (let i = 0; i < 2000; i++) sum = add(sum); print(sum); }",
    );
    for run in runs(&source) {
        assert_eq!(compilations(&run, "add"), [false, false]);
        assert_eq!(run.deoptimizations(), [""; 0]);
    }
}

#[test]
fn a_failed_check_rebuilds_inlined_frames_and_is_not_repeated() {
    let source = driven(
        "function inner(x) { return x * 2 } function middle(x) { return inner(x) + 1 } function f(x) { return middle(x) - 3 }",
        "for (const x of [1, 1.5, '2', 1]) { let last; for (let i = 0; i < 3000; i++) last = f(x); print(last); }",
    );
    for run in runs(&source) {
        let own: Vec<String> = run.deoptimizations().into_iter().filter(|entry| entry.starts_with("f:")).collect();
        assert_eq!(own, ["f: not-int32", "f: not-number"]);
    }
}

#[test]
fn a_small_uint32_fits_a_field_of_int32s_and_strings() {
    let source = driven(
        "const record = { value: 1 }; record.value = 'a';
        function f(word) { const unsigned = word >>> 0; if (unsigned < 100) record.value = unsigned }",
        "for (let i = 0; i < 5000; i++) f(i & 1 ? -i : i & 63); print(record.value);",
    );
    for run in runs(&source) {
        assert_eq!((run.output.as_str(), compilations(&run, "f")), ("6\n", vec![false]));
        assert_eq!(run.deoptimizations(), [""; 0]);
    }
}

#[test]
fn a_broken_assumption_deoptimizes_the_frames_that_wait_for_a_call() {
    let source = driven(
        "var scale = 2;
        function change(now) { if (now) scale = 10; return 1 }
        %NeverOptimizeFunction(change);
        function inner(now) { return change(now) + scale }
        function f(now, depth) { return (depth ? f(now, depth - 1) : inner(now)) * scale }",
        "for (let i = 0; i < 2000; i++) f(false, 5); print(f(true, 5));",
    );
    for run in runs(&source) {
        assert!(run.deoptimizations().contains(&"f: cell-changed".to_owned()) && run.stats.lazy_exits > 1);
    }
}

#[test]
fn a_loop_in_a_closure_that_was_never_made_keeps_its_own_context() {
    let source = script(
        "function f(step) { let sum = 0; (() => { for (let i = 0; i < 9; i++) sum += step })(); return sum }
        print(f(1)); print(f(2)); print(f(0.5)); print(f('a'));",
    );
    for run in runs(&source.eager()) {
        assert_eq!(run.output, "9\n18\n4.5\n0aaaaaaaaa\n");
    }
}

#[test]
fn an_exception_reaches_the_handler_of_a_discarded_frame() {
    let source = driven(
        "var bonus = 1;
        function fail(now) { if (now) { bonus = 100; throw 5 } return 0 }
        %NeverOptimizeFunction(fail);
        function f(now) { let kept = bonus + 1; try { kept = fail(now) } catch (error) { return kept + error + bonus } return kept }",
        "for (let i = 0; i < 2000; i++) f(false); print(f(true));",
    );
    for run in runs(&source) {
        assert_eq!((run.output.as_str(), run.stats.lazy_exits), ("107\n", 1));
    }
}

#[test]
fn a_function_whose_assumptions_keep_breaking_ends_up_without_any() {
    let source = driven(
        "const base = { get: 0 }, object = Object.create(base); function f() { return object.get }",
        "let sum = 0;
        for (let round = 0; round < 300; round++) {
            Object.setPrototypeOf(base, {});
            Object.defineProperty(base, 'get', { get: () => round, configurable: true });
            for (let i = 0; i < 400; i++) sum += f();
        }
        print(sum);",
    );
    for run in runs(&source.eager()) {
        let discards = run.deoptimizations().iter().filter(|entry| entry.starts_with("f:")).count();
        assert!((10..=40).contains(&discards), "{discards}");
        assert_eq!(compilations(&run, "f").len(), discards + 1);
    }
}

#[test]
fn without_the_flag_nothing_deoptimizes() {
    let source = driven(
        "var scale = 2; function f(x) { return x > 5 ? x.length : x * scale }",
        "for (let i = 0; i < 2000; i++) f(1); scale = 'x'; print(f(1), f('7'));",
    );
    for run in runs(&source.without(&[Part::Deoptimization])) {
        assert_eq!((compilations(&run, "f"), run.deoptimizations()), (vec![false], vec![]));
    }
}

#[test]
fn code_keeps_its_constants_alive_and_dies_with_its_function() {
    for tier in optimizing_tiers() {
        let source = "var f = (() => { const box = { text: 'kept ' + 1 }; return () => box.text })(); f(); f();";
        let mut session = script(source).tier(tier).eager().gc_stress().start();
        session.vm.collect_garbage(true).unwrap();
        session.run("print(f());");
        assert_eq!((session.output.take().as_str(), session.tiering.live_code_count()), ("kept 1\n", 1));
        session.run("f = null;");
        session.vm.collect_garbage(true).unwrap();
        assert_eq!(session.tiering.live_code_count(), 0, "in the {tier} tier");
    }
}

#[test]
fn a_fresh_cell_on_its_way_to_a_phi_survives_a_collection() {
    let source = driven(
        "function g() { return [] }
        %NeverOptimizeFunction(g);
        function f(text) { if (text !== undefined) text += ' and more'; g(); return text }",
        "let last; for (let i = 0; i < 3000; i++) last = f(i & 1 ? 'some text' : undefined); print(last);",
    );
    for run in runs(&source.gc_stress()) {
        assert_eq!(compilations(&run, "f"), [false]);
    }
}

#[test]
fn runaway_recursion_is_a_range_error_in_every_tier() {
    let source = "
        function direct(n) { return direct(n + 1) + 1 }
        function ping(n) { return pong(n) + 1 } function pong(n) { return ping(n) + 1 }
        const getter = { get value() { return this.value + 1 } };
        const converter = { valueOf() { return converter + 1 } };
        function Made() { this.next = new Made() }
        function spread(...all) { return spread(...all) }
        function guarded(n) { try { if (n === 0) throw 0; return guarded(n - 1) + 1 } finally { depth++ } }
        let depth = 0;
        try { guarded(3) } catch {}
        const attempts = [() => direct(0), () => ping(0), () => getter.value, () => +converter, () => new Made(), () => spread(1), () => guarded(-1)];
        for (const attempt of attempts) {
            try { attempt(); print('returned') } catch (error) { print(error instanceof RangeError) }
        }";
    for tier in optimizing_tiers().chain([Tier::Interpreter]) {
        for script in [script(source), script(source).eager()] {
            assert_eq!(script.tier(tier).run().output, "true\n".repeat(7), "in the {tier} tier");
        }
    }
}

#[test]
fn deep_recursion_that_ends_is_no_error_when_its_code_is_discarded_at_the_bottom() {
    let source = driven(
        "var step = 1; function f(n) { if (n === 0) { step = 2; return 0 } return f(n - 1) + step }",
        "print(f(8000));",
    );
    for run in runs(&source) {
        assert_eq!(run.output, "16000\n");
    }
}

#[test]
fn a_stack_trace_lists_inlined_frames() {
    let source = driven(
        "function inner(x) { return x ? new Error('here').stack : '' }\nfunction middle(x) { return inner(x) }\nfunction f(x) { return middle(x) }",
        "let stack; for (let i = 0; i < 2000; i++) stack = f(true); print(stack);",
    );
    for run in runs(&source) {
        assert!(
            ["inner", "middle", "f"].iter().all(|name| run.output.contains(&format!("at {name} "))),
            "{}",
            run.output
        );
    }
}

#[test]
fn a_function_that_is_too_large_is_abandoned_once_with_its_reason() {
    let names: Vec<String> = (0..4000).map(|index| format!("v{index}")).collect();
    let declarations: String = names.iter().map(|name| format!("let {name} = x + 1;")).collect();
    let uses: String = names.iter().map(|name| format!("x += {name};")).collect();
    let source =
        driven(&format!("function f(x) {{ {declarations} {uses} return x }}"), "print(f(1), f(2), f(3), f(4));");
    for run in runs(&source.eager()) {
        let [abandoned] = &run.stats.abandoned[..] else { panic!("{:?}", run.stats.abandoned) };
        assert!(abandoned.function == "f" && abandoned.reason.contains("too large"), "{abandoned:?}");
    }
}

#[test]
fn the_first_use_of_a_builtin_prototype_abandons_no_compilation() {
    let source = "function f(n) { Number.prototype.unit = n; return n.toFixed(1) } f(1); f(2); print(f(3))";
    let run = script(source).eager().run();
    assert_eq!((&run.output[..], run.stats.abandoned.len()), ("3.0\n", 0));
}

#[test]
fn a_nan_keeps_its_bits_when_the_store_is_optimized() {
    let source = "
        var nans = [0.5, Math.pow(-1, 0.5), -Math.pow(-1, 0.5)], seen = new Set();
        for (const Floats of [Float64Array, Float32Array, Float64Array, Float32Array]) {
            var index = 0, given = new Floats(nans), mapped = given.map(() => nans[index++]);
            seen.add(new Uint8Array(given.buffer).join() === new Uint8Array(mapped.buffer).join());
        }
        print([...seen].join())";
    for run in runs(&script(source).eager()) {
        assert_eq!(run.output, "true\n");
    }
}

#[test]
fn two_checks_in_a_row_that_always_fail_leave_one_exit() {
    let source = script(
        "function* work(a, b) {
            let m = 1, n = 0, x = 1; var y = b; let o = { u: a, v: 7 };
            x = yield m;
            for (let i = 0; i < 2; i++) { try { yield (+a); } finally { ({ u: x, w: y = 1 } = o); } }
            m = +y; x = 1; n = +y;
            return [m, n, x, y, o.u, o.v];
        }
        function f(...all) {
            const run = work(...all), seen = [];
            for (let step = run.next(); ; step = turn % 7 == 6 && seen.length == 2 ? run.return(5) : run.next(turn)) {
                seen.push(step.value);
                if (step.done) return seen;
            }
        }
        var turn = 0;
        function main() { for (turn = 0; turn < 18; turn++) print(f(1, 1)) }
        %NeverOptimizeFunction(main); main();",
    );
    for calls in 1..=8 {
        let mut source = source.clone();
        source.options.hot_after_calls = calls;
        runs(&source).for_each(|run| assert!(run.output.starts_with("1,1,1,1,1,1,1,1,7\n"), "{}", run.output));
    }
}

#[test]
fn a_number_is_wrapped_before_it_is_clamped() {
    let source = script(
        "const levels = new Uint8ClampedArray(1);
        function f(a) { levels[0] = a | 0; return levels[0] }
        f(0.5); %OptimizeFunctionOnNextCall(f);
        print(f(2 ** 31), f(2 ** 32 + 7), f(1.9));",
    );
    runs(&source).for_each(|run| assert_eq!(run.output, "0 7 1\n"));
}

#[test]
fn a_whole_double_is_an_int32_in_a_field_of_int32s_and_null_without_the_typer() {
    let source = "function make(turn) { const word = turn & 63; return { rounded: Math.ceil(word / 3) } }
        const template = { rounded: null }; template.rounded = 1;
        function read(object) { return (object.rounded | 0) + 1 }
        let sum = 0;
        for (let turn = 0; turn < 3000; turn++) sum += read(turn % 50 ? make(turn) : template);
        print(sum)";
    // The heap's verifier holds each value against its field.
    for run in runs(&script(source).without(&[Part::Typing]).gc_stress()) {
        assert_eq!(run.output, "34836\n");
    }
}
