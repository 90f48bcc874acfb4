//! Loads and checks that repeat earlier ones, and those that only look as if they did.

use insta::assert_snapshot;

use crate::support::{Compiled, script};

fn simplified(function: &str, call: &str) -> Compiled {
    let setup = "function Point() { this.x = 0; this.x = 1 } var p = new Point(), q = new Point();";
    script(&format!("{setup} var opaque = Reflect.has.bind(null, {{}}); {function} {call}")).after("simplification")
}

#[test]
fn a_field_is_loaded_and_its_object_checked_once() {
    let compiled = simplified("function f(a) { return a.x + a.x }", "f(p)");
    assert!(compiled.fired("known-value") && compiled.fired("known-shape") && compiled.fired("checked-before"));
    assert_snapshot!(compiled, @r"
    assumes `x` holds only int32
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{x}] v1
      v2 = LoadField[.x] v1
      v3 = NumberAdd v2, v2
      v4 = CheckSmi v3
      Return v4
    ");
}

#[test]
fn a_stored_value_is_not_loaded_back() {
    assert_eq!(simplified("function f(a, v) { a.x = v; return a.x }", "f(p, 2)").count("LoadField"), 0);
}

#[test]
fn a_store_to_what_may_be_the_same_object_forces_a_reload() {
    let compiled = simplified("function f(a, b) { var old = a.x; b.x = 5; return old + a.x }", "f(p, q)");
    assert_eq!(compiled.count("LoadField"), 2);
}

#[test]
fn a_call_forces_a_reload_but_not_a_second_check_of_a_stable_shape() {
    let compiled = simplified("function f(a) { var old = a.x; opaque(1); return old + a.x }", "f(p)");
    assert_eq!((compiled.count("LoadField"), compiled.count("CheckMaps")), (2, 1));
}

#[test]
fn a_shape_that_objects_have_left_is_checked_again_after_a_call() {
    let compiled = simplified("function f(a) { var old = a.x; opaque(1); return old + a.x }", "q.y = 1; f(p)");
    assert_eq!(compiled.count("CheckMaps"), 2);
}

#[test]
fn storing_the_same_value_again_is_dropped_unless_another_store_came_between() {
    assert!(simplified("function f(a, v) { a.x = v; a.x = v }", "f(p, 2)").fired("redundant-store"));
    assert!(!simplified("function f(a, b, v) { a.x = v; b.x = 7; a.x = v }", "f(p, q, 2)").fired("redundant-store"));
}

#[test]
fn a_store_to_a_constant_typed_array_leaves_those_on_other_buffers_known() {
    let loads = |second: &str| {
        let arrays = format!("const a = new Int32Array(4), b = {second};");
        simplified(&format!("{arrays} function f(i) {{ var old = a[i]; b[i] = 1; return old + a[i] }}"), "f(1)")
            .count("LoadTypedElement")
    };
    assert_eq!((loads("new Int32Array(4)"), loads("new Int32Array(a.buffer)")), (1, 2));
}

#[test]
fn one_search_serves_all_uses_of_a_key_until_the_table_may_change() {
    let searches = |between| {
        let source = format!(
            "function f(map, key) {{ if (map.has(key)) {{ {between}; map.set(key, map.get(key) + 1) }} }}
            for (let i = 0; i < 3; i++) f(new Map([[1, 1]]), 1)"
        );
        script(&source).after("simplification").to_string().matches("CollectionFind").count()
    };
    assert_eq!([searches(""), searches("map.delete(2)")], [1, 2]);
}
