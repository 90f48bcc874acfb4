//! The operators and conversions on any values.

use crate::bytecode::{BinaryOp, UnaryOp};
use crate::heap::{CellKind, Key, Protector, Value};
use crate::runtime::{CodePoint, Intrinsic, JsResult, OperatorSlot, Seen, Vm};

impl Vm {
    /// The slot of the operator at `point`. The optimizer may also place an operator at another sort of instruction.
    #[inline]
    fn operator_slot(&mut self, point: CodePoint) -> Option<&mut OperatorSlot> {
        let op = self.op_at(point);
        let site = op.as_binary().map(|(_, operands)| operands.site).or_else(|| Some(op.as_unary()?.1.site))?;
        Some(self[point.code].slot_mut(site))
    }

    #[inline]
    fn record_operator(&mut self, point: CodePoint, left: Seen, right: Seen, result: JsResult<Value>) {
        if let Some(slot) = self.operator_slot(point) {
            slot.record(left, right, result.map_or(Seen::empty(), Seen::of));
        }
    }

    /// Any instruction with two operands and a site.
    pub fn binary(&mut self, point: CodePoint, operator: BinaryOp, left: Value, right: Value) -> JsResult<Value> {
        self.at(point, |vm| {
            vm.pin_all([left, right]);
            if operator == BinaryOp::InstanceOf {
                vm.record_constructor(point, right);
            }
            let result = vm.apply_binary(operator, left, right);
            vm.record_operator(point, Seen::of(left), Seen::of(right), result);
            result
        })
    }

    fn record_constructor(&mut self, point: CodePoint, value: Value) {
        let constructor = self.as_callable(value).map(|function| function.as_object());
        let Some(slot) = self.operator_slot(point).filter(|slot| slot.has_many_constructors == 0) else { return };
        match (slot.constructor, constructor) {
            (Some(seen), Some(constructor)) if seen == constructor => {}
            (None, Some(constructor)) => {
                slot.constructor = Some(constructor);
                // The optimizer can then take the `prototype` from a cell.
                self.materialize_function(constructor.cast());
                if self[constructor].kind() == CellKind::Closure {
                    self.watch(constructor);
                }
            }
            _ => (slot.constructor, slot.has_many_constructors) = (None, 1),
        }
    }

    /// Any instruction with one operand and a site.
    pub fn unary(&mut self, point: CodePoint, operator: UnaryOp, value: Value) -> JsResult<Value> {
        self.at(point, |vm| {
            vm.pin_value(value);
            let result = match operator {
                UnaryOp::IsPristineArray => {
                    let is_pristine = vm.is_pristine_array(value);
                    // The result's feedback tells the two answers apart.
                    let answer = if is_pristine { Value::TRUE } else { Value::UNDEFINED };
                    vm.record_operator(point, Seen::of(value), Seen::empty(), Ok(answer));
                    return Ok(is_pristine.into());
                }
                UnaryOp::ConvertReceiver if value.is_nullish() => Ok(vm.global_object().into()),
                _ => vm.apply_unary(operator, value),
            };
            vm.record_operator(point, Seen::of(value), Seen::empty(), result);
            result
        })
    }

    /// Whether iterating `value` is sure to be the same as reading it by index up to its length.
    #[inline]
    pub fn is_pristine_array(&self, value: Value) -> bool {
        self.object_of_kind(value, CellKind::Array).is_some_and(|array| {
            self.is_intact(Protector::ArrayIteration)
                && self.prototype_of(array).is_some_and(|prototype| {
                    Some(prototype) == self.realm(self.realm).existing(Intrinsic::ArrayPrototype)
                })
                && self.own_property(array, Key::SYMBOL_ITERATOR).is_none()
        })
    }
}
