//! What generated code finds in the region's fixed area: the table of stubs, and a few words of its own.

use std::mem::offset_of;

use strum::VariantArray;

use super::assembler::{Gpr, Memory, RCX, RDX, RSI};
use crate::heap::FixedArea;
use crate::ir::Operator;
use crate::runtime::EntryData;

/// What a call returns in place of a value when it threw. No value has these bits.
pub const THROWN: u64 = u64::MAX;

/// A routine that all generated code shares.
///
/// Those for a generic node take its inputs as a call's arguments, its [`Request`](super::sites::Request) in `rsi`,
/// its feedback slot in `edi` and its name in `eax`. They keep no register, and end in `RunOperator` if they must.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stub {
    /// Calls a function that has no machine code.
    CallInterpreted,
    /// Calls the function written in Rust that is in `edi`.
    CallBuiltin,
    /// Stands in for the entry of [`CALLEE`], which is no function.
    NotCallable,
    /// Serves the request in the scratch register, answers there, and keeps all other registers.
    Serve,
    /// The same for code that holds no doubles.
    ServeWithoutFloats,
    Deoptimize,
    /// Compares the two [`OPERANDS`] as `===` does, into the zero flag. It keeps all registers.
    CompareValues,
    /// Compares the two strings in [`OPERANDS`] into the flags, as signed integers are. It keeps all registers.
    OrderStrings,
    /// These four turn the boxed value in the scratch register, which is no int32, into the integer that it is, and set
    /// the zero flag if it is one. They keep all registers, and need no frame.
    ExactInt32,
    ExactSafeInteger,
    ExactInt32OrMinusZero,
    ExactSafeIntegerOrMinusZero,
    RunOperator,
    /// Goes on to the callee, if the list is a short array or `arguments` without holes.
    CallWithList,
    /// Makes the receiver of a `new` whose constructor varies.
    Create,
    /// Makes the array of a function's arguments, of the shape in `r10`, and answers there, or else with 0. It keeps the
    /// registers of a call, and needs no frame.
    ListArguments,
    LoadGlobal,
    StoreGlobal,
    LoadNamed,
    StoreNamed,
    /// These two are for sites that were megamorphic already.
    LoadMegamorphic,
    StoreMegamorphic,
    /// These three are for keyed sites that had seen many keys.
    LoadByName,
    StoreByName,
    DefineByName,
    LoadKeyed,
    StoreKeyed,
    Add,
    Subtract,
    Multiply,
    Divide,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    ShiftLeft,
    ShiftRight,
    Increment,
    Decrement,
    ToNumber,
    ToString,
    ToPrimitiveKey,
    Equal,
    NotEqual,
    LessThan,
    LessThanOrEqual,
    GreaterThan,
    GreaterThanOrEqual,
    ConvertReceiver,
    HasProperty,
    HasOwnProperty,
    ForInKeys,
}

impl Stub {
    pub const fn offset(self) -> usize {
        offset_of!(FixedArea, runtime_entries) + 8 * self as usize
    }

    /// Where its address is.
    pub const fn address(self) -> Memory {
        Memory::region(self.offset())
    }

    /// Its place in the table, read as if it lay in a function's entry cell.
    pub const fn as_entry(self) -> u32 {
        self.offset() as u32 - EntryData::ADDRESS_OFFSET
    }
}

/// A Rust function that generated code calls without a stub. Their addresses follow those of the stubs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Direct {
    Math,
    Power,
    Modulus,
    Atan2,
    Hypot,
    Random,
    Concatenate,
    NumberToString,
    GrowElements,
    IndexOf,
    Includes,
    CollectionFind,
    CollectionAdd,
    CollectionDelete,
}

impl Direct {
    pub fn of(op: Operator) -> Option<Direct> {
        Some(match op {
            Operator::NumberMath(_) => Direct::Math,
            Operator::NumberPow => Direct::Power,
            Operator::NumberModulus | Operator::Float64Mod => Direct::Modulus,
            Operator::NumberAtan2 => Direct::Atan2,
            Operator::NumberHypot => Direct::Hypot,
            Operator::NumberRandom => Direct::Random,
            Operator::StringConcat => Direct::Concatenate,
            Operator::NumberToString => Direct::NumberToString,
            Operator::MaybeGrowFastElements => Direct::GrowElements,
            Operator::ArrayFind { is_includes: false } => Direct::IndexOf,
            Operator::ArrayFind { is_includes: true } => Direct::Includes,
            Operator::CollectionFind { .. } => Direct::CollectionFind,
            Operator::CollectionAdd => Direct::CollectionAdd,
            Operator::CollectionDelete => Direct::CollectionDelete,
            _ => return None,
        })
    }

