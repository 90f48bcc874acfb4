//! Call reduction.

use insta::assert_snapshot;

use super::{prints, refusal, rule, specialized};

#[test]
fn feedback_makes_a_target_constant() {
    let twin = "function f(g) { return g() } f(() => 1); f(() => 2)";
    refusal("many-targets", "JSCall", twin);
    assert_snapshot!(rule("constant-target", "function f(g) { return g() } f(Date.now)", twin), @"");
}

#[test]
fn call_and_bind_hand_their_arguments_on() {
    let source = "function second(a, b) { return b } const bound = second.bind(null, 1); function f(x) { return bound.call(0, x) } f()";
    assert_snapshot!(rule("forwarded-call", source, "const o = { call() {} }; function f() { o.call() } f()"), @"");
}

#[test]
fn apply_takes_an_inlined_calls_arguments_apart() {
    let program = |change| {
        format!(
            "function second(a, b) {{ return b }} function pass() {{ {change}; return second.apply(this, arguments) }}
            function f(x) {{ return pass(1, x) }} f()"
        )
    };
    refusal("unknown-arguments", "JSCall", &*program("arguments[1] = 0"));
    rule("own-arguments", crate::support::script(&program("")).function("pass"), &*program(""));
    assert_snapshot!(rule("known-arguments", &*program(""), &*program("arguments[1] = 0")), @"");
}

#[test]
fn a_rest_array_is_spread_without_a_list() {
    let program = |change| {
        format!(
            "function second(a, b) {{ return b }} function pass(...rest) {{ {change}; return second(0, ...rest) }}
            function f(x) {{ return pass(x) }} f()"
        )
    };
    rule("known-rest", &*program(""), crate::support::script(&program("")).function("pass"));
    assert_snapshot!(rule("known-arguments", &*program(""), &*program("rest.pop()")), @"");
}

#[test]
fn math_becomes_operators() {
    let source = "function f(x) { return Math.max(Math.floor(x), Math.imul(x, x), Math.sin(x)) } f(1)";
    let twin = "function f() { return Math.floor('1') } f()";
    refusal("unusual-arguments", "JSCall", twin);
    assert_snapshot!(rule("math-operator", source, twin), @"");
}

#[test]
fn tests_become_operators() {
    let source = "function f(x) { return Object.is(Number.isInteger(x), Array.isArray(x)) } f(1)";
    assert_snapshot!(rule("builtin-test", source, "function f() { return isNaN('1') } f()"), @"");
}

#[test]
fn code_units_are_read_directly() {
    let source = "function f(s, i) { return String.fromCharCode(s.charCodeAt(i)) } f('a', 0)";
    assert_snapshot!(rule("string-operator", source, "function f(s) { return s.charCodeAt('0') } f('a')"), @"");
}

#[test]
fn push_and_pop_touch_the_elements() {
    let twin = "function f(a) { return a.push(1) } f({ push: [].push, length: 0 })";
    refusal("unknown-array", "JSCall", twin);
    assert_snapshot!(rule("array-operator", "function f(a, x) { return a.push(x) } f([], 1)", twin), @"");
    assert_snapshot!(specialized("function f(a) { return a.pop() } f([0.5])"), @"");
}

#[test]
fn a_small_array_is_allocated_in_place() {
    assert_snapshot!(rule("small-array", "function f() { return new Array(2) } f()", "function f() { return new Array(99) } f()"), @"");
}

#[test]
fn reduced_builtins_keep_their_edge_cases() {
    let source = "const show = x => Object.is(x, -0) ? '-0' : String(x);
        function each(f, usual, ...odd) { warm(f, usual); print(odd.map(x => show(f(x)) + '=' + show(warm(f, x))).join(' ')) }
        each(x => Math.min(x, 0), 1, -0, NaN, '-1');
        each(x => Math.round(x), 1.5, -0.5, 2.5);
        each(x => 'ab'.charCodeAt(x), 0, 2, -1, 0.5);
        each(x => 'ab'.charAt(x), 0, 2, 1.5);
        each(x => String.fromCharCode(x), 97, 65536 + 98);
        each(x => Number.isInteger(x), 1, Infinity, -0, '1');
        each(x => Number.isNaN(x), 1, NaN, 'x');
        each(x => isFinite(x), 1, -Infinity, '1');
        each(x => Array.isArray(x), [], new Proxy([], {}), 1);
        each(x => [].concat(x).pop(), [1], [], [, ]);
        each(x => { const a = [1]; return a.push(x) + a[1] }, 1, 0.5, 'x')";
    let expected = "-0=-0 NaN=NaN -1=-1\n-0=-0 3=3\nNaN=NaN NaN=NaN 97=97\n= b=b\nb=b\nfalse=false true=true false=false\n\
        true=true false=false\nfalse=false true=true\ntrue=true false=false\nundefined=undefined undefined=undefined\n2.5=2.5 2x=2x";
    prints(source, expected);
}

#[test]
fn a_replaced_builtin_discards_its_operator() {
    let source = "function f(x) { return Math.abs(x) } warm(f, -1); Math.abs = () => 'replaced'; print(f(-1))";
    assert_eq!(prints(source, "replaced"), ["f: cell-changed"]);
}

#[test]
fn spread_respects_a_replaced_iterator() {
    let source =
        "const count = (...all) => all.length, pass = (...rest) => count(...rest); function f() { return pass(1, 2) }
        warm(f); Array.prototype[Symbol.iterator] = function* () { yield 0 }; print(f())";
    prints(source, "1");
}
