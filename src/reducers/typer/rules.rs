//! Each operator's type, from the types of its inputs.

use super::arithmetic::{self, answers, identify_zeros, to_int32, to_number, to_uint32};
use crate::bytecode::Reg;
use crate::heap::ValueList;
use crate::heap::{CellKind, JsString};
use crate::ir::{CellTag, Graph, MathFunction, MinusZero, NodeId, Opcode, Operator, Rep, Type};
use crate::runtime::number;

/// The type of `node`, from the types that its inputs have in the graph. It types nodes as they are made.
pub fn type_node(graph: &Graph, node: NodeId) -> Type {
    type_with(graph, node, |input| graph.ty(input))
}

/// The type of `node`, if each input has the type that `type_of` gives.
pub fn type_with(graph: &Graph, node: NodeId, type_of: impl Fn(NodeId) -> Type) -> Type {
    let values = graph.values(node);
    match graph.opcode(node) {
        // Its back edge may not be in place yet.
        Opcode::Phi if graph.opcode(graph.control(node)) == Opcode::Loop => Type::ANY,
        Opcode::Phi => values.iter().map(|&value| type_of(value)).fold(Type::NONE, Type::union),
        Opcode::Select => type_of(values[1]).union(type_of(values[2])),
        Opcode::Parameter if graph.is_argument_list(node) => Type::OTHER_OBJECT,
        opcode if opcode.is_constant() => graph.ty(node),
        _ => {
            let op = graph.op(node);
            fixed_type(op).unwrap_or_else(|| {
                let operand = |index: usize| values.get(index).map_or(Type::ANY, |&value| type_of(value));
                operator_type(op, operand(0), operand(1))
            })
        }
    }
}

/// The type of an operator whose inputs tell nothing about its result.
fn fixed_type(op: Operator) -> Option<Type> {
    use Operator::*;
    Some(match op {
        Dead => Type::NONE,
        Parameter(register) | OsrValue(register) if register == Reg::CONTEXT => Type::INTERNAL,
        Parameter(Reg::CALLEE) => Type::CALLABLE,
        Parameter(register) if register >= Reg::NEW_TARGET => Type::VALUE,
        Parameter(_) | OsrValue(_) | ObjectState { .. } | JSLoadContext { .. } | JSCallRuntime(_) => Type::ANY,
        IfException | JSLoadGlobal { .. } | JSLoadNamed { .. } | JSLoadNamedFromSuper { .. } | JSLoadProperty => {
            Type::VALUE
        }
        JSCall(_) | JSConstruct(_) | JSCallWithArrayLike => Type::VALUE,
        JSCreate => Type::RECEIVER.union(Type::HOLE).union(Type::INTERNAL),
        JSCreateClosure(_) => Type::CALLABLE,
        JSCreateEmptyLiteralObject { .. } | JSCloneObject | JSCreateLiteralArray | JSCreateArgumentList => {
            Type::OTHER_OBJECT
        }
        JSCreateContext { .. } | MaybeGrowFastElements | ExtendPropertiesBackingStore { .. } => Type::INTERNAL,
        JSInstanceOf | JSHasProperty | JSHasOwnProperty | JSIsPristineArray | JSEqual | JSNotEqual => Type::BOOLEAN,
        CompareMaps(_) | HasInPrototypeChain | StringEqual | StringLessThan | StringLessThanOrEqual => Type::BOOLEAN,
        JSToString | NumberToString | TypeOf | StringFromSingleCharCode | StringConcat => Type::STRING,
        StringLength => Type::integers(0.0, JsString::MAX_LENGTH as f64),
        StringCharCodeAt => Type::integers(0.0, 65535.0),
        NumberToUint8Clamped => Type::integers(0.0, 255.0),
        Word32Clz => Type::integers(0.0, 32.0),
        Word32Ror | Int32Div => Type::SIGNED32,
        NumberMath(MathFunction::Sin | MathFunction::Cos | MathFunction::Tanh) => {
            Type::numbers(-1.0, 1.0).union(Type::NAN).union(Type::MINUS_ZERO)
        }
        ArrayFind { .. } | CollectionFind { .. } => Type::integers(-1.0, ValueList::MAX_CAPACITY.into()),
        CollectionAdd | CollectionDelete => Type::BOOLEAN,
        NumberRandom => Type::numbers(0.0, 1f64.next_down()),
        NumberPow | NumberAtan2 | NumberHypot | NumberFround | NumberMath(_) => Type::NUMBER,
        LoadField(access) => access.ty,
        LoadElement(access) => access.ty,
        LoadTypedElement(kind) | LoadDataViewElement { kind, .. } => element_type(kind),
        Allocate(allocation) => match allocation.tag {
            CellTag::String => Type::STRING,
            CellTag::Internal => Type::INTERNAL,
            CellTag::Object if allocation.kind.is_callable() => Type::CALLABLE,
            CellTag::Object => Type::OTHER_OBJECT,
        },
        _ => return None,
    })
}

