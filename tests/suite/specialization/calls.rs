//! Call reduction.

use insta::assert_snapshot;

use super::{prints, refusal, rule, specialized};

#[test]
fn feedback_makes_a_target_constant() {
    let twin = "function f(g) { return g() } f(() => 1); f(() => 2)";
    refusal("many-targets", "JSCall", twin);
    assert_snapshot!(rule("constant-target", "function f(g) { return g() } f(Date.now)", twin), @r"
    v0 = Parameter[0]
    v1 = ReferenceEqual v0, <function Date.now>
    DeoptimizeUnless[wrong-call-target] v1
    v2 = JSCall <function Date.now>, undefined
    Return v2
    ");
}

#[test]
fn call_and_bind_hand_their_arguments_on() {
    let source = "function second(a, b) { return b } const bound = second.bind(null, 1); function f(x) { return bound.call(0, x) } f()";
    assert_snapshot!(rule("forwarded-call", source, "const o = { call() {} }; function f() { o.call() } f()"), @r"
    assumes no object leaves the shape BoundFunction
    assumes `call` stays constant
      v0 = Parameter[0]
      Return v0
    ");
}

#[test]
fn apply_takes_an_inlined_calls_arguments_apart() {
    let program = |change| {
        format!(
            "function second(a, b) {{ return b }} function pass() {{ {change}; return second.apply(this, arguments) }}
            function f(x) {{ return pass(1, x) }} f()"
        )
    };
    refusal("unknown-arguments", "JSCallWithArrayLike", &*program("arguments[1] = 0"));
    rule("own-arguments", crate::support::script(&program("")).function("pass"), &*program(""));
    assert_snapshot!(rule("known-arguments", &*program(""), &*program("arguments[1] = 0")), @r"
    assumes `pass` stays constant
    assumes `second` stays constant
    assumes no object leaves the shape Closure
    assumes `apply` stays constant
    assumes `length` keeps its first value, and holds only int32
    assumes `callee` keeps its first value, and holds only object
      v0 = Parameter[0]
      v1 = JSCreateArgumentList 1, v0
      v2 = Allocate[list of 2]
      StoreField[element 0] v2, 1
      StoreField[element 1] v2, v0
      v3 = Allocate[Arguments {length, callee, Symbol(Symbol.iterator)}]
      StoreField[properties] v3, <list>
      StoreField[elements] v3, v2
      StoreField[.length] v3, 2
      StoreField[.callee] v3, <function pass>
      StoreField[.Symbol(Symbol.iterator)] v3, <function Array.prototype.values>
      Return v0
    ");
}

#[test]
fn a_rest_array_is_spread_without_a_list() {
    let program = |change| {
        format!(
            "function second(a, b) {{ return b }} function pass(...rest) {{ {change}; return second(0, ...rest) }}
            function f(x) {{ return pass(x) }} f()"
        )
    };
    let later = program("").replace("pass(...rest)", "pass(first, ...rest)");
    rule("known-rest", &*later, crate::support::script(&later).function("pass"));
    assert_snapshot!(rule("known-arguments", &*program(""), &*program("rest.pop()")), @r"
    assumes `pass` stays constant
    assumes `second` stays constant
    assumes arrays iterate as built in
    assumes a literal's arrays stay packed any
      v0 = Parameter[0]
      v1 = JSCreateArgumentList v0
      v2 = Allocate[list of 6]
      StoreField[element 0] v2, 0
      StoreField[element 1] v2, hole
      StoreField[element 2] v2, hole
      StoreField[element 3] v2, hole
      StoreField[element 4] v2, hole
      StoreField[element 5] v2, hole
      v3 = Allocate[Array of packed any]
      StoreField[properties] v3, <list>
      StoreField[elements] v3, v2
      StoreField[array-length] v3, 1
      StoreField[allocation-site] v3, <allocationsite>
      v4 = JSCreateArgumentList 0, v0
      Return v0
    ");
}

#[test]
fn math_becomes_operators() {
    let source = "function f(x) { return Math.max(Math.floor(x), Math.imul(x, x), Math.sin(x)) } f(1)";
    let twin = "function f() { return Math.floor('1') } f()";
    refusal("unusual-arguments", "JSCall", twin);
    assert_snapshot!(rule("math-operator", source, twin), @r"
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `max` stays constant
    assumes `floor` stays constant
    assumes `imul` stays constant
    assumes `sin` stays constant
      v0 = Parameter[0]
      v1 = CheckNumber v0
      v2 = NumberFloor v1
      v3 = CheckNumber v0
      v4 = CheckNumber v0
      v5 = NumberToInt32 v3
      v6 = NumberToInt32 v4
      v7 = Int32Mul v5, v6
      v8 = CheckNumber v0
      v9 = NumberMax v2, v7
      v10 = NumberMath[sin] v8
      v11 = NumberMax v9, v10
      Return v11
    ");
}

#[test]
fn tests_become_operators() {
    let source = "function f(x) { return Object.is(Number.isInteger(x), Array.isArray(x)) } f(1)";
    assert_snapshot!(rule("builtin-test", source, "function f() { return isNaN('1') } f()"), @r"
    assumes `Object` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `is` stays constant
    assumes `Number` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `isInteger` stays constant
    assumes `Array` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `isArray` stays constant
      v0 = Parameter[0]
      v1 = ObjectIs[number] v0
      Branch v1 -> B1, B2
    B1:
      v2 = TypeGuard[Number] v0
      v3 = NumberTrunc v2
      v4 = NumberSubtract v2, v3
      v5 = NumberEqual v4, 0
      Goto B3
    B2:
      Goto B3
    B3:
      v6 = Phi v5, false
      v7 = ObjectIs[receiver] v0
      Branch v7 -> B4, B5
    B4:
      v8 = TypeGuard[Object] v0
      v9 = LoadField[kind] v8
      v10 = NumberEqual v9, 48
      DeoptimizeIf[proxy] v10
      v11 = LoadField[kind] v8
      v12 = NumberEqual v11, 49
      DeoptimizeIf[proxy] v12
      v13 = LoadField[kind] v8
      v14 = NumberEqual v13, 33
      Goto B6
    B5:
      Goto B6
    B6:
      v15 = Phi v14, false
      v16 = SameValue v6, v15
      Return v16
    ");
}

#[test]
fn code_units_are_read_directly() {
    let source = "function f(s, i) { return String.fromCharCode(s.charCodeAt(i)) } f('a', 0)";
    assert_snapshot!(rule("string-operator", source, "function f(s) { return s.charCodeAt('0') } f('a')"), @r"
    assumes `String` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `fromCharCode` stays constant
    assumes `charCodeAt` stays constant
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = CheckString v0
      v3 = CheckString v0
      v4 = CheckSmi[-0 is 0] v1
      v5 = StringLength v3
      v6 = CheckBounds v4, v5
      v7 = StringCharCodeAt v3, v6
      v8 = NumberToInt32 v7
      v9 = Word32And v8, 65535
      v10 = StringFromSingleCharCode v9
      Return v10
    ");
}

#[test]
fn push_and_pop_touch_the_elements() {
    let twin = "function f(a) { return a.push(1) } f({ push: [].push, length: 0 })";
    refusal("unknown-array", "JSCall", twin);
    assert_snapshot!(rule("array-operator", "function f(a, x) { return a.push(x) } f([], 1)", twin), @r"
    assumes `push` stays constant
    assumes arrays inherit no elements
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = CheckReceiver v0
      CheckMaps[Array of packed int32] v2
      v3 = CheckReceiver v0
      v4 = CheckSmi v1
      v5 = LoadField[array-length] v3
      v6 = LoadField[elements] v3
      v7 = MaybeGrowFastElements v3, v6, v5
      v8 = LoadField[capacity] v7
      v9 = CheckBounds v5, v8
      StoreElement v7, v9, v4
      v10 = NumberAdd v9, 1
      StoreField[array-length] v3, v10
      Return v10
    ");
    assert_snapshot!(specialized("function f(a) { return a.pop() } f([0.5])"), @r"
    assumes `pop` stays constant
      v0 = Parameter[0]
      v1 = CheckReceiver v0
      CheckMaps[Array of packed double] v1
      v2 = CheckReceiver v0
      v3 = LoadField[elements] v2
      v4 = LoadField[array-length] v2
      v5 = NumberSubtract v4, 1
      v6 = CheckBounds v5, v4
      v7 = LoadElement v3, v6
      StoreElement v3, v6, hole
      StoreField[array-length] v2, v5
      Return v7
    ");
}

#[test]
fn collections_are_reached_without_a_builtin_call() {
    let source = "function f(m, key) { return m.has(key) ? m.get(key) : m.set(key, 1).size } f(new Map, 1); f(new Map([[1, 1]]), 1)";
    let twin = "const { get } = Map.prototype; function f(m) { return get.call(m, 1) } f(new Map)";
    refusal("unknown-collection", "JSCall", twin);
    assert_snapshot!(rule("collection-operator", source, twin), @r"
    assumes `has` stays constant
    assumes `get` stays constant
    assumes `set` stays constant
    assumes `size` stays constant
      v0 = Parameter[0]
      v1 = Parameter[1]
      v2 = CheckReceiver v0
      CheckMaps[Map] v2
      v3 = CheckReceiver v0
      v4 = LoadField[hidden-value] v3
      v5 = CollectionFind v4, v1
      v6 = NumberLessThanOrEqual 0, v5
      v7 = JSToBoolean v6
      Branch v7 -> B1, B5
    B1:
      v8 = CheckReceiver v0
      CheckMaps[Map] v8
      v9 = CheckReceiver v0
      v10 = LoadField[hidden-value] v9
      v11 = CollectionFind v10, v1
      v12 = NumberLessThanOrEqual 0, v11
      Branch v12 -> B2, B3
    B2:
      v13 = LoadField[table-entries] v10
      v14 = TypeGuard[Int[0, 134217728]] v11
      v15 = LoadElement v13, v14
      Goto B4
    B3:
      Goto B4
    B4:
      v16 = Phi v15, undefined
      Return v16
    B5:
      v17 = CheckReceiver v0
      CheckMaps[Map] v17
      v18 = CheckReceiver v0
      v19 = LoadField[hidden-value] v18
      v20 = CollectionFind v19, v1
      v21 = NumberLessThanOrEqual 0, v20
      Branch v21 -> B6, B7
    B6:
      v22 = LoadField[table-entries] v19
      v23 = TypeGuard[Int[0, 134217728]] v20
      StoreElement v22, v23, 1
      Goto B8
    B7:
      v24 = CollectionAdd v19, v1, 1
      DeoptimizeUnless[overflow] v24
      Goto B8
    B8:
      CheckMaps[Map] v18
      v25 = LoadField[hidden-value] v18
      v26 = LoadField[table-length] v25
      Return v26
    ");
    let keys = "const s = new Set; function f(key) { const before = s.size; s.delete(1); return [s.add(key).size - before, s.has(key)] }
        print(warm(f, 1).join(), f(-0).join(), f(NaN).join(), f(0 / 0).join(), f('a' + 1).join(), 1 / [...s][0])";
    prints(keys, "0,true 0,true 1,true 0,true 1,true Infinity");
}

#[test]
fn a_lone_spread_needs_no_copy() {
    let program = |array| format!("function f(x) {{ const a = {array}; return Math.hypot(...a) }} f(1)");
    assert_snapshot!(rule("spread-in-place", &*program("[x, x]"), &*program("[x, , x]; Array.prototype[1] = 2")), @r"
    assumes a literal's arrays stay packed int32
    assumes `Math` stays constant
    assumes an object that has a shape to itself, as a prototype or a class does, keeps it
    assumes `hypot` stays constant
    assumes no object leaves the shape Array of packed int32
    assumes arrays iterate as built in
    assumes a literal's arrays stay packed int32
      v0 = Parameter[0]
      v1 = CheckSmi v0
      v2 = CheckSmi v0
      v3 = Allocate[list of 2]
      StoreField[element 0] v3, v1
      StoreField[element 1] v3, v2
      v4 = Allocate[Array of packed int32]
      StoreField[properties] v4, <list>
      StoreField[elements] v4, v3
      StoreField[array-length] v4, 2
      StoreField[allocation-site] v4, <allocationsite>
      v5 = Allocate[Array of packed int32]
      StoreField[properties] v5, <list>
      StoreField[elements] v5, <list>
      StoreField[array-length] v5, 0
      StoreField[allocation-site] v5, <allocationsite>
      v6 = JSCallWithArrayLike <function Math.hypot>, undefined, <object watched Object>, v4
      Return v6
    ");
    rule("number-as-string", "function f(x) { return String(x | 0) } f(1)", "function f(x) { return String(x) } f(1)");
}

#[test]
fn a_spread_call_that_deoptimizes_keeps_its_arguments() {
    let source = "const sum = (a, b) => a + b, pass = (g, ...rest) => g(1, ...rest), lone = (g, a) => g(...a);
        function f(g, a) { return [pass(g, 2), lone(g, a)].join() }
        print(warm(f, sum, [3, 4]), f((a, b) => a * b, [3, 4]), warm(f, sum, ['x', , ]))";
    prints(source, "3,7 2,12 3,xundefined");
}

#[test]
fn new_array_learns_from_its_arrays() {
    let source = "function f() { return new Array(2) } f()[0] = 0.5; f()";
    assert!(specialized(source).graph.contains("Array of holey double"));
}

#[test]
fn several_values_are_pushed_at_once() {
    let source =
        "function f(x) { const a = []; a.push(1, 2, 3); return a.push(x, x, x) + ':' + a } print(warm(f, 4), f(0.5))";
    prints(source, "6:1,2,3,4,4,4 6:1,2,3,0.5,0.5,0.5");
}

#[test]
fn parse_int_leaves_an_int32_alone() {
    let twin = "function f(x) { return parseInt(x | 0, 16) } f(1)";
    assert_snapshot!(rule("integer-parsed", "function f(x) { return parseInt(x | 0) } f(1)", twin), @r"
    assumes `parseInt` stays constant
      v0 = Parameter[0]
      v1 = CheckSmi v0
      v2 = JSBitwiseOr v1, 0
      Return v2
    ");
    prints("function f(x) { return parseInt(x * 1) } print(warm(f, 3), f(2.5), 1 / f(-0), f(1e21))", "3 2 Infinity 1");
}

#[test]
fn arguments_can_be_applied_twice() {
    let source =
        "function g() {} function h() {} function pass() { g.apply(this, arguments); h.apply(this, arguments) }
        function f(x) { pass(x) } f()";
    assert_eq!(specialized(source).count("JSCall"), 0);
}

#[test]
fn a_small_array_is_allocated_in_place() {
    assert_snapshot!(rule("small-array", "function f() { return new Array(2) } f()", "function f() { return new Array(99) } f()"), @r"
    assumes `Array` stays constant
    assumes a literal's arrays stay holey int32
      v0 = Allocate[list of 2]
      StoreField[element 0] v0, hole
      StoreField[element 1] v0, hole
      v1 = Allocate[Array of holey int32]
      StoreField[properties] v1, <list>
      StoreField[elements] v1, v0
      StoreField[array-length] v1, 2
      StoreField[allocation-site] v1, <allocationsite>
      Return v1
    ");
}

#[test]
fn reduced_builtins_keep_their_edge_cases() {
    let source = "const show = x => Object.is(x, -0) ? '-0' : String(x);
        function each(f, usual, ...odd) { warm(f, usual); print(odd.map(x => show(f(x)) + '=' + show(warm(f, x))).join(' ')) }
        each(x => Math.min(x, 0), 1, -0, NaN, '-1');
        each(x => Math.sign(x), 3, -0, NaN, -0.5);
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
    let expected = "-0=-0 NaN=NaN -1=-1\n-0=-0 NaN=NaN -1=-1\n-0=-0 3=3\nNaN=NaN NaN=NaN 97=97\n= b=b\nb=b\nfalse=false true=true false=false\n\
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

#[test]
fn an_heir_of_a_known_prototype_is_allocated() {
    let source = "const parent = {}; function f() { return Object.create(parent) } f()";
    let compiled = rule("allocate-heir", source, "function f(parent) { return Object.create(parent) } f({})");
    assert_eq!(compiled.count("JSCall"), 0);
}

#[test]
fn a_function_bound_here_is_called_directly() {
    let source = "function g(a, b) { return a + b } function f(x) { return g.bind(null, 1)(x) } f(2)";
    let twin = "function g(a) { return () => a } function f(x) { return g(1)(x) } f(2)";
    assert_eq!(rule("forwarded-call", source, twin).count("JSAdd"), 1);
}

#[test]
fn a_rest_parameter_is_spread_in_place_into_new() {
    let source = "function f(Maker, ...all) { return new Maker(...all) } f(Object, 1); f(Array, 1, 2)";
    let twin = "function f(Maker, all) { return new Maker(...all) } f(Object, [1]); f(Array, [1, 2])";
    assert_eq!(rule("spread-in-place", source, twin).count("JSCreateLiteralArray"), 0);
}

#[test]
fn the_function_behind_call_and_apply_comes_from_feedback() {
    for call in ["g.call(null, x)", "pass(g, x)"] {
        let f = format!(
            "function f(g, x) {{ return {call} }} const adder = n => x => x + n; \
            function pass(g, ...all) {{ return g.apply(null, all) }}"
        );
        let varied = format!("{f} for (const g of [adder(1), adder(1), adder(2), Math.abs]) f(g, 1)");
        rule("shared-code-target", &*format!("{f} for (let n = 0; n < 3; n++) f(adder(n), 1)"), &*varied);
        rule("constant-target", &*format!("{f} for (let n = 0; n < 3; n++) f(Math.abs, 1)"), &*varied);
        let discards =
            prints(&format!("{f} console.log(warm(f, adder(1), 1), f(adder(2), 1), f(x => -x, -7))"), "2 3 7");
        assert_eq!(discards, ["f: wrong-call-target"]);
    }
}
