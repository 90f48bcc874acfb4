//! The language's operations, frames and their reconstruction, the interpreter and inline caches.

mod awaiters;
mod bigint;
mod calls;
mod character_set;
mod code;
mod conversions;
mod deopt;
pub mod elementary;
mod errors;
pub mod family;
mod feedback;
mod frames;
mod functions;
mod host;
mod interpreter;
mod interrupts;
mod intrinsic;
mod intrinsics;
mod jobs;
mod lending;
mod library;
mod messages;
pub mod number;
mod objects;
mod operators;
mod optimizer;
pub mod pattern;
mod realm;
mod script;
mod slow_paths;
mod stack_trace;
mod testing;
mod vm;

pub use calls::{Args, Call, NativeFn};
pub use code::{
    Body, Builtin, Code, CodePoint, Entry, EntryData, FailedChecks, Footprint, Location, NewReceiver, SharedCode,
};
pub use conversions::Hint;
pub use deopt::{DeoptField, DeoptFrame, DeoptValue, Deoptimization, Resumption, VirtualCell};
pub use errors::{Failure, FailureKind};
pub use family::{Family, Library, Member};
pub use feedback::*;
pub use frames::{Flow, FrameKind};
pub use functions::Binding;
pub use host::{Host, IMPORTS_REFUSED, Options, system_date};
pub use interrupts::Terminator;
pub use intrinsic::Intrinsic;
pub use lending::{Borrower, Lender, Loan};
pub use objects::{Access, Descriptor, Integrity};
pub use operators::{Arithmetic, MAX_BIGINT_BITS};
pub use optimizer::Optimizer;
pub use realm::{GlobalLexical, Realm, RealmId};
pub use slow_paths::{Construction, GlobalBinding, Outcome, proceed};
pub use vm::{JsResult, Thrown, Vm};
