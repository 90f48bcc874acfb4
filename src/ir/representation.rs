//! The ways in which generated code holds a value.

use crate::heap::Value;

/// The tag that a bare cell offset gets back when it is boxed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CellTag {
    String,
    Object,
    /// Contexts, lists, shapes and the like.
    Internal,
}

impl CellTag {
    /// The tag of `value`, if it can be held as a bare offset.
    pub fn of(value: Value) -> Option<CellTag> {
        [CellTag::String, CellTag::Object, CellTag::Internal].into_iter().find(|tag| tag.bits() == value.tag())
    }

    /// The upper half of a boxed value.
    pub fn bits(self) -> u32 {
        match self {
            CellTag::String => Value::TAG_STRING,
            CellTag::Object => Value::TAG_OBJECT,
            CellTag::Internal => Value::TAG_INTERNAL,
        }
    }
}

/// How a node's value is held. The 32-bit ones are zero-extended in their register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rep {
    /// A boxed [`Value`]. If its type's numbers are all int32s, it is never boxed as a double.
    Tagged,
    /// The 32-bit offset of a cell.
    Cell(CellTag),
    Int32,
    Uint32,
    /// A safe integer.
    Int64,
    /// A double. If it is a NaN, it may be one that must be canonicalized before it is boxed.
    Float64,
    /// A boolean as 0 or 1.
    Bit,
    /// Where a typed array's bytes are. It keeps nothing alive.
    Address,
    /// One value for each of several turns of a loop. An operator with such a result works lane by lane.
    Vector(Lanes),
}

/// The lanes of a vector. A condition fills its lane with ones or with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    FourDoubles,
    FourWords,
    EightWords,
}

impl Lanes {
    pub fn count(self) -> usize {
        if self == Lanes::EightWords { 8 } else { 4 }
    }
}

impl Rep {
    pub const STRING: Rep = Rep::Cell(CellTag::String);
    pub const OBJECT: Rep = Rep::Cell(CellTag::Object);
    pub const INTERNAL: Rep = Rep::Cell(CellTag::Internal);

    pub fn is_word32(self) -> bool {
        matches!(self, Rep::Int32 | Rep::Uint32)
    }

    pub fn lanes(self) -> Option<Lanes> {
        if let Rep::Vector(lanes) = self { Some(lanes) } else { None }
    }

    /// Whether the collector must see it.
    pub fn may_be_cell(self) -> bool {
        matches!(self, Rep::Tagged | Rep::Cell(_))
    }
}

/// What an operator needs of a value input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Exactly(Rep),
    /// The low 32 bits of a number, whether they are held as signed or as unsigned.
    Word32,
    /// The offset of a cell, with any tag.
    Cell,
    /// Whatever representation selection finds best; the back end looks at the input's node.
    Selected,
}

impl Input {
    /// The need to be held as `rep`, or in a way with the same bits.
    pub fn of(rep: Rep) -> Input {
        if rep.is_word32() { Input::Word32 } else { Input::Exactly(rep) }
    }

    pub fn accepts(self, rep: Rep) -> bool {
        match self {
            Input::Exactly(needed) => needed == rep,
            Input::Word32 => rep.is_word32(),
            Input::Cell => matches!(rep, Rep::Cell(_)),
            Input::Selected => true,
        }
    }
}

/// How an operator's value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Nothing,
    /// Representation selection may still mark a 32-bit result as of the other signedness, when its type says so.
    Exactly(Rep),
    /// Representation selection decides.
    Selected,
}
