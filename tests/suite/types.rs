//! The type lattice obeys its laws, and each operator's type holds whatever its meaning gives.

use fanlight::bytecode::ValueTest;
use fanlight::heap::{Kinds, Value};
use fanlight::ir::{MathFunction, MinusZero, Operator, Rep, Type, meaning};
use fanlight::reducers::typer::{on_numbers, operator_type};
use fanlight::runtime::Vm;
use insta::assert_snapshot;

use crate::random::Random;
use crate::rules::function;
use crate::support::script;

const MAGNITUDES: &[f64] = &[
    0.0,
    0.0,
    1.0,
    1.0,
    2.0,
    3.0,
    7.0,
    31.0,
    32.0,
    33.0,
    255.0,
    256.0,
    65535.0,
    1073741824.0,
    2147483647.0,
    2147483648.0,
    4294967295.0,
    4294967296.0,
    9007199254740991.0,
    9007199254740992.0,
    1e300,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
    0.5,
    0.49999999999999994,
    1.5,
    5e-324,
    1e-300,
    2147483647.5,
];
const ODDBALLS: [Value; 4] = [Value::UNDEFINED, Value::NULL, Value::TRUE, Value::FALSE];

fn number(random: &mut Random) -> Value {
    let magnitude = if random.below(4) == 0 { random.below(300) as f64 } else { random.pick(MAGNITUDES) };
    if magnitude.is_nan() { Value::NAN } else { Value::number(magnitude * random.pick(&[1.0, 1.0, -1.0])) }
}

/// Draws values for one family of operators.
type Draw = fn(&mut Random) -> Value;

fn safe_integer(random: &mut Random) -> Value {
    let is_small = |value: &Value| Type::of_number(value.as_number().unwrap()).is(Type::SAFE_INTEGER);
    std::iter::repeat_with(|| number(random)).find(is_small).unwrap()
}

fn primitive(random: &mut Random) -> Value {
    if random.below(3) == 0 { random.pick(&ODDBALLS) } else { number(random) }
}

/// A few values, and the narrowest type that holds them all.
fn sample(vm: &Vm, random: &mut Random, draw: Draw) -> (Vec<Value>, Type) {
    let values: Vec<Value> = (0..=random.below(3)).map(|_| draw(random)).collect();
    let ty = values.iter().map(|&value| Type::of_value(vm, value)).fold(Type::NONE, Type::union);
    (values, ty)
}

#[test]
fn types_form_a_lattice() {
    let (session, mut random) = (script("").start(), Random::new(1));
    for _ in 0..5000 {
        let [(values, a), (others, b), (_, c)] = [(); 3].map(|()| sample(&session.vm, &mut random, primitive));
        assert!(Type::NONE.is(a) && a.is(a) && a.is(Type::ANY), "{a}");
        assert_eq!((a.union(b), a.intersect(b)), (b.union(a), b.intersect(a)));
        assert_eq!(a.union(b).union(c), a.union(b.union(c)));
        assert_eq!(a.intersect(b).intersect(c), a.intersect(b.intersect(c)));
        assert_eq!((a.union(a.intersect(b)), a.intersect(a.union(b))), (a, a), "{a} and {b}");
        assert!(a.is(a.union(b)) && a.intersect(b).is(a) && a.without(b).is(a), "{a} and {b}");
        assert_eq!(a.is(b), a.union(b) == b, "{a} and {b}");
        assert_eq!(a.maybe(b), !a.intersect(b).is_none(), "{a} and {b}");
        for &value in values.iter().chain(&others) {
            let holds = |ty: Type| Type::of_value(&session.vm, value).is(ty);
            assert_eq!(holds(a) && holds(b), holds(a.intersect(b)), "{value:?} in {a} and {b}");
            assert!(!holds(a) || holds(b) || holds(a.without(b)), "{value:?} in {a} without {b}");
            assert!(!holds(a) || a.kinds().contains(value.kind()), "{value:?} in the kinds of {a}");
            assert!(
                !holds(a) || a.only_value().is_none_or(|only| only == value),
                "{value:?} and the only value of {a}"
            );
        }
    }
}

/// Checks that the type of each of `operators` holds the results of `run` on values that `draw` gives.
fn assert_sound(operators: &[Operator], draw: Draw, run: impl Fn(&mut Vm, Operator, &[Value]) -> Option<Value>) {
    let (mut session, mut random) = (script("").start(), Random::new(2));
    for &op in operators {
        let arity = op.opcode().definition().inputs.len();
        for _ in 0..700 {
            let [(lefts, left), (rights, right)] = [(); 2].map(|()| sample(&session.vm, &mut random, draw));
            let ty = operator_type(op, left, right);
            for inputs in lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right])) {
                let Some(result) = run(&mut session.vm, op, &inputs[..arity]) else { continue };
                let found = Type::of_value(&session.vm, result);
                assert!(found.is(ty), "{op:?} of {left} and {right} is typed {ty}, but {inputs:?} give {result:?}");
            }
        }
    }
}