    /// Unless it works on doubles: the inputs that it takes after the machine, each with its register, and with
    /// whether only its payload is passed. They are in the order of the registers' numbers.
    pub fn parameters(self) -> &'static [(Gpr, usize, bool)] {
        match self {
            Direct::Math | Direct::Power | Direct::Modulus | Direct::Atan2 | Direct::Hypot | Direct::Random => &[],
            Direct::NumberToString => &[(RSI, 0, false)],
            Direct::Concatenate => &[(RDX, 1, true), (RSI, 0, true)],
            Direct::GrowElements => &[(RDX, 2, true), (RSI, 0, true)],
            Direct::IndexOf | Direct::Includes | Direct::CollectionFind | Direct::CollectionDelete => {
                &[(RDX, 1, false), (RSI, 0, true)]
            }
            Direct::CollectionAdd => &[(RCX, 2, false), (RDX, 1, false), (RSI, 0, true)],
        }
    }

    pub fn gives_float(self) -> bool {
        self.parameters().is_empty()
    }

    /// Where its address is.
    pub const fn address(self) -> Memory {
        Memory::region(offset_of!(FixedArea, runtime_entries) + 8 * (Stub::VARIANTS.len() + self as usize))
    }
}

const fn own_word(index: usize) -> Memory {
    Memory::region(offset_of!(FixedArea, exit_frame) + 8 * index)
}

pub const ALLOCATION_TOP: Memory = Memory::region(offset_of!(FixedArea, allocation_top));
pub const ALLOCATION_LIMIT: Memory = Memory::region(offset_of!(FixedArea, allocation_limit));
pub const CARD_TABLE: Memory = Memory::region(offset_of!(FixedArea, card_table));
pub const INTERRUPT: Memory = Memory::region(offset_of!(FixedArea, interrupt));
/// The 48 bits of the stack's limit, below the low 16 of the interrupt flag. So one comparison with the stack
/// pointer fails both when the stack is full and when a safepoint has work to do.
pub const POLL_LIMIT: Memory = Memory::region(offset_of!(FixedArea, poll_limit) + 2);
/// Two values on their way to [`Stub::CompareValues`].
pub const OPERANDS: [Memory; 2] = [own_word(0), own_word(1)];
/// The value that [`Stub::NotCallable`] complains of.
pub const CALLEE: Memory = own_word(2);
/// The address of the machine, which Rust functions take first.
pub const MACHINE: Memory = own_word(3);
/// How many words come before those that only the stubs know.
pub const SHARED_WORDS: usize = 4;

const _: () = assert!(offset_of!(FixedArea, poll_limit) + 8 == offset_of!(FixedArea, interrupt));

/// Where the argument at `index` goes, if it is not among the first four.
pub const fn argument(index: usize) -> Memory {
    Memory::region(offset_of!(FixedArea, argument_buffer) + 8 * index)
}

/// What a listing calls the word at `offset` in the fixed area.
pub fn name(offset: u64) -> Option<String> {
    let words = [
        (ALLOCATION_TOP, "allocation_top"),
        (ALLOCATION_LIMIT, "allocation_limit"),
        (CARD_TABLE, "card_table"),
        (INTERRUPT, "interrupt"),
        (POLL_LIMIT, "poll_limit"),
        (OPERANDS[0], "left_operand"),
        (OPERANDS[1], "right_operand"),
        (CALLEE, "callee"),
        (MACHINE, "machine"),
    ];
    let stubs = Stub::VARIANTS.iter().map(|&stub| (stub.address(), stub.into()));
    let directs = Direct::VARIANTS.iter().map(|&direct| (direct.address(), direct.into()));
    let word = words.into_iter().chain(stubs).chain(directs).find(|(word, _)| word.displacement as u64 == offset);
    let arguments = argument(0).displacement as u64..size_of::<FixedArea>() as u64;
    let argument = || arguments.contains(&offset).then(|| format!("argument_{}", (offset - arguments.start) / 8));
    word.map(|(_, name)| name.to_owned()).or_else(argument)
}
