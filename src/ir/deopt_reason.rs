//! Why optimized code gives up.

use strum::EnumMessage;

use super::Operator;

/// The bet that was lost. Each doc comment is the sentence that users see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
pub enum DeoptReason {
    /// This code had never run when the function was compiled.
    NeverRan,
    /// The value was not an int32.
    NotInt32,
    /// The value was not a safe integer.
    NotSafeInteger,
    /// The value was not a number.
    NotNumber,
    /// The value was not a string.
    NotString,
    /// The value was not an object.
    NotReceiver,
    /// The value was of a kind that had not been seen here.
    WrongKind,
    /// The object had a shape that had not been seen here.
    WrongShape,
    /// The object lacked a field that all those seen here had shared.
    WrongField,
    /// The value was not the one that had always been seen here.
    WrongValue,
    /// The key was not the one that had always been used here.
    WrongKey,
    /// The function was not the one that had always been called here.
    WrongCallTarget,
    /// The index was outside the array or string.
    OutOfBounds,
    /// The element was missing, or the variable not yet initialized.
    Hole,
    /// The result did not fit the integers that had been seen here.
    Overflow,
    /// The string would be too long.
    StringTooLong,
    /// The prototype chain held a proxy.
    Proxy,
    /// No bet was lost: `--deopt-every` asked for this exit.
    Forced,
}

impl DeoptReason {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn sentence(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

impl Operator {
    /// The reason given when this operator deoptimizes eagerly, if it can.
    pub fn deopt_reason(&self) -> Option<DeoptReason> {
        use Operator::*;
        Some(match *self {
            Deoptimize(reason) | DeoptimizeIf(reason) | DeoptimizeUnless(reason) => reason,
            CheckSmi(_) => DeoptReason::NotInt32,
            CheckSafeInteger(_) => DeoptReason::NotSafeInteger,
            CheckNumber => DeoptReason::NotNumber,
            CheckString => DeoptReason::NotString,
            CheckReceiver => DeoptReason::NotReceiver,
            CheckKinds(_) => DeoptReason::WrongKind,
            CheckMaps(_) => DeoptReason::WrongShape,
            CheckField(_) => DeoptReason::WrongField,
            CheckBounds => DeoptReason::OutOfBounds,
            StringConcat => DeoptReason::StringTooLong,
            HasInPrototypeChain => DeoptReason::Proxy,
            CheckedInt32Add | CheckedInt32Sub | CheckedInt32Mul(_) | CheckedInt32Div(_) | CheckedInt32Mod(_) => {
                DeoptReason::Overflow
            }
            CheckedInt64Add | CheckedInt64Sub | CheckedInt64Mul(_) | CheckedInt64Mod(_) => DeoptReason::NotSafeInteger,
            _ => return None,
        })
    }
}