#[test]
fn the_types_of_operators_on_numbers_hold_their_results() {
    use Operator::*;
    let mut operators = vec![
        NumberAdd,
        NumberSubtract,
        NumberMultiply,
        NumberDivide,
        NumberModulus,
        NumberPow,
        NumberMin,
        NumberMax,
        NumberAbs,
        NumberFloor,
        NumberCeil,
        NumberTrunc,
        NumberRound,
        NumberFround,
        NumberSqrt,
        NumberMath(MathFunction::Sin),
        NumberEqual,
        NumberLessThan,
        NumberLessThanOrEqual,
        NumberToInt32,
        NumberToUint32,
        NumberToUint8Clamped,
        CheckBounds,
        Word32And,
        Word32Or,
        Word32Xor,
        Word32Shl,
        Word32Sar,
        Word32Shr,
        Word32Ror,
        Word32Clz,
        Int32Add,
        Int32Sub,
        Int32Mul,
        Int32Div,
        Int32Mod,
        Uint32Div,
        Uint32Mod,
        Word32Equal,
        Int32LessThan,
        Int32LessThanOrEqual,
        Uint32LessThan,
        Uint32LessThanOrEqual,
        CheckedInt32Add,
        CheckedInt32Sub,
        TruncateToWord32 { from: Rep::Float64 },
        Change { from: Rep::Uint32, to: Rep::Float64 },
    ];
    for minus_zero in [MinusZero::Deoptimize, MinusZero::Identify] {
        operators.extend(
            [CheckSmi, CheckSafeInteger, CheckedInt32Mul, CheckedInt32Div, CheckedInt32Mod].map(|op| op(minus_zero)),
        );
    }
    assert_sound(&operators, number, |vm, op, inputs| meaning(|| vm, op, inputs));
}

#[test]
fn the_types_of_checked_operators_on_safe_integers_hold_their_results() {
    use Operator::*;
    let mut operators =
        vec![CheckedInt64Add, CheckedInt64Sub, Int64Mod, Word64Equal, Int64LessThan, Int64LessThanOrEqual];
    for minus_zero in [MinusZero::Deoptimize, MinusZero::Identify] {
        operators.extend([CheckedInt64Mul(minus_zero), CheckedInt64Mod(minus_zero)]);
    }
    assert_sound(&operators, safe_integer, |vm, op, inputs| meaning(|| vm, op, inputs));
}

#[test]
fn the_types_of_operators_on_primitives_hold_their_results() {
    use Operator::*;
    let tests = [ObjectIs(ValueTest::Nullish), ObjectIs(ValueTest::Number), CheckKinds(Kinds::NULLISH), CheckNumber];
    assert_sound(&tests, primitive, |vm, op, inputs| meaning(|| vm, op, inputs));
    assert_sound(
        &[JSToBoolean, PlainPrimitiveToNumber, StrictEqual, SameValue, ReferenceEqual],
        primitive,
        |vm, op, inputs| meaning(|| vm, op, inputs),
    );

    let generic = [JSAdd, JSSubtract, JSMultiply, JSDivide, JSModulus, JSBitwiseAnd, JSShiftLeft, JSShiftRightLogical];
    assert_sound(&generic, primitive, |vm, op, inputs| {
        let numbers: Vec<Value> = inputs.iter().map(|&input| vm.plain_to_number(input).into()).collect();
        meaning(|| vm, on_numbers(op.opcode())?.0, &numbers)
    });
}

#[test]
fn a_counter_is_bounded_by_its_condition() {
    let source = function("let s = 0; for (let i = 0; i < 100; i++) s = (s + i) % 7; return s", "f()");
    assert_snapshot!(source.with_types().after("typing"), @r"
      Checkpoint
      Goto B1
    B1 (loop):
      v0 = Phi 0, v10 : Int[0, 6]
      v1 = Phi 0, v13 : Int[0, 100]
      v2 = CheckSmi v1 : Int[0, 100]
      v3 = JSLessThan v2, 100 : Boolean
      v4 = JSToBoolean v3 : Boolean
      Branch v4 -> B2, B3
    B2:
      v5 = CheckSmi v0 : Int[0, 6]
      v6 = CheckSmi v1 : Int[0, 100]
      v7 = JSAdd v5, v6 : Int[0, 106]
      v8 = CheckSmi v7 : Int[0, 106]
      v9 = JSModulus v8, 7 : Int[0, 6]
      v10 = CheckSmi v9 : Int[0, 6]
      v11 = CheckSmi v1 : Int[0, 100]
      v12 = JSIncrement v11 : Int[1, 101]
      v13 = CheckSmi v12 : Int[1, 101]
      Safepoint
      Goto B1
    B3:
      Return v0
    ");
}

#[test]
fn a_comparison_that_fails_says_nothing_if_a_side_may_be_nan() {
    let clamp =
        |value: &str| function(&format!("let x = {value}; while (b) {{ if (x > 9) x = 9; c(x) }}"), "").with_types();
    assert!(clamp("+a | 0").after("typing").graph.contains("Int[-2147483648, 9]"));
    assert!(!clamp("+a").after("typing").graph.contains(", 9]"));
}

#[test]
fn a_long_chain_of_loop_variables_is_typed_soundly() {
    let (declared, shifted): (String, String) =
        (0..40).map(|index| (format!("let x{index} = 0;"), format!("x{index} = x{};", index + 1))).collect();
    let body = format!("{declared} let x40 = 0; while (a-- > 0) {{ {shifted} x40 = 0.5 }} return x0");
    assert_eq!(function(&body, "f(3); f(3); f(3); print(f(3), f(50))").eager().run().output, "0 0.5\n");
}
