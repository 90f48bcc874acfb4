//! Accesses to contexts, and to typed arrays that are constants.

use super::{Reason, TypedLowering};
use crate::heap::{CellKind, TypedArray, Value};
use crate::ir::{FieldAccess, Hint, NodeId, Opcode, Operator, Type};
use crate::reducers::properties::has_plain_elements;
use crate::reducers::{Dependency, Reducing, Rewrite};

pub(super) fn lower_context_access(cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
    let (Operator::JSLoadContext { depth, slot, .. } | Operator::JSStoreContext { depth, slot }) = cx.graph.op(node)
    else {
        return None;
    };
    let mut context = cx.graph.value(node, 0);
    for _ in 0..depth {
        context = cx.emit(Operator::LoadField(FieldAccess::CONTEXT_PARENT), &[context]);
    }
    let access = FieldAccess::context_slot(slot);
    let change = match cx.graph.values(node).get(1) {
        None => Rewrite::to(cx.emit(Operator::LoadField(access), &[context])),
        Some(&value) => {
            cx.emit(Operator::StoreField(access), &[context, value]);
            Rewrite::remove()
        }
    };
    cx.fact("depth", |_| depth);
    Some(change.because(Reason::ContextAccess))
}

impl TypedLowering {
    pub(super) fn lower_typed_array_access(&mut self, cx: &mut Reducing, node: NodeId) -> Option<Rewrite> {
        let [array, key] = cx.graph.operands(node);
        let object = cx.graph.constant_value(array)?.as_object()?;
        let kind = cx.vm[object].kind();
        if !has_plain_elements(kind) {
            return None;
        }
        let TypedArray { length, data, buffer, .. } = cx.vm[object.cast::<TypedArray>()];
        let key_type = cx.graph.ty(key);
        if !key_type.is(Type::SIGNED32.union(Type::UNSIGNED32)) || length > i32::MAX as u32 {
            cx.fact("key", |_| key_type);
            return if key_type.maybe(Type::NUMBER) { cx.refuse(Reason::KeyNotInteger) } else { None };
        }
        let stored = (cx.graph.opcode(node) == Opcode::JSStoreProperty).then(|| cx.graph.value(node, 2));
        if let Some(ty) = stored.map(|value| cx.graph.ty(value)).filter(|ty| !ty.is(Type::PLAIN_PRIMITIVE)) {
            cx.fact("left", |_| "a typed array");
            cx.fact("right", |_| ty);
            return cx.refuse(Reason::MayRunCode);
        }
        if cx.vm[buffer].bytes.is_none() || cx.depend_on(Dependency::FixedBuffer(buffer)).is_none() {
            return cx.refuse(Reason::BufferMayChange);
        }

        let stored = stored.map(|value| self.element(cx, kind, value));
        let data =
            cx.graph.constant(Operator::DataConstant { array: Value::object(object), offset: data }, Type::INTERNAL);
        let access = |cx: &mut Reducing, index: NodeId| match stored {
            Some(value) => cx.emit(Operator::StoreTypedElement(kind), &[array, data, index, value]),
            None => cx.emit(Operator::LoadTypedElement(kind), &[array, data, index]),
        };
        let change = |result| if stored.is_some() { Rewrite::remove() } else { Rewrite::to(result) };
        let indices = Type::integers(0.0, f64::from(length) - 1.0);
        if key_type.is(indices) {
            return Some(change(access(cx, key)).because(Reason::TypedArrayInBounds));
        }
        // Read as unsigned, a negative key is beyond any length.
        let (length, undefined) = (cx.number(length), cx.constant(Value::UNDEFINED));
        let is_inside = cx.emit(Operator::Uint32LessThan, &[key, length]);
        let outside = cx.branch(is_inside, Hint::True);
        let index = cx.emit(Operator::TypeGuard(indices), &[key]);
        let element = access(cx, index);
        let inside = (cx.path(), if stored.is_some() { undefined } else { element });
        Some(change(cx.join(&[inside, (outside, undefined)])).because(Reason::TypedArrayWithTest))
    }

    /// The plain primitive `value` as an element of a typed array of this kind.
    fn element(&mut self, cx: &mut Reducing, kind: CellKind, value: NodeId) -> NodeId {
        match kind {
            CellKind::Float32Array | CellKind::Float64Array => self.number(cx, value),
            CellKind::Uint8ClampedArray => {
                let number = self.number(cx, value);
                cx.emit(Operator::NumberToUint8Clamped, &[number])
            }
            CellKind::Uint8Array | CellKind::Uint16Array | CellKind::Uint32Array => self.uint32(cx, value),
            _ => self.int32(cx, value),
        }
    }
}
