//! What each pure operator means, on boxed values.

use super::{Opcode, Operator, Rep};
use crate::heap::Value;
use crate::runtime::{Vm, number};

impl Opcode {
    /// Whether [`meaning`] covers it.
    pub fn has_meaning(self) -> bool {
        matches!(self, Opcode::JSToBoolean | Opcode::BooleanNot | Opcode::TypeOf | Opcode::ObjectIs | Opcode::Select)
    }
}

/// The value of `op` on `inputs`, or `None` if it deoptimizes.
pub fn meaning(vm: &mut Vm, op: Operator, inputs: &[Value]) -> Option<Value> {
    Some(match op {
        Operator::JSToBoolean => vm.to_boolean(inputs[0]).into(),
        Operator::BooleanNot => (inputs[0] != Value::TRUE).into(),
        Operator::TypeOf => vm.type_of(inputs[0]).into(),
        Operator::ObjectIs(test) => vm.passes_test(inputs[0], test).into(),
        Operator::Select => inputs[if inputs[0] == Value::TRUE { 1 } else { 2 }],
        _ => return None,
    })
}

/// `value` as a node that is held as `rep` reads it.
pub fn held_as(rep: Rep, value: Value) -> Value {
    match (rep, value.as_number()) {
        (Rep::Int32, Some(double)) => Value::int32(number::to_int32(double)),
        (Rep::Uint32, Some(double)) => Value::uint32(number::to_int32(double) as u32),
        (Rep::Float64, Some(double)) => Value::canonical_double(double),
        _ => value,
    }
}
