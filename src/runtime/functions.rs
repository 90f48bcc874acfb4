//! Makes closures, native and bound functions, and the properties that a function gets only when they are needed.

use smallvec::SmallVec;

use super::{Args, Body, Builtin, Intrinsic, JsResult, NativeFn, RealmId, SharedCode, Vm};
use crate::bytecode::FunctionKind;
use crate::heap::{
    Attributes, CellKind, Context, Function, Gc, JsString, Key, Object, Property, Shape, ShapeFlags, Value,
};

/// What a bound function calls.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'heap> {
    pub target: Value,
    pub this: Value,
    pub arguments: &'heap [Value],
}

impl Vm {
    /// A closure of `code` over `context`. It is pinned.
    #[inline]
    pub fn create_closure(&mut self, code: Gc<SharedCode>, context: Gc<Context>) -> Gc<Function> {
        let Some((shape, entry)) = self[code].closure_template() else {
            return self.create_early_closure(code, context);
        };
        self.new_function(shape, Some(code.erase()), Some(context), Some(entry.erase()))
    }

    /// The first closure gets an entry of its own, and the second makes the one that all others share.
    #[cold]
    fn create_early_closure(&mut self, code: Gc<SharedCode>, context: Gc<Context>) -> Gc<Function> {
        let prototype = match self[code].try_bytecode().map(|bytecode| bytecode.kind) {
            Some(FunctionKind::Generator) => Intrinsic::GeneratorFunctionPrototype,
            Some(FunctionKind::Async) => Intrinsic::AsyncFunctionPrototype,
            Some(FunctionKind::AsyncGenerator) => Intrinsic::AsyncGeneratorFunctionPrototype,
            _ => Intrinsic::FunctionPrototype,
        };
        let prototype = self.in_realm(self[code].realm, |vm| vm.intrinsic(prototype));
        let (shape, entry) = (self.lazy_function_shape(CellKind::Closure, Some(prototype)), self.new_entry());
        let closure = self.new_function(shape, Some(code.erase()), Some(context), Some(entry.erase()));
        let is_kept = self.options.strong_feedback;
        let code = &mut self[code];
        code.closure_shape = Some(shape);
        code.only_closure = (is_kept && code.first_entry.is_none()).then_some(closure);
        *(if code.first_entry.is_none() { &mut code.first_entry } else { &mut code.shared_entry }) = Some(entry);
        closure
    }

    /// A callable of `shape` that is never optimized.
    #[inline]
    fn new_generic_function(&mut self, shape: Gc<Shape>, code: Gc<SharedCode>) -> Gc<Function> {
        let entry = self.generic_entry.unwrap_or_else(|| self.new_entry());
        self.generic_entry = Some(entry);
        self.new_function(shape, Some(code.erase()), None, Some(entry.erase()))
    }

    pub(super) fn new_native_function(&mut self, code: Gc<SharedCode>) -> Gc<Function> {
        let prototype = self.intrinsic(Intrinsic::FunctionPrototype);
        let shape = self.lazy_function_shape(CellKind::NativeFunction, Some(prototype));
        self.new_generic_function(shape, code)
    }

    /// What `Function.prototype` is made of: a function that does nothing, and inherits from `Object.prototype`.
    pub fn new_empty_function(&mut self) -> Gc<Object> {
        let prototype = self.intrinsic(Intrinsic::ObjectPrototype);
        let shape = self.lazy_function_shape(CellKind::NativeFunction, Some(prototype));
        let code = self.new_code(Body::Native(|_, _| Ok(Value::UNDEFINED)), 0, false);
        let function = self.new_generic_function(shape, code);
        self.materialize_function(function);
        function.as_object()
    }

    /// A function written in Rust, which reads `captured` back with [`Vm::captured`].
    pub fn new_native_closure(
        &mut self,
        name: &'static str,
        length: u16,
        native: NativeFn,
        captured: &[Value],
    ) -> Value {
        let code = self.new_code(Body::Native(native), length, false);
        self[code].builtin = Some(Builtin { holder: None, name });
        let function = self.new_native_function(code);
        self[function].data = Some(self.new_list_from(captured).erase());
        function.into()
    }

