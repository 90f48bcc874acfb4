//! The elements of typed arrays.

use super::elements::{if_within, or_else_undefined};
use super::{Access, Mode};
use crate::heap::{CellKind, Gc, TypedArray, Value};
use crate::ir::{FieldAccess, NodeId, Operator, Type};
use crate::reducers::{Dependency, Reducing};

/// Whether the elements of this class are numbers that one instruction reads.
pub fn has_plain_elements(kind: CellKind) -> bool {
    kind.is_typed_array() && !kind.holds_bigints() && kind != CellKind::Float16Array
}

/// A node that is a typed array or a `DataView`.
#[derive(Clone, Copy)]
pub struct TypedView {
    object: NodeId,
    /// The array, if it is known, and the code depends on its buffer staying as it is.
    constant: Option<Gc<TypedArray>>,
}

impl TypedView {
    pub fn of(cx: &mut Reducing, object: NodeId) -> TypedView {
        let known = cx.known_object(object).filter(|&known| cx.vm[known].kind().is_view()).map(Gc::cast::<TypedArray>);
        let constant = known.filter(|&array| cx.depend_on(Dependency::FixedBuffer(cx.vm[array].buffer)).is_some());
        TypedView { object, constant }
    }

    pub fn is_constant(self) -> bool {
        self.constant.is_some()
    }

    pub fn length(self, cx: &mut Reducing) -> NodeId {
        match self.constant {
            Some(array) => cx.number(cx.vm[array].length),
            None => cx.emit(Operator::LoadField(FieldAccess::VIEW_LENGTH), &[self.object]),
        }
    }

    pub fn data(self, cx: &mut Reducing) -> NodeId {
        match self.constant {
            Some(array) => cx
                .graph
                .constant(Operator::DataConstant { array: array.into(), offset: cx.vm[array].data }, Type::INTERNAL),
            None => cx.emit(Operator::LoadField(FieldAccess::VIEW_DATA), &[self.object]),
        }
    }

    /// Accesses the element at `index`, an int32. Out of bounds, a load gives `undefined` and a store does nothing,
    /// whatever the prototypes have.
    pub(super) fn access(
        self,
        cx: &mut Reducing,
        access: Access,
        kind: CellKind,
        index: NodeId,
        may_miss: bool,
    ) -> NodeId {
        let stored = match access.mode {
            Mode::Store(value) => Some(element_for(cx, kind, value)),
            _ => None,
        };
        let (length, data) = (self.length(cx), self.data(cx));
        let (index, outside) = if_within(cx, index, length, may_miss);
        let result = match stored {
            None => cx.emit(Operator::LoadTypedElement(kind), &[self.object, data, index]),
            Some(value) => {
                cx.emit(Operator::StoreTypedElement(kind), &[self.object, data, index, value]);
                cx.constant(Value::UNDEFINED)
            }
        };
        or_else_undefined(cx, result, &[outside])
    }
}

/// `value`, which is checked to be a number, as an array of `kind` holds it.
pub fn element_for(cx: &mut Reducing, kind: CellKind, value: NodeId) -> NodeId {
    let number = cx.expect_number(value);
    match kind {
        CellKind::Float32Array | CellKind::Float64Array => number,
        CellKind::Uint8ClampedArray => cx.emit(Operator::NumberToUint8Clamped, &[number]),
        CellKind::Uint32Array => cx.emit(Operator::NumberToUint32, &[number]),
        _ => cx.emit(Operator::NumberToInt32, &[number]),
    }
}
