//! The public API, as a program that embeds Fanlight uses it. `docs/library.md` has the plain cases, as doc tests.

use std::cell::RefCell;
use std::rc::Rc;

use fanlight::trace::explain;
use fanlight::trace::saved::SavedRun;
use fanlight::{Engine, Graph, Node, Opcode, Part, Reducer, Rewrite, Tier, Value};

#[path = "../../examples/reciprocal.rs"]
mod reciprocal;

#[test]
fn the_example_is_short_and_its_reasons_are_explained_and_saved() {
    assert!(include_str!("../../examples/reciprocal.rs").lines().count() < 50);
    reciprocal::main().unwrap();
    let mut engine = Engine::builder().reducer(reciprocal::Reciprocal).traced().build().unwrap();
    assert_eq!(engine.eval("blend.js", reciprocal::SCRIPT), Engine::new().eval("blend.js", reciprocal::SCRIPT));
    let trace = engine.trace();
    let explained = trace.explain();
    assert!(explained.contains("Float64Mul"), "{explained}");
    assert!(explained.contains("✓ 8 is a power of two, so multiplying by its reciprocal"), "{explained}");
    assert!(explained.contains("✗ No double holds 1/10 exactly, so the division stays. [inexact-reciprocal]"));
    let decision = trace.decisions().find(|decision| decision.reducer == "added" && !decision.is_refusal).unwrap();
    assert_eq!((decision.phase, decision.source, decision.line), ("typed-lowering", Some("a / 8"), Some(1)));
    assert!(trace.listing("blend").unwrap().contains("exact-reciprocal"));

    let saved = SavedRun::parse(&trace.save()).unwrap();
    assert_eq!(explain::report(&saved.trace, None), explained);
}

#[test]
fn the_example_changes_no_result() {
    let script = "const f = x => [x / 8, (x | 0) / 4, (x >>> 0) / -2, (x / 2) | 0, x / 0.5, x / 2 ** 1023, x / 0];
        const inputs = [8, 16, 24, 32, 0, -0, 7, -7, 0.1, 5e-324, 1e308, NaN, -Infinity, 2 ** 31, '12'];
        [...inputs, ...inputs].flatMap(f).map(x => Object.is(x, -0) ? '-0' : x).join()";
    let expected = Engine::builder().tier(Tier::Interpreter).build().unwrap().eval("a.js", script).unwrap();
    for builder in [Engine::builder(), Engine::builder().tier(Tier::Graph), Engine::builder().disable(Part::Typing)] {
        let mut engine = builder.reducer(reciprocal::Reciprocal).eager().build().unwrap();
        assert_eq!(engine.eval("a.js", script).unwrap(), expected);
    }
}

#[test]
fn a_reducer_that_never_settles_has_the_compilation_abandoned() {
    struct Swap;
    // SAFETY: the sum of two numbers does not depend on their order.
    unsafe impl Reducer for Swap {
        fn reduce(&self, graph: &mut Graph, node: Node) -> Option<Rewrite> {
            let [left, right] = graph.operands(node, Opcode::NumberAdd)?;
            Some(Rewrite::new(graph.add(Opcode::NumberAdd, &[right, left]), reciprocal::Reason::ExactReciprocal))
        }
    }
    let mut engine = Engine::builder().reducer(Swap).eager().build().unwrap();
    assert_eq!(engine.eval("a.js", "function f(a, b) { return a + b } f(1, 2); f(3, 4)"), Ok(7.into()));
}

#[test]
fn values_pass_both_ways() {
    let mut engine = Engine::new();
    engine.expose("echo", |arguments| Ok(arguments[0].clone())).unwrap();
    for value in [Value::Undefined, Value::Null, true.into(), 7.into(), 0.5.into(), "é😀".into()] {
        assert_eq!(engine.call("echo", std::slice::from_ref(&value)), Ok(value));
    }
    let tag_like_nan = f64::from_bits(u64::MAX);
    assert_eq!(engine.call("Number.isNaN", &[tag_like_nan.into()]), Ok(true.into()));
    assert_eq!(engine.eval("a.js", "Object.is(echo(-0), -0)"), Ok(true.into()));
    assert_eq!(engine.eval("a.js", "({ a: [1n] })"), Ok(Value::Other("{ a: [ 1n ] }".into())));
    assert!(engine.eval("a.js", "echo({})").unwrap_err().message.contains("JSON"));
    assert!(engine.call("42", &[]).unwrap_err().message.contains("not a function"));
}

#[test]
fn an_exposed_function_keeps_its_state_in_hot_code_and_through_collections() {
    let (mut engine, mut count) = (Engine::new(), 0);
    let next = move |_: &[Value]| {
        count += 1;
        Ok(count.into())
    };
    engine.expose("next", next).unwrap();
    let script = "let kept; for (let i = 0; i < 20000; i++) kept = new Array(100).fill(next()); kept[0]";
    assert_eq!(engine.eval("a.js", script), Ok(20000.into()));
}

#[test]
fn a_panic_in_an_exposed_function_is_thrown() {
    let mut engine = Engine::builder().eager().build().unwrap();
    engine.expose("check", |arguments| Ok([Value::Null][arguments.len()].clone())).unwrap();
    let error = engine.eval("a.js", "function f(x) { return check(...x) } f([]); f([]); f([1])").unwrap_err();
    assert_eq!(error.message, "Error: The Rust function panicked");
    assert_eq!(engine.eval("b.js", "f([])"), Ok(Value::Null));
}