    /// The value at `index` of those that the running native closure was made with.
    pub fn captured(&self, call: Args, index: usize) -> Value {
        self.data_of(call.callee)[index]
    }

    fn data_of(&self, function: Value) -> &[Value] {
        let list = self.as_callable(function).and_then(|function| self[function].data);
        self.list(list.expect("the function was made with a list").cast())
    }

    /// A bound function or a callable proxy, as `shape` says, whose `data` is yet to be set.
    pub fn new_forwarding_function(&mut self, shape: Gc<Shape>, is_constructor: bool) -> Gc<Function> {
        let is_proxy = self[shape].kind.is_proxy();
        let position = 2 * usize::from(is_proxy) + usize::from(is_constructor);
        let code = self.realm(self.realm).forwarding_codes[position]
            .unwrap_or_else(|| self.new_code(if is_proxy { Body::Proxy } else { Body::Bound }, 0, is_constructor));
        self.current_realm_mut().forwarding_codes[position] = Some(code);
        self.new_generic_function(shape, code)
    }

    /// A bound function without its `length` and `name`. If `is_lazy`, they will follow from the code of its target.
    pub fn new_bound_function(
        &mut self,
        binding: Binding,
        prototype: Option<Gc<Object>>,
        is_lazy: bool,
    ) -> Gc<Function> {
        let shape = match is_lazy {
            true => self.lazy_function_shape(CellKind::BoundFunction, prototype),
            false => self.root_shape(CellKind::BoundFunction, prototype, 2),
        };
        let function = self.new_forwarding_function(shape, self.is_constructor(binding.target));
        let list = self.new_list(2 + binding.arguments.len() as u32);
        for (index, &value) in (0..).zip([binding.target, binding.this].iter().chain(binding.arguments)) {
            self.set_list_value(list, index, value);
        }
        self[function].data = Some(list.erase());
        function
    }

