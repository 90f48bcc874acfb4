//! Allocations that vanish, move to where they escape, or must stay.

use insta::assert_snapshot;

use crate::support::{Compiled, optimizing_tiers, script};

fn simplified(source: &str) -> Compiled {
    script(source).after("simplification")
}

#[test]
fn an_object_that_is_only_read_is_never_allocated() {
    let compiled = simplified("function f(a) { var o = { x: a, y: 2 }; return o.x + o.y } f(1)");
    assert!(compiled.fired("delayed-allocation") && compiled.fired("virtual-field"));
    assert_snapshot!(compiled, @r"
    assumes `x` keeps its first value, and holds only int32
    assumes `y` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = CheckSmi v0
      v2 = NumberAdd v1, 2
      v3 = CheckSmi v2
      Return v3
    ");
}

#[test]
fn an_object_that_is_returned_is_allocated_with_its_final_shape() {
    let compiled = simplified("function f(a) { return { x: a, y: 2 } } f(1)");
    assert!(compiled.fired("escapes"));
    assert_snapshot!(compiled, @r"
    assumes `x` keeps its first value, and holds only int32
    assumes `y` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = CheckSmi v0
      v2 = Allocate[{x, y}]
      StoreField[properties] v2, <list>
      StoreField[elements] v2, <list>
      StoreField[.x] v2, v1
      StoreField[.y] v2, 2
      Return v2
    ");
}

#[test]
fn an_object_is_allocated_only_on_the_path_where_it_escapes() {
    let source = "var kept = null; function f(a) { var o = { x: a }; if (a > 1) { kept = o; return 0 } return o.x }";
    assert_snapshot!(simplified(&format!("{source} kept = 1; f(1); f(2)")), @r"
    assumes `x` keeps its first value, and holds only int32
    assumes `kept` stays mutable
    assumes no object leaves the shape {x}
      v0 = Parameter[0]
      v1 = CheckSmi v0
      v2 = Int32LessThan 1, v1
      Branch v2 -> B1, B2
    B1:
      v3 = Allocate[{x}]
      StoreField[properties] v3, <list>
      StoreField[elements] v3, <list>
      StoreField[.x] v3, v1
      StoreField[kept] <cell kept>, v3
      Return 0
    B2:
      Return v1
    ");
}

#[test]
fn fresh_objects_from_two_paths_become_one_set_of_fields() {
    let compiled = simplified("function f(c) { var o = c ? { x: 1 } : { x: 2 }; return o.x } f(true); f(false)");
    assert!(compiled.fired("merged-objects"));
    assert_eq!(compiled.count("Allocate"), 0);
}

#[test]
fn objects_of_two_shapes_are_not_merged() {
    let compiled = simplified("function f(c) { var o = c ? { x: 1 } : { y: 1, x: 2 }; return o.x } f(true); f(false)");
    assert!(!compiled.fired("merged-objects"));
    assert_eq!(compiled.count("Allocate"), 2);
}

#[test]
fn a_field_that_a_loop_updates_becomes_a_phi() {
    let compiled = simplified("function f(n) { var o = { s: 0 }; while (n--) o.s += n; return o.s } f(3)");
    assert_eq!((compiled.count("Allocate"), compiled.count("StoreField")), (0, 0));
}

#[test]
fn an_inlined_closure_needs_neither_function_nor_context() {
    let compiled = simplified("function f(a) { var n = a; var add = d => n += d; add(1); return add(2) } f(1); f(2)");
    assert_eq!(compiled.count("Allocate"), 0);
}

#[test]
fn an_object_whose_identity_is_compared_stays() {
    let compiled = simplified("function f(other) { var o = { x: 1 }; return o === other } f({})");
    assert!(compiled.refused("identity-used"));
}

#[test]
fn a_deoptimization_rebuilds_shared_and_cyclic_objects_with_their_latest_fields() {
    let source = "
        function f(x) {
            var a = { n: 1, peer: null }, b = { n: 0.5, peer: a };
            a.peer = b;
            a.n = 2;
            var sum = x + 1;
            b.peer.n++;
            return sum + ' ' + a.n + ' ' + a.peer.n + ' ' + a.peer.peer.n;
        }
        f(1); f(2);
        %OptimizeFunctionOnNextCall(f);
        f(3);
        print(f('x'))";
    for tier in optimizing_tiers() {
        let run = script(source).tier(tier).run();
        assert_eq!(run.output, "x1 3 0.5 3\n");
        assert!(run.deoptimizations().contains(&"f: not-int32".to_owned()), "{:?}", run.deoptimizations());
    }
}

#[test]
fn a_loop_carries_the_fields_of_an_object_that_it_replaces() {
    let source = |turn| {
        format!(
            "var kept; function f(n) {{ let p = {{ x: 0 }}; while (n--) {{ {turn}; p = {{ x: p.x ^ n }} }} return p.x }} f(3); f(3)"
        )
    };
    let carried = simplified(&source(""));
    assert!(carried.fired("carried-fields") && !carried.to_string().contains("Allocate"), "{carried}");
    assert!(!simplified(&source("kept = p")).fired("carried-fields"));
}
