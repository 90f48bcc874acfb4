//! Installs the families of the standard library in a realm, each when it is first needed.

use std::rc::Rc;

use super::family::{Content, Implementation};
use super::{Body, Builtin, Family, Intrinsic, Library, Member, Vm};
use crate::bytecode::{FunctionCode, Source, compile_builtin};
use crate::heap::{Attributes, CellKind, Function, Gc, Key, Object, ShapeFlags, Value};

/// In the token of a lazy global: not one of the family's `globals`, but its constructor or namespace.
const MAIN_OBJECT: usize = 0xFFFF;

/// The text of the top-level `function` of `file`.
fn find_function(file: &'static str, function: &str) -> Option<&'static str> {
    let heading = format!(" {function}(");
    let start = memchr::memmem::find_iter(file.as_bytes(), heading.as_bytes()).find_map(|name| {
        let before = &file[..name];
        before.strip_suffix("\nfunction").or_else(|| before.strip_suffix("\nfunction*")).map(str::len)
    })?;
    let rest = &file[start + 1..];
    let mut lines = rest.split_inclusive('\n');
    let first = lines.next()?;
    let mut length = first.len();
    if !first.trim_end().ends_with('}') {
        lines.find(|line| {
            length += line.len();
            line.trim_end() == "}"
        })?;
    }
    Some(&rest[..length])
}

/// The symbol that is `Symbol`'s property `name`.
pub(super) fn well_known_symbol(name: &str) -> Key {
    Key::well_known_symbols().find(|(known, _)| *known == name).expect("a well-known symbol").1
}

/// Compiles one function of a builtin's source.
pub(super) fn compile(library: &Library, files: &'static [&'static str], function: &'static str) -> Rc<FunctionCode> {
    let others = library.families.iter().flat_map(|family| family.sources);
    let text = files.iter().chain(others).find_map(|file| find_function(file, function));
    let text = text.unwrap_or_else(|| panic!("no builtin source defines `{function}`"));
    compile_builtin(Rc::new(Source::builtin(function, text)))
        .unwrap_or_else(|error| panic!("the builtin `{function}` does not compile: {}", error.message))
}

impl Vm {
    pub(super) fn make_global_object(&mut self) -> Gc<Object> {
        let prototype = self.intrinsic(Intrinsic::ObjectPrototype);
        let global = self.new_object_of(CellKind::Global, Some(prototype), 0);
        self.register(Intrinsic::Global, global);
        for (family_index, family) in self.library.families.iter().enumerate() {
            let main = family.main.filter(|_| family.is_global).map(|main| (MAIN_OBJECT, main.name()));
            for (index, name) in main.into_iter().chain(family.globals.iter().map(|member| member.name).enumerate()) {
                let attributes = family.globals.get(index).map_or(Attributes::HIDDEN, |member| member.attributes);
                let (key, token) = (self.key(name), Value::int32((family_index << 16 | index) as i32));
                self.add_property(global, key, token, attributes | Attributes::LAZY);
            }
        }
        self.add_property(global, Key::GLOBAL_THIS, global.into(), Attributes::HIDDEN);
        let constants =
            [(Key::UNDEFINED, Value::UNDEFINED), (Key::NAN, Value::NAN), (Key::INFINITY, f64::INFINITY.into())];
        for (key, value) in constants {
            self.add_property(global, key, value, Attributes::empty());
        }
        global
    }

    /// Makes the own property `key`, if `object` has put that off.
    #[inline]
    pub fn materialize_property(&mut self, object: Gc<Object>, key: Key) {
        if self.shape_of(object).flags.contains(ShapeFlags::LAZY_FUNCTION) {
            if key.is_lazy_on_functions() {
                self.materialize_function(object.cast());
            }
        } else if self[object].kind() == CellKind::Global {
            self.materialize_global(object, key);
        }
    }

    /// Makes all the own properties that `object` has put off.
    pub fn materialize_all(&mut self, object: Gc<Object>) {
        self.materialize_property(object, Key::LENGTH);
        if self[object].kind() == CellKind::Global {
            self.named_properties(object).into_iter().for_each(|(key, _)| self.materialize_global(object, key));
        }
    }

    fn materialize_global(&mut self, global: Gc<Object>, key: Key) {
        let Some(lazy) = self.own_property(global, key).filter(|found| found.attributes.contains(Attributes::LAZY))
        else {
            return;
        };
        let token = lazy.value.payload() as usize;
        let family = self.library.families[token >> 16];
        let value = self.in_realm(self.realm_of_global(global), |vm| match family.globals.get(token & MAIN_OBJECT) {
            Some(member) => vm.make_member(family, Some(Intrinsic::Global), member),
            None => vm.intrinsic(family.main.expect("the token names the main object")).into(),
        });
        self.put_property(global, key, value, lazy.attributes - Attributes::LAZY);
    }

