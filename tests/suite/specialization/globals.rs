//! Global specialization.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use super::{prints, refusal, rule, specialized};
use crate::support::{optimizing_tiers, script};

const FLAGS: [&[Part]; 4] = [&[Part::Deoptimization, Part::Typing], &[Part::Typing], &[Part::Deoptimization], &[]];

/// What becomes of the one global access in `body` under each setting of the flags.
fn row(setup: &str, body: &str) -> String {
    let outcome = |off: &[Part]| {
        let compiled = specialized(script(&format!("{setup}; function f(v) {{ {body} }}")).without(off));
        let access = match () {
            _ if compiled.count("JSLoadGlobal") + compiled.count("JSStoreGlobal") > 0 => "generic",
            _ if compiled.count("LoadField") > 0 => "load",
            _ if compiled.count("JSLoadContext") + compiled.count("JSStoreContext") > 0 => "context",
            _ if compiled.count("StoreField") > 0 && compiled.count("CheckSmi") > 0 => "check, store",
            _ if compiled.count("StoreField") > 0 => "store",
            _ if compiled.count("DeoptimizeUnless") > 0 => "check",
            _ => "fold",
        };
        format!("{:17}", format!("{access}{}", if compiled.dependencies.is_empty() { "" } else { ", dep" }))
    };
    FLAGS.map(outcome).join(" ").trim_end().to_owned()
}

