//! Typed lowering: replaces generic operators by cheaper ones, where the types alone allow it.

mod cache;
mod characters;
mod conversions;
mod decided;
mod memory;
mod operators;

use cache::ConversionCache;

use super::typer::on_numbers;
use super::{Reducer, Reducing, Rewrite};
use crate::ir::{NodeId, Opcode};
use crate::reasons;

reasons! {
    /// The type of this node holds only one value.
    SingletonType,
    /// The value is {type}, so the check cannot fail.
    CheckAlwaysPasses,
    /// The value already has this type.
    NeedlessGuard,
    /// The value is never the hole.
    AlwaysInitialized,
    /// The type of the value settles what `typeof` gives.
    KnownTypeOf,
    /// The number is already whole.
    AlreadyWhole,
    /// The square of a number is a plain product.
    Square,
    /// The ranges of the operands settle which one is the result.
    RangesDecide,
    /// The operand is an int32 already, and this operation leaves its bits as they are.
    AlreadyInt32,

    /// Both operands convert to numbers without running code, so this is plain arithmetic.
    NumberArithmetic,
    /// Both operands convert to numbers without running code, so this works on 32-bit words.
    WordArithmetic,
    /// With this constant on one side, all that is left is to convert the other to a number.
    OnlyConversion,
    /// Joining with the empty string leaves only the other operand, as a string.
    EmptyString,
    /// One operand is a string, and the other converts to one without running code.
    Concatenation,
    /// Both operands are strings.
    StringComparison,
    /// Both strings are single characters, so their codes are compared instead.
    CharacterComparison,
    /// The string was just made from one code unit, which is still at hand.
    KnownCharacter,
    /// Both operands are 32-bit integers of the same signedness.
    WordComparison,
    /// The operands are compared as numbers, and convert without running code.
    NumberComparison,
    /// Such values are equal just when they are identical.
    IdentityComparison,
    /// `null` and `undefined` are loosely equal to each other, and to nothing else.
    NullishComparison,
    /// Between these operands `==` converts nothing, so it is `===`.
    NothingToConvert,
    /// A value that is not NaN equals itself.
    EqualsItself,
    /// `===` runs no code, so it need not stay in order with effects.
    PureStrictEquality,

    /// The value is already what the conversion would make of it.
    AlreadyConverted,
    /// The value is {type}, which converts without running code.
    PlainConversion,
    /// Each path converts its own value, whose type it knows better.
    ConvertEachPath,
    /// This conversion of this value was made before, and gives the same result wherever it stands.
    CachedConversion,

    /// The variable lives in memory, in a slot at depth {depth} of the context chain.
    ContextAccess,
    /// The typed array is a constant, so its address and length are too. Outside it there is nothing.
    TypedArrayWithTest,
    /// The typed array is a constant, and the index is within its length.
    TypedArrayInBounds,

    /// The operands are {left} and {right}. Converting them may run code or throw.
    MayRunCode,
    /// The operands are {left} and {right}. Whether they are added or joined is not known.
    MayBeStrings,
    /// Joining strings may throw, and the code may not leave for the interpreter to do that.
    MayBeTooLong,
    /// The key is {key}, which need not be a 32-bit integer.
    KeyNotInteger,
    /// The buffer may be detached or resized, and the code may not depend on its staying as it is.
    BufferMayChange,
}

/// Lowers what the types allow, and folds what they decide.
#[derive(Debug)]
pub struct TypedLowering {
    cache: ConversionCache,
}

impl TypedLowering {
    pub fn new(has_conversion_cache: bool) -> Self {
        Self { cache: ConversionCache::new(has_conversion_cache) }
    }
}

impl Reducer for TypedLowering {
    fn name(&self) -> &'static str {
        "typed-lowering"
    }

    fn wants(&self, opcode: Opcode) -> bool {
        use Opcode::*;
        (opcode.has_value() && !opcode.is_constant() && !matches!(opcode, Dead | ObjectState | IfException))
            || matches!(opcode, JSStoreContext | JSStoreProperty | JSCheckInitialized)
    }

    fn reduce(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        use Opcode::*;
        if !cx.compilation.has_typing {
            return None;
        }
        if let Some(rewrite) = decided::fold_singleton(cx, node) {
            return Some(rewrite);
        }
        let opcode = cx.graph.opcode(node);
        // Such a node is never reached, and an empty type would satisfy every rule.
        if opcode != Phi && cx.graph.values(node).iter().any(|&input| cx.graph.ty(input).is_none()) {
            return None;
        }
        match opcode {
            JSLessThan | JSLessThanOrEqual | JSGreaterThan | JSGreaterThanOrEqual => self.lower_comparison(cx, node),
            JSEqual | JSNotEqual => self.lower_loose_equality(cx, node),
            JSStrictEqual | JSStrictNotEqual | StrictEqual => operators::lower_strict_equality(cx, node),
            StringEqual | StringLessThan | StringLessThanOrEqual => characters::lower_comparison(cx, node),
            StringLength | StringCharCodeAt => characters::look_into(cx, node),
            JSToBoolean => self.lower_to_boolean(cx, node),
            JSToNumber | JSToNumeric | PlainPrimitiveToNumber => self.lower_to_number(cx, node),
            JSToString => conversions::lower_to_string(cx, node),
            JSLoadContext | JSStoreContext => memory::lower_context_access(cx, node),
            JSLoadProperty | JSStoreProperty => self.lower_typed_array_access(cx, node),
            _ if on_numbers(opcode).is_some() => self.lower_arithmetic(cx, node),
            _ => decided::fold(cx, node),
        }
    }
}
