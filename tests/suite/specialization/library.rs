//! The rules that hand work to functions of the library, or spell a builtin out.

use super::rule;

/// A script in which `f` has `body`, and has run on `argument`.
fn program(body: &str, argument: &str) -> String {
    format!("const a = {argument}; function f(a) {{ {body} }} f(a); f(a);")
}

#[test]
fn only_an_access_that_has_met_a_proxy_calls_its_trap() {
    for body in ["return a.x", "return a[0]", "a.x = 1", "return 'x' in a"] {
        rule("proxy-trap", &*program(body, "new Proxy({}, {})"), &*program(body, "({ x: 1, 0: 1 })"));
    }
}

#[test]
fn only_an_operator_that_has_seen_an_object_calls_a_conversion() {
    for body in ["return a + 1", "return 1 < a", "return `${a}`"] {
        rule("conversion-by-call", &*program(body, "new Date(0)"), &*program(body, "true"));
    }
}

#[test]
fn only_a_short_affix_is_compared_in_place() {
    let with = |affix: &str| program(&format!("return a.endsWith('{affix}')"), "'x.js'");
    assert_eq!(rule("short-affix", &*with(".js"), &*with(".json")).count("StringCharCodeAt"), 3);
}

#[test]
fn only_a_date_gives_its_time_in_place() {
    let body = "return a.valueOf()";
    assert_eq!(rule("internal-slot", &*program(body, "new Date(0)"), &*program(body, "[]")).count("JSCall"), 0);
}
