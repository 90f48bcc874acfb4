//! Shapes and the transitions between them.

use super::{Cause, CellKind, ElementsKind, Field, Gc, Header, Heap, Key, Kinds, Object, Place, Table, Value};

/// The internal slot that says where a generator or an async function goes on. The record that has it is the engine's
/// own, so explanations do not spell out its shape.
pub const RESUME_POINT: &str = "resumePoint";

bitflags::bitflags! {
    /// The attributes of a property.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct Attributes: u8 {
        /// Never set on an accessor.
        const WRITABLE = 1;
        const ENUMERABLE = 2;
        const CONFIGURABLE = 4;
        /// The stored value is an internal `AccessorPair`.
        const ACCESSOR = 8;
        /// The stored value is a token, from which the runtime makes the real one. Only in watched objects.
        const LAZY = 16;
    }
}

impl Attributes {
    /// What assignment gives a new property.
    pub const DEFAULT: Attributes = Attributes::HIDDEN.union(Attributes::ENUMERABLE);
    /// What methods have: writable and configurable, but not enumerable.
    pub const HIDDEN: Attributes = Attributes::WRITABLE.union(Attributes::CONFIGURABLE);
}

/// How an object keeps its named properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Storage {
    /// In slots that the shape describes.
    Fields,
    /// In a hash table.
    Dictionary,
    /// In property cells. The shape belongs to one object.
    Watched,
}

bitflags::bitflags! {
    /// Facts that hold for every object of a shape.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct ShapeFlags: u8 {
        const NOT_EXTENSIBLE = 1;
        /// An array whose `length` is not writable.
        const READ_ONLY_LENGTH = 2;
        /// A function whose `length`, `name` and `prototype` are yet to be made.
        const LAZY_FUNCTION = 4;
        /// The empty object that a generator inherits from until its function's `prototype` is made. No script sees it.
        const STAND_IN = 8;
    }
}

/// What objects of the same make have in common.
#[repr(C)]
pub struct Shape {
    pub header: Header,
    pub prototype: Option<Gc<Object>>,
    pub kind: CellKind,
    pub elements_kind: ElementsKind,
    pub storage: Storage,
    pub flags: ShapeFlags,
    /// No object has ever left this shape.
    pub is_stable: bool,
    /// In a root: how many inline slots new objects get.
    pub inline_capacity: u8,
    /// In a root: how many inline slots any shape of the tree uses.
    pub(super) inline_used: u8,
    /// In a root: how many more objects get spare slots.
    pub slack_countdown: u8,
    pub field_count: u16,
    pub(super) transition_count: u16,
    /// Maps keys to fields. Shapes along a path share it, each using the first `field_count` entries.
    pub(super) fields: Option<Gc<Table>>,
    pub(super) parent: Option<Gc<Shape>>,
    pub(super) root: Gc<Shape>,
    /// The one object of a watched shape.
    pub owner: Option<Gc<Object>>,
    /// The names of its enumerable fields, once `for`-`in` has needed them. No script sees the array.
    pub enumerated: Option<Gc<super::Array>>,
    /// The owner was found to have no enumerable property, and has been given none since.
    pub has_nothing_enumerable: bool,
    /// Its objects are extensible, and all their properties can be deleted, but for an array's writable `length`.
    pub is_unrestricted: bool,
    /// The transition that was taken last, which spares the hash lookup. For a prototype it leads to a root.
    pub(super) last_edge: Edge,
    pub(super) last_target: Option<Gc<Shape>>,
    /// The owner is the prototype of something.
    pub(super) is_prototype: bool,
    /// Arrays that are not sparse may inherit from the owner.
    pub(super) is_above_arrays: bool,
    /// A cache has looked past the owner, for a key that it did not have.
    pub(super) was_walked: bool,
    /// The protectors that break if the owner's prototype changes.
    pub(super) protects: u16,
    /// The first fields, so that generated code can test for one.
    pub leading_fields: [Option<Gc<Field>>; Shape::LEADING_FIELDS],
}

