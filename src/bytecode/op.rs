//! The instruction set: three-address code over the registers of one frame.
//!
//! Every tier relies on these rules.
//! - An instruction writes at most one register, `dst`, and only as its last act. So a frame that is suspended in
//!   any instruction resumes by putting the result in `dst` and going on to the next one.
//! - Control flow is reducible. Only [`Op::JumpLoop`] jumps backwards, each loop has exactly one, and nothing from
//!   outside a loop (no handler either) enters it except at its first instruction. Loops nest.
//! - Contexts sit in ordinary registers, so a handler has nothing to restore.
//! - `new`, iteration, `finally`, generators and async functions are spelled out in these instructions.

use super::RuntimeFunction;
use crate::heap::Value;

/// A register of the current frame. All start out as `undefined`, but for the fixed ones and the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u16);

impl Reg {
    /// The running function. Never written.
    pub const CALLEE: Reg = Reg(0);
    /// The receiver.
    pub const THIS: Reg = Reg(1);
    /// The context that the function closed over. Never written.
    pub const CONTEXT: Reg = Reg(2);
    /// `new.target`, or `undefined` in a plain call. Never written.
    pub const NEW_TARGET: Reg = Reg(3);
    /// The first parameter; the others follow it.
    pub const FIRST_PARAMETER: Reg = Reg(4);

    /// The position in the frame.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegList {
    pub first: Reg,
    pub count: u16,
}

impl RegList {
    /// The registers, in order.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        (0..self.count).map(move |offset| Reg(self.first.0 + offset))
    }
}

/// The index of an instruction in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pc(pub u32);

/// The index of a feedback slot in its function. No two instructions share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site(pub u32);

/// The index of an entry in the function's constant pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantIndex(pub u32);

/// The operands of a binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binary {
    pub dst: Reg,
    pub left: Reg,
    pub right: Reg,
    pub site: Site,
}

/// The operands of a unary operator or a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unary {
    pub dst: Reg,
    pub src: Reg,
    pub site: Site,
}

/// A value that needs no entry in the constant pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Undefined,
    Null,
    True,
    False,
    /// Marks an uninitialized binding or a missing element. Scripts never see it.
    Hole,
}

impl Literal {
    #[inline(always)]
    pub fn value(self) -> Value {
        match self {
            Literal::Undefined => Value::UNDEFINED,
            Literal::Null => Value::NULL,
            Literal::True => Value::TRUE,
            Literal::False => Value::FALSE,
            Literal::Hole => Value::HOLE,
        }
    }
}

/// A question about a value that runs no code and cannot throw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueTest {
    Undefined,
    Null,
    Nullish,
    Hole,
    Boolean,
    Number,
    String,
    Symbol,
    BigInt,
    /// Any object, functions included.
    Receiver,
    /// `typeof value === "function"`.
    Callable,
    /// `typeof value === "object"`: `null`, or an object that is no function.
    Object,
}