    /// What `function` calls, if it is a bound function.
    pub fn binding_of(&self, function: Value) -> Option<Binding<'_>> {
        self.object_of_kind(function, CellKind::BoundFunction)?;
        let list = self.data_of(function);
        Some(Binding { target: list[0], this: list[1], arguments: &list[2..] })
    }

    pub(super) fn call_bound(&mut self, call: Args) -> JsResult<Value> {
        let Binding { target, this, arguments } =
            self.binding_of(call.callee).expect("only a bound function has this body");
        let mut values = SmallVec::<[Value; 8]>::new();
        arguments.iter().chain(call.values).for_each(|&value| values.push(value));
        match call.new_target {
            Value::UNDEFINED => self.tail_call(target, this, &values),
            new_target => {
                self.tail_construct(target, &values, if new_target == call.callee { target } else { new_target })
            }
        }
    }

    /// The realm of a function, or of the one that it forwards to. A revoked proxy has none.
    pub fn realm_of_function(&mut self, mut function: Gc<Function>) -> JsResult<RealmId> {
        loop {
            function = match self.kind_of(function) {
                CellKind::BoundFunction => self.require_callable(self.data_of(function.into())[0])?,
                CellKind::CallableProxy => self.proxy_parts(function.as_object(), "construct")?.0.cast(),
                _ => return Ok(self[self.code_of(function)].realm),
            };
        }
    }

    /// Which builtin `function` is.
    pub fn builtin_of(&self, function: Value) -> Option<Builtin> {
        self[self.code_of(self.as_callable(function)?)].builtin
    }

    /// Gives a function its `length`, `name` and `prototype`, unless it has had them.
    pub fn materialize_function(&mut self, function: Gc<Function>) {
        let object = function.as_object();
        let flags = self.shape_of(object).flags;
        if !flags.contains(ShapeFlags::LAZY_FUNCTION) {
            return;
        }
        // They come before whatever it was given meanwhile.
        let given = self.take_named_properties(object);
        self.set_shape_flags(object, flags - ShapeFlags::LAZY_FUNCTION);
        self.add_standard_properties(function);
        for (key, Property { value, attributes }) in given {
            let reference = value.as_object().filter(|_| key == self.internal_key("early"));
            match reference.map(|weak| self.wrapped_value(weak).as_object()) {
                Some(Some(generator)) if self.inherits_from_stand_in(generator) => {
                    let prototype = self.named_property(object, Key::PROTOTYPE).and_then(|made| made.value.as_object());
                    self.set_prototype(generator, prototype);
                }
                Some(_) => {}
                None => self.add_property(object, key, value, attributes),
            }
        }
    }

    /// Whether `object` is a generator whose real prototype is yet to be made.
    #[inline(always)]
    pub(super) fn inherits_from_stand_in(&self, object: Gc<Object>) -> bool {
        self.prototype_of(object).is_some_and(|above| self.shape_of(above).flags.contains(ShapeFlags::STAND_IN))
    }

    /// Gives such a generator its real prototype.
    #[cold]
    pub(super) fn replace_stand_in(&mut self, generator: Gc<Object>) {
        let key = self.internal_key("maker");
        let maker = self.named_property(generator, key).and_then(|maker| self.as_callable(maker.value));
        self.materialize_function(maker.expect("the generator knows its function"));
    }

    /// A lazy closure that was named after a computed key has that string or symbol as its data.
    pub(super) fn computed_name(&self, closure: Gc<Function>) -> Option<Value> {
        let key = self[closure].data?;
        match self.kind_of(key) {
            CellKind::Symbol => Some(Value::symbol(key.cast())),
            CellKind::String => Some(Value::string(key.cast())),
            _ => None,
        }
    }

    /// What a function is called that is defined under the string or symbol `key`.
    pub(super) fn name_after(&mut self, key: Value) -> Gc<JsString> {
        match key.as_symbol().and_then(|symbol| self[symbol].description) {
            Some(description) => {
                let units = [&[b'['.into()], &self.string_units(description)[..], &[b']'.into()]].concat();
                self.new_string_utf16(&units)
            }
            None => key.as_string().unwrap_or(Key::EMPTY.text()),
        }
    }

    fn add_standard_properties(&mut self, function: Gc<Function>) {
        let (object, binding) = (function.as_object(), self.binding_of(function.into()));
        let bound_count = binding.map(|binding| binding.arguments.len());
        let code = self.code_of(binding.and_then(|binding| self.as_callable(binding.target)).unwrap_or(function));
        let (builtin, length) =
            (self[code].builtin, usize::from(self[code].length).saturating_sub(bound_count.unwrap_or(0)));
        let bytecode = self[code].try_bytecode().filter(|_| builtin.is_none()).cloned();
        let name = match &bytecode {
            Some(_) if let Some(key) = self.computed_name(function) => {
                self[function].data = None;
                self.name_after(key)
            }
            Some(bytecode) => self.intern_utf16(&bytecode.name),
            None => self.intern(builtin.map_or("", |builtin| builtin.name)),
        };
        self.add_property(object, Key::LENGTH, Value::int32(length as i32), Attributes::CONFIGURABLE);
        if bound_count.is_some() {
            let name = self.concat(Key::BOUND.text(), name).unwrap_or(name);
            return self.add_property(object, Key::NAME, name.into(), Attributes::CONFIGURABLE);
        }
        self.add_property(object, Key::NAME, name.into(), Attributes::CONFIGURABLE);

        let is_helper_class = self[code].is_constructor && builtin.is_some_and(|builtin| builtin.holder.is_none());
        let parent = match bytecode.map(|bytecode| bytecode.kind).or(is_helper_class.then_some(FunctionKind::Normal)) {
            Some(FunctionKind::Normal) => Intrinsic::ObjectPrototype,
            Some(FunctionKind::Generator) => Intrinsic::GeneratorPrototype,
            Some(FunctionKind::AsyncGenerator) => Intrinsic::AsyncGeneratorPrototype,
            _ => return,
        };
        let parent_object = self.in_realm(self[code].realm, |vm| vm.intrinsic(parent));
        let prototype = self.new_object_of(CellKind::Object, Some(parent_object), 1);
        if parent == Intrinsic::ObjectPrototype {
            self.add_property(prototype, Key::CONSTRUCTOR, object.into(), Attributes::HIDDEN);
        }
        self.add_property(object, Key::PROTOTYPE, prototype.into(), Attributes::WRITABLE);
    }
}
