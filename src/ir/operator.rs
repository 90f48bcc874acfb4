//! The operators, each defined once: name, layer, effects, inputs, output and the sentence that explains it.
//!
//! Names are TurboFan's where it has one. There, a *map* is a shape and a *Smi* is an int32.

use super::Rep::{Address, Bit, Float64, Int32, Int64, Tagged, Uint32};
use super::{
    Allocation, DeoptReason, ElementAccess, FieldAccess, Float, FrameStateInfo, Hint, Input, LeadingField,
    MathFunction, MinusZero, Output, Rep, ShapeSet, Target, Type,
};
use crate::bytecode::{Reg, RuntimeFunction, ValueTest};
use crate::heap::{CellKind, Gc, Key, Kinds, Shape, Value};
use crate::runtime::SharedCode;

/// How far an operator is from the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Layer {
    /// Control flow, constants and frame states, which every phase has.
    Common,
    /// Means what the language says, for any value.
    Js,
    /// Works on values of known types, however they are held.
    Simplified,
    /// Works on bits.
    Machine,
}

/// What an operator may do, which settles the edges that its nodes have besides their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Effects {
    /// A function of its values alone. It floats.
    Pure,
    /// Pure, but it holds only at its control input.
    Pinned,
    /// Reads the heap. It has an effect and a control input, as have all the following.
    Reads,
    /// Makes a cell, and changes no other.
    Allocates,
    /// Writes the heap, but runs no JavaScript.
    Writes,
    /// May deoptimize to its frame state, and writes nothing.
    Checks,
    /// May do anything, and throw. It has a frame state, and lies on the control chain too, so that a rewrite can
    /// put control flow in its place. Inside `try`, its control users are one IfSuccess and one IfException.
    Calls,
    /// Part of the control skeleton, or an effect phi. Its sentence gives its edges.
    Control,
}

/// Everything about an operator but its parameters.
#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    pub layer: Layer,
    pub effects: Effects,
    /// How each value input must be held once representations are selected. The last entry stands for any more.
    pub inputs: &'static [Input],
    pub output: Output,
    pub sentence: &'static str,
}

