//! `arguments` objects, whose elements may alias parameters.
//!
//! A mapped one hides a list: the context, then for each argument the number of its slot, or the hole.

use crate::heap::{Attributes, CellKind, Context, Gc, Key, Object, Value, ValueList};
use crate::runtime::{Intrinsic, Vm};

impl Vm {
    /// An `arguments` object whose element number `n` aliases the slot `slots[n]` of `context`.
    pub fn new_mapped_arguments(
        &mut self,
        values: &[Value],
        callee: Value,
        context: Gc<Context>,
        slots: &[Option<u32>],
    ) -> Gc<Object> {
        let aliases = slots.iter().take(values.len()).map(|slot| slot.map_or(Value::HOLE, Value::uint32));
        let aliases = self.new_list_from(&std::iter::once(Value::internal(context)).chain(aliases).collect::<Vec<_>>());
        let prototype = self.intrinsic(Intrinsic::ObjectPrototype);
        let iterate = self.original_array_values();
        let object = self.new_wrapper(CellKind::MappedArguments, Some(prototype), Value::internal(aliases));
        for (index, &value) in (0..).zip(values) {
            self.add_property(object, Key::index(index), value, Attributes::DEFAULT);
        }
        for (key, value) in [(Key::LENGTH, values.len().into()), (Key::CALLEE, callee), (Key::SYMBOL_ITERATOR, iterate)]
        {
            self.add_property(object, key, value, Attributes::HIDDEN);
        }
        object
    }

    /// `Array.prototype.values` as the library made it, which `arguments` objects iterate with.
    pub fn original_array_values(&mut self) -> Value {
        let (array, key) = (self.intrinsic(Intrinsic::Array), self.internal_key("values"));
        self.own_property(array, key).map_or(Value::UNDEFINED, |property| property.value)
    }

    fn alias_place(&self, object: Gc<Object>, key: Key) -> Option<(Gc<ValueList>, u32)> {
        let position = key.as_index().filter(|_| self[object].kind() == CellKind::MappedArguments)? + 1;
        let aliases: Gc<ValueList> = self.wrapped_value(object).as_internal()?;
        (position < self[aliases].capacity()).then_some((aliases, position))
    }

    /// The context and the slot that `object[key]` aliases.
    pub(super) fn aliased_parameter(&self, object: Gc<Object>, key: Key) -> Option<(Gc<Context>, u32)> {
        let (aliases, position) = self.alias_place(object, key)?;
        let aliases = self.list(aliases);
        Some((aliases[0].as_internal()?, aliases[position as usize].as_int32()? as u32))
    }

    pub(super) fn end_alias(&mut self, object: Gc<Object>, key: Key) {
        if let Some((aliases, position)) = self.alias_place(object, key) {
            self.set_list_value(aliases, position, Value::HOLE);
        }
    }
}
