//! The operators and conversions on any values.

use std::cmp::Ordering;

use crate::bytecode::{BinaryOp, SiteKind, UnaryOp};
use crate::heap::{CellKind, Key, Protector, Value};
use crate::runtime::{Arithmetic, CodePoint, Hint, Intrinsic, JsResult, OperatorSlot, Seen, Vm};

impl Vm {
    /// The slot of the operator at `point`. The optimizer may also place an operator at another sort of instruction.
    #[inline(always)]
    fn operator_slot(&mut self, point: CodePoint) -> Option<&mut OperatorSlot> {
        let sites = &self[point.code].bytecode().sites;
        let site = self.op_at(point).site().filter(|site| sites[site.0 as usize] == SiteKind::Operator)?;
        Some(self[point.code].slot_mut(site))
    }

    #[inline(always)]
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
            } else if operator == BinaryOp::HasProperty {
                vm.note_proxy(point, right, left);
            }
            let result = vm.apply_binary(operator, left, right);
            vm.record_operator(point, Seen::of(left), Seen::of(right), result);
            result
        })
    }

    /// Applies an operator, without feedback.
    #[inline]
    pub fn apply_binary(&mut self, operator: BinaryOp, left: Value, right: Value) -> JsResult<Value> {
        let ordered = |vm: &mut Vm, holds: fn(Ordering) -> bool| Ok(vm.compare(left, right)?.is_some_and(holds).into());
        match operator {
            BinaryOp::Add => self.add(left, right),
            BinaryOp::Equal => self.loose_equals(left, right).map(Value::from),
            BinaryOp::NotEqual => self.loose_equals(left, right).map(|is_equal| (!is_equal).into()),
            BinaryOp::StrictEqual => Ok(self.strict_equals(left, right).into()),
            BinaryOp::StrictNotEqual => Ok((!self.strict_equals(left, right)).into()),
            BinaryOp::LessThan => ordered(self, Ordering::is_lt),
            BinaryOp::LessThanOrEqual => ordered(self, Ordering::is_le),
            BinaryOp::GreaterThan => ordered(self, Ordering::is_gt),
            BinaryOp::GreaterThanOrEqual => ordered(self, Ordering::is_ge),
            BinaryOp::InstanceOf => self.instance_of(left, right).map(Value::from),
            BinaryOp::HasProperty => self.has_in(left, right).map(Value::from),
            _ => self.arithmetic(Arithmetic::of(operator).expect("the others are arithmetic"), left, right),
        }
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
                UnaryOp::ConvertReceiver => vm.to_object(value).map(Value::from),
                UnaryOp::Negate => vm.negate(value),
                UnaryOp::BitwiseNot => vm.bitwise_not(value),
                UnaryOp::Increment => vm.increment(value, 1),
                UnaryOp::Decrement => vm.increment(value, -1),
                // It is what the optimizer has left of `x * 1` or `x | 0`, and must refuse a BigInt as those do.
                UnaryOp::ToNumber if vm.op_at(point).as_binary().is_some() => {
                    vm.arithmetic(Arithmetic::Multiply, value, Value::int32(1))
                }
                UnaryOp::ToNumber => vm.to_number(value).map(Value::from),
                UnaryOp::ToNumeric => vm.to_numeric(value),
                UnaryOp::ToString => vm.to_string(value).map(Value::from),
                UnaryOp::ToPrimitiveKey if !value.is_object() => Ok(value),
                UnaryOp::ToPrimitiveKey => vm.to_primitive(value, Hint::String).and_then(|key| match key.is_symbol() {
                    true => Ok(key),
                    false => vm.to_string(key).map(Value::from),
                }),
            };
            vm.record_operator(point, Seen::of(value), Seen::empty(), result);
            result
        })
    }

    /// Whether iterating `value` is sure to be the same as reading it by index up to its length.
    #[inline]
    pub fn is_pristine_array(&self, value: Value) -> bool {
        self.object_of_kind(value, CellKind::Array).is_some_and(|array| {
            let (realm, kind) = (self.realm(self.realm), self.elements_kind(array));
            let iterates_as_built_in = || {
                self.prototype_of(array).is_some_and(|parent| Some(parent) == realm.existing(Intrinsic::ArrayPrototype))
                    && self.own_property(array, Key::SYMBOL_ITERATOR).is_none()
            };
            self.is_intact(Protector::ArrayIteration)
                && kind.is_dense()
                && (realm.array_shapes[kind as usize] == Some(self[array].shape()) || iterates_as_built_in())
        })
    }
}