macro_rules! operators {
    ($($layer:ident { $(
        $(#[doc = $doc:literal])+
        $effects:ident $name:ident $(($($tuple:ty),*))? $({$($field:ident: $ty:ty),*})? [$($input:expr),*] $(-> $output:expr)?;
    )* })*) => {
        /// An operator with its parameters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operator {
            $($($(#[doc = $doc])+ $name $(($($tuple),*))? $({$($field: $ty),*})?,)*)*
        }

        /// An operator without its parameters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Opcode {
            $($($(#[doc = $doc])+ $name,)*)*
        }

        impl Opcode {
            /// Every opcode, in the order of their numbers.
            pub const ALL: &[Opcode] = &[$($(Opcode::$name,)*)*];

            /// The operator, if it takes no parameters.
            pub(crate) fn plain_operator(self) -> Option<Operator> {
                match self {
                    $($(Opcode::$name => operators!(@plain $name $($($tuple)*)? $($($field)*)?),)*)*
                }
            }
        }

        impl Operator {
            #[inline]
            pub fn opcode(&self) -> Opcode {
                match self {
                    $($(Operator::$name { .. } => Opcode::$name,)*)*
                }
            }
        }

        static DEFINITIONS: &[Definition] = &[$($(Definition {
            name: stringify!($name),
            layer: Layer::$layer,
            effects: Effects::$effects,
            inputs: &[$($input),*],
            output: operators!(@output $($output)?),
            sentence: concat!($($doc),+).trim_ascii_start(),
        },)*)*];
    };
    (@plain $name:ident) => { Some(Operator::$name) };
    (@plain $name:ident $($parameter:tt)+) => { None };
    (@output) => { Output::Nothing };
    (@output $output:expr) => { $output };
}

const TAGGED: Input = Input::Exactly(Tagged);
const WORD: Input = Input::Word32;
const LONG: Input = Input::Exactly(Int64);
const FLOAT: Input = Input::Exactly(Float64);
const BIT: Input = Input::Exactly(Bit);
const DATA: Input = Input::Exactly(Address);
const CELL: Input = Input::Cell;
const ANY: Input = Input::Selected;
const SELECTED: Output = Output::Selected;
const OBJECT: Output = held(Rep::OBJECT);
const STRING: Output = held(Rep::STRING);
const INTERNAL: Output = held(Rep::INTERNAL);
const VALUE: Output = held(Tagged);

const fn held(rep: Rep) -> Output {
    Output::Exactly(rep)
}

operators! {
    Common {
        /// Where control and effects begin.
        Control Start [];
        /// Gathers every way out of the function.
        Control End [];
        /// Stands for a value, effect or control that is never reached.
        Control Dead [] -> SELECTED;
        /// Splits control in two, on a boolean.
        Control Branch(Hint) [BIT];
        /// The side of a branch where the condition holds.
        Control IfTrue [];
        /// The side of a branch where the condition does not hold.
        Control IfFalse [];
        /// Splits control many ways, on a value that may be one of some integers.
        Control Switch [ANY];
        /// The arm of a switch for one integer.
        Control IfValue(i32) [];
        /// The arm of a switch for all other values.
        Control IfDefault [];
        /// Where control goes when the operation did not throw.
        Control IfSuccess [];
        /// Where control and effects go when the operation threw. Its value is the exception.
        Control IfException [] -> VALUE;
        /// Joins paths of control.
        Control Merge [];
        /// The head of a loop: joins the entry with the one back edge.
        Control Loop [];
        /// Joins the effects of the paths that meet at a merge or loop.
        Control EffectPhi [];
        /// Leaves the function with a value.
        Control Return [TAGGED];
        /// Leaves the function with an exception.
        Control Throw [TAGGED];
        /// Leaves optimized code, and goes on in the interpreter from the frame state.
        Control Deoptimize(DeoptReason) [];
        /// Ties a loop that may never end to the graph's end.
        Control Terminate [];

        /// The value that came along whichever path led to a merge or loop.
        Pinned Phi [ANY] -> SELECTED;
        /// What the caller passed: the function, receiver, context, new.target, an argument or the list of them.
        Pinned Parameter(Reg) [] -> SELECTED;
        /// A register of the interpreter's frame, at the moment when the running loop was entered.
        Pinned OsrValue(Reg) [] -> VALUE;
        /// Its input, which at this point is known to have a narrower type.
        Pinned TypeGuard(Type) [ANY] -> SELECTED;
        /// The second input if the first is true, else the third.
        Pure Select [BIT, ANY, ANY] -> SELECTED;
        /// A number known at compile time.
        Pure NumberConstant(Float) [] -> VALUE;
        /// An object, string or other value known at compile time, and not a number.
        Pure HeapConstant(Value) [] -> VALUE;
        /// The live registers of one interpreter frame, and the frame that it was inlined into, if any.
        Pure FrameState(FrameStateInfo) [ANY];
        /// A cell that was never allocated, with what each of its fields would hold. Only frame states use it.
        Pure ObjectState { layout: u32 } [ANY] -> SELECTED;
        /// Keeps the state at the entry of a loop, for checks that are moved there. It does nothing.
        Checks Checkpoint [];
        /// Lets the collector run, once for each turn of a loop.
        Reads Safepoint [];
        /// Deoptimizes if the condition holds.
        Checks DeoptimizeIf(DeoptReason) [BIT];
        /// Deoptimizes unless the condition holds.
        Checks DeoptimizeUnless(DeoptReason) [BIT];
    }

    Js {
        /// Reads a global variable by name.
        Calls JSLoadGlobal { name: Key, inside_typeof: bool } [] -> VALUE;
        /// Assigns to a global variable by name.
        Calls JSStoreGlobal { name: Key } [TAGGED];
        /// Reads a captured variable, some levels up a chain of contexts.
        Reads JSLoadContext { depth: u16, slot: u32, immutable: bool } [CELL] -> VALUE;
        /// Assigns to a captured variable, some levels up a chain of contexts.
        Writes JSStoreContext { depth: u16, slot: u32 } [CELL, TAGGED];
        /// Makes a context for the captured variables of a scope.
        Allocates JSCreateContext { scope: u32 } [CELL] -> INTERNAL;
        /// Throws if a `let`, `const` or `class` is used before its declaration has run.
        Calls JSCheckInitialized { name: Key } [TAGGED];
        /// Reads a property by name.
        Calls JSLoadNamed { name: Key } [TAGGED] -> VALUE;
        /// Reads a property of `super` by name; the second input is the receiver.
        Calls JSLoadNamedFromSuper { name: Key } [TAGGED, TAGGED] -> VALUE;
        /// Assigns to a property by name.
        Calls JSStoreNamed { name: Key } [TAGGED, TAGGED];
        /// Defines a property of a literal or a field of a class.
        Calls JSDefineNamedOwnProperty { name: Key } [TAGGED, TAGGED];
        /// Reads a property or element by a computed key.
        Calls JSLoadProperty [TAGGED, TAGGED] -> VALUE;
        /// Assigns to a property or element by a computed key.
        Calls JSStoreProperty [TAGGED, TAGGED, TAGGED];
        /// Defines a property by a computed key.
        Calls JSDefineKeyedOwnProperty [TAGGED, TAGGED, TAGGED];

        /// `+`: adds numbers or joins strings, after converting objects.
        Calls JSAdd [TAGGED, TAGGED] -> VALUE;
        /// `-` on any two values.
        Calls JSSubtract [TAGGED, TAGGED] -> VALUE;
        /// `*` on any two values.
        Calls JSMultiply [TAGGED, TAGGED] -> VALUE;
        /// `/` on any two values.
        Calls JSDivide [TAGGED, TAGGED] -> VALUE;
        /// `%` on any two values.
        Calls JSModulus [TAGGED, TAGGED] -> VALUE;
        /// `**` on any two values.
        Calls JSExponentiate [TAGGED, TAGGED] -> VALUE;
        /// `&` on any two values.
        Calls JSBitwiseAnd [TAGGED, TAGGED] -> VALUE;
        /// `|` on any two values.
        Calls JSBitwiseOr [TAGGED, TAGGED] -> VALUE;
        /// `^` on any two values.
        Calls JSBitwiseXor [TAGGED, TAGGED] -> VALUE;
        /// `<<` on any two values.
        Calls JSShiftLeft [TAGGED, TAGGED] -> VALUE;
        /// `>>` on any two values.
        Calls JSShiftRight [TAGGED, TAGGED] -> VALUE;
        /// `>>>` on any two values.
        Calls JSShiftRightLogical [TAGGED, TAGGED] -> VALUE;
        /// `==` on any two values.
        Calls JSEqual [TAGGED, TAGGED] -> VALUE;
        /// `!=` on any two values.
        Calls JSNotEqual [TAGGED, TAGGED] -> VALUE;
        /// `===` on any two values.
        Calls JSStrictEqual [TAGGED, TAGGED] -> VALUE;
        /// `!==` on any two values.
        Calls JSStrictNotEqual [TAGGED, TAGGED] -> VALUE;
        /// `<` on any two values.
        Calls JSLessThan [TAGGED, TAGGED] -> VALUE;
        /// `<=` on any two values.
        Calls JSLessThanOrEqual [TAGGED, TAGGED] -> VALUE;
        /// `>` on any two values.
        Calls JSGreaterThan [TAGGED, TAGGED] -> VALUE;
        /// `>=` on any two values.
        Calls JSGreaterThanOrEqual [TAGGED, TAGGED] -> VALUE;
        /// `instanceof` on any two values.
        Calls JSInstanceOf [TAGGED, TAGGED] -> VALUE;
        /// `in`: whether the second input has the first as a key.
        Calls JSHasProperty [TAGGED, TAGGED] -> VALUE;
        /// Whether the second input, an object, has the first as a key of its own.
        Calls JSHasOwnProperty [TAGGED, TAGGED] -> VALUE;
        /// Unary `-` on any value.
        Calls JSNegate [TAGGED] -> VALUE;
        /// `~` on any value.
        Calls JSBitwiseNot [TAGGED] -> VALUE;
        /// `++` on any value.
        Calls JSIncrement [TAGGED] -> VALUE;
        /// `--` on any value.
        Calls JSDecrement [TAGGED] -> VALUE;
        /// Converts any value to a number, which may call `valueOf` or throw.
        Calls JSToNumber [TAGGED] -> VALUE;
        /// Converts any value to a number or a BigInt.
        Calls JSToNumeric [TAGGED] -> VALUE;
        /// Converts any value to a string, which may call `toString` or throw.
        Calls JSToString [TAGGED] -> VALUE;
        /// Converts an object to a string or symbol, for use as a key.
        Calls JSToPrimitiveKey [TAGGED] -> VALUE;
        /// Whether iterating the value is the same as reading it by index.
        Calls JSIsPristineArray [TAGGED] -> VALUE;
        /// Makes the receiver of a sloppy function an object.
        Calls JSConvertReceiver [TAGGED] -> VALUE;
        /// Whether any value is truthy.
        Pure JSToBoolean [TAGGED] -> held(Bit);

        /// Makes a function that closes over a context.
        Allocates JSCreateClosure(Gc<SharedCode>) [CELL] -> OBJECT;
        /// Makes the empty object that a literal starts from.
        Calls JSCreateEmptyLiteralObject { capacity: u16 } [] -> VALUE;
        /// Makes a plain object with the enumerable properties of any value.
        Calls JSCloneObject [TAGGED] -> VALUE;
        /// Makes the array of a literal.
        Calls JSCreateLiteralArray [TAGGED] -> VALUE;
        /// Makes the array of an inlined call's arguments, for `arguments` or a rest parameter.
        Allocates JSCreateArgumentList [TAGGED] -> OBJECT;
        /// Makes the receiver for `new`, from the constructor and new.target.
        Calls JSCreate [TAGGED, TAGGED] -> VALUE;
        /// Calls a function with a receiver and arguments.
        Calls JSCall(Target) [TAGGED] -> VALUE;
        /// Calls a constructor with new.target, a receiver and arguments.
        Calls JSConstruct(Target) [TAGGED] -> VALUE;
        /// Calls a function with new.target, a receiver and a list of arguments, which is read as `apply` reads it.
        Calls JSCallWithArrayLike [TAGGED, TAGGED, TAGGED, TAGGED] -> VALUE;
        /// Leaves a rare operation to the runtime.
        Calls JSCallRuntime(RuntimeFunction) [TAGGED] -> VALUE;
    }

    Simplified {
        /// Deoptimizes unless the value is a number that fits an int32, and gives it with that type.
        Checks CheckSmi(MinusZero) [ANY] -> held(Int32);
        /// Deoptimizes unless the value is an integer that a double holds exactly, and gives it with that type.
        Checks CheckSafeInteger(MinusZero) [ANY] -> held(Int64);
        /// Deoptimizes unless the value is a number, and gives it with that type.
        Checks CheckNumber [TAGGED] -> SELECTED;
        /// Deoptimizes unless the value is a string, and gives it with that type.
        Checks CheckString [TAGGED] -> STRING;
        /// Deoptimizes unless the value is an object, and gives it with that type.
        Checks CheckReceiver [TAGGED] -> OBJECT;
        /// Deoptimizes unless the value is tagged as one of these kinds, and gives it with that type.
        Checks CheckKinds(Kinds) [TAGGED] -> SELECTED;
        /// Deoptimizes unless the object has one of these shapes.
        Checks CheckMaps(ShapeSet) [CELL];
        /// Deoptimizes unless the object's shape has this field, and so those before it.
        Checks CheckField(LeadingField) [CELL];
        /// Deoptimizes unless the index is at least 0 and below the length, and gives it with that type.
        Checks CheckBounds [WORD, WORD] -> held(Int32);
        /// Whether the object has one of these shapes now.
        Reads CompareMaps(ShapeSet) [CELL] -> held(Bit);

        /// Adds two numbers.
        Pure NumberAdd [FLOAT, FLOAT] -> held(Float64);
        /// Subtracts two numbers.
        Pure NumberSubtract [FLOAT, FLOAT] -> held(Float64);
        /// Multiplies two numbers.
        Pure NumberMultiply [FLOAT, FLOAT] -> held(Float64);
        /// Divides two numbers.
        Pure NumberDivide [FLOAT, FLOAT] -> held(Float64);
        /// The remainder of two numbers, with the sign of the first.
        Pure NumberModulus [FLOAT, FLOAT] -> held(Float64);
        /// One number to the power of another.
        Pure NumberPow [FLOAT, FLOAT] -> held(Float64);
        /// The lesser of two numbers, or NaN.
        Pure NumberMin [FLOAT, FLOAT] -> held(Float64);
        /// The greater of two numbers, or NaN.
        Pure NumberMax [FLOAT, FLOAT] -> held(Float64);
        /// A number without its sign.
        Pure NumberAbs [FLOAT] -> held(Float64);
        /// Rounds a number down.
        Pure NumberFloor [FLOAT] -> held(Float64);
        /// Rounds a number up.
        Pure NumberCeil [FLOAT] -> held(Float64);
        /// Rounds a number towards zero.
        Pure NumberTrunc [FLOAT] -> held(Float64);
        /// Rounds a number to the nearest integer, and halves up.
        Pure NumberRound [FLOAT] -> held(Float64);
        /// Rounds a number to single precision.
        Pure NumberFround [FLOAT] -> held(Float64);
        /// The square root of a number.
        Pure NumberSqrt [FLOAT] -> held(Float64);
        /// A function of the math library, on numbers.
        Pure NumberMath(MathFunction) [FLOAT] -> held(Float64);
        /// The angle of the point whose y and x are two numbers.
        Pure NumberAtan2 [FLOAT, FLOAT] -> held(Float64);
        /// The length of the vector whose coordinates are three numbers.
        Pure NumberHypot [FLOAT, FLOAT, FLOAT] -> held(Float64);
        /// The next random number, from 0 up to but not including 1.
        Writes NumberRandom [] -> held(Float64);
        /// Whether two numbers are equal.
        Pure NumberEqual [FLOAT, FLOAT] -> held(Bit);
        /// Whether one number is less than another.
        Pure NumberLessThan [FLOAT, FLOAT] -> held(Bit);
        /// Whether one number is less than or equal to another.
        Pure NumberLessThanOrEqual [FLOAT, FLOAT] -> held(Bit);
        /// A number wrapped to a signed 32-bit integer.
        Pure NumberToInt32 [WORD] -> held(Int32);
        /// A number wrapped to an unsigned 32-bit integer.
        Pure NumberToUint32 [WORD] -> held(Uint32);
        /// A number rounded and clamped to a byte.
        Pure NumberToUint8Clamped [ANY] -> held(Int32);
        /// The digits of a number.
        Allocates NumberToString [TAGGED] -> STRING;
        /// A number, string, boolean, null or undefined as a number. It runs no code.
        Pure PlainPrimitiveToNumber [TAGGED] -> VALUE;
        /// 1 for true and 0 for false.
        Pure BooleanToNumber [BIT] -> held(Int32);
        /// The opposite of a boolean.
        Pure BooleanNot [BIT] -> held(Bit);
        /// Whether two values, held alike, are one and the same.
        Pure ReferenceEqual [ANY, ANY] -> held(Bit);
        /// `===` on any two values, which runs no code.
        Pure StrictEqual [TAGGED, TAGGED] -> held(Bit);
        /// Like `===`, but it tells 0 from -0 and finds NaN equal to itself.
        Pure SameValue [TAGGED, TAGGED] -> held(Bit);
        /// Whether a value is of one kind.
        Pure ObjectIs(ValueTest) [TAGGED] -> held(Bit);
        /// `typeof` a value.
        Pure TypeOf [TAGGED] -> STRING;
        /// Whether the constant second input is on the first one's prototype chain. Deoptimizes at a proxy.
        Checks HasInPrototypeChain [TAGGED, CELL] -> held(Bit);

        /// The number of code units in a string.
        Pure StringLength [CELL] -> held(Int32);
        /// The code unit of a string at an index within its length.
        Pinned StringCharCodeAt [CELL, WORD] -> held(Int32);
        /// The string of one code unit.
        Allocates StringFromSingleCharCode [WORD] -> STRING;
        /// Joins two strings. Deoptimizes if the result is too long, so that the interpreter throws.
        Checks StringConcat [CELL, CELL] -> STRING;
        /// Whether two strings have the same code units.
        Pure StringEqual [CELL, CELL] -> held(Bit);
        /// Whether one string sorts before another.
        Pure StringLessThan [CELL, CELL] -> held(Bit);
        /// Whether one string sorts before another or equals it.
        Pure StringLessThanOrEqual [CELL, CELL] -> held(Bit);

        /// Where `indexOf`, or else `includes`, finds a value in a dense array, or -1.
        Reads ArrayFind { is_includes: bool } [CELL, TAGGED] -> held(Int32);
        /// Where the value for a key is among the entries of a `Map` or `Set`, or -1.
        Reads CollectionFind { is_weak: bool } [CELL, TAGGED] -> held(Int32);
        /// Enters a value, or for the hole the key itself, in a table that lacks the key, and says whether there was room.
        Writes CollectionAdd [CELL, TAGGED, TAGGED] -> held(Bit);
        /// Removes a key from a table, and says whether it was there.
        Writes CollectionDelete [CELL, TAGGED] -> held(Bit);

        /// Takes zeroed memory for a cell by bumping a pointer, and writes its header.
        Allocates Allocate(Allocation) [] -> SELECTED;
        /// Reads a field at a fixed offset in a cell.
        Reads LoadField(FieldAccess) [CELL] -> SELECTED;
        /// Writes a field at a fixed offset in a cell.
        Writes StoreField(FieldAccess) [CELL, ANY];
        /// Reads a list of values at an index within its capacity.
        Reads LoadElement(ElementAccess) [CELL, WORD] -> SELECTED;
        /// Writes a list of values at an index within its capacity.
        Writes StoreElement(ElementAccess) [CELL, WORD, ANY];
        /// Reads a typed array's bytes at an index within its length. The array is an input to keep it alive.
        Reads LoadTypedElement(CellKind) [CELL, DATA, WORD] -> SELECTED;
        /// Writes a typed array's bytes at an index within its length.
        Writes StoreTypedElement(CellKind) [CELL, DATA, WORD, ANY];
        /// Reads a number at a byte offset that leaves room for it in a `DataView`.
        Reads LoadDataViewElement { kind: CellKind, is_little_endian: bool } [CELL, DATA, WORD] -> SELECTED;
        /// Writes a number at a byte offset that leaves room for it in a `DataView`.
        Writes StoreDataViewElement { kind: CellKind, is_little_endian: bool } [CELL, DATA, WORD, ANY];
        /// If the object has the first shape, gives it the second, whose elements are of a wider kind.
        Writes TransitionElementsKind { from: Gc<Shape>, to: Gc<Shape> } [CELL];
        /// Given an object, its elements and an index, gives elements with room for that index, growing them if needed.
        Writes MaybeGrowFastElements [CELL, CELL, WORD] -> INTERNAL;
        /// Gives an object's out-of-line slots, after growing them if they have no room for this index.
        Writes ExtendPropertiesBackingStore { index: u32 } [CELL] -> INTERNAL;
    }

    Machine {
        /// 32 bits known at compile time.
        Pure Int32Constant(i32) [] -> held(Int32);
        /// A 64-bit integer known at compile time.
        Pure Int64Constant(i64) [] -> held(Int64);
        /// A double known at compile time.
        Pure Float64Constant(Float) [] -> held(Float64);
        /// A condition known at compile time.
        Pure BitConstant(bool) [] -> held(Bit);
        /// The offset of a cell known at compile time, without its tag.
        Pure CellConstant(Value) [] -> SELECTED;
        /// The address of a constant typed array's first element.
        Pure DataConstant { array: Value, offset: u32 } [] -> held(Address);
        /// Holds the same value in another way. Its type says that it fits.
        Pure Change { from: Rep, to: Rep } [ANY] -> SELECTED;
        /// Wraps a number, held in some way, to 32 bits.
        Pure TruncateToWord32 { from: Rep } [ANY] -> held(Int32);

        /// Bitwise and.
        Pure Word32And [WORD, WORD] -> held(Int32);
        /// Bitwise or.
        Pure Word32Or [WORD, WORD] -> held(Int32);
        /// Bitwise exclusive or.
        Pure Word32Xor [WORD, WORD] -> held(Int32);
        /// Shifts left, by the low five bits of the count.
        Pure Word32Shl [WORD, WORD] -> held(Int32);
        /// Shifts right, copying the sign.
        Pure Word32Sar [WORD, WORD] -> held(Int32);
        /// Shifts right, filling with zeros.
        Pure Word32Shr [WORD, WORD] -> held(Uint32);
        /// Rotates right.
        Pure Word32Ror [WORD, WORD] -> held(Int32);
        /// Counts leading zero bits.
        Pure Word32Clz [WORD] -> held(Int32);
        /// Adds, wrapping to 32 bits.
        Pure Int32Add [WORD, WORD] -> held(Int32);
        /// Subtracts, wrapping to 32 bits.
        Pure Int32Sub [WORD, WORD] -> held(Int32);
        /// Multiplies, wrapping to 32 bits.
        Pure Int32Mul [WORD, WORD] -> held(Int32);
        /// Divides signed integers towards zero, wrapping. Dividing by 0 gives 0.
        Pure Int32Div [WORD, WORD] -> held(Int32);
        /// The remainder of signed integers. Dividing by 0 gives 0.
        Pure Int32Mod [WORD, WORD] -> held(Int32);
        /// Divides unsigned integers. Dividing by 0 gives 0.
        Pure Uint32Div [WORD, WORD] -> held(Uint32);
        /// The remainder of unsigned integers. Dividing by 0 gives 0.
        Pure Uint32Mod [WORD, WORD] -> held(Uint32);
        /// Whether two words are equal.
        Pure Word32Equal [WORD, WORD] -> held(Bit);
        /// Signed `<`.
        Pure Int32LessThan [WORD, WORD] -> held(Bit);
        /// Signed `<=`.
        Pure Int32LessThanOrEqual [WORD, WORD] -> held(Bit);
        /// Unsigned `<`.
        Pure Uint32LessThan [WORD, WORD] -> held(Bit);
        /// Unsigned `<=`.
        Pure Uint32LessThanOrEqual [WORD, WORD] -> held(Bit);
        /// Adds int32s, and deoptimizes on overflow.
        Checks CheckedInt32Add [WORD, WORD] -> held(Int32);
        /// Subtracts int32s, and deoptimizes on overflow.
        Checks CheckedInt32Sub [WORD, WORD] -> held(Int32);
        /// Multiplies int32s, and deoptimizes unless the result is an int32.
        Checks CheckedInt32Mul(MinusZero) [WORD, WORD] -> held(Int32);
        /// Divides int32s, and deoptimizes unless the result is an int32.
        Checks CheckedInt32Div(MinusZero) [WORD, WORD] -> held(Int32);
        /// The remainder of int32s. Deoptimizes unless the result is an int32.
        Checks CheckedInt32Mod(MinusZero) [WORD, WORD] -> held(Int32);

        /// Adds integers whose sum is known to be safe.
        Pure Int64Add [LONG, LONG] -> held(Int64);
        /// Subtracts integers whose difference is known to be safe.
        Pure Int64Sub [LONG, LONG] -> held(Int64);
        /// Multiplies integers whose product is known to be safe.
        Pure Int64Mul [LONG, LONG] -> held(Int64);
        /// The remainder of safe integers. Dividing by 0 gives 0.
        Pure Int64Mod [LONG, LONG] -> held(Int64);
        /// Whether two safe integers are equal.
        Pure Word64Equal [LONG, LONG] -> held(Bit);
        /// `<` on safe integers.
        Pure Int64LessThan [LONG, LONG] -> held(Bit);
        /// `<=` on safe integers.
        Pure Int64LessThanOrEqual [LONG, LONG] -> held(Bit);
        /// Adds safe integers, and deoptimizes unless the result is a safe integer.
        Checks CheckedInt64Add [LONG, LONG] -> held(Int64);
        /// Subtracts safe integers, and deoptimizes unless the result is a safe integer.
        Checks CheckedInt64Sub [LONG, LONG] -> held(Int64);
        /// Multiplies safe integers, and deoptimizes unless the result is a safe integer.
        Checks CheckedInt64Mul(MinusZero) [LONG, LONG] -> held(Int64);
        /// The remainder of safe integers. Deoptimizes unless the result is a safe integer.
        Checks CheckedInt64Mod(MinusZero) [LONG, LONG] -> held(Int64);

        /// Adds doubles.
        Pure Float64Add [FLOAT, FLOAT] -> held(Float64);
        /// Subtracts doubles.
        Pure Float64Sub [FLOAT, FLOAT] -> held(Float64);
        /// Multiplies doubles.
        Pure Float64Mul [FLOAT, FLOAT] -> held(Float64);
        /// Divides doubles.
        Pure Float64Div [FLOAT, FLOAT] -> held(Float64);
        /// The remainder of doubles.
        Pure Float64Mod [FLOAT, FLOAT] -> held(Float64);
        /// Whether two doubles are equal.
        Pure Float64Equal [FLOAT, FLOAT] -> held(Bit);
        /// `<` on doubles.
        Pure Float64LessThan [FLOAT, FLOAT] -> held(Bit);
        /// `<=` on doubles.
        Pure Float64LessThanOrEqual [FLOAT, FLOAT] -> held(Bit);

        /// Has its inputs computed before there are any vectors, which no call of the runtime would keep.
        Writes BeginVectors [ANY];
        /// Marks the end of all vectors, so that the processor can forget their upper halves.
        Writes EndVectors [];
        /// The vector with one value in every lane.
        Pinned VectorBroadcast [ANY] -> SELECTED;
        /// The vector of these values.
        Pinned VectorPack [ANY] -> SELECTED;
        /// The value in one lane of a vector.
        Pure VectorLane(u8) [ANY] -> SELECTED;
        /// A vector of conditions, in lanes of the other width.
        Pure VectorResize [ANY] -> SELECTED;
        /// Whether a condition holds in any lane.
        Pure VectorAny [ANY] -> held(Bit);
        /// Whether a condition holds in every lane.
        Pure VectorAll [ANY] -> held(Bit);
    }
}

#[doc(hidden)]
impl Opcode {
    #[inline]
    pub fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }
}