    /// Gives the current realm's [`Intrinsic::BuiltinScope`] the free name `key` of builtin source, if there is one.
    pub(super) fn materialize_builtin_name(&mut self, key: Key) {
        let scope = self.intrinsic(Intrinsic::BuiltinScope);
        if self.own_property(scope, key).is_none()
            && let Some(value) = self.find_builtin_name(key)
        {
            self.add_property(scope, key, value, Attributes::empty());
        }
    }

    /// The function that builtin source calls `name`.
    pub fn library_function(&mut self, name: &'static str) -> Value {
        // The scope also keeps it under the internal key, which is found without reading the name.
        let (scope, alias) = (self.intrinsic(Intrinsic::BuiltinScope), self.internal_key(name));
        self.named_property(scope, alias).map_or_else(
            || {
                let key = self.key(name);
                self.materialize_builtin_name(key);
                let function = self.own_property(scope, key).expect("the library defines it").value;
                self.add_property(scope, alias, function, Attributes::empty());
                function
            },
            |known| known.value,
        )
    }

    fn find_builtin_name(&mut self, key: Key) -> Option<Value> {
        let name = &*self.key_text(key);
        if matches!(key, Key::UNDEFINED | Key::NAN | Key::INFINITY) {
            return Some(self.own_property(self.global_object(), key)?.value);
        }
        if let Ok(intrinsic) = name.parse() {
            return Some(self.intrinsic(intrinsic).into());
        }
        let families = self.library.families;
        for family in families {
            if let Some(helper) = family.helpers.iter().find(|helper| helper.name == name) {
                return Some(self.make_member(family, None, helper));
            }
        }
        families.iter().find_map(|family| {
            let text = family.sources.iter().find_map(|file| find_function(file, name))?;
            let name = &text.split_once(' ')?.1[..name.len()];
            // A helper whose name is capitalized is for `new`.
            let is_constructor = name.starts_with(|first: char| first.is_ascii_uppercase());
            let (builtin, script) = (Builtin { holder: None, name }, Implementation::Script(name));
            let function = self.make_builtin(family, builtin, script, 0, is_constructor);
            // `ArrayIterator` makes objects that inherit from `ArrayIteratorPrototype`, and so on.
            if is_constructor && let Ok(prototype) = format!("{name}Prototype").parse() {
                let prototype = self.intrinsic(prototype);
                self.materialize_function(function);
                self.put_property(function.as_object(), Key::PROTOTYPE, prototype.into(), Attributes::empty());
            }
            Some(function.into())
        })
    }

    fn register(&mut self, intrinsic: Intrinsic, object: Gc<Object>) {
        self.watch(object);
        self.current_realm_mut().intrinsics[intrinsic as usize] = Some(object);
    }

    /// Installs the family of `intrinsic`. One that no family describes is an empty object.
    #[cold]
    pub(super) fn install(&mut self, intrinsic: Intrinsic) -> Gc<Object> {
        let owns = |family: &&&Family| family.main == Some(intrinsic) || family.prototype == Some(intrinsic);
        self.scope(|vm| match vm.library.families.iter().find(owns) {
            Some(family) => vm.install_family(family),
            None => vm.install_prototype(&Family::LOOSE, intrinsic),
        });
        self.intrinsic(intrinsic)
    }

    /// Each object is registered before it gets members, which may refer back to it.
    fn install_family(&mut self, family: &'static Family) {
        if let Some(prototype) = family.prototype {
            // Making the parent can install this very family, as `Object` does to `Function`.
            let parent = family.prototype_parent.filter(|_| prototype != Intrinsic::ObjectPrototype);
            parent.into_iter().for_each(|parent| _ = self.intrinsic(parent));
            if self.realm(self.realm).existing(prototype).is_some() {
                return;
            }
            self.install_prototype(family, prototype);
        }
        if let Some(main) = family.main {
            let object = self.make_main_object(family);
            self.register(main, object);
            if let Some(prototype) = family.prototype.map(|prototype| self.intrinsic(prototype)) {
                self.put_property(object, Key::PROTOTYPE, prototype.into(), Attributes::empty());
                if self[object].kind() == CellKind::NativeFunction {
                    self[object.cast::<Function>()].data = Some(prototype.erase());
                }
                if family.methods.iter().all(|member| member.name != "constructor") {
                    self.add_property(prototype, Key::CONSTRUCTOR, object.into(), Attributes::HIDDEN);
                }
            }
            self.install_members(family, main, family.statics);
        }
        if let Some(prototype) = family.prototype {
            self.install_members(family, prototype, family.methods);
        }
        if let Some(finish) = family.finish {
            finish(self);
        }
    }