impl Shape {
    pub const LEADING_FIELDS: usize = 16;
    /// Where generated code finds the table of fields.
    pub const FIELDS_OFFSET: usize = std::mem::offset_of!(Shape, fields);
    pub const MAX_INLINE_SLOTS: u32 = 128;
    const MAX_FIELDS: u16 = 1024;
    const MAX_TRANSITIONS: u16 = 512;
    const SPARE_SLOTS: u32 = 8;
    const OBJECTS_WITH_SPARE_SLOTS: u8 = 8;

    #[inline(always)]
    pub fn is_extensible(&self) -> bool {
        !self.flags.contains(ShapeFlags::NOT_EXTENSIBLE)
    }
}

/// The label of a transition.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Edge(u64);

impl Edge {
    /// From a prototype to the root that tracks the slack of its constructor's instances.
    const INSTANCE: Edge = Edge(4 << 56);

    #[inline(always)]
    fn add(key: Key, attributes: Attributes) -> Edge {
        Edge(1 << 56 | u64::from(attributes.bits()) << 32 | u64::from(key.raw().payload()))
    }

    fn remove(key: Key) -> Edge {
        Edge(5 << 56 | u64::from(key.raw().payload()))
    }

    pub(super) fn restrict(removed: Attributes) -> Edge {
        Edge(6 << 56 | u64::from(removed.bits()))
    }

    fn vary(elements_kind: ElementsKind, flags: ShapeFlags) -> Edge {
        Edge(u64::from_le_bytes([elements_kind as u8, flags.bits(), 0, 0, 0, 0, 0, 2]))
    }

    fn root(root: RootShape) -> Edge {
        let RootShape { kind, elements_kind, storage, flags, inline_capacity, .. } = root;
        let (kind, elements_kind) = (kind as u8, elements_kind as u8);
        Edge(u64::from_le_bytes([kind, elements_kind, storage as u8, flags.bits(), inline_capacity, 0, 0, 3]))
    }
}

/// Everything that tells one shape without fields from another.
#[derive(Clone, Copy)]
pub(super) struct RootShape {
    pub prototype: Option<Gc<Object>>,
    pub kind: CellKind,
    pub elements_kind: ElementsKind,
    pub storage: Storage,
    pub flags: ShapeFlags,
    pub inline_capacity: u8,
}

impl RootShape {
    fn new(kind: CellKind, prototype: Option<Gc<Object>>, inline_slots: u32) -> RootShape {
        let elements_kind = match kind {
            CellKind::Array => ElementsKind::PackedInt32,
            _ if kind.has_exotic_elements() => ElementsKind::Sparse,
            _ => ElementsKind::HoleyAny,
        };
        let inline_capacity = inline_slots.min(Shape::MAX_INLINE_SLOTS) as u8;
        RootShape {
            prototype,
            kind,
            elements_kind,
            storage: Storage::Fields,
            flags: ShapeFlags::empty(),
            inline_capacity,
        }
    }
}

impl Heap {
    /// The shape without properties for this class, prototype and number of inline slots.
    #[inline]
    pub fn root_shape(&mut self, kind: CellKind, prototype: Option<Gc<Object>>, inline_slots: u32) -> Gc<Shape> {
        self.shared_root(RootShape::new(kind, prototype, inline_slots))
    }

    /// The shape of arrays without named properties.
    pub fn array_shape(&mut self, prototype: Option<Gc<Object>>, elements_kind: ElementsKind) -> Gc<Shape> {
        self.shared_root(RootShape { elements_kind, ..RootShape::new(CellKind::Array, prototype, 0) })
    }

    /// The shape of arrays that have room for some named properties within themselves.
    pub fn array_shape_with_slots(&mut self, prototype: Gc<Object>, inline_slots: u32) -> Gc<Shape> {
        let root = RootShape::new(CellKind::Array, Some(prototype), inline_slots);
        self.shared_root(RootShape { elements_kind: ElementsKind::PackedAny, ..root })
    }

    /// The shape of functions whose `length`, `name` and `prototype` are made when first needed.
    pub fn lazy_function_shape(&mut self, kind: CellKind, prototype: Option<Gc<Object>>) -> Gc<Shape> {
        self.shared_root(RootShape { flags: ShapeFlags::LAZY_FUNCTION, ..RootShape::new(kind, prototype, 0) })
    }

