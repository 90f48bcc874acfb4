//! Frames, feedback, realms, limits and failures, seen from Rust.

use std::rc::Rc;

use fanlight::bytecode::{Op, Reg, Source};
use fanlight::heap::{CellKind, Key, Place, Value, ValueList};
use fanlight::runtime::{
    CallTarget, CodePoint, DeoptField, DeoptFrame, DeoptValue, Deoptimization, Failure, FailureKind, KeyFeedback,
    NumberClass, Observed, Receiver, Resumption, Seen, VirtualCell,
};
use fanlight::tiering::Tier;

use crate::support::{Session, optimizing_tiers, script};

fn start(source: &str) -> Session {
    let session = script(source).tier(Tier::Interpreter).start();
    assert_eq!(*session.output.borrow(), "");
    session
}

/// What running one more script prints.
fn printed(session: &mut Session, source: &str) -> String {
    session.run(source);
    session.output.take().trim_end().to_owned()
}

fn failure(session: &mut Session, source: &str) -> Failure {
    let result = session.vm.run_source(Rc::new(Source::new("test.js", source)));
    result.and_then(|_| session.vm.run_jobs()).unwrap_err()
}

/// The first instruction of `function` that `is_wanted`.
fn point(session: &mut Session, function: &str, is_wanted: fn(Op) -> bool) -> CodePoint {
    let function = session.function(function);
    let code = session.vm.code_of(function);
    let pc = session.vm[code].bytecode().instructions().find(|&(_, op)| is_wanted(op)).unwrap().0;
    CodePoint { code, pc }
}

#[test]
fn ten_thousand_frames_fit() {
    let mut session = start("function depth(n) { return n && depth(n - 1) + 1 }");
    assert_eq!(printed(&mut session, "print(depth(10000))"), "10000");
    assert_eq!(printed(&mut session, "depth(1e6)"), "uncaught RangeError: Maximum call stack size exceeded");
    let endless = "var apply = depth.apply, cycle = [apply]; cycle[1] = cycle; apply.apply(apply, cycle)";
    assert_eq!(printed(&mut session, endless), "uncaught RangeError: Maximum call stack size exceeded");
    assert_eq!(session.vm.frame_depth(), 0);
}

#[test]
fn operator_feedback_widens_by_the_class_of_number() {
    let mut session = start("function f(a, b) { return a * b }");
    let multiply = point(&mut session, "f", |op| matches!(op, Op::Multiply(_)));
    assert_eq!(session.vm.has_run(multiply), Some(false));
    let steps = [
        ("f(2, 3)", NumberClass::Int32, false),
        ("f(0, -1)", NumberClass::Int32, true),
        ("f(65536, 40000)", NumberClass::Word32, true),
        ("f(65536, 1e6)", NumberClass::SafeInteger, true),
        ("f(2e9, 2e9)", NumberClass::Any, true),
        ("f(1, 1)", NumberClass::Any, true),
    ];
    for (call, class, saw_minus_zero) in steps {
        session.run(call);
        let feedback = session.vm.operator_feedback(multiply).unwrap();
        assert_eq!(feedback.left | feedback.right, Seen::INT32, "{call}");
        assert_eq!(feedback.result.number_class(), Some(class), "{call}");
        assert_eq!(feedback.result.contains(Seen::MINUS_ZERO), saw_minus_zero, "{call}");
    }
    session.run("f('2', null)");
    let feedback = session.vm.operator_feedback(multiply).unwrap();
    assert_eq!((feedback.left, feedback.right), (Seen::INT32 | Seen::STRING, Seen::INT32 | Seen::NULL));
}

#[test]
fn a_named_site_lists_eight_shapes_and_then_is_megamorphic() {
    let mut session = start("function f(o) { return o.x } f(''); f({x: 1}); f({x: 2})");
    session.run("for (const key of 'abcdef') f({[key]: 1})");
    let load = point(&mut session, "f", |op| matches!(op, Op::GetNamed { .. }));
    let feedback = session.vm.property_feedback(load).unwrap();
    assert_eq!((feedback.receivers.len(), feedback.receivers[0]), (8, Receiver::String));
    assert_eq!(feedback.observed, Observed::RAN);
    session.run("f({z: 1})");
    assert_eq!(session.vm.property_feedback(load).unwrap().observed, Observed::RAN | Observed::MEGAMORPHIC);
}