#[test]
fn each_state_under_each_setting_of_the_flags() {
    let bindings = [
        ("pinned read-only", "Object.defineProperty(globalThis, 'x', { value: 1 })"),
        ("pinned undefined", "var x"),
        ("pinned constant", "var x = 1"),
        ("pinned constant type", "var x = 1; x = 2"),
        ("pinned mutable", "var x = 1; x = 'a'"),
        ("constant", "x = 1"),
        ("constant type", "x = 1; x = 2"),
        ("mutable", "x = 1; x = 'a'"),
        ("const", "const x = 1"),
        ("let, never assigned", "let x = 1"),
        ("let, int32", "let x = 1; x = 2"),
        ("let, anything", "let x = 1; for (x of [0.5, undefined, null, true, '', Symbol(), 1n, [], {}]);"),
    ];
    let mut table = format!("{:28}{:18}{:18}{:18}both\n", "", "neither", "deoptimization", "typing");
    for (access, body) in [("load", "return x"), ("store", "x = v")] {
        bindings.iter().for_each(|(name, setup)| table += &format!("{access:6}{name:22}{}\n", row(setup, body)));
    }
    assert_snapshot!(table, @r"
                                neither           deoptimization    typing            both
    load  pinned read-only      fold              fold              fold              fold
    load  pinned undefined      generic           fold, dep         load              fold, dep
    load  pinned constant       generic           fold, dep         load              fold, dep
    load  pinned constant type  generic           generic           load              load, dep
    load  pinned mutable        generic           generic           load              load
    load  constant              generic           fold, dep         generic           fold, dep
    load  constant type         generic           generic           generic           load, dep
    load  mutable               generic           generic           generic           load, dep
    load  const                 fold              fold              fold              fold
    load  let, never assigned   context           fold, dep         context           fold, dep
    load  let, int32            context           context           context           load, dep
    load  let, anything         context           context           context           context
    store pinned read-only      generic           generic           generic           generic
    store pinned undefined      generic           generic           generic           generic
    store pinned constant       generic           generic           generic           check, dep
    store pinned constant type  generic           generic           generic           check, store, dep
    store pinned mutable        generic           generic           generic           store, dep
    store constant              generic           generic           generic           check, dep
    store constant type         generic           generic           generic           check, store, dep
    store mutable               generic           generic           generic           store, dep
    store const                 generic           generic           generic           generic
    store let, never assigned   generic           generic           generic           generic
    store let, int32            generic           check, store, dep generic           check, store, dep
    store let, anything         context           context           context           context
    ");
}

#[test]
fn a_global_assigned_once_is_folded() {
    let twin = "var limit = 10; limit = 11; function f() { return limit }";
    assert_snapshot!(rule("constant-cell", "var limit = 10; function f() { return limit }", twin), @r"
    assumes `limit` stays constant
      Return 10
    ");
}

#[test]
fn a_pinned_read_only_global_is_folded_for_good() {
    let twin = "Object.defineProperty(globalThis, 'x', { value: 1, configurable: true }); function f() { return x }";
    let source = "Object.defineProperty(globalThis, 'x', { value: 1 }); function f() { return x }";
    assert_snapshot!(rule("read-only-cell", source, twin), @r"
      Return 1
    ");
}

#[test]
fn a_global_of_one_type_is_loaded_with_it() {
    let source = "var p = { a: 1 }; p = { a: 2 }; function f() { return p.a }";
    let twin = "var p = { a: 1 }; p = { b: 2 }; function f() { return p.a }";
    assert_snapshot!(rule("constant-type-cell", source, twin), @r"
    assumes `p` stays constant-type
    assumes no object leaves the shape {a}
    assumes `a` keeps its first value, and holds only int32
      v0 = LoadField[p] <cell p>
      v1 = LoadField[.a] v0
      Return v1
    ");
}

#[test]
fn a_store_to_a_constant_checks_and_writes_nothing() {
    let twin = "var x = 1; x = 2; function f(v) { x = v }";
    assert_snapshot!(rule("store-to-constant-cell", "var x = 1; function f(v) { x = v }", twin), @r"
    assumes `x` stays constant
      v0 = Parameter[0]
      v1 = StrictEqual v0, 1
      DeoptimizeUnless[wrong-value] v1
      Return undefined
    ");
}

#[test]
fn a_store_to_a_global_of_one_type_checks_it() {
    let twin = "var x = 1; x = 'a'; function f(v) { x = v }";
    assert_snapshot!(rule("store-to-constant-type-cell", "var x = 1; x = 2.5; function f(v) { x = v }", twin), @r"
    assumes `x` stays constant-type
      v0 = Parameter[0]
      v1 = CheckNumber v0
      StoreField[x] <cell x>, v1
      Return undefined
    ");
}

#[test]
fn a_mutable_global_is_read_and_written_directly() {
    let source = "var x = 1; x = 'a'; function f(v) { const old = x; x = v; return old }";
    let twin = "var x = 1; function f(v) { const old = x; x = v; return old }";
    rule("mutable-cell", source, twin);
    rule("pinned-cell", script(twin).without(&[Part::Deoptimization]), twin);
    assert_snapshot!(rule("store-to-mutable-cell", source, twin), @r"
    assumes `x` stays mutable
      v0 = Parameter[0]
      v1 = LoadField[x] <cell x>
      StoreField[x] <cell x>, v0
      Return v1
    ");
}

#[test]
fn a_const_is_folded_by_way_of_its_context() {
    let twin = "var x = 1; function f() { return x }";
    assert_snapshot!(rule("load-script-context", "const x = 1; function f() { return x }", twin), @r"
      Return 1
    ");
}

#[test]
fn a_let_is_folded_until_it_is_assigned() {
    let twin = "let x = 1; x = 2; function f() { return x }";
    assert_snapshot!(rule("constant-let", "let x = 1; function f() { return x }", twin), @r"
    assumes `x` keeps its first value, and holds only int32
      Return 1
    ");
}

#[test]
fn an_assigned_let_keeps_its_type() {
    let source = "let x = 1; x = 2; function f(v) { const old = x; x = v; return old }";
    let twin = script(source).without(&[Part::Deoptimization]);
    rule("load-typed-let", source, twin.clone());
    assert_snapshot!(rule("store-typed-let", source, twin), @r"
    assumes `x` holds only int32
      v0 = Parameter[0]
      v1 = LoadField[slot 0] <context>
      v2 = CheckSmi v0
      StoreField[slot 0] <context>, v2
      Return v1
    ");
}

#[test]
fn typeof_a_missing_global_is_folded() {
    assert_snapshot!(rule("absent-global", "function f() { return typeof x }", "function f() { return x }"), @r#"
    assumes `x` stays absent
    assumes `x` stays absent
      Return "undefined"
    "#);
}

#[test]
fn what_may_throw_or_run_code_stays_generic() {
    refusal("store-to-const", "JSStoreGlobal", "const x = 1; function f() { x = 2 }");
    refusal("first-store-to-let", "JSStoreGlobal", "let x = 1; function f() { x = 2 }");
    refusal("missing-global", "JSLoadGlobal", "function f() { return x }");
    refusal(
        "accessor-global",
        "JSLoadGlobal",
        "Object.defineProperty(globalThis, 'x', { get() {} }); function f() { return x }",
    );
}

#[test]
fn a_binding_in_its_dead_zone_still_throws() {
    let source =
        "function f() { try { return x } catch (error) { return error.name } } print(warm(f)); let x = 1; print(f())";
    prints(source, "ReferenceError\n1");
}

#[test]
fn every_change_to_a_cell_discards_the_code_that_folded_it() {
    let changes = [
        ("x = 2", "2", "cell-changed"),
        ("delete globalThis.x", "undefined", "cell-retired"),
        ("Object.defineProperty(globalThis, 'x', { get: () => 3 })", "3", "cell-retired"),
    ];
    for (change, expected, cause) in changes {
        let source = format!(
            "x = 1; function f() {{ return typeof x == 'undefined' ? undefined : x }} warm(f); {change}; print(f())"
        );
        assert_eq!(prints(&source, expected), [format!("f: {cause}")]);
    }
    assert_eq!(
        prints("let x = 1; function f() { return x } warm(f); x = 2; print(f())", "2"),
        ["f: field-overwritten"]
    );
    assert_eq!(
        prints("let x = 1; x = 2; function f() { return x } warm(f); x = 'a'; print(f())", "a"),
        ["f: field-widened"]
    );
}

#[test]
fn a_later_script_can_shadow_a_folded_global() {
    for tier in optimizing_tiers() {
        let source = "x = 1; function f() { return [x, typeof y] } f(); %OptimizeFunctionOnNextCall(f); f()";
        let mut session = script(source).tier(tier).start();
        session.run("let x = 2; print(f().join()); %OptimizeFunctionOnNextCall(f); f()");
        session.run("const y = 3; print(f().join())");
        assert_eq!(*session.output.borrow(), "2,undefined\n2,number\n");
    }
}

#[test]
fn a_constant_tells_zero_from_minus_zero() {
    let source = "var x = 0; function f(v) { x = v } warm(f, 0); f(-0); print(1 / x)";
    assert_eq!(prints(source, "-Infinity"), ["f: wrong-value"]);
}

#[test]
fn a_pinned_global_can_still_turn_read_only() {
    let source = "var x = 1; x = 'a'; function f(v) { x = v } warm(f, 2);
        Object.defineProperty(globalThis, 'x', { writable: false }); f(3); print(x)";
    assert_eq!(prints(source, "2"), ["f: read-only-changed"]);
}

#[test]
fn an_object_can_change_shape_behind_its_cell() {
    let source = "var p = { a: 1 }; p = { a: 2 }; function f() { return p.a } warm(f); delete p.a; print(f())";
    assert_eq!(prints(source, "undefined"), ["f: shape-left"]);
    refusal(
        "cell-shape-is-unstable",
        "JSStoreGlobal",
        "var p = { a: 1 }; p = { a: 2 }; p.b = 3; function f(v) { p = v }",
    );
}

#[test]
fn each_realm_folds_its_own_globals() {
    for tier in optimizing_tiers() {
        let mut session = script("var name = 'first'; function own() { return name }").tier(tier).start();
        session.borrow_from_new_realm("other", "var name = 'second'; (function other() { return name })");
        session.run(
            "function f() { return own() + ' ' + other() } f();
            %OptimizeFunctionOnNextCall(f); %OptimizeFunctionOnNextCall(other); f(); print(f());
            name = 'changed'; print(f())",
        );
        assert_eq!(*session.output.borrow(), "first second\nchanged second\n");
        let stats = session.tiering.stats();
        assert!(stats.compilations.iter().any(|compilation| compilation.function == "other"));
        assert!(stats.deoptimizations.iter().all(|discard| discard.function == "f"));
    }
}
