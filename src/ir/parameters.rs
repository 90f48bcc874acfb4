//! The small parameters of operators.

use std::hash::{Hash, Hasher};

use crate::heap::{Field, Gc, Shape};
use crate::runtime::SharedCode;
use crate::runtime::elementary;

/// A double that is compared by its bits, so that 0, -0 and NaN are three constants.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// One of a shape's leading fields, which implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LeadingField {
    pub field: Gc<Field>,
    pub position: u8,
}

impl LeadingField {
    pub fn is_in(self, shape: &Shape) -> bool {
        shape.leading_fields[usize::from(self.position)] == Some(self.field)
    }
}

/// Which way a branch is expected to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    None,
    True,
    False,
}

/// What a check for an integer does about -0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MinusZero {
    Deoptimize,
    /// Take it for 0, since no user can tell.
    Identify,
}

/// What is known of a call's target, besides its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The site's feedback describes it.
    FromFeedback,
    /// It is the `f` of `f.call(x)`, which the site's feedback describes too.
    Forwarded,
    /// The site's feedback is about another function, or has been used up.
    Unknown,
    /// It is some closure of this code.
    Code(Gc<SharedCode>),
}

/// Up to eight shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeSet([Option<Gc<Shape>>; ShapeSet::CAPACITY]);

impl ShapeSet {
    pub const CAPACITY: usize = 8;

    pub fn of(shape: Gc<Shape>) -> Self {
        Self(std::array::from_fn(|index| Some(shape).filter(|_| index == 0)))
    }

    /// The set of `shapes`, unless they are too many.
    pub fn collect(shapes: impl IntoIterator<Item = Gc<Shape>>) -> Option<Self> {
        let mut set = Self::default();
        for shape in shapes {
            if !set.contains(shape) {
                *set.0.iter_mut().find(|slot| slot.is_none())? = Some(shape);
            }
        }
        Some(set)
    }

    pub fn iter(self) -> impl Iterator<Item = Gc<Shape>> + Clone {
        self.0.into_iter().flatten()
    }

    pub fn contains(self, shape: Gc<Shape>) -> bool {
        self.0.contains(&Some(shape))
    }

    pub fn is_subset(self, other: Self) -> bool {
        self.iter().all(|shape| other.contains(shape))
    }

    /// The shape, if there is exactly one.
    pub fn single(self) -> Option<Gc<Shape>> {
        self.0[0].filter(|_| self.0[1].is_none())
    }
}

/// A function of `Math` that no instruction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum MathFunction {
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atanh,
    Cbrt,
    Cos,
    Cosh,
    Exp,
    Expm1,
    Log,
    Log10,
    Log1p,
    Log2,
    Sin,
    Sinh,
    Tan,
    Tanh,
}

impl MathFunction {
    pub fn apply(self, number: f64) -> f64 {
        match self {
            Self::Acos => libm::acos(number),
            Self::Acosh => elementary::acosh(number),
            Self::Asin => libm::asin(number),
            Self::Asinh => elementary::asinh(number),
            Self::Atan => libm::atan(number),
            Self::Atanh => elementary::atanh(number),
            Self::Cbrt => elementary::cbrt(number),
            Self::Cos => elementary::cos(number),
            Self::Cosh => elementary::cosh(number),
            Self::Exp => elementary::exp(number),
            Self::Expm1 => libm::expm1(number),
            Self::Log => elementary::log(number),
            Self::Log10 => elementary::log10(number),
            Self::Log1p => elementary::log1p(number),
            Self::Log2 => libm::log2(number),
            Self::Sin => elementary::sin(number),
            Self::Sinh => elementary::sinh(number),
            Self::Tan => libm::tan(number),
            Self::Tanh => elementary::tanh(number),
        }
    }
}
