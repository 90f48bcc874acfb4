//! Accesses by index.

use insta::assert_snapshot;

use super::{prints, refusal, rule, specialized};

const LOAD: &str = "function f(a, i) { return a[i] }";
const STORE: &str = "function f(a, i, v) { a[i] = v }";

fn with(function: &str, calls: &str) -> crate::support::Script {
    crate::support::script(&format!("{function} {calls}"))
}

#[test]
fn an_element_is_loaded_by_index() {
    let twin = with(LOAD, "f(Object.freeze([0.5]), 0)");
    refusal("unsupported-elements", "JSLoadProperty", twin.clone());
    assert_snapshot!(rule("load-element", with(LOAD, "f([0.5], 0)"), twin), @"");
}

#[test]
fn one_load_serves_all_kinds_of_array() {
    assert_snapshot!(specialized(with(LOAD, "f([1], 0); f([0.5], 0); f([1, , 2], 0)")), @"");
}

#[test]
fn holes_and_misses_that_were_met_read_as_undefined() {
    assert_snapshot!(specialized(with(LOAD, "f([1, , 2], 1); f([1, , 2], 5)")), @"");
}

#[test]
fn a_store_checks_its_value_for_the_kind() {
    assert_snapshot!(rule("store-element", with(STORE, "f([1], 0, 2)"), with(STORE, "f(Object.freeze([1]), 0, 2)")), @"");
}

#[test]
fn a_store_widens_and_appends_where_it_has_before() {
    assert_snapshot!(specialized(with(STORE, "f([1], 1, 'a')")), @"");
}

#[test]
fn a_typed_array_is_accessed_as_bytes() {
    let twin = with(STORE, "f(new BigInt64Array(1), 0, 1n)");
    assert_snapshot!(rule("typed-array-element", with(STORE, "f(new Uint8Array(1), 0, 1)"), twin), @"");
    let constant = "const a = new Float64Array(4); function f(i) { return a[i] } f(0)";
    assert_snapshot!(rule("constant-typed-array", constant, with(LOAD, "f(new Float64Array(4), 0)")), @"");
}

#[test]
fn a_string_is_indexed() {
    assert_snapshot!(rule("string-character", with(LOAD, "f('ab', 1)"), with(LOAD, "f(new String('ab'), 1)")), @"");
}

#[test]
fn in_looks_at_the_elements_of_a_known_array() {
    let source = "function f(a, i) { return a.length && i in a } f([1], 0)";
    assert_snapshot!(rule("has-element", source, "function f(a, i) { return a.length && i in a } f([1], 'x')"), @"");
}

#[test]
fn a_plain_array_is_iterated_by_index() {
    let source = "function f(a) { const [first] = a; return first }";
    rule("not-an-array", "function f() { const [first] = 'ab'; return first } f()", with(source, "f([1])"));
    assert_snapshot!(rule("pristine-array", with(source, "f([1])"), with(source, "f(new Set([1]))")), @"");
}

#[test]
fn holes_see_elements_that_a_prototype_gets() {
    let source = format!(
        "{LOAD} const a = [0, , 2]; warm(f, a, 1); warm(f, a, 3);
        Array.prototype[1] = 'one'; Object.prototype[3] = 'three'; print(warm(f, a, 1), warm(f, a, 3))"
    );
    assert!(prints(&source, "one three").contains(&"f: protector-broken".to_owned()));
}

#[test]
fn filling_a_hole_respects_setters_and_sealing() {
    let source = format!(
        "{STORE} warm(f, [0, , 2], 1, 1); const closed = Object.preventExtensions([0, , 2]); f(closed, 1, 1);
        print(closed[1]); warm(f, [0, , 2], 1, 1);
        Object.defineProperty(Array.prototype, 1, {{ set(v) {{ print('set', v) }} }}); f([0, , 2], 1, 7)"
    );
    prints(&source, "undefined\nset 7");
}

#[test]
fn a_negative_index_is_a_name() {
    prints(
        &format!("{LOAD} const a = [1]; a[-1] = 'name'; warm(f, a, 5); print(f(a, -1), warm(f, a, -1), f(a, 5))"),
        "name name undefined",
    );
}

#[test]
fn a_fraction_on_a_typed_array_reaches_no_prototype() {
    let source = "Object.prototype[1.5] = 'inherited'; const a = new Int8Array(4);
        function f() { return a[1.5] } function g() { return a['1.5'] } print(warm(f), warm(g))";
    prints(source, "undefined undefined");
}

#[test]
fn a_constant_typed_array_dies_with_its_buffer() {
    let source =
        "const a = new Int32Array([7]); function f(i) { return a[i] } warm(f, 0); a.buffer.transfer(); print(f(0))";
    assert_eq!(prints(source, "undefined"), ["f: buffer-detached"]);
}

#[test]
fn a_typed_store_converts_its_value_even_out_of_bounds() {
    let source = format!(
        "{STORE} const a = new Uint8ClampedArray(1); warm(f, a, 5, 1); warm(f, a, 0, 300);
        f(a, 5, {{ valueOf() {{ print('converted') }} }}); print(a[0])"
    );
    prints(&source, "converted\n255");
}
