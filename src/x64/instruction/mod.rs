//! Macro instructions: what selection makes, and what becomes a few machine instructions once it has registers.
//!
//! No flag and no scratch register is live from one to the next. `target` is the operand that receives the result.

mod comparisons;
mod operands;

pub use comparisons::{Comparison, Test};
pub use operands::{Address, At, Held, Home, Source};

use super::assembler::{Alu, Extension, FloatOp, Gpr, Rounding, Shift, Unary, Width};
use super::fixed::Stub;
use crate::heap::Kinds;
use crate::ir::{Lanes, MinusZero, Rep};

/// What an integer operation does about a result that is no integer of its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checking {
    Wrap,
    Exit(MinusZero),
}

/// A division with its special cases. The flags say what the types leave possible.
#[derive(Clone, Copy, Debug)]
pub struct Division {
    pub width: Width,
    pub wants_remainder: bool,
    pub checking: Checking,
    pub dividend_may_be_negative: bool,
    pub divisor_may_be_negative: bool,
    pub divisor_may_be_zero: bool,
}

/// What happens to a number that is not the integer that it should be.
#[derive(Clone, Copy, Debug)]
pub enum Otherwise {
    Exit,
    Give(i32),
}

/// How a value moves between a register and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Integer(Extension),
    Double,
    Single,
}

impl Transfer {
    /// The size of what is in memory.
    pub fn width(self) -> Width {
        match self {
            Transfer::Integer(Extension::Zero(width) | Extension::Sign(width)) => width,
            Transfer::Double => Width::Qword,
            Transfer::Single => Width::Dword,
        }
    }
}

/// What a call goes to.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// The boxed value in `rdi`, which has one of these kinds.
    Unknown(Kinds),
    /// The function in `edi`.
    Function,
    /// Whatever the entry cell at this offset leads to.
    Entry(u32),
    /// The start of the code that is being made.
    Own,
    Builtin,
}

/// The registers that an instruction's first held values go to, lowest first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passing {
    registers: u16,
    /// Those that get a cell's offset, and not a boxed value.
    payloads: u16,
}

impl Passing {
    pub fn add(&mut self, register: Gpr, wants_payload: bool) {
        self.registers |= 1 << register.0;
        self.payloads |= u16::from(wants_payload) << register.0;
    }

    pub fn registers(self) -> impl Iterator<Item = Gpr> {
        (0..16).filter(move |number| self.registers >> number & 1 != 0).map(Gpr)
    }

    pub fn wants_payload(self, register: Gpr) -> bool {
        self.payloads >> register.0 & 1 != 0
    }
}