#[test]
fn a_keyed_site_records_its_keys_and_what_it_met() {
    let met = |calls: &str| {
        let mut session = start(&format!("function f(o, k, v) {{ o[k] = v }} {calls}"));
        let store = point(&mut session, "f", |op| matches!(op, Op::SetKeyed { .. }));
        let feedback = session.vm.property_feedback(store).unwrap();
        (feedback.key, feedback.observed - Observed::RAN)
    };
    assert_eq!(met("f([1], 0, 2)"), (KeyFeedback::Index, Observed::empty()));
    assert_eq!(met("f([1], 1, 2)"), (KeyFeedback::Index, Observed::APPEND));
    assert_eq!(met("f([, 1], 0, 2)"), (KeyFeedback::Index, Observed::HOLES));
    assert_eq!(met("f([1], -1, 2)"), (KeyFeedback::Index, Observed::OUT_OF_BOUNDS));
    assert_eq!(met("f([1], 0, 'a')"), (KeyFeedback::Index, Observed::KIND_TRANSITION));
    assert_eq!(met("f([1], [0, 0.5][0], 2)"), (KeyFeedback::Index, Observed::DOUBLE_INDEX));
    assert_eq!(met("f({}, 'name'); f({}, 'na' + 'me')"), (KeyFeedback::Name(Key::NAME), Observed::empty()));
    assert_eq!(met("f({}, 'name'); f({}, 'other')"), (KeyFeedback::Many, Observed::MANY_KEYS));
}

#[test]
fn a_call_site_goes_from_one_closure_to_one_code_to_many() {
    let mut session = start("function f(g) { g() } var make = () => () => 1, first = make(); f(first); f(first)");
    let call = point(&mut session, "f", |op| matches!(op, Op::Call { .. }));
    let first = session.function("first");
    let seen = |session: &Session| session.vm.call_feedback(call).map(|feedback| (feedback.count, feedback.target));
    assert_eq!(seen(&session), Some((2, CallTarget::Function(first))));
    session.run("f(make())");
    assert_eq!(seen(&session), Some((3, CallTarget::Code(session.vm.code_of(first)))));
    session.run("f(make)");
    assert_eq!(seen(&session), Some((4, CallTarget::Many)));
    assert_eq!(session.vm[call.code].invocation_count(), 4);
}

#[test]
fn feedback_lets_its_target_die_unless_it_is_strong() {
    for is_strong in [false, true] {
        let mut settings = script("function f(g) { g() } f(() => 1)").tier(Tier::Interpreter);
        settings.options.strong_feedback = is_strong;
        let mut session = settings.start();
        let call = point(&mut session, "f", |op| matches!(op, Op::Call { .. }));
        session.vm.collect_garbage(true).unwrap();
        let target = session.vm.call_feedback(call).unwrap().target;
        assert_eq!(matches!(target, CallTarget::Function(_)), is_strong);
    }
}

#[test]
fn rebuilt_frames_resume_in_each_way_and_share_a_cyclic_object() {
    let mut session = start(
        "function inner(o, n) { try { return (n + n) + ' ' + (o.self === o) } catch (e) { return e.message } }
         function outer(g, o) { return g() + ' ' + typeof o.self }
         var model = { self: null }; model.self = model",
    );
    let add = point(&mut session, "inner", |op| matches!(op, Op::Add(_)));
    let call = point(&mut session, "outer", |op| matches!(op, Op::Call { .. }));
    let vm = &mut *session.vm;
    let model = vm.get_by_name(vm.global_object(), "model").unwrap().as_object().unwrap();
    let shape = vm[model].shape();
    let Place::Inline(offset) = vm[vm.last_field(shape)].place else { panic!("a literal's field is inline") };
    let empty = DeoptField::Payload(DeoptValue::Value(Value::internal(ValueList::EMPTY)));
    let fields = vec![(8, empty), (12, empty), (offset.into(), DeoptField::Value(DeoptValue::Cell(0)))];
    let cell = VirtualCell { kind: CellKind::Object, word: shape.offset(), bytes: vm.instance_size(shape), fields };
    let (first, second) = (Reg::FIRST_PARAMETER, Reg(Reg::FIRST_PARAMETER.0 + 1));
    let int = |number| DeoptValue::Value(Value::int32(number));
    let frames = vec![
        DeoptFrame { point: call, registers: vec![(second, DeoptValue::Cell(0))] },
        DeoptFrame { point: add, registers: vec![(first, DeoptValue::Cell(0)), (second, int(4))] },
    ];
    for (resumption, expected) in [
        (Resumption::Before, "8 true object"),
        (Resumption::After(int(5)), "5 true object"),
        (Resumption::AfterToInt32(Value::double(4_294_967_299.5)), "3 true object"),
        (Resumption::Throwing, "pending object"),
    ] {
        let _ = vm.error("pending");
        let flow = vm.rebuild_frames(&Deoptimization { frames: frames.clone(), resumption, cells: vec![cell.clone()] });
        let result = vm.run_frames(0, flow).unwrap();
        assert_eq!(vm.string_text(result.as_string().unwrap()), expected);
    }
}

#[test]
fn a_function_keeps_the_globals_and_builtins_of_its_own_realm() {
    let mut session = start("let place = 'first'");
    let realm = session.vm.create_realm();
    let source = Source::new("other.js", "let place = 'second'; (action) => action ? action() + place : null.x");
    let foreign = session.vm.in_realm(realm, |vm| vm.run_source(Rc::new(source))).unwrap();
    let (global, name) = (session.vm.global_object(), session.vm.key("foreign"));
    session.vm.set(global, name, foreign).unwrap();
    assert_eq!(printed(&mut session, "print(foreign(() => place), foreign instanceof Function)"), "firstsecond false");
    let check = "try { foreign() } catch (e) { print(e.name, e instanceof TypeError) }";
    assert_eq!(printed(&mut session, check), "TypeError false");
}

