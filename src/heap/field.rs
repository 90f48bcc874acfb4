//! Fields: where a property of some shapes is, and what has ever been stored in it.

use super::{AccessorPair, Attributes, Cause, Cell, CellKind, Function, Gc, Header, Heap, Key, Kinds, Shape, Value};

/// Where a field's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// This many bytes into the object.
    Inline(u16),
    /// At this index of the object's `properties`.
    Outline(u16),
}

/// One property of the shapes that share it, and what has ever been stored in it. It only widens.
///
/// Shapes that share a field share all those before it too, whatever their prototypes.
#[repr(C)]
pub struct Field {
    pub header: Header,
    pub key: Key,
    /// The shape that each object had when it was stored, if there is just one. Trust it only while it is stable.
    pub value_shape: Option<Gc<Shape>>,
    /// Of an accessor: the code of the first getter and setter, which later ones are likely to have too.
    pub accessor_codes: [Option<Gc<Cell>>; 2],
    pub kinds: Kinds,
    /// Whether any object's value was replaced after it was added.
    pub is_overwritten: bool,
    pub attributes: Attributes,
    pub place: Place,
}

impl Heap {
    /// A field that has held nothing yet. Each top-level `let` has one that belongs to no shape.
    pub fn new_field(&mut self, key: Key, attributes: Attributes) -> Gc<Field> {
        let field: Gc<Field> = self.allocate_fixed(CellKind::Field);
        let fresh = &mut self[field];
        (fresh.key, fresh.attributes, fresh.place) = (key, attributes, Place::Outline(0));
        self.pin(field)
    }

    /// Whether storing `value` would teach the field nothing about what it holds.
    #[inline(always)]
    pub fn field_admits(&self, field: Gc<Field>, value: Value) -> bool {
        let field = &self[field];
        field.kinds.intersects(value.kind()) && self.has_shape_if_object(value, field.value_shape)
    }

    #[inline(always)]
    pub(super) fn has_shape_if_object(&self, value: Value, shape: Option<Gc<Shape>>) -> bool {
        match (shape, value.as_object()) {
            (Some(shape), Some(object)) => self[object].shape() == shape,
            _ => true,
        }
    }

    /// Widens `field` for its first value in some object or binding.
    #[inline(always)]
    pub fn note_initialization(&mut self, field: Gc<Field>, value: Value) {
        if !self.field_admits(field, value) {
            self.widen_field(field, value);
        }
    }

    /// Widens `field` for a value that replaces another.
    #[inline(always)]
    pub fn note_overwrite(&mut self, field: Gc<Field>, value: Value) {
        self.note_replacement(field);
        self.note_initialization(field, value);
    }

    /// Notes that some object's value for `field` is not its only one.
    #[inline(always)]
    pub(super) fn note_replacement(&mut self, field: Gc<Field>) {
        if !self[field].is_overwritten {
            self.mark_overwritten(field);
        }
    }

    #[cold]
    fn mark_overwritten(&mut self, field: Gc<Field>) {
        self[field].is_overwritten = true;
        self.invalidate(field, |heap| Cause::FieldOverwritten { name: heap.explained_key(heap[field].key) });
    }

    #[cold]
    fn widen_field(&mut self, field: Gc<Field>, value: Value) {
        let Field { key, kinds: from, .. } = self[field];
        let mut to = from | value.kind();
        // Code may box an integer either way. Only a field of nothing but doubles is read without a test.
        if to.contains(Kinds::DOUBLE) && to != Kinds::DOUBLE {
            to |= Kinds::INT32;
        }
        self[field].kinds = to;
        if self[field].attributes.contains(Attributes::ACCESSOR)
            && let Some(pair) = value.as_internal::<AccessorPair>()
        {
            let closures = [self[pair].getter, self[pair].setter]
                .map(|function| function.as_object().filter(|&function| self[function].kind() == CellKind::Closure));
            self[field].accessor_codes = closures.map(|closure| self[closure?.cast::<Function>()].code);
        }
        if let Some(object) = value.as_object() {
            let shape = self[object].shape();
            self[field].value_shape = (from != to && self[shape].is_stable).then_some(shape);
        }
        self.invalidate(field, |heap| match heap.explained_key(key) {
            name if from == to => Cause::FieldShapeChanged { name },
            name => Cause::FieldWidened { name, from, to },
        });
    }
}