    /// The shape that a constructor's instances start with. The first few get spare inline slots.
    pub fn instance_shape(&mut self, prototype: Gc<Object>, expected_properties: u32) -> Gc<Shape> {
        if let Some(&shape) = self.transitions.get(&(prototype.offset(), Edge::INSTANCE)) {
            return self.pin(shape);
        }
        let slots = expected_properties + Shape::SPARE_SLOTS;
        let shape = self.new_root(RootShape::new(CellKind::Object, Some(prototype), slots));
        self[shape].inline_used = expected_properties.min(Shape::MAX_INLINE_SLOTS) as u8;
        self[shape].slack_countdown = Shape::OBJECTS_WITH_SPARE_SLOTS;
        self.record_transition(prototype.offset(), Edge::INSTANCE, shape);
        self.pin(shape)
    }

    /// The shape that `Object.create` starts with.
    pub fn heir_shape(&mut self, prototype: Option<Gc<Object>>) -> Gc<Shape> {
        match prototype {
            Some(prototype) => self.instance_shape(prototype, 2),
            None => self.root_shape(CellKind::Object, None, 4),
        }
    }

    /// Whether something inherits from `object`, so that making another heir leaves it as it is.
    pub fn has_heirs(&self, object: Gc<Object>) -> bool {
        self.shape_of(object).is_prototype
    }

    /// Stops giving spare slots to new objects of this shape's tree.
    pub fn finish_slack_tracking(&mut self, shape: Gc<Shape>) {
        let root = self[shape].root;
        if self[root].slack_countdown != 0 {
            let root = &mut self[root];
            root.slack_countdown = 0;
            root.inline_capacity = root.inline_used;
        }
    }

    /// The bytes that a new object of this shape takes. It never grows, and a larger cell does no harm.
    #[inline(always)]
    pub fn instance_size(&self, shape: Gc<Shape>) -> u32 {
        let shape = &self[shape];
        shape.kind.fixed_size() + 8 * u32::from(self[shape.root].inline_capacity)
    }

    /// The shape's field for `key`.
    #[inline]
    pub fn find_field(&self, shape: Gc<Shape>, key: Key) -> Option<Gc<Field>> {
        let shape = &self[shape];
        let table = shape.fields?;
        let entry = self.table_find_key(table, key).filter(|&entry| entry < u32::from(shape.field_count))?;
        self.table_value(table, entry).as_internal()
    }

    /// The shape's field number `position`, in the order in which they were added.
    #[inline]
    pub fn field_at(&self, shape: Gc<Shape>, position: u32) -> Gc<Field> {
        let table = self[shape].fields.expect("the shape has fields");
        Gc::at(self.table_value(table, position).payload())
    }

    /// The shape's fields, in the order in which they were added.
    pub fn fields(&self, shape: Gc<Shape>) -> impl Iterator<Item = Gc<Field>> {
        (0..u32::from(self[shape].field_count)).map(move |position| self.field_at(shape, position))
    }

    /// The field that was added last.
    #[inline]
    pub fn last_field(&self, shape: Gc<Shape>) -> Gc<Field> {
        self.field_at(shape, u32::from(self[shape].field_count) - 1)
    }

    /// The shape that adding `key` has led to before. Its [`Heap::last_field`] is the new one.
    #[inline]
    pub fn find_transition(&self, shape: Gc<Shape>, key: Key, attributes: Attributes) -> Option<Gc<Shape>> {
        self.follow(shape, Edge::add(key, attributes))
    }

    /// The shape that adding `key` leads to, or `None` if the object should become a dictionary.
    #[inline]
    pub fn transition(&mut self, shape: Gc<Shape>, key: Key, attributes: Attributes) -> Option<Gc<Shape>> {
        let edge = Edge::add(key, attributes);
        if self[shape].last_edge == edge {
            return self[shape].last_target;
        }
        let target = self.follow(shape, edge).or_else(|| self.add_transition(shape, key, attributes, &[]))?;
        self.cache_edge(shape, edge, target);
        Some(target)
    }

