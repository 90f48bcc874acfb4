//! Accesses by name, allocation, and the questions that shapes answer.

use fanlight::pipeline::Part;
use insta::assert_snapshot;

use super::{prints, refusal, rule, specialized};
use crate::support::script;

const MANY_SHAPES: &str = "[...'abcdefghi'].map(name => ({ [name]: 1, x: 1 }))";

#[test]
fn an_own_field_is_loaded_behind_a_check() {
    let twin = format!("function f(o) {{ return o.x }} {MANY_SHAPES}.forEach(f)");
    refusal("megamorphic", "JSLoadNamed", &*twin);
    assert_snapshot!(rule("load-own-field", "function f(o) { return o.x } f({ x: 1.5 })", &*twin), @r"
    assumes `x` keeps its first value, and holds only double
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{x}] v1
      v2 = LoadField[.x] v1
      Return v2
    ");
}

#[test]
fn a_field_knows_the_shape_of_its_objects() {
    assert_snapshot!(specialized("function f(o) { return o.inner.x } f({ inner: { x: 1 } })"), @r"
    assumes `inner` keeps its first value, and holds only object
    assumes no object leaves the shape {x}
    assumes `x` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{inner}] v1
      v2 = LoadField[.inner] v1
      v3 = LoadField[.x] v2
      Return v3
    ");
}

