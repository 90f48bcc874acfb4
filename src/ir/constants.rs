//! Ties types and constant nodes to the heap's values.

use super::{Graph, NodeId, Operator, Rep, Type};
use crate::heap::{Heap, Kinds, Value};

/// Each kind of value with the type of all that it can hold.
const KIND_TYPES: [(Kinds, Type); 11] = [
    (Kinds::DOUBLE, Type::NUMBER),
    (Kinds::INT32, Type::SIGNED32),
    (Kinds::UNDEFINED, Type::UNDEFINED),
    (Kinds::NULL, Type::NULL),
    (Kinds::BOOLEAN, Type::BOOLEAN),
    (Kinds::HOLE, Type::HOLE),
    (Kinds::STRING, Type::STRING),
    (Kinds::SYMBOL, Type::SYMBOL),
    (Kinds::BIGINT, Type::BIGINT),
    (Kinds::OBJECT, Type::RECEIVER),
    (Kinds::INTERNAL, Type::INTERNAL),
];

impl Type {
    /// The narrowest type that holds `value`.
    pub fn of_value(heap: &Heap, value: Value) -> Type {
        match value.as_object() {
            Some(object) => Type::of_object(object, heap[object].kind().is_callable()),
            None => Type::of_primitive(value),
        }
    }

    fn of_primitive(value: Value) -> Type {
        if let Some(number) = value.as_number() {
            Type::of_number(number)
        } else if let Some(truth) = value.as_boolean() {
            if truth { Type::TRUE } else { Type::FALSE }
        } else {
            Type::of_kinds(value.kind())
        }
    }

    /// All values that can be tagged as one of `kinds`.
    pub fn of_kinds(kinds: Kinds) -> Type {
        KIND_TYPES.iter().filter(|(kind, _)| kinds.contains(*kind)).fold(Type::NONE, |all, (_, ty)| all.union(*ty))
    }

    /// The tags that a boxed value of this type may have.
    pub fn kinds(self) -> Kinds {
        let kinds: Kinds = KIND_TYPES.iter().filter(|(_, ty)| self.maybe(*ty)).map(|(kind, _)| *kind).collect();
        match self.intersect(Type::NUMBER) {
            numbers if numbers.is(Type::SIGNED32) => kinds - Kinds::DOUBLE,
            _ => kinds,
        }
    }

    /// The type of a boxed value that has both types. Where only the two together rule out all numbers but int32s,
    /// it may already be boxed as a double, and so keeps this one.
    pub fn intersect_boxed(self, other: Type) -> Type {
        let both = self.intersect(other);
        if both.kinds().contains(self.kinds() & other.kinds() & Kinds::DOUBLE) { both } else { self }
    }

    /// The value, if this type has no other.
    pub fn only_value(self) -> Option<Value> {
        if self.is_plainly_many() {
            return None;
        }
        let oddballs = [
            (Type::UNDEFINED, Value::UNDEFINED),
            (Type::NULL, Value::NULL),
            (Type::TRUE, Value::TRUE),
            (Type::FALSE, Value::FALSE),
            (Type::HOLE, Value::HOLE),
        ];
        let object = || self.only_object().filter(|_| self.is(Type::RECEIVER)).map(Value::object);
        let oddball = || oddballs.into_iter().find(|(ty, _)| *ty == self).map(|(_, value)| value);
        self.only_number().map(Value::number).or_else(object).or_else(oddball)
    }
}

impl Rep {
    /// How a boxed value of one of `kinds` can be read without a test.
    pub fn of_kinds(kinds: Kinds) -> Rep {
        match kinds {
            Kinds::INT32 => Rep::Int32,
            Kinds::DOUBLE => Rep::Float64,
            Kinds::STRING => Rep::STRING,
            Kinds::OBJECT => Rep::OBJECT,
            _ => Rep::Tagged,
        }
    }
}

impl Graph {
    /// The one node for the constant `value`.
    pub fn value_constant(&mut self, heap: &Heap, value: Value) -> NodeId {
        match value.is_object() {
            true => self.constant(Operator::HeapConstant(value), Type::of_value(heap, value)),
            false => self.primitive_constant(value),
        }
    }

    /// The same for a value that is no object, which needs no look at the heap.
    pub fn primitive_constant(&mut self, value: Value) -> NodeId {
        match value.as_number() {
            Some(number) => self.number(number),
            None => self.constant(Operator::HeapConstant(value), Type::of_primitive(value)),
        }
    }
}