fn element_type(kind: CellKind) -> Type {
    match kind {
        CellKind::Int8Array => Type::integers(-128.0, 127.0),
        CellKind::Uint8Array | CellKind::Uint8ClampedArray => Type::integers(0.0, 255.0),
        CellKind::Int16Array => Type::integers(-32768.0, 32767.0),
        CellKind::Uint16Array => Type::integers(0.0, 65535.0),
        CellKind::Int32Array => Type::SIGNED32,
        CellKind::Uint32Array => Type::UNSIGNED32,
        _ => Type::NUMBER,
    }
}

/// The operator that does what a generic one does, once its operands are numbers, with the constant that a unary
/// one uses as its right operand.
pub fn on_numbers(opcode: Opcode) -> Option<(Operator, Option<f64>)> {
    Some(match opcode {
        Opcode::JSAdd => (Operator::NumberAdd, None),
        Opcode::JSSubtract => (Operator::NumberSubtract, None),
        Opcode::JSMultiply => (Operator::NumberMultiply, None),
        Opcode::JSDivide => (Operator::NumberDivide, None),
        Opcode::JSModulus => (Operator::NumberModulus, None),
        Opcode::JSExponentiate => (Operator::NumberPow, None),
        Opcode::JSBitwiseAnd => (Operator::Word32And, None),
        Opcode::JSBitwiseOr => (Operator::Word32Or, None),
        Opcode::JSBitwiseXor => (Operator::Word32Xor, None),
        Opcode::JSShiftLeft => (Operator::Word32Shl, None),
        Opcode::JSShiftRight => (Operator::Word32Sar, None),
        Opcode::JSShiftRightLogical => (Operator::Word32Shr, None),
        Opcode::JSIncrement => (Operator::NumberAdd, Some(1.0)),
        Opcode::JSDecrement => (Operator::NumberSubtract, Some(1.0)),
        Opcode::JSNegate => (Operator::NumberMultiply, Some(-1.0)),
        Opcode::JSBitwiseNot => (Operator::Word32Xor, Some(-1.0)),
        _ => return None,
    })
}

/// The values that a check gives back, if it does nothing but test one value's type.
pub fn checked_type(op: Operator) -> Option<Type> {
    Some(match op {
        Operator::CheckSmi(_) => Type::SIGNED32,
        Operator::CheckSafeInteger(_) => Type::SAFE_INTEGER,
        Operator::CheckNumber => Type::NUMBER,
        Operator::CheckString => Type::STRING,
        Operator::CheckReceiver => Type::RECEIVER,
        Operator::CheckKinds(kinds) => Type::of_kinds(kinds),
        _ => return None,
    })
}

/// Whether `check` gives back every value of `ty` as it is.
pub fn passes(check: Operator, ty: Type) -> bool {
    match check {
        Operator::CheckKinds(kinds) => kinds.contains(ty.kinds()),
        _ => checked_type(check).is_some_and(|checked| ty.is(checked)),
    }
}

fn integers_among(ty: Type, integers: Type, minus_zero: MinusZero) -> Type {
    if minus_zero == MinusZero::Identify { identify_zeros(ty) } else { ty }.intersect(integers)
}

