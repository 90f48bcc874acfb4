//! What a field or a property cell has held: loads are typed by it, and stores must keep it true.

use crate::bytecode::ValueTest;
use crate::heap::{Field, Gc, Heap, Kinds, PropertyCell, Shape};
use crate::ir::{FieldAccess, Hint, MinusZero, NodeId, Operator, Rep, Type};
use crate::reducers::{Dependency, Reducing};

/// Every kind that a script can store.
const VALUES: Kinds = Kinds::all().difference(Kinds::HOLE).difference(Kinds::INTERNAL);

/// The values that some place may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contents {
    pub kinds: Kinds,
    /// The shape of all the objects among them, if that is still stable.
    pub shape: Option<Gc<Shape>>,
}

impl Contents {
    pub const ANY: Contents = Contents::of_kinds(VALUES);

    pub const fn of_kinds(kinds: Kinds) -> Contents {
        Contents { kinds, shape: None }
    }

    pub fn of_field(heap: &Heap, field: Gc<Field>) -> Contents {
        Contents::new(heap, heap[field].kinds, heap[field].value_shape)
    }

    /// Of a cell in the state `ConstantType`.
    pub fn of_cell(heap: &Heap, cell: Gc<PropertyCell>) -> Contents {
        Contents::new(heap, heap[cell].kinds, heap[cell].value_shape)
    }

    fn new(heap: &Heap, kinds: Kinds, shape: Option<Gc<Shape>>) -> Contents {
        Contents { kinds, shape: shape.filter(|&shape| heap[shape].is_stable) }
    }

    /// What either may hold.
    pub fn union(self, other: Contents) -> Contents {
        let shape = match (self.kinds.contains(Kinds::OBJECT), other.kinds.contains(Kinds::OBJECT)) {
            (true, true) => self.shape.filter(|_| self.shape == other.shape),
            _ => self.shape.or(other.shape),
        };
        Contents { kinds: self.kinds | other.kinds, shape }
    }

    /// Whether every value fits.
    pub fn is_unlimited(self) -> bool {
        self.kinds.contains(VALUES) && self.shape.is_none()
    }

    /// `access`, as a load that knows what it will find. The caller depends on the field or cell.
    pub fn loading(self, cx: &mut Reducing, access: FieldAccess) -> FieldAccess {
        let ty = Type::of_kinds(self.kinds);
        let shape = self.shape.filter(|&shape| cx.depend_on(Dependency::StableShape(shape)).is_some());
        access.holding(Rep::of_kinds(self.kinds), shape.map_or(ty, |shape| ty.with_stable_shape(shape)))
    }

    /// `access`, as a store of a value that passed [`Contents::guard`].
    pub fn storing(self, access: FieldAccess) -> FieldAccess {
        let access = access.holding(Rep::of_kinds(self.kinds), Type::of_kinds(self.kinds));
        FieldAccess { has_barrier: self.kinds.intersects(Kinds::CELL), ..access }
    }

    /// Deoptimizes unless `value` fits, so that the interpreter redoes the store and widens the record.
    ///
    /// A failure therefore cannot repeat. It is never reported as `NotReceiver`, which is kept for receivers.
    pub fn guard(self, cx: &mut Reducing, value: NodeId) -> NodeId {
        let value = match self.kinds {
            kinds if kinds.contains(VALUES) => value,
            Kinds::INT32 => cx.expect_int32(value, MinusZero::Deoptimize),
            kinds if kinds & Kinds::NUMBER == Kinds::INT32 => self.guard_against_doubles(cx, value),
            Kinds::DOUBLE | Kinds::NUMBER => cx.expect_number(value),
            kinds => cx.check_unless(value, Type::of_kinds(kinds), Operator::CheckKinds(kinds)),
        };
        let ty = cx.evident_type(value);
        let Some(shape) = self.shape.filter(|&shape| ty.maybe(Type::RECEIVER) && ty.stable_shape() != Some(shape))
        else {
            return value;
        };
        if ty.is(Type::RECEIVER) {
            cx.expect_shape(value, shape);
        } else {
            let is_object = cx.test_value(value, ValueTest::Receiver);
            let primitive = cx.branch(is_object, Hint::None);
            let object = cx.emit(Operator::TypeGuard(Type::RECEIVER), &[value]);
            cx.expect_shape(object, shape);
            let checked = cx.path();
            cx.join(&[(checked, value), (primitive, value)]);
        }
        value
    }

    /// The check for contents that are int32s and values of other kinds, and are held boxed.
    fn guard_against_doubles(self, cx: &mut Reducing, value: NodeId) -> NodeId {
        let evident = cx.evident_type(value);
        let (ty, check) = match evident.is(Type::NUMBER) {
            // A test of the tag would fail for ever where this code boxes an integer as a double.
            true => (Type::SIGNED32, Operator::CheckSmi(MinusZero::Deoptimize)),
            false => (Type::of_kinds(self.kinds), Operator::CheckKinds(self.kinds)),
        };
        // Without the typer, only a check keeps an integer from being boxed as a double.
        if !cx.compilation.has_typing && evident.maybe(Type::NUMBER) && !cx.graph.ty(value).is(ty) {
            return cx.emit(check, &[value]);
        }
        cx.check_unless(value, ty, check)
    }

    /// The fact `{contents}`.
    pub fn tell(self, cx: &mut Reducing) {
        cx.fact("contents", |cx| match self.shape {
            Some(shape) => format!("{} of shape {}", self.kinds, cx.vm.describe_shape(shape)),
            None => self.kinds.to_string(),
        });
    }
}