#[test]
fn a_field_of_a_constant_is_folded() {
    let twin = "const o = { x: 1 }; o.x = 2; function f() { return o.x }";
    assert_snapshot!(rule("constant-field", "const o = { x: 1 }; function f() { return o.x }", twin), @r"
    assumes no object leaves the shape {x}
    assumes `x` keeps its first value, and holds only int32
      Return 1
    ");
}

#[test]
fn a_store_keeps_its_field_true() {
    let source = "function f(o, v) { o.next = v } const o = { next: null }; f(o, o)";
    let twin = "function f(o, v) { o.next = v } f(Object.freeze({ next: null }))";
    refusal("read-only-property", "JSStoreNamed", twin);
    assert_snapshot!(rule("store-own-field", source, twin), @r"
    assumes `next` holds only null or object
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = CheckReceiver v0
      CheckMaps[{next}] v2
      v3 = CheckKinds[null or object] v1
      v4 = ObjectIs[receiver] v3
      Branch v4 -> B1, B2
    B1:
      v5 = TypeGuard[Object] v3
      CheckMaps[{next}] v5
      Goto B3
    B2:
      Goto B3
    B3:
      StoreField[.next] v2, v3
      Return undefined
    ");
}

#[test]
fn a_new_property_follows_a_transition() {
    let source = "function f(o) { o.y = 2 } f({ x: 1 })";
    assert_snapshot!(rule("add-field", source, "function f(o) { o.y = 2 } f(Object.seal({ x: 1 }))"), @r"
    assumes `y` stays absent
    assumes `y` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{x}] v1
      v2 = Allocate[list of 4]
      StoreField[properties] v1, v2
      StoreField[.y] v2, 2
      StoreField[shape] v1, <shape {x, y}>
      Return undefined
    ");
}

#[test]
fn shapes_that_lead_to_one_place_share_an_arm() {
    let setup = "class A { m() {} } class B extends A {} function f(o) { return o.m } f(new A); f(new B);";
    assert_snapshot!(specialized(setup), @r"
    assumes `m` stays constant
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{} | {}] v1
      Return <function m>
    ");
    assert_snapshot!(rule("polymorphic-access", &*format!("{setup} f({{ m: 1 }})"), setup), @r"
    assumes `m` stays constant
    assumes `m` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      v2 = CompareMaps[{} | {}] v1
      Branch v2 -> B1, B2
    B1:
      Goto B3
    B2:
      CheckMaps[{m}] v1
      v3 = LoadField[.m] v1
      Goto B3
    B3:
      v4 = Phi <function m>, v3
      Return v4
    ");
}

#[test]
fn fields_at_one_place_share_a_load() {
    let source = "function f(o) { return o.x } f({ x: 1, a: 1 }); f(Object.assign(Object.create(null), { x: 'text' }));
        class A { x = 0.5 } f(new A)";
    assert_snapshot!(specialized(source), @r"
    assumes `x` keeps its first value, and holds only int32
    assumes `x` keeps its first value, and holds only string
    assumes `x` keeps its first value, and holds only double
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{x, a} | {x} | {x}] v1
      v2 = LoadField[.x] v1
      Return v2
    ");
}

#[test]
fn a_constant_dictionary_becomes_a_namespace() {
    let setup = "const names = { gone: 0, other: 0, limit: 3 }; delete names.gone;";
    let twin = format!("{setup} function f(o) {{ return o.limit }} f(names)");
    let source = format!("{setup} function f() {{ return names.limit }} f();");
    assert_snapshot!(rule("watch-namespace", &*source, &*twin), @r"
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `limit` stays constant
      Return 3
    ");
    prints(
        &format!("{source} print(warm(f)); names.limit++; print(f(), Object.keys(names).join())"),
        "3\n4 other,limit",
    );
}

#[test]
fn an_absent_property_is_undefined() {
    let source = "function f(o) { return o.y } f({ x: 1 })";
    assert_snapshot!(rule("absent-property", source, "function f(o) { return o.y } f({ y: 1 })"), @r"
    assumes `y` stays absent
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{x}] v1
      Return undefined
    ");
}

#[test]
fn accessors_are_inlined() {
    let source = "class A { get x() { return 1 } set x(v) {} } function f(o) { return o.x = o.x } f(new A)";
    assert_snapshot!(rule("call-accessor", source, "function f(o) { return o.x = o.x } f({ x: 1 })"), @r"
    assumes `x` stays constant
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[{}] v1
      v2 = CheckReceiver v0
      CheckMaps[{}] v2
      Return 1
    ");
}

#[test]
fn strings_and_arrays_have_their_length() {
    let source = "function f(o) { return o.length } f([]); f('')";
    assert_snapshot!(specialized(source), @r"
      v0 = Parameter[0]
      v1 = ObjectIs[string] v0
      Branch v1 -> B1, B2
    B1:
      v2 = TypeGuard[String] v0
      v3 = StringLength v2
      Goto B3
    B2:
      v4 = CheckKinds[object] v0
      CheckMaps[Array of packed int32] v4
      v5 = LoadField[array-length] v4
      Goto B3
    B3:
      v6 = Phi v3, v5
      Return v6
    ");
    rule(
        "load-length",
        "function f(o) { return o.length } f(new Uint8Array(1))",
        "function f(o) { return o.length } f({})",
    );
    let constant = "const bytes = new Uint8Array(7); function f() { return bytes.length }";
    assert_snapshot!(rule("constant-length", constant, source), @r"
    assumes no object leaves the shape Uint8Array
    assumes `length` stays constant
    assumes a buffer is neither detached nor resized
      Return 7
    ");
}

#[test]
fn a_key_that_never_varied_is_a_name() {
    let twin = "function f(o, key) { return o[key] } f({ x: 1 }, 'x'); f({ x: 1 }, 'y')";
    refusal("many-keys", "JSLoadProperty", twin);
    assert_snapshot!(rule("load-own-field", "function f(o, key) { return o[key] } f({ x: 1 }, 'x')", twin), @r#"
    assumes `x` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = StrictEqual v1, "x"
      DeoptimizeUnless[wrong-key] v2
      v3 = CheckReceiver v0
      CheckMaps[{x}] v3
      v4 = LoadField[.x] v3
      Return v4
    "#);
}

#[test]
fn super_and_private_names_are_specialized() {
    let source =
        "class A { get x() { return this.y } } class B extends A { y = 1; #z = 2; m() { return super.x && this.#z } }
        new B().m()";
    assert_snapshot!(specialized(script(source).function("B.prototype.m")), @r"
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `x` stays constant
    assumes `y` keeps its first value, and holds only int32
    assumes `#z` keeps its first value, and holds only int32
      v0 = Parameter[this]
      v1 = CheckReceiver v0
      CheckMaps[{y, #z}] v1
      v2 = LoadField[.y] v1
      v3 = JSToBoolean v2
      Branch v3 -> B1, B2
    B1:
      v4 = CheckReceiver v0
      CheckMaps[{y, #z}] v4
      v5 = LoadField[.#z] v4
      Goto B3
    B2:
      Goto B3
    B3 (from B2, B1):
      v6 = Phi v2, v5
      Return v6
    ");
}

#[test]
fn new_allocates_its_receiver() {
    let source = "function P(x) { this.x = x } function f(x) { return new P(x) } f(1)";
    let twin = "function f(P) { return new P } f(class {}); f(class {})";
    refusal("constructor-varies", "JSCreate", twin);
    assert_snapshot!(rule("allocate-receiver", source, twin), @r"
    assumes `P` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes a constructor's `prototype` stays constant
    assumes `x` stays absent
    assumes `x` keeps its first value, and holds only int32
      v0 = Parameter[0]
      v1 = Allocate[{}]
      StoreField[properties] v1, <list>
      StoreField[elements] v1, <list>
      v2 = CheckSmi v0
      StoreField[.x] v1, v2
      StoreField[shape] v1, <shape {x}>
      Return v1
    ");
}

#[test]
fn a_fresh_receiver_is_known_to_a_megamorphic_base_constructor() {
    let source = "class Base { constructor() { this.a = 1; this.b = 2 } }
        for (let i = 0; i < 9; i++) new (class extends Base {});
        class Derived extends Base {} function f() { return new Derived } f()";
    let compiled = rule("no-receiver-needed", source, "function P() {} function f() { return new P } f()");
    assert!(compiled.fired("constant-prototype") && compiled.fired("evident-kind"));
    assert_snapshot!(compiled, @r"
    assumes `Derived` keeps its first value, and holds only object
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `a` stays absent
    assumes `a` keeps its first value, and holds only int32
    assumes `b` stays absent
    assumes `b` keeps its first value, and holds only int32
      v0 = JSCreateArgumentList
      v1 = Allocate[{}]
      StoreField[properties] v1, <list>
      StoreField[elements] v1, <list>
      StoreField[.a] v1, 1
      StoreField[shape] v1, <shape {a}>
      StoreField[.b] v1, 2
      StoreField[shape] v1, <shape {a, b}>
      Return v1
    ");
}

#[test]
fn literals_are_allocated_with_what_their_site_has_learned() {
    let source = "function f(x) { return { list: [x] } } f(1).list.push(0.5); f(1)";
    assert_snapshot!(rule("allocate-literal", source, script(source).without(&[Part::Deoptimization])), @r"
    assumes a literal's arrays stay packed double
    assumes `list` keeps its first value, and holds only object
      v0 = Parameter[0]
      v1 = Allocate[{}]
      StoreField[properties] v1, <list>
      StoreField[elements] v1, <list>
      v2 = CheckNumber v0
      v3 = Allocate[list of 6]
      StoreField[element 0] v3, v2
      StoreField[element 1] v3, hole
      StoreField[element 2] v3, hole
      StoreField[element 3] v3, hole
      StoreField[element 4] v3, hole
      StoreField[element 5] v3, hole
      v4 = Allocate[Array of packed double]
      StoreField[properties] v4, <list>
      StoreField[elements] v4, v3
      StoreField[array-length] v4, 1
      StoreField[allocation-site] v4, <allocationsite>
      StoreField[.list] v1, v4
      StoreField[shape] v1, <shape {list}>
      Return v1
    ");
}

#[test]
fn instanceof_looks_for_the_prototype() {
    let source = "class A {} function f(o) { return o instanceof A } f(1)";
    let twin = "class A { static [Symbol.hasInstance]() {} } function f(o) { return o instanceof A } f(1)";
    refusal("custom-instance-of", "JSInstanceOf", twin);
    assert_snapshot!(rule("instance-of-prototype", source, twin), @r"
    assumes `A` keeps its first value, and holds only object
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `Symbol(Symbol.hasInstance)` stays constant
      v0 = Parameter[0]
      v1 = HasInPrototypeChain v0, <object watched Object>
      Return v1
    ");
    let known = "class A {} const a = new A; function f() { return a instanceof A } f()";
    assert_snapshot!(rule("instance-of-known-shape", known, source), @r"
    assumes `A` keeps its first value, and holds only object
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `Symbol(Symbol.hasInstance)` stays constant
    assumes no object leaves the shape {}
      Return true
    ");
}

#[test]
fn a_sloppy_receiver_is_rarely_converted() {
    let method = "function f() { return this } f.call({})";
    assert_snapshot!(rule("receiver-was-object", method, "function f() { return this } f.call(1)"), @r"
    v0 = Parameter[this]
    v1 = CheckReceiver v0
    Return v1
    ");
    rule("receiver-is-global", "function g() { return this } function f() { return g() } f()", method);
    rule("receiver-is-object", "const o = { g() { return this } }; function f() { return o.g() } f()", method);
}

#[test]
fn odd_receivers_stay_generic() {
    refusal(
        "dictionary-receiver",
        "JSLoadNamed",
        "function f(o) { return o.x } const o = { a: 1, b: 2, x: 3 }; delete o.a; f(o)",
    );
    refusal("proxy-receiver", "JSLoadNamed", "function f(o) { return o.x } f(new Proxy({}, {}))");
    refusal("exotic-property", "JSStoreNamed", "function f(o) { o.length = 0 } f([])");
    refusal("no-shapes-seen", "JSLoadNamed", "function f(o) { return o.x }");
    refusal(
        "access-needs-deoptimization",
        "JSLoadNamed",
        script("function f(o) { return o.x } f({})").without(&[Part::Deoptimization]),
    );
}

#[test]
fn changes_to_the_chain_discard_what_was_found_there() {
    let setup = "class A { get m() { return 1 } } class B extends A {} const b = new B;
        function f(o) { return `${o.m} ${o.none}` } warm(f, b);";
    let changes = [
        ("Object.defineProperty(B.prototype, 'm', { value: 2 })", "2 undefined"),
        ("delete A.prototype.m", "undefined undefined"),
        ("Object.prototype.none = 3", "1 3"),
        ("Object.setPrototypeOf(B.prototype, { m: 4, none: 5 })", "4 5"),
    ];
    for (change, expected) in changes {
        assert_eq!(prints(&format!("{setup} {change}; print(f(b))"), expected), ["f: cell-retired"]);
    }
}

#[test]
fn a_setter_that_appears_stops_a_transition() {
    let source = "function f(o) { o.x = 1; return o.x } for (let i = 0; i < 3; i++) f({}); %OptimizeFunctionOnNextCall(f); f({});
        Object.defineProperty(Object.prototype, 'x', { set(v) { print('set') } }); print(f({}))";
    prints(source, "set\nundefined");
}

#[test]
fn a_store_that_widens_a_field_discards_its_readers() {
    let source = "const o = { x: 1 }; o.x = 2; function read(o) { return o.x } function write(o, v) { o.x = v }
        warm(read, o); warm(write, o, 3); write(o, 'text'); print(read(o))";
    assert_eq!(prints(source, "text"), ["write: not-int32", "read: field-widened"]);
}

#[test]
fn a_missing_private_name_still_throws() {
    let source = "class A { #x = 1; static f(o) { try { return o.#x } catch (error) { return error.name } } }
        print(warm(A.f, {}), warm(A.f, new A))";
    prints(source, "TypeError 1");
}

#[test]
fn a_receiver_that_keeps_being_null_stops_deoptimizing() {
    let source = "function f(o) { try { return o.x } catch { return 0 } } const o = { x: 1 }; let sum = 0;
        for (let i = 0; i < 20; i++) sum += warm(f, o) + f(null); print(sum)";
    assert!(prints(source, "20").len() <= 2);
}

#[test]
fn seven_places_for_one_property_are_too_many() {
    let source = |count: usize| {
        let object = |fields: usize| (0..fields).map(|field| format!("f{field}: 0, ")).collect::<String>();
        let calls: String = (0..count).map(|fields| format!("f({{ {} x: 1 }});", object(fields))).collect();
        format!("function f(o) {{ return o.x }} {calls}")
    };
    refusal("too-many-arms", "JSLoadNamed", &*source(7));
    assert_eq!(specialized(&*source(6)).count("JSLoadNamed"), 0);
}

const TWINS: &str = "const make = () => class { constructor() { this.x = 1; this.y = 2 } };";

#[test]
fn classes_made_by_one_piece_of_code_pass_one_check() {
    let read = "function f(o) { return o.x + o.y }";
    let source = format!("{TWINS} {read} f(new (make())); f(new (make()))");
    let twin = format!("{TWINS} {read} f(new (make())); f(new (class {{ x = 1; y = 2 }}))");
    rule("shared-field", &*source, &*twin);
    let simplified = script(&source).after("simplification");
    assert_eq!((simplified.count("CheckField"), simplified.count("CheckMaps")), (1, 0), "{simplified}");
    let later = "warm(f, new (make())); print(f(new (make())))";
    assert_eq!(prints(&format!("{source}; {later}"), "3"), Vec::<String>::new());
}

#[test]
fn a_field_of_a_base_class_is_loaded_for_any_number_of_subclasses() {
    let heirs = "class Base { x = 1 } function f(o) { return o.x } \
        for (const name of 'abcdefghij') f(new (class extends Base { [name] = 0 }))";
    let twin = format!("function f(o) {{ return o.x }} {MANY_SHAPES}.forEach(f)");
    assert_eq!(rule("shared-field", heirs, &*twin).count("JSLoadNamed"), 0);
}

#[test]
fn a_known_shape_answers_in() {
    let source = "function f(o) { return o.x + ('y' in o) } f({ x: 1 })";
    let compiled = rule("has-name", source, "function f(o) { return 'y' in o } f({ x: 1 })");
    assert_eq!(compiled.count("JSHasProperty"), 0);
}

#[test]
fn a_known_shape_answers_has_own_property() {
    let source = "function f(o) { return o.hasOwnProperty('y') } f({ x: 1 })";
    let twin = "function f(o, key) { return o.hasOwnProperty(key) } f({ x: 1 }, 'y')";
    assert_eq!(rule("has-name", source, twin).count("JSHasOwnProperty"), 0);
    let compiled = rule("own-property", twin, "function f() { return 'text'.hasOwnProperty('y') } f()");
    assert_eq!((compiled.count("JSHasOwnProperty"), compiled.count("JSCall")), (1, 0));
}