/// The type of an operator with one or two operands. A unary one ignores `right`.
pub fn operator_type(op: Operator, left: Type, right: Type) -> Type {
    use Operator::*;
    use arithmetic::{add, divide, equal, less_than, less_than_or_equal, modulus, multiply, subtract};
    if left.is_none() || right.is_none() {
        return Type::NONE;
    }
    if let Some((on_numbers, constant)) = on_numbers(op.opcode()) {
        return generic_arithmetic(op, on_numbers, left, constant.map_or(right, Type::of_number));
    }
    let signed = |operation: fn(Type, Type) -> Type| operation(to_int32(left), to_int32(right));
    let unsigned = |operation: fn(Type, Type) -> Type| operation(to_uint32(left), to_uint32(right));
    match op {
        TypeGuard(ty) => left.intersect(ty),
        CheckSmi(minus_zero) => integers_among(left, Type::SIGNED32, minus_zero),
        CheckSafeInteger(minus_zero) => integers_among(left, Type::SAFE_INTEGER, minus_zero),
        CheckNumber | CheckString | CheckReceiver | CheckKinds(_) => left.intersect(checked_type(op).unwrap_or(left)),
        CheckBounds => to_int32(left).intersect(Type::integers(0.0, to_uint32(right).max() - 1.0)),

        JSToNumber | PlainPrimitiveToNumber | BooleanToNumber => to_number(left),
        JSToNumeric if left.maybe(Type::BIGINT.union(Type::RECEIVER)) => Type::NUMERIC,
        JSToNumeric => to_number(left),
        JSToPrimitiveKey if left.maybe(Type::RECEIVER) => Type::PRIMITIVE,
        JSConvertReceiver if !left.is(Type::RECEIVER) => Type::RECEIVER,
        JSToPrimitiveKey | JSConvertReceiver => left,
        JSToBoolean => truthiness(left),
        BooleanNot => negation(left),
        ObjectIs(test) => answers(left.maybe(test.into()), !left.is(test.into())),
        JSStrictEqual | StrictEqual => strict_equality(left, right),
        JSStrictNotEqual => negation(strict_equality(left, right)),
        ReferenceEqual | SameValue if left.is(Type::INTERNAL) => Type::BOOLEAN,
        ReferenceEqual | SameValue => answers(left.maybe(right), left != right || left.only_value().is_none()),
        JSLessThan => generic_comparison(less_than, left, right),
        JSLessThanOrEqual => generic_comparison(less_than_or_equal, left, right),
        JSGreaterThan => generic_comparison(less_than, right, left),
        JSGreaterThanOrEqual => generic_comparison(less_than_or_equal, right, left),

        NumberAdd | Float64Add | Int64Add => add(left, right),
        NumberSubtract | Float64Sub | Int64Sub => subtract(left, right),
        NumberMultiply | Float64Mul => multiply(left, right),
        NumberDivide | Float64Div => divide(left, right),
        NumberModulus | Float64Mod => modulus(left, right),
        NumberMin => arithmetic::extremum(left, right, f64::min),
        NumberMax => arithmetic::extremum(left, right, f64::max),
        NumberAbs => arithmetic::abs(left),
        NumberFloor => arithmetic::round(left, f64::floor, false),
        NumberCeil => arithmetic::round(left, f64::ceil, true),
        NumberTrunc => arithmetic::round(left, f64::trunc, true),
        NumberRound => arithmetic::round(left, number::round, true),
        NumberSqrt => arithmetic::square_root(left),
        NumberEqual | Float64Equal | Word64Equal => equal(left, right),
        NumberLessThan | Float64LessThan | Int64LessThan => less_than(left, right),
        NumberLessThanOrEqual | Float64LessThanOrEqual | Int64LessThanOrEqual => less_than_or_equal(left, right),
        NumberToInt32 | TruncateToWord32 { .. } | Change { from: Rep::Int32, .. } => to_int32(left),
        NumberToUint32 | Change { from: Rep::Uint32, .. } => to_uint32(left),
        Change { to: Rep::Int64, .. } => identify_zeros(left),
        Change { .. } => left,

        Word32And => arithmetic::bitwise_and(left, right),
        Word32Or => arithmetic::bitwise_or(left, right),
        Word32Xor => arithmetic::bitwise_xor(left, right),
        Word32Shl => arithmetic::shift_left(left, right),
        Word32Sar => arithmetic::shift_right(left, right),
        Word32Shr => arithmetic::shift_right_logical(left, right),
        Int32Add => to_int32(signed(add)),
        Int32Sub => to_int32(signed(subtract)),
        Int32Mul => to_int32(signed(multiply)),
        Int32Mod => to_int32(signed(modulus)),
        Uint32Div => Type::integers(0.0, to_uint32(left).max()),
        Uint32Mod => to_uint32(unsigned(modulus)),
        Word32Equal => signed(equal),
        Int32LessThan => signed(less_than),
        Int32LessThanOrEqual => signed(less_than_or_equal),
        Uint32LessThan => unsigned(less_than),
        Uint32LessThanOrEqual => unsigned(less_than_or_equal),
        Int64Mul => identify_zeros(multiply(left, right)),
        Int64Mod => arithmetic::wrap(modulus(left, right), Type::SAFE_INTEGER),
        CheckedInt32Add => signed(add).intersect(Type::SIGNED32),
        CheckedInt32Sub => signed(subtract).intersect(Type::SIGNED32),
        CheckedInt32Mul(minus_zero) => integers_among(signed(multiply), Type::SIGNED32, minus_zero),
        CheckedInt32Div(minus_zero) => integers_among(signed(divide), Type::SIGNED32, minus_zero),
        CheckedInt32Mod(minus_zero) => integers_among(signed(modulus), Type::SIGNED32, minus_zero),
        CheckedInt64Add => add(left, right).intersect(Type::SAFE_INTEGER),
        CheckedInt64Sub => subtract(left, right).intersect(Type::SAFE_INTEGER),
        CheckedInt64Mul(minus_zero) => integers_among(multiply(left, right), Type::SAFE_INTEGER, minus_zero),
        CheckedInt64Mod(minus_zero) => integers_among(modulus(left, right), Type::SAFE_INTEGER, minus_zero),
        _ => fixed_type(op).unwrap_or(Type::ANY),
    }
}

