//! Rest parameters and `arguments`, made from the list with which a function was entered.

use crate::heap::{Array, Attributes, CellKind, ElementsKind, Gc, Key, Object, Value};
use crate::runtime::{Intrinsic, Vm};

impl Vm {
    /// It has the kind of every list of arguments, so that an inlined call makes the same array.
    pub(super) fn create_rest(&mut self, list: Gc<Array>, start: u32) -> Value {
        let (shape, length) = (self.plain_array_shape(ElementsKind::PackedAny), self[list].length);
        self.new_array_slice(shape, list, start.min(length)..length).into()
    }

    /// An `arguments` object that aliases nothing. Only a sloppy one has a `callee`.
    pub(super) fn create_arguments(&mut self, list: Gc<Array>, callee: Option<Value>) -> Gc<Object> {
        let template = self.arguments_template(callee.is_none());
        self.copy_arguments_template(template, list, callee)
    }

    /// An object like `template`, with the values in `list`.
    pub(in crate::runtime) fn copy_arguments_template(
        &mut self,
        template: Gc<Object>,
        list: Gc<Array>,
        callee: Option<Value>,
    ) -> Gc<Object> {
        let (shape, length) = (self[template].shape(), self[list].length);
        let object = self.new_object(shape);
        let source = self[list].object.elements;
        self[object].elements = self.copy_list(source, 0..length, length);
        for position in 0..3 {
            let field = self.field_at(shape, position);
            let value = match (position, callee) {
                (0, _) => Value::uint32(length),
                (1, Some(callee)) => callee,
                _ => self.load(template, self[field].place),
            };
            self.initialize_field(object, field, value);
        }
        object
    }

    /// An empty `arguments` object, whose shape all the others share: `length`, `callee`, `Symbol.iterator`.
    pub fn arguments_template(&mut self, is_strict: bool) -> Gc<Object> {
        self.arguments_template_of(CellKind::Arguments, is_strict)
    }

    #[inline]
    pub(in crate::runtime) fn arguments_template_of(&mut self, kind: CellKind, is_strict: bool) -> Gc<Object> {
        let position = if kind == CellKind::MappedArguments { 2 } else { usize::from(is_strict) };
        if let Some(template) = self.realm(self.realm).arguments_templates[position] {
            return template;
        }
        let (prototype, iterate) = (self.intrinsic(Intrinsic::ObjectPrototype), self.original_array_values());
        let (callee, attributes) = if is_strict {
            let thrower = self.intrinsic(Intrinsic::ThrowTypeError).into();
            (self.new_accessor_pair(thrower, thrower), Attributes::ACCESSOR)
        } else {
            (self.intrinsic(Intrinsic::FunctionPrototype).into(), Attributes::HIDDEN)
        };
        let template = self.new_object_of(kind, Some(prototype), 3);
        self.add_property(template, Key::LENGTH, Value::int32(0), Attributes::HIDDEN);
        self.add_property(template, Key::CALLEE, callee, attributes);
        self.add_property(template, Key::SYMBOL_ITERATOR, iterate, Attributes::HIDDEN);
        self.current_realm_mut().arguments_templates[position] = Some(template);
        template
    }
}
