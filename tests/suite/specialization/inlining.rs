//! The inliner, and the three orders.

use fanlight::pipeline::{Order, Part};
use insta::assert_snapshot;

use super::{prints, refusal, rule, specialized};
use crate::support::script;

/// A function of about `2 * steps` instructions.
fn long_function(name: &str, steps: usize) -> String {
    format!("function {name}(x) {{ {} return x }}", "x = x ^ 1;".repeat(steps))
}

#[test]
fn a_small_callee_is_inlined() {
    let source = "function first(a, b) { return a || b } function f(x) { return first(x) } f(0)";
    assert_snapshot!(rule("inlined-small", source, script(source).without(&[Part::Inlining])), @"");
}

#[test]
fn the_most_frequent_call_gets_the_budget() {
    let callees = long_function("once", 40) + &long_function("often", 40);
    let mut source =
        script(&format!("{callees} function f(x) {{ once(x); for (let i = 0; i < 9; i++) often(x) }} f(1)"));
    source.pipeline.inlining.total_size = 100;
    let compiled =
        rule("inlined-frequent", source, &*format!("{} function f(x) {{ big(x) }} f(1)", long_function("big", 900)));
    let about_calls: Vec<_> =
        compiled.sentences.iter().filter(|sentence| sentence.contains("instructions")).cloned().collect();
    assert_snapshot!(about_calls.join("\n"), @"");
}

#[test]
fn each_limit_has_its_refusal() {
    refusal("callee-too-big", "JSCall", &*format!("{} function f(x) {{ big(x) }} f(1)", long_function("big", 900)));
    refusal("recursive", "JSCall", "function f(n) { return n && f(n - 1) } f(3)");
    refusal("callee-never-optimized", "JSCall", "function g() {} %NeverOptimizeFunction(g); function f() { g() } f()");
    let rare =
        format!("{} function f(x) {{ if (!x) g(x) }} for (let i = 0; i < 200; i++) f(i)", long_function("g", 40));
    refusal("rarely-called", "JSCall", &*rare);
    let mut deep = script("function h() {} function g() { h() } function f() { g() } f()");
    deep.pipeline.inlining.depth = 2;
    refusal("too-deep", "JSCall", deep);
}

#[test]
fn closures_of_one_code_are_inlined_with_their_context() {
    let source = "const make = n => () => n; function f(g) { return g() } f(make(1)); f(make(2))";
    assert_snapshot!(rule("shared-code-target", source, "function f(g) { return g() } f(() => 1); f(() => 2)"), @"");
}

#[test]
fn a_call_of_several_known_methods_is_split() {
    let classes = "class A { m() { return 1 } } class B { m() { return 2 } } function f(o) { return o.m() } f(new A);";
    assert_snapshot!(rule("split-call", &*format!("{classes} f(new B)"), classes), @"");
}

#[test]
fn what_an_inlined_callee_throws_reaches_the_handler() {
    let source =
        "function g(x) { if (x) throw x } function f(x) { try { g(x) } catch (error) { return error } } f(0); f(1)";
    assert_snapshot!(specialized(source), @"");
}

#[test]
fn only_the_fixpoint_follows_a_constant_through_a_call() {
    let source = "const settings = { scale: 3 }; const get = o => o.scale; function f() { return get(settings) } f()";
    let after = |order| script(source).order(order).after("typed-lowering");
    let counts = [Order::Fixpoint, Order::BeforeInlining, Order::AfterInlining]
        .map(after)
        .map(|compiled| (compiled.count("JSCall"), compiled.count("LoadField")));
    assert_eq!(counts, [(0, 0), (0, 1), (1, 0)]);
}

#[test]
fn a_failed_check_rebuilds_every_inlined_frame() {
    let source =
        "function inner(a, b) { return a.x + arguments.length } function Outer(a) { this.y = inner(a, 1, 2) * 2 }
        function f(a) { return new Outer(a).y + 1 } print(warm(f, { x: 1 }), f({ w: 0, x: 0.25 }))";
    assert_eq!(prints(source, "9 7.5"), ["f: wrong-shape"]);
}

#[test]
fn an_inlined_constructor_may_return_another_object() {
    let source =
        "function P(result) { this.name = 'receiver'; return result } function f(result) { return new P(result).name }
        print(warm(f, 1), f({ name: 'result' }), warm(f, { name: 'result' }), f(null))";
    prints(source, "receiver result result receiver");
}

#[test]
fn a_callee_that_never_returns_leaves_no_continuation() {
    let source = "function fail() { throw 'thrown' } function f() { try { fail(); return 'returned' } catch (error) { return error } }
        print(warm(f))";
    prints(source, "thrown");
}