    /// The same for a plain property, by an instruction that has added it to other shapes, and so led to `precedents`.
    /// If one of those has the same fields, it shares the new one too.
    pub fn transition_like(&mut self, shape: Gc<Shape>, key: Key, precedents: &[Gc<Shape>]) -> Option<Gc<Shape>> {
        if self.find_transition(shape, key, Attributes::DEFAULT).is_none() {
            self.add_transition(shape, key, Attributes::DEFAULT, precedents)?;
        }
        self.transition(shape, key, Attributes::DEFAULT)
    }

    /// The shape with the fields of `shape` but for `key`, or `None` if the object should become a dictionary.
    ///
    /// The first to lose a key does, so an object that serves as a hash table makes no trail of shapes.
    pub(super) fn shape_without(&mut self, shape: Gc<Shape>, key: Key) -> Option<Gc<Shape>> {
        const MAX_MOVED_FIELDS: u16 = 32;
        let Shape { kind, storage, flags, field_count, .. } = self[shape];
        if (kind, storage) != (CellKind::Object, Storage::Fields) || !flags.is_empty() || field_count > MAX_MOVED_FIELDS
        {
            return None;
        }
        let edge = Edge::remove(key);
        let Some(known) = self.follow(shape, edge) else {
            self.leave_shape(shape);
            self.add_edge(shape, edge, shape);
            return None;
        };
        if known != shape {
            return Some(known);
        }
        let position = self.fields(shape).position(|field| self[field].key == key)? as u16;
        let mut target = shape;
        for count in (position..field_count).rev() {
            target = self[target].parent.filter(|&parent| self[parent].field_count == count)?;
        }
        for later in position + 1..field_count {
            let Field { key, attributes, .. } = self[self.field_at(shape, later.into())];
            target = self.transition(target, key, attributes)?;
        }
        self.add_edge(shape, edge, target);
        Some(target)
    }

    /// The shape that differs from `shape` only in its elements kind. Objects may then be moved to it in place.
    pub fn shape_with_elements(&mut self, shape: Gc<Shape>, elements_kind: ElementsKind) -> Gc<Shape> {
        self.vary_shape(shape, elements_kind, self[shape].flags)
    }

    /// The shape that differs from `shape` only in its elements kind and flags. A watched one is copied.
    pub(super) fn vary_shape(&mut self, shape: Gc<Shape>, elements_kind: ElementsKind, flags: ShapeFlags) -> Gc<Shape> {
        if (self[shape].elements_kind, self[shape].flags) == (elements_kind, flags) {
            return shape;
        }
        let edge = Edge::vary(elements_kind, flags);
        if let Some(target) = self.follow(shape, edge) {
            return target;
        }
        self.leave_shape(shape);
        let varied = RootShape { elements_kind, flags, ..self.describe_root(shape) };
        if varied.storage == Storage::Watched {
            return self.copy_watched_shape(shape, varied);
        }
        // Plain arrays and dictionaries go from root to root, so that every order of changes ends at the same shape.
        let is_plain_array = varied.kind == CellKind::Array && self[shape].field_count == 0;
        let target = if is_plain_array || varied.storage == Storage::Dictionary {
            self.shared_root(varied)
        } else {
            self.new_child(shape, varied)
        };
        self.add_edge(shape, edge, target);
        target
    }

    pub(super) fn copy_watched_shape(&mut self, shape: Gc<Shape>, description: RootShape) -> Gc<Shape> {
        let copy = self.new_root(description);
        let Shape { owner, is_prototype, is_above_arrays, was_walked, protects, .. } = self[shape];
        self.use_above_arrays(description.prototype.filter(|_| is_above_arrays));
        let fresh = &mut self[copy];
        fresh.is_above_arrays = is_above_arrays;
        (fresh.owner, fresh.is_prototype, fresh.was_walked, fresh.protects) =
            (owner, is_prototype, was_walked, protects);
        copy
    }

    /// Notes that an object is about to leave `shape`.
    #[inline]
    pub(super) fn leave_shape(&mut self, shape: Gc<Shape>) {
        if self[shape].is_stable {
            self[shape].is_stable = false;
            self.invalidate(shape, |heap| Cause::ShapeLeft { shape: heap.describe_shape(shape) });
        }
    }

