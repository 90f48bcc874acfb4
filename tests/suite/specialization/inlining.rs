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
    assert_snapshot!(rule("inlined-small", source, script(source).without(&[Part::Inlining])), @r"
    assumes `first` stays constant
      v0 = Parameter[0]
      v1 = JSToBoolean v0
      Branch v1 -> B2, B1
    B1:
      Goto B3
    B2:
      Goto B3
    B3 (from B2, B1):
      v2 = Phi v0, undefined
      Return v2
    ");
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
    assert_snapshot!(about_calls.join("\n"), @r"
    `often` (81 instructions) is the most frequent call left for its size, at about 9 for each run of the function being compiled, so its body takes the place of the call.
    `once` has 81 instructions, and 81 of the 100 that one compilation may inline are used up.
    ");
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
    assert_snapshot!(rule("shared-code-target", source, "function f(g) { return g() } f(() => 1); f(() => 2)"), @r"
    v0 = Parameter[0]
    v1 = CheckReceiver v0
    v2 = LoadField[kind] v1
    v3 = NumberEqual v2, 52
    DeoptimizeUnless[wrong-call-target] v3
    v4 = LoadField[code] v1
    v5 = ReferenceEqual v4, <code (anonymous)>
    DeoptimizeUnless[wrong-call-target] v5
    v6 = LoadField[context] v1
    v7 = JSLoadContext[depth 0, slot 0, immutable] v6
    Return v7
    ");
}

#[test]
fn a_call_of_several_known_methods_is_split() {
    let classes = "class A { m() { return 1 } } class B { m() { return 2 } } function f(o) { return o.m() } f(new A);";
    assert_snapshot!(rule("split-call", &*format!("{classes} f(new B)"), classes), @r"
    assumes `m` stays constant
    assumes `m` stays constant
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      v2 = CompareMaps[{}] v1
      Branch v2 -> B1, B2
    B1:
      Goto B3
    B2:
      CheckMaps[{}] v1
      Goto B3
    B3:
      v3 = Phi <function m>, <function m>
      v4 = ReferenceEqual v3, <function m>
      Branch v4 -> B4, B5
    B4:
      Goto B6
    B5:
      Goto B6
    B6:
      v5 = Phi 1, 2
      Return v5
    ");
}

#[test]
fn what_an_inlined_callee_throws_reaches_the_handler() {
    let source =
        "function g(x) { if (x) throw x } function f(x) { try { g(x) } catch (error) { return error } } f(0); f(1)";
    assert_snapshot!(specialized(source), @r"
    assumes `g` stays constant
      v0 = Parameter[0]
      v1 = JSToBoolean v0
      Branch v1 -> B1, B2
    B1:
      Return v0
    B2:
      Return undefined
    ");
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

#[test]
fn a_callee_of_another_realm_is_called() {
    let foreign = script("function f() { return other() }").after_preparing("specialization", |session| {
        session.borrow_from_new_realm("other", "(function other() { return 1 })");
        session.run("f()");
    });
    assert!(foreign.refused("other-realm") && foreign.count("JSCall") == 1, "{foreign}");
    assert_eq!(specialized("function other() { return 1 } function f() { return other() } f()").count("JSCall"), 0);
}
