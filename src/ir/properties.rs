//! What follows from an operator's definition.

use super::{Effects, Input, Layer, Opcode, Operator, Output, Rep};
use crate::bytecode::{BinaryOp, UnaryOp};
use crate::heap::CellKind;

impl Effects {
    /// Whether a node of this sort takes an effect and a control input, and gives an effect.
    pub fn is_effectful(self) -> bool {
        !matches!(self, Effects::Pure | Effects::Pinned | Effects::Control)
    }

    pub fn needs_frame_state(self) -> bool {
        matches!(self, Effects::Checks | Effects::Calls)
    }
}

#[doc(hidden)]
impl Opcode {
    #[inline]
    pub fn effects(self) -> Effects {
        self.definition().effects
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn layer(self) -> Layer {
        self.definition().layer
    }

    pub fn is_pure(self) -> bool {
        self.effects() == Effects::Pure
    }

    /// Whether it gives a value that other operations can use.
    pub fn has_value(self) -> bool {
        self.definition().output != Output::Nothing
    }

    pub fn is_constant(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            NumberConstant
                | HeapConstant
                | Int32Constant
                | Int64Constant
                | Float64Constant
                | BitConstant
                | CellConstant
                | DataConstant
        )
    }

    /// Whether it is a way out of the function, and so an input of End.
    pub fn is_exit(self) -> bool {
        matches!(self, Opcode::Return | Opcode::Throw | Opcode::Deoptimize | Opcode::Terminate)
    }
}

impl Operator {
    /// How the value input at `index` must be held.
    pub fn input(&self, index: usize) -> Input {
        let listed = self.opcode().definition().inputs;
        match (self, index) {
            (Operator::StoreField(access), 1) => Input::of(access.storage.rep()),
            (Operator::StoreElement(access), 2) => Input::of(access.rep),
            (Operator::StoreTypedElement(kind) | Operator::StoreDataViewElement { kind, .. }, 3) => {
                Input::of(typed_element_rep(*kind))
            }
            (Operator::Change { from, .. } | Operator::TruncateToWord32 { from }, _) => Input::Exactly(*from),
            _ => listed[index.min(listed.len() - 1)],
        }
    }

    /// Whether the pure operator can also work lane by lane. Shift counts must then be below 32, the operands of a
    /// minimum or maximum no NaNs, and that of a clamping within range.
    pub fn has_vector_form(&self) -> bool {
        use Operator::*;
        match *self {
            Change { from, to } => matches!((from, to), (Rep::Int32, Rep::Float64) | (Rep::Float64, Rep::Int32)),
            Float64Add
            | Float64Sub
            | Float64Mul
            | Float64Div
            | Float64Equal
            | Float64LessThan
            | Float64LessThanOrEqual => true,
            NumberAbs | NumberSqrt | NumberFloor | NumberCeil | NumberTrunc | NumberFround | NumberMin | NumberMax => {
                true
            }
            Int32Add | Int32Sub | Int32Mul | Word32And | Word32Or | Word32Xor | Word32Shl | Word32Sar | Word32Shr => {
                true
            }
            Word32Equal | Int32LessThan | Int32LessThanOrEqual | Uint32LessThan | Uint32LessThanOrEqual => true,
            NumberToInt32 | NumberToUint32 | NumberToUint8Clamped | BooleanNot | Select => true,
            _ => false,
        }
    }

    /// How its value is held.
    pub fn output(&self) -> Output {
        Output::Exactly(match self {
            Operator::LoadField(access) => access.storage.rep(),
            Operator::LoadElement(access) => access.rep,
            Operator::LoadTypedElement(kind) | Operator::LoadDataViewElement { kind, .. } => typed_element_rep(*kind),
            Operator::Allocate(allocation) => Rep::Cell(allocation.tag),
            Operator::Change { to, .. } => *to,
            _ => return self.opcode().definition().output,
        })
    }
}

fn typed_element_rep(kind: CellKind) -> Rep {
    match kind {
        CellKind::Uint32Array => Rep::Uint32,
        CellKind::Float32Array | CellKind::Float64Array => Rep::Float64,
        _ => Rep::Int32,
    }
}

/// Pairs each operator of the bytecode with its generic node.
macro_rules! generic_nodes {
    ($family:ident, $view:ident { $($bytecode:ident $node:ident,)* }) => {
        impl From<$family> for Operator {
            fn from(operator: $family) -> Self {
                match operator {
                    $($family::$bytecode => Operator::$node,)*
                }
            }
        }

        #[doc(hidden)]
        impl Opcode {
            /// The operator of the language, if this is the generic node for one.
            #[inline]
            pub fn $view(self) -> Option<$family> {
                match self {
                    $(Opcode::$node => Some($family::$bytecode),)*
                    _ => None,
                }
            }
        }
    };
}

generic_nodes!(BinaryOp, as_binary {
    Add JSAdd,
    Subtract JSSubtract,
    Multiply JSMultiply,
    Divide JSDivide,
    Modulus JSModulus,
    Exponentiate JSExponentiate,
    BitwiseAnd JSBitwiseAnd,
    BitwiseOr JSBitwiseOr,
    BitwiseXor JSBitwiseXor,
    ShiftLeft JSShiftLeft,
    ShiftRight JSShiftRight,
    ShiftRightLogical JSShiftRightLogical,
    Equal JSEqual,
    NotEqual JSNotEqual,
    StrictEqual JSStrictEqual,
    StrictNotEqual JSStrictNotEqual,
    LessThan JSLessThan,
    LessThanOrEqual JSLessThanOrEqual,
    GreaterThan JSGreaterThan,
    GreaterThanOrEqual JSGreaterThanOrEqual,
    InstanceOf JSInstanceOf,
    HasProperty JSHasProperty,
});

generic_nodes!(UnaryOp, as_unary {
    Negate JSNegate,
    BitwiseNot JSBitwiseNot,
    Increment JSIncrement,
    Decrement JSDecrement,
    ToNumber JSToNumber,
    ToNumeric JSToNumeric,
    ToString JSToString,
    ToPrimitiveKey JSToPrimitiveKey,
    IsPristineArray JSIsPristineArray,
    ConvertReceiver JSConvertReceiver,
});