    pub(super) fn describe_root(&self, shape: Gc<Shape>) -> RootShape {
        let Shape { prototype, kind, elements_kind, storage, flags, root, .. } = self[shape];
        RootShape { prototype, kind, elements_kind, storage, flags, inline_capacity: self[root].inline_capacity }
    }

    #[inline(always)]
    pub(super) fn shared_root(&mut self, root: RootShape) -> Gc<Shape> {
        let recent = match root.prototype.map(|prototype| self.shape_of(prototype)) {
            Some(owned) => owned.last_target.map(|shape| (owned.last_edge, shape)),
            None => self.recent().orphan,
        };
        let shape = match recent {
            Some((edge, shape)) if edge == Edge::root(root) => shape,
            _ => self.find_or_make_root(root),
        };
        self.pin(shape)
    }

    #[inline(never)]
    fn find_or_make_root(&mut self, root: RootShape) -> Gc<Shape> {
        let (from, edge) = (root.prototype.map_or(0, Gc::offset), Edge::root(root));
        let shape = self.transitions.get(&(from, edge)).copied().unwrap_or_else(|| {
            let shape = self.new_root(root);
            self.record_transition(from, edge, shape);
            shape
        });
        match root.prototype {
            // A prototype is watched, so its shape is its own.
            Some(prototype) => self.cache_edge(self[prototype].shape(), edge, shape),
            None => self.recent().orphan = Some((edge, shape)),
        }
        shape
    }

    #[inline(always)]
    pub(super) fn new_root(&mut self, root: RootShape) -> Gc<Shape> {
        if let Some(prototype) = root.prototype {
            self.use_as_prototype(prototype);
            self.use_above_arrays(
                root.prototype.filter(|_| root.kind == CellKind::Array && root.elements_kind != ElementsKind::Sparse),
            );
        }
        let shape: Gc<Shape> = self.allocate_fixed(CellKind::Shape);
        let fresh = &mut self[shape];
        (fresh.prototype, fresh.kind, fresh.elements_kind) = (root.prototype, root.kind, root.elements_kind);
        (fresh.storage, fresh.flags, fresh.inline_capacity) = (root.storage, root.flags, root.inline_capacity);
        (fresh.root, fresh.is_stable) = (shape, true);
        fresh.is_unrestricted =
            root.storage == Storage::Fields && root.flags.is_empty() && root.elements_kind.is_dense();
        shape
    }

    fn new_child(&mut self, parent: Gc<Shape>, description: RootShape) -> Gc<Shape> {
        let child = self.new_root(description);
        let Shape { root, fields, field_count, is_unrestricted, leading_fields, .. } = self[parent];
        let fresh = &mut self[child];
        fresh.is_unrestricted &= is_unrestricted;
        fresh.leading_fields = leading_fields;
        (fresh.parent, fresh.root, fresh.fields, fresh.field_count) = (Some(parent), root, fields, field_count);
        child
    }

