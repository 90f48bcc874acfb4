//! What the runtime knows about the places where generated code leaves: the exit tables, and the requests.

use smallvec::SmallVec;

use super::assembler::{Gpr, Memory, Xmm};
use super::instruction::Held;
use super::program::Span;
use crate::heap::Value;
use crate::ir::{NodeId, Operator, Rep};
use crate::runtime::CodePoint;

/// Where the bits of a held value are, once registers are allocated.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    Register(Gpr),
    Float(Xmm),
    /// Counted down from the frame pointer.
    Slot(u32),
}

/// A call in generated code, be it of a function, a stub or an exit.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// Where in the code it returns to.
    pub return_offset: u32,
    pub node: NodeId,
    /// The values of its exit, in the graph's order, then any other live references.
    pub held: Span,

    /// It may run JavaScript, and so can deoptimize on its return.
    pub is_lazy_exit: bool,
    /// The code after it tests for an exception.
    pub catches: bool,
}

/// All the sites of one function, in the order of their offsets.
#[derive(Default)]
pub struct Sites {
    pub sites: Vec<Site>,
    pub held: Vec<Held<Location>>,
    /// The code holds their addresses.
    pub requests: Vec<std::rc::Rc<Request>>,
}

/// Work that generated code hands to the runtime.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Task {
    /// Executes a generic node, whose inputs were passed as a call's arguments are.
    Generic {
        op: Operator,
        point: CodePoint,
        count: u32,
    },
    /// Executes a node that runs no JavaScript, and unboxes its result. A failed check gives `THROWN`.
    Operate {
        op: Operator,
        point: CodePoint,
        result: Rep,
    },
    /// Allocates this many bytes.
    Refill(u32),
    Remember {
        owner: Memory,
        slot: Memory,
    },
    /// Flattens its input.
    Flatten,
    /// ToInt32 of the double that is the first of the fixed area's operands.
    WrapFloat,
    /// Gives 0 if the fixed area's operands are strictly equal.
    CompareValues,
    /// Gives -1, 0 or 1 for the order of the strings that are the fixed area's operands.
    OrderStrings,
    ArgumentList(CodePoint),
    Poll,
    /// Throws if the stack is full, and then polls.
    CheckStack,
    Throw(CodePoint),
    Catch,
}

/// A task, with the places of its inputs.
#[derive(Debug)]
pub struct Request {
    pub task: Task,
    pub inputs: SmallVec<[Held<Location>; 3]>,
}

/// The value that a register with these bits holds.
#[inline(always)]
pub fn boxed(bits: u64, rep: Rep) -> Value {
    match rep {
        Rep::Tagged => Value::from_bits(bits),
        Rep::Cell(tag) => Value::from_parts(tag.bits(), bits as u32),
        Rep::Int32 | Rep::Address => Value::int32(bits as i32),
        Rep::Uint32 => Value::uint32(bits as u32),
        Rep::Int64 => Value::number(bits as i64 as f64),
        Rep::Float64 => Value::canonical_double(f64::from_bits(bits)),
        Rep::Bit => Value::boolean(bits != 0),
        Rep::Vector(_) => unreachable!("no exit or request holds a vector"),
    }
}

/// The inverse of [`boxed`].
#[inline]
pub fn unbox(value: Value, rep: Rep) -> u64 {
    match (rep, value.as_double()) {
        (Rep::Tagged, _) => value.bits(),
        (Rep::Float64, _) => value.as_number().unwrap_or(f64::NAN).to_bits(),
        (Rep::Int64, _) => value.as_number().unwrap_or(0.0) as i64 as u64,
        (_, Some(number)) => u64::from(number as i64 as u32),
        (_, None) => value.payload().into(),
    }
}