#[test]
fn a_redeclaration_declares_nothing() {
    let mut session = start("let lexical = 1; var variable = 2; assigned = 3; function read() { return assigned }");
    for source in ["var fresh; var lexical", "let fresh; let variable", "function lexical() {}", "let undefined"] {
        assert!(failure(&mut session, source).message.ends_with("has already been declared"), "{source}");
    }
    assert_eq!(printed(&mut session, "print(typeof fresh, 'fresh' in globalThis, read())"), "undefined false 3");
    assert_eq!(printed(&mut session, "let assigned = 4; print(read(), globalThis.assigned)"), "4 3");
}

#[test]
fn a_failure_points_at_the_throw_through_finally() {
    let mut session = start("");
    let thrown = failure(&mut session, "function f() {\n  try {\n    throw 5;\n  } finally { f.x = 1 }\n}\nf()");
    assert_eq!((thrown.kind, thrown.to_string().as_str()), (FailureKind::Uncaught, "test.js:3:5: Uncaught 5"));
    assert_eq!(failure(&mut session, "throw { a: [1] }").message, "Uncaught { a: [ 1 ] }");
    assert_eq!(
        failure(&mut session, "Intl.Collator").message,
        "ReferenceError: Intl is not defined (Fanlight leaves it out)"
    );
    let error = failure(&mut session, "function g() {\n  return null.x;\n}\nsetTimeout(g)");
    assert_eq!(error.stack, ["at g (test.js:2:15)"]);
    assert_eq!(failure(&mut session, "let (").kind, FailureKind::Syntax);
}

#[test]
fn termination_and_the_heap_limit_run_no_handler() {
    for tier in optimizing_tiers().chain([Tier::Interpreter]) {
        let mut settings = script("").tier(tier).eager();
        settings.options.max_heap_bytes = Some(4 << 20);
        let mut session = settings.start();
        let guarded =
            |body: &str| format!("try {{ {body} }} catch {{ print('caught') }} finally {{ print('finally') }}");

        let terminator = session.vm.terminator();
        let watchdog = std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(30));
            terminator.terminate();
        });
        assert_eq!(failure(&mut session, &guarded("for (;;);")).kind, FailureKind::Terminated);
        watchdog.join().unwrap();

        let hoard = guarded("for (let list = null;;) list = [list, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]");
        assert_eq!(failure(&mut session, &hoard).kind, FailureKind::HeapLimit);
        assert_eq!(printed(&mut session, "print('usable')"), "usable");
    }
}

#[test]
fn testing_natives_drive_the_optimizer() {
    let source = "
        const isOptimized = (f) => (%GetOptimizationStatus(f) & 8) != 0;
        function f(x) { return x + 1 }
        function never() {}
        %PrepareFunctionForOptimization(f); f(1); print(isOptimized(f));
        %OptimizeFunctionOnNextCall(f); print(f(2), isOptimized(f));
        %DeoptimizeFunction(f); print(isOptimized(f));
        %NeverOptimizeFunction(never); %OptimizeFunctionOnNextCall(never); never(); print(isOptimized(never));
        function loop() {
            const isCompiled = () => (%GetOptimizationStatus(loop) & 2048) != 0;
            for (let turn = 0; turn < 3; turn++) {
                if (turn == 0) %OptimizeOsr();
                if (turn == 2) %DeoptimizeNow();
                print(isCompiled());
            }
        }
        loop();
        print(%HaveSameMap({a: 1}, {a: 2}), %HaveSameMap({a: 1}, {b: 1}));";
    for tier in optimizing_tiers() {
        let output = script(source).tier(tier).run().output;
        assert_eq!(output, "false\n3 true\nfalse\nfalse\nfalse\ntrue\nfalse\ntrue false\n");
    }
}

#[test]
fn testing_natives_are_safe_on_any_argument() {
    let source = "
        for (const value of [undefined, 1, 'text', {}, print, print.bind(), class {}, function* () {}, [].map]) {
            %ClearFunctionFeedback(value); %DeoptimizeFunction(value); %OptimizeFunctionOnNextCall(value);
            %PrepareFunctionForOptimization(value); %GetOptimizationStatus(value); %HaveSameMap(value);
            %OptimizeOsr(value); %DeoptimizeNow(value); %NeverOptimizeFunction(value); %ClearFunctionFeedback(value);
        }
        %DebugPrint({x: 1});";
    assert_eq!(script(source).run().output, "DebugPrint: #<Object> ({x})\n");
}

#[test]
fn filling_a_very_long_array_takes_no_more_than_its_elements() {
    let mut session = script("").start();
    session.vm.run_source(Rc::new(Source::new("test.js", "Array(3.4e7).fill(0, 3e7)[3.1e7] = 1"))).unwrap();
    session.vm.collect_garbage(true).unwrap();
    assert!(session.vm.collector_stats().allocated_bytes < 8 * 35_000_000);
}
