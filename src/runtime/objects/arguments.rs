//! `arguments` objects, whose elements may alias parameters.
//!
//! A mapped one hides a list: the context, then for each argument the number of its slot, or the hole. Its
//! elements count as sparse, so that no cache reads them, but stay in a list until one is written.

use smallvec::SmallVec;

use crate::heap::{Array, CellKind, Context, Gc, Key, Object, Value, ValueList, Wrapper};
use crate::runtime::{Intrinsic, Vm};

impl Vm {
    /// An `arguments` object of the values in `list`. Its element number `n` aliases the slot `slots[n]` of `context`,
    /// unless that is negative.
    pub fn new_mapped_arguments(
        &mut self,
        list: Gc<Array>,
        callee: Value,
        context: Value,
        slots: &[Value],
    ) -> Gc<Object> {
        let length = self[list].length;
        let aliases = self.new_list(1 + length.min(slots.len() as u32));
        self.set_list_value(aliases, 0, context);
        for (position, slot) in (1..=length).zip(slots) {
            let slot = slot.normalized().as_int32().filter(|&slot| slot >= 0);
            self.set_list_value(aliases, position, slot.map_or(Value::HOLE, Value::int32));
        }
        let template = self.arguments_template_of(CellKind::MappedArguments, false);
        let object = self.copy_arguments_template(template, list, Some(callee));
        self[object.cast::<Wrapper>()].value = Value::internal(aliases);
        object
    }

    /// The elements of `arguments` or of a plain object, if it has a `length` and that many lie in a row. They are not
    /// pinned.
    #[inline]
    pub fn listed_elements(&self, object: Gc<Object>) -> Option<SmallVec<[Value; 8]>> {
        let (kind, list) = (self[object].kind(), self[object].elements);
        let is_plain = matches!(kind, CellKind::Object | CellKind::Arguments | CellKind::MappedArguments);
        let length = self
            .named_property(object, Key::LENGTH)
            .filter(|_| is_plain && self.kind_of(list) == CellKind::ValueList)?;
        let stored = self.list(list).get(..usize::try_from(length.value.as_int32()?).ok()?)?;
        let mut values = (!stored.contains(&Value::HOLE)).then(|| SmallVec::from_slice(stored))?;
        if kind == CellKind::MappedArguments {
            for (index, value) in (0..).zip(&mut values) {
                if let Some((context, slot)) = self.aliased_parameter(object, Key::index(index)) {
                    *value = self.context_slot(context, slot);
                }
            }
        }
        Some(values)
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