    fn install_prototype(&mut self, family: &Family, intrinsic: Intrinsic) {
        let has_parent = !matches!(intrinsic, Intrinsic::ObjectPrototype | Intrinsic::BuiltinScope);
        let parent = family.prototype_parent.filter(|_| has_parent).map(|parent| self.intrinsic(parent));
        let prototype = match family.make_prototype {
            Some(make) => make(self),
            None => self.new_object_of(CellKind::Object, parent, 0),
        };
        // Its first use as a prototype changes its shape, which must not happen in the middle of a compilation.
        self.use_as_prototype(prototype);
        self.register(intrinsic, prototype);
    }

    fn make_main_object(&mut self, family: &'static Family) -> Gc<Object> {
        let Some(Member { name, content: Content::Function { length, implementation }, .. }) = family.constructor
        else {
            return self.new_plain_object();
        };
        let builtin = Builtin { holder: Some(Intrinsic::Global), name };
        let constructor = self.make_builtin(family, builtin, implementation, length, true);
        self.materialize_function(constructor);
        self.watch(constructor.as_object());
        if let Some(parent) = family.main_parent.map(|parent| self.intrinsic(parent)) {
            self.heap.set_prototype(constructor.as_object(), Some(parent));
        }
        constructor.as_object()
    }

    fn install_members(&mut self, family: &'static Family, holder: Intrinsic, members: &'static [Member]) {
        let object = self.intrinsic(holder);
        let is_accessor = |member: &Member| matches!(member.content, Content::Getter(_) | Content::Setter(_));
        let are_pair = |first: &Member, second: &Member| {
            is_accessor(first) && is_accessor(second) && property_name(first) == property_name(second)
        };
        for group in members.chunk_by(are_pair) {
            let mut halves = [Value::UNDEFINED; 2];
            for member in group {
                halves[usize::from(matches!(member.content, Content::Setter(_)))] =
                    self.make_member(family, Some(holder), member);
            }
            let (key, attributes) = (self.member_key(property_name(&group[0])), group[0].attributes);
            if is_accessor(&group[0]) {
                let pair = self.new_accessor_pair(halves[0], halves[1]);
                self.put_property(object, key, pair, (attributes - Attributes::WRITABLE) | Attributes::ACCESSOR);
            } else {
                self.put_property(object, key, halves[0], attributes);
            }
        }
    }

    fn member_key(&mut self, name: &str) -> Key {
        match name.strip_prefix("[Symbol.").and_then(|rest| rest.strip_suffix(']')) {
            Some(symbol) => well_known_symbol(symbol),
            None if name.starts_with("$$") => self.internal_key_for(name),
            None => self.key(name),
        }
    }

    fn make_member(&mut self, family: &'static Family, holder: Option<Intrinsic>, member: &Member) -> Value {
        let (implementation, length) = match member.content {
            Content::Function { length, implementation } => (implementation, length),
            Content::Getter(implementation) => (implementation, 0),
            Content::Setter(implementation) => (implementation, 1),
            Content::Number(number) => return number.into(),
            Content::Text(text) => return self.intern(text).into(),
            Content::Intrinsic(intrinsic) => return self.intrinsic(intrinsic).into(),
            Content::Alias(original_holder, original) => {
                let (object, key) = (self.intrinsic(original_holder), self.member_key(original));
                self.materialize_property(object, key);
                return self.own_property(object, key).map_or(Value::UNDEFINED, |property| property.value);
            }
        };
        self.make_builtin(family, Builtin { holder, name: member.name }, implementation, length, false).into()
    }

    fn make_builtin(
        &mut self,
        family: &'static Family,
        builtin: Builtin,
        implementation: Implementation,
        length: u16,
        is_constructor: bool,
    ) -> Gc<Function> {
        let body = match implementation {
            Implementation::Native(native) => Body::Native(native),
            Implementation::Script(function) => Body::Uncompiled { files: family.sources, function },
        };
        let code = self.new_code(body, length, is_constructor);
        self[code].builtin = Some(builtin);
        match implementation {
            Implementation::Native(_) => self.new_native_function(code),
            Implementation::Script(_) => self.create_closure(code, self.realm(self.realm).native_context),
        }
    }
}

/// The name without the `get` or `set` of an accessor.
fn property_name(member: &Member) -> &'static str {
    member.name.split_once(' ').map_or(member.name, |(_, name)| name)
}
