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
    let twin = with(LOAD, "f(Object.seal([0.5]), 0)");
    refusal("unsupported-elements", "JSLoadProperty", twin.clone());
    assert_snapshot!(rule("load-element", with(LOAD, "f([0.5], 0)"), twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi[-0 is 0] v1
    v3 = CheckReceiver v0
    CheckMaps[Array of packed double] v3
    v4 = LoadField[elements] v3
    v5 = LoadField[array-length] v3
    v6 = CheckBounds v2, v5
    v7 = LoadElement v4, v6
    Return v7
    ");
}

#[test]
fn one_load_serves_all_kinds_of_array() {
    assert_snapshot!(specialized(with(LOAD, "f([1], 0); f([0.5], 0); f([1, , 2], 0)")), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi[-0 is 0] v1
    v3 = CheckReceiver v0
    CheckMaps[Array of packed int32 | Array of packed double | Array of holey int32] v3
    v4 = LoadField[elements] v3
    v5 = LoadField[array-length] v3
    v6 = CheckBounds v2, v5
    v7 = LoadElement v4, v6
    v8 = CheckKinds[double or int32] v7
    Return v8
    ");
}

#[test]
fn holes_and_misses_that_were_met_read_as_undefined() {
    assert_snapshot!(specialized(with(LOAD, "f([1, , 2], 1); f([1, , 2], 5)")), @r"
    assumes arrays inherit no elements
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = CheckSmi[-0 is 0] v1
      v3 = CheckReceiver v0
      CheckMaps[Array of holey int32] v3
      v4 = LoadField[elements] v3
      v5 = LoadField[array-length] v3
      v6 = Uint32LessThan v2, v5
      Branch v6 -> B1, B4
    B1:
      v7 = TypeGuard[Int[0, 2147483646]] v2
      v8 = LoadElement v4, v7
      v9 = ObjectIs[hole] v8
      Branch v9 -> B2, B3
    B2:
      Goto B5
    B3:
      v10 = TypeGuard[Int32] v8
      Goto B5
    B4:
      v11 = NumberLessThanOrEqual 0, v2
      DeoptimizeUnless[wrong-key] v11
      Goto B5
    B5 (from B3, B4, B2):
      v12 = Phi v10, undefined, undefined
      Return v12
    ");
}

#[test]
fn a_store_checks_its_value_for_the_kind() {
    assert_snapshot!(rule("store-element", with(STORE, "f([1], 0, 2)"), with(STORE, "f(Object.freeze([1]), 0, 2)")), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = Parameter[2]
    v3 = CheckSmi[-0 is 0] v1
    v4 = CheckReceiver v0
    CheckMaps[Array of packed int32] v4
    v5 = CheckSmi v2
    v6 = LoadField[elements] v4
    v7 = LoadField[array-length] v4
    v8 = CheckBounds v3, v7
    StoreElement v6, v8, v5
    Return undefined
    ");
}

#[test]
fn a_store_widens_and_appends_where_it_has_before() {
    assert_snapshot!(specialized(with(STORE, "f([1], 1, 'a')")), @r"
    assumes arrays inherit no elements
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = Parameter[2]
      v3 = CheckSmi[-0 is 0] v1
      v4 = CheckReceiver v0
      TransitionElementsKind[Array of packed int32 to Array of packed any] v4
      CheckMaps[Array of packed any] v4
      v5 = LoadField[elements] v4
      v6 = LoadField[array-length] v4
      v7 = Uint32LessThan v3, v6
      Branch v7 -> B1, B2
    B1:
      v8 = TypeGuard[Int[0, 2147483646]] v3
      StoreElement v5, v8, v2
      Goto B3
    B2:
      v9 = NumberEqual v3, v6
      DeoptimizeUnless[out-of-bounds] v9
      v10 = LoadField[elements] v4
      v11 = MaybeGrowFastElements v4, v10, v6
      v12 = LoadField[capacity] v11
      v13 = CheckBounds v6, v12
      StoreElement v11, v13, v2
      v14 = NumberAdd v13, 1
      StoreField[array-length] v4, v14
      Goto B3
    B3:
      Return undefined
    ");
}

#[test]
fn a_typed_array_is_accessed_as_bytes() {
    let twin = with(STORE, "f(new BigInt64Array(1), 0, 1n)");
    assert_snapshot!(rule("typed-array-element", with(STORE, "f(new Uint8Array(1), 0, 1)"), twin), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = Parameter[2]
    v3 = CheckSmi[-0 is 0] v1
    v4 = CheckReceiver v0
    CheckMaps[Uint8Array] v4
    v5 = CheckNumber v2
    v6 = LoadField[view-length] v4
    v7 = LoadField[view-data] v4
    v8 = CheckBounds v3, v6
    v9 = NumberToInt32 v5
    StoreTypedElement[Uint8Array] v4, v7, v8, v9
    Return undefined
    ");
    let constant = "const a = new Float64Array(4); function f(i) { return a[i] } f(0)";
    assert_snapshot!(rule("constant-typed-array", constant, with(LOAD, "f(new Float64Array(4), 0)")), @r"
    assumes a buffer is neither detached nor resized
      v0 = Parameter[0]
      v1 = CheckSmi[-0 is 0] v0
      v2 = CheckBounds v1, 4
      v3 = LoadTypedElement[Float64Array] <Float64Array>, data of <Float64Array>, v2
      Return v3
    ");
}

#[test]
fn a_string_is_indexed() {
    assert_snapshot!(rule("string-character", with(LOAD, "f('ab', 1)"), with(LOAD, "f(new String('ab'), 1)")), @r"
    v0 = Parameter[0]
    v1 = Parameter[1]
    v2 = CheckSmi[-0 is 0] v1
    v3 = CheckString v0
    v4 = StringLength v3
    v5 = CheckBounds v2, v4
    v6 = StringCharCodeAt v3, v5
    v7 = StringFromSingleCharCode v6
    Return v7
    ");
}

#[test]
fn in_looks_at_the_elements_of_a_known_array() {
    let source = "function f(a, i) { return a.length && i in a } f([1], 0)";
    assert_snapshot!(rule("has-element", source, "function f(a, i) { return a.length && i in a } f([1], 'x')"), @r"
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = CheckReceiver v0
      CheckMaps[Array of packed int32] v2
      v3 = LoadField[array-length] v2
      v4 = JSToBoolean v3
      Branch v4 -> B1, B2
    B1:
      v5 = CheckSmi[-0 is 0] v1
      v6 = CheckReceiver v0
      v7 = LoadField[array-length] v6
      v8 = CheckBounds v5, v7
      Goto B3
    B2:
      Goto B3
    B3 (from B2, B1):
      v9 = Phi v3, true
      Return v9
    ");
}

#[test]
fn a_plain_array_is_iterated_by_index() {
    let source = "function f(a) { const [first] = a; return first }";
    rule("never-an-array", with(source, "f(new Set([1]))"), with(source, "f([1])"));
    rule("not-an-array", "function f() { const [first] = 'ab'; return first } f()", with(source, "f([1])"));
    assert_snapshot!(rule("pristine-array", with(source, "f([1])"), with(source, "f(new Set([1]))")), @r#"
    assumes arrays iterate as built in
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[Array of packed int32] v1
      v2 = CheckReceiver v0
      CheckMaps[Array of packed int32] v2
      v3 = LoadField[array-length] v2
      v4 = JSLessThan v3, 1
      v5 = JSToBoolean v4
      Branch v5 -> B2, B1
    B1:
      v6 = CheckReceiver v0
      CheckMaps[Array of packed int32] v6
      v7 = LoadField[elements] v6
      v8 = LoadField[array-length] v6
      v9 = CheckBounds 0, v8
      v10 = LoadElement v7, v9
      Return v10
    B2:
      v11 = ObjectIs[nullish] v0
      v12 = JSToBoolean v11
      Branch v12 -> B4, B3
    B3:
      Deoptimize[never-ran]
    B4:
      v13 = JSCallRuntime[NewTypeError] "a is not iterable"
      Throw v13
    "#);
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
fn a_store_beyond_the_end_leaves_holes() {
    let source = format!(
        "{STORE} const a = [0, , 2]; for (let i = 5; i < 40; i += 3) f(a, i, i); warm(f, a, 50, 1); f(a, 60, 2);
        print(a.length, 59 in a, a[60]); f(a, -1, 3); f(a, 1e6, 4); print(a.length, a[-1], a[1e6])"
    );
    prints(&source, "61 false 2\n1000001 3 4");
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

#[test]
fn a_numbered_method_concerns_arrays_only_once_they_inherit_it() {
    const SETTING: &str = "class Numbered { get 1() { return 'numbered' } } const plain = new Numbered(); plain[0] = 0;
        const middle = Object.create(Array.prototype), list = Object.setPrototypeOf([0, , 2], middle);
        function f(list) { return `${list[1]} ${plain[1]}` } f(list);";
    assert!(specialized(SETTING).to_string().contains("assumes arrays inherit no elements"));
    let tried = format!("Object.setPrototypeOf([0, , 2], {{ 1: 1 }}); {SETTING}");
    assert!(specialized(&*tried).to_string().contains("assumes arrays inherit no elements"));
    for (change, expected) in [
        ("", "undefined"),
        ("Object.setPrototypeOf(middle, plain)", "numbered"),
        ("Object.setPrototypeOf(list, plain)", "numbered"),
        ("middle[1] = 'given'", "given"),
        ("const above = {}; Object.setPrototypeOf(middle, above); above[1] = 'above'", "above"),
        (
            "const old = [0]; Object.create(old); old.pop(); Object.setPrototypeOf(middle, old); old.push(0, 'new')",
            "new",
        ),
    ] {
        prints(&format!("{SETTING} warm(f, list); {change}; print(f(list))"), &format!("{expected} numbered"));
    }
}
