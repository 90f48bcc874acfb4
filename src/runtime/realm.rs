//! Realms: a global object, the top-level lexical bindings, and the standard library as far as it was needed.

use rustc_hash::FxHashMap;
use strum::EnumCount;

use super::intrinsics::RecentEvals;
use super::{Intrinsic, JsResult, SharedCode, Vm};
use crate::heap::{Array, CellKind, Context, ElementsKind, Field, Function, Gc, Key, Object, Shape, Tracer, Value};

/// Names one of a [`Vm`]'s realms, which live as long as it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RealmId(u32);

impl RealmId {
    /// The realm that a [`Vm`] starts with.
    pub const FIRST: RealmId = RealmId(0);
}

/// A top-level `let`, `const` or `class`. Its slot holds the hole until it is initialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalLexical {
    /// The script context.
    pub context: Gc<Context>,
    pub slot: u32,
    /// What it has held. A `const` is not writable.
    pub field: Gc<Field>,
}

/// One global environment.
pub struct Realm {
    pub native_context: Gc<Context>,
    pub(super) lexicals: FxHashMap<Key, GlobalLexical>,
    pub(super) intrinsics: [Option<Gc<Object>>; Intrinsic::COUNT],
    pub array_shapes: [Option<Gc<Shape>>; ElementsKind::DENSE.len()],
    object_shape: Option<Gc<Shape>>,
    /// What regular expressions remember between matches.
    pub regexp_memory: Option<Gc<crate::heap::Cell>>,
    pub(super) recent_evals: RecentEvals,
    /// For sloppy code, for strict code, and for parameters that are aliased.
    pub(super) arguments_templates: [Option<Gc<Object>>; 3],
    /// For bound functions and then proxies, each without and with `new`.
    pub(super) forwarding_codes: [Option<Gc<SharedCode>>; 4],
}

impl Realm {
    /// The slot of a native context that holds the global object.
    pub const GLOBAL_OBJECT_SLOT: u32 = 1;
    const ID_SLOT: u32 = 0;

    pub fn global_object(&self) -> Gc<Object> {
        self.existing(Intrinsic::Global).expect("a realm is made with its global object")
    }

    /// An object of the library, if it has been needed yet.
    #[inline(always)]
    pub fn existing(&self, intrinsic: Intrinsic) -> Option<Gc<Object>> {
        self.intrinsics[intrinsic as usize]
    }

    /// The top-level `let`, `const` or `class` of this name.
    pub fn lexical(&self, name: Key) -> Option<GlobalLexical> {
        self.lexicals.get(&name).copied()
    }

    pub(super) fn trace(&self, tracer: &mut Tracer) {
        tracer.cell(self.native_context);
        for lexical in self.lexicals.values() {
            tracer.cell(lexical.context);
            tracer.cell(lexical.field);
        }
        self.intrinsics.iter().for_each(|&object| tracer.optional(object));
        self.array_shapes.iter().for_each(|&shape| tracer.optional(shape));
        self.arguments_templates.iter().for_each(|&template| tracer.optional(template));
        self.forwarding_codes.iter().for_each(|&code| tracer.optional(code));
        tracer.optional(self.object_shape);
        tracer.optional(self.regexp_memory);
        self.recent_evals.trace(tracer);
    }
}

impl Vm {
    /// Adds a realm.
    pub fn create_realm(&mut self) -> RealmId {
        let id = RealmId(self.realms.len() as u32);
        self.in_realm(id, |vm| {
            vm.scope(|vm| {
                let native_context = vm.new_native_context(2);
                vm.realms.push(Realm {
                    native_context,
                    lexicals: FxHashMap::default(),
                    intrinsics: [None; Intrinsic::COUNT],
                    array_shapes: Default::default(),
                    object_shape: None,
                    regexp_memory: None,
                    recent_evals: RecentEvals::default(),
                    arguments_templates: Default::default(),
                    forwarding_codes: Default::default(),
                });
                let global = vm.make_global_object();
                vm.set_context_slot(native_context, Realm::ID_SLOT, Value::int32(id.0 as i32));
                vm.set_context_slot(native_context, Realm::GLOBAL_OBJECT_SLOT, global.into());
            });
        });
        id
    }