/// One instruction. A `name` is a string, a symbol or an internal name in the constant pool, and never an array index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Op {
    Move {
        dst: Reg,
        src: Reg,
    },
    LoadInt {
        dst: Reg,
        value: i32,
    },
    LoadLiteral {
        dst: Reg,
        literal: Literal,
    },
    LoadConstant {
        dst: Reg,
        constant: ConstantIndex,
    },

    /// Reads a top-level `let`, `const` or `class`, or else a property of the global object.
    LoadGlobal {
        dst: Reg,
        name: ConstantIndex,
        inside_typeof: bool,
        site: Site,
    },
    StoreGlobal {
        src: Reg,
        name: ConstantIndex,
        site: Site,
    },

    /// Makes a context for the function's scope number `scope`, inside `parent`.
    CreateContext {
        dst: Reg,
        parent: Reg,
        scope: u32,
    },
    /// An `immutable` slot keeps the first value other than `undefined` and the hole that it is given.
    LoadContext {
        dst: Reg,
        context: Reg,
        depth: u16,
        slot: u32,
        immutable: bool,
        /// An index into the function's `slot_names`.
        label: u32,
    },
    StoreContext {
        src: Reg,
        context: Reg,
        depth: u16,
        slot: u32,
        label: u32,
    },
    /// Throws a `ReferenceError` about `name` if `value` is the hole.
    CheckInitialized {
        value: Reg,
        name: ConstantIndex,
    },

    GetNamed {
        dst: Reg,
        object: Reg,
        name: ConstantIndex,
        site: Site,
    },
    /// `super.name`: looks in `object`, and gives `receiver` to a getter.
    GetSuper {
        dst: Reg,
        object: Reg,
        receiver: Reg,
        name: ConstantIndex,
        site: Site,
    },
    SetNamed {
        object: Reg,
        name: ConstantIndex,
        value: Reg,
        site: Site,
    },
    /// Defines a plain data property, as a literal or a class field does.
    DefineNamed {
        object: Reg,
        name: ConstantIndex,
        value: Reg,
        site: Site,
    },
    /// The keyed instructions also take private names, and throw where `#name` must.
    GetKeyed {
        dst: Reg,
        object: Reg,
        key: Reg,
        site: Site,
    },
    SetKeyed {
        object: Reg,
        key: Reg,
        value: Reg,
        site: Site,
    },
    DefineKeyed {
        object: Reg,
        key: Reg,
        value: Reg,
        site: Site,
    },

    Add(Binary),
    Subtract(Binary),
    Multiply(Binary),
    Divide(Binary),
    Modulus(Binary),
    Exponentiate(Binary),
    BitwiseAnd(Binary),
    BitwiseOr(Binary),
    BitwiseXor(Binary),
    ShiftLeft(Binary),
    ShiftRight(Binary),
    ShiftRightLogical(Binary),
    Equal(Binary),
    NotEqual(Binary),
    StrictEqual(Binary),
    StrictNotEqual(Binary),
    LessThan(Binary),
    LessThanOrEqual(Binary),
    GreaterThan(Binary),
    GreaterThanOrEqual(Binary),
    InstanceOf(Binary),
    /// `left in right`.
    HasProperty(Binary),

    Negate(Unary),
    BitwiseNot(Unary),
    /// Converts to a numeric value, then adds one.
    Increment(Unary),
    Decrement(Unary),
    ToNumber(Unary),
    ToNumeric(Unary),
    ToString(Unary),
    /// Converts an object to a string or symbol, so that a key used twice runs its code once. Primitives pass.
    ToPrimitiveKey(Unary),
    Not {
        dst: Reg,
        src: Reg,
    },
    TypeOf {
        dst: Reg,
        src: Reg,
    },
    Is {
        dst: Reg,
        src: Reg,
        test: ValueTest,
    },
    /// Whether iterating `src` is sure to be the same as reading it by index up to its length.
    IsPristineArray(Unary),
    /// What a sloppy function does to its receiver: the global object for a nullish one, a wrapper for a primitive.
    ConvertReceiver(Unary),

    CreateClosure {
        dst: Reg,
        context: Reg,
        function: u32,
    },
    /// An empty plain object with room for `capacity` properties.
    CreateObject {
        dst: Reg,
        capacity: u16,
        site: Site,
    },
    /// A plain object with the enumerable properties of `source`: how `{ ...source }` starts.
    CloneObject {
        dst: Reg,
        source: Reg,
        site: Site,
    },
    /// An array of `elements`, among which may be holes.
    CreateArray {
        dst: Reg,
        elements: RegList,
        site: Site,
    },

    /// `args` starts with the receiver.
    Call {
        dst: Reg,
        callee: Reg,
        args: RegList,
        site: Site,
    },
    /// The first step of `new`. Throws unless `callee` is a constructor. Gives a fresh receiver if it is a base
    /// constructor written in JavaScript, and otherwise the hole, or for a plain `new Array` its allocation site.
    CreateThis {
        dst: Reg,
        callee: Reg,
        new_target: Reg,
        site: Site,
    },
    /// The second step: a call with a `new.target`. `args` starts with what [`Op::CreateThis`] gave.
    Construct {
        dst: Reg,
        callee: Reg,
        new_target: Reg,
        args: RegList,
        site: Site,
    },
    /// The last step: `result` if it is an object, else `receiver`.
    ConstructResult {
        dst: Reg,
        result: Reg,
        receiver: Reg,
    },
    /// A call, or with a `new_target` other than `undefined` the second step of `new`, whose arguments are the
    /// elements of `list`: a dense array, in which a hole stands for `undefined`.
    CallWithList {
        dst: Reg,
        callee: Reg,
        receiver: Reg,
        new_target: Reg,
        list: Reg,
        site: Site,
    },
    /// The long tail of the language.
    CallRuntime {
        dst: Reg,
        function: RuntimeFunction,
        args: RegList,
    },

    Jump {
        target: Pc,
    },
    JumpIfTrue {
        condition: Reg,
        target: Pc,
    },
    JumpIfFalse {
        condition: Reg,
        target: Pc,
    },
    /// The back edge of a loop: a safepoint, and the place where hot loops are noticed and entered.
    JumpLoop {
        header: Pc,
    },
    /// Jumps through the function's table number `table` if `value` is a number that it lists; else falls through.
    Switch {
        value: Reg,
        table: u32,
    },
    Return {
        value: Reg,
    },
    Throw {
        value: Reg,
    },
}

const _: () = assert!(size_of::<Op>() <= 16, "the interpreter's speed depends on small instructions");