    #[cold]
    fn add_transition(
        &mut self,
        shape: Gc<Shape>,
        key: Key,
        attributes: Attributes,
        precedents: &[Gc<Shape>],
    ) -> Option<Gc<Shape>> {
        let Shape { field_count, transition_count, kind, root, fields, storage, .. } = self[shape];
        if storage != Storage::Fields || field_count >= Shape::MAX_FIELDS || transition_count >= Shape::MAX_TRANSITIONS
        {
            return None;
        }
        self.leave_shape(shape);
        self[shape].transition_count += 1;

        let place = match field_count.checked_sub(u16::from(self[root].inline_capacity)) {
            Some(index) => Place::Outline(index),
            None => {
                self[root].inline_used = self[root].inline_used.max(field_count as u8 + 1);
                Place::Inline(kind.fixed_size() as u16 + 8 * field_count)
            }
        };
        let last = |shape: Gc<Shape>| (self[shape].field_count > 0).then(|| self.last_field(shape));
        let shared =
            precedents.iter().filter(|&&other| self[other].parent.is_some_and(|from| last(from) == last(shape)));
        let shared = shared
            .map(|&other| self.last_field(other))
            .find(|&field| (self[field].key, self[field].attributes, self[field].place) == (key, attributes, place));
        let field = shared.unwrap_or_else(|| {
            let field = self.new_field(key, attributes);
            self[field].place = place;
            if key.as_symbol().is_some_and(|symbol| self[symbol].holds_anything) {
                (self[field].kinds, self[field].is_overwritten) = (Kinds::all() - Kinds::HOLE - Kinds::INTERNAL, true);
            }
            field
        });

        let table = match fields {
            Some(table) if self[table].len() == u32::from(field_count) => table,
            _ => {
                let table = self.new_table(u32::from(field_count) + 1);
                for position in 0..u32::from(field_count) {
                    let earlier = self.field_at(shape, position);
                    self.table_add_key(table, self[earlier].key, Value::internal(earlier), Attributes::empty());
                }
                table
            }
        };
        self.table_add_key(table, key, Value::internal(field), Attributes::empty());

        let child = self.new_child(shape, self.describe_root(shape));
        (self[child].fields, self[child].field_count) = (Some(table), field_count + 1);
        self[child].is_unrestricted &= attributes.contains(Attributes::CONFIGURABLE);
        if let Some(leading) = self[child].leading_fields.get_mut(usize::from(field_count)) {
            *leading = Some(field);
        }
        self.record_transition(shape.offset(), Edge::add(key, attributes), child);
        Some(child)
    }

    #[inline]
    pub(super) fn follow(&self, shape: Gc<Shape>, edge: Edge) -> Option<Gc<Shape>> {
        match &self[shape] {
            cached if cached.last_edge == edge => cached.last_target,
            stable if stable.is_stable => None,
            _ => self.transitions.get(&(shape.offset(), edge)).copied(),
        }
    }

    fn cache_edge(&mut self, shape: Gc<Shape>, edge: Edge, target: Gc<Shape>) {
        let shape = &mut self[shape];
        (shape.last_edge, shape.last_target) = (edge, Some(target));
    }

    /// Remembers a transition from a shape that has been left.
    pub(super) fn add_edge(&mut self, shape: Gc<Shape>, edge: Edge, target: Gc<Shape>) {
        self.record_transition(shape.offset(), edge, target);
        self.cache_edge(shape, edge, target);
    }

    fn record_transition(&mut self, from: u32, edge: Edge, target: Gc<Shape>) {
        self.transitions.insert((from, edge), target);
        self.keep_until_full_collection(target.offset());
        self.keep_until_full_collection(from);
    }

    /// A shape as explanations show it, such as `{x, y}` or `Array of packed int32`.
    pub fn describe_shape(&self, shape: Gc<Shape>) -> String {
        const SHOWN: usize = 6;
        let is_resume_point = |key| self.is_private(key) && self.key_text(key) == RESUME_POINT;
        if self.fields(shape).take(SHOWN).any(|field| is_resume_point(self[field].key)) {
            return "(coroutine state)".to_owned();
        }
        let Shape { kind, elements_kind, storage, field_count, .. } = self[shape];
        let mut names: Vec<String> =
            self.fields(shape).take(SHOWN).map(|field| self.explained_key(self[field].key)).collect();
        if usize::from(field_count) > SHOWN {
            names.push("…".to_owned());
        }
        let class = match kind {
            CellKind::Array => format!("Array of {elements_kind}"),
            _ => kind.name().to_owned(),
        };
        match storage {
            Storage::Dictionary => format!("dictionary {class}"),
            Storage::Watched => format!("watched {class}"),
            Storage::Fields if kind == CellKind::Object => format!("{{{}}}", names.join(", ")),
            Storage::Fields if names.is_empty() => class,
            Storage::Fields => format!("{class} {{{}}}", names.join(", ")),
        }
    }
}

impl Shape {
    /// Forgets the cached transition, which must not keep its target alive through a full collection.
    pub(super) fn forget_last_edge(&mut self) {
        (self.last_edge, self.last_target) = (Edge(0), None);
    }
}