/// One macro instruction.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Makes no code: the parameters arrive here.
    Entry,
    /// A spill or a reload.
    Move {
        from: Home,
        to: Home,
    },
    /// Makes a frame, and checks the stack and the interrupt flag.
    EnterFrame,
    LeaveFrame,
    Poll,
    /// Reads an argument from the buffer, or `undefined` if `count` says that it is missing.
    Argument {
        target: At,
        count: At,
        index: u32,
    },
    NewTarget {
        target: At,
        count: At,
    },
    /// Makes the array of the arguments, which are still where the caller put them.
    ArgumentList {
        target: At,
        rep: Rep,
        shape: u32,
    },

    Constant {
        target: At,
        bits: u64,
    },
    FloatConstant {
        target: At,
        bits: u64,
    },
    /// `target` starts as the left operand.
    Alu {
        op: Alu,
        width: Width,
        target: At,
        right: Source,
        exits_on_overflow: bool,
    },
    /// `target` starts as the operand.
    Unary {
        op: Unary,
        width: Width,
        target: At,
    },
    Lea {
        width: Width,
        target: At,
        address: Address,
    },
    Multiply {
        width: Width,
        target: At,
        left: At,
        right: Source,
        checking: Checking,
    },
    /// By an immediate count, and in a rotation by any, `target` starts as `value`.
    Shift {
        shift: Shift,
        target: At,
        value: At,
        count: Source,
    },
    Rotate {
        target: At,
        value: At,
        count: u8,
    },
    CountLeadingZeros {
        target: At,
        value: At,
    },
    /// The result is in `rax` or `rdx`, and both are overwritten.
    Divide {
        division: Division,
        left: At,
        right: At,
    },
    /// The magnitude of `left` is at most `bound`. One of over 31 bits overwrites `rdx`.
    DivideByConstant {
        division: Division,
        target: At,
        left: At,
        divisor: u64,
        bound: u64,
    },
    ExitUnlessSafeInteger {
        value: At,
    },

    Float {
        op: FloatOp,
        target: At,
        left: At,
        right: Source,
    },
    Round {
        rounding: Rounding,
        target: At,
        value: At,
    },
    RoundHalfUp {
        target: At,
        value: At,
    },
    RoundToSingle {
        target: At,
        value: At,
    },
    /// `Math.min` or `Math.max`, which mind NaN and -0.
    Extremum {
        op: FloatOp,
        target: At,
        left: At,
        right: At,
    },
    /// Overwrites `rax` and `rdx`. Without `right`, the divisor is `divisor`.
    FloatRemainder {
        target: At,
        left: At,
        right: Option<At>,
        divisor: u64,
    },
    /// Makes a NaN one that cannot be taken for a tag. `target` starts as the double.
    Canonicalize {
        target: At,
    },

    Extend {
        extension: Extension,
        target: At,
        source: Source,
    },
    AddTag {
        target: At,
        payload: At,
        tag: u32,
    },
    /// Boxes a 64-bit integer, as an int32 if it is one.
    BoxInteger {
        target: At,
        value: At,
    },
    /// Boxes a uint32 as a double, without leaving the integer registers.
    BoxWord {
        target: At,
        value: At,
    },
    /// Unboxes a number that is likely a uint32 held as a double, without leaving the integer registers. With
    /// `minus_zero` it is then [`Op::UnboxInteger`] to 64 bits, and otherwise [`Op::UnboxNumber`] to an Int32.
    UnboxWord {
        target: At,
        source: Source,
        kinds: Kinds,
        minus_zero: Option<MinusZero>,
    },
    /// ToNumber of a boxed number, boolean, `null` or `undefined`.
    OddballToNumber {
        target: At,
        value: At,
    },
    /// Boxes a double, as an int32 if it is one and `prefers_int32`.
    BoxFloat {
        target: At,
        value: At,
        prefers_int32: bool,
    },
    IntegerToFloat {
        width: Width,
        target: At,
        source: Source,
    },
    /// For a double that is known to fit.
    FloatToInteger {
        width: Width,
        target: At,
        value: At,
    },
    /// ToInt32 of a double.
    WrapFloat {
        target: At,
        value: At,
        may_be_huge: bool,
    },
    /// Unboxes a number of one of `kinds` to a double, an Int64 or, wrapping, an Int32. Other kinds exit.
    UnboxNumber {
        to: Rep,
        target: At,
        source: Source,
        kinds: Kinds,
    },
    /// Unboxes a number that should be an integer of this width.
    UnboxInteger {
        width: Width,
        target: At,
        source: Source,
        minus_zero: MinusZero,
        otherwise: Otherwise,
    },
    /// Converts a double that should be an integer of this width, or exits.
    ExactInteger {
        width: Width,
        target: At,
        value: At,
        minus_zero: MinusZero,
    },
    /// Unboxes a cell with this tag, or exits.
    UnboxCell {
        target: At,
        source: Source,
        tag: u32,
    },
    ClampToByte {
        target: At,
        value: At,
        from: Rep,
    },

    Load {
        transfer: Transfer,
        target: At,
        address: Address,
    },
    Store {
        transfer: Transfer,
        address: Address,
        source: Source,
    },
    /// These two are for big-endian numbers.
    LoadReversed {
        transfer: Transfer,
        target: At,
        address: Address,
    },
    StoreReversed {
        transfer: Transfer,
        address: Address,
        value: At,
    },
    /// Follows a store to the cell at `owner`. That of a list also needs the place of the store.
    Barrier {
        owner: Address,
        slot: Option<Address>,
    },
    Allocate {
        target: At,
        header: u64,
        bytes: u32,
    },
    CharCodeAt {
        target: At,
        string: At,
        index: At,
    },
    TypeOf {
        target: At,
        value: At,
    },
    HasInPrototypeChain {
        target: At,
        value: At,
        prototype: Source,
        kinds: Kinds,
    },
    /// Has the runtime execute the node, whose inputs are the held values after those of any exit.
    /// With a test, it does so only if that holds, and `target` starts as the result for when it does not.
    Operate {
        target: Option<At>,
        only_if: Option<Test>,
    },

    /// Does what its node does, on vectors. Its operands are the node's inputs, and then the result.
    OnVectors,
    /// `Math.min` or `Math.max` of words. Its operands are like those above.
    VectorExtremum {
        is_min: bool,
        lanes: Lanes,
    },
    /// A constant whose words each fit a signed byte.
    VectorOfBytes {
        bytes: u64,
        lanes: Lanes,
        target: At,
    },
    LoadVector {
        transfer: Transfer,
        lanes: Lanes,
        target: At,
        address: Address,
    },
    StoreVector {
        transfer: Transfer,
        lanes: Lanes,
        address: Address,
        value: At,
    },
    EndVectors,

    Set {
        target: At,
        test: Test,
    },
    /// `target` starts as the value for when the test fails.
    Select {
        target: At,
        test: Test,
        value: At,
    },
    ExitIf(Test),
    /// Any `new.target` is passed in `rax`, where the count joins it.
    Call {
        callee: Callee,
        count: u32,
        passing: Passing,
        passes_count: bool,
        padded_registers: u8,
    },
    /// Executes a generic node. `slot` and `name` are for the stub, or 0.
    Generic {
        stub: Stub,
        passing: Passing,
        slot: u32,
        name: u32,
    },
    Catch {
        target: At,
    },

    Jump,
    Branch(Test),
    /// The successors but the last have their integers in their heads.
    Switch {
        value: At,
        spare: At,
    },
    Return(Passing),
    Throw,
    Exit,
}

impl Op {
    pub fn leaves_function(&self) -> bool {
        matches!(self, Op::Return(_) | Op::Throw | Op::Exit)
    }

    pub fn is_branch(&self) -> bool {
        matches!(self, Op::Jump | Op::Branch(_) | Op::Switch { .. })
    }

    /// Whether it keeps no register, and needs a frame.
    pub fn is_call(&self) -> bool {
        matches!(self, Op::Call { .. } | Op::Generic { .. })
    }

    pub fn passing(&self) -> Option<Passing> {
        match *self {
            Op::Call { passing, .. } | Op::Generic { passing, .. } | Op::Return(passing) => Some(passing),
            _ => None,
        }
    }

    /// Whether the collector may run during it.
    pub fn is_safepoint(&self) -> bool {
        self.is_call() || matches!(self, Op::Poll | Op::EnterFrame)
    }
}