fn generic_arithmetic(generic: Operator, on_numbers: Operator, left: Type, right: Type) -> Type {
    let is_add = generic == Operator::JSAdd;
    if is_add && (left.is(Type::STRING) || right.is(Type::STRING)) {
        return Type::STRING;
    }
    let both = left.union(right);
    let may_join = is_add && both.maybe(Type::STRING.union(Type::RECEIVER));
    if both.is(Type::PLAIN_PRIMITIVE) && !may_join {
        return operator_type(on_numbers, to_number(left), to_number(right));
    }
    // Words are always boxed as int32s where they fit, but the runtime may box other results either way.
    let numbers = match on_numbers.opcode().layer() {
        crate::ir::Layer::Machine => {
            let operand = |ty: Type| if ty.is(Type::PLAIN_PRIMITIVE) { to_number(ty) } else { Type::NUMBER };
            operator_type(on_numbers, operand(left), operand(right))
        }
        _ => Type::NUMBER,
    };
    let may_be_bigint = |ty: Type| ty.maybe(Type::BIGINT.union(Type::RECEIVER));
    let is_unary = generic.opcode().as_unary().is_some();
    let result =
        if may_be_bigint(left) && (is_unary || may_be_bigint(right)) { numbers.union(Type::BIGINT) } else { numbers };
    if may_join { result.union(Type::STRING) } else { result }
}

fn generic_comparison(on_numbers: fn(Type, Type) -> Type, left: Type, right: Type) -> Type {
    if left.is(Type::NUMBER) && right.is(Type::NUMBER) { on_numbers(left, right) } else { Type::BOOLEAN }
}

fn negation(ty: Type) -> Type {
    answers(ty.maybe(Type::FALSE), ty.maybe(Type::TRUE))
}

fn truthiness(ty: Type) -> Type {
    let falsy =
        Type::NULLISH.union(Type::FALSE).union(Type::NAN).union(Type::MINUS_ZERO).union(Type::integers(0.0, 0.0));
    let truthy = Type::RECEIVER.union(Type::SYMBOL).union(Type::TRUE).union(Type::PLAIN_NUMBER);
    answers(!ty.is(falsy), ty.maybe(falsy) || !ty.is(truthy))
}

fn strict_equality(left: Type, right: Type) -> Type {
    if left.is(Type::NUMBER) && right.is(Type::NUMBER) {
        return arithmetic::equal(left, right);
    }
    answers(identify_zeros(left).maybe(identify_zeros(right)), left != right || left.only_value().is_none())
}