#[test]
fn output_and_jobs_reach_the_embedder() {
    let lines = Rc::new(RefCell::new(Vec::new()));
    let sink = Rc::clone(&lines);
    let mut engine = Engine::builder().on_print(move |line| sink.borrow_mut().push(line.to_owned())).build().unwrap();
    engine.eval("a.js", "setTimeout(print, 1e6, 'late'); console.error('now')").unwrap();
    assert_eq!(*lines.borrow(), ["now", "late"]);
}

#[test]
fn a_wrong_setting_names_what_was_meant() {
    let complaint = |builder: fanlight::Builder| builder.build().err().unwrap().message;
    assert!(complaint(Engine::builder().limit("inline-sise", 1)).contains("did you mean `inline-size`?"));
    assert!(complaint(Engine::builder().stop_after("lowering")).contains("did you mean `typed-lowering`?"));
    assert!(!complaint(Engine::builder().stop_after("parsing")).contains("did you mean"));
}

#[test]
fn an_engine_goes_on_after_a_script_was_ended() {
    let mut engine = Engine::builder().max_heap_bytes(8 << 20).build().unwrap();
    engine.stopper().stop();
    assert_eq!(engine.eval("a.js", "for (;;);").unwrap_err().message, "The script was stopped");
    assert!(engine.eval("b.js", "for (let list; ; list = { list });").unwrap_err().message.contains("memory"));
    assert!(engine.eval("c.js", "Promise.reject(new Error('late'))").unwrap_err().message.contains("late"));
    assert_eq!(engine.eval("d.js", "[1, 2].map(x => x * 2).join()"), Ok("2,4".into()));
}

#[test]
fn an_operation_that_outgrows_the_whole_heap_is_an_error_in_every_tier() {
    const SCRIPT: &str = "const text = 'a'.repeat(6e6), ropes = Array.from({ length: 99 }, (_, i) => text + i);
        function inner(list) { try { return Math.max(...list) } finally { seen(list.length) } }
        function outer(list) { return [list].map(inner)[0] + 1 }
        for (let i = 0; i < 9; i++) outer([i]);
        outer(ropes)";
    for tier in [Tier::Interpreter, Tier::Graph, Tier::Native] {
        let mut engine = Engine::builder().tier(tier).eager().traced().max_heap_bytes(8 << 20).build().unwrap();
        let last = Rc::new(RefCell::new(Value::Null));
        let sink = Rc::clone(&last);
        engine.expose("seen", move |arguments| Ok(sink.replace(arguments[0].clone()))).unwrap();
        let error = engine.eval("a.js", SCRIPT).unwrap_err();
        assert_eq!(error.message, "The script needs more memory than the heap's limit");
        assert_eq!(*last.borrow(), 1.into(), "no `finally` runs");
        assert!(engine.eval("b.js", "1").unwrap_err().message.contains("ran out of memory"));
        assert_eq!(engine.trace().events().next().is_some(), tier != Tier::Interpreter);
        engine.stopper().stop();
    }
    assert_eq!(Engine::new().eval("c.js", "1 + 1"), Ok(2.into()));
}

#[test]
fn a_reducer_can_ask_for_types() {
    struct NeverHalf;
    // SAFETY: a number that is never a fraction does not equal 0.5.
    unsafe impl Reducer for NeverHalf {
        fn reduce(&self, graph: &mut Graph, node: Node) -> Option<Rewrite> {
            let [left, right] = graph.operands(node, Opcode::NumberEqual)?;
            graph.number_type(left).filter(|ty| !ty.may_be_fraction && graph.as_number(right) == Some(0.5))?;
            Some(Rewrite::new(graph.boolean(false), reciprocal::Reason::ExactReciprocal))
        }
    }
    for (body, is_folded) in [("(x & 7) === 0.5", true), ("x * x === 0.5", false)] {
        let mut engine = Engine::builder().reducer(NeverHalf).eager().traced().build().unwrap();
        assert_eq!(engine.eval("a.js", &format!("const f = x => {body}; f(0.1); f(0.2); f(0.3)")), Ok(false.into()));
        assert_eq!(engine.trace().decisions().any(|decision| decision.reducer == "added"), is_folded, "{body}");
    }
}

#[test]
fn a_reducers_panic_reaches_the_caller_through_machine_code_and_ends_the_engine() {
    struct Careless;
    // SAFETY: it rewrites nothing.
    unsafe impl Reducer for Careless {
        fn reduce(&self, graph: &mut Graph, node: Node) -> Option<Rewrite> {
            graph.operands::<2>(node, Opcode::NumberDivide)?;
            graph.add(Opcode::JSCall, &[]);
            None
        }
    }
    let mut engine = Engine::builder().reducer(Careless).disable(Part::Inlining).build().unwrap();
    let script = "function call(f) { return f(1.5) } const same = x => x, third = x => x / 3;
        for (let i = 0; i < 9000; i++) call(i < 5000 ? i % 2 ? same : Math.abs : third)";
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| engine.eval("a.js", script))).is_err());
    assert!(engine.eval("b.js", "1").unwrap_err().message.contains("panicked earlier"));
}