    /// Runs `work` with another current realm.
    #[inline]
    pub fn in_realm<T>(&mut self, realm: RealmId, work: impl FnOnce(&mut Vm) -> T) -> T {
        let previous = std::mem::replace(&mut self.realm, realm);
        let result = work(self);
        self.realm = previous;
        result
    }

    #[inline(always)]
    pub fn realm(&self, id: RealmId) -> &Realm {
        &self.realms[id.0 as usize]
    }

    #[inline(always)]
    pub fn current_realm_mut(&mut self) -> &mut Realm {
        &mut self.realms[self.realm.0 as usize]
    }

    pub(super) fn realm_of_global(&self, global: Gc<Object>) -> RealmId {
        let position = self.realms.iter().position(|realm| realm.global_object() == global);
        RealmId(position.expect("only a realm has a global object") as u32)
    }

    /// The current realm's global object.
    pub fn global_object(&self) -> Gc<Object> {
        self.realm(self.realm).global_object()
    }

    /// An object of the current realm's library, which is installed if this is its first use. No code runs.
    #[inline(always)]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic) -> Gc<Object> {
        self.realm(self.realm).existing(intrinsic).unwrap_or_else(|| self.install(intrinsic))
    }

    /// The prototype for an object that `new_target` constructs: its `prototype`, or else its realm's `fallback`.
    /// In a call without `new` it is the current realm's `fallback`.
    #[inline(always)]
    pub fn prototype_from_constructor(&mut self, new_target: Value, fallback: Intrinsic) -> JsResult<Gc<Object>> {
        // A constructor written in Rust keeps its `prototype`, which cannot change, as its data.
        let native = self.object_of_kind(new_target, CellKind::NativeFunction);
        match native.and_then(|native| self[native.cast::<Function>()].data) {
            Some(prototype) => Ok(prototype.cast()),
            None => self.read_prototype(new_target, fallback),
        }
    }

    fn read_prototype(&mut self, new_target: Value, fallback: Intrinsic) -> JsResult<Gc<Object>> {
        let Some(constructor) = self.as_callable(new_target) else { return Ok(self.intrinsic(fallback)) };
        if let Some(prototype) = self.get_cached(new_target, Key::PROTOTYPE)?.as_object() {
            return Ok(prototype);
        }
        let realm = self.realm_of_function(constructor)?;
        Ok(self.in_realm(realm, |vm| vm.intrinsic(fallback)))
    }

    /// The shape of the current realm's plain arrays with a dense kind of elements.
    #[inline]
    pub fn plain_array_shape(&mut self, kind: ElementsKind) -> Gc<Shape> {
        self.realm(self.realm).array_shapes[kind as usize].unwrap_or_else(|| {
            let prototype = self.intrinsic(Intrinsic::ArrayPrototype);
            let shape = self.heap.array_shape(Some(prototype), kind);
            *self.current_realm_mut().array_shapes[kind as usize].insert(shape)
        })
    }

    /// A plain array of `values`.
    #[inline]
    pub fn new_array(&mut self, values: &[Value]) -> Gc<Array> {
        let shape = self.plain_array_shape(ElementsKind::for_values(values));
        self.new_array_with_shape(shape, values, None)
    }

    /// The same for values that are not all numbers, and of which none is the hole.
    #[inline(always)]
    pub fn new_array_of_cells(&mut self, values: &[Value]) -> Gc<Array> {
        let shape = self.plain_array_shape(ElementsKind::PackedAny);
        self.new_array_with_shape(shape, values, None)
    }

    /// What `{}` makes.
    #[inline]
    pub fn new_plain_object(&mut self) -> Gc<Object> {
        let shape = self.realm(self.realm).object_shape.unwrap_or_else(|| {
            let shape = self.plain_object_shape(0);
            *self.current_realm_mut().object_shape.insert(shape)
        });
        self.new_object(shape)
    }

    /// The shape of an object literal that lists `capacity` properties.
    pub fn plain_object_shape(&mut self, capacity: u32) -> Gc<Shape> {
        /// An empty literal is likely to be given properties later.
        const ROOM_IN_EMPTY_LITERAL: u32 = 4;
        let prototype = self.intrinsic(Intrinsic::ObjectPrototype);
        self.root_shape(CellKind::Object, Some(prototype), if capacity == 0 { ROOM_IN_EMPTY_LITERAL } else { capacity })
    }
}
